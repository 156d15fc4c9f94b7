"""What a study costs with two phases, and with everyone profiled genome-wide."""

import math
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import ArrayLike

from empd_core.checks import DesignError

Quantities = dict[str, int | np.ndarray]  # how many are bought, by the name of their price


@dataclass(frozen=True)
class Prices:
    """In any one currency. The defaults are placeholders, not quotes.

    Parameters
    ----------
    profile : float
        One genome-wide profile.
    assay, assay_per_gene : float
        One panel assay: its fixed part, and each gene on it.
    development, development_per_gene : float
        Developing the assay, which is paid once.
    patient : float
        Enrolling one, whether or not the study needs more of that class.
    prevalence : float
        The share of cases among those enrolled.
    gene_limit : int
        The most genes that the platform carries, reference genes included.
    """

    profile: float = 400.0
    assay: float = 20.0
    assay_per_gene: float = 1.5
    development: float = 2000.0
    development_per_gene: float = 50.0
    patient: float = 300.0
    prevalence: float = 0.5
    gene_limit: int = 800

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if not 0 <= value < np.inf:
                raise DesignError(f"The {name.replace('_', ' ')} must be 0 or more, not {value}.")
        if not 0 < self.prevalence < 1:
            raise DesignError(
                f"Give the prevalence as a share between 0 and 1, not {self.prevalence:g}."
            )

    def total(self, quantities: Quantities) -> np.ndarray:
        return np.asarray(sum(getattr(self, name) * bought for name, bought in quantities.items()))


@dataclass(frozen=True)
class Recruitment:
    """The patients of a study, and so what it has to buy.

    Parameters
    ----------
    size : tuple of int
        The controls and the cases in all.
    prevalence : float
        The share of cases among those enrolled.
    profiled : tuple of int
        Those among them who are already enrolled and profiled genome-wide.
    profiled_pairs : int
        The patients already profiled who gave a sample of each class.
    paired : bool
        Whether every further patient gives a sample of each class.
    """

    size: tuple[int, ...]
    prevalence: float = 0.5
    profiled: tuple[int, ...] = (0, 0)
    profiled_pairs: int = 0
    paired: bool = False

    @property
    def lacking(self) -> tuple[int, ...]:
        return tuple(np.subtract(self.size, self.profiled).tolist())

    @property
    def already_enrolled(self) -> int:
        return sum(self.profiled) - self.profiled_pairs

    @property
    def to_enrol(self) -> int:
        """Patients come as the prevalence sends them, until the last class is full."""
        shares = 1 if self.paired else np.array([1 - self.prevalence, self.prevalence])
        return round_up(np.divide(self.lacking, shares).max())

    def discovery(self, per_class: ArrayLike) -> np.ndarray:
        """Who is profiled, by class on a last axis: all who already are, and no more than exist."""
        return np.clip(np.asarray(per_class)[..., None], self.profiled, self.size)

    def two_phase(self, per_class: ArrayLike, genes: ArrayLike) -> Quantities:
        """Everyone is measured on the panel, those of discovery included."""
        samples, genes = sum(self.size), np.asarray(genes)
        return self.genome_wide() | {
            "profile": self.discovery(per_class).sum(axis=-1),
            "assay": samples,
            "assay_per_gene": samples * genes,
            "development": 1,
            "development_per_gene": genes,
        }

    def genome_wide(self) -> Quantities:
        return {"patient": self.already_enrolled + self.to_enrol, "profile": sum(self.size)}

    def spent(self) -> Quantities:
        """What both of those hold that has been bought already."""
        return {"patient": self.already_enrolled, "profile": sum(self.profiled)}


def round_up(patients: float) -> int:
    """45 / 0.15 is 300, whatever the last binary digit says."""
    return math.ceil(patients - 1e-9)


def cost_front(cost: np.ndarray, accuracy: np.ndarray) -> np.ndarray:
    """The designs that are more accurate than every cheaper one, as indices, cheapest first."""
    order = np.lexsort((-accuracy, cost))
    best_before = np.maximum.accumulate(np.r_[-np.inf, accuracy[order]])[:-1]
    return order[accuracy[order] > best_before]
