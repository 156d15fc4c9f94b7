"""The answer, worked out once. Pages, the terminal, the report and answer.json only show it."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np

from empd_core.sample_size import ValidationSize, dobbin_simon, validation_size
from panelplan.dataset import Dataset
from panelplan.settings import PRICE_NAMES, Design, Goal, Validation
from panelplan.study import Study
from panelplan.study.designs import USEFUL_ACCURACY, DesignTable, Interval, first_design
from panelplan.study.panel import describe_genes
from panelplan.wording import counted

Verdict = Literal["design", "profile_more", "not_reached", "no_signal"]
Cause = Literal["technical", "no_evidence", "target", "assay", "platform", "budget"]
Origin = Literal["recommended", "picked", "closest"]

_NOTABLE_ASSAY_LOSS = 0.05
_CLEAR_GAIN = 0.04
_METRICS = ("accuracy", "sensitivity", "specificity", "auc")
_WITHOUT_A_PILOT = Validation(sensitivity=0.9, specificity=0.85, fold_change=1.5, genes=22000)


@dataclass(frozen=True)
class OtherSizes:
    """The validation study and Dobbin and Simon's cross-check, from the inputs as printed."""

    inputs: Validation  # with every blank filled in
    validation: ValidationSize
    validation_text: str
    cross_check_text: str


@dataclass(frozen=True)
class Answer:
    """What a study tells the planner, in figures and in sentences.

    Attributes
    ----------
    verdict : {"design", "profile_more", "not_reached", "no_signal"}
        "design" if the design in force meets the target, on the platform and within the budget.
    cause : str or None
        Why the verdict is another: "technical" or "no_evidence" without signal, and otherwise
        "target", "assay", "platform" or "budget".
    headline, next_step, scope : str
        The answer, what to do now, and the study and target for which it holds.
    cautions : tuple of str
        What must be said beside the answer.
    best : float or None
        The best accuracy of any design within the platform's limit and the budget.
    to_profile : dict
        The patients still to be profiled genome-wide, by class.
    design : Design or None
        The design in force, whose panel is handed over. Without signal there is none.
    origin : {"recommended", "picked", "closest"} or None
        The closest is the most accurate, where none can be recommended.
    expected : dict or None
        That design's balanced "accuracy" and, if measured, "sensitivity", "specificity", "auc".
    required_accuracy : float or None
        The balanced accuracy that the panel stage must reach to meet the target.
    figures : tuple of (str, str)
        The design's figures as they are printed, each with its label.
    """

    verdict: Verdict
    cause: Cause | None
    headline: str
    next_step: str
    scope: str
    cautions: tuple[str, ...]
    best: float | None
    to_profile: dict[str, int]
    design: Design | None = None
    origin: Origin | None = None
    expected: dict[str, float] | None = None
    interval: Interval | None = None
    required_accuracy: float | None = None
    cost: float | None = None
    other_sizes: OtherSizes | None = None
    figures: tuple[tuple[str, str], ...] = ()
    cost_text: str | None = None
    pass_mark_text: str | None = None
    upgrade_text: str | None = None  # what clearly more accuracy would cost
    budget_text: str | None = None
    assay_text: str | None = None
    panel_caution: str | None = None  # why its genes should not be ordered yet

    @property
    def recommends(self) -> bool:
        return self.verdict == "design"

    @property
    def details(self) -> list[str]:
        """What goes with the answer, a paragraph each."""
        texts = [self.cost_text, self.upgrade_text, self.budget_text, self.panel_caution]
        texts += [self.assay_text, self.pass_mark_text]
        if sizes := self.other_sizes:
            texts += [sizes.validation_text, sizes.cross_check_text]
        return [text for text in texts if text]


_ANSWERS: WeakKeyDictionary[Study, Answer] = WeakKeyDictionary()


def advise(study: Study) -> Answer:
    """The answer of a study.

    Parameters
    ----------
    study : Study
        From `plan_study` or `open_study`.

    Returns
    -------
    Answer
    """
    if study not in _ANSWERS:
        _ANSWERS[study] = _answer(study)
    return _ANSWERS[study]


def exact_percent(share: float) -> str:
    """For a share that was typed, which must print as it was: 2.5% is not 2%."""
    return f"{100 * share:g}%"


def describe_aim(table: DesignTable) -> str:
    return f"{table.target}, with {exact_percent(table.goal.assurance)} assurance"


def describe_design(design: Design) -> str:
    return f"{design.patients} patients per group and {counted(design.genes, 'gene')}"


