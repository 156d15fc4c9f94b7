"""What the planner takes away: the report, the saved study and the locked model."""

import streamlit as st

from panelplan.ui.answer import show_answer
from panelplan.ui.report import show_downloads
from panelplan.ui.study import later_study, require_start
from panelplan.ui.workspace import workspace

st.title("Report")
require_start()
if study := later_study():
    show_answer(study, brief=True)
    show_downloads(study, workspace().cohort)
