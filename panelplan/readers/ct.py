"""The rules for qPCR wells and plates.

Values are worked on as cycles, which fall as RNA rises and are inf where nothing amplified.

"Undetermined", "No Ct", a Ct of 0, -1 or 999, a fold change of 0 and an instrument's well without a
Ct are not detected. A gene with no other well gets Ct 40, a delta Ct of 20 or a fold change of
2^-10, or the next whole cycle beyond any measured value. A negative Ct or fold change, or over 60
cycles, is refused.

Plates may divide the genes, the samples or both. A control gene or calibrator on several is
averaged. Two plates with the same genes for mostly the same names are refused, since each may
number different patients from 1.
"""

import math
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from panelplan.errors import InputError
from panelplan.readers import limits
from panelplan.readers.genes import merge_repeats, merge_rows
from panelplan.readers.names import CONTROL_WELL
from panelplan.readers.parts import Matrix, Reading
from panelplan.wording import counted, listed

CT_CEILING = 40
MOST_CYCLES = 60
FAILED_WELL = 999  # Fluidigm's Ct of a well that never amplified
_NO_CT = (FAILED_WELL, 0, -1)  # CFX writes 0, and Rotor-Gene -1

# Fixed, so that a sample's value does not depend on the file that it comes in.
_CEILINGS = {"delta-ct": 20, "minus-delta-ct": 20, "fold-change": 10}
_CONVERSIONS = {
    "delta-ct": "The values are ΔCt, so their sign is turned and higher now means more RNA.",
    "minus-delta-ct": "The values are -ΔCt, so higher means more RNA as they stand.",
    "fold-change": "The values are fold changes (RQ, 2^-ΔΔCt), so their log2 is taken.",
}


def amplified(ct: np.ndarray) -> np.ndarray:
    return np.isfinite(ct) & ~np.isin(ct, _NO_CT)


def mark_undetected(ct: np.ndarray) -> np.ndarray:
    return np.where(np.isin(ct, _NO_CT), np.inf, ct)


def pool_plates(matrices: list[Matrix], scale: str, reading: Reading) -> Matrix:
    """One value a gene and sample. Delta Ct and fold changes become log2 values."""
    plates = [replace(matrix, values=_as_cycles(matrix, scale)) for matrix in matrices]
    _unify_spellings(plates, reading)
    plates = [merge_repeats(_one_column_a_sample(p, reading), "ct", reading) for p in plates]
    matrix = plates[0] if len(plates) == 1 else _pooled(plates, reading)
    cycles, undetected = matrix.values, np.isinf(matrix.values)
    ceiling = math.ceil(cycles[np.isfinite(cycles)].max(initial=_CEILINGS.get(scale, CT_CEILING)))
    cycles[undetected] = ceiling
    if scale in _CONVERSIONS:
        reading.note(f"{_CONVERSIONS[scale]} They are used as log values, already normalised.")
        matrix.values = 0 - cycles
    if undetected.any():
        given = f"the log2 value -{ceiling}" if scale in _CONVERSIONS else f"Ct {ceiling}"
        reading.note(f"Not detected, and given {given}: {counted(undetected.sum(), 'value')}.")
    return matrix


def _unify_spellings(plates: list[Matrix], reading: Reading) -> None:
    """Targets are typed by hand: Gapdh is GAPDH, unless a sample was measured for both."""
    samples: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    genes = {gene for plate in plates for gene in plate.genes}
    n_spellings = Counter(map(str.casefold, genes))
    for plate in plates:
        for gene, row in zip(plate.genes, plate.values, strict=True):
            if n_spellings[gene.casefold()] > 1:
                samples[gene.casefold()][gene].update(plate.facts.index[~np.isnan(row)])
    usual: dict[str, str] = {}
    for own in samples.values():
        if len(set().union(*own.values())) == sum(map(len, own.values())):
            first, *others = sorted(own, key=lambda gene: (-len(own[gene]), gene))
            usual |= dict.fromkeys(others, first)
    reading.note_names("Read as one target", [f"{a} = {b}" for a, b in usual.items()])
    for plate in plates:
        plate.genes = [usual.get(gene, gene) for gene in plate.genes]
        plate.references = [usual.get(gene, gene) for gene in plate.references]


