"""Rows of a file as numbers, with the text of the cells that may be more than numbers."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from panelplan.readers import limits
from panelplan.readers.table.files import count_byte
from panelplan.readers.table.numbers import DECIMAL_MARKS, Kind, guess_decimal, parse
from panelplan.readers.table.text import Batch, Chunk

# Numbers keep their spelling ("007") wherever IDs and labels can be: in all of a small
# table, and in the top rows and outer columns of a large one.
_SPELLED_CELLS = 400_000
_SPELLED_FIRST, _SPELLED_LAST = 6, 3
_COMPILED_CELLS = 3_000_000  # fewer are parsed in less time than Numba takes to load
_THREADS = min(os.cpu_count() or 1, 4)


@dataclass(frozen=True)
class Block:
    numbers: np.ndarray  # rows x columns
    kinds: np.ndarray
    spelled: np.ndarray  # the cells in `texts`, as sorted positions in the flattened block
    texts: pa.StringArray


class BlockParser:
    """Parses the rows of one file. Its top settles the decimal mark and the text columns."""

    def __init__(self, source: str, decimal: str | None, expected_rows: int) -> None:
        self._expected_rows = expected_rows
        self.decimal = decimal
        self._source = source
        self._is_text = np.zeros(0, bool)

    def blocks(self, pieces: Iterable[Batch | Chunk]) -> Iterator[Block]:
        pieces, n_cells = iter(pieces), 0
        for piece in pieces:
            batch = piece.split() if isinstance(piece, Chunk) else piece
            if not n_cells:
                self.decimal = self.decimal or _decimal_of(batch)
            block = self._by_cell(batch, spell_all=True)
            yield block
            if (n_cells := n_cells + block.kinds.size) > _SPELLED_CELLS:
                has_text = (block.kinds[-50:] >= Kind.UNDETECTED).any(axis=0)
                self._is_text = has_text | _is_outer(block.kinds.shape[1])
                yield from self._bulk(pieces)

    def _bulk(self, pieces: Iterator[Batch | Chunk]) -> Iterator[Block]:
        is_large = self._expected_rows * len(self._is_text) > _COMPILED_CELLS

        def parse_piece(piece: Batch | Chunk) -> Block:
            if isinstance(piece, Batch):
                return self._by_cell(piece, spell_all=False)
            block = self._compiled(piece) if is_large else None
            return block or self._by_cell(piece.split(), spell_all=False)

        # Executor.map would read the whole file ahead.
        with ThreadPoolExecutor(_THREADS) as pool:
            pending: deque[Future[Block]] = deque()
            for piece in pieces:
                pending.append(pool.submit(parse_piece, piece))
                if len(pending) > _THREADS:
                    yield pending.popleft().result()
            yield from (future.result() for future in pending)

    @property
    def _mark(self) -> str:
        return DECIMAL_MARKS[self.decimal or "point"]

    def _by_cell(self, batch: Batch, *, spell_all: bool) -> Block:
        """Any rows, whatever they hold."""
        width = int(batch.lengths.max())
        limits.check_values(self._source, len(batch.lengths) * width)
        present = np.arange(width) < batch.lengths[:, None]
        row_starts = np.cumsum(batch.lengths) - batch.lengths
        numbers, kinds = np.full(present.shape, np.nan), np.zeros(present.shape, np.uint8)
        numbers[present], kinds[present] = parse(batch.cells, self._mark, likely_text=row_starts)
        spelled = (kinds > Kind.BLANK) & ((kinds != Kind.NUMBER) | _is_outer(width) | spell_all)
        return Block(numbers, kinds, np.flatnonzero(spelled), batch.cells.filter(spelled[present]))

    def _compiled(self, chunk: Chunk) -> Block | None:
        """Several times as fast, for rows that are like those above; None for any others."""
        from panelplan.readers.table.plain_rows import scan

        data = np.frombuffer(chunk.data, np.uint8)
        shape = count_byte(chunk.data, b"\n"), len(self._is_text)
        if not chunk.quoted or (size := shape[0] * shape[1]) > len(data):
            return None
        numbers, kinds, text = np.empty(shape), np.empty(shape, np.uint8), np.empty_like(data)
        ends, places = np.zeros(size + 1, np.int32), np.empty(size, np.int64)
        marks = ord(chunk.delimiter), ord(self._mark)
        n_texts = scan(data, *marks, self._is_text, numbers, kinds, text, ends, places)
        if n_texts < 0:
            return None
        places = places[:n_texts]
        cells = pa.StringArray.from_buffers(n_texts, pa.py_buffer(ends), pa.py_buffer(text))
        is_text = self._is_text[places % shape[1]]
        first = np.flatnonzero(places % shape[1] == 0)
        numbers.flat[places], kinds.flat[places] = parse(cells, self._mark, likely_text=first)
        found = kinds.flat[places]
        spelled = (found > Kind.BLANK) & (is_text | (found != Kind.NUMBER))
        return Block(numbers, kinds, places[spelled], cells.filter(spelled))


def _is_outer(width: int) -> np.ndarray:
    columns = np.arange(width)
    return (columns < _SPELLED_FIRST) | (columns >= width - _SPELLED_LAST)


def _decimal_of(batch: Batch) -> str | None:
    """Judged without the first row and column, which hold names."""
    row_starts = np.cumsum(batch.lengths) - batch.lengths
    voters = np.delete(np.arange(len(batch.cells)), row_starts)[batch.lengths[0] - 1 :]
    if len(voters) > 20_000:
        voters = np.random.default_rng(0).choice(voters, 20_000)
    return guess_decimal(batch.cells.take(voters))
