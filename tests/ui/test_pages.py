import re

import pytest

from panelplan.advice import advise
from panelplan.settings import Goal
from panelplan.study import plan_study
from panelplan.ui import workspace
from panelplan.ui.study import finished_study
from tests.planted import MARKERS
from tests.ui.planner import drop, enter, find, links, load, plan, press, said, settle, space, visit

STUDY_SIZE = "Patients per group in the whole study"


def genes(app):
    return app.dataframe[0].value["gene"].tolist()


def pick_genes(app, count):
    return enter(app, "selectbox", "Genes on the panel", count)


@pytest.mark.parametrize("page", ["tradeoff", "design", "panel", "classifier", "report"])
def test_a_page_without_data_links_to_the_data_page(app, page):
    assert "Go to Data" in links(visit(app, page))


def test_the_panel_page_links_to_the_tradeoff_until_that_has_run(app):
    assert links(visit(load(app), "panel")) == ["Go to Trade-off"]


def test_the_answer_is_the_one_that_a_script_gets(app):
    answer = said(plan(app).success)
    study = plan_study(space(app).dataset, space(app).plan.method)
    assert advise(study).headline in answer
    assert said(visit(app, "design").success) == answer
    assert said(visit(app, "panel").success) == answer
    assert genes(app) == study.panel.markers["gene"].tolist()
    assert set(genes(pick_genes(app, 5))) == set(MARKERS)


def test_without_signal_no_page_recommends_a_design(app):
    plan(app, effect=0)
    for page in ("tradeoff", "design", "panel"):
        assert "cannot tell" in said(visit(app, page).warning)
        assert not app.success
    assert not app.dataframe
    assert "may well be noise" in said(pick_genes(app, 5).warning)


def test_a_changed_price_or_target_recomputes_nothing(app, monkeypatch):
    before = said(visit(plan(app), "design").markdown)
    monkeypatch.setattr(workspace, "Job", lambda *_: pytest.fail("a job was started"))
    enter(app, "number_input", "One genome-wide profile", 1000)
    costs = (re.search(r"wide costs ([\d,]+) in all", t) for t in (before, said(app.markdown)))
    old, new = (int(cost[1].replace(",", "")) for cost in costs)
    assert new - old == 24 * (1000 - 400)
    enter(app, "number_input", "Target (%)", 80)
    assert "The target is 80% of the balanced accuracy" in said(visit(app, "tradeoff").caption)


@pytest.mark.parametrize(("sizes", "cause"), [("500", "500"), ("five", "not 'five'")])
def test_an_impossible_grid_is_refused_and_keeps_the_data(app, sizes, cause):
    answer, dataset = said(plan(app).success), space(app).dataset
    find(app.text_input, "Patients per group to try").set_value(sizes)
    assert cause in said(settle(press(app, "Apply")).error)
    assert space(app).dataset is dataset
    find(app.text_input, "Patients per group to try").set_value("")
    assert said(settle(press(app, "Apply")).success) == answer


def test_forced_and_ruled_out_genes_change_the_panel(app):
    pick_genes(visit(plan(app), "panel"), 5)
    find(app.text_area, "Force in").set_value("g0200")
    find(app.text_area, "Rule out").set_value(MARKERS[0])
    assert set(genes(settle(press(app, "Apply the rules")))) == {"g0200", *MARKERS[1:]}

    find(app.text_area, "Force in").set_value("no-such-gene")
    assert "no-such-gene" in said(settle(press(app, "Apply the rules")).error)
    assert "g0200" in genes(app)


def test_the_headline_follows_the_forecast_when_the_study_is_larger(app):
    assert "expect" in said(visit(plan(app), "design").success)
    enter(app, "number_input", STUDY_SIZE, 60)
    headline = advise(
        plan_study(space(app).dataset, space(app).plan.method, Goal(study_size=60))
    ).headline
    assert "is forecast to" in headline
    assert headline in said(app.success)
    assert headline in said(visit(app, "tradeoff").success)
    assert not find(app.toggle, "Show what was measured on the upload").value


def test_other_groups_show_no_earlier_results_and_the_old_ones_bring_all_back(app):
    answer = said(pick_genes(visit(plan(app), "panel"), 5).success)
    before = space(app).plan
    assert before.design.genes == 5
    assert not visit(press(visit(app, "data"), "Swap cases"), "tradeoff").success
    assert said(visit(press(visit(app, "data"), "Swap cases"), "panel").success) == answer
    assert (space(app).plan.design, space(app).plan.method) == (before.design, before.method)


def test_swapped_groups_and_added_symbols_keep_size_rules_and_scenarios(app):
    rules = {"method.genes.forced": ("g0200",), "method.genes.excluded": (MARKERS[0],)}
    space(plan(app)).edit({"goal.study_size": 30, **rules})
    before = space(press(visit(app, "design", "Scenarios"), "Keep this scenario")).plan
    press(press(visit(app, "data"), "Swap cases"), "Swap cases")
    symbols = "ID,Gene Symbol\n" + "".join(f"g{i:04},SYM{i}\n" for i in range(300))
    now = space(drop(app, "Annotation", "symbols.csv", symbols.encode())).plan
    assert (now.goal, now.method, now.scenarios) == (before.goal, before.method, (before.goal,))
    settle(press(visit(app, "tradeoff"), "Find the trade-off"))
    markers = visit(app, "panel").dataframe[0].value["symbol"].tolist()
    assert "SYM200" in markers and "SYM0" not in markers


def test_a_typed_sensitivity_outlasts_a_change_of_tab_and_reaches_the_answer(app):
    tab = "Validation and cross-check"
    enter(visit(plan(app), "design", tab), "number_input", "Expected sensitivity", 70)
    visit(visit(app, "design", "Cost"), "design", tab)
    assert find(app.number_input, "Expected sensitivity").value == 70
    sizes = advise(finished_study(space(app))).other_sizes
    assert sizes.inputs.sensitivity == 0.7
    assert sizes.validation_text in said(app.markdown)


def test_clearing_forgets_data_choices_and_results(app):
    press(plan(app), "Clear it now")
    assert space(app) == workspace.Workspace()
    assert "Go to Data" in links(visit(app, "tradeoff"))
