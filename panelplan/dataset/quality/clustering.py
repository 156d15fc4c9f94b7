"""Finds the sheet columns whose groups are alike in the data: patients, and batches."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage

from panelplan.cohort import known_patients
from panelplan.dataset.quality.repeats import FEWEST_GENES_TO_COMPARE, most_variable

FROM_NAMES = "the start of the sample's name"
FROM_LIKENESS = "the likeness of their values"

_BEYOND_CHANCE = 4.0  # standard errors, which allows for a sheet of hundreds of columns
_NEAREST = 0.8  # of the repeated samples have one of their group as nearest neighbour
_MANY_GROUPS = 6  # fewer are more often subtypes than patients
_MOST_SAMPLES_EACH = 12
_SHUFFLES = 100


@dataclass(frozen=True, eq=False)
class Clusters:
    name: str
    codes: np.ndarray  # by sample; one that is in no group has its own
    excess: float  # likeness within the groups, in standard errors above chance
    are_units: bool  # many, small and distinct, as patients are and subtypes are not
    within_a_class: bool

    @property
    def are_alike(self) -> bool:
        return self.excess >= _BEYOND_CHANCE


class Likeness:
    """How alike two samples are, apart from their classes."""

    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        self._y = y
        Z = most_variable(X)
        self._is_known = Z.shape[1] >= FEWEST_GENES_TO_COMPARE
        for label in np.unique(y):
            Z[y == label] -= Z[y == label].mean(axis=0)
        Z /= np.maximum(Z.std(axis=0), 1e-12)
        # A root of the products keeps a few strong patterns from hiding what marks one person.
        is_wide = Z.shape[1] >= len(Z)
        variances, axes = np.linalg.eigh(Z @ Z.T if is_wide else Z.T @ Z)
        sizes = np.sqrt(np.maximum(variances, 1e-9))
        axes = axes if is_wide else Z @ axes / sizes
        products = axes * sizes @ axes.T
        lengths = np.sqrt(np.maximum(np.diag(products), 1e-12))
        self._matrix = products / np.outer(lengths, lengths)
        np.fill_diagonal(self._matrix, -1)
        self._nearest = self._matrix.argmax(axis=1)

    def of(self, name: str, column: pd.Series) -> Clusters | None:
        """None for a column that puts no two samples together, or all."""
        cells, y = known_patients(column), self._y
        codes = group_codes(cells)
        sizes = np.bincount(codes)
        repeated = sizes[codes] > 1
        if not (self._is_known and repeated.any() and len(sizes) > 1):
            return None
        first, second = np.nonzero(np.triu(codes[:, None] == codes, 1))
        n_known, n_groups = (cells != "").sum(), cells[cells != ""].nunique()
        is_small = sizes[sizes > 1].mean() <= _MOST_SAMPLES_EACH
        nearest = np.mean((codes[self._nearest] == codes)[repeated]) >= _NEAREST
        is_even = repeated.mean() >= 0.5 and sizes.max() <= max(4, 2 * n_known / n_groups)
        if n_groups >= _MANY_GROUPS:
            are_units = sum((nearest, is_even, is_small)) >= 2
        else:
            are_units = nearest and n_groups >= 4 and cells[repeated].str.contains(r"\d").all()
        excess = self._excess(first, second)
        return Clusters(name, codes, excess, bool(are_units), np.mean(y[first] == y[second]) >= 0.9)

    def _excess(self, first: np.ndarray, second: np.ndarray) -> float:
        """Against the same pairs, with the samples shuffled within their classes."""
        rng, n = np.random.default_rng(0), len(self._y)
        if len(first) > 20 * n:
            first, second = rng.choice(np.c_[first, second], 20 * n).T
        orders = np.empty((_SHUFFLES, n), int)
        orders[:, self._y.argsort()] = (self._y + rng.random(orders.shape)).argsort()
        by_chance = self._matrix[orders[:, first], orders[:, second]].mean(axis=1)
        lead = self._matrix[first, second].mean() - by_chance.mean()
        return float(lead / by_chance.std()) if by_chance.std() > 1e-9 else 0.0

    def unnamed_repeats(self) -> Clusters | None:
        """Many small sets that stand clearly apart and hold most samples, as strangers never do."""
        n = len(self._y)
        if not self._is_known or n < 2 * _MANY_GROUPS:
            return None
        tree = linkage(1 - self._matrix[np.triu_indices(n, 1)], "single")
        heights = tree[: n - _MANY_GROUPS + 1, 2]
        first = n // 4  # with fewer joins, most samples are alone
        cut = first + int(np.diff(heights[first:]).argmax())
        codes = fcluster(tree, heights[cut], "distance") - 1
        others = self._matrix[codes[:, None] != codes]
        if heights[cut + 1] - heights[cut] < others.std():
            return None
        found = self.of(FROM_LIKENESS, pd.Series(codes.astype(str)))
        return found if found and found.are_units and found.within_a_class else None


def group_codes(cells: pd.Series) -> np.ndarray:
    """From 0, with a code of its own for each blank."""
    codes = pd.factorize(cells.replace("", None))[0]
    codes[codes < 0] = codes.max() + 1 + np.arange(np.count_nonzero(codes < 0))
    return codes.astype(np.int64)


def name_stems(samples: pd.Index) -> pd.Series:
    """P7 of P7_day2, or of P7b."""
    return pd.Series([re.sub(r"[\W_]+[^\W_]+$|(?<=\d)[a-zA-Z]$", "", name) for name in samples])
