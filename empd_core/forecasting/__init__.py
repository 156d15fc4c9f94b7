"""Forecasts a finished study's trade-off from its pilot."""

from collections.abc import Sequence
from types import EllipsisType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from empd_core.checks import DesignError, check_choice, check_sizes
from empd_core.endpoint import Endpoint, check_data
from empd_core.forecasting import fitted
from empd_core.forecasting.pilot import read_pilot
from empd_core.forecasting.result import CAUTIOUS, QUESTIONS, Forecast, Question, horizon_of
from empd_core.grids import (
    FEWEST_PATIENTS,
    PHASE1_LADDER,
    ladder_up_to,
    panel_grid,
    require_patients,
)
from empd_core.ranking import Statistic
from empd_core.resampling import Progress
from empd_core.result import Tradeoff, require_plain
from empd_core.signal import SignalTest

LARGEST_PANEL = 500  # beyond the last knot the forecast is level
_MOST_PATIENTS = 100_000


def forecast(
    X: ArrayLike,
    y: ArrayLike | Endpoint,
    *,
    study_size: int | Sequence[int],
    question: Question | None = None,
    external: bool = False,
    phase1_sizes: ArrayLike | None = None,
    panel_sizes: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    batches: ArrayLike | None = None,
    statistic: Statistic = "t",
    forced: Sequence[int] = (),
    covariates: None = None,
    classifier: Any = None,
    standardise: bool = True,
    signal: SignalTest | None = None,
    measured: Tradeoff | None = None,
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
    study_size : int or (int, int)
        The finished study's controls and cases, the pilot's included. One number is for both,
        but a class of which the pilot holds more keeps them.
    question : {"diagnosis", "prognosis"}, optional
        The prior. A diagnosis tells what a sample is. A prognosis tells the outcome, response,
        stage or grade, which is harder, and is taken if none is given.
    external : bool
        The data are someone else's, and no part of the study.
    phase1_sizes, panel_sizes : array-like of int, optional
        Patients per class in discovery, and genes; by default as far as is supported.
    groups, batches, statistic, forced, classifier, standardise, progress
        As for `tradeoff`.
    covariates : None
        They are refused, as is any other outcome than two classes: no back-test covers them.
    signal : SignalTest, optional
        The pilot's, if that has been run.
    measured : Tradeoff, optional
        The pilot's with the same settings, which saves cross-validating a slow classifier again.

    Returns
    -------
    Forecast
    """
    X, endpoint = check_data(X, y)
    if covariates is not None:
        raise DesignError(
            "What genes add to covariates cannot be forecast. Measure it with `tradeoff`."
        )
    require_plain(measured, "A forecast")
    patients = require_patients(endpoint.strata, groups, batches)
    held, genes = tuple(patients.per_class.tolist()), (len(set(forced)), X.shape[1])
    check_choice("question", question or CAUTIOUS, QUESTIONS)
    grid = _grid(held, genes, study_size, external, phase1_sizes, panel_sizes)
    pilot = read_pilot(
        X,
        patients,
        statistic=statistic,
        forced=forced,
        classifier=classifier,
        standardise=standardise,
        signal=signal,
        measured=measured,
        random_state=random_state,
        n_jobs=n_jobs,
        progress=progress,
    )
    weights = fitted.WEIGHTS["moderated" if statistic == "moderated" else "t"]
    return Forecast(*grid, pilot, weights, question, external)


def resize(
    earlier: Forecast,
    study_size: int | Sequence[int],
    *,
    question: Question | EllipsisType | None = ...,
    external: bool | None = None,
    phase1_sizes: ArrayLike | None = None,
    panel_sizes: ArrayLike | None = None,
) -> Forecast:
    """The same pilot's forecast for another study or grid. It answers at once.

    `question` and `external` stay as they were unless they are given.
    """
    question = earlier.question if question is ... else question
    external = earlier.external if external is None else external
    check_choice("question", question or CAUTIOUS, QUESTIONS)
    pilot = earlier.pilot
    n_forced = pilot.adjustment.n_forced if pilot.adjustment else 0
    genes = n_forced, pilot.record.n_genes + n_forced
    grid = _grid(pilot.record.patients, genes, study_size, external, phase1_sizes, panel_sizes)
    return Forecast(*grid, pilot, earlier.weights, question, external)


def _study_patients(
    held: tuple[int, ...], study_size: int | Sequence[int], external: bool
) -> tuple[int, ...]:
    least = np.full(len(held), FEWEST_PATIENTS) if external else np.array(held)
    what = "patients per group in the study" + ("" if external else ", which includes the pilot,")
    sizes = check_sizes(study_size, what, least.min(), _MOST_PATIENTS, "no study is that large")
    if len(sizes) > 1 and (len(sizes) != len(held) or (sizes < least).any()):
        raise DesignError(
            f"Give the study's controls and cases as two numbers of at least {least[0]} and "
            f"{least[1]}, not {sizes.tolist()}."
        )
    return tuple(np.maximum(sizes, least).tolist())


def _grid(
    held: tuple[int, ...],  # the pilot's patients
    genes: tuple[int, int],  # forced, and in all
    study_size: int | Sequence[int],
    external: bool,
    phase1_sizes: ArrayLike | None,
    panel_sizes: ArrayLike | None,
) -> tuple[np.ndarray, np.ndarray, tuple[int, ...]]:
    study = _study_patients(held, study_size, external)
    horizon = horizon_of(min(held), max(study))
    if phase1_sizes is None:
        phase1_sizes = ladder_up_to(PHASE1_LADDER, horizon)
    why = f"the back-test supports no more from a pilot of {min(held)} per group"
    if horizon == max(study):
        why = "the study has no more"
    phase1 = check_sizes(phase1_sizes, "patients per group in Phase 1", 2, horizon, why)

    n_forced, n_genes = genes
    if panel_sizes is None:
        panel_sizes = panel_grid(n_genes, None, n_forced)
    fewest, most = max(1, n_forced), min(n_genes, n_forced + LARGEST_PANEL)
    why = "the data hold no more" if most == n_genes else "the back-test supports no larger panel"
    return phase1, check_sizes(panel_sizes, "genes on the panel", fewest, most, why), study
