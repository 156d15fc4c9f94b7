"""What each design gives in one study: measured, forecast or assumed, in one shape."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from scipy.special import ndtr, ndtri

from empd_core import Forecast, Target, Tradeoff
from empd_core.forecasting.result import TAIL, Question
from empd_core.signal import effective_size
from empd_core.threshold import OperatingPoint
from panelplan.settings import Goal

BOX_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
_UNEQUAL = 1.5
_ALL = 1 - 1e-9

Basis = Literal["measured", "forecast", "assumed"]


def target_of(goal: Goal) -> Target:
    """With one rate alone, the threshold is set for it and the target for accuracy stands."""
    point, least = None, None
    if goal.purpose == "rule out" and goal.sensitivity:
        point, least = OperatingPoint("sensitivity", goal.sensitivity), goal.specificity
    if goal.purpose == "rule in" and goal.specificity:
        point, least = OperatingPoint("specificity", goal.specificity), goal.sensitivity
    if point and least:
        return Target.clinical(point, least)
    return Target(goal.target, Target.of(goal.target, goal.absolute).metric, point)


@dataclass(frozen=True, eq=False)
class Performance:
    """Every design's figures in one study, as plain arrays.

    Attributes
    ----------
    study_size : tuple of int
        The controls and the cases in the whole study.
    accuracy : ndarray of shape (phase1, panel)
        The balanced accuracy after the median discovery, at a threshold that balances both rates.
    low, high : ndarray of shape (phase1, panel)
        They hold 80% of the discovery draws if measured, and of the forecast's error otherwise.
    reference : ndarray of shape (panel,)
        The accuracy when everyone is profiled.
    assurance : ndarray of shape (phase1, panel)
        The chance that one discovery reaches `target`.
    metrics : dict of ndarray of shape (phase1, panel)
        Whatever else is known, such as the sensitivity at the target's threshold.
    quantiles : ndarray of shape (5, phase1, panel) or None
        The `BOX_QUANTILES` of the draws' accuracy, where there are draws.
    band : ndarray of shape (2, phase1, panel) or None
        Whether each design reaches the target at the hopeful and the cautious end of the
        frontier's band, where a study of format version 1 stored that.
    relative_assurance : ndarray of shape (phase1, panel) or None
        The chance of the paper's 95% relative accuracy, from format version 3 on.
    question, external
        Those of the goal for which a forecast was made.
    """

    basis: Basis
    target: Target
    study_size: tuple[int, ...]
    phase1_sizes: np.ndarray
    panel_sizes: np.ndarray
    accuracy: np.ndarray
    low: np.ndarray
    high: np.ndarray
    reference: np.ndarray
    assurance: np.ndarray
    metrics: dict[str, np.ndarray] = field(default_factory=dict)
    quantiles: np.ndarray | None = None
    band: np.ndarray | None = None
    relative_assurance: np.ndarray | None = None
    question: Question | None = None
    external: bool = False

    @property
    def is_old(self) -> bool:
        """Whether it was stored in format version 1 or 2."""
        return self.relative_assurance is None

    @classmethod
    def measured(cls, result: Tradeoff, target: Target) -> "Performance":
        low, median, high = np.quantile(result.accuracy, [0.1, 0.5, 0.9], axis=2)
        names = ("sensitivity", "specificity", "auc")
        metrics = {name: np.median(getattr(result, name), axis=2) for name in names}
        # With unequal classes, a classifier's own boundary can lie far from the locked threshold.
        patients = result.record.patients
        if target.point or (result.held_out and max(patients) > _UNEQUAL * min(patients)):
            # The mean, because the median of a few cases' rate moves in large steps.
            rates = result.rates(target.point)._asdict()
            metrics |= {name: draws.mean(axis=2) for name, draws in rates.items()}
        return cls(
            "measured",
            target,
            result.record.patients,
            result.phase1_sizes,
            result.panel_sizes,
            median,
            low,
            high,
            result.reference,
            result.assurance(target),
            metrics | {"overlap": result.overlap},
            np.quantile(result.accuracy, BOX_QUANTILES, axis=2),
            relative_assurance=result.assurance(Target()),
        )

    @classmethod
    def forecast(cls, result: Forecast, target: Target) -> "Performance":
        """No surer of new patients than the study's own patients could make anyone.

        The forecast is of what the study will measure, which is all but known where the study is
        little more than its pilot. So Wilson's interval on the study's patients is the least range.
        """
        accuracy, assurance = result.accuracy, result.assurance(target)
        n, z = 2 * effective_size(result.study_patients), ndtri(1 - TAIL)
        centre = (n * accuracy + z**2 / 2) / (n + z**2)
        reach = z * np.sqrt(n * accuracy * (1 - accuracy) + z**2 / 4) / (n + z**2)
        if not target.is_relative:  # a ratio's two terms share their patients
            level = np.minimum(target.accuracy(result.reference, result.study_patients), _ALL)
            error = np.sqrt(level * (1 - level) / n)
            # Doubt draws a chance toward a half, so one below that is left as it is.
            assurance = np.minimum(assurance, ndtr(np.maximum(accuracy - level, 0) / error))
        return cls(
            "forecast",
            target,
            result.study_patients,
            result.phase1_sizes,
            result.panel_sizes,
            accuracy,
            np.minimum(result.low, centre - reach),
            np.maximum(result.high, centre + reach),
            result.reference,
            assurance,
            relative_assurance=result.assurance(Target()),
            question=result.question,
            external=result.external,
        )
