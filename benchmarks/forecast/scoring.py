"""Forecasts set against finished studies, one table row for each design or pilot."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.forecast.peers import inverse_power_law, plug_in_simulation
from benchmarks.forecast.trials import Trial, real_pilots, stored
from empd_core import Binary
from empd_core.cost import Recruitment
from empd_core.forecasting.pilot import Pilot
from empd_core.forecasting.result import Forecast, Weights, horizon_of
from empd_core.frontier import Frontier, find_frontier
from panelplan.settings import Goal
from panelplan.study.designs import DesignTable
from panelplan.study.performance import Performance, target_of

HEADLINE_PANELS = np.array([10, 30, 100])
ASSURANCE = 0.8
BY_COST = "95% relative, cheapest at the placeholder prices"
TARGETS = {  # the target, whether it is absolute, and the most genes
    "95% relative": (0.95, False, 200),
    "95% relative, up to 30 genes": (0.95, False, 30),
    "95% relative, up to 10 genes": (0.95, False, 10),
    BY_COST: (0.95, False, 200),
    "90% relative": (0.9, False, 200),
    "70% absolute": (0.7, True, 200),
    "80% absolute": (0.8, True, 200),
    "90% absolute": (0.9, True, 200),
}
_ROUNDING = 1e-9


def forecast_for(trial: Trial, pilot: Pilot, weights: Weights) -> Forecast:
    """On the supported designs that the finished study measured."""
    sizes, panels = trial.phase1_sizes, trial.panel_sizes
    sizes = sizes[sizes <= horizon_of(pilot.size, trial.size)]
    return Forecast(sizes, panels, (trial.size,) * 2, pilot, weights)


def design_rows(trial: Trial, weights: Weights) -> Iterator[pd.DataFrame]:
    median = trial.median
    for number, pilot in enumerate(trial.pilots):
        forecast = forecast_for(trial, pilot, weights)
        phase1, panel = np.meshgrid(forecast.phase1_sizes, forecast.panel_sizes, indexing="ij")
        columns = {"phase1": phase1, "panel": panel, "truth": median[: len(phase1)]}
        columns |= {"forecast": forecast.accuracy, "low": forecast.low, "high": forecast.high}
        about = {"task": trial.name, "kind": trial.kind, "number": number, "pilot": pilot.size}
        yield pd.DataFrame(about | {name: cells.ravel() for name, cells in columns.items()})


@stored(ignore=["trial"])
def peer_rows(index: int, trial: Trial) -> pd.DataFrame:
    """The peers' forecasts for the headline designs of one real task."""
    rows = []
    for number, (pilot, data) in enumerate(zip(trial.pilots, real_pilots(index), strict=True)):
        grid = (trial.phase1_sizes[trial.phase1_sizes > pilot.size], HEADLINE_PANELS)
        law, plug_in = inverse_power_law(pilot, *grid), plug_in_simulation(data, trial.size, *grid)
        rows += [
            (trial.name, number, grid[0][at[0]], grid[1][at[1]], law[at], plug_in[at])
            for at in np.ndindex(law.shape)
        ]
    return pd.DataFrame(rows, columns=["task", "number", "phase1", "panel", "law", "plug_in"])


def recommendation_rows(trial: Trial, weights: Weights) -> Iterator[dict[str, object]]:
    """What became of the design that each pilot recommends, on the product's default grid."""
    sizes = np.append(trial.phase1_sizes[trial.phase1_sizes >= 3], trial.size)
    for name, (target, absolute, most_genes) in TARGETS.items():
        columns = (trial.panel_sizes >= 2) & (trial.panel_sizes <= most_genes)
        panels, reference = trial.panel_sizes[columns], trial.reference[columns]
        draws = trial.draws_with_reference[-len(sizes) :, columns]
        level = target * (1 if absolute else reference) - _ROUNDING
        share, met = (draws >= np.c_[level]).mean(axis=2), np.median(draws, axis=2) >= level
        enough, assured = (
            _smallest(
                find_frontier(sizes, panels, reference, reached, target, ASSURANCE, Binary.chance)
            )
            for reached in (met, share)
        )
        for pilot in trial.pilots:
            supported = sizes[sizes <= horizon_of(pilot.size, trial.size)]
            forecast = Forecast(supported, panels, (trial.size,) * 2, pilot, weights)
            design = _smallest(forecast.frontier(target, ASSURANCE, absolute=absolute))
            fewest = 0
            if name == BY_COST:
                design, fewest = _cheapest(forecast, target), pilot.size
            row = {"target": name, "task": trial.name, "pilot": pilot.size}
            if design:
                at = np.searchsorted(sizes, design[0]), np.searchsorted(panels, design[1])
                row |= {"met": float(met[at]), "draws": share[at]}
                row |= {"oversize": design[0] / max(fewest, enough[0]) if enough else np.nan}
                row |= {
                    "oversize_assured": design[0] / max(fewest, assured[0]) if assured else np.nan
                }
            yield row | {"recommended": design is not None}


def _cheapest(forecast: Forecast, target: float) -> tuple[int, int] | None:
    """The app's own recommendation, in which the pilot is already part of Phase 1."""
    goal = Goal(target, assurance=ASSURANCE, study_size=forecast.study_size)
    figures, profiled = Performance.forecast(forecast, target_of(goal)), forecast.record.patients
    patients = Recruitment(forecast.study_patients, profiled=profiled)
    design = DesignTable(figures, goal, patients, forecast.signal.found).recommended
    return design and (design.patients, design.genes)


def _smallest(frontier: Frontier) -> tuple[int, int] | None:
    designs = frontier.genes_needed.items()
    return min(((size, genes) for size, genes in designs if genes), default=None)
