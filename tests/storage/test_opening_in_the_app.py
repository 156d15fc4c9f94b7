from dataclasses import replace
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from panelplan.advice import advise
from panelplan.settings import Method
from panelplan.storage import open_study, save_study
from panelplan.study import evaluation
from panelplan.ui.widgets import plain

PAGES = Path(__file__).parents[2] / "pages"


@pytest.fixture
def app(tmp_path, monkeypatch):
    """The pages without their frame, and unable to measure."""
    monkeypatch.setattr(evaluation, "measure", lambda *_, **__: pytest.fail("measured again"))
    (tmp_path / "pages").symlink_to(PAGES)
    names = [f"pages/{name}.py" for name in ("data", "tradeoff", "design", "panel")]
    (tmp_path / "main.py").write_text(f"import streamlit as st\nst.navigation({names}).run()")
    return AppTest.from_file(tmp_path / "main.py", default_timeout=60).run()


def drop(app, content, name="renamed.zip"):
    app.file_uploader[0].set_value([(name, content, "application/zip")]).run()
    assert not app.exception
    return app.session_state["workspace"]


def test_data_choices_settings_and_results_are_restored(app, study, cohort):
    study = replace(study, goal=replace(study.goal, study_size=None), forecast=None, chosen=None)
    space = drop(app, save_study(study, cohort))
    assert (space.method, space.goal) == (study.method, study.goal)
    assert app.multiselect("data-cases").value == ["stage I", "stage II"]
    assert app.selectbox("data-batch").value == "site"
    app.switch_page("pages/tradeoff.py").run()
    assert plain(advise(study).headline) in app.success[0].value


def test_other_classes_shed_the_results_and_the_saved_ones_bring_them_back(app, version_1):
    saved = open_study(version_1.read_bytes()).study
    space = drop(app, version_1.read_bytes())
    space.goal = replace(space.goal, budget=123.0)
    app.multiselect("data-cases").set_value(["stage I"]).run()
    assert (space.dataset.classes, space.method) == (("normal", "stage I"), Method())
    assert not any(space.dataset.digest in key for key in space.results)
    app.multiselect("data-cases").set_value(["stage II", "stage I"]).run()
    assert (space.dataset.digest, space.method) == (saved.dataset.digest, saved.method)
    assert (space.goal, space.design) == (replace(saved.goal, budget=123.0), saved.chosen)
    app.selectbox("data-label").set_value("class").run()
    assert space.dataset.classes == ("normal", "tumour")


def test_a_damaged_file_loses_nothing(app, version_1):
    space = drop(app, version_1.read_bytes())
    before = (space.dataset, space.method, space.goal, space.design, dict(space.results))
    drop(app, version_1.read_bytes()[:-100])
    assert "damaged" in app.error[0].value
    next(button for button in app.button if button.label == "Go back to that").click().run()
    assert "Ready" in app.success[0].value
    assert (space.dataset, space.method, space.goal, space.design, dict(space.results)) == before


def test_the_stored_forecast_and_panel_are_shown(app, version_1, monkeypatch):
    monkeypatch.setattr(evaluation, "read_pilot", lambda *_, **__: pytest.fail("forecast again"))
    drop(app, version_1.read_bytes())
    headline = advise(open_study(version_1.read_bytes()).study).headline
    for page in ("tradeoff", "design"):
        app.switch_page(f"pages/{page}.py").run()
        assert not app.exception
        assert plain(headline) in app.success[0].value
    app.switch_page("pages/panel.py").run()
    assert app.dataframe[0].value.gene.tolist() == ["g0000", "g0003", "g0004", "g0002", "g0001"]


def test_settings_that_only_the_command_line_offers_survive(app, study, cohort):
    goal = replace(study.goal, study_size=None, assurance=1.0, margin=0.4, reference_genes=21)
    method = replace(study.method, repeats=5)
    study = replace(
        study, method=method, evaluation=replace(study.evaluation, method=method), goal=goal
    )
    space = drop(app, save_study(study, cohort))
    for page in ("tradeoff", "design", "panel"):
        assert not app.switch_page(f"pages/{page}.py").run().exception
    assert (space.method.repeats, space.goal) == (5, goal)
