"""What each sample could detect. Arrays are samples x genes."""

import numpy as np

from panelplan.cohort import Scale
from panelplan.preprocessing.recipe import SMALL_PANEL
from panelplan.preprocessing.steps import log_levels

_CLEAR_OF_LIMIT = 2  # doublings
_OFTEN = 0.05  # of the samples
_UNEVEN_SHARES = 0.05
_CONTESTED = 0.03  # of the detected values


def undetected(raw: np.ndarray, floor: float | None) -> np.ndarray:
    """Gaps, zeros, values at the floor, and those at a floor that only their own sample has."""
    lowest = raw == np.fmin.reduce(raw, axis=1, keepdims=True)
    lowest &= lowest.sum(axis=1, keepdims=True) >= max(3, 0.005 * raw.shape[1])
    # Far below the usual values, a common zero is a code, even if a few values are negative.
    if (zeros := raw == 0).mean() >= 0.005 and np.nanmedian(raw) > _CLEAR_OF_LIMIT:
        lowest |= zeros
    return lowest | ~(raw > (-np.inf if floor is None else floor))


def common_limit(levels: np.ndarray) -> float:
    """The level that nine samples in ten can detect. `levels` has NaN where none was."""
    return float(np.nanquantile(np.fmin.reduce(levels, axis=1), 0.9))


def faint_genes(levels: np.ndarray, limit: float) -> np.ndarray:
    """Those that are often under `limit`. One that is clearly on or else off is not faint."""
    above = np.count_nonzero(levels >= limit, axis=0)
    clear = np.count_nonzero(levels >= limit + _CLEAR_OF_LIMIT, axis=0)
    return (above < (1 - _OFTEN) * len(levels)) & (clear <= above / 2)


def unevenly_detected(raw: np.ndarray, scale: Scale, floor: float | None) -> np.ndarray:
    """Where the samples' detection limits differ, the genes whose values would tell the limit."""
    none = np.zeros(raw.shape[1], dtype=bool)
    if raw.shape[1] < SMALL_PANEL:  # the lowest of a few genes says nothing of a limit
        return none
    missed = undetected(raw, floor)
    if np.ptp(np.quantile(missed.mean(axis=1), [0.1, 0.9])) < _UNEVEN_SHARES:
        return none
    levels = log_levels(np.where(missed, np.nan, raw), scale, floor)
    limit = common_limit(levels)
    if np.count_nonzero(levels < limit) < _CONTESTED * np.count_nonzero(~missed):
        return none
    return faint_genes(levels, limit)
