"""The planner's journey in Chromium, on planted files with awkward names."""

import io
import json
import signal
import time
import zipfile
from dataclasses import replace

import pytest

from tests.planted import MARKERS, cohort_of, log_values
from tests.system.driver import ANSWER, Planner, Server, new_browser, write_pilot

pytestmark = pytest.mark.system

AWKWARD = ["HLA-A*02:01", "<b>x</b>", "![a](stray.png)", ":smile:", "http://localhost/stray"]
CASES, CONTROLS = " ".join(AWKWARD), "control"


@pytest.fixture(scope="module")
def pilot(tmp_path_factory):
    cohort = cohort_of(log_values(n_samples=40, n_genes=2000, effect=1.2))
    values = cohort.values.rename(columns=dict(zip(MARKERS, AWKWARD, strict=True)))
    samples = cohort.samples.replace({"tumour": CASES, "normal": CONTROLS})
    folder = tmp_path_factory.mktemp("pilot")
    return write_pilot(folder, replace(cohort, values=values, samples=samples))


def assert_names_stay_text(planner):
    planner.settle()
    main = planner.page.get_by_test_id("stMain")
    assert not main.locator("[href*=stray], [src*=stray], b:text-is('x')").count()
    assert "😄" not in main.inner_text()


def click_design(planner, patients, genes):
    chart = planner.page.locator(".st-key-chart-designs")
    chart.locator(".heatmaplayer image").wait_for()
    planner.settle()
    columns, rows = (chart.locator(f".{axis}tick text").all_text_contents() for axis in ("x", "y"))
    cells = chart.locator(".scatterlayer .trace").first.locator(".point")
    cells.nth(rows.index(genes) * len(columns) + columns.index(patients)).click(force=True)


def test_the_whole_journey(engine, browser, server, pilot):
    planner = Planner(browser, server.url)
    planner.upload(*pilot)
    assert CASES in planner.sees("Ready.")
    assert_names_stay_text(planner)

    planner.go("Trade-off")
    planner.start_slow_job()
    done = planner.progress()
    planner.page.reload()
    assert planner.progress() >= done
    with new_browser(engine) as other:
        Planner(other, planner.page.url).sees("Load your data")
    planner.press("Cancel")
    planner.sees("Find the trade-off")
    planner.open_settings()
    planner.apply("Repeats", 30)
    planner.press("Find the trade-off")
    planner.sees(ANSWER)
    (cookie,) = (cookie for cookie in browser.cookies() if cookie["name"] == "panelplan")
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Lax")

    click_design(planner, patients="10", genes="5")
    choice = planner.sees("10 cases and 10 controls genome-wide and carry 5 genes")
    planner.page.reload()
    planner.go("Panel")
    assert planner.sees(ANSWER) == choice
    assert sorted(planner.panel()) == sorted(AWKWARD)
    planner.page.get_by_role("tab", name="Heat map").click()
    planner.page.locator(".heatmaplayer image").wait_for()
    assert set(AWKWARD) <= set(planner.page.locator(".ytick text").all_text_contents())
    assert_names_stay_text(planner)

    planner.press("Back to the recommended design")
    planner.go("Study design")
    planner.choose("What the test is for", "To rule out: miss few cases")
    planner.enter("Least useful specificity (%)", 40)
    planner.sees("Chance of success against the size")
    assert "find 90 of 100 cases" in (forecast := planner.sees("is forecast to"))
    assert_names_stay_text(planner)

    planner.go("Classifier")
    planner.press("Fit the classifier")
    planner.sees("0 of 40 samples")
    assert_names_stay_text(planner)

    planner.go("Report")
    assert planner.download("report.pdf").startswith(b"%PDF")
    text = (
        zipfile.ZipFile(io.BytesIO(planner.download("report.docx")))
        .read("word/document.xml")
        .decode()
    )
    assert "HLA-A*02:01" in text
    assert "&lt;b&gt;x&lt;/b&gt;" in text
    assert "HLA-A*02:01" in json.dumps(json.loads(planner.download("model.json")))
    saved = pilot[0].with_name("study.panelplan")
    saved.write_bytes(planner.download("study.panelplan"))
    assert_names_stay_text(planner)

    planner.go("Locked model")
    planner.page.get_by_role("tab", name="Validate a model").click()
    assert_names_stay_text(planner)

    with new_browser(engine) as other:
        colleague = Planner(other, server.url)
        colleague.upload(saved)
        colleague.go("Trade-off")
        assert colleague.sees(ANSWER) == forecast


def test_a_plan_from_assumptions(browser, server):
    planner = Planner(browser, server.url)
    planner.press("Start from assumptions")
    planner.sees("Undo")
    planner.go("Report")
    headline = planner.sees("if the assumptions hold")
    answer = json.loads(planner.download("answer.json"))
    assert (answer["headline"], answer["basis"]) == (headline, "assumed")
    assert not planner.page.get_by_text("For new samples").count()


def test_two_tabs_keep_their_own_studies_until_cleared(browser, server, pilot):
    first = Planner(browser, server.url)
    first.upload(*pilot)
    second = Planner(browser, server.url)
    assert CASES in second.sees("Ready.")
    second.press("Use the example")
    second.sees("37 patients")
    second.settle()
    addresses = first.page.url, second.page.url
    for tab in (first, second):  # as in a reload of both: they are gone before either is back
        tab.page.goto("about:blank")
    for tab, address, cases in zip((first, second), addresses, (CASES, "BCR/ABL"), strict=True):
        tab.page.goto(address)
        assert cases in tab.sees("Ready.")

    second.page.close()
    first.press("Clear the study")
    first.press("Clear it now")
    first.page.get_by_role("link", name="Start a new study").click()
    first.sees("Upload your files above")
    Planner(browser, server.url).sees("Upload your files above")


def test_a_closed_tab_is_dropped_in_time_and_an_open_one_is_not(engine, pilot, tmp_path):
    seconds = 3
    with (
        Server(tmp_path, PANELPLAN_KEEP_MINUTES=str(seconds / 60)) as server,
        new_browser(engine) as stays,
        new_browser(engine) as leaves,
    ):
        staying, leaving = Planner(stays, server.url), Planner(leaves, server.url)
        staying.upload(*pilot)
        leaving.upload(*pilot)
        leaving.page.close()
        time.sleep(2 * seconds)
        Planner(leaves, server.url).sees("Upload your files above")

        staying.go("Trade-off")
        staying.start_slow_job()
        server.send_signal(signal.SIGINT)
        assert server.wait(10) == 0  # by itself, and without a crash
