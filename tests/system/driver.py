"""A real server, a real browser, and a planner's hands on it."""

import contextlib
import io
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

PATIENCE_SECONDS = 120  # a first run compiles the kernels
ANSWER = "cases and clear"
PANELPLAN = (sys.executable, "-m", "panelplan")


class Server(subprocess.Popen):
    def __init__(self, folder, command=PANELPLAN, stdout=None, **environment):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        arguments = [*command, "--port", str(self.port), "--no-browser"]
        super().__init__(arguments, cwd=folder, stdout=stdout, env=os.environ | environment)

    def __enter__(self):
        for _ in range(20 * PATIENCE_SECONDS):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            assert self.poll() is None, "the server did not start"
            time.sleep(0.05)
        self.kill()
        raise TimeoutError("the server did not start")

    def __exit__(self, *error):
        self.kill()
        super().__exit__(*error)

    def addresses(self):
        """Of both ends of every socket that the server has open."""
        import psutil

        sockets = psutil.Process(self.pid).net_connections()
        return {end.ip for each in sockets for end in (each.laddr, each.raddr) if end}


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def new_browser(engine, **options):
    """With cookies of its own."""
    browser = engine.new_context(viewport={"width": 1400, "height": 1400}, **options)
    browser.set_default_timeout(1000 * PATIENCE_SECONDS)
    return browser


class Planner:
    """One tab."""

    def __init__(self, browser, url):
        self.page = browser.new_page()
        self.page.goto(url)

    def sees(self, text):
        """Waits for the text, and gives its whole paragraph."""
        found = self.page.get_by_text(text).filter(visible=True).first
        return found.evaluate("element => (element.closest('p') ?? element).innerText")

    def settle(self):
        self.page.locator("[data-test-script-state=notRunning]").wait_for()
        self.page.locator("[data-stale=true]").first.wait_for(state="detached")
        assert not self.page.get_by_text("Something went wrong").count()

    def go(self, title):
        self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
        self.page.get_by_role("heading", name=title, level=1).wait_for()
        self.settle()

    def press(self, label):
        self.page.get_by_role("button", name=label).first.click()

    def enter(self, label, value):
        field = self.page.get_by_label(label, exact=True).and_(self.page.locator("input"))
        field.fill(str(value))
        field.press("Enter")

    def open_settings(self):
        self.page.locator("summary", has_text="Settings").click()

    def apply(self, label, value):
        """Enter submits the form of settings."""
        self.enter(label, value)
        self.page.wait_for_timeout(300)
        self.settle()

    def start_slow_job(self):
        self.open_settings()
        self.apply("Repeats", 5000)
        self.press("Find the trade-off")
        self.sees("Trying every design")

    def progress(self):
        """Waits until the job has done something, and gives its percentage."""
        bar = self.page.locator("[role=progressbar]:not([aria-valuenow='0'])")
        return float(bar.get_attribute("aria-valuenow"))

    def choose(self, label, option):
        self.settle()
        box = self.page.get_by_role("combobox", name=label).first
        box.scroll_into_view_if_needed()
        self.page.wait_for_timeout(600)  # a list closes if the page is still moving
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        self.page.evaluate("document.activeElement.blur()")
        self.sees(f"Undo the change to “{label}”")
        self.settle()

    def drop(self, file, box=0):
        """Into one of the page's uploaders, counted from the left."""
        self.page.locator("input[type=file]").nth(box).set_input_files(file)
        self.sees(re.compile(f"Undo the (upload|opening) of {re.escape(Path(file).name)}"))
        self.settle()

    def upload(self, *files):
        """One file for each of the Data page's uploaders."""
        for box, file in enumerate(files):
            self.drop(file, box)
        self.sees("Ready.")

    def act_on(self, name, action):
        """Presses Replace or Remove beside a file in use."""
        row = self.page.locator("[class*=st-key-file-]", has_text=name)
        row.get_by_role("button", name=action).click()

    def replace(self, name, file):
        self.act_on(name, "Replace")
        box = self.page.get_by_test_id("stPopoverBody").locator("input[type=file]")
        box.set_input_files(file)
        self.sees(f"Undo the upload of {Path(file).name}")
        self.settle()

    def download(self, file_name):
        self.settle()
        with self.page.expect_download() as download:
            key = f"download-{file_name}".replace(".", "-")
            self.page.locator(f".st-key-{key} button").click()
        return Path(download.value.path()).read_bytes()

    def panel(self):
        """The markers in the Panel page's CSV download."""
        return pd.read_csv(io.BytesIO(self.download("panel.csv")))["gene"].tolist()


def write_pilot(folder, cohort):
    """As a matrix and a sample sheet."""
    folder.mkdir(exist_ok=True)
    cohort.values.T.to_csv(folder / "matrix.csv", index_label="gene", float_format="%.3f")
    cohort.samples.to_csv(folder / "sheet.csv", index_label="sample")
    return folder / "matrix.csv", folder / "sheet.csv"
