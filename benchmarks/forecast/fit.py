"""Fits the forecast's weights, and writes them to empd_core/forecasting/fitted.py.

python -m benchmarks.forecast.fit
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, logit

from benchmarks.forecast.measuring import METHODS
from benchmarks.forecast.pool import Pool
from benchmarks.forecast.trials import all_trials
from empd_core.forecasting import fitted
from empd_core.forecasting.curve import Terms, learning_curve, median_accuracy
from empd_core.forecasting.result import TAIL, Weights
from empd_core.forecasting.spread import Quantity, external_share, scale_terms

Curve = dict[str, dict[str, float]]

_AUCS = ("auc with two", "auc with two, all panels", "auc with half, all panels")
_LUCK = ("constant", "pilot size", "shared patterns", "correlation", "independent markers")
_LEVEL = (
    *(*_LUCK, "panel size", "panel size, squared", "correlation by panel size"),
    *(*_AUCS, "auc with half", "separation"),
    *("best genes", "best genes, adjusted", "good genes", "good genes, adjusted"),
)
_DIAGNOSIS = {
    "ceiling": _LEVEL,
    "position": _LEVEL,
    "steepness": ("constant", "panel size", *_AUCS, "correlation of the best"),
    "training": ("constant", "panel size", "auc with half, all panels"),
    "trust": (*_LUCK, "separation", "best genes"),
}
_PROGNOSIS = dict.fromkeys(
    ("prognosis", "prognosis_trust"), (*_LUCK, "separation", "auc near 100%", "best genes, squared")
)
_CURVE_RIDGE, _SPREAD_RIDGE = 8e-5, 2e-3
_SMALL_ERROR = 0.04  # larger errors count by their size, smaller ones by their square
_USUAL_TARGET, _USUAL_ASSURANCE = 0.95, 0.8
# A recommendation is the first of many designs to clear the bar, so it is likelier than others
# to have cleared it by error. A draw's scale below the forecast is widened by this factor.
_ALLOWANCE_FOR_CHOOSING = 1.3
# The interval's lower end is later moved down, so that it never narrows with distance.
_INTERVAL_FACTORS = (0.8, 1)
# The quantile at which each spread is most often read, and so fitted; its factors below and above.
_SPREADS: dict[Quantity, tuple[float, tuple[float, float]]] = {
    "median": (1 - TAIL, _INTERVAL_FACTORS),
    "relative median": (1 - TAIL, (1, 1)),
    "draw": (_USUAL_ASSURANCE, (_ALLOWANCE_FOR_CHOOSING, 1)),
    "relative draw": (_USUAL_ASSURANCE, (_ALLOWANCE_FOR_CHOOSING, 1)),
}
# How far the lucky pilots' extra weight counts below the forecast: in full where a study is sized.
_CAUTION = {"draw": 1, "median": 0.5}
# Within these limits, below and above, more patients never lower an absolute target's assurance.
_DRAW_LIMITS = {
    "lead over chance": ((0, 1), (0, None)),
    "room below 100%": ((0, None), (0, 1)),
    "beyond the pilot": ((None, 0), (0, None)),
    "small study": ((0, None), (None, 0)),
    "gap to reference": ((0, 0), (0, 0)),
    "left after Phase 1": ((0, 0), (0, 0)),
    "left after the pilot": ((0, 0), (0, 0)),
}
_TYPICAL_LOG_SCALE = -3.5
_STEP = 1e-5


def fit_weights(pool: Pool) -> Weights:
    """The curve is fitted as for a diagnosis, then the discount for a prognosis, then errors."""
    own, outside = (pool.where(pool.rows["is_external"] == flag) for flag in (False, True))
    curve = _fit_curve(own.asking("diagnosis"), _DIAGNOSIS, {})
    curve |= _fit_curve(own.asking("prognosis"), _PROGNOSIS, curve)

    (terms, errors), (their_terms, their_errors) = _errors(own, curve), _errors(outside, curve)
    spreads, external = {}, {}
    for quantity, (level, factors) in _SPREADS.items():
        sides = []
        for side, sign in enumerate((-1, 1)):
            # Without signal only the interval's upper end is read.
            is_read = own.rows["has_signal"] | ((quantity, sign) == ("median", 1))
            limits = {name: both[side] for name, both in _DRAW_LIMITS.items() if quantity == "draw"}
            weight = own.rows["weight"] * is_read
            if sign < 0:
                weight *= own.rows["caution"] ** _CAUTION.get(quantity, 0)
            sides.append(_fit_scale(terms, sign * errors[quantity], weight, level, limits))
            sides[-1][0] += np.log(factors[side])
        spreads[quantity] = dict(zip(terms, np.transpose(sides).round(3).tolist(), strict=True))
        scales = np.exp(np.array(sides) @ list(their_terms.values()))
        external[quantity] = _fit_external(outside, quantity, scales, their_errors[quantity], level)
    return Weights(curve, spreads, external)


def _fit_curve(pool: Pool, parts: dict[str, tuple[str, ...]], fixed: Curve) -> Curve:
    """Damped Gauss-Newton steps on the absolute error, with a ridge."""
    designs, truth = pool.designs, pool.rows["median"]
    weight = pool.rows["weight"] / pool.rows["weight"].sum()
    terms = {
        part: np.array([designs.evidence[name] for name in names])
        for part, names in (fixed | parts).items()
    }
    sums = {part: list(fixed[part].values()) @ terms[part] for part in fixed}
    ends = np.cumsum([len(names) for names in parts.values()])
    weights = np.zeros(ends[-1])
    for damping in np.geomspace(1e-2, 1e-5, 10):
        by_part = dict(zip(parts, np.split(weights, ends[:-1]), strict=True))
        sums |= {part: each @ terms[part] for part, each in by_part.items()}
        forecast = learning_curve(designs, **sums)
        moved = (learning_curve(designs, **sums | {part: sums[part] + _STEP}) for part in parts)
        jacobian = np.vstack(
            [terms[part] * (to - forecast) / _STEP for part, to in zip(parts, moved, strict=True)]
        )
        weighted = jacobian * (weight / np.hypot(forecast - truth, _SMALL_ERROR))
        curvature = weighted @ jacobian.T + (_CURVE_RIDGE + damping) * np.eye(len(weights))
        slope = weighted @ (forecast - truth) + _CURVE_RIDGE * weights
        weights = weights - np.linalg.solve(curvature, slope)
    rounded = iter(weights.round(3).tolist())
    return {part: {name: next(rounded) for name in names} for part, names in parts.items()}


def _errors(pool: Pool, curve: Curve) -> tuple[Terms, dict[Quantity, np.ndarray]]:
    """The terms of the scales, and the errors that the curve leaves."""
    designs, rows = pool.designs, pool.rows
    accuracy = median_accuracy(designs, curve)
    whole = designs._replace(phase1=designs.study, measured=rows["pilot_reference"])
    reference = median_accuracy(whole, curve)
    of_level = _USUAL_TARGET * (rows["reference"] - reference)
    return scale_terms(designs, accuracy, reference), {
        "median": rows["median"] - accuracy,
        "relative median": rows["median"] - accuracy - of_level,
        "draw": rows["draw"] - accuracy,
        "relative draw": rows["draw"] - accuracy - of_level,
    }


def _fit_scale(
    terms: Terms,
    errors: np.ndarray,
    weight: np.ndarray,
    level: float,
    limits: dict[str, tuple[float | None, float | None]],
) -> np.ndarray:
    """Quantile regression for the logistic scale that keeps `level` of the errors below it."""
    used = weight > 0
    matrix = np.array([term[used] for term in terms.values()])
    errors, weight = errors[used], 100 * weight[used] / weight.sum()
    centre = np.r_[0, matrix[1:].mean(axis=1)]  # about which the search is far quicker
    matrix -= centre[:, None]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        bound = logit(level) * np.exp(_TYPICAL_LOG_SCALE + weights @ matrix)
        slope = weight * (level - (errors < bound))
        value = slope @ (errors - bound) + _SPREAD_RIDGE * weights @ weights
        return value, 2 * _SPREAD_RIDGE * weights - matrix @ (slope * bound)

    bounds = [limits.get(name, (None, None)) for name in terms]
    weights = minimize(loss, 0 * centre, jac=True, bounds=bounds, tol=1e-6).x
    weights[0] += _TYPICAL_LOG_SCALE - weights @ centre
    return weights


def _fit_external(
    pool: Pool, quantity: Quantity, scales: np.ndarray, errors: np.ndarray, level: float
) -> float:
    """The added scale with which the range holds its share of another cohort's results."""
    share, scale = external_share(pool.designs, quantity), np.where(errors < 0, *scales)

    def miss(added: float) -> float:
        is_inside = expit(np.abs(errors) / np.hypot(scale, added * share)) < level
        return abs(np.average(is_inside, weights=pool.rows["weight"]) - (2 * level - 1))

    return round(float(minimize_scalar(miss, bounds=(0, 0.1), options={"xatol": 1e-3}).x), 3)


def write(weights: dict[str, Weights]) -> None:
    Path(fitted.__file__).write_text(
        '"""The forecast\'s weights, as written by `python -m benchmarks.forecast.fit`."""\n\n'
        "from empd_core.forecasting.result import Weights\n\n"
        "# By ranking: moderated with the linear discriminant, and t with the SVM.\n"
        f"WEIGHTS = {weights!r}\n"
    )
    subprocess.run([sys.executable, "-m", "ruff", "format", "-q", fitted.__file__], check=True)


if __name__ == "__main__":
    pools = {each["statistic"]: Pool.of(all_trials(method)) for method, each in METHODS.items()}
    write({statistic: fit_weights(pool) for statistic, pool in pools.items()})
