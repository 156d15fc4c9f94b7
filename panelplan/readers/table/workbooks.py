"""Excel and Parquet files as grids.

In an xlsx file, a few cells over 1,000 rows or columns from the table are set aside, and a count in
the format of a date is read as the count.
"""

import datetime
import io
import zipfile
import zlib
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from python_calamine import CalamineError, CalamineWorkbook

from panelplan.errors import InputError
from panelplan.readers import limits
from panelplan.readers.table.files import File
from panelplan.readers.table.grid import Grid, build_grid
from panelplan.readers.table.numbers import DECIMAL_MARKS, Kind, guess_decimal
from panelplan.readers.table.text import Batch
from panelplan.readers.table.xlsx import day_zero, without_stray_cells

WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
PARQUET_SIGNATURE = b"PAR1"
_BATCH_CELLS = 2**21


def read_worksheets(file: File, decimal: str | None) -> tuple[dict[str, Grid], list[str]]:
    """The worksheets that are not blank, by name, and the stray cells that were not read."""
    grids = {}
    try:
        data, strays = without_stray_cells(file.read())
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            source = f"{file.name} ({name})" if len(book.sheet_names) > 1 else file.name
            limits.check_values(source, sheet.total_height * sheet.total_width)
            rows = sheet.to_python(skip_empty_area=False)
            if grid := _worksheet_grid(source, rows, decimal):
                if _restore_counts(grid, rows, data):
                    grid = _worksheet_grid(source, rows, decimal) or grid
                grids[name] = grid
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{file.name} cannot be opened as a workbook: it is damaged or has a password. "
            "Save it again as .xlsx or CSV, without a password."
        ) from error
    return grids, strays


def _worksheet_grid(source: str, rows: list[list], decimal: str | None) -> Grid | None:
    if not rows or not rows[0]:
        return None
    # Only numbers stored as text have a decimal mark of their own.
    typed = [cell for row in rows[1:200] for cell in row[1:] if isinstance(cell, str)]
    decimal = decimal or guess_decimal(typed) or _mark_of_doubtful(typed)
    mark = DECIMAL_MARKS[decimal or "point"]
    step = _BATCH_CELLS // len(rows[0])
    chunks = (rows[start : start + step] for start in range(0, len(rows), step))
    batches = (
        Batch(
            pa.array([_spell(cell, mark) for row in chunk for cell in row], pa.string()),
            np.full(len(chunk), len(rows[0])),
        )
        for chunk in chunks
    )
    grid = build_grid(source, batches, decimal or "point")
    if grid:
        grid.cells.decimal = decimal
    return grid


def _restore_counts(grid: Grid, rows: list[list], workbook: bytes) -> bool:
    """Turn back the counts that were given a date's format, and say whether there were any.

    Among fractions a date may be a value such as 1.5 that Excel took for 1 May, which is lost.
    """
    is_number, numbers = grid.kinds == Kind.NUMBER, grid.numbers()
    in_row, in_column = is_number.mean(axis=1) >= 0.5, is_number.mean(axis=0) >= 0.5
    among_numbers = (grid.kinds == Kind.TEXT) & in_row[:, None] & in_column
    among_numbers[0] = among_numbers[:, 0] = False
    dates = [(i, j) for i, j in np.argwhere(among_numbers) if type(rows[i][j]) is datetime.date]
    if not dates or (numbers[is_number] % 1).any() or not (zero := day_zero(workbook)):
        return False
    for i, j in dates:
        # Excel counts a 29 February 1900 that never was.
        rows[i][j] = (rows[i][j] - zero).days - (rows[i][j] < datetime.date(1900, 3, 1))
    return True


def _mark_of_doubtful(typed: list[str]) -> str | None:
    """A point is taken as Excel's own decimal mark; 1,234 typed as text stays open."""
    return guess_decimal([cell for cell in typed if "." not in cell])


def _spell(cell: object, mark: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", mark)
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell)


def read_parquet(file: File) -> Grid | None:
    try:
        parquet = pyarrow.parquet.ParquetFile(io.BytesIO(file.read()))
        limits.check_values(file.name, parquet.metadata.num_rows * parquet.metadata.num_columns)
        return build_grid(
            file.name, _parquet_batches(parquet), "point", parquet.metadata.num_rows + 1
        )
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{file.name} is a damaged Parquet file, or not a flat table. Export it again."
        ) from error


def _parquet_batches(parquet: pyarrow.parquet.ParquetFile) -> Iterator[Batch]:
    schema = parquet.schema_arrow
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    names = sorted(schema.names, key=lambda name: name not in index)  # pandas puts it last
    header = ["" if name.startswith("__index_level_") else name for name in names]
    yield Batch(pa.array(header, pa.string()), np.array([len(names)]))
    for batch in parquet.iter_batches(max(_BATCH_CELLS // len(names), 100)):
        cells = pa.concat_arrays([pc.cast(batch[name], pa.string()) for name in names])
        by_row = np.arange(len(cells)).reshape(len(names), -1).T.ravel()
        yield Batch(cells.take(by_row).fill_null(""), np.full(len(batch), len(names)))
