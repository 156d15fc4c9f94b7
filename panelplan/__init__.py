"""PanelPlan: plan a two-phase biomarker study from pilot expression data."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `panelplan --help` does not wait for pandas and Numba.
_HOMES = {
    "AmbiguousInput": "errors",
    "Assumptions": "settings",
    "Cohort": "cohort",
    "Dataset": "dataset",
    "Goal": "settings",
    "InputError": "errors",
    "Method": "settings",
    "Recipe": "settings",
    "advise": "advice",
    "load_example": "dataset.example",
    "plan_from_assumptions": "study.assumed",
    "plan_study": "study",
    "prepare": "dataset",
    "read_cohort": "readers",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'panelplan' has no attribute {name!r}")
    return getattr(import_module(f"panelplan.{_HOMES[name]}"), name)
