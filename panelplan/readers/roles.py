"""Which columns of the samples' facts hold the label and the patient.

The label is the column named class or label; else the only one named like a diagnosis, group or
response; else the only one that could hold classes. Sex, batch and survival status are never the
default. The patient is a column named like patient, subject, donor or individual, or comes from a
TCGA barcode.
"""

import re

import pandas as pd

from panelplan.cohort import known_patients
from panelplan.readers import names
from panelplan.readers.parts import Reading, no_such

_FROM_NAMES = "start of the sample name"
_MAX_CLASSES = 12
_TECHNICAL = names.Vocabulary(
    r"(.* )?(platform|scanner|cartridge|fov|stage position|owner|version|fluor|reporter|task"
    r"|content|omit|title|description|source name|file|notes?|comments?)( .*)?"
)


def tcga_patients(samples: pd.Index) -> pd.Series:
    """Each sample's patient, or NaN where its ID is no TCGA barcode."""
    barcodes = samples.to_series().str.replace(r"[._]", "-", regex=True)
    return barcodes.str.extract(r"^(TCGA-\w\w-\w{4})-\d\d", expand=False)


def with_facts_from_ids(facts: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Add the patient in TCGA barcodes, and to bare samples the groups in names like WT_1."""
    ids = facts.index.to_series()
    patients = tcga_patients(facts.index)
    if patients.notna().all():
        if names.PATIENT.find(facts.columns) is None:
            reading.note("Patients are taken from the TCGA barcodes.")
            return facts.assign(patient=patients)
    elif facts.columns.empty:
        groups = ids.map(lambda name: re.sub(r"[\W_]*(rep)?\d+$", "", name)).astype(str)
        if _could_be_classes(groups) and groups.value_counts().min() > 1:
            return facts.assign(**{_FROM_NAMES: groups})
    return facts


def choose_label(facts: pd.DataFrame, reading: Reading) -> str | None:
    """The column asked for, or the one obvious column."""
    if reading.options["label"] is not None:
        return _asked_for("label", facts, reading)
    possible = [name for name in facts if _could_be_classes(facts[name])]
    # Survival status is no class: the samples were followed for different times.
    neutral = [
        name
        for name in possible
        if not (name in names.NUISANCE or name in names.PATIENT or name in names.SAMPLE_NAME)
        and name not in _TECHNICAL
        and name != _FROM_NAMES
    ]
    for candidates in (
        [name for name in facts if name in names.CLASS and facts[name].any()],
        [name for name in neutral if name in names.LABEL],
        neutral,
    ):
        if candidates:
            # The matrix and the sheet may both hold the same column.
            return candidates[-1] if len({tuple(facts[name]) for name in candidates}) == 1 else None
    return None


def choose_patient(facts: pd.DataFrame, label: str | None, reading: Reading) -> str | None:
    """The column asked for, or the likely one that groups the samples most."""
    if reading.options["patient"] == "":
        return ""
    if reading.options["patient"] is not None:
        return _asked_for("patient", facts, reading)
    known = {name: known_patients(facts[name]) for name in facts if _names_patients(facts[name])}
    sizes = {
        name: len(set(patients) - {""}) + int((patients == "").sum())
        for name, patients in known.items()
        if name != label and len(set(patients) - {""}) > 2
    }
    patient = min(sizes, key=sizes.__getitem__, default=None)
    if patient and sizes[patient] < len(facts):
        reading.note(
            f"By the column {patient}, {len(facts)} samples are of {sizes[patient]} patients."
        )
    if patient:
        unknown = facts.index[known[patient] == ""]
        reading.note_names("Samples of unknown patients, each counted as a patient", unknown)
    return patient


def _names_patients(cells: pd.Series) -> bool:
    """By its heading, or by cells such as "patient id: 7", as GEOquery leaves them."""
    keys = {cell.partition(": ")[0] for cell in cells if cell}
    is_keyed = len(keys) == 1 and keys.pop() in names.PATIENT
    return is_keyed or str(cells.name) in names.PATIENT


def _asked_for(option: str, facts: pd.DataFrame, reading: Reading) -> str | None:
    if not reading.options[option]:
        return None
    columns = list(facts.columns)
    chosen = reading.chosen(option, columns)
    if chosen is None:
        raise no_such(option, reading.options[option], columns)
    return columns[chosen]


def _could_be_classes(cells: pd.Series) -> bool:
    filled = cells[cells != ""]
    return 2 <= filled.nunique() <= min(_MAX_CLASSES, len(filled) - 1)
