"""The back-test: every study is forecast with weights fitted on the other studies.

python -m benchmarks.forecast [--method svm]
"""

import argparse
from collections.abc import Sequence

import numpy as np
import pandas as pd

from benchmarks.forecast import scoring
from benchmarks.forecast.fit import fit_weights
from benchmarks.forecast.measuring import METHODS
from benchmarks.forecast.peers import simulated_rows
from benchmarks.forecast.pool import Pool
from benchmarks.forecast.scoring import designs, table_of
from benchmarks.forecast.trials import Trial, all_trials, same_questions
from empd_core.forecasting.result import Weights

_PEERS = {"law": "Power law's", "simulated": "Simulation's", "exact": "From the true accuracy"}
_PILOT = ("task", "order", "pilot")
_SIZING_COHORT = 45  # per class: large enough to check a study's size

ByStudy = dict[str, Weights]


def accuracy_table(
    rows: pd.DataFrame, by: str | pd.Series, unit: Sequence[str] = ("task",)
) -> pd.DataFrame:
    """In accuracy points and per cent. Within a row, every `unit` counts once."""
    truth = rows.truth
    scores = {"Error": (rows.forecast - truth).abs()}
    scores |= {name: (rows[of] - truth).abs() for of, name in _PEERS.items() if of in rows}
    scores["Bias"] = rows.forecast - truth
    scores["Coverage"] = truth.between(rows.low - 1e-6, rows.high + 1e-6)
    scores["Width"] = rows.high - rows.low
    points, units = 100 * pd.DataFrame(scores), rows.groupby(list(unit)).ngroup()
    keys = rows[by] if isinstance(by, str) else by
    table = points.groupby([keys, units], observed=True).mean().groupby(level=0, observed=True)
    table = pd.concat([table.mean(), points.groupby(units).mean().mean().to_frame("All").T])
    if "law" in rows:
        table.insert(2, "x power law's", table.Error / table["Power law's"])
    return table


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n## {title}\n\n| | {' | '.join(table.columns)} |\n|{'---|' * (table.shape[1] + 1)}")
    for name, row in table.iterrows():
        cells = (f"{value:.{2 if of[0] == 'x' else 1}f}" for of, value in row.items())
        print(f"| {name} | {' | '.join(cells).replace('nan', '')} |")


def headline(rows: pd.DataFrame) -> pd.DataFrame:
    is_beyond = (rows.phase1 > rows.pilot) & ~rows.is_reference
    return rows[is_beyond & rows.panel.isin(scoring.HEADLINE_PANELS) & rows.pilot.between(8, 60)]


def report_accuracy(real: list[Trial], weights: ByStudy, method: str) -> None:
    starts = [(trial, start, weights[trial.study]) for trial in real for start in trial.starts]
    asked = table_of(
        scoring.with_power_law(designs(t, s, t.whole, w, t.question), s) for t, s, w in starts
    )
    unasked = table_of(designs(t, s, t.whole, w, None) for t, s, w in starts).assign(law=asked.law)
    for title, rows in (("with the question", asked), ("with no question", unasked)):
        rows = headline(rows)
        show(f"By pilot size, {title}", accuracy_table(rows, "pilot"))
        show(f"By kind of question, {title}", accuracy_table(rows, "question"))
        hard = rows[rows.is_hard]
        groups = {
            "All pilots": hard,
            "Those that do not pass": hard[~hard.passes],
            "Those that pass at 5%": hard[hard.passes],
            "Those that get a design": hard[hard.clears_bar],
        }
        table = {
            name: accuracy_table(each, "kind", _PILOT).loc["All"] for name, each in groups.items()
        }
        show(f"Hard tasks, {title}", pd.DataFrame(table).T)
    rows = headline(asked)
    show("By unequal pilot", accuracy_table(rows, "is_unequal"))
    simulated = pd.concat(simulated_rows(trial.index, method) for trial in real)
    show("Beside the simulation", accuracy_table(rows.merge(simulated), "question"))
    same = table_of(designs(t, s, s.stages[0], w, t.question) for t, s, w in starts)
    show("A study as large as its pilot", accuracy_table(same[same.panel >= 5], "pilot"))


