"""Pieces that every page draws the same way."""

import hashlib
import re
import secrets
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Literal, NoReturn

import pandas as pd
import streamlit as st

from panelplan.errors import InputError
from panelplan.exports import csv_bytes
from panelplan.report.charts.screen import to_plotly
from panelplan.report.charts.spec import Chart
from panelplan.ui.workspace import workspace

_PLOT_CONFIG = {"showSendToCloud": False, "displaylogo": False}


def escaped(text: object) -> str:
    """Text for a Markdown slot (alerts, labels, captions) that shows exactly as written."""
    text = text.in_app if isinstance(text, InputError) else text
    inert = re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", str(text))
    # Links, emoji and arrows are made after unescaping; a directive's edge keeps them apart.
    return re.sub(r"(\\[:@<>-])(?=\S)|(?<=www)(\\\.)", r"\g<0>:red[]", inert)


def needs(message: str, page: str, label: str) -> NoReturn:
    """Say what this page lacks, link to the step that gives it, and stop."""
    st.info(message)
    st.page_link(page, label=label, icon=":material/arrow_back:")
    st.stop()


def paragraphs(*texts: str | None, small: bool = False) -> None:
    """Those that there are, as plain text."""
    for text in filter(None, texts):
        (st.caption if small else st.markdown)(escaped(text))


def bullets(lines: Iterable[str]) -> None:
    st.markdown("\n".join(f"- {escaped(line)}" for line in lines))


def download(
    label: str, content: bytes | Callable[[], bytes], file_name: str, **options: Any
) -> None:
    """A function given as `content` is called on the click, where it sees no session state."""
    # Streamlit tells large downloads apart by a sampled hash and the name.
    stem, _, suffix = file_name.partition(".")
    tag = secrets.token_hex(5) if callable(content) else hashlib.sha256(content).hexdigest()[:10]
    options = {"icon": ":material/download:", "key": f"download-{file_name}"} | options
    st.download_button(label, content, f"{stem}-{tag}.{suffix}", on_click="ignore", **options)


def show_chart(chart: Chart, on_click: Callable[[Any, Any], None] | None = None) -> None:
    """Title, plot, caption and downloads. `on_click` gets a clicked point's x and y."""
    key = f"chart-{chart.name}"
    # Streamlit keeps the callback of every plot that it has drawn, so that must hold no result.
    st.session_state[f"{key}-on-click"] = on_click
    st.markdown(f"**{escaped(chart.title)}**")
    st.plotly_chart(
        to_plotly(chart),
        key=key,
        config=_PLOT_CONFIG,
        on_select=partial(_report_click, key) if on_click else "ignore",
        selection_mode="points",
        alt=chart.title,
    )
    st.caption(escaped(chart.caption))
    with st.container(horizontal=True):
        download("Plot data", csv_bytes(chart.data), f"{chart.name}.csv", type="tertiary")
        for kind in ("svg", "png"):
            picture = partial(_picture, chart, kind)
            download(kind.upper(), picture, f"{chart.name}.{kind}", type="tertiary")


def _report_click(key: str) -> None:
    if points := st.session_state[key].selection.points:
        st.session_state[f"{key}-on-click"](points[0]["x"], points[0]["y"])


def _picture(chart: Chart, kind: Literal["svg", "png"]) -> bytes:
    from panelplan.report.charts.printed import pictures  # so that no page waits for matplotlib

    return pictures(chart, kind)[0]


def show_table(table: pd.DataFrame, **options: Any) -> None:
    st.dataframe(table, hide_index=True, **options)


def show_tabs(key: str, views: Mapping[str, Callable[..., Any]], *arguments: Any) -> None:
    """Tabs of which only the open one is drawn, by its view called with `arguments`."""
    # The workspace remembers which, since the session forgets it on a refresh or another page.
    if key not in st.session_state and (last := workspace().views.get(key)) in views:
        st.session_state[key] = last
    tabs = st.tabs(list(views), key=key, on_change="rerun")
    for tab, (name, draw) in zip(tabs, views.items(), strict=True):
        if tab.open:
            workspace().views[key] = name
            with tab:
                draw(*arguments)
