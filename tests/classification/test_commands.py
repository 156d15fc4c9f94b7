"""classify, finalise and predict, as they are typed."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from panelplan.classification import load_model, lock_study
from panelplan.classification.summary import FILES, with_headings
from panelplan.cli import app
from panelplan.errors import InputError
from panelplan.storage import save_study
from tests.classification.planted import assayed, cohort_of, simulate

NAMES = np.array(["control", "A*1", "=B"])


def test_predict_prints_a_table_and_writes_only_when_asked(run, study, tmp_path):
    model, (values, labels) = lock_study(study), simulate(3, seed=30)
    (tmp_path / "model.json").write_bytes(model.to_json())
    values.T.to_csv("new.csv")

    status, printed, _ = run("predict model.json new.csv")
    table = pd.read_csv(io.StringIO(printed), sep=r"\s+")
    assert status == 0
    assert table.call.tolist() == model.predict(cohort_of(values, labels)).call.tolist()
    assert len(list(tmp_path.iterdir())) == 2

    assert run("predict model.json new.csv --out calls.csv")[0] == 0
    assert pd.read_csv("calls.csv").call.equals(table.call)
    for line, cause in {
        "predict model.json new.csv --out calls.csv": "already holds",
        "predict model.json new.csv --out new.csv --overwrite": "is an input",
        "predict new.csv model.json": "not a PanelPlan model",
        "predict absent.json new.csv": "Cannot read",
        "predict model.json new.csv --scale linear": "same scale",
    }.items():
        status, _, message = run(line)
        assert (status, cause in message) == (2, True), message


def test_finalise_takes_a_qpcr_export_and_its_model_calls_another(run, study, pilot, tmp_path):
    (tmp_path / "study.panelplan").write_bytes(save_study(study, pilot))
    values, labels = simulate(30, seed=31, effect=3, prefix="B")
    wells = assayed(study, values).stack().rename_axis(["Sample Name", "Target Name"]).rename("CT")
    wells.to_csv("ct.csv")
    wells.loc[["B001"]].to_csv("one.csv")
    labels.map({"tumour": "T", "normal": "N"}).rename("class").to_csv("sheet.csv", index_label="id")

    line = "finalise study.panelplan ct.csv --samples sheet.csv --out final"
    assert "--classes CASE CONTROL" in run(line)[2]
    status, printed, _ = run(f"{line} --classes T N")
    assert status == 0
    assert "60 new patients is 100.0%" in printed
    assert run("predict final/final_model.json one.csv")[1].split()[6:8] == ["B001", "T"]


def test_finalise_takes_nanostring_lanes(run, study, pilot, tmp_path):
    (tmp_path / "study.panelplan").write_bytes(save_study(study, pilot))
    values, labels = simulate(8, seed=35, effect=3, prefix="B")
    for sample, counts in assayed(study, values, scale="counts").iterrows():
        probes = "".join(f"Endogenous,{gene},NM_1,{count:.0f}\n" for gene, count in counts.items())
        (tmp_path / f"{sample}.RCC").write_text(
            "<Header>\nFileVersion,1.7\n</Header>\n\n<Code_Summary>\nCodeClass,Name,Accession,Count\n"
            f"Positive,POS_A(128),ERCC_1,9000\n{probes}</Code_Summary>\n"
        )
    labels.rename("class").to_csv("sheet.csv", index_label="sample")
    lanes = " ".join(f"{sample}.RCC" for sample in labels.index)
    printed = run(f"finalise study.panelplan {lanes} --samples sheet.csv --out final")[1]
    assert "16 new patients is 100.0%" in printed
    assert run("predict final/final_model.json B001.RCC")[1].split()[6:8] == ["B001", "tumour"]


def test_classify_writes_a_model_that_repeats_its_predictions(run, pilot, tmp_path):
    pilot.values.assign(**{"class": pilot.labels}).to_csv("pilot.csv", index_label="sample")
    new = cohort_of(*simulate(1, seed=32, prefix="B"))
    new.values.to_csv("new.csv")
    assert run("classify pilot.csv --genes 4 --prevalence 0.2 --new new.csv --out ebc")[0] == 0
    calls = load_model((tmp_path / "ebc" / "model.json").read_bytes()).predict(new)
    expected = pd.read_csv("ebc/predictions.csv").p_tumour
    assert calls.p_tumour.tolist() == pytest.approx(expected.tolist(), rel=1e-5)


def test_predict_gives_a_slipped_sample_no_call_and_calls_the_rest(run, study, tmp_path):
    (tmp_path / "model.json").write_bytes(lock_study(study).to_json())
    values, labels = simulate(2, seed=37, effect=2)
    values.iloc[0] = values.iloc[0].shift(1)
    values.T.to_csv("new.csv")
    status, printed, warnings = run("predict model.json new.csv --out calls.csv")
    calls = pd.read_csv("calls.csv")
    assert (status, calls.call.tolist()) == (0, ["no call", *labels[1:]])
    assert calls.p_tumour.isna().tolist() == [True, False, False, False]
    assert "slipped by a row" in calls.reason[0] and calls.reason[0] in printed
    assert "No call was made for 1 of 4 samples. A000: The gene IDs" in warnings


def test_classify_gives_no_model_without_evidence_and_removes_an_earlier_one(run, tmp_path):
    values, labels = simulate(6, seed=36, effect=0)
    values.iloc[:, :20].assign(**{"class": labels}).to_csv("noise.csv", index_label="sample")
    (tmp_path / "ebc").mkdir()
    (tmp_path / "ebc" / "model.json").touch()
    status, printed, _ = run("classify noise.csv --out ebc --overwrite")
    assert (status, "There is no locked model" in printed) == (0, True)
    assert not (tmp_path / "ebc" / "model.json").exists()


@pytest.fixture
def cohorts(planted, as_cohort):
    """A training cohort of three classes, and new samples."""
    draws = [planted((5, 5, 5), 2.5, genes=40, draw=draw) for draw in (0, 1)]
    return [as_cohort(X, NAMES[y], prefix=name) for (X, y), name in zip(draws, "SN", strict=True)]


def test_every_file_after_new_is_new(cohorts, tmp_path, monkeypatch):
    training, new = cohorts
    monkeypatch.chdir(tmp_path)
    training.values.T.to_csv("training.csv", index_label="gene")
    training.samples.to_csv("sheet.csv")
    for name, rows in (("a.csv", slice(5)), ("b.csv", slice(5, 10)), ("c.csv", slice(10, 15))):
        new.values[rows].T.to_csv(name, index_label="gene")
    words = "classify training.csv --new a.csv b.csv c.csv --samples sheet.csv --out out"
    CliRunner().invoke(app, words, catch_exceptions=False)
    assert sorted(pd.read_csv("out/predictions.csv")["sample"]) == sorted(new.values.index)
    assert {path.name for path in (tmp_path / "out").iterdir()} == set(FILES)


def test_the_command_calls_new_samples_and_keeps_earlier_results(cohorts, tmp_path):
    training, new = cohorts
    training.values.T.to_csv(tmp_path / "training.csv", index_label="gene")
    training.samples.to_csv(tmp_path / "sheet.csv")
    new.values.T.to_csv(tmp_path / "new.csv", index_label="gene")
    paths = {"--samples": "sheet.csv", "--new": "new.csv", "--out": "out"}
    arguments = ["classify", str(tmp_path / "training.csv"), "--label", "class"]
    arguments += [f"{option}={tmp_path / name}" for option, name in paths.items()]

    run = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert "0 of 15 samples went to the wrong class" in run.stdout
    calls = pd.read_csv(tmp_path / "out" / "predictions.csv")
    assert calls["most_probable"].tolist() == new.labels.replace("=B", "'=B").tolist()
    assert isinstance(CliRunner().invoke(app, arguments).exception, InputError)
    fewer = CliRunner().invoke(app, [*arguments, "--overwrite", "--keep=control", "--keep=A*1"])
    assert "0 of 10 samples" in fewer.stdout


def test_labelled_new_samples_get_an_error_count(run, study):
    Path("model.json").write_bytes(lock_study(study).to_json())
    values, labels = simulate(3, seed=38, effect=2)
    values.iloc[5] = values.iloc[5].shift(1)
    values.T.to_csv("new.csv")
    labels.iloc[0], labels.iloc[2] = "TUMOUR", ""  # one is wrong, and one is not known
    pd.DataFrame({"site": "x", "diagnosis": labels}).to_csv("sheet.csv", index_label="sample")
    said = run("predict model.json new.csv --samples sheet.csv --out calls.csv")[2]
    assert (
        "By the labels in 'diagnosis', 1 of 4 samples went to the wrong class "
        "(0 of 1 normal, 1 of 3 tumour). Another 1 got no call. "
        "Not counted: 1 with another label or none."
    ) in said
    assert "wrong class" not in run("predict model.json new.csv")[2]
    calls = pd.read_csv("calls.csv")
    assert " ".join(calls) == "sample call confidence p_normal p_tumour genes_missing reason score"
    assert list(with_headings(calls))[4:6] == ["Probability of tumour", "Genes missing"]
