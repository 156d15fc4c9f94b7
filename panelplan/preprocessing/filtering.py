"""Which samples and genes are usable, and which genes serve as a reference."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from panelplan.cohort import Cohort, Scale
from panelplan.errors import InputError
from panelplan.genes import current_symbol, split_symbols
from panelplan.preprocessing.recipe import SMALL_PANEL, Recipe
from panelplan.preprocessing.steps import detected, log_levels, rising_with_rna
from panelplan.readers.ct import CT_CEILING
from panelplan.wording import counted

MOST_MISSING = 0.3
FEWEST_READS = 5
HOUSEKEEPING = frozenset(
    {"18S", "ACTB", "B2M", "GAPDH", "GUSB", "HMBS", "HPRT", "HPRT1", "PGK1", "POLR2A", "PPIA"}
    | {"RNU44", "RNU48", "RNU6B", "RPL13A", "RPLP0", "SDHA", "TBP", "U6", "UBC", "YWHAZ"}
)

_CLEAR_OF_LIMIT = 2  # doublings
_OFTEN = 0.05  # of the samples
_UNEVEN_SHARES = 0.05
_CONTESTED = 0.03  # of the detected values


def failed_samples(cohort: Cohort) -> np.ndarray:
    """Which samples hold next to nothing: most usual genes missing, or one value throughout."""
    values = cohort.values.to_numpy()
    gaps = np.isnan(values)
    usual = gaps.mean(axis=0) <= 0.5
    mostly_missing = gaps[:, usual].sum(axis=1) > usual.sum() / 2
    flat = ~(np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1))
    return mostly_missing | (flat & (usual.sum() >= 10))


def find_floor(raw: np.ndarray, scale: Scale) -> float | None:
    """The lowest value, if it is zero or so common that it must mean "not detected"."""
    lowest = float(np.fmin.reduce(raw, axis=None))
    if scale == "counts" and lowest < 0:
        raise InputError("Read counts cannot be negative. Set the scale to linear or log.")
    if scale == "counts" or (scale == "linear" and lowest == 0):
        return 0.0
    is_common = np.count_nonzero(raw == lowest) >= max(3, 0.005 * raw.size)
    if scale == "ct":  # the Ct given to an empty well depends on its file, but is never earlier
        return float(max(lowest if is_common else -np.inf, -CT_CEILING))
    return lowest if is_common else None


def usable_genes(
    raw: np.ndarray, scale: Scale, floor: float | None
) -> tuple[np.ndarray, list[str]]:
    rules = {
        f"missing in over {MOST_MISSING:.0%} of samples": np.isnan(raw).mean(axis=0) > MOST_MISSING,
        "with one value in every sample": np.fmax.reduce(raw) == np.fmin.reduce(raw),
    }
    # Few enough that a gene which is on in a small class alone is kept.
    fewest = max(3, round(0.02 * len(raw)))
    if scale == "counts":
        rule = f"that reach {FEWEST_READS} reads in fewer than {fewest} samples"
        rules[rule] = (raw >= FEWEST_READS).sum(axis=0) < fewest
    elif floor is not None:
        rules[f"detected in fewer than {fewest} samples"] = (raw > floor).sum(axis=0) < fewest
    if scale != "counts":  # their limit is one read in every sample
        rules["too near the detection limit, which differs between the samples"] = (
            unevenly_detected(raw, scale, floor)
        )
    usable, notes = np.ones(raw.shape[1], dtype=bool), []
    for reason, fails in rules.items():
        if n_genes := int((usable & fails).sum()):
            notes.append(f"Left out {counted(n_genes, 'gene')} {reason}.")
        usable &= ~fails
    return usable, notes


def reference_genes(cohort: Cohort, recipe: Recipe, floor: float | None) -> np.ndarray:
    """Those chosen, those declared, or a small panel's usual ones: the rest may all be markers."""
    names = cohort.values.columns
    if recipe.references:
        return names.isin(recipe.references)
    if cohort.references and (declared := names.isin(cohort.references)).any():
        steady = declared & steadily_detected(cohort, floor)
        return steady if steady.any() else declared
    if recipe.normalisation != "loading" or len(names) >= SMALL_PANEL:
        return np.zeros(len(names), dtype=bool)
    return housekeeping_genes(cohort) & steadily_detected(cohort, floor)


def housekeeping_genes(cohort: Cohort) -> np.ndarray:
    known = cohort.values.columns.str.upper().isin(HOUSEKEEPING)
    if cohort.symbols is not None:
        known |= cohort.symbols.str.upper().isin(HOUSEKEEPING).to_numpy()
    return known


def find_genes(
    genes: Iterable[Sequence[str]],
    ids: pd.Index,
    symbols: pd.Series | None,
    *,
    unique: bool = False,
) -> list[str]:
    """For each gene's names, the one of `ids` that measures it, or "".

    IDs come before symbols, and present symbols before former ones; case does not count. Of
    several matches the first serves, or none if it must be `unique`.
    """
    named = [(each, each) for each in sorted(ids)]
    by_symbol = [] if symbols is None else sorted(symbols.items())
    updated = [(each, current_symbol(name)) for each, name in (*named, *by_symbol)]
    known: dict[str, list[str]] = {"": []}
    for pairs in (named, by_symbol, updated):
        matches = defaultdict(list)
        for each, name in dict.fromkeys((each, name.casefold()) for each, name in pairs):
            matches[name].append(each)
        known = matches | known
    found = []
    for names in genes:
        parts = [part for name in names for part in split_symbols(name)]
        spellings = (
            name.strip().casefold() for name in (*names, *parts, *map(current_symbol, parts))
        )
        columns = next(filter(None, map(known.get, spellings)), [""])
        found.append("" if unique and len(columns) > 1 else columns[0])
    return found


def steadily_detected(cohort: Cohort, floor: float | None) -> np.ndarray:
    raw = rising_with_rna(cohort.values.to_numpy(), cohort.scale)
    return detected(raw, cohort.scale, floor).mean(axis=0) >= 0.9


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
