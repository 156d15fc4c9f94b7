"""How the model's own genes vary together: all that a file of the panel alone can be held to."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from panelplan.classification.screening.ranges import with_means

MOST_GENES = 256
_FACTORS = 8
_SHRINKAGE = 0.7  # of the correlations within the classes, which few samples overstate
_PRIOR_SAMPLES = 3  # the weight of the genes' median variance in each gene's own
_SOFTENING = 4  # standard deviations from which one gene counts less and less
_FREEDOM = 8  # of the t distribution: some samples are noisier than others throughout
_SHUFFLES = 200


@dataclass(frozen=True, eq=False)
class FactorModel:
    """Standardised genes have the covariance `loadings` x `loadings`' + diag(`noise`)."""

    mean: np.ndarray
    sd: np.ndarray
    loadings: np.ndarray  # (genes, factors): first between the classes, then within them
    noise: np.ndarray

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
