"""The measured trade-off of a time to an event."""

from dataclasses import dataclass

import numpy as np

from empd_core.checks import check_sizes
from empd_core.record import Record
from empd_core.result import BaseTradeoff
from empd_core.survival.endpoint import Survival
from empd_core.survival.metrics import KaplanMeier


@dataclass(frozen=True, eq=False)
class SurvivalTradeoff(BaseTradeoff):
    """Every design's held-out Harrell's C. Relative performance is taken on its lead over 0.5.

    Attributes
    ----------
    phase1_sizes, phase1_events : ndarray of shape (phase1,)
        Patients in all, and how many of them had the event.
    concordance : ndarray of shape (phase1, panel, repeat)
        Also called `accuracy`.
    risk_scores : ndarray of float16, shape (draw, phase1, panel, sample)
        The held-out log relative hazards of the first draws.
    folds : ndarray of shape (draw, sample)
        The fold that held each sample out.
    endpoint : Survival
    patients : ndarray of shape (sample,)
        Codes from 0.
    panel_sizes, reference, panels, record, baselines
        See `BaseTradeoff`.
    """

    phase1_sizes: np.ndarray
    panel_sizes: np.ndarray
    reference: np.ndarray
    panels: np.ndarray
    record: Record
    baselines: np.ndarray | None
    phase1_events: np.ndarray
    concordance: np.ndarray
    risk_scores: np.ndarray
    folds: np.ndarray
    endpoint: Survival
    patients: np.ndarray

    @property
    def accuracy(self) -> np.ndarray:
        return self.concordance

    @property
    def origin(self) -> float:
        return self.record.chance if self.baseline is None else self.baseline

    def risk_groups(self, patients: int, genes: int, n_groups: int = 2) -> np.ndarray:
        """(sample,): groups of about equal size, from 0 for the lowest held-out risk.

        They are those of one draw, the one of median C, since a study gets one panel. A patient is
        ranked among the others of the same fold.
        """
        from scipy.stats import rankdata

        row, column = self.place_of(patients, genes)
        draw = self.concordance[row, column, : len(self.folds)].argsort()[
            (len(self.folds) - 1) // 2
        ]
        sums = np.bincount(self.patients, self.risk_scores[draw, row, column])
        scores, folds = sums / np.bincount(self.patients), self.folds[draw, self._firsts]
        most = max(len(scores) // self.record.n_folds, 2)
        check_sizes(n_groups, "risk groups", 2, most, "a fold has no more patients")
        places = np.empty(len(scores))
        for held in folds == np.unique(folds)[:, None]:
            places[held] = (rankdata(scores[held]) - 0.5) / held.sum()
        return (places * n_groups).astype(int)[self.patients]

    def kaplan_meier(self, patients: int, genes: int, n_groups: int = 2) -> list[KaplanMeier]:
        """The curve of each of `risk_groups`, in which every patient counts once."""
        groups = self.risk_groups(patients, genes, n_groups)[self._firsts]
        members = (self._firsts[groups == group] for group in range(n_groups))
        return [self.endpoint.subset(rows).kaplan_meier() for rows in members]

    @property
    def _firsts(self) -> np.ndarray:
        return np.unique(self.patients, return_index=True)[1]
