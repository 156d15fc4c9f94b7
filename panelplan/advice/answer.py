"""The `Answer`, and how its parts are put together."""

from dataclasses import dataclass, field, replace
from typing import Literal
from weakref import WeakKeyDictionary

from panelplan.advice import costs, scope, size, verdict
from panelplan.advice.costs import Choice, CostItem
from panelplan.advice.enrolment import Enrolment, enrolment
from panelplan.advice.expectation import (
    ClinicalUse,
    Interval,
    clinical_use,
    describe_ranges,
    ranges_of,
)
from panelplan.advice.interim import InterimAdvice, advise_interim
from panelplan.advice.validation import OtherSizes, sizes_for
from panelplan.advice.verdict import Cause, Finding, Origin
from panelplan.advice.words import exact_percent
from panelplan.settings import Design
from panelplan.study import PlannedStudy, Study
from panelplan.study.designs import USEFUL_ACCURACY
from panelplan.study.performance import Basis
from panelplan.study.sizing import Sizing

Verdict = Literal["design", "profile_more", "not_reached", "no_signal"]


@dataclass(frozen=True)
class Answer:
    """What a study tells the planner, in figures and in sentences.

    Attributes
    ----------
    verdict : {"design", "profile_more", "not_reached", "no_signal"}
        "design" if the design in force meets the target, on the platform and within the budget.
    cause : str or None
        Why the verdict is another: "technical", "no_evidence" or "too_weak" without signal, and
        otherwise "target", "size", "assay", "platform" or "budget".
    headline, range_text, next_step, scope, aim : str
        The answer, its range, what to do now, the study for which it holds, and what was required.
    cautions : tuple of str
        What must be said beside the answer.
    basis : {"measured", "forecast", "assumed"}
    best : float or None
        The best accuracy of any design within the platform's limit and the budget.
    study, profiled, discovery, to_profile : dict
        Patients by class: in all, already profiled, profiled in the end, and still to be profiled.
    design : Design or None
        The design in force, whose panel is handed over. Without signal there is none.
    origin : {"recommended", "picked", "closest"} or None
        The closest is the most accurate, where none can be recommended.
    expected, ranges : dict or None
        That design's balanced "accuracy", "sensitivity", "specificity" and "auc". The rates are at
        the planner's threshold, and so is the accuracy under a clinical target.
    required_accuracy : float or None
        The balanced accuracy that the panel stage must reach to meet the target.
    cost, spent, genome_wide_cost : float
        Of the whole study, of the patients already profiled, and of profiling everyone.
    choices : tuple of Choice
        The economical, the recommended and the best design.
    sizing : Sizing or None
        Performance and the chance of success against the size of the study.
    enrolment : Enrolment or None
        Given only for a design that meets the target.
    interim : InterimAdvice or None
        Without signal: the next look's cost and chance, and what the pilot rules out.
    figures : tuple of (str, str)
        The design's figures as they are printed, each with its label.
    """

    verdict: Verdict
    cause: Cause | None
    headline: str
    next_step: str
    scope: str
    cautions: tuple[str, ...]
    basis: Basis
    best: float | None
    study: dict[str, int]
    profiled: dict[str, int]
    to_profile: dict[str, int]
    spent: float
    genome_wide_cost: float
    aim: str | None = None
    design: Design | None = None
    origin: Origin | None = None
    discovery: dict[str, int] | None = None
    expected: dict[str, float] | None = None
    ranges: dict[str, Interval] | None = None
    assurance: float | None = None
    required_accuracy: float | None = None
    cost: float | None = None
    cost_items: tuple[CostItem, ...] = ()
    choices: tuple[Choice, ...] = ()
    use: ClinicalUse | None = None
    sizing: Sizing | None = field(default=None, compare=False)
    enrolment: Enrolment | None = None
    other_sizes: OtherSizes | None = None
    interim: InterimAdvice | None = None
    figures: tuple[tuple[str, str], ...] = ()
    range_text: str | None = None
    size_text: str | None = None  # where the size of the whole study came from
    cheaper_text: str | None = field(default=None, compare=False)  # of a larger study
    cost_text: str | None = None
    choices_text: str | None = None
    pass_mark_text: str | None = None  # of the panel stage
    assay_text: str | None = None
    panel_caution: str | None = None  # why its genes should not be ordered yet

    @property
    def recommends(self) -> bool:
        return self.verdict == "design"

    @property
    def interval(self) -> Interval | None:
        """That of the balanced accuracy."""
        return self.ranges["accuracy"] if self.ranges else None

    @property
    def to_spend(self) -> float | None:
        return None if self.cost is None else self.cost - self.spent

    @property
    def details(self) -> list[str]:
        """What goes with the answer, a paragraph each."""
        texts = [self.size_text, self.cheaper_text, self.cost_text, self.choices_text]
        texts += [self.panel_caution, self.assay_text, self.pass_mark_text]
        texts += [part.text for part in (self.use, self.enrolment) if part]
        if (sizes := self.other_sizes) and self.origin != "closest":  # it is not to be validated
            texts += [*sizes.validation_texts, *sizes.cross_checks]
        return [text for text in texts if text]

    @property
    def summary(self) -> list[str]:
        """Every paragraph, in the order of reading."""
        first = self.headline, self.range_text, self.next_step, self.scope, self.aim
        return list(dict.fromkeys([*filter(None, first), *self.cautions, *self.details]))


