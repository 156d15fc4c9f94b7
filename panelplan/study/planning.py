"""A study: the data, the settings and the results. Pages, the command line and scripts share it."""

from collections.abc import Callable, Hashable, MutableMapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from empd_core import Forecast
from empd_core.resampling import Progress, stage
from panelplan.dataset import Dataset
from panelplan.errors import InputError
from panelplan.settings import Design, Goal, Method, Validation
from panelplan.study.designs import DesignTable, Performance, target_of
from panelplan.study.evaluation import (
    Evaluation,
    evaluate,
    for_study,
    forecast_size,
    read_pilot,
    with_reference_genes,
)
from panelplan.study.panel import Panel, build_panel

T = TypeVar("T")
Cache = MutableMapping[Hashable, Any]


@dataclass(frozen=True, eq=False)
class Study:
    """A pilot's results under the planner's settings, as `plan_study` makes it.

    Results always belong to the settings beside them. `dataclasses.replace` with another `goal`,
    `chosen` or `validation` computes only what is lacking: the forecast for a larger study, or
    the assay for another number of reference genes.

    Attributes
    ----------
    evaluation : Evaluation
        The measured trade-off, the test for signal and the simulated assay.
    forecast : Performance or None
        The planned study's figures, when it is larger than the upload.
    chosen : Design or None
        The planner's pick, in place of the recommendation.
    saved_panel : Panel or None
        That of an opened study. It stands for as long as it fits the design.
    pilot_forecast : Forecast or None
        What `forecast` was made from. It answers for any study size and target at once.
    """

    dataset: Dataset
    method: Method
    goal: Goal
    evaluation: Evaluation
    forecast: Performance | None = None
    chosen: Design | None = None
    saved_panel: Panel | None = None
    validation: Validation = Validation()
    pilot_forecast: Forecast | None = None

    def __post_init__(self) -> None:
        dataset, goal, evaluation = self.dataset, self.goal, self.evaluation
        if (dataset.digest, self.method) != (evaluation.digest, evaluation.method):
            raise InputError(
                "These results were measured on other data, or by another method. "
                "Plan the study again."
            )
        size, target = forecast_size(dataset, goal), target_of(goal)
        forecast, pilot = self.forecast, self.pilot_forecast
        if size is None:
            forecast = None
        elif not forecast or (forecast.study_size, forecast.target) != ((size, size), target):
            pilot = pilot or read_pilot(dataset, evaluation)
            forecast = Performance.forecast(for_study(pilot, evaluation, size), target)
        evaluation = with_reference_genes(dataset, evaluation, goal.reference_genes)
        vars(self).update(evaluation=evaluation, forecast=forecast, pilot_forecast=pilot)

    @property
    def has_signal(self) -> bool:
        """Whether the classes differ by more than luck, and not by technique alone."""
        return self.evaluation.signal.found and self.dataset.technical is None

    @cached_property
    def pilot_designs(self) -> DesignTable:
        """The measured designs, which hold for a study as large as the upload."""
        measured = Performance.measured(self.evaluation.tradeoff, target_of(self.goal))
        assay = self.evaluation.assay if self.goal.reference_genes else None
        return DesignTable(
            measured, self.goal, self.has_signal, self.dataset.endpoint.chance, assay=assay
        )

    @cached_property
    def designs(self) -> DesignTable:
        """The designs of the planned study, which the answer comes from."""
        if self.forecast is None:
            return self.pilot_designs
        profiled = min(self.dataset.patients_per_class())
        return replace(self.pilot_designs, performance=self.forecast, fewest_patients=profiled)

    @cached_property
    def design(self) -> Design | None:
        """The design in force: the pick, the recommendation, or else the most accurate."""
        if self.chosen is not None and self.designs.holds(self.chosen):
            return self.chosen
        return self.designs.recommended or self.designs.most_accurate

    @cached_property
    def panel(self) -> Panel | None:
        """The genes of the design in force."""
        if self.design is None:
            return None
        panel, references = self.saved_panel, self.goal.reference_genes
        if not (panel and (panel.design, len(panel.references)) == (self.design, references)):
            panel = build_panel(self.dataset, self.evaluation, self.design, references)
        return replace(panel, exploratory=not self.has_signal)

    def cache_entries(self) -> dict[Hashable, Any]:
        """What a cache needs for `plan_study` to give these results again without computing."""
        keys = _keys(self.dataset, self.method, self.goal)
        results = {
            "evaluation": self.evaluation,
            "assay": self.evaluation,
            "pilot": self.pilot_forecast,
            "forecast": self.forecast,
            "panel": self.saved_panel,
        }
        return {keys[step]: result for step, result in results.items() if result is not None}


