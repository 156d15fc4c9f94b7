"""From a dataset and settings to every design's figures, and the panel."""

from panelplan.study.planning import Study, plan_study

__all__ = ["Study", "plan_study"]
