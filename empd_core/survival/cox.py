"""The ridge Cox model: one fit for a locked model, and every fold's for the engine.

The weights of m standardised genes maximise the partial log-likelihood, with Efron's rule for
tied times, less 3m / 2 x the sum of their squares. Both fits use one solver, conjugate gradients,
whose steps cost samples x genes. Each nested panel starts from the answer of the one before.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from empd_core.checks import DesignError
from empd_core.covariates import COVARIATE_PENALTY
from empd_core.folds import Repeat
from empd_core.kernels import kernel

PENALTY_A_GENE = 3.0
# The length of the gradient, in about the weights' standard errors.
_TOLERANCE, _FOLD_TOLERANCE = 1e-7, 1e-3
_MOST_STEPS = 2000
_LOWEST_SCORE = -300.0  # below the highest, so that no risk set's weight is 0


class RiskSets(NamedTuple):
    """Who is at risk at each event. Samples are taken latest first, so each set is a prefix.

    Of d tied events, Efron's rule takes the l-th to have lost a share l / d of all d. Its set is a
    mixture of two prefixes: the one with the tied events, and the one without.
    """

    rows: np.ndarray  # the samples, latest first; at one time, the censored first
    event: np.ndarray  # in that order
    with_ties: np.ndarray  # by event, as are the next two
    without_ties: np.ndarray
    lost: np.ndarray

    @classmethod
    def of(cls, time: np.ndarray, event: np.ndarray, rows: np.ndarray | None = None) -> "RiskSets":
        rows = np.arange(len(time)) if rows is None else rows
        rows = rows[np.lexsort((event[rows], -time[rows]))]
        places = np.flatnonzero(event[rows])
        keys = -time[rows[places]]
        start = places[keys.searchsorted(keys)]
        stop = places[keys.searchsorted(keys, side="right") - 1] + 1
        return cls(rows, event[rows].astype(float), stop, start, (places - start) / (stop - start))


class Hazards(NamedTuple):
    """What a model's scores make of the risk sets."""

    relative: np.ndarray  # by sample, in the order of the sets
    expected: np.ndarray  # events, likewise
    with_ties: np.ndarray  # by event: what turns that prefix's weighted sum into a mean
    without_ties: np.ndarray


@dataclass(frozen=True, eq=False)
class CoxModel:
    """A risk score, with Breslow's estimate of the hazard at a score of 0.

    Attributes
    ----------
    weights : ndarray of shape (n_columns,)
        Log hazard ratios.
    times, cumulative_hazard : ndarray of shape (n_times,)
        At each distinct time of an event or a last contact.
    """

    weights: np.ndarray
    times: np.ndarray
    cumulative_hazard: np.ndarray

    def scores(self, standardised: np.ndarray) -> np.ndarray:
        """Higher for an earlier event."""
        return standardised @ self.weights

    def risk(self, standardised: np.ndarray, horizon: float) -> np.ndarray:
        """Each sample's probability of the event by the time `horizon`."""
        if not 0 <= horizon <= self.times[-1]:
            raise DesignError(
                f"The horizon must lie between 0 and the longest follow-up, {self.times[-1]:g}, "
                f"not at {horizon:g}."
            )
        hazard = np.r_[0, self.cumulative_hazard][self.times.searchsorted(horizon, side="right")]
        return -np.expm1(-hazard * np.exp(self.scores(standardised)))


def fit_cox(
    standardised: np.ndarray, time: np.ndarray, event: np.ndarray, n_covariates: int = 0
) -> CoxModel:
    sets, penalties = RiskSets.of(time, event), _penalties(standardised.shape[1], n_covariates)
    weights = fit_weights(standardised[sets.rows], sets, penalties)
    times, place = np.unique(time, return_inverse=True)
    at_risk = np.bincount(place, np.exp(standardised @ weights))[::-1].cumsum()[::-1]
    return CoxModel(weights, times, (np.bincount(place, event) / at_risk).cumsum())


