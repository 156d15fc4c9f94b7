"""The EMPD paper's Figures 2 to 5 for the planner's data, and a map of all designs.

Where a chart takes `outlooks`, the first is the planner's ranking and any others are compared.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from empd_core import Tradeoff
from panelplan.advice import describe_target
from panelplan.report.charts import spec
from panelplan.report.charts.spec import Axis, Boxes, Chart, Heatmap, Layer, Line, Points
from panelplan.report.tables import HEADINGS, genes_needed
from panelplan.settings import STATISTIC_NAMES, Design
from panelplan.study.designs import Outlook

PATIENTS, GENES = HEADINGS["patients_per_group"], HEADINGS["genes"]
_BOX = (0.05, 0.25, 0.5, 0.75, 0.95)
_HOW_TO_READ_BOXES = (
    "A box holds half of the Phase-1 draws and its whiskers 90%; "
    "grey is the accuracy when everyone is profiled genome-wide."
)


def log_axis(title: str, sizes: np.ndarray) -> Axis:
    ticks = sizes[np.diff(np.log(sizes), append=np.inf) > 0.15]  # closer labels would collide
    return Axis(title, "log", range=(sizes.min() / 1.15, sizes.max() * 1.15), ticks=ticks.tolist())


def accuracy_by_patients(outlooks: Sequence[Outlook], genes: int) -> Chart:
    title = f"Accuracy against Phase-1 size, with {genes} genes"
    return _accuracy_boxes(outlooks, "patients_per_group", "genes", genes, title)


def accuracy_by_genes(outlooks: Sequence[Outlook], patients: int) -> Chart:
    title = f"Accuracy against panel size, with {patients} patients per group"
    return _accuracy_boxes(outlooks, "genes", "patients_per_group", patients, title)


def _accuracy_boxes(
    outlooks: Sequence[Outlook], varied: str, fixed: str, value: int, title: str
) -> Chart:
    tables = [outlook.designs[outlook.designs[fixed] == value] for outlook in outlooks]
    result, rows = outlooks[0].source, tables[0]
    assert isinstance(result, Tradeoff)
    quantiles = np.quantile(result.accuracy.reshape(-1, result.record.repeats)[rows.index], _BOX, 1)
    x = [str(size) for size in rows[varied]]
    layers: list[Layer] = [
        Boxes(x, quantiles, _ranking(outlooks[0])),
        Line(x, rows.reference, "Everyone profiled", spec.GREY, markers=False),
    ]
    for outlook, table in zip(outlooks[1:], tables[1:], strict=True):
        name = f"{_ranking(outlook)}, median"
        layers.append(Line(x, table.accuracy, name, spec.ORANGE, dashed=True))
    tables[0] = rows.assign(
        **{f"q{100 * q:.0f}": row for q, row in zip(_BOX, quantiles, strict=True)}
    )
    return Chart(
        f"accuracy-by-{varied.partition('_')[0]}",
        title,
        _HOW_TO_READ_BOXES,
        Axis(HEADINGS[varied], "category"),
        Axis("Accuracy", percent=True),
        layers,
        _stacked(outlooks, tables),
    )


def frontier(outlooks: Sequence[Outlook]) -> Chart:
    first, goal = outlooks[0], outlooks[0].goal
    curves = [
        (
            f"{_ranking(outlook)}, {100 * goal.assurance:g}% assurance",
            outlook.frontier(),
            spec.colour(k),
        )
        for k, outlook in enumerate(outlooks)
    ]
    if goal.assurance != 0.5:
        curves.append(("Median Phase 1, as in the paper", first.frontier(0.5), spec.GREY))
    layers = [
        Line(list(edge.genes_needed), list(edge.genes_needed.values()), name, colour, dashed=k > 0)
        for k, (name, edge, colour) in enumerate(curves)
    ]
    return Chart(
        "frontier",
        f"The frontier: genes needed for {describe_target(goal)}",
        "More patients in Phase 1 allow a smaller panel. Where a line is missing, "
        "no panel reaches the target.",
        log_axis(PATIENTS, first.source.phase1_sizes),
        log_axis(GENES, first.source.panel_sizes),
        layers,
        _stacked(outlooks, [genes_needed(outlook) for outlook in outlooks]),
    )


def overlap(outlooks: Sequence[Outlook], genes: int) -> Chart:
    panel_sizes = outlooks[0].source.panel_sizes
    shown = sorted({genes, *(int(panel_sizes[abs(panel_sizes - m).argmin()]) for m in (10, 100))})
    tables = [outlook.designs[outlook.designs.genes.isin(shown)] for outlook in outlooks]
    layers = [
        Line(
            rows.patients_per_group,
            rows.overlap,
            f"{size} genes" + (f", {_ranking(outlook)}" if k else ""),
            spec.colour(shown.index(size)),
            dashed=k > 0,
        )
        for k, (outlook, table) in enumerate(zip(outlooks, tables, strict=True))
        for size, rows in table.groupby("genes")
    ]
    return Chart(
        "overlap",
        "How far two panels agree",
        "The share of genes common to panels from two Phase-1 draws. Low overlap is usual, and "
        "does no harm where many genes carry the signal. It rises as the draws share patients.",
        log_axis(PATIENTS, outlooks[0].source.phase1_sizes),
        Axis("Genes in common", percent=True, range=(0, 1)),
        layers,
        _stacked(outlooks, [t[["patients_per_group", "genes", "overlap"]] for t in tables]),
    )


def design_map(outlook: Outlook, marked: Design | None) -> Chart:
    """Cells are at whole-number positions, which `design_at` turns back into a design."""
    patients, genes = outlook.source.phase1_sizes.tolist(), outlook.source.panel_sizes.tolist()
    designs = outlook.designs
    about = "~" if outlook.is_forecast else ""

    def grid(template: str) -> list[list[str]]:
        cells = [template.format(**row) for row in designs.to_dict("records")]
        return [cells[column :: len(genes)] for column in range(len(genes))]

    hover = (
        "{patients_per_group} patients per group, {genes} genes\n"
        "Accuracy {accuracy:.1%}; 80% range {low:.0%} to {high:.0%}\n"
        "Relative accuracy {relative_accuracy:.1%}\nAssurance {assurance:.0%}"
    )
    heat = Heatmap(
        range(len(patients)),
        range(len(genes)),
        designs.accuracy.to_numpy().reshape(len(patients), -1).T,
        "Forecast accuracy" if outlook.is_forecast else "Accuracy",
        limits=(0.5, max(0.8, designs.accuracy.max())),
        percent=True,
        text=grid(about + "{accuracy:.0%}\n({relative_accuracy:.0%})"),
        hover=grid(hover),
    )
    layers: list[Layer] = [heat]
    needed = outlook.frontier().genes_needed.values()
    steps = [(x, genes.index(m)) for x, m in enumerate(needed) if m is not None]
    if steps:
        xs = [steps[0][0] - 0.5] + [x + side for x, _ in steps for side in (-0.5, 0.5)]
        ys = [len(genes) - 0.5] + [y - 0.5 for _, y in steps for _ in range(2)]
        name = f"Frontier: {describe_target(outlook.goal)}"
        layers.append(Line(xs, ys, name, spec.RED, outlook.is_forecast, markers=False, width=4))
    if marked is not None and outlook.holds(marked):
        x, y = patients.index(marked.patients), genes.index(marked.genes)
        corner = Points([x - 0.38], [y + 0.28], "Chosen design", spec.RED, symbol="star", size=14)
        layers.append(corner)
    return Chart(
        "forecast-designs" if outlook.is_forecast else "designs",
        "All designs, forecast" if outlook.is_forecast else "All designs",
        _how_to_read_map(outlook),
        _cell_axis(PATIENTS, patients),
        _cell_axis(GENES, genes),
        layers,
        designs,
        height=150 + 42 * len(genes),
    )


def _how_to_read_map(outlook: Outlook) -> str:
    cells = "Each cell gives the accuracy after a typical Phase 1"
    if not outlook.has_signal:
        return (
            f"{cells}. The pilot shows no signal, so a high cell may be luck, and the relative "
            "accuracy in brackets means nothing."
        )
    return (
        f"{cells} and, in brackets, the relative accuracy. The red line runs under the smallest "
        f"panel that also reaches the target with {100 * outlook.goal.assurance:g}% assurance, "
        "which allows for an unlucky Phase 1. Panels far weaker than the best do not count."
    )


def design_at(outlook: Outlook, x: float, y: float) -> Design:
    grid = outlook.source
    return Design(int(grid.phase1_sizes[round(x)]), int(grid.panel_sizes[round(y)]))


def _cell_axis(title: str, sizes: list[int]) -> Axis:
    labels = [str(size) for size in sizes]
    return Axis(title, range=(-0.55, len(sizes) - 0.45), ticks=range(len(sizes)), tick_names=labels)


def _ranking(outlook: Outlook) -> str:
    return STATISTIC_NAMES[outlook.source.record.statistic]


def _stacked(outlooks: Sequence[Outlook], tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    pairs = zip(outlooks, tables, strict=True)
    return pd.concat([table.assign(ranking=_ranking(outlook)) for outlook, table in pairs])