def _as_cycles(matrix: Matrix, scale: str) -> np.ndarray:
    values = np.where(matrix.values == FAILED_WELL, np.inf, matrix.values)
    if scale == "fold-change":
        _refuse(matrix, matrix.values < 0, "a fold change, which is never negative")
        with np.errstate(divide="ignore"):
            return np.where(np.isinf(matrix.values), np.inf, -np.log2(matrix.values))
    if scale == "ct":
        values = mark_undetected(values)
        _refuse(matrix, values < 0, "a Ct, which is never negative")
    if scale in ("ct", *_CONVERSIONS):
        _refuse(matrix, np.isfinite(values) & (np.abs(values) > MOST_CYCLES), "a number of cycles")
    return np.where(np.isinf(values), np.inf, -values) if scale == "minus-delta-ct" else values


def _refuse(matrix: Matrix, wrong: np.ndarray, what: str) -> None:
    if wrong.any():
        i, j = np.argwhere(wrong)[0]
        raise InputError(
            f"{matrix.source}: {matrix.values[i, j]:g} (gene {matrix.genes[i]}, sample "
            f"{matrix.facts.index[j]}) cannot be {what}. Correct it, or choose another scale."
        )


def _one_column_a_sample(matrix: Matrix, reading: Reading) -> Matrix:
    controls = [sample for sample in matrix.facts.index if sample in CONTROL_WELL]
    kept = ~matrix.facts.index.isin(reading.set_aside("Set aside as controls", controls, "sample"))
    values, facts = matrix.values[:, kept], matrix.facts[kept]
    if facts.index.has_duplicates:
        wells = facts.groupby(level=0, sort=False)
        facts = wells.first().where(wells.nunique() == 1, "")
        reading.note("Replicate wells of a gene in a sample are averaged where detected.")
        replicates = [values.T[wells.indices[sample]] for sample in facts.index]
        values = np.column_stack([merge_rows(rows, "ct") for rows in replicates])
    return replace(matrix, values=values, facts=facts)


def _pooled(plates: list[Matrix], reading: Reading) -> Matrix:
    """Plates may divide the genes, the samples or both, and repeat a control gene or sample."""
    genes = pd.Index([gene for plate in plates for gene in plate.genes]).unique()
    facts = pd.concat([plate.facts for plate in plates]).replace("", None)
    facts = facts.groupby(level=0, sort=False).first().fillna("").astype(str)
    limits.check_samples("The set of files", len(facts))
    limits.check_values("The set of files", len(genes) * len(facts))
    shape = len(genes), len(facts)
    values, totals, n_plates = np.full(shape, np.nan), np.zeros(shape), np.zeros(shape)
    used, repeated = [], np.zeros(len(genes), bool)
    for plate in sorted(plates, key=lambda plate: np.count_nonzero(~np.isnan(plate.values))):
        rows = genes.get_indexer(pd.Index(plate.genes))
        place = np.ix_(rows, facts.index.get_indexer(plate.facts.index))
        measured = ~np.isnan(plate.values)
        if np.isclose(plate.values, values[place], atol=0.01)[measured].all():
            reading.set_aside("Set aside as copies of another file", [plate.source])
            continue
        again = measured & ~np.isnan(values[place])
        _refuse_other_samples(plate, again, measured)
        repeated[rows] |= again.any(axis=1)
        detected = np.isfinite(plate.values)
        totals[place] += np.where(detected, plate.values, 0)
        n_plates[place] += detected
        values[place] = np.fmin(values[place], plate.values)
        used.append(plate)
    values = np.divide(totals, n_plates, out=values, where=n_plates > 0)
    if len(used) > 1:
        reading.note(f"{len(used):,} plates were combined by gene and sample ID.")
    reading.note_names("Measured on several plates for one sample, and averaged", genes[repeated])
    symbols = {gene: symbol for plate in plates for gene, symbol in plate.symbols.items()}
    # The software proposes each plate's first target as its control, so the plates must agree.
    declared = [set(plate.references) for plate in plates if plate.references]
    references = sorted(set.intersection(*declared)) if declared else []
    return Matrix(plates[0].source, values, list(genes), facts, symbols, references=references)


def _refuse_other_samples(plate: Matrix, again: np.ndarray, measured: np.ndarray) -> None:
    """Plates that each number their samples from 1 must not be averaged."""
    repeats = again.any(axis=0) & (again == measured).all(axis=0)
    if 2 * repeats.sum() > len(repeats):
        raise InputError(
            f"{plate.source} repeats values that another file has for "
            f"{listed(plate.facts.index[repeats], 5)}. Give each measurement once, or rename "
            "the samples if they are different ones."
        )
