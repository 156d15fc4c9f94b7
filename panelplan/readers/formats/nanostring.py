"""NanoString RCC files and the exports of nSolver and the RCC Collector."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from panelplan.errors import InputError
from panelplan.readers.matrix import Layout, extract
from panelplan.readers.names import Vocabulary, sample_of_file, words
from panelplan.readers.parts import Annotation, Format, Matrix, Part, Reading
from panelplan.readers.table.grid import Grid
from panelplan.readers.table.numbers import Kind

_CODE_CLASS = Vocabulary(r"code ?class|class name|probe class")
_REFERENCE = r"house ?keep(ing|er)( genes?)?\d?|invariant|reference( genes?)?"
_REFERENCE_CLASS = Vocabulary(_REFERENCE)
_GENE_CLASS = Vocabulary(rf"endogenous\d?|{_REFERENCE}")
_RUN_FACTS = {"Date": "Run date", "CartridgeID": "Cartridge", "ScannerID": "Scanner"}


def code_classes(grid: Grid, columns: Iterable[int]) -> list[str] | None:
    """Of these columns, the one that gives the probes' classes, whatever it is called."""
    for j in columns:
        is_named = grid.header[j] in _CODE_CLASS
        top = grid.select(slice(1, None if is_named else 50)).column(j)
        if any(name in _GENE_CLASS and (is_named or name.startswith("Endo")) for name in set(top)):
            return grid.column(j)
    return None


def gene_probes(
    rows: Iterable[int], classes: list[str], ids: list[str], reading: Reading
) -> list[int]:
    """The rows that are not of a class of controls."""
    kinds = {name: name in _GENE_CLASS for name in set(classes)}
    rows = [i for i in rows if ids[i] or kinds[classes[i]]]
    others = [i for i in rows if not kinds[classes[i]]]
    aside = reading.set_aside(
        "Set aside as NanoString control, protein or variant probes",
        [ids[i] for i in others if classes[i]],
        could_be="gene",
    )
    unclassed = [ids[i] for i in others if not classes[i]]
    aside |= reading.set_aside("Set aside for having no code class", unclassed, could_be="gene")
    return [i for i in rows if kinds[classes[i]] or ids[i] not in aside]


def housekeeping(classes: Iterable[str], ids: Iterable[str]) -> list[str]:
    return [gene for name, gene in zip(classes, ids, strict=True) if name in _REFERENCE_CLASS]


def declare_references(parts: list[Part], reading: Reading) -> list[Part]:
    """A platform's table or a code set's file may give the classes that the values lack."""
    for table in (part.table for part in parts if isinstance(part, Annotation)):
        if (column := _CODE_CLASS.find(table.columns)) is None:
            continue
        for matrix in (part for part in parts if isinstance(part, Matrix)):
            key = max(table, key=lambda name: table[name].isin(matrix.genes).sum())
            matrix.references += housekeeping(table.iloc[:, column], table[key])
    return parts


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
    rows = gene_probes(range(start + 2, end), tags, entries, reading)
    matrix = extract(grid, Layout(rows, 1, [3], [sample_of_file(path)]), reading)
    facts = {"ID": "Sample ID", **_RUN_FACTS}
    found = {name: entries[tags.index(tag)] for tag, name in facts.items() if tag in tags}
    matrix.facts = pd.DataFrame(found, index=matrix.facts.index, dtype=str)
    matrix.scale = matrix.scale or "counts"
    matrix.references = housekeeping(tags, entries)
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
    rows = gene_probes(range(first, len(ids)), classes, ids, reading)
    matrix = extract(grid, Layout(rows, 1, columns, lanes.row(id_row), facts), reading)
    matrix.references = housekeeping(classes, ids)
    return matrix


FORMATS = (
    Format(re.compile("<Header>"), ",", read_grid=read_rcc),
    Format(read_grid=read_collection, settle=declare_references),
)
