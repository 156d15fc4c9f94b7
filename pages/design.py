"""The study that has not been run yet: its forecast, its cost, and whether to lock the panel."""

import streamlit as st

from panelplan.ui import design, goal, inputs
from panelplan.ui.answer import show_answer
from panelplan.ui.study import current_study, require_dataset, why_no_dataset
from panelplan.ui.widgets import escaped, show_tabs
from panelplan.ui.workspace import workspace

st.title("Study design")
if workspace().dataset is None:
    st.info(f"{escaped(why_no_dataset())} Until then, two formulas give a first idea.")
    st.page_link("pages/data.py", label="Go to Data", icon=":material/arrow_back:")
    design.formulas(None)
    with st.expander("Prices and prevalence"):
        inputs.price_inputs()
    st.stop()

dataset = require_dataset()
answer = st.container()
goal.target_inputs()
uploaded = dataset.endpoint.by_role(dataset.patients_per_class())
goal.size_inputs({f"{role}s": n for role, n in uploaded.items()}, "As many as uploaded")
with st.expander("Prices, prevalence and budget"):
    inputs.price_inputs()
    goal.prevalence_input()

with answer:
    study = current_study()
    if study is None:
        st.stop()
    show_answer(study)

views = {
    "Forecast": design.forecast_tab,
    "Cost": design.cost_tab,
    "Scenarios": design.scenarios_tab,
    "Validation and cross-check": design.formulas,
}
show_tabs("design-tab", views, study)
