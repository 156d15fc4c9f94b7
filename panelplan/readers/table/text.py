"""Delimited text in chunks of whole rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO

import chardet
import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from panelplan.errors import InputError
from panelplan.readers.table.files import File, count_byte
from panelplan.readers.table.unsupported import NoTable

_CHUNK_CHARACTERS = 2**22
# A table has few letters to judge by. A weaker guess stands only if its letters are Western.
_TRUSTED_CONFIDENCE = 0.1
_ROW_END = "\x1e"
_ROW_BREAK = f"\n{_ROW_END}\n"


@dataclass(frozen=True)
class Batch:
    """Whole rows of a table, as one flat array of text."""

    cells: pa.StringArray
    lengths: np.ndarray  # cells in each row


@dataclass(frozen=True)
class Chunk:
    """Whole rows of a table, as UTF-8 that is yet to be parsed."""

    source: str
    data: bytes
    delimiter: str
    quoted: bool

    def split(self) -> Batch:
        """Each cell goes on a line of its own, and the parser reads a single column.

        So rows may differ in length, and 60,000 columns cost no more than 60,000 rows.
        """
        data = self.data.replace(b"\n", _ROW_BREAK.encode()).replace(self.delimiter.encode(), b"\n")
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=["cell"], use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter,
                quote_char='"' if self.quoted else False,
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(column_types={"cell": pa.string()}, check_utf8=False),
        )
        cells = table["cell"].combine_chunks()
        is_end = pc.equal(cells, _ROW_END)
        lengths = np.diff(np.flatnonzero(is_end.to_numpy(zero_copy_only=False)), prepend=-1) - 1
        if (
            b"\n" in cells.buffers()[2].to_pybytes()
        ):  # in quoted cells, whose own text is now put back
            cells = pc.replace_substring(cells, _ROW_BREAK, _ROW_END)
            self._check_quotations(cells, lengths)
            cells = pc.replace_substring(cells, _ROW_END, " ")
            cells = pc.replace_substring(cells, "\n", self.delimiter)
        return Batch(cells.filter(pc.invert(is_end)), lengths)

    def _check_quotations(self, cells: pa.StringArray, lengths: np.ndarray) -> None:
        """An open quotation runs to the end, or over a line break and a row's separators."""
        breaks = pc.count_substring(cells, _ROW_END).to_numpy()
        separators = pc.count_substring(cells, "\n").to_numpy()
        is_open = (breaks > 0) & (separators >= max(lengths.max(initial=0) - 1, 2))
        is_open[-1] = lengths.sum() + len(lengths) < len(cells)
        if is_open.any():
            start = re.split(f"[\n{_ROW_END}]", cells[int(is_open.argmax())].as_py())[0]
            raise InputError(
                f"{self.source}: the quotation mark before '{start[:40]}' is never closed. "
                "Remove it or close it."
            )


def text_encoding(file: File) -> str:
    detector = chardet.UniversalDetector(encoding_era=chardet.EncodingEra.MODERN_WEB)
    block = b""
    for block in file.blocks():
        detector.feed(block)
        if detector.done:
            break
    guess = detector.close()
    encoding = guess["encoding"]
    if encoding is None:
        raise NoTable(f"{file.name} is no table. Give a text or Excel file of genes by samples.")
    if encoding in ("ascii", "utf-8"):
        return "utf-8"
    is_weak = guess["confidence"] < _TRUSTED_CONFIDENCE
    if is_weak and block.decode(encoding, "replace") != block.decode("cp1252", "replace"):
        raise not_utf8(file)
    return encoding


def not_utf8(file: File) -> InputError:
    return InputError(
        f"{file.name} is not UTF-8, and its accents or other letters could be read in several "
        "ways. Save it as UTF-8 (in Excel, as CSV UTF-8 or as a workbook)."
    )


def sniff_delimiter(lines: list[str]) -> str:
    """The separator of a table that starts with these lines."""
    text = "".join(lines).replace("\0", "")
    dialect = clevercsv.Sniffer().sniff(text, delimiters=["\t", ",", ";", "|", " "])
    return (dialect and dialect.delimiter) or "\t"  # none: the table has a single column


def chunks(source: str, stream: IO[str], delimiter: str, *, quoted: bool) -> Iterator[Chunk]:
    size = _CHUNK_CHARACTERS // 4  # the first chunk is parsed cell by cell, which is slower
    while text := stream.read(size):
        size = _CHUNK_CHARACTERS
        text = text.removeprefix("\ufeff") + stream.readline()
        if delimiter == " ":
            text = re.sub(r"(?m)^ +| +$|(?<= ) +", "", text)
        data = text.encode()
        if quoted and count_byte(data, b'"') % 2:
            data += _rest_of_quotation(stream).encode()
        yield Chunk(source, data if data.endswith(b"\n") else data + b"\n", delimiter, quoted)


def _rest_of_quotation(stream: IO[str]) -> str:
    rest = ""
    for line in islice(stream, 100):
        rest += line
        if line.count('"') % 2:
            break
    return rest
