"""Each task's pilots, beside the finished studies that they grew into."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

import numpy as np

from benchmarks.forecast import measuring
from benchmarks.forecast.measuring import WHOLE, Measured
from benchmarks.forecast.tasks import ENDPOINTS, SAME_QUESTIONS, kind_of, real_task, variants_of
from empd_core.forecasting.genes import Correlations
from empd_core.forecasting.pilot import Pilot
from empd_core.forecasting.result import Question
from empd_core.signal import SignalTest, design_bar, effective_size

_HARD = 0.8


class Start(NamedTuple):
    """A pilot, and the stages of its enrolment from its own to the last before the whole."""

    order: int
    pilot: Pilot
    stages: list[Measured]


@dataclass(frozen=True, eq=False)
class Trial:
    index: int
    name: str
    study: str
    kind: str
    question: Question
    whole: Measured
    starts: list[Start]

    @property
    def is_hard(self) -> bool:
        """Whether the whole cohort scores under 80% with panels of 10 to 100 genes."""
        sizes = self.whole.panel_sizes
        return self.whole.reference[(sizes >= 10) & (sizes <= 100)].mean() < _HARD


def all_trials(method: str) -> list[Trial]:
    """The SVM is slower, and gets every other altered task."""
    return [
        _trial(index, variant, method)
        for index in range(len(ENDPOINTS))
        for variant in variants_of(index)
        if method == "linear" or variant == 0 or (index + variant) % 2 == 0
    ]


def same_questions(trials: list[Trial]) -> Iterator[tuple[Trial, Trial]]:
    """A task that stands for someone else's data, and one that stands for the planned study."""
    real = {trial.name: trial for trial in trials if trial.kind == "real"}
    for names in SAME_QUESTIONS:
        yield from permutations((real[name] for name in names), 2)


def _trial(index: int, variant: int, method: str) -> Trial:
    starts = []
    for order in measuring.orders_of(variant, method):
        key = index, variant, order
        stages = measuring.measured_stages(*key, method)
        genes = measuring.strengths(*key), measuring.correlations(*key)
        read = zip(stages, *genes, measuring.p_values(*key), strict=True)
        starts += [Start(order, _pilot(*each), stages[at:]) for at, each in enumerate(read)]
    (whole,) = measuring.measured_stages(index, variant, WHOLE, method)
    task, kind = real_task(index), kind_of(index, variant)
    name = task.name if kind == "real" else f"{task.name} {kind} {variant}"
    return Trial(index, name, task.study, kind, task.question, whole, starts)


def _pilot(
    stage: Measured, strengths: np.ndarray, correlations: Correlations, p_value: float
) -> Pilot:
    bar = float(design_bar(effective_size(stage.record.patients)))
    signal = SignalTest(p_value, np.nan, np.empty(0), 0, bar=bar)
    curves = stage.median, stage.reference, stage.auc, strengths, correlations
    return Pilot(stage.phase1_sizes, stage.panel_sizes, *curves, signal, stage.record)
