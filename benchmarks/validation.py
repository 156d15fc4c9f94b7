"""The engine's checks on real cohorts. Name some to run only those, such as `null seeds`."""

import sys
from typing import Any

import numpy as np
from scipy import stats
from sklearn.svm import SVC

from benchmarks.cohorts import load_dataset
from benchmarks.default_method import DEFAULT
from empd_core import Tradeoff, rank_genes, signal_test, tradeoff
from empd_core.assay import simulate_assay
from empd_core.estimator import Estimator
from empd_core.folds import draw_repeat
from empd_core.patients import Patients
from empd_core.ranking import Ranker, standardise
from empd_core.svm import Svm
from panelplan.dataset import Dataset
from panelplan.study import plan_study

EXAMPLE = ("chiaretti", "bcrabl_vs_neg")
COHORTS = (
    EXAMPLE,
    *((name,) for name in ["singh", "golub", "yeoh", "shipp", "gordon", "alon", "cervical_mirna"]),
)


def run(dataset: Dataset, **options: Any) -> Tradeoff:
    return tradeoff(dataset.X, dataset.y, groups=dataset.groups, **options)


def agreement() -> None:
    """Held-out calls against SVC, and top-200 places against SciPy, under the default protocol."""
    calls, places = [], []
    rng, panel_sizes = np.random.default_rng(0), np.array([2, 5, 10, 30, 100, 200])
    for task in COHORTS:
        data = load_dataset(*task)
        X, y, Z = data.X, data.y, standardise(data.X)
        patients = Patients(y, np.arange(len(y)) if data.groups is None else data.groups)
        options: dict[str, Any] = {"n_folds": patients.default_folds(), "reference": True}
        repeat = draw_repeat(patients, rng, protocol="study", sizes=np.array([3, 8, 15]), **options)
        panels = Ranker(X, Z, "t").top_genes(repeat.members, repeat.counts, repeat.first_own, 200)
        models = (Svm(Z), Estimator(SVC(gamma="auto"), Z, 0))
        ours, theirs = (model.held_out_scores(repeat, panels, panel_sizes) > 0 for model in models)
        calls.extend((ours == theirs).ravel())
        for size in (3, 8, 15):
            rows = repeat.members[-1, :, :size]
            for statistic, test in (("t", stats.ttest_ind), ("wilcoxon", stats.ranksums)):
                scores = np.nan_to_num(np.abs(test(*X[rows]).statistic), posinf=1e300)
                scores[np.ptp(X[rows.ravel()], axis=0) == 0] = 0
                top = rank_genes(X[rows.ravel()], y[rows.ravel()], statistic=statistic, top=200)
                places.extend(np.isclose(scores[top], -np.sort(-scores)[:200], rtol=1e-6))
    print(f"Calls equal to SVC's: {np.mean(calls):.3%} of {len(calls):,}")
    print(f"Places equal to SciPy's: {np.mean(places):.3%} of {len(places):,}")


def null(pilots: int = 300) -> None:
    """Pilots drawn from the example, with labels that mean nothing, by t and the SVM."""
    X, rng = load_dataset(*EXAMPLE).X, np.random.default_rng(0)
    print("| Patients | Mean accuracy | Range over designs | Reference |")
    for sizes in ((8, 8), (12, 12), (20, 20), (8, 24)):
        y, results = np.repeat([0, 1], sizes), []
        for seed in range(pilots):
            pilot = X[rng.choice(len(X), len(y), replace=False)]
            results.append(tradeoff(pilot, y, repeats=2, random_state=seed))
        means = np.mean([result.accuracy for result in results], axis=(0, 3))
        reference = np.mean([result.reference for result in results])
        print(
            f"| {sizes[0]} + {sizes[1]} | {means.mean():.3f} | {means.min():.3f} to "
            f"{means.max():.3f} | {reference:.3f} |"
        )


def borderline() -> None:
    """The first five pilots of 12 + 12 from the example with p near 0.05, under six seeds."""
    data, rng, found = load_dataset(*EXAMPLE), np.random.default_rng(0), 0
    while found < 5:
        rows = np.ravel([rng.permutation(np.flatnonzero(data.y == c))[:12] for c in (0, 1)])
        X, y = data.X[rows], data.y[rows]
        if 0.02 < signal_test(X, y, permutations=499).p_value < 0.11:
            p_values = [signal_test(X, y, random_state=seed).p_value for seed in range(6)]
            print(f"p from {min(p_values):.3f} to {max(p_values):.3f}")
            found += 1


