"""Cross-validated accuracy and log-loss on the public cohorts, beside four standard classifiers.

All methods share ten folds, by patient. Whatever uses the labels is fitted inside the fold.
"""

import warnings

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.cohorts import load_dataset
from ebc_core import CrossValidation, EmpiricalBayesClassifier, cross_validate
from ebc_core.validation import Folds
from empd_core import study_folds
from panelplan.dataset import Dataset
from panelplan.settings import DEFAULT_GENES

TASKS = (
    ("alon", "class"),
    ("bhattacharjee", "class"),
    ("bladderbatch", "class"),
    ("cervical_mirna", "class"),
    ("chiaretti", "bcrabl_vs_neg"),
    ("chiaretti", "relapse"),
    ("golub", "class"),
    ("golub", "subtype"),
    ("gordon", "class"),
    ("huang_subset", "class"),
    ("khan", "class"),
    ("pickrell", "class"),
    ("pomeroy", "class"),
    ("shipp", "class"),
    ("singh", "class"),
    ("tcga_brca_mirna", "class"),
    ("tcga_brca_paired", "class"),
    ("yeoh", "subtype"),
)
OTHER_GENE_COUNTS = (8, 32, 512, 2048, None)


def top_f(X: np.ndarray, y: np.ndarray, top: int) -> np.ndarray:
    return SelectKBest(k=top).fit(X, y).get_support(indices=True)


def peers(inner: Folds) -> dict[str, BaseEstimator]:
    def on_top_genes(classifier: BaseEstimator) -> BaseEstimator:
        return make_pipeline(SelectKBest(k=DEFAULT_GENES), StandardScaler(), classifier)

    thresholds = {"shrink_threshold": [0.5, 1, 2, 3, 4, 6]}
    svm = on_top_genes(SVC(kernel="linear"))
    return {
        "Shrunken centroids": GridSearchCV(
            NearestCentroid(priors="empirical"), thresholds, cv=inner
        ),
        "Naive Bayes": on_top_genes(GaussianNB()),
        "Logistic": on_top_genes(LogisticRegression(max_iter=1000)),
        "Linear SVM": CalibratedClassifierCV(svm, cv=inner),
    }


def peer_runs(data: Dataset, folds: Folds) -> dict[str, CrossValidation]:
    shares = np.bincount(data.y) / len(data.y)
    posteriors: dict[str, np.ndarray] = {}
    for train, test in folds:
        groups = None if data.groups is None else data.groups[train]
        for name, peer in peers(study_folds(data.y[train], groups, n_folds=3)).items():
            held_out = peer.fit(data.X[train], data.y[train]).predict_proba(data.X[test])
            posteriors.setdefault(name, np.empty((len(data.y), len(shares))))[test] = held_out
    return {name: CrossValidation(data.y, p, p, shares) for name, p in posteriors.items()}


def ebc_run(data: Dataset, folds: Folds, **settings: object) -> CrossValidation:
    classifier = EmpiricalBayesClassifier(DEFAULT_GENES).set_params(**settings)
    return cross_validate(classifier, data.X, data.y, folds, groups=data.groups)


def figures(run: CrossValidation) -> tuple[float, float]:
    return 100 * (1 - run.errors / len(run.truth)), run.log_loss


def print_row(title: str, guessing: float, cells: list[tuple[float, float]]) -> None:
    text = (f"{accuracy:.0f}%, {loss:.2f}" for accuracy, loss in cells)
    print(f"| {title} | {guessing:.2f} |", " | ".join(text), "|", flush=True)


def main() -> None:
    warnings.filterwarnings("ignore", module="sklearn")  # of genes that are constant in a fold
    names = ["EBC", "The paper's EBC", *peers([])]
    print("| Cohort | Guessing |", " | ".join(names), "|\n" + "|---" * (len(names) + 2) + "|")
    variants = {f"{count or 'all'} genes": {"n_genes": count} for count in OTHER_GENE_COUNTS}
    variants |= {"default": {}, "paper": {"paper": True}, "grouped on one class": {"group_on": 0}}
    variants |= {name: {"grouping": name} for name in ("kmeans", "single")}
    variants["genes by F, as for the peers"] = {"selector": top_f}
    rows, runs = [], {name: [] for name in variants}
    for cohort, label in TASKS:
        data = load_dataset(cohort, label)
        folds = study_folds(data.y, data.groups, n_folds=10)
        for name, settings in variants.items():
            runs[name].append(ebc_run(data, folds, **settings))
        ours, papers = runs["default"][-1], runs["paper"][-1]
        rows.append([figures(run) for run in (ours, papers, *peer_runs(data, folds).values())])
        title = cohort if label == "class" else f"{cohort}, {label}"
        print_row(title, ours.guessing_log_loss, rows[-1])
    guessing = np.mean([run.guessing_log_loss for run in runs["default"]])
    print_row("Mean", guessing, np.mean(rows, axis=0))

    print("\n| EBC setting | Mean accuracy | Mean log-loss | Worst log-loss over guessing |")
    print("|---|---|---|---|")
    for name, each in runs.items():
        accuracy, loss = np.mean([figures(run) for run in each], axis=0)
        worst = max(run.log_loss - run.guessing_log_loss for run in each)
        print(f"| {name} | {accuracy:.1f}% | {loss:.3f} | {worst:+.3f} |")


if __name__ == "__main__":
    main()
