"""Set the checks' limits by how far held-out training samples lie from the others."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from panelplan.classification.checks import (
    MOST_GENES,
    FactorModel,
    Level,
    Ranges,
    chance_fit,
    fit_patterns,
    median_shift,
    overexpression,
    pattern_fit,
    with_means,
    without_failures,
)
from panelplan.classification.screen import FEWEST_FOR_A_SHIFT, Limits, Screen, without_worst
from panelplan.dataset import Dataset
from panelplan.preprocessing import Preprocessor
from panelplan.preprocessing.steps import Steps

Choose = Callable[[np.ndarray], np.ndarray]  # from training rows to the columns of their panel

# Genes that a model watches beside its own. The few suffice where samples share a profile, and
# cost least where the model need not list every gene to normalise.
FEW_SENTINELS, MANY_SENTINELS = 600, 8000
_FEWEST_FOR_PATTERNS, _FEWEST_FOR_A_TISSUE = 20, 200
_MOST_SAMPLES = 200
_FOLDS = 10
_MOST_REPEATS = 6  # so that a class of two or three cannot set the limits alone
OPTIMISM = 6  # over the patients: what choosing genes on them takes off their distance
_SHUFFLING_LIMITS = -2, 6
_ODDS_ROOM = 16  # over the patients, who may be alike by chance
# The share of the model's own kind of sample that each check may turn away.
RARELY, SELDOM, AT_MOST = 0.001, 0.005, 0.015
# The least room for a later batch, however alike the training samples are.
_DISTANCE_ROOM, _FIT_ROOM, _EXCESS_ROOM = 0.6, 1.5, 1.35


def narrow(dataset: Dataset, columns: np.ndarray, also: Iterable[int] = ()) -> Preprocessor:
    """The preprocessor of a model on those `columns`. It watches the columns `also`, too."""
    whole = dataset.preprocessor
    summary, inputs = whole.training, pd.Index(whole.inputs)
    has_profile = summary.mean.std() > 3 * np.median(summary.sd)
    wanted = (
        FEW_SENTINELS if has_profile and whole.recipe.normalisation == "none" else MANY_SENTINELS
    )
    evenly = np.linspace(0, len(whole.genes) - 1, wanted).astype(int)
    genes = inputs.get_indexer(whole.genes)
    others = np.setdiff1d([*also, *evenly], columns)
    watched = np.r_[genes[columns], _normalisers(whole), genes[others]]
    return whole.narrowed(columns, watched, with_means(_training(dataset, inputs[watched])))


def fit_screen(dataset: Dataset, model: Preprocessor, choose: Choose | None = None) -> Screen:
    """For the preprocessor that `narrow` gave.

    Genes that were chosen on these samples fit them better than they will fit new ones. `choose`
    repeats that choice, to measure by how much; without it, the usual amount is allowed.
    """
    X, y = _training(dataset, pd.Index(model.inputs[: len(model.training.mean)])), dataset.y
    n_genes = len(model.genes)
    n_panel = n_genes + len(_normalisers(dataset.preprocessor))
    patients = dataset.patients
    if choose is None:
        return fit_to_values(X, y, patients, n_panel, model, None)
    distances = []
    for train, test in _folds(y, patients):
        genes = pd.Index([dataset.genes[i] for i in choose(train)[:MOST_GENES]])
        panel = np.c_[_training(dataset, genes), X[:, n_genes:n_panel]]
        distances += _held_out(panel, y, train, test, model.steps)[:, 0].tolist()
    return fit_to_values(X, y, patients, n_panel, model, float(np.mean(distances)))


def fit_to_values(
    X: np.ndarray,
    y: np.ndarray,
    patients: np.ndarray,
    n_panel: int,
    model: Preprocessor,
    usual_distance: float | None,
) -> Screen:
    """`usual_distance` is that of samples which had no part in choosing the genes."""
    steps, folds, n = model.steps, _folds(y, patients), len(np.unique(patients))
    held_out = [_held_out(X[:, :n_panel], y, train, test, steps) for train, test in folds]
    distances, odds, levels = np.concatenate(held_out).T
    optimism = OPTIMISM / n
    if usual_distance is not None:
        optimism = max(usual_distance - float(distances.mean()), 0)
    farthest = max(_upper_limit(distances, n, SELDOM), float(distances.mean()) + _DISTANCE_ROOM)
    shuffling = np.sinh(_upper_limit(np.arcsinh(odds), n, AT_MOST) + optimism / 2)
    # Below even odds, a stricter limit catches few more shuffled samples.
    shuffling = np.clip(max(shuffling, shuffling / 2) + _ODDS_ROOM / n, *_SHUFFLING_LIMITS)
    limits = Limits(farthest + optimism, float(shuffling))

    panel, others = without_failures(X[:, :n_panel], y, steps), X[:, n_panel:]
    factors = FactorModel.of(panel[:, :MOST_GENES], y)
    level = patterns = None
    if steps.recipe.normalisation == "none":
        weights, harmless = factors.level_weights(), harmless_shift(factors.sd)
        variance = max(np.nanmean(levels**2), (weights * factors.sd) ** 2 @ factors.noise)
        reach = max(t_bound(n, RARELY) * np.sqrt(variance * np.exp(optimism)), harmless)
        centres = _class_levels(panel[:, :MOST_GENES], y, weights).values()
        low, high = min(centres), max(centres)
        level = Level(weights, (low + high) / 2, float((high - low) / 2 + reach))
        if others.shape[1] >= FEWEST_FOR_A_SHIFT:
            shifts = [median_shift(x, model.training.mean[n_panel:]) for x in others]
            # Where genes are skewed, as above a floor, a sample's middle gene is below its mean.
            usual = abs(np.mean(shifts)) + t_bound(n, RARELY / 2) * np.std(shifts)
            limits = replace(limits, shift=max(float(usual), harmless))
    if others.shape[1] >= _FEWEST_FOR_PATTERNS or n_panel > MOST_GENES:
        patterns, fit, excess = _fit_background(X, folds, n)
        limits = replace(limits, pattern_fit=fit, overexpression=excess)
    return Screen(Ranges.of(panel, steps), factors, level, patterns, limits)


def _held_out(
    panel: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray, steps: Steps
) -> np.ndarray:
    """By test sample: its distance, its odds of shuffling, and its level less its class's."""
    panel = panel[:, :MOST_GENES]
    training = with_means(without_failures(panel[train], y[train], steps))
    ranges, factors = Ranges.of(training, steps), FactorModel.of(training, y[train])
    weights = factors.level_weights()
    centres = _class_levels(training, y[train], weights)
    figures = []
    for row in test:
        x = without_worst(ranges, panel[row])
        level = np.where(np.isnan(x), ranges.mean, x) @ weights - centres.get(y[row], np.nan)
        figures.append((factors.distance(x), factors.odds_of_shuffling(x), level))
    return np.array(figures)


