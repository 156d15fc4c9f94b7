"""The inputs of what the test is for, and of the study's size."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from panelplan.dataset import Dataset
from panelplan.settings import Goal
from panelplan.study import PlannedStudy
from panelplan.study.sizing import given_size, is_auto
from panelplan.ui.fields import field, percent_field
from panelplan.ui.workspace import workspace

Changes = Mapping[str, Any]

_USES = {
    "balanced": "Balanced: both errors count alike",
    "rule out": "To rule out: miss few cases",
    "rule in": "To rule in: raise few false alarms",
}
# The rate that the threshold is set for, and the other. A balanced test keeps them for later.
_RATES = {
    "balanced": ("sensitivity", "specificity"),
    "rule out": ("sensitivity", "specificity"),
    "rule in": ("specificity", "sensitivity"),
}
_USUAL_RATE, _USUAL_SIZE = 0.9, 50
_QUESTIONS = {"": "Not sure", "diagnosis": "Diagnosis", "prognosis": "Prognosis or response"}
_SIZINGS = {
    "uploaded": "As large as the upload",
    "found": "The smallest that will do",
    "equal": "One number for both groups",
    "by class": "Cases and controls apart",
}
_NO_CLASS_SIZES = {"goal.cases": None, "goal.controls": None}


def study_inputs(dataset: Dataset | None, study: PlannedStudy | None) -> None:
    """Without a `dataset`, the plan is from assumptions."""
    target_inputs()
    _size_inputs(dataset, study)
    first, second, third = st.columns(3, vertical_alignment="bottom")
    with first:
        prevalence_input()
    with second:
        assurance_input()
    if dataset:
        with third:
            _question_input()
        external_input()


def target_inputs() -> None:
    """What the test is for, and then only the boxes that this use needs."""
    goal = workspace().plan.goal
    first, second, third = st.columns(3, vertical_alignment="bottom")
    field(
        first.selectbox,
        "What the test is for",
        "goal.use",
        value=goal.purpose,
        changes=partial(_for_use, goal),
        options=list(_USES),
        format_func=_USES.get,
    )
    if goal.purpose != "balanced":
        held, other = _RATES[goal.purpose]
        with second:
            meaning = "The test's threshold is set for it."
            percent_field(f"{held.capitalize()} wanted (%)", f"goal.{held}", 1, 99.9, help=meaning)
        with third:
            meaning = f"With a lower {other} the test would be of no use. It becomes the target."
            label, blank = f"Least useful {other} (%)", "Not set"
            percent_field(
                label, f"goal.{other}", 1, 99.9, optional=True, placeholder=blank, help=meaning
            )
        if getattr(goal, other) is not None:
            return
        _, second, third = st.columns(3, vertical_alignment="bottom")
    field(
        second.selectbox,
        "Kind of target",
        "goal.absolute",
        options=(False, True),
        format_func=lambda absolute: "Absolute accuracy" if absolute else "Relative accuracy",
        help="Relative accuracy is a share of what the same panel size reaches when every "
        "patient is profiled genome-wide.",
    )
    with third:
        percent_field("Target (%)", "goal.target", 51, 100)


def assurance_input() -> None:
    meaning = "The chance that your one study reaches the target. The paper uses 50%."
    percent_field("Assurance (%)", "goal.assurance", 5, 99, help=meaning, step=5)


def prevalence_input() -> None:
    meaning = "The prevalence. It sets the enrolment, the predictive values and the net benefit."
    label = "Cases among those enrolled (%)"
    percent_field(label, "goal.prices.prevalence", 0.01, 99, help=meaning)


def _question_input() -> None:
    field(
        st.selectbox,
        "Kind of question",
        "goal.question",
        value=workspace().plan.goal.question or "",
        changes=lambda question: {"goal.question": question or None},
        options=list(_QUESTIONS),
        format_func=_QUESTIONS.get,
        help="A diagnosis tells tissues or diseases apart today. Prognosis, response, stage and "
        "grade are harder to learn, so their forecast is more cautious, as it is if you are not "
        "sure.",
    )


def external_input() -> None:
    field(
        st.checkbox,
        "The upload is someone else's data",
        "goal.external",
        help="Then none of its patients counts as profiled for your study, and the forecast's "
        "range is wider.",
    )


def _size_inputs(dataset: Dataset | None, study: PlannedStudy | None) -> None:
    plan, uploaded = workspace().plan, dataset.patients_per_class() if dataset else (0, 0)
    goal, is_found = plan.goal, is_auto(plan.goal, uploaded)
    sizing = "found" if is_found else "equal" if goal.study_size else "uploaded"
    if goal.cases or goal.controls:
        sizing = "by class"
    # The boxes start from the study in force, so that opening them changes nothing.
    size = study.size if study else tuple(n or _USUAL_SIZE for n in uploaded)
    sizes: dict[str, Changes] = {
        "uploaded": {**_NO_CLASS_SIZES, "goal.study_size": None},
        "found": {**_NO_CLASS_SIZES, "goal.study_size": "auto"},
        "equal": {**_NO_CLASS_SIZES, "goal.study_size": min(size)},
        "by class": {"goal.controls": size[0], "goal.cases": size[1], "goal.study_size": None},
    }
    first, second, third = st.columns(3, vertical_alignment="bottom")
    field(
        first.selectbox,
        "Size of the whole study",
        "goal.study_size",
        key="sizing",
        value=sizing,
        changes=sizes.__getitem__,
        options=[name for name in _SIZINGS if dataset or name != "uploaded"],
        format_func=_SIZINGS.get,
        help="Discovery and the panel stage together, with the patients already profiled.",
    )

    def number(column: DeltaGenerator, label: str, name: str) -> None:
        def checked(entry: int | None) -> Changes:
            changes = {f"goal.{name}": entry}
            given_size(plan.edit(changes).goal, uploaded)  # refuses one that is too small
            return changes

        blank = "As many as uploaded" if dataset and not is_found else "Found for the target"
        if name != "study_size" and isinstance(goal.study_size, int):
            blank = str(goal.study_size)
        options: dict[str, Any] = {"min_value": 1, "step": 5, "placeholder": blank}
        with column:
            field(st.number_input, label, f"goal.{name}", optional=True, changes=checked, **options)

    if sizing in ("uploaded", "equal"):
        number(second, "Patients per group in the whole study", "study_size")
    elif sizing == "by class":
        number(second, "Cases in the whole study", "cases")
        number(third, "Controls in the whole study", "controls")


def _for_use(goal: Goal, use: str) -> Changes:
    """The rate wanted and the least useful one keep their figures, whatever the use."""
    wanted, least = (getattr(goal, name) for name in _RATES[goal.purpose])
    if wanted is None:
        wanted, least = least or _USUAL_RATE, None
    held, other = _RATES[use]
    return {"goal.use": use, f"goal.{held}": wanted, f"goal.{other}": least}
