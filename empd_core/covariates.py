"""Clinical covariates: how they become numbers, and how they join every panel."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from empd_core.checks import DesignError
from empd_core.folds import Repeat
from empd_core.ranking import standardise
from empd_core.resampling import FoldScorer

# A ridge of about one patient's weight: it matters only in a draw too small to fit them all.
COVARIATE_PENALTY = 1.0
_MOST_CATEGORIES, _SAMPLES_A_CATEGORY = 20, 3


@dataclass(frozen=True, eq=False)
class Covariates:
    """Standardised columns: one for a number or for two categories, else one for each category.

    A gap takes the mean of the whole cohort, which uses no label and no small group.
    """

    values: np.ndarray  # (samples, columns)
    is_complete: np.ndarray  # (samples,)

    @classmethod
    def of(cls, table: Any, n_samples: int) -> "Covariates":
        """From one column or several, as an array or a data frame. Text is taken as categories."""
        import pandas as pd

        try:
            frame = pd.DataFrame(table)
        except ValueError:
            frame = pd.DataFrame()
        if len(frame) != n_samples or frame.empty:
            raise DesignError(
                f"The covariates must be a table with one row for each of the {n_samples} samples "
                "and one or more columns."
            )
        values = np.hstack([_encoded(name, column) for name, column in frame.items()])
        gaps = np.isnan(values)
        filled = np.where(gaps, np.nanmean(values, axis=0), values)
        return cls(standardise(filled).astype(float), ~gaps.any(axis=1))


class BesideCovariates:
    """A model whose first columns are covariates. Its last panel is the covariates alone."""

    def __init__(self, model: FoldScorer, n_covariates: int) -> None:
        self.name, self.is_compiled = model.name, model.is_compiled
        self.model, self._n_covariates = model, n_covariates

    def held_out_scores(
        self, repeat: Repeat, panels: np.ndarray, panel_sizes: np.ndarray
    ) -> np.ndarray:
        """Of shape (sizes, panel sizes + 1, samples)."""
        count = self._n_covariates
        leading = np.tile(np.arange(count, dtype=panels.dtype), (*panels.shape[:2], 1))
        joined = np.concatenate([leading, panels + count], axis=2)
        both = self.model.held_out_scores(repeat, joined, panel_sizes + count)
        alone = self.model.held_out_scores(repeat, leading[:, :1].copy(), np.array([count]))
        return np.concatenate([both, alone.repeat(len(both), axis=0)], axis=1)


def _encoded(name: object, column: Any) -> np.ndarray:
    """(samples, columns), with NaN for a gap."""
    import pandas as pd

    text = column.astype(str).str.strip().str.lower()
    is_gap = (column.isna() | text.isin(["", "na", "n/a", "nan"])).to_numpy()
    numbers = pd.to_numeric(text[~is_gap], errors="coerce").to_numpy(float)
    if column.dtype == "category" or np.isnan(numbers).any():
        categories, codes = np.unique(text[~is_gap].to_numpy(str), return_inverse=True)
        if len(categories) > np.clip(len(codes) // _SAMPLES_A_CATEGORY, 2, _MOST_CATEGORIES):
            words = text[~is_gap][np.isnan(numbers)].tolist() or text[~is_gap].tolist()
            raise DesignError(
                f"The covariate {name!r} has {len(categories)} categories, such as {words[0]!r}, "
                "which is too many. Merge some or, if it is a number, write every value as one."
            )
        known = np.eye(len(categories))[codes, int(len(categories) == 2) :]
    else:
        known = numbers[:, None]
    if np.isinf(known).any():
        raise DesignError(f"The covariate {name!r} holds an infinite value. Leave that cell empty.")
    if known.size == 0 or (known == known[0]).all():
        raise DesignError(f"The covariate {name!r} is empty or the same for all. Leave it out.")
    values = np.full((len(column), known.shape[1]), np.nan)
    values[~is_gap] = known
    return values
