"""The patients that a plan without a pilot assumes."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from empd_core.checks import DesignError


@dataclass(frozen=True)
class Population:
    """Two classes in which every gene is normal, with a standard deviation of 1.

    Parameters
    ----------
    effect : float
        How much higher each informative gene's mean is in the cases. The others do not differ.
    genes, informative : int
        The genes measured, and those among them that differ.
    correlation : float
        Of any two informative genes, within a class. All other pairs are independent.
    """

    effect: float
    genes: int = 20_000
    informative: int = 50
    correlation: float = 0.0

    def __post_init__(self) -> None:
        if not (1 <= self.informative <= self.genes and 0 <= self.correlation < 1):
            raise DesignError(
                "Assume from one informative gene up to all that are measured, and a correlation "
                "from 0 to below 1."
            )
        if not 0 <= self.effect < np.inf:
            raise DesignError(f"Assume an effect of 0 or more, not {self.effect:g}.")

    @property
    def auc(self) -> float:
        """That of the best possible test, which is the mean of the informative genes."""
        return float(ndtr(self.effect * self._gain(self.genes) / np.sqrt(2)))

    def best_accuracy(self, panel_sizes: ArrayLike) -> np.ndarray:
        """The balanced accuracy that no test on a panel of each size can pass."""
        return ndtr(self.effect * self._gain(panel_sizes) / 2)

    def with_auc(self, auc: float) -> "Population":
        """The same genes, with the effect that gives the best possible test that AUC."""
        return replace(self, effect=float(np.sqrt(2) * ndtri(auc) / self._gain(self.genes)))

    def sample(
        self, controls: int, cases: int, random_state: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Simulate a cohort.

        Returns
        -------
        X : ndarray of shape (controls + cases, genes)
            The informative genes are the first columns.
        y : ndarray of shape (controls + cases,)
            0 for a control and 1 for a case.
        """
        rng, y = np.random.default_rng(random_state), np.repeat([0, 1], [controls, cases])
        X = rng.standard_normal((len(y), self.genes))
        informative = X[:, : self.informative]
        informative[:] = self.correlate(informative, rng.standard_normal((len(y), 1)))
        informative += self.effect * y[:, None]
        return X, y

    def correlate(self, own: np.ndarray, shared: np.ndarray) -> np.ndarray:
        """Informative genes' errors, from each one's own and one that they all share."""
        return (1 - self.correlation) ** 0.5 * own + self.correlation**0.5 * shared

    def _gain(self, genes: ArrayLike) -> np.ndarray:
        """The separation of the best test on that many genes, in units of one gene's."""
        useful = np.minimum(genes, self.informative)
        return np.sqrt(useful / (1 + (useful - 1) * self.correlation))
