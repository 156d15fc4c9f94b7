"""A study: the data, the settings and the results. Pages, the command line and scripts share it."""

from collections.abc import Callable, Hashable, MutableMapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from empd_core import Forecast, Tradeoff
from empd_core.assay import SimulatedAssay
from empd_core.endpoint import Endpoint
from empd_core.forecasting.result import horizon_of
from empd_core.interim import supports_design
from empd_core.resampling import Progress, stage
from panelplan.dataset import Dataset
from panelplan.errors import InputError
from panelplan.settings import (
    LARGEST_STUDY,
    METHOD_OF_PROTOCOL,
    Design,
    Goal,
    Method,
    Validation,
)
from panelplan.study.base import PlannedStudy
from panelplan.study.designs import DesignTable
from panelplan.study.evaluation import (
    Evaluation,
    evaluate,
    for_study,
    measure,
    read_pilot,
    with_reference_genes,
    with_scores,
)
from panelplan.study.panel import Panel, build_panel, describe_genes
from panelplan.study.performance import Performance, target_of
from panelplan.study.sizing import Size, Sizing, given_size, is_auto, is_sized, sizing_goal

T = TypeVar("T")
Cache = MutableMapping[Hashable, Any]

_TIME_TAKEN = {"evaluation": 4, "scores": 3, "paper": 3}  # against the other slow steps
_LUCK_OF_THE_BEST = 0.8  # the strongest gene's effect is shrunk, because it was picked as that


@dataclass(frozen=True, eq=False)
class Study(PlannedStudy):
    """A pilot's results under the planner's settings, as `plan_study` makes it.

    Results always belong to the settings beside them. `dataclasses.replace` with another `goal`,
    `chosen` or `validation` computes only what is lacking: the forecast for a study with a size, or
    the assay for another number of reference genes.

    Attributes
    ----------
    evaluation : Evaluation
        The measured trade-off, the test for signal and the simulated assay.
    forecast : Performance or None
        The planned study's figures, unless they are those measured on the upload.
    chosen : Design or None
        The planner's pick, in place of the recommendation.
    saved_panel : Panel or None
        That of an opened study. It stands for as long as it fits the design.
    pilot_forecast : Forecast or None
        What `forecast` was made from. It answers for any study size and target at once.
    saved_sizing : Sizing or None
        That of an opened study. It stands for as long as it fits the goal.
    paper_tradeoff : Tradeoff or None
        The same data by the paper's t and SVM, if that was asked for.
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
    saved_sizing: Sizing | None = None
    paper_tradeoff: Tradeoff | None = None

    def __post_init__(self) -> None:
        dataset, goal, evaluation = self.dataset, self.goal, self.evaluation
        if (dataset.digest, self.method) != (evaluation.digest, evaluation.method):
            raise InputError(
                "These results were measured on other data, or by another method. "
                "Plan the study again."
            )
        evaluation = with_reference_genes(dataset, evaluation, goal.reference_genes)
        if _lacks_scores(evaluation, goal):
            evaluation = replace(evaluation, tradeoff=with_scores(dataset, evaluation))
        vars(self)["evaluation"] = evaluation
        if not _is_forecast(dataset, goal, evaluation):
            vars(self)["forecast"] = None
        elif not _fits(self.forecast, dataset, goal, self.size):
            vars(self)["forecast"] = self.performance(self.size)

    @property
    def endpoint(self) -> Endpoint:
        return self.dataset.endpoint

    @property
    def source(self) -> str:
        return f"the uploaded {self.describe_size(self.uploaded)}"

    @cached_property
    def uploaded(self) -> Size:
        return self.dataset.patients_per_class()

    @cached_property
    def uploaded_pairs(self) -> int:
        return self.dataset.n_pairs

    @property
    def has_signal(self) -> bool:
        """Whether the classes differ by more than luck, and not by technique alone."""
        return _has_signal(self.dataset, self.evaluation)

    @property
    def resizes_at_once(self) -> bool:
        """A saved study holds its figures, but not the reading of the pilot behind them."""
        return self.pilot_forecast is not None

    @property
    def assay(self) -> SimulatedAssay | None:
        return self.evaluation.assay if self.goal.reference_genes else None

    @property
    def cautions(self) -> tuple[str, ...]:
        return tuple(text for text in self.dataset.cautions if text != self.dataset.technical)

    @property
    def reference_genes(self) -> int:
        return len(self.panel.references) if self.panel else self.goal.reference_genes

    @property
    def largest_study(self) -> int:
        """That of the largest discovery that the back-test supports from this pilot."""
        return horizon_of(min(self.uploaded), LARGEST_STUDY)

    @property
    def strongest_gene(self) -> tuple[float, int]:
        evaluation = self.evaluation
        best = describe_genes(self.dataset, evaluation.candidates.columns[evaluation.ranking])
        return _LUCK_OF_THE_BEST * best.effect_size.abs().max(), len(self.dataset.genes)

    def forecast_for(self, size: Size) -> Forecast:
        """The pilot is read on the first call, unless `plan_study` has done that."""
        pilot = self.pilot_forecast or read_pilot(self.dataset, self.evaluation)
        vars(self)["pilot_forecast"] = pilot
        return for_study(pilot, self.evaluation, self.goal, size)

    def performance(self, size: Size) -> Performance:
        return Performance.forecast(self.forecast_for(size), self.target)

    def measured_roc(self, design: Design) -> np.ndarray | None:
        tradeoff = self.evaluation.tradeoff
        if self.forecast or tradeoff.held_out is None:
            return None
        return tradeoff.roc(design.patients, design.genes)

    def _sized(self) -> Sizing | None:
        goal, saved = self.goal, self.saved_sizing
        if not (self.has_signal and _is_forecast(self.dataset, goal, self.evaluation)):
            return None
        if saved and saved.goal == sizing_goal(goal, self.uploaded):
            return saved
        is_old = self.forecast and self.forecast.is_old
        return None if is_old and not self.finds_size else super()._sized()

    @cached_property
    def pilot_designs(self) -> DesignTable:
        """The measured designs, which hold for a new study as large as the upload."""
        return self._measured(self.evaluation.tradeoff)

    @cached_property
    def paper_designs(self) -> DesignTable | None:
        """The same, by the paper's t and SVM."""
        return self._measured(self.paper_tradeoff) if self.paper_tradeoff else None

    def _measured(self, tradeoff: Tradeoff) -> DesignTable:
        nobody = (0,) * len(self.uploaded)
        return self._table(Performance.measured(tradeoff, self.target), self.uploaded, nobody)

    @cached_property
    def designs(self) -> DesignTable:
        """The designs of the planned study, which the answer comes from."""
        if not (self.forecast or any(self.profiled)):
            return self.pilot_designs
        figures = self.forecast or self.pilot_designs.performance
        return self._table(figures, self.size, self.profiled)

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
            "sizing": self.sizing,
            "paper": self.paper_tradeoff,
        }
        return {keys[step]: result for step, result in results.items() if result is not None}


