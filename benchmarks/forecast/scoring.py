"""Forecasts set against finished studies, one table row for each design or recommendation."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.forecast.measuring import RULE_OUT, Measured
from benchmarks.forecast.peers import inverse_power_law
from benchmarks.forecast.trials import Start, Trial
from empd_core.cost import Recruitment
from empd_core.forecasting.pilot import Pilot
from empd_core.forecasting.result import Forecast, Question, Weights, horizon_of
from empd_core.frontier import Target
from empd_core.threshold import binormal_rates
from panelplan.settings import Goal
from panelplan.study.designs import DesignTable
from panelplan.study.performance import Performance

HEADLINE_PANELS = (10, 30, 100)
ASSURANCE = 0.8
ABSOLUTE_LEVELS = (0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)

Columns = dict[str, Any]


def table_of(parts: Iterable[Columns]) -> pd.DataFrame:
    """Each part's arrays broadcast together, and give a row for each cell."""
    flat = [dict(zip(part, np.broadcast_arrays(*part.values()), strict=True)) for part in parts]
    return pd.DataFrame({key: np.concatenate([p[key].ravel() for p in flat]) for key in flat[0]})


def forecast_of(
    study: Measured,
    pilot: Pilot,
    weights: Weights,
    question: Question | None,
    external: bool = False,
) -> tuple[Forecast, np.ndarray]:
    """On the supported designs that the study measured, with the rows of its draws that they are.

    Those with equal classes in discovery were measured, and the one that profiles everybody.
    """
    patients = study.record.patients
    sizes = np.append(study.phase1_sizes, max(patients))
    is_equal = (sizes < pilot.size) | (sizes >= max(pilot.record.patients)) | external
    rows = np.flatnonzero(is_equal & (sizes <= horizon_of(pilot.size, max(patients))))
    grid = sizes[rows], study.panel_sizes
    return Forecast(*grid, patients, pilot, weights, question, external), rows


def designs(
    trial: Trial,
    start: Start,
    study: Measured,
    weights: Weights,
    question: Question | None,
    external: bool = False,
) -> Columns:
    pilot = start.pilot
    forecast, rows = forecast_of(study, pilot, weights, question, external)
    return {
        "task": trial.name,
        "kind": trial.kind,
        "question": trial.question,
        "is_hard": trial.is_hard,
        "order": start.order,
        "pilot": pilot.size,
        "is_unequal": max(pilot.record.patients) > 1.5 * pilot.size,
        "passes": pilot.signal.found,
        "clears_bar": pilot.signal.clears_bar,
        "study": study.size,
        "phase1": forecast.phase1_sizes[:, None],
        "is_reference": rows[:, None] == len(study.phase1_sizes),
        "panel": forecast.panel_sizes,
        "truth": np.vstack([study.median, study.reference])[rows],
        "forecast": forecast.accuracy,
        "low": forecast.low,
        "high": forecast.high,
    }


def with_power_law(columns: Columns, start: Start) -> Columns:
    law = np.full(columns["truth"].shape, np.nan)
    sizes, panels = columns["phase1"][:, 0], np.array(HEADLINE_PANELS)
    law[:, np.isin(columns["panel"], panels)] = inverse_power_law(start.pilot, sizes, panels)
    return columns | {"law": law}


def rates(trial: Trial, start: Start, weights: Weights) -> Iterator[Columns]:
    """What the binormal model makes of the forecast, with the threshold set to rule out."""
    whole = trial.whole
    forecast, rows = forecast_of(whole, start.pilot, weights, trial.question)
    columns = designs(trial, start, whole, weights, trial.question)
    assert whole.rates is not None
    measured = np.array([*whole.rates, whole.auc])[:, np.minimum(rows, len(whole.auc) - 1)]
    accuracies = {name: columns[name] for name in ("forecast", "low", "high")}
    accuracies["exact"] = columns["truth"]
    derive = partial(binormal_rates, point=RULE_OUT, patients=forecast.study_patients)
    derived = {name: derive(accuracy) for name, accuracy in accuracies.items()}
    for at, rate in enumerate(("sensitivity", "specificity", "auc")):
        figures = {name: each[at] for name, each in derived.items()}
        yield columns | figures | {"truth": measured[at], "rate": rate}


def recommended_draws(
    study: Measured, forecast: Forecast, rows: np.ndarray, target: Target
) -> np.ndarray | None:
    """Whether each draw of the app's own design, at the placeholder prices, meets the target."""
    patients = Recruitment(forecast.study_patients, profiled=forecast.record.patients)
    figures = Performance.forecast(forecast, target)
    design = DesignTable(figures, Goal(assurance=ASSURANCE), patients).recommended
    if design is None:
        return None
    row = rows[forecast.phase1_sizes.tolist().index(design.patients)]
    column = study.panel_sizes.tolist().index(design.genes)
    level = target.accuracy(study.reference)[column]
    return study.draws_with_reference[row, column] >= level - 1e-6


def relative_recommendation(trial: Trial, start: Start, weights: Weights) -> Columns:
    forecast, rows = forecast_of(trial.whole, start.pilot, weights, trial.question)
    draws = None
    if start.pilot.signal.clears_bar:
        draws = recommended_draws(trial.whole, forecast, rows, Target())
    met = np.nan if draws is None else draws.mean()
    about = {"task": trial.name, "pilot": start.pilot.size, "question": trial.question}
    return about | {"is_found": draws is not None, "met": met}


def sizings(trial: Trial, weights: Weights, question: Question | None) -> Iterator[Columns]:
    """The smallest measured stage at which each pilot recommends a design for an absolute target.

    The size needed is the smallest, from the pilot's on, at which the best panel with everybody
    profiled reaches the target in four enrolments of five.
    """
    starts = [start for start in trial.starts if np.ptp(start.pilot.record.patients) == 0]
    references: dict[int, list[np.ndarray]] = {trial.whole.size: [trial.whole.reference]}
    for start in starts:
        references.setdefault(start.pilot.size, []).append(start.pilot.reference)
    assured = {
        size: np.quantile(each, 1 - ASSURANCE, axis=0).max() for size, each in references.items()
    }
    for _, pilot, stages in starts:
        if not (8 <= pilot.size <= 24 and pilot.signal.clears_bar):
            continue
        studies = [*stages[1:], trial.whole]
        forecasts = [forecast_of(study, pilot, weights, question) for study in studies]
        for level in ABSOLUTE_LEVELS:
            target = Target(level, "balanced accuracy")
            size, met = np.inf, np.nan
            for study, (forecast, rows) in zip(studies, forecasts, strict=True):
                if forecast.assurance(target).max() < ASSURANCE:
                    continue
                if (draws := recommended_draws(study, forecast, rows, target)) is not None:
                    size, met = study.size, draws.mean()
                    break
            enough = (each.size for each in studies if assured.get(each.size, 0) >= level)
            yield {
                "task": trial.name,
                "question": trial.question,
                "level": level,
                "first": studies[0].size,
                "size": size,
                "needed": next(enough, np.inf),
                "met": met,
            }
