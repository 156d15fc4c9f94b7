"""How often random labels get a design, when technique, batches or repeats go with them.

python -m benchmarks.artefacts [RUNS] [WORDS OF THE ROWS WANTED]
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

from benchmarks.cohorts import load_cohort
from panelplan import Cohort, InputError, load_example, prepare
from panelplan.advice import advise
from panelplan.preprocessing import Recipe
from panelplan.settings import Method
from panelplan.study import plan_study

SAMPLES, GENES = 40, 2000
METHOD = Method(panel_sizes=(5, 20, 100), repeats=2)
Rng = np.random.Generator
Study = tuple[Cohort, Recipe]


@cache
def real_values(scale: str) -> np.ndarray:
    """Some genes of one class: the example's controls, or the women of Pickrell et al."""
    cohort = load_cohort("pickrell") if scale == "counts" else load_example()
    values = cohort.values[cohort.labels.isin(["NEG", "female"])].to_numpy()
    return values[:, :: 3 if scale == "log" else 5]


def values_of(source: str, rng: Rng, scale: str = "log") -> np.ndarray:
    if source == "real":
        return rng.permutation(real_values(scale))[:SAMPLES]
    levels = rng.normal(0, rng.lognormal(-1, 0.4, GENES), (SAMPLES, GENES))
    if scale == "counts":
        return rng.poisson(2 ** (levels + rng.normal(5, 3, GENES))).astype(float)
    return levels + rng.normal(7, 1.8, GENES)


def cohort_of(
    values: np.ndarray, is_case: np.ndarray, scale: str = "log", **sheet: object
) -> Cohort:
    samples = [f"s{index:02}" for index in range(len(values))]
    genes = [f"g{index}" for index in range(values.shape[1])]
    facts = pd.DataFrame({"class": np.where(is_case, "case", "control"), **sheet}, samples)
    return Cohort(pd.DataFrame(values, samples, genes), facts.astype(str), scale, label="class")


def technical(change: Callable, source: str, rng: Rng, scale: str = "log") -> Study:
    values, is_case = values_of(source, rng, scale), np.arange(SAMPLES) % 2 == 1
    return cohort_of(change(values, is_case[:, None], rng), is_case, scale), Recipe()


def shifted(by: float, gaps: float = 0) -> Callable:
    return lambda X, case, rng: np.where(rng.random(X.shape) < gaps, np.nan, X + by * case)


def wider(axis: int) -> Callable:
    return lambda X, case, rng: X + 0.3 * case * (X - X.mean(axis=axis, keepdims=True))


def limited(blank: float) -> Callable:
    def change(X: np.ndarray, case: np.ndarray, rng: Rng) -> np.ndarray:
        low, high = np.quantile(X, [0.02, 0.2], axis=1, keepdims=True)
        return np.where(np.where(case, high, low) > X, blank, X)

    return change


def linear(change: Callable, source: str, rng: Rng) -> Study:
    cohort, recipe = technical(change, source, rng)
    return replace(cohort, values=2**cohort.values, scale="linear"), recipe


def shallower(X: np.ndarray, case: np.ndarray, rng: Rng) -> np.ndarray:
    return rng.binomial(X.astype(int), np.where(case, 1, 0.4)).astype(float)


def in_batches(size: int, adjusted: bool, source: str, rng: Rng) -> Study:
    values, batch = values_of(source, rng), np.arange(SAMPLES) // size
    values += rng.normal(0, 0.3, (batch.max() + 1, values.shape[1]))[batch]
    cohort = cohort_of(values, np.arange(SAMPLES) % 2 == 1, batch=batch)
    return cohort, Recipe(batch="batch" if adjusted else None)


def repeated(times: int, column: bool, source: str, rng: Rng) -> Study:
    """Each sample is half its patient and half its own."""
    values, patient = values_of(source, rng), np.arange(SAMPLES) // times
    own = values_of(source, rng)
    own = rng.permuted(own - own.mean(axis=0), axis=0)
    sheet = {"unit": [f"u{each}" for each in patient]} if column else {}
    return cohort_of(values[patient] + own, patient % 2 == 1, **sheet), Recipe()


ROWS: dict[str, Callable[[str, Rng], Study]] = {
    "No difference": partial(technical, shifted(0)),
    "Level, + 0.05": partial(technical, shifted(0.05)),
    "Level, + 0.3": partial(technical, shifted(0.3)),
    "Level, + 1 with 5% gaps": partial(technical, shifted(1, 0.05)),
    "Spread of each sample, x 1.3": partial(technical, wider(1)),
    "Spread of each gene, x 1.3": partial(technical, wider(0)),
    "Limit, 2% against 20% missing": partial(technical, limited(np.nan)),
    "Limit, 2% against 20% zero": partial(technical, limited(0)),
    "Limit, 2% against 20% zero, linear": partial(linear, limited(-np.inf)),
    "Depth, x 2.5": partial(technical, shallower, scale="counts"),
    **{
        f"Batches of {size}{', adjusted' * adjusted}": partial(in_batches, size, adjusted)
        for adjusted, sizes in ((True, (2, 4, 6, 12)), (False, (2, 12)))
        for size in sizes
    },
    **{
        f"Repeats, {times} a patient, {'odd' if column else 'no'} column": partial(
            repeated, times, column
        )
        for column in (True, False)
        for times in (2, 5)
    },
}


def outcome(cohort: Cohort, recipe: Recipe) -> tuple[bool, float]:
    """Whether a design is given, and the mean accuracy of all designs."""
    try:
        study = plan_study(prepare(cohort, recipe=recipe), METHOD)
    except InputError:
        return False, np.nan
    is_given = advise(study).recommends or study.design is not None
    return is_given, float(study.evaluation.tradeoff.accuracy.mean())


def main(runs: int, words: list[str]) -> None:
    print("| With random labels | Design, real | Simulated | Accuracy, real | Simulated |")
    for name, make in ROWS.items():
        if words and not any(word in name for word in words):
            continue
        designs, accuracy = np.transpose(
            [
                np.nanmean(
                    [outcome(*make(source, np.random.default_rng(r))) for r in range(runs)], 0
                )
                for source in ("real", "simulated")
            ]
        )
        print(f"| {name} |", *(f"{share:.0%} |" for share in (*designs, *accuracy)), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100, sys.argv[2:])
