"""Fits the priors of `empd_core.interim` to pilots of the public cohorts, and prints them."""

import itertools
from functools import cache

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import ndtr, ndtri

from benchmarks.forecast.tasks import ENDPOINTS, real_task, stored
from benchmarks.interim.pilots import Pilot
from empd_core.forecasting.result import Question
from empd_core.interim import PRIORS, Prior, chances
from empd_core.signal import design_bar

SIZES = (6, 8, 12, 17, 24, 34, 48, 68, 100, 150)
PILOTS = 12  # of each task
_FURTHEST = 6  # times the patients of the earlier look


@stored
def _p_values(name: str, index: int, seed: int) -> list[tuple[int, float]]:
    """The patients per class and the p-value at each look, until the signal is beyond doubt."""
    pilot, looks = Pilot(real_task(index), seed), []
    for size in (size for size in SIZES if size <= pilot.task.size):
        looks.append((size, pilot.test((size, size)).p_value))
        if [p <= 0.005 for _, p in looks[-2:]] == [True, True]:
            break
    return looks


@cache
def _steps() -> pd.DataFrame:
    """Each pilot at 8 a class, as a step from no patients, and each step from short of the bar."""
    rows = []
    for index, seed in itertools.product(range(len(ENDPOINTS)), range(PILOTS)):
        task = real_task(index)
        looks = _p_values(task.name, index, 1000 * index + seed)
        # Leaving out the looks that needed no test would leave out only successes.
        looks += [(size, 0.0) for size in SIZES[len(looks) :] if size <= task.size]
        rows.append((task.study, task.question, 0.0, 1.0, *looks[1]))
        rows += [
            (task.study, task.question, now, p, then, later)
            for (now, p), (then, later) in itertools.combinations(looks, 2)
            if p > design_bar(now) and then <= _FURTHEST * now
        ]
    return pd.DataFrame(rows, columns=["study", "question", "now", "p", "then", "later"])


@cache
def fit_prior(question: Question | None, without: str | None = None) -> Prior:
    """By the likelihood of which looks cleared the bar."""
    steps = _steps()
    steps = steps[(steps.study != without) & ((steps.question == question) | (question is None))]
    first, later = steps[steps.now == 0], steps[steps.now > 0]
    cleared = np.concatenate([part.later <= design_bar(part.then) for part in (first, later)])
    size = first.then.iloc[0]

    def loss(logs: np.ndarray) -> float:
        prior = Prior(*np.exp(logs))
        at_first = ndtr(prior.rates * size + ndtri(design_bar(size))).mean()
        after = chances(later.p, later.now, later.then, prior)[0]
        chance = np.r_[np.full(len(first), at_first), after].clip(0.001, 0.999)
        return float(-np.log(np.where(cleared, chance, 1 - chance)).sum())

    start = np.log(PRIORS[question])
    options = {"xatol": 0.05, "fatol": 0.1, "initial_simplex": start + 0.3 * np.eye(3, 2)}
    return Prior(*np.exp(minimize(loss, start, method="Nelder-Mead", options=options).x))


if __name__ == "__main__":
    for question in PRIORS:
        print(question, "{:.3g}, {:.2g}".format(*fit_prior(question)))
