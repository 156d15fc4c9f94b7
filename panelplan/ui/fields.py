"""Widgets that show the Plan and hold no state of their own."""

import itertools
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import streamlit as st

from panelplan.errors import InputError
from panelplan.ui.widgets import escaped
from panelplan.ui.workspace import workspace

Widget = Callable[..., Any]
_FROM_THE_PLAN: Any = object()
_MOST_OFFERED = 3000
_serials = itertools.count()


def field(
    widget: Widget,
    label: str,
    path: str,
    *,
    value: Any = _FROM_THE_PLAN,
    percent: bool = False,
    optional: bool = False,
    changes: Callable[[Any], Mapping[str, Any]] | None = None,
    key: str | None = None,
    **options: Any,
) -> None:
    """Draw a widget that shows one field of the Plan, and edits it.

    Parameters
    ----------
    widget : callable
        Such as `st.selectbox`. It gets `label` and `options`.
    path : str
        The field, such as "goal.prices.assay".
    value : optional
        What to show in place of the field, such as the default that is in force.
    percent : bool
        Whether the field is a share that is shown as a percentage.
    optional : bool
        Whether an emptied box sets the field to None. Otherwise the box gets its value back.
    changes : callable, optional
        Gives the changes for an entry that is not simply the field's value.
    key : str, optional
        For a second widget of the same field on one page.
    """
    if value is _FROM_THE_PLAN:
        value = attrgetter(path)(workspace().plan)
    if percent and value is not None:
        value = round(100 * value, 6)

    def store(entry: Any) -> None:
        if entry is None and not optional:
            return
        if percent and entry is not None:
            entry = round(entry / 100, 8)
        entry = tuple(entry) if isinstance(entry, list) else entry
        workspace().edit(changes(entry) if changes else {path: entry}, f"the change to “{label}”")

    if widget.__name__ == "number_input":
        options = _number_options(value, optional, percent, options)
    _draw(widget, label, key or path, value, store, options)


def percent_field(label: str, path: str, least: float, most: float, **options: Any) -> None:
    field(st.number_input, label, path, percent=True, min_value=least, max_value=most, **options)


def view(widget: Widget, label: str, name: str, default: Any, **options: Any) -> Any:
    """A choice of what to show. It outlasts a refresh, but is no part of the Plan."""
    value = workspace().views.get(name, default)
    if value not in options.get("options", [value]):
        value = default
    _draw(widget, label, name, value, lambda new: workspace().views.update({name: new}), options)
    return value


def offered(names: Collection[str]) -> list[str]:
    """The names for a box that also takes typed ones. A whole genome would slow the page."""
    return list(names) if len(names) <= _MOST_OFFERED else []


def _number_options(
    value: Any, optional: bool, percent: bool, options: dict[str, Any]
) -> dict[str, Any]:
    options = {"value": None if optional else value} | options
    for limit, widen in (("min_value", min), ("max_value", max)):
        if value is not None and limit in options:  # a saved study's may lie outside the usual
            options[limit] = widen(options[limit], value)
    if percent or isinstance(value, float) or isinstance(options.get("step"), float):
        options.setdefault("format", "%g")
        options.setdefault("step", 1)
        for name in ("value", "min_value", "max_value", "step"):  # Streamlit wants one type
            if options.get(name) is not None:
                options[name] = float(options[name])
    return options


@dataclass
class _Drawn:
    key: str
    choices: frozenset[str]
    value: Any = None
    refusal: str | None = None  # of the entry, which then stays in the box to be corrected


def _draw(
    widget: Widget,
    label: str,
    name: str,
    value: Any,
    store: Callable[[Any], None],
    options: dict[str, Any],
) -> None:
    """A widget that is out of date is replaced, so that the browser cannot send its value back."""
    state, slot = st.session_state, f"drawn-{name}"
    value = list(value) if isinstance(value, tuple) else value
    choices = frozenset(map(options.get("format_func", str), options.get("options", ())))
    drawn: _Drawn | None = state.get(slot)
    if not (
        drawn
        and drawn.key in state
        and drawn.choices == choices
        and value == (drawn.value if drawn.refusal else state[drawn.key])
    ):
        drawn = state[slot] = _Drawn(f"{name}#{next(_serials)}", choices)
    drawn.value, key = value, drawn.key

    def on_change() -> None:
        if (current := state.get(slot)) and current.key == key:
            try:
                store(state[key])
                current.refusal = None
            except InputError as error:
                current.refusal = error.in_app

    state[key] = state[key] if drawn.refusal else value
    widget(label, key=key, on_change=on_change, **options)
    if drawn.refusal:
        st.error(escaped(f"{drawn.refusal} Until then, the earlier value applies."))
