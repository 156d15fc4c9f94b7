import json
import shutil
import sys
from dataclasses import replace
from types import SimpleNamespace

import pandas as pd
import pytest

from empd_core import grids
from panelplan.advice import advise
from panelplan.classification import load_model
from panelplan.cli import main
from panelplan.dataset import prepare
from panelplan.loading import load, read_exactly, revise
from panelplan.report import outputs
from panelplan.settings import Goal, Method, Recipe
from panelplan.storage import open_plan, open_study, save_study
from panelplan.study import planning
from tests.planted import MARKERS, cohort_of, log_values

QUICK = ["--repeats", "10", "--panel-sizes", "5,10"]
ON_REQUEST = {"forecast.csv", "study_size.csv", "tradeoff_paper.csv", "scenarios.csv"}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """`panelplan`, in a folder with signal.csv, noise.csv and their sheet."""
    monkeypatch.chdir(tmp_path)
    for name, effect in (("signal", 2), ("noise", 0)):
        cohort = cohort_of(log_values(effect=effect))
        cohort.values.T.to_csv(f"{name}.csv", index_label="gene")
    cohort.samples.to_csv("sheet.csv", index_label="sample")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["panelplan", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=ending.value.code, out=out, err=err)

    return run


@pytest.fixture
def no_reports(monkeypatch):
    """They take most of a run's time."""
    monkeypatch.setattr(outputs, "report_files", lambda *_: {})


@pytest.fixture
def saved(run, study, cohort, tmp_path, no_reports):
    (tmp_path / "saved.panelplan").write_bytes(save_study(study, cohort))
    return "saved.panelplan"


def plan(name, *options):
    return ["plan", name, "--samples", "sheet.csv", "--out", "out", *QUICK, *options]


def written(tmp_path):
    return open_study((tmp_path / "out" / "study.panelplan").read_bytes())


def assert_refused(result, message):
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert message in result.err


def test_planted_genes_come_out_and_noise_then_leaves_none_behind(run, tmp_path):
    out = tmp_path / "out"
    result = run(*plan("signal.csv"))
    assert (result.status, result.err) == (0, "")
    answer = result.out.partition("ANSWER\n")[2]
    assert answer.startswith("Profile ") and "--study-size" in answer
    assert {path.name for path in out.iterdir()} == set(outputs.NAMES) - ON_REQUEST
    assert sorted(pd.read_csv(out / "panel.csv").gene) == MARKERS
    assert sorted(load_model((out / "model.json").read_bytes()).genes) == MARKERS
    assert (out / "report.pdf").read_bytes().startswith(b"%PDF")

    result = run(*plan("noise.csv", "--overwrite"))
    assert result.out.partition("ANSWER\n")[2].startswith("This pilot cannot tell yet")
    assert pd.read_csv(out / "panel.csv").empty
    assert not {"panel.xlsx", "panel.txt", "model.json"} & {path.name for path in out.iterdir()}
    assert written(tmp_path).study.design is None


@pytest.mark.parametrize("name", outputs.NAMES)
def test_any_earlier_result_stops_it_before_the_work(run, tmp_path, monkeypatch, name):
    monkeypatch.delattr(planning, "evaluate")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("earlier")
    assert_refused(run(*plan("signal.csv")), f"already holds {name}")
    assert (tmp_path / "out" / name).read_text() == "earlier"


def test_an_input_is_never_replaced(run, saved, tmp_path):
    (tmp_path / "out").mkdir()
    shutil.copy("signal.csv", "out/panel.csv")
    shutil.copy(saved, "out/study.panelplan")
    assert_refused(run(*plan("out/panel.csv", "--overwrite")), "is an input")
    assert_refused(run("plan", "out/study.panelplan", "--out=out", "--overwrite"), "is an input")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--target", "95"], "target as a share"),
        (["--sensitivity", "90"], "such as 0.9, not 90"),
        (["--sensitivity", "0,9"], "or as 90%"),
        (["--sensitivity=.9", "--specificity=.4", "--target=.8"], "would not be used"),
        (["--purpose", "rule-in"], "needs a specificity"),
        (["--cases", "tumour"], "use --classes"),
        (["--study-size", "many"], "or auto"),
        (["--question", "stage"], "diagnosis, prognosis"),
        (["--budget", "nan"], "budget"),
        (["--price", "chip=3"], "Cannot read the price"),
        (["--study-size", "5"], "fewer than the 12"),
        (["--design", "7", "7"], "was not evaluated"),
        (["--force", "TP53"], "no gene in the data"),
        (["--statistic", "z"], "wilcoxon"),
        (["--classes", "a", "b"], "No sample has the label"),
        (["absent.panelplan"], "absent.panelplan"),
    ],
)
def test_a_refusal_is_one_message_and_writes_nothing(run, tmp_path, options, message):
    assert_refused(run(*plan("signal.csv", *options)), message)
    assert not (tmp_path / "out").exists()