def plan_study(
    dataset: Dataset,
    method: Method = Method(),
    goal: Goal = Goal(),
    *,
    design: Design | None = None,
    validation: Validation = Validation(),
    beside_paper: bool = False,
    progress: Progress | None = None,
    cache: Cache | None = None,
) -> Study:
    """Measure the trade-off, test for signal and, for a study with a size, forecast.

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
    beside_paper : bool
        Whether to measure the trade-off by the paper's t and SVM too, for `paper_designs`.
    progress : callable, optional
        Called with the share done. It cancels by raising.
    cache : mutable mapping, optional
        Keeps the slow steps between calls, so that another target or price computes nothing.

    Returns
    -------
    Study
    """
    store, keys = {} if cache is None else cache, _keys(dataset, method, goal)
    references, lacking = goal.reference_genes, _lacking(dataset, method, goal, store, beside_paper)

    def stored(step: str) -> Any:
        return _stored(store, keys[step])

    def cached(step: str, compute: Callable[[Progress | None], T]) -> T:
        if (result := stored(step)) is None:
            weights = [_TIME_TAKEN.get(each, 1) for each in lacking]
            start = sum(weights[: lacking.index(step)])
            share = np.array([start, start + _TIME_TAKEN.get(step, 1)]) / sum(weights)
            store[keys[step]] = result = compute(stage(progress, *share.tolist()))
        return result

    evaluation = cached(
        "evaluation", partial(evaluate, dataset, method, reference_genes=references)
    )
    if not evaluation.suits(references):
        evaluation = cached("assay", partial(with_reference_genes, dataset, evaluation, references))
    if _lacks_scores(evaluation, goal):
        scored = cached("scores", partial(with_scores, dataset, evaluation))
        evaluation = replace(evaluation, tradeoff=scored)
    if "pilot" in _lacking(dataset, method, goal, store, beside_paper):
        cached("pilot", partial(read_pilot, dataset, evaluation))
    paper = None
    if beside_paper and (papers := as_the_paper(method)) != method:
        paper = cached("paper", partial(measure, dataset, papers, evaluation.candidates))
    if progress and lacking:
        progress(1)
    study = Study(
        dataset,
        method,
        goal,
        evaluation,
        stored("forecast"),
        design,
        stored("panel"),
        validation,
        stored("pilot"),
        stored("sizing"),
        paper,
    )
    study.require_chosen()
    return study


