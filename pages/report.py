"""What the planner takes away: the report, the saved study and the locked model."""

import streamlit as st

from panelplan.ui.answer import show_answer
from panelplan.ui.planning import later_study
from panelplan.ui.report import show_downloads
from panelplan.ui.state import workspace
from panelplan.ui.widgets import require_dataset

st.title("Report")
study, cohort = later_study(require_dataset()), workspace().cohort
if study is not None and cohort is not None:
    show_answer(study)
    show_downloads(study, cohort)
