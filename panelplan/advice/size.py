"""Why the whole study has its size, and whether a larger one would cost less."""

import numpy as np

from panelplan.advice.expectation import printed_figures
from panelplan.advice.words import BASES, exact_percent
from panelplan.study import PlannedStudy
from panelplan.study.sizing import SMALLEST_STUDY, Sizing, given_size, is_sized

_LARGER = (1.1, 1.25, 1.5, 2, 3)  # multiples of the smallest study
_WORTH_SAYING = 0.03  # of the cost


def describe_total(study: PlannedStudy) -> str:
    """Where the size of the whole study came from."""
    if study.finds_size and study.sizing:
        return _found(study, study.sizing) if study.sizing.smallest else _not_found(study)
    sizing, planned = study.sizing, study.describe_size(study.size)
    if not is_sized(study.goal):
        return f"No size was given for the study, so it is taken to be the upload's: {planned}."
    given = f"The study's size, {planned}, was set by the planner."
    if not sizing or study.target.is_relative:
        return given
    if sizing.smallest:
        smallest = study.describe_size(sizing.smallest)
        alike = " in that proportion" * bool(study.goal.cases or study.goal.controls)
        return f"{given} The smallest{alike} that meets the target has {smallest}."
    return f"{given} No study of up to {study.describe_size(sizing.largest)} meets the target."


def _not_found(study: PlannedStudy) -> str:
    table = study.designs
    said = f"No study of up to {study.describe_size(study.size)} meets the target."
    said += BASES[table.basis].why_no_larger
    if table.best is None:
        return said
    printed = printed_figures(table, table.best)
    gives = f"a balanced accuracy of {printed['accuracy']}"
    if table.target.is_clinical:
        gives = (
            f"a sensitivity of {printed['sensitivity']} and a specificity of "
            f"{printed['specificity']}"
        )
    within = "" if table.goal.budget is None else " within the budget"
    return f"{said} At that size the best design{within} gives {gives}."


def _found(study: PlannedStudy, sizing: Sizing) -> str:
    planned, target = study.describe_size(study.size), study.target
    also = ""
    if target.is_relative:
        also = (
            f" and can reach {exact_percent(target.level)} of the {sizing.accuracy[-1]:.0%} "
            f"balanced accuracy of a study of {study.describe_size(sizing.largest)}"
        )
    if study.size == study.profiled:
        return (
            f"A study of just the uploaded {planned} meets the target{also}, so development needs "
            "no more patients."
        )
    said = f"A study of {planned} is the smallest that meets the target{also}"
    if study.goal.budget is not None and study.designs.recommended:
        said += " within the budget"
    if study.size == tuple(sizing.sizes[0]):
        said += f", as none of under {SMALLEST_STUDY} patients per group is considered"
    if study.design and study.designs.discovery(study.design) == study.size:
        return f"{said}. It has no patient to spare, so all of them help to choose the genes."
    return f"{said}."


def describe_cheaper(study: PlannedStudy) -> str | None:
    """More patients on the panel can stand in for some genome-wide profiles, which cost more."""
    table = study.designs
    if not (study.finds_size and table.recommended):
        return None
    if table.discovery(table.recommended) == study.profiled:
        return None
    if not study.resizes_at_once:
        return (
            "The smallest study is not always the cheapest. Where profiles are dear, compare a "
            "larger one, which may need fewer of them."
        )
    assert study.sizing is not None
    smallest = study.sizing.per_class[study.sizing.sizes.tolist().index(list(study.size))]
    steps = np.unique(np.minimum(np.ceil(smallest * np.array(_LARGER)), study.largest_study))
    larger = [study.designs_at(given_size(study.goal, study.uploaded, int(n))) for n in steps]
    offers = [(each, design) for each in larger if (design := each.recommended)]
    if not offers:
        return None
    other, design = min(offers, key=lambda offer: offer[0].of(offer[1]).cost)
    cost, instead = round(table.of(table.recommended).cost), round(other.of(design).cost)
    if instead > (1 - _WORTH_SAYING) * cost:
        return None
    return (
        f"The smallest study is not the cheapest. One of {study.describe_size(other.study_size)}, "
        f"with {study.describe_size(other.discovery(design))} in discovery and a {design.genes}-"
        f"gene panel, meets the target for {instead:,}, which is {cost - instead:,} less. To plan "
        "it, give that as the study's size."
    )
