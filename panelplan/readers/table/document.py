"""An unpacked file as text, and as grids."""

import re
from functools import cached_property
from typing import IO

from panelplan.readers import limits
from panelplan.readers.table import workbooks
from panelplan.readers.table.files import File
from panelplan.readers.table.grid import Grid, build_grid
from panelplan.readers.table.text import chunks, first_lines, open_text, sniff_delimiter

_SPARE_LINES = 200  # for titles, annotation and clinical columns beside the samples


class Document:
    def __init__(self, file: File, decimal: str | None) -> None:
        self.file = file
        self._decimal = decimal
        self.is_workbook = file.excerpt.startswith(workbooks.WORKBOOK_SIGNATURES)
        self.is_text = not (
            self.is_workbook or file.excerpt.startswith(workbooks.PARQUET_SIGNATURE)
        )

    def open(self) -> IO[str]:
        return open_text(self.file)

    @cached_property
    def lines(self) -> list[str]:
        """The first lines of a text file."""
        if not self.is_text:
            return []
        with self.open() as stream:
            return first_lines(stream)

    @property
    def start(self) -> str:
        return "".join(self.lines[:5])

    def grids(self, delimiter: str | None = None) -> dict[str, Grid]:
        """The worksheets that are not blank, by name. The one grid of another file is under ""."""
        if self.is_workbook:
            return workbooks.read_worksheets(self.file, self._decimal)
        grid = self._delimited(delimiter) if self.is_text else workbooks.read_parquet(self.file)
        return {"": grid} if grid else {}

    def _delimited(self, delimiter: str | None) -> Grid | None:
        delimiter = delimiter or sniff_delimiter(self.lines)
        _check_size(self.file, self.lines, delimiter)
        with self.open() as stream:
            rows = chunks(self.file.name, stream, delimiter, quoted=True)
            return build_grid(self.file.name, rows, self._decimal, self.file.n_lines + 1)


def _check_size(file: File, lines: list[str], delimiter: str) -> None:
    """Refuse an oversized table from its line count and width, before it is parsed."""
    if not lines or delimiter == " ":
        return
    widths = sorted(line.count(delimiter) for line in lines)
    width = widths[len(widths) // 2]
    limits.check_values(file.name, (file.n_lines - _SPARE_LINES) * width)
    if not re.search(r"(?i)call|detection|signal|\t\t", "".join(lines[:20])):
        limits.check_samples(file.name, min(file.n_lines, width) - _SPARE_LINES)
