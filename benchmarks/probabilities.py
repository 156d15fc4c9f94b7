"""Whether each kind of model's probabilities hold for new patients, and stay put on noise.

Models are made as the product makes them, from draws of every two-class task. A task's slope is
that of a logistic regression on the stated log odds, over all its draws: 1 is ideal, less is too
sure. Probabilities and log-loss are for equally common classes.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.forecast.tasks import Task, real_tasks
from ebc_core import EmpiricalBayesClassifier
from ebc_core.calibration import fit_calibration
from empd_core import rank_genes, signal_test, study_folds
from panelplan.classification import final, locking
from panelplan.learners import LEARNERS
from panelplan.settings import DEFAULT_GENES

DRAWS, PANEL_SIZES = 4, (5, 10, 20, 50)
FEWEST_NEW, MOST_IN_A_CLASS, MOST_GENES = 6, 60, 2000
MOST_SHUFFLES = 100
LEAST_AUC, EASY_AUC = 0.75, 0.9
EVEN = np.full(2, 0.5)
FINAL, PILOTS = "final, 24 + 24", ("12 + 12", "6 + 34")


class Run(NamedTuple):
    task: str
    design: str
    labels: str  # "true", "shuffled", or "lucky": shuffled until they pass the signal test
    model: str
    y: np.ndarray  # of the new patients
    stated: np.ndarray  # their probability of being a case


def panel_models(
    study: Task, new: np.ndarray, n_genes: int, discovery: np.ndarray | None
) -> Iterator[tuple[str, np.ndarray]]:
    """Each learner's probabilities: as locked, or as the final model if `discovery` has rows."""
    X, y = study.X, study.y

    def panel(rows: np.ndarray) -> np.ndarray:
        rows = rows if discovery is None else discovery
        return rank_genes(X[rows], y[rows], statistic="moderated", top=n_genes)

    everyone = np.arange(len(y))
    if discovery is None:
        splits = (
            study_folds(y, study.groups, n_folds=locking.FOLDS, random_state=seed)
            for seed in range(locking.SPLITS)
        )
        folds = [fold for split in splits for fold in split]
    else:
        rest = np.setdiff1d(everyone, discovery)
        split = study_folds(y[rest], study.groups[rest], n_folds=final.FOLDS)
        folds = [(np.r_[discovery, rest[train]], rest[test]) for train, test in split]
    panels, genes = [X[:, panel(train)] for train, _ in folds], panel(everyone)
    rows, counts = np.concatenate([test for _, test in folds]), np.bincount(y)
    for name, learner in LEARNERS.items():
        scores = [
            learner.fit(values[train], y[train]).scores(values[test])
            for values, (train, test) in zip(panels, folds, strict=True)
        ]
        calibration = fit_calibration(
            np.concatenate(scores),
            y[rows],
            study.groups[rows],
            counts,
            fixed_genes=discovery is not None,
        )
        new_scores = learner.fit(X[:, genes], y).scores(new[:, genes])
        yield name, calibration.posteriors(new_scores, counts, EVEN)[:, 1]


def passes(study: Task) -> bool:
    return signal_test(study.X, study.y, groups=study.groups, permutations=99, n_jobs=1).clears_bar


def labellings(study: Task, design: str, rng: np.random.Generator) -> Iterator[tuple[str, Task]]:
    shuffled = replace(study, y=study.shuffled_labels(rng))
    yield "shuffled", shuffled
    # A few pairs have so few labellings that none may pass.
    for _ in range(MOST_SHUFFLES if design in PILOTS else 0):
        if passes(shuffled):
            yield "lucky", shuffled
            return
        shuffled = replace(study, y=study.shuffled_labels(rng))


