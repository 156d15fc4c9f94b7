"""What calamine does not tell of an xlsx workbook."""

import datetime
import io
import re
import zipfile
from itertools import pairwise

EXCEL_DAY_ZERO = datetime.date(1899, 12, 30)

_LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')
_GAP = 1000  # empty rows or columns between a table and a stray cell
_MOST_STRAYS = 100


def day_zero(workbook: bytes) -> datetime.date | None:
    """The date that the number 0 is shown as, or None for another kind of workbook."""
    if not zipfile.is_zipfile(io.BytesIO(workbook)):
        return None
    archive = zipfile.ZipFile(io.BytesIO(workbook))
    if "xl/workbook.xml" not in archive.namelist():
        return None
    from_1904 = re.search(rb'date1904="(1|true)"', archive.read("xl/workbook.xml"))
    return datetime.date(1904, 1, 1) if from_1904 else EXCEL_DAY_ZERO


def without_stray_cells(workbook: bytes) -> tuple[bytes, list[str]]:
    """The workbook without the few cells that lie far from its tables, and their addresses.

    calamine holds every cell up to the last, so one in row 1,048,576 would take gigabytes.
    """
    if not workbook.startswith(b"PK"):
        return workbook, []
    archive = zipfile.ZipFile(io.BytesIO(workbook))
    cleaned, strays = {}, []
    for entry in archive.infolist():
        if entry.filename.startswith("xl/worksheets/") and _is_mostly_empty(archive, entry):
            xml = archive.read(entry)
            if 0 < len(found := _stray_cells(xml)) <= _MOST_STRAYS:
                cleaned[entry.filename] = re.sub(
                    rb'(?s)<c r="(?:%b)".*?</c>' % b"|".join(found), b"", xml
                )
                strays += [address.decode() for address in found]
    if not cleaned:
        return workbook, []
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, cleaned.get(name) or archive.read(name))
    return buffer.getvalue(), strays


def _is_mostly_empty(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bool:
    """A filled cell takes over ten bytes."""
    with archive.open(entry) as stream:
        last = _LAST_CELL.search(stream.read(4096))
    return last is not None and 10 * _column_number(last[1]) * int(last[2]) > entry.file_size


def _stray_cells(xml: bytes) -> list[bytes]:
    cells = _FILLED_CELL.findall(xml)
    columns = {letters: _column_number(letters) for letters in {cell[0] for cell in cells}}
    last_column = _last_before_gap(set(columns.values()))
    last_row = _last_before_gap({int(cell[1]) for cell in cells})
    return [a + b for a, b in cells if columns[a] > last_column or int(b) > last_row]


def _last_before_gap(numbers: set[int]) -> int:
    gaps = (number for number, following in pairwise(sorted(numbers)) if following > number + _GAP)
    return next(gaps, max(numbers, default=0))


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**i for i, letter in enumerate(reversed(letters)))
