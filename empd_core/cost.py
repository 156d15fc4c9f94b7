"""What a study costs with two phases, and with everyone profiled genome-wide."""

import math
from dataclasses import asdict, dataclass

import numpy as np

from empd_core.checks import DesignError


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

    def two_phase(
        self, phase1: np.ndarray, genes: np.ndarray, controls: int, cases: int
    ) -> np.ndarray:
        """Everyone is measured on the panel, the `phase1` patients per class included."""
        assays = (controls + cases) * (self.assay + self.assay_per_gene * genes)
        development = self.development + self.development_per_gene * genes
        return self._enrolment(controls, cases) + 2 * phase1 * self.profile + development + assays

    def genome_wide(self, controls: int, cases: int) -> float:
        return self._enrolment(controls, cases) + (controls + cases) * self.profile

    def _enrolment(self, controls: int, cases: int) -> float:
        """Patients are enrolled until the scarcer class is full."""
        enrolled = max(cases / self.prevalence, controls / (1 - self.prevalence))
        return self.patient * math.ceil(enrolled - 1e-9)


def cost_front(cost: np.ndarray, accuracy: np.ndarray) -> np.ndarray:
    """The designs that are more accurate than every cheaper one, as indices, cheapest first."""
    order = np.lexsort((-accuracy, cost))
    best_before = np.maximum.accumulate(np.r_[-np.inf, accuracy[order]])[:-1]
    return order[accuracy[order] > best_before]
