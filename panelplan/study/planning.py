"""A study: the data, the settings and the results. Pages, the command line and scripts share it."""

from dataclasses import dataclass, replace
from functools import cached_property

from empd_core import Forecast
from empd_core.resampling import Progress, stage
from panelplan.dataset import Dataset
from panelplan.errors import InputError
from panelplan.settings import Design, Goal, Method
from panelplan.study import evaluation
from panelplan.study.designs import Outlook
from panelplan.study.evaluation import Measured
from panelplan.study.panel import Panel, build_panel


@dataclass(frozen=True, eq=False)
class Study:
    """Results always belong to the settings beside them.

    Replacing `goal` or `chosen` computes only what is lacking: the forecast for another study
    size, or the assay for another number of reference genes.
    """

    dataset: Dataset
    method: Method
    goal: Goal
    measured: Measured
    forecast: Forecast | None = None  # when the planned study is larger than the upload
    chosen: Design | None = None  # by the planner, in place of the recommendation
    saved_panel: Panel | None = None  # of an opened study; it stands for as long as it fits

    def __post_init__(self) -> None:
        if (self.dataset.digest, self.method) != (self.measured.digest, self.measured.method):
            raise InputError(
                "These results were measured on other data, or by another method. "
                "Plan the study again."
            )
        references = self.goal.reference_genes
        measured = evaluation.with_reference_genes(self.dataset, self.measured, references)
        vars(self).update(measured=measured, forecast=self._forecast_for(self.goal))

    def _forecast_for(self, goal: Goal) -> Forecast | None:
        if not (goal.study_size and evaluation.needs_forecast(self.dataset, goal.study_size)):
            return None
        pilot = self.forecast
        if pilot and self._has_forecast_for(goal):
            return pilot
        if pilot is None or not pilot.can_resize:
            pilot = evaluation.read_pilot(self.dataset, self.measured)
        return evaluation.for_study(pilot, self.measured, goal.study_size)

    def _has_forecast_for(self, goal: Goal) -> bool:
        if self.forecast is None or goal.study_size is None:
            return not evaluation.needs_forecast(self.dataset, goal.study_size)
        return self.forecast.answers(goal.study_size, goal.target, absolute=goal.absolute)

    @cached_property
    def as_uploaded(self) -> Outlook:
        """The measured designs, which hold for a study as large as the upload."""
        controls, cases = self.dataset.patients_per_class()
        has_signal = self.measured.signal.found and self.dataset.technical is None
        assay = self.measured.assay if self.goal.reference_genes else None
        return Outlook(self.measured.tradeoff, self.goal, has_signal, (controls, cases), assay)

    @cached_property
    def outlook(self) -> Outlook:
        """The designs of the planned study, which every recommendation comes from."""
        if self.forecast is None:
            return self.as_uploaded
        return replace(self.as_uploaded, source=self.forecast)

    @property
    def design(self) -> Design | None:
        """The planner's choice, the recommendation, or else the closest. None without signal."""
        if self.chosen is not None and self.outlook.holds(self.chosen):
            return self.chosen
        return self.outlook.cheapest or self.outlook.most_accurate()

    @cached_property
    def panel(self) -> Panel | None:
        if self.design is None:
            return None
        panel, references = self.saved_panel, self.goal.reference_genes
        if not (panel and (panel.design, len(panel.references)) == (self.design, references)):
            panel = build_panel(self.dataset, self.measured, self.design, references)
        return replace(panel, exploratory=not self.outlook.has_signal)

    def revised(
        self, dataset: Dataset, method: Method, goal: Goal, chosen: Design | None
    ) -> "Study | None":
        """These results under other settings, or None where that would take computing."""
        if (dataset.digest, method) != (self.dataset.digest, self.method):
            return None
        if not (self._has_forecast_for(goal) and self.measured.suits(goal.reference_genes)):
            return None
        return replace(self, goal=goal, chosen=chosen)


def plan_study(
    dataset: Dataset,
    method: Method = Method(),
    goal: Goal = Goal(),
    *,
    design: Design | None = None,
    progress: Progress | None = None,
) -> Study:
    """Measure the trade-off, test for signal and, for a larger planned study, forecast."""
    is_larger = evaluation.needs_forecast(dataset, goal.study_size)
    middle = 0.5 if is_larger else 1
    measured = evaluation.measure(dataset, method, stage(progress, 0, middle), goal.reference_genes)
    forecast = None
    if goal.study_size and is_larger:
        pilot = evaluation.read_pilot(dataset, measured, stage(progress, middle, 1))
        forecast = evaluation.for_study(pilot, measured, goal.study_size)
    study = Study(dataset, method, goal, measured, forecast, design)
    if design and not study.outlook.holds(design):
        grid = study.outlook.source
        raise InputError(
            f"The design of {design.patients} patients and {design.genes} genes was not evaluated. "
            f"Choose patients from {grid.phase1_sizes.tolist()} and genes from "
            f"{grid.panel_sizes.tolist()}, or change --phase1-sizes and --panel-sizes."
        )
    return study
