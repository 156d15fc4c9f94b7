"""The Data page's choice of the label, the cases, the controls and the patient column."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from panelplan.cohort import Cohort, known_patients
from panelplan.loading import Labels, Loaded
from panelplan.ui.fields import field
from panelplan.ui.widgets import escaped
from panelplan.ui.workspace import workspace
from panelplan.wording import counted, listed


def groups_step(loaded: Loaded, cohort: Cohort) -> None:
    st.subheader("3. Choose the two groups to compare")
    if not loaded.label_columns:
        st.info(
            "These files do not say which group each sample is in. Upload a sample sheet above: "
            "a column of sample IDs and a column of groups, as in the template. The IDs here are "
            + escaped(f"{listed(cohort.values.index, 4)}.")
        )
        return

    label_box, patient_box = st.columns(2)
    field(
        label_box.selectbox,
        "Group column",
        "pilot.answers.label",
        value=cohort.label,
        options=loaded.label_columns,
        placeholder="Choose a column",
        help="The column of the sample sheet that says which group each sample is in.",
    )
    field(
        patient_box.selectbox,
        "Patient column",
        "pilot.answers.patient",
        value=cohort.patient or (loaded.dataset and loaded.dataset.patient_column) or "",
        options=["", *cohort.samples.columns],
        format_func=lambda column: column or "None: one sample each",
        help="Samples of one patient resemble each other. They are held out together, or "
        "accuracy would look better than it is.",
    )
    cases, controls = loaded.cases, loaded.controls
    class_boxes("data", loaded.counts, cases, controls)

    if cohort.label is None:
        st.info(
            "Choose the column that says which group each sample is in. "
            "If there is none, upload a sample sheet above."
        )
    elif len(loaded.counts) >= 2 and not (cases and controls):
        st.info("Choose which labels are the cases and which are the controls.")
    elif cases:
        with st.container(horizontal=True, vertical_alignment="center"):
            swap = {"data.cases": controls, "data.controls": cases}, "the swap of the groups"
            st.button("Swap cases and controls", on_click=workspace().edit, args=swap)
            if loaded.is_guess:
                st.caption("Which group is the control is a guess. Swap them if it is wrong.")
    _warn_of_ignored_patients(loaded, cohort)


def class_boxes(path: str, counts: Mapping[str, int], cases: Labels, controls: Labels) -> None:
    """The labels of the cases and of the controls, at `path` of the Plan. A label has one role."""
    shown = {"cases": cases, "controls": controls}

    def changes(role: str, labels: Labels) -> dict[str, Labels]:
        rest = {f"{path}.{r}": tuple(x for x in shown[r] if x not in labels) for r in shown}
        return rest | {f"{path}.{role}": labels}

    for box, (role, labels) in zip(st.columns(2), shown.items(), strict=True):
        field(
            box.multiselect,
            role.capitalize(),
            f"{path}.{role}",
            value=labels,
            changes=partial(changes, role),
            options=list(counts),
            format_func=lambda label: f"{label} ({counts.get(label, 0)})",
            placeholder="Choose one or more",
            help="Several labels are merged into one group. Cases are those the test should find.",
            disabled=not counts,
            select_all=False,
            wrap=True,
        )


def _warn_of_ignored_patients(loaded: Loaded, cohort: Cohort) -> None:
    column = loaded.suggested_patient
    if not column or column == cohort.patient:
        return
    samples_each = known_patients(cohort.samples[column]).value_counts().drop("", errors="ignore")
    if repeating := int((samples_each > 1).sum()):
        st.warning(
            escaped(
                f"By the column {column!r}, {counted(repeating, 'patient')} gave more than one "
                "sample. If that is so, choose it as the patient column, or accuracy will look "
                "better than it is."
            )
        )
