"""What the test is for, the study's size, and the designs to pick from."""

from panelplan.advice import advise
from panelplan.settings import Design
from panelplan.study.sizing import is_sized
from panelplan.ui.study import finished_study
from tests.ui.planner import enter, find, load, plan, press, said, space, visit

USE, SIZING, LEAST = "What the test is for", "Size of the whole study", "Least useful specificity"


def goal(app):
    return space(app).plan.goal


def test_the_size_is_found_only_while_a_fixed_target_stands_and_none_was_typed(app):
    enter(visit(load(app), "design"), "selectbox", USE, "rule out")
    assert (goal(app).sensitivity, goal(app).study_size) == (0.9, None)
    assert goal(enter(app, "number_input", LEAST, 40)).study_size == "auto"
    swapped = goal(enter(app, "selectbox", USE, "rule in"))
    assert (swapped.sensitivity, swapped.specificity, swapped.study_size) == (0.4, 0.9, "auto")
    assert goal(enter(app, "selectbox", USE, "balanced")).study_size is None
    assert goal(enter(app, "selectbox", "Kind of target", True)).study_size == "auto"

    enter(app, "selectbox", SIZING, "by class")
    assert "fewer than the 12 uploaded" in said(enter(app, "number_input", "Cases in", 5).error)
    enter(app, "number_input", "Cases in", 45)
    typed = goal(enter(app, "selectbox", USE, "rule out"))
    assert (typed.cases, typed.controls, typed.study_size) == (45, 12, None)
    assert not is_sized(goal(enter(app, "selectbox", SIZING, "uploaded")))


def test_the_rates_come_back_as_typed_after_every_other_use(app):
    enter(visit(load(app), "design"), "selectbox", USE, "rule out")
    typed = goal(enter(app, "number_input", LEAST, 95))
    for use in ("rule in", "balanced", "rule in"):
        enter(app, "selectbox", USE, use)
    assert (goal(app).specificity, goal(app).sensitivity) == (0.9, 0.95)
    assert goal(enter(app, "selectbox", USE, "rule out")) == typed


def test_a_forecast_plan_says_what_each_page_shows(app):
    space(plan(app)).edit({"goal.study_size": 40, "design": Design(40, 5), "beside_paper": True})
    assert find(visit(app, "tradeoff").toggle, "Show what was measured").value
    assert "is provisional" in said(visit(app, "report").warning)
    assert "no validation patients" in said(visit(app, "model", "Validate a model").warning)
    visit(app, "data")
    assert find(visit(app, "model").radio, "Model to validate")  # the tab that was left open

    space(app).edit({"goal.study_size": 20})
    assert find(visit(app, "design").button, "Drop my pick")


def test_each_of_the_designs_can_be_picked_and_the_papers_method_drawn(app):
    visit(plan(app, effect=0.7), "design", "In the clinic")
    answer = advise(finished_study(space(app)))
    assert [metric.value for metric in app.metric] == [text for _, text in answer.use.figures]
    other = next(choice for choice in answer.choices[::-1] if choice.design != answer.design)
    assert space(press(app, f"Pick the {other.name}")).plan.design == other.design
    assert space(press(app, "Back to the recommended")).plan.design is None

    enter(visit(app, "tradeoff"), "toggle", "Draw the paper's t and SVM", True)
    assert "The paper's t and SVM" in app.get("plotly_chart")[0].proto.spec
    find(app.button, "Plan with the paper's").click().run()
    method = space(app).plan.method
    assert (method.statistic, method.classifier, method.protocol) == ("t", "svm", "study")


def test_a_pilot_without_signal_is_not_taken_for_no_pilot(app):
    visit(plan(app, effect=0, n_genes=150), "design")
    assert find(app.number_input, "Genes measured").value == 150
    assert "This study gives no model" in said(visit(app, "model").info)
