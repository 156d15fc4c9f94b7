"""The Phase-2 classifier: an RBF SVM with C = 1 and gamma = 1 / genes, as `SVC` would fit it.

Panels are nested and folds differ by a few samples, so little is computed twice. Inner products
grow from one panel to the next, a kernel row is made only when the solver asks for it, and each
fit starts from the one before.
"""

import numpy as np

from empd_core.folds import Repeat
from empd_core.kernels import kernel, simd
from empd_core.kernels.rbf import KernelCache, add_genes
from empd_core.kernels.simd import NARROW
from empd_core.kernels.smo import Fit, move_to_fold, recompute_residuals, reset, solve


class Svm:
    name, is_compiled = "RBF SVM", True

    def __init__(self, standardised: np.ndarray) -> None:
        n_samples, n_genes = standardised.shape
        self._genes = simd.aligned_zeros(n_genes, simd.padded(n_samples, NARROW))
        self._genes[:, :n_samples] = standardised.T

    def held_out_scores(
        self, repeat: Repeat, panels: np.ndarray, panel_sizes: np.ndarray
    ) -> np.ndarray:
        """Decision values (sizes, panel sizes, samples); 0 for a sample that no fold tests."""
        width = self._genes.shape[1]
        vectors = simd.aligned_zeros(4 + panels.shape[2] + 2 * width, width)
        squares, *solver = vectors[:4]
        products, rows = vectors[4 : 4 + 2 * width].reshape(2, width, width)
        cache = KernelCache(vectors[4 + 2 * width :], products, np.zeros(width, int), rows, squares)
        fit = Fit(*np.zeros((3, width)), *solver)
        scores = np.zeros((panels.shape[1], len(panel_sizes), len(repeat.y)), np.float32)
        labels = 2.0 * repeat.y - 1
        folds = (labels, repeat.weights * labels, repeat.tested(), repeat.first_own)
        _score_folds(self._genes, panels, panel_sizes, *folds, cache, fit, scores)
        return scores


@kernel
def _score_folds(
    genes: np.ndarray,
    panels: np.ndarray,
    panel_sizes: np.ndarray,
    labels: np.ndarray,
    bounds: np.ndarray,
    tested: np.ndarray,
    first_own: np.ndarray,
    cache: KernelCache,
    fit: Fit,
    scores: np.ndarray,
) -> None:
    n_folds = len(bounds)
    folds = np.empty(n_folds, np.int64)
    for size in range(len(scores)):
        for draw in range(n_folds + 1):
            # The last draw is the repeat's own; the folds that leave it whole share its kernel.
            count = 0
            for fold in range(n_folds):
                if draw == (fold if first_own[fold] <= size else n_folds):
                    folds[count] = fold
                    count += 1
            if count == 0:
                continue
            reset(cache, fit)
            held = 0
            for index, m in enumerate(panel_sizes):
                add_genes(cache, genes, panels[draw, size], held, m)
                recompute_residuals(cache, m, fit, labels)
                for k in range(count):
                    fold = folds[count - 1 - k if index % 2 else k]
                    if held == 0 or k > 0:
                        move_to_fold(cache, m, fit, bounds[fold])
                    solve(cache, m, fit, labels, tested[fold], scores[size, index])
                held = m
