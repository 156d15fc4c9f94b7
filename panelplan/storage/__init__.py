"""study.panelplan: a plan with its data and results, in one versioned file."""

from panelplan.storage.saved import (
    SavedPlan,
    SavedStudy,
    open_plan,
    open_study,
    save_plan,
    save_study,
)

__all__ = [
    "SavedPlan",
    "SavedStudy",
    "open_plan",
    "open_study",
    "save_plan",
    "save_study",
]
