"""The forecast of a finished study."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import expit, logit

from empd_core.forecasting.curve import Designs, median_accuracy
from empd_core.forecasting.knots import LARGEST_STUDY, PHASE1_KNOTS, SIZE_KNOTS, interpolate
from empd_core.forecasting.pilot import Pilot
from empd_core.forecasting.spread import Quantity, external_share, scale_terms
from empd_core.frontier import Frontier, Target, find_frontier
from empd_core.record import Record
from empd_core.signal import SignalTest, effective_size

Question = Literal["diagnosis", "prognosis"]
QUESTIONS: tuple[Question, ...] = ("diagnosis", "prognosis")
CAUTIOUS: Question = "prognosis"

TAIL = 0.1  # on each side of the interval
REACH = 15  # the back-test supports a Phase 1 of this many times the pilot
_NO_LUCK = 1e-3
_LOGISTIC_SD = np.pi / np.sqrt(3)
_RELATIVE: dict[Quantity, Quantity] = {"draw": "relative draw", "median": "relative median"}


@dataclass(frozen=True)
class Weights:
    curve: dict[str, dict[str, float]]  # by part of the curve, and term
    spread: dict[Quantity, dict[str, list[float]]]  # term: below, above
    external: dict[Quantity, float]  # the scale of the difference between two cohorts


def horizon_of(pilot_size: int, study_size: int) -> int:
    return min(study_size, max(pilot_size, min(REACH * pilot_size, PHASE1_KNOTS[-1])))


@dataclass(frozen=True, eq=False)
class Forecast:
    """What `tradeoff` would measure in the finished study.

    Attributes
    ----------
    phase1_sizes : ndarray of shape (phase1,)
        Patients per class.
    panel_sizes : ndarray of shape (panel,)
        Genes.
    study_patients : tuple of int
        The finished study's controls and cases.
    discovery : ndarray of shape (phase1, 2)
        The controls and cases that each Phase 1 profiles, and is credited with.
    accuracy, low, high, relative : ndarray of shape (phase1, panel)
        The balanced accuracy of the median Phase 1, its 80% interval, and its share of
        `reference`.
    reference : ndarray of shape (panel,)
    question, external
        As they were given.
    """

    phase1_sizes: np.ndarray
    panel_sizes: np.ndarray
    study_patients: tuple[int, ...]
    pilot: Pilot
    weights: Weights
    question: Question | None = None
    external: bool = False

    @property
    def study_size(self) -> int:
        """Patients in the finished study's smaller class."""
        return min(self.study_patients)

    @cached_property
    def discovery(self) -> np.ndarray:
        """(phase1, class): the patients profiled, who include the pilot from its size on."""
        sizes = self.phase1_sizes[:, None]
        holds_pilot = (sizes >= self.pilot.size) & (not self.external)
        return np.clip(sizes, holds_pilot * self.record.patients, self.study_patients)

    @property
    def record(self) -> Record:
        """How the pilot was measured."""
        return self.pilot.record

    @property
    def signal(self) -> SignalTest:
        return self.pilot.signal

    @property
    def horizon(self) -> int:
        """The largest Phase 1 that can be forecast from this pilot, in this study."""
        return horizon_of(self.pilot.size, max(self.study_patients))

    @property
    def accuracy(self) -> np.ndarray:
        """The accuracy of the median Phase 1."""
        return self._on_grid(self._accuracy)

    @property
    def low(self) -> np.ndarray:
        """The 80% interval's lower end. Without signal it reaches down to chance."""
        return self._on_grid(self._interval[0])

    @property
    def high(self) -> np.ndarray:
        return self._on_grid(self._interval[1])

    @property
    def reference(self) -> np.ndarray:
        """(panel,): accuracy with genes chosen on all the study's training samples."""
        return self._to_panels @ self._reference

    @property
    def relative(self) -> np.ndarray:
        return self.accuracy / np.where(self.reference > 0, self.reference, np.nan)

    def assurance(self, target: float | Target = 0.95, *, absolute: bool = False) -> np.ndarray:
        """The chance that the one real Phase 1 reaches the target; 0 without signal.

        It counts both the luck of the draw and the forecast's own uncertainty.
        """
        return self._chance("draw", Target.of(target, absolute))

    def frontier(
        self, target: float = 0.95, assurance: float = 0.5, *, absolute: bool = False
    ) -> Frontier:
        """The smallest designs that reach `target` with at least that `assurance`."""
        return self._frontier("draw", Target.of(target, absolute), assurance)

    def frontier_band(
        self, target: float = 0.95, *, absolute: bool = False
    ) -> tuple[Frontier, Frontier]:
        """The optimistic and pessimistic ends of an 80% interval for the median's frontier."""
        aim = Target.of(target, absolute)
        return self._frontier("median", aim, TAIL), self._frontier("median", aim, 1 - TAIL)

    def _frontier(self, quantity: Quantity, target: Target, assurance: float) -> Frontier:
        grid = (self.phase1_sizes, self.panel_sizes, self.reference)
        chance = self._chance(quantity, target)
        return find_frontier(*grid, chance, target.level, assurance, self.record.chance)

    def _chance(self, quantity: Quantity, target: Target) -> np.ndarray:
        margin = self._accuracy - target.accuracy(self._reference, self.study_patients)
        below, above = self._scales(_RELATIVE[quantity] if target.is_relative else quantity)
        chance = expit(margin / np.where(margin > 0, below, above))
        possible = self.signal.found and (target.is_relative or target.level <= 1)
        return self._on_grid(np.maximum.accumulate(chance)) * possible

    @cached_property
    def _designs(self) -> Designs:
        """They broadcast to (knots, panel), as the other private arrays do."""
        study = np.minimum(effective_size(self.study_patients), LARGEST_STUDY)
        return Designs(
            self.pilot.evidence,
            np.array(self.pilot.effective_size),
            SIZE_KNOTS[:, None],
            study,
            self.pilot.measured(SIZE_KNOTS),
            np.array((self.question or CAUTIOUS) == "prognosis"),
        )

    @property
    def _accuracy(self) -> np.ndarray:
        return self._adjusted[0]

    @cached_property
    def _reference(self) -> np.ndarray:
        return interpolate(SIZE_KNOTS, self._designs.study[None])[0] @ self._accuracy

    @cached_property
    def _adjusted(self) -> tuple[np.ndarray, np.ndarray | float]:
        """The accuracy of the method in use, and the error of carrying the curve over to it."""
        accuracy = median_accuracy(self._designs, self.weights.curve)
        return self.pilot.adjustment.apply(accuracy) if self.pilot.adjustment else (accuracy, 0.0)

    @cached_property
    def _interval(self) -> tuple[np.ndarray, np.ndarray]:
        below, above = logit(1 - TAIL) * self._scales("median")
        low = np.minimum(self._accuracy - below, 1 if self.signal.found else self.record.chance)
        high = np.minimum(np.maximum.accumulate(self._accuracy + above), 1)
        # Nothing is learned by looking further ahead, so the interval never narrows there.
        width, beyond = high - low, np.searchsorted(SIZE_KNOTS, self.pilot.size, "right") - 1
        width[beyond:] = np.maximum.accumulate(width[beyond:])
        return np.maximum(high - width, 0), high

    def _scales(self, quantity: Quantity) -> np.ndarray:
        """The errors' scales below the forecast and above it."""
        weights, terms = self.weights.spread[quantity], self._scale_terms
        sides = np.array(list(weights.values()))[..., None, None]
        scales = np.exp(sum(each * terms[name] for name, each in zip(weights, sides, strict=True)))
        if self.pilot.adjustment and self.pilot.adjustment.n_forced:
            scales[..., 0] = _NO_LUCK  # the forced genes alone are the same after any Phase 1
        if quantity in _RELATIVE:  # a ratio's two terms share the adjustment's error
            scales = np.hypot(scales, self._adjusted[1] / _LOGISTIC_SD)
        if self.external:
            between_cohorts = self.weights.external[quantity]
            scales = np.hypot(scales, between_cohorts * external_share(self._designs, quantity))
        return scales

    @cached_property
    def _scale_terms(self) -> dict[str, np.ndarray]:
        designs = self._designs
        if self.pilot.adjustment:
            free = np.maximum(self.pilot.panel_knots - self.pilot.adjustment.n_forced, 1)
            columns = np.searchsorted(self.pilot.panel_sizes, free)
            evidence = {name: term[columns] for name, term in designs.evidence.items()}
            designs = designs._replace(evidence=evidence)
        return scale_terms(designs, self._accuracy, self._reference)

    def _on_grid(self, at_knots: np.ndarray) -> np.ndarray:
        return self._to_phase1 @ at_knots @ self._to_panels.T

    @cached_property
    def _to_phase1(self) -> np.ndarray:
        return interpolate(SIZE_KNOTS, effective_size(self.discovery))

    @cached_property
    def _to_panels(self) -> np.ndarray:
        return interpolate(self.pilot.panel_knots, self.panel_sizes)
