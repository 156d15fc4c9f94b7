"""The Data page's first steps: load files, and confirm how they were read."""

from dataclasses import replace
from functools import partial

import streamlit as st

from panelplan.cohort import Cohort, Decision
from panelplan.dataset.example import CREDIT, EXAMPLE_CLASSES, template_matrix, template_sheet
from panelplan.errors import AmbiguousInput
from panelplan.readers import Upload
from panelplan.readers.scale import SCALE_LABELS
from panelplan.storage import is_study
from panelplan.ui.data_rows import rows_and_columns
from panelplan.ui.data_state import DataPage, Reading, Setup
from panelplan.ui.data_widgets import bound, bullets
from panelplan.ui.widgets import plain
from panelplan.wording import counted, describe_cohort

_SHEET_OPTIONS = ("label", "patient", "sample_column")
_WIDTHS = {"scale": 430}


def load_step(page: DataPage) -> None:
    st.subheader("1. Load your pilot data")
    left, right = st.columns(2)
    left.file_uploader(
        "Expression data (one table, or one file a sample), or a saved study",
        accept_multiple_files=True,
        key=_key(page, "files"),
        on_change=partial(_take_files, page),
        help="What the core facility or GEO gave you: CSV, text or Excel, zipped or not, a GEO "
        "series matrix, read counts, NanoString or qPCR exports. Or a study.panelplan from the "
        "Report page.",
    )
    right.file_uploader(
        "Sample sheet: which group each sample is in",
        key=_key(page, "sheet"),
        on_change=partial(_take_sheet, page),
        help="A row for each sample, with its ID and its group, and its patient if some gave "
        "several samples. Not needed when the expression file holds the groups.",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Use the example",
            type="secondary" if page.draft else "primary",
            on_click=partial(_use_example, page),
        )
        st.button(
            "Use its 12 + 12 pilot",
            on_click=partial(_use_example, page, pilot_only=True),
            help="Forecast the example study from its first patients, and compare with the truth.",
        )
        with st.popover("Add gene symbols"):
            st.file_uploader(
                "Annotation: a GEO platform table, or two columns of IDs and symbols",
                key=_key(page, "annotation"),
                on_change=partial(_take_annotation, page),
            )
        for label, make, name in (
            ("Template: expression table", template_matrix, "example-expression.csv"),
            ("Template: sample sheet", template_sheet, "example-samples.csv"),
        ):
            icon = ":material/download:"
            st.download_button(label, make, name, on_click="ignore", type="tertiary", icon=icon)

    if _uploads(page, "sheet") and not (page.draft and page.draft.reading.takes_more_files):
        st.info("Now add the expression data that goes with this sample sheet.")
    elif page.draft is None:
        st.info("Upload your files above, or use the example to see how PanelPlan works.")


def reading_step(page: DataPage, reading: Reading) -> None:
    st.subheader("2. Check how it was read")
    outcome = reading.outcome
    # One container whatever it holds, so that the expanders below it stay open.
    with st.container():
        _outcome(page, reading)
    rows_and_columns(page, reading)
    if isinstance(outcome, Cohort):
        with st.expander("See the first values and the sample sheet"):
            st.caption(f"The first {counted(min(8, outcome.values.shape[1]), 'gene')}, as read")
            st.dataframe(outcome.values.iloc[:12, :8].T)
            st.dataframe(outcome.samples, height=250)


def _outcome(page: DataPage, reading: Reading) -> None:
    outcome = reading.outcome
    if isinstance(outcome, Cohort):
        st.markdown(f"From {plain(reading.name)}: **{plain(describe_cohort(outcome))}**")
        if not reading.files:
            st.caption(plain(CREDIT))
        elif reading.saved:
            st.caption(
                "This is a saved study, with its settings and results. They apply for as long as "
                "the groups and the preprocessing below are those that it was saved with."
            )
    elif isinstance(outcome, AmbiguousInput):
        st.warning(f"One question about {plain(reading.name)} before it can be read.")
        question = Decision(outcome.option, outcome.question, "", outcome.choices)
        _decision_box(page, question, value=None, placeholder="Choose an answer")
    else:
        st.error(plain(outcome))

    # The label and the patient have their own boxes in the next step.
    later = ("label", "patient") if isinstance(outcome, Cohort) else ()
    with st.container(horizontal=True):
        for decision in reading.decisions:
            if decision.option not in later:
                _decision_box(
                    page, decision, value=decision.value, width=_WIDTHS.get(decision.option, 155)
                )
    if isinstance(outcome, Cohort) and outcome.notes:
        bullets(outcome.notes)


def _decision_box(
    page: DataPage, decision: Decision, value: str | None, **settings: object
) -> None:
    choices = dict.fromkeys(decision.choices if value is None else (*decision.choices, value))
    labels = SCALE_LABELS if decision.option == "scale" else {}
    bound(
        st.selectbox,
        plain(decision.title),
        choices,
        key=f"reading-{decision.option}",
        value=value,
        on_pick=partial(page.answer, decision),
        format_func=lambda choice: labels.get(choice, choice) or "none",
        **settings,
    )


def _key(page: DataPage, slot: str) -> str:
    return f"data-{slot}-{page.upload_round}"


def _uploads(page: DataPage, slot: str) -> tuple[Upload, ...]:
    held = st.session_state.get(_key(page, slot)) or []
    files = held if isinstance(held, list) else [held]
    return tuple(Upload(file.name, file.getvalue()) for file in files)


def _upload(page: DataPage, slot: str) -> Upload | None:
    return next(iter(_uploads(page, slot)), None)


def _use_example(page: DataPage, pilot_only: bool = False) -> None:
    controls, cases = EXAMPLE_CLASSES.values()
    page.switch_to(Setup(Reading(pilot_only=pilot_only), groups=(cases, controls)))


def _take_files(page: DataPage) -> None:
    """New expression data starts afresh, with only the files that the uploaders show."""
    files = _uploads(page, "files")
    if studies := [file for file in files if is_study(file.data, file.name)]:
        page.switch_to(Setup.of_study(studies[-1]))  # in place of whatever was uploaded before
    elif files:
        page.draft = Setup(Reading(files, _upload(page, "sheet"), _upload(page, "annotation")))
    else:
        page.draft = page.in_use


def _take_sheet(page: DataPage) -> None:
    if page.draft and page.draft.reading.takes_more_files:
        reading = page.draft.reading
        answers = {k: v for k, v in reading.answers.items() if k not in _SHEET_OPTIONS}
        page.draft = Setup(replace(reading, sheet=_upload(page, "sheet"), answers=answers))


def _take_annotation(page: DataPage) -> None:
    if page.draft and page.draft.reading.takes_more_files:
        page.choose(reading=replace(page.draft.reading, annotation=_upload(page, "annotation")))
