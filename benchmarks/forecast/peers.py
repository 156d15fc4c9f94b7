"""Published ways to look beyond a pilot. Each gives accuracy as (phase1, panel)."""

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from sklearn.metrics import balanced_accuracy_score
from sklearn.svm import SVC

from benchmarks.forecast.measuring import METHODS, WHOLE, measured_stages, stages
from benchmarks.forecast.shrinkage import simulate_shrunken
from benchmarks.forecast.tasks import Task, stored
from empd_core import tradeoff
from empd_core.forecasting.pilot import Pilot

_DECAY_RATES = np.geomspace(0.02, 4, 40)
_SIMULATED_PILOTS = (8, 12, 16)
_SIMULATED_PANELS = np.array([10, 30, 100])


def inverse_power_law(pilot: Pilot, sizes: np.ndarray, panel_sizes: np.ndarray) -> np.ndarray:
    """Mukherjee et al. 2003: error = a n^-alpha + b, none negative, fitted to the pilot's curve."""
    measured = np.append(pilot.phase1_sizes, pilot.size)
    errors = 1 - np.vstack([pilot.median, pilot.reference])
    curves = []
    for error in errors.T[np.isin(pilot.panel_sizes, panel_sizes)]:
        fits = [nnls(np.power.outer(measured, [-rate, 0]), error) for rate in _DECAY_RATES]
        best = np.argmin([misfit for _, misfit in fits])
        curves.append(1 - np.power.outer(sizes, [-_DECAY_RATES[best], 0]) @ fits[best][0])
    return np.transpose(curves)


def plug_in_simulation(
    pilot: Task, study_size: int, sizes: np.ndarray, panel_sizes: np.ndarray
) -> np.ndarray:
    """MSstatsSampleSize's idea: independent genes with the pilot's means, tested on the pilot."""
    rng = np.random.default_rng(0)
    X = pilot.X[:, np.ptp(pilot.X, axis=0) > 0]
    means = np.stack([X[pilot.y == label].mean(axis=0) for label in (0, 1)])
    sds = np.sqrt(((X - means[pilot.y]) ** 2).sum(axis=0) / (len(X) - 2)) + 1e-9
    y = np.repeat([0, 1], study_size)
    accuracy = np.zeros((len(sizes), len(panel_sizes)))
    for row, size in enumerate(sizes):
        shifts = rng.normal((means[1] - means[0]) / sds, np.sqrt(2 / size))
        ranking = np.argsort(-(shifts**2) / rng.chisquare(2 * size - 2, len(shifts)))
        for column, count in enumerate(panel_sizes):
            genes = ranking[:count]
            study = rng.normal(means[:, genes][y], sds[genes])
            centre, scale = study.mean(axis=0), study.std(axis=0)
            svm = SVC(gamma=1 / count).fit((study - centre) / scale, y)
            called = svm.predict((X[:, genes] - centre) / scale)
            accuracy[row, column] = balanced_accuracy_score(pilot.y, called)
    return accuracy


def shrunken_simulation(
    pilot: Task, study_size: int, sizes: np.ndarray, panel_sizes: np.ndarray
) -> np.ndarray:
    """The default method, run on two studies simulated from the pilot's shrunken effects."""
    rng, medians = np.random.default_rng(0), []
    for _ in range(2):
        X, y = simulate_shrunken(pilot.X, pilot.y, (study_size, study_size), rng)
        grid = {"phase1_sizes": sizes, "panel_sizes": panel_sizes}
        medians.append(tradeoff(X, y, **grid, repeats=3, n_jobs=1, **METHODS["linear"]).median)
    return np.mean(medians, axis=0)


SIMULATIONS = {"linear": shrunken_simulation, "svm": plug_in_simulation}


@stored
def simulated_rows(index: int, method: str) -> pd.DataFrame:
    """For one pilot of each of a few sizes, since simulating is slow."""
    (whole,), rows = measured_stages(index, 0, WHOLE, method), []
    order = index % 3 // 2  # one with equal classes
    for pilot in stages(index, 0, order):
        sizes = whole.phase1_sizes[(whole.phase1_sizes > pilot.size) & (whole.phase1_sizes <= 100)]
        if pilot.size in _SIMULATED_PILOTS and len(sizes):
            study_size = min(whole.size, 120)
            accuracy = SIMULATIONS[method](pilot, study_size, sizes, _SIMULATED_PANELS)
            rows += [
                (pilot.name, order, pilot.size, sizes[row], _SIMULATED_PANELS[column], value)
                for (row, column), value in np.ndenumerate(accuracy)
            ]
    return pd.DataFrame(rows, columns=["task", "order", "pilot", "phase1", "panel", "simulated"])
