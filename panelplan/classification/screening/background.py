"""What the genes outside the panel say of a sample, where its file has them."""

import numpy as np
from scipy.special import betaincinv, logit

_PATTERNS = 8
_ENOUGH_EXPLAINED = 0.75
_GENES_A_PATTERN = 10
_SLIP_FIT, _SLIP_GAIN = 0.2, 20  # in the fit, and in the log-likelihood


def fit_patterns(X: np.ndarray) -> np.ndarray:
    """(patterns, genes): the leading principal axes of samples that are centred, as genes are not.

    The first is usually the profile that all samples share. Log ratios have none, and then the
    axes are the genes' correlations.
    """
    centred = X - X.mean(axis=1, keepdims=True)
    sizes, mixtures = np.linalg.eigh(centred @ centred.T)
    sizes, mixtures = sizes[::-1], mixtures.T[::-1]
    count = max(1, min(_PATTERNS, len(X) // 2, X.shape[1] // _GENES_A_PATTERN))
    count = 1 if sizes[0] > _ENOUGH_EXPLAINED * sizes.sum() else count
    patterns = mixtures[:count] @ centred
    return (patterns / (patterns.std(axis=1, keepdims=True) + 1e-300)).round(2)


def pattern_fit(patterns: np.ndarray, x: np.ndarray) -> float:
    """The logit of the share of one sample's variance over the genes that the patterns explain."""
    present = ~np.isnan(x)
    if present.sum() <= len(patterns) + 1:
        return -np.inf
    values, axes = x[present] - x[present].mean(), patterns[:, present]
    axes = axes - axes.mean(axis=1, keepdims=True)
    products = axes @ values
    explained = products @ np.linalg.solve(axes @ axes.T + 1e-9 * np.eye(len(axes)), products)
    return float(np.log(explained + 1e-12) - np.log(max(values @ values - explained, 1e-9)))


def has_slipped(patterns: np.ndarray, x: np.ndarray, neighbours: np.ndarray) -> bool:
    """Whether the values of the rows before or after fit better, both clearly and beyond chance.

    In a file that is sorted by cluster or by level, a slipped sample still fits quite well.
    """
    own, other = pattern_fit(patterns, x), max(pattern_fit(patterns, v) for v in neighbours)
    gain = np.count_nonzero(~np.isnan(x)) / 2 * (np.logaddexp(0, other) - np.logaddexp(0, own))
    return bool(other > own + _SLIP_FIT and gain > _SLIP_GAIN)


def chance_fit(patterns: np.ndarray, share: float) -> float:
    """The `pattern_fit` that this share of shuffled samples exceed."""
    count, n_genes = patterns.shape
    return float(logit(betaincinv(count / 2, (n_genes - 1 - count) / 2, 1 - share)))


def overexpression(X: np.ndarray, mean: np.ndarray, high: np.ndarray) -> np.ndarray:
    """By sample: how far genes exceed their training maximum, as those of another tissue do.

    The weaker half of the range is mostly noise, and the largest excess may be one failure.
    The fourth root makes the training samples' figures about normal.
    """
    squares = np.fmax(X - np.maximum(high, np.median(mean)), 0) ** 2
    present = np.maximum((~np.isnan(X)).sum(axis=1), 1)
    return ((squares.sum(axis=1) - squares.max(axis=1)) / present) ** 0.25


def shift(x: np.ndarray, mean: np.ndarray) -> float:
    """The middle gene's distance from its training mean."""
    deviations = (x - mean)[~np.isnan(x)]
    return float(np.median(deviations)) if deviations.size else 0.0
