"""What each design costs, and the economical, the recommended and the best among them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from empd_core import Frontier, Target
from empd_core.assay import SimulatedAssay
from empd_core.cost import Quantities, Recruitment, cost_front
from empd_core.endpoint import Binary
from empd_core.frontier import find_frontier
from empd_core.threshold import binormal_rates
from panelplan.settings import Design, Goal
from panelplan.study.performance import Basis, Performance

USEFUL_ACCURACY = 0.6  # below this, a relative target is met too easily to mean anything
NEAR_BEST = 0.03  # of balanced accuracy
METRICS = ("sensitivity", "specificity", "auc")
_BAND = (0.1, 0.9)
_ROUNDING = 1e-9
# A design fails its simulated assay when it loses both of these.
_MOST_POINTS_LOST, _MOST_LEAD_LOST = 0.1, 0.4  # of accuracy; of its lead over chance


@dataclass(frozen=True, eq=False)
class DesignTable:
    """A study's designs under the planner's goal: their frontier, cost and recommendation.

    Attributes
    ----------
    recruitment : Recruitment
        The study's patients, and those among them who are already profiled.
    has_signal : bool
        Without signal no design reaches the target, whatever its figures.
    chance : float
        The accuracy of a test that knows nothing.
    assay : SimulatedAssay or None
        Designs that lose too much accuracy on it are not recommended.
    """

    performance: Performance
    goal: Goal
    recruitment: Recruitment
    has_signal: bool = True
    chance: float = Binary.chance
    assay: SimulatedAssay | None = None

    @property
    def target(self) -> Target:
        return self.performance.target

    @property
    def basis(self) -> Basis:
        return self.performance.basis

    @property
    def is_forecast(self) -> bool:
        return self.basis == "forecast"

    @property
    def study_size(self) -> tuple[int, ...]:
        return self.recruitment.size

    @property
    def profiled(self) -> tuple[int, ...]:
        return self.recruitment.profiled

    @property
    def phase1_sizes(self) -> list[int]:
        return self.performance.phase1_sizes.tolist()

    @property
    def panel_sizes(self) -> list[int]:
        return self.performance.panel_sizes.tolist()

    @property
    def fewest_patients(self) -> int:
        """Per group in discovery, which holds the patients already profiled.

        In measured figures, the largest discovery that was drawn stands for them.
        """
        return min(*self.profiled, max(self.phase1_sizes))

    @property
    def genome_wide_cost(self) -> float:
        return float(self.goal.prices.total(self.recruitment.genome_wide()))

    @property
    def spent(self) -> float:
        """It is part of every design's cost, and of `genome_wide_cost`."""
        return float(self.goal.prices.total(self.recruitment.spent()))

    def discovery(self, design: Design) -> tuple[int, ...]:
        """The controls and the cases that the design has profiled genome-wide."""
        return tuple(self.recruitment.discovery(design.patients).tolist())

    def quantities(self, design: Design) -> Quantities:
        return self.recruitment.two_phase(design.patients, design.genes + self.goal.reference_genes)

    @cached_property
    def relative(self) -> "DesignTable":
        """The same designs under the paper's relative target, whatever the planner's is."""
        figures = self.performance
        if self.target.is_relative or figures.relative_assurance is None:
            return self
        target = Target(point=self.target.point)
        figures = replace(figures, target=target, assurance=figures.relative_assurance)
        return replace(self, performance=figures)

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
            is_exact=self.basis == "assumed",
        )

    @cached_property
    def columns(self) -> dict[str, np.ndarray]:
        """Each figure of every design, by patients and then genes."""
        figures, goal = self.performance, self.goal
        patients, genes = np.meshgrid(figures.phase1_sizes, figures.panel_sizes, indexing="ij")
        reference = np.broadcast_to(figures.reference, genes.shape)
        carried = genes + goal.reference_genes
        metrics = figures.metrics
        if "auc" not in metrics:
            rates = binormal_rates(figures.accuracy, self.target.point, self.study_size)
            metrics = dict(zip(METRICS, rates, strict=True)) | metrics
        columns = {
            "patients_per_group": patients,
            "genes": genes,
            "accuracy": figures.accuracy,
            "low": figures.low,
            "high": figures.high,
            "reference": reference,
            "relative_accuracy": figures.accuracy / np.where(reference > 0, reference, np.nan),
            "assurance": figures.assurance,
            **metrics,
            "reaches_target": self.frontier().reached,
            "fits_platform": carried <= goal.prices.gene_limit,
            "cost": goal.prices.total(self.recruitment.two_phase(patients, carried)),
            "survives_assay": self._survives_assay(),
        }
        return {name: values.ravel() for name, values in columns.items()}

    @cached_property
    def rows(self) -> pd.DataFrame:
        """A row for each design."""
        return pd.DataFrame(self.columns)

    def holds(self, design: Design) -> bool:
        return design.patients in self.phase1_sizes and design.genes in self.panel_sizes

    def index(self, design: Design) -> int:
        row = self.phase1_sizes.index(design.patients) * len(self.panel_sizes)
        return row + self.panel_sizes.index(design.genes)

    def of(self, design: Design) -> pd.Series:
        """That design's row."""
        return self.rows.iloc[self.index(design)]

    def expected(self, design: Design) -> dict[str, float]:
        """Its balanced accuracy, as designs are compared by it, both rates and the AUC."""
        at = self.index(design)
        rates = {name: float(self.columns[name][at]) for name in METRICS}
        return {"accuracy": float(self.accuracy_in_use[at])} | rates

    @cached_property
    def accuracy_in_use(self) -> np.ndarray:
        """The balanced accuracy at the threshold at which the target is judged."""
        if self.target.is_clinical:
            return (self.columns["sensitivity"] + self.columns["specificity"]) / 2
        return self.columns["accuracy"]

    @cached_property
    def options(self) -> pd.DataFrame:
        """The designs that the platform carries, and that use the patients already profiled."""
        return self.rows[self._is_option]

    @cached_property
    def front(self) -> pd.DataFrame:
        """The designs that no cheaper one matches, cheapest first."""
        options = self.options[self.options.survives_assay]
        return options.iloc[cost_front(options.cost.to_numpy(), options.accuracy.to_numpy())]

    def is_within_budget(self, cost: "float | np.ndarray") -> "bool | np.ndarray":
        return cost <= (np.inf if self.goal.budget is None else self.goal.budget)

    def meets_target(self, design: Design) -> bool:
        return bool(self._meets_target[self.index(design)])

    def is_near_best(self, design: Design) -> bool:
        return bool(self._is_near_best[self.index(design)])

    @cached_property
    def best(self) -> Design | None:
        """The most accurate within the platform's limit and the budget."""
        if not self.has_signal:
            return None
        return self._most_accurate(self._is_affordable & self.columns["survives_assay"])

    @property
    def best_accuracy(self) -> float | None:
        """That of the best design or, where none is sound, of any that could be run."""
        if self.best:
            return self.expected(self.best)["accuracy"]
        return max(self.accuracy_in_use[self._is_affordable].tolist(), default=None)

    @cached_property
    def economical(self) -> Design | None:
        """The cheapest that meets the target, on the assay too, within the budget."""
        return self._cheapest(self._is_sound & self._is_affordable)

    @cached_property
    def recommended(self) -> Design | None:
        """The cheapest that meets the target and is within `NEAR_BEST` of the best.

        If none is that near, a fixed target is still met, by the most accurate design that meets
        it. A relative one is then met only by panels whose own weakness lowers their bar.
        """
        allowed = self._is_sound & self._is_affordable
        near = self._cheapest(allowed & self._is_near_best)
        return near if near or self.target.is_relative else self._most_accurate(allowed)

    @property
    def lost_to_assay(self) -> Design | None:
        """The design that would be the cheapest on target, were it not for the simulated assay."""
        first = self._cheapest(self._is_option & self._meets_target)
        return first if first and not self._is_sound[self.index(first)] else None

    @cached_property
    def without_budget(self) -> "DesignTable":
        return replace(self, goal=replace(self.goal, budget=None))

    @cached_property
    def _is_option(self) -> np.ndarray:
        uses_profiled = self.columns["patients_per_group"] >= self.fewest_patients
        return self.columns["fits_platform"] & uses_profiled

    @cached_property
    def _is_affordable(self) -> np.ndarray:
        return self._is_option & self.is_within_budget(self.columns["cost"])

    @cached_property
    def _meets_target(self) -> np.ndarray:
        floor = USEFUL_ACCURACY if self.target.is_relative else 0
        return self.columns["reaches_target"] & (self.columns["accuracy"] >= floor)

    @cached_property
    def _is_near_best(self) -> np.ndarray:
        return self.accuracy_in_use >= (self.best_accuracy or 0) - NEAR_BEST - _ROUNDING

    @cached_property
    def _is_sound(self) -> np.ndarray:
        """Whether it can be run and meets the target, on the assay too, whatever the budget."""
        on_target, survives = self._is_option & self._meets_target, self.columns["survives_assay"]
        first = self._cheapest(on_target)
        if first and not survives[self.index(first)]:
            # A weak panel has little to lose, so one that takes a failed one's place must beat it.
            assayed = self._on_assay[1].ravel()
            survives = survives & (assayed > assayed[self.index(first)])
        return on_target & survives

    def _cheapest(self, among: np.ndarray) -> Design | None:
        return self._first(np.argsort(self.columns["cost"], kind="stable"), among)

    def _most_accurate(self, among: np.ndarray) -> Design | None:
        return self._first(np.lexsort((self.columns["cost"], -self.accuracy_in_use)), among)

    def _first(self, order: np.ndarray, among: np.ndarray) -> Design | None:
        if not among.any():
            return None
        row, column = divmod(int(order[among[order]][0]), len(self.panel_sizes))
        return Design(self.phase1_sizes[row], self.panel_sizes[column])

    @cached_property
    def _on_assay(self) -> np.ndarray:
        """(ways, phase1, panel): the accuracy with the whole array, and by reference genes."""
        assert self.assay is not None
        return self.assay.nearest(self.performance.phase1_sizes, self.performance.panel_sizes)

    def _survives_assay(self) -> np.ndarray:
        if self.assay is None:
            return np.ones(self.performance.accuracy.shape, bool)
        whole_array, by_references, _ = self._on_assay
        allowed = np.maximum(_MOST_POINTS_LOST, _MOST_LEAD_LOST * (whole_array - self.chance))
        return whole_array - by_references <= allowed
