"""Whether a sound design is in force, in the answer's first sentences."""

from typing import Literal, NamedTuple

import numpy as np

from panelplan.advice.expectation import describe_rates
from panelplan.advice.words import BASES, describe_aim, describe_chance, describe_more
from panelplan.settings import Design
from panelplan.study import PlannedStudy
from panelplan.study.designs import NEAR_BEST, USEFUL_ACCURACY, DesignTable
from panelplan.study.sizing import is_sized
from panelplan.wording import counted

Cause = Literal[
    "technical", "no_evidence", "too_weak", "target", "size", "assay", "platform", "budget"
]
Origin = Literal["recommended", "picked", "closest"]

NEAR = f"within {100 * NEAR_BEST:g} points"
_FIRST_PILOT = 12  # per class; the forecast from fewer is wide


class Finding(NamedTuple):
    cause: Cause | None  # why no sound design is in force, if none is
    headline: str
    next_step: str


def origin_of(study: PlannedStudy) -> Origin:
    if study.design == study.designs.recommended:
        return "recommended"
    return "picked" if study.design == study.chosen else "closest"


def to_profile(study: PlannedStudy, design: Design) -> tuple[int, ...]:
    """Where the study has no size of its own, the upload has given its panel."""
    held = np.multiply(study.uploaded, not study.goal.external)
    return tuple(np.maximum(study.designs.discovery(design) - held, 0).tolist())


def find(study: PlannedStudy) -> Finding:
    """Of a study with signal."""
    table, design = study.designs, study.design
    if design is None or origin_of(study) == "closest":
        return _not_reached(study)
    headline = f"{_what_to_do(study, design)}: {describe_rates(table, design)}."
    if design == table.recommended:
        return Finding(None, headline, _next_step(study, design))
    other = "No design is recommended."
    if best := table.recommended:
        other = f"The recommended design is {_with_accuracy(study, best)} for {_cost(table, best)}."
    if faults := _faults(table, design):
        return Finding(
            next(iter(faults)),
            f"The picked design, of {study.describe(design)}, is not recommended: "
            f"{describe_rates(table, design)}.",
            " ".join([*faults.values(), other]),
        )
    step = _next_step(study, design)
    return Finding(None, headline, f"This design was picked, and meets the target. {step} {other}")


def _what_to_do(study: PlannedStudy, design: Design) -> str:
    discovery, genes = study.designs.discovery(design), counted(design.genes, "gene")
    whom = study.describe_size(discovery)
    if discovery == study.profiled:
        return f"Carry {genes} on the panel, chosen on the {whom} already profiled"
    carry = f"genome-wide and carry {genes} on the panel"
    if not study.finds_size:
        return f"Profile {whom} {carry}"
    whom = "everyone" if discovery == study.size else whom
    return f"In a study of {study.describe_size(study.size)}, profile {whom} {carry}"


def _with_accuracy(study: PlannedStudy, design: Design) -> str:
    expected, target = study.designs.expected(design), study.target
    name = target.metric if target.is_clinical else "accuracy"
    measure = name if target.is_clinical else "balanced accuracy"
    return f"{study.describe(design)}, with {expected[name]:.0%} {measure}"


def _cost(table: DesignTable, design: Design) -> str:
    return f"{table.of(design).cost:,.0f}"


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
        faults["assay"] = assay_loss(table, design)
    if not table.meets_target(design):
        faults["target"] = f"It does not reliably meet the target of {table.target}."
    return faults


