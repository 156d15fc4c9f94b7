"""The Trade-off page's figures and tables."""

from dataclasses import replace

import streamlit as st

from panelplan.advice import advise
from panelplan.exports import csv_bytes
from panelplan.report import tables
from panelplan.report.charts import tradeoff as charts
from panelplan.settings import Design
from panelplan.study import PlannedStudy, Study
from panelplan.study.designs import DesignTable
from panelplan.study.performance import Performance
from panelplan.study.planning import as_the_paper
from panelplan.ui.answer import choose_design
from panelplan.ui.fields import field, view
from panelplan.ui.study import side_evaluation
from panelplan.ui.widgets import download, show_chart, show_table, show_tabs


def show_designs(study: PlannedStudy) -> None:
    """Those of the answer's study, unless the planner switches to what was measured."""
    designs, starred = study.designs, advise(study).design
    others: charts.Others = {}
    if isinstance(study, Study):
        with st.container(horizontal=True):
            is_measured = _measured_toggle(study)
            others = _other_methods(study, is_measured)
        if not study.has_signal or (study.forecast and is_measured):
            designs, starred = study.pilot_designs, None
    views = {"Curves, frontier and map": _figures_tab, "Tables": _tables_tab}
    show_tabs("tradeoff-tab", views, study, designs, starred, others)


def pick_size(label: str, sizes: list[int], wanted: int) -> int:
    return st.selectbox(label, sizes, sizes.index(charts.nearest(sizes, wanted)))


def _figures_tab(
    study: PlannedStudy, designs: DesignTable, starred: Design | None, others: charts.Others
) -> None:
    design = study.design or Design(10, 10)
    left, right = st.columns(2)
    with left:
        genes = pick_size(charts.GENES, designs.panel_sizes, design.genes)
        show_chart(charts.accuracy_by_patients(designs, genes, others))
    with right:
        patients = pick_size(charts.PATIENTS, designs.phase1_sizes, design.patients)
        show_chart(charts.accuracy_by_genes(designs, patients, others))
    if study.has_signal:
        show_chart(charts.papers_frontier(designs, others))
    _map(designs, starred, can_pick=designs is study.designs)
    if "overlap" in designs.rows:
        show_chart(charts.overlap(designs, genes, others))


def _map(designs: DesignTable, starred: Design | None, *, can_pick: bool) -> None:
    chart = charts.design_map(designs, starred)
    # On a narrow screen the map scrolls sideways, so that its numbers do not overlap.
    least = 90 + 27 * len(designs.phase1_sizes)
    style = f".st-key-map {{overflow-x: auto}} .st-key-chart-designs {{min-width: {least}px}}"
    st.html(f"<style>{style}</style>")
    with st.container(key="map"):
        if can_pick:
            chart = replace(chart, caption=f"{chart.caption} Click a cell to pick that design.")
            show_chart(chart, lambda x, y: choose_design(charts.design_at(designs, x, y)))
        else:
            show_chart(chart)


def _tables_tab(
    _: PlannedStudy, designs: DesignTable, starred: Design | None, others: charts.Others
) -> None:
    for method, shown in {"Your method": designs, **others}.items():
        if others:
            st.subheader(method)
        tag = shown.basis + ("" if shown is designs else f"-{method.split()[2].lower()}")
        st.markdown(
            f"**Each design's {shown.basis} accuracy, with its relative accuracy in brackets**"
        )
        show_table(
            tables.accuracy_grid(shown, starred if shown is designs else None), height="content"
        )
        download("Every design", csv_bytes(shown.rows), f"designs-{tag}.csv")
        for name, title, table in (
            ("patients", "Patients needed for a panel size", tables.patients_needed(shown)),
            ("genes", "Genes needed for a discovery size", tables.genes_needed(shown)),
        ):
            st.markdown(f"**{title}, to reach {shown.target}**")
            show_table(tables.for_reading(table, shown.target), height="content")
            download("This table", csv_bytes(table), f"{name}-needed-{tag}.csv")


def _measured_toggle(study: Study) -> bool:
    if not (study.has_signal and study.forecast):
        return True
    label = "Show what was measured on the upload, in place of the forecast"
    if study.paper_designs:
        meaning = "Two methods are compared on what was measured."
        return st.toggle(label, True, help=meaning, disabled=True)
    return view(st.toggle, label, "show-measured", False)


def _other_methods(study: Study, is_measured: bool) -> charts.Others:
    """On request, the paper's methods on the same draws, to set beside the measured designs."""
    others, papers = {}, as_the_paper(study.method)
    if study.method != papers:
        meaning = "Both are measured on the upload, with the same folds and discovery draws."
        field(st.toggle, "Draw the paper's t and SVM beside it", "beside_paper", help=meaning)
    if study.paper_designs:
        others[charts.PAPER] = study.paper_designs
    wilcoxon = replace(papers, statistic="wilcoxon")
    is_offered = others or (is_measured and study.method == papers)
    if (
        is_offered
        and wilcoxon != study.method
        and view(st.toggle, "Draw the paper's Wilcoxon and SVM too", "compare-rankings", False)
        and (other := side_evaluation(study.dataset, wilcoxon, "Ranking the other way"))
    ):
        figures = Performance.measured(other.tradeoff, study.target)
        others["The paper's Wilcoxon and SVM"] = replace(study.pilot_designs, performance=figures)
    return others
