"""GenePattern's GCT 1.2 and 1.3, RES and CLS files.

In a CLS file, code 0 is the first class named, as in GenePattern.
"""

import re
from pathlib import PurePosixPath

import numpy as np

from panelplan.errors import InputError
from panelplan.readers.matrix import ANNOTATION, Layout, extract
from panelplan.readers.names import SYMBOL
from panelplan.readers.parts import Classes, Format, Matrix, Reading
from panelplan.readers.table.document import Document
from panelplan.readers.table.grid import Grid
from panelplan.readers.table.numbers import Kind

_CLS_START = re.compile(r"\s*\d+[ \t]+\d+[ \t]+1\s*\n\s*#|#numeric")


def read_gct(grid: Grid, path: PurePosixPath, reading: Reading) -> Matrix | None:
    if grid.cell(0, 0) not in ("#1.2", "#1.3"):
        return None
    grid = _without_blanks(grid)
    sizes = [int(cell) for cell in grid.row(1) if cell.isdecimal()] if grid.shape[0] > 2 else []
    if len(sizes) not in (2, 4):
        raise InputError(f"{grid.source} lacks GCT's second line, of sizes. Export it again.")
    n_genes, n_samples, n_gene_facts, n_sample_facts = (*sizes, 1, 0)[:4]
    rows = range(3 + n_sample_facts, grid.shape[0])
    columns = range(1 + n_gene_facts, grid.shape[1])
    _check_size(grid.source, "genes", n_genes, len(rows))
    _check_size(grid.source, "samples", n_samples, len(columns))
    header = grid.row(2)
    symbols = SYMBOL.find(header[: columns.start]) or _described_by_symbols(grid, rows, header)
    reading.set_aside(ANNOTATION, header[1 : columns.start])
    layout = Layout(rows, 0, columns, header[columns.start :], range(3, rows.start), 0, symbols)
    return extract(grid, layout, reading)


def _described_by_symbols(grid: Grid, rows: range, header: list[str]) -> int | None:
    """GTEx and others keep gene symbols in the Description column."""
    if header[1].lower() != "description":
        return None
    descriptions = set(grid.select(rows).column(1))
    is_symbols = len(descriptions) > 1 and not any(" " in text for text in descriptions)
    return 1 if is_symbols else None


def read_res(grid: Grid, path: PurePosixPath, reading: Reading) -> Matrix | None:
    if grid.header[:2] != ["Description", "Accession"] or grid.shape[0] < 4:
        return None
    stated = [i for i in (1, 2) if grid.cell(i, 0).isdecimal() and not any(grid.row(i)[1:])]
    if not stated:
        return None
    body = _without_blanks(grid.select(slice(stated[0] + 1, None)))
    rows = np.searchsorted(grid.rows, body.rows)
    _check_size(grid.source, "genes", int(grid.cell(stated[0], 0)), len(rows))
    columns = [j for j in range(2, grid.shape[1], 2) if grid.header[j]]
    reading.set_aside(ANNOTATION, ["Description", "the call beside each value"])
    matrix = extract(grid, Layout(rows, 1, columns, [grid.header[j] for j in columns]), reading)
    matrix.from_array = True
    return matrix


def read_cls(document: Document, reading: Reading) -> list[Classes]:
    with document.open() as stream:
        return [_classes(document.file.name, stream.read().removeprefix("\ufeff"), reading)]


def _classes(source: str, text: str, reading: Reading) -> Classes:
    if text.startswith("#numeric"):
        raise InputError(f"{source} holds a continuous outcome. Give a CLS file of classes.")
    sizes, named, *rest = [line for line in text.splitlines() if line.strip()]
    classes, labels = named.strip().removeprefix("#").split(), " ".join(rest).split()
    _check_size(source, "labels", int(sizes.split()[0]), len(labels))
    codes = list(dict.fromkeys(labels))
    if set(codes) <= set(classes):
        return Classes(source, labels)
    if set(codes) <= {str(i) for i in range(len(classes))}:
        if codes != sorted(codes, key=int):
            reading.note(
                f"In {source}, 0 is read as {classes[0]}, as GenePattern does. GSEA gives that "
                "name to the first sample; if that was meant, write the names in place of codes."
            )
        return Classes(source, [classes[int(code)] for code in labels])
    _check_size(source, "classes", len(classes), len(codes))
    return Classes(source, [classes[codes.index(code)] for code in labels])


def _without_blanks(grid: Grid) -> Grid:
    filled = grid.kinds > Kind.BLANK
    return grid.select(np.flatnonzero(filled.any(axis=1)), np.flatnonzero(filled.any(axis=0)))


def _check_size(source: str, what: str, stated: int, found: int) -> None:
    if stated != found:
        raise InputError(
            f"{source} announces {stated:,} {what} but holds {found:,}. If it was cut short, "
            "download it again; if it was edited, correct the number near its top."
        )


FORMATS = (
    Format(re.compile(r"#1\.[23]\n"), "\t", read_grid=read_gct),
    Format(read_grid=read_res),
    Format(_CLS_START, read_text=read_cls),
)
