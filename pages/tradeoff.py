"""How patients in discovery trade against genes on the panel."""

import streamlit as st

from panelplan.ui import goal, inputs
from panelplan.ui.answer import show_answer
from panelplan.ui.study import current_study, has_run, require_start
from panelplan.ui.tradeoff import show_designs

st.title("Trade-off")
dataset = require_start()
with st.container():
    if dataset and not has_run():
        st.markdown(
            "PanelPlan plays the study out many times: it picks genes on a few of your patients "
            "(discovery, or Phase 1), trains a classifier on the rest with those genes alone (the "
            "panel stage, or Phase 2), and tests it on patients that it has not seen."
        )
    study = current_study()
    if study is not None:
        show_answer(study)
        with st.container(horizontal=True):
            if study.has_signal:
                label = "Say what the test is for, and size the study"
                st.page_link("pages/design.py", label=label, icon=":material/insights:")
            if dataset and study.design:
                st.page_link("pages/panel.py", label="See the genes", icon=":material/checklist:")
        show_designs(study)

with st.expander("Settings"):
    goal.target_inputs()
    with st.columns(3)[0]:
        goal.assurance_input()
    st.divider()
    inputs.method_form(is_simulated=dataset is None)
