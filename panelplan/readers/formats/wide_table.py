"""The layout of a table that no format describes: which rows and columns hold what."""

import re
from pathlib import PurePosixPath

import numpy as np

from panelplan.errors import InputError
from panelplan.readers import names
from panelplan.readers.formats.wide_layout import (
    choose_measure,
    could_be_ids,
    find_columns,
    find_rows,
    find_sample_ids,
)
from panelplan.readers.matrix import Layout, extract, no_values
from panelplan.readers.orientation import orient
from panelplan.readers.parts import Matrix, Reading
from panelplan.readers.qpcr_units import split_unit
from panelplan.readers.table.grid import Grid
from panelplan.readers.table.numbers import Kind, holds_numbers

_GENE_SHAPE = re.compile(r"[A-Z][A-Za-z-]{0,6}|\S*\d\S*")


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
    ids, fact_rows = find_sample_ids(grid, columns, gene_column, fact_rows, reading)
    if len(fact_rows) >= len(gene_rows) and not _are_named_like_genes(grid, gene_rows, gene_column):
        raise no_values(table.source)
    if len(ids) == 1 and (ids[0] in names.MEASURE or ids[0] in names.CT):
        titles, ids = [ids[0], *titles], [names.sample_of_file(path)]
    measured = choose_measure(ids)
    columns = columns[list(measured)]
    aside = np.setdiff1d(np.arange(grid.shape[1]), [gene_column, *columns])
    reading.note_names("Set aside as annotation, not samples", [grid.header[j] for j in aside])

    symbol = names.SYMBOL.find(grid.header[j] for j in aside)
    symbol_column = None if symbol is None else aside[symbol]
    sample_ids = list(measured.values())
    bare_genes, units = split_unit(grid.select(gene_rows).column(gene_column))
    titles = [*units, *titles]
    layout = Layout(
        gene_rows, gene_column, columns, sample_ids, fact_rows, gene_column, symbol_column, titles
    )
    matrix = extract(grid, layout, reading)
    matrix.genes = bare_genes
    matrix.from_array = any(re.search(r"(?i)\.cel\b|\.chp\b|signal", name) for name in ids)
    reading.note_names("Kept as facts about the samples, not genes", matrix.facts.columns)
    return matrix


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
