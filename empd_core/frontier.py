"""Targets, and the smallest designs that reach one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from empd_core.checks import DesignError
from empd_core.threshold import OperatingPoint, binormal_accuracy

# Any Phase 1 reaches 95% of a panel that is itself near chance. So a panel size counts only if
# its reference keeps this share of the best reference's lead over chance.
_LEAD_KEPT = 2 / 3

Metric = Literal[
    "relative accuracy",
    "balanced accuracy",
    "sensitivity",
    "specificity",
    "worst-class sensitivity",
    "gain",
]


@dataclass(frozen=True)
class Target:
    """A metric of held-out scores, and the level that it must reach.

    Parameters
    ----------
    level : float
        A share, such as 0.95.
    metric : str
        "relative accuracy", "balanced accuracy", "sensitivity" or "specificity"; for three or more
        classes also "worst-class sensitivity"; and beside covariates the "gain" in accuracy.
        Relative accuracy is a share of the reference: the balanced accuracy of a panel of the
        same size that was chosen on all training samples.
    point : OperatingPoint, optional
        What the threshold is set for. A target for one rate needs a point that holds the other.
    """

    level: float = 0.95
    metric: Metric = "relative accuracy"
    point: OperatingPoint | None = None

    def __post_init__(self) -> None:
        if not self.is_clinical:
            return
        if self.point is None or self.point.other != self.metric:
            raise DesignError(f"A target for the {self.metric} needs the other rate to be held.")
        if not 0 < self.level < 1:
            raise DesignError(
                f"Give the {self.metric} as a share above 0 and below 1, not {self.level:g}."
            )

    @classmethod
    def clinical(cls, point: OperatingPoint, level: float) -> "Target":
        """The rate that `point` does not hold must reach `level`."""
        return cls(level, point.other, point)

    @classmethod
    def of(cls, target: "float | Target", absolute: bool = False) -> "Target":
        """The target that a public function's `target` and `absolute` stand for."""
        if isinstance(target, Target):
            return target
        return cls(target, "balanced accuracy" if absolute else "relative accuracy")

    def __str__(self) -> str:
        held = f" at {self.point}" if self.is_clinical else ""
        return f"{100 * self.level:g}% {self.metric}{held}"

    @property
    def is_clinical(self) -> bool:
        return self.metric in ("sensitivity", "specificity")

    @property
    def is_relative(self) -> bool:
        return self.metric == "relative accuracy"

    def unsuited(self) -> DesignError:
        return DesignError(
            f"A target for the {self.metric} does not suit this result. Sensitivity and "
            "specificity need two classes, the worst-class sensitivity three or more, and the gain "
            "covariates."
        )

    def baseline(self, reference: np.ndarray) -> np.ndarray:
        """The accuracy of which `level` is a share, in the shape of `reference`."""
        if self.metric not in ("relative accuracy", "balanced accuracy") and not self.is_clinical:
            raise self.unsuited()
        return reference if self.is_relative else np.ones_like(reference)

    def accuracy(self, reference: np.ndarray, patients: Sequence[int] | None = None) -> np.ndarray:
        """The balanced accuracy that meets the target, in the shape of `reference`.

        For a clinical target it is that of the binormal model, with a threshold that `patients`,
        the controls and the cases, have set.
        """
        if self.point and self.is_clinical:
            return binormal_accuracy(self.point, self.level, patients) * self.baseline(reference)
        return self.level * self.baseline(reference)


@dataclass(frozen=True, eq=False)
class Frontier:
    """The smallest designs that reach a target: one staircase, read both ways.

    Attributes
    ----------
    target, assurance : float
        The level, and the chance of reaching it that was asked for.
    reached : ndarray of bool, shape (phase1, panel)
        Whether a design reaches the target, as every larger Phase 1 with that panel does.
    genes_needed : dict
        The smallest panel by patients per class in Phase 1, or None if none reaches it.
    patients_needed : dict
        The smallest Phase 1 by the genes that an assay has room for, or None. The design behind
        it may use fewer genes: `genes_needed` at that size says how many.
    """

    target: float
    assurance: float
    reached: np.ndarray
    genes_needed: dict[int, int | None]
    patients_needed: dict[int, int | None]


def find_frontier(
    phase1_sizes: np.ndarray,
    panel_sizes: np.ndarray,
    reference: np.ndarray,
    chance_of_target: np.ndarray,
    target: float,
    assurance: float,
    chance: float,
    *,
    is_exact: bool = False,
) -> Frontier:
    """`reference` is (panel,), and `chance_of_target` is (phase1, panel).

    `chance` is the accuracy of a test that knows nothing. Figures that are exact hold no lucky hit.
    """
    if not (0 < target <= 2 and 0 < assurance <= 1):
        raise DesignError(
            "Give the target and the assurance as shares such as 0.95 and 0.8, "
            f"not {target:g} and {assurance:g}."
        )
    lead = reference - chance
    counts = (lead > 0) & (lead >= _LEAD_KEPT * lead.max())
    missed = chance_of_target < assurance
    if not is_exact:  # more patients seldom hurt, so a miss with more shows that a hit was luck
        missed = (phase1_sizes >= phase1_sizes[:, None]) @ missed
    reached = counts & ~missed
    with_room = reached @ (panel_sizes[:, None] <= panel_sizes)
    return Frontier(
        target,
        assurance,
        reached,
        genes_needed=_smallest(phase1_sizes, panel_sizes, reached),
        patients_needed=_smallest(panel_sizes, phase1_sizes, with_room.T),
    )


def _smallest(given: np.ndarray, sizes: np.ndarray, allowed: np.ndarray) -> dict[int, int | None]:
    return {
        size: min(sizes[row].tolist(), default=None)
        for size, row in zip(given.tolist(), allowed, strict=True)
    }