def fit_weights(columns: np.ndarray, sets: RiskSets, penalties: np.ndarray) -> np.ndarray:
    """`columns` is (samples in the order of the sets, columns)."""
    weights = np.zeros(len(penalties))
    _solve(*_both_layouts(columns), sets, penalties, weights, _TOLERANCE)
    return weights


def clinical_hazards(sets: RiskSets, covariates: np.ndarray | None) -> Hazards:
    """Those of a model without genes. `covariates` has a row for every sample of the cohort."""
    if covariates is None:
        return _hazards(np.zeros(len(sets.rows)), sets)
    columns = covariates[sets.rows]
    penalties = np.full(columns.shape[1], COVARIATE_PENALTY)
    return _hazards(columns @ fit_weights(columns, sets, penalties), sets)


def information_contrasts(sets: RiskSets, hazards: Hazards, columns: np.ndarray) -> np.ndarray:
    """(columns, samples). Times a gene, each gives the information that it shares with a column."""
    return np.array([_curvature(np.array(each, float), sets, hazards) for each in columns.T])


class Cox:
    name, is_compiled = "ridge Cox model", True

    def __init__(
        self, standardised: np.ndarray, time: np.ndarray, event: np.ndarray, n_covariates: int = 0
    ) -> None:
        self._genes = np.ascontiguousarray(standardised.T)
        self._time, self._event, self._n_covariates = time, event, n_covariates

    def held_out_scores(
        self, repeat: Repeat, panels: np.ndarray, panel_sizes: np.ndarray
    ) -> np.ndarray:
        """Log relative hazards (sizes, panel sizes, samples); 0 for a sample that no fold tests."""
        scores = np.zeros((panels.shape[1], len(panel_sizes), len(repeat.y)), np.float32)
        penalties = np.zeros((len(panel_sizes), panels.shape[2]))
        for row, m in zip(penalties, panel_sizes, strict=True):
            row[:m] = _penalties(m, self._n_covariates)
        for fold, (test, trains) in enumerate(zip(repeat.test, repeat.weights, strict=True)):
            sets = RiskSets.of(self._time, self._event, np.flatnonzero(trains))
            for size in range(len(scores)):
                genes = self._genes[panels[fold if repeat.first_own[fold] <= size else -1, size]]
                layouts = _both_layouts(genes[:, sets.rows].T)
                weights = _solve_nested(*layouts, sets, penalties, panel_sizes)
                scores[size][:, test] = weights @ genes[:, test]
        return scores


def _penalties(n_columns: int, n_covariates: int) -> np.ndarray:
    n_genes = n_columns - n_covariates
    return np.repeat([COVARIATE_PENALTY, PENALTY_A_GENE * n_genes], [n_covariates, n_genes])


