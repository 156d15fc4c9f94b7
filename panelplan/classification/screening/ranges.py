"""Each marker's plausible values, by which a failed one is known."""

from dataclasses import dataclass

import numpy as np

from panelplan.preprocessing.steps import Steps

MARGIN = 3  # standard deviations beyond the training range, past which a value is a failure
_WILD = 6  # a training value's distance from its class, in standard deviations within the classes
# Undetected is a finding, and no failure, in a marker that was so this often in some class.
_FEWEST_UNDETECTED, _SHARE_UNDETECTED = 3, 0.2


@dataclass(frozen=True, eq=False)
class Ranges:
    """Of the training values that were not failures themselves. Arrays are by gene."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    margin: np.ndarray
    undetected: float | None  # the value of a well that never amplified

    @classmethod
    def of(cls, X: np.ndarray, steps: Steps) -> "Ranges":
        """`X` has been through `without_failures`."""
        ends = np.nanmin(X, axis=0), np.nanmax(X, axis=0)
        sd = np.nanstd(X, axis=0)
        margin = MARGIN * np.maximum(sd, np.median(sd))  # few samples understate a spread
        return cls(np.nanmean(X, axis=0), *ends, margin, undetected_value(steps))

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
