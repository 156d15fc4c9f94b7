"""A table of any origin, held as numbers with its text beside them."""

import mmap
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from panelplan.readers import limits
from panelplan.readers.table.blocks import BlockParser
from panelplan.readers.table.numbers import Kind
from panelplan.readers.table.text import Batch, Chunk

Positions = Sequence[int] | np.ndarray

_ROW_STRIDE = 2**32
_UNTIDY = r"^ | $|[^ -~]"
_INVISIBLE = re.compile("[\0\u00ad\u200b\u200e\u200f\u2060\ufeff]")


@dataclass
class Cells:
    numbers: np.ndarray
    kinds: np.ndarray
    keys: np.ndarray  # sorted places of the cells in `texts`: row * _ROW_STRIDE + column
    texts: pa.StringArray
    decimal: str | None  # None if the file leaves it open

    def text(self, rows: np.ndarray, columns: np.ndarray) -> list[str]:
        wanted = rows * _ROW_STRIDE + columns
        found = np.searchsorted(self.keys, wanted).clip(max=len(self.keys) - 1)
        spelled = self.keys[found] == wanted
        stored = self.texts.take(found)
        texts = stored.to_numpy(zero_copy_only=False).tolist()
        for i in np.flatnonzero(pc.match_substring_regex(stored, _UNTIDY)):
            texts[i] = _as_it_looks(texts[i])
        for i in np.flatnonzero(~spelled):
            number = self.numbers[rows[i], columns[i]]
            texts[i] = "" if np.isnan(number) else f"{number:.15g}"
        return texts

    def shift_right(self, row: int) -> None:
        """Move a row one cell to the right, into its empty last cell."""
        self.numbers[row] = np.roll(self.numbers[row], 1)
        self.kinds[row] = np.roll(self.kinds[row], 1)
        self.kinds[row, 0] = Kind.BLANK
        self.keys[self.keys // _ROW_STRIDE == row] += 1


@dataclass(frozen=True, eq=False)
class Grid:
    """A selection of a file's rows and columns, perhaps transposed."""

    source: str
    cells: Cells
    rows: np.ndarray
    columns: np.ndarray
    transposed: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def T(self) -> "Grid":
        return replace(self, rows=self.columns, columns=self.rows, transposed=not self.transposed)

    @cached_property
    def kinds(self) -> np.ndarray:
        return self._take(self.cells.kinds)

    @cached_property
    def header(self) -> list[str]:
        return self.row(0)

    def numbers(self) -> np.ndarray:
        return self._take(self.cells.numbers)

    def select(self, rows: Positions | slice, columns: Positions | slice = slice(None)) -> "Grid":
        return replace(self, rows=self.rows[rows], columns=self.columns[columns])

    def row(self, i: int) -> list[str]:
        places = (np.full(len(self.columns), self.rows[i]), self.columns)
        return self.cells.text(*(places[::-1] if self.transposed else places))

    def column(self, j: int) -> list[str]:
        return self.T.row(j)

    def cell(self, i: int, j: int) -> str:
        return self.select([i], [j]).row(0)[0]

    def matching(self, pattern: str) -> list[str]:
        """The text of each cell in which RE2 finds a pattern. Numbers may be passed over."""
        found = np.flatnonzero(pc.match_substring_regex(self.cells.texts, pattern))
        places = np.divmod(self.cells.keys[found], _ROW_STRIDE)
        rows, columns = places[::-1] if self.transposed else places
        is_own = np.isin(rows, self.rows) & np.isin(columns, self.columns)
        return self.cells.texts.take(found[is_own]).to_pylist()

    def place(self, i: int, j: int) -> str:
        """Where a cell is in the file, for messages."""
        row, column = self.rows[i] + 1, self.columns[j] + 1
        return f"row {column}, column {row}" if self.transposed else f"row {row}, column {column}"

    def frame(self) -> pd.DataFrame:
        """The rows under the header, as text."""
        columns = [self.column(j)[1:] for j in range(self.shape[1])]
        return pd.DataFrame(dict(zip(unique_names(self.header), columns, strict=True)), dtype=str)

    def _take(self, array: np.ndarray) -> np.ndarray:
        if self.transposed:
            return self.T._take(array).T
        rows, columns = _as_slice(self.rows), _as_slice(self.columns)
        if isinstance(rows, slice) or isinstance(columns, slice):
            return array[rows, columns]
        return array[np.ix_(rows, columns)]


def _as_it_looks(text: str) -> str:
    """IDs and labels that look the same are the same."""
    if text.startswith(' "') and text.endswith('"'):  # a quoted cell after ", "
        text = text[2:-1]
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).replace("\u00a0", " ").strip()


def unique_names(names: Iterable[str]) -> list[str]:
    """Column names with blanks filled in and repeats numbered."""
    unique: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        name = name or f"column {position}"
        unique[f"{name} ({position})" if name in unique else name] = None
    return list(unique)


def build_grid(
    source: str, pieces: Iterable[Batch | Chunk], decimal: str | None, expected_rows: int = 0
) -> Grid | None:
    """The grid of these rows, or None if all are blank."""
    parser = BlockParser(source, decimal, expected_rows)
    numbers, kinds = np.empty((0, 0)), np.empty((0, 0), np.uint8)
    keys, texts, start = [], [], 0
    for block in parser.blocks(pieces):
        n_rows, width = block.kinds.shape
        end = start + n_rows
        if end > len(kinds) or width > kinds.shape[1]:
            room = expected_rows if end <= expected_rows else 2 * end
            shape = room, max(width, kinds.shape[1])
            limits.check_values(source, (max(end, expected_rows) - 2) * (shape[1] - 1))
            numbers = _enlarged(numbers[:start], shape, np.nan)
            kinds = _enlarged(kinds[:start], shape, Kind.ABSENT)
        numbers[start:end, :width], numbers[start:end, width:] = block.numbers, np.nan
        kinds[start:end, :width], kinds[start:end, width:] = block.kinds, Kind.ABSENT
        keys.append((start + block.spelled // width) * _ROW_STRIDE + block.spelled % width)
        texts.append(block.texts)
        start = end
    if not sum(map(len, keys)):
        return None
    cells = Cells(numbers, kinds, np.concatenate(keys), pa.concat_arrays(texts), parser.decimal)
    return Grid(source, cells, np.arange(start), np.arange(kinds.shape[1]))


def _enlarged(array: np.ndarray, shape: tuple[int, int], padding: float | np.uint8) -> np.ndarray:
    """The new rows are left unwritten, so that they take no memory until they are used."""
    # np.empty asks for huge pages, which a virtual machine takes longer to supply than we to parse.
    memory = mmap.mmap(-1, shape[0] * shape[1] * array.itemsize, access=mmap.ACCESS_COPY)
    larger = np.ndarray(shape, array.dtype, memory)
    n_rows, width = array.shape
    larger[:n_rows, :width], larger[:n_rows, width:] = array, padding
    return larger


def _as_slice(positions: np.ndarray) -> np.ndarray | slice:
    """A slice where the positions allow it, since that selects without copying."""
    if len(positions) and (np.diff(positions) == 1).all():
        return slice(positions[0], positions[-1] + 1)
    return positions
