"""The checks that a new sample passes before it is called. Otherwise it gets no call."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from panelplan.arrays import Floats
from panelplan.classification.checks import (
    FactorModel,
    Level,
    Ranges,
    has_slipped,
    is_file_shifted,
    median_shift,
    overexpression,
    pattern_fit,
)
from panelplan.cohort import Cohort
from panelplan.preprocessing import Preprocessor
from panelplan.preprocessing.preprocessor import ANOTHER_PLATFORM, UNMEASURED, TrainingSummary
from panelplan.wording import listed

NO_CALL = "no call"
MOST_NO_CALLS = 0.1  # with a larger share, the figures of the rest cannot pass a mark alone
SLIPPED = (
    "The gene IDs seem to have slipped by a row: the values fit the neighbouring genes better."
)
SHUFFLED = "The values do not follow the training samples' pattern, as if they were of other genes."
OTHER_TISSUE = "Many genes are higher than in any training sample, as in another tissue."
DISTANT = "The model's genes, taken together, are unlike those of any training sample."
SHIFTED = f"{ANOTHER_PLATFORM}: the values are shifted as a whole."
FILE_SHIFTED = f"{ANOTHER_PLATFORM}: the whole file is shifted."

FEWEST_FOR_A_SHIFT = 3  # genes outside the panel
_SLIP_ODDS = 3.5  # log odds for the neighbouring rows
_SUSPECT = 1 / 3  # margins outside the training range, from which a value may be a failure
_TRIALS = 32
_TOSS_UP = 0.2  # a rival class that leads by less, 60% to 40%, is no other call


@dataclass(frozen=True)
class Limits:
    """Of the figures that `checks` gives; None where a check is not made."""

    distance: float
    shuffling: float
    pattern_fit: float | None = None
    overexpression: float | None = None
    shift: float | None = None


@dataclass(frozen=True, eq=False)
class Screened:
    """Samples x the model's genes. A failed value has given way to the training mean."""

    values: np.ndarray
    failed: np.ndarray
    lowest: np.ndarray  # that each true value may be; `values` where there is no doubt
    highest: np.ndarray
    reasons: np.ndarray  # by sample: why it gets no call, or ""

    def settled(
        self, probabilities: Callable[[np.ndarray], np.ndarray], genes: Sequence[str]
    ) -> "Screened":
        """With no call, too, where another plausible value of a marker would give another call."""
        reasons, widths = self.reasons.copy(), self.highest - self.lowest
        for row in np.flatnonzero(widths.any(axis=1) & (reasons == "")):
            suspect = np.flatnonzero(widths[row])
            trials = np.tile(self.values[row], (_TRIALS + 1, 1))
            steps = _latin_hypercube(len(suspect))
            trials[1:, suspect] = self.lowest[row, suspect] + steps * widths[row, suspect]
            outcomes = probabilities(trials)
            if (outcomes.max(axis=1) - outcomes[:, outcomes[0].argmax()]).max() > _TOSS_UP:
                named = np.flatnonzero(self.failed[row]) if self.failed[row].any() else suspect
                reasons[row] = (
                    "The call hangs on a value that is missing, undetected or outside the "
                    f"training range: {listed((genes[i] for i in named.tolist()), 5)}."
                )
        return replace(self, reasons=reasons)


