"""What the training samples looked like, so that data of another kind is noticed."""

from dataclasses import dataclass

import numpy as np

from panelplan.preprocessing.recipe import SMALL_PANEL, is_logged
from panelplan.preprocessing.steps import Steps, log_levels


@dataclass(frozen=True, eq=False)
class Envelope:
    """Per gene, the processed training values; per sample, the extremes that were seen."""

    mean: np.ndarray
    sd: np.ndarray
    low: np.ndarray
    high: np.ndarray
    n_samples: int
    narrowest_span: float
    widest_span: float
    largest_shift: float

    @classmethod
    def around(cls, raw: np.ndarray, processed: np.ndarray, steps: Steps) -> "Envelope":
        mean, sd = np.nanmean(processed, axis=0), np.nanstd(processed, axis=0)
        spans = [_span(sample, steps) for sample in raw]
        return cls(
            mean=mean,
            sd=sd,
            low=np.nanmin(processed, axis=0),
            high=np.nanmax(processed, axis=0),
            n_samples=len(raw),
            narrowest_span=min(spans),
            widest_span=max(spans),
            largest_shift=max(abs(_shift(sample, mean, sd)) for sample in processed),
        )

    def part(self, columns: np.ndarray, training: np.ndarray, steps: Steps) -> "Envelope":
        """Around those genes alone, whose processed values are `training`."""
        mean, sd, low, high = (a[columns] for a in (self.mean, self.sd, self.low, self.high))
        shift = max(self.largest_shift, *(abs(_shift(sample, mean, sd)) for sample in training))
        spans = [self.narrowest_span, self.widest_span]
        if _keeps_logs(steps):
            spans += [_span(sample, steps) for sample in training]
        decimals = 2 - int(np.floor(np.log10(np.median(sd[sd > 0]))))  # keeps a model's file small
        mean, sd, low, high = (a.round(decimals) for a in (mean, sd, low, high))
        return Envelope(mean, sd, low, high, self.n_samples, min(spans), max(spans), shift)

    def objection(self, raw: np.ndarray, processed: np.ndarray, steps: Steps) -> str | None:
        """Why one sample cannot be the same kind of measurement, if it cannot."""
        n_genes = np.count_nonzero(~np.isnan(processed))
        if not n_genes:
            return None
        if n_genes >= 0.75 * len(processed):  # a part of the genes has a shape of its own
            # Normalising hides the scale, so it is judged on the values as read. Log ratios to
            # another base stay near zero and within range, so they show only in their span.
            is_normalised = steps.recipe.normalisation != "none"
            if is_normalised or (_keeps_logs(steps) and n_genes >= SMALL_PANEL):
                span, slack = _span(raw, steps), (2 if is_normalised else 1.5) + 10 / n_genes
                if span < self.narrowest_span / slack:
                    return (
                        "the values span a much narrower range, as if logged, or to a higher base"
                    )
                # One wild value is a failed gene, and no other scale.
                if _span(np.delete(raw, np.nanargmax(raw)), steps) > self.widest_span * slack:
                    return "the values span a much wider range, as if they had not been logged"
            shift = abs(_shift(processed, self.mean, self.sd))
            if shift > 2 * self.largest_shift + 1 + 10 / n_genes:
                return "the values are shifted as a whole"
        # Few samples understate a gene's range, and few genes can all be extreme by chance.
        margin = (self.high - self.low) * (6 / self.n_samples + 2 / n_genes)
        outside = (processed < self.low - margin) | (processed > self.high + margin)
        if outside.sum() > n_genes / 2:
            return "most genes lie outside the range of the training samples"
        return None


def _keeps_logs(steps: Steps) -> bool:
    return steps.recipe.normalisation == "none" and is_logged(steps.scale)


def _span(sample: np.ndarray, steps: Steps) -> float:
    """Doublings from the weak genes to the highest ones, which loading does not change."""
    levels = log_levels(sample, steps.scale, steps.floor)
    levels = levels[~np.isnan(levels)]
    ends = [0.1, 0.9] if _keeps_logs(steps) else [0.25, 0.99]  # a sample of genes has no steady top
    return float(np.ptp(np.quantile(levels, ends))) if levels.size else 0.0


def _shift(sample: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> float:
    """The middle gene's distance from its training mean, in standard deviations."""
    known = (sd > 0) & ~np.isnan(sample)
    return float(np.median((sample - mean)[known] / sd[known])) if known.any() else 0.0
