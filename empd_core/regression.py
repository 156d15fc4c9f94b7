"""Ranks genes by a regression on each draw, for several classes and beside covariates."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from empd_core.checks import DesignError, check_choice
from empd_core.covariates import COVARIATE_PENALTY
from empd_core.kernels import kernel, part, simd
from empd_core.kernels.selection import select_top
from empd_core.kernels.simd import WIDE
from empd_core.ranking import FORCED, STATISTICS, Statistic, centred, check_forced

LOST_TO_ROUNDING = 1e-5  # of a sum of squares in float32: no smaller remainder can be trusted
_NO_SPREAD = 1e-20
_ANOTHERS_MARKER = 1e-3  # puts a gene at the end of a list, yet before one that never varies


class RegressionRanker(ABC):
    """Scores a gene by its effect over its spread, to which "moderated" adds the mean spread.

    There may be several lists of effects, such as one for each class. They fill the panel in turn.
    """

    def __init__(
        self,
        X: np.ndarray,
        standardised: np.ndarray,
        statistic: Statistic,
        forced: Sequence[int],
        covariates: np.ndarray | None,
    ) -> None:
        check_choice("statistic", statistic, STATISTICS)
        if statistic == "wilcoxon":
            raise DesignError(
                "Wilcoxon's rank sum compares two classes without covariates. "
                "Choose the statistic moderated or t."
            )
        self.n_genes, self._covariates = X.shape[1], covariates
        self._forced, self._moderated = check_forced(forced, self.n_genes), statistic == "moderated"
        self._values = standardised
        if self._moderated:
            values = centred(X)
            self._values = (values - values.mean(axis=0)).astype(np.float32)

    @abstractmethod
    def effects(self, members: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of one draw: absolute effects (sizes, lists, genes), and spreads (sizes, 1, genes)."""

    def top_genes(
        self, members: np.ndarray, counts: np.ndarray, first: np.ndarray, top: int
    ) -> np.ndarray:
        panels = np.zeros((*counts.shape[:2], top), np.int32)
        width = simd.padded(self.n_genes, WIDE)
        for draw in np.flatnonzero(first < counts.shape[1]):
            effects, spreads = self.effects(members[draw], counts[draw, first[draw] :])
            spreads += self._moderated * spreads.mean(axis=2, keepdims=True) + _NO_SPREAD
            scores = np.full((*effects.shape[:2], width), -1, np.float32)
            np.divide(effects, spreads, out=scores[..., : self.n_genes])
            scores[..., self._forced] = FORCED
            _take_turns(scores, panels[draw, first[draw] :], np.empty(width + WIDE, np.float32))
        return panels