def harmless_shift(sd: np.ndarray) -> float:
    """A shift too small to refuse, however steady the level was in training."""
    return float(np.median(sd)) / 3


def _class_levels(X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> dict[int, float]:
    levels = with_means(X) @ weights
    return {each: float(levels[y == each].mean()) for each in np.unique(y)}


def _fit_background(
    X: np.ndarray, folds: list[tuple[np.ndarray, np.ndarray]], n: int
) -> tuple[np.ndarray, float, float | None]:
    """The patterns, the lowest fit to them, and the highest overexpression."""
    filled, fits, excesses = with_means(X), [], []
    for train, test in folds:
        training = filled[train]
        patterns = fit_patterns(_some(training, _MOST_SAMPLES))
        fits += [pattern_fit(patterns, x) for x in X[test]]
        ends = training.mean(axis=0), training.max(axis=0)
        excesses += overexpression(X[test], *ends).tolist()
    patterns = fit_patterns(_some(filled, _MOST_SAMPLES))
    safe, bold = (-_upper_limit(-np.array(fits), n, share) for share in (RARELY / 10, AT_MOST))
    safe = min(safe, np.median(fits) - _FIT_ROOM)
    # As strict as it takes to catch shuffled samples, if the model's own can bear that.
    chance = chance_fit(patterns, SELDOM)
    lowest = float(np.clip(chance, safe, bold)) if np.median(fits) > chance else float(safe)
    # Among a few hundred genes a handful make the figure, so that it has a long tail.
    share = AT_MOST if X.shape[1] > 3 * FEW_SENTINELS else RARELY / 2
    highest = max(_upper_limit(np.array(excesses), n, share), _EXCESS_ROOM * np.mean(excesses))
    return patterns, lowest, float(highest) if X.shape[1] >= _FEWEST_FOR_A_TISSUE else None


def _folds(y: np.ndarray, patients: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Patients are dealt out class by class. A few hundred held-out samples are enough.

    A smaller class's are repeated, or many controls that are alike would set the cases' limits.
    """
    _, first, patient = np.unique(patients, return_index=True, return_inverse=True)
    fold = (y[first].argsort(kind="stable").argsort() % _FOLDS)[patient]
    sizes = np.bincount(y)[y]
    repeats = np.minimum(np.round(sizes.max() / sizes), _MOST_REPEATS).astype(int)
    rows = np.repeat(np.arange(len(y)), repeats)
    return [
        (np.flatnonzero(fold != k), _some(rows[fold[rows] == k], _MOST_SAMPLES // _FOLDS))
        for k in np.unique(fold)
    ]


def _some(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[np.random.default_rng(0).permutation(len(rows))[:most]]


def _upper_limit(figures: np.ndarray, n_patients: int, share: float) -> float:
    """What that share of new samples would exceed, if the figures were normal."""
    figures = figures[np.isfinite(figures)]
    return float(figures.mean() + figures.std(ddof=1) * t_bound(n_patients, share))


def t_bound(n_patients: int, share: float) -> float:
    """In standard deviations, when those come from so few patients."""
    return float(stdtrit(n_patients - 1, 1 - share) * np.sqrt(1 + 1 / n_patients))


def _normalisers(whole: Preprocessor) -> np.ndarray:
    """Positions of the inputs that give the loading and are no markers. A lone one never varies."""
    varies = whole.training.sd > 1e-6 * np.median(whole.training.sd)
    return np.flatnonzero(varies & ~pd.Index(whole.inputs).isin(whole.genes))


def _training(dataset: Dataset, inputs: pd.Index) -> np.ndarray:
    """Their training values, with the gaps that `prepare` filled.

    A dataset keeps only a normaliser's mean and spread, so its values are drawn from those.
    """
    whole = dataset.preprocessor
    places = pd.Index(whole.inputs).get_indexer(inputs)
    mean, sd = whole.training.mean[places], whole.training.sd[places]
    columns = pd.Index(dataset.genes).get_indexer(inputs)
    X, drawn = dataset.X.take(columns, axis=1), columns < 0
    X[(mean == X) & (mean != X).any(axis=0)] = np.nan
    noise = np.random.default_rng(0).standard_normal((len(X), drawn.sum()))
    X[:, drawn] = mean[drawn] + sd[drawn] * (noise - noise.mean(axis=0)) / noise.std(axis=0)
    return X