def plan_study(
    dataset: Dataset,
    method: Method = Method(),
    goal: Goal = Goal(),
    *,
    design: Design | None = None,
    validation: Validation = Validation(),
    progress: Progress | None = None,
    cache: Cache | None = None,
) -> Study:
    """Measure the trade-off, test for signal and, for a larger planned study, forecast.

    Parameters
    ----------
    dataset : Dataset
        The pilot, from `prepare`.
    method : Method
        How designs are evaluated.
    goal : Goal
        The target, the size of the whole study, the prices and the budget.
    design : Design, optional
        A pick in place of the recommendation. It must be among the designs evaluated.
    validation : Validation
        Rates and effects to size the validation study with, in place of the pilot's.
    progress : callable, optional
        Called with the share done. It cancels by raising.
    cache : mutable mapping, optional
        Keeps the slow steps between calls, so that another target or price computes nothing.

    Returns
    -------
    Study
    """
    store, keys = {} if cache is None else cache, _keys(dataset, method, goal)

    def stored(step: str) -> Any:
        return store[keys[step]] if keys[step] in store else None  # noqa: SIM401

    def cached(step: str, compute: Callable[[], T]) -> T:
        if (result := stored(step)) is None:
            store[keys[step]] = result = compute()
        return result

    forecast, pilot, references = stored("forecast"), stored("pilot"), goal.reference_genes
    needs_pilot = forecast_size(dataset, goal) and not (forecast or pilot)
    middle = 0.5 if needs_pilot else 1
    first, second = stage(progress, 0, middle), stage(progress, middle, 1)
    evaluation = cached("evaluation", lambda: evaluate(dataset, method, first, references))
    if not evaluation.suits(references):
        evaluation = cached(
            "assay", lambda: with_reference_genes(dataset, evaluation, references, first)
        )
    if needs_pilot:
        pilot = cached("pilot", lambda: read_pilot(dataset, evaluation, second))
    panel = stored("panel")
    study = Study(dataset, method, goal, evaluation, forecast, design, panel, validation, pilot)
    if design and not study.designs.holds(design):
        raise InputError(
            f"The design of {design.patients} patients and {design.genes} genes was not evaluated. "
            f"Choose patients from {study.designs.phase1_sizes} and genes from "
            f"{study.designs.panel_sizes}.",
            command_line="Other sizes can be tried with --phase1-sizes and --panel-sizes.",
        )
    return study


def is_cached(dataset: Dataset, method: Method, goal: Goal, cache: Cache) -> bool:
    """Whether `plan_study` would find all of its slow steps in `cache`."""
    keys = _keys(dataset, method, goal)
    done = {step for step, key in keys.items() if key in cache}
    return (
        "evaluation" in done
        and ("assay" in done or cache[keys["evaluation"]].suits(goal.reference_genes))
        and (forecast_size(dataset, goal) is None or not done.isdisjoint({"pilot", "forecast"}))
    )


def evaluation_key(dataset: Dataset, method: Method) -> Hashable:
    """It is in a cache once the trade-off has been measured."""
    return "evaluation", dataset.digest, method


def _keys(dataset: Dataset, method: Method, goal: Goal) -> dict[str, Hashable]:
    """Each key holds all that its step depends on. The last two come from opened studies."""
    run = evaluation_key(dataset, method)
    return {
        "evaluation": run,
        "assay": ("assay", run, goal.reference_genes),
        "pilot": ("pilot", run),
        "forecast": ("forecast", run, goal.study_size, target_of(goal)),
        "panel": ("panel", run),
    }