@dataclass(frozen=True, eq=False)
class Screen:
    """Arrays follow the inputs of a narrowed preprocessor: markers, normalisers, other genes."""

    ranges: Ranges  # of the markers and the normalisers
    factors: FactorModel  # of the first few hundred of those
    level: Level | None  # None where normalising removes a shift
    patterns: Floats | None  # over all the watched inputs; None if those are few
    limits: Limits

    def apply(self, preprocessor: Preprocessor, cohort: Cohort) -> Screened:
        """Refuses only a fault of the whole file."""
        values, reasons = preprocessor.process(cohort)
        neighbours = np.stack(preprocessor.neighbours(cohort), axis=1)
        summary, ranges, n_genes = preprocessor.training, self.ranges, len(preprocessor.genes)
        panel = values[:, : len(ranges.mean)]
        excess = ranges.excess(panel)
        failed = np.isnan(panel) | (excess > 1)
        filled = np.where(failed, ranges.mean, panel)
        is_suspect = failed | (excess > _SUSPECT)
        edge = np.clip(filled, ranges.low, ranges.high)
        lowest = np.minimum(filled, np.where(is_suspect, ranges.low, edge))
        highest = np.maximum(filled, np.where(is_suspect, ranges.high, edge))

        for row in range(len(values)):
            panel[row] = without_worst(ranges, panel[row])
            if not reasons[row]:
                reasons[row] = self._objection(values[row], neighbours[row], summary)
            elif reasons[row] != UNMEASURED and self._fits_if_moved(values[row], neighbours[row]):
                reasons[row] = SLIPPED  # which looks like another platform, but has another cure
        reasons[(reasons == "") & (failed[:, :n_genes].mean(axis=1) > 0.5)] = UNMEASURED
        if self.level:
            is_alone = (~np.isnan(values[:, panel.shape[1] :])).sum(axis=1) < FEWEST_FOR_A_SHIFT
            shifts = self._level_shifts(panel[is_alone & np.isin(reasons, ("", SHIFTED))])
            if is_file_shifted(shifts, self.level.limit, float(np.median(self.factors.sd))):
                reasons[is_alone & (reasons == "")] = FILE_SHIFTED
        markers = slice(None), slice(n_genes)
        return Screened(
            filled[markers], failed[markers], lowest[markers], highest[markers], reasons
        )

    def _objection(self, x: np.ndarray, neighbours: np.ndarray, summary: TrainingSummary) -> str:
        """The most telling reason comes first."""
        limits, factors = self.limits, self.factors
        panel, is_wide = x[: len(factors.mean)], self._is_wide(x)
        shift = self._shift(x, summary)
        if shift and factors.distance(panel - shift) <= limits.distance:
            return SHIFTED
        if self._has_slipped(x, neighbours):
            return SLIPPED
        if self.patterns is not None and limits.pattern_fit is not None and is_wide:
            if pattern_fit(self.patterns, x) < limits.pattern_fit:
                return SHUFFLED
        elif factors.odds_of_shuffling(panel) > limits.shuffling:
            return SHUFFLED
        if limits.overexpression is not None and is_wide:
            excess = overexpression(x[None], summary.mean, summary.high)[0]
            if excess > limits.overexpression:
                return OTHER_TISSUE
        return DISTANT if shift or factors.distance(panel) > limits.distance else ""

    def _is_wide(self, x: np.ndarray) -> bool:
        """Whether the sample has most of the genes outside the panel."""
        others = np.isnan(x[len(self.ranges.mean) :])
        return bool(others.sum() <= len(others) / 2)

    def _has_slipped(self, x: np.ndarray, neighbours: np.ndarray) -> bool:
        if self.patterns is not None and self.limits.pattern_fit is not None and self._is_wide(x):
            return has_slipped(self.patterns, x, neighbours)
        panel, *moved = (values[: len(self.factors.mean)] for values in (x, *neighbours))
        return max(self.factors.odds_of(other, panel) for other in moved) > _SLIP_ODDS

    def _fits_if_moved(self, x: np.ndarray, neighbours: np.ndarray) -> bool:
        nearest = min(map(self.factors.distance, neighbours[:, : len(self.factors.mean)]))
        return nearest <= self.limits.distance and self._has_slipped(x, neighbours)

    def _shift(self, x: np.ndarray, summary: TrainingSummary) -> float:
        """By how much the sample is shifted as a whole, or 0 if it is within the limit."""
        if self.level is None:
            return 0.0
        others = slice(len(self.ranges.mean), None)
        count = np.count_nonzero(~np.isnan(x[others]))
        if self.limits.shift is None or count < FEWEST_FOR_A_SHIFT:
            shift, limit = self._level_shifts(x[None])[0], self.level.limit
        else:  # the median of a few genes, such as the panel's references, is less sure
            shift = median_shift(x[others], summary.mean[others])
            limit = np.hypot(self.limits.shift, 4 * np.median(summary.sd) / np.sqrt(count))
        return float(shift) if abs(shift) > limit else 0.0

    def _level_shifts(self, X: np.ndarray) -> np.ndarray:
        assert self.level is not None
        panel = X[:, : len(self.ranges.mean)]
        return self.level.shifts(np.where(np.isnan(panel), self.ranges.mean, panel))


def without_worst(ranges: Ranges, x: np.ndarray) -> np.ndarray:
    """One sample less its empty wells, or else its one worst failure; more are evidence."""
    excess = ranges.excess(x)
    return np.where((excess > 1) & (excess == excess.max()), np.nan, x)


@cache
def _latin_hypercube(n_genes: int) -> np.ndarray:
    """(trials, genes): each gene runs from 0 to 1 in an order of its own, the same for ever."""
    draws = np.random.RandomState(0).random_sample((n_genes, _TRIALS))
    return draws.argsort(axis=1).T / (_TRIALS - 1)
