"""Apply a locked model to new samples, train the final one on Phase 2, or validate one."""

import streamlit as st

from panelplan.ui.model import apply_tab, final_tab, validate_tab
from panelplan.ui.widgets import show_tabs

st.title("Locked model")
st.markdown("A locked model gives the same call for a sample, whenever and wherever it is applied.")
show_tabs(
    "model-tab",
    {
        "Apply a model": apply_tab,
        "Train the final model": final_tab,
        "Validate a model": validate_tab,
    },
)
