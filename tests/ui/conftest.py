import threading
from pathlib import Path

import pytest
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

from panelplan.ui.jobs import Job

ROOT = Path(__file__).parents[2]


@pytest.fixture
def app(tmp_path, monkeypatch):
    """The real navigation. AppTest draws nothing of an `st.App`, so a script calls its `main`."""
    # As `st.App` does. Otherwise a page would run by itself, without the frame.
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    (tmp_path / "pages").symlink_to(ROOT / "pages")
    script = tmp_path / "main.py"
    script.write_text((ROOT / "app.py").read_text().partition("\napp = ")[0] + "\nmain()")
    return AppTest.from_file(script, default_timeout=120).run()


@pytest.fixture
def busy():
    """Holds up the line of jobs, until the test calls it or ends."""
    gate = threading.Event()
    job = Job(lambda _: gate.wait(60), "Holding the line")

    def release():
        gate.set()
        job.future.result()

    yield release
    release()
