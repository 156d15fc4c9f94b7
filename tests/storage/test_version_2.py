"""Every release must open this file, whole. Do not save it again, and do not change the figures."""

from dataclasses import replace

import pytest
from pytest import approx

from panelplan import loading
from panelplan.advice import advise
from panelplan.classification import load_model
from panelplan.errors import InputError
from panelplan.loading import revise
from panelplan.settings import Design, Goal, Validation
from panelplan.storage import open_plan, open_study, save_plan
from tests.storage.test_study_file import members_of, with_checksums


@pytest.fixture
def saved(version_2):
    return open_plan(version_2.read_bytes())


def test_the_plan(saved):
    plan = saved.plan
    assert [file.name for file in plan.pilot.uploads] == ["pilot.csv", "sheet.csv"]
    assert plan.pilot.answers.given == {"scale": "log", "patient": "donor"}
    assert (plan.data.cases, plan.data.left_out) == (("tumour",), ("A003",))
    assert (plan.method.genes.excluded, plan.design) == (("1001_at",), Design(11, 5))
    assert plan.scenarios == (Goal(0.9), Goal(study_size=40, quoted=("assay",)))
    assert plan.validation == Validation(0.83, 0.91, 1.2, 20000, 0.05)
    assert (plan.classifier.settings.prevalence, plan.classifier.fitted) == (0.1, True)
    assert plan.classifier.settings.paper
    assert (plan.phase2.cases, plan.model.source) == (("yes",), "final")


def test_the_results_are_there_without_reading_or_training(saved, monkeypatch):
    for work in ("reading.read_cohort", "data.prepare"):
        monkeypatch.delattr(f"panelplan.loading.{work}")
    monkeypatch.setattr("panelplan.classification.train_final", None)
    study, loaded = saved.study, loading.load(saved.plan, saved.cached)
    assert loaded.dataset is study.dataset and loaded.cohort.values.shape == (24, 80)
    assert study.dataset.X.sum() == approx(16696.393)
    assert study.evaluation.tradeoff.reference == approx([0.96496212, 1, 1])
    assert study.designs.of(study.design).accuracy == approx(0.98244287)
    assert study.panel.markers.gene.tolist() == [f"{n}_at" for n in (1000, 1007, 1004, 1011, 1012)]
    for plan in (saved.plan, saved.plan.edit({"goal.budget": 1})):
        final = loading.final_model(plan, replace(study, goal=plan.goal), saved.cached)
        assert final.model.to_json() == load_model(plan.model.file.data).to_json()
        assert (final.tested.patients, final.required) == ((10, 10), 0.85)


def test_it_is_the_same_once_saved_in_todays_format(saved):
    again = open_plan(save_plan(saved.plan, saved.study, saved.cached))
    assert again.plan == saved.plan and advise(again.study) == advise(saved.study)
    assert again.study.panel.markers.equals(saved.study.panel.markers)


def test_a_ranking_that_is_no_longer_offered_keeps_its_results(saved, version_2):
    members = members_of(version_2.read_bytes())
    for ranking in (b'"wilcoxon"', b'"d"'):
        members["study.json"] = members["study.json"].replace(ranking, b'"nonredundant"')
    opened = open_plan(with_checksums(members, version=2))
    evaluation = opened.study.evaluation
    assert opened.plan.method.statistic == opened.plan.classifier.settings.statistic == "t"
    assert evaluation.tradeoff.record.statistic == "nonredundant"
    assert "no longer offered" in evaluation.candidates.notes[-1]
    assert advise(opened.study) == advise(saved.study)


def test_the_files_can_still_be_replaced(saved):
    plan = saved.plan.edit({"pilot.set_aside": ("1007_at",)})
    assert len(loading.load(plan, saved.cached).dataset.genes) == 79


def test_a_plan_saved_before_the_trade_off_holds_no_study(saved):
    content = save_plan(saved.plan, None, saved.cached)
    assert (open_plan(content).plan, open_plan(content).study) == (saved.plan, None)
    with pytest.raises(InputError, match="before its trade-off"):
        open_study(content)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"assurance": 0.7', b'"assurance": 7'),
        (b'"margin"', b'"precision"'),
        (b'"chance"', b'"luck"'),
        (b'"A003"', b'"A999"'),
    ],
)
def test_a_field_that_does_not_fit_is_damage(version_2, old, new):
    members = members_of(version_2.read_bytes())
    members["study.json"] = members["study.json"].replace(old, new, 1)
    with pytest.raises(InputError, match="damaged"):
        open_plan(with_checksums(members, version=2))


def test_a_change_to_a_measured_panel_is_said(version_2):
    saved = open_plan(version_2.read_bytes())

    def notices(changes):
        return " ".join(revise(saved.plan, saved.plan.edit(changes), dict(saved.cached))[1])

    assert "panel stage measured" in notices({"method.genes.excluded": ("1002_at",)})
    assert not notices({"goal.budget": 5000.0, "method.repeats": 11})
