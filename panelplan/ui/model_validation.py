"""The Locked model page's validation of a model on labelled patients."""

from dataclasses import replace
from functools import partial

import streamlit as st

from panelplan.classification import LockedModel, UnknownLabels, Validated, findings, summary
from panelplan.classification.eligibility import spelt_classes
from panelplan.classification.validation import require_two_classes
from panelplan.cohort import Cohort
from panelplan.dataset import label_counts
from panelplan.exports import csv_bytes
from panelplan.loading import validated_model
from panelplan.loading.cache import remembered_or_refused
from panelplan.report.charts.validation import validation_charts
from panelplan.report.validation import VALIDATION_FILES, validation_json, validation_pdf
from panelplan.settings import Files, ValidationStudy
from panelplan.ui.data.groups import class_boxes
from panelplan.ui.fields import field, percent_field
from panelplan.ui.files import FileSet, further_samples
from panelplan.ui.widgets import bullets, download, escaped, show_chart, show_table
from panelplan.ui.workspace import workspace

_PATH = "model.validation"
_SHARED_IDS = {
    "": "Tell from the values",
    "same": "Same: they mean those patients",
    "new": "New: other patients have them here",
}


def show_validation(model: LockedModel) -> None:
    """Raises InputError."""
    require_two_classes(model)
    cohort = further_samples(
        FileSet(f"{_PATH}.files", _store),
        model.preprocessor,
        label="Validation samples, measured and exported like the training data",
        sheet_label="Their sample sheet, with the true classes",
        hint="Upload the validation study's samples and their true classes. The model is scored "
        "as it was locked, and patients who trained it are left out.",
    )
    if cohort is None:
        return
    study = _choices(model, cohort)
    key, work = ("validation", model, study), partial(validated_model, model, cohort, study)
    try:
        with st.spinner("Scoring the model…"):
            result = remembered_or_refused(workspace().cache, key, work)
    except UnknownLabels as error:  # the boxes for them are just above
        st.info(escaped(error))
    else:
        _show(result)


def _store(files: Files, what: str) -> None:
    """What was said of one file's IDs must not pass to another's."""
    workspace().edit({f"{_PATH}.files": files, f"{_PATH}.shared_ids": None}, what)


def _choices(model: LockedModel, cohort: Cohort) -> ValidationStudy:
    """Draws them, and gives those that apply to these files."""
    study = workspace().plan.model.validation
    counts = label_counts(cohort) if cohort.label else {}
    controls, cases = (
        tuple(x for x in each if x in counts) for each in (study.controls, study.cases)
    )
    left_out = tuple(name for name in study.left_out if name in cohort.values.index)
    study = replace(study, cases=cases, controls=controls, left_out=left_out)
    if counts:
        if not (cases or controls):
            controls, cases = spelt_classes(model, cohort.labels)
        class_boxes(_PATH, counts, cases, controls)
    for rate, column in zip(("sensitivity", "specificity"), st.columns(2), strict=True):
        own = getattr(model.pass_marks, f"lowest_{rate}")
        with column:
            percent_field(
                f"Lowest acceptable {rate} (%)",
                f"{_PATH}.lowest_{rate}",
                0.1,
                99.9,
                optional=True,
                placeholder=f"{100 * own:g}, as locked with the model" if own else "None is locked",
                help="Set it before seeing the results. The report says if it is not the model's.",
            )
    with st.expander("Who is left out"):
        field(
            st.multiselect,
            "Samples to leave out",
            f"{_PATH}.left_out",
            value=left_out,
            options=list(cohort.values.index),
            placeholder="None",
            help="Only for failed measurements, and never because a sample is called wrongly.",
            select_all=False,
        )
        field(
            st.selectbox,
            "Shared IDs: those that training patients had too",
            f"{_PATH}.shared_ids",
            value=study.shared_ids or "",
            changes=lambda answer: {f"{_PATH}.shared_ids": answer or None},
            options=list(_SHARED_IDS),
            format_func=_SHARED_IDS.get,
        )
    return study


def _show(result: Validated) -> None:
    box = {"passed": st.success, "failed": st.error}.get(result.verdict, st.warning)
    box(f"**{escaped(findings.headline(result))}**")
    for caution in result.cautions:
        st.warning(escaped(caution))
    show_table(findings.calls_by_class(result))
    bullets(findings.details(result))
    report, figures, calls = VALIDATION_FILES
    with st.container(horizontal=True):
        download("Validation report (PDF)", partial(validation_pdf, result), report)
        download("Figures (JSON)", partial(validation_json, result), figures)
        download("Calls (CSV)", csv_bytes(result.calls), calls)
    for chart, column in zip(validation_charts(result), st.columns(2), strict=False):
        with column:
            show_chart(chart)
    with st.expander("Every sample's call"):
        show_table(summary.with_headings(result.calls.round(3)))
