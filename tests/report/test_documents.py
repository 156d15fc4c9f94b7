"""The files of `panelplan plan`, as other programs read them: LibreOffice and Poppler."""

import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from tests.planted import cohort_of, log_values

pytestmark = pytest.mark.system
ODD_GENES = ["SEPT2", "TGF-β1", "=1+1", "1E5", "007"]


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def convert(path, kind):
    profile, folder = (path.parent.parent / name for name in ("office", "converted"))
    user = f"-env:UserInstallation={profile.as_uri()}"
    run("soffice", user, "--headless", "--convert-to", kind, "--outdir", folder, path)
    return folder


def text_of(pdf):
    return " ".join(run("pdftotext", "-raw", pdf, "-").replace("-\n", "-").split())


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    folder, cohort = tmp_path_factory.mktemp("documents"), cohort_of(log_values())
    values = cohort.values.set_axis([*ODD_GENES, *cohort.values.columns[5:]], axis=1)
    values.T.to_csv(folder / "values.csv", index_label="gene")
    cohort.samples.to_csv(folder / "sheet.csv", index_label="sample")
    inputs = [folder / "values.csv", "--samples", folder / "sheet.csv", "--out", folder / "out"]
    options = ["--study-size", "60", "--design", "25", "30", "--repeats", "8"]
    printed = run(sys.executable, "-m", "panelplan", "plan", *inputs, *options)
    return folder / "out", printed, json.loads((folder / "out" / "answer.json").read_text())


def test_a_picked_design_is_the_same_everywhere(planned):
    out, printed, answer = planned
    discovery, study = ({"normal": n, "tumour": n} for n in (25, 60))
    assert answer["design"] == {"genes": 30, "discovery": discovery, "study": study}
    assert (answer["verdict"], answer["origin"]) == ("design", "picked")
    assert answer["to_profile"] == {"normal": 13, "tumour": 13}
    cost = 120 * 300 + 50 * 400 + 120 * (20 + 35 * 1.5) + 2000 + 35 * 50
    assert answer["cost"] == cost
    for text in (text_of(out / "report.pdf"), (out / "summary.txt").read_text(), printed):
        assert answer["headline"] in text
        assert "Profile 25 cases and 25 controls" in text and "carry 30 genes" in text
        assert f"balanced accuracy is {answer['expected']['accuracy']:.0%}" in text
        assert f"the study costs {cost:,.0f}" in text
        assert f"{answer['validation']['patients']} new patients" in text
    assert len(pd.read_csv(out / "panel.csv")) == 30


def test_libreoffice_opens_the_workbook_and_keeps_names_as_text(planned):
    out, *_ = planned
    every_sheet = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,false,false,false,-1"
    folder = convert(out / "panel.xlsx", every_sheet)
    markers = pd.read_csv(folder / "panel-Panel.csv", dtype={"gene": str})
    assert set(markers.gene[:5]) == set(ODD_GENES)
    np.testing.assert_allclose(
        markers.effect_size, pd.read_csv(out / "panel.csv").effect_size, 1e-4
    )
    assert len(pd.read_csv(folder / "panel-Reference genes.csv")) == 5


def test_libreoffice_opens_the_word_file_with_its_figures_and_whole_headings(planned):
    out, _, answer = planned
    pdf = convert(out / "report.docx", "pdf") / "report.pdf"
    text = text_of(pdf)
    for report in (pdf, out / "report.pdf"):
        first, second = (run("pdftotext", "-f", n, "-l", n, report, "-") for n in "12")
        assert "Area under the ROC curve" in first and second.startswith("About this report")
    assert answer["headline"] in text and "TGF-β1" in text
    assert text.count("Expression percentile") == 2 and "Standard deviation" in text
    pictures = re.findall(r"^ *\d+ +\d+ image ", run("pdfimages", "-list", pdf), re.MULTILINE)
    assert len(pictures) == text.count(" Figure ") > 5
