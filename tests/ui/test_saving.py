from pathlib import Path

import pytest

from panelplan.advice import advise
from panelplan.dataset import prepare
from panelplan.settings import Method
from panelplan.storage import open_study, save_study
from panelplan.study import planning
from tests.planted import measured
from tests.ui.planner import (
    EXPRESSION,
    drop,
    enter,
    find,
    in_use,
    load,
    plan,
    press,
    reopen,
    said,
    space,
    upload,
    visit,
)

VERSION_1 = (Path(__file__).parents[1] / "storage" / "version-1.panelplan").read_bytes()


@pytest.fixture
def forbid_computing(monkeypatch):
    def forbid():
        for step in ("evaluate", "read_pilot"):
            monkeypatch.setattr(planning, step, lambda *_, **__: pytest.fail("computed again"))

    return forbid


def test_choices_scenarios_and_results_come_back(app, forbid_computing):
    press(visit(plan(app), "design", "Scenarios"), "Keep this scenario")
    enter(app, "number_input", "Target (%)", 80)
    before, answer, table = space(app).plan, said(app.success), app.dataframe[0].value
    forbid_computing()
    visit(reopen(app), "design", "Scenarios")
    assert (space(app).plan, said(app.success)) == (before, answer)
    assert app.dataframe[0].value.equals(table)


def test_a_study_is_saved_before_its_files_can_be_read(app):
    upload(app, measured("log"), sheet=False)
    before = space(drop(app, EXPRESSION, "paper.pdf", b"%PDF-1.7")).plan
    assert space(reopen(app)).plan == before
    assert "is a PDF" in said(app.error)


def test_version_1_shows_its_stored_forecast_and_panel(app, forbid_computing):
    forbid_computing()
    drop(app, EXPRESSION, "old.panelplan", VERSION_1)
    assert find(app.multiselect, "Cases").value == ["stage I", "stage II"]
    assert find(app.selectbox, "Adjust for a batch").value == "site"
    press(press(app, "Swap cases"), "Swap cases")
    headline = advise(open_study(VERSION_1).study).headline
    for page in ("tradeoff", "design", "panel"):
        assert headline in said([*visit(app, page).success, *app.warning])
    assert app.dataframe[0].value.gene.tolist() == ["g0000", "g0003", "g0004", "g0002", "g0001"]


def test_a_damaged_file_changes_nothing_and_an_opening_can_be_undone(app):
    before, dataset = space(load(app)).plan, in_use(app)
    assert "damaged" in said(drop(app, EXPRESSION, "old.panelplan", VERSION_1[:-100]).error)
    assert space(app).plan == before
    drop(app, EXPRESSION, "old.panelplan", VERSION_1)
    assert in_use(press(app, "Undo the opening of old.panelplan")) is dataset


def test_settings_that_only_the_command_line_offers_survive_every_page(app):
    unusual = {"goal.assurance": 1.0, "goal.margin": 0.4, "goal.reference_genes": 21}
    space(plan(app)).edit({**unusual, "method.repeats": 5})
    before = space(app).plan
    for page in ("tradeoff", "design", "panel"):
        visit(app, page)
    visit(visit(app, "design", "Validation and cross-check"), "panel", "Reference genes")
    assert space(app).plan == before


def test_stored_results_that_were_never_checked_are_called_so(app):
    drop(app, EXPRESSION, "old.panelplan", VERSION_1)  # its batches were not heeded
    assert "the stored ones" in said(app.warning)
    today = prepare(measured("log"))
    study = planning.plan_study(today, Method(repeats=10, panel_sizes=(5,)))
    assert not space(drop(app, EXPRESSION, "new.panelplan", save_study(study))).notices
