"""Plans from assumptions against `tradeoff` on cohorts that are simulated afresh from them.

Name checks to run only those: the methods `default`, `paper` and `wilcoxon`, or `assurance`.
"""

import sys
import time
from typing import Any

import numpy as np
from scipy.stats import trim_mean

from benchmarks.forecast.tasks import stored
from empd_core import rank_genes, tradeoff
from empd_core.assumptions import Population, simulate
from panelplan.learners import LEARNERS
from panelplan.study.designs import USEFUL_ACCURACY

METHODS: dict[str, dict[str, Any]] = {
    "default": {"statistic": "moderated", "classifier": "linear"},
    "paper": {"statistic": "t", "classifier": "svm"},
    "wilcoxon": {"statistic": "wilcoxon", "classifier": "linear"},
}
# The effect, genes, informative genes and correlation; the controls and the cases.
CASES = (
    ((0.8, 20_000, 50, 0.0), (50, 50)),
    ((0.8, 2_000, 50, 0.0), (15, 15)),
    ((0.8, 2_000, 50, 0.0), (255, 45)),
    ((0.4, 2_000, 30, 0.0), (150, 150)),
    ((0.3, 2_000, 300, 0.0), (60, 60)),
    ((1.5, 5_000, 3, 0.0), (30, 30)),
    ((1.0, 2_000, 5, 0.0), (120, 20)),
    ((1.0, 2_000, 50, 0.3), (50, 50)),
    ((1.5, 2_000, 20, 0.7), (30, 30)),
    ((0.6, 2_000, 200, 0.1), (100, 40)),
    ((0.2, 500, 40, 0.0), (500, 500)),
)
DISCOVERY = (5, 8, 12, 20, 30, 50, 100, 200, 400)
PANELS = (2, 5, 10, 30, 100, 200)
_ASSURED_CASES, _ASSURED_PANELS = [CASES[index] for index in (1, 5, 6, 7, 8)], (5, 30)
_MOST_FOR_OTHER_METHODS = 140  # patients; cross-validating an SVM on more takes long
_PATIENTS = 8_000  # tested for each case, which measures an accuracy to about 0.6 points


def cohort(
    assumed: tuple[float, int, int, float], sizes: tuple[int, int], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Values, classes and informative genes, written apart from `Population.sample`."""
    effect, genes, informative, correlation = assumed
    y = rng.permutation(np.repeat([0, 1], sizes))
    covariance = np.where(np.eye(informative), 1, correlation)
    X = rng.normal(size=(len(y), genes))
    columns = rng.choice(genes, informative, replace=False)
    X[:, columns] = X[:, columns] @ np.linalg.cholesky(covariance).T + effect * y[:, None]
    return X, y, columns


@stored
def measured(
    assumed: tuple[float, int, int, float], sizes: tuple[int, int], method: dict[str, Any]
) -> np.ndarray:
    """(cohorts, discovery sizes and the reference, panels): each cohort's median accuracy."""
    rng, results = np.random.default_rng(1), []
    effective = 4 / (1 / sizes[0] + 1 / sizes[1])
    for seed in range(max(8, round(_PATIENTS / effective))):
        result = tradeoff(
            *cohort(assumed, sizes, rng)[:2],
            phase1_sizes=discovery_sizes(sizes),
            panel_sizes=PANELS,
            repeats=11,
            random_state=seed,
            n_jobs=1,
            **method,
        )
        results.append(np.vstack([result.median, result.reference]))
    return np.array(results)


def discovery_sizes(sizes: tuple[int, int]) -> list[int]:
    return [size for size in DISCOVERY if size < 0.9 * min(sizes)]


def check(name: str) -> None:
    print(f"{name}: the plan less the measurement, in points")
    print("effect  genes inform. corr.  study    accuracy  mean  size worst  noise  seconds")
    everything = []
    for assumed, sizes in CASES:
        if name != "default" and sum(sizes) > _MOST_FOR_OTHER_METHODS:
            continue
        start = time.process_time()
        simulation = simulate(Population(*assumed), panel_sizes=PANELS, **METHODS[name])
        seconds = time.process_time() - start
        plan = simulation.tradeoff(sizes, discovery_sizes(sizes))
        cohorts = 100 * measured(assumed, sizes, METHODS[name])
        truth, noise = cohorts.mean(axis=0), cohorts.std(axis=0).mean() / np.sqrt(len(cohorts))
        errors = (100 * np.vstack([plan.accuracy, plan.reference]) - truth).ravel()
        everything.extend(abs(errors))
        print(
            "{:6.1f} {:6d} {:7d} {:5.1f} {:4d}+{:<4d}".format(*assumed, *sizes),
            f"{truth.min():3.0f} to {truth.max():3.0f} {errors.mean():+4.1f}",
            f"{abs(errors).mean():5.1f} {max(errors, key=abs):+5.1f} {noise:6.1f} {seconds:8.1f}",
            flush=True,
        )
    within = np.mean(np.array(everything) <= 2)
    print(f"{within:.0%} of designs are within 2 points; the mean is {np.mean(everything):.1f}.")


def real_study(
    assumed: tuple[float, int, int, float], sizes: tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    """(discovery sizes, panels): the default method's accuracy on 1,000 new patients a class."""
    effect, *_, correlation = assumed
    X, y, columns = cohort(assumed, sizes, rng)
    truth, accuracies = np.arange(2000) % 2, []
    errors, shared = (
        rng.normal(size=(len(truth), _ASSURED_PANELS[-1])),
        rng.normal(size=(len(truth), 1)),
    )
    signal = effect * truth[:, None] + correlation**0.5 * shared + (1 - correlation) ** 0.5 * errors
    for size in discovery_sizes(sizes):
        rows = np.concatenate([np.flatnonzero(y == label)[:size] for label in (0, 1)])
        genes = rank_genes(X[rows], y[rows], statistic="moderated", top=_ASSURED_PANELS[-1])
        new = np.where(np.isin(genes, columns), signal, errors)
        for m in _ASSURED_PANELS:
            calls = LEARNERS["linear"].fit(X[:, genes[:m]], y).scores(new[:, :m]).argmax(axis=1)
            accuracies.append(np.mean(calls == truth))
    return np.reshape(accuracies, (-1, len(_ASSURED_PANELS)))


def check_assurance() -> None:
    print("assurance: real studies that reach the accuracy which the plan gives an 80% chance")
    rng = np.random.default_rng(2)
    for assumed, sizes in _ASSURED_CASES:
        simulation = simulate(
            Population(*assumed), panel_sizes=_ASSURED_PANELS, **METHODS["default"]
        )
        plan = simulation.tradeoff(sizes, discovery_sizes(sizes))
        real = np.array([real_study(assumed, sizes, rng) for _ in range(150)])
        level = plan.quantile([0.2])[0]
        reached = (real >= level).mean(axis=0)[level > USEFUL_ACCURACY]
        errors = 100 * (plan.accuracy - trim_mean(real, 0.2))
        print(
            f"{assumed}, {sizes}: {reached.mean():.0%} ({reached.min():.0%} to {reached.max():.0%} "
            f"by design); the expected accuracy is out by {abs(errors).mean():.1f} points on "
            f"average, and {max(errors.ravel(), key=abs):+.1f} at worst.",
            flush=True,
        )


if __name__ == "__main__":
    for name in sys.argv[1:] or [*METHODS, "assurance"]:
        check_assurance() if name == "assurance" else check(name)
