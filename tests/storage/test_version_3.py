"""Every release must open these files, whole. Do not save them again, or change the figures."""

import json
from pathlib import Path

import pytest
from pytest import approx

from panelplan import loading
from panelplan.advice import advise
from panelplan.errors import InputError
from panelplan.settings import Assumptions, Design, Goal
from panelplan.storage import open_plan, open_study, save_plan
from panelplan.study import is_cached
from tests.storage.test_study_file import members_of

FROM_A_PILOT = Path(__file__).with_name("version-3.panelplan").read_bytes()
ASSUMED = Path(__file__).with_name("version-3-assumed.panelplan").read_bytes()


def test_the_plan():
    plan = open_plan(FROM_A_PILOT).plan
    goal, validation = plan.goal, plan.model.validation
    assert (goal.study_size, goal.cases, goal.controls) == ("auto", None, 40)
    assert (goal.purpose, goal.sensitivity, goal.specificity) == ("rule out", 0.9, 0.7)
    assert (goal.question, goal.failed_assays) == ("diagnosis", 0.1)
    assert plan.scenarios == (Goal(cases=20, controls=50, external=True),)
    assert (plan.validation.lowest_sensitivity, plan.validation.power) == (0.72, 0.9)
    assert (plan.kept_assumptions, plan.beside_paper) == (Assumptions(auc=0.9), True)
    assert (validation.files.expression[0].name, validation.shared_ids) == ("assayC.csv", "new")
    assert plan.classifier.fitted and not plan.classifier.settings.paper


def test_the_results_are_there_without_measuring_or_training(monkeypatch):
    monkeypatch.setattr("empd_core.forecast", None)
    monkeypatch.setattr("empd_core.tradeoff", None)
    monkeypatch.setattr("panelplan.classification.train_final", None)
    saved = open_plan(FROM_A_PILOT)
    plan, study, answer = saved.plan, saved.study, advise(saved.study)
    assert is_cached(study.dataset, plan.method, plan.goal, saved.cached, beside_paper=True)
    assert (answer.study, answer.design) == ({"normal": 40, "tumour": 11}, Design(11, 5))
    assert answer.expected["specificity"] == approx(0.97149377)
    assert study.evaluation.signal.bar == 0.02
    assert study.paper_tradeoff.reference == approx([0.89015152, 0.95770202, 1])
    assert study.panel.markers.gene.tolist() == [f"{n}_at" for n in (1000, 1007, 1004, 1011, 1005)]
    final = loading.final_model(plan, study, saved.cached)
    assert (final.model.threshold, final.rate) == (approx(0.13069846), "specificity")
    assert (final.tested.sensitivity, final.tested.specificity) == (0.9, 1)


def test_a_plan_from_assumptions_keeps_its_simulations():
    cohort, study = open_study(ASSUMED)
    assert cohort is None and study.assumptions == Assumptions(0.9, None, 2000, 20, 0.1)
    answer = advise(study)
    assert (answer.study, answer.design) == ({"control": 29, "case": 29}, Design(29, 20))
    assert answer.expected["accuracy"] == approx(0.8210882)
    with pytest.raises(InputError, match="from assumptions"):
        open_plan(ASSUMED).require_study()


@pytest.mark.parametrize("content", [FROM_A_PILOT, ASSUMED], ids=["pilot", "assumed"])
def test_todays_classes_still_spell_out_this_format(content):
    """A field that was added, renamed or removed needs a new format version."""
    saved = open_plan(content)
    again = members_of(save_plan(saved.plan, saved.study, saved.cached))
    assert json.loads(again["study.json"]) == json.loads(members_of(content)["study.json"])
