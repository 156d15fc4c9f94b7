"""The Study design page's forecast, costs, scenarios and formulas."""

from functools import partial

import pandas as pd
import streamlit as st

from empd_core import Tradeoff
from panelplan import advice
from panelplan.dataset.example import FULL_SIZE, full_cohort_behind
from panelplan.exports import csv_bytes
from panelplan.report.charts import design as charts
from panelplan.report.charts.tradeoff import GENES
from panelplan.report.tables import scenario
from panelplan.study import Study, evaluation
from panelplan.ui import goal_inputs
from panelplan.ui.background import background
from panelplan.ui.planning import choose_design, measured_key, show_choice
from panelplan.ui.state import workspace
from panelplan.ui.tradeoff_results import design_map, pick_size
from panelplan.ui.widgets import download, plain, show_chart, show_table


def forecast_tab(study: Study) -> None:
    if study.forecast is None:
        st.info("Enter a study larger than your upload, above, to see its forecast.")
        return
    if not study.outlook.has_signal:
        st.info("Without signal there is nothing to forecast from: the study may end at chance.")
        return
    sizes = study.forecast.panel_sizes.tolist()
    genes = pick_size(GENES, sizes, study.design.genes if study.design else 10)
    show_chart(charts.forecast_curve(study, genes, _truth(study)))
    show_chart(charts.forecast_frontier(study))
    design_map(study, study.outlook)


def _truth(study: Study) -> Tradeoff | None:
    """The example's pilot comes from a finished study, which shows how good the forecast was."""
    key = ("full cohort", study.dataset.digest)
    full = workspace().remember(key, partial(full_cohort_behind, study.dataset))
    if full is None or study.goal.study_size != FULL_SIZE:
        return None
    measured = background(
        measured_key(full, study.method),
        partial(evaluation.measure, full, study.method),
        button="Compare with the full cohort",
        doing="Measuring the full cohort",
        start=True,
    )
    return measured.tradeoff if measured else None


def cost_tab(study: Study) -> None:
    outlook = study.outlook
    if not outlook.has_signal:
        st.info("Without signal, no design is worth its cost.")
        return
    if study.goal.budget is not None:
        st.info(plain(advice.describe_budget(outlook, study.goal.budget)))
    chart = charts.cost_front(outlook, study.design)
    show_chart(chart, lambda x, y: choose_design(charts.design_near(outlook, x, y)))
    show_choice(study)


def scenarios_tab(study: Study) -> None:
    kept = workspace().scenarios
    st.markdown("Keep this plan, change the study, a price or the target, and compare.")
    with st.container(horizontal=True):
        if st.button("Keep this scenario"):
            kept.append(scenario(study))
        if kept and st.button("Clear the scenarios"):
            kept.clear()
    columns = {f"Scenario {number}": each for number, each in enumerate(kept, start=1)}
    table = pd.DataFrame(columns | {"Now": scenario(study)}).fillna("").reset_index(names=" ")
    show_table(table, height="content")
    download("This table", csv_bytes(table), "scenarios.csv")


def formulas(study: Study | None) -> None:
    """These need no pilot. With one, they start from its figures."""
    rates = study and advice.expected_rates(study)
    st.markdown("**The validation study**")
    *columns, last = st.columns(3)
    sensitivity, specificity = (
        column.number_input(f"Expected {name} (%)", 0, 100, round(100 * rate)) / 100
        for column, name, rate in zip(
            columns, ("sensitivity", "specificity"), rates or (0.9, 0.85), strict=True
        )
    )
    with last:
        goal_inputs.margin_input()
    st.markdown(plain(advice.describe_validation(sensitivity, specificity, workspace().goal)))

    st.markdown("**A cross-check that needs no pilot**")
    first, second, third = st.columns(3)
    fold_change = first.number_input(
        "Standardised fold change",
        0.05,
        10.0,
        max(0.05, round((study and advice.cross_check_fold_change(study)) or 1.5, 2)),
        step=0.1,
        help="The best gene's difference between the groups, in standard deviations. A pilot "
        "overstates it, so the value offered is four fifths of the pilot's.",
    )
    genes = second.number_input(
        "Genes measured", 1, value=len(study.dataset.genes) if study else 22000
    )
    tolerance = third.number_input("Accuracy given up (points)", 1, 30, 10) / 100
    st.markdown(plain(advice.describe_dobbin_simon(fold_change, genes, tolerance)))
