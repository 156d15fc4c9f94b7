"""An unpacked file as text, and as grids."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import IO

from panelplan.readers import limits
from panelplan.readers.table import workbooks
from panelplan.readers.table.files import File
from panelplan.readers.table.grid import Grid, build_grid
from panelplan.readers.table.text import chunks, not_utf8, sniff_delimiter, text_encoding
from panelplan.readers.table.unsupported import refuse_by_signature

_SPARE_LINES = 200  # for titles, annotation and clinical columns beside the samples
_TOP_CHARACTERS = 2**13


class Document:
    def __init__(self, file: File, decimal: str | None) -> None:
        refuse_by_signature(file.name, file.head)
        self.file = file
        self.is_workbook = file.head.startswith(workbooks.WORKBOOK_SIGNATURES)
        self.stray_cells: list[str] = []  # of a workbook, far from its tables and not read
        self._is_text = not (self.is_workbook or file.head.startswith(workbooks.PARQUET_SIGNATURE))
        self._encoding = text_encoding(file) if self._is_text else None
        self._decimal = decimal

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        try:
            with io.TextIOWrapper(self.file.open(), self._encoding) as stream:
                yield stream
        except UnicodeError as error:
            raise not_utf8(self.file) from error

    @cached_property
    def start(self) -> str:
        """The top of a text file."""
        if not self._is_text:
            return ""
        with self.open() as stream:
            return stream.read(_TOP_CHARACTERS).removeprefix("\ufeff")

    def grids(self, delimiter: str | None = None) -> dict[str, Grid]:
        """The worksheets that are not blank, by name. The one grid of another file is under ""."""
        if self.is_workbook:
            grids, self.stray_cells = workbooks.read_worksheets(self.file, self._decimal)
            return grids
        grid = self._delimited(delimiter) if self._is_text else workbooks.read_parquet(self.file)
        return {"": grid} if grid else {}

    def _delimited(self, delimiter: str | None) -> Grid | None:
        with self.open() as stream:
            header = next((line for line in stream if line[0] not in "#*\n"), "")
            lines = [header, *stream.readlines(_TOP_CHARACTERS)]
            delimiter = delimiter or sniff_delimiter(lines)
            _check_size(self.file, lines, delimiter)
            stream.seek(0)
            rows = chunks(self.file.name, stream, delimiter, quoted=True)
            return build_grid(self.file.name, rows, self._decimal, self.file.n_lines + 1)


def _check_size(file: File, lines: list[str], delimiter: str) -> None:
    """Refuse an oversized table from its line count and width, before it is parsed."""
    if delimiter == " ":
        return
    widths = sorted(line.count(delimiter) for line in lines)
    width = widths[len(widths) // 2]
    limits.check_values(file.name, (file.n_lines - _SPARE_LINES) * width)
    if not re.search(r"(?i)call|detection|signal|\t\t", "".join(lines[:20])):
        limits.check_samples(file.name, min(file.n_lines, width) - _SPARE_LINES)
