"""The measured trade-off."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from empd_core import metrics
from empd_core.checks import DesignError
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


class BaseTradeoff(ABC):
    """What is measured for every endpoint. Each result declares these as fields of its own.

    Attributes
    ----------
    phase1_sizes, panel_sizes : ndarray of shape (phase1,) and (panel,)
    reference : ndarray of shape (panel,)
        The accuracy with genes chosen on all training samples.
    panels : ndarray of shape (phase1, repeat, largest panel)
        Each draw's genes, best first.
    record : Record
    baselines : ndarray of shape (repeat,), if there are covariates
        Their accuracy alone, on each repeat's folds.
    """

    phase1_sizes: np.ndarray
    panel_sizes: np.ndarray
    reference: np.ndarray
    panels: np.ndarray
    record: Record

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    @property
    @abstractmethod
    def accuracy(self) -> np.ndarray:
        """(phase1, panel, repeat)"""

    @property
    def median(self) -> np.ndarray:
        """(phase1, panel): the accuracy of the median Phase 1."""
        return np.median(self.accuracy, axis=2)

    @property
    def baseline(self) -> float | None:
        """The mean accuracy of the covariates alone; None if there are none."""
        return None if self._baselines is None else self._baselines.mean()

    @property
    def gain(self) -> np.ndarray:
        """(phase1, panel, repeat): the accuracy, less the covariates' alone on the same folds."""
        if self._baselines is None:
            raise DesignError("A gain is measured over covariates, but none were given.")
        return self.accuracy - self._baselines

    @property
    def _baselines(self) -> np.ndarray | None:
        return vars(self).get("baselines")

    @property
    def origin(self) -> float:
        """The accuracy from which relative performance is counted."""
        return self.baseline or 0.0

    @property
    def relative(self) -> np.ndarray:
        """(phase1, panel): the median's lead over `origin`, as a share of the reference's.

        It is NaN where the reference has no lead.
        """
        lead = self.reference - self.origin
        return (self.median - self.origin) / np.where(lead > 0, lead, np.nan)

    def assurance(self, target: float | Target = 0.95, *, absolute: bool = False) -> np.ndarray:
        """(phase1, panel): the share of Phase-1 draws that reach the target."""
        return self._reaches(Target.of(target, absolute)).mean(axis=2)

    def _reaches(self, target: Target) -> np.ndarray:
        """(phase1, panel, draw)"""
        if target.is_clinical:
            raise target.unsuited()
        if target.metric == "gain":
            return self.gain >= target.level - _ROUNDING
        origin = self.origin if target.is_relative else 0.0
        lead = self.reference[:, None] - origin
        # No share of a lead is reached where the reference has none.
        return (self.accuracy >= origin + target.accuracy(lead) - _ROUNDING) & (
            (lead > 0) | (origin == 0)
        )

    def frontier(self, target: float | Target = 0.95, assurance: float = 0.5) -> Frontier:
        """The smallest designs that reach `target` in at least `assurance` of the draws."""
        grid = (self.phase1_sizes, self.panel_sizes, self.reference, self.assurance(target))
        without_genes = max(self.record.chance, self.origin)
        return find_frontier(*grid, Target.of(target).level, assurance, without_genes)

    def place_of(self, patients: int, genes: int) -> tuple[int, int]:
        """That design's row and column."""
        sizes, lengths = self.phase1_sizes.tolist(), self.panel_sizes.tolist()
        if patients not in sizes or genes not in lengths:
            raise DesignError(
                f"No design of {patients} patients and {genes} genes was measured. Choose patients "
                f"from {sizes} and genes from {lengths}."
            )
        return sizes.index(patients), lengths.index(genes)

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


@dataclass(frozen=True, eq=False)
class Tradeoff(BaseTradeoff):
    """Every design's held-out performance for two classes, for each draw of Phase 1.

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

    @property
    def accuracy(self) -> np.ndarray:
        """(phase1, panel, repeat)"""
        return (self.sensitivity + self.specificity) / 2

    def _reaches(self, target: Target) -> np.ndarray:
        if target.is_clinical:
            return getattr(self.rates(target.point), target.metric) >= target.level - _ROUNDING
        return super()._reaches(target)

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
        row, column = self.place_of(patients, genes)
        if self.held_out is None:
            return binormal_roc(self.median[row, column])
        return metrics.mean_roc(self.held_out.scores[:, row, column], self.held_out.cohort)


@dataclass(frozen=True, eq=False, kw_only=True)
class AdjustedTradeoff(Tradeoff):
    """The `Tradeoff` of panels beside covariates, with the `baselines` of the covariates alone."""

    baselines: np.ndarray


def require_plain(measured: BaseTradeoff | None, what: str) -> None:
    """For rules that were fitted on studies of two classes without covariates."""
    if measured is not None and type(measured) is not Tradeoff:
        raise DesignError(
            f"{what} serves two classes without covariates, and this trade-off is of another kind."
        )


@dataclass(frozen=True, eq=False)
class MulticlassTradeoff(BaseTradeoff):
    """Every design's held-out performance for three or more classes.

    Attributes
    ----------
    phase1_sizes : ndarray of shape (phase1,)
        Patients per class.
    classes : tuple of str
    confusion : ndarray of shape (true class, class called, phase1, panel, repeat)
        Shares of the true class.
    calls : ndarray of shape (draw, phase1, panel, sample)
        The held-out calls of the first draws, as indices into `classes`.
    folds : ndarray of shape (draw, sample)
        The fold that held each sample out.
    panel_sizes, reference, panels, record, baselines
        See `BaseTradeoff`.
    """

    phase1_sizes: np.ndarray
    panel_sizes: np.ndarray
    reference: np.ndarray
    panels: np.ndarray
    record: Record
    baselines: np.ndarray | None
    classes: tuple[str, ...]
    confusion: np.ndarray
    calls: np.ndarray
    folds: np.ndarray

    @property
    def sensitivity(self) -> np.ndarray:
        """(class, phase1, panel, repeat)"""
        return np.einsum("ii...->i...", self.confusion)

    @property
    def accuracy(self) -> np.ndarray:
        return self.sensitivity.mean(axis=0)

    @property
    def worst_class(self) -> np.ndarray:
        """(phase1, panel, repeat): the lowest of the classes' sensitivities."""
        return self.sensitivity.min(axis=0)

    def confusion_matrix(self, patients: int, genes: int) -> np.ndarray:
        """(true class, class called): that design's mean over the draws. Rows sum to 1."""
        return self.confusion[:, :, *self.place_of(patients, genes)].mean(axis=2)

    def _reaches(self, target: Target) -> np.ndarray:
        if target.metric == "worst-class sensitivity":
            return self.worst_class >= target.level - _ROUNDING
        return super()._reaches(target)
