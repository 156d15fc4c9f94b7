"""Load the pilot, confirm its reading, choose the two groups and check the quality."""

import streamlit as st

from panelplan.ui.data.assumptions import assumptions_step
from panelplan.ui.data.groups import groups_step
from panelplan.ui.data.quality import quality_step, settings
from panelplan.ui.data.reading import load_step, reading_step
from panelplan.ui.goal import external_input
from panelplan.ui.widgets import escaped
from panelplan.ui.workspace import workspace

st.title("Data")
st.markdown(
    "PanelPlan takes expression profiles of two groups of patients, and works out how many "
    "patients to profile genome-wide and how many genes a small panel needs."
)
load_step()
if assumptions := workspace().plan.assumptions:
    assumptions_step(assumptions)
    st.stop()
with st.container(), st.spinner("Reading and checking the data…"):
    loaded = workspace().loaded
    cohort, dataset, error = loaded.cohort, loaded.dataset, loaded.error
if cohort or error:
    reading_step(loaded.reading)
if cohort is None:
    st.stop()
if question := cohort.lone_sample_question:
    st.warning(escaped(question))
    st.stop()

groups_step(loaded, cohort)
external_input()
# One container whatever it holds, so that the settings below it stay open.
with st.container():
    if dataset:
        quality_step(loaded, cohort, dataset)
    elif error:
        st.error(escaped(error))
if dataset or error:
    settings(loaded, cohort)
