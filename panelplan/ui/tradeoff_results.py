"""The Trade-off page's figures and tables."""

from dataclasses import replace

import streamlit as st

from panelplan.exports import csv_bytes
from panelplan.report import tables
from panelplan.report.charts import tradeoff as charts
from panelplan.settings import STATISTIC_NAMES
from panelplan.study import Study
from panelplan.study.designs import Outlook
from panelplan.ui.planning import choose_design, measure, show_choice
from panelplan.ui.state import kept
from panelplan.ui.widgets import download, show_chart, show_table


def _compared(study: Study) -> list[Outlook]:
    """The study's own ranking and, on request, a second one on the same draws."""
    other = "wilcoxon" if study.method.statistic == "t" else "t"
    label = f"Show the {STATISTIC_NAMES[other]} ranking beside it"
    if st.toggle(label, **kept("compare-rankings")):
        method = replace(study.method, statistic=other)  # type: ignore[arg-type]
        if measured := measure(study.dataset, method, "Ranking the other way"):
            return [study.as_uploaded, replace(study.as_uploaded, source=measured.tradeoff)]
    return [study.as_uploaded]


def design_map(study: Study, outlook: Outlook) -> None:
    """Only the planned study's designs can be picked."""
    if outlook is not study.outlook:
        show_chart(charts.design_map(outlook, None))
        return
    chart = charts.design_map(outlook, study.design)
    chart = replace(chart, caption=f"{chart.caption} Click a cell to choose that design.")
    show_chart(chart, lambda x, y: choose_design(charts.design_at(outlook, x, y)))
    show_choice(study)


def designs_tab(study: Study) -> None:
    design_map(study, study.as_uploaded)


def curves_tab(study: Study) -> None:
    outlooks = _compared(study)
    grid, design = study.measured.tradeoff, study.design
    left, right = st.columns(2)
    with left:
        genes = pick_size(charts.GENES, grid.panel_sizes.tolist(), design.genes if design else 10)
        show_chart(charts.accuracy_by_patients(outlooks, genes))
        show_chart(charts.frontier(outlooks))
    with right:
        wanted = design.patients if design else 10
        patients = pick_size(charts.PATIENTS, grid.phase1_sizes.tolist(), wanted)
        show_chart(charts.accuracy_by_genes(outlooks, patients))
        show_chart(charts.overlap(outlooks, genes))


def pick_size(label: str, sizes: list[int], wanted: int) -> int:
    nearest = min(sizes, key=lambda size: abs(size - wanted))
    return st.selectbox(label, sizes, sizes.index(nearest))


def tables_tab(study: Study) -> None:
    outlooks = _compared(study)
    for outlook in outlooks:
        statistic = outlook.source.record.statistic
        if len(outlooks) > 1:
            st.subheader(STATISTIC_NAMES[statistic])
        st.markdown("**Relative accuracy of each design, with its accuracy in brackets**")
        show_table(tables.relative_accuracy(outlook), height="content")
        download("Every design", csv_bytes(outlook.designs), f"tradeoff-{statistic}.csv")
        for name, title, table in (
            ("patients", "Patients needed for a panel size", tables.patients_needed(outlook)),
            ("genes", "Genes needed for a Phase-1 size", tables.genes_needed(outlook)),
        ):
            st.markdown(f"**{title}**")
            show_table(tables.for_reading(table), height="content")
            download("This table", csv_bytes(table), f"{name}-needed-{statistic}.csv")