def prostate() -> None:
    grid = {"phase1_sizes": [5, 10, 15], "panel_sizes": [10, 100]}
    result = run(load_dataset("singh"), protocol="paper", **grid)
    print("Relative accuracy:", (100 * result.relative.T).round(1).tolist())
    print("Reference:", (100 * result.reference).round(1).tolist())


def seeds(count: int = 10) -> None:
    """How many grid steps the example's frontier moves between two seeds."""
    data = load_dataset(*EXAMPLE)
    results = [run(data, random_state=seed, **DEFAULT) for seed in range(count)]
    for assurance in (0.5, 0.8):
        frontiers = [result.frontier(0.95, assurance) for result in results]
        for way, grid in (
            ("patients_needed", results[0].phase1_sizes),
            ("genes_needed", results[0].panel_sizes),
        ):
            steps = [*grid.tolist(), None]
            places = [[steps.index(size) for size in getattr(f, way).values()] for f in frontiers]
            print(f"{way} at {assurance:.0%} assurance moves by", np.ptp(places, axis=0).tolist())


def selection() -> None:
    """What each ranking needs, with the SVM, to reach 95% of t's best reference accuracy."""
    print("| Cohort | Ranking | Mean accuracy | Genes at 15 patients | Patients at 10 genes |")
    for task in COHORTS:
        data = load_dataset(*task)
        results = {s: run(data, statistic=s) for s in ("t", "wilcoxon", "moderated")}
        bar = 0.95 * results["t"].reference.max()
        for statistic, result in results.items():
            reaches = result.median >= bar
            genes = result.panel_sizes[reaches[result.phase1_sizes == 15][0]]
            patients = result.phase1_sizes[reaches[:, result.panel_sizes == 10][:, 0]]
            print(
                f"| {task[0]} | {statistic} | {result.accuracy.mean():.1%} | "
                f"{min(genes, default='none')} | {min(patients, default='none')} |"
            )


def reference_genes() -> None:
    print("| Cohort | Design | Whole array | Reference genes, noise 0.1 | 0.25 | Unnormalised |")
    for task in COHORTS[:2]:
        data = load_dataset(*task)
        study = plan_study(data)
        design, X = study.design, study.evaluation.candidates.values(data)
        assert design is not None
        for n, m in ((design.patients, design.genes), (10, 10), (15, 50)):
            usual, noisy = (
                simulate_assay(
                    X, data.y, phase1_sizes=[n], panel_sizes=[m], noise=sd, repeats=50, **DEFAULT
                ).of(n, m)
                for sd in (0.1, 0.25)
            )
            print(
                f"| {task[0]} | {n} x {m} | {usual.whole_array:.1%} | "
                f"{usual.by_reference_genes:.1%} | {noisy.by_reference_genes:.1%} | "
                f"{usual.unnormalised:.1%} |"
            )


def k_fold() -> None:
    """Large cohorts' default folds against holding out one patient of the smaller class."""
    grid = {
        "phase1_sizes": [3, 5, 10, 20, 50],
        "panel_sizes": [3, 10, 100],
        "repeats": 60,
        **DEFAULT,
    }
    for name in ("yeoh", "tcga_brca_paired", "tcga_brca_mirna"):
        data = load_dataset(name)
        default = run(data, **grid)
        finest = run(data, n_folds=min(data.patients_per_class()), **grid)
        gap = 100 * np.abs(default.accuracy.mean(axis=2) - finest.accuracy.mean(axis=2))
        print(
            f"{name}: {default.record.n_folds} against {finest.record.n_folds} folds differ by "
            f"{gap.mean():.2f} points on average, {gap.max():.2f} at most"
        )


CHECKS = (agreement, null, borderline, prostate, seeds, selection, reference_genes, k_fold)

if __name__ == "__main__":
    for check in CHECKS:
        if check.__name__ in (sys.argv[1:] or [check.__name__]):
            print(f"\n## {check.__name__}", flush=True)
            check()