def describe_groups(dataset: Dataset, sizes: tuple[int, ...], *, named: bool = False) -> str:
    """As in "12 cases and 14 controls", for a study that is paired if the pilot is."""
    endpoint = dataset.endpoint
    labels = {role: f" ({endpoint.name_of(role)})" * named for role in reversed(endpoint.roles)}
    if is_paired(dataset):
        kinds = " and ".join(role + label for role, label in labels.items())
        return f"{counted(min(sizes), 'pair')} of {kinds} samples"
    size = endpoint.by_role(sizes)
    return " and ".join(counted(size[role], role) + label for role, label in labels.items())


def describe_patients(dataset: Dataset, per_group: int) -> str:
    if is_paired(dataset):
        return f"{counted(per_group, 'pair')} of samples"
    return f"{counted(per_group, 'patient')} per group"


def describe_references(study: Study) -> str:
    purpose = (
        "A targeted assay has no whole array to normalise against, so it carries these genes, and "
        "their mean is subtracted from each marker."
    )
    if study.dataset.normalisers:
        return f"{purpose} They are the steadiest of those that normalised the pilot."
    return (
        f"{purpose} They were chosen from the pilot as stable, well expressed, and unrelated to "
        "the class and to each other."
    )


def is_paired(dataset: Dataset) -> bool:
    """Whether every patient gave a sample of each class."""
    return dataset.n_pairs == max(dataset.patients_per_class())


def other_sizes(goal: Goal, typed: Validation, offered: Validation | None = None) -> OtherSizes:
    """They need no pilot. What was not typed comes from `offered`, or is a usual value."""
    given = {name: value for name, value in vars(typed).items() if value is not None}
    inputs = replace(offered or _WITHOUT_A_PILOT, **given)
    sensitivity, specificity = inputs.sensitivity, inputs.specificity
    prevalence = goal.prices.prevalence
    assert sensitivity is not None and specificity is not None
    size = validation_size(sensitivity, specificity, prevalence=prevalence, margin=goal.margin)
    return OtherSizes(
        inputs,
        size,
        f"To confirm a sensitivity of {exact_percent(sensitivity)} and a specificity of "
        f"{exact_percent(specificity)} to within {100 * goal.margin:g} points (95% Wilson "
        f"intervals), a validation study needs {size.cases} cases and {size.controls} controls: "
        f"{size.patients} new patients at a prevalence of {exact_percent(prevalence)}. Buderer's "
        "normal approximation, which is too hopeful near 100%, gives "
        f"{size.by_normal_approximation}.",
        _cross_check(inputs.fold_change, inputs.genes, inputs.tolerance),
    )


def _answer(study: Study) -> Answer:
    dataset, table, design = study.dataset, study.designs, study.design
    cautions = [text for text in dataset.cautions if text != dataset.technical]
    if study.chosen and not table.holds(study.chosen):
        cautions.append(
            f"The pick of {describe_design(study.chosen)} is not among the designs of this study, "
            "so it is not used."
        )
    cause, headline, next_step = _verdict(study)
    answer = Answer(
        verdict="no_signal" if not study.has_signal else "not_reached" if cause else "design",
        cause=cause,
        headline=headline,
        next_step=next_step,
        scope=_scope(study),
        cautions=tuple(cautions),
        best=float(table.affordable.accuracy.max()) if len(table.affordable) else None,
        to_profile=dict.fromkeys(dataset.classes, 0),
        panel_caution=_panel_caution(study, cause),
    )
    if design is None or not study.has_signal:
        return answer
    row, origin = table.of(design), _origin(study)
    to_profile = dataset.endpoint.by_name(_to_profile(dataset, design))
    required = round(max(float(table.target.accuracy(row.reference)), USEFUL_ACCURACY), 3)
    return replace(
        answer,
        design=design,
        origin=origin,
        to_profile=answer.to_profile if origin == "closest" else to_profile,
        expected={name: float(row[name]) for name in _METRICS if name in row},
        interval=table.interval(design),
        required_accuracy=required,
        cost=float(row.cost),
        other_sizes=other_sizes(study.goal, study.validation, _from_the_pilot(study, design)),
        figures=tuple(_figures(study, design, required).items()),
        cost_text=_cost(table, design),
        pass_mark_text="To meet the target, the panel stage must reach a balanced accuracy of "
        f"{exact_percent(required)} in patients who had no part in choosing the genes.",
        upgrade_text=_upgrade(table, design) if origin == "recommended" else None,
        budget_text=_budget(table) if table.recommended else None,
        assay_text=_assay(table, design),
    )


