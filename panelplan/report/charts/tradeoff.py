"""The EMPD paper's Figures 2 to 5 for the planner's data, and a map of all designs.

What is measured is solid, and what is forecast is dashed. `others` are tables to draw beside the
planner's own, by the name that they get in the legend.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType

import numpy as np
import pandas as pd

from empd_core import Target
from panelplan.advice import describe_aim, exact_percent
from panelplan.report.charts import spec
from panelplan.report.charts.spec import Axis, Band, Boxes, Chart, Heatmap, Layer, Line, Points
from panelplan.report.tables import HEADINGS, accuracy_title, genes_needed
from panelplan.settings import Design
from panelplan.study.designs import DesignTable
from panelplan.study.performance import BOX_QUANTILES

Others = Mapping[str, DesignTable]

PATIENTS, GENES = HEADINGS["patients_per_group"], HEADINGS["genes"]
STARRED = "The answer's design"
PAPER = "The paper's t and SVM"
_OTHERS_COLOURS = (spec.GREEN, spec.PINK, spec.RED)
_NO_OTHERS: Others = MappingProxyType({})
_MAP_TITLES = {
    "measured": "All designs, measured on the upload",
    "forecast": "All designs, forecast for the planned study",
    "assumed": "All designs, simulated from the assumptions",
}


def log_axis(title: str, sizes: Sequence[int]) -> Axis:
    ticks = np.array(sizes)[np.diff(np.log(sizes), append=np.inf) > 0.15]  # closer ones collide
    return Axis(title, "log", range=(min(sizes) / 1.15, max(sizes) * 1.15), ticks=ticks.tolist())


def accuracy_axis(layers: Sequence[Layer], title: str) -> Axis:
    """It holds the layers with a margin, and has no label above 100%."""
    names = ("y", "low", "high", "quantiles")
    drawn = [np.ravel(vars(layer)[n]) for layer in layers for n in names if n in vars(layer)]
    values = np.concatenate(drawn).astype(float)
    limits = max(values.min(initial=1) - 0.02, 0), min(values.max(initial=0) + 0.02, 1.004)
    return Axis(title, percent=True, range=limits)


def accuracy_by_patients(designs: DesignTable, genes: int, others: Others = _NO_OTHERS) -> Chart:
    title = f"Accuracy against discovery size, with {genes} genes"
    return _accuracy(designs, others, "patients_per_group", f"genes == {genes}", title)


def accuracy_by_genes(designs: DesignTable, patients: int, others: Others = _NO_OTHERS) -> Chart:
    title = f"Accuracy against panel size, with {patients} patients per group"
    return _accuracy(designs, others, "genes", f"patients_per_group == {patients}", title)


def _accuracy(designs: DesignTable, others: Others, varied: str, fixed: str, title: str) -> Chart:
    rows, quantiles = designs.rows.query(fixed), designs.performance.quantiles
    x = [str(size) for size in rows[varied]]
    layers: list[Layer]
    if quantiles is None:
        reading = "The dashed line is the forecast, and the truth lies in the band 8 times in 10"
        layers = [
            Band(x, rows.low, rows.high, "80% interval", spec.ORANGE),
            Line(x, rows.accuracy, "Forecast", spec.ORANGE, dashed=True),
        ]
    else:
        draws = "simulated studies" if designs.basis == "assumed" else "discovery draws"
        reading = f"A box holds half of the {draws} and its whiskers 90%"
        boxes = quantiles.reshape(len(BOX_QUANTILES), -1)[:, rows.index]
        layers = [Boxes(x, boxes, draws.capitalize())]
        names = (f"q{100 * share:.0f}" for share in BOX_QUANTILES)
        rows = rows.assign(**dict(zip(names, boxes, strict=True)))
    layers.append(Line(x, rows.reference, "Everyone profiled", spec.GREY, markers=False))
    compared = {name: other.rows.query(fixed) for name, other in others.items()}
    layers += [
        Line(x, table.accuracy, f"{name}, median", colour)
        for (name, table), colour in zip(compared.items(), _OTHERS_COLOURS, strict=False)
    ]
    return Chart(
        f"accuracy-by-{varied.partition('_')[0]}",
        title,
        f"{reading}; grey is the accuracy when everyone is profiled genome-wide.",
        Axis(HEADINGS[varied], "category"),
        accuracy_axis(layers, accuracy_title(designs.target)),
        layers,
        _stacked(rows, compared),
    )


def papers_frontier(designs: DesignTable, others: Others = _NO_OTHERS) -> Chart:
    """For relative accuracy, whatever the planner's target is. That one is drawn beside it."""
    beside = {name: other.relative for name, other in others.items()}
    if designs.relative is not designs:
        beside["For this plan's target"] = designs
    chart = frontier(designs.relative, beside)
    own_bar = " Each method is held to its own accuracy, so a weaker one can have a lower line."
    return replace(chart, caption=chart.caption + own_bar * bool(others))


