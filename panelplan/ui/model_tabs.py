"""The Locked model page: apply a model, or train the final one."""

from dataclasses import dataclass

import streamlit as st

from panelplan.cohort import Cohort
from panelplan.errors import InputError
from panelplan.exports import csv_bytes
from panelplan.model import FinalModel, LockedModel, load_model, lock_study, summary, train_final
from panelplan.study import Study
from panelplan.ui.answer import show_answer
from panelplan.ui.data_widgets import bullets
from panelplan.ui.new_samples import upload_samples
from panelplan.ui.planning import current_study, has_run, later_study
from panelplan.ui.state import kept, workspace
from panelplan.ui.widgets import download, needs, plain, show_table

_UPLOADED, _FINAL = "model-uploaded", "model-final"


@dataclass(frozen=True, eq=False)
class _Trained:
    plan: tuple[object, ...]
    phase2: Cohort
    final: FinalModel


def apply_tab() -> None:
    st.file_uploader("A locked model (model.json)", key="model-file", on_change=_take_model)
    models = _models()
    if not models:
        st.info("Upload a model.json, or plan a study first: its model then appears here.")
        return
    source = kept(f"model-among-{'-'.join(models)}")  # a new model resets the choice
    model = models[st.radio("Model to apply", list(models), horizontal=True, **source)]
    if isinstance(model, InputError):
        st.error(plain(model))
        return
    st.caption(plain(summary.describe_model(model)))
    _warn(summary.model_cautions(model))
    cohort = upload_samples("model-samples", model.preprocessor)
    if cohort is None:
        return
    try:
        calls = model.predict(cohort)
    except InputError as error:
        st.error(plain(error))
        return
    _warn(summary.call_cautions(calls))
    show_table(calls.round(3))
    download("Calls", csv_bytes(calls), "predictions.csv")


def final_tab() -> None:
    space = workspace()
    if space.dataset is None or space.cohort is None:
        message = "The final model is compared with its plan. Open the saved study first."
        needs(message, "pages/data.py", "Go to Data")
    study = later_study(space.dataset)
    if study is None:
        return
    if study.panel is None or not study.has_signal:
        show_answer(study)
        return
    cohort = upload_samples(
        "model-phase2",
        None,
        label="Phase-2 measurements of the panel: qPCR Ct or NanoString",
        hint="Include the reference genes, and name genes by ID or symbol. Label the classes as "
        "in Phase 1, and keep the IDs of any Phase-1 patients so that they are recognised.",
        labelled=True,
    )
    trained: _Trained | None = space.choices.pop(_FINAL, None)
    if cohort is None:
        return
    if not (trained and trained.phase2 is cohort and trained.plan == _plan(study)):
        try:
            with st.spinner("Training and cross-validating…"):
                trained = _Trained(_plan(study), cohort, train_final(study, space.cohort, cohort))
        except InputError as error:
            st.error(plain(error))
            return
    space.choices[_FINAL] = trained
    _show_final(trained.final)


def _show_final(final: FinalModel) -> None:
    box = {True: st.success, False: st.error, None: st.warning}[final.plan_met]
    box(f"**{plain(summary.verdict(final))}**")
    _warn(summary.model_cautions(final.model))
    bullets(summary.final_details(final))
    labels = ("Final model", "Summary", "Genes used", "Held-out calls")
    with st.container(horizontal=True):
        for label, (name, content) in zip(labels, summary.final_files(final).items(), strict=True):
            download(label, content, name)
    show_table(final.assay.genes)


def _models() -> dict[str, LockedModel | InputError]:
    """What can be applied, the likeliest wish first."""
    space, models = workspace(), {}
    if _UPLOADED in space.choices:
        models["The uploaded model"] = space.choices[_UPLOADED]
    study = current_study(space.dataset) if space.dataset and has_run(space.dataset) else None
    if study and study.panel and study.has_signal:
        trained: _Trained | None = space.choices.get(_FINAL)
        if trained and trained.plan == _plan(study):
            models["The final model, from Phase 2"] = trained.final.model
        key = "model", study.dataset.digest, study.method, study.design
        models["This study's model, from Phase 1"] = space.remember(key, lambda: lock_study(study))
    return models


def _plan(study: Study) -> tuple[object, ...]:
    return study.dataset.digest, study.method, study.goal, study.design


def _take_model() -> None:
    choices, file = workspace().choices, st.session_state["model-file"]
    choices.pop(_UPLOADED, None)
    if file is not None:
        try:
            choices[_UPLOADED] = load_model(file.getvalue())
        except InputError as error:
            choices[_UPLOADED] = error.with_traceback(None)


def _warn(cautions: list[str]) -> None:
    for caution in cautions:
        st.warning(plain(caution))