def _both_layouts(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Then both of a step's products are sums of rows, which the compiler vectorises."""
    return np.array(columns, float, order="C"), np.array(columns.T, float, order="C")


@kernel
def _solve_nested(
    by_sample: np.ndarray,
    by_gene: np.ndarray,
    sets: RiskSets,
    penalties: np.ndarray,
    panel_sizes: np.ndarray,
) -> np.ndarray:
    weights, answers = np.zeros(len(by_gene)), np.zeros(penalties.shape)
    for index, m in enumerate(panel_sizes):
        _solve(by_sample, by_gene, sets, penalties[index], weights[:m], _FOLD_TOLERANCE)
        for gene in range(m):
            answers[index, gene] = weights[gene]
    return answers


@kernel
def _solve(
    by_sample: np.ndarray,
    by_gene: np.ndarray,
    sets: RiskSets,
    penalties: np.ndarray,
    weights: np.ndarray,
    tolerance: float,
) -> None:
    """Moves the `weights` of the first genes to their best, by Polak and Ribière's directions."""
    m, n = len(weights), len(by_sample)
    scores = _sum_of_rows(by_gene, weights, n)
    direction, before, length_before = np.zeros(m), np.zeros(m), np.inf
    for _ in range(_MOST_STEPS):
        hazards = _hazards(scores, sets)
        gradient = _sum_of_rows(by_sample, sets.event - hazards.expected, m)
        length = overlap = along = 0.0
        for gene in range(m):
            gradient[gene] -= penalties[gene] * weights[gene]
            scaled = gradient[gene] / (penalties[gene] + len(sets.lost))
            length += scaled * gradient[gene]
            overlap += scaled * before[gene]
            along += gradient[gene] * direction[gene]
        if length <= tolerance**2:
            return
        kept = max((length - overlap) / length_before, 0.0)
        if kept * along < -length / 2:  # the old direction would cancel the ascent
            kept = 0.0
        before, length_before, curvature = gradient, length, 0.0
        for gene in range(m):
            scaled = gradient[gene] / (penalties[gene] + len(sets.lost))
            direction[gene] = scaled + kept * direction[gene]
            curvature += penalties[gene] * direction[gene] ** 2
        change = _sum_of_rows(by_gene, direction, n)
        bent, lowest, highest = _curvature(change, sets, hazards), np.inf, -np.inf
        for sample in range(n):
            curvature += change[sample] * bent[sample]
            lowest, highest = min(lowest, change[sample]), max(highest, change[sample])
        # Newton's step, cut so that it gains even if the curvature grows as fast as it can.
        step, reach = (length + kept * along) / curvature, highest - lowest + 1e-12
        step = np.log1p(step * reach) / reach
        for gene in range(m):
            weights[gene] += step * direction[gene]
        for sample in range(n):
            scores[sample] += step * change[sample]


@kernel
def _sum_of_rows(rows: np.ndarray, factors: np.ndarray, width: int) -> np.ndarray:
    total = np.zeros(width)
    for row in range(len(factors)):
        values, factor = rows[row], factors[row]
        for column in range(width):
            total[column] += factor * values[column]
    return total


@kernel
def _hazards(scores: np.ndarray, sets: RiskSets) -> Hazards:
    relative, sums, highest = np.empty(len(scores)), np.zeros(len(scores) + 1), scores.max()
    for sample in range(len(scores)):
        relative[sample] = np.exp(max(scores[sample] - highest, _LOWEST_SCORE))
        sums[sample + 1] = sums[sample] + relative[sample]
    with_ties, without_ties = np.empty(len(sets.lost)), np.empty(len(sets.lost))
    for event, lost in enumerate(sets.lost):
        at_risk = (1 - lost) * sums[sets.with_ties[event]] + lost * sums[sets.without_ties[event]]
        with_ties[event], without_ties[event] = (1 - lost) / at_risk, lost / at_risk
    return Hazards(
        relative, _shared_out(with_ties, without_ties, sets, relative), with_ties, without_ties
    )


@kernel
def _curvature(change: np.ndarray, sets: RiskSets, hazards: Hazards) -> np.ndarray:
    """The second derivative of minus the log-likelihood by the scores, times a `change` in them."""
    sums = np.zeros(len(change) + 1)
    for sample in range(len(change)):
        sums[sample + 1] = sums[sample] + hazards.relative[sample] * change[sample]
    with_ties, without_ties = np.empty(len(sets.lost)), np.empty(len(sets.lost))
    for event in range(len(sets.lost)):
        first, second = hazards.with_ties[event], hazards.without_ties[event]
        mean = first * sums[sets.with_ties[event]] + second * sums[sets.without_ties[event]]
        with_ties[event], without_ties[event] = first * mean, second * mean
    bent = _shared_out(with_ties, without_ties, sets, hazards.relative)
    for sample in range(len(change)):
        bent[sample] = hazards.expected[sample] * change[sample] - bent[sample]
    return bent


@kernel
def _shared_out(
    with_ties: np.ndarray, without_ties: np.ndarray, sets: RiskSets, relative: np.ndarray
) -> np.ndarray:
    """Each sample's relative hazard, times the sum of the figures of the prefixes that hold it."""
    ends, shares, total = np.zeros(len(relative) + 1), np.empty(len(relative)), 0.0
    for event in range(len(with_ties)):
        ends[sets.with_ties[event]] += with_ties[event]
        ends[sets.without_ties[event]] += without_ties[event]
    for sample in range(len(relative) - 1, -1, -1):
        total += ends[sample + 1]
        shares[sample] = total * relative[sample]
    return shares
