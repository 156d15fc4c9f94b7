"""Find the table in a file: below the titles and comments, and without empty rows."""

import numpy as np

from panelplan.readers.names import ID_NAME, matching
from panelplan.readers.table.grid import Grid
from panelplan.readers.table.numbers import Kind

_COMMENT = r"^([#!]|\* |//)"
_MOST_TITLES = 100
_FOOT = 10  # rows at the end of a table, where footnotes are


def find_table(grid: Grid) -> Grid:
    """The header row and the rows below it."""
    filled = grid.kinds > Kind.BLANK
    first_column = int(filled.any(axis=0).argmax())
    starts = grid.column(first_column)
    is_comment = np.zeros(len(starts), bool)
    if comments := set(matching(_COMMENT, starts)):
        is_comment[:] = [start in comments for start in starts]
    # Some programs write the header as the last comment, as in "#SampleID".
    for row in np.flatnonzero(is_comment[:-1] & ~is_comment[1:]):
        is_comment[row] = starts[row] not in ID_NAME or filled[row].sum() < 2
    content = filled.any(axis=1) & ~is_comment
    top = _header_row(grid, np.flatnonzero(content if content.any() else filled.any(axis=1))[:1000])
    # Below the header, "#1" followed by values is an ID and not a comment.
    widths = filled.sum(axis=1, dtype=np.int32)
    for row in np.flatnonzero(is_comment & (widths > 1) & (2 * widths > widths[top])):
        content[row] = not starts[row].startswith(("# ", "#!"))
    body = np.flatnonzero(content)
    body = body[body > top]
    if _is_one_field_short(grid, top, body):
        grid.cells.shift_right(grid.rows[top])
    table = grid.select(np.append(top, body))
    return table.select(slice(None), np.flatnonzero((table.kinds > Kind.BLANK).any(axis=0)))


def _header_row(grid: Grid, rows: np.ndarray) -> int:
    """The first row that spans most of the columns which the table uses."""
    filled = grid.kinds[rows] > Kind.BLANK
    widths = filled.sum(axis=1)
    usual = np.quantile(widths[widths > 1], 0.75, method="lower") if widths.max() > 1 else 1
    needed = max(2, min(usual - 1, 0.7 * usual))
    for i, row in enumerate(rows):
        if widths[i] >= needed and not _is_title(grid, rows[i:], widths[i:]):
            return int(row)
        if usual == 2 and widths[i] == 1 and not _is_header(grid, rows[i + 1 :]):
            return int(row)  # R leaves the row names of a single column unnamed
    return int(rows[0])


def _is_title(grid: Grid, rows: np.ndarray, widths: np.ndarray) -> bool:
    """Whether the first of these rows is a line such as "Date, 1 May" above a narrow table."""
    if grid.cell(rows[0], 0) in ID_NAME:
        return False
    return any(
        widths[i] >= widths[0] and widths[0] <= 3 and grid.cell(rows[i], 0) in ID_NAME
        for i in range(1, min(len(rows), 10))
    )


def _is_header(grid: Grid, rows: np.ndarray) -> bool:
    """Whether the first of these rows is anything but a record of a two-column table."""
    if not len(rows):
        return False
    filled = np.flatnonzero(grid.kinds[rows[0]] > Kind.BLANK)
    column = grid.select(rows).column(filled[-1])
    is_number = grid.kinds[rows[0], filled[-1]] == Kind.NUMBER
    return len(filled) != 2 or not (is_number or column.count(column[0]) > 1)


def _is_one_field_short(grid: Grid, top: int, body: np.ndarray) -> bool:
    """R's write.table gives the column of row names no header field."""
    header = grid.kinds[top]
    end = np.flatnonzero(header > Kind.BLANK)[-1] + 1
    if not len(body) or end == len(header) or header[0] <= Kind.BLANK:
        return False
    if (grid.kinds[body, end] > Kind.BLANK).mean() <= 0.5:
        return False
    if grid.cell(top, 0) not in ID_NAME:
        return True
    # The first name is that of IDs: either R numbered the rows, or the last column is nameless.
    second = grid.select(body).column(1)
    is_text = (grid.kinds[body, 1] == Kind.TEXT).mean() > 0.9
    return bool(header[end] == Kind.ABSENT and is_text and len(set(second)) > 0.7 * len(body))


def words_around(grid: Grid, table: Grid) -> str:
    """The titles, comments and footnotes of a table in a grid, and its corner, a cell a line."""
    is_outside = ~np.isin(grid.rows, table.rows)
    is_outside[-_FOOT:] |= (grid.kinds[-_FOOT:] > Kind.BLANK).sum(axis=1) == 1
    rows = np.flatnonzero(is_outside)[:_MOST_TITLES]
    cells = [cell for i in rows for cell in grid.select([i], slice(30)).row(0)]
    return "\n".join(cell for cell in (*cells, table.cell(0, 0)) if cell)


def lines_outside(grid: Grid, table: Grid) -> list[str]:
    """The first text in each row of a grid that is neither empty nor part of its table."""
    outside = grid.select(np.flatnonzero(~np.isin(grid.rows, table.rows)))
    filled = outside.kinds > Kind.BLANK
    rows = np.flatnonzero(filled.any(axis=1))
    texts = grid.cells.text(outside.rows[rows], outside.columns[filled[rows].argmax(axis=1)])
    return [text[:200] for text in texts]
