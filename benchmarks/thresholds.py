"""Do a locked model's sensitivity and specificity hold on new patients?

    python -m benchmarks.thresholds [DRAWS]

Studies are drawn from every two-class task of the public cohorts, planned with the defaults and
locked for each use. The patients who were not drawn are then called by `predict`. A study without
evidence of signal gets no model, as in the product.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.forecast.tasks import Task, real_tasks
from empd_core import metrics
from empd_core.patients import Patients
from panelplan import Cohort, Goal, InputError, Method, Recipe, plan_study, prepare
from panelplan.classification import NO_CALL, lock_study
from panelplan.settings import Design

SIZES = ((12, 12), (24, 24), (36, 6), (72, 12))  # controls and cases
GOAL = Goal(reference_genes=0)  # new patients are measured as the pilot was
USES = {
    "90% sensitivity": replace(GOAL, sensitivity=0.9),
    "90% specificity": replace(GOAL, specificity=0.9),
    "balanced": GOAL,
}
CLASSES = {"control": ["control"], "case": ["case"]}
FEWEST_NEW, MOST_NEW, MOST_GENES = 5, 40, 4000  # patients of a class; genes, by their variance


def cohort_of(task: Task, rows: np.ndarray, genes: np.ndarray) -> Cohort:
    ids = [f"S{row}" for row in rows]
    values = pd.DataFrame(task.X[np.ix_(rows, genes)], ids, [f"G{gene}" for gene in genes])
    sheet = {"class": np.array([*CLASSES])[task.y[rows]], "patient": task.groups[rows].astype(str)}
    return Cohort(values, pd.DataFrame(sheet, ids), "log", "class", "patient")


def trials(task: Task, size: tuple[int, int], draws: int) -> Iterator[dict[str, object]]:
    genes = np.argsort(-task.X.var(axis=0))[:MOST_GENES]
    numbered = replace(task, X=np.arange(len(task.y))[:, None])
    for draw in range(draws):
        rng = np.random.default_rng([draw, *size])
        drawn = numbered.sample(size, rng).X[:, 0]
        others = rng.permutation(np.flatnonzero(~np.isin(task.groups, task.groups[drawn])))
        new = [others[task.y[others] == label][:MOST_NEW] for label in (0, 1)]
        if min(map(len, new)) < FEWEST_NEW:
            continue
        design = Design(4, (10, 30)[draw % 2])
        method = Method(phase1_sizes=(4,), panel_sizes=(design.genes,), repeats=5, seed=draw)
        try:  # the tasks are normalised already
            pilot = cohort_of(task, drawn, genes)
            dataset = prepare(pilot, classes=CLASSES, recipe=Recipe("none", biological=True))
            study = plan_study(dataset, method, GOAL, design=design)
            models = {use: lock_study(replace(study, goal=goal)) for use, goal in USES.items()}
        except InputError:
            continue
        rows = np.concatenate(new)
        for use, model in models.items():
            calls = model.predict(cohort_of(task, rows, genes)).call.to_numpy()
            called = rows[calls != NO_CALL]
            if len(set(task.y[called])) == 2:
                patients = Patients.of(task.y[called], task.groups[called])
                rates = metrics.rates(calls[calls != NO_CALL] == "case", patients)._asdict()
                yield {"use": use, "no call": np.mean(calls == NO_CALL), **rates}


def main(draws: int = 4) -> None:
    results = pd.DataFrame(
        {"task": task.name, "question": task.question, "size": "{} + {}".format(*size), **trial}
        for task in real_tasks()
        for size in SIZES
        for trial in trials(task, size, draws)
    )
    shares = ["sensitivity", "specificity", "no call"]
    for by in ("size", "question"):
        tasks = results.groupby(["use", by, "task"])[shares].mean().groupby(["use", by])
        models = results.groupby(["use", by]).size()
        print((100 * tasks.mean()).round(1).assign(tasks=tasks.size(), models=models), end="\n\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
