"""The figures of the quality check."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from panelplan.dataset import Dataset
from panelplan.dataset.quality import QUANTILES, QualityReport
from panelplan.report.charts.spec import (
    GREY,
    PALETTE,
    RED,
    Axis,
    Boxes,
    Chart,
    Points,
    Symbol,
    colour,
)

_SYMBOLS: tuple[Symbol, ...] = ("circle", "square", "x", "star")
MOST_COLOURED = len(PALETTE) * len(_SYMBOLS)  # levels of a column that look different


def pca_chart(dataset: Dataset, report: QualityReport, by: pd.Series | None = None) -> Chart:
    """Coloured by class, or by `by`, a column of the sample sheet."""
    classes = np.array(dataset.classes)[dataset.y]
    names = classes if by is None else by[list(dataset.samples)].replace("", "(blank)").to_numpy()
    order: Sequence[str] = dataset.classes if by is None else sorted(set(names))
    samples = np.array(dataset.samples)
    first, second = report.components.T
    layers = []
    for index, name in enumerate(order):
        rows = names == name
        symbol = _SYMBOLS[index // len(PALETTE) % len(_SYMBOLS)]
        layers.append(
            Points(first[rows], second[rows], name, colour(index), list(samples[rows]), symbol)
        )
    if (odd := report.outliers).any():
        layers.append(
            Points(first[odd], second[odd], "Outlier", RED, list(samples[odd]), "circle-open", 18)
        )
    x, y = (
        Axis(f"Principal component {index} ({share:.0%} of the variance)")
        for index, share in enumerate(report.explained, start=1)
    )
    return Chart(
        name="pca",
        title="Which samples are alike",
        caption="Each point is a sample, and similar samples lie close together. Look for a "
        "point far from the rest, or for clusters that follow a batch. The classes need not "
        "separate here: a few good genes can still tell them apart.",
        x=x,
        y=y,
        layers=layers,
        data=pd.DataFrame({"sample": samples, "colour": names, "pc1": first, "pc2": second}),
    )


def distribution_chart(dataset: Dataset, report: QualityReport, *, normalised: bool) -> Chart:
    quantiles = report.after if normalised else report.before
    samples = np.array(dataset.samples)
    table = pd.DataFrame({"sample": samples, "class": np.array(dataset.classes)[dataset.y]})
    table[[f"percentile_{share * 100:.0f}" for share in QUANTILES]] = quantiles.T
    boxes = [
        Boxes(samples[dataset.y == index], quantiles[:, dataset.y == index], name, colour(index))
        for index, name in enumerate(dataset.classes)
    ]
    return Chart(
        name="distributions",
        title=f"Each sample's values, {'as analysed' if normalised else 'before normalisation'}",
        caption="Each box spans the middle half of one sample's genes, and its whiskers the "
        "middle 90%. As analysed, the boxes should be about level; one that stands apart may be "
        "a failed measurement.",
        x=Axis("Sample", "category", labels=len(samples) <= 30 and max(map(len, samples)) <= 16),
        y=Axis("Expression (log scale)"),
        layers=[*boxes, Points(samples, quantiles[2], "Median", GREY, size=4)],
        data=table,
    )