def test_a_saved_study_gives_the_same_numbers(run, saved, study, tmp_path):
    result = run("plan", saved, "--out", "out")
    assert "The numbers are the same" in result.out and "--study-size" not in result.out
    assert (tmp_path / "out" / "study.panelplan").read_bytes() == (tmp_path / saved).read_bytes()


def test_it_runs_on_the_saved_grid_when_the_default_has_changed(run, no_reports, monkeypatch):
    run(*plan("signal.csv"))
    monkeypatch.setattr(grids, "PHASE1_LADDER", (2, 7))
    assert "The numbers are the same" in run("plan", "out/study.panelplan", "--out=again").out


def test_other_numbers_are_reported(run, saved, study, cohort, tmp_path):
    tradeoff = replace(study.evaluation.tradeoff, auc=study.evaluation.tradeoff.auc - 0.01)
    older = replace(study, evaluation=replace(study.evaluation, tradeoff=tradeoff))
    (tmp_path / saved).write_bytes(save_study(older, cohort))
    assert "differ from the saved study's, in the trade-off." in run("plan", saved, "--out=out").out


def test_options_win_and_the_rest_is_kept(run, saved, study, tmp_path):
    result = run("plan", saved, "--out=out", "--relative", "--price", "assay=9")
    assert "measured numbers are the same" in result.out
    prices = replace(study.goal.prices, assay=9)
    assert written(tmp_path).study.goal == replace(study.goal, absolute=False, prices=prices)

    result = run("plan", saved, "--out=out", "--overwrite", "--seed=0", "--force=", "--one-probe")
    assert "changed the saved study's method" in result.out
    rules = replace(study.method.genes, forced=(), one_probe_per_gene=True)
    assert written(tmp_path).study.method == replace(study.method, seed=0, genes=rules)

    result = run("plan", saved, "--out=out", "--overwrite", "--label=class", "--batch=")
    assert "changed the saved study's data" in result.out
    assert written(tmp_path).study.dataset.labels_by_class == {
        "normal": ("normal",),
        "tumour": ("tumour",),
    }
    assert written(tmp_path).study.dataset.preprocessor.recipe == replace(
        study.dataset.preprocessor.recipe, batch=None
    )


def test_inspect_and_classify_take_a_saved_study_by_any_name(run, version_1):
    shutil.copy(version_1, "copy.zip")
    assert "Cases (ill): 11 patients" in run("inspect", "copy.zip").out
    assert "of 23 samples" in run("classify", "copy.zip", "--out=out").out


def test_a_saved_study_that_cannot_be_used(run, version_1, tmp_path):
    for extra in (["signal.csv"], ["--samples", "sheet.csv"], ["--scale", "log"], ["--example"]):
        assert_refused(run("plan", version_1, "--out=out", *extra), "holds its data")
    (tmp_path / "cut.panelplan").write_bytes(version_1.read_bytes()[:5000])
    assert_refused(run("inspect", "cut.panelplan"), "damaged")


def test_a_new_run_keeps_what_only_the_app_can_set(run, version_2, no_reports, tmp_path):
    result = run("plan", version_2, "--out=out", "--price", "profile=400")
    again = open_plan((tmp_path / "out" / "study.panelplan").read_bytes())
    saved = open_plan(version_2.read_bytes())
    assert again.plan == saved.plan.edit({"goal.prices.profile": 400})
    assert again.plan.goal.placeholders == ()
    answer = advise(again.study)
    assert all(text in result.out for text in (answer.headline, answer.next_step, *answer.details))


def test_classify_takes_the_saved_classifier_settings_and_options_win(run, version_2, tmp_path):
    for options, genes in (([], 5), (["--genes=3"], 3)):
        assert run("classify", version_2, "--out=out", "--overwrite", *options).status == 0
        model = load_model((tmp_path / "out" / "model.json").read_bytes())
        assert (len(model.genes), model.priors.tolist()) == (genes, pytest.approx([0.9, 0.1]))


def test_finalise_without_files_writes_the_saved_final_model(run, version_1, version_2, tmp_path):
    assert run("finalise", version_2, "--out=out").status == 0
    model = load_model(open_plan(version_2.read_bytes()).plan.model.file.data).to_json()
    assert model in [path.read_bytes() for path in (tmp_path / "out").iterdir()]
    assert_refused(run("finalise", version_1, "--out=other"), "No expression file")


def test_a_saved_study_is_the_same_wherever_its_files_lay(run, tmp_path, no_reports):
    folder = tmp_path / "jane-doe"
    folder.mkdir()
    for place in (tmp_path, folder):
        shutil.copy("signal.csv", place / "counts.csv")
    shutil.copy("sheet.csv", folder)
    run(*plan("counts.csv"))
    run(*plan(folder / "counts.csv", "--samples", folder / "sheet.csv", "--out", "far"))
    near, far = ((tmp_path / out / "study.panelplan").read_bytes() for out in ("out", "far"))
    assert near == far and b"jane-doe" not in far


