"""Illumina's methylation signals, and the manifests of its expression chips.

Signals become beta values, M / (M + U + 100), unless the table has its own.
"""

import io
import re
from dataclasses import replace
from itertools import dropwhile, islice, takewhile
from pathlib import PurePosixPath

import numpy as np

from panelplan.errors import InputError
from panelplan.readers.matrix import ANNOTATION, Layout, extract
from panelplan.readers.names import GENE_NAME
from panelplan.readers.parts import Annotation, Format, Matrix, Reading
from panelplan.readers.table.document import Document
from panelplan.readers.table.grid import Grid, build_grid
from panelplan.readers.table.text import chunks

_METHYLATED, _UNMETHYLATED, _BETA = (
    re.compile(rf"(.+?)[ ._:-]+(?:{measure})|(?:{measure})[ ._:-]+(.+)", re.IGNORECASE)
    for measure in (
        r"meth(?:ylated)?(?:[ ._]?(?:signal|intensity))?|signal[ ._]B",
        r"un-?meth(?:ylated)?(?:[ ._]?(?:signal|intensity))?|signal[ ._]A",
        r"avg[ ._]beta|beta(?:[ ._]?values?)?",
    )
)
_OFFSET = 100  # Illumina's, which steadies the beta values of faint probes


def read_methylation(table: Grid, path: PurePosixPath, reading: Reading) -> Matrix | None:
    """Beta values, from a table with a methylated and an unmethylated signal for each sample."""
    header = table.header
    if table.shape[0] > 1 and re.fullmatch(r"cg\d{8}", table.cell(1, 0)):
        header = [_spelled_out(name) for name in header]
    methylated, unmethylated = _columns(_METHYLATED, header), _columns(_UNMETHYLATED, header)
    # A lone "Signal A" and "Signal B" may be two samples.
    paired = [sample for sample in methylated if sample in unmethylated]
    if not paired or (len(paired) == 1 and "meth" not in header[methylated[paired[0]]].lower()):
        return None
    if lone := methylated.keys() ^ unmethylated.keys():
        raise InputError(
            f"{table.source} lacks the methylated or the unmethylated signal of {min(lone)}. "
            "Export both, or the beta values."
        )
    samples, betas = list(methylated), _columns(_BETA, header)
    sources = [betas] if betas.keys() == methylated.keys() else [methylated, unmethylated]
    layout = Layout(range(1, table.shape[0]), GENE_NAME.find(header) or 0, (), samples)
    matrix, *others = (
        extract(table, replace(layout, sample_columns=[own[s] for s in samples]), reading)
        for own in sources
    )
    if others:
        signal = np.maximum(matrix.values, 0)
        matrix.values = signal / (signal + np.maximum(others[0].values, 0) + _OFFSET)
        reading.note("Methylated and unmethylated signals give beta values, M / (M + U + 100).")
    used = {layout.gene_column, *(j for own in sources for j in own.values())}
    reading.set_aside(ANNOTATION, [name for j, name in enumerate(header) if j not in used])
    matrix.scale = "log"  # which is analysed as it is
    return matrix


def _spelled_out(name: str) -> str:
    """Beside CpG sites, S1_M and S1Methylated can mean only one thing."""
    name = re.sub(r"(?<=\d)(?=(?i:(un)?meth))", " ", name)
    letter = r"^[MU](?=[ ._])|(?<=[ ._])[MU]$"
    return re.sub(letter, lambda found: "meth" if found[0] == "M" else "unmeth", name)


def _columns(measure: re.Pattern[str], header: list[str]) -> dict[str, int]:
    matches = enumerate(map(measure.fullmatch, header))
    return {found[1] or found[2]: j for j, found in matches if found}


def read_manifest(document: Document, reading: Reading) -> list[Annotation]:
    source = document.file.name
    with document.open() as stream:
        below = islice(dropwhile(lambda line: not line.startswith("[Probes]"), stream), 1, None)
        probes = io.StringIO("".join(takewhile(lambda line: not line.startswith("["), below)))
    table = build_grid(source, chunks(source, probes, "\t", quoted=False), "point")
    if table is None:
        raise InputError(f"{source} is a manifest that lists no probes. Download it again.")
    return [Annotation(source, table.frame())]


FORMATS = (
    Format(read_table=read_methylation),
    Format(re.compile(r"(\? Illumina.*\n)?\[Heading\]"), read_text=read_manifest),
)
