"""A figure as plain data. All text in it is plain text: the renderer escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd
from numpy.typing import ArrayLike

# Okabe and Ito's colour-blind-safe palette, with grey for black so that dark themes work.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PINK, SKY, YELLOW, GREY = "#CC79A7", "#56B4E9", "#F0E442", "#888888"
PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW, GREY)

# From low to high. The sequential one stays light, so that dark text can be read on it.
SCALES = {
    "sequential": ("#FFFFFF", "#C6E2F2", SKY),
    "diverging": ("#053061", "#4393C3", "#F7F7F7", "#D6604D", "#67001F"),
}

Symbol = Literal["circle", "circle-open", "x", "star", "square"]
Values = ArrayLike | Sequence[float | str | None]


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


@dataclass(frozen=True)
class Axis:
    title: str
    kind: Literal["linear", "log", "category"] = "linear"
    percent: bool = False
    range: tuple[float, float] | None = None
    ticks: Sequence[float] | None = None
    tick_names: Sequence[str] | None = None  # shown in place of the ticks' values
    labels: bool = True  # False hides the tick labels


@dataclass(frozen=True)
class Line:
    """A layer without a name stays out of the legend."""

    x: Values
    y: Values
    name: str = ""
    colour: str = BLUE
    dashed: bool = False
    markers: bool = True
    width: float = 2


def diagonal(name: str) -> Line:
    return Line([0, 1], [0, 1], name, GREY, dashed=True, markers=False, width=1)


@dataclass(frozen=True)
class Points:
    x: Values
    y: Values
    name: str = ""
    colour: str = BLUE
    hover: Sequence[str] | None = None
    symbol: Symbol = "circle"
    size: float = 8


@dataclass(frozen=True)
class Band:
    x: Values
    low: Values
    high: Values
    name: str = ""
    colour: str = BLUE


@dataclass(frozen=True)
class Boxes:
    """`quantiles` has five rows: low whisker, quartile, median, quartile, high whisker."""

    x: Values
    quantiles: ArrayLike
    name: str = ""
    colour: str = BLUE


@dataclass(frozen=True)
class Bars:
    """Several layers of bars stack."""

    x: Values
    y: Values
    name: str = ""
    colour: str = BLUE
    horizontal: bool = False


@dataclass(frozen=True)
class Heatmap:
    """`z`, `text` and `hover` are len(y) x len(x). With `hover`, cells can be clicked."""

    x: Values
    y: Values
    z: ArrayLike
    name: str
    scale: Literal["sequential", "diverging"] = "sequential"
    limits: tuple[float, float] | None = None
    percent: bool = False
    text: Sequence[Sequence[str]] | None = None
    hover: Sequence[Sequence[str]] | None = None


@dataclass(frozen=True)
class Rule:
    """A level across the whole plot, at a value of the y axis."""

    y: float
    name: str = ""


Layer = Line | Points | Band | Boxes | Bars | Heatmap | Rule


@dataclass(frozen=True, eq=False)
class Chart:
    name: str  # for file names
    title: str
    caption: str  # how to read it
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    data: pd.DataFrame  # what is plotted, offered as a download
    height: int = 380