def report_growth(trials: list[Trial], weights: ByStudy) -> None:
    """With everybody profiled, which is the design on which a study's size rests."""
    for kind in ("real", "enlarged"):
        rows = table_of(
            designs(t, s, study, weights[t.study], t.question if kind == "real" else "diagnosis")
            for t in trials
            if t.kind == kind and t.whole.size >= _SIZING_COHORT
            for s in t.starts
            if 8 <= s.pilot.size <= 24 and s.pilot.signal.found
            for study in [*s.stages[1:], t.whole]
        )
        rows = rows[rows.phase1 == rows.groupby([*_PILOT, "study"]).phase1.transform("max")]
        rows = rows[rows.panel.isin(scoring.HEADLINE_PANELS)]
        sizes = pd.cut(rows.study, [11, 24, 45, 100, 200, 400])
        show(
            f"The largest discovery, by study size: {kind} cohorts",
            accuracy_table(rows, sizes, _PILOT),
        )


def report_sizing(trials: list[Trial], weights: ByStudy) -> None:
    def figures(rows: pd.DataFrame) -> dict[str, float]:
        sized, possible = rows[rows["size"] < np.inf], rows[rows.needed < np.inf]
        both = sized[sized.needed < np.inf]
        return {
            "Sized": len(sized),
            "Meet it": 100 * sized.met.mean(),
            "x needed": (both["size"] / both.needed).median(),
            "Within 1.5 times": 100 * (both["size"] <= 1.5 * both.needed).mean(),
            "No size, though one would do": 100 * (possible["size"] == np.inf).mean(),
        }

    large = [t for t in trials if t.kind == "real" and t.whole.size >= _SIZING_COHORT]
    rows = table_of(row for t in large for row in scoring.sizings(t, weights[t.study], t.question))
    unasked = table_of(row for t in large for row in scoring.sizings(t, weights[t.study], None))
    enlarged = table_of(
        row
        for t in trials
        if t.kind == "enlarged"
        for row in scoring.sizings(t, weights[t.study], "diagnosis")
    )
    groups = {
        "Real cohorts": rows,
        "Diagnosis": rows[rows.question == "diagnosis"],
        "Prognosis": rows[rows.question == "prognosis"],
        "Sized above the first stage": rows[rows["size"] > rows["first"]],
        "With no question": unasked,
        "Enlarged cohorts": enlarged,
        "Those, above the first stage": enlarged[enlarged["size"] > enlarged["first"]],
    }
    table = pd.DataFrame({name: figures(each) for name, each in groups.items()}).T
    show("Studies sized for an absolute target", table)

    pilots = table_of(
        scoring.relative_recommendation(t, s, weights[t.study])
        for t in trials
        for s in t.starts
        if t.kind == "real" and 8 <= s.pilot.size <= 24
    )
    table = 100 * pilots.groupby("question")[["is_found", "met"]].mean()
    show("Designs for 95% relative accuracy", table.set_axis(["Recommended", "Meet it"], axis=1))


def report_others(trials: list[Trial], weights: ByStudy, pool: Pool) -> None:
    rows = table_of(
        designs(
            t,
            s,
            t.whole,
            weights[t.study],
            None if t.kind in ("shuffled", "noise") else "diagnosis",
        )
        for t in trials
        for s in t.starts
        if t.kind != "real" and s.order == 0
    )
    show("Altered tasks", accuracy_table(headline(rows), "kind"))

    parts = []
    for source, t in same_questions(trials):
        unseen = fit_weights(pool.without(source.study).without(t.study))
        parts += [
            designs(t, s, t.whole, unseen, t.question, external) | {"external": external}
            for s in source.starts
            for external in (False, True)
            if s.pilot.size >= 12
        ]
    rows = table_of(parts)
    rows = rows[rows.panel.isin(scoring.HEADLINE_PANELS) & (rows.phase1 >= 10)]
    show("Another cohort's data, by `external`", accuracy_table(rows, "external")[:-1])


def report_rates(real: list[Trial], weights: ByStudy) -> None:
    parts = (p for t in real for s in t.starts for p in scoring.rates(t, s, weights[t.study]))
    show(
        "At a threshold for 90% sensitivity", accuracy_table(headline(table_of(parts)), "rate")[:-1]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", choices=METHODS, default="linear")
    method = parser.parse_args().method
    trials = all_trials(method)
    pool, real = Pool.of(trials), [trial for trial in trials if trial.kind == "real"]
    weights = {study: fit_weights(pool.without(study)) for study in {t.study for t in real}}
    report_accuracy(real, weights, method)
    report_growth(trials, weights)
    report_sizing(trials, weights)
    report_others(trials, weights, pool)
    if method == "linear":
        report_rates(real, weights)


if __name__ == "__main__":
    main()
