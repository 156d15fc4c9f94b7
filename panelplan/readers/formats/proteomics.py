"""The protein tables of MaxQuant, FragPipe, DIA-NN, Spectronaut and Proteome Discoverer.

These are proteinGroups.txt, combined_protein.tsv, and DIA-NN's matrices or main report (PG.MaxLFQ
at a q-value of 0.01). The values are the first that the table holds of LFQ or MaxLFQ intensities,
corrected reporter intensities, plain intensities, iBAQ and spectral counts. An intensity of 0 is
missing, and intensities are linear unless none exceeds 45, as after Perseus. Proteins identified
only by a site are set aside. Tables of peptides, sites and SILAC ratios are refused.
"""

import re
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from panelplan.cohort import LARGEST_LOG
from panelplan.errors import InputError
from panelplan.readers import names
from panelplan.readers.formats.long_table import record_values, to_matrix
from panelplan.readers.matrix import Layout, extract
from panelplan.readers.names import Vocabulary, words
from panelplan.readers.parts import Format, Matrix, Reading
from panelplan.readers.table.grid import Grid, unique_names
from panelplan.readers.table.numbers import holds_numbers

_SIGNATURE = Vocabulary(
    r"(majority )?protein ids|protein group|(potential )?contaminant|only identified by site"
    r"|(lfq intensity|i ?baq|reporter intensity|abundances?( normalized)? f\d+) .+"
    r"|.+ (spectral count|max ?lfq intensity|pg quantity)|protein probability"
)
_PEPTIDE = Vocabulary(r"(peptide |modified |stripped )?sequence|precursor id|localization prob")
_IDS = (
    *("protein group", "pg protein groups", "protein ids", "majority protein ids", "protein id"),
    *("protein", "accession", "genes"),
)
_GENES = Vocabulary(r"(pg )?genes?|gene (names?|symbol)")
_FLAGS = {
    "Set aside as decoys": (Vocabulary(r"reverse|decoy"), r"rev_|decoy_"),
    "Set aside as contaminants": (Vocabulary(r"(potential )?contaminant"), r"con(t|tam)?_|crap-"),
    "Set aside as only identified by a modified site": (
        Vocabulary(r"only identified by site"),
        r"(?!)",
    ),
}
_RUN_FILE = re.compile(r"(?i)(?:.*[\\/])?(.+?)(?:\.(?:raw|d|mzml|mzxml|wiff2?|dia))+")
_NOT_A_TOTAL = r"(?!.*[ ._](?:Unique|Total|Razor|MaxLFQ)[ ._]|Combined[ ._])"
# The preferred measure first. Each pattern's group is the sample.
_MEASURES = {
    "LFQ intensity": r"LFQ[ ._]intensity[ ._](.+)",
    "MaxLFQ Intensity": r"(.+)[ ._]Max[ ._]?LFQ[ ._]Intensity",
    "Reporter intensity": r"Reporter[ ._]intensity[ ._]corrected[ ._](\d+[ ._].+)",
    "Reporter intensity corrected": r"Reporter[ ._]intensity[ ._]corrected[ ._](\d+)",
    "Intensity": rf"Intensity[ ._](.+)|{_NOT_A_TOTAL}(.+)[ ._]Intensity",
    "Razor Intensity": r"(.+)[ ._]Razor[ ._]Intensity",
    "iBAQ": r"iBAQ[ ._](?!peptides)(.+)",
    "PG.Quantity": r"(?:\[\d+\] )?(.+?)(?:\.(?:raw|d|htrms|wiff))?\.PG\.Quantity",
    "Abundances (Normalized)": r"Abundances \(Normalized\):? (F\d.*)",
    "Abundance": r"Abundance:? (F\d.*)",
    "Spectral Count": rf"{_NOT_A_TOTAL}(.+)[ ._]Spectral[ ._]Count",
}
_DIA_NN_FACT = Vocabulary(r"n (proteotypic )?sequences|proteotypic")
_MOST_Q = 0.01
_LARGE_COUNT = 10_000  # few counts of reads or spectra are above it, and most intensities


