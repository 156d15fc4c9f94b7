"""A document as plain data, which the PDF and the Word file both show. No text in it is markup."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from panelplan.report.charts.printed import pictures
from panelplan.report.charts.spec import Chart

_LETTERS_ACROSS, _LETTERS_OF_PADDING = 80, 3  # of bold headings, in a wide substitute font


@dataclass(frozen=True)
class Heading:
    text: str
    level: Literal[1, 2] = 1
    new_page: bool = False


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: Literal["body", "answer", "caution", "note", "reference"] = "body"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    widths: Sequence[float]  # relative
    text_columns: int  # the first few; those after hold numbers, and align right


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    svg: bytes
    png: bytes


Block = Heading | Paragraph | Bullets | Table | Figure


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    footer: str
    blocks: Sequence[Block]


def prose(*texts: str | None) -> list[Block]:
    """A paragraph for each text that there is."""
    return [Paragraph(text) for text in texts if text]


def figure(chart: Chart) -> Figure:
    return Figure(chart.title, chart.caption, *pictures(chart, "svg", "png", titled=False))


def table(
    title: str,
    cells: pd.DataFrame,
    caption: str = "",
    *,
    text_columns: int = 1,
    widths: Sequence[float] | None = None,
) -> Table:
    """Without `widths`, a column of text is half as wide again as one of numbers."""
    header = [str(name) for name in cells.columns]
    widths = widths or [1.5 if column < text_columns else 1 for column in range(len(header))]
    rows = cells.astype(str).to_numpy().tolist()
    return Table(title, caption, header, rows, _unbroken(header, widths), text_columns)


def _unbroken(header: Sequence[str], widths: Sequence[float]) -> list[float]:
    """The widths, with room for each heading's longest word, which Word would else break."""
    longest = np.array([max(map(len, heading.split()), default=0) for heading in header])
    least = (longest + _LETTERS_OF_PADDING) / _LETTERS_ACROSS
    spare = np.maximum(np.array(widths) / sum(widths) - least, 1e-9)
    return (least + spare * max(1 - least.sum(), 0) / spare.sum()).tolist()


def facts(title: str, header: tuple[str, str], values: dict[str, str], caption: str = "") -> Table:
    return Table(title, caption, header, list(values.items()), (1, 2.2), text_columns=2)