def _origin(study: Study) -> Origin:
    if study.design == study.designs.recommended:
        return "recommended"
    return "picked" if study.design == study.chosen else "closest"


def _verdict(study: Study) -> tuple[Cause | None, str, str]:
    """Why no sound design is in force, if none is; the headline; and the next step."""
    dataset, table, design = study.dataset, study.designs, study.design
    if dataset.technical:
        return (
            "technical",
            "No design is given: the difference between the classes cannot be told from a "
            "technical one.",
            dataset.technical,
        )
    if not study.has_signal:
        case, control = map(dataset.endpoint.name_of, ("case", "control"))
        return (
            "no_evidence",
            f"This pilot cannot tell yet: the cases ({case}) and the controls ({control}) separate "
            f"no better than shuffled labels do (p = {study.evaluation.signal.p_value:.2g}), so no "
            "design is recommended.",
            "Profile more patients of each group, and check that the labels are right.",
        )
    if design is None or _origin(study) == "closest":
        return _not_reached(table)
    verb = "the forecast is" if study.forecast else "expect"
    headline = (
        f"Profile {describe_patients(dataset, design.patients)} genome-wide for discovery, and "
        f"carry {counted(design.genes, 'gene')} on the panel: {verb} "
        f"{table.of(design).accuracy:.0%} balanced accuracy ({_interval(table, design)})."
    )
    if design == table.recommended:
        return None, headline, _next_step(study, design)
    other = "No design is recommended."
    if best := table.recommended:
        other = (
            f"The recommended design is {describe_design(best)}, with "
            f"{table.of(best).accuracy:.0%} accuracy for {table.of(best).cost:,.0f}."
        )
    if faults := _faults(table, design):
        said = " ".join(faults.values())
        return (
            next(iter(faults)),
            f"The picked design, of {describe_patients(dataset, design.patients)} and "
            f"{counted(design.genes, 'gene')}, is not recommended: {verb} "
            f"{table.of(design).accuracy:.0%} balanced accuracy ({_interval(table, design)}).",
            f"{said} {other}",
        )
    step = _next_step(study, design)
    return None, headline, f"This design was picked, and meets the target. {step} {other}"


def _faults(table: DesignTable, design: Design) -> dict[Cause, str]:
    row, goal = table.of(design), table.goal
    faults: dict[Cause, str] = {}
    if not row.fits_platform:
        faults["platform"] = (
            "With its reference genes, it is over the platform's limit of "
            f"{counted(goal.prices.gene_limit, 'gene')}."
        )
    if not table.is_within_budget(row.cost):
        faults["budget"] = f"It costs {row.cost:,.0f}, over the budget of {goal.budget:,.0f}."
    if not row.survives_assay:
        faults["assay"] = _assay_loss(table, design)
    if not table.meets_target(row):
        faults["target"] = f"It does not reliably meet the target of {table.target}."
    return faults


def _next_step(study: Study, design: Design) -> str:
    table, pilot = study.designs, min(study.dataset.patients_per_class())
    if study.goal.study_size is None:
        return (
            "This holds only for a study as large as the upload. A larger study needs a larger "
            "discovery, and must be planned at its own size before the panel is locked."
        )
    if design.patients <= pilot:
        profiled = describe_patients(study.dataset, pilot)
        return f"Lock the panel now: the {profiled} already profiled are enough."
    now, then = (table.of(Design(n, design.genes)) for n in (pilot, design.patients))
    more = _to_profile(study.dataset, design)
    whom = f"{max(more)} more {'pairs' if is_paired(study.dataset) else 'per group'}"
    if len(set(more)) > 1:
        by_role = reversed(study.dataset.endpoint.by_role(more).items())
        whom = " and ".join(counted(n, f"more {role}") for role, n in by_role if n)
    return (
        f"Profile about {whom} before locking the panel. At a cost of "
        f"{sum(more) * study.goal.prices.profile:,.0f}, that takes accuracy from "
        f"{now.accuracy:.0%} to {then.accuracy:.0%}, and the chance of meeting the target from "
        f"{now.assurance:.0%} to {then.assurance:.0%}."
    )


def _to_profile(dataset: Dataset, design: Design) -> list[int]:
    return [max(0, design.patients - profiled) for profiled in dataset.patients_per_class()]


