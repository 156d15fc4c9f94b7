"""Probabilities that can be believed, from the held-out scores of any classifier.

A logistic regression on the scores gives their sharpness, and an allowance for small classes,
whose means are mostly noise. The result is averaged with the class shares. Its weight, the trust,
is the probability that the scores carry any signal, going by how far they beat guessing.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

# Prior spread of the allowance. It keeps classes of nearly equal size from fitting a large one.
ALLOWANCE_SCALE = 12.0
# Patients who are taken to be in the wrong class. It keeps the fit finite when none is, as in
# Platt's method, but equally for all classes: more for a small one would move the boundary into it.
DOUBTED_PATIENTS = 0.1
ODDS_AGAINST_SIGNAL = 1.8
# A few patients are often parted by chance. With this many in a class, the odds are doubled.
FEW_PATIENTS = 8
# Noise that has passed a test for signal is lucky, and its folds share that luck.
ODDS_AGAINST_SIGNAL_IF_TESTED = 14.0
# Patients who choose each other's genes vouch for each other, so their evidence counts for less.
WEIGHT_OF_EVIDENCE = 0.6
# Genes chosen on all k patients of a class beat the folds': log odds grow by GROWTH / (k + 4).
GROWTH = 9.0


@dataclass(frozen=True, eq=False)
class Calibration:
    """The defaults leave the model's posteriors as they are."""

    sharpness: float = 1.0  # multiplies the scores: the inverse of a temperature
    allowance: float = 0.0  # a class of k training samples gains allowance / k in log odds
    trust: float = 1.0  # weight of the corrected posterior against the class shares

    def posteriors(self, scores: np.ndarray, counts: np.ndarray, priors: np.ndarray) -> np.ndarray:
        """From the scores of a model that had `counts` samples of each class."""
        shares = counts / counts.sum()
        corrected = _softmax(np.log(shares) + self.sharpness * scores + self.allowance / counts)
        weighted = (self.trust * corrected + (1 - self.trust) * shares) * (priors / shares)
        return weighted / weighted.sum(axis=1, keepdims=True)


NO_SIGNAL = Calibration(sharpness=0.0, trust=0.0)


def fit_calibration(
    scores: np.ndarray,
    y: np.ndarray,
    patients: np.ndarray,
    counts: np.ndarray,
    *,
    fixed_genes: bool = False,
    tested: bool = True,
) -> Calibration:
    """Fit to held-out scores (samples, classes), on any scale, of samples whose classes are `y`.

    A patient counts once in each class, so the scores of repeated splits may be stacked. `counts`
    are the training samples of each class. `fixed_genes` says that other patients chose the
    genes, as for the panel stage. Otherwise, `tested` says that there is a model only because
    these patients passed a test for signal.
    """
    if len(np.unique(y)) < 2 or np.ptp(scores, axis=1).max() == 0:
        return NO_SIGNAL
    _, unit, repeats = np.unique(
        patients * len(counts) + y, return_inverse=True, return_counts=True
    )
    weights = 1 / repeats[unit]
    sizes = np.maximum(np.bincount(y, weights, len(counts)), 1)
    shares, n = sizes / sizes.sum(), weights.sum()

    centred = scores - scores.mean(axis=1, keepdims=True)
    spread = centred.std()
    features = np.stack(np.broadcast_arrays(centred / spread, ALLOWANCE_SCALE / counts), axis=-1)
    doubt = DOUBTED_PATIENTS / n
    targets = np.where(y[:, None] == np.arange(len(sizes)), 1 - doubt, doubt / (len(sizes) - 1))

    def loss_and_slope(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        fitted = _softmax(np.log(shares) + features @ coefficients)
        loss = -weights @ (targets * np.log(fitted + 1e-300)).sum(axis=1)
        slope = np.einsum("i,ij,ijk->k", weights, fitted - targets, features)
        ridge = coefficients * [0, 1]
        return loss + ridge @ ridge / 2, slope + ridge

    bounds = [(0, None), (0, None)]
    best = minimize(loss_and_slope, [0, 0], jac=True, bounds=bounds, method="SLSQP").x
    if best[0] <= 1e-9:
        return NO_SIGNAL

    own = _softmax(np.log(shares) + features @ best)[np.arange(len(y)), y]
    # Averaged with guessing, so that one mislabelled patient cannot cancel all the others.
    gain = weights @ np.log((n * own / (sizes[y] / n) + 1) / (n + 1))
    odds = ODDS_AGAINST_SIGNAL_IF_TESTED if tested and not fixed_genes else ODDS_AGAINST_SIGNAL
    odds *= 1 + (FEW_PATIENTS / sizes.mean()) ** 2
    if fixed_genes:
        signal = expit(gain - np.log(odds))
    else:
        signal = expit(WEIGHT_OF_EVIDENCE * gain - np.log(odds))
        best *= 1 + signal**2 * GROWTH * np.mean(1 / (sizes + 4))
    trust = signal * (1 - doubt)
    return Calibration(float(best[0] / spread), float(best[1] * ALLOWANCE_SCALE), float(trust))


def _softmax(log_odds: np.ndarray) -> np.ndarray:
    odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
