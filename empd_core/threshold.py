"""Where a score is cut into calls, and what that cut gives on new patients."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import nctdtr, nctdtrinc, ndtr, ndtri, stdtrit

from empd_core.checks import DesignError, check_choice
from empd_core.patients import Patients

Rate = Literal["sensitivity", "specificity"]
RATES: tuple[Rate, ...] = ("specificity", "sensitivity")  # of the controls, and of the cases
ROC_GRID = np.linspace(0, 1, 101)  # the false-positive rates at which a curve is given
_PRACTICALLY_ALL = 0.995


@dataclass(frozen=True)
class OperatingPoint:
    """The rate that the threshold is set to deliver on new patients.

    Where a function takes a point, None stands for a threshold that balances both rates.
    """

    rate: Rate
    level: float

    def __post_init__(self) -> None:
        check_choice("rate", self.rate, RATES)
        if not 0 < self.level < 1:
            raise DesignError(
                f"Give the {self.rate} as a share above 0 and below 1, not {self.level:g}. "
                "No threshold can promise 100% on new patients."
            )

    def __str__(self) -> str:
        return f"{100 * self.level:g}% {self.rate}"

    @property
    def other(self) -> Rate:
        """The rate that pays for the one that is held."""
        return RATES[1 - self.held_class]

    @property
    def held_class(self) -> int:
        """Whose scores set the threshold: 1 for the cases, 0 for the controls."""
        return RATES.index(self.rate)


class Rates(NamedTuple):
    sensitivity: np.ndarray
    specificity: np.ndarray


def choose_threshold(scores: np.ndarray, patients: Patients, point: OperatingPoint | None) -> float:
    """The score above which a case is called, from held-out `scores` (samples,)."""
    return _thresholds(scores, patients, point, np.ones((1, len(scores)), bool)).item()


def fold_thresholds(
    scores: np.ndarray, patients: Patients, point: OperatingPoint | None, folds: np.ndarray
) -> np.ndarray:
    """Each sample's threshold, chosen without its fold, in the shape of `scores` (..., samples).

    `folds` (samples,) numbers each sample's fold.
    """
    numbers, own = np.unique(folds, return_inverse=True)
    return _thresholds(scores, patients, point, folds != numbers[:, None])[..., own]


def linear_boundary(separation: np.ndarray, sizes: ArrayLike) -> np.ndarray:
    """Where the linear discriminant parts new patients, whose class means lie `separation` apart.

    Its training means are -1 and +1. New patients fall short of them, and each class's share of the
    shortfall is inverse to its size. So with equal `sizes` the boundary is 0.
    """
    controls, cases = np.asarray(sizes)
    return (separation / 2 - 1) * (controls - cases) / (controls + cases)


def fold_boundaries(scores: np.ndarray, patients: Patients, folds: np.ndarray) -> np.ndarray:
    """Each sample's `linear_boundary`, with arguments and result as for `fold_thresholds`."""
    numbers, own = np.unique(folds, return_inverse=True)
    controls, cases = _by_class(scores, patients, folds != numbers[:, None])
    return linear_boundary(cases.mean - controls.mean, patients.per_class)[..., own]


def _by_class(scores: np.ndarray, patients: Patients, used: np.ndarray) -> list["_ClassScores"]:
    weights = used / patients.samples_in[patients.patient, patients.y]
    return [
        _ClassScores(scores[..., own].astype(float), weights[:, own])
        for own in patients.y == [[0], [1]]
    ]


def _thresholds(
    scores: np.ndarray, patients: Patients, point: OperatingPoint | None, used: np.ndarray
) -> np.ndarray:
    """(..., subsets): a threshold from each subset of the samples in `used` (subsets, samples)."""
    sign = -1.0 if point and not point.held_class else 1.0  # so that the held class scores higher
    controls, cases = _by_class(sign * scores, patients, used)
    midway = (controls.mean + cases.mean) / 2
    if point is None:
        return midway
    other, held = (controls, cases) if point.held_class else (cases, controls)
    # Where the classes lie far apart, the threshold moves toward the other class as long as
    # that loses practically none of it.
    free = np.maximum(midway, other.mean + other.reach(_PRACTICALLY_ALL))
    return sign * np.minimum(held.lower_bound(point.level), free)


