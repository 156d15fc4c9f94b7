from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from panelplan.ui.state import Workspace
from streamlit.testing.v1 import AppTest
from typer.testing import CliRunner

from panelplan.classification.summary import FILES
from panelplan.cli import app
from panelplan.dataset import prepare
from panelplan.errors import InputError

NAMES = np.array(["control", "A*1", "=B"])
PAGE = Path(__file__).parents[2] / "pages" / "classifier.py"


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


def test_the_page_fits_every_label_and_calls_an_upload(cohorts):
    training, new = cohorts
    space = Workspace(training, prepare(training, classes={name: [name] for name in NAMES[:2]}))
    page = AppTest.from_file(PAGE, default_timeout=30)
    page.session_state["workspace"] = space
    page.run().selectbox[0].set_value(True).run().button[0].click().run()
    for job in space.jobs.values():
        job.future.result()
    assert "0 of 15 samples" in page.run().success[0].value

    page.session_state["classifier-tab"] = "New samples"
    page.run()
    upload = ("new.csv", new.values.T.to_csv(index_label="gene").encode(), "text/csv")
    page.file_uploader[0].set_value([upload])
    page.session_state["classifier-tab"] = "New samples"
    page.run()
    assert not page.exception
    assert page.dataframe[0].value["most_probable"].tolist() == new.labels.tolist()
