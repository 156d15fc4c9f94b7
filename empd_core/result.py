"""The measured trade-off."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from empd_core.frontier import Frontier, Target, find_frontier
from empd_core.record import Record

_ROUNDING = 1e-9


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
    """

    phase1_sizes: np.ndarray
    panel_sizes: np.ndarray
    sensitivity: np.ndarray
    specificity: np.ndarray
    auc: np.ndarray
    reference: np.ndarray
    panels: np.ndarray
    record: Record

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
        """(phase1, panel): the share of Phase-1 draws that reach the target accuracy."""
        level = Target.of(target, absolute).accuracy(self.reference)[:, None]
        return (self.accuracy >= level - _ROUNDING).mean(axis=2)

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