class _ClassScores:
    """One class's `scores` (..., samples), under each row of `weights` (subsets, samples).

    A patient's weights add up to 1. Results have the shape (..., subsets).
    """

    def __init__(self, scores: np.ndarray, weights: np.ndarray) -> None:
        self.scores, self.weights = scores, weights
        self.n = np.maximum(weights.sum(axis=1).round(), 1)
        self.freedom = np.maximum(self.n - 1, 1)
        self.mean = scores @ weights.T / self.n
        squares = np.maximum(scores**2 @ weights.T - self.n * self.mean**2, 0)
        self.sd = np.sqrt(squares / self.freedom)

    def reach(self, level: float | np.ndarray) -> np.ndarray:
        """From the mean to the normal prediction bound for a new patient."""
        return stdtrit(self.freedom, level) * np.sqrt(1 + 1 / self.n) * self.sd

    def lower_bound(self, level: float) -> np.ndarray:
        """The score that `level` of new patients exceed, on average over training sets.

        It is the mean of two bounds. The normal one is steady, but errs if scores are skewed. The
        k-th lowest of n scores holds for any shape, at the level 1 - k / (n + 1); past the lowest
        score, it goes on as the normal one does.
        """
        rank = np.clip((self.n + 1) * (1 - level), 1, self.n)
        beyond = self.reach(level) - self.reach(1 - rank / (self.n + 1))
        return (self.mean - self.reach(level) + self._ranked(rank) - beyond) / 2

    def _ranked(self, rank: np.ndarray) -> np.ndarray:
        """The mean score from `rank` - 1 to `rank`, which interpolates between whole ranks."""
        weights, unused = self.weights, self.weights == 0
        enough = int(rank.max() / weights[~unused].min(initial=1)) + 1 + unused.sum(axis=1).max()
        lowest = self.scores.argsort(axis=-1)[..., :enough]
        within = np.clip(weights.T[lowest].cumsum(axis=-2) - (rank - 1), 0, 1)
        shares = np.diff(within, axis=-2, prepend=0)
        return np.einsum("...i,...ij", np.take_along_axis(self.scores, lowest, axis=-1), shares)


def binormal_rates(
    accuracy: ArrayLike, point: OperatingPoint | None, patients: Sequence[int] | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sensitivity, specificity and AUC to expect of a test with that balanced accuracy.

    Scores are taken to be normal, with one spread in both classes. `patients` are the controls and
    the cases that set the threshold: with few, it keeps a margin, which costs the other rate.
    The held rate is given as its level, although a nearly perfect test exceeds that.
    """
    accuracy = np.asarray(accuracy, dtype=float)
    separation = _separation(accuracy)
    auc = ndtr(separation / np.sqrt(2))
    if point is None:
        return accuracy, accuracy, auc
    if patients is None:
        other = ndtr(separation - ndtri(point.level))
    else:
        freedom, widening, quantile = _prediction_bound(point, patients)
        other = nctdtr(freedom, -separation / widening, -quantile)
    held = np.full_like(accuracy, point.level)
    return (held, other, auc) if point.held_class else (other, held, auc)


def binormal_accuracy(
    point: OperatingPoint, other: float, patients: Sequence[int] | None = None
) -> float:
    """The balanced accuracy at which `binormal_rates` gives `other` for the rate not held."""
    if patients is None:
        return float(ndtr((ndtri(point.level) + ndtri(other)) / 2))
    freedom, widening, quantile = _prediction_bound(point, patients)
    return float(ndtr(-nctdtrinc(freedom, other, -quantile) * widening / 2))


def binormal_roc(accuracy: float) -> np.ndarray:
    """The sensitivity at each false-positive rate of `ROC_GRID`."""
    return ndtr(_separation(np.asarray(accuracy)) + ndtri(ROC_GRID))


def _separation(accuracy: np.ndarray) -> np.ndarray:
    """Between the class means, in standard deviations."""
    return 2 * ndtri(np.clip(accuracy, 1e-4, 1 - 1e-4))


def _prediction_bound(point: OperatingPoint, patients: Sequence[int]) -> tuple[int, float, float]:
    n = max(patients[point.held_class], 2)
    return n - 1, np.sqrt(1 + 1 / n), stdtrit(n - 1, point.level)
