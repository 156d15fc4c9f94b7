"""The panel's genes across the uploaded samples."""

import numpy as np
import pandas as pd

from empd_core.ranking import standardise
from panelplan.dataset import Dataset
from panelplan.report.charts import spec
from panelplan.report.charts.spec import Axis, Chart, Heatmap, Line
from panelplan.study.panel import Panel, gene_labels

_MOST_GENES = 50
_MOST_SAMPLES_NAMED = 40


def expression_map(dataset: Dataset, panel: Panel) -> Chart:
    genes = panel.markers.head(_MOST_GENES).sort_values("effect_size")
    order = np.argsort(dataset.y, kind="stable")
    values = standardise(dataset.X[np.ix_(order, genes.index)]).T
    samples, names = [dataset.samples[row] for row in order], gene_labels(genes)
    controls = int((dataset.y == 0).sum())
    edges = (-0.5, controls - 0.5, len(order) - 0.5)
    bars = [
        Line(edges[k : k + 2], [len(genes)] * 2, name, spec.colour(k), markers=False, width=10)
        for k, name in enumerate(dataset.classes)
    ]
    heat = Heatmap(
        range(len(order)), range(len(genes)), values, "Standard deviations", "diverging", (-3, 3)
    )
    shown = f"the best {len(genes)} markers" if len(genes) < len(panel.markers) else "the markers"
    title = f"{shown} in the uploaded samples"
    named = len(order) <= _MOST_SAMPLES_NAMED
    named_by = genes.filter(["gene", "symbol", "full_name"]).reset_index(drop=True)
    return Chart(
        "expression",
        f"Exploratory: {title}" if panel.exploratory else title.capitalize(),
        "Red is above a gene's mean and blue below; the bar on top gives the class. The genes "
        "were chosen on these samples, so new patients will separate less cleanly.",
        Axis("Samples", ticks=range(len(order)), tick_names=samples, labels=named),
        Axis("Gene", range=(-0.5, len(genes) + 0.5), ticks=range(len(genes)), tick_names=names),
        [heat, *bars],
        pd.concat([named_by, pd.DataFrame(values, columns=samples)], axis=1),
        height=max(300, 170 + 17 * len(genes)),
    )
