"""Columns that give the class away, in the matrix or in the sample sheet."""

import re

import numpy as np
import pandas as pd
from scipy.special import fdtri

from panelplan.cohort import LARGEST_LOG, Cohort
from panelplan.dataset.confounding import association
from panelplan.preprocessing.filtering import FEWEST_READS

ENOUGH_SAMPLES = 12  # among fewer, some gene follows the class by chance
# A name made of these words alone is no gene's. "MHC class II" has others.
_CLINICAL_NAME = re.compile(
    r"(?:(?:label|class|group|target|outcome|diagnosis|disease|status|condition|case|control"
    r"|phenotype|response|responder|relapse|recurrence|event|death|dead|survival|os|pfs|dfs|rfs"
    r"|time|days|months|years|follow|up|age|sex|gender|bmi|weight|stage|grade|gleason|score|risk"
    r"|tumou?r|cancer|size|volume|purity|type|subtype|batch|code|overall|clinical|is|has|at|to"
    r"|cm|mm|kg)[\W_]*)+",
    re.IGNORECASE,
)


def columns_that_are_not_genes(cohort: Cohort, y: np.ndarray) -> dict[str, list[str]]:
    """Columns of the matrix that hold the label or a clinical value, by the reason for saying so.

    Separating the classes is never reason enough, since a true marker may do that perfectly.
    """
    values, names = cohort.values.to_numpy(), cohort.values.columns
    centred = np.nan_to_num(values - cohort.values.mean().to_numpy(), copy=False)
    counts = cohort.scale == "counts"
    between, within = _sums_of_squares(centred, y)
    follows = between > 0.4 * (between + within)
    usual_sd = float(np.median(np.sqrt(within / len(y))))
    is_code = follows.copy()
    is_code[follows] = _codes_for_class(values[:, follows], y, usual_sd, counts)
    rules = {
        "a code for the class, not a measurement": is_code,
        "a copy of a column of the sample sheet": _copies_of_sheet(centred, cohort.samples),
        "named like a clinical value": np.array([bool(_CLINICAL_NAME.fullmatch(n)) for n in names]),
        "whole numbers among decimals, like a clinical value": _whole_among_decimals(values),
        "far too large for a log value, like a clinical one": _beyond_logs(values, cohort.scale),
        "a few whole numbers, like a grade": follows & _grades(values) & (not counts),
    }
    found, taken = {}, np.zeros(len(names), dtype=bool)
    for reason, hits in rules.items():
        if (hits & ~taken).any():
            found[reason] = list(names[hits & ~taken])
        taken |= hits
    return found


def _beyond_logs(values: np.ndarray, scale: str) -> np.ndarray:
    peaks = np.fmax.reduce(values, axis=0)
    return (peaks > LARGEST_LOG) & (scale == "log") & (np.mean(peaks > LARGEST_LOG) <= 0.1)


def sheet_columns_that_tell_the_class(sheet: pd.DataFrame, y: np.ndarray) -> list[str]:
    """Columns from which the class can be read off."""
    return [
        column
        for column in sorted(sheet.columns)
        if association(sheet[column], y) >= 0.9 or _splits(sheet[column], y)
    ]


def preselection_cautions(X: np.ndarray, y: np.ndarray) -> list[str]:
    """A table of the genes that passed a test on these samples has seen every held-out label."""
    between, within = _sums_of_squares(X - X.mean(axis=0), y)
    df_between, df_within = y.max(), len(y) - y.max() - 1
    critical = fdtri(df_between, df_within, 0.95)
    share = np.mean(between / df_between > critical * within / df_within)
    if X.shape[1] < 20 or share < 0.95:
        return []
    return [
        f"{share:.0%} of the genes differ between the classes. If they were picked by comparing "
        "these same samples, accuracy is overstated: use the full matrix instead."
    ]


def _splits(column: pd.Series, y: np.ndarray) -> bool:
    """Whether one cut-off on a numeric column parts a class from the rest."""
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float)
    if len(y) < ENOUGH_SAMPLES or np.isnan(numbers).any():
        return False
    return any(
        numbers[y == c].min() > numbers[y != c].max()
        or numbers[y == c].max() < numbers[y != c].min()
        for c in np.unique(y)
    )


def _sums_of_squares(centred: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's variation between the classes, and within them."""
    members = np.equal.outer(np.unique(y), y)
    total = np.einsum("ij,ij->j", centred, centred)
    between = ((members @ centred) ** 2 / members.sum(axis=1, keepdims=True)).sum(axis=0)
    return between, np.maximum(total - between, 0)


def _codes_for_class(
    values: np.ndarray, y: np.ndarray, usual_sd: float, counts: bool
) -> np.ndarray:
    """Columns that differ between the classes yet barely vary within any, as no gene does."""
    by_class = [pd.DataFrame(values[y == index]) for index in np.unique(y)]
    medians = pd.DataFrame([part.median() for part in by_class])
    gap = (medians.max() - medians.min()).to_numpy()
    # The 90th percentile lets a code disagree with the label now and then.
    scatter = np.fmax.reduce(
        [
            np.quantile(np.nan_to_num((part - part.median()).abs()), 0.9, axis=0, method="higher")
            for part in by_class
        ]
    )
    is_code = (scatter == 0) & (gap > 0)
    if len(y) < ENOUGH_SAMPLES and counts:  # a few small counts tie by chance
        is_code &= gap >= FEWEST_READS
    elif len(y) >= ENOUGH_SAMPLES:  # a code with jitter
        is_code |= (scatter < gap / 8) & (scatter < usual_sd / 3)
    return is_code


def _copies_of_sheet(centred: np.ndarray, sheet: pd.DataFrame) -> np.ndarray:
    """Columns that equal a numeric column of the sheet, in any unit."""
    copies = np.zeros(centred.shape[1], dtype=bool)
    lengths = np.sqrt(np.einsum("ij,ij->j", centred, centred))
    for _, column in sheet.items():
        numbers = pd.to_numeric(column, errors="coerce").replace([np.inf, -np.inf], np.nan)
        if numbers.nunique() >= 6:
            deviations = (numbers - numbers.mean()).fillna(0).to_numpy(dtype=float)
            copies |= np.abs(deviations @ centred) > 0.99999 * np.linalg.norm(deviations) * lengths
    return copies


def _whole_among_decimals(values: np.ndarray) -> np.ndarray:
    """Columns of small whole numbers, where chance would not give even one such column."""
    lowest, highest = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    whole = values == np.rint(values)
    telling = (values != 0) & (values > lowest) & (values < highest)  # not a floor or a ceiling
    n_telling = telling.sum(axis=0)
    share = np.count_nonzero(whole & telling) / max(1, n_telling.sum())
    if share > 0.15:  # counts, some of them estimated
        return np.zeros(values.shape[1], dtype=bool)
    all_whole = (whole | np.isnan(values)).all(axis=0) & (np.fmax.reduce(values) < 10_000)
    return all_whole & (max(share, 0.1) ** n_telling * values.shape[1] < 1e-3)


def _grades(values: np.ndarray) -> np.ndarray:
    """Columns of small whole numbers, in a matrix whose genes range far more widely."""
    lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
    narrow = np.flatnonzero((lowest >= 0) & (highest <= 5) & (lowest < highest))
    found = np.zeros(values.shape[1], dtype=bool)
    if (
        len(values) >= ENOUGH_SAMPLES
        and len(narrow) <= 5
        and np.median(np.fmax(highest - lowest, 0)) > 20
    ):
        candidates = np.nan_to_num(values[:, narrow])
        found[narrow] = (candidates == np.rint(candidates)).all(axis=0)
    return found
