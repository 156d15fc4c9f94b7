"""Forecasts a finished study's trade-off from its pilot."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from empd_core.checks import check_sizes
from empd_core.endpoint import Endpoint, check_data
from empd_core.forecasting import fitted
from empd_core.forecasting.pilot import read_pilot
from empd_core.forecasting.result import Forecast, horizon_of
from empd_core.grids import PHASE1_LADDER, ladder_up_to, panel_grid, require_patients
from empd_core.ranking import Statistic
from empd_core.resampling import Progress
from empd_core.signal import SignalTest

LARGEST_PANEL = 500  # the back-test's largest; beyond the last knot the forecast is level
_MOST_PATIENTS = 100_000


def forecast(
    X: ArrayLike,
    y: ArrayLike | Endpoint,
    *,
    study_size: int,
    phase1_sizes: ArrayLike | None = None,
    panel_sizes: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    batches: ArrayLike | None = None,
    statistic: Statistic = "t",
    forced: Sequence[int] = (),
    classifier: Any = None,
    standardise: bool = True,
    signal: SignalTest | None = None,
    random_state: int = 0,
    n_jobs: int | None = -1,
    progress: Progress | None = None,
) -> Forecast:
    """What `tradeoff` would measure once the pilot has grown to `study_size`.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_genes)
        The pilot, on a log-like scale.
    y : array-like of shape (n_samples,) or Endpoint
        Two classes.
    study_size : int
        Patients per class in the finished study, the pilot's included; with unequal classes,
        those of the smaller one.
    phase1_sizes, panel_sizes : array-like of int, optional
        Patients per class in discovery, and genes; by default as far as is supported.
    groups, batches, statistic, forced, classifier, standardise, progress
        As for `tradeoff`.
    signal : SignalTest, optional
        The pilot's, if that has been run.

    Returns
    -------
    Forecast
    """
    X, endpoint = check_data(X, y)
    patients = require_patients(endpoint.strata, groups, batches)
    size, genes = int(patients.per_class.min()), (len(set(forced)), X.shape[1])
    grid = _grid(size, genes, study_size, phase1_sizes, panel_sizes)
    pilot = read_pilot(
        X,
        patients,
        statistic=statistic,
        forced=forced,
        classifier=classifier,
        standardise=standardise,
        signal=signal,
        random_state=random_state,
        n_jobs=n_jobs,
        progress=progress,
    )
    return Forecast(*grid, pilot, fitted.WEIGHTS)


def resize(
    earlier: Forecast,
    study_size: int,
    *,
    phase1_sizes: ArrayLike | None = None,
    panel_sizes: ArrayLike | None = None,
) -> Forecast:
    """The same pilot's forecast for another study or grid. It answers at once."""
    pilot = earlier.pilot
    n_forced = pilot.adjustment.n_forced if pilot.adjustment else 0
    genes = n_forced, pilot.record.n_genes + n_forced
    grid = _grid(pilot.size, genes, study_size, phase1_sizes, panel_sizes)
    return Forecast(*grid, pilot, earlier.weights)


def _grid(
    pilot_size: int,
    genes: tuple[int, int],  # forced, and in all
    study_size: int,
    phase1_sizes: ArrayLike | None,
    panel_sizes: ArrayLike | None,
) -> tuple[np.ndarray, np.ndarray, int]:
    what = "patients per group in the study, which includes the pilot,"
    study_size = int(
        check_sizes(study_size, what, pilot_size, _MOST_PATIENTS, "no study is that large")[0]
    )

    horizon = horizon_of(pilot_size, study_size)
    if phase1_sizes is None:
        phase1_sizes = ladder_up_to(PHASE1_LADDER, horizon)
    why = f"the back-test supports no more from a pilot of {pilot_size} per group"
    if horizon == study_size:
        why = "the study has no more"
    phase1 = check_sizes(phase1_sizes, "patients per group in Phase 1", 2, horizon, why)

    n_forced, n_genes = genes
    if panel_sizes is None:
        panel_sizes = panel_grid(n_genes, None, n_forced)
    fewest, most = max(1, n_forced), min(n_genes, n_forced + LARGEST_PANEL)
    why = "the data hold no more" if most == n_genes else "the back-test has no larger panel"
    return phase1, check_sizes(panel_sizes, "genes on the panel", fewest, most, why), study_size
