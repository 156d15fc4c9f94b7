"""Tell a file's format by its content, and read it.

A module here that lists `FORMATS` is found and tried. A table that none of them claims is read
as a long table, or handed on to be sorted into values, sample sheets and annotations.
"""

import importlib
import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath

from panelplan.errors import InputError
from panelplan.readers.formats.long_table import read_long_table
from panelplan.readers.parts import Format, Part, Reading
from panelplan.readers.table.document import Document
from panelplan.readers.table.files import File
from panelplan.readers.table.grid import Grid
from panelplan.readers.table.header import find_table, words_around


@dataclass(frozen=True, eq=False)
class Table:
    """A table in no particular format: a matrix, a sample sheet or an annotation."""

    grid: Grid
    path: PurePosixPath
    worksheet: str  # "" unless the workbook has several
    optional: bool
    titles: list[str]  # the lines above it, its corner, and the names of its worksheet and file


@cache
def _formats() -> list[Format]:
    modules = (f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__))
    return [f for name in modules for f in getattr(importlib.import_module(name), "FORMATS", ())]


def read_file(file: File, reading: Reading, *, expression: bool) -> list[Part | Table]:
    """The file's contents. Unless it may hold `expression`, no table is taken for values."""
    document = Document(file, reading.options["decimal"])
    formats = [each for each in _formats() if expression or each.gives_sheets]
    signed = next((f for f in _formats() if f.start and f.start.match(document.start)), Format())
    if signed.read_text:
        return [*signed.read_text(document, reading)]
    grids = document.grids(signed.delimiter)
    reading.set_aside(f"Cells far from the tables of {file.name}, set aside", document.stray_cells)
    if not grids and not file.bundled:
        raise InputError(f"{file.name} is empty. Save or download it again.")
    for each in formats if document.is_workbook else ():
        if each.read_workbook and (parts := each.read_workbook(grids, file.path, reading)):
            return [*parts]
    return [
        _read_grid(grid, file, name, len(grids) > 1, formats, reading, expression)
        for name, grid in grids.items()
    ]


def _read_grid(
    grid: Grid,
    file: File,
    worksheet: str,
    several: bool,
    formats: Sequence[Format],
    reading: Reading,
    expression: bool,
) -> Part | Table:
    for each in formats:
        if each.read_grid and (part := each.read_grid(grid, file.path, reading)):
            return part
    if expression and (part := read_long_table(grid, file.path, reading)):
        return part
    table = find_table(grid)
    for each in formats:
        if each.read_table and (part := each.read_table(table, file.path, reading)):
            return part
    titles = [words_around(grid, table), worksheet, file.path.stem]
    return Table(table, file.path, worksheet * several, file.bundled or several, titles)
