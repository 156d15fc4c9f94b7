"""The moderated t and the linear discriminant, beside the paper's t and SVM.

Name some checks to run only those, such as `gain speed`.
"""

import sys
import time
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from benchmarks.forecast.tasks import Task, real_tasks
from empd_core import study_folds, tradeoff
from empd_core.folds import draw_repeat
from empd_core.linear import Linear
from empd_core.ranking import Ranker, standardise

PAPER: dict[str, Any] = {"statistic": "t", "classifier": "svm"}
DEFAULT: dict[str, Any] = {"statistic": "moderated", "classifier": "linear"}
PATIENTS = np.array([2, 3, 4, 5, 6, 8, 10, 12])
GENES = np.array([1, 2, 3, 5, 7, 10, 15, 20, 30])
DESIGNS = tuple(product((5, 8, 12), (10, 30)))
_JUDGED = np.ix_(np.isin(PATIENTS, [5, 8, 12]), np.isin(GENES, [10, 30]))
_FOLDS, _REPEATS = 10, 40


def plain_ranking(controls: np.ndarray, cases: np.ndarray, damping: float = 1) -> np.ndarray:
    """The manual's ranking, for equally many of each class."""
    sd = np.sqrt((controls.var(axis=0, ddof=1) + cases.var(axis=0, ddof=1)) / 2)
    moderated = np.abs(cases.mean(axis=0) - controls.mean(axis=0)) / (sd + damping * sd.mean())
    return np.argsort(-moderated, kind="stable")


def plain_calls(
    Z: np.ndarray, y: np.ndarray, new: np.ndarray, clip: float = 2, shrinkage: float = 1
) -> np.ndarray:
    """The manual's classifier, on standardised genes."""
    controls, cases = (Z[y == label].astype(float).clip(-clip, clip) for label in (0, 1))
    d = cases.mean(axis=0) - controls.mean(axis=0)
    C = (np.cov(controls.T, bias=True) + np.cov(cases.T, bias=True)) / 2
    v = np.diag(C) + 0.01
    t = np.abs(d) / np.sqrt(v / len(controls) + v / len(cases))
    w = np.linalg.solve(C + np.diag(shrinkage * v * np.sqrt(len(d)) / np.maximum(t, 1e-12)), d)
    return (new.clip(-clip, clip) - controls.mean(axis=0) - d / 2) @ w > 0


def accuracy(task: Task, method: dict[str, Any]) -> np.ndarray:
    """Mean balanced accuracy in percent: (PATIENTS, GENES). A small class gives all that it can."""
    sizes = np.minimum(PATIENTS, task.patients.largest_draw(_FOLDS))
    grid: dict[str, Any] = {"phase1_sizes": sizes, "panel_sizes": GENES, "n_folds": _FOLDS}
    result = tradeoff(task.X, task.y, groups=task.groups, repeats=_REPEATS, **grid, **method)
    return 100 * result.accuracy.mean(axis=2)


@cache
def judged_tasks() -> list[tuple[Task, np.ndarray]]:
    """Those on which t and the SVM score 60% to 95%, with what they score."""
    scored = ((task, accuracy(task, PAPER)) for task in real_tasks())
    return [(task, paper) for task, paper in scored if 60 <= paper[_JUDGED].mean() <= 95]


def needed(sizes: np.ndarray, curve: np.ndarray, level: float) -> float:
    """Where a rising curve reaches the level, between sizes on a log scale."""
    return float(np.exp(np.interp(level, np.maximum.accumulate(curve), np.log(sizes))))


def gain() -> None:
    tasks, paper = zip(*judged_tasks(), strict=True)
    default = [accuracy(task, DEFAULT) for task in tasks]
    gains = np.array([(new - old)[_JUDGED].mean() for new, old in zip(default, paper, strict=True)])
    studies = np.array([task.study for task in tasks])
    by_study = [gains[studies == study].mean() for study in np.unique(studies)]
    print("| Task | t and SVM | Gain |")
    for task, old, points in zip(tasks, paper, gains, strict=True):
        print(f"| {task.name} | {old[_JUDGED].mean():.1f} | {points:+.1f} |")
    print(
        f"Gain: {gains.mean():.1f} points over {len(gains)} tasks, of which {sum(gains > 0)} gain; "
        f"{np.mean(by_study):.1f} over {len(by_study)} studies "
        f"(standard error {np.std(by_study, ddof=1) / np.sqrt(len(by_study)):.1f})"
    )
    old, new, shares = np.mean(paper, axis=0), np.mean(default, axis=0), []
    print("| Patients | Genes | t and SVM | Default | Genes to equal it | Patients to equal it |")
    for n, m in DESIGNS:
        row, column = PATIENTS.searchsorted(n), GENES.searchsorted(m)
        genes = needed(GENES, new[row], old[row, column])
        patients = needed(PATIENTS, new[:, column], old[row, column])
        shares.append((genes / m, patients / n))
        print(
            f"| {n} | {m} | {old[row, column]:.1f} | {new[row, column]:.1f} | {genes:.1f} | "
            f"{patients:.1f} |"
        )
    saved = 1 - np.mean(shares, axis=0)
    print(
        f"Saved at equal accuracy: {saved[0]:.0%} of the genes, or {saved[1]:.0%} of the patients"
    )


