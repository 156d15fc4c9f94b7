"""How patients in discovery trade against genes on the panel."""

import streamlit as st

from panelplan.ui import goal_inputs
from panelplan.ui.answer import show_answer
from panelplan.ui.method_inputs import method_form
from panelplan.ui.planning import current_study, has_run
from panelplan.ui.tradeoff import show_designs
from panelplan.ui.widgets import require_dataset

st.title("Trade-off")
dataset = require_dataset()
with st.container():
    if not has_run(dataset):
        st.markdown(
            "PanelPlan plays the study out many times: it picks genes on a few of your patients "
            "(discovery, or Phase 1), trains a classifier on the rest with those genes alone (the "
            "panel stage, or Phase 2), and tests it on patients that it has not seen."
        )
    study = current_study(dataset)
    if study is not None:
        show_answer(study)
        with st.container(horizontal=True):
            st.page_link("pages/design.py", label="Plan a larger study", icon=":material/insights:")
            st.page_link("pages/panel.py", label="See the genes", icon=":material/checklist:")
        show_designs(study)

with st.expander("Settings"):
    goal_inputs.target_inputs()
    st.divider()
    method_form()
