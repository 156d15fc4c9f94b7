from dataclasses import replace

import pytest

from panelplan import Goal, InputError, Method, advise
from panelplan.advice.scenarios import compare_scenarios
from panelplan.settings import Assumptions, Design
from panelplan.study import assumed
from panelplan.study.assumed import plan_from_assumptions
from panelplan.study.assumptions import PRESETS, assumed_changes, population_of

ASSUMED = Assumptions(effect=0.8, genes=2000, informative=20)
METHOD = Method(panel_sizes=(5, 20))
FIXED = Goal(target=0.85, absolute=True)


@pytest.fixture(scope="module")
def study():
    return plan_from_assumptions(ASSUMED, METHOD, FIXED)


@pytest.mark.parametrize(
    "text",
    [
        "effect=0.8,genes=2000,informative=20",
        " Effect = 0,8; genes = 2,000; informative = 20; ",
        "informative=20 genes=2.000 effect=.8 correlation=0%",
        "effect=0.8, genes=2e3, informative=20.0",
    ],
)
def test_assumptions_are_read_as_people_type_them(text):
    assert assumed_changes(text) == {"assumptions": ASSUMED}


def test_a_preset_can_be_changed_and_the_prevalence_goes_to_the_goal():
    preset = PRESETS["prognosis"].assumptions
    assert assumed_changes("prognosis") == {"assumptions": preset}
    assert assumed_changes("preset=prognosis,auc=0.8,prevalence=15%") == {
        "assumptions": replace(preset, effect=None, auc=0.8),
        "goal.prices.prevalence": 0.15,
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "Give the assumptions as in"),
        ("0.8", "Give the assumptions as in"),
        ("genes=500", "Assume an effect"),
        ("effekt=0.8", "no assumption 'effekt'"),
        ("preset=easy", "no preset 'easy'"),
        ("effect=0.8,auc=0.9", "not both"),
        ("effect=0.8,effect=1", "effect twice"),
        ("effect=large", "effect as a number"),
        ("effect=nan", "Give an effect"),
        ("effect=-1", "Give an effect"),
        ("auc=85", "AUC above 0.5 and below 1"),
        ("effect=1,genes=inf", "whole number"),
        ("effect=1,informative=2.5", "whole number"),
        ("effect=1,genes=30", "50 informative genes among 30"),
        ("effect=1,correlation=1", "Give a correlation"),
    ],
)
def test_a_refusal_names_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        assumed_changes(text)


def test_an_auc_stands_for_an_effect():
    # Four independent genes of 0.5 separate the classes by 1, which is an AUC of 0.76025.
    assert population_of(Assumptions(auc=0.76025, informative=4)).effect == pytest.approx(0.5, 1e-4)


def test_the_answer_is_marked_as_assumed_and_names_no_genes(study):
    answer = advise(study)
    assert (answer.verdict, answer.basis, study.panel) == ("design", "assumed", None)
    assert answer.to_profile == answer.discovery
    assert answer.assurance >= 0.8 and answer.spent == 0
    said = " ".join(answer.summary).lower()
    assert "20 of 2,000 genes differ by 0.8" in said and "lock the panel" not in said


def test_the_size_that_is_found_is_the_smallest(study):
    smaller = replace(study, goal=replace(FIXED, study_size=min(study.size) - 1))
    assert advise(smaller).verdict == "not_reached"


def test_a_weaker_scenario_gives_less_and_needs_more(study):
    comparison = compare_scenarios(study)
    hopeful, likely, poor = comparison.scenarios
    assert [each.population.effect for each in comparison.scenarios] == pytest.approx([1, 0.8, 0.6])
    assert likely.expected == advise(study).expected
    assert hopeful.assurance > likely.assurance > poor.assurance
    assert hopeful.answer.study["case"] < study.size[1] < poor.answer.study["case"]
    assert f"a study of {poor.answer.study['case']} cases" in comparison.text


def test_an_accuracy_beyond_the_best_possible_test_is_not_promised(study):
    answer = advise(replace(study, goal=Goal(target=0.97, absolute=True)))
    assert (answer.verdict, answer.cause) == ("not_reached", "size")
    assert answer.best == pytest.approx(0.963, abs=0.005)  # the normal score 0.8 * sqrt(20) / 2


def test_another_goal_simulates_nothing(study, monkeypatch):
    monkeypatch.delattr(assumed, "simulate")
    goal = Goal(cases=45, controls=255, sensitivity=0.9, specificity=0.4)
    again = plan_from_assumptions(ASSUMED, METHOD, goal, cache=study.cache_entries())
    assert advise(again).study == {"control": 255, "case": 45}
    assert advise(replace(again, goal=Goal(cases=20, controls=5000))).design
    with pytest.raises(InputError, match="7 genes was not evaluated"):
        plan_from_assumptions(ASSUMED, METHOD, design=Design(10, 7), cache=study.cache_entries())
