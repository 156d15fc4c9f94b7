"""A classification as tables."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from ebc_core import EmpiricalBayesClassifier
from panelplan.classification.fitting import Classification
from panelplan.study.panel import name_columns

RELIABILITY_BINS = 5


def gene_table(
    result: Classification, classifier: EmpiricalBayesClassifier | None = None
) -> pd.DataFrame:
    """The genes of the final model, or of one fold's `classifier`."""
    classifier, dataset = classifier or result.classifier, result.dataset
    means = zip(result.classes, classifier.model_.means, strict=True)
    return pd.DataFrame(name_columns(dataset, classifier.genes_)).assign(
        group=classifier.model_.group + 1,
        abundance=classifier.abundance_groups_.abundance,
        spread=np.sqrt(classifier.model_.variances),
        **{f"mean_{name}": values for name, values in means},
    )


def group_table(result: Classification) -> pd.DataFrame:
    by_group = gene_table(result).groupby("group", as_index=False)
    model = result.classifier.model_
    return by_group.agg(genes=("gene", "size"), abundance=("abundance", "mean")).assign(
        shared_spread=model.spreads
    )


def bic_table(result: Classification) -> pd.DataFrame:
    bic = result.classifier.abundance_groups_.bic
    return pd.DataFrame({"groups": np.arange(len(bic)) + 1, "bic": bic})


def error_table(result: Classification) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "genes": count,
            "errors": run.errors,
            "balanced_accuracy": run.balanced_accuracy,
            "log_loss": run.log_loss,
            "selection_biased_errors": result.biased[count].errors,
        }
        for count, run in result.honest.items()
    )


def confusion_table(result: Classification) -> pd.DataFrame:
    run = result.validation
    called = {
        f"called_{name}": np.bincount(run.truth[run.calls == i], minlength=len(result.classes))
        for i, name in enumerate(result.classes)
    }
    return pd.DataFrame({"true_class": result.classes, **called})


def roc_table(result: Classification) -> pd.DataFrame:
    """Each class against the rest; of two classes, the case alone."""
    run, curves = result.validation, []
    for index in _scored_classes(result):
        false_rate, true_rate, _ = roc_curve(run.truth == index, run.posteriors[:, index])
        curve = {"false_positive_rate": false_rate, "sensitivity": true_rate}
        curves.append(pd.DataFrame({"class": result.classes[index], **curve}))
    return pd.concat(curves, ignore_index=True)


def reliability_table(result: Classification) -> pd.DataFrame:
    """Stated posteriors against how often they came true, with classes weighted to the priors."""
    run, scored, rows = result.validation, _scored_classes(result), []
    weights = np.repeat((run.priors / np.bincount(run.truth))[run.truth], len(scored))
    came_true = (run.truth[:, None] == scored).ravel()
    for kind, posteriors in (("calibrated", run.posteriors), ("raw", run.raw_posteriors)):
        stated = posteriors[:, scored].ravel()
        bins = np.minimum(stated * RELIABILITY_BINS, RELIABILITY_BINS - 1).astype(int)
        for inside in bins == np.unique(bins)[:, None]:
            means = (np.average(v[inside], weights=weights[inside]) for v in (stated, came_true))
            rows.append((kind, *means, inside.sum()))
    return pd.DataFrame(rows, columns=["posteriors", "stated", "observed", "count"])


def _scored_classes(result: Classification) -> list[int]:
    return [1] if len(result.classes) == 2 else list(range(len(result.classes)))
