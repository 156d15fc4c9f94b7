"""The Study design page's forecast, costs, scenarios and formulas."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from empd_core import Tradeoff
from panelplan.advice import advise, other_sizes
from panelplan.dataset.example import FULL_SIZE, full_cohort_behind
from panelplan.exports import csv_bytes
from panelplan.report.charts import design as charts
from panelplan.report.charts.tradeoff import GENES, frontier
from panelplan.report.tables import scenario
from panelplan.settings import Validation
from panelplan.study import Study
from panelplan.ui import inputs
from panelplan.ui.answer import choose_design
from panelplan.ui.study import side_evaluation
from panelplan.ui.tradeoff import pick_size
from panelplan.ui.widgets import download, plain, show_chart, show_table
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
    if answer.budget_text:
        st.info(plain(answer.budget_text))
    chart = charts.cost_front(study.designs, answer.design)
    show_chart(chart, lambda x, y: choose_design(charts.design_near(study.designs, x, y)))


def scenarios_tab(study: Study) -> None:
    space = workspace()
    goals = space.plan.scenarios
    st.markdown("Keep this plan, change the study, a price or the target, and compare.")
    with st.container(horizontal=True):
        keep = {"scenarios": (*goals, study.goal)}
        st.button("Keep this scenario", on_click=space.edit, args=(keep,))
        if goals:
            st.button("Clear the scenarios", on_click=space.edit, args=({"scenarios": ()},))
    columns = {f"Scenario {n}": scenario(replace(study, goal=g)) for n, g in enumerate(goals, 1)}
    table = pd.DataFrame(columns | {"Now": scenario(study)}).fillna("").reset_index(names=" ")
    show_table(table, height="content")
    download("This table", csv_bytes(table), "scenarios.csv")


def formulas(study: Study | None) -> None:
    """These need no pilot. With one, they start from its figures."""
    sizes = (study and advise(study).other_sizes) or other_sizes(
        workspace().plan.goal, Validation()
    )
    st.markdown("**The validation study**")
    inputs.margin_input()
    st.markdown(plain(sizes.validation_text))
    st.markdown("**A cross-check that needs no pilot**")
    st.markdown(plain(sizes.cross_check_text))
