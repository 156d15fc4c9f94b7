"""The session's study, computed on demand, and the answer that leads every page."""

from functools import partial

import streamlit as st

from panelplan.advice import advise, describe_choice, describe_upgrade
from panelplan.dataset import Dataset
from panelplan.settings import Design, Method
from panelplan.study import Study, evaluation
from panelplan.study.evaluation import Measured
from panelplan.ui.background import background
from panelplan.ui.state import workspace
from panelplan.ui.widgets import needs, plain


def measured_key(dataset: Dataset, method: Method) -> tuple[str, str, Method]:
    return "measured", dataset.digest, method


def measure(dataset: Dataset, method: Method, doing: str) -> Measured | None:
    """The first run waits for its button. After that, a changed setting starts it again."""
    space = workspace()
    measured = background(
        measured_key(dataset, method),
        partial(evaluation.measure, dataset, method),
        button="Find the trade-off",
        doing=doing,
        start=has_run(dataset),
    )
    if measured is not None:
        space.choices["measured"] = dataset.digest
    return measured


def has_run(dataset: Dataset) -> bool:
    space = workspace()
    key = measured_key(dataset, space.method)
    return space.choices.get("measured") == dataset.digest or key in space.jobs


def current_study(dataset: Dataset) -> Study | None:
    """None while its button, its progress or its error is on the page."""
    space = workspace()
    method, size = space.method, space.goal.study_size
    opened = space.choices.get("opened")
    if opened and (saved := opened.revised(dataset, method, space.goal, space.design)):
        return saved
    measured = measure(dataset, method, "Trying every design")
    if measured and not measured.suits(references := space.goal.reference_genes):
        measured = background(
            ("assay", dataset.digest, method, references),
            partial(evaluation.with_reference_genes, dataset, measured, references),
            button="Simulate the assay",
            doing="Simulating the assay",
            start=True,
        )
    if measured is None:
        return None
    forecast = None
    if size and evaluation.needs_forecast(dataset, size):
        pilot = background(
            ("forecast", dataset.digest, method),
            partial(evaluation.read_pilot, dataset, measured),
            button="Forecast",
            doing="Forecasting",
            start=True,
        )
        if pilot is None:
            return None
        forecast = evaluation.for_study(pilot, measured, size)
    return Study(dataset, method, space.goal, measured, forecast, space.design)


def later_study(dataset: Dataset) -> Study | None:
    """For the pages after Trade-off, which send the planner there first."""
    if not has_run(dataset):
        needs("Find the trade-off first.", "pages/tradeoff.py", "Go to Trade-off")
    return current_study(dataset)


def show_answer(study: Study) -> None:
    advice = advise(study)
    box = st.success if advice.recommends else st.warning
    box(f"**{plain(advice.headline)}**\n\n{plain(advice.next_step)}")
    if upgrade := describe_upgrade(study.outlook):
        st.markdown(plain(upgrade))
    st.caption(plain(advice.scope))


def show_choice(study: Study) -> None:
    """Confirms a design picked on a plot."""
    if study.chosen and study.design == study.chosen:
        st.info(plain(describe_choice(study)))


def choose_design(design: Design | None) -> None:
    workspace().design = design
