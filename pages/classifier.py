"""Fit the empirical Bayes classifier, see how far to trust it, and classify new samples."""

from functools import partial

import streamlit as st

from panelplan.classification import fit_classification
from panelplan.ui.background import background
from panelplan.ui.classifier_new import new_samples_tab
from panelplan.ui.classifier_results import answer, model_tab, samples_tab, trust_tab
from panelplan.ui.classifier_settings import choose_classes, choose_genes, more_settings
from panelplan.ui.widgets import require_dataset, show_tabs

st.title("Classifier")
st.markdown("The empirical Bayes classifier gives each sample a probability for each class.")
two_classes = require_dataset(answers=False)
left, right = st.columns(2)
with left:
    dataset = choose_classes(two_classes)
with right:
    panel = choose_genes(dataset)
results = st.container()
settings, confidence = more_settings(dataset, panel)

with results:
    result = background(
        ("classification", dataset.digest, settings),
        partial(fit_classification, dataset, settings),
        button="Fit the classifier",
        doing="Cross-validating",
    )
    if result is not None:
        answer(result, confidence)
        views = {
            "Samples": samples_tab,
            "Errors and reliability": trust_tab,
            "Abundance groups": model_tab,
            "New samples": new_samples_tab,
        }
        show_tabs("classifier-tab", views, result, confidence)
