"""Navigation and the shared frame. Start it with `streamlit run app.py`."""

import contextlib
from collections.abc import AsyncIterator

import streamlit as st
from starlette.middleware import Middleware

from panelplan.ui import frame
from panelplan.ui.sessions import BrowserMiddleware

PAGES = (
    ("pages/data.py", "Data", ":material/upload_file:"),
    ("pages/tradeoff.py", "Trade-off", ":material/balance:"),
    ("pages/design.py", "Study design", ":material/insights:"),
    ("pages/panel.py", "Panel", ":material/checklist:"),
    ("pages/classifier.py", "Classifier", ":material/category:"),
    ("pages/report.py", "Report", ":material/description:"),
    ("pages/model.py", "Locked model", ":material/lock:"),
)


def main() -> None:
    frame.show([st.Page(path, title=title, icon=icon) for path, title, icon in PAGES])


@contextlib.asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    frame.warm_up()
    yield


# With a plain script, a deep link on a cold server would skip this file.
app = st.App(
    main,
    lifespan=lifespan,
    middleware=[Middleware(BrowserMiddleware)],
    on_script_error=frame.apologise,
)
