"""The figures by which a sample is held against the training samples.

They are each marker's plausible range, the panel's level, how its genes vary together, and what the
genes outside it say where a file has them.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import betaincinv, logit

from panelplan.arrays import Floats
from panelplan.preprocessing.preprocessor import widened
from panelplan.preprocessing.steps import Steps

MARGIN = 3  # standard deviations beyond the training range, past which a value is a failure
_WILD = 6  # a training value's distance from its class, in standard deviations within the classes
# Undetected is a finding, and no failure, in a marker that was so this often in some class.
_FEWEST_UNDETECTED, _SHARE_UNDETECTED = 3, 0.2

_FEWEST_SHIFTED, _SHARE_SHIFTED = 3, 0.1
_LEAST_SHIFT = 0.7  # standard deviations of a gene; a small pilot may misplace the level by less

MOST_GENES = 256
_FACTORS = 8
_SHRINKAGE = 0.7  # of the correlations within the classes, which few samples overstate
_PRIOR_SAMPLES = 3  # the weight of the genes' median variance in each gene's own
_SOFTENING = 4  # standard deviations from which one gene counts less and less
_FREEDOM = 8  # of the t distribution: some samples are noisier than others throughout
_SHUFFLES = 200

_PATTERNS = 8
_ENOUGH_EXPLAINED = 0.75
_GENES_A_PATTERN = 10
_SLIP_FIT, _SLIP_GAIN = 0.2, 20  # in the fit, and in the log-likelihood
_NEAR = 0.75  # of the limit of a level


@dataclass(frozen=True, eq=False)
class Ranges:
    """Of the training values that were not failures themselves. Arrays are by gene."""

    mean: Floats
    low: Floats
    high: Floats
    margin: Floats
    undetected: float | None  # the value of a well that never amplified

    @classmethod
    def of(cls, X: np.ndarray, steps: Steps) -> "Ranges":
        """`X` has been through `without_failures`."""
        mean, sd, least = np.nanmean(X, axis=0), np.nanstd(X, axis=0), np.nanmin(X, axis=0)
        low, high = widened(mean, sd, least, np.nanmax(X, axis=0))
        if (undetected := undetected_value(steps)) is not None:  # it stays in or out of the range
            low = np.maximum(low, (least + undetected) / 2)
        margin = MARGIN * np.maximum(sd, np.median(sd))  # few samples understate a spread
        return cls(mean, low, high, margin, undetected)

    def excess(self, X: np.ndarray) -> np.ndarray:
        """How far outside its range each value lies, in margins. Past 1 it is a failure."""
        excess = np.fmax(np.maximum(self.low - X, X - self.high), 0) / (self.margin + 1e-12)
        if self.undetected is not None:
            excess[(self.undetected >= X) & (self.low > self.undetected)] = np.inf
        return excess


def undetected_value(steps: Steps) -> float | None:
    """A count of zero is a measurement like its neighbours, but the Ct of an empty well is not."""
    return steps.floor if steps.scale == "ct" else None


def without_failures(X: np.ndarray, y: np.ndarray, steps: Steps) -> np.ndarray:
    """Training values with a gap for each rare empty well and each wild value."""
    classes = [y == each for each in np.unique(y)]
    failed = np.zeros(X.shape, dtype=bool)
    if (undetected := undetected_value(steps)) is not None:
        empty = undetected >= X
        share = np.max([empty[rows].mean(axis=0) for rows in classes], axis=0)
        failed = empty & ((empty.sum(axis=0) < _FEWEST_UNDETECTED) | (share < _SHARE_UNDETECTED))
    filled = with_means(np.where(failed, np.nan, X))
    for rows in classes:
        filled[rows] -= np.median(filled[rows], axis=0)
    calm = np.sort(filled**2, axis=0)[: -max(1, len(X) // 50)].mean(axis=0)
    is_wild = filled**2 > _WILD**2 * np.maximum(calm, np.median(np.nanvar(X, axis=0)))
    failed |= is_wild if undetected is None else is_wild & ~empty
    failed[:, (failed | np.isnan(X)).all(axis=0)] = False
    return np.where(failed, np.nan, X)


def with_means(X: np.ndarray) -> np.ndarray:
    """A copy in which each gap has its gene's mean."""
    present = ~np.isnan(X)
    return np.where(present, X, np.nansum(X, axis=0) / np.maximum(present.sum(axis=0), 1))


@dataclass(frozen=True, eq=False)
class Level:
    """The weighted mean of the leading genes that varies least among the training samples.

    The weights sum to one, so a shift of all genes moves it in full.
    """

    weights: Floats
    centre: float
    limit: float

    def shifts(self, X: np.ndarray) -> np.ndarray:
        return X[:, : len(self.weights)] @ self.weights - self.centre