class ClassRanker(RegressionRanker):
    """Regresses each gene on the classes and any covariates.

    Each of several classes has two lists. One is by the distance from its mean to the nearest other
    class's, which finds what parts it from a close relative. The other is by the distance to the
    mean of all classes, among the genes in which no class lies further out. Without that condition,
    the markers of one easy class would lead every list.
    """

    def __init__(
        self,
        X: np.ndarray,
        standardised: np.ndarray,
        statistic: Statistic,
        forced: Sequence[int],
        covariates: np.ndarray | None,
        y: np.ndarray,
    ) -> None:
        super().__init__(X, standardised, statistic, forced, covariates)
        self._values, classes = np.ascontiguousarray(self._values), np.eye(y.max() + 1)[y]
        terms = classes if covariates is None else np.c_[classes, covariates]
        self._terms = np.ascontiguousarray(terms, np.float32)
        self._y = y
        self._penalty = np.diag(COVARIATE_PENALTY * (np.arange(terms.shape[1]) > y.max()))

    def effects(self, members: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        n_classes = counts.shape[1]
        places = members.argsort(axis=1)[self._y, np.arange(len(self._y))]
        drawn = np.ascontiguousarray(places < counts[:, self._y])
        products = (self._terms.T * drawn[:, None]).astype(float) @ self._terms
        whitening = np.linalg.inv(np.linalg.cholesky(products + self._penalty)).astype(np.float32)
        means, left = _regress(self._values, self._terms, drawn, whitening, n_classes)
        effects = np.abs(means[:, :1] - means[:, 1:]) if n_classes == 2 else _class_effects(means)
        return effects, np.sqrt(left)[:, None]


@kernel
def _regress(
    values: np.ndarray, terms: np.ndarray, drawn: np.ndarray, whitening: np.ndarray, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """The class means (sizes, classes, genes), and the sums of squares left, of nested draws.

    `whitening` makes each size's terms orthonormal. BLAS's own threads would fight the engine's.
    """
    n_terms, n_genes = terms.shape[1], values.shape[1]
    sums, squares = np.zeros((n_terms, n_genes), np.float32), np.zeros(n_genes, np.float32)
    means = np.zeros((len(drawn), n_classes, n_genes), np.float32)
    left = np.empty((len(drawn), n_genes), np.float32)
    for size in range(len(drawn)):
        for sample, row in enumerate(values):
            if drawn[size, sample] and not (size and drawn[size - 1, sample]):
                for term in range(n_terms):
                    _add(sums[term], row, terms[sample, term])
                for gene in range(n_genes):
                    squares[gene] += row[gene] * row[gene]
        explained = np.zeros(n_genes, np.float32)
        for axis in whitening[size]:
            along = np.zeros(n_genes, np.float32)
            for term in range(n_terms):
                _add(along, sums[term], axis[term])
            for label in range(n_classes):
                _add(means[size, label], along, axis[label])
            for gene in range(n_genes):
                explained[gene] += along[gene] * along[gene]
        for gene in range(n_genes):
            least = np.float32(LOST_TO_ROUNDING) * squares[gene]
            left[size, gene] = max(squares[gene] - explained[gene], least)
    return means, left


@part
def _add(total: np.ndarray, row: np.ndarray, factor: float) -> None:
    if factor:
        for gene in range(len(total)):
            total[gene] += factor * row[gene]


@kernel
def _class_effects(means: np.ndarray) -> np.ndarray:
    """From (sizes, classes, genes): every class's first list, then every class's second."""
    n_sizes, n_classes, n_genes = means.shape
    effects = np.full((n_sizes, 2 * n_classes, n_genes), np.inf, np.float32)
    for size in range(n_sizes):
        centre, furthest = np.zeros(n_genes, np.float32), np.zeros(n_genes, np.float32)
        for label in range(n_classes):
            own, nearest = means[size, label], effects[size, label]
            for gene in range(n_genes):
                centre[gene] += own[gene] / np.float32(n_classes)
            for other in range(n_classes):
                if other != label:
                    theirs = means[size, other]
                    for gene in range(n_genes):
                        nearest[gene] = min(nearest[gene], abs(own[gene] - theirs[gene]))
        for label in range(n_classes):
            own, out = means[size, label], effects[size, n_classes + label]
            for gene in range(n_genes):
                out[gene] = abs(own[gene] - centre[gene])
                furthest[gene] = max(furthest[gene], out[gene])
        for label in range(n_classes):
            out = effects[size, n_classes + label]
            for gene in range(n_genes):
                out[gene] *= np.float32(1 if out[gene] == furthest[gene] else _ANOTHERS_MARKER)
    return effects


@kernel
def _take_turns(scores: np.ndarray, panels: np.ndarray, scratch: np.ndarray) -> None:
    """Each list in turn adds its best gene that the panel lacks."""
    n_lists, top = scores.shape[1], panels.shape[1]
    best, tied = np.empty((n_lists, top), np.int32), np.empty(top, np.int32)
    candidates = np.empty(scores.shape[2] + 1, np.int32)
    for size in range(len(scores)):
        for turn in range(n_lists):
            select_top(scores[size, turn], best[turn], scratch, candidates, tied)
        is_taken, next_best = np.zeros(scores.shape[2], np.bool_), np.zeros(n_lists, np.int64)
        for place in range(top):
            turn = place % n_lists
            while is_taken[best[turn, next_best[turn]]]:
                next_best[turn] += 1
            panels[size, place] = best[turn, next_best[turn]]
            is_taken[panels[size, place]] = True
