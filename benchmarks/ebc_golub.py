"""Golub's leukaemias as in the paper: train on 38 samples, test on the other 34."""

from dataclasses import replace

import numpy as np
from sklearn.metrics import log_loss

from benchmarks.cohorts import load_cohort
from ebc_core import EmpiricalBayesClassifier
from panelplan.cohort import Cohort
from panelplan.dataset import prepare

GENE_COUNTS = [2**power for power in range(5, 12)]


def split_figures(golub: Cohort, paper: bool = False) -> np.ndarray:
    """Rows: test errors, log-loss and raw log-loss. Columns: `GENE_COUNTS`."""

    def part(split: str) -> Cohort:
        rows = golub.samples["split"] == split
        return replace(golub, values=golub.values[rows], samples=golub.samples[rows])

    training, test = prepare(part("train")), part("test")
    X = training.preprocessor.transform(test).to_numpy()
    y = test.labels.map(training.classes.index).to_numpy()
    models = [
        EmpiricalBayesClassifier(n, paper=paper).fit(training.X, training.y) for n in GENE_COUNTS
    ]
    return np.array(
        [
            [(model.predict(X) != y).sum() for model in models],
            [log_loss(y, model.predict_proba(X)) for model in models],
            [log_loss(y, model.predict_raw_proba(X)) for model in models],
        ]
    )


def main() -> None:
    print("| Genes |", " | ".join(map(str, GENE_COUNTS)), "|")
    print("|---" * (len(GENE_COUNTS) + 1) + "|")
    rows = {"errors of 34": ".0f", "log-loss": ".2f", "raw log-loss": ".2f"}
    for task, label in (("Two classes", "class"), ("Three classes", "subtype")):
        golub = load_cohort("golub", label)
        for method, paper in (("", False), (", the paper's method", True)):
            for (name, form), row in zip(rows.items(), split_figures(golub, paper), strict=True):
                print(
                    f"| {task}{method}: {name} |",
                    " | ".join(format(value, form) for value in row),
                    "|",
                )


if __name__ == "__main__":
    main()