def _not_reached(table: DesignTable) -> tuple[Cause, str, str]:
    best, closest = table.most_accurate, ""
    if best is not None:
        within = "" if table.goal.budget is None else " within the budget"
        closest = (
            f"The most accurate{within} is {describe_design(best)}, at "
            f"{table.of(best).accuracy:.0%}. "
        )
    if dear := table.cheapest:
        return (
            "budget",
            f"No design within the budget of {table.goal.budget:,.0f} reaches "
            f"{describe_aim(table)}, so none is recommended.",
            f"{closest}The cheapest that meets the target is {describe_design(dear)}, for "
            f"{table.of(dear).cost:,.0f}. Raise the budget, or lower the target.",
        )
    if lost := table.lost_to_assay:
        return (
            "assay",
            "No design is recommended: the signal does not survive on a targeted assay.",
            f"{_assay_loss(table, lost)} The classes may differ in all genes at once, which "
            "reference genes remove, or by less than an assay's noise. Check how the samples were "
            "handled, or try more reference genes. If the lab will normalise in another way, set "
            "the reference genes to 0.",
        )
    headline = f"No design reaches {describe_aim(table)}, so none is recommended."
    if table.options.empty:
        step = "Every panel is over the platform's gene limit. Try smaller panels."
        return "platform", headline, step
    if table.front.empty:
        step = "No panel keeps its accuracy on a simulated targeted assay either."
        return "assay", headline, step
    if table.front.accuracy.max() < USEFUL_ACCURACY:
        headline = "The classes differ, but too little for a useful test: no design is recommended."
    closest = closest or "No design is within the budget either. "
    step = "Lower the target or the assurance, or profile more patients."
    return "target", headline, closest + step


def _scope(study: Study) -> str:
    dataset, table, design = study.dataset, study.designs, study.design
    if dataset.technical:
        return "A test built on these data could measure the lab, and fail on new patients."
    if not study.has_signal:
        return "Without signal, relative accuracy means nothing: any guess is as good as another."
    if study.forecast:
        uploaded = describe_groups(dataset, dataset.patients_per_class())
        planned = describe_patients(dataset, table.study_size[0])
        said = [f"This is a forecast from the uploaded {uploaded}, for a study of {planned}."]
    else:
        measured = describe_groups(dataset, table.study_size)
        said = [f"Measured for a study as large as the upload: {measured}."]
    said.append(f"The target is {describe_aim(table)}.")
    if design and _origin(study) != "closest":
        row = table.of(design)
        said.append(
            f"This design gives {row.relative_accuracy:.0%} of the {row.reference:.0%} that a "
            "panel of its size reaches when everyone is profiled."
        )
        if table.assay and row.survives_assay:
            check = table.assay.of(design.patients, design.genes)
            if check.whole_array - check.by_reference_genes > _NOTABLE_ASSAY_LOSS:
                said += [_assay_loss(table, design), "More reference genes may narrow that gap."]
    if table.recommended and table.lost_to_assay:
        said.append(
            "Cheaper designs that meet the target lose too much accuracy on a simulated assay."
        )
    if dataset.preprocessor.recipe.biological:
        said.append(
            "Any difference between whole samples is taken as biological, as the planner said."
        )
    return " ".join(said)


def _panel_caution(study: Study, cause: Cause | None) -> str | None:
    design = study.design
    if design is None:
        return None
    genes = f"This list of {counted(design.genes, 'gene')}"
    if not study.has_signal:
        return (
            f"{genes} is exploratory. The pilot gives no evidence of a biological signal, so the "
            "genes may well be noise or artefacts. Do not order an assay from it."
        )
    if cause:
        return f"The panel is that of {describe_design(design)}, which is not recommended."
    if design.patients > min(study.dataset.patients_per_class()):
        return f"{genes} is provisional. Choose it again on all discovery patients before ordering."
    return None


def _figures(study: Study, design: Design, required: float) -> dict[str, str]:
    table, row = study.designs, study.designs.of(design)
    assert study.panel is not None
    figures = {
        "Whole study": describe_groups(study.dataset, table.study_size),
        "Discovery": describe_patients(study.dataset, design.patients),
        "Genes on the panel": f"{design.genes}, and {len(study.panel.references)} for reference",
        "Balanced accuracy": f"{row.accuracy:.0%} ({_interval(table, design)})",
        "Relative accuracy": f"{row.relative_accuracy:.0%}",
        "Assurance": f"{row.assurance:.0%}, for {table.target}",
        "Pass mark of the panel stage": f"{exact_percent(required)} balanced accuracy",
    }
    if "sensitivity" in row:
        figures["Accuracy in 80% of discovery draws"] = f"{row.low:.0%} to {row.high:.0%}"
        figures["Sensitivity and specificity"] = f"{row.sensitivity:.0%} and {row.specificity:.0%}"
        figures["Area under the ROC curve"] = f"{row.auc:.2f}"
    figures["Cost"] = f"{row.cost:,.0f}"
    return figures | {"Cost of profiling everyone": f"{table.genome_wide_cost:,.0f}"}


