"""Gives a model of format version 1 the screen that its numbers allow.

It knows each gene's mean, spread and range, and no correlations. So the limits come from
simulated samples, which are given a wider scatter than real ones have.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from panelplan.model.scorers import Scorer, Svm
from panelplan.preprocessing import Preprocessor
from panelplan.preprocessing.recipe import is_logged
from panelplan.preprocessing.steps import log_like
from panelplan.screening import Screen, background
from panelplan.screening.fitting import OPTIMISM, RARELY, fit_to_values, harmless_shift, t_bound
from panelplan.screening.level import Level
from panelplan.screening.ranges import MARGIN, Ranges

_SIMULATED = 200
_LEVEL_FALSE_ALARMS = 5e-6  # on either side, for which the stored limit was set


def upgraded(
    stored: Preprocessor, scorer: Scorer, level: Level | None
) -> tuple[Preprocessor, Screen]:
    model = _with_references(stored)
    envelope, n = model.envelope, model.envelope.n_samples
    n_panel = len(model.genes) + len(envelope.mean) - len(stored.envelope.mean)
    X, y = _simulate(model, _class_centres(scorer))
    screen = fit_to_values(X, y, np.arange(len(y)), n_panel, model, None)

    arrays = envelope.mean, envelope.sd, envelope.low, envelope.high
    mean, sd, low, high = (array[:n_panel] for array in arrays)
    # An end that lies this far out was a failure in one training sample, or in a few.
    ends = np.maximum(low, mean - 3 * sd), np.minimum(high, mean + 3 * sd)
    margin = MARGIN * np.maximum(sd, np.median(sd))
    ranges = Ranges(mean, *ends, margin, screen.ranges.undetected)
    if level:
        spread = level.limit / t_bound(n, _LEVEL_FALSE_ALARMS) * np.exp(OPTIMISM / n / 2)
        level = replace(level, limit=max(float(spread) * t_bound(n, RARELY), harmless_shift(sd)))
    # Without the correlations within a class, the odds of shuffling must be plain to count.
    shuffling = max(screen.limits.shuffling, 0) + 1
    limits = replace(screen.limits, shuffling=shuffling, overexpression=None, pattern_fit=None)
    patterns = background.fit_patterns(envelope.mean[None])
    if screen.patterns is not None and envelope.mean.std() > np.median(envelope.sd):
        limits = replace(limits, pattern_fit=background.chance_fit(patterns, RARELY))
    return model, Screen(ranges, screen.factors, level, patterns, limits)


def _with_references(model: Preprocessor) -> Preprocessor:
    """A final model knows its reference genes' levels. They vary no more than a marker does."""
    envelope, steps = model.envelope, model.steps
    levels = steps.profile[len(model.genes) :]
    is_final = steps.recipe.references and len(envelope.mean) == len(model.genes)
    if not is_final or len(levels) < 2 or model.batch_offsets:
        return model
    values = levels if is_logged(steps.scale) else 2**levels
    mean = log_like(values, steps.recipe.transform, steps.offset)
    sd = np.full(len(mean), np.median(envelope.sd))
    added = {"mean": mean, "sd": sd, "low": mean - 2 * sd, "high": mean + 2 * sd}
    wider: dict[str, Any] = {name: np.r_[getattr(envelope, name), added[name]] for name in added}
    return replace(model, envelope=replace(envelope, **wider))


def _class_centres(scorer: Scorer) -> np.ndarray:
    """(classes, genes). An SVM tells only which way each gene goes, so its effect is assumed."""
    if isinstance(scorer, Svm):
        rises = np.sign(scorer.coefficients @ scorer.support_vectors)
        return scorer.mean + np.outer([-0.75, 0.75], rises * scorer.sd)
    return scorer.means


def _simulate(model: Preprocessor, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Values and classes, from the generator whose numbers NumPy has frozen."""
    envelope, random, own = model.envelope, np.random.RandomState(0), slice(len(model.genes))
    noise = random.standard_normal((_SIMULATED, len(envelope.sd)))
    noise *= random.lognormal(2 / envelope.n_samples, 0.25, (_SIMULATED, 1))
    if model.recipe.normalisation == "none":
        noise += random.normal(0, envelope.largest_shift / 2, (_SIMULATED, 1))
    X, y = envelope.mean + envelope.sd * noise, np.arange(_SIMULATED) % len(centres)
    variance = envelope.sd[own] ** 2
    within = np.sqrt(np.maximum(variance - centres.var(axis=0), variance / 2))
    X[:, own] = centres[y] + within * noise[:, own]
    return X, y
