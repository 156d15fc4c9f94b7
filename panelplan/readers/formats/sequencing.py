"""One file a sample, from HTSeq, STAR, the GDC, RSEM, salmon, kallisto or StringTie.

A sample is named after its file, or for quant.sf its folder. One of STAR's strands is used for all
files if it has over 80% of the stranded counts in the median file and over 65% in each; otherwise
the unstranded counts are.
"""

import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import numpy as np

from panelplan.readers.matrix import ANNOTATION, Layout, extract
from panelplan.readers.names import GENE_NAME, ID_NAME, SAMPLE_NAME, SUMMARY, SYMBOL, sample_of_file
from panelplan.readers.parts import Format, Matrix, Part, Reading
from panelplan.readers.table.grid import Grid, unique_names
from panelplan.readers.table.numbers import Kind

# The column of counts in RSEM, salmon, kallisto and the GDC's miRNA and older TCGA files.
_COUNT_COLUMNS = ("expected_count", "NumReads", "est_counts", "read_count", "raw_count")
_GDC_STRANDS = ("unstranded", "stranded_first", "stranded_second")
_WIDEST = 13  # as Cufflinks writes it
STRANDS = ("unstranded", "forward", "reverse")
_USUAL_SHARE, _LEAST_SHARE = 0.8, 0.65  # of the stranded counts, in the median file and in each
_SIDE_FILE = re.compile(
    r"(^|/)(aux_info|libParams|bootstrap|[^/]*\.stat|[^/]*_STAR(genome|pass1))/"
    r"|(Log(\.final|\.progress|\.std)?\.out|SJ\.out\.tab|Chimeric\.out\.junction|\.summary"
    r"|\.jcounts|abundance\.h5|bs_abundance_\d+\.tsv|\.json|\.parcel|MANIFEST\.txt)(\.gz)?$"
)
_GENES_OF_TRANSCRIPTS = {"quant.sf": "quant.genes.sf", "isoforms.results": "genes.results"}


@dataclass(eq=False)
class _Strands(Matrix):
    """One sample's counts, with a column of `values` for each of STRANDS."""


def read_sample_file(table: Grid, path: PurePosixPath, reading: Reading) -> Matrix | None:
    header = table.header
    counted = [name for name in header if name in _COUNT_COLUMNS]
    if not counted and "FPKM" in header and table.shape[1] <= _WIDEST:
        counted = ["TPM" if "TPM" in header else "FPKM"]  # StringTie and Cufflinks give no counts
    first_row = 1
    if set(_GDC_STRANDS) <= set(header):
        columns = [header.index(name) for name in _GDC_STRANDS]
    elif len(counted) == 1 and (header[0] in GENE_NAME or header[0] == "Name"):
        genes = table.column(0)
        if 2 * len(set(genes[1:])) < len(genes) or SAMPLE_NAME.find(header) is not None:
            return None  # a long table of several samples
        columns = [header.index(counted[0])]
        reading.note(f"Each file's values are taken from its column {counted[0]}.")
    elif table.shape[1] == 4 and "N_unmapped" in table.column(0) and _has_no_header(table):
        first_row, columns = 0, [1, 2, 3]
    elif _has_no_header(table) and _is_one_column_of_values(table):
        first_row, columns = 0, [table.shape[1] - 1]
    else:
        return None
    rows = range(first_row, table.shape[0])
    symbols = SYMBOL.find(header) if first_row else None
    ids = [sample_of_file(path), *STRANDS[1 : len(columns)]]
    matrix = extract(table, Layout(rows, 0, columns, ids, symbol_column=symbols), reading)
    labels = unique_names(header if first_row else [""] * len(header))
    unused = [name for j, name in enumerate(labels) if j and j not in columns]
    reading.set_aside(ANNOTATION, unused)
    # GENCODE joins a transcript's ID to its gene, symbol and length.
    if all(gene.count("|") >= 6 for gene in matrix.genes):
        fields = [gene.split("|") for gene in matrix.genes]
        matrix.genes = [field[0] for field in fields]
        matrix.symbols = {field[0]: field[5] for field in fields}
    if header[columns[0]] in ("TPM", "FPKM"):
        matrix.scale = "linear"
    elif first_row or (matrix.values % 1 == 0).all():
        matrix.scale = matrix.scale or "counts"
    return _Strands(**vars(matrix)) if len(columns) > 1 else matrix


def _has_no_header(table: Grid) -> bool:
    corner = table.header[0]
    return bool(corner) and corner not in ID_NAME and table.kinds[0, -1] == Kind.NUMBER


def _is_one_column_of_values(table: Grid) -> bool:
    """IDs, perhaps annotation, and values. A sample sheet of codes has few distinct ones."""
    if table.shape[1] < 2 or ((table.kinds[:, 1:-1] == Kind.NUMBER).mean(axis=0) > 0.5).any():
        return False
    distinct = len(np.unique(table.select(slice(None), [-1]).numbers()))
    return distinct > min(4, table.shape[0] / 2)


def choose_strand(parts: list[Part], reading: Reading) -> list[Part]:
    """One strand for all the samples, or a gene's count would differ with the choice."""
    shares = np.array([_forward_share(part) for part in parts if isinstance(part, _Strands)])
    if not len(shares):
        return parts
    found = "unstranded"
    for name, own in (("forward", shares), ("reverse", 1 - shares)):
        if np.median(own) > _USUAL_SHARE and own.min() > _LEAST_SHARE:
            found = name
    if found == "unstranded" and np.ptp(shares) > _USUAL_SHARE - 0.5:
        reading.note("The libraries differ in strandedness, so they were not all made alike.")
    strand = reading.options["strand"] or found
    if {strand, found} == {"forward", "reverse"}:
        reading.note(f"The {strand} strand is counted, but most reads are on the {found} strand.")
    reading.decide("strand", strand, STRANDS)
    column = [STRANDS.index(strand)]
    return [
        replace(part, values=part.values[:, column], facts=part.facts[:1])
        if isinstance(part, _Strands)
        else part
        for part in parts
    ]


def _forward_share(counts: _Strands) -> float:
    is_gene = [not (name.startswith("N_") and name in SUMMARY) for name in counts.genes]
    _, forward, reverse = np.nansum(counts.values[is_gene], axis=0)
    return float(forward / (forward + reverse)) if forward + reverse else 0.5


def is_side_file(path: PurePosixPath, paths: set[PurePosixPath]) -> bool:
    """A quantifier's logs and models, and its transcripts where it has summed them to genes."""
    for transcripts, genes in _GENES_OF_TRANSCRIPTS.items():
        if transcripts in path.name:
            return path.with_name(path.name.replace(transcripts, genes)) in paths
    return _SIDE_FILE.search("/".join(path.parts[-2:])) is not None


FORMATS = (Format(read_table=read_sample_file, is_side_file=is_side_file, settle=choose_strand),)
