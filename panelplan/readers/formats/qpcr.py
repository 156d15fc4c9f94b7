"""The exports of qPCR instruments, with one well a row."""

from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from panelplan.errors import AmbiguousInput, InputError
from panelplan.readers import names
from panelplan.readers.formats.long_table import (
    find_records,
    record_values,
    sample_column,
    to_matrix,
)
from panelplan.readers.names import Vocabulary
from panelplan.readers.parts import Format, Matrix, Reading
from panelplan.readers.table.grid import Grid, unique_names

_DYE = Vocabulary(r"fluor|dye|reporter")
_ROLE = Vocabulary(r"task|content|sample type|well type")
_STUDY_ROLE = Vocabulary(r"(unkn(own)?|target|endo(genous control)?|)( ?\d+)?")
_OMIT = Vocabulary(r"omit(ted)?|excluded?")
_WELL_FACT = Vocabulary(
    r"(.* )?(well|quencher|threshold|baseline|set point|c[tq]|sq|quantity)( .*)?"
)


def read_wells(grid: Grid, path: PurePosixPath, reading: Reading) -> Matrix | None:
    table = find_records(grid, _is_header)
    if table is None:
        return None
    header = unique_names(table.header)
    # The well's own Ct comes before a mean Ct.
    value = min((name for name in header if name in names.CT), key=lambda n: " " in names.words(n))
    sample = sample_column(header, reading)
    records = _study_records(table.frame(), sample, reading)
    gene = _gene_column(table.source, records, reading)
    wells = record_values(table, records, gene, sample, value, reading, is_ct=True)
    if any(name in _WELL_FACT and name not in names.CT for name in header):
        wells["value"] = wells["value"].fillna(np.inf)  # instruments leave such wells blank
    facts = records.drop(
        columns=[gene, *(name for name in header if name in _WELL_FACT)], errors="ignore"
    )
    matrix = to_matrix(
        table.source, wells, facts.drop(columns=value, errors="ignore"), sample, reading
    )
    matrix.scale, matrix.descriptions = "ct", [value]
    return matrix


def _is_header(cells: list[str]) -> bool:
    return (
        any(name in names.SAMPLE_NAME or name in names.PATIENT for name in cells)
        and any(name in names.GENE_NAME or name in _DYE for name in cells)
        and any(name in names.CT for name in cells)
    )


def _study_records(records: pd.DataFrame, sample: str, reading: Reading) -> pd.DataFrame:
    """The records without control wells, omitted wells and repeats of the header."""
    aside = _among(records[sample], names.CONTROL_WELL) | records[sample].isin(["", sample])
    for name in records:
        if name in _ROLE:
            aside |= _among(records[name], names.CONTROL_WELL)
        elif name in _OMIT:
            aside |= records[name].str.lower().isin(["true", "yes", "1"])
    reading.note_names("Set aside as control, unnamed or omitted wells", records[sample][aside])
    return records[~aside]


def _among(cells: pd.Series, vocabulary: Vocabulary) -> pd.Series:
    return cells.isin([cell for cell in cells.unique() if cell in vocabulary])


def _gene_column(source: str, records: pd.DataFrame, reading: Reading) -> str:
    filled = [name for name in records if (records[name] != "").any()]
    dyes = [name for name in filled if name in _DYE]
    named = [n for known in names.GENE_COLUMNS for n in filled if n in known and n not in dyes]
    # Some laboratories type the assay into the column meant for the well's role.
    misused = [n for n in filled if n == "Content" and not _among(records[n], _STUDY_ROLE).any()]
    choices = named + misused + dyes
    if not choices:
        raise InputError(f"{source} names no targets. Name them in the plate set-up and export it.")
    chosen = reading.chosen("gene_column", choices)
    if chosen is None and named and misused:
        raise AmbiguousInput(
            f"Which column of {source} names the gene?", option="gene_column", choices=choices
        )
    reading.decide("gene_column", choices[chosen or 0], choices)
    return choices[chosen or 0]


FORMATS = (Format(read_grid=read_wells),)
