"""Starts the app from a checkout or from an installed package."""

import runpy
import signal
import sys
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def run_app(*, port: int | None, browser: bool) -> None:
    installed = _PACKAGE / "web" / "app.py"
    script = installed if installed.exists() else _PACKAGE.parent / "app.py"
    sys.argv = ["streamlit", "run", str(script)]
    if port is not None:
        sys.argv.append(f"--server.port={port}")
    if not browser:
        sys.argv.append("--server.headless=true")
    # The server shuts down on Ctrl-C and then raises it again, which would end as "Aborted!".
    signal.signal(signal.SIGINT, lambda *_: sys.exit(0))
    runpy.run_module("streamlit", run_name="__main__")
