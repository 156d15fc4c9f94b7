"""Normalisation and the log-like transform. Arrays are samples x genes, with NaN for a gap."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from panelplan.arrays import Floats
from panelplan.cohort import Scale
from panelplan.preprocessing.recipe import Recipe, is_logged

Average = Literal["median", "mean"]
OUT_OF_LINE = 2  # doublings from the other reference genes, beyond which one has failed


@dataclass(frozen=True, eq=False)
class Steps:
    """The fitted parameters that bring one sample, on its own, to the common log-like scale."""

    scale: Scale
    recipe: Recipe
    floor: float | None  # the value that stands for "not detected"
    offset: float  # added before log2, or the divisor inside arcsinh
    # For loading, the log2 level of each anchor gene and NaN for the others.
    # For quantiles, each gene's mean, which holds the rank of a missing value.
    profile: Floats
    quantiles: Floats  # the distribution that every sample is given, ascending
    average: Average = "median"  # of the anchor genes: the mean, where they are reference genes

    def apply(self, values: np.ndarray) -> np.ndarray:
        return log_like(self.normalise(values), self.recipe.transform, self.offset)

    def normalise(self, values: np.ndarray) -> np.ndarray:
        if self.recipe.normalisation == "none":
            last_cycle = self.floor if self.scale == "ct" else None
            return values if last_cycle is None else np.maximum(values, last_cycle)
        if self.recipe.normalisation == "quantile":
            result = np.empty_like(values)
            for row, sample in enumerate(values):
                gaps = np.isnan(sample)
                result[row] = _match_quantiles(np.where(gaps, self.profile, sample), self.quantiles)
                result[row, gaps] = np.nan
        else:
            shift = self.loadings(values)[:, None]
            result = values - shift if is_logged(self.scale) else values / 2**shift
        if self.floor is not None:
            # "Not detected" must stay one value, or it would carry each sample's loading.
            result[(values <= self.floor) | (result < self.floor)] = self.floor
        return result

    def loadings(self, values: np.ndarray) -> np.ndarray:
        """Each sample's average log2 ratio to the profile of the anchor genes that it detects.

        Over many genes that is the median (Anders and Huber 2010).
        """
        anchors = ~np.isnan(self.profile)
        ratios = log_levels(values[:, anchors], self.scale, self.floor) - self.profile[anchors]
        average = _mean_of_sound if self.average == "mean" else np.median
        seen = (row[~np.isnan(row)] for row in ratios)
        return np.array([average(row) if row.size else 0.0 for row in seen])


def _mean_of_sound(ratios: np.ndarray) -> float:
    """One failed well would otherwise shift every marker of its sample."""
    middle = np.median(ratios)
    sound = ratios[np.abs(ratios - middle) <= OUT_OF_LINE]
    return float(sound.mean() if sound.size else middle)


def rising_with_rna(values: np.ndarray, scale: Scale) -> np.ndarray:
    """A copy with NaN for infinities. A higher Ct means less RNA, so its sign is flipped."""
    result = np.multiply(values, -1.0 if scale == "ct" else 1.0, order="C")
    result[np.isinf(result)] = np.nan
    return result


def detected(values: np.ndarray, scale: Scale, floor: float | None) -> np.ndarray:
    """Where a value is present, above the floor, and has a logarithm."""
    limit = -np.inf if floor is None else floor
    return values > (limit if is_logged(scale) else max(limit, 0))


def log_levels(values: np.ndarray, scale: Scale, floor: float | None) -> np.ndarray:
    """Detected values on the log2 scale, and NaN for the others."""
    levels = np.where(detected(values, scale, floor), values, np.nan)
    return levels if is_logged(scale) else np.log2(levels, out=levels)


def log_like(values: np.ndarray, transform: str | None, offset: float) -> np.ndarray:
    """A new array, in which large values become their log2 under either transform."""
    if transform == "arcsinh":
        return np.arcsinh(values / offset) / np.log(2) + np.log2(offset / 2)
    if transform == "log2":
        return np.log2(np.maximum(values, 0) + offset)
    return values.copy()


def _match_quantiles(sample: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """Replace each value by the quantile of its rank; tied values share their mean."""
    _, level, ties = np.unique(sample, return_inverse=True, return_counts=True)
    return (np.add.reduceat(quantiles, np.cumsum(ties) - ties) / ties)[level]
