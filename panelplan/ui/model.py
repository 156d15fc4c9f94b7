"""The Locked model page: apply a model, train the final one, or validate one."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from panelplan.classification import (
    FinalModel,
    LockedModel,
    UnknownLabels,
    load_model,
    lock_study,
    summary,
)
from panelplan.classification.weights import LIMITS, weights_of
from panelplan.cohort import Cohort, Upload
from panelplan.dataset import label_counts
from panelplan.errors import InputError
from panelplan.exports import csv_bytes
from panelplan.loading import aim_of, final_model
from panelplan.settings import Files
from panelplan.study import Study
from panelplan.ui.answer import show_answer, warn_if_provisional
from panelplan.ui.data.groups import class_boxes
from panelplan.ui.fields import field
from panelplan.ui.files import FileSet, file_in_use, further_samples, upload_box
from panelplan.ui.model_validation import show_validation
from panelplan.ui.study import (
    current_study,
    finished_study,
    has_run,
    has_start,
    later_study,
    require_dataset,
    why_no_dataset,
)
from panelplan.ui.widgets import bullets, download, escaped, needs, show_table
from panelplan.ui.workspace import workspace

_SOURCES = {
    "uploaded": "The uploaded model",
    "final": "The final model, from the panel stage",
    "study": "This study's model, from the uploaded pilot",
}


def apply_tab() -> None:
    _with_model("Model to apply", _apply)


def validate_tab() -> None:
    _with_model("Model to validate", show_validation)


def _with_model(label: str, use: Callable[[LockedModel], None]) -> None:
    """Both tabs share the choice of a model."""
    choices = workspace().plan.model
    upload_box("A locked model (model.json)", "model-file", _take_model)
    with st.container():
        if choices.file:
            with st.container(border=True):
                file_in_use(choices.file, "Locked model", "model-file", _take_model)
        models = _models()
    if not models and has_start() and workspace().dataset is None:
        needs(escaped(why_no_dataset()), "pages/data.py", "Go to Data")
    if not models:
        if finished_study(workspace()):
            st.info("This study gives no model: the Trade-off page says why. Upload a model.json.")
        else:
            st.info("Upload a model.json, or plan a study first: its model then appears here.")
        return
    source = choices.source if choices.source in models else next(iter(models))
    if choices.source not in (None, source):
        st.warning(
            f"{_SOURCES[choices.source or source]} is not available now, so another is shown."
        )
    field(
        st.radio,
        label,
        "model.source",
        value=source,
        options=list(models),
        format_func=_SOURCES.get,
        horizontal=True,
    )
    try:
        model = models[source]()
        st.caption(escaped(summary.describe_model(model)))
        if source == "study" and (study := finished_study(workspace())):
            warn_if_provisional(study)
        use(model)
    except InputError as error:
        st.error(escaped(error))


def _apply(model: LockedModel) -> None:
    _warn(summary.model_cautions(model))
    if weights := weights_of(model):
        with st.expander("The formula and its weights"):
            bullets(weights.steps)
            st.caption(LIMITS)
            show_table(weights.table)
            download("Formula and weights", weights.to_text(), "weights.txt")
    if cohort := further_samples(FileSet("model.new_samples"), model.preprocessor):
        calls = model.predict(cohort)
        _warn(summary.call_cautions(calls))
        if errors := summary.error_count(calls, cohort, model.classes):
            st.markdown(escaped(errors))
        show_table(summary.with_headings(calls.round(3)))
        download("Calls (CSV)", csv_bytes(calls), "predictions.csv")


def _take_model(files: list[Upload]) -> None:
    file = next(iter(files), None)
    what = f"the upload of {escaped(file.name)}" if file else "the removal of the model"
    workspace().edit({"model.file": file, "model.source": "uploaded" if file else None}, what)


def _models() -> dict[str, Callable[[], LockedModel]]:
    """What can be applied, by source."""
    space = workspace()
    models: dict[str, Callable[[], LockedModel]] = {}
    if file := space.plan.model.file:
        models["uploaded"] = partial(space.remember, ("model", file), lambda: load_model(file.data))
    study = current_study() if space.dataset and has_run() else None
    if not (isinstance(study, Study) and study.has_signal):
        return models
    if space.plan.phase2.files.expression:
        models["final"] = lambda: _final(study).model
    if study.design:
        key = "model", study.dataset, study.method, study.design, aim_of(study)
        models["study"] = partial(space.remember, key, lambda: lock_study(study))
    return models


def final_tab() -> None:
    space = workspace()
    if not has_start():
        message = "The final model is compared with its plan. Open the saved study first."
        needs(message, "pages/data.py", "Go to Data")
    require_dataset()
    if not isinstance(study := later_study(), Study):
        return
    # The panel that went to the lab stays the same, whatever is recommended later.
    measured = space.plan.phase2.design or study.design
    if measured is None or not study.has_signal:
        show_answer(study)
        return

    def store(files: Files, what: str) -> None:
        design = measured if files.expression else None
        source = {"model.source": "final"} if files.expression else {}
        space.edit({"phase2.files": files, "phase2.design": design, **source}, what)

    phase2 = further_samples(
        FileSet("phase2.files", store),
        None,
        label="Panel-stage measurements: qPCR Ct or NanoString",
        sheet_label="Their sample sheet",
        hint="Include the reference genes, and name genes by ID or symbol. Keep the IDs of any "
        "discovery patients, so that they are recognised.",
    )
    if phase2 is None:
        return
    _map_labels(study, phase2)
    field(
        st.multiselect,
        "Samples to leave out",
        "phase2.left_out",
        options=list(dict.fromkeys([*phase2.values.index, *space.plan.phase2.left_out])),
        placeholder="None",
        help="Only for failed measurements, and never because a sample is called wrongly.",
        select_all=False,
    )
    if study.design and study.design != measured:
        st.info(
            f"These measurements are of the panel of {measured.genes} genes from "
            f"{measured.patients} patients per group. The plan has since moved to "
            f"{study.design.genes} genes from {study.design.patients}."
        )
        move = {"phase2.design": study.design}, "the change of the measured panel"
        st.button("They are of the plan's present panel", on_click=space.edit, args=move)
    try:
        _show_final(_final(study))
    except UnknownLabels as error:  # the boxes for them are just above
        st.info(escaped(error))
    except InputError as error:
        st.error(escaped(error))


def _map_labels(study: Study, phase2: Cohort) -> None:
    if phase2.label is None:
        return
    chosen, counts = workspace().plan.phase2, label_counts(phase2)
    pilot = workspace().loaded
    cases, controls = chosen.cases, chosen.controls
    if not (cases or controls):
        cases, controls = (
            tuple(label for label in labels if label in counts)
            for labels in (pilot.cases, pilot.controls)
        )
    names = " and the controls ".join(reversed(study.dataset.classes))
    st.markdown(escaped(f"In the pilot the cases were {names}. Which labels stand for them here?"))
    class_boxes("phase2", counts, cases, controls)


def _final(study: Study) -> FinalModel:
    with st.spinner("Training and cross-validating…"):
        return final_model(workspace().plan, study, workspace().cache)


def _show_final(final: FinalModel) -> None:
    box = {True: st.success, False: st.error, None: st.warning}[final.plan_met]
    box(f"**{escaped(final.verdict)}**")
    _warn(summary.model_cautions(final.model))
    bullets(final.details)
    labels = ("Final model", "Summary", "Genes used", "Held-out calls", "Weights")
    with st.container(horizontal=True):
        for label, (name, content) in zip(labels, final.files().items(), strict=False):
            download(label, content, name)
    show_table(summary.with_headings(final.genes))


def _warn(cautions: list[str]) -> None:
    for caution in cautions:
        st.warning(escaped(caution))
