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
ROC_GRID = np.linspace(0, 1, 101)  # the false-positive rates at which a curve is given


@dataclass(frozen=True)
class OperatingPoint:
    """The rate that the threshold is set to deliver on new patients.

    Where a function takes a point, None stands for a threshold that balances both rates.
    """

    rate: Rate
    level: float

    def __post_init__(self) -> None:
        check_choice("rate", self.rate, ("sensitivity", "specificity"))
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
        return "specificity" if self.rate == "sensitivity" else "sensitivity"

    @property
    def held_class(self) -> int:
        """Whose scores set the threshold: 1 for the cases, 0 for the controls."""
        return int(self.rate == "sensitivity")


class Rates(NamedTuple):
    sensitivity: np.ndarray
    specificity: np.ndarray


def choose_threshold(
    scores: np.ndarray, patients: Patients, point: OperatingPoint | None
) -> np.ndarray:
    """The score above which a case is called, from held-out `scores` (..., samples)."""
    return _thresholds(scores, patients, point, np.ones((1, len(patients.y)), bool))[..., 0]


def cross_validated_calls(
    scores: np.ndarray, patients: Patients, point: OperatingPoint | None, folds: np.ndarray
) -> np.ndarray:
    """Whether each sample is called a case, at a threshold chosen without its fold.

    `scores` are (..., samples), and `folds` (samples,) numbers each sample's fold.
    """
    numbers, own = np.unique(folds, return_inverse=True)
    return scores > _thresholds(scores, patients, point, folds != numbers[:, None])[..., own]


def _thresholds(
    scores: np.ndarray, patients: Patients, point: OperatingPoint | None, used: np.ndarray
) -> np.ndarray:
    """(..., subsets): a threshold from each subset of the samples in `used` (subsets, samples)."""
    weights = used / patients.samples_in[patients.patient, patients.y]
    moments = [_moments(scores[..., own], weights[:, own]) for own in (patients.y == [[0], [1]])]
    if point is None:
        return (moments[0][0] + moments[1][0]) / 2
    mean, sd, n = moments[point.held_class]
    reach = stdtrit(np.maximum(n - 1, 1), point.level) * np.sqrt(1 + 1 / n) * sd
    return mean - reach if point.held_class else mean + reach


def _moments(scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    n = np.maximum(weights.sum(axis=1).round(), 1)
    scores = scores.astype(float)
    mean = scores @ weights.T / n
    variance = np.maximum(scores**2 @ weights.T - n * mean**2, 0) / np.maximum(n - 1, 1)
    return mean, np.sqrt(variance), n


def binormal_rates(
    accuracy: ArrayLike, point: OperatingPoint | None, patients: Sequence[int] | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sensitivity, specificity and AUC to expect of a test with that balanced accuracy.

    Scores are taken to be normal, with one spread in both classes. `patients` are the controls and
    the cases that set the threshold: with few, it keeps a margin, which costs the other rate.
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
