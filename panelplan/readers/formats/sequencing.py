"""One file a sample, from HTSeq, STAR, the GDC, RSEM, salmon or kallisto."""

from pathlib import PurePosixPath

import numpy as np

from panelplan.readers.matrix import Layout, extract
from panelplan.readers.names import GENE_NAME, ID_NAME, SUMMARY, sample_of_file
from panelplan.readers.parts import Format, Matrix, Reading
from panelplan.readers.table.grid import Grid
from panelplan.readers.table.numbers import Kind

# The column of counts in RSEM, salmon, kallisto and the GDC's miRNA files.
_COUNT_COLUMNS = ("expected_count", "NumReads", "est_counts", "read_count")
_GDC_STRANDS = ("unstranded", "stranded_first", "stranded_second")
_STRANDED_SHARE = 0.8


def read_sample_file(table: Grid, path: PurePosixPath, reading: Reading) -> Matrix | None:
    header = table.header
    counted = [name for name in header if name in _COUNT_COLUMNS]
    first_row = 1
    if set(_GDC_STRANDS) <= set(header):
        column = _strand(table, [header.index(name) for name in _GDC_STRANDS], reading)
    elif len(counted) == 1 and (header[0] in GENE_NAME or header[0] == "Name"):
        column = header.index(counted[0])
        reading.note(f"Each file's counts are taken from its column {counted[0]}.")
    elif table.shape[1] == 4 and "N_unmapped" in table.column(0) and _has_no_header(table):
        first_row, column = 0, _strand(table, [1, 2, 3], reading)
    elif _has_no_header(table) and _is_one_column_of_values(table):
        first_row, column = 0, table.shape[1] - 1
    else:
        return None
    rows = range(first_row, table.shape[0])
    symbols = header.index("gene_name") if "gene_name" in header else None
    layout = Layout(rows, 0, [column], [sample_of_file(path)], symbol_column=symbols)
    matrix = extract(table, layout, reading)
    # GENCODE joins a transcript's ID to its gene, symbol and length.
    if all(gene.count("|") >= 6 for gene in matrix.genes):
        fields = [gene.split("|") for gene in matrix.genes]
        matrix.genes = [field[0] for field in fields]
        matrix.symbols = {field[0]: field[5] for field in fields}
    if first_row or (matrix.values % 1 == 0).all():
        matrix.scale = matrix.scale or "counts"
    return matrix


def _has_no_header(table: Grid) -> bool:
    corner = table.header[0]
    return bool(corner) and corner not in ID_NAME and table.kinds[0, -1] == Kind.NUMBER


def _is_one_column_of_values(table: Grid) -> bool:
    """IDs, perhaps annotation, and values. A sample sheet of codes has few distinct ones."""
    if table.shape[1] < 2 or ((table.kinds[:, 1:-1] == Kind.NUMBER).mean(axis=0) > 0.5).any():
        return False
    distinct = len(np.unique(table.select(slice(None), [-1]).numbers()))
    return distinct > min(4, table.shape[0] / 2)


def _strand(table: Grid, columns: list[int], reading: Reading) -> int:
    """Of the unstranded, forward and reverse counts, the column that suits the library."""
    genes = [i for i, name in enumerate(table.column(0)) if name not in SUMMARY]
    _, forward, reverse = np.nansum(table.select(genes, columns).numbers(), axis=0)
    needed = _STRANDED_SHARE * (forward + reverse)
    choice = 1 if forward > needed else 2 if reverse > needed else 0
    name = ("unstranded", "forward-stranded", "reverse-stranded")[choice]
    reading.note(f"STAR's {name} counts are used where the totals show such a library.")
    return columns[choice]


FORMATS = (Format(read_table=read_sample_file),)
