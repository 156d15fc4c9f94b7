"""The measured trade-off."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from empd_core import metrics
from empd_core.frontier import Frontier, Target, find_frontier
from empd_core.patients import Patients
from empd_core.record import Record
from empd_core.threshold import (
    OperatingPoint,
    Rates,
    binormal_rates,
    binormal_roc,
    fold_thresholds,
)

_ROUNDING = 1e-9
_SCORES_KEPT, _FEWEST_DRAWS_KEPT = 1_000_000, 20


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    """The scores of the first draws, from which any threshold's rates follow without a new run.

    Attributes
    ----------
    scores : ndarray of float16, shape (draw, phase1, panel, sample)
    folds : ndarray of shape (draw, sample)
        The fold that held each sample out.
    classes, patients : ndarray of shape (sample,)
        Codes from 0.
    """

    scores: np.ndarray
    folds: np.ndarray
    classes: np.ndarray
    patients: np.ndarray

    @staticmethod
    def has_room(draws: int, scores: np.ndarray) -> bool:
        """Whether one more draw's `scores` are kept beside so many draws."""
        return draws < max(_FEWEST_DRAWS_KEPT, _SCORES_KEPT // scores.size)

    @classmethod
    def of(cls, draws: list[tuple[np.ndarray, np.ndarray]], patients: Patients) -> "HeldOutScores":
        """From each draw's scores, and its test masks (folds, samples)."""
        largest = np.finfo(np.float16).max
        scores = np.stack([each.clip(-largest, largest).astype(np.float16) for each, _ in draws])
        folds = np.stack([test.argmax(axis=0) for _, test in draws]).astype(np.int32)
        return cls(scores, folds, patients.y, patients.patient)

    @property
    def cohort(self) -> Patients:
        return Patients(self.classes, self.patients)

    def rates(self, point: OperatingPoint | None) -> Rates:
        cohort = self.cohort
        draws = zip(self.scores, self.folds, strict=True)
        calls = [scores > fold_thresholds(scores, cohort, point, folds) for scores, folds in draws]
        return metrics.rates(np.stack(calls, axis=2), cohort)


@dataclass(frozen=True, eq=False)
class Tradeoff:
    """Every design's held-out performance, for each draw of Phase 1.

    Accuracy is balanced: the mean of sensitivity and specificity.

    Attributes
    ----------
    phase1_sizes : ndarray of shape (phase1,)
        Patients per class.
    panel_sizes : ndarray of shape (panel,)
        Genes.
    sensitivity, specificity, auc : ndarray of shape (phase1, panel, repeat)
    reference : ndarray of shape (panel,)
        The accuracy with genes chosen on all training samples.
    panels : ndarray of shape (phase1, repeat, largest panel)
        Each draw's genes, best first.
    record : Record
        The settings, seed, input digest and package versions.
    held_out : HeldOutScores or None
        None in a study of format version 1 or 2, whose rates at another threshold are those of the
        binormal model.
    """

    phase1_sizes: np.ndarray
    panel_sizes: np.ndarray
    sensitivity: np.ndarray
    specificity: np.ndarray
    auc: np.ndarray
    reference: np.ndarray
    panels: np.ndarray
    record: Record
    held_out: HeldOutScores | None = None

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    @property
    def accuracy(self) -> np.ndarray:
        """(phase1, panel, repeat)"""
        return (self.sensitivity + self.specificity) / 2

    @property
    def median(self) -> np.ndarray:
        """(phase1, panel): the accuracy of the median Phase 1."""
        return np.median(self.accuracy, axis=2)

    @property
    def relative(self) -> np.ndarray:
        """(phase1, panel): median accuracy / reference; NaN where the reference is 0."""
        return self.median / np.where(self.reference > 0, self.reference, np.nan)

    def assurance(self, target: float | Target = 0.95, *, absolute: bool = False) -> np.ndarray:
        """(phase1, panel): the share of Phase-1 draws that reach the target."""
        target = Target.of(target, absolute)
        if target.is_clinical:
            reached = getattr(self.rates(target.point), target.metric)
            return (reached >= target.level - _ROUNDING).mean(axis=2)
        level = target.accuracy(self.reference)[:, None]
        return (self.accuracy >= level - _ROUNDING).mean(axis=2)

    def rates(self, point: OperatingPoint | None = None) -> Rates:
        """Sensitivity and specificity, each (phase1, panel, draw), at a threshold set for `point`.

        Each patient's threshold is chosen without that patient's fold. There may be fewer draws
        than repeats.
        """
        if self.held_out is None:
            if point is None:
                return Rates(self.sensitivity, self.specificity)
            return Rates(*binormal_rates(self.accuracy, point, self.record.patients)[:2])
        if point not in self._rates:
            self._rates[point] = self.held_out.rates(point)
        return self._rates[point]

    @cached_property
    def _rates(self) -> dict[OperatingPoint | None, Rates]:
        return {}

    def roc(self, patients: int, genes: int) -> np.ndarray:
        """That design's mean sensitivity at each false-positive rate of `threshold.ROC_GRID`."""
        row = self.phase1_sizes.tolist().index(patients)
        column = self.panel_sizes.tolist().index(genes)
        if self.held_out is None:
            return binormal_roc(self.median[row, column])
        return metrics.mean_roc(self.held_out.scores[:, row, column], self.held_out.cohort)

    def frontier(self, target: float = 0.95, assurance: float = 0.5) -> Frontier:
        """The smallest designs that reach `target` in at least `assurance` of the draws."""
        grid = (self.phase1_sizes, self.panel_sizes, self.reference)
        return find_frontier(*grid, self.assurance(target), target, assurance, self.record.chance)

    def selection_frequency(self, patients: int, genes: int) -> np.ndarray:
        """(all genes,): the share of that design's panels that hold each gene."""
        panels = self.panels[self.phase1_sizes.tolist().index(patients), :, :genes]
        return np.bincount(panels.ravel(), minlength=self.record.n_genes) / len(panels)

    @cached_property
    def overlap(self) -> np.ndarray:
        """(phase1, panel): the mean share of genes that two repeats' panels have in common."""
        repeats = self.record.repeats
        overlap = np.full((len(self.phase1_sizes), len(self.panel_sizes)), np.nan)
        for row, column in np.ndindex(overlap.shape if repeats > 1 else 0):
            genes = self.panel_sizes[column]
            share = self.selection_frequency(self.phase1_sizes[row], genes)
            overlap[row, column] = (share * (share * repeats - 1)).sum() / (repeats - 1) / genes
        return overlap
