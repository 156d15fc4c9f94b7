"""From a dataset and settings to every design's figures, and the panel."""

from panelplan.study.base import PlannedStudy
from panelplan.study.planning import Study, evaluation_key, is_cached, plan_study

__all__ = ["PlannedStudy", "Study", "evaluation_key", "is_cached", "plan_study"]
