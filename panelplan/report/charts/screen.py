"""Draws a chart with Plotly."""

import html
from typing import Any

import numpy as np
import plotly.graph_objects as go

from panelplan.report.charts import spec

_MOST_POINTS_IN_SVG = 2000


def to_plotly(chart: spec.Chart) -> go.Figure:
    traces = [trace for layer in chart.layers for trace in _traces(layer)]
    layout = {
        "xaxis": _axis(chart.x),
        "yaxis": _axis(chart.y),
        "shapes": [_rule(layer) for layer in chart.layers if isinstance(layer, spec.Rule)],
        "height": chart.height,
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "legend": {"orientation": "h", "yref": "container", "y": 0, "traceorder": "normal"},
        "barmode": "relative",
        "hovermode": "closest",
    }
    return go.Figure(traces, layout)


def _escaped(text: str) -> str:
    # Plotly reads HTML in labels.
    return html.escape(text, quote=False)


def _values(values: Any) -> list[Any]:
    return [_escaped(v) if isinstance(v, str) else v for v in np.asarray(values).ravel().tolist()]


def _axis(axis: spec.Axis) -> dict[str, Any]:
    return {
        "title": _escaped(axis.title),
        "type": axis.kind,
        "tickformat": ".0%" if axis.percent else None,
        "range": np.log10(axis.range) if axis.range and axis.kind == "log" else axis.range,
        "tickvals": None if axis.ticks is None else _values(axis.ticks),
        "ticktext": None if axis.tick_names is None else _values(axis.tick_names),
        "showgrid": None if axis.tick_names is None and axis.labels else False,
        "zeroline": False,
        "showticklabels": axis.labels,
        "automargin": True,
    }


def _rule(rule: spec.Rule) -> dict[str, Any]:
    return {
        "type": "line",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "y0": rule.y,
        "y1": rule.y,
        "line": {"color": spec.GREY, "dash": "dash", "width": 1.5},
        "name": _escaped(rule.name),
        "showlegend": bool(rule.name),
    }


def _traces(layer: spec.Layer) -> list[dict[str, Any]]:
    if isinstance(layer, spec.Rule):
        return []
    if isinstance(layer, spec.Heatmap):
        return _heatmap(layer)
    common = {"x": _values(layer.x), "name": _escaped(layer.name), "showlegend": bool(layer.name)}
    return [common | _marks(layer)]


def _marks(layer: spec.Line | spec.Points | spec.Band | spec.Boxes | spec.Bars) -> dict[str, Any]:
    match layer:
        case spec.Line():
            dash = "dot" if layer.dashed else "solid"
            return {
                "type": "scatter",
                "y": _values(layer.y),
                "mode": "lines+markers" if layer.markers else "lines",
                "line": {"color": layer.colour, "dash": dash, "width": layer.width},
                "marker": {"symbol": "circle-open" if layer.dashed else "circle", "size": 7},
            }
        case spec.Points():
            return {
                "type": "scattergl" if np.size(layer.x) > _MOST_POINTS_IN_SVG else "scatter",  # type: ignore[arg-type]
                "y": _values(layer.y),
                "mode": "markers",
                "marker": {"color": layer.colour, "symbol": layer.symbol, "size": layer.size},
                "hovertext": None if layer.hover is None else _values(layer.hover),
            }
        case spec.Band():
            return {
                "type": "scatter",
                "x": _values(layer.x) + _values(layer.x)[::-1],
                "y": _values(layer.low) + _values(layer.high)[::-1],
                "mode": "none",
                "fill": "toself",
                "fillcolor": layer.colour,
                "opacity": 0.2,
                "hoverinfo": "skip",
            }
        case spec.Boxes():
            names = ("lowerfence", "q1", "median", "q3", "upperfence")
            quantiles = dict(zip(names, np.asarray(layer.quantiles).tolist(), strict=True))
            return {"type": "box", "line": {"color": layer.colour, "width": 1.5}, **quantiles}
        case spec.Bars():
            return {
                "type": "bar",
                "y": _values(layer.y),
                "marker": {"color": layer.colour},
                "orientation": "h" if layer.horizontal else "v",
            }


def _heatmap(layer: spec.Heatmap) -> list[dict[str, Any]]:
    x, y = _values(layer.x), _values(layer.y)
    low, high = layer.limits or (None, None)
    cells: dict[str, Any] = {
        "type": "heatmap",
        "x": x,
        "y": y,
        "z": np.asarray(layer.z, dtype=np.float32),
        "zmin": low,
        "zmax": high,
        "colorscale": spec.SCALES[layer.scale],
        "colorbar": {
            "title": {"text": _escaped(layer.name), "side": "right"},
            "tickformat": ".0%" if layer.percent else None,
            "thickness": 12,
        },
        "name": "",
    }
    if layer.text is not None:
        text = [[_escaped(cell).replace("\n", "<br>") for cell in row] for row in layer.text]
        # The numbers stand in for the colour bar, which leaves them room on a phone.
        font = {"color": "#111111", "size": 11}
        cells |= {"text": text, "texttemplate": "%{text}", "textfont": font, "showscale": False}
    if layer.hover is None:
        return [cells]
    # A heat map reports no clicks, so invisible points lie over its cells.
    targets = {
        "type": "scatter",
        "x": x * len(y),
        "y": [value for value in y for _ in x],
        "mode": "markers",
        "marker": {"symbol": "square", "size": 30, "color": "rgba(0,0,0,0)"},
        "hovertext": [text.replace("\n", "<br>") for text in _values(layer.hover)],
        "hoverinfo": "text",
        "showlegend": False,
    }
    return [cells | {"hoverinfo": "skip"}, targets]
