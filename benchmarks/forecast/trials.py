"""Pilots drawn from each task, beside what the finished study measures. Kept between runs."""

from dataclasses import dataclass, replace

import numpy as np

from benchmarks.forecast.tasks import ENDPOINTS, Task, altered_task, real_task, stored, variants_of
from empd_core import signal_test, tradeoff
from empd_core.forecasting import LARGEST_PANEL
from empd_core.forecasting.pilot import PANEL_KNOTS, PHASE1_KNOTS, Pilot, read_pilot

PILOT_SIZES = (8, 12, 16)
PILOTS_PER_SIZE = 10
SHUFFLED_PER_SIZE = 3
_ALTERED_PILOT_SIZES = (4, 5, 6, 8, 8, 8, 10, 12, 12, 12, 16, 16, 20, 24, 32, 45, 60, 90)
_PILOTS_PER_ALTERED_TASK = 5


@dataclass(frozen=True)
class Trial:
    name: str
    study: str
    kind: str
    size: int  # patients in the smaller class of the finished study
    phase1_sizes: np.ndarray
    panel_sizes: np.ndarray
    draws: np.ndarray  # (phase1, panel, repeat): the finished study's accuracy
    reference: np.ndarray
    pilots: list[Pilot]

    @property
    def median(self) -> np.ndarray:
        return np.median(self.draws, axis=2)

    @property
    def draws_with_reference(self) -> np.ndarray:
        """With a last row for a Phase 1 that is the whole study."""
        whole = np.broadcast_to(self.reference[:, None], self.draws.shape[1:])
        return np.concatenate([self.draws, whole[None]])


def real_trials() -> list[Trial]:
    return [_real_trial(index) for index in range(len(ENDPOINTS))]


def altered_trials() -> list[Trial]:
    indices = range(len(ENDPOINTS))
    return [_altered_trial(index, variant) for index in indices for variant in variants_of(index)]


def real_pilots(index: int, per_size: int = PILOTS_PER_SIZE) -> list[Task]:
    task, rng = real_task(index), np.random.default_rng(index)
    sizes = [size for size in PILOT_SIZES if size <= 0.8 * task.size]
    return [task.sample((size, size), rng) for size in sizes for _ in range(per_size)]


@stored
def shuffled_pilots(index: int) -> list[Pilot]:
    rng = np.random.default_rng(index)
    pilots = real_pilots(index, SHUFFLED_PER_SIZE)
    shuffled = (replace(pilot, y=pilot.shuffled_labels(rng)) for pilot in pilots)
    return [read_pilot(pilot.X, pilot.patients) for pilot in shuffled]


@stored
def _real_trial(index: int) -> Trial:
    task = real_task(index)
    pilots = [read_pilot(each.X, each.patients) for each in real_pilots(index)]
    folds, repeats = min(task.patients.default_folds(), 30), 40 if len(task.y) < 500 else 10
    return _finish(task, pilots, (*PANEL_KNOTS, LARGEST_PANEL), folds, repeats)


@stored
def _altered_trial(index: int, variant: int) -> Trial:
    """With fewer folds and repeats, since many rough tasks teach more than a few exact ones."""
    task, rng = altered_task(index, variant), np.random.default_rng([index, variant, 1])
    sizes = [size for size in _ALTERED_PILOT_SIZES if size < task.size]
    pilots = []
    for size in rng.choice(sizes, _PILOTS_PER_ALTERED_TASK):
        each = task.sample((size, size if rng.random() < 0.8 else 3 * size), rng)
        repeats = int(np.clip(300 // len(each.y), 3, 15))
        signal = signal_test(each.X, each.y, groups=each.groups, permutations=39, n_jobs=1)
        pilots.append(read_pilot(each.X, each.patients, repeats=repeats, signal=signal))
    folds = min(task.patients.default_folds(), 15 if len(task.y) <= 100 else 10)
    return _finish(task, pilots, PANEL_KNOTS, folds, 15 if len(task.y) <= 250 else 5)


def _finish(
    task: Task, pilots: list[Pilot], panel_sizes: tuple[int, ...], folds: int, repeats: int
) -> Trial:
    truth = tradeoff(
        task.X,
        task.y,
        groups=task.groups,
        phase1_sizes=[size for size in PHASE1_KNOTS if size <= task.patients.largest_draw(folds)],
        panel_sizes=[size for size in panel_sizes if size <= task.X.shape[1]],
        n_folds=folds,
        repeats=repeats,
        random_state=1,
    )
    measured = (truth.phase1_sizes, truth.panel_sizes, truth.accuracy, truth.reference)
    return Trial(task.name, task.study, task.kind, task.size, *measured, pilots)
