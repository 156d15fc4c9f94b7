"""Tables with one measurement a row."""

from collections.abc import Callable
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from panelplan.readers import limits, names
from panelplan.readers.matrix import checked_numbers, no_values
from panelplan.readers.parts import Matrix, Reading
from panelplan.readers.table.grid import Grid, unique_names
from panelplan.readers.table.header import words_around
from panelplan.readers.table.numbers import Kind

_SEARCHED_ROWS = 100


def read_long_table(grid: Grid, path: PurePosixPath, reading: Reading) -> Matrix | None:
    table = find_records(grid, _is_header)
    if table is None:
        return None
    header = unique_names(table.header)
    value = min((n for n in header if n in names.MEASURE), key=lambda n: " " in names.words(n))
    records = table.frame()
    sample = sample_column(header, reading)
    if records[sample].is_unique:
        return None  # a sample sheet
    records = records[~records[sample].isin(["", sample])]
    choices = [name for known in names.GENE_COLUMNS for name in header if name in known]
    gene = choices[reading.chosen("gene_column", choices) or 0]
    reading.decide("gene_column", gene, choices)
    values = record_values(table, records, gene, sample, value, reading, is_ct=False)
    matrix = to_matrix(table.source, values, records.drop(columns=[gene, value]), sample, reading)
    matrix.descriptions = [value, words_around(grid, table), path.stem]
    return matrix


def _is_header(cells: list[str]) -> bool:
    return (
        any(name in names.SAMPLE_NAME or name in names.PATIENT for name in cells)
        and any(name in names.GENE_NAME for name in cells)
        and any(name in names.MEASURE for name in cells)
    )


def find_records(grid: Grid, is_header: Callable[[list[str]], bool]) -> Grid | None:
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
