"""The answer in words, the same on every page, in the terminal and in the report."""

from dataclasses import dataclass
from typing import Literal

from empd_core.cost import Prices
from empd_core.sample_size import accuracy_interval, dobbin_simon, validation_size
from panelplan.settings import Design, Goal
from panelplan.study import Study
from panelplan.study.designs import USEFUL_ACCURACY, Outlook
from panelplan.study.panel import describe_genes
from panelplan.wording import counted

_NOTABLE_ASSAY_LOSS = 0.05
_CLEAR_GAIN = 0.04


@dataclass(frozen=True)
class Advice:
    verdict: Literal["lock", "continue", "size unknown", "not reached", "cannot tell", "technical"]
    headline: str  # the answer in one sentence
    next_step: str
    scope: str  # which study it holds for

    @property
    def recommends(self) -> bool:
        return self.verdict in ("lock", "continue", "size unknown")


def advise(study: Study) -> Advice:
    outlook, scope = study.outlook, _scope(study)
    if study.dataset.technical:
        return Advice(
            "technical",
            "No design is given: the difference between the classes cannot be told from a "
            "technical one.",
            study.dataset.technical,
            "A test built on these data could measure the lab, and fail on new patients.",
        )
    if not outlook.has_signal:
        control, case = study.dataset.classes
        return Advice(
            "cannot tell",
            f"This pilot cannot tell yet: the cases ({case}) and the controls ({control}) separate "
            f"no better than shuffled labels do (p = {study.measured.signal.p_value:.2g}), so no "
            "design is recommended.",
            "Profile more patients of each group, and check that the labels are right.",
            "Without signal, relative accuracy means nothing: chance over chance is 100%.",
        )
    if (design := outlook.cheapest) is None:
        return Advice("not reached", *_not_reached(outlook), scope)
    headline = (
        f"Profile {design.patients} patients per group genome-wide in Phase 1, and carry "
        f"{counted(design.genes, 'gene')} on the panel: {expectation(outlook, design)}"
    )
    pilot = min(outlook.uploaded)
    if study.goal.study_size is None:
        step = (
            "This holds only for a study as large as your upload. If yours will be larger, give "
            "its size for a forecast before you lock the panel: it will need a larger Phase 1."
        )
        return Advice("size unknown", headline, step, scope)
    if design.patients <= pilot:
        step = f"Lock the panel now: the {pilot} patients per group already profiled are enough."
        return Advice("lock", headline, step, scope)
    more = design.patients - pilot
    now, then = (outlook.of(Design(n, design.genes)) for n in (pilot, design.patients))
    step = (
        f"Profile about {more} more per group before locking the panel. At a cost of "
        f"{then.cost - now.cost:,.0f}, that takes accuracy from {now.accuracy:.0%} to "
        f"{then.accuracy:.0%}, and the "
        f"chance of meeting the target from {now.assurance:.0%} to {then.assurance:.0%}."
    )
    return Advice("continue", headline, step, scope)


def cautions(study: Study) -> list[str]:
    """What must be said beside the answer, and is not in it."""
    return [text for text in study.dataset.cautions if text != study.dataset.technical]


def expectation(outlook: Outlook, design: Design) -> str:
    row = outlook.of(design)
    accuracy = f"{row.accuracy:.0%} accuracy ({describe_interval(outlook, design)})"
    return (
        f"{'the forecast is' if outlook.is_forecast else 'expect'} {accuracy}, which is "
        f"{row.relative_accuracy:.0%} of the {row.reference:.0%} that a panel of this size "
        "reaches when everyone is profiled."
    )


def describe_interval(outlook: Outlook, design: Design) -> str:
    """Every draw can score 100% on a few patients, so a measured interval counts the patients."""
    row = outlook.of(design)
    if outlook.is_forecast:
        return f"80% interval {row.low:.0%} to {row.high:.0%}"
    low, high = accuracy_interval(row.accuracy, row.accuracy, outlook.study_size)
    return f"95% interval {low:.0%} to {high:.0%}"


def describe_target(goal: Goal) -> str:
    return f"{100 * goal.target:g}% {'accuracy' if goal.absolute else 'relative accuracy'}"


def describe_aim(goal: Goal) -> str:
    return f"{describe_target(goal)}, with {100 * goal.assurance:g}% assurance"


