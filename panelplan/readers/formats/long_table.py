"""Tables with one measurement a row.

Replicates are averaged, and a patient's tissues or visits become samples of their own.
"""

from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from panelplan.errors import AmbiguousInput
from panelplan.readers import limits, names
from panelplan.readers.formats.nanostring import code_classes, gene_probes, housekeeping
from panelplan.readers.matrix import ANNOTATION, checked_numbers, no_values
from panelplan.readers.parts import Matrix, Reading
from panelplan.readers.table.grid import Grid, unique_names
from panelplan.readers.table.header import words_around
from panelplan.readers.table.numbers import Kind, holds_numbers
from panelplan.wording import listed

_SEARCHED_ROWS = 100
_REPLICATE = names.Vocabulary(r"(.* )?(rep(licate)?s?|lane|run|well|spot|injection|scan)( .*)?")


def read_long_table(grid: Grid, path: PurePosixPath, reading: Reading) -> Matrix | None:
    table = _find_records(grid, _names_all) or _find_records(grid, partial(_names_some, reading))
    if table is None or table.shape[0] < 3:
        return None
    header = unique_names(table.header)
    choices = [name for known in names.GENE_COLUMNS for name in header if name in known]
    chosen = reading.chosen("gene_column", header)
    if chosen is None and not choices:
        _ask_for_gene_column(table)
        return None
    gene = choices[0] if chosen is None else header[chosen]
    if (value := _value_column(table, header, gene, reading)) is None:
        return None
    if (
        not _names_all(header)
        and 2 * len(set(table.column(header.index(gene)))) > table.shape[0] + 1
    ):
        return None
    records = table.frame()
    if (sample := _find_sample_column(table.source, records, gene, value, reading)) is None:
        return None
    reading.decide("gene_column", gene, dict.fromkeys([*choices, gene]))
    records = records[records[sample] != sample]  # the header, repeated
    unnamed = (records[sample] == "") | (records[gene] == "")
    places = [f"row {row + 1}" for row in table.rows[records.index[unnamed] + 1]]
    reading.set_aside("Set aside for naming no sample or no gene", places)
    records = records[~unnamed]
    if classes := code_classes(table, range(len(header))):
        ids = table.column(header.index(gene))
        records = records.loc[np.array(gene_probes(records.index + 1, classes, ids, reading)) - 1]
    records = _with_distinct_samples(records, gene, sample, value, reading)
    values = record_values(table, records, gene, sample, value, reading, is_ct=False)
    matrix = to_matrix(table.source, values, records.drop(columns=[gene, value]), sample, reading)
    others = [name for name in header if name not in (gene, sample, value, *matrix.facts)]
    reading.set_aside(ANNOTATION, others)
    matrix.descriptions = [value, words_around(grid, table), path.stem]
    matrix.references = housekeeping(classes, ids) if classes else []
    if symbol := next((name for name in others if name in names.SYMBOL), None):
        matrix.symbols = dict(zip(records[gene], records[symbol], strict=True))
    return matrix


def _names_all(cells: list[str]) -> bool:
    return all(kind.find(cells) is not None for kind in (names.GENE_NAME, names.MEASURE)) and any(
        name in names.SAMPLE_NAME or name in names.PATIENT for name in cells
    )


def _names_some(reading: Reading, cells: list[str]) -> bool:
    return any(name in names.GENE_NAME or name in names.MEASURE for name in cells) or (
        reading.chosen("gene_column", cells) is not None
    )


def _ask_for_gene_column(table: Grid) -> None:
    """R's melt names its columns Var1, Var2 and value."""
    text = np.flatnonzero(~holds_numbers(table.kinds[1:1000]))
    records = table.select(slice(None), text).frame()
    ids = list(records)
    is_sheet = all(map(names.is_sample_fact, ids[:2]))
    if (
        len(ids) > 1
        and not is_sheet
        and _crosses(records, *ids[:2])
        and not records.duplicated().any()
    ):
        raise AmbiguousInput(
            f"{table.source} has one measurement a row. Which column names the gene?",
            option="gene_column",
            choices=ids,
        )


def _value_column(table: Grid, header: list[str], gene: str, reading: Reading) -> str | None:
    """The column named as a measure, or else the only one of numbers."""
    is_numeric = holds_numbers(table.kinds[1:1000])
    sample = reading.chosen("sample_column", header)
    numeric = [
        name for j, name in enumerate(header) if is_numeric[j] and j != sample and name != gene
    ]
    if measures := [name for name in header if name in names.MEASURE]:
        return min(measures, key=lambda name: " " in names.words(name))
    unexplained = [
        name
        for name in numeric
        if not (names.is_sample_fact(name) or name in names.ID_NAME or name in names.GENE_FACT)
    ]
    return unexplained[0] if len(unexplained) == 1 else None


def _find_sample_column(
    source: str, records: pd.DataFrame, gene: str, value: str, reading: Reading
) -> str | None:
    """None for a table that is not long, such as a sample sheet or one sample's genes."""
    header = list(records)
    crossed = [name for name in header if name != value and _crosses(records, name, gene)]
    named = [name for name in header if name in names.SAMPLE_NAME or name in names.PATIENT]
    if named or reading.chosen("sample_column", header) is not None:
        sample = sample_column(header, reading)
        is_long = sample in crossed or (value in names.MEASURE and not records[sample].is_unique)
        return sample if is_long else None
    if not crossed:
        return None
    raise AmbiguousInput(
        f"{source} has one measurement a row. Which column names the sample?",
        option="sample_column",
        choices=crossed,
    )


