"""Scores a block of genes each time that a draw reaches one of its sizes."""

from typing import Any

import numpy as np

from empd_core.kernels import part, simd
from empd_core.kernels.simd import WIDE, full, item, load, store

_NO_SPREAD = 1e-20  # keeps a constant gene at 0, and ranks a clean step between classes first
MOST_IN_A_BYTE = 126


@part
def score_by_t(
    block: np.ndarray,
    members: np.ndarray,
    counts: np.ndarray,
    scores: np.ndarray,
    spreads: np.ndarray,
    column: int,
) -> None:
    """Writes (difference of means)² / (sum of squares), which orders genes as |t| does.

    If there are `spreads`, it writes the roots of the two apart, for `moderate`.
    """
    mean0 = mean1 = squares = full(0.0, WIDE)
    n0 = n1 = 0
    for size in range(len(counts)):
        mean0, squares = _add_samples(block, members[0], n0, counts[size, 0], mean0, squares)
        mean1, squares = _add_samples(block, members[1], n1, counts[size, 1], mean1, squares)
        n0, n1 = counts[size, 0], counts[size, 1]
        shift = mean1 - mean0
        if len(spreads):
            store(scores[size], column, max(shift, 0.0 - shift))
            store(spreads[size], column, simd.sqrt(max(squares, 0.0)))
        else:
            store(scores[size], column, shift * shift / (squares + _NO_SPREAD))


@part
def moderate(scores: np.ndarray, spreads: np.ndarray, n_genes: int) -> None:
    """Divides each gene's difference by its own spread plus the mean spread of all genes."""
    sums = full(0.0, WIDE)
    for column in range(0, len(scores), WIDE):
        sums = sums + load(spreads, column, WIDE)
    typical = simd.total(sums) / n_genes + _NO_SPREAD
    for column in range(0, len(scores), WIDE):
        store(scores, column, load(scores, column, WIDE) / (load(spreads, column, WIDE) + typical))


@part
def _add_samples(
    block: np.ndarray, order: np.ndarray, start: int, stop: int, mean: Any, squares: Any
) -> Any:
    """Welford's update, which is exact for a gene that is constant within the draw."""
    for k in range(start, stop):
        x = load(block, item(order, k) * WIDE, WIDE)
        deviation = x - mean
        mean = mean + deviation * (np.float32(1) / np.float32(k + 1))
        squares = squares + deviation * (x - mean)
    return mean, squares


@part
def score_by_rank_sum(
    block: np.ndarray, members: np.ndarray, counts: np.ndarray, scores: np.ndarray, column: int
) -> None:
    """Writes |pairs won - pairs lost| by the cases, plus a fraction that grows with |t|."""
    balance = full(0.0, WIDE)
    n0 = n1 = 0
    for size in range(len(counts)):
        for k in range(n1, counts[size, 1]):
            balance = balance + _net_wins(block, members[1, k], members[0], n0)
        n1 = counts[size, 1]
        for k in range(n0, counts[size, 0]):
            balance = balance - _net_wins(block, members[0, k], members[1], n1)
        n0 = counts[size, 0]
        by_t = load(scores[size], column, WIDE)
        tie_break = 0.9 * by_t / (by_t + 1 / (n0 + n1))
        store(scores[size], column, max(balance, 0.0 - balance) + tie_break)


@part
def _net_wins(block: np.ndarray, sample: int, others: np.ndarray, count: int) -> Any:
    """Clipped to within 1 of the sample's own, another's rank differs from it by just the sign."""
    rank = load(block, sample * WIDE, WIDE)
    below, beyond, wins = rank - 1, rank + 1, full(0.0, WIDE)
    for start in range(0, count, MOST_IN_A_BYTE):
        stop = min(start + MOST_IN_A_BYTE, count)
        net = rank * (stop - start)  # it may overflow, and then comes back
        for k in range(start, stop):
            net = net - min(max(load(block, item(others, k) * WIDE, WIDE), below), beyond)
        wins = wins + simd.to_float(net)
    return wins
