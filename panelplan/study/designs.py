"""What each design gives and costs, measured or forecast, and the one that is recommended."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from empd_core import Forecast, Frontier, Target, Tradeoff
from empd_core.assay import SimulatedAssay
from empd_core.cost import cost_front
from empd_core.endpoint import Binary
from empd_core.frontier import find_frontier
from empd_core.sample_size import accuracy_interval
from panelplan.settings import Design, Goal

USEFUL_ACCURACY = 0.6  # below this, a relative target is met too easily to mean anything
BOX_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
_BAND = (0.1, 0.9)
# A design fails its simulated assay when it loses both of these.
_MOST_POINTS_LOST, _MOST_LEAD_LOST = 0.1, 0.4  # of accuracy; of its lead over chance


def target_of(goal: Goal) -> Target:
    return Target.of(goal.target, goal.absolute)


class Interval(NamedTuple):
    level: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Performance:
    """Every design's figures in one study, as plain arrays.

    Attributes
    ----------
    study_size : tuple of int
        The controls and the cases in the whole study.
    accuracy : ndarray of shape (phase1, panel)
        The balanced accuracy after the median discovery.
    low, high : ndarray of shape (phase1, panel)
        They hold 80% of the discovery draws if measured, and of the forecast's error otherwise.
    reference : ndarray of shape (panel,)
        The accuracy when everyone is profiled.
    assurance : ndarray of shape (phase1, panel)
        The chance that one discovery reaches `target`.
    metrics : dict of ndarray of shape (phase1, panel)
        Whatever else is known, such as the sensitivity.
    quantiles : ndarray of shape (5, phase1, panel) or None
        The `BOX_QUANTILES` of the draws' accuracy, where there are draws.
    band : ndarray of shape (2, phase1, panel) or None
        Whether each design reaches the target at the hopeful and the cautious end of the
        frontier's band, where a study of format version 1 stored that.
    """

    basis: Literal["measured", "forecast"]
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

    @classmethod
    def measured(cls, result: Tradeoff, target: Target) -> "Performance":
        low, median, high = np.quantile(result.accuracy, [0.1, 0.5, 0.9], axis=2)
        names = ("sensitivity", "specificity", "auc")
        metrics = {name: np.median(getattr(result, name), axis=2) for name in names}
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
        )

    @classmethod
    def forecast(cls, result: Forecast, target: Target) -> "Performance":
        return cls(
            "forecast",
            target,
            (result.study_size, result.study_size),
            result.phase1_sizes,
            result.panel_sizes,
            result.accuracy,
            result.low,
            result.high,
            result.reference,
            result.assurance(target),
        )


@dataclass(frozen=True, eq=False)
class DesignTable:
    """A study's designs under the planner's goal: their frontier, cost and recommendation.

    Attributes
    ----------
    has_signal : bool
        Without signal no design reaches the target, whatever its figures.
    chance : float
        The accuracy of a test that knows nothing.
    fewest_patients : int
        Per group in discovery. A running study's pilot is already part of it.
    assay : SimulatedAssay or None
        Designs that lose too much accuracy on it are not recommended.
    """

    performance: Performance
    goal: Goal
    has_signal: bool
    chance: float = Binary.chance
    fewest_patients: int = 0
    assay: SimulatedAssay | None = None

    @property
    def target(self) -> Target:
        return self.performance.target

    @property
    def is_forecast(self) -> bool:
        return self.performance.basis == "forecast"

    @property
    def study_size(self) -> tuple[int, ...]:
        return self.performance.study_size

    @property
    def phase1_sizes(self) -> list[int]:
        return self.performance.phase1_sizes.tolist()

    @property
    def panel_sizes(self) -> list[int]:
        return self.performance.panel_sizes.tolist()

    @property
    def genome_wide_cost(self) -> float:
        return self.goal.prices.genome_wide(*self.study_size)

    def frontier(self, assurance: float | None = None) -> Frontier:
        """At the goal's assurance unless another is given."""
        return self._frontier(self.performance.assurance, assurance or self.goal.assurance)

    def frontier_band(self) -> list[Frontier]:
        """Its hopeful and cautious ends: the frontier at two assurances that enclose the goal's."""
        if self.performance.band is not None:
            return [self._frontier(*end) for end in zip(self.performance.band, _BAND, strict=True)]
        assurance = self.goal.assurance
        return [self.frontier(min(_BAND[0], assurance)), self.frontier(max(_BAND[1], assurance))]

    def _frontier(self, chance_of_target: np.ndarray, assurance: float) -> Frontier:
        figures = self.performance
        return find_frontier(
            figures.phase1_sizes,
            figures.panel_sizes,
            self.target.baseline(figures.reference),
            chance_of_target * self.has_signal,
            self.target.level,
            assurance,
            self.chance,
        )

    @cached_property
    def rows(self) -> pd.DataFrame:
        """A row for each design, by patients and then genes."""
        figures, goal = self.performance, self.goal
        patients, genes = np.meshgrid(figures.phase1_sizes, figures.panel_sizes, indexing="ij")
        reference = np.broadcast_to(figures.reference, genes.shape)
        carried = genes + goal.reference_genes
        columns = {
            "patients_per_group": patients,
            "genes": genes,
            "accuracy": figures.accuracy,
            "low": figures.low,
            "high": figures.high,
            "reference": reference,
            "relative_accuracy": figures.accuracy / np.where(reference > 0, reference, np.nan),
            "assurance": figures.assurance,
            **figures.metrics,
            "reaches_target": self.frontier().reached,
            "fits_platform": carried <= goal.prices.gene_limit,
            "cost": goal.prices.two_phase(patients, carried, *self.study_size),
            "survives_assay": np.vectorize(self._survives_assay)(patients, genes),
        }
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()})

    def holds(self, design: Design) -> bool:
        return design.patients in self.phase1_sizes and design.genes in self.panel_sizes

    def of(self, design: Design) -> pd.Series:
        """That design's row."""
        row = self.phase1_sizes.index(design.patients) * len(self.panel_sizes)
        return self.rows.iloc[row + self.panel_sizes.index(design.genes)]

    def interval(self, design: Design) -> Interval:
        """Every draw can score 100% on a few patients, so a measured interval counts patients."""
        row = self.of(design)
        if self.is_forecast:
            return Interval(0.8, float(row.low), float(row.high))
        return Interval(0.95, *accuracy_interval(row.accuracy, row.accuracy, self.study_size))

    @cached_property
    def options(self) -> pd.DataFrame:
        """The designs that the platform carries, and that use the patients already profiled."""
        rows = self.rows
        return rows[rows.fits_platform & (rows.patients_per_group >= self.fewest_patients)]

    @cached_property
    def affordable(self) -> pd.DataFrame:
        return self.options[self.is_within_budget(self.options.cost)]

    def is_within_budget(self, cost: "float | pd.Series") -> "bool | pd.Series":
        return cost <= (np.inf if self.goal.budget is None else self.goal.budget)

    def meets_target(self, rows: "pd.DataFrame | pd.Series") -> "bool | pd.Series":
        floor = USEFUL_ACCURACY if self.target.is_relative else 0
        return rows.reaches_target & (rows.accuracy >= floor)

    @cached_property
    def cheapest(self) -> Design | None:
        """The cheapest design that meets the target, on the assay too, whatever the budget."""
        options = self._on_target
        if self.assay and len(options) and not options.survives_assay.iloc[0]:
            # A weak panel has little to lose, so one that takes a failed one's place must beat it.
            designs = zip(options.patients_per_group, options.genes, strict=True)
            assayed = np.array([self.assay.of(*design).by_reference_genes for design in designs])
            options = options[options.survives_assay & (assayed > assayed[0])]
        return first_design(options)

    @property
    def recommended(self) -> Design | None:
        design = self.cheapest
        return design if design and self.is_within_budget(self.of(design).cost) else None

    @property
    def lost_to_assay(self) -> Design | None:
        """The design that would be the cheapest, were it not for the simulated assay."""
        first = first_design(self._on_target)
        return None if first == self.cheapest else first

    @property
    def most_accurate(self) -> Design | None:
        """Within the platform's limit and the budget."""
        front = self.front[self.is_within_budget(self.front.cost)]
        return first_design(front.tail(1)) if self.has_signal else None

    @cached_property
    def front(self) -> pd.DataFrame:
        """The designs that no cheaper one matches, cheapest first."""
        options = self.options[self.options.survives_assay]
        return options.iloc[cost_front(options.cost.to_numpy(), options.accuracy.to_numpy())]

    @cached_property
    def _on_target(self) -> pd.DataFrame:
        options = self.options[self.meets_target(self.options)]
        return options.sort_values(["cost", "patients_per_group", "genes"])

    def _survives_assay(self, patients: int, genes: int) -> bool:
        if self.assay is None:
            return True
        check = self.assay.of(patients, genes)
        allowed = max(_MOST_POINTS_LOST, _MOST_LEAD_LOST * (check.whole_array - self.chance))
        return check.whole_array - check.by_reference_genes <= allowed


def first_design(rows: pd.DataFrame) -> Design | None:
    if rows.empty:
        return None
    return Design(int(rows.patients_per_group.iloc[0]), int(rows.genes.iloc[0]))
