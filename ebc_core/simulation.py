"""The paper's two simulations: nine telling genes, in three groups, among noise."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ebc_core.classifier import EmpiricalBayesClassifier
from ebc_core.validation import Progress, cross_validate

Distribution = Literal["normal", "gamma"]
CLASSES = np.arange(1, 4)
TELLING_GROUP = np.repeat(np.arange(3), 3)


@dataclass(frozen=True, eq=False)
class SimulatedStudy:
    X: np.ndarray  # samples x genes, the telling genes first
    y: np.ndarray
    true_groups: np.ndarray  # (genes,)


@dataclass(frozen=True, eq=False)
class SimulationErrors:
    """Leave-one-out errors of each run."""

    true_groups: np.ndarray  # the paper's EBTC
    ebc: np.ndarray
    one_group: np.ndarray  # the paper's EB1C


def simulate_study(
    distribution: Distribution, rng: np.random.Generator, *, per_class: int = 10, noise: int = 2000
) -> SimulatedStudy:
    """One study of three classes, as in section 4 of the paper."""
    y = np.repeat(np.arange(len(CLASSES)), per_class)
    draw = {"normal": _normal_genes, "gamma": _gamma_genes}[distribution]
    return SimulatedStudy(draw(rng, y, noise), y, np.append(TELLING_GROUP, np.full(noise, 3)))


def _normal_genes(rng: np.random.Generator, y: np.ndarray, noise: int) -> np.ndarray:
    means = CLASSES[:, None] * rng.normal([1, 3, -3], 0.5)
    precisions = rng.gamma([2.5, 3.5, 3.5], 4 / 3)
    telling = rng.normal(means[y][:, TELLING_GROUP], precisions[TELLING_GROUP] ** -0.5)
    return np.hstack([telling, rng.normal(size=(len(y), noise))])


def _gamma_genes(rng: np.random.Generator, y: np.ndarray, noise: int) -> np.ndarray:
    def gamma(mean: np.ndarray, variance: np.ndarray | float) -> np.ndarray:
        mean = np.maximum(mean, 1e-6)  # a drawn mean can underflow to zero
        return rng.gamma(mean**2 / variance, variance / mean)

    means = gamma(CLASSES[:, None] * [0.5, 5, 5] + [0, 0, 15], 1)
    variances = gamma(np.array([1, 2, 2]), 1)
    telling = gamma(means[y][:, TELLING_GROUP], variances[TELLING_GROUP])
    return np.hstack([telling, gamma(np.full((len(y), noise), 5), 5)])


def compare_groupings(
    distribution: Distribution,
    runs: int = 500,
    *,
    group_on: int | None = None,
    random_state: int = 0,
    progress: Progress = None,
) -> SimulationErrors:
    """Classify simulated studies with the true groups, with found groups and with one group."""
    rng = np.random.default_rng(random_state)
    errors = np.empty((3, runs), dtype=int)
    for run in range(runs):
        study = simulate_study(distribution, rng)
        samples = np.arange(len(study.y))
        folds = [(np.delete(samples, i), samples[[i]]) for i in samples]
        groupings: list[str | np.ndarray] = [study.true_groups, "mixture", "single"]
        for row, grouping in enumerate(groupings):
            classifier = EmpiricalBayesClassifier(
                calibrate=False, grouping=grouping, group_on=group_on, priors="equal", paper=True
            )
            errors[row, run] = cross_validate(classifier, study.X, study.y, folds, n_jobs=1).errors
        if progress:
            progress((run + 1) / runs)
    return SimulationErrors(*errors)
