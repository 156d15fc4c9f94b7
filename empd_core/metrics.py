"""How well held-out scores separate two classes, and what a test's rates mean in the clinic."""

import numpy as np
from numpy.typing import ArrayLike

from empd_core.kernels import kernel
from empd_core.patients import Patients
from empd_core.threshold import ROC_GRID, Rates

# So that equal counts give equal figures, whatever the order of the sums.
_DECIMALS = 12


def measure(scores: np.ndarray, patients: Patients) -> np.ndarray:
    """Sensitivity, specificity and AUC, stacked, of scores whose last axis is the samples."""
    return np.stack([*rates(scores > 0, patients), auc(scores, patients)])


def rates(is_called_case: np.ndarray, patients: Patients) -> Rates:
    """Of calls whose last axis is the samples. Every patient counts once."""
    controls, cases = _shares(patients)
    return Rates(
        (is_called_case @ cases).round(_DECIMALS), (~is_called_case @ controls).round(_DECIMALS)
    )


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