def read_proteins(table: Grid, path: PurePosixPath, reading: Reading) -> Matrix | None:
    header = unique_names(re.sub("^[CMNT]: ", "", name) for name in table.header)  # Perseus' types
    has_runs = header[0] == "Genes" and any(map(_RUN_FILE.fullmatch, header))
    if not (has_runs or _SIGNATURE.find(header) is not None) or table.shape[0] < 2:
        return None
    if {"Run", "Protein.Group", "PG.MaxLFQ"} <= set(header):
        return _as_measured(_read_report(table, header, reading), reading)
    measure, samples = _sample_columns(table, header)
    if not samples or names.SAMPLE_NAME.find(header[:1]) is not None:
        return None
    if _PEPTIDE.find(header) is not None:
        raise InputError(
            f"{table.source} lists peptides or sites. Give the table of proteins instead: "
            "proteinGroups.txt, combined_protein.tsv or report.pg_matrix.tsv."
        )
    if any(words(name).startswith("ratio h l") for name in header):
        raise InputError(
            f"{table.source} holds SILAC ratios. Save a table with the protein IDs and one "
            "column of log ratios a sample, and give that."
        )
    id_column = _id_column(table, header, reading)
    reading.note(f"The values are the {measure} columns.")
    unused = [name for j, name in enumerate(header) if j not in samples and j != id_column]
    reading.set_aside("Set aside as annotation or other measures, not samples", unused)
    rows = _proteins(table, header, id_column, reading)
    matrix = extract(table, Layout(rows, id_column, [*samples], [*samples.values()]), reading)
    matrix.symbols = _symbols(table.select(rows), header, matrix.genes)
    if measure == "Spectral Count":
        matrix.scale = "counts"
        return matrix
    return _as_measured(matrix, reading)


def _sample_columns(table: Grid, header: list[str]) -> tuple[str, dict[int, str]]:
    """The best measure that was computed, and its columns with their samples."""
    for measure, pattern in _MEASURES.items():
        matches = {j: re.fullmatch(pattern, name, re.IGNORECASE) for j, name in enumerate(header)}
        samples = {j: found[found.lastindex or 0] for j, found in matches.items() if found}
        if samples and np.nan_to_num(table.select(slice(1, None), [*samples]).numbers()).any():
            return measure, samples
    runs = {j: found[1] for j, name in enumerate(header) if (found := _RUN_FILE.fullmatch(name))}
    if len(set(runs.values())) < len(runs):  # runs of one name, in different folders
        runs = {j: header[j] for j in runs}
    if runs or words(header[0]) != "protein group":
        return "run", runs
    numeric = np.flatnonzero(holds_numbers(table.kinds[1:])).tolist()
    facts = (_DIA_NN_FACT, names.GENE_FACT)
    return "run", {j: header[j] for j in numeric if not any(header[j] in kind for kind in facts)}


def _id_column(table: Grid, header: list[str], reading: Reading) -> int:
    spoken = [words(name) for name in header]
    known = [spoken.index(name) for name in _IDS if name in spoken]
    choices = [*known, *(j for j, name in enumerate(header) if name in _GENES)]
    starts_with_text = not holds_numbers(table.kinds[1:, :1])[0]
    choices = list(dict.fromkeys(choices)) or [0] * starts_with_text
    if not choices:
        raise InputError(f"{table.source} has no protein IDs. Add them as the first column.")
    titles = [header[j] for j in choices]
    chosen = reading.chosen("gene_column", titles) or 0
    reading.decide("gene_column", titles[chosen], titles)
    return choices[chosen]