_ANSWERS: WeakKeyDictionary[PlannedStudy, Answer] = WeakKeyDictionary()


def advise(study: PlannedStudy) -> Answer:
    """The answer of a study.

    Parameters
    ----------
    study : Study
        From `plan_study` or `open_study`, or a study from assumptions.

    Returns
    -------
    Answer
    """
    if study not in _ANSWERS:
        _ANSWERS[study] = _answer(study)
    return _ANSWERS[study]


def _answer(study: PlannedStudy) -> Answer:
    if isinstance(study, Study) and not study.has_signal:
        return _without_signal(study)
    finding = verdict.find(study)
    answer = replace(
        _opening(study, "not_reached" if finding.cause else "design", finding, scope.scope(study)),
        aim=scope.aim(study),
        sizing=study.sizing,
        size_text=size.describe_total(study),
        cheaper_text=size.describe_cheaper(study),
        choices=costs.choices(study),
        choices_text=costs.describe_choices(study),
    )
    return _with_design(answer, study, study.design) if study.design else answer


def _opening(study: PlannedStudy, outcome: Verdict, finding: Finding, holds_for: str) -> Answer:
    table, by_name = study.designs, study.endpoint.by_name
    return Answer(
        outcome,
        *finding,
        scope=holds_for,
        cautions=tuple(scope.cautions(study)),
        basis=table.basis,
        best=table.best_accuracy,
        study=by_name(study.size),
        profiled=by_name(study.profiled),
        to_profile=dict.fromkeys(study.endpoint.names, 0),
        spent=table.spent,
        genome_wide_cost=table.genome_wide_cost,
        panel_caution=scope.panel_caution(study, finding.cause),
    )


def _without_signal(study: Study) -> Answer:
    if technical := study.dataset.technical:
        headline = (
            "No design is given: the difference between the classes cannot be told from a "
            "technical one."
        )
        why = "A test built on these data could measure the lab, and fail on new patients."
        return _opening(study, "no_signal", Finding("technical", headline, technical), why)
    interim = advise_interim(study)
    finding = Finding(interim.cause, interim.headline, interim.next_step)
    why = "Without signal, relative accuracy means nothing: any guess is as good as another."
    answer = _opening(study, interim.verdict, finding, interim.ruled_out or why)
    return replace(answer, interim=interim, to_profile=interim.to_profile, figures=interim.figures)


def _with_design(answer: Answer, study: PlannedStudy, design: Design) -> Answer:
    table, by_name, origin = study.designs, study.endpoint.by_name, verdict.origin_of(study)
    row, sizes = table.of(design), sizes_for(study, design)
    required, pass_mark = _pass_mark(study, design)
    is_closest, is_unpowered = origin == "closest", answer.recommends and not sizes.powered
    judged = "the panel stage" if scope.panel_stage_can_judge(study, design) else "the test"
    return replace(
        answer,
        cautions=(*answer.cautions, *[sizes.power_text] * is_unpowered),
        design=design,
        origin=origin,
        discovery=by_name(table.discovery(design)),
        to_profile=answer.to_profile if is_closest else by_name(verdict.to_profile(study, design)),
        expected=table.expected(design),
        ranges=ranges_of(table, design),
        assurance=float(row.assurance),
        required_accuracy=required,
        cost=float(row.cost),
        cost_items=costs.cost_items(table, design),
        use=clinical_use(study, design),
        enrolment=enrolment(study, sizes) if answer.recommends else None,
        other_sizes=sizes,
        figures=tuple(_figures(study, design, pass_mark).items()),
        range_text=None if is_closest else describe_ranges(table, design),
        cost_text=costs.describe_cost(study, design),
        pass_mark_text=f"To meet the target, {judged} must reach {pass_mark} in patients who had "
        "no part in choosing the genes.",
        assay_text=scope.describe_assay(table, design),
    )


def _pass_mark(study: PlannedStudy, design: Design) -> tuple[float, str]:
    """The panel stage's, as a balanced accuracy and in words."""
    target = study.target
    if target.point and target.is_clinical:
        return (target.level + target.point.level) / 2, str(target)
    reference = study.designs.of(design).reference
    required = round(max(float(target.accuracy(reference)), USEFUL_ACCURACY), 3)
    return required, f"a balanced accuracy of {exact_percent(required)}"


def _figures(study: PlannedStudy, design: Design, pass_mark: str) -> dict[str, str]:
    table, row = study.designs, study.designs.of(design)
    figures = {"Whole study": study.describe_size(study.size)} | costs.design_figures(study, design)
    figures["Genes on the panel"] += f", and {study.reference_genes} for reference"
    figures["Assurance"] += f", for {table.target}"
    figures["Cost of profiling everyone"] = f"{table.genome_wide_cost:,.0f}"
    figures["Relative accuracy"] = f"{row.relative_accuracy:.0%} of {row.reference:.0%}"
    if table.basis == "measured":
        figures["Accuracy in 80% of discovery draws"] = f"{row.low:.0%} to {row.high:.0%}"
    return figures | {"Pass mark of the panel stage": pass_mark.capitalize()}
