"""The classifiers that the engine cross-validates, for two classes and for several."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from empd_core.checks import check_choice
from empd_core.covariates import BesideCovariates
from empd_core.estimator import Estimator
from empd_core.folds import Repeat, class_weights
from empd_core.linear import Linear
from empd_core.patients import Patients
from empd_core.resampling import FoldScorer
from empd_core.svm import Svm
from empd_core.threshold import fold_boundaries

_COMPILED: dict[str, Callable[[np.ndarray], FoldScorer]] = {"svm": Svm, "linear": Linear}


def is_compiled(classifier: Any) -> bool:
    """Whether `classifier` is one of the engine's own, which cost little to cross-validate."""
    return classifier is None or isinstance(classifier, str)


def fold_scorer(
    classifier: Any, standardised: np.ndarray, unscaled: np.ndarray | None, seed: int
) -> FoldScorer:
    """The `classifier` of `tradeoff`. One from scikit-learn gets the `unscaled` values, if any."""
    if is_compiled(classifier):
        check_choice("classifier", classifier or "svm", tuple(_COMPILED))
        return _COMPILED[classifier or "svm"](standardised)
    return Estimator(classifier, standardised if unscaled is None else unscaled, seed)


def boundary_of(
    model: FoldScorer, scores: np.ndarray, patients: Patients, repeat: Repeat
) -> np.ndarray | float:
    """The score above which each sample of one repeat is called a case."""
    model = model.model if isinstance(model, BesideCovariates) else model
    if isinstance(model, Linear) and np.ptp(patients.per_class):
        return fold_boundaries(scores, patients, repeat.test.argmax(axis=0))
    return 0.0


class OneAgainstOne:
    """A classifier of two classes, fitted to each pair. The class that wins most pairs is called.

    A tie goes to the larger sum of scores, as with `SVC(break_ties=True)`.
    """

    def __init__(self, model: FoldScorer) -> None:
        self.name, self.is_compiled, self._model = model.name, model.is_compiled, model

    def held_out_scores(
        self, repeat: Repeat, panels: np.ndarray, panel_sizes: np.ndarray
    ) -> np.ndarray:
        """The class called (sizes, panel sizes, samples); 0 for a sample that no fold tests."""
        n_classes = repeat.members.shape[1]
        trains = (repeat.weights > 0)[:, None] & (repeat.y == np.arange(n_classes)[:, None])
        totals = trains.sum(axis=2)
        shape = (n_classes, panels.shape[1], len(panel_sizes), len(repeat.y))
        wins, sums = np.zeros((2, *shape), np.float32)
        for first, second in combinations(range(n_classes), 2):
            y, pair = (repeat.y == second).astype(np.int64), [first, second]
            weights = class_weights(totals[:, pair], totals.mean(axis=1))[:, y]
            of_pair = replace(repeat, y=y, weights=weights * trains[:, pair].any(axis=1))
            scores = self._model.held_out_scores(of_pair, panels, panel_sizes)
            wins[first] += scores <= 0
            wins[second] += scores > 0
            sums[first] -= scores
            sums[second] += scores
        return np.where(wins == wins.max(axis=0), sums, -np.inf).argmax(axis=0)
