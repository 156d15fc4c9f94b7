"""The Data page's first steps: load files, and confirm how they were read."""

from functools import partial

import pandas as pd
import streamlit as st

from panelplan.cohort import Cohort, Upload
from panelplan.dataset.example import CREDIT, template_matrix, template_sheet
from panelplan.loading import Reading, is_study, with_example, without_assumptions
from panelplan.settings import Pilot
from panelplan.ui.data.assumptions import start_assuming
from panelplan.ui.fields import field, offered
from panelplan.ui.files import FileSet, upload_box
from panelplan.ui.saving import open_saved
from panelplan.ui.widgets import bullets, escaped
from panelplan.ui.workspace import workspace
from panelplan.wording import counted, describe_cohort


def _store_pilot(files: Pilot, what: str) -> None:
    workspace().change(lambda plan: without_assumptions(plan.edit({"pilot": files})), what)


PILOT = FileSet("pilot", _store_pilot)


def load_step() -> None:
    st.subheader("1. Load your pilot data")
    pilot, is_assumed = workspace().plan.pilot, workspace().plan.assumptions is not None
    left, right = st.columns(2)
    with left:
        upload_box(
            "Expression data (one table, or one file a sample), or a saved study",
            "pilot-expression",
            _take_files,
            many=True,
            help="What the core facility or GEO gave you: CSV, text or Excel, zipped or not, a GEO "
            "series matrix, read counts, NanoString or qPCR exports. Or a saved study.panelplan. "
            "Files are added to those in use, and replace one of the same name.",
        )
    with right:
        PILOT.box(
            "sheet",
            "Sample sheet: which group each sample is in",
            help="A row for each sample, with its ID and its group, and its patient if some gave "
            "several samples. Not needed when the expression file holds the groups.",
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        is_empty = pilot == Pilot() and not is_assumed
        st.button(
            "Use the example", type="primary" if is_empty else "secondary", on_click=_use_example
        )
        st.button(
            "Use its 12 + 12 pilot",
            on_click=partial(_use_example, pilot_only=True),
            help="Forecast the example study from its first patients, and compare with the truth.",
        )
        st.button(
            "Start from assumptions",
            on_click=start_assuming,
            disabled=is_assumed,
            help="No pilot yet? Say what kind of question you ask, and get a first plan.",
        )
        with st.popover("Add gene symbols"):
            label = "Annotation: a GEO platform table, or two columns of IDs and symbols"
            PILOT.box("annotation", label)
        for label, make, name in (
            ("Template: expression table", template_matrix, "example-expression.csv"),
            ("Template: sample sheet", template_sheet, "example-samples.csv"),
        ):
            icon = ":material/download:"
            st.download_button(label, make, name, on_click="ignore", type="tertiary", icon=icon)

    if is_assumed:
        return
    with st.container():
        PILOT.show()
        if pilot.uploads and not pilot.expression:
            beside = "sample sheet" if pilot.sheet else "annotation"
            st.info(f"Now add the expression data that goes with this {beside}.")
        elif pilot.takes_more_files and not pilot.expression:
            st.info(
                "Upload your files above, or use the example to see how PanelPlan works. "
                "If you have no data yet, start from assumptions."
            )


def _take_files(uploads: list[Upload]) -> None:
    if studies := [file for file in uploads if is_study(file.data, file.name)]:
        open_saved(studies[-1])
    else:
        PILOT.add("expression", uploads)


def _use_example(pilot_only: bool = False) -> None:
    space = workspace()
    before = space.plan.pilot
    what = "the switch to the example"
    space.change(partial(with_example, pilot_only=pilot_only), what)
    if before.uploads or before.held:
        space.notices = (f"The example has taken the place of {before.name}.", *space.notices)


def reading_step(reading: Reading) -> None:
    st.subheader("2. Check how it was read")
    pilot, cohort = workspace().plan.pilot, reading.cohort
    # One container whatever it holds, so that the expanders below it stay open.
    with st.container():
        PILOT.show_obstacle(reading)
        if cohort:
            st.markdown(f"From {escaped(pilot.name)}: **{escaped(describe_cohort(cohort))}**")
            if pilot.example and not pilot.expression:
                st.caption(escaped(CREDIT))
        with st.container(horizontal=True):
            for decision in reading.decisions:
                # The label and the patient have their own boxes in the next step.
                if not (cohort and decision.option in ("label", "patient")):
                    PILOT.ask(decision)
        if cohort and cohort.notes:
            bullets(cohort.notes)
    _rows_and_columns(pilot, cohort)
    if cohort:
        with st.expander("See the first values and the sample sheet"):
            st.caption(f"The first {counted(min(8, cohort.values.shape[1]), 'gene')}, as read")
            st.dataframe(cohort.values.iloc[:12, :8].T)
            st.dataframe(cohort.samples, height=250)


def _rows_and_columns(pilot: Pilot, cohort: Cohort | None) -> None:
    """The boxes stay after a refusal, so that the change which led to it can be taken back."""
    if cohort is None and not (pilot.use or pilot.set_aside):
        return
    with st.expander("Every row and column: used or set aside", key="data-rows"):
        if pilot.expression:
            _overruling(pilot, cohort)
        if cohort is not None:
            n_samples, n_genes = cohort.values.shape
            n_aside = sum(len(each.names) for each in cohort.set_aside)
            st.caption(
                f"{n_aside:,} set aside, then the {counted(n_samples, 'sample')} and "
                f"{counted(n_genes, 'gene')} that were read. The table can be searched."
            )
            st.dataframe(_account(cohort), hide_index=True, height=280)


def _overruling(pilot: Pilot, cohort: Cohort | None) -> None:
    usable, used = [], []
    if cohort is not None:
        usable = [name for each in cohort.set_aside if each.could_be for name in each.names]
        used = [*cohort.values.index, *offered(cohort.values.columns)]
    boxes = (
        ("use", "Use after all", offered(usable), "Rows or columns that are genes or samples."),
        ("set_aside", "Set aside as well", used, "Rows or columns that are no genes or samples."),
    )
    for box, (option, title, names, meaning) in zip(st.columns(2), boxes, strict=True):
        field(
            box.multiselect,
            title,
            f"pilot.{option}",
            changes=partial(_overrule, option),
            options=list(dict.fromkeys([*names, *getattr(pilot, option)])),
            placeholder="Choose or type a name",
            help=f"{meaning} The files are then read again.",
            accept_new_options=True,
            select_all=False,
        )


def _overrule(option: str, names: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """A name is used or set aside, never both."""
    other = "use" if option == "set_aside" else "set_aside"
    rest = tuple(name for name in getattr(workspace().plan.pilot, other) if name not in names)
    return {f"pilot.{option}": names, f"pilot.{other}": rest}


def _account(cohort: Cohort) -> pd.DataFrame:
    groups = [
        *((each.names, each.reason) for each in cohort.set_aside),
        (cohort.values.index, "Read as a sample"),
        (cohort.values.columns, "Read as a gene"),
    ]
    return pd.concat(
        pd.DataFrame({"Name": names, "What became of it": why}) for names, why in groups
    )
