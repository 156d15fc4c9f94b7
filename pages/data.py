"""Load the pilot, confirm its reading, choose the two groups and check the quality."""

import streamlit as st

from panelplan.cohort import Cohort
from panelplan.errors import InputError
from panelplan.ui.data_files import load_step, reading_step
from panelplan.ui.data_groups import groups_step
from panelplan.ui.data_quality import data_still_in_use, quality_step, settings, verdict
from panelplan.ui.data_state import Ready, data_page
from panelplan.ui.widgets import plain

st.title("Data")
st.markdown(
    "PanelPlan takes expression profiles of two groups of patients, and works out how many "
    "patients to profile genome-wide and how many genes a small panel needs."
)
page = data_page()
load_step(page)
if page.draft is None:
    st.stop()

setup = page.draft
with st.container(), st.spinner("Reading and checking the data…"):
    is_read = isinstance(setup.reading.outcome, Cohort)
    question = setup.cohort.lone_sample_question if is_read else None
    outcome = setup.outcome if is_read and not question else None
if isinstance(outcome, Ready):
    page.put_in_use(outcome)

reading_step(page, setup.reading)
if question:
    st.warning(plain(question))
elif is_read:
    groups_step(page, setup)
# One container whatever it holds, so that the settings below it stay open.
with st.container():
    if isinstance(outcome, Ready):
        verdict(outcome)
        quality_step(page, setup, outcome)
    else:
        if isinstance(outcome, InputError):
            st.error(plain(outcome))
        data_still_in_use(page)
if outcome is not None:
    settings(page, setup)
