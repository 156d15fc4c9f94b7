"""In Chromium: choices outlast changes of files, and a crash, and one design stands everywhere."""

import json
import re
import subprocess
import sys

import pytest

from tests.planted import cohort_of, log_values
from tests.system.driver import ANSWER, Planner, Server, new_browser, write_pilot

pytestmark = pytest.mark.system

CODES = [f"d{index}" for index in range(40)]


def pilot(folder, **options):
    return write_pilot(folder, cohort_of(log_values(40, effect=1.2, **options), code=CODES))


def choices(planner):
    """The verdict, and what the boxes show."""
    verdict = planner.sees("Ready.")
    planner.settle()
    patient = planner.page.get_by_role("combobox", name="Patient column").input_value()
    return verdict, patient, planner.page.get_by_test_id("stMultiSelect").all_inner_texts()


def test_wrong_and_corrected_files_lose_nothing(browser, server, tmp_path):
    matrix, sheet = pilot(tmp_path / "first")
    paper, other, again = (tmp_path / name for name in ("paper.pdf", "other.csv", "again.csv"))
    paper.write_bytes(b"%PDF-1.7")
    other.write_text("sample,arm\nx1,a\nx2,b\nx3,a\nx4,b\n")
    again.write_text(sheet.read_text())

    planner = Planner(browser, server.url)
    planner.upload(matrix, sheet)
    planner.press("Swap cases and controls")
    planner.sees("Undo the swap")
    planner.choose("Patient column", "code")
    planner.open_settings()
    planner.choose("Samples to leave out", "s000")
    chosen = choices(planner)
    assert re.search(r"Cases \(normal\): 19", chosen[0]) and chosen[1] == "code"

    planner.drop(paper)
    planner.sees("paper.pdf is a PDF")
    planner.go("Trade-off")
    planner.sees("There are no results until the Data page is settled")
    planner.go("Data")
    planner.act_on("paper.pdf", "Remove")
    planner.sees("Ready.")
    planner.open_settings()
    assert choices(planner) == chosen

    planner.drop(other, box=1)
    assert not planner.page.get_by_text("Ready.").count()
    planner.replace("other.csv", again)
    assert choices(planner)[:2] == chosen[:2]

    planner.page.reload()
    planner.sees("again.csv")
    corrected = write_pilot(tmp_path / "second", cohort_of(log_values(40, n_genes=320)))[0]
    planner.drop(corrected)
    planner.sees("320 genes")
    assert choices(planner)[:2] == (chosen[0].replace("300", "320"), "code")


def test_a_crash_says_that_the_study_is_safe_and_it_is(engine, tmp_path):
    broken = "import panelplan.ui.model as m, panelplan.cli as c; m.apply_tab = None; c.main()"
    with Server(tmp_path, (sys.executable, "-c", broken)) as server, new_browser(engine) as browser:
        planner = Planner(browser, server.url)
        planner.upload(*pilot(tmp_path))
        planner.page.get_by_role("link", name="Locked model").click()
        assert "refresh the page" in planner.sees("Something went wrong")
        assert "Streamlit" not in planner.page.get_by_test_id("stMain").inner_text()
        planner.page.reload()
        planner.go("Data")
        planner.sees("Ready.")


def test_a_picked_design_is_on_every_page_in_the_pdf_and_in_answer_json(browser, server, tmp_path):
    planner = Planner(browser, server.url)
    planner.upload(*pilot(tmp_path))
    planner.go("Trade-off")
    planner.open_settings()
    planner.apply("Repeats", 30)
    planner.press("Find the trade-off")
    recommended = planner.sees(ANSWER)
    planner.go("Panel")
    planner.choose("Patients per group in discovery", "12")
    planner.choose("Genes on the panel", "20")
    planner.sees(re.compile("12 cases and 12 controls.* 20 genes"))
    planner.go("Study design")
    planner.enter("Target (%)", 90)
    planner.sees("The target is 90% of")
    planner.enter("Target (%)", "")
    planner.settle()
    assert planner.page.get_by_role("spinbutton", name="Target (%)").input_value() == "90"

    headlines = set()
    for page in ("Trade-off", "Study design", "Panel", "Report"):
        planner.go(page)
        headlines.add(planner.sees("Profile 12 cases and 12 controls"))
    (headline,) = headlines
    assert headline != recommended and "20 genes" in headline

    answer = json.loads(planner.download("answer.json"))
    assert answer["design"]["discovery"] == {"normal": 12, "tumour": 12}
    assert (answer["design"]["genes"], answer["headline"]) == (20, headline)
    pdf = planner.download("report.pdf")
    text = subprocess.check_output(["pdftotext", "-raw", "-", "-"], input=pdf).decode()
    assert re.sub(r"\W", "", headline) in re.sub(r"\W", "", text)
