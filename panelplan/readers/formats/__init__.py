"""Tell a file's format by its content, and read it.

A module here that lists `FORMATS` is found and tried. A table that none of them claims is read
as a long table, or handed on to be sorted into values, sample sheets and annotations.
"""

import importlib
import pkgutil
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations
from pathlib import PurePosixPath

from panelplan.errors import AmbiguousInput, InputError
from panelplan.readers.formats.long_table import read_long_table
from panelplan.readers.parts import Format, Matrix, Part, Reading
from panelplan.readers.table.document import Document
from panelplan.readers.table.files import File
from panelplan.readers.table.grid import Grid
from panelplan.readers.table.header import find_table, lines_outside, words_around


@dataclass(frozen=True, eq=False)
class Table:
    """A table in no particular format: a matrix, a sample sheet or an annotation."""

    grid: Grid
    path: PurePosixPath
    worksheet: str  # "" unless the workbook has several
    optional: bool
    titles: list[str]  # the lines above it, its corner, and the names of its worksheet and file
    other_lines: list[str]  # the starts of the titles and comments, which are no part of it
    barred: bool = False  # from being values, since another worksheet was named


@cache
def _formats() -> list[Format]:
    modules = (f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__))
    return [f for name in modules for f in getattr(importlib.import_module(name), "FORMATS", ())]


def without_side_files(files: list[File], reading: Reading) -> list[File]:
    """The files, less the logs and the like that a program writes beside its values."""
    paths = {file.path for file in files}
    tests = [each.is_side_file for each in _formats() if each.is_side_file]
    side = {path for path in paths if any(test(path, paths) for test in tests)}
    if side == paths:
        return files
    reading.set_aside("Files passed over, as they hold no counts of genes", sorted(map(str, side)))
    return [file for file in files if file.path not in side]


def settle(parts: list[Part], reading: Reading) -> list[Part]:
    for each in _formats():
        parts = each.settle(parts, reading) if each.settle else parts
    return parts


def read_file(file: File, reading: Reading, *, expression: bool) -> list[Part | Table]:
    """The file's contents. Unless it may hold `expression`, no table is taken for values."""
    document = Document(file, reading.options["decimal"])
    signed = next((f for f in _formats() if f.start and f.start.match(document.start)), Format())
    if signed.read_text:
        return [*signed.read_text(document, reading)]
    grids = document.grids(signed.delimiter)
    reading.set_aside(f"Cells far from the tables of {file.name}, set aside", document.stray_cells)
    if not grids and not file.bundled:
        raise InputError(f"{file.name} is empty. Save or download it again.")
    formats = [each for each in _formats() if expression or each.gives_sheets]
    sheets = _Worksheets(file, grids, formats, reading, expression)
    return sheets.read_workbook() if document.is_workbook and grids else [*map(sheets.read, grids)]


@dataclass(frozen=True)
class _Worksheets:
    """The grids of one file."""

    file: File
    grids: dict[str, Grid]
    formats: list[Format]
    reading: Reading
    expression: bool

    def read_workbook(self) -> list[Part | Table]:
        names = every = list(self.grids)
        if self.expression and self.reading.options["worksheet"]:
            named = self.reading.chosen("worksheet", every)
            self.reading.decide("worksheet", every[named or 0], every)
            names = every if named is None else [every[named]]
        others = [replace(self._table(n), barred=True) for n in every if n not in names]
        offered = {name: self.grids[name] for name in names}
        for read in (each.read_workbook for each in self.formats if each.read_workbook):
            if parts := read(offered, self.file.path, self.reading):
                return [*parts, *others]
        contents = {name: self.read(name) for name in names}
        matrices = {name: item for name, item in contents.items() if isinstance(item, Matrix)}
        if any(_are_rivals(*pair) for pair in combinations(matrices.values(), 2)):
            raise which_worksheet(self.file.name, list(matrices))
        return [*contents.values(), *others]

    def read(self, name: str) -> Part | Table:
        grid, path, reading = self.grids[name], self.file.path, self.reading
        for each in self.formats:
            if each.read_grid and (part := each.read_grid(grid, path, reading)):
                return part
        table = self._table(name)
        for each in self.formats:
            if each.read_table and (part := each.read_table(table.grid, path, reading)):
                return part
        return (self.expression and read_long_table(grid, path, reading)) or table

    def _table(self, name: str) -> Table:
        table, path, several = find_table(self.grids[name]), self.file.path, len(self.grids) > 1
        return Table(
            table,
            path,
            worksheet=name if several else "",
            optional=self.file.bundled or several,
            titles=[words_around(self.grids[name], table), name, path.stem],
            other_lines=lines_outside(self.grids[name], table),
        )


def which_worksheet(source: str, worksheets: list[str]) -> AmbiguousInput:
    question = f"Which worksheet of {source} holds the expression values?"
    return AmbiguousInput(question, option="worksheet", choices=worksheets)


def _are_rivals(first: Matrix, second: Matrix) -> bool:
    """Whether two matrices are the same measurements, such as raw and normalised."""
    pairs = (first.genes, second.genes), (list(first.facts.index), list(second.facts.index))
    return all(2 * len(set(a) & set(b)) > min(len(a), len(b)) for a, b in pairs)
