"""The genes for the chosen design."""

import streamlit as st

from panelplan.advice import describe_choice
from panelplan.report.charts.panel import expression_map
from panelplan.ui import panel_results
from panelplan.ui.method_inputs import gene_rules_form
from panelplan.ui.planning import later_study, show_answer
from panelplan.ui.widgets import plain, require_dataset, show_chart, show_tabs

st.title("Panel")
dataset = require_dataset()
with st.container():
    study = later_study(dataset)
    if study is not None:
        if study.design is None:
            show_answer(study)
            st.markdown("You can still pick a design, to explore how the genes rank.")
        else:
            row = study.outlook.of(study.design)
            is_sound = row.reaches_target and row.survives_assay and row.fits_platform
            box = st.success if is_sound else st.warning
            box(plain(describe_choice(study)))
        panel_results.design_picker(study)
    if study is not None and (panel := study.panel) is not None:
        if not panel.exploratory and panel.design.patients > min(dataset.patients_per_class()):
            st.info("This list is provisional. Upload the whole of Phase 1 before ordering it.")
        panel_results.downloads(panel.files())
        views = {
            "Markers": panel_results.markers_tab,
            "Heat map": lambda study, panel: show_chart(expression_map(study.dataset, panel)),
            "Reference genes": panel_results.references_tab,
            "Stand-ins": panel_results.stand_ins_tab,
        }
        show_tabs("panel-tab", views, study, panel)

with st.expander("Force genes in, or rule them out"):
    gene_rules_form(dataset)
