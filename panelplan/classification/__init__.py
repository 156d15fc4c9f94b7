"""Every fitted model: classify, lock, finalise, predict and validate."""

from panelplan.classification.calls import (
    Calls,
    Explanation,
    classify_new,
    explain,
    validated_calls,
)
from panelplan.classification.final import FINAL_FILES, FinalModel, train_final
from panelplan.classification.fitting import Classification, fit_classification, lock_classification
from panelplan.classification.locking import lock_study
from panelplan.classification.matching import UnknownLabels
from panelplan.classification.model import LockedModel, load_model
from panelplan.classification.reading import read_like
from panelplan.classification.screen import NO_CALL
from panelplan.classification.validation import Validated, validate_model
from panelplan.settings import ClassifierSettings

__all__ = [
    "FINAL_FILES",
    "NO_CALL",
    "Calls",
    "Classification",
    "ClassifierSettings",
    "Explanation",
    "FinalModel",
    "LockedModel",
    "UnknownLabels",
    "Validated",
    "classify_new",
    "explain",
    "fit_classification",
    "load_model",
    "lock_classification",
    "lock_study",
    "read_like",
    "train_final",
    "validate_model",
    "validated_calls",
]
