"""What a pilot's genes show without a classifier: how far the best stand out, and how alike."""

from typing import NamedTuple

import numpy as np

from empd_core.endpoint import Binary
from empd_core.patients import Patients
from empd_core.signal import Genes

_SHUFFLES = 40
_BEST = 30
_MOST_GENES = 2000  # a sample that is ample for a mean correlation


class Correlations(NamedTuple):
    """Within the classes."""

    overall: float  # the root mean square over pairs of genes, beyond what chance gives
    best: float  # the mean among the best genes, each turned to be higher in the cases


def gene_strengths(X: np.ndarray, patients: Patients, seed: int = 0) -> np.ndarray:
    """(3, 2, 2): the signal test's sums of t², and their mean and spread under shuffled labels.

    The second axis is without and with adjusting for shared patterns, and the third is over the
    best 2 and the best 50 genes.
    """
    shuffles = Binary(patients.y).permutations(patients, np.random.default_rng(seed), _SHUFFLES)
    sums = Genes(X, patients).strongest(np.vstack([patients.y, shuffles]))
    sums = sums[..., [0, min(2, sums.shape[2] - 1)]]
    return np.stack([sums[0], sums[1:].mean(axis=0), sums[1:].std(axis=0)]).astype(float)


def gene_correlations(X: np.ndarray, patients: Patients) -> Correlations:
    """From one sample of each patient in each class."""
    rows = np.unique(2 * patients.patient + patients.y, return_index=True)[1]
    X, y = X[rows], patients.y[rows]
    means = np.stack([X[y == label].mean(axis=0) for label in (0, 1)])
    residuals = X - means[y]
    norms = np.sqrt(np.einsum("ij,ij->j", residuals, residuals))
    varying = np.flatnonzero(norms > 1e-9 * norms.max())
    if len(varying) < 2:
        return Correlations(0.0, 0.0)

    merits = (means[1] - means[0])[varying] / (norms[varying] + norms[varying].mean())
    top = np.argsort(-np.abs(merits))[:_BEST]
    total = residuals[:, varying[top]] @ (np.sign(merits[top]) / norms[varying[top]])
    best = (total @ total - len(top)) / (len(top) * (len(top) - 1))

    some = varying[:: -(len(varying) // -_MOST_GENES)]
    unit = residuals[:, some] / norms[some]
    squares = (np.square(unit @ unit.T).sum() - len(some)) / (len(some) * (len(some) - 1))
    return Correlations(float(np.sqrt(max(squares - 1 / (len(y) - 2), 0))), float(best))
