"""Step two of the method: a normal-gamma model with one variance for each abundance group.

The equations are a reconstruction: the available copy of the paper had lost all but c, and its
supplement was not at hand. A test checks the closed form against numerical integration. For gene g
of group l in class i,

    D ~ N(d_gi, 1 / t_l)    d_gi ~ N(d0_gi, 1 / (a t_l))    t_l ~ Gamma(alpha_l, scale beta_l)

The marginal method of moments makes d0_gi the class mean, and takes alpha_l and beta_l from the
first two moments of the group's within-class variances. Where these are no more spread than
chance, the variance is taken as known. With k_j training samples in class j, m in all, G_l genes
in group l and SS_l their within-class sum of squares,

    c_j = 1 + 1 / (a + k_j)    A_l = alpha_l + m G_l / 2    B_l = 1 / beta_l + SS_l / 2
    s_j = sum_l -G_l / 2 log c_j - (A_l + G_l / 2) log(B_l + sum_g (x_g - d0_gj)^2 / (2 c_j))

and the raw posterior of class j is proportional to prior_j exp(s_j).

The paper takes genes as independent, so a pattern that moves many of them together, such as the
quality of the RNA, is counted once for each gene and can outvote the class. `with_patterns` is an
addition: it damps x - d0_j along the leading principal components within the classes.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from ebc_core.selection import class_means

# A gamma prior of this shape is a known variance, to rounding error.
KNOWN_VARIANCE_SHAPE = 1e12
# Share of the genes' mean variance below which no group may fall. Genes that sit at a
# detection limit in every training sample would otherwise overrule all the rest.
MIN_RELATIVE_VARIANCE = 0.01
MOST_PATTERNS = 5
# Of a pattern's variance in the training samples, which overstate it.
PATTERN_WEIGHT = 0.25


@dataclass(frozen=True, eq=False)
class Model:
    """The predictive distribution of each class."""

    group: np.ndarray  # (genes,)
    means: np.ndarray  # (classes, genes)
    variances: np.ndarray  # (genes,): pooled within classes
    inflation: np.ndarray  # (classes,): c = 1 + 1 / (a + k), for the error of a class mean
    shape: np.ndarray  # (groups,): A, of the precision's posterior
    rate: np.ndarray  # (groups,): B
    # (patterns, genes): orthogonal, and a row's squared length is the share that is taken out
    patterns: np.ndarray = field(default_factory=lambda: np.empty(0))

    @property
    def spreads(self) -> np.ndarray:
        """(groups,): the standard deviation that a group's genes share."""
        return np.sqrt(self.rate / self.shape)

    def log_likelihood(self, X: np.ndarray) -> np.ndarray:
        """(samples, classes), up to a constant that the classes share."""
        penalties = self._group_penalties(self._distances(X)).sum(axis=2)
        return -penalties.T - len(self.group) / 2 * np.log(self.inflation)

    def gene_terms(self, x: np.ndarray) -> np.ndarray:
        """(classes, genes): one sample's log-likelihood, split among the genes.

        A group's term is shared out in proportion to its genes' squared distances.
        """
        distances = self._distances(x[None])[:, 0]
        totals = (distances @ self._membership())[:, self.group]
        shares = np.divide(distances, totals, out=np.zeros_like(totals), where=totals > 0)
        penalties = self._group_penalties(distances)[:, self.group]
        return -shares * penalties - np.log(self.inflation)[:, None] / 2

    def _distances(self, X: np.ndarray) -> np.ndarray:
        """(classes, samples, genes)."""
        residuals = X - self.means[:, None]
        if self.patterns.size:
            spreads = self.spreads[self.group]
            residuals -= residuals @ (self.patterns / spreads).T @ (self.patterns * spreads)
        return residuals**2 / (2 * self.inflation[:, None, None])

    def _membership(self) -> np.ndarray:
        return self.group[:, None] == np.arange(len(self.shape))

    def _group_penalties(self, distances: np.ndarray) -> np.ndarray:
        exponent = self.shape + np.bincount(self.group) / 2
        return exponent * np.log1p(distances @ self._membership() / self.rate)


def fit_model(X: np.ndarray, y: np.ndarray, group: np.ndarray, a: float) -> Model:
    """Fit to classes `y` and gene groups `group`, both coded 0, 1, ... with none absent.

    The moment estimate of a gene's prior mean is its class mean, so the posterior mean is that
    too, and `a` remains only in the inflation.
    """
    counts, sizes = np.bincount(y), np.bincount(group)
    means = class_means(X, y)
    residuals = X - means[y]
    squares = np.einsum("ij,ij->j", residuals, residuals)
    freedom = max(len(y) - len(counts), 1)
    variances = squares / freedom
    prior_shape, prior_rate = precision_prior(variances, group, freedom)
    return Model(
        group=group,
        means=means,
        variances=variances,
        inflation=1 + 1 / (a + counts),
        shape=prior_shape + len(y) * sizes / 2,
        rate=prior_rate + np.bincount(group, squares) / 2,
    )


def with_patterns(model: Model, X: np.ndarray, y: np.ndarray) -> Model:
    """The model that was fitted to `X` and `y`, allowing for what their genes share.

    Genes are in units of their groups' spreads. A pattern's variance v counts as far as it exceeds
    that of the first one left in, and is damped by 1 + `PATTERN_WEIGHT` v / a gene's own variance.
    """
    freedom = max(len(y) - len(model.means), 1)
    residuals = (X - model.means[y]) / (model.spreads[model.group] * np.sqrt(freedom))
    is_wide = len(residuals) < residuals.shape[1]
    products = residuals @ residuals.T if is_wide else residuals.T @ residuals
    count = min(MOST_PATTERNS, len(products) - 1, freedom - 1)
    # NumPy's, because SciPy has BLAS threads of its own, which would wait on NumPy's at every fit.
    variances, axes = np.linalg.eigh(products)
    variances, axes = variances[::-1].clip(min=0), axes.T[::-1][:count]
    if is_wide:
        axes = axes @ residuals / np.sqrt(variances[:count, None] + 1e-12)
    shared = variances[:count] - variances[count]
    own = max((products.trace() - shared.sum()) / X.shape[1], MIN_RELATIVE_VARIANCE)
    shares = 1 - (1 + PATTERN_WEIGHT * shared / own) ** -0.5
    return replace(model, patterns=np.sqrt(shares)[:, None] * axes)


def precision_prior(
    variances: np.ndarray, group: np.ndarray, freedom: int
) -> tuple[np.ndarray, np.ndarray]:
    """Shape and rate of each group's gamma prior, by the marginal method of moments.

    Matches the first two moments of the genes' sample variances, which have `freedom` degrees
    of freedom. Where they are no more spread than chance, the variance is taken as known.
    """
    sizes = np.bincount(group)
    floor = MIN_RELATIVE_VARIANCE * (variances.mean() or 1.0)
    mean = np.maximum(np.bincount(group, variances) / sizes, floor)
    excess = np.bincount(group, (variances / mean[group]) ** 2) / sizes / (1 + 2 / freedom) - 1
    shape = 2 + 1 / np.maximum(excess, 1 / KNOWN_VARIANCE_SHAPE)
    return shape, mean * (shape - 1)
