"""Enrols each task's patients in several orders, and measures the study as it grows.

Every stage is both a pilot of the later stages and the finished study of the earlier ones.
Measurements are kept between runs.
"""

from typing import Any, NamedTuple

import numpy as np

from benchmarks.forecast.tasks import Task, stored, task_of
from empd_core import signal_test, tradeoff
from empd_core.forecasting.genes import Correlations, gene_correlations, gene_strengths
from empd_core.forecasting.knots import PANEL_KNOTS, PHASE1_KNOTS
from empd_core.grids import ladder_up_to
from empd_core.record import Record
from empd_core.threshold import OperatingPoint

METHODS: dict[str, dict[str, Any]] = {
    "linear": {"statistic": "moderated", "classifier": "linear"},
    "svm": {"statistic": "t"},
}
RULE_OUT = OperatingPoint("sensitivity", 0.9)
WHOLE = -1  # in place of an order: the whole cohort

_STAGES = (5, 8, 12, 16, 24, 32, 45, 60, 100, 200)
_LARGEST_SHARE = 0.85  # of the cohort, for a stage
_MOST_OF_A_CLASS = 400


class Measured(NamedTuple):
    phase1_sizes: np.ndarray
    panel_sizes: np.ndarray
    draws: np.ndarray  # (phase1, panel, repeat): accuracy
    reference: np.ndarray
    auc: np.ndarray  # (phase1, panel)
    rates: np.ndarray | None  # (2, phase1, panel), at the threshold of RULE_OUT
    record: Record

    @property
    def size(self) -> int:
        return min(self.record.patients)

    @property
    def median(self) -> np.ndarray:
        return np.median(self.draws, axis=2)

    @property
    def draws_with_reference(self) -> np.ndarray:
        """With a last row for a Phase 1 that is the whole study."""
        whole = np.broadcast_to(self.reference[:, None], self.draws.shape[1:])
        return np.concatenate([self.draws, whole[None]])


def stages(index: int, variant: int, order: int) -> list[Task]:
    """Every third order enrols one class two to four times as fast as the other."""
    task = task_of(index, variant)
    if order == WHOLE:
        return [task.sample((_MOST_OF_A_CLASS,) * 2, np.random.default_rng(index))]
    seed = [index, variant + 1, order]
    per_class, ratio = task.patients.per_class, np.ones(2, int)
    if (index + variant + order) % 3 == 2:
        ratio[per_class.argmax()] = np.random.default_rng(seed).integers(2, 5)
    # Small pilots vary the most and cost the least, so only they are repeated in a simulation.
    largest = _LARGEST_SHARE * task.size if variant == 0 or order == 0 else min(24, task.size - 1)
    sizes = [np.minimum(size * ratio, per_class) for size in _STAGES if size <= largest]
    return [task.sample(tuple(size), np.random.default_rng(seed)) for size in sizes]


@stored
def measured_stages(index: int, variant: int, order: int, method: str) -> list[Measured]:
    effort = 3 if (variant, order) == (0, WHOLE) else 1
    return [measure(stage, method, effort) for stage in stages(index, variant, order)]


def measure(task: Task, method: str, effort: int = 1) -> Measured:
    """With few folds and repeats, since many rough studies teach more than a few exact ones."""
    samples = len(task.y)
    folds = min(task.patients.default_folds(), effort * (12 if samples <= 250 else 6))
    result = tradeoff(
        task.X,
        task.y,
        groups=task.groups,
        phase1_sizes=ladder_up_to(PHASE1_KNOTS, task.patients.largest_draw(folds)),
        panel_sizes=ladder_up_to(PANEL_KNOTS, task.X.shape[1]),
        n_folds=folds,
        repeats=effort * int(np.clip(1000 // samples, 3, 11)),
        n_jobs=1,
        **METHODS[method],
    )
    rates = None
    if method == "linear" and task.kind == "real":
        rates = np.mean(result.rates(RULE_OUT), axis=-1)
    sizes = result.phase1_sizes, result.panel_sizes
    draws, auc = result.accuracy.astype(np.float32), result.auc.mean(axis=2)
    return Measured(*sizes, draws, result.reference, auc, rates, result.record)


@stored
def p_values(index: int, variant: int, order: int) -> list[float]:
    return [
        signal_test(stage.X, stage.y, groups=stage.groups, permutations=199, n_jobs=1).p_value
        for stage in stages(index, variant, order)
    ]


@stored
def strengths(index: int, variant: int, order: int) -> list[np.ndarray]:
    return [gene_strengths(stage.X, stage.patients) for stage in stages(index, variant, order)]


@stored
def correlations(index: int, variant: int, order: int) -> list[Correlations]:
    return [gene_correlations(stage.X, stage.patients) for stage in stages(index, variant, order)]


def orders_of(variant: int, method: str) -> range:
    """The SVM is slower, and gets fewer."""
    return range((9 if method == "linear" else 5) if variant == 0 else 2)