def task_runs(task: Task, rng: np.random.Generator) -> Iterator[Run]:
    task = replace(task, X=task.X[:, np.argsort(-task.X.var(axis=0))[:MOST_GENES]])
    held = task.patients.per_class
    designs = {
        "12 + 12": np.array([12, 12]),
        "6 + 34": np.array([34, 6] if held[0] >= held[1] else [6, 34]),
        "two thirds": np.minimum(held * 2 // 3, MOST_IN_A_CLASS),
        FINAL: np.array([24, 24]),
    }
    for design, sizes in designs.items():
        for draw in range(DRAWS):
            order = rng.permutation(task.groups.max() + 1)[task.groups]
            rows = _first(task.y, order, sizes)
            is_new = ~np.isin(task.groups, task.groups[rows])
            if np.bincount(task.y[is_new], minlength=2).min() < FEWEST_NEW:
                continue
            groups = np.unique(task.groups[rows], return_inverse=True)[1]
            study = replace(task, X=task.X[rows], y=task.y[rows], groups=groups)
            cases = [("true", study)] if design == FINAL or passes(study) else []
            cases += labellings(study, design, rng) if draw < 2 else []
            new = task.X[is_new]
            for labels, each in cases:
                discovery = _first(each.y, groups, np.array([12, 12])) if design == FINAL else None
                models = dict(panel_models(each, new, rng.choice(PANEL_SIZES), discovery))
                if design != FINAL:
                    page = EmpiricalBayesClassifier(DEFAULT_GENES, priors="equal")
                    page.fit(each.X, each.y, groups)
                    models["Classifier page"] = page.predict_proba(new)[:, 1]
                for name, stated in models.items():
                    yield Run(task.name, design, labels, name, task.y[is_new], stated)


def _first(y: np.ndarray, order: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """One sample of each of the first patients of each class."""
    classes = (np.flatnonzero(y == label) for label in (0, 1))
    ordered = (rows[np.unique(order[rows], return_index=True)[1]] for rows in classes)
    return np.concatenate([rows[:size] for rows, size in zip(ordered, sizes, strict=True)])


def slope(y: np.ndarray, stated: np.ndarray) -> float:
    if np.ptp(stated) < 1e-9:
        return np.inf
    odds = logit(stated.clip(1e-12, 1 - 1e-12))[:, None]
    return float(LogisticRegression(C=1e4).fit(odds, y).coef_[0, 0])


def figures(runs: pd.DataFrame) -> dict[str, str]:
    """Of one design and model."""
    true = runs[runs.labels == "true"]
    true = true.assign(auc=[roc_auc_score(run.y, run.stated) for run in true.itertuples()])
    true = true[true.groupby("task").auc.transform("mean") > LEAST_AUC]
    tasks = pd.DataFrame(
        (slope(np.concatenate(each.y.values), np.concatenate(each.stated.values)), each.auc.mean())
        for _, each in true.groupby("task")
    ).set_axis(["slope", "auc"], axis=1)
    singles = [slope(run.y, run.stated) for run in true[true.auc < 1].itertuples()]
    means = [[run.stated[run.y == label].mean() for label in (0, 1)] for run in true.itertuples()]
    row = {
        "Tasks": str(len(tasks)),
        "Median slope": f"{tasks.slope.median():.2f}",
        f"AUC under {EASY_AUC}": f"{tasks.slope[tasks.auc < EASY_AUC].median():.2f}",
        "Single draws": f"{np.median(singles):.2f}",
        "Mean probability": f"{np.mean(means):.2f}",
    }
    for labels in ("shuffled", "lucky"):
        noise = runs.stated[runs.labels == labels]
        excess = np.array([-np.log(4 * p * (1 - p)).mean() / 2 for p in noise])
        row[labels.capitalize()] = (
            f"{excess.mean():+.3f}, {np.mean(excess > 0.1):.0%}" if excess.size else ""
        )
    return row


def main() -> None:
    rng = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 0)
    runs = pd.DataFrame(run for task in real_tasks() for run in task_runs(task, rng))
    rows = [
        {"Patients": design, "Model": model, **figures(each)}
        for (design, model), each in runs.groupby(["design", "model"])
    ]
    print("|", " | ".join(rows[0]), "|\n" + "|---" * len(rows[0]) + "|")
    for row in rows:
        print("|", " | ".join(row.values()), "|")
    print(
        "\nSingle draws leave out those whose new patients were all ranked rightly. Shuffled and "
        "lucky give the mean log-loss over guessing, and the share of runs more than 0.1 over."
    )


if __name__ == "__main__":
    main()
