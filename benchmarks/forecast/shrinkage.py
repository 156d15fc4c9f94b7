"""Simulates a larger study from a small one's effects, shrunken by empirical Bayes."""

import numpy as np
from scipy.special import softmax

from empd_core import Binary

_GRID = 41
_EM_STEPS = 60
_SHARED = 0.5  # of each gene's variance, which follows the study's own residuals


def simulate_shrunken(
    X: np.ndarray, y: np.ndarray, sizes: tuple[int, ...], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Values and classes of new patients. Each gene's effect is a draw from its posterior."""
    X = X[:, np.ptp(X, axis=0) > 0]
    differences, sds = Binary(y).effects(X)
    moderated = np.sqrt(0.8 * sds**2 + 0.2 * np.median(sds) ** 2)
    error = np.sqrt(np.sum(1 / np.bincount(y)))
    effects = error * _posterior_draw(differences / moderated / error, rng)

    residuals = X - np.stack([X[y == label].mean(axis=0) for label in (0, 1)])[y]
    labels = np.repeat([0, 1], sizes)
    shared = rng.normal(size=(len(labels), len(y))) @ residuals / np.sqrt(len(y) - 2)
    own = rng.normal(size=shared.shape) * moderated
    noise = np.sqrt(_SHARED) * shared + np.sqrt(1 - _SHARED) * own
    return noise + np.outer(labels, effects * moderated), labels


def _posterior_draw(z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """True z-scores, under the prior on a grid that makes the observed ones likeliest."""
    grid = np.sinh(np.linspace(-1, 1, _GRID) * np.arcsinh(np.abs(z).max()))
    likelihood = softmax(-((z[:, None] - grid) ** 2) / 2, axis=1)
    prior = np.full(_GRID, 0.1 / _GRID) + 0.9 * (np.arange(_GRID) == _GRID // 2)
    for _ in range(_EM_STEPS):
        prior *= (1 / (likelihood @ prior)) @ likelihood / len(z)
    shares = (likelihood * prior).cumsum(axis=1)
    return grid[(shares < rng.random((len(z), 1)) * shares[:, -1:]).sum(axis=1)]
