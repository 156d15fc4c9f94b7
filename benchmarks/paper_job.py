"""The EMPD paper's job, beside scikit-learn's SVC and beside LIBSVM called directly.

128 samples x 12,625 genes, 10 x 10 designs and 30 repeats make 384,000 fits. The peers get the
same draws and the same cores, rank once for all panel sizes as the engine does, and run one
repeat a core; their time is scaled to 30 repeats.
"""

import resource
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from joblib import Parallel, cpu_count, delayed
from sklearn.svm import SVC, _libsvm

from empd_core import tradeoff
from empd_core.folds import Repeat, draw_repeat, repeat_generator
from empd_core.patients import Patients
from empd_core.ranking import Ranker, standardise
from empd_core.svm import Svm
from panelplan.dataset.example import load_example

PHASE1 = np.array([3, 5, 8, 10, 12, 15, 20, 30, 40, 50])
PANELS = np.array([2, 3, 5, 10, 20, 30, 50, 75, 100, 200])
REPEATS = 30
Call = Callable[[np.ndarray, np.ndarray, np.ndarray], bool]


def problem() -> tuple[np.ndarray, np.ndarray]:
    """The example's 128 arrays, split 64 to 64: T-lineage or BCR/ABL against the rest."""
    cohort = load_example()
    is_case = ((cohort.samples.lineage == "T") | (cohort.labels == "BCR/ABL")).to_numpy()
    return cohort.values.to_numpy(), (is_case & (is_case.cumsum() <= 64)).astype(int)


def svc_call(train: np.ndarray, y: np.ndarray, test: np.ndarray) -> bool:
    return SVC(gamma="auto").fit(train, y).predict(test)[0] == 1


def libsvm_call(train: np.ndarray, y: np.ndarray, test: np.ndarray) -> bool:
    everyone = np.vstack([train, test])
    squares = np.einsum("ij,ij->i", everyone, everyone)
    kernel = np.exp((2 * everyone @ train.T - squares[:, None] - squares[:-1]) / train.shape[1])
    model = _libsvm.fit(kernel[:-1], y.astype(float), kernel="precomputed")
    return _libsvm.predict(kernel[-1:], *model[:7], kernel="precomputed")[0] == 1


def peer_repeat(call: Call, Z: np.ndarray, repeat: Repeat) -> tuple[float, np.ndarray]:
    """Seconds taken, and the calls: (phase1, panel, samples)."""
    _libsvm.set_verbosity_wrap(0)
    start = time.perf_counter()
    calls = np.zeros((len(PHASE1), len(PANELS), len(Z)), bool)
    for fold, test in enumerate(repeat.test):
        for row, n in enumerate(PHASE1):
            controls, cases = Z[repeat.members[fold, :, :n]]
            t_squared = (cases.mean(0) - controls.mean(0)) ** 2 / (cases.var(0) + controls.var(0))
            best = np.argpartition(-t_squared, PANELS[-1])[: PANELS[-1]]
            genes = Z[:, best[np.argsort(-t_squared[best])]]
            train, held_out, labels = genes[~test], genes[test], repeat.y[~test]
            for column, m in enumerate(PANELS):
                calls[row, column, fold] = call(train[:, :m], labels, held_out[:, :m])
    return time.perf_counter() - start, calls


def engine_seconds(X: np.ndarray, y: np.ndarray, **options: Any) -> float:
    """The best of three whole calls, input checks and summaries included."""
    job = {"phase1_sizes": PHASE1, "panel_sizes": PANELS, "repeats": REPEATS, "protocol": "paper"}
    times = []
    for _ in range(3):
        start = time.perf_counter()
        tradeoff(X, y, **job, **options)
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    X, y = problem()
    cores = cpu_count()
    seconds = engine_seconds(X, y)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"Engine on {cores} cores: {seconds:.2f} s, peak memory {memory:.0f} MiB")
    print(f"Against one thread: {engine_seconds(X, y, n_jobs=1) / seconds:.2f}x")
    print(f"Wilcoxon against t: {engine_seconds(X, y, statistic='wilcoxon') / seconds:.2f}x")

    Z, patients = standardise(X), Patients(y, np.arange(len(y)))
    options: dict[str, Any] = {"protocol": "paper", "n_folds": len(y), "reference": False}
    repeats = [
        draw_repeat(patients, repeat_generator(0, index), sizes=PHASE1, **options)
        for index in range(cores)
    ]
    ranker, svm = Ranker(X, Z, "t"), Svm(Z)
    panels = (ranker.top_genes(r.members, r.counts, r.first_own, PANELS[-1]) for r in repeats)
    ours = np.array([svm.held_out_scores(r, next(panels), PANELS) > 0 for r in repeats])
    exact = np.ascontiguousarray((X - X.mean(axis=0)) / X.std(axis=0))
    for name, call in (("LIBSVM, precomputed kernel", libsvm_call), ("SVC loop", svc_call)):
        runs = Parallel(cores)(delayed(peer_repeat)(call, exact, repeat) for repeat in repeats)
        times, calls = zip(*runs, strict=True)
        peer = np.mean(times) * REPEATS / cores
        same = np.mean(np.array(calls) == ours)
        print(f"{name}: {peer:.0f} s, {peer / seconds:.1f}x; {same:.3%} of {ours.size} calls equal")


if __name__ == "__main__":
    main()