def constants() -> None:
    """Whether the method's constants flatter it: each study gets those best on the others."""
    settings = list(product((0.5, 1, 2), (1.5, 2, 3), (0.5, 1, 2)))
    tasks, rng = [task for task, _ in judged_tasks()], np.random.default_rng(0)
    scores = np.zeros((len(tasks), len(settings)))
    for task, row in zip(tasks, scores, strict=True):
        X, y, Z = task.X, task.y, standardise(task.X)
        shares = 100 * task.patients.sample_shares() / 2 / len(DESIGNS) / 3
        for seed in range(3):
            for train, test in study_folds(y, task.groups, n_folds=_FOLDS, random_state=seed):
                drawn = [rng.permutation(train[y[train] == label]) for label in (0, 1)]
                for n, damping in product((5, 8, 12), (0.5, 1, 2)):
                    size = min(n, *map(len, drawn))
                    controls, cases = (X[each[:size]] for each in drawn)
                    genes = Z[:, plain_ranking(controls, cases, damping)[:30]]
                    for m, (index, setting) in product((10, 30), enumerate(settings)):
                        if setting[0] == damping:
                            panel = genes[:, :m]
                            calls = plain_calls(panel[train], y[train], panel[test], *setting[1:])
                            row[index] += shares[test] @ (calls == y[test])
    studies, means = np.array([task.study for task in tasks]), scores.mean(axis=0)
    chosen = [scores[studies != study].mean(axis=0).argmax() for study in studies]
    print(
        f"As shipped: {means[settings.index((1, 2, 1))]:.1f}; chosen without the study: "
        f"{scores[np.arange(len(tasks)), chosen].mean():.1f}; all {len(settings)} settings: "
        f"{means.min():.1f} to {means.max():.1f}"
    )


def agreement() -> None:
    """Held-out calls against plain NumPy, on every task."""
    calls, rng = [], np.random.default_rng(0)
    sizes, lengths = np.array([3, 8]), np.array([2, 10, 30, 200])
    for task in real_tasks():
        X, y, Z = task.X, task.y, standardise(task.X)
        options: dict[str, Any] = {"sizes": sizes, "n_folds": _FOLDS, "reference": False}
        repeat = draw_repeat(task.patients, rng, protocol="study", **options)
        draws = repeat.members, repeat.counts, repeat.first_own
        panels = Ranker(X, Z, "moderated").top_genes(*draws, lengths[-1])
        ours = Linear(Z).held_out_scores(repeat, panels, lengths) > 0
        for fold, row in np.ndindex(_FOLDS, len(sizes)):
            train, test = repeat.weights[fold] > 0, repeat.test[fold]
            ranking = plain_ranking(*X[repeat.members[fold, :, : sizes[row]]])
            for column, m in enumerate(lengths):
                genes = Z[:, ranking[:m]]
                theirs = plain_calls(genes[train], y[train], genes[test])
                calls.extend(ours[row, column, test] == theirs)
    print(f"Calls equal to NumPy's: {np.mean(calls):.3%} of {len(calls):,}")


def shuffled() -> None:
    """Pilots from every task, with labels that mean nothing."""
    rng = np.random.default_rng(0)
    print("| Patients | Mean accuracy | Range over designs | Reference |")
    for sizes in ((6, 6), (12, 12), (24, 6)):
        y, results = np.repeat([0, 1], sizes), []
        for task, seed in product(real_tasks(), range(5)):
            pilot = task.X[rng.choice(len(task.y), len(y), replace=False)]
            results.append(tradeoff(pilot, y, repeats=2, random_state=seed, **DEFAULT))
        means = np.mean([result.accuracy for result in results], axis=(0, 3))
        print(
            f"| {sizes[0]} + {sizes[1]} | {means.mean():.3f} | {means.min():.3f} to "
            f"{means.max():.3f} | {np.mean([result.reference for result in results]):.3f} |"
        )


def speed() -> None:
    """Processor milliseconds a repeat, on the default grid."""
    named = {task.name: (task.X, task.y, task.groups) for task in real_tasks()}
    cohorts = {name: named[name] for name in ("chiaretti T", "chiaretti sex")}
    cohorts["tcga_brca_mirna"] = named["tcga_brca_mirna tumor"]
    for n_samples, n_genes in ((1200, 2000), (4000, 20)):
        y = np.arange(n_samples) % 2
        X = np.random.default_rng(0).normal(size=(n_samples, n_genes))
        X[:, :10] += 0.8 * y[:, None]
        cohorts[f"simulated, {n_genes} genes"] = X, y, np.arange(n_samples)
    print("| Cohort | Samples | t and SVM | Default |")
    for name, (X, y, groups) in cohorts.items():
        times, repeats = [], 100 if len(y) < 1000 else 10 if len(y) < 2000 else 1
        for method in (PAPER, DEFAULT):
            tradeoff(np.eye(8), np.arange(8) % 2, repeats=1, **method)  # loads the kernels
            start = time.process_time()
            tradeoff(X, y, groups=groups, repeats=repeats, n_jobs=1, **method)
            times.append(1000 * (time.process_time() - start) / repeats)
        print(f"| {name} | {len(y):,} | {times[0]:,.0f} | {times[1]:,.0f} |")


CHECKS = (gain, constants, agreement, shuffled, speed)

if __name__ == "__main__":
    for check in CHECKS:
        if check.__name__ in (sys.argv[1:] or [check.__name__]):
            print(f"\n## {check.__name__}", flush=True)
            check()
