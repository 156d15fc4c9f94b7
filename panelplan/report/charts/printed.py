"""Draws a chart with matplotlib, for reports and downloads."""

import io
import textwrap
import threading
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.text import Text

from panelplan.report.charts import spec
from panelplan.report.charts.lettering import fonts_for, label

Format = Literal["svg", "png"]

WIDTH = 6.5  # inches: the text of an A4 page
_PIXELS_PER_INCH = 135  # from a chart's height on screen
_POINTS_PER_PIXEL = 0.6
_DPI = 200
_FONT_SIZE = 8
_LONGEST_TICK, _LONGEST_IN_LEGEND = 28, 48
_LETTERS_ACROSS, _LETTERS_UP = 90, 30
_MOST_TICKS_NAMED = 60
_MARKERS = {"circle": "o", "circle-open": "o", "x": "X", "star": "*", "square": "s"}
_DRAWING = threading.Lock()  # matplotlib's figures share caches of fonts and text


def pictures(chart: spec.Chart, *formats: Format, titled: bool = True) -> list[bytes]:
    """The chart in each format. A report leaves the title to its caption."""
    with _DRAWING:
        figure = to_figure(chart, titled=titled)
        return [_saved(figure, kind) for kind in formats]


def to_figure(chart: spec.Chart, *, titled: bool = True) -> Figure:
    figure = Figure((WIDTH, chart.height / _PIXELS_PER_INCH), dpi=_DPI, layout="constrained")
    plot = _Plot(figure.add_subplot(), chart)
    named = [(plot.draw(layer), layer) for layer in chart.layers]
    plot.finish()
    legend = [
        (artist, label(layer.name, _LONGEST_IN_LEGEND))
        for artist, layer in named
        if layer.name and not isinstance(layer, spec.Heatmap)
    ]
    if legend:
        artists, names = zip(*legend, strict=True)
        columns = max(1, (_LETTERS_ACROSS + 20) // (max(map(len, names)) + 8))
        style: dict[str, Any] = {"ncols": columns, "frameon": False, "fontsize": _FONT_SIZE}
        figure.legend(artists, names, loc="outside lower center", **style)
    if titled:
        figure.suptitle(label(chart.title), fontsize=_FONT_SIZE + 2, fontweight="bold")
    texts = figure.findobj(Text)
    fonts = fonts_for("".join(text.get_text() for text in texts))
    for text in texts:
        text.set_fontfamily(fonts)
    return figure


def _saved(figure: Figure, kind: Format) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=_DPI, metadata={"Date": None})
    figure.set_layout_engine("none")  # laying out is the slow part, and once is enough
    return buffer.getvalue()


class _Scale:
    """One axis. Categories take whole-number positions in the order in which they appear."""

    def __init__(self, axis: spec.Axis) -> None:
        self.axis = axis
        self.categories: dict[str, int] = {}

    def place(self, values: Any) -> np.ndarray:
        if self.axis.kind != "category":
            return np.asarray(values, dtype=float)
        known = self.categories
        return np.array([known.setdefault(str(value), len(known)) for value in values], float)

    def mark(self, drawn: Axis, letters: int) -> None:
        axis = self.axis
        ticks, names = axis.ticks, axis.tick_names
        if axis.kind == "category":
            ticks, names = list(self.categories.values()), list(self.categories)
        title = textwrap.fill(axis.title, letters)
        drawn.set_label_text(label(title), fontsize=_FONT_SIZE + 0.5)
        drawn.set_tick_params(labelsize=_FONT_SIZE, length=2.5, width=0.6)
        drawn.set_minor_locator(ticker.NullLocator())
        drawn.set_major_formatter(_formatter(axis.percent))
        if not axis.labels:
            drawn.set_ticks([])
        elif ticks is not None and names is not None:
            step = len(names) // (_MOST_TICKS_NAMED + 1) + 1
            shown = [label(name, _LONGEST_TICK) for name in names[::step]]
            drawn.set_ticks(ticks[::step], shown)
            if drawn.axis_name == "x" and _is_crowded(shown):  # type: ignore[attr-defined]
                drawn.set_tick_params(labelrotation=90)
        else:
            if ticks is not None:
                drawn.set_ticks(ticks)
            drawn.grid(color="#E6E6E6", linewidth=0.5)