def _proteins(table: Grid, header: list[str], id_column: int, reading: Reading) -> np.ndarray:
    """The rows that are neither flagged as decoys or contaminants, nor named so."""
    body = table.select(slice(1, None))
    ids = pd.Series(body.column(id_column), dtype=str)
    full_ids = [
        pd.Series(body.column(j)) for j, name in enumerate(header) if words(name) in _IDS[:-1]
    ]
    kept = np.ones(len(ids), bool)
    for reason, (flag, prefix) in _FLAGS.items():
        flagged = np.zeros(len(ids), bool)
        for column in full_ids:
            flagged |= column.str.match(rf"(?i)(\w\w\|)?(?:{prefix})").to_numpy()
        if (j := flag.find(header)) is not None:
            flagged |= np.isin(body.column(j), ("+", "TRUE", "True"))
        aside = reading.set_aside(reason, ids[flagged & kept], "gene")
        kept &= ~(flagged & ids.isin(aside).to_numpy())
    return np.flatnonzero(kept) + 1


def _symbols(rows: Grid, header: list[str], ids: list[str]) -> dict[str, str]:
    """The gene names of each protein group, which MaxQuant may leave in the FASTA headers."""
    genes = [""] * len(ids) if (j := _GENES.find(header)) is None else rows.column(j)
    if (j := Vocabulary("fasta headers").find(header)) is not None:
        in_fasta = (";".join(re.findall(r"GN=([^\s;]+)", text)) for text in rows.column(j))
        genes = [gene or other for gene, other in zip(genes, in_fasta, strict=True)]
    joined = (" /// ".join(dict.fromkeys(filter(None, gene.split(";")))) for gene in genes)
    return {protein: symbol for protein, symbol in zip(ids, joined, strict=True) if symbol}


def _read_report(table: Grid, header: list[str], reading: Reading) -> Matrix:
    """DIA-NN's main report repeats a protein's quantity on the row of each of its precursors."""
    wanted = ("Run", "Protein.Group", "PG.MaxLFQ", "Genes")
    columns = [j for j, name in enumerate(header) if name in wanted]
    q_values = [j for j, name in enumerate(header) if name in ("Q.Value", "Global.PG.Q.Value")]
    is_doubtful = (table.select(slice(None), q_values).numbers() > _MOST_Q).any(axis=1)
    table = table.select(np.flatnonzero(~is_doubtful), columns)
    first_rows = table.frame().drop_duplicates(["Run", "Protein.Group"]).index.to_numpy() + 1
    table = table.select(np.append(0, first_rows))
    rows = _proteins(table, table.header, table.header.index("Protein.Group"), reading)
    records = table.frame().iloc[rows - 1]
    values = record_values(
        table, records, "Protein.Group", "Run", "PG.MaxLFQ", reading, is_ct=False
    )
    matrix = to_matrix(table.source, values, records[["Run"]], "Run", reading)
    matrix.symbols = _symbols(table.select(rows), table.header, records["Protein.Group"].tolist())
    reading.note(f"The values are PG.MaxLFQ, of precursors with q-values of at most {_MOST_Q}.")
    return matrix


def with_protein_intensities(matrix: Matrix, header: list[str], reading: Reading) -> Matrix:
    """A protein table whose columns were renamed after the samples still holds intensities."""
    if _SIGNATURE.find(header) is None or np.mean(matrix.values > _LARGE_COUNT) < 0.2:
        return matrix
    return _as_measured(matrix, reading)


def _as_measured(matrix: Matrix, reading: Reading) -> Matrix:
    """Intensities are linear, unless a program such as Perseus has logged them since."""
    if zeros := np.count_nonzero(matrix.values == 0):
        reading.note(f"An intensity of 0 means not measured, so {zeros:,} values are missing.")
        matrix.values = np.where(matrix.values == 0, np.nan, matrix.values)
    matrix.scale = "linear" if (matrix.values > LARGEST_LOG).any() else "log"
    return matrix


FORMATS = (Format(read_table=read_proteins),)
