"""Everything that the forecast reads from a pilot."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from empd_core.evaluation import tradeoff
from empd_core.forecasting.adjustment import Adjustment
from empd_core.forecasting.markers import Markers
from empd_core.grids import PANEL_LADDER, PHASE1_LADDER, ladder_up_to
from empd_core.patients import Patients
from empd_core.ranking import Statistic
from empd_core.record import Record
from empd_core.resampling import Progress, stage
from empd_core.signal import SignalTest, signal_test

# Forecasts are made on these sizes and interpolated, so a design's does not depend on the grid.
PHASE1_KNOTS = (2, *PHASE1_LADDER, 150, 200, 250)
PANEL_KNOTS = (1, *PANEL_LADDER)
_SAMPLES_TESTED = 4000  # over all repeats: a large pilot's curve needs fewer to be as steady
_SLOW_REPEATS = 5  # for a classifier that is fitted one panel at a time


@dataclass(frozen=True, eq=False)
class Pilot:
    phase1_sizes: np.ndarray
    panel_sizes: np.ndarray
    median: np.ndarray  # (phase1, panel): measured accuracy
    reference: np.ndarray  # (panel,)
    auc: np.ndarray  # (phase1, panel): the mean over repeats
    separation: np.ndarray  # see Markers
    top_effects: np.ndarray
    signal: SignalTest
    record: Record  # as all of the above, of the SVM on the genes that are not forced
    adjustment: Adjustment | None = None

    @property
    def size(self) -> int:
        """Patients in the smaller class."""
        return min(self.record.patients)

    @property
    def panel_knots(self) -> np.ndarray:
        """The panel sizes that are forecast, forced genes included."""
        return (self.adjustment or self).panel_sizes

    @property
    def effective_size(self) -> float:
        return float(effective_size(self.record.patients))


def effective_size(patients: ArrayLike) -> np.ndarray:
    """The harmonic mean of the class sizes: those of balanced classes that tell as much."""
    return 1 / np.mean(1 / np.asarray(patients), axis=-1)


def read_pilot(
    X: np.ndarray,
    patients: Patients,
    *,
    statistic: Statistic = "t",
    forced: Sequence[int] = (),
    classifier: Any = None,
    standardise: bool = True,
    signal: SignalTest | None = None,
    repeats: int | None = None,
    random_state: int = 0,
    n_jobs: int | None = -1,
    progress: Progress | None = None,
) -> Pilot:
    samples: dict[str, Any] = {"y": patients.y, "groups": patients.patient}
    samples |= {"batches": patients.batch, "random_state": random_state, "n_jobs": n_jobs}
    forced = sorted(set(forced))
    n_free = X.shape[1] - len(forced)
    free = np.delete(X, forced, axis=1) if forced and n_free else X
    is_standard = not forced and classifier is None
    middle = 1 if is_standard else 0.3
    measured = tradeoff(
        free,
        **samples,
        statistic=statistic,
        phase1_sizes=ladder_up_to(PHASE1_KNOTS, patients.largest_draw(patients.default_folds())),
        panel_sizes=ladder_up_to(PANEL_KNOTS, free.shape[1]),
        repeats=repeats or int(np.clip(_SAMPLES_TESTED // len(X), 5, 40)),
        progress=stage(progress, 0, middle),
    )
    adjustment = None
    if not is_standard:
        added = measured.panel_sizes[:n_free]
        own = tradeoff(
            X,
            **samples,
            statistic=statistic,
            phase1_sizes=np.unique(measured.phase1_sizes[[0, -1]]),
            panel_sizes=len(forced) + (np.r_[0, added] if forced else added),
            repeats=measured.record.repeats if classifier is None else _SLOW_REPEATS,
            forced=forced,
            classifier=classifier,
            standardise=standardise,
            progress=stage(progress, middle, 1),
        )
        adjustment = Adjustment.between(measured, own, len(forced))
    markers, rng = Markers(free, patients), np.random.default_rng(random_state)
    return Pilot(
        measured.phase1_sizes,
        measured.panel_sizes,
        measured.median,
        measured.reference,
        measured.auc.mean(axis=2),
        markers.separation(measured.panel_sizes, rng),
        markers.top_effects(rng),
        signal or signal_test(X, **samples),
        measured.record,
        adjustment,
    )
