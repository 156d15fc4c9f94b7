"""The Panel page's design picker, tables and downloads."""

from dataclasses import replace
from functools import partial

import streamlit as st

from panelplan.advice import advise, describe_references
from panelplan.report.charts.panel import expression_map
from panelplan.report.charts.tradeoff import GENES, PATIENTS
from panelplan.report.panel_files import panel_files
from panelplan.settings import Design
from panelplan.study import Study
from panelplan.study.panel import Panel, naming_notes
from panelplan.ui import inputs
from panelplan.ui.fields import field
from panelplan.ui.widgets import download, escaped, show_chart, show_table, show_tabs

_DOWNLOADS = {
    "Excel": "panel.xlsx",
    "CSV": "order.csv",
    "Plain list": "order.txt",
    "GMT": "panel.gmt",
    "Markers alone (CSV)": "panel.csv",
}
_number = partial(st.column_config.NumberColumn, format="%.2f")
_COLUMNS = {
    "gene": "ID",
    "symbol": "Symbol",
    "full_name": "Full name",
    "rank": _number("Rank", format="%d"),
    "forced": "Forced in",
    "direction": "In cases",
    "effect_size": _number("Effect size", help="Difference of means over the standard deviation"),
    "selection_frequency": st.column_config.ProgressColumn(
        "Selection frequency", format="%d%%", min_value=0, max_value=100
    ),
    "log_fold_change": _number("Log fold change"),
    "standard_deviation": _number("Standard deviation"),
    "expression_percentile": "Expression percentile",
    "choice": "Choice",
    "stand_in_gene": "Stand-in",
    "stand_in_symbol": "Its symbol",
    "stand_in_full_name": "Its full name",
    "correlation": _number("Correlation"),
}


def show_panel(study: Study) -> None:
    if study.design is None:
        st.markdown("You can still pick a design, to explore how the genes rank.")
    _design_picker(study)
    if (panel := study.panel) is None:
        return
    answer, files = advise(study), panel_files(panel)
    if answer.panel_caution:
        (st.info if answer.recommends else st.warning)(escaped(answer.panel_caution))
    with st.container(horizontal=True):
        for label, name in _DOWNLOADS.items():
            download(label, files[name], name)
    views = {
        "Markers": _markers_tab,
        "Heat map": lambda study, panel: show_chart(expression_map(study.dataset, panel)),
        "Reference genes": _references_tab,
        "Stand-ins": _stand_ins_tab,
    }
    show_tabs("panel-tab", views, study, panel)


def _design_picker(study: Study) -> None:
    table = study.designs
    start = study.design or Design(table.phase1_sizes[-1], table.panel_sizes[-1])
    boxes = ((PATIENTS, "patients", table.phase1_sizes), (GENES, "genes", table.panel_sizes))
    for column, (label, name, sizes) in zip(st.columns(2), boxes, strict=True):
        field(
            column.selectbox,
            label,
            "design",
            key=f"design.{name}",
            value=study.design and getattr(study.design, name),
            changes=partial(_pick, start, name),
            options=sizes,
        )


def _pick(start: Design, name: str, size: int) -> dict[str, Design]:
    return {"design": replace(start, **{name: size})}


def _markers_tab(study: Study, panel: Panel) -> None:
    percent = (100 * panel.markers.selection_frequency).round()
    table = panel.markers.assign(selection_frequency=percent)
    order = [name for name in _COLUMNS if name in table]
    show_table(table, column_config=_COLUMNS, column_order=order, placeholder="")
    samples = len(study.dataset.samples)
    st.caption(
        escaped(
            f"Ranked on all {samples} uploaded samples, which flatters the effect sizes. Selection "
            f"frequency is the share of discovery draws of {panel.frequency_patients} per group "
            "that chose the gene. " + " ".join(study.evaluation.candidates.notes)
        )
    )
    if notes := naming_notes(study.dataset, panel):
        st.info(escaped(" ".join(notes)))


def _references_tab(study: Study, panel: Panel) -> None:
    inputs.reference_genes_input()
    if panel.references.empty:
        st.warning("The panel has no reference genes, so the lab must bring its own.")
        return
    st.markdown(describe_references(study))
    show_table(panel.references, column_config=_COLUMNS)
    if simulated := advise(study).assay_text:
        st.info(escaped(simulated))


def _stand_ins_tab(_: Study, panel: Panel) -> None:
    st.markdown("If a gene's assay fails, use its first stand-in that is not already taken.")
    show_table(panel.stand_ins.drop(columns="full_name", errors="ignore"), column_config=_COLUMNS)