def is_cached(
    dataset: Dataset, method: Method, goal: Goal, cache: Cache, *, beside_paper: bool = False
) -> bool:
    """Whether `plan_study` would find all of its slow steps in `cache`."""
    return not _lacking(dataset, method, goal, cache, beside_paper)


def evaluation_key(dataset: Dataset, method: Method) -> Hashable:
    """It is in a cache once the trade-off has been measured."""
    return "evaluation", dataset.digest, method


def _keys(dataset: Dataset, method: Method, goal: Goal) -> dict[str, Hashable]:
    """Each key holds all that its step depends on. The last three come from opened studies."""
    run, sizes = evaluation_key(dataset, method), (goal.study_size, goal.controls, goal.cases)
    return {
        "evaluation": run,
        "assay": ("assay", run, goal.reference_genes),
        "scores": ("scores", run),
        "pilot": ("pilot", run),
        "paper": ("paper", run),
        "forecast": ("forecast", run, sizes, target_of(goal), goal.question, goal.external),
        "sizing": ("sizing", run, sizing_goal(goal, dataset.patients_per_class())),
        "panel": ("panel", run),
    }


def _stored(cache: Cache, key: Hashable) -> Any:
    return cache[key] if key in cache else None  # noqa: SIM401


def _lacking(
    dataset: Dataset, method: Method, goal: Goal, cache: Cache, beside_paper: bool
) -> list[str]:
    """The slow steps that are still to be taken, in order, as far as can be told beforehand."""
    keys = _keys(dataset, method, goal)
    evaluation, forecast, sizing = (
        _stored(cache, keys[step]) for step in ("evaluation", "forecast", "sizing")
    )
    has_signal = evaluation is None or _has_signal(dataset, evaluation)
    needs_pilot = _is_forecast(dataset, goal, evaluation)
    if forecast and (forecast.is_old or not has_signal):  # neither has a curve against the size
        needs_pilot = False
    elif forecast and sizing:
        finds_size = is_auto(goal, dataset.patients_per_class())
        needs_pilot = finds_size and not _fits(forecast, dataset, goal, sizing.found)
    needed = {
        "evaluation": True,
        "assay": evaluation and not evaluation.suits(goal.reference_genes),
        "scores": evaluation and _lacks_scores(evaluation, goal),
        "pilot": needs_pilot,
        "paper": beside_paper and as_the_paper(method) != method,
    }
    return [step for step, is_needed in needed.items() if is_needed and keys[step] not in cache]


def _has_signal(dataset: Dataset, evaluation: Evaluation) -> bool:
    return supports_design(evaluation.signal, evaluation.tradeoff) and dataset.technical is None


def _lacks_scores(evaluation: Evaluation, goal: Goal) -> bool:
    return target_of(goal).point is not None and evaluation.tradeoff.held_out is None


def _is_forecast(dataset: Dataset, goal: Goal, evaluation: Evaluation | None) -> bool:
    """A study with a size of its own is forecast, even at the upload's.

    The forecast allows for the luck of the pilot, so a change of basis would make the figures and
    the cost jump with the first patient more.
    """
    uploaded = dataset.patients_per_class()
    if goal.external or given_size(goal, uploaded) != uploaded:
        return True
    if evaluation and not _has_signal(dataset, evaluation):
        return False
    # Format versions 1 and 2, which have no limit on the effects, stored what was measured.
    is_old = evaluation and evaluation.signal.effect_limit is None
    return is_auto(goal, uploaded) or (is_sized(goal) and not is_old)


def _fits(forecast: Performance | None, dataset: Dataset, goal: Goal, size: Size) -> bool:
    if forecast is None:
        return False
    # Format versions 1 and 2 stored one size for both classes, even if the upload had more.
    held = np.multiply(dataset.patients_per_class(), not goal.external)
    made_for = forecast.target, forecast.question, forecast.external
    is_same_size = np.array_equal(np.maximum(forecast.study_size, held), size)
    return is_same_size and made_for == (target_of(goal), goal.question, goal.external)


def as_the_paper(method: Method) -> Method:
    return replace(method, **METHOD_OF_PROTOCOL["paper"])  # type: ignore[arg-type]
