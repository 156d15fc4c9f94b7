"""Widgets that show the Data page's records and hold no state of their own."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

import streamlit as st

from panelplan.ui.widgets import plain

_MOST_OFFERED = 3000


def bound(
    widget: Callable[..., Any],
    label: str,
    options: Iterable[Any],
    *,
    key: str,
    value: Any,
    on_pick: Callable[[Any], None],
    **settings: Any,
) -> None:
    """Draw a select box or multiselect that shows `value` and reports a change to `on_pick`.

    The value is set on every run, so a choice survives a visit to another page, and one made
    for other data cannot linger.
    """
    key = f"data-{key}"
    st.session_state[key] = value
    widget(
        label, list(options), key=key, on_change=lambda: on_pick(st.session_state[key]), **settings
    )


def offered(names: Collection[str]) -> list[str]:
    """The names for a box that also takes typed ones. A whole genome would slow the page."""
    return list(names) if len(names) <= _MOST_OFFERED else []


def bullets(lines: Iterable[str]) -> None:
    st.markdown("\n".join(f"- {plain(line)}" for line in lines))
