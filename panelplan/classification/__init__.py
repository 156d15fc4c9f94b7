"""The empirical Bayes classifier on a Dataset: fitted, cross-validated and applied."""

from panelplan.classification.calls import (
    Calls,
    Explanation,
    classify_new,
    explain,
    validated_calls,
)
from panelplan.classification.fitting import Classification, fit_classification
from panelplan.settings import CONFIDENCE, DEFAULT_GENES, ClassifierSettings

__all__ = [
    "CONFIDENCE",
    "DEFAULT_GENES",
    "Calls",
    "Classification",
    "ClassifierSettings",
    "Explanation",
    "classify_new",
    "explain",
    "fit_classification",
    "validated_calls",
]
