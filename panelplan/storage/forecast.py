"""A forecast is stored as its numbers, and not as the model that gave them."""

from dataclasses import dataclass

import numpy as np

from empd_core import Forecast, Frontier, SignalTest
from empd_core.record import Record
from panelplan.errors import InputError
from panelplan.settings import Goal
from panelplan.storage.archive import Damage, Document
from panelplan.storage.results import restore_record, restore_signal, store_record, store_signal
from panelplan.storage.section import Section

_ROWS, _COLUMNS = _GRID = ("forecast phase1 sizes", "forecast panel sizes")
_NOT_REACHED = 0


@dataclass(frozen=True, eq=False)
class _Numbers:
    accuracy: np.ndarray
    low: np.ndarray
    high: np.ndarray
    reference: np.ndarray
    assurance: np.ndarray
    band: tuple[Frontier, Frontier]
    horizon: int
    signal: SignalTest
    record: Record


class SavedForecast(Forecast):
    """Answers as the forecast did when it was saved, for that study size and target alone."""

    def __init__(
        self, phase1_sizes: np.ndarray, panel_sizes: np.ndarray, goal: Goal, numbers: _Numbers
    ) -> None:
        self._target, self._numbers = (goal.target, goal.absolute), numbers
        grid = {"phase1_sizes": phase1_sizes, "panel_sizes": panel_sizes}
        vars(self).update(grid, study_size=goal.study_size)  # frozen fields of a Forecast

    can_resize = False

    def answers(self, study_size: int, target: float, *, absolute: bool = False) -> bool:
        return (study_size, (target, absolute)) == (self.study_size, self._target)

    def __repr__(self) -> str:
        return f"SavedForecast(study_size={self.study_size})"

    accuracy = property(lambda self: self._numbers.accuracy)
    low = property(lambda self: self._numbers.low)
    high = property(lambda self: self._numbers.high)
    reference = property(lambda self: self._numbers.reference)
    horizon = property(lambda self: self._numbers.horizon)
    signal = property(lambda self: self._numbers.signal)
    record = property(lambda self: self._numbers.record)

    def assurance(self, target: float = 0.95, *, absolute: bool = False) -> np.ndarray:
        return self._for_target(target, absolute).assurance

    def frontier_band(
        self, target: float = 0.95, *, absolute: bool = False
    ) -> tuple[Frontier, Frontier]:
        return self._for_target(target, absolute).band

    def _for_target(self, target: float, absolute: bool) -> _Numbers:
        if (target, absolute) != self._target:
            raise InputError("The saved forecast is for another target. Plan the study again.")
        return self._numbers


def store_forecast(forecast: Forecast, goal: Goal) -> Document:
    hopeful, cautious = forecast.frontier_band(goal.target, absolute=goal.absolute)
    return {
        "phase1_sizes": forecast.phase1_sizes,
        "panel_sizes": forecast.panel_sizes,
        "accuracy": forecast.accuracy,
        "low": forecast.low,
        "high": forecast.high,
        "reference": forecast.reference,
        "assurance": forecast.assurance(goal.target, absolute=goal.absolute),
        "hopeful_frontier": _store_frontier(hopeful),
        "cautious_frontier": _store_frontier(cautious),
        "horizon": forecast.horizon,
        "signal": store_signal(forecast.signal),
        "record": store_record(forecast.record),
    }


def restore_forecast(stored: Section, goal: Goal) -> SavedForecast:
    if goal.study_size is None:
        raise Damage("its forecast has no study size")
    phase1_sizes = stored.array("phase1_sizes", _ROWS, kinds="i")
    panel_sizes = stored.array("panel_sizes", _COLUMNS, kinds="i")

    def frontier(edge: Section) -> Frontier:
        return Frontier(
            target=goal.target,
            assurance=edge.value("assurance", float),
            reached=edge.array("reached", *_GRID, kinds="b"),
            genes_needed=_needed(phase1_sizes, edge.values("genes_needed", int)),
            patients_needed=_needed(panel_sizes, edge.values("patients_needed", int)),
        )

    numbers = _Numbers(
        accuracy=stored.array("accuracy", *_GRID),
        low=stored.array("low", *_GRID),
        high=stored.array("high", *_GRID),
        reference=stored.array("reference", _COLUMNS),
        assurance=stored.array("assurance", *_GRID),
        band=(frontier(stored["hopeful_frontier"]), frontier(stored["cautious_frontier"])),
        horizon=stored.value("horizon", int),
        signal=restore_signal(stored["signal"], "forecast permutations"),
        record=restore_record(stored["record"]),
    )
    return SavedForecast(phase1_sizes, panel_sizes, goal, numbers)


def _store_frontier(frontier: Frontier) -> Document:
    return {
        "assurance": frontier.assurance,
        "reached": frontier.reached,
        "genes_needed": [size or _NOT_REACHED for size in frontier.genes_needed.values()],
        "patients_needed": [size or _NOT_REACHED for size in frontier.patients_needed.values()],
    }


def _needed(given: np.ndarray, sizes: tuple[int, ...]) -> dict[int, int | None]:
    pairs = zip(given.tolist(), sizes, strict=True)
    return {key: None if size == _NOT_REACHED else size for key, size in pairs}
