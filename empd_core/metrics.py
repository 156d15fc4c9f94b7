"""How well held-out scores separate two classes."""

import numpy as np

from empd_core.kernels import kernel
from empd_core.patients import Patients


def measure(scores: np.ndarray, patients: Patients) -> np.ndarray:
    """Sensitivity, specificity and AUC, stacked, of scores whose last axis is the samples."""
    case, shares = patients.y == 1, patients.sample_shares()
    rows = scores.reshape(-1, len(case))
    cases, controls = np.compress(case, rows, axis=1), np.compress(~case, rows, axis=1)
    measures = _measure(cases, shares[case], controls, shares[~case])
    # Rounded so that equal counts give equal figures, whatever the order of the sums.
    return measures.round(12).reshape(3, *scores.shape[:-1])


@kernel
def _measure(
    cases: np.ndarray, case_shares: np.ndarray, controls: np.ndarray, control_shares: np.ndarray
) -> np.ndarray:
    measures = np.zeros((3, len(cases)))
    beaten_by = np.zeros(controls.shape[1])
    for row in range(len(cases)):
        for i, share in enumerate(case_shares):
            score = cases[row, i]
            measures[0, row] += share * (score > 0)
            for j in range(len(beaten_by)):
                wins = (score > controls[row, j]) + (score >= controls[row, j])
                beaten_by[j] += share / 2 * wins
        for j, share in enumerate(control_shares):
            measures[1, row] += share * (controls[row, j] <= 0)
            measures[2, row] += share * beaten_by[j]
            beaten_by[j] = 0
    return measures
