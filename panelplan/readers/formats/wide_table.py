"""The layout of a table that no format describes: which rows and columns hold what."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from panelplan.errors import AmbiguousInput, InputError
from panelplan.genes import is_symbol
from panelplan.readers import names
from panelplan.readers.formats.nanostring import code_classes, gene_probes, housekeeping
from panelplan.readers.formats.proteomics import with_protein_intensities
from panelplan.readers.formats.wide_layout import (
    could_be_ids,
    find_columns,
    find_rows,
    find_sample_ids,
)
from panelplan.readers.formats.wide_samples import choose_samples
from panelplan.readers.matrix import ANNOTATION, EMPTY_SAMPLES, Layout, extract, no_values
from panelplan.readers.orientation import ORIENTATIONS, orient
from panelplan.readers.parts import Matrix, Reading
from panelplan.readers.qpcr_units import split_unit
from panelplan.readers.table.grid import Grid, unique_names
from panelplan.readers.table.numbers import Kind, holds_numbers
from panelplan.wording import counted, listed

_GENE_SHAPE = re.compile(r"[A-Z][A-Za-z-]{0,6}|\S*\d\S*")
_GENE_ID = re.compile(r"[A-Z-]+|\S*\d\S*( \(\S+\))?|(?i:gene|probe|marker|protein)[ _]?\w{1,3}")
_FEW_GENES = 20
_NO_SAMPLES = (names.GENE_FACT, names.ID_NAME, names.DESCRIPTION)
_FACTS = "Kept as facts about the samples, not genes"


def read_table(
    table: Grid,
    path: PurePosixPath,
    titles: list[str],
    sheet_columns: list[list[str]],
    reading: Reading,
) -> Matrix:
    if min(table.shape) < 2 or not holds_numbers(table.kinds[1:1000, 1:]).any():
        raise no_values(table.source)
    if _lacks_header(table):
        raise InputError(
            f"{table.source} starts with values and has no header. Add a first row of names."
        )
    grid = orient(table, sheet_columns, reading)
    columns, gene_column = find_columns(
        grid, {name for ids in sheet_columns for name in ids}, reading
    )
    gene_rows, fact_rows = find_rows(grid, columns, gene_column, reading)
    asked_for = np.flatnonzero(np.isin(unique_names(grid.header), list(reading.use)))
    columns = np.union1d(columns, asked_for[_are_empty(grid, gene_rows, asked_for.tolist())])
    ids, fact_rows = find_sample_ids(grid, columns, gene_column, fact_rows, reading)
    if len(fact_rows) >= len(gene_rows) and not _are_named_like_genes(grid, gene_rows, gene_column):
        raise no_values(table.source)
    if len(ids) == 1 and (ids[0] in names.MEASURE or ids[0] in names.CT):
        titles, ids = [ids[0], *titles], [names.sample_of_file(path)]
    samples = choose_samples(grid.select(gene_rows, columns), ids, sheet_columns, reading)
    unwanted = reading.unwanted_among(samples.values())
    positions = columns[list(samples)]
    aside = _set_columns_aside(
        grid, gene_rows, gene_column, dict(zip(columns, ids, strict=True)), positions, reading
    )
    samples = {
        j: name for j, name in zip(positions, samples.values(), strict=True) if name not in unwanted
    }

    names_down = grid.column(gene_column)
    if classes := code_classes(grid, aside):
        gene_rows = gene_probes(gene_rows, classes, names_down, reading)
    if unwanted := reading.unwanted_among(names_down):
        gene_rows = [i for i in gene_rows if names_down[i] not in unwanted]
    symbol = names.SYMBOL.find(grid.header[j] for j in aside)
    layout = Layout(
        gene_rows,
        gene_column,
        list(samples),
        list(samples.values()),
        fact_rows,
        fact_column=gene_column,
        symbol_column=None if symbol is None else aside[symbol],
    )
    headings = [names_down[i] for i in gene_rows]
    bare_genes, units = split_unit(headings)
    _ask_if_odd(grid, bare_genes, reading)
    matrix = extract(grid, replace(layout, descriptions=[*units, *titles]), reading)
    matrix.genes = bare_genes if units else matrix.genes
    matrix.references = housekeeping(classes, names_down) if classes else []
    matrix.from_array = any(re.search(r"(?i)\.cel\b|\.chp\b|signal", name) for name in ids)
    is_numeric = holds_numbers(grid.select(fact_rows, list(samples)).kinds.T)
    for i, name, numeric in zip(fact_rows, matrix.facts, is_numeric, strict=True):
        could_be_gene = numeric and i > 0 and name == names_down[i] and name not in reading.use
        reading.set_aside(_FACTS, [name], "gene" if could_be_gene else None)
    return with_protein_intensities(matrix, grid.header, reading)


def _set_columns_aside(
    grid: Grid,
    gene_rows: list[int],
    gene_column: int,
    ids: dict[int, str],
    samples: np.ndarray,
    reading: Reading,
) -> list[int]:
    """The columns that are neither the gene IDs nor samples. `ids` names those of numbers."""
    aside = np.setdiff1d(np.arange(grid.shape[1]), [gene_column, *samples]).tolist()
    labels = unique_names(grid.header)
    kinds = grid.select(slice(1, None), aside).kinds
    is_empty = _are_empty(grid, gene_rows, aside)
    for j, numeric, empty in zip(aside, holds_numbers(kinds), is_empty, strict=True):
        name = ids.get(j) or labels[j]
        if empty and not any(name in kind for kind in _NO_SAMPLES):
            reading.set_aside(EMPTY_SAMPLES, [name])
        else:
            is_usable = numeric and name in (ids.get(j), grid.header[j])
            reading.set_aside(ANNOTATION, [name], "sample" if is_usable else None)
    return aside


def _are_empty(grid: Grid, gene_rows: list[int], columns: list[int]) -> np.ndarray:
    return grid.select(gene_rows, columns).kinds.max(axis=0, initial=Kind.ABSENT) <= Kind.MISSING


def _ask_if_odd(grid: Grid, genes: list[str], reading: Reading) -> None:
    """A report or a sheet of results has rows of numbers too."""
    if reading.options["orientation"] or len(genes) > _FEW_GENES:
        return
    odd = [
        name
        for name in genes
        if any(name in kind for kind in (names.MEASURE, names.CT, names.ID_NAME, names.GENE_FACT))
        or not (_GENE_ID.fullmatch(name) or is_symbol(name.upper()) or name in reading.use)
    ]
    if 2 * len(odd) > len(genes):
        raise AmbiguousInput(
            f"{grid.source} would give only {counted(len(genes), 'gene')}, with names such as "
            f"{listed(odd, 5)}, so it may not be a table of expression values. If it is, does "
            "each row hold a gene or a sample?",
            option="orientation",
            choices=ORIENTATIONS,
        )


def _are_named_like_genes(grid: Grid, rows: list[int], gene_column: int) -> bool:
    """Tells a small panel with many clinical columns from a sample sheet with a few numbers."""
    ids = grid.select(rows).column(gene_column)
    return 2 * sum(_GENE_SHAPE.fullmatch(name) is not None for name in ids) > len(ids)


def _lacks_header(table: Grid) -> bool:
    """Whether the first row is a row of values. Samples may well be named 1, 2, 3."""
    corner = table.header[0]
    if not corner or corner in names.ID_NAME or (table.kinds[0, 1:] == Kind.TEXT).any():
        return False
    numbers = table.select([0], slice(1, None)).numbers()
    same_shape = re.sub(r"\d+", "0", corner) == re.sub(r"\d+", "0", table.cell(1, 0))
    return same_shape or not could_be_ids(numbers.ravel())
