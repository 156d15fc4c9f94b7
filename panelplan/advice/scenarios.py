"""A plan from assumptions, should the genes be stronger or weaker than was assumed."""

from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd

from empd_core.assumptions import Population
from panelplan.advice.answer import Answer, advise
from panelplan.advice.costs import design_figures
from panelplan.advice.words import describe_chance
from panelplan.study.assumed import SCENARIOS, AssumedStudy
from panelplan.study.assumptions import best_auc
from panelplan.wording import counted

_OF_THE_PLAN = ("Sensitivity", "Specificity", "Balanced accuracy")


@dataclass(frozen=True)
class Scenario:
    """One effect size: what the plan gives under it, and what it would need for itself.

    Attributes
    ----------
    answer : Answer
        For the same goal, had this scenario been assumed.
    expected, assurance
        Of the design in force, in the study that was planned. None if there is no design.
    figures : dict
        Its column of the table.
    """

    name: str
    population: Population
    answer: Answer
    expected: dict[str, float] | None
    assurance: float | None
    figures: dict[str, str]

    def as_json(self) -> dict[str, Any]:
        answer, design = self.answer, self.answer.design if self.answer.recommends else None
        needs = design and {
            "genes": design.genes,
            "discovery": answer.discovery,
            "study": answer.study,
            "expected": answer.expected,
            "cost": answer.cost,
        }
        return {
            "effect": self.population.effect,
            "best_auc": self.population.auc,
            "expected": self.expected,
            "assurance": self.assurance,
            "verdict": answer.verdict,
            "needs": needs,
        }


@dataclass(frozen=True)
class ScenarioComparison:
    scenarios: tuple[Scenario, ...]
    text: str

    @property
    def table(self) -> pd.DataFrame:
        columns = {each.name.capitalize(): each.figures for each in self.scenarios}
        return pd.DataFrame(columns).rename_axis("Scenario").reset_index()

    def as_json(self) -> dict[str, Any]:
        return {each.name: each.as_json() for each in self.scenarios}


_COMPARISONS: WeakKeyDictionary[AssumedStudy, ScenarioComparison] = WeakKeyDictionary()


def compare_scenarios(study: AssumedStudy) -> ScenarioComparison:
    """The hopeful, the likely and the poor scenario side by side."""
    if study not in _COMPARISONS:
        scenarios = {name: _scenario(study, name) for name in SCENARIOS}
        text = _describe(study, scenarios["hopeful"], scenarios["poor"])
        _COMPARISONS[study] = ScenarioComparison(tuple(scenarios.values()), text)
    return _COMPARISONS[study]


def _scenario(study: AssumedStudy, name: str) -> Scenario:
    own = study.under(name)
    population, answer = own.population, advise(own)
    figures = {
        "Effect, in standard deviations": f"{population.effect:.3g}",
        "AUC of the best possible test": best_auc(population),
    }
    expected = assurance = None
    if design := study.design:
        controls, cases = study.size
        planned = replace(own, goal=replace(own.goal, controls=controls, cases=cases))
        expected = planned.designs.expected(design)
        assurance = float(planned.designs.of(design).assurance)
        printed = design_figures(planned, design)
        # A weaker test lowers its own bar, so a relative target's chance would reassure falsely.
        labels = _OF_THE_PLAN if study.target.is_relative else (*_OF_THE_PLAN, "Assurance")
        figures |= {f"This plan's {label.lower()}": printed[label] for label in labels}
    needs = dict(answer.figures) if answer.recommends else {}
    for label, row in (
        ("Whole study", "Whole study needed" if study.finds_size else "Whole study"),
        ("Discovery", "Discovery needed"),
        ("Genes on the panel", "Genes needed"),
        ("Balanced accuracy", "Balanced accuracy then"),
        ("Cost", "Cost then"),
    ):
        figures[row] = needs.get(label, "No design will do" if label == "Discovery" else "")
    return Scenario(name, population, answer, expected, assurance, figures)


def _describe(study: AssumedStudy, hopeful: Scenario, poor: Scenario) -> str:
    said = [
        "These figures are for the likely scenario, which is the assumptions as given. In the "
        f"hopeful one each gene's effect is {SCENARIOS['hopeful'] - 1:.0%} larger, and in the "
        f"poor one {1 - SCENARIOS['poor']:.0%} smaller."
    ]
    if hopeful.expected and poor.expected and poor.assurance is not None:
        chance = f", where its chance of meeting the target is {describe_chance(poor.assurance)}"
        said.append(
            f"The same design gives {hopeful.expected['accuracy']:.0%} balanced accuracy in the "
            f"hopeful scenario and {poor.expected['accuracy']:.0%} in the poor one"
            f"{'' if study.target.is_relative else chance}."
        )
    need = poor if study.designs.recommended else hopeful
    answer = need.answer
    if answer.recommends and answer.design and answer.discovery and answer.expected:
        whole, discovery = (
            study.describe_size(tuple(sizes.values())) for sizes in (answer.study, answer.discovery)
        )
        size = f"a study of {whole}, with " * study.finds_size
        said.append(
            f"The {need.name} scenario would need {size}{discovery} in discovery and "
            f"{counted(answer.design.genes, 'gene')}, for {answer.expected['accuracy']:.0%}."
        )
    else:
        said.append(f"No design meets the target in the {need.name} scenario.")
    return " ".join(said)
