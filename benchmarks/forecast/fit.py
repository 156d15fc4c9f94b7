"""Fits the forecast's weights, and writes them to empd_core/forecasting/fitted.py.

python -m benchmarks.forecast.fit
"""

from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit

from benchmarks.forecast.trials import Trial, altered_trials, real_trials
from empd_core.forecasting import curve, fitted, spread
from empd_core.forecasting.pilot import Pilot
from empd_core.forecasting.result import TAIL, Weights, horizon_of

_DESIGNS_PER_PILOT = 12
_REAL_TASK_WEIGHT = 5  # against one altered task
_CURVE_RIDGE, _SPREAD_RIDGE = 1e-4, 2e-3
_SMALL_ERROR = 0.01  # larger errors count by their size, smaller ones by their square
_USUAL_TARGET, _USUAL_ASSURANCE = 0.95, 0.8
# A recommendation is the first of many designs to clear the bar, so it is likelier than others
# to have cleared it by error. A draw's scale below the forecast is widened by this factor.
_ALLOWANCE_FOR_CHOOSING = 1.3
# The interval is later kept from narrowing with distance, which by itself would cover too much.
_ALLOWANCE_FOR_WIDENING = 0.95
# The quantile at which each spread is most often read, and so fitted; its factors below and above.
_SPREADS: dict[spread.Quantity, tuple[float, tuple[float, float]]] = {
    "median": (1 - TAIL, (_ALLOWANCE_FOR_WIDENING, _ALLOWANCE_FOR_WIDENING)),
    "relative median": (1 - TAIL, (1, 1)),
    "draw": (_USUAL_ASSURANCE, (_ALLOWANCE_FOR_CHOOSING, 1)),
    "relative draw": (_USUAL_ASSURANCE, (_ALLOWANCE_FOR_CHOOSING, 1)),
}
_TYPICAL_LOG_SCALE = -4.0
_STEP = 1e-5

Rows = dict[str, np.ndarray]
Table = dict[str, list[float]]


class Sample:
    """Some designs of one pilot's finished study, references among them, chosen at random."""

    def __init__(self, trial: Trial, pilot: Pilot, rng: np.random.Generator) -> None:
        self.trial, self.pilot = trial, pilot
        sizes, count = curve.knots(trial.size), _DESIGNS_PER_PILOT
        supported = trial.phase1_sizes <= horizon_of(pilot.size, trial.size)
        rows = np.append(np.flatnonzero(supported), -1)
        odds = np.where(sizes[rows] >= pilot.size, 2.0, 1.0)
        self.rows = rng.choice(rows, count, p=odds / odds.sum())
        self.columns = rng.choice(np.isin(pilot.panel_sizes, trial.panel_sizes).sum(), count)

        draws = trial.draws_with_reference[self.rows, self.columns]
        self.median, self.draw = np.median(draws, axis=1), rng.permuted(draws, axis=1)[:, 0]
        task_weight = _REAL_TASK_WEIGHT if trial.kind == "real" else 1
        self.weight = np.full(count, task_weight / len(trial.pilots))
        self.evidence = curve.evidence(pilot, trial.size)
        self.curve_rows = {
            "terms": np.transpose(list(self.evidence.values()))[self.columns],
            "distance": curve.distance(pilot, sizes)[self.rows, 0],
            "measured": curve.measured_curve(pilot, sizes)[self.rows, self.columns],
            "share": np.full(count, curve.measured_share(pilot, trial.size)),
            "truth": self.median,
            "weight": self.weight,
        }

    def spread_rows(self, weights: Table) -> tuple[list[str], Rows]:
        """The terms' names, and the errors that the curve leaves."""
        accuracy = curve.median_accuracy(self.pilot, self.trial.size, weights)
        terms = spread.scale_terms(self.pilot, self.trial.size, accuracy)
        forecast, references = accuracy[self.rows, self.columns], accuracy[-1, self.columns]
        level_error = _USUAL_TARGET * (self.trial.reference[self.columns] - references)
        return list(terms), {
            "terms": np.array(list(terms.values()))[:, self.rows, self.columns].T,
            "median": self.median - forecast,
            "relative median": self.median - forecast - level_error,
            "draw": self.draw - forecast,
            "relative draw": self.draw - forecast - level_error,
            "weight": self.weight,
        }


