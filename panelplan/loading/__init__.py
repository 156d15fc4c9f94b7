"""From a Plan to its Cohort and Dataset, and from one Plan to the next.

A choice that the files do not offer is passed over, and stays in the Plan until `revise` has a
Dataset without it. So a wrong file followed by the right one loses nothing.
"""

from panelplan.loading.cache import Cache
from panelplan.loading.data import Loaded, load, prepared_today
from panelplan.loading.models import (
    aim_of,
    classifier_settings,
    final_model,
    final_model_key,
    planned_prevalence,
    validated_model,
)
from panelplan.loading.reading import (
    Labels,
    Reading,
    cohort_without_files,
    is_study,
    read_exactly,
    read_files,
    reading_key,
    reading_of,
)
from panelplan.loading.revision import revise, with_example, without_assumptions

__all__ = [
    "Cache",
    "Labels",
    "Loaded",
    "Reading",
    "aim_of",
    "classifier_settings",
    "cohort_without_files",
    "final_model",
    "final_model_key",
    "is_study",
    "load",
    "planned_prevalence",
    "prepared_today",
    "read_exactly",
    "read_files",
    "reading_key",
    "reading_of",
    "revise",
    "validated_model",
    "with_example",
    "without_assumptions",
]
