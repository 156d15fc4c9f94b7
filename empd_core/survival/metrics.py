"""How well risk scores order the times to an event, and how many patients remain without it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from empd_core.kernels import kernel


def comparable_pairs(time: np.ndarray, event: np.ndarray) -> np.ndarray:
    """(2, pairs): a sample, and one that is known to have lasted longer without the event."""
    outlasts = (time[:, None] < time) | ((time[:, None] == time) & ~event)
    return np.array(np.nonzero(event[:, None] & outlasts))


def concordance(
    scores: np.ndarray,
    time: np.ndarray,
    event: np.ndarray,
    folds: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """Harrell's C of risk scores whose last axis is the samples. Equal scores count half.

    Only samples of one of the `folds`, masks of shape (folds, samples), are compared: each fold has
    its own model, whose level goes against the outcomes that it lacks.
    """
    by_fold = [np.arange(len(time))] if folds is None else map(np.flatnonzero, folds)
    pairs = np.hstack([rows[comparable_pairs(time[rows], event[rows])] for rows in by_fold])
    shares = np.ones(pairs.shape[1]) if weights is None else weights[pairs].prod(axis=0)
    columns = np.array(scores.reshape(-1, len(time)).T, float, order="C")
    lead = _net_wins(columns, np.ascontiguousarray(pairs), shares) / (shares.sum() or 1)
    return (0.5 + lead / 2).reshape(scores.shape[:-1])


@kernel
def _net_wins(columns: np.ndarray, pairs: np.ndarray, shares: np.ndarray) -> np.ndarray:
    wins = np.zeros(columns.shape[1])
    for pair, share in enumerate(shares):
        earlier, later = columns[pairs[0, pair]], columns[pairs[1, pair]]
        for column in range(len(wins)):
            wins[column] += share * np.sign(earlier[column] - later[column])
    return wins


@dataclass(frozen=True, eq=False)
class KaplanMeier:
    """The share of a group that remains without the event.

    Attributes
    ----------
    times : ndarray of shape (n_times,)
        Each distinct time of an event or a last contact.
    at_risk, events, censored : ndarray of shape (n_times,)
        The patients still followed just before each time, and those who leave at it.
    """

    times: np.ndarray
    at_risk: np.ndarray
    events: np.ndarray
    censored: np.ndarray

    @classmethod
    def of(cls, time: np.ndarray, event: np.ndarray) -> "KaplanMeier":
        times, place, leaving = np.unique(time, return_inverse=True, return_counts=True)
        events = np.bincount(place[event], minlength=len(times))
        return cls(times, leaving[::-1].cumsum()[::-1], events, leaving - events)

    @property
    def survival(self) -> np.ndarray:
        """Just after each of `times`."""
        return np.cumprod(1 - self.events / self.at_risk)

    def survival_at(self, times: ArrayLike) -> np.ndarray:
        """NaN after the last contact, unless everyone has had the event."""
        steps = np.r_[1, self.survival][self.times.searchsorted(times, side="right")]
        return np.where((self.at_risk_at(times) == 0) & (steps > 0), np.nan, steps)

    def at_risk_at(self, times: ArrayLike) -> np.ndarray:
        return np.r_[self.at_risk, 0][self.times.searchsorted(times)]
