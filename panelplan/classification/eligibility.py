"""Who counts in a validation study: labelled patients who had no part in training the model."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from panelplan.classification.checks import with_means
from panelplan.classification.fingerprints import Recognised
from panelplan.classification.matching import UnknownLabels
from panelplan.classification.model import LockedModel
from panelplan.cohort import Cohort, known_patients
from panelplan.dataset import Classes
from panelplan.dataset.classes import column_of, labels_meant
from panelplan.dataset.dependence import find_dependence, group_codes
from panelplan.errors import InputError
from panelplan.settings import Recipe, SharedIds
from panelplan.wording import counted, listed

_ROLES = ("control", "case")
_FEWEST_TO_COMPARE = 6  # samples, to tell replicates by their values
_WHICH_LABELS = {
    "app": "Choose the class column, and say which of its labels are cases and controls.",
    "command_line": "Name the column with --label, and its labels with --classes CASE CONTROL.",
}


@dataclass(frozen=True, eq=False)
class Eligibility:
    """Arrays are by sample of the cohort."""

    y: np.ndarray  # index into the model's classes; -1 for another label or none
    patients: np.ndarray  # codes
    in_training: np.ndarray
    is_counted: np.ndarray  # labelled, and not in training
    notes: tuple[str, ...]
    cautions: tuple[str, ...]


def find_eligible(
    model: LockedModel,
    cohort: Cohort,
    is_called: np.ndarray,
    classes: Classes | None,
    shared_ids: SharedIds | None,
) -> Eligibility:
    """Raises InputError if nobody is."""
    cohort, y = _labelled(model, cohort, classes)
    values = model.preprocessor.process(cohort)[0]
    patients, cautions = _patients(cohort, values, y, is_called)
    samples, notes = cohort.values.index, []
    if others := Counter(label.strip() or "no label" for label in cohort.labels[y < 0]):
        kinds = listed(f"{label} ({n})" for label, n in sorted(others.items()))
        cautions.append(f"Left out {counted(others.total(), 'sample')} of neither class: {kinds}.")

    in_training = np.zeros(len(y), bool)
    if model.fingerprints is None:
        cautions.append(
            "This model is from an earlier release and cannot recognise the patients who trained "
            "it. Leave any of them out, or the figures are overstated."
        )
    else:
        found = model.fingerprints.recognise(cohort, values, y, model.preprocessor)
        if shared_ids:
            shared = found.by_id | found.recurs
            by_id, recurs = (shared & (shared_ids == answer) for answer in ("same", "new"))
            found = found._replace(by_id=by_id, recurs=recurs & ~found.by_values)
        in_training = np.isin(patients, patients[found.by_values | found.by_id])
        if in_training[y >= 0].all():
            raise _nobody_left(are_copies=all(found.by_values[y >= 0]))
        overlap = _training_cautions(samples, in_training, found, shared_ids)
        cautions += overlap
        if not overlap:
            notes.append("No sample has the ID or the values of one that trained the model.")

    is_counted = (y >= 0) & ~in_training
    by_patient = pd.Series(samples[is_counted]).groupby([patients[is_counted], y[is_counted]])
    if repeats := [" = ".join(names) for _, names in by_patient if len(names) > 1]:
        notes.append(
            f"{counted(len(repeats), 'patient')} gave more than one sample of a class, and each "
            f"counts once, with the share of their calls that were right: {listed(repeats, 5)}."
        )
    return Eligibility(y, patients, in_training, is_counted, tuple(notes), tuple(cautions))


def _nobody_left(*, are_copies: bool) -> InputError:
    problem = (
        "Every labelled patient here helped to train this model, so nobody is left to validate it."
    )
    cure = "Give patients whom it has never seen."
    if are_copies:
        return InputError(f"{problem} The samples have the training samples' own values. {cure}")
    return InputError(
        f"{problem} {cure} If these are such patients under the same IDs,",
        app="set the shared IDs to new, under “Who is left out”.",
        command_line="add --shared-ids new.",
    )


def spelt_classes(model: LockedModel, labels: pd.Series) -> list[tuple[str, ...]]:
    """The labels that spell each of the model's classes, or else "control" and "case"."""
    named = {name: name.split(" + ") for name in model.classes}
    meant = labels_meant(labels, named)
    if not any(meant.values()):
        meant = labels_meant(labels, {role: [f"{role}s"] for role in _ROLES})
    return [tuple(each) for each in meant.values()]


