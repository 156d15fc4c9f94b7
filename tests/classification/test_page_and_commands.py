import io
from pathlib import Path

import pandas as pd
import pytest
from panelplan.ui.state import Workspace
from streamlit.testing.v1 import AppTest

from panelplan.classification import load_model, lock_study
from panelplan.storage import save_study
from tests.classification.planted import as_file, assayed, cohort_of, simulate

PAGE = Path(__file__).parents[2] / "pages" / "model.py"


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


def test_the_page_applies_an_uploaded_model_without_a_pilot(study):
    model, (values, labels) = lock_study(study), simulate(2, seed=33)
    page = AppTest.from_file(PAGE, default_timeout=30).run()
    page.file_uploader[0].set_value(("model.json", model.to_json()[:-9], "application/json")).run()
    assert "damaged" in page.error[0].value
    page.file_uploader[0].set_value(("model.json", model.to_json(), "application/json")).run()
    page.file_uploader[1].set_value([("new.csv", as_file(values).data, "text/csv")]).run()
    assert page.dataframe[0].value.call.equals(model.predict(cohort_of(values, labels)).call)


def test_the_page_trains_the_final_model_and_then_offers_it(study, pilot):
    space = Workspace(pilot, study.dataset, study.method, study.goal, study.design)
    space.results.update(study.cache_entries())
    space.choices["measured"] = study.dataset.digest
    space.choices["measured"] = study.dataset.digest
    values, labels = simulate(60, seed=34, effect=3, prefix="B")
    table = assayed(study, values, scale="counts").assign(**{"class": labels})
    page = AppTest.from_file(PAGE, default_timeout=30)
    page.session_state["workspace"] = space

    def show(tab):
        page.session_state["model-tab"] = tab
        return page.run()

    upload = ("counts.csv", as_file(table, genes_in_rows=False, corner="sample").data, "text/csv")
    show("Train the final model").file_uploader[0].set_value([upload])
    assert "The plan was met" in show("Train the final model").success[0].value
    assert show("Apply a model").radio[0].value == "The final model, from Phase 2"