class _Plot:
    def __init__(self, axes: Axes, chart: spec.Chart) -> None:
        self.axes, self.x, self.y = axes, _Scale(chart.x), _Scale(chart.y)
        self.stacks: dict[tuple[float, bool], float] = {}  # by position and sign
        axes.set_xscale("log" if chart.x.kind == "log" else "linear")
        axes.set_yscale("log" if chart.y.kind == "log" else "linear")

    def finish(self) -> None:
        axes = self.axes
        self.x.mark(axes.xaxis, _LETTERS_ACROSS)
        self.y.mark(axes.yaxis, _LETTERS_UP)
        axes.set_xlim(self.x.axis.range)
        axes.set_ylim(self.y.axis.range)
        axes.set_axisbelow(True)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[:].set_linewidth(0.6)

    def draw(self, layer: spec.Layer) -> Artist:
        """Returns what stands for the layer in the legend."""
        match layer:
            case spec.Rule():
                return self.axes.axhline(layer.y, color=spec.GREY, linestyle="--", linewidth=1)
            case spec.Band():
                edges = (self.x.place(layer.x), self.y.place(layer.low), self.y.place(layer.high))
                return self.axes.fill_between(*edges, color=layer.colour, alpha=0.2, linewidth=0)
            case spec.Line():
                return self._line(layer)
            case spec.Points():
                return self._points(layer)
            case spec.Boxes():
                return self._boxes(layer)
            case spec.Bars():
                return self._bars(layer)
            case spec.Heatmap():
                return self._heatmap(layer)

    def _line(self, layer: spec.Line) -> Artist:
        return self.axes.plot(
            self.x.place(layer.x),
            self.y.place(layer.y),
            color=layer.colour,
            linestyle=":" if layer.dashed else "-",
            linewidth=layer.width * _POINTS_PER_PIXEL,
            solid_capstyle="butt",
            marker="o" if layer.markers else "",
            markersize=4,
            markerfacecolor="white" if layer.dashed else layer.colour,
        )[0]

    def _points(self, layer: spec.Points) -> Artist:
        return self.axes.plot(
            self.x.place(layer.x),
            self.y.place(layer.y),
            color=layer.colour,
            linestyle="",
            marker=_MARKERS[layer.symbol],
            markersize=layer.size * _POINTS_PER_PIXEL,
            markeredgewidth=0.7,
            fillstyle="none" if layer.symbol == "circle-open" else "full",
        )[0]

    def _boxes(self, layer: spec.Boxes) -> Artist:
        x = self.x.place(layer.x)
        low, first, median, third, high = np.asarray(layer.quantiles)
        style: dict[str, Any] = {"color": layer.colour, "linewidth": 0.8}
        self.axes.vlines(np.r_[x, x], np.r_[low, third], np.r_[first, high], **style)
        self.axes.hlines(median, x - 0.25, x + 0.25, color=layer.colour, linewidth=1.4)
        corners = _rectangles(x - 0.25, x + 0.25, first, third)
        return self._fill(corners, facecolor=(layer.colour, 0.3), edgecolor=layer.colour, lw=0.8)

    def _bars(self, layer: spec.Bars) -> Artist:
        x, y = self.x.place(layer.x), self.y.place(layer.y)
        positions, lengths = (y, x) if layer.horizontal else (x, y)
        keys = list(zip(positions.tolist(), (lengths < 0).tolist(), strict=True))
        starts = np.array([self.stacks.get(key, 0) for key in keys], float)
        self.stacks.update(zip(keys, starts + lengths, strict=True))
        corners = _rectangles(positions - 0.4, positions + 0.4, starts, starts + lengths)
        return self._fill(
            corners[..., ::-1] if layer.horizontal else corners, color=layer.colour, lw=0
        )

    def _fill(self, corners: np.ndarray, **style: Any) -> Artist:
        # One collection, since a patch for each of a thousand samples takes seconds.
        return self.axes.add_collection(PolyCollection(list(corners), **style))

    def _heatmap(self, layer: spec.Heatmap) -> Artist:
        x, y = self.x.place(layer.x), self.y.place(layer.y)
        low, high = layer.limits or (None, None)
        cells = self.axes.pcolormesh(
            x,
            y,
            np.asarray(layer.z, dtype=float),
            shading="nearest",
            cmap=LinearSegmentedColormap.from_list(layer.scale, spec.SCALES[layer.scale]),
            vmin=low,
            vmax=high,
            rasterized=layer.text is None,
        )
        bar = self.axes.figure.colorbar(
            cells, format=_formatter(layer.percent), aspect=30, pad=0.02
        )
        bar.set_label(label(layer.name), fontsize=_FONT_SIZE)
        bar.ax.tick_params(labelsize=_FONT_SIZE, length=2.5, width=0.6)
        bar.ax.spines[:].set_visible(False)
        size = min(_FONT_SIZE - 1, 120 / len(x))
        for row, texts in enumerate(layer.text or ()):
            for column, text in enumerate(texts):
                style: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False}
                self.axes.text(x[column], y[row], label(text), fontsize=size, **style)
        return cells


def _rectangles(
    left: np.ndarray, right: np.ndarray, bottom: np.ndarray, top: np.ndarray
) -> np.ndarray:
    """(rectangles, corners, x and y)"""
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top)]).transpose(2, 0, 1)


def _formatter(percent: bool) -> ticker.Formatter:
    if percent:
        return ticker.FuncFormatter(lambda share, _: f"{round(100 * share, 6):g}%")
    return ticker.FuncFormatter(lambda value, _: f"{round(value, 9) + 0:,.10g}")


def _is_crowded(names: Sequence[str]) -> bool:
    return len(names) * (max(map(len, names), default=0) + 1) > _LETTERS_ACROSS
