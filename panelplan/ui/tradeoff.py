"""The Trade-off page's figures and tables."""

from dataclasses import replace

import streamlit as st

from panelplan.advice import advise
from panelplan.exports import csv_bytes
from panelplan.report import tables
from panelplan.report.charts import tradeoff as charts
from panelplan.settings import STATISTIC_NAMES, Design
from panelplan.study import Study
from panelplan.study.designs import DesignTable
from panelplan.study.performance import Performance
from panelplan.ui.answer import choose_design
from panelplan.ui.fields import view
from panelplan.ui.study import side_evaluation
from panelplan.ui.widgets import download, show_chart, show_table, show_tabs


def show_designs(study: Study) -> None:
    """Those of the answer's study, unless the planner switches to what was measured."""
    designs, starred = study.designs, advise(study).design
    label = "Show what was measured on the upload, in place of the forecast"
    if not study.has_signal or (study.forecast and view(st.toggle, label, "show-measured", False)):
        designs, starred = study.pilot_designs, None
    views = {"All designs": _map_tab, "Curves and frontier": _curves_tab, "Tables": _tables_tab}
    show_tabs("tradeoff-tab", views, study, designs, starred)


def pick_size(label: str, sizes: list[int], wanted: int) -> int:
    return st.selectbox(label, sizes, sizes.index(charts.nearest(sizes, wanted)))


def _map_tab(study: Study, designs: DesignTable, starred: Design | None) -> None:
    chart = charts.design_map(designs, starred)
    # On a narrow screen the map scrolls sideways, so that its numbers do not overlap.
    least = 90 + 27 * len(designs.phase1_sizes)
    style = f".st-key-map {{overflow-x: auto}} .st-key-chart-designs {{min-width: {least}px}}"
    st.html(f"<style>{style}</style>")
    with st.container(key="map"):
        if designs is not study.designs:  # only the planned study's designs can be picked
            show_chart(chart)
        else:
            chart = replace(chart, caption=f"{chart.caption} Click a cell to pick that design.")
            show_chart(chart, lambda x, y: choose_design(charts.design_at(designs, x, y)))


def _curves_tab(study: Study, designs: DesignTable, _: Design | None) -> None:
    others, design = _other_ranking(study, designs), study.design or Design(10, 10)
    left, right = st.columns(2)
    with left:
        genes = pick_size(charts.GENES, designs.panel_sizes, design.genes)
        show_chart(charts.accuracy_by_patients(designs, genes, others))
        show_chart(charts.frontier(designs, others))
    with right:
        patients = pick_size(charts.PATIENTS, designs.phase1_sizes, design.patients)
        show_chart(charts.accuracy_by_genes(designs, patients, others))
        if "overlap" in designs.rows:
            show_chart(charts.overlap(designs, genes, others))


def _tables_tab(study: Study, designs: DesignTable, starred: Design | None) -> None:
    others = _other_ranking(study, designs)
    for ranking, shown in {STATISTIC_NAMES[study.method.statistic]: designs, **others}.items():
        if others:
            st.subheader(ranking)
        basis = shown.performance.basis
        tag = f"{basis}-{ranking.split()[0].lower()}"
        st.markdown(f"**Each design's {basis} accuracy, with its relative accuracy in brackets**")
        show_table(
            tables.accuracy_grid(shown, starred if shown is designs else None), height="content"
        )
        download("Every design", csv_bytes(shown.rows), f"designs-{tag}.csv")
        for name, title, table in (
            ("patients", "Patients needed for a panel size", tables.patients_needed(shown)),
            ("genes", "Genes needed for a discovery size", tables.genes_needed(shown)),
        ):
            st.markdown(f"**{title}**")
            show_table(tables.for_reading(table), height="content")
            download("This table", csv_bytes(table), f"{name}-needed-{tag}.csv")


def _other_ranking(study: Study, designs: DesignTable) -> dict[str, DesignTable]:
    """On request, a second ranking on the same draws, to set beside the measured designs."""
    method = replace(study.method, statistic="wilcoxon" if study.method.statistic == "t" else "t")
    name = STATISTIC_NAMES[method.statistic]
    if (
        designs is study.pilot_designs
        and view(st.toggle, f"Show the {name} ranking beside it", "compare-rankings", False)
        and (other := side_evaluation(study.dataset, method, "Ranking the other way"))
    ):
        figures = Performance.measured(other.tradeoff, designs.target)
        return {name: replace(designs, performance=figures)}
    return {}
