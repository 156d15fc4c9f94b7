"""The wheel, built from the sdist and run outside the checkout."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pandas as pd
import pytest

from tests.system.driver import Planner, Server, new_browser

pytestmark = pytest.mark.system
ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
    (wheel,) = folder.glob("*.whl")
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin" / "python"]
    subprocess.run([*pip, "install", "--no-deps", wheel], check=True)
    # Borrows the libraries to save a minute. The link to the checkout is not followed from here.
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin" / "panelplan"


def test_plan_runs_on_the_example(command, tmp_path):
    subprocess.run([command, "plan", "--example", "--out", "out"], cwd=tmp_path, check=True)
    # A panel holds each gene once: ABL1, which the fusion overexpresses, has six probes.
    panel = pd.read_csv(tmp_path / "out" / "panel.csv")
    assert panel.query("symbol == 'ABL1'").gene.tolist() == ["1636_g_at"]
    assert panel.full_name[0].startswith("ABL proto-oncogene 1")
    written = {path.name for path in (tmp_path / "out").iterdir()}
    assert {"report.pdf", "report.docx", "panel.xlsx", "model.json", "study.panelplan"} <= written


def test_the_app_opens_cold_at_a_deep_link(command, engine, tmp_path):
    with Server(tmp_path, [command]) as server, new_browser(engine) as browser:
        planner = Planner(browser, f"{server.url}/panel")
        planner.sees("Load your data")
        planner.sees("for planning research")
        assert server.addresses() == {"127.0.0.1"}
        planner.go("Data")
        planner.press("Use the example")
        assert "37 patients" in planner.sees("Ready.")
