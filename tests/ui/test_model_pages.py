"""The Classifier page and the Locked model page."""

from dataclasses import replace

import pytest

from panelplan.classification import lock_study
from panelplan.ui.study import finished_study
from tests.planted import cohort_of, log_values, part
from tests.ui.planner import (
    drop,
    enter,
    find,
    matrix_of,
    plan,
    press,
    remove,
    reopen,
    said,
    settle,
    sheet_of,
    space,
    upload,
    visit,
)

TRAIN, APPLY = "Train the final model", "Apply a model"
POPULATION = cohort_of(log_values(n_samples=240))
PILOT, NEW, PHASE2 = (
    part(POPULATION, slice(start, None, n)) for start, n in ((0, 12), (4, 60), (1, 2))
)


def calls(app):
    return [call for table in app.dataframe for call in table.value.get("Call", [])]


@pytest.fixture
def planned(app):
    space(upload(app, PILOT)).edit({"method.repeats": 20})
    return settle(press(visit(app, "tradeoff"), "Find the trade-off"))


def test_the_classifier_and_its_new_samples_come_back(app):
    labels = ["normal"] * 10 + ["A*1", "=B"] * 5
    cohort = replace(
        PILOT, values=PILOT.values.copy(), samples=PILOT.samples.assign(**{"class": labels})
    )
    cohort.values.iloc[10::2, 10:15] += 3
    space(upload(app, cohort)).edit({"data.cases": ("A*1",), "data.controls": ("normal",)})
    enter(visit(app, "classifier", "New samples"), "selectbox", "Classes", True)
    enter(app, "selectbox", "Genes to keep", 16)
    enter(app, "slider", "A call is uncertain", 90.0)
    assert "0 of 20 samples" in said(settle(press(app, "Fit the classifier")).success)
    drop(app, "New samples", "new.csv", matrix_of(NEW))
    truth = replace(NEW, samples=NEW.samples.assign(**{"class": ["normal", *["=B"] * 3]}))
    drop(app, "Their sample sheet", "new-sheet.csv", sheet_of(truth))
    assert "1 of 4 samples went to the wrong class" in said(app.markdown)
    expected, table = ["normal", "normal", "=B", "=B"], app.dataframe[0].value
    assert table["Most probable"].tolist() == expected
    assert "Calls (CSV)" in [button.proto.label for button in app.get("download_button")]

    visit(reopen(app), "classifier", "New samples")
    assert app.dataframe[0].value.equals(table)
    assert find(app.selectbox, "Genes to keep").value == 16


def test_the_classifier_follows_the_planners_prevalence_without_a_new_fit(app):
    space(upload(app, PILOT))
    settle(press(visit(app, "classifier"), "Fit the classifier"))
    assert "as common as in these samples" in said(app.success)
    space(app).edit({"goal.prices.prevalence": 0.2})
    assert "prevalence of 20% tumour" in said(app.run().success)
    enter(app, "selectbox", "How common is each class?", "Equal")
    assert "classes that are equally common" in said(app.success)
    assert len([key for key in space(app).cache if key[0] == "classification"]) == 1


def test_an_uploaded_model_needs_no_pilot_and_outlasts_the_other_tab(planned):
    model = lock_study(finished_study(space(planned))).to_json()
    app = visit(press(planned, "Clear it now"), "model", APPLY)
    assert "damaged" in said(drop(app, "A locked model", "model.json", model[:-9]).error)
    drop(app, "A locked model", "model.json", model)
    drop(app, "New samples", "new.csv", matrix_of(NEW))
    wrong = replace(NEW, samples=NEW.samples.assign(**{"class": ["tumour", *NEW.labels[1:]]}))
    drop(app, "Their sample sheet", "sheet.csv", sheet_of(wrong))
    visit(visit(app, "model", TRAIN), "model", APPLY)
    assert calls(app) == NEW.labels.tolist()
    assert "1 of 4" in said(app.markdown)
    assert calls(visit(reopen(app), "model", APPLY)) == NEW.labels.tolist()
    assert not calls(remove(app, "expression", "model.new_samples"))


def test_the_final_model_and_its_labels_outlast_a_budget_and_reopening(planned):
    panel = finished_study(space(planned)).panel
    genes = [*panel.markers.gene, *panel.references.gene]
    counts = (2 ** (PHASE2.values[genes] + 4)).round()
    coded = PHASE2.samples.replace({"tumour": "arm 1", "normal": "arm 2"})
    phase2 = replace(PHASE2, values=counts, samples=coded)
    app = visit(planned, "model", TRAIN)
    drop(app, "Panel-stage measurements", "counts.csv", matrix_of(phase2))
    drop(app, "Their sample sheet", "arms.csv", sheet_of(phase2))
    assert not app.success
    assert "--" not in said([*app.error, *app.info])
    enter(enter(app, "multiselect", "Cases", ["arm 1"]), "multiselect", "Controls", ["arm 2"])
    verdict = said(app.success)
    assert "The plan was met" in verdict, said([*app.warning, *app.error, *app.info])

    enter(visit(app, "design"), "number_input", "Budget", 1.0)
    assert said(visit(reopen(app), "model", TRAIN).success) == verdict
    assert visit(app, "model", APPLY).radio[0].value == "final"
    drop(app, "New samples", "one.csv", matrix_of(part(phase2, slice(-1, None))))
    assert calls(app) == ["arm 1"]


def test_without_signal_there_is_no_model(app):
    assert not visit(plan(app, effect=0), "model", APPLY).radio
    assert not visit(app, "model", TRAIN).file_uploader


def test_a_validation_and_its_choices_come_back_and_outlast_a_wrong_file(planned):
    patients = part(POPULATION, slice(None, None, 3))  # a quarter of them are the pilot
    coded = replace(patients, samples=patients.samples.replace({"tumour": "1", "normal": "0"}))
    app = visit(planned, "model", "Validate a model")
    drop(app, "Validation samples", "new.csv", matrix_of(coded))
    assert "Add a sample sheet" in said(app.error)
    drop(app, "Their sample sheet", "sheet.csv", sheet_of(coded))
    assert "which of its labels" in said(app.info)
    enter(enter(app, "multiselect", "Cases", ["1"]), "multiselect", "Controls", ["0"])
    enter(app, "number_input", "Lowest acceptable sensitivity", 60)
    enter(app, "number_input", "Lowest acceptable specificity", 60)
    verdict = said(app.success)
    assert "The test passed" in verdict
    assert "Left out 20 samples of patients who trained" in said(app.warning)

    drop(app, "Their sample sheet", "wrong.csv", sheet_of(PILOT))
    drop(app, "Their sample sheet", "sheet.csv", sheet_of(coded))
    assert said(visit(reopen(app), "model", "Validate a model").success) == verdict
