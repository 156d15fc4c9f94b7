"""Posteriors that can be believed.

The model takes genes as independent, so its log-likelihoods are far too sure. It also slights
small classes, whose means are mostly noise. Two numbers fitted on held-out patients correct
this, and the result is averaged with the class shares according to the evidence that those
patients gave for any signal at all.

For n held-out patients, sharpness and allowance are fitted by likelihood, with targets smoothed by
1 / (n + 2). Trust comes from the gain over guessing, against odds of 5n to 1, and is at most
n / (n + 1).
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

# Prior spread of the allowance. It keeps classes of nearly equal size from fitting a large one.
ALLOWANCE_SCALE = 30.0


@dataclass(frozen=True, eq=False)
class Calibration:
    """The defaults leave the model's posteriors as they are."""

    sharpness: float = 1.0  # multiplies the log-likelihoods: the inverse of a temperature
    allowance: float = 0.0  # a class of k training samples gains allowance / k in log odds
    trust: float = 1.0  # weight of the corrected posterior against the class shares

    def posteriors(self, scores: np.ndarray, counts: np.ndarray, priors: np.ndarray) -> np.ndarray:
        """From the log-likelihoods of a model that had `counts` samples of each class."""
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
) -> Calibration:
    """Fit to held-out log-likelihoods (samples, classes) of samples whose classes are `y`.

    `counts` are the samples of each class that the models behind `scores` were trained on.
    `fixed_genes` says that other patients chose the genes, as for the panel stage.
    """
    if len(np.unique(y)) < 2 or np.ptp(scores, axis=1).max() == 0:
        return NO_SIGNAL
    # Replicates are not fresh evidence: a patient counts once in each class.
    _, unit, repeats = np.unique(
        patients * len(counts) + y, return_inverse=True, return_counts=True
    )
    weights = 1 / repeats[unit]
    sizes = np.maximum(np.bincount(y, weights, len(counts)), 1)
    shares, n = sizes / sizes.sum(), weights.sum()

    centred = scores - scores.mean(axis=1, keepdims=True)
    spread = centred.std()
    features = np.stack(np.broadcast_arrays(centred / spread, ALLOWANCE_SCALE / counts), axis=-1)
    # Smoothed as in Platt's method, to keep the fit finite when no held-out sample is wrong,
    # but equally for all classes: more doubt for a small class would move the boundary into it.
    doubt = 1 / (n + 2)
    targets = np.where(y[:, None] == np.arange(len(sizes)), 1 - doubt, doubt / (len(sizes) - 1))

    def loss_and_slope(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        fitted = _softmax(np.log(shares) + features @ coefficients)
        loss = -weights @ (targets * np.log(fitted + 1e-300)).sum(axis=1)
        slope = np.einsum("i,ij,ijk->k", weights, fitted - targets, features)
        ridge = coefficients * [0, 1]
        return loss + ridge @ ridge / 2, slope + ridge

    bounds = [(0, None), (0, None)]
    best = minimize(loss_and_slope, [0, 0], jac=True, bounds=bounds, method="SLSQP").x
    if best[0] <= 0:
        return NO_SIGNAL

    ceiling = n / (n + 1)  # n patients cannot vouch for an error rate much under 1 / n
    own = _softmax(np.log(shares) + features @ best)[np.arange(len(y)), y]
    gain = weights @ np.log(ceiling * own / shares[y] + 1 - ceiling)
    # Odds of 5n to 1 against signal: over BIC's charge, since held-out scores are correlated.
    trust = ceiling * expit(gain - (0 if fixed_genes else np.log(5 * n)))
    return Calibration(float(best[0] / spread), float(best[1] * ALLOWANCE_SCALE), float(trust))


def _softmax(log_odds: np.ndarray) -> np.ndarray:
    odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
