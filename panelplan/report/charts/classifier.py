"""The figures of the classifier."""

from typing import Final

import numpy as np

from panelplan.classification import Calls, Classification, Explanation, tables
from panelplan.report.charts import spec
from panelplan.report.charts.spec import Axis, Bars, Chart, Heatmap, Line, Points, colour
from panelplan.study.panel import gene_labels

MOST_LABELLED_SAMPLES = 100
MOST_DRIVERS = 15
_UNIT = (-0.02, 1.02)
_SYMBOLS: Final = ("circle", "square", "x", "star", "circle-open")


def posterior_chart(calls: Calls, confidence: float) -> Chart:
    table, posteriors = calls.table(confidence), calls.posteriors
    sort_class = posteriors.argmax(axis=1) if calls.truth is None else calls.truth
    order = np.lexsort((-posteriors[np.arange(len(table)), sort_class], sort_class))
    table = table.iloc[order]
    layers: list[spec.Layer] = [
        Bars(table["sample"], posteriors[order, i], name, colour(i))
        for i, name in enumerate(calls.classes)
    ]
    caption = "A bar is one sample, split by the probability of each class."
    if calls.truth is not None:
        for i, name in enumerate(calls.classes):
            own = table["sample"][table["true_class"] == name]
            below = np.full(len(own), -0.04)
            layers.append(Points(own, below, "", colour(i), [name] * len(own), "square", 7))
        wrong = table["sample"][table["error"]]
        layers.append(Points(wrong, np.full(len(wrong), 1.05), "Error", spec.RED, symbol="x"))
        caption += " The square below is its true class; a cross above marks an error."
    return Chart(
        calls.name,
        "Posteriors of the new samples" if calls.truth is None else "Cross-validated posteriors",
        caption,
        Axis("Sample", "category", labels=len(table) <= MOST_LABELLED_SAMPLES),
        Axis("Posterior probability", percent=True, range=(-0.08, 1.1)),
        layers,
        table,
    )


def confusion_chart(result: Classification) -> Chart:
    table = tables.confusion_table(result)
    counts = table.drop(columns="true_class").to_numpy()[::-1]  # the first class on top
    shares = counts / counts.sum(axis=1, keepdims=True)
    names, text = result.classes, counts.astype(str).tolist()
    return Chart(
        "confusion",
        "Confusion matrix",
        "Samples by true and most probable class, uncertain ones too. The diagonal is correct.",
        Axis("Most probable class", "category"),
        Axis("True class", "category"),
        [
            Heatmap(
                names,
                names[::-1],
                shares,
                "Share of true class",
                limits=(0, 1),
                percent=True,
                text=text,
            )
        ],
        table,
    )


def roc_chart(result: Classification) -> Chart:
    table = tables.roc_table(result)
    layers = [spec.diagonal("Chance")]
    for name, curve in table.groupby("class", sort=False):
        x, y = curve["false_positive_rate"], curve["sensitivity"]
        label = f"{name} (AUC {np.trapezoid(y, x):.2f})"
        layers.append(Line(x, y, label, colour(result.classes.index(name)), markers=False))
    return Chart(
        "roc",
        "ROC curve",
        "A class against the rest, as its threshold varies. Nearer the top left is better.",
        Axis("False-positive rate", percent=True, range=_UNIT),
        Axis("Sensitivity", percent=True, range=_UNIT),
        layers,
        table,
    )


def reliability_chart(result: Classification) -> Chart:
    table = tables.reliability_table(result)
    layers: list[spec.Layer] = [spec.diagonal("Ideal")]
    for kind, shade in (("raw", spec.ORANGE), ("calibrated", spec.BLUE)):
        bins = table[table["posteriors"] == kind]
        for i, row in enumerate(bins.to_dict("records")):
            size = 6 + 20 * np.sqrt(row["count"] / bins["count"].sum())
            name, hover = "" if i else kind.capitalize(), [f"{row['count']} posteriors"]
            layers.append(Points([row["stated"]], [row["observed"]], name, shade, hover, size=size))
    return Chart(
        "reliability",
        "Can the posteriors be believed?",
        "On the diagonal, a stated 80% comes true 80% of the time. Small points rest on few "
        "samples and scatter widely. Raw posteriors are those before calibration.",
        Axis("Stated posterior", percent=True, range=(-0.06, 1.06)),
        Axis("How often it came true", percent=True, range=(-0.06, 1.06)),
        layers,
        table,
    )


def error_chart(result: Classification) -> Chart:
    table = tables.error_table(result)
    genes, biased = table["genes"], table["selection_biased_errors"]
    most = max(table["errors"].max(), biased.max())
    return Chart(
        "errors",
        "Errors against the number of genes",
        "Quote the solid line only. The dotted one shows the common mistake of choosing genes "
        "before cross-validation. Picking the lowest point after seeing it flatters too.",
        Axis("Genes", "log", ticks=genes.tolist()),
        Axis(f"Errors of {len(result.profiles.samples)} samples", range=(0, 1.1 * most + 1)),
        [
            Line(genes, table["errors"], "Honest: genes chosen in each fold"),
            Line(genes, biased, "Selection-biased: chosen on all samples", spec.RED, dashed=True),
        ],
        table,
    )


def bic_chart(result: Classification) -> Chart:
    table = tables.bic_table(result)
    best = table.nsmallest(1, "bic")
    return Chart(
        "bic",
        "Choosing the number of groups",
        "BIC weighs fit against the number of groups; the lowest wins. A group that holds none of "
        "the classifier's genes is not used.",
        Axis("Abundance groups", ticks=table["groups"].tolist()),
        Axis("BIC"),
        [
            Line(table["groups"], table["bic"]),
            Points(best["groups"], best["bic"], "Chosen", spec.ORANGE, symbol="star", size=16),
        ],
        table,
    )


def gene_chart(result: Classification) -> Chart:
    table = tables.gene_table(result)
    layers = [
        Points(
            genes["abundance"],
            genes["spread"],
            f"Group {i + 1}",
            colour(i),
            gene_labels(genes, full=True),
            _SYMBOLS[i // len(spec.PALETTE) % len(_SYMBOLS)],
            size=6,
        )
        for i, (_, genes) in enumerate(table.groupby("group"))
    ]
    return Chart(
        "genes",
        "Genes by abundance and spread",
        "A point is one gene of the classifier. Genes of one group share one variance.",
        Axis("Abundance (mean level)"),
        Axis("Spread (SD within classes)"),
        layers,
        table,
    )


def driver_chart(explanation: Explanation, calls: Calls) -> Chart:
    top = explanation.genes.head(MOST_DRIVERS).iloc[::-1]
    names, evidence = gene_labels(top), top["evidence"]
    sides = {
        explanation.call: evidence.clip(lower=0),
        explanation.runner_up: evidence.clip(upper=0),
    }
    return Chart(
        f"{calls.name}-drivers",
        f"The genes that drove the call of {explanation.sample}",
        f"Each gene's part in the odds of {explanation.call} against {explanation.runner_up}, "
        "the runner-up. The strongest genes are shown; the data holds them all.",
        Axis("Evidence (natural-log odds)"),
        Axis("Gene", "category"),
        [
            Bars(side, names, f"For {name}", colour(calls.classes.index(name)), horizontal=True)
            for name, side in sides.items()
        ],
        explanation.genes,
        height=440,
    )
