"""Fit the empirical Bayes classifier, see how far to trust it, and classify new samples."""

from dataclasses import replace
from functools import partial

import streamlit as st

from panelplan.classification import fit_classification
from panelplan.loading import classifier_settings
from panelplan.ui.background import background
from panelplan.ui.classifier.results import show_results
from panelplan.ui.classifier.settings import choose_classes, choose_genes, more_settings
from panelplan.ui.study import require_dataset
from panelplan.ui.workspace import workspace

st.title("Classifier")
st.markdown("The empirical Bayes classifier gives each sample a probability for each class.")
two_classes = require_dataset(answers=False)
plan = workspace().plan
left, right = st.columns(2)
with left:
    dataset = choose_classes(two_classes)
with right:
    panel_genes = choose_genes()
settings = classifier_settings(plan, dataset, panel_genes)
fitted = replace(settings, prevalence=None, equal_priors=False)  # priors need no new fit
results = st.container()
more_settings(dataset, settings, on_panel=panel_genes is not None)

with results:
    if not plan.classifier.fitted:
        fit = {"classifier.fitted": True}, "the fit of the classifier"
        st.button("Fit the classifier", type="primary", on_click=workspace().edit, args=fit)
    elif result := background(
        ("classification", dataset.digest, fitted, plan.method.genes, plan.method.seed),
        partial(fit_classification, dataset, fitted, method=plan.method),
        button="Fit the classifier",
        doing="Cross-validating",
        start=True,
    ):
        show_results(result.at_priors(settings), plan.classifier.confidence)