def sample_designs(trials: list[Trial]) -> list[Sample]:
    rng = np.random.default_rng(0)
    return [Sample(trial, pilot, rng) for trial in trials for pilot in trial.pilots]


def fit_weights(samples: list[Sample]) -> Weights:
    shape = _fit_curve(list(samples[0].evidence), _joined([each.curve_rows for each in samples]))
    names, parts = zip(*(sample.spread_rows(shape) for sample in samples), strict=True)
    rows = _joined(list(parts))
    spreads = {}
    for quantity, (level, factors) in _SPREADS.items():
        below, above = (_fit_scale(rows, side * rows[quantity], level) for side in (-1, 1))
        below[0], above[0] = np.log(factors) + np.array([below[0], above[0]])
        spreads[quantity] = _table(names[0], [below, above])
    return Weights(shape, spreads)


def _fit_curve(names: list[str], rows: Rows) -> Table:
    """Damped Gauss-Newton steps on the absolute error, with a ridge."""
    terms, share = rows["terms"], rows["share"]

    def errors(shape: np.ndarray) -> np.ndarray:
        modelled = curve.learning_curve(shape, rows["distance"])
        return share * rows["measured"] + (1 - share) * modelled - rows["truth"]

    weights = np.zeros((3, len(names)))
    free = np.ones_like(weights, bool)
    free[1:, names.index("study size")] = False  # in the ceiling alone, it can never hurt
    for damping in np.geomspace(1e-2, 1e-5, 14):
        shape = weights @ terms.T
        error = errors(shape)
        slopes = [(errors(shape + _STEP * unit[:, None]) - error) / _STEP for unit in np.eye(3)]
        jacobian = np.vstack([terms.T * slope for slope in slopes])[free.ravel()]
        weighted = jacobian * (rows["weight"] / np.hypot(error, _SMALL_ERROR))
        curvature = weighted @ jacobian.T + (_CURVE_RIDGE + damping) * np.eye(free.sum())
        weights[free] -= np.linalg.solve(curvature, weighted @ error + _CURVE_RIDGE * weights[free])
    return _table(names, list(weights))


def _fit_scale(rows: Rows, errors: np.ndarray, level: float) -> np.ndarray:
    """Quantile regression for the logistic scale that keeps `level` of the errors below it."""
    terms = rows["terms"]
    start = _TYPICAL_LOG_SCALE * np.eye(terms.shape[1])[0]

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        bound = logit(level) * np.exp(terms @ (start + change))
        slope = 100 * rows["weight"] * (level - (errors < bound))
        value = slope @ (errors - bound) + _SPREAD_RIDGE * change @ change
        return value, 2 * _SPREAD_RIDGE * change - (slope * bound) @ terms

    return start + minimize(loss, 0 * start, jac=True, method="BFGS", tol=1e-3).x


def _joined(parts: list[Rows]) -> Rows:
    rows = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return rows | {"weight": rows["weight"] / rows["weight"].sum()}


def _table(names: list[str], columns: list[np.ndarray]) -> Table:
    return dict(zip(names, np.transpose(columns).round(3).tolist(), strict=True))


def write(weights: Weights) -> None:
    def source(table: Table, indent: str) -> str:
        lines = "".join(f'{indent}    "{name}": {row},\n' for name, row in table.items())
        return f"{{\n{lines}{indent}}},\n"

    spreads = (
        f'        "{name}": {source(each, 8 * " ")}' for name, each in weights.spread.items()
    )
    Path(fitted.__file__).write_text(
        '"""The forecast\'s weights, as written by `python -m benchmarks.forecast.fit`."""\n\n'
        "from empd_core.forecasting.result import Weights\n\n"
        f"WEIGHTS = Weights(\n    curve={source(weights.curve, 4 * ' ')}"
        f"    spread={{\n{''.join(spreads)}    }},\n)\n"
    )


if __name__ == "__main__":
    write(fit_weights(sample_designs(real_trials() + altered_trials())))
