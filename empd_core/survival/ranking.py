"""Ranks genes by the score test of a Cox model, with Efron's rule for tied times."""

from collections.abc import Sequence

import numpy as np

from empd_core.covariates import COVARIATE_PENALTY
from empd_core.kernels import kernel, simd
from empd_core.kernels.simd import WIDE, full, item, load, store
from empd_core.ranking import Statistic, in_blocks
from empd_core.regression import LOST_TO_ROUNDING, RegressionRanker
from empd_core.survival.cox import RiskSets, clinical_hazards, information_contrasts


class CoxRanker(RegressionRanker):
    """A gene's effect is its score, and its spread the root of its information.

    With covariates, both are taken at the draw's own model of the covariates, and the information
    is what the gene does not share with them.
    """

    def __init__(
        self,
        X: np.ndarray,
        standardised: np.ndarray,
        statistic: Statistic,
        forced: Sequence[int],
        covariates: np.ndarray | None,
        time: np.ndarray,
        event: np.ndarray,
    ) -> None:
        super().__init__(X, standardised, statistic, forced, covariates)
        self._values = in_blocks(self._values, np.float32)
        self._time, self._event = time, event

    def effects(self, members: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores, information = simd.aligned_zeros(2, len(counts), 1, len(self._values) * WIDE)
        sums = simd.aligned_zeros(members.shape[1] + 1, WIDE)
        for size, taken in enumerate(counts):
            drawn = members[np.arange(members.shape[1]) < taken[:, None]]
            sets = RiskSets.of(self._time, self._event, drawn)
            hazards = clinical_hazards(sets, self._covariates)
            shared: np.ndarray = np.empty((0, len(drawn)))
            if self._covariates is not None:
                columns = self._covariates[sets.rows]
                shared = information_contrasts(sets, hazards, columns)
                own = shared @ columns + COVARIATE_PENALTY * np.eye(len(shared))
                shared = np.linalg.solve(np.linalg.cholesky(own), shared)
            figures = (sets.event, *hazards, shared)
            _score_genes(
                self._values,
                sets,
                *(each.astype(np.float32, order="C") for each in figures),
                sums,
                scores[size, 0],
                information[size, 0],
            )
        return np.abs(scores[..., : self.n_genes]), np.sqrt(information[..., : self.n_genes])


@kernel
def _score_genes(
    blocks: np.ndarray,
    sets: RiskSets,
    event: np.ndarray,
    relative: np.ndarray,
    expected: np.ndarray,
    with_ties: np.ndarray,
    without_ties: np.ndarray,
    shared: np.ndarray,
    sums: np.ndarray,
    scores: np.ndarray,
    information: np.ndarray,
) -> None:
    rows = sets.rows
    for index in range(len(blocks)):
        block = blocks[index]
        origin = load(block, rows[0] * WIDE, WIDE)  # a gene that is constant in the draw gives 0
        score = squares = total = explained = full(0.0, WIDE)
        for k in range(len(rows)):
            x = load(block, item(rows, k) * WIDE, WIDE) - origin
            score = score + x * (item(event, k) - item(expected, k))
            squares = squares + x * x * item(expected, k)
            total = total + x * item(relative, k)
            store(sums, (k + 1) * WIDE, total)
        for k in range(len(with_ties)):
            mean = load(sums, item(sets.with_ties, k) * WIDE, WIDE) * item(with_ties, k)
            mean = mean + load(sums, item(sets.without_ties, k) * WIDE, WIDE) * item(
                without_ties, k
            )
            explained = explained + mean * mean
        for covariate in range(len(shared)):
            part = full(0.0, WIDE)
            for k in range(len(rows)):
                x = load(block, item(rows, k) * WIDE, WIDE) - origin
                part = part + x * item(shared, covariate * len(rows) + k)
            explained = explained + part * part
        store(scores, index * WIDE, score)
        store(information, index * WIDE, max(squares - explained, squares * LOST_TO_ROUNDING))
