"""A study that is planned from assumptions about the genes, before there is a pilot."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from empd_core import Binary, Endpoint, Target
from empd_core.assumptions import LARGEST_PANEL, LARGEST_STUDY, Population, Simulation, simulate
from empd_core.resampling import Progress, stage
from panelplan.errors import refusing
from panelplan.learners import LEARNERS
from panelplan.settings import STATISTIC_NAMES, Assumptions, Design, Goal, Method, Validation
from panelplan.study.assumptions import best_auc, describe_assumptions, population_of
from panelplan.study.base import PlannedStudy
from panelplan.study.performance import BOX_QUANTILES, Performance
from panelplan.study.planning import Cache
from panelplan.study.sizing import Size

# Each scenario's effect, as a multiple of the one assumed.
SCENARIOS = {"hopeful": 1.25, "likely": 1.0, "poor": 0.75}


@dataclass(frozen=True, eq=False)
class AssumedStudy(PlannedStudy):
    """Simulated results under the planner's settings, as `plan_from_assumptions` makes them.

    `dataclasses.replace` with another `goal`, `chosen`, `validation` or `scenario` answers at once.

    Attributes
    ----------
    simulations : tuple of Simulation
        One for each of `SCENARIOS`.
    scenario : {"hopeful", "likely", "poor"}
        The one that the figures are for. The likely one is the assumptions as they were given.
    """

    assumptions: Assumptions
    method: Method
    goal: Goal
    simulations: tuple[Simulation, ...]
    chosen: Design | None = None
    validation: Validation = Validation()
    scenario: str = "likely"

    panel = None  # no gene was measured, so there is none to list
    largest_study = LARGEST_STUDY

    @property
    def population(self) -> Population:
        return self._simulation.population

    @property
    def endpoint(self) -> Endpoint:
        return Binary(np.arange(2))

    @property
    def source(self) -> str:
        return f"the assumption that {describe_assumptions(self.population)}"

    @property
    def strongest_gene(self) -> tuple[float, int]:
        return self.population.effect, self.population.genes

    @refusing()
    def performance(self, size: Size) -> Performance:
        asked = self.method.phase1_sizes
        result = self._simulation.tradeoff(size, asked and np.unique(np.minimum(asked, max(size))))
        low, high = result.quantile([0.1, 0.9])
        return Performance(
            "assumed",
            self.target,
            size,
            result.phase1_sizes,
            result.panel_sizes,
            result.accuracy,
            low,
            high,
            result.reference,
            result.assurance(self.target),
            quantiles=result.quantile(BOX_QUANTILES),
            relative_assurance=result.assurance(Target()),
        )

    @property
    def inputs(self) -> dict[str, str]:
        """The assumptions as they are printed, each under its label."""
        population = self.population
        return {
            "Genes measured": f"{population.genes:,}",
            "Informative genes": f"{population.informative:,}",
            "Effect of each informative gene": f"{population.effect:.3g} standard deviations",
            "Correlation between informative genes": f"{population.correlation:g}",
            "AUC of the best possible test": best_auc(population),
        }

    @property
    def methods_text(self) -> list[str]:
        """How the figures were made, a paragraph each."""
        population, method = self.population, self.method
        return [
            "No patient data were used. Each gene was taken to be normally distributed within "
            f"each class, with a standard deviation of 1. Of {population.genes:,} genes, "
            f"{population.informative:,} had a mean that was {population.effect:.3g} higher in the "
            f"cases, and a correlation of {population.correlation:g} with each other within a "
            "class. All other genes were independent, and did not differ between the classes. The "
            "best possible test, which knows the informative genes, then has an AUC of "
            f"{best_auc(population)}.",
            "Two-phase studies (Jaeger et al. 2005) of a ladder of sizes were simulated from these "
            f"assumptions, with the seed {method.seed}. Genes were ranked in discovery "
            f"({STATISTIC_NAMES[method.statistic]}), and all of a study's patients then trained "
            f"the classifier, which is {LEARNERS[method.classifier].description}.",
            "The accuracy on new patients of a sum of genes that are weighted by their differences "
            "of means is known exactly, and was found for every simulated study. The classifier "
            "was trained on some of them, and its accuracy and scatter beside that rule's were "
            "carried over to the rest. Sizes between those simulated were interpolated. The "
            "expected accuracy is the mean of the middle 60% of the studies, its range holds 80% "
            "of them, and the assurance is the share that reached the target.",
        ]

    def under(self, scenario: str) -> "AssumedStudy":
        """What the same goal would need in another scenario."""
        return replace(self, scenario=scenario, chosen=None)

    def cache_entries(self) -> dict[Hashable, Any]:
        """What a cache needs for `plan_from_assumptions` to give these results at once."""
        return {simulations_key(self.assumptions, self.method): self.simulations}

    @property
    def _simulation(self) -> Simulation:
        return dict(zip(SCENARIOS, self.simulations, strict=True))[self.scenario]


def plan_from_assumptions(
    assumptions: Assumptions,
    method: Method = Method(),
    goal: Goal = Goal(),
    *,
    design: Design | None = None,
    validation: Validation = Validation(),
    progress: Progress | None = None,
    cache: Cache | None = None,
) -> AssumedStudy:
    """Plan a study without a pilot, under a hopeful, a likely and a poor scenario.

    Parameters
    ----------
    assumptions : Assumptions
    method, goal, design, validation, progress, cache
        As for `plan_study`. A goal without a study size gets the smallest that meets its target.

    Returns
    -------
    AssumedStudy
    """
    store, key = {} if cache is None else cache, simulations_key(assumptions, method)
    if key not in store:
        store[key] = _simulated(population_of(assumptions), method, progress)
    study = AssumedStudy(assumptions, method, goal, store[key], design, validation)
    study.require_chosen()
    return study


def simulations_key(assumptions: Assumptions, method: Method) -> Hashable:
    """It is in a cache once the scenarios have been simulated."""
    settings = method.statistic, method.classifier, method.panel_sizes, method.seed
    return "simulations", assumptions, settings


@refusing()
def _simulated(
    population: Population, method: Method, progress: Progress | None
) -> tuple[Simulation, ...]:
    most = min(population.genes, LARGEST_PANEL)
    return tuple(
        simulate(
            replace(population, effect=factor * population.effect),
            statistic=method.statistic,
            panel_sizes=method.panel_sizes and np.minimum(method.panel_sizes, most),
            random_state=method.seed,
            progress=stage(progress, index / len(SCENARIOS), (index + 1) / len(SCENARIOS)),
            **LEARNERS[method.classifier].engine_options(),
        )
        for index, factor in enumerate(SCENARIOS.values())
    )
