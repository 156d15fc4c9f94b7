"""The Data page's choice of the label, the cases, the controls and the patient column."""

import streamlit as st

from panelplan.cohort import Cohort, known_patients
from panelplan.ui.data_state import DataPage, Ready, Setup
from panelplan.ui.data_widgets import bound
from panelplan.ui.widgets import plain
from panelplan.wording import counted, listed


def groups_step(page: DataPage, setup: Setup) -> None:
    st.subheader("3. Choose the two groups to compare")
    cohort = setup.cohort
    if not setup.label_columns:
        st.info(
            "These files do not say which group each sample is in. Upload a sample sheet above: "
            "a column of sample IDs and a column of groups, as in the template. The IDs here are "
            + plain(f"{listed(cohort.values.index, 4)}.")
        )
        return

    (label_box, patient_box), (case_box, control_box) = st.columns(2), st.columns(2)
    bound(
        label_box.selectbox,
        "Group column",
        setup.label_columns,
        key="label",
        value=cohort.label,
        on_pick=page.choose_label,
        placeholder="Choose a column",
        help="The column of the sample sheet that says which group each sample is in.",
    )
    cases, controls = setup.cases_and_controls
    for box, title, value, on_pick in (
        (case_box, "Cases", cases, lambda new: _regroup(page, new, _less(controls, new))),
        (control_box, "Controls", controls, lambda new: _regroup(page, _less(cases, new), new)),
    ):
        bound(
            box.multiselect,
            title,
            setup.counts,
            key=title.lower(),
            value=list(value),
            on_pick=on_pick,
            format_func=lambda label: f"{label} ({setup.counts.get(label, 0)})",
            placeholder="Choose one or more",
            help="Several labels are merged into one group. Cases are those the test should find.",
            disabled=not setup.counts,
            select_all=False,
            wrap=True,
        )
    found = setup.outcome.dataset.patient_column if isinstance(setup.outcome, Ready) else None
    bound(
        patient_box.selectbox,
        "Patient column",
        ["", *cohort.samples.columns],
        key="patient",
        value=cohort.patient or found or "",
        on_pick=lambda patient: page.choose(patient=patient),
        format_func=lambda column: column or "None: one sample each",
        help="Samples of one patient resemble each other. They are held out together, or "
        "accuracy would look better than it is.",
    )

    if cohort.label is None:
        st.info(
            "Choose the column that says which group each sample is in. "
            "If there is none, upload a sample sheet above."
        )
    elif len(setup.counts) >= 2 and not (cases and controls):
        st.info("Choose which labels are the cases and which are the controls.")
    elif cases:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Swap cases and controls", on_click=_regroup, args=(page, controls, cases))
            if setup.groups != (cases, controls):
                st.caption("Which group is the control is a guess. Swap them if it is wrong.")
    _warn_of_ignored_patients(setup)


def _regroup(page: DataPage, cases: tuple[str, ...], controls: tuple[str, ...]) -> None:
    page.choose(groups=(tuple(cases), tuple(controls)))


def _less(labels: tuple[str, ...], taken: list[str]) -> tuple[str, ...]:
    return tuple(label for label in labels if label not in taken)


def _warn_of_ignored_patients(setup: Setup) -> None:
    as_read = setup.reading.outcome
    if not isinstance(as_read, Cohort) or as_read.patient in (None, "", setup.cohort.patient):
        return
    samples_each = (
        known_patients(as_read.samples[as_read.patient]).value_counts().drop("", errors="ignore")
    )
    if repeating := int((samples_each > 1).sum()):
        st.warning(
            plain(
                f"By the column {as_read.patient!r}, {counted(repeating, 'patient')} gave more "
                "than one sample. If that is so, choose it as the patient column, or accuracy "
                "will look better than it is."
            )
        )