def describe_upgrade(outlook: Outlook) -> str | None:
    """A relative target is easiest for a weak panel, so say what clearly more accuracy costs."""
    if outlook.cheapest is None:
        return None
    cheapest, options = outlook.of(outlook.cheapest), outlook.options
    is_better = options.accuracy >= cheapest.accuracy + _CLEAR_GAIN
    better = options[options.reaches_target & options.survives_assay & is_better]
    if better.empty:
        return None
    row = better.loc[better.cost.idxmin()]
    return (
        "The recommendation is the cheapest design that meets the target. At an extra cost of "
        f"{row.cost - cheapest.cost:,.0f} ({_prices_used(outlook)}), you could have "
        f"{describe_design(Design(row.patients_per_group, row.genes))}, which give "
        f"{row.accuracy:.0%} accuracy."
    )


def describe_design(design: Design) -> str:
    return f"{design.patients} patients per group and {counted(design.genes, 'gene')}"


def describe_choice(study: Study) -> str:
    """The design behind the exported panel, and whether it meets the target."""
    design, outlook = study.design, study.outlook
    assert design is not None
    if not outlook.has_signal:
        return (
            f"This list of {counted(design.genes, 'gene')} is exploratory. The pilot gives no "
            "evidence of a biological signal, so the genes may well be noise or artefacts. Do not "
            "order an assay from it."
        )
    if not outlook.of(design).survives_assay:
        status = f"It is not recommended. {_assay_loss(outlook, design)}"
    elif not outlook.of(design).fits_platform:
        status = "With its reference genes, it is over the platform's gene limit."
    elif design == outlook.cheapest:
        status = "This is the recommended design."
    else:
        verb = "meets" if outlook.of(design).reaches_target else "does not reliably meet"
        status = f"It {verb} the target of {describe_target(study.goal)}."
    return f"With {describe_design(design)}, {expectation(outlook, design)} {status}"


def describe_cost(outlook: Outlook, design: Design) -> str:
    cost, everyone = outlook.of(design).cost, outlook.genome_wide_cost
    opening = f"At {_prices_used(outlook)} the study costs {cost:,.0f}"
    if cost >= everyone:
        return (
            f"{opening}. Profiling everyone genome-wide costs {everyone:,.0f}, "
            "so at this size two phases save nothing."
        )
    return (
        f"{opening}, against {everyone:,.0f} for profiling everyone "
        f"genome-wide, a saving of {everyone - cost:,.0f} ({1 - cost / everyone:.0%})."
    )


def describe_budget(outlook: Outlook, budget: float) -> str:
    design = outlook.most_accurate(budget)
    if design is None:
        return f"No design can be recommended within a budget of {budget:,.0f}."
    row = outlook.of(design)
    return (
        f"The best design within {budget:,.0f} is {describe_design(design)}, "
        f"with {row.accuracy:.0%} accuracy for {row.cost:,.0f}."
    )


def describe_references(study: Study) -> str:
    purpose = "A targeted assay has no whole array to normalise against, so it carries these genes."
    if study.dataset.normalisers:
        return f"{purpose} They are the steadiest of those that normalised the pilot."
    return (
        f"{purpose} They were chosen from the pilot as stable, well expressed, and unrelated to "
        "the class and to each other."
    )


def describe_assay(study: Study) -> str | None:
    """What the simulated assay gave for the exported design, if it was simulated."""
    outlook, design = study.outlook, study.design
    if outlook.assay is None or design is None or not outlook.has_signal:
        return None
    check = outlook.assay.of(design.patients, design.genes)
    return (
        f"Normalised by its reference genes alone, the panel reaches "
        f"{check.by_reference_genes:.0%} accuracy, against {check.whole_array:.0%} with the whole "
        f"array and {check.unnormalised:.0%} with no normalisation. This is the mean over the "
        "uploaded "
        f"patients with {check.patients} per group in Phase 1, after adding an offset to each "
        f"sample (SD {check.offset:g}) and noise to each value (SD {check.noise:g}), in log2 units."
    )


def expected_rates(study: Study) -> tuple[float, float] | None:
    """The design's sensitivity and specificity. A forecast gives only their mean."""
    if study.design is None or not study.outlook.has_signal:
        return None
    row = study.outlook.of(study.design)
    return row.get("sensitivity", row.accuracy), row.get("specificity", row.accuracy)


