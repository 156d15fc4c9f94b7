"""The linear discriminant: one fit for a locked model, and every fold's for the engine.

Genes are standardised and clipped. With d the cases' mean less the controls', and C the mean of
the two classes' covariances, the weights of m genes solve (C + P) w = d. P is diagonal, and holds
each gene's variance x sqrt(m) / |t|, so that weak genes and long panels are shrunk most. The score
is scaled to put the controls' mean at -1 and the cases' at +1.

The engine solves for E w, where E holds the residuals and C = E'E, by conjugate gradients. A step
reads the panel once, so the cost is linear in both samples and genes, and each of the nested
panels starts from the answer of the one before.
"""

from typing import Any, NamedTuple

import numpy as np

from empd_core.folds import Repeat
from empd_core.kernels import kernel, part, simd
from empd_core.kernels.simd import NARROW, full, item, load, store, total

CLIP = 2.0  # standard deviations
LEAST_VARIANCE = 0.01  # added to each gene's, which clipping can take to 0
# Of a score's unit, or of the scores' standard deviation if that is larger.
_TOLERANCE = 2e-4
_ROUGH_TOLERANCE = 3e-3  # enough when no held-out sample is near the boundary
_MOST_STEPS = 500


def discriminant(standardised: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
    """The weights of the clipped genes, and the intercept."""
    values, sizes = standardised.clip(-CLIP, CLIP), np.bincount(y)
    means = np.stack([values[y == label].mean(axis=0) for label in (0, 1)])
    residuals = (values - means[y]) / np.sqrt(2 * sizes[y, None])
    difference, variance = means[1] - means[0], np.square(residuals).sum(axis=0) + LEAST_VARIANCE
    t = np.abs(difference) / np.sqrt(variance * np.sum(1 / sizes))
    # In these units P is the identity, and one decomposition serves more genes than samples too.
    unit = np.sqrt(t / variance / np.sqrt(len(t)))
    _, spreads, axes = np.linalg.svd(residuals * unit, full_matrices=False)
    scaled = unit * difference
    weights = unit * (scaled - (spreads**2 / (spreads**2 + 1) * (axes @ scaled)) @ axes)
    weights *= 2 / (weights @ difference or 1)
    return weights, float(-weights @ means.mean(axis=0))


class _Fit(NamedTuple):
    # (genes, samples): E, turned. The other samples ride along, as distances from the midpoint.
    residuals: np.ndarray
    difference: np.ndarray  # by gene, as are the next two
    freedom: np.ndarray  # |t| / variance; 0 for a gene that is not yet in the panel
    weights: np.ndarray  # of the last sweep: w x sqrt(m), or a step in that
    fitted: np.ndarray  # E w; by sample, as are the rest
    error: np.ndarray
    direction: np.ndarray
    image: np.ndarray
    scores: np.ndarray


# The rows that describe a fold, by sample.
_IN_CONTROLS, _IN_CASES, _TRAINS, _SIDE, _IN_RESIDUALS = range(5)


class Linear:
    name, is_compiled = "linear discriminant", True

    def __init__(self, standardised: np.ndarray) -> None:
        n_samples, n_genes = standardised.shape
        self._genes = simd.aligned_zeros(n_genes, simd.padded(n_samples, NARROW))
        np.clip(standardised.T, -CLIP, CLIP, out=self._genes[:, :n_samples])

    def held_out_scores(
        self, repeat: Repeat, panels: np.ndarray, panel_sizes: np.ndarray
    ) -> np.ndarray:
        """Scores (sizes, panel sizes, samples); 0 for a sample that no fold tests."""
        width, length = self._genes.shape[1], simd.padded(panels.shape[2], NARROW)
        trains = repeat.weights > 0
        in_class = trains[:, None] & (repeat.y == [[0], [1]])
        sizes = in_class.sum(axis=2, keepdims=True)
        shares = in_class / sizes
        folds = simd.aligned_zeros(len(trains), 5, width)
        rows = folds.swapaxes(0, 1)[..., : len(repeat.y)]
        rows[[_IN_CONTROLS, _IN_CASES]] = shares.swapaxes(0, 1)
        rows[_TRAINS], rows[_SIDE] = trains, np.where(trains, repeat.y, 0.5)
        rows[_IN_RESIDUALS] = np.where(trains, np.sqrt(shares.mean(axis=1)), 1)
        by_gene, by_sample = simd.aligned_zeros(3, length), simd.aligned_zeros(5, width)
        fit = _Fit(simd.aligned_zeros(length, width), *by_gene, *by_sample)
        scores = np.zeros((panels.shape[1], len(panel_sizes), len(repeat.y)), np.float32)
        by_fold = (folds, (1 / sizes).sum(axis=(1, 2)), repeat.tested(), repeat.first_own)
        _score_folds(self._genes, panels, panel_sizes, *by_fold, fit, scores)
        return scores


@kernel
def _score_folds(
    genes: np.ndarray,
    panels: np.ndarray,
    panel_sizes: np.ndarray,
    folds: np.ndarray,
    uncertainty: np.ndarray,  # by fold: 1 / controls + 1 / cases
    tested: np.ndarray,
    first_own: np.ndarray,
    fit: _Fit,
    scores: np.ndarray,
) -> None:
    for size in range(len(scores)):
        for fold in range(len(folds)):
            panel = panels[fold if first_own[fold] <= size else -1, size]
            _reset(fit)
            held = 0
            for index, m in enumerate(panel_sizes):
                for place in range(held, m):
                    _add_gene(fit, place, genes[panel[place]], folds[fold], uncertainty[fold])
                held = m
                separation = _solve(fit, m, folds[fold, _TRAINS], tested[fold])
                for sample in tested[fold]:
                    if sample >= 0 and separation > 0:  # it is 0 if no gene tells the classes apart
                        scores[size, index, sample] = 2 * fit.scores[sample] / separation


@part
def _reset(fit: _Fit) -> None:
    for place in range(len(fit.weights)):
        fit.freedom[place] = fit.weights[place] = 0
    for sample in range(len(fit.fitted)):
        fit.fitted[sample] = 0


@part
def _add_gene(
    fit: _Fit, place: int, gene: np.ndarray, fold: np.ndarray, uncertainty: float
) -> None:
    width, controls = len(gene), _dot(gene, fold[_IN_CONTROLS])
    difference, squares = _dot(gene, fold[_IN_CASES]) - controls, full(0.0, NARROW)
    for column in range(0, width, NARROW):
        mean = load(fold[_SIDE], column, NARROW) * difference + controls
        residual = (load(gene, column, NARROW) - mean) * load(fold[_IN_RESIDUALS], column, NARROW)
        store(fit.residuals, place * width + column, residual)
        squares = squares + residual * load(fold[_TRAINS], column, NARROW) * residual
    variance = total(squares) + np.float32(LEAST_VARIANCE)
    fit.difference[place] = difference
    fit.freedom[place] = abs(difference) / (variance * np.sqrt(variance * np.float32(uncertainty)))


@part
def _solve(fit: _Fit, m: int, trains: np.ndarray, tested: np.ndarray) -> Any:
    """Solves (sqrt(m) + E F E') a = E F d for a = E w, where F holds each gene's freedom.

    Returns the distance between the classes' mean scores.
    """
    penalty = np.float32(np.sqrt(m))
    _sweep(fit, m, fit.fitted, np.float32(1), fit.scores)
    for column in range(0, len(trains), NARROW):
        start = load(fit.scores, column, NARROW) * load(trains, column, NARROW)
        start = start - load(fit.fitted, column, NARROW) * penalty
        store(fit.error, column, start)
        store(fit.direction, column, start)
    error, separation = _dot(fit.error, fit.error), _dot(fit.weights, fit.difference)
    for _ in range(_MOST_STEPS):
        if _is_settled(fit, error, max(penalty * separation, separation**2 / 4), tested):
            break
        _sweep(fit, m, fit.direction, np.float32(0), fit.image)
        curvature = penalty * _dot(fit.direction, fit.direction) - _dot(fit.direction, fit.image)
        step, squares = error / curvature, full(0.0, NARROW)
        for column in range(0, len(trains), NARROW):
            direction, image = load(fit.direction, column, NARROW), load(fit.image, column, NARROW)
            change = image * load(trains, column, NARROW) - direction * penalty
            left = load(fit.error, column, NARROW) + change * step
            store(fit.error, column, left)
            store(fit.fitted, column, load(fit.fitted, column, NARROW) + direction * step)
            store(fit.scores, column, load(fit.scores, column, NARROW) + image * step)
            squares = squares + left * left
        separation += step * _dot(fit.weights, fit.difference)
        before, error = error, total(squares)
        for column in range(0, len(trains), NARROW):
            kept = load(fit.direction, column, NARROW) * (error / before)
            store(fit.direction, column, load(fit.error, column, NARROW) + kept)
    return separation


@part
def _is_settled(fit: _Fit, error: float, unit: float, tested: np.ndarray) -> bool:
    """`error` is about the most that a score can be out by. Both it and `unit` are squared."""
    if error > _ROUGH_TOLERANCE**2 * unit:
        return False
    for sample in tested:
        if sample >= 0 and fit.scores[sample] ** 2 < 4 * error:
            return error <= _TOLERANCE**2 * unit
    return True


@part
def _sweep(fit: _Fit, m: int, vector: np.ndarray, with_d: Any, out: np.ndarray) -> None:
    """Sets the weights to F (with_d x d - E' vector), and `out` to E weights.

    Four genes at a time share the loads of the vector and of `out`.
    """
    width, rows = len(vector), fit.residuals
    for column in range(0, width, NARROW):
        store(out, column, full(0.0, NARROW))
    for place in range(0, m, 4):
        a = b = c = d = full(0.0, NARROW)
        for column in range(0, width, NARROW):
            at, x = place * width + column, load(vector, column, NARROW)
            a = a + load(rows, at, NARROW) * x
            b = b + load(rows, at + width, NARROW) * x
            c = c + load(rows, at + 2 * width, NARROW) * x
            d = d + load(rows, at + 3 * width, NARROW) * x
        first = _set_weight(fit, place, with_d, total(a))
        second = _set_weight(fit, place + 1, with_d, total(b))
        third = _set_weight(fit, place + 2, with_d, total(c))
        fourth = _set_weight(fit, place + 3, with_d, total(d))
        for column in range(0, width, NARROW):
            at, image = place * width + column, load(out, column, NARROW)
            image = image + load(rows, at, NARROW) * first
            image = image + load(rows, at + width, NARROW) * second
            image = image + load(rows, at + 2 * width, NARROW) * third
            store(out, column, image + load(rows, at + 3 * width, NARROW) * fourth)


@part
def _set_weight(fit: _Fit, place: int, with_d: Any, product: Any) -> Any:
    weight = item(fit.freedom, place) * (with_d * item(fit.difference, place) - product)
    fit.weights[place] = weight
    return weight


@part
def _dot(first: np.ndarray, second: np.ndarray) -> Any:
    products = full(0.0, NARROW)
    for column in range(0, len(first), NARROW):
        products = products + load(first, column, NARROW) * load(second, column, NARROW)
    return total(products)