def _next_step(study: PlannedStudy, design: Design) -> str:
    table, more = study.designs, to_profile(study, design)
    profiling = f"{sum(more) * study.goal.prices.profile:,.0f}"
    if study.goal.external or not any(study.uploaded):
        pilot = tuple(min(patients, _FIRST_PILOT) for patients in more)
        first = "them" if pilot == more else f"the first {study.describe_size(pilot)} as a pilot"
        return (
            f"Discovery takes {study.describe_size(more)} of your own, at a cost of {profiling} "
            f"for the profiles. Profile {first}, and plan again from those data before choosing "
            "the genes."
        )
    if not is_sized(study.goal):
        return (
            "This holds only for a new study as large as the upload. A larger study needs a larger "
            "discovery, and must be planned at its own size before the panel is locked."
        )
    if not any(more):
        return "Lock the panel now: the patients already profiled are enough."
    step = (
        f"Profile {describe_more(study, more)}, at a cost of {profiling} for the profiles, before "
        "locking the panel."
    )
    designs = Design(table.fewest_patients, design.genes), design
    figures = {
        "balanced accuracy": [f"{table.expected(each)['accuracy']:.0%}" for each in designs],
        "the chance of meeting the target": [
            describe_chance(table.of(each).assurance) for each in designs
        ],
    }
    gains = [f"{name} from {now} to {then}" for name, (now, then) in figures.items() if now != then]
    return f"{step} That takes {', and '.join(gains)}." if gains else step


def _not_reached(study: PlannedStudy) -> Finding:
    table, closest = study.designs, ""
    if best := table.best:
        within = "" if table.goal.budget is None else " within the budget"
        closest, row = f"The most accurate{within} is {_with_accuracy(study, best)}", table.of(best)
        if row.assurance < table.goal.assurance:
            closest += f", and its chance of meeting the target is {describe_chance(row.assurance)}"
        closest += ". "
    aim, weak = describe_aim(table), table.economical
    if weak:
        aim += f", and is also {NEAR} of the best"
        closest += (
            f"The cheapest that meets the target is {_with_accuracy(study, weak)}, but a weak "
            "panel meets a relative target more easily. "
        )
    if dear := table.without_budget.recommended:
        dear = table.without_budget.economical if not table.target.is_relative else dear
        assert dear is not None
        spent = f", of which {table.spent:,.0f} is already spent" * bool(table.spent)
        return Finding(
            "budget",
            f"No design within the budget of {table.goal.budget:,.0f} reaches {aim}, so none is "
            "recommended.",
            f"{closest}The aim is met by {study.describe(dear)}, for {_cost(table, dear)}{spent}. "
            "Raise the budget, or lower the target.",
        )
    if not weak and (lost := table.lost_to_assay):
        return Finding(
            "assay",
            "No design is recommended: the signal does not survive on a targeted assay.",
            f"{assay_loss(table, lost)} The classes may differ in all genes at once, which "
            "reference genes remove, or by less than an assay's noise. Check how the samples were "
            "handled, or try more reference genes. If the lab will normalise in another way, set "
            "the reference genes to 0.",
        )
    headline = f"No design reaches {aim}, so none is recommended."
    if table.options.empty:
        step = "Every panel is over the platform's gene limit. Try smaller panels."
        return Finding("platform", headline, step)
    if table.front.empty:
        step = "No panel keeps its accuracy on a simulated targeted assay either."
        return Finding("assay", headline, step)
    closest = closest or "No design is within the budget either. "
    if study.finds_size:
        return Finding(
            "size",
            f"No study of up to {study.describe_size(study.size)} reaches {aim}.",
            f"{closest}Lower the target or the assurance{BASES[table.basis].other_cure}.",
        )
    if table.front.accuracy.max() < USEFUL_ACCURACY:
        headline = "The classes differ, but too little for a useful test: no design is recommended."
    step = "Lower the target or the assurance, or plan a larger study."
    return Finding("target", headline, closest + step)


def assay_loss(table: DesignTable, design: Design) -> str:
    assert table.assay is not None
    check = table.assay.of(design.patients, design.genes)
    return (
        f"On a simulated assay, normalised by its reference genes, a panel of "
        f"{counted(design.genes, 'gene')} reaches {check.by_reference_genes:.0%} accuracy, against "
        f"{check.whole_array:.0%} on the whole array."
    )