def describe_validation(sensitivity: float, specificity: float, goal: Goal) -> str:
    prevalence = goal.prices.prevalence
    size = validation_size(sensitivity, specificity, prevalence=prevalence, margin=goal.margin)
    return (
        f"To confirm a sensitivity of {sensitivity:.0%} and a specificity of {specificity:.0%} to "
        f"within {100 * goal.margin:.0f} points (95% Wilson intervals), a validation study needs "
        f"{size.cases} cases and {size.controls} controls: {size.patients} new patients at a "
        f"prevalence of {prevalence:.0%}. Buderer's normal approximation, which is too hopeful "
        f"near 100%, gives {size.by_normal_approximation}."
    )


def cross_check_fold_change(study: Study) -> float | None:
    """The best marker's effect size, shrunk by a fifth because it was picked as the best."""
    if not study.outlook.has_signal:
        return None
    measured = study.measured
    best = describe_genes(study.dataset, measured.candidates.columns[measured.ranking])
    return float(min(0.8 * best.effect_size.abs().max(), 10))


def describe_dobbin_simon(fold_change: float, n_genes: int, tolerance: float = 0.1) -> str:
    patients = dobbin_simon(fold_change, n_genes, tolerance=tolerance)
    return (
        f"For a standardised fold change of {fold_change:.2f} among {n_genes:,} genes, Dobbin and "
        f"Simon's formula asks for {patients or 'more than 5,000'} patients per group, all "
        f"profiled genome-wide, to come within {100 * tolerance:.0f} points of the best accuracy."
    )


def _prices_used(outlook: Outlook) -> str:
    return "placeholder prices" if outlook.goal.prices == Prices() else "the given prices"


def _assay_loss(outlook: Outlook, design: Design) -> str:
    assert outlook.assay is not None
    check = outlook.assay.of(design.patients, design.genes)
    return (
        f"On a simulated assay, normalised by its reference genes, a panel of "
        f"{counted(design.genes, 'gene')} reaches {check.by_reference_genes:.0%} accuracy, against "
        f"{check.whole_array:.0%} on the whole array."
    )


def _not_reached(outlook: Outlook) -> tuple[str, str]:
    if lost := outlook.lost_to_assay:
        return (
            "No design is recommended: the signal does not survive on a targeted assay.",
            f"{_assay_loss(outlook, lost)} The classes may differ in all genes at once, which "
            "reference genes remove, or by less than an assay's noise. Check how the samples were "
            "handled, or try more reference genes. If the lab will normalise in another way, set "
            "the reference genes to 0.",
        )
    goal, best = outlook.goal, outlook.most_accurate()
    headline = f"No design reaches {describe_aim(goal)}, so none is recommended."
    if best is None:
        if outlook.options.empty:
            return headline, "Every panel is over the platform's gene limit. Try smaller panels."
        return headline, "No panel keeps its accuracy on a simulated targeted assay either."
    accuracy = outlook.of(best).accuracy
    if accuracy < USEFUL_ACCURACY:
        headline = "The classes differ, but too little for a useful test: no design is recommended."
    return headline, (
        f"The most accurate is {describe_design(best)}, at {accuracy:.0%}. "
        "Lower the target or the assurance, or profile more patients."
    )


def _scope(study: Study) -> str:
    outlook = study.outlook
    uploaded = "{1} cases and {0} controls".format(*outlook.uploaded)
    aim = f"The target is {describe_aim(study.goal)}."
    if (design := outlook.cheapest) and outlook.assay:
        check = outlook.assay.of(design.patients, design.genes)
        if check.whole_array - check.by_reference_genes > _NOTABLE_ASSAY_LOSS:
            aim += f" {_assay_loss(outlook, design)} More reference genes may narrow that gap."
    if outlook.cheapest and outlook.lost_to_assay:
        aim += " Cheaper designs that meet it lose too much accuracy on a simulated assay."
    if study.dataset.preprocessor.recipe.biological:
        aim += " Any difference between whole samples is taken as biological, as the planner said."
    if outlook.is_forecast:
        return (
            f"This is a forecast from the uploaded {uploaded} for a study of "
            f"{outlook.study_size[0]} per group. {aim}"
        )
    controls, cases = outlook.study_size
    return (
        f"Measured for a study as large as the upload: {cases} cases and {controls} controls. {aim}"
    )
