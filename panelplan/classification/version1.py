"""Gives a model of format version 1 the screen that its numbers allow.

It knows each gene's mean, spread and range, and no correlations. So the limits come from
simulated samples, which are given a wider scatter than real ones have.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from panelplan.classification.checks import (
    MARGIN,
    Level,
    Ranges,
    chance_fit,
    fit_patterns,
)
from panelplan.classification.limits import OPTIMISM, RARELY, fit_to_values, harmless_shift, t_bound
from panelplan.classification.screen import Screen
from panelplan.learners.ebc import Ebc
from panelplan.learners.svm import Svm
from panelplan.preprocessing import Preprocessor
from panelplan.preprocessing.recipe import is_logged
from panelplan.preprocessing.steps import log_like

_SIMULATED = 200
_LEVEL_FALSE_ALARMS = 5e-6  # on either side, for which the stored limit was set


def upgraded(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields of `LockedModel` that differ from those of the file."""
    preprocessing = fields["preprocessor"] | {"training": fields["preprocessor"]["envelope"]}
    stored, learner, level = TypeAdapter(
        tuple[Preprocessor, Svm | Ebc, Level | None]
    ).validate_python((preprocessing, fields["learner"], fields["level"]))
    model = _with_references(stored)
    summary, n = model.training, model.training.n_samples
    n_panel = len(model.genes) + len(summary.mean) - len(stored.training.mean)
    X, y = _simulate(model, _centres(learner))
    screen = fit_to_values(X, y, np.arange(len(y)), n_panel, model, None)

    arrays = summary.mean, summary.sd, summary.low, summary.high
    mean, sd, low, high = (array[:n_panel] for array in arrays)
    # An end that lies this far out was a failure in one training sample, or in a few.
    ends = np.maximum(low, mean - 3 * sd), np.minimum(high, mean + 3 * sd)
    margin = MARGIN * np.maximum(sd, np.median(sd))
    ranges = Ranges(mean, *ends, margin, screen.ranges.undetected)
    if level:
        spread = level.limit / t_bound(n, _LEVEL_FALSE_ALARMS) * np.exp(OPTIMISM / n / 2)
        level = replace(level, limit=max(float(spread) * t_bound(n, RARELY), harmless_shift(sd)))
    # Without the correlations within a class, the odds of shuffling must be clear to count.
    shuffling = max(screen.limits.shuffling, 0) + 1
    limits = replace(screen.limits, shuffling=shuffling, overexpression=None, pattern_fit=None)
    patterns = fit_patterns(summary.mean[None])
    if screen.patterns is not None and summary.mean.std() > np.median(summary.sd):
        limits = replace(limits, pattern_fit=chance_fit(patterns, RARELY))
    screen = Screen(ranges, screen.factors, level, patterns, limits)
    return {"preprocessor": model, "screen": screen}


def _with_references(model: Preprocessor) -> Preprocessor:
    """A final model knows its reference genes' levels. They vary no more than a marker does."""
    summary, steps = model.training, model.steps
    levels = steps.profile[len(model.genes) :]
    is_final = steps.recipe.references and len(summary.mean) == len(model.genes)
    if not is_final or len(levels) < 2 or model.batch_offsets:
        return model
    values = levels if is_logged(steps.scale) else 2**levels
    mean = log_like(values, steps.recipe.transform, steps.offset)
    sd = np.full(len(mean), np.median(summary.sd))
    added = {"mean": mean, "sd": sd, "low": mean - 2 * sd, "high": mean + 2 * sd}
    wider: dict[str, Any] = {name: np.r_[getattr(summary, name), added[name]] for name in added}
    return replace(model, training=replace(summary, **wider))


def _centres(learner: Svm | Ebc) -> np.ndarray:
    """A typical sample of each class. An SVM tells only which way each gene goes."""
    if isinstance(learner, Ebc):
        return learner.means
    rises = np.sign(learner.coefficients @ learner.support_vectors)
    return learner.mean + np.outer([-0.75, 0.75], rises * learner.sd)


def _simulate(model: Preprocessor, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Values and classes, from the generator whose numbers NumPy has frozen."""
    summary, random, own = model.training, np.random.RandomState(0), slice(len(model.genes))
    noise = random.standard_normal((_SIMULATED, len(summary.sd)))
    noise *= random.lognormal(2 / summary.n_samples, 0.25, (_SIMULATED, 1))
    if model.recipe.normalisation == "none":
        noise += random.normal(0, summary.largest_shift / 2, (_SIMULATED, 1))
    X, y = summary.mean + summary.sd * noise, np.arange(_SIMULATED) % len(centres)
    variance = summary.sd[own] ** 2
    within = np.sqrt(np.maximum(variance - centres.var(axis=0), variance / 2))
    X[:, own] = centres[y] + within * noise[:, own]
    return X, y
