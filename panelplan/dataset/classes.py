"""Which labels make up which class, and which class is the control."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from panelplan.cohort import Cohort
from panelplan.errors import InputError
from panelplan.wording import listed

Classes = Mapping[str, Sequence[str]]

# From the surest sign of a control to the weakest, matched against a label's words.
_CONTROL_SIGNS = (
    r"controls?|ctrl|ctl|healthy|normal|hc",
    r"no|not|non\w*|neg|negative|false|0|without|untreated|unaffected|uninfected|absent|free|-",
    r"benign|adjacent|wt|wild|wildtype|vehicle|placebo|mock|sham|dmso|baseline|reference",
    r"low|good|alive|survived|censored|pre|before|early|n|1",
)


class CannotCompare(InputError):
    """Data that was read well but lacks labels, a second class or enough samples."""


def column_of(cohort: Cohort, name: str, role: str) -> pd.Series:
    """A column of the sample sheet, or a refusal that lists the columns there are."""
    if name not in cohort.samples:
        raise InputError(
            f"The sample sheet has no {role} column {name!r}. "
            f"Choose one of: {listed(cohort.samples.columns, 20)}."
        )
    return cohort.samples[name]


def label_counts(cohort: Cohort) -> dict[str, int]:
    """The number of samples with each label, blanks aside, in alphabetical order."""
    if cohort.label is None:
        cure = (
            f"Choose the label column, one of: {listed(cohort.samples.columns, 20)}."
            if len(cohort.samples.columns)
            else "Add a sample sheet with a column of sample IDs and a column of classes."
        )
        raise CannotCompare(f"It is not known which class each sample belongs to. {cure}")
    counts = column_of(cohort, cohort.label, "label").value_counts()
    return {label: int(counts[label]) for label in sorted(counts.index) if label.strip()}


def coded_columns(cohort: Cohort) -> list[str]:
    """Columns that were read as genes but could be labels, such as a response coded 0 and 1."""
    values = cohort.values.to_numpy()
    lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
    narrow = cohort.values.loc[:, (lowest >= -1) & (lowest < highest) & (highest <= 9)]
    coded = narrow.columns[(narrow.fillna(0) % 1 == 0).all()]
    return list(coded) if len(coded) <= 10 else []  # more are weak genes among counts


def control_first(counts: Mapping[str, int]) -> list[str]:
    """Labels, the likeliest control first: by name, and then the commonest."""

    def rank(label: str) -> tuple[int, int, str]:
        words = re.findall(r"[^\W_]+|-$", label.lower())
        signs = [any(re.fullmatch(sign, word) for word in words) for sign in _CONTROL_SIGNS]
        if signs[0] and signs[1] and words[0] in ("no", "not", "non"):  # "not normal"
            signs = [False] * len(signs)
        return [*signs, True].index(True), -counts[label], label

    return sorted(counts, key=rank)


def resolve_classes(cohort: Cohort, classes: Classes | None) -> dict[str, tuple[str, ...]]:
    """The checked classes. Without a choice each label is one, and of two the control is first."""
    counts = label_counts(cohort)
    if len(counts) < 2:
        found = f"only one class, {listed(counts)}" if counts else "no labels"
        raise CannotCompare(
            f"The column {cohort.label!r} holds {found}, and a comparison needs two classes. "
            "Choose another label column, or add samples of a second class."
        )
    if classes is None:
        order = control_first(counts) if len(counts) == 2 else list(counts)
        return {label: (label,) for label in order}

    chosen = {
        name: (labels,) if isinstance(labels, str) else tuple(dict.fromkeys(labels))
        for name, labels in classes.items()
    }
    used = [label for labels in chosen.values() for label in labels]
    if unknown := [repr(label) for label in used if label not in counts]:
        raise InputError(
            f"No sample has the label {listed(unknown)} in the column {cohort.label!r}. "
            f"Choose among: {listed(counts, 20)}."
        )
    if shared := sorted({label for label in used if used.count(label) > 1}):
        raise InputError(
            f"{listed(shared)} cannot be in two classes at once. Give each label to one class."
        )
    if len(chosen) < 2 or not all(chosen.values()):
        raise InputError(
            "A comparison needs two classes with at least one label each. "
            f"Choose among: {listed(counts, 20)}."
        )
    return chosen


def labels_meant(column: pd.Series, classes: Classes) -> dict[str, list[str]]:
    """The labels in `column` that spell each class's name or one of its labels, in any case."""
    labels, meant = sorted(set(column)), {}
    for name, merged in classes.items():
        spellings = {text.casefold() for text in (name, *merged)}
        meant[name] = [label for label in labels if label.strip().casefold() in spellings]
    return meant


def case_and_control(case: Sequence[str], control: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """The `classes` of a two-class study, each named after the labels merged into it."""
    if set(case) == set(control):
        raise InputError("The cases and the controls are the same. Give each its own labels.")
    return {" + ".join(sorted(labels)): tuple(sorted(labels)) for labels in (control, case)}
