"""NanoString RCC files and the exports of nSolver and the RCC Collector."""

import re
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from panelplan.errors import InputError
from panelplan.readers.matrix import Layout, extract
from panelplan.readers.names import Vocabulary, sample_of_file, words
from panelplan.readers.parts import Format, Matrix, Reading
from panelplan.readers.table.grid import Grid
from panelplan.readers.table.numbers import Kind

_CODE_CLASS = Vocabulary(r"code ?class|class name|probe class")
_GENE_CLASS = Vocabulary(r"endogenous\d?|housekeeping|invariant")
_RUN_FACTS = {"Date": "Run date", "CartridgeID": "Cartridge", "ScannerID": "Scanner"}


def control_rows(grid: Grid, ids: list[str], reading: Reading) -> set[int]:
    """The rows that a table's code class column, if it has one, says are no genes."""
    column = _CODE_CLASS.find(grid.header)
    if column is None:
        return set()
    classes = grid.column(column)
    if _GENE_CLASS.find(classes) is None:
        return set()
    rows = range(1, len(classes))
    return set(rows) - set(_gene_rows(rows, classes, ids, reading))


def _gene_rows(rows: range, classes: list[str], ids: list[str], reading: Reading) -> list[int]:
    others = [ids[i] for i in rows if classes[i] and classes[i] not in _GENE_CLASS]
    reading.note_names("Set aside as NanoString control, protein or variant probes", others)
    return [i for i in rows if classes[i] in _GENE_CLASS]


def read_rcc(grid: Grid, path: PurePosixPath, reading: Reading) -> Matrix | None:
    if grid.cell(0, 0) != "<Header>":
        return None
    tags = grid.column(0)
    if "<Code_Summary>" not in tags or "</Code_Summary>" not in tags or grid.shape[1] < 4:
        raise InputError(f"{grid.source} is an RCC file that was cut short. Copy it again.")
    if "Endogenous1s" in tags:
        raise InputError(
            f"{grid.source} is a PlexSet lane of several samples. Export the counts from nSolver."
        )
    start, end = tags.index("<Code_Summary>"), tags.index("</Code_Summary>")
    entries = grid.column(1)
    rows = _gene_rows(range(start + 2, end), tags, entries, reading)
    matrix = extract(grid, Layout(rows, 1, [3], [sample_of_file(path)]), reading)
    facts = {"ID": "Sample ID", **_RUN_FACTS}
    found = {name: entries[tags.index(tag)] for tag, name in facts.items() if tag in tags}
    matrix.facts = pd.DataFrame(found, index=matrix.facts.index, dtype=str)
    matrix.scale = matrix.scale or "counts"
    return matrix


def read_collection(grid: Grid, path: PurePosixPath, reading: Reading) -> Matrix | None:
    """Rows of lane attributes, and under them the class, name and accession of each probe."""
    top = [words(cell) for cell in grid.select(slice(40)).column(0)]
    if "file name" not in top or "sample id" not in top or grid.shape[1] < 4:
        return None
    classes, ids = grid.column(0), grid.column(1)
    if _GENE_CLASS.find(classes) is None:
        return None
    first = next(i for i, name in enumerate(ids) if name and classes[i] not in _CODE_CLASS)
    columns = 3 + np.flatnonzero(grid.kinds[top.index("file name"), 3:] > Kind.BLANK)
    lanes = grid.select(slice(None), columns)
    id_row = top.index("sample id")
    if len(set(lanes.row(id_row)) - {""}) < len(columns):
        id_row = top.index("file name")
    facts = [
        i
        for i in range(first)
        if i != id_row and classes[i] not in _CODE_CLASS and any(lanes.row(i))
    ]
    rows = _gene_rows(range(first, len(ids)), classes, ids, reading)
    return extract(grid, Layout(rows, 1, columns, lanes.row(id_row), facts), reading)


FORMATS = (
    Format(re.compile("<Header>"), ",", read_grid=read_rcc),
    Format(read_grid=read_collection),
)
