"""The Study design page's tabs: size, clinical use, forecast, cost and scenarios."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from empd_core import Tradeoff
from panelplan.advice import advise
from panelplan.advice.scenarios import compare_scenarios
from panelplan.dataset.example import FULL_SIZE, full_cohort_behind
from panelplan.errors import InputError
from panelplan.exports import csv_bytes
from panelplan.report import tables
from panelplan.report.charts import design as charts
from panelplan.report.charts import use as use_charts
from panelplan.report.charts.sizing import size_charts
from panelplan.report.charts.tradeoff import GENES, frontier
from panelplan.settings import Goal
from panelplan.study import PlannedStudy, Study, is_cached, plan_study
from panelplan.study.assumed import AssumedStudy
from panelplan.ui.answer import choose_design
from panelplan.ui.background import background
from panelplan.ui.study import side_evaluation
from panelplan.ui.tradeoff import pick_size
from panelplan.ui.validation import validation_tab
from panelplan.ui.widgets import download, escaped, paragraphs, show_chart, show_table, show_tabs
from panelplan.ui.workspace import workspace


def show_details(study: PlannedStudy) -> None:
    """Only the tabs that have something to show for this study."""
    is_assumed, signal = isinstance(study, AssumedStudy), study.has_signal
    tabs: dict[str, tuple[Callable[..., None], bool]] = {
        "Study size": (_size_tab, signal),
        "Hopeful, likely and poor": (_assumptions_tab, is_assumed),
        "In the clinic": (_use_tab, advise(study).use is not None),
        "Forecast": (_forecast_tab, signal and study.designs.is_forecast),
        "Cost": (_cost_tab, signal),
        "Validation and cross-check": (validation_tab, True),
        "Scenarios": (_scenarios_tab, True),
    }
    show_tabs("design-tab", {name: draw for name, (draw, shown) in tabs.items() if shown}, study)


def _size_tab(study: PlannedStudy) -> None:
    answer = advise(study)
    paragraphs(answer.size_text, answer.cheaper_text)
    if drawn := size_charts(study):
        for column, chart in zip(st.columns(len(drawn)), drawn, strict=True):
            with column:
                show_chart(chart)
    elif answer.basis == "measured":
        st.info("Enter a larger study above, or set a clinical target, to see what its size buys.")
    if enrolment := answer.enrolment:
        st.markdown("**The patients to enrol**")
        parts = tables.enrolment(enrolment)
        st.table(parts.map(escaped), hide_index=True)  # it wraps on a phone
        download("This table", csv_bytes(parts), "enrolment.csv", type="tertiary")
        paragraphs(enrolment.text, small=True)


def _assumptions_tab(study: AssumedStudy) -> None:
    _small_table(compare_scenarios(study).table, "assumed-scenarios.csv")
    paragraphs(" ".join(f"{name}: {value}." for name, value in study.inputs.items()), small=True)
    st.page_link("pages/data.py", label="Change the assumptions", icon=":material/tune:")


def _use_tab(study: PlannedStudy) -> None:
    use = advise(study).use
    assert use is not None
    paragraphs(use_charts.whose(advise(study)))
    for column, (name, value) in zip(st.columns(len(use.figures)), use.figures, strict=True):
        column.metric(name, value)
    paragraphs(use.text)
    show_chart(use_charts.hundred_patients(use))
    left, right = st.columns(2)
    with left:
        show_chart(use_charts.roc_curve(use))
    with right:
        show_chart(use_charts.net_benefit(use))


def _forecast_tab(study: Study) -> None:
    sizes = study.designs.panel_sizes
    genes = pick_size(GENES, sizes, study.design.genes if study.design else 10)
    show_chart(charts.forecast_curve(study, genes, _truth(study)))
    show_chart(frontier(study.designs, {"Measured in the pilot alone": study.pilot_designs}))


def _truth(study: Study) -> Tradeoff | None:
    """The example's pilot comes from a finished study, which shows how good the forecast was."""
    if set(study.size) != {FULL_SIZE}:
        return None
    key = ("full cohort", study.dataset.digest)
    full = workspace().remember(key, partial(full_cohort_behind, study.dataset))
    measured = full and side_evaluation(full, study.method, "Measuring the full cohort")
    return measured.tradeoff if measured else None


def _cost_tab(study: PlannedStudy) -> None:
    design = advise(study).design
    chart = charts.cost_front(study, design)
    show_chart(chart, lambda x, y: choose_design(charts.design_near(study.designs, x, y)))
    if design:
        _small_table(tables.costs(study, design), "costs.csv")


def _scenarios_tab(study: PlannedStudy) -> None:
    space = workspace()
    goals = space.plan.scenarios
    st.markdown(
        "Keep this plan, change the study, a price or the target, and compare. A scenario keeps "
        "those settings, and shows the design that is recommended for them."
    )
    with st.container(horizontal=True):
        keep = {"scenarios": (*goals, study.goal)}
        st.button("Keep this scenario", on_click=space.edit, args=(keep,))
        if goals:
            st.button("Clear the scenarios", on_click=space.edit, args=({"scenarios": ()},))
    columns = {}
    for number, goal in enumerate(goals, start=1):
        try:
            other = _study_for(study, goal)
        except InputError as error:
            st.warning(escaped(f"Scenario {number} does not fit these data. {error.in_app}"))
            continue
        if other is None:
            return
        columns[f"Scenario {number}"] = tables.scenario(other)
    table = pd.DataFrame(columns | {"Now": tables.scenario(study)}).reset_index(names=" ")
    _small_table(table, "scenarios.csv")


def _study_for(study: PlannedStudy, goal: Goal) -> PlannedStudy | None:
    """None while a slow step that only this goal needs is running."""
    if isinstance(study, AssumedStudy):
        return replace(study, goal=goal, chosen=None)
    assert isinstance(study, Study)
    settings, cache = (study.dataset, study.method, goal), workspace().cache
    run = partial(plan_study, *settings, cache=cache)
    if not is_cached(*settings, cache):
        steps = background(
            ("scenario", study.dataset.digest, study.method, goal),
            lambda progress: run(progress=progress).cache_entries(),
            button="Work the scenario out",
            doing="Working a scenario out",
            start=True,
        )
        if steps is None:
            return None
        cache.update(steps)
    return run()


def _small_table(table: pd.DataFrame, file_name: str) -> None:
    show_table(table, height="content")
    download("This table", csv_bytes(table), file_name, type="tertiary")
