"""Join sample sheets and CLS labels to the samples."""

from itertools import product

import pandas as pd

from panelplan.errors import AmbiguousInput, InputError
from panelplan.readers import names
from panelplan.readers.matching import match
from panelplan.readers.parts import Classes, Reading, Sheet
from panelplan.readers.roles import tcga_patients
from panelplan.readers.table.grid import unique_names
from panelplan.wording import listed

_LINKS = names.Vocabulary("title|sample id|file name")


def join_sheets(
    facts: pd.DataFrame, sheets: list[Sheet], reading: Reading, *, required: bool
) -> pd.DataFrame:
    """The samples' facts with the sheets' columns added. If `required`, one at least must fit."""
    unfit = []
    # A sheet of patients comes last, since another sheet may say whose each sample is.
    for sheet in sorted(sheets, key=lambda sheet: names.SAMPLE_NAME.find(sheet.table) is None):
        columns = _by_patient_or_title(sheet, facts, reading)
        if columns is None:
            columns = _by_sample(sheet, list(facts.index), reading)
        if columns is not None:
            facts = _add(facts, columns, reading)
        else:
            unfit.append(sheet)
    for sheet in unfit:
        if sheet.optional and not (required and len(unfit) == len(sheets)):
            reading.note(f"{sheet.source} names none of the samples and was set aside.")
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
    rows = _rows_for(sheet.source, table, key, pd.Series(matched).reindex(samples))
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
            return _rows_for(sheet.source, table, key, ids.where(found)).drop(columns=key)
    return None


def _lists_samples(table: pd.DataFrame, key: str, facts: pd.DataFrame) -> bool:
    """Whether a column beside the key names the samples, however they are spelled."""
    samples = list(facts.index)
    return any(2 * len(match(samples, list(table[n]))) > len(samples) for n in table if n != key)


def _rows_for(source: str, table: pd.DataFrame, key: str, ids: pd.Series) -> pd.DataFrame:
    """The sheet's row for each of these IDs, and a blank row where the ID is NaN."""
    rows = table[table[key].isin(ids.dropna())].drop_duplicates()
    if len(conflicts := rows[key][rows[key].duplicated()]):
        raise InputError(
            f"{source} has differing rows for {listed(conflicts)}. Keep one row for each."
        )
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
