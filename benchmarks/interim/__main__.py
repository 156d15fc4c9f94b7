"""Prints the tables: `python -m benchmarks.interim [chance] [alarms] [stops] [limits]`."""

import itertools
import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtr
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from benchmarks.forecast.tasks import Task, real_tasks
from benchmarks.interim.fit import fit_prior
from benchmarks.interim.pilots import Pilot, planted, planted_at_random, shuffled
from empd_core import Tradeoff, rank_genes, tradeoff
from empd_core.forecasting.result import Question
from empd_core.interim import Decision, assess, choose_look, decide, later_looks, stop_bar
from empd_core.signal import effective_size

Sizes = tuple[int, ...]

FIRST_LOOKS = ((6, 6), (34, 6), (12, 12), (24, 24))
FIXED_LOOKS = ((6, 12, 24), (12, 24, 48), (20, 40, 80))
# Markers and their effect: few and strong to many and weak, each quick and slow to show.
PLANTED = ((1, 1.5), (1, 1.0), (5, 1.0), (5, 0.7), (30, 0.7), (30, 0.45), (200, 0.4), (200, 0.25))
PANELS = (1, 3, 10, 30, 100, 200)


def measured(look: Task) -> Tradeoff:
    return tradeoff(
        look.X,
        look.y,
        groups=look.groups,
        phase1_sizes=[3],
        panel_sizes=PANELS,
        repeats=1,
        statistic="moderated",
        classifier="linear",
        n_jobs=1,
    )


def decision_at(pilot: Pilot, patients: Sizes, question: Question | None) -> Decision:
    """The trade-off is measured only where it can change the decision."""
    signal, size = pilot.test(patients), effective_size(patients)
    if signal.p_value <= stop_bar(size, question) and (size < 40 or not signal.found):
        return "go" if signal.clears_bar else "profile more"
    return decide(signal, measured(pilot.at(patients)), patients, question)


def follow(pilot: Pilot, patients: Sizes, question: Question | None) -> Iterator[dict]:
    """Up to three looks as advised, in a study as large as the cohort."""
    cohort, stated = tuple(pilot.task.patients.per_class), np.nan
    prior = fit_prior(question, pilot.task.study if pilot.task.kind == "real" else None)
    for number in (1, 2, 3):
        decision, signal = decision_at(pilot, patients, question), pilot.test(patients)
        yield {"look": number, "size": min(patients), "decision": decision, "stated": stated}
        if decision != "profile more":
            return
        if not (looks := later_looks(signal.p_value, patients, cohort, question, prior=prior)):
            return
        look = choose_look(looks, patients)
        patients, stated = look.patients, look.chance


def chance() -> None:
    pilots = [
        Pilot(task, seed)
        for index, task in enumerate(real_tasks())
        for seed in range(10**6 + 100 * index, 10**6 + 100 * index + 6)
    ]
    listed = enumerate(12 * (*PLANTED, (0, 0), (0, 0), (0, 0)))
    cohorts = itertools.chain(
        pilots,
        (planted(*truth, seed) for seed, truth in listed),
        map(planted_at_random, range(1000, 1150)),
    )
    rows = [
        {"kind": pilot.task.kind, "task": pilot.task.name, "question": question or "not given"}
        | {"first look": "{1} + {0}".format(*first), **look}
        for pilot in cohorts
        for first in FIRST_LOOKS
        if (1.5 * effective_size(first) <= effective_size(pilot.task.patients.per_class))
        and (first <= pilot.task.patients.per_class).all()
        for question in (None, pilot.task.question)
        for look in follow(pilot, first, question)
    ]
    looks = pd.DataFrame(rows).dropna()
    looks["happened"] = looks.decision != "profile more"
    looks["band"] = pd.cut(looks.stated, [0, 0.2, 0.35, 0.5, 0.65, 0.8, 1.01], right=False)
    for by in ([], ["question"], ["band"], ["first look"], ["look"]):
        groups = looks.groupby(["kind", *by], observed=True)
        show(
            f"The chance of a verdict, by {', '.join(['kind', *by])}",
            (100 * groups[["stated", "happened"]].mean()).assign(looks=groups.size()),
        )
    by_task = looks[looks.kind == "planted"].groupby("task")[["stated", "happened"]].mean()
    show("The same for each planted truth, which a pilot cannot know", 100 * by_task)


