"""How well held-out scores separate classes, and what a test's rates mean in the clinic."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, ndtri

from empd_core.kernels import kernel
from empd_core.patients import Patients
from empd_core.sample_size import exact_interval
from empd_core.threshold import ROC_GRID, Rates

# So that equal counts give equal figures, whatever the order of the sums.
_DECIMALS = 12
_MOST_BINS, _PATIENTS_A_BIN = 10, 15


class Estimate(NamedTuple):
    """With the ends of its 95% interval."""

    value: float
    low: float
    high: float


class Bin(NamedTuple):
    stated: float
    observed: float
    low: float
    high: float
    patients: int


@dataclass(frozen=True)
class CalibrationCheck:
    """Cox's (1958) logistic regressions of the outcome on the stated log odds."""

    slope: Estimate | None  # None if the probabilities are all equal, or part the classes
    intercept: Estimate  # with the slope held at 1
    bins: tuple[Bin, ...]  # of about equally many patients


def measure(scores: np.ndarray, patients: Patients, boundary: ArrayLike = 0) -> np.ndarray:
    """Sensitivity, specificity and AUC, stacked, of scores whose last axis is the samples."""
    return np.stack([*rates(scores > boundary, patients), auc(scores, patients)])


def rates(is_called_case: np.ndarray, patients: Patients) -> Rates:
    """Of calls whose last axis is the samples. Every patient counts once."""
    controls, cases = _shares(patients)
    return Rates(
        (is_called_case @ cases).round(_DECIMALS), (~is_called_case @ controls).round(_DECIMALS)
    )


def confusion(calls: np.ndarray, patients: Patients) -> np.ndarray:
    """(true class, class called, ...): shares of the true class. Every patient counts once."""
    labels = np.arange(len(patients.per_class))
    shares = patients.sample_shares()[:, None] * (patients.y[:, None] == labels)
    matrix = np.stack([(calls == label) @ shares for label in labels])
    return np.moveaxis(matrix, -1, 0).round(_DECIMALS)


def auc(scores: np.ndarray, patients: Patients) -> np.ndarray:
    """The chance that a case outscores a control; a tie counts half."""
    rows = np.ascontiguousarray(scores.reshape(-1, len(patients.y)), dtype=float)
    areas = _auc(rows, rows.argsort(axis=1), *_shares(patients))
    return areas.round(_DECIMALS).reshape(scores.shape[:-1])


@kernel
def _auc(
    scores: np.ndarray, order: np.ndarray, controls: np.ndarray, cases: np.ndarray
) -> np.ndarray:
    areas = np.zeros(len(scores))
    for row in range(len(scores)):
        area = lower_controls = tied_controls = tied_cases = 0.0
        tied_at = -np.inf
        for i in order[row]:
            if scores[row, i] != tied_at:
                area += tied_cases * (lower_controls + tied_controls / 2)
                lower_controls += tied_controls
                tied_at, tied_controls, tied_cases = scores[row, i], 0.0, 0.0
            tied_controls += controls[i]
            tied_cases += cases[i]
        areas[row] = area + tied_cases * (lower_controls + tied_controls / 2)
    return areas


def roc_corners(scores: np.ndarray, patients: Patients) -> tuple[np.ndarray, np.ndarray]:
    """The false-positive rate and the sensitivity at every threshold, from (0, 0) to (1, 1)."""
    step = np.unique(-scores, return_inverse=True)[1] + 1
    false, true = (np.bincount(step, each).cumsum().round(_DECIMALS) for each in _shares(patients))
    return false, true


def mean_roc(scores: np.ndarray, patients: Patients) -> np.ndarray:
    """The sensitivity at each false-positive rate of `ROC_GRID`, over `scores` (draws, samples)."""
    grid = ROC_GRID + 1e-9  # the top of a vertical step
    return np.mean([np.interp(grid, *roc_corners(draw, patients)) for draw in scores], axis=0)


def _shares(patients: Patients) -> np.ndarray:
    """(2, samples): each sample's share of the controls, and of the cases."""
    return patients.sample_shares() * (patients.y == [[0], [1]])


def check_calibration(stated: np.ndarray, patients: Patients) -> CalibrationCheck:
    """Of each sample's `stated` probability of being a case, strictly between 0 and 1."""
    y, log_odds = patients.y, logit(stated)
    weights, ones = 1 / patients.samples_in[patients.patient, y], np.ones((len(y), 1))
    controls, cases = log_odds[y == 0], log_odds[y == 1]
    overlap = controls.max() > cases.min() and cases.max() > controls.min()
    slope = _logistic(np.c_[log_odds, ones], 0 * log_odds, y, weights) if overlap else None
    n_bins = int(np.clip(weights.sum() // _PATIENTS_A_BIN, 2, _MOST_BINS))
    place = np.searchsorted(np.quantile(stated, np.arange(1, n_bins) / n_bins), stated)
    bins = []
    for inside in place == np.unique(place)[:, None]:
        mean, share = (float(np.average(v[inside], weights=weights[inside])) for v in (stated, y))
        n = max(round(weights[inside].sum()), 1)
        bins.append(Bin(mean, share, *exact_interval(share * n, n), n))
    return CalibrationCheck(slope, _logistic(ones, log_odds, y, weights), tuple(bins))


def _logistic(X: np.ndarray, offset: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Estimate:
    """The first coefficient of a logistic regression, with Wald's interval."""
    from scipy.optimize import minimize

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        fitted = offset + X @ coefficients
        return weights @ (np.logaddexp(0, fitted) - y * fitted), weights * (expit(fitted) - y) @ X

    best = minimize(loss, np.zeros(X.shape[1]), jac=True).x
    p = expit(offset + X @ best)
    reach = ndtri(0.975) * np.sqrt(np.linalg.pinv(X.T * (weights * p * (1 - p)) @ X)[0, 0])
    return Estimate(*(best[0] + reach * np.array([0, -1, 1])).tolist())


def predictive_values(
    sensitivity: float, specificity: float, prevalence: float
) -> tuple[float, float]:
    """The chance that a call of case is right, and that a call of control is.

    A call that is never made has the value of a guess.
    """
    found, missed = prevalence * sensitivity, prevalence * (1 - sensitivity)
    cleared, alarmed = (1 - prevalence) * specificity, (1 - prevalence) * (1 - specificity)
    return (
        found / (found + alarmed) if found + alarmed else prevalence,
        cleared / (cleared + missed) if cleared + missed else 1 - prevalence,
    )


def net_benefit(
    sensitivity: float, specificity: float, prevalence: float, risk: ArrayLike
) -> np.ndarray:
    """True positives per patient, less false ones at the odds of `risk` (Vickers and Elkin 2006).

    `risk` is the probability at which one would act. Acting on everyone has rates of 1 and 0.
    """
    risk = np.asarray(risk, dtype=float)
    return prevalence * sensitivity - (1 - prevalence) * (1 - specificity) * risk / (1 - risk)
