"""The Study design page's forecast, costs, scenarios and formulas."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from empd_core import Tradeoff
from panelplan.advice import advise, other_sizes
from panelplan.dataset.example import FULL_SIZE, full_cohort_behind
from panelplan.exports import csv_bytes
from panelplan.report.charts import design as charts
from panelplan.report.charts.tradeoff import GENES, frontier
from panelplan.report.tables import scenario
from panelplan.settings import Goal
from panelplan.study import Study, is_cached, plan_study
from panelplan.ui.answer import choose_design
from panelplan.ui.background import background
from panelplan.ui.fields import field, percent_field
from panelplan.ui.study import side_evaluation
from panelplan.ui.tradeoff import pick_size
from panelplan.ui.widgets import download, escaped, show_chart, show_table
from panelplan.ui.workspace import workspace


def forecast_tab(study: Study) -> None:
    if study.forecast is None:
        st.info("Enter a study larger than your upload, above, to see its forecast.")
        return
    if not study.has_signal:
        st.info("Without signal there is nothing to forecast from: the study may end at chance.")
        return
    sizes = study.designs.panel_sizes
    genes = pick_size(GENES, sizes, study.design.genes if study.design else 10)
    show_chart(charts.forecast_curve(study, genes, _truth(study)))
    show_chart(frontier(study.designs, {"Measured in the pilot alone": study.pilot_designs}))


def _truth(study: Study) -> Tradeoff | None:
    """The example's pilot comes from a finished study, which shows how good the forecast was."""
    key = ("full cohort", study.dataset.digest)
    full = workspace().remember(key, partial(full_cohort_behind, study.dataset))
    if full is None or study.goal.study_size != FULL_SIZE:
        return None
    measured = side_evaluation(full, study.method, "Measuring the full cohort")
    return measured.tradeoff if measured else None


def cost_tab(study: Study) -> None:
    if not study.has_signal:
        st.info("Without signal, no design is worth its cost.")
        return
    answer = advise(study)
    if answer.choices_text:
        st.info(escaped(answer.choices_text))
    chart = charts.cost_front(study.designs, answer.design)
    show_chart(chart, lambda x, y: choose_design(charts.design_near(study.designs, x, y)))


def scenarios_tab(study: Study) -> None:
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
        if (other := _study_for(study, goal)) is None:
            return
        columns[f"Scenario {number}"] = scenario(other)
    table = pd.DataFrame(columns | {"Now": scenario(study)}).reset_index(names=" ")
    show_table(table, height="content")
    download("This table", csv_bytes(table), "scenarios.csv")


def _study_for(study: Study, goal: Goal) -> Study | None:
    """None while a slow step that only this goal needs is running."""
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


def formulas(study: Study | None) -> None:
    """These need no pilot. With one, they start from its figures."""
    plan = workspace().plan
    sizes = (study and advise(study).other_sizes) or other_sizes(plan.goal, plan.validation)

    def box(column: DeltaGenerator, label: str, name: str, **options: Any) -> None:
        value = getattr(sizes.inputs, name)
        with column:
            field(st.number_input, label, f"validation.{name}", value=value, **options)

    if study and (pass_mark := advise(study).pass_mark_text):
        st.markdown("**The panel stage**")
        st.markdown(escaped(pass_mark))
    st.markdown("**The validation study**")
    st.caption("What you type here also goes into the report. Empty a box to undo that.")
    *columns, last = st.columns(3)
    for column, name in zip(columns, ("sensitivity", "specificity"), strict=True):
        label = f"Expected {name} (%)"
        box(column, label, name, percent=True, optional=True, min_value=0, max_value=100)
    with last:
        percent_field("Precision wanted (± points)", "goal.margin", 1, 30)
    st.markdown(escaped(sizes.validation_text))

    st.markdown("**A cross-check that needs no pilot**")
    first, second, third = st.columns(3)
    box(
        first,
        "Standardised fold change",
        "fold_change",
        optional=True,
        min_value=0.05,
        step=0.1,
        help="The best gene's difference between the groups, in standard deviations. A pilot "
        "overstates it, so the value offered is four fifths of the pilot's.",
    )
    box(second, "Genes measured", "genes", optional=True, min_value=1)
    box(third, "Accuracy given up (points)", "tolerance", percent=True, min_value=1, max_value=30)
    st.markdown(escaped(sizes.cross_check_text))
