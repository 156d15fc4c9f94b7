"""What each design gives and costs in the planned study, whether measured or forecast."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from empd_core import Forecast, Frontier, Tradeoff
from empd_core.assay import SimulatedAssay
from empd_core.cost import cost_front
from empd_core.frontier import find_frontier
from panelplan.settings import Design, Goal

USEFUL_ACCURACY = 0.6  # below this, a relative target is met too easily to mean anything
# A design fails its simulated assay when it loses both of these.
_MOST_POINTS_LOST, _MOST_LEAD_LOST = 0.1, 0.4  # of accuracy; of its lead over chance


@dataclass(frozen=True, eq=False)
class Outlook:
    source: Tradeoff | Forecast
    goal: Goal
    has_signal: bool
    uploaded: tuple[int, ...]  # patients: controls, cases
    assay: SimulatedAssay | None = None

    @property
    def is_forecast(self) -> bool:
        return isinstance(self.source, Forecast)

    @property
    def study_size(self) -> tuple[int, ...]:
        """Patients in the whole study: controls, cases."""
        if isinstance(self.source, Forecast):
            return self.source.study_size, self.source.study_size
        return self.source.record.patients

    @property
    def genome_wide_cost(self) -> float:
        return self.goal.prices.genome_wide(*self.study_size)

    def frontier(self, assurance: float | None = None) -> Frontier:
        """At the goal's assurance unless another is given. Nothing is reached without signal."""
        source, goal = self.source, self.goal
        chance = source.assurance(goal.target, absolute=goal.absolute) * self.has_signal
        reference = np.ones_like(source.reference) if goal.absolute else source.reference
        grid = (source.phase1_sizes, source.panel_sizes, reference)
        return find_frontier(*grid, chance, goal.target, assurance or goal.assurance)

    @cached_property
    def designs(self) -> pd.DataFrame:
        """A row for each design, by patients and then genes.

        `low` and `high` hold 80%: of the Phase-1 draws if measured, of the forecast otherwise.
        """
        source, goal = self.source, self.goal
        patients, genes = np.meshgrid(source.phase1_sizes, source.panel_sizes, indexing="ij")
        if isinstance(source, Forecast):
            accuracy, low, high, extras = source.accuracy, source.low, source.high, {}
        else:
            low, accuracy, high = np.quantile(source.accuracy, [0.1, 0.5, 0.9], axis=2)
            extras = {
                "sensitivity": np.median(source.sensitivity, axis=2),
                "specificity": np.median(source.specificity, axis=2),
                "auc": np.median(source.auc, axis=2),
                "overlap": source.overlap,
            }
        carried = genes + goal.reference_genes
        columns = {
            "patients_per_group": patients,
            "genes": genes,
            "accuracy": accuracy,
            "low": low,
            "high": high,
            "reference": np.broadcast_to(source.reference, genes.shape),
            "relative_accuracy": source.relative,
            "assurance": source.assurance(goal.target, absolute=goal.absolute),
            **extras,
            "reaches_target": self.frontier().reached,
            "fits_platform": carried <= goal.prices.gene_limit,
            "cost": goal.prices.two_phase(patients, carried, *self.study_size),
            "survives_assay": np.vectorize(self._survives_assay)(patients, genes),
        }
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()})

    def _survives_assay(self, patients: int, genes: int) -> bool:
        if self.assay is None:
            return True
        check = self.assay.of(patients, genes)
        allowed = max(_MOST_POINTS_LOST, _MOST_LEAD_LOST * (check.whole_array - 0.5))
        return check.whole_array - check.by_reference_genes <= allowed

    @cached_property
    def options(self) -> pd.DataFrame:
        """The designs open to the planner. A running study's pilot is already in its Phase 1."""
        designs = self.designs
        fewest = min(self.uploaded) if self.is_forecast else 0
        return designs[designs.fits_platform & (designs.patients_per_group >= fewest)]

    @cached_property
    def on_target(self) -> pd.DataFrame:
        """The options that meet the target, cheapest first."""
        options = self.options[self.options.reaches_target]
        if not self.goal.absolute:
            options = options[options.accuracy >= USEFUL_ACCURACY]
        return options.sort_values(["cost", "patients_per_group", "genes"])

    @cached_property
    def cheapest(self) -> Design | None:
        """The recommendation: the cheapest design that meets the target, on the assay too."""
        options = self.on_target
        if self.assay and len(options) and not options.survives_assay.iloc[0]:
            # A weak panel has little to lose, so one that takes a failed one's place must beat it.
            designs = zip(options.patients_per_group, options.genes, strict=True)
            assayed = np.array([self.assay.of(*design).by_reference_genes for design in designs])
            options = options[options.survives_assay & (assayed > assayed[0])]
        return _first(options)

    @cached_property
    def lost_to_assay(self) -> Design | None:
        """The design that would be recommended, were it not for the simulated assay."""
        first = _first(self.on_target)
        return None if first == self.cheapest else first

    def most_accurate(self, budget: float = np.inf) -> Design | None:
        if not self.has_signal:
            return None
        return _first(self.front[self.front.cost <= budget].tail(1))

    @cached_property
    def front(self) -> pd.DataFrame:
        """The designs that no cheaper one matches, cheapest first."""
        options = self.options[self.options.survives_assay]
        return options.iloc[cost_front(options.cost.to_numpy(), options.accuracy.to_numpy())]

    def holds(self, design: Design) -> bool:
        return (
            design.patients in self.source.phase1_sizes and design.genes in self.source.panel_sizes
        )

    def of(self, design: Design) -> pd.Series:
        """That design's row."""
        designs = self.designs
        chosen = (designs.patients_per_group == design.patients) & (designs.genes == design.genes)
        return designs[chosen].iloc[0]


def _first(designs: pd.DataFrame) -> Design | None:
    if designs.empty:
        return None
    return Design(int(designs.patients_per_group.iloc[0]), int(designs.genes.iloc[0]))