def _interval(table: DesignTable, design: Design) -> str:
    return "{:.0%} interval {:.0%} to {:.0%}".format(*table.interval(design))


def _cost(table: DesignTable, design: Design) -> str:
    cost, everyone = round(table.of(design).cost), round(table.genome_wide_cost)
    opening = f"At {_prices(table.goal)} the study costs {cost:,}"
    if cost >= everyone:
        return (
            f"{opening}. Profiling everyone genome-wide costs {everyone:,}, "
            "so at this size two phases save nothing."
        )
    return (
        f"{opening}, against {everyone:,} for profiling everyone "
        f"genome-wide, a saving of {everyone - cost:,} ({1 - cost / everyone:.0%})."
    )


def _prices(goal: Goal) -> str:
    left = len(goal.placeholders)
    if left == len(PRICE_NAMES):
        return "placeholder prices"
    if left == 0:
        return "the given prices"
    return f"{counted(len(PRICE_NAMES) - left, 'given price')} and {counted(left, 'placeholder')}"


def _upgrade(table: DesignTable, design: Design) -> str | None:
    """A relative target is easiest for a weak panel, so say what clearly more accuracy costs."""
    now, options = table.of(design), table.affordable
    is_better = options.accuracy >= now.accuracy + _CLEAR_GAIN
    options = options[options.reaches_target & options.survives_assay & is_better]
    if (better := first_design(options.sort_values("cost", kind="stable"))) is None:
        return None
    row = table.of(better)
    return (
        "The recommendation is the cheapest design that meets the target. At an extra cost of "
        f"{row.cost - now.cost:,.0f}, a design of {describe_design(better)} gives "
        f"{row.accuracy:.0%} accuracy."
    )


def _budget(table: DesignTable) -> str | None:
    if table.goal.budget is None or (design := table.most_accurate) is None:
        return None
    row = table.of(design)
    return (
        f"The best design within {table.goal.budget:,.0f} is {describe_design(design)}, "
        f"with {row.accuracy:.0%} accuracy for {row.cost:,.0f}."
    )


def _assay(table: DesignTable, design: Design) -> str | None:
    if table.assay is None:
        return None
    check = table.assay.of(design.patients, design.genes)
    return (
        "Normalised by the mean of its reference genes alone, the panel reaches "
        f"{check.by_reference_genes:.0%} accuracy, against {check.whole_array:.0%} with the whole "
        f"array and {check.unnormalised:.0%} with no normalisation. This is the mean over the "
        f"uploaded patients with {check.patients} per group in discovery, after adding an offset "
        f"to each sample (SD {check.offset:g}) and noise to each value (SD {check.noise:g}), in "
        "log2 units."
    )


def _assay_loss(table: DesignTable, design: Design) -> str:
    assert table.assay is not None
    check = table.assay.of(design.patients, design.genes)
    return (
        f"On a simulated assay, normalised by its reference genes, a panel of "
        f"{counted(design.genes, 'gene')} reaches {check.by_reference_genes:.0%} accuracy, against "
        f"{check.whole_array:.0%} on the whole array."
    )


def _from_the_pilot(study: Study, design: Design) -> Validation:
    """Rounded as printed, so that a reader can work the sizes out again."""
    row, evaluation = study.designs.of(design), study.evaluation
    # A forecast gives only the mean of the two rates.
    rates = {name: row.get(name, row.accuracy) for name in ("sensitivity", "specificity")}
    best = describe_genes(study.dataset, evaluation.candidates.columns[evaluation.ranking])
    effect = 0.8 * best.effect_size.abs().max()  # shrunk, because it was picked as the best
    return Validation(
        **{name: round(100 * float(rate)) / 100 for name, rate in rates.items()},
        fold_change=round(float(np.clip(effect, 0.05, 10)), 2),
        genes=len(study.dataset.genes),
    )


@lru_cache(maxsize=64)
def _cross_check(fold_change: float, genes: int, tolerance: float) -> str:
    patients = dobbin_simon(fold_change, genes, tolerance=tolerance)
    return (
        f"For a standardised fold change of {fold_change:g} among {genes:,} genes, Dobbin and "
        f"Simon's formula asks for {patients or 'more than 5,000'} patients per group, all "
        f"profiled genome-wide, to come within {100 * tolerance:g} points of the best accuracy."
    )
