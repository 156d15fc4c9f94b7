"""Which samples are not independent of each other: those of one patient, and of one batch."""

from dataclasses import dataclass

import numpy as np

from panelplan.cohort import Cohort, known_patients
from panelplan.dataset.classes import column_of
from panelplan.dataset.quality.clustering import (
    FROM_LIKENESS,
    FROM_NAMES,
    Clusters,
    Likeness,
    group_codes,
    name_stems,
)
from panelplan.dataset.quality.confounding import STRONG, association, batch_columns
from panelplan.dataset.quality.repeats import group_samples
from panelplan.preprocessing import Recipe
from panelplan.wording import counted


@dataclass(frozen=True, eq=False)
class Dependence:
    groups: np.ndarray | None
    patient_column: str | None
    batches: np.ndarray | None
    batch_column: str | None
    notes: tuple[str, ...]
    cautions: tuple[str, ...]


def find_dependence(cohort: Cohort, X: np.ndarray, y: np.ndarray, recipe: Recipe) -> Dependence:
    """What the planner named stands. The data decides the rest, whatever a column is called."""
    sheet, likeness = cohort.samples, Likeness(X, y)
    columns = {name: sheet[name] for name in sorted(sheet) if name != cohort.label}
    columns.setdefault(FROM_NAMES, name_stems(sheet.index))
    found = [each for name, cells in columns.items() if (each := likeness.of(name, cells))]
    named_batches = {*batch_columns(cohort), recipe.batch}
    units = [c for c in found if c.are_alike and c.are_units and c.name not in named_batches]
    if cohort.patient is not None:  # the planner's own word on who repeats
        units = [each for each in units if each.name not in (cohort.patient, FROM_NAMES)]

    batch = recipe.batch or _batch_that_shows(cohort, y, recipe, found, units)
    patients, source, notes = None, cohort.patient or None, []
    if cohort.patient:
        patients = group_codes(known_patients(column_of(cohort, cohort.patient, "patient")))
    # A column in which no patient repeats may only number the samples.
    if cohort.patient != "" and (patients is None or patients.max() + 1 == len(y)):
        # Of nested columns the coarsest is safe, and it has the fewest groups.
        within = [each for each in units if each.within_a_class]
        unnamed = None if within or batch else likeness.unnamed_repeats()
        if repeats := min(within, key=lambda each: each.codes.max(), default=unnamed):
            patients, source = repeats.codes, repeats.name
    if patients is not None and (repeating := np.count_nonzero(np.bincount(patients) > 1)):
        notes.append(_patient_note(str(source), int(repeating), source != cohort.patient))
    grouping = group_samples(X, y, sheet.index, patients)

    if batch is not None:
        notes.append(
            f"Samples with the same value in {_called(batch)} are a batch. A small batch is held "
            "out whole, and the classes are compared within batches."
        )
    return Dependence(
        groups=grouping.groups,
        patient_column=source if source in sheet else None,
        batches=None if batch is None else group_codes(known_patients(columns[batch])),
        batch_column=batch,
        notes=(*notes, *grouping.notes),
        cautions=grouping.cautions,
    )


def _batch_that_shows(
    cohort: Cohort, y: np.ndarray, recipe: Recipe, found: list[Clusters], units: list[Clusters]
) -> str | None:
    """The batch that goes with the class or, failing that, whose samples are most alike."""
    named = batch_columns(cohort)
    overlaps = {name: association(cohort.samples[name], y) for name in named}
    confounded = [name for name in named if overlaps[name] >= STRONG]
    if confounded and not recipe.biological:
        return max(confounded, key=overlaps.__getitem__)
    alike = [
        each
        for each in found
        if each.name not in confounded
        and (each.are_alike if each.name in named else each in units and not each.within_a_class)
    ]
    return max(alike, key=lambda each: each.excess).name if alike else None


def _patient_note(source: str, repeating: int, is_inferred: bool) -> str:
    note = (
        f"By {_called(source)}, {counted(repeating, 'patient')} gave more than one sample. "
        "A patient's samples are always held out together."
    )
    if source == FROM_LIKENESS:
        note = f"Near-duplicate samples form {counted(repeating, 'set')}, each held out together."
    inferred = (
        " These samples were taken to share a patient because they are far more alike than chance "
        "allows. If they do not, set the patient column to none."
    )
    return note + inferred * is_inferred


def _called(source: str) -> str:
    return source if source == FROM_NAMES else f"the column {source!r}"
