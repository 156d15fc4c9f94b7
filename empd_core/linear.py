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
_TOLERANCE = 5e-4  # of a score's standard deviation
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
    residuals: np.ndarray  # (genes, samples): E, turned; 0 outside the training set
    difference: np.ndarray  # by gene, as are the next four
    middle: np.ndarray
    freedom: np.ndarray  # |t| / variance; 0 for a gene that is not yet in the panel
    weights: np.ndarray  # w x sqrt(m)
    weights_step: np.ndarray
    fitted: np.ndarray  # E w; by sample, as are the next three
    error: np.ndarray
    direction: np.ndarray
    image: np.ndarray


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
        trains = (repeat.weights > 0)[:, None] & (repeat.y == [[0], [1]])
        sizes = trains.sum(axis=2, keepdims=True)
        shares = simd.aligned_zeros(len(trains), 4, width)
        shares[:, :2, : len(repeat.y)] = trains / sizes
        shares[:, 2] = np.sqrt(shares[:, :2].sum(axis=1) / 2)
        shares[:, 3, : len(repeat.y)] = repeat.y
        by_gene, by_sample = simd.aligned_zeros(5, length), simd.aligned_zeros(4, width)
        fit = _Fit(simd.aligned_zeros(length, width), *by_gene, *by_sample)
        scores = np.zeros((panels.shape[1], len(panel_sizes), len(repeat.y)), np.float32)
        folds = (shares, (1 / sizes).sum(axis=(1, 2)), repeat.tested(), repeat.first_own)
        _score_folds(self._genes, panels, panel_sizes, *folds, fit, scores)
        return scores


@kernel
def _score_folds(
    genes: np.ndarray,
    panels: np.ndarray,
    panel_sizes: np.ndarray,
    shares: np.ndarray,
    uncertainty: np.ndarray,
    tested: np.ndarray,
    first_own: np.ndarray,
    fit: _Fit,
    scores: np.ndarray,
) -> None:
    """`shares` holds for each fold the samples' weights in the controls' mean, in the cases' and
    in E, and their classes. `uncertainty` is 1 / controls + 1 / cases.
    """
    for size in range(len(scores)):
        for fold in range(len(shares)):
            panel = panels[fold if first_own[fold] <= size else -1, size]
            _reset(fit)
            held = 0
            for index, m in enumerate(panel_sizes):
                for place in range(held, m):
                    _add_gene(fit, place, genes[panel[place]], shares[fold], uncertainty[fold])
                _solve(fit, m)
                _score(fit, genes, panel, m, tested[fold], scores[size, index])
                held = m


@part
def _reset(fit: _Fit) -> None:
    for place in range(len(fit.weights)):
        fit.freedom[place] = fit.weights[place] = fit.weights_step[place] = 0
    for sample in range(len(fit.fitted)):
        fit.fitted[sample] = 0


@part
def _add_gene(
    fit: _Fit, place: int, gene: np.ndarray, shares: np.ndarray, uncertainty: float
) -> None:
    width = len(gene)
    controls, cases = _dot(gene, shares[0]), _dot(gene, shares[1])
    difference, squares = cases - controls, full(0.0, NARROW)
    for column in range(0, width, NARROW):
        mean = load(shares[3], column, NARROW) * difference + controls
        residual = (load(gene, column, NARROW) - mean) * load(shares[2], column, NARROW)
        store(fit.residuals, place * width + column, residual)
        squares = squares + residual * residual
    variance = total(squares) + np.float32(LEAST_VARIANCE)
    fit.difference[place], fit.middle[place] = difference, (cases + controls) / 2
    fit.freedom[place] = abs(difference) / (variance * np.sqrt(variance * np.float32(uncertainty)))


