"""The Panel page's design picker, tables and downloads."""

from functools import partial

import streamlit as st

from panelplan.advice import describe_assay, describe_references
from panelplan.report.charts.tradeoff import GENES, PATIENTS
from panelplan.settings import Design
from panelplan.study import Study
from panelplan.study.panel import Panel, naming_notes
from panelplan.ui import goal_inputs
from panelplan.ui.planning import choose_design
from panelplan.ui.widgets import download, plain, show_table

_DOWNLOADS = {
    "Excel": "panel.xlsx",
    "CSV": "panel.csv",
    "Plain list": "panel.txt",
    "GMT": "panel.gmt",
}
_number = partial(st.column_config.NumberColumn, format="%.2f")
_COLUMNS = {
    "gene": "ID",
    "symbol": "Symbol",
    "full_name": "Full name",
    "rank": "Rank",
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


def design_picker(study: Study) -> None:
    grid, design = study.outlook.source, study.design
    sizes = {PATIENTS: grid.phase1_sizes.tolist(), GENES: grid.panel_sizes.tolist()}

    def store() -> None:
        patients, genes = (st.session_state[label] or sizes[label][-1] for label in sizes)
        choose_design(Design(patients, genes))

    *columns, last = st.columns(3, vertical_alignment="bottom")
    values = (design.patients, design.genes) if design else (None, None)
    for column, label, value in zip(columns, sizes, values, strict=True):
        st.session_state[label] = value
        column.selectbox(label, sizes[label], key=label, on_change=store)
    if study.chosen not in (None, study.outlook.cheapest):
        undo = "Back to the recommended design" if study.outlook.cheapest else "Drop my pick"
        last.button(undo, on_click=choose_design, args=(None,))


def downloads(files: dict[str, bytes]) -> None:
    with st.container(horizontal=True):
        for label, name in _DOWNLOADS.items():
            download(label, files[name], name)


def markers_tab(study: Study, panel: Panel) -> None:
    percent = (100 * panel.markers.selection_frequency).round()
    table = panel.markers.assign(selection_frequency=percent)
    show_table(table, column_config=_COLUMNS, column_order=[c for c in _COLUMNS if c in table])
    samples = len(study.dataset.samples)
    st.caption(
        plain(
            f"Ranked on all {samples} uploaded samples, which flatters the effect sizes. Selection "
            f"frequency is the share of Phase-1 draws of {panel.frequency_patients} per group "
            "that chose the gene. " + " ".join(study.measured.candidates.notes)
        )
    )
    if notes := naming_notes(study.dataset, panel):
        st.info(plain(" ".join(notes)))


def references_tab(study: Study, panel: Panel) -> None:
    st.markdown(describe_references(study))
    goal_inputs.reference_genes_input()
    if panel.references.empty:
        st.warning("The panel has no reference genes, so the lab must bring its own.")
        return
    show_table(panel.references, column_config=_COLUMNS)
    if simulated := describe_assay(study):
        st.info(plain(simulated))


def stand_ins_tab(_: Study, panel: Panel) -> None:
    st.markdown("If a gene's assay fails, use its first stand-in that is not already taken.")
    show_table(panel.stand_ins.drop(columns="full_name", errors="ignore"), column_config=_COLUMNS)
