"""Assumptions as a planner chooses, types and reads them."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

from empd_core.assumptions import Population
from panelplan.errors import InputError
from panelplan.settings import Assumptions
from panelplan.wording import counted, listed

_EXAMPLE = "effect=0.8,genes=20000,informative=50"
_COUNTS, _SHARES = ("genes", "informative"), ("auc", "correlation", "prevalence")
_KEYS = ("preset", "effect", *_COUNTS, *_SHARES)


class Preset(NamedTuple):
    title: str
    description: str
    assumptions: Assumptions


# `python -m benchmarks.presets` fits these to the learning curves of the public cohorts.
PRESETS = {
    "tissue": Preset(
        "Different tissues, or tumour against normal",
        "Some genes differ so plainly that a few patients show them. In 9 public studies, 30 genes "
        "gave a balanced accuracy of 87% to 100%.",
        Assumptions(effect=2.2, informative=30, correlation=0.25),
    ),
    "subtype": Preset(
        "Subtypes of one disease",
        "Histology, lineage, receptor status or a fusion gene: many genes differ, each moderately. "
        "In 10 public studies, 30 genes gave a balanced accuracy of 67% to 99%, and typically 92%.",
        Assumptions(effect=1.1, informative=300, correlation=0.1),
    ),
    "mutation": Preset(
        "A point mutation",
        "A mutation such as one of KRAS or TP53 leaves a faint trace. This rests on only 2 public "
        "studies, in which 30 genes gave a balanced accuracy of 65% and 68%.",
        Assumptions(effect=0.7, informative=300, correlation=0.5),
    ),
    "prognosis": Preset(
        "Prognosis, response, stage or grade",
        "Many genes differ slightly, and tell much the same story. In 13 public studies, 30 genes "
        "gave a balanced accuracy from chance to 83%, and typically 61%.",
        Assumptions(effect=0.5, informative=300, correlation=0.25),
    ),
}
USUAL_PRESET = "prognosis"  # the cautious one


def population_of(assumptions: Assumptions) -> Population:
    genes = assumptions.genes, assumptions.informative, assumptions.correlation
    population = Population(assumptions.effect or 0, *genes)
    return population.with_auc(assumptions.auc) if assumptions.auc else population


def best_auc(population: Population) -> str:
    return "over 0.99" if population.auc >= 0.995 else f"{population.auc:.2f}"


def describe_assumptions(population: Population) -> str:
    """As in "50 of 20,000 genes differ by 0.8 standard deviations"."""
    is_lone = population.informative == 1
    is_correlated = population.correlation and not is_lone
    return (
        f"{population.informative:,} of {counted(population.genes, 'gene')} "
        f"{'differs' if is_lone else 'differ'} by {population.effect:.3g} standard deviations"
        + (f", with a correlation of {population.correlation:g}" if is_correlated else "")
    )


def assumed_changes(text: str) -> dict[str, Any]:
    """What a text such as "auc=0.85,informative=20,prevalence=0.2" changes in a `Plan`."""
    given = _entries(text)
    name = given.pop("preset", None)
    numbers: dict[str, Any] = {key: _number(key, value) for key, value in given.items()}
    changes: dict[str, Any] = {}
    if "prevalence" in numbers:
        changes["goal.prices.prevalence"] = numbers.pop("prevalence")
    if name is None:
        return changes | {"assumptions": Assumptions(**numbers)}
    if name not in PRESETS:
        raise InputError(f"There is no preset {name!r}. Choose from {listed(PRESETS)}.")
    if "auc" in numbers:
        numbers.setdefault("effect", None)
    return changes | {"assumptions": replace(PRESETS[name].assumptions, **numbers)}


def _entries(text: str) -> dict[str, str]:
    entries: dict[str, str] = {}
    # A comma before a digit belongs to its number.
    parts = re.split(r"[,;\s]+(?=[a-z])", re.sub(r"\s*=\s*", "=", text.lower()).strip(" ,;"))
    for part in parts:
        key, equals, value = (f"preset={part}" if part in PRESETS else part).partition("=")
        if not equals:
            raise InputError(
                f"Give the assumptions as in {_EXAMPLE}, or name a preset ({listed(PRESETS)}), "
                f"not {part!r}."
            )
        if key not in _KEYS:
            raise InputError(f"There is no assumption {key!r}. Choose from {listed(_KEYS)}.")
        if key in entries:
            raise InputError(f"The assumptions give {key} twice. Give it once.")
        entries[key] = value
    return entries


def _number(key: str, text: str) -> float:
    is_grouped = key in _COUNTS and re.fullmatch(r"\d{1,3}([,.' ]\d{3})+", text)
    is_percent = key in _SHARES and text.endswith("%")
    digits = re.sub(r"\D", "", text) if is_grouped else text.replace(",", ".")
    try:
        number = float(digits[:-1]) / 100 if is_percent else float(digits)
    except ValueError:
        raise InputError(f"In the assumptions, give {key} as a number, not {text!r}.") from None
    if key in _COUNTS and not number.is_integer():
        raise InputError(f"In the assumptions, give {key} as a whole number, not {text!r}.")
    return int(number) if key in _COUNTS else number