def alarms() -> None:
    tasks = [task for task in real_tasks() if task.size >= 80]
    # Where only some patients are paired, a shuffle leaves the others' true classes in place.
    tasks = [task for task in tasks if len(set(task.patients.in_class.sum(axis=1))) == 1]
    rows = []
    for seed in range(1000):
        pilot = shuffled(tasks[seed % len(tasks)], seed)
        row = {
            f"at {sizes}": any(pilot.test((n, n)).clears_bar for n in sizes)
            for sizes in FIXED_LOOKS
        }
        for first in (6, 12):
            *_, last = follow(pilot, (first, first), None)
            row[f"as advised, from {first}"] = last["decision"] == "go"
        rows.append(row)
    shares = 100 * pd.DataFrame(rows).mean()
    show("Shuffled labels that clear the bar within three looks", shares.to_frame("per cent"))


def stops() -> None:
    large = [task for task in real_tasks() if task.size >= 50 and task.question == "prognosis"]
    cohorts = itertools.chain(
        ((task.name, Pilot(task, seed)) for task in large for seed in range(40)),
        (("shuffled", shuffled(task, seed)) for task in large for seed in range(40)),
        (("planted", planted(*kind, seed)) for kind in PLANTED[1::2] for seed in range(40)),
    )
    rows = []
    for name, pilot in cohorts:
        row: dict = {"cohort": f"planted, {pilot.task.name}" if name == "planted" else name}
        for size in (size for size in (48, 70, 100, 150) if size <= pilot.task.size):
            row[f"at {size}"] = decision_at(pilot, (size, size), None) == "stop"
        for question in (None, "diagnosis"):
            *_, last = follow(pilot, (12, 12), question)
            row[f"as advised, {question or 'no question'}"] = last["decision"] == "stop"
        rows.append(row)
    table = pd.DataFrame(rows).set_index("cohort").astype(float).groupby("cohort").mean()
    show("Per cent told to stop", 100 * table)


def limits() -> None:
    """The panels are judged on 1,000 new patients of each class."""
    rows = []
    for (markers, effect), seed in itertools.product(((1, 2.5), *PLANTED), range(30)):
        pilot = planted(markers, effect, seed, per_class=1100)
        new = pilot.task.X[-2000:], pilot.task.y[-2000:]
        for patients in ((34, 6), (12, 12), (40, 40), (100, 100)):
            enrolled = np.flatnonzero(np.arange(200) // 2 < np.tile(patients, 100))
            X, y = pilot.task.X[enrolled], pilot.task.y[enrolled]
            look = Task("", "", "planted", "prognosis", X, y, np.arange(len(y)))
            interim = assess(Pilot(look, seed).test(patients), measured(look), patients)
            assert interim is not None
            best = max(ndtr(effect / 2), *_panel_accuracies(X, y, *new))
            rows.append(
                {"truth": pilot.task.name, "pilot": "{1} + {0}".format(*patients)}
                | {"decision": interim.decision, "effect": interim.effect_limit >= effect}
                | {"accuracy": interim.accuracy_limit >= best, "limit": interim.accuracy_limit}
            )
    for by in ("truth", "pilot", "decision"):
        groups = pd.DataFrame(rows).groupby(by)
        table = 100 * groups[["effect", "accuracy", "limit"]].mean()
        show(f"Per cent of upper limits that hold, and the mean limit, by {by}", table)


def _panel_accuracies(
    X: np.ndarray, y: np.ndarray, new_X: np.ndarray, new_y: np.ndarray
) -> Iterator[float]:
    ranking = rank_genes(X, y, statistic="moderated")
    for genes in (ranking[:size] for size in PANELS):
        model = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.8, priors=[0.5, 0.5])
        yield model.fit(X[:, genes], y).score(new_X[:, genes], new_y)


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n\n{table.round(1).to_string(na_rep='')}", flush=True)


if __name__ == "__main__":
    for part in (chance, alarms, stops, limits):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