def frontier(designs: DesignTable, others: Others = _NO_OTHERS) -> Chart:
    assurance = designs.goal.assurance
    caption = (
        "More patients in discovery allow a smaller panel. Where a line is missing, no panel "
        "reaches the target."
    )
    layers: list[Layer] = []
    if designs.is_forecast:
        ends = designs.frontier_band()
        top = 1.15 * max(designs.panel_sizes)  # stands for not reached
        low, high = ([m or top for m in end.genes_needed.values()] for end in ends)
        name = "From {} to {} assurance".format(*(exact_percent(end.assurance) for end in ends))
        layers.append(Band(designs.phase1_sizes, low, high, name, spec.BLUE))
        caption += " This is a forecast, and the band shows how uncertain it is."
        if not all(other.is_forecast for other in others.values()):
            caption += " The pilot's own frontier aims only at the pilot's lower accuracy."
    curves = {f"{exact_percent(assurance)} assurance": (designs, assurance, spec.BLUE)}
    if assurance != 0.5:
        curves["Median discovery, as in the paper"] = designs, 0.5, spec.GREY
    for (name, other), colour in zip(others.items(), _OTHERS_COLOURS, strict=False):
        curves[name] = other, assurance, colour
    for name, (table, chance, colour) in curves.items():
        needed = table.frontier(chance).genes_needed
        layers.append(
            Line(list(needed), list(needed.values()), name, colour, table.basis != "measured")
        )
    return Chart(
        "frontier",
        f"The frontier: genes needed for {designs.target}",
        caption,
        log_axis(PATIENTS, designs.phase1_sizes),
        log_axis(GENES, designs.panel_sizes),
        layers,
        _stacked(genes_needed(designs), {name: genes_needed(t) for name, t in others.items()}),
    )


def overlap(designs: DesignTable, genes: int, others: Others = _NO_OTHERS) -> Chart:
    """Of measured designs."""
    shown = sorted({genes, *(nearest(designs.panel_sizes, size) for size in (10, 100))})

    def part(table: DesignTable) -> pd.DataFrame:
        rows = table.rows[table.rows.genes.isin(shown)]
        return rows[["patients_per_group", "genes", "overlap"]]

    compared = {name: part(other) for name, other in others.items()}
    layers = [
        Line(
            rows.patients_per_group,
            rows.overlap,
            f"{size} genes" + (f" ({name})" if name else ""),
            spec.colour(shown.index(size)),
            dashed=bool(name),
        )
        for name, table in {"": part(designs), **compared}.items()
        for size, rows in table.groupby("genes")
    ]
    return Chart(
        "overlap",
        "How far two panels agree, measured on the upload",
        "The share of genes common to panels from two discovery draws. Low overlap is usual, and "
        "does no harm where many genes carry the signal. It rises as the draws share patients.",
        log_axis(PATIENTS, designs.phase1_sizes),
        Axis("Genes in common", percent=True, range=(0, 1)),
        layers,
        _stacked(part(designs), compared),
    )


