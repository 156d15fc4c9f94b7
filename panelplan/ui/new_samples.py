"""An upload of further samples, with its questions, for the pages that apply or train a model."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from panelplan.cohort import Cohort, Decision
from panelplan.errors import AmbiguousInput, InputError
from panelplan.model import read_like
from panelplan.preprocessing import Preprocessor
from panelplan.readers import Upload, read_cohort
from panelplan.readers.scale import SCALE_LABELS
from panelplan.ui.data_state import Reading
from panelplan.ui.data_widgets import bound
from panelplan.ui.state import workspace
from panelplan.ui.widgets import plain

NEW_SAMPLES = "New samples, measured and exported like the training data"
NEW_SAMPLES_HINT = (
    "Upload one sample or many. Genes are matched by ID, and each sample is prepared with the "
    "training data's parameters. One that cannot be judged gets no call, with the reason."
)


@dataclass(frozen=True, eq=False)
class _Samples(Reading):
    training: Preprocessor | None = None

    @cached_property
    def _content(self) -> Cohort | InputError:
        read = read_cohort if self.training is None else partial(read_like, self.training)
        options = {option: answer.value for option, answer in self.answers.items()}
        try:
            return read(*self.files, samples=self.sheet, **options)
        except InputError as error:
            return error.with_traceback(None)


def upload_samples(
    key: str,
    training: Preprocessor | None,
    *,
    label: str = NEW_SAMPLES,
    hint: str = NEW_SAMPLES_HINT,
    labelled: bool = False,
) -> Cohort | None:
    """None while the hint, a question or a refusal is on the page.

    The files are held under `key`, since an uploader forgets them with a change of tab.
    """
    held = workspace().choices
    samples: _Samples = held.setdefault(key, _Samples())
    if samples.training is not training:
        samples = held[key] = replace(samples, training=training)

    def take_files() -> None:
        files = tuple(map(_upload, st.session_state[f"{key}-files"]))
        held[key] = replace(held[key], files=files, answers={})

    def take_sheet() -> None:
        sheet = st.session_state[f"{key}-sheet"]
        held[key] = replace(held[key], sheet=sheet and _upload(sheet), answers={})

    left, right = st.columns(2)
    left.file_uploader(label, accept_multiple_files=True, key=f"{key}-files", on_change=take_files)
    if labelled or samples.sheet or (training and training.recipe.batch):
        right.file_uploader("Their sample sheet", key=f"{key}-sheet", on_change=take_sheet)
    if not samples.files:
        st.info(hint)
        return None

    cohort = samples.outcome
    if isinstance(cohort, AmbiguousInput):
        _ask(key, Decision(cohort.option, cohort.question, "", cohort.choices))
    decisions = [*samples.decisions, *(_column_decisions(cohort) if labelled else [])]
    with st.expander("Change how the files are read"), st.container(horizontal=True):
        for decision in {decision.option: decision for decision in decisions}.values():
            _ask(key, decision)
    if isinstance(cohort, Cohort):
        st.caption(plain(" ".join([f"From {samples.name}.", *cohort.notes])))
        return cohort
    if not isinstance(cohort, AmbiguousInput):
        st.error(plain(cohort))
    return None


def _column_decisions(cohort: Cohort | InputError) -> list[Decision]:
    if not isinstance(cohort, Cohort):
        return []
    columns = ("", *cohort.samples.columns)
    return [
        Decision("label", "Class column", cohort.label or "", columns),
        Decision("patient", "Patient column", cohort.patient or "", columns),
    ]


def _upload(file: UploadedFile) -> Upload:
    return Upload(file.name, file.getvalue())


def _ask(key: str, decision: Decision) -> None:
    def answer(value: str) -> None:
        held = workspace().choices
        answers = {**held[key].answers, decision.option: replace(decision, value=value)}
        held[key] = replace(held[key], answers=answers)

    labels = SCALE_LABELS if decision.option == "scale" else {}
    bound(
        st.selectbox,
        plain(decision.title),
        decision.choices,
        key=f"{key}-{decision.option}",
        value=decision.value if decision.value in decision.choices else None,
        on_pick=answer,
        format_func=lambda choice: labels.get(choice, choice or "none"),
        width=480 if labels else 260,
    )
