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
"""

from dataclasses import dataclass

import numpy as np

from ebc_core.selection import class_means

# A gamma prior of this shape is a known variance, to rounding error.
KNOWN_VARIANCE_SHAPE = 1e12
# Share of the genes' mean variance below which no group may fall. Genes that sit at a
# detection limit in every training sample would otherwise overrule all the rest.
MIN_RELATIVE_VARIANCE = 0.01


@dataclass(frozen=True, eq=False)
class Model:
    """The predictive distribution of each class."""

    group: np.ndarray  # (genes,)
    means: np.ndarray  # (classes, genes)
    variances: np.ndarray  # (genes,): pooled within classes
    inflation: np.ndarray  # (classes,): c = 1 + 1 / (a + k), for the error of a class mean
    shape: np.ndarray  # (groups,): A, of the precision's posterior
    rate: np.ndarray  # (groups,): B

    def log_likelihood(self, X: np.ndarray) -> np.ndarray:
        """(samples, classes), up to a constant that the classes share."""
        penalties = [self._group_penalties(distances) for distances in self._distances(X)]
        return -np.sum(penalties, axis=2).T - len(self.group) / 2 * np.log(self.inflation)

    def gene_terms(self, x: np.ndarray) -> np.ndarray:
        """(classes, genes): one sample's log-likelihood, split among the genes.

        A group's term is shared out in proportion to its genes' squared distances.
        """
        distances = np.concatenate(self._distances(x[None]))
        totals = (distances @ self._membership())[:, self.group]
        shares = np.divide(distances, totals, out=np.zeros_like(totals), where=totals > 0)
        penalties = self._group_penalties(distances)[:, self.group]
        return -shares * penalties - np.log(self.inflation)[:, None] / 2

    def _distances(self, X: np.ndarray) -> list[np.ndarray]:
        classes = zip(self.means, self.inflation, strict=True)
        return [(X - mean) ** 2 / (2 * inflation) for mean, inflation in classes]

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
