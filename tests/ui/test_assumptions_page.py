import pytest

from panelplan.study.assumptions import PRESETS, population_of
from panelplan.ui.study import finished_study
from tests.ui.planner import enter, in_use, links, load, press, reopen, said, space, visit


@pytest.fixture
def assuming(app):
    return press(app, "Start from assumptions")


def test_a_preset_fills_the_boxes_and_an_auc_can_stand_for_the_effect(assuming):
    preset = PRESETS["prognosis"]
    enter(assuming, "selectbox", "Start from a question", preset.title)
    assert space(assuming).plan.assumptions == preset.assumptions
    assert preset.description in said(assuming.caption)
    enter(assuming, "selectbox", "Give the strength as", "auc")
    effect = population_of(space(assuming).plan.assumptions).effect
    assert effect == pytest.approx(preset.assumptions.effect, abs=0.001)
    enter(assuming, "number_input", "Genes measured", 5)
    assert "informative genes among 5" in said(assuming.error)


def test_nothing_is_lost_between_assumptions_and_a_pilot(assuming):
    enter(assuming, "number_input", "Informative genes", 7)
    pilot = in_use(load(assuming))
    assert pilot and space(assuming).plan.assumptions is None
    press(assuming, "Start from assumptions")
    assert (in_use(assuming), space(assuming).plan.assumptions.informative) == (None, 7)
    assert in_use(press(assuming, "Plan from the pilot again")) is pilot
    assert space(press(assuming, "Undo")).plan.assumptions.informative == 7


def test_the_plan_is_saved_whole_and_pages_that_need_data_say_so(assuming):
    space(assuming).edit({"method.panel_sizes": (5, 20)})
    answer = said(visit(assuming, "tradeoff").success)
    assert "if the assumptions hold" in answer
    for page in ("panel", "classifier", "model"):
        assert "needs patients' data" in said(visit(assuming, page).info)
        assert "Go to Data" in links(assuming)
    assert finished_study(space(reopen(assuming)))
    assert said(visit(assuming, "tradeoff").success) == answer


def test_an_upload_can_be_marked_as_someone_elses(app):
    enter(load(app), "checkbox", "The upload is someone else's data", True)
    assert space(app).plan.goal.external
