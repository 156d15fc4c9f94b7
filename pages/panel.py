"""The genes for the chosen design."""

import streamlit as st

from panelplan.study import Study
from panelplan.ui.answer import show_answer
from panelplan.ui.inputs import gene_rules_form
from panelplan.ui.panel import show_panel
from panelplan.ui.study import later_study, require_dataset

st.title("Panel")
dataset = require_dataset()
with st.container():
    study = later_study()
    if isinstance(study, Study):
        show_answer(study, brief=True)
        show_panel(study)

with st.expander("Force genes in, or rule them out"):
    gene_rules_form(dataset)