def design_map(designs: DesignTable, starred: Design | None) -> Chart:
    """Cells are at whole-number positions, which `design_at` turns back into a design."""
    patients, genes, rows = designs.phase1_sizes, designs.panel_sizes, designs.rows

    def grid(cells: Sequence[str]) -> list[list[str]]:
        return [list(cells[column :: len(genes)]) for column in range(len(genes))]

    # No cell that falls short is rounded up to the assurance asked for.
    is_short, just_short = rows.assurance < designs.goal.assurance, designs.goal.assurance - 0.0051
    shown = rows.assurance.mask(is_short, rows.assurance.clip(upper=just_short))
    assurance = (100 * shown).map("({:.0f})".format)
    is_excluded = ~is_short & ~rows.reaches_target
    second_lines = assurance.mask(is_excluded | (not designs.has_signal), "(-)")
    hover = (
        "{patients_per_group} patients per group, {genes} genes\n"
        "Accuracy {accuracy:.1%}; 80% range {low:.0%} to {high:.0%}\n"
        "Relative accuracy {relative_accuracy:.1%}\nAssurance {assurance:.1%}\nCost {cost:,.0f}"
    )
    metric, title = _mapped(designs.target)
    values = rows[metric]
    if metric != "accuracy":
        hover = hover.replace(
            "Accuracy", f"{title} {{{metric}:.1%}}\nAccuracy at an even threshold"
        )
    layers: list[Layer] = [
        Heatmap(
            range(len(patients)),
            range(len(genes)),
            values.to_numpy().reshape(len(patients), -1).T,
            title,
            limits=(min(designs.chance, values.min()), max(0.8, values.max())),
            percent=True,
            text=grid(((100 * values).map("{:.0f}\n".format) + second_lines).tolist()),
            hover=grid([hover.format(**row) for row in rows.to_dict("records")]),
        )
    ]
    if (reached := designs.frontier().reached).any():
        layers.append(
            Line(*_outline(reached), "Meets the target", spec.RED, markers=False, width=3)
        )
    if starred is not None and designs.holds(starred):
        x, y = patients.index(starred.patients), genes.index(starred.genes)
        layers.append(Points([x - 0.4], [y + 0.36], STARRED, spec.RED, symbol="star", size=15))
    return Chart(
        "designs",
        _MAP_TITLES[designs.basis],
        _how_to_read_map(designs),
        _cell_axis(PATIENTS, patients),
        _cell_axis(GENES, genes),
        layers,
        rows,
        height=150 + 42 * len(genes),
    )


def design_at(designs: DesignTable, x: float, y: float) -> Design:
    return Design(designs.phase1_sizes[round(x)], designs.panel_sizes[round(y)])


def nearest(sizes: Sequence[int], wanted: int) -> int:
    return min(sizes, key=lambda size: abs(size - wanted))


def _outline(inside: np.ndarray) -> tuple[list[float | None], list[float | None]]:
    """The edges between cells that are inside and cells that are not, with gaps between them."""
    xs: list[float | None] = []
    ys: list[float | None] = []
    for x, y in np.argwhere(np.diff(inside, axis=0, prepend=False, append=False)).tolist():
        xs += [x - 0.5, x - 0.5, None]
        ys += [y - 0.5, y + 0.5, None]
    for x, y in np.argwhere(np.diff(inside, axis=1, prepend=False, append=False)).tolist():
        xs += [x - 0.5, x + 0.5, None]
        ys += [y - 0.5, y - 0.5, None]
    return xs, ys


def _mapped(target: Target) -> tuple[str, str]:
    """The column that the target is set on, and its title."""
    if target.is_clinical:
        return target.metric, f"{target.metric.capitalize()} at {target.point}"
    return "accuracy", accuracy_title(target)


def _how_to_read_map(designs: DesignTable) -> str:
    cells = (
        f"Each cell gives the {_mapped(designs.target)[1].lower()} (%) after a typical discovery"
    )
    if not designs.has_signal:
        return f"{cells}. The pilot shows no biological signal, so a high cell may be luck."
    return (
        f"{cells} and, in brackets, the assurance (%). The red outline is the frontier: it holds "
        f"the designs that reach {describe_aim(designs)}. A dash marks a design that does not "
        "count, because its panel is far weaker than the best or a larger discovery falls short."
    )


def _cell_axis(title: str, sizes: list[int]) -> Axis:
    labels = [str(size) for size in sizes]
    return Axis(title, range=(-0.6, len(sizes) - 0.4), ticks=range(len(sizes)), tick_names=labels)


def _stacked(own: pd.DataFrame, others: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([own, *(table.assign(compared=name) for name, table in others.items())])
