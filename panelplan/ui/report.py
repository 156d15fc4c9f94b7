"""The Report page's files. Each is made, and its libraries loaded, only when it is clicked."""

from functools import cache

import streamlit as st

from panelplan.cohort import Cohort
from panelplan.settings import Pilot
from panelplan.study import PlannedStudy, Study
from panelplan.ui.answer import warn_if_provisional
from panelplan.ui.saving import save_button
from panelplan.ui.widgets import download
from panelplan.ui.workspace import workspace


def show_downloads(study: PlannedStudy, cohort: Cohort | None) -> None:
    @cache
    def report() -> dict[str, bytes]:
        from panelplan.report import report_files

        return report_files(study, cohort)

    def answer() -> bytes:
        from panelplan.report.outputs import answer_json

        return answer_json(study)

    has_data = isinstance(study, Study)
    first, second, *third = st.columns(2 + has_data, border=True)
    with first:
        st.subheader("For the protocol")
        st.markdown(
            "The answer, a sample-size justification and methods ready to paste, the "
            "figures, costs, pass marks and limits. It takes a few seconds."
        )
        download("Report (PDF)", lambda: report()["report.pdf"], "report.pdf", type="primary")
        download("Report (Word)", lambda: report()["report.docx"], "report.docx")
        download("Answer (JSON)", answer, "answer.json")
    with second:
        st.subheader("To come back to")
        holds = " It holds your patients' data." * (workspace().plan.pilot != Pilot())
        st.markdown(f"Inputs, settings and results in one file.{holds}")
        save_button()
    if isinstance(study, Study):
        with third[0]:
            _locked_model(study)


def _locked_model(study: Study) -> None:
    def content() -> bytes:
        from panelplan.classification import lock_study

        return lock_study(study).to_json()

    st.subheader("For new samples")
    if not study.has_signal:
        st.markdown("Without evidence of a biological signal, there is no model to lock.")
    elif study.design is None:
        st.markdown("There is no panel, so there is no model to lock.")
    else:
        st.markdown("The panel's classifier, trained on the uploaded patients.")
        warn_if_provisional(study)
        download("Locked model", content, "model.json")
