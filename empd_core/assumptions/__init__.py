"""The trade-off that follows from assumptions about the genes, before there is a pilot."""

from functools import partial
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from empd_core.assumptions.discovery import PlainRule, Studies
from empd_core.assumptions.population import Population
from empd_core.assumptions.result import (
    LARGEST_STUDY,
    QUANTILES,
    SIZES,
    STEPS,
    AssumedTradeoff,
    Simulation,
)
from empd_core.assumptions.training import CLASS_RATIOS, TRAINED_SIZES, Training
from empd_core.checks import check_choice, check_sizes
from empd_core.classifiers import fold_scorer
from empd_core.grids import panel_grid
from empd_core.ranking import STATISTICS, Statistic
from empd_core.resampling import FoldScorer, Progress

__all__ = [
    "LARGEST_PANEL",
    "LARGEST_STUDY",
    "AssumedTradeoff",
    "Population",
    "Simulation",
    "simulate",
]

LARGEST_PANEL = 500
_FEWEST_STUDIES, _MOST_STUDIES = 150, 1000
# At each of the smallest sizes. Any other classifier is far slower to train.
_TRAINED_STUDIES, _SLOWLY_TRAINED = {"linear": 24, "svm": 14}, 3


def simulate(
    population: Population,
    *,
    statistic: Statistic = "t",
    classifier: Any = None,
    standardise: bool = True,
    panel_sizes: ArrayLike | None = None,
    random_state: int = 0,
    progress: Progress | None = None,
) -> Simulation:
    """Simulate two-phase studies of every size on an assumed population.

    Parameters
    ----------
    population : Population
    statistic, classifier, standardise, panel_sizes, random_state, progress
        As for `tradeoff`.

    Returns
    -------
    Simulation
        Its `tradeoff(study_size)` gives every design's accuracy in a study of that size.
    """
    check_choice("statistic", statistic, STATISTICS)
    panel = np.unique(panel_grid(population.genes, panel_sizes))
    check_sizes(panel, "genes on the panel", 1, LARGEST_PANEL, "no larger one is simulated")
    done = count(1)

    def step() -> None:
        if progress:
            progress(next(done) / (len(CLASS_RATIOS) * len(TRAINED_SIZES)))

    scorer_of = partial(_scorer, classifier, standardise, random_state)
    trained = _TRAINED_STUDIES.get("svm" if classifier is None else classifier, _SLOWLY_TRAINED)
    is_linear = classifier == "linear"
    # The discriminant shrinks weak genes most, which squared differences follow more closely.
    rule = PlainRule(population, panel, power=2 if is_linear else 1)
    training = Training(rule, statistic, scorer_of, is_linear, trained, random_state)
    tables = _accuracies_of(rule, statistic, random_state)
    compared = np.stack([training.compare(ratio, step) for ratio in CLASS_RATIOS], axis=1)
    return Simulation(population, panel, *(t.astype(np.float16) for t in (*tables, *compared)))


def _accuracies_of(rule: PlainRule, statistic: Statistic, seed: int) -> tuple[np.ndarray, ...]:
    """A `Simulation`'s `typical`, `separation` and `shortfall`."""
    population, panel = rule.population, rule.panel_sizes
    # With many informative genes, a study takes longer to draw and has less luck.
    n_studies = int(np.clip(3000 / population.informative**0.5, _FEWEST_STUDIES, _MOST_STUDIES))
    sizes, rng = np.outer(SIZES, [1, 1]), np.random.default_rng(seed)
    studies = Studies(population, sizes, n_studies, panel[-1], rng)
    grown = np.minimum(np.arange(len(SIZES))[:, None] + STEPS, len(SIZES) - 1)
    separation = np.empty((*grown.shape, n_studies, len(panel)), np.float32)
    for size, later_sizes in enumerate(grown):
        panels = studies.panels(size, statistic)
        for later in np.unique(later_sizes):
            genes = panels.is_informative, studies.differences(panels, later)
            separation[size, later_sizes == later] = rule.separation(*genes)
    own, shortfall = (
        np.sort(draws.swapaxes(2, 3)) for draws in (separation, separation - separation[grown, 0])
    )
    middle = own[..., n_studies // 5 : -(n_studies // 5)]
    typical = -ndtri(ndtr(-middle).mean(axis=-1))
    ranks = np.round(QUANTILES * (n_studies - 1)).astype(int)
    return typical, own[..., ranks], shortfall[..., ranks]


def _scorer(
    classifier: Any, standardise: bool, seed: int, X: np.ndarray, trains: np.ndarray
) -> FoldScorer:
    standardised = (X - X[trains].mean(axis=0)) / X[trains].std(axis=0)
    return fold_scorer(classifier, standardised, None if standardise else X, seed)