@part
def _solve(fit: _Fit, m: int) -> None:
    """Solves (sqrt(m) + E F E') a = E F d for a = E w, where F holds each gene's freedom."""
    penalty = np.float32(np.sqrt(m))
    _sweep(fit, m, fit.fitted, np.float32(1), fit.weights)
    _combine(fit.error, 1, fit.image, -penalty, fit.fitted)
    _combine(fit.direction, 1, fit.error, 0, fit.error)
    error = _dot(fit.error, fit.error)
    for _ in range(_MOST_STEPS):
        if error <= _TOLERANCE**2 * penalty * abs(_dot(fit.weights, fit.difference)):
            break
        _sweep(fit, m, fit.direction, np.float32(0), fit.weights_step)
        _combine(fit.image, penalty, fit.direction, -1, fit.image)
        step = error / _dot(fit.direction, fit.image)
        _combine(fit.fitted, 1, fit.fitted, step, fit.direction)
        _combine(fit.weights, 1, fit.weights, step, fit.weights_step)
        _combine(fit.error, 1, fit.error, -step, fit.image)
        before, error = error, _dot(fit.error, fit.error)
        _combine(fit.direction, 1, fit.error, error / before, fit.direction)


@part
def _sweep(fit: _Fit, m: int, vector: np.ndarray, with_d: Any, weights: np.ndarray) -> None:
    """Sets `weights` to F (with_d x d - E' vector), and the image to E weights.

    Four genes at a time share the loads of the vector and of the image.
    """
    width, rows = len(vector), fit.residuals
    for column in range(0, width, NARROW):
        store(fit.image, column, full(0.0, NARROW))
    for place in range(0, m, 4):
        a = b = c = d = full(0.0, NARROW)
        for column in range(0, width, NARROW):
            at, x = place * width + column, load(vector, column, NARROW)
            a = a + load(rows, at, NARROW) * x
            b = b + load(rows, at + width, NARROW) * x
            c = c + load(rows, at + 2 * width, NARROW) * x
            d = d + load(rows, at + 3 * width, NARROW) * x
        first = _set_weight(fit, place, with_d, total(a), weights)
        second = _set_weight(fit, place + 1, with_d, total(b), weights)
        third = _set_weight(fit, place + 2, with_d, total(c), weights)
        fourth = _set_weight(fit, place + 3, with_d, total(d), weights)
        for column in range(0, width, NARROW):
            at, image = place * width + column, load(fit.image, column, NARROW)
            image = image + load(rows, at, NARROW) * first
            image = image + load(rows, at + width, NARROW) * second
            image = image + load(rows, at + 2 * width, NARROW) * third
            store(fit.image, column, image + load(rows, at + 3 * width, NARROW) * fourth)


@part
def _set_weight(fit: _Fit, place: int, with_d: Any, product: Any, weights: np.ndarray) -> Any:
    weight = item(fit.freedom, place) * (with_d * item(fit.difference, place) - product)
    weights[place] = weight
    return weight


@part
def _score(
    fit: _Fit, genes: np.ndarray, panel: np.ndarray, m: int, tested: np.ndarray, scores: np.ndarray
) -> None:
    separation = _dot(fit.weights, fit.difference)
    if separation <= 0:  # no gene differs between the classes
        return
    for sample in tested:
        if sample >= 0:
            score = np.float32(0)
            for place in range(m):
                value = item(genes, item(panel, place) * genes.shape[1] + sample)
                score += item(fit.weights, place) * (value - item(fit.middle, place))
            scores[sample] = 2 * score / separation


@part
def _dot(first: np.ndarray, second: np.ndarray) -> Any:
    products = full(0.0, NARROW)
    for column in range(0, len(first), NARROW):
        products = products + load(first, column, NARROW) * load(second, column, NARROW)
    return total(products)


@part
def _combine(out: np.ndarray, a: Any, first: np.ndarray, b: Any, second: np.ndarray) -> None:
    for column in range(0, len(out), NARROW):
        store(out, column, load(first, column, NARROW) * a + load(second, column, NARROW) * b)
