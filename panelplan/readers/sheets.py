"""Join sample sheets and CLS labels to the samples.

A sheet is joined on the column that matches best, or on two, such as Sentrix_ID and
Sentrix_Position. It may have a row for each lane, run or file of a sample, if they agree on its
class and patient; other differing rows are refused. A sample that it lacks stays, without a label.
"""

import re
from itertools import permutations, product

import pandas as pd

from panelplan.errors import AmbiguousInput, InputError
from panelplan.readers import names
from panelplan.readers.matching import match
from panelplan.readers.parts import Classes, Reading, Sheet
from panelplan.readers.roles import tcga_patients
from panelplan.readers.table.grid import unique_names
from panelplan.wording import listed

_LINKS = names.Vocabulary("title|sample id|file name")
_RUN = names.Vocabulary(
    r"(.* )?(lanes?|runs?|fastq\w*|fq\d?|files?|filename|path|flow ?cell|library|unit|bam|r[12]"
    r"|read ?[12]|read group|experiment|technical \w+|tech rep|reads|[sed]rr|sra"
    r"|seq(uencing)?)( .*)?"
)


class _DifferingRows(InputError):
    pass


def join_sheets(
    facts: pd.DataFrame, sheets: list[Sheet], reading: Reading, *, required: bool
) -> pd.DataFrame:
    """The samples' facts with the sheets' columns added. If `required`, one at least must fit."""
    unfit = []
    # A sheet of patients comes last, since another sheet may say whose each sample is.
    for sheet in sorted(sheets, key=lambda sheet: names.SAMPLE_NAME.find(sheet.table) is None):
        try:
            columns = _by_patient_or_title(sheet, facts, reading)
            if columns is None:
                columns = _by_sample(sheet, list(facts.index), reading)
        except _DifferingRows:
            if not sheet.optional or _vital(list(sheet.table), reading):
                raise
            reading.set_aside("Set aside for having several rows a sample", [sheet.source])
            continue
        if columns is not None:
            facts = _add(facts, columns, reading)
        else:
            unfit.append(sheet)
    for sheet in unfit:
        if sheet.optional and not (required and len(unfit) == len(sheets)):
            reading.set_aside("Set aside for naming none of the samples", [sheet.source])
        else:
            first = names.SAMPLE_NAME.find(sheet.table.columns) or 0
            raise InputError(
                f"No sample ID in {sheet.source} matches the expression data. The data has "
                f"{listed(facts.index, 5)}; the sheet has {listed(sheet.table.iloc[:, first], 5)}. "
                "Use the same IDs in both, or leave this file out."
            )
    return facts


def join_classes(facts: pd.DataFrame, classes: Classes, reading: Reading) -> pd.DataFrame:
    if len(classes.labels) != len(facts):
        raise InputError(
            f"{classes.source} has {len(classes.labels)} labels for {len(facts)} samples. "
            "Give the CLS file that belongs to this matrix."
        )
    labels = pd.Series(classes.labels, index=facts.index, name="class", dtype=str)
    shown = "; ".join(f"{name}: {listed(own.index, 4)}" for name, own in labels.groupby(labels))
    reading.note(f"{classes.source} has no sample IDs and is matched by position. {shown}.")
    return _add(facts, labels.to_frame(), reading)


def _by_sample(sheet: Sheet, samples: list[str], reading: Reading) -> pd.DataFrame | None:
    table = _with_ids_in_a_column(sheet.table, samples)
    matches = {name: match(samples, table[name].tolist()) for name in table}
    if matches and 2 * max(map(len, matches.values())) < len(samples):
        table, matches = _with_id_of_two_columns(table, samples, matches)
    matches = {name: found for name, found in matches.items() if found}
    if not matches:
        return None
    key = _key_column(sheet.source, table, matches, reading)
    matched = matches[key]
    reading.note_names(
        f"Matched to {sheet.source} despite a different spelling",
        [
            f"{sample} = {matched[sample]}"
            for sample in samples
            if matched.get(sample, sample) != sample
        ],
    )
    reading.note_names(
        f"Samples not in {sheet.source}, left without its labels",
        [sample for sample in samples if sample not in matched],
    )
    reading.note_names(
        f"Listed in {sheet.source} but not in the expression data",
        table[key][~table[key].isin([*matched.values(), ""])],
    )
    rows = _rows_for(sheet.source, table, key, pd.Series(matched).reindex(samples), reading)
    is_redundant = key not in names.PATIENT and all(a == b for a, b in matched.items())
    return rows.drop(columns=key) if is_redundant else rows


def _with_ids_in_a_column(table: pd.DataFrame, samples: list[str]) -> pd.DataFrame:
    """The sheet, turned if its header lists the samples, or headed if it has no header."""
    header = list(table.columns)
    in_header = len(set(header) & set(samples))
    if not in_header or any(name in names.ID_NAME and name in samples for name in header):
        return table
    rows = [header, *table.to_numpy().tolist()]
    if in_header > 1:
        turned = list(zip(*rows, strict=True))
        return pd.DataFrame(turned[1:], columns=unique_names(turned[0]), dtype=str)
    return pd.DataFrame(rows, columns=unique_names([""] * len(header)), dtype=str)