def _crosses(records: pd.DataFrame, column: str, gene: str) -> bool:
    """Whether nearly every gene comes with each of the column's several values."""
    n_levels, n_genes = records[column].nunique(), records[gene].nunique()
    n_pairs = len(records[[column, gene]].drop_duplicates()) if column != gene else 0
    return min(n_levels, n_genes) > 1 and n_pairs >= 0.8 * n_levels * n_genes


def _with_distinct_samples(
    records: pd.DataFrame, gene: str, sample: str, value: str, reading: Reading
) -> pd.DataFrame:
    """A patient's tissues or visits are samples of their own, and not replicates to average."""
    n_pairs = len(records[[gene, sample]].drop_duplicates())
    parts = [
        name
        for name in (records if n_pairs < len(records) else ())
        if name not in (gene, sample, value)
        and name not in _REPLICATE
        and _crosses(records, name, gene)
        and len(records[[gene, sample, name]].drop_duplicates()) > n_pairs
    ]
    if not parts:
        return records
    reading.note(f"Samples are told apart by {listed([sample, *parts])}.")
    ids = records[sample].str.cat([records[name] for name in parts], sep="_")
    patient = "patient ID" if sample == "patient" else "patient"
    has_patients = any(name in names.PATIENT and name != sample for name in records)
    return records.assign(**{sample: ids}, **({} if has_patients else {patient: records[sample]}))


def _find_records(grid: Grid, is_header: Callable[[list[str]], bool]) -> Grid | None:
    """The first row that `is_header`, and the records under it."""
    if grid.shape[1] > 200:
        return None
    for top in range(min(grid.shape[0], _SEARCHED_ROWS)):
        if (grid.kinds[top] == Kind.TEXT).sum() < 3 or (grid.kinds[top] == Kind.NUMBER).any():
            continue
        if is_header(grid.row(top)):
            # A title such as "Summary" or "[Melt Curve]" after a gap starts another table.
            widths = (grid.kinds[top:] > Kind.BLANK).sum(axis=1)
            breaks = np.flatnonzero((widths[:-1] == 0) & (widths[1:] == 1))
            end = breaks[0] if len(breaks) else len(widths)
            return grid.select(top + np.flatnonzero(widths[:end] > 1))
    return None


def sample_column(header: list[str], reading: Reading) -> str:
    known = [
        j for j, name in enumerate(header) if name in names.SAMPLE_NAME or name in names.PATIENT
    ]
    chosen = reading.chosen("sample_column", header)
    if chosen is None:
        chosen = min(known, key=lambda j: not names.words(header[j]).startswith("sample"))
    reading.decide("sample_column", header[chosen], [header[j] for j in sorted({chosen, *known})])
    return header[chosen]


def record_values(
    table: Grid,
    records: pd.DataFrame,
    gene: str,
    sample: str,
    value: str,
    reading: Reading,
    *,
    is_ct: bool,
) -> pd.DataFrame:
    """The gene, sample and value of each of these rows of `table.frame()` that names a gene."""
    records = records[records[gene] != ""]
    if records.empty:
        raise no_values(table.source)
    genes, samples = records[gene].tolist(), records[sample].tolist()
    limits.check_samples(table.source, len(set(samples)))
    limits.check_values(table.source, len(set(samples)) * len(set(genes)))

    block = table.select(records.index.to_numpy() + 1, [records.columns.get_loc(value)])
    values = checked_numbers(block, reading, is_ct=is_ct, name=lambda i, _: (genes[i], samples[i]))
    return pd.DataFrame({"gene": genes, "sample": samples, "value": values.ravel()}, records.index)


def to_matrix(
    source: str, values: pd.DataFrame, facts: pd.DataFrame, sample: str, reading: Reading
) -> Matrix:
    """The matrix of `record_values`, with the columns of `facts` that have one value a sample."""
    wide = _average_replicates(values, reading)
    facts = facts.loc[values.index]
    by_sample = facts.groupby(sample)
    constant = by_sample.nunique().max() == 1
    kept = [name for name in constant.index[constant] if (facts[name] != "").any()]
    facts = by_sample.first()[kept].rename_axis(None).loc[wide.columns]
    return Matrix(source, wide.to_numpy(copy=True), list(wide.index), facts)


def _average_replicates(wells: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Genes by samples. A gene is not detected only if none of its wells is."""
    keys = ["gene", "sample"]
    if wells.duplicated(keys).any():
        reading.note("Replicate measurements of a gene in a sample are averaged where detected.")
    ordered = wells.sort_values("value")  # so that the sum does not depend on the file's order
    means = ordered.replace(np.inf, np.nan).groupby(keys)["value"].mean()
    wide = means.fillna(ordered.groupby(keys)["value"].max()).unstack()
    return wide.loc[wells["gene"].unique(), wells["sample"].unique()]
