"""The genes for the chosen design."""

import streamlit as st

from panelplan.ui.answer import show_answer
from panelplan.ui.method_inputs import gene_rules_form
from panelplan.ui.panel import show_panel
from panelplan.ui.planning import later_study
from panelplan.ui.widgets import require_dataset

st.title("Panel")
dataset = require_dataset()
with st.container():
    study = later_study(dataset)
    if study is not None:
        show_answer(study)
        show_panel(study)

with st.expander("Force genes in, or rule them out"):
    gene_rules_form(dataset)
