"""Fits each preset of assumptions to the learning curves of the public cohorts of its kind.

The fit has the least mean absolute error, with each study counted once, so it describes the
typical study. It is judged on each study in turn, with that study left out of the fit.
"""

from itertools import product

import numpy as np

from benchmarks.forecast.tasks import ENDPOINTS, Outcome, real_task, stored
from empd_core import tradeoff
from empd_core.assumptions import Population, Simulation, simulate
from panelplan.study.assumed import SCENARIOS
from panelplan.study.assumptions import PRESETS

METHOD = {"statistic": "moderated", "classifier": "linear", "panel_sizes": (5, 10, 30, 100)}
DISCOVERY = (5, 8, 12, 20, 30, 50, 100)
SHAPES = list(product((10, 30, 100, 300), (0.0, 0.1, 0.25, 0.5)))  # informative genes, correlation
SIMULATED_EFFECTS = (0.15, 0.25, 0.4, 0.6, 0.85, 1.2, 1.7, 2.4, 3.4)
EFFECTS = np.arange(4, 55) / 20

_TISSUES = ("tumor", "Tumor", "Cancer", "blood", "mesothelioma", "tissue1")
_MUTATIONS = ("beer kras", "nci60_p53 MUT")  # a fusion gene defines a subtype


def preset_of(index: int) -> str | None:
    task, outcome = real_task(index), ENDPOINTS[index]
    if task.question == "prognosis":
        return "prognosis"
    if outcome.label == "sex" or outcome.cases == ("male",):
        return None
    if task.name in _MUTATIONS:
        return "mutation"
    return "tissue" if outcome.cases[0] in _TISSUES else "subtype"


@stored
def learning_curve(index: int, outcome: Outcome) -> tuple[tuple[int, ...], list[int], np.ndarray]:
    """The study's size, the discovery sizes, and their accuracies above the reference's."""
    task = real_task(index)
    most = task.patients.largest_draw(task.patients.default_folds())
    sizes = [size for size in DISCOVERY if size <= most]
    result = tradeoff(task.X, task.y, groups=task.groups, phase1_sizes=sizes, repeats=15, **METHOD)
    return result.record.patients, sizes, np.vstack([result.median, result.reference])


@stored
def simulated(effect: float, informative: int, correlation: float) -> Simulation:
    return simulate(Population(effect, informative=informative, correlation=correlation), **METHOD)


def errors_of(tasks: list[int], shape: tuple[int, float], effects: np.ndarray) -> np.ndarray:
    """(2, effects, tasks): the mean error of each task's designs, with its sign and without."""
    simulations = [simulated(effect, *shape) for effect in SIMULATED_EFFECTS]
    knots = np.log(SIMULATED_EFFECTS)
    between = np.array([np.interp(np.log(effects), knots, row) for row in np.eye(len(knots))]).T
    errors = []
    for index in tasks:
        study, sizes, measured = learning_curve(index, ENDPOINTS[index])
        plans = (simulation.tradeoff(study, sizes) for simulation in simulations)
        curves = np.array([np.append(plan.accuracy, plan.reference) for plan in plans])
        error = 100 * (between @ curves - measured.ravel())
        errors.append([error.mean(axis=1), abs(error).mean(axis=1)])
    return np.moveaxis(errors, 0, -1)


def fit(name: str) -> None:
    tasks = [index for index in range(len(ENDPOINTS)) if preset_of(index) == name]
    studies = np.array([real_task(index).study for index in tasks])
    in_study = studies[:, None] == np.unique(studies)
    to_studies = in_study / in_study.sum(axis=0)
    errors = np.concatenate([errors_of(tasks, shape, EFFECTS) for shape in SHAPES], axis=1)
    signed, size = errors @ to_studies  # (candidates, studies)
    shape, effect = divmod(int(size.mean(axis=1).argmin()), len(EFFECTS))
    without_each = (size.sum(axis=1, keepdims=True) - size).argmin(axis=0), range(size.shape[1])
    ends = EFFECTS[effect] * np.array([SCENARIOS["poor"], SCENARIOS["hopeful"]])
    poor, hopeful = errors_of(tasks, SHAPES[shape], ends)[0] @ to_studies
    fitted = Population(EFFECTS[effect], 20_000, *SHAPES[shape])
    references = [learning_curve(index, ENDPOINTS[index])[2][-1, 2] for index in tasks] @ to_studies
    print(
        f"{name}: effect {fitted.effect:g}, {fitted.informative} informative, correlation "
        f"{fitted.correlation:g} (best AUC {fitted.auc:.3f}), from {len(tasks)} tasks of "
        f"{len(poor)} studies, whose 30 genes reach {np.sort(100 * references).round()}.\n"
        f"  Left out, a study is missed by {size[without_each].mean():.1f} points, with a median "
        f"bias of {np.median(signed[without_each]):+.1f}. {np.sum(poor > 0)} fall below the poor "
        f"scenario, and {np.sum(hopeful < 0)} rise above the hopeful one.\n"
        f"  The preset is {PRESETS[name].assumptions}.",
        flush=True,
    )


if __name__ == "__main__":
    for name in PRESETS:
        fit(name)
