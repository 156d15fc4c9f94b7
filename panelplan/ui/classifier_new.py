"""The Classifier page's new samples."""

import streamlit as st

from panelplan.classification import Classification, classify_new, summary
from panelplan.errors import InputError
from panelplan.ui.classifier_results import show_calls
from panelplan.ui.new_samples import upload_samples
from panelplan.ui.widgets import plain


def new_samples_tab(result: Classification, confidence: float) -> None:
    has_controls = result.settings.matched_control is not None
    cohort = upload_samples(
        "classifier-samples", result.dataset.preprocessor, labelled=has_controls
    )
    if cohort is None:
        return
    try:
        calls = classify_new(result, cohort)
    except InputError as error:
        st.error(plain(error))
        return
    for caution in summary.new_sample_cautions(result, calls):
        st.warning(plain(caution))
    try:
        show_calls(result, calls, confidence)
    except InputError as error:  # the sample that was picked has no call to explain
        st.info(plain(error))
