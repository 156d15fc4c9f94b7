"""Several matrices as one: more samples of the same genes, or more genes of the same samples."""

from collections import Counter
from dataclasses import replace
from typing import cast, get_args

import numpy as np
import pandas as pd

from panelplan.cohort import Scale
from panelplan.errors import InputError
from panelplan.readers import limits
from panelplan.readers.ct import pool_plates
from panelplan.readers.genes import merge_repeats, only_genes
from panelplan.readers.parts import Matrix, Reading
from panelplan.readers.qpcr_units import QPCR_SCALES, mentions_qpcr, split_unit
from panelplan.readers.scale import choose_scale
from panelplan.wording import listed


def one_matrix(matrices: list[Matrix], reading: Reading) -> tuple[Matrix, Scale]:
    matrices = [_without_sample_units(only_genes(matrix, reading)) for matrix in matrices]
    scale = choose_scale(matrices, reading)
    if scale in QPCR_SCALES or any(map(_has_wells, matrices)):
        matrix = pool_plates(matrices, scale, reading)
        return matrix, cast(Scale, scale if scale in get_args(Scale) else "log")
    scale = cast(Scale, scale)
    return _combine([merge_repeats(matrix, scale, reading) for matrix in matrices], reading), scale


def _without_sample_units(matrix: Matrix) -> Matrix:
    """A heading such as "S1 dCt" says what the values are. "CT" may be part of a name."""
    samples, units = split_unit(list(matrix.facts.index))
    if not units or any(unit.upper() == unit and len(unit) == 2 for unit in units):
        return matrix
    facts = matrix.facts.set_axis(samples)
    return replace(matrix, facts=facts, descriptions=[*units, *matrix.descriptions])


def _has_wells(matrix: Matrix) -> bool:
    """Replicate or undetected wells, in qPCR data that the user has put on another scale."""
    return (matrix.scale == "ct" or mentions_qpcr(matrix.descriptions)) and bool(
        matrix.facts.index.has_duplicates or np.isinf(matrix.values).any()
    )


def _combine(matrices: list[Matrix], reading: Reading) -> Matrix:
    """The matrices, whose gene IDs are unique, aligned by gene and sample ID."""
    if len(matrices) == 1:
        return matrices[0]
    samples = pd.Index([s for matrix in matrices for s in matrix.facts.index]).unique()
    limits.check_samples("The set of files", len(samples))
    genes = _shared_genes(matrices, len(samples), reading)
    limits.check_values("The set of files", len(genes) * len(samples))
    values = np.full((len(genes), len(samples)), np.nan)
    for matrix in matrices:
        rows, columns = genes.get_indexer(matrix.genes), samples.get_indexer(matrix.facts.index)
        place, block = np.ix_(rows[rows >= 0], columns), matrix.values[rows >= 0]
        clashes = (~np.isnan(values[place]) & ~np.isnan(block)).any(axis=0)
        if clashes.any():
            raise InputError(
                f"{matrix.source} repeats values that another file has for "
                f"{listed(matrix.facts.index[clashes], 5)}. Give each measurement once, or "
                "rename the samples if they are different ones."
            )
        values[place] = np.fmax(values[place], block)
    facts = pd.concat([matrix.facts for matrix in matrices]).groupby(level=0).first()
    symbols = {gene: symbol for matrix in matrices for gene, symbol in matrix.symbols.items()}
    reading.note(f"{len(matrices):,} tables were combined by gene and sample ID.")
    references = list(dict.fromkeys(gene for matrix in matrices for gene in matrix.references))
    facts = facts.loc[samples].fillna("")
    return Matrix(matrices[0].source, values, list(genes), facts, symbols, references=references)


def _shared_genes(matrices: list[Matrix], n_samples: int, reading: Reading) -> pd.Index:
    """The genes listed for every sample. Which file lists a gene could betray the class."""
    coverage: Counter[str] = Counter()
    for matrix in matrices:
        coverage.update(dict.fromkeys(matrix.genes, len(matrix.facts)))
    shared = [gene for gene, n in coverage.items() if n >= n_samples]
    sources = listed([matrix.source for matrix in matrices], 5)
    if len(shared) < len(coverage) and all(_numbers_its_rows(matrix) for matrix in matrices):
        raise InputError(
            f"The tables in {sources} number their rows from 1 and differ in length, so one number "
            "may be different genes. Give files of one platform, or with the genes' own IDs."
        )
    if 2 * len(shared) < len(coverage):
        raise InputError(
            f"The tables in {sources} share only {len(shared):,} of {len(coverage):,} genes. "
            "Give complete files of one platform and one gene annotation."
        )
    lacking = [gene for gene, n in coverage.items() if n < n_samples]
    reading.set_aside("Set aside because some files lack them", lacking)
    return pd.Index(shared)


def _numbers_its_rows(matrix: Matrix) -> bool:
    return all(gene == str(number) for number, gene in enumerate(matrix.genes, 1))
