"""The study that has not been run yet: what its test is for, its size, its cost and its use."""

import streamlit as st

from panelplan.ui import design, goal, inputs
from panelplan.ui.answer import show_answer, show_choices
from panelplan.ui.study import current_study, require_start, why_no_dataset
from panelplan.ui.validation import validation_tab
from panelplan.ui.widgets import escaped
from panelplan.ui.workspace import workspace

st.title("Study design")
if workspace().dataset is None and workspace().plan.assumptions is None:
    st.info(f"{escaped(why_no_dataset())} Until then, two formulas give a first idea.")
    st.page_link("pages/data.py", label="Go to Data", icon=":material/arrow_back:")
    validation_tab(None)
    with st.expander("Prices and prevalence"):
        goal.prevalence_input()
        inputs.price_inputs()
    st.stop()

dataset = require_start()
with st.container():
    if study := current_study():
        show_answer(study)

with st.container(border=True):
    goal.study_inputs(dataset, study)

with st.container():
    if study:
        show_choices(study)
        design.show_details(study)

with st.expander("Prices and budget"):
    inputs.price_inputs()
