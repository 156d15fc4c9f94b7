"""Ranks genes by a moderated t, by |t| or by Wilcoxon's rank sum, on nested subsets of samples.

The kernels walk through a draw once, a block of genes at a time, and score every gene each time
that the draw reaches one of the wanted sizes.
"""

from collections.abc import Sequence
from typing import Literal, Protocol

import numpy as np

from empd_core.checks import DesignError, check_choice
from empd_core.kernels import kernel, simd
from empd_core.kernels.scoring import MOST_IN_A_BYTE, moderate, score_by_rank_sum, score_by_t
from empd_core.kernels.selection import select_top
from empd_core.kernels.simd import WIDE

Statistic = Literal["moderated", "t", "wilcoxon"]
STATISTICS: tuple[Statistic, ...] = ("moderated", "t", "wilcoxon")

FORCED = 1e37  # above any score


class GeneRanker(Protocol):
    n_genes: int

    def top_genes(
        self, members: np.ndarray, counts: np.ndarray, first: np.ndarray, top: int
    ) -> np.ndarray:
        """The best genes of each draw at each size, best first: (draws, sizes, top).

        members : (draws, strata, samples) each stratum's samples in the order drawn
        counts : (draws, sizes, strata) how many of them each size takes
        first : (draws,) sizes before this one are skipped
        """


class Ranker:
    """For two classes. It holds the samples in the layout that the kernels read."""

    def __init__(
        self,
        X: np.ndarray,
        standardised: np.ndarray,
        statistic: Statistic,
        forced: Sequence[int] = (),
    ) -> None:
        check_choice("statistic", statistic, STATISTICS)
        self.n_genes = X.shape[1]
        self._forced = check_forced(forced, self.n_genes)
        self._moderated = statistic == "moderated"
        values = centred(X) if self._moderated else standardised
        self._values = in_blocks(values, np.float32)
        ranks = _dense_ranks(X) if statistic == "wilcoxon" else np.empty((0, 0))
        in_a_byte = len(ranks) <= 2 * MOST_IN_A_BYTE  # twice as many genes at a time
        self._ranks = in_blocks(ranks - len(ranks) // 2, np.int8 if in_a_byte else np.int16)

    def top_genes(
        self, members: np.ndarray, counts: np.ndarray, first: np.ndarray, top: int
    ) -> np.ndarray:
        panels = np.zeros((*counts.shape[:2], top), np.int32)
        width = len(self._values) * WIDE
        scores = simd.aligned_zeros(counts.shape[1], width)
        spreads = simd.aligned_zeros(counts.shape[1] * self._moderated, width)
        scratch = simd.aligned_zeros(width + WIDE)
        arrays = (self._values, self._ranks, members, counts, first, scores, spreads, scratch)
        _rank_draws(*arrays, panels, self._forced, self.n_genes)
        return panels


def check_forced(forced: Sequence[int], n_genes: int) -> np.ndarray:
    columns = np.unique(np.asarray(forced, np.int64))
    if not np.isin(columns, np.arange(n_genes)).all():
        raise DesignError(f"Forced genes are column numbers from 0 to {n_genes - 1}.")
    return columns


def standardise(X: np.ndarray) -> np.ndarray:
    """Each gene at mean 0 and variance 1, as float32; a constant gene at 0."""
    centred = X - X[0]  # exactly 0 for a constant gene, which X - mean need not be
    centred -= centred.mean(axis=0)
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(X))
    centred /= np.where(spread > 0, spread, 1)
    return centred.astype(np.float32)


def centred(X: np.ndarray) -> np.ndarray:
    """The genes in one common unit, which float32 can square whatever the data's scale."""
    values = X - X[0]
    values /= max(values.max(), -values.min()) or 1
    return values


def _dense_ranks(X: np.ndarray) -> np.ndarray:
    genes = np.ascontiguousarray(X.T)
    order = genes.argsort(axis=1)
    rises = np.diff(np.take_along_axis(genes, order, axis=1), axis=1) > 0
    ranks = np.zeros(genes.shape, np.int16)
    np.put_along_axis(ranks, order[:, 1:], rises.cumsum(axis=1, dtype=np.int16), axis=1)
    return ranks.T


def in_blocks(matrix: np.ndarray, dtype: type) -> np.ndarray:
    """Samples x genes as blocks x samples x WIDE genes."""
    starts = range(0, matrix.shape[1], WIDE)
    blocks = simd.aligned_zeros(len(starts), len(matrix), WIDE, dtype=dtype)
    for block, start in zip(blocks, starts, strict=True):
        genes = matrix[:, start : start + WIDE]
        block[:, : genes.shape[1]] = genes
    return blocks


@kernel
def _rank_draws(
    values: np.ndarray,
    ranks: np.ndarray,
    members: np.ndarray,
    counts: np.ndarray,
    first: np.ndarray,
    scores: np.ndarray,
    spreads: np.ndarray,
    scratch: np.ndarray,
    panels: np.ndarray,
    forced: np.ndarray,
    n_genes: int,
) -> None:
    candidates = np.empty(n_genes + 1, np.int32)
    tied = np.empty(panels.shape[2], np.int32)
    for draw in range(len(members)):
        if first[draw] == len(scores):
            continue
        for block in range(len(values)):
            score_by_t(values[block], members[draw], counts[draw], scores, spreads, block * WIDE)
            if len(ranks):
                score_by_rank_sum(ranks[block], members[draw], counts[draw], scores, block * WIDE)
        for size in range(first[draw], len(scores)):
            if len(spreads):
                moderate(scores[size], spreads[size], n_genes)
            for padding in range(n_genes, scores.shape[1]):
                scores[size, padding] = -1
            for gene in forced:
                scores[size, gene] = FORCED
            select_top(scores[size], panels[draw, size], scratch, candidates, tied)
