"""Carries the forecast over to a panel with forced genes, or to another classifier.

The fitted curves are those of freely chosen genes and the compiled classifiers. The pilot is
cross-validated both ways, and the difference is applied to the curve.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from empd_core.endpoint import Binary
from empd_core.forecasting.knots import interpolate
from empd_core.result import Tradeoff

_DAMPING = 0.15  # of a ratio of probits, which near chance would be noise
_SHARED_TRAINING = 1.5  # cross-validated calls vary together, and so more than independent ones
_MOST_GAIN = 1.1  # what helps a pilot helps a larger Phase 1 less


@dataclass(frozen=True, eq=False)
class Adjustment:
    """Arrays are (panel,). With forced genes, the first panel holds them alone."""

    panel_sizes: np.ndarray
    n_forced: int
    ratio: np.ndarray  # of the probit of accuracy to that of free genes and a compiled classifier
    floor: np.ndarray  # what the forced genes reach while the free ones are still noise
    floor_error: np.ndarray

    @classmethod
    def between(
        cls, standard: Tradeoff, own: Tradeoff, panel_sizes: np.ndarray, n_forced: int
    ) -> "Adjustment":
        """`own` may have any grid, which is carried over to `panel_sizes`."""
        free, largest = own.panel_sizes - n_forced, own.phase1_sizes.max(keepdims=True)
        usual = interpolate(standard.panel_sizes, np.maximum(free, 1)) @ _probit(standard, largest)
        to_knots = interpolate(free + 1, panel_sizes - n_forced + 1)
        ratio = to_knots @ ((_probit(own, largest) + _DAMPING) / (usual + _DAMPING))
        accuracy = to_knots @ own.accuracy[own.phase1_sizes.argmin()].mean(axis=1)
        chance = own.record.chance
        steady = np.clip(accuracy, chance, 1 - 1 / sum(own.record.patients))
        binomial = steady * (1 - steady) * np.sum(0.25 / np.array(own.record.patients))
        variance = _SHARED_TRAINING * binomial
        # A lead no larger than its standard error counts for nothing.
        lead = np.maximum(accuracy - chance, 1e-9)
        floor = chance + np.maximum(lead - variance / lead, 0)
        return cls(panel_sizes, n_forced, np.minimum(ratio, _MOST_GAIN), floor, variance**0.5)

    def apply(self, standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Accuracy, and the standard error that adjusting adds; all are (knots, panel).

        `standard` has a column for each panel that has free genes.
        """
        if self.n_forced:
            with_free = standard[:, : len(self.panel_sizes) - 1]
            standard = np.hstack([np.full((len(standard), 1), Binary.chance), with_free])
        accuracy = ndtr(self.ratio * ndtri(np.clip(standard, 1e-9, 1 - 1e-9)))
        error = np.abs(accuracy - standard) / 2
        if not self.n_forced:
            return accuracy, error
        leads = self.floor - Binary.chance, np.maximum(accuracy - Binary.chance, 1e-9)
        error += np.minimum(leads[0] / leads[1], 1) ** 8 * (self.floor_error - error)
        return np.maximum(accuracy, self.floor), error


def _probit(measured: Tradeoff, phase1_size: np.ndarray) -> np.ndarray:
    """(panel,): halfway between that Phase 1 and the whole pilot."""
    drawn = interpolate(measured.phase1_sizes, phase1_size)[0] @ measured.accuracy.mean(axis=2)
    accuracy = (drawn + measured.reference) / 2
    return ndtri(np.clip(accuracy, measured.record.chance, 0.98))