def test_a_saved_study_keeps_the_folders_that_name_its_samples(run, tmp_path, no_reports):
    files = []
    for sample, values in pd.read_csv("signal.csv", index_col="gene").items():
        files.append(tmp_path / "jane-doe" / sample / "abundance.tsv")
        files[-1].parent.mkdir(parents=True)
        values.rename("value").to_csv(files[-1], sep="\t")
    assert run(*plan(files[0], *files[1:])).status == 0
    content = (tmp_path / "out" / "study.panelplan").read_bytes()
    assert b"jane-doe" not in content
    read_again = read_exactly(open_plan(content).plan.pilot)
    assert read_again.values.equals(open_study(content).cohort.values)


def test_a_new_run_checks_data_that_was_saved_unchecked(run, tmp_path, no_reports):
    cohort = cohort_of(log_values(effect=0))
    cohort.values.loc[cohort.labels == "tumour"] += 1
    checked = prepare(cohort, recipe=Recipe("none"))
    as_version_1 = replace(checked, technical=None, cautions=(), digest="earlier")
    study = planning.plan_study(as_version_1, Method(repeats=10), Goal(0.8, reference_genes=0))
    assert advise(study).recommends
    (tmp_path / "old.panelplan").write_bytes(save_study(study))
    result = run("plan", "old.panelplan", "--out=out")
    assert advise(written(tmp_path).study).cause == "technical"
    assert "this release's checks" in result.out

    saved = open_plan(save_study(study))
    cache = dict(saved.cached)
    in_the_app, notices = revise(saved.plan, saved.plan.edit({"method.seed": 1}), cache)
    assert load(in_the_app, cache).dataset.technical and "prepared again" in notices[0]
    assert load(saved.plan, cache).dataset is saved.study.dataset


def test_a_saved_study_is_not_read_as_further_samples(run, version_2, tmp_path):
    (tmp_path / "model.json").write_bytes(open_plan(version_2.read_bytes()).plan.model.file.data)
    for command in (
        ["finalise", version_2, version_2, "--out=out"],
        ["predict", "model.json", version_2],
        ["inspect", "signal.csv", "--samples", version_2],
    ):
        assert_refused(run(*command), "version-2.panelplan is a saved study")


def test_finalise_keeps_to_the_panel_that_was_measured(run, version_2, tmp_path, no_reports):
    assert run("plan", version_2, "--out=moved", "--design", 11, 10).status == 0
    measured = open_plan(version_2.read_bytes()).plan.phase2
    for file in measured.files.uploads:
        (tmp_path / file.name).write_bytes(file.data)
    files = ["assay.csv", "--samples=sheet.csv", "--scale=ct", "--classes", "yes", "no"]
    assert run("finalise", "moved/study.panelplan", *files, "--out=out").status == 0
    model = load_model((tmp_path / "out" / "final_model.json").read_bytes())
    assert len(model.genes) == measured.design.genes == 5


def answer_in(folder):
    return json.loads((folder / "answer.json").read_text())


def test_a_clinical_target_finds_its_size_and_later_options_win(run, tmp_path, no_reports):
    target = ["--sensitivity", "90%", "--specificity", "0.4", "--price", "prevalence=15%"]
    assert run(*plan("signal.csv", *target, "--cases=45", "--controls=255")).status == 0
    answer = answer_in(tmp_path / "out")
    assert answer["design"]["study"] == {"tumour": 45, "normal": 255}
    assert answer["expected"]["sensitivity"] == pytest.approx(0.9)
    assert answer["predictive_values"]["prevalence"] == 0.15
    assert (
        sum(part["patients"] for part in answer["enrolment"]["parts"])
        == answer["enrolment"]["total"]
    )

    again = run("plan", "out/study.panelplan", "--out=again", "--study-size=AUTO", "--power=90%")
    assert "read for the new goal" in again.out
    answer = answer_in(tmp_path / "again")
    sizes = pd.read_csv(tmp_path / "again" / "study_size.csv")
    assert answer["design"]["study"]["tumour"] == sizes.cases[sizes.assurance >= 0.8].min() < 45
    assert answer["validation"]["for_power"]["power"] >= 0.9


def test_a_plan_from_assumptions_has_no_genes_and_runs_again(run, tmp_path, no_reports):
    assumed = ["plan", "--assume", "effect=1.5,genes=200,informative=5", "--panel-sizes=5"]
    assert_refused(run(*assumed, "signal.csv", "--out=out"), "plans without data")
    assert "if the assumptions hold" in run(*assumed, "--study-size=30", "--out=out").out
    answer = answer_in(tmp_path / "out")
    assert answer["design"]["study"] == dict.fromkeys(answer["to_profile"], 30)
    hopeful, likely, poor = (each["expected"]["accuracy"] for each in answer["scenarios"].values())
    assert hopeful > likely == answer["expected"]["accuracy"] > poor
    assert not [path for path in (tmp_path / "out").iterdir() if path.stem in ("panel", "model")]
    assert "numbers are the same" in run("plan", "out/study.panelplan", "--out=again").out
