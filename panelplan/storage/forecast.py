"""A forecast is stored as its numbers, and not as the model that gave them."""

from panelplan.settings import Goal
from panelplan.storage.archive import Damage, Document
from panelplan.storage.section import Section
from panelplan.study.designs import Performance, target_of

_ROWS, _COLUMNS = _GRID = ("forecast phase1 sizes", "forecast panel sizes")
_FIGURES = ("accuracy", "low", "high", "assurance")


def store_forecast(forecast: Performance) -> Document:
    names = ("phase1_sizes", "panel_sizes", "reference", *_FIGURES)
    return {name: getattr(forecast, name) for name in names}


def restore_forecast(stored: Section, goal: Goal) -> Performance:
    if goal.study_size is None:
        raise Damage("its forecast has no study size")
    accuracy, low, high, assurance = (stored.array(name, *_GRID) for name in _FIGURES)
    return Performance(
        "forecast",
        target_of(goal),
        (goal.study_size, goal.study_size),
        stored.array("phase1_sizes", _ROWS, kinds="i"),
        stored.array("panel_sizes", _COLUMNS, kinds="i"),
        accuracy,
        low,
        high,
        stored.array("reference", _COLUMNS),
        assurance,
    )