def _labelled(
    model: LockedModel, cohort: Cohort, classes: Classes | None
) -> tuple[Cohort, np.ndarray]:
    if cohort.label is None:
        cohort = replace(cohort, label=_class_column(model, cohort, classes))
    labels = column_of(cohort, str(cohort.label), "label")
    present, own = sorted(set(labels[labels.str.strip() != ""])), spelt_classes(model, labels)
    chosen = own if classes is None else _as_chosen(labels, classes)
    control, case = model.classes
    if set(chosen[0]) & set(own[1]) or set(chosen[1]) & set(own[0]):
        raise InputError(
            f"The model's cases are {case!r} and its controls {control!r}, and it cannot be turned "
            "round. Give the labels the same roles."
        )
    # One class alone can be scored, but not while another label may be the other class.
    if not any(chosen) or (not all(chosen) and sum(map(len, chosen)) < len(present)):
        wanted = f"the model's cases are {case!r} and its controls {control!r}"
        if classes is not None and all(classes.values()):
            wanted = "one of the labels that were given for the classes is not among them"
        raise UnknownLabels(
            f"The column {cohort.label!r} holds {listed(present) or 'no labels'}, but {wanted}.",
            **_WHICH_LABELS,
        )
    return cohort, np.select([labels.isin(each) for each in chosen], [0, 1], -1)


def _as_chosen(labels: pd.Series, classes: Classes) -> list[tuple[str, ...]]:
    """Other spellings of a label go with it, unless the other class has them."""
    named = [(each,) if isinstance(each, str) else tuple(each) for each in classes.values()]
    if len(named) != 2 or set(named[0]) & set(named[1]):
        raise InputError("Give two classes, the controls and the cases, each with its own labels.")
    spelt = labels_meant(labels, {each[0]: each for each in named if each})
    return [
        tuple(label for label in spelt[own[0]] if label not in other) if own else ()
        for own, other in (named, named[::-1])
    ]


def _class_column(model: LockedModel, cohort: Cohort, classes: Classes | None) -> str:
    def holds_both(labels: pd.Series) -> bool:
        return all(_as_chosen(labels, classes) if classes else spelt_classes(model, labels))

    columns = [str(name) for name, labels in cohort.samples.items() if holds_both(labels)]
    if len(columns) == 1:
        return columns[0]
    if cohort.samples.columns.empty:
        raise InputError(
            "Validation needs each patient's true class. Add a sample sheet with a column of "
            "sample IDs and a column of classes."
        )
    raise UnknownLabels(
        f"It is not known which column holds the true classes: {listed(cohort.samples, 20)}.",
        **_WHICH_LABELS,
    )


def _patients(
    cohort: Cohort, values: np.ndarray, y: np.ndarray, is_called: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """Codes, by the patient column and the same signs of replicates as in a pilot; and cautions."""
    column = column_of(cohort, cohort.patient, "patient") if cohort.patient else None
    named = np.arange(len(y)) if column is None else group_codes(known_patients(column))
    same, rows = named[:, None] == named, np.flatnonzero(is_called & (y >= 0))
    if column is not None and column.nunique() <= 2 < len(y) and (same == (y[:, None] == y)).all():
        raise InputError(
            f"The patient column {cohort.patient!r} holds the classes. Choose the column that "
            "names each sample's patient, or none."
        )
    X = with_means(values[rows])
    X = X[:, (X[:1] != X).any(axis=0)]  # the file may lack the genes outside the panel
    cautions: list[str] = []
    if len(rows) >= _FEWEST_TO_COMPARE and X.size:
        part = replace(cohort, values=cohort.values.iloc[rows], samples=cohort.samples.iloc[rows])
        found = find_dependence(part, X, np.unique(y[rows], return_inverse=True)[1], Recipe())
        cautions += found.cautions
        if found.groups is not None:
            same[np.ix_(rows, rows)] |= found.groups[:, None] == found.groups
    return connected_components(same, directed=False)[1], cautions


def _training_cautions(
    samples: pd.Index, in_training: np.ndarray, found: Recognised, shared_ids: SharedIds | None
) -> list[str]:
    cautions = []
    if in_training.any():
        text = (
            f"Left out {counted(int(in_training.sum()), 'sample')} of patients who trained the "
            f"model: {listed(samples[in_training], 20)}."
        )
        if (renamed := found.by_values & ~found.by_id & ~found.recurs).any():
            text += f" Known by their values, under another ID: {listed(samples[renamed])}."
        if not shared_ids and (by_id_alone := found.by_id & ~found.by_values).any():
            text += (
                f" Known by an ID alone: {listed(samples[by_id_alone])}. If those are other "
                "patients under the same IDs, set the shared IDs to new (--shared-ids)."
            )
        cautions.append(text)
    if (recurs := found.recurs & ~in_training).any():
        why = "on request" if shared_ids else "since their numbering starts over and values differ"
        cautions.append(
            f"The IDs of {counted(int(recurs.sum()), 'sample')} were also used in training: "
            f"{listed(samples[recurs], 5)}. They count as new patients, {why}. If they are the "
            "same patients, set the shared IDs to same (--shared-ids)."
        )
    return cautions
