"""Technical differences that go with the class, which a classifier would learn as biology."""

import re

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from panelplan.cohort import Cohort
from panelplan.errors import InputError
from panelplan.preprocessing.recipe import SMALL_PANEL

STRONG = 0.5  # Cramer's V of two batches that hold the classes as 75:25 and 25:75
_BATCH_NAME = re.compile(
    r"\b(\w*batch\w*|plate|run|lane|flow ?cell|chip|slide|sentrix|cartridge|lot|kit|operator"
    r"|scanner|instrument|platform|lab|laboratory|cent(er|re)|hospital|institution"
    r"|^site$|(study|collection|source) site"
    r"|(scan|hyb\w*|process\w*|extraction|seq\w*|assay|prep\w*) ?(date|day)|^date$)\b"
)


def _words_of(name: str) -> str:
    """A column's name as lower-case words: ScanDate_2 becomes "scan date 2"."""
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)).lower()


def batch_columns(cohort: Cohort) -> list[str]:
    """The sheet's columns that, by their names, say how or where a sample was processed."""
    return [
        column
        for column in sorted(cohort.samples.columns)
        if column not in (cohort.label, cohort.patient)
        and _BATCH_NAME.search(_words_of(column))
        and cohort.samples[column].nunique() > 1
    ]


def association(column: pd.Series | np.ndarray, y: np.ndarray) -> float:
    """Cramer's V between a column and the class that it tells best; 0 if chance explains it.

    V is corrected for the number of levels (Bergsma 2013), so a column of IDs scores 0.
    """
    levels = pd.factorize(column)[0]
    sizes, n = np.bincount(levels), len(y)
    if not 1 < len(sizes) <= n / 2 or y.min() == y.max():
        return 0.0
    strongest, classes = 0.0, np.unique(y)
    for index in classes:
        share = np.mean(y == index)
        excess = np.bincount(levels, weights=y == index) - sizes * share
        chi2 = np.sum(excess**2 / sizes) / (share * (1 - share))
        if chdtrc(len(sizes) - 1, chi2) < 0.05 / (len(classes) - 1):
            by_chance = (len(sizes) - 1) / (n - 1)
            strongest = max(strongest, np.sqrt(max(0, chi2 / n - by_chance) / (1 - by_chance)))
    return float(strongest)


def require_unconfounded(batches: pd.Series, y: np.ndarray) -> None:
    """Refuse to adjust for a batch when that would remove, or invent, a class difference."""
    if association(batches, y) >= STRONG:
        raise InputError(
            f"The batch {batches.name!r} is confounded with the class, so adjusting for it would "
            "remove real differences along with technical ones. Do not adjust for it; to tell "
            "them apart, measure every class in the same batches."
        )
    if not 1 < batches.nunique() <= len(batches) / 2:
        raise InputError(
            f"The column {batches.name!r} does not divide the samples into batches of two or "
            "more. Choose another batch column, or none."
        )


def confounding_cautions(cohort: Cohort, y: np.ndarray) -> list[str]:
    cautions = [
        f"The batch {column!r} is confounded with the class: the classes were largely processed "
        "apart. Accuracy may reflect that and not biology, and may not hold in a new study. "
        "To find out, measure every class in the same batches."
        for column in batch_columns(cohort)
        if association(cohort.samples[column], y) >= STRONG
    ]
    # In a small panel the markers themselves move the total.
    is_library = cohort.scale == "counts" and cohort.values.shape[1] >= SMALL_PANEL
    if is_library and (fold := _depth_gap(cohort, y)) >= 3:
        cautions.append(
            f"One class was sequenced about {fold:.0f} times as deeply as another. Weak "
            "genes may differ for that reason alone, so accuracy may not hold in a new study."
        )
    return cautions


def _depth_gap(cohort: Cohort, y: np.ndarray) -> float:
    """The ratio between the classes' median library sizes; 1 if chance explains it."""
    from scipy.stats import kruskal  # slow to import, and only counts need it

    depths = np.nansum(cohort.values.to_numpy(), axis=1) + 1
    by_class = [depths[y == index] for index in np.unique(y)]
    medians = [np.median(group) for group in by_class]
    fold = float(max(medians) / min(medians))
    return fold if fold > 1 and kruskal(*by_class).pvalue < 0.01 else 1.0