def is_file_shifted(shifts: np.ndarray, limit: float, gene_sd: float) -> bool:
    """Whether many samples are near one limit or past it, and one shift back would mend the file.

    Where the markers all rise together, a shifted control has the very values of a case. Only
    the shifted cases beside it give it away.
    """
    beyond = max(np.sum(shifts > _NEAR * limit), np.sum(shifts < -_NEAR * limit))
    if beyond < max(_FEWEST_SHIFTED, _SHARE_SHIFTED * len(shifts)):
        return False
    low, high = np.quantile(shifts, [0.03, 0.97])
    return bool(high - low < 2 * limit and abs(high + low) / 2 > _LEAST_SHIFT * gene_sd)


@dataclass(frozen=True, eq=False)
class FactorModel:
    """Standardised genes have the covariance `loadings` x `loadings`' + diag(`noise`)."""

    mean: Floats
    sd: Floats
    loadings: Floats  # (genes, factors): first between the classes, then within them
    noise: Floats

    @classmethod
    def of(cls, X: np.ndarray, y: np.ndarray) -> "FactorModel":
        X, y = with_means(X), np.unique(y, return_inverse=True)[1]
        (n, n_genes), mean, sizes = X.shape, X.mean(axis=0), np.bincount(y)
        centres = np.array([X[y == each].mean(axis=0) for each in range(len(sizes))])
        between = (centres - mean) * np.sqrt(sizes / n)[:, None]
        residuals = X - centres[y]
        # Genes were chosen for a small spread within the classes, so it leans on the whole one.
        prior = _PRIOR_SAMPLES * (np.median(X.var(axis=0)) or 1.0) / 2
        within = ((residuals**2).sum(axis=0) + prior) / (n + _PRIOR_SAMPLES)
        scaled = residuals / np.sqrt(within * (n + _PRIOR_SAMPLES))
        _, strengths, directions = np.linalg.svd(scaled, full_matrices=False)
        count = min(_FACTORS, n // 3, n_genes // 2)
        shared = directions[:count] * strengths[:count, None] * np.sqrt(_SHRINKAGE * within)
        variance = within + (between**2).sum(axis=0)
        loadings = (np.vstack([between, shared]) / np.sqrt(variance)).T
        noise = (within - (shared**2).sum(axis=0)) / variance
        return cls(mean, np.sqrt(variance), loadings.round(4), noise)

    def distance(self, x: np.ndarray) -> float:
        """The log of one sample's squared Mahalanobis distance, per gene."""
        present = ~np.isnan(x)
        return float(np.log(self._squares(x[None, present], present)[0] + 1e-3))

    def odds_of_shuffling(self, x: np.ndarray) -> float:
        """Log odds that the sample's values belong to these genes in some other order."""
        present = ~np.isnan(x)
        values = x[present]
        orders = np.vstack([values, values[_shuffles(len(values))]])
        own, *others = _log_likelihood(self._squares(orders, present), len(values))
        return float(np.logaddexp.reduce(others) - np.log(_SHUFFLES) - own)

    def odds_of(self, other: np.ndarray, x: np.ndarray) -> float:
        """Log odds that `other` is the sample's true values, and not `x`."""
        present = ~np.isnan(x) & ~np.isnan(other)
        both = np.array([x[present], other[present]])
        return float(np.diff(_log_likelihood(self._squares(both, present), both.shape[1]))[0])

    def level_weights(self) -> np.ndarray:
        """Of the weighted mean of the genes that varies least."""
        weights = self._solve(1 / self.sd[None], np.ones(len(self.sd), dtype=bool))[0] / self.sd
        return weights / weights.sum()

    def _squares(self, values: np.ndarray, present: np.ndarray) -> np.ndarray:
        z = _SOFTENING * np.arcsinh((values - self.mean[present]) / (self.sd[present] * _SOFTENING))
        return (z * self._solve(z, present)).sum(axis=1) / max(z.shape[1], 1)

    def _solve(self, z: np.ndarray, present: np.ndarray) -> np.ndarray:
        """Rows of `z` times the inverse covariance of the genes present (Woodbury's identity)."""
        loadings, noise = self.loadings[present], self.noise[present]
        scaled = loadings / noise[:, None]
        inner = np.linalg.inv(np.eye(loadings.shape[1]) + loadings.T @ scaled)
        return z / noise - z @ scaled @ inner @ scaled.T


def _log_likelihood(squares: np.ndarray, n_genes: int) -> np.ndarray:
    return -(_FREEDOM + n_genes) / 2 * np.log1p(squares * n_genes / _FREEDOM)


@cache
def _shuffles(n_genes: int) -> np.ndarray:
    """From the generator whose numbers NumPy has frozen, so that a locked model's calls stay."""
    return np.random.RandomState(0).random_sample((_SHUFFLES, n_genes)).argsort(axis=1)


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


def median_shift(x: np.ndarray, mean: np.ndarray) -> float:
    """The middle gene's distance from its training mean."""
    deviations = (x - mean)[~np.isnan(x)]
    return float(np.median(deviations)) if deviations.size else 0.0
