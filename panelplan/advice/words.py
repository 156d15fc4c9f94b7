"""Phrases that the answer, the pages and the report share."""

from typing import NamedTuple

from panelplan.settings import PRICE_NAMES, Design, Goal
from panelplan.study import PlannedStudy, Study
from panelplan.study.designs import DesignTable
from panelplan.study.performance import Basis
from panelplan.wording import counted


class BasisWords(NamedTuple):
    """How figures of one basis are spoken of. `{}` stands for the study's source."""

    title: str
    expect: str
    evidence: str
    other_cure: str = ""  # where no size of study will do
    why_no_larger: str = ""


BASES: dict[Basis, BasisWords] = {
    "measured": BasisWords(
        "Measured by cross-validation", "expect the test to", "On {}, repeated cross-validation"
    ),
    "forecast": BasisWords(
        "Forecast, not measured",
        "the test is forecast to",
        "From {}, the forecast",
        ", or profile more patients to narrow the forecast",
        " The forecast was not tested further from a pilot of this size.",
    ),
    "assumed": BasisWords(
        "Assumed, not measured",
        "if the assumptions hold, expect the test to",
        "Under {}, simulation",
    ),
}


def exact_percent(share: float) -> str:
    """For a share that was typed, which must print as it was: 2.5% is not 2%."""
    return f"{100 * share:g}%"


def describe_chance(chance: float) -> str:
    """Nothing about a study that has yet to be run is certain."""
    return "over 99%" if chance >= 0.995 else "under 1%" if chance < 0.005 else f"{chance:.0%}"


def describe_aim(table: DesignTable) -> str:
    return f"{table.target}, with {exact_percent(table.goal.assurance)} assurance"


def describe_design(design: Design) -> str:
    """As it is picked. `PlannedStudy.describe` counts each class, with those already profiled."""
    return f"{design.patients} patients per group and {counted(design.genes, 'gene')}"


def describe_more(study: PlannedStudy, more: tuple[int, ...]) -> str:
    """As in "9 more cases". A class that lacks nobody is not named."""
    if study.is_paired and len(set(more)) == 1:
        return counted(more[0], "more pair")
    by_role = reversed(study.endpoint.by_role(more).items())
    return " and ".join(counted(number, f"more {role}") for role, number in by_role if number)


def describe_prices(goal: Goal) -> str:
    left = len(goal.placeholders)
    if left == len(PRICE_NAMES):
        return "placeholder prices"
    if left == 0:
        return "the given prices"
    return f"{counted(len(PRICE_NAMES) - left, 'given price')} and {counted(left, 'placeholder')}"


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