def _with_id_of_two_columns(
    table: pd.DataFrame, samples: list[str], matches: dict[str, dict[str, str]]
) -> tuple[pd.DataFrame, dict[str, dict[str, str]]]:
    """The sheet with a column that joins two, such as chip and position, if that matches better."""

    def bare(text: str) -> str:
        return re.sub(r"[\W_]+", "", text.casefold())

    every_id = " ".join(map(bare, samples))
    pieces = [
        name
        for name, cells in table.items()
        if any(cell and cell in every_id for cell in map(bare, cells.unique()[:200]))
    ]
    joined = {f"{a} + {b}": table[a] + "_" + table[b] for a, b in permutations(pieces[:12], 2)}
    found = {name: match(samples, ids.tolist()) for name, ids in joined.items()}
    best = max(found, key=lambda name: len(found[name]), default="")
    if len(found.get(best, ())) <= max(1, *map(len, matches.values())):
        return table, matches
    # Two joins that fit equally, as chip + position and position + chip may, are asked about.
    tied = {name: own for name, own in found.items() if len(own) == len(found[best])}
    return table.assign(**{name: joined[name] for name in tied}), tied


def _key_column(
    source: str, table: pd.DataFrame, matches: dict[str, dict[str, str]], reading: Reading
) -> str:
    """The column of sample IDs: the one that matches most, unless another is named as such."""
    columns = list(matches)
    most = max(map(len, matches.values()))

    def rank(name: str) -> tuple[bool, bool, int]:
        plausible = 2 * len(matches[name]) > most
        is_id = name in names.ID_NAME and names.words(name) not in (
            "index",
            "no",
            "nr",
            "unnamed 0",
        )
        return plausible and name in names.SAMPLE_NAME, plausible and is_id, len(matches[name])

    def pairs(name: str) -> set[tuple[str, int]]:
        row = {cell: i for i, cell in enumerate(table[name])}
        return {(sample, row[cell]) for sample, cell in matches[name].items()}

    if (chosen := reading.chosen("sample_column", columns)) is not None:
        key = columns[chosen]
    else:
        key = max(columns, key=rank)
        rivals = [name for name in columns if rank(name) == rank(key)]
        if any(pairs(name) != pairs(key) for name in rivals):
            raise AmbiguousInput(
                f"Which column of {source} holds the sample IDs?",
                option="sample_column",
                choices=rivals,
            )
    reading.decide("sample_column", key, columns)
    return key


def _by_patient_or_title(
    sheet: Sheet, facts: pd.DataFrame, reading: Reading
) -> pd.DataFrame | None:
    """A sheet of patients, or of the titles that GEO gives its samples."""
    table = sheet.table
    links = {name: facts[name] for name in facts if name in _LINKS or name in names.PATIENT}
    links["the TCGA barcodes"] = tcga_patients(facts.index)
    keys = [name for name in table if name in names.ID_NAME or name == table.columns[0]]
    for (link, ids), key in product(links.items(), keys):
        found = ids.isin(set(table[key]) - {""})
        is_better = found.sum() > max(len(facts) / 2, facts.index.isin(table[key]).sum())
        if is_better and not _lists_samples(table, key, facts):
            reading.note(f"{sheet.source} is joined by its column {key} to {link}.")
            reading.note_names(f"Samples not in {sheet.source}", facts.index[~found])
            return _rows_for(sheet.source, table, key, ids.where(found), reading).drop(columns=key)
    return None


def _lists_samples(table: pd.DataFrame, key: str, facts: pd.DataFrame) -> bool:
    """Whether a column beside the key names the samples, however they are spelled."""
    samples = list(facts.index)
    return any(2 * len(match(samples, list(table[n]))) > len(samples) for n in table if n != key)


def _vital(columns: list[str], reading: Reading) -> list[str]:
    """The columns that may hold the class or the patient."""
    asked_for = [reading.chosen(option, columns) for option in ("label", "patient")]
    kinds = (names.CLASS, names.LABEL, names.PATIENT)
    return [n for j, n in enumerate(columns) if j in asked_for or any(n in kind for kind in kinds)]


def _one_row_each(source: str, rows: pd.DataFrame, key: str, reading: Reading) -> pd.DataFrame:
    """Rows for the lanes or runs of a sample become one, unless its class or patient differs."""
    by_id = rows.groupby(key, sort=False)
    n_values = rows.mask(rows == "").groupby(key).nunique()
    differing = list(n_values.columns[n_values.max() > 1])
    vital = _vital(differing, reading)
    if vital or (differing and _RUN.find(differing) is None):
        columns = vital or differing
        conflicts = n_values.index[n_values[columns].max(axis=1) > 1]
        raise _DifferingRows(
            f"{source} has differing rows for {listed(conflicts)}, in {listed(columns)}. "
            "Keep one row for each, or correct them."
        )
    reading.note_names(
        f"Rows of one sample in {source} were merged; they differ only in", differing
    )
    return by_id.agg(lambda cells: "; ".join(dict.fromkeys(filter(None, cells)))).reset_index()[
        rows.columns
    ]


def _rows_for(
    source: str, table: pd.DataFrame, key: str, ids: pd.Series, reading: Reading
) -> pd.DataFrame:
    """The sheet's row for each of these IDs, and a blank row where the ID is NaN."""
    rows = table[table[key].isin(ids.dropna())].drop_duplicates()
    if not rows[key].is_unique:
        rows = _one_row_each(source, rows, key, reading)
    return rows.set_index(key, drop=False).reindex(ids).fillna("").set_axis(ids.index)


def _add(facts: pd.DataFrame, columns: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """New columns take their names; an earlier column that disagrees is kept under another."""
    shared = facts.columns.intersection(columns.columns)
    differing = [name for name in shared if not facts[name].equals(columns[name])]
    renamed = {name: f"{name} (earlier file)" for name in differing}
    reading.note_names("Columns that differ between the files, both kept", differing)
    kept = facts.rename(columns=renamed).drop(columns=shared, errors="ignore")
    joined = pd.concat([kept, columns], axis=1)
    return joined.set_axis(unique_names(joined.columns), axis=1)
