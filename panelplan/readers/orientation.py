"""Whether a table has its genes or its samples in rows."""

import re
from collections.abc import Iterator

from panelplan.errors import AmbiguousInput
from panelplan.readers import limits, names
from panelplan.readers.matching import match
from panelplan.readers.parts import Reading
from panelplan.readers.table.grid import Grid
from panelplan.readers.table.numbers import Kind

GENES_IN_ROWS, SAMPLES_IN_ROWS = ORIENTATIONS = ("genes-in-rows", "samples-in-rows")

_GENE_ID = re.compile(
    r".*ENS[A-Z]*[GT]\d{6}.*|.*_[as]t|ILMN_\d+|cg\d{8}|A_\d\d_P\d+|[NX][MR]_\d+.*|FBgn\d+|AT\dG\d{5}"
    r"|([a-z]{3}-)?(miR|let)-?\d.*|Hs\d{8}_\w\d|(gene|probe|feature|marker|protein|g)[ _.-]?\d+"
    r"|(RP[LS]|ZNF|SLC|CXC[LR]|CCL|COL|KRT|MMP|TMEM|FAM|CYP|CDK|LOC|IL|ABC[A-G])\d+[A-Z]?\d*"
    r"|ACTB|GAPDH|B2M|TP53|EGFR|ESR1|ERBB2|MYC|BRCA[12]|MKI67|PTEN|KRAS|TNF|VEGFA|A1BG|A2M",
    re.IGNORECASE,
)
_SAMPLE_ID = re.compile(
    r"(GSM|[SED]RR)\d+.*|TCGA[-._].*|GTEX[-._].*|.*\.(cel|bam|rcc|chp)(\.gz)?|s[_-]?\d+"
    r"|(sample|patient|subject|donor|case|control|ctrl|tumou?r|normal|pt)[ _.-]?\d.*",
    re.IGNORECASE,
)


def orient(table: Grid, sheet_columns: list[list[str]], reading: Reading) -> Grid:
    """The table with its genes in rows."""
    orientation = reading.options["orientation"]
    if orientation is None:
        votes = _votes(table, sheet_columns, reading)
        vote = next((vote for vote in votes if vote), None)
        if vote is None:
            raise AmbiguousInput(
                f"Does each row of {table.source} ({table.cell(1, 0)}, ...) hold a gene or a "
                "sample? If neither, it is no table of expression values.",
                option="orientation",
                choices=ORIENTATIONS,
            )
        orientation = GENES_IN_ROWS if vote > 0 else SAMPLES_IN_ROWS
    reading.decide("orientation", orientation, ORIENTATIONS)
    return table if orientation == GENES_IN_ROWS else table.T


def _votes(table: Grid, sheet_columns: list[list[str]], reading: Reading) -> Iterator[float]:
    """Evidence from the strongest down: above zero for genes in rows, and zero for none."""
    corner, *across = table.header
    down = table.column(0)[1:]
    yield _clear(_share_listed(across, sheet_columns), _share_listed(down, sheet_columns))
    for option in ("label", "patient"):
        yield (reading.chosen(option, down) is not None) - (
            reading.chosen(option, across) is not None
        )
    yield _clear(_share(_SAMPLE_ID, across), _share(_SAMPLE_ID, down)) + _clear(
        _share(_GENE_ID, down), _share(_GENE_ID, across)
    )
    yield _has_code_class(across) - _has_code_class(down)
    is_label = names.is_sample_fact(corner) and len(set(down)) < len(down)  # "target" is both
    yield corner in names.GENE_NAME and not is_label
    yield (len(down) > limits.MAX_SAMPLES) - (len(across) > limits.MAX_SAMPLES)
    yield _has_labels(table.T) - _has_labels(table)
    yield names.GENE_NAME.find(across) is not None or len(across) == 1
    yield _has_symbols(down) - _has_symbols(across)
    tall, wide = len(down) >= max(3 * len(across), 200), len(across) >= max(3 * len(down), 200)
    # Xena writes "sample" above the genes, so in a tall table that word settles nothing.
    if corner in names.SAMPLE_NAME or corner in names.PATIENT:
        yield 0 if tall else -1
    else:
        yield tall - wide


def _clear(share: float, other: float) -> int:
    """The side that most of its names speak for, while few of the other's do."""
    return (share >= 0.5 and other < share / 2) - (other >= 0.5 and share < other / 2)


def _share(pattern: re.Pattern[str], ids: list[str]) -> float:
    some = sorted(ids)[:: len(ids) // 2000 + 1]
    return sum(pattern.fullmatch(name) is not None for name in some) / len(some)


def _share_listed(ids: list[str], sheet_columns: list[list[str]]) -> float:
    long_enough = [column for column in sheet_columns if 8 * len(column) >= len(ids)]
    return max((len(match(ids, column)) for column in long_enough), default=0) / len(ids)


def _has_code_class(ids: list[str]) -> bool:
    return any(names.words(name) in ("code class", "codeclass") for name in ids[:30] + ids[-30:])


def _has_symbols(ids: list[str]) -> bool:
    return _share(_GENE_ID, ids) > 0.02


def _has_labels(table: Grid) -> bool:
    """Whether a column is named for a class or a clinical fact, and its values repeat."""
    for j, name in enumerate(table.header):
        if j and names.is_sample_fact(name) and name not in names.SUMMARY:
            cells = table.column(j)[1:]
            if len(set(cells)) < len(cells) or (table.kinds[1:, j] == Kind.TEXT).all():
                return True
    return False
