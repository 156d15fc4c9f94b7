"""Which designs a cohort can support, and which are tried by default."""

import numpy as np
from numpy.typing import ArrayLike

from empd_core.checks import DesignError, check_sizes
from empd_core.folds import Protocol
from empd_core.patients import Patients

FEWEST_PATIENTS = 4
_MOST_FOR_LEAVE_ONE_OUT = 250
# The forecast's weights were fitted on these ladders, and need refitting if they change.
PHASE1_LADDER = (3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 70, 100)
PANEL_LADDER = (2, 3, 5, 10, 20, 30, 50, 100, 200)


def require_patients(
    y: ArrayLike, groups: ArrayLike | None, batches: ArrayLike | None = None
) -> Patients:
    patients = Patients.of(y, groups, batches)
    if patients.per_class.min() < FEWEST_PATIENTS:
        raise DesignError(
            f"Too few patients: the {patients.rarest} class has {patients.per_class.min()}, and at "
            f"least {FEWEST_PATIENTS} are needed in each. Add samples, or merge labels into one "
            "class."
        )
    if patients.largest_draw(patients.default_folds()) < 2:
        raise DesignError(
            f"Too few patients: the {patients.rarest} class is spread so thinly over the batches "
            "that none can be held out for testing. Add samples of that class."
        )
    return patients


def phase1_grid(
    patients: Patients, protocol: Protocol, sizes: ArrayLike | None, n_folds: int | None
) -> tuple[np.ndarray, int]:
    """The Phase-1 sizes, and the number of folds that leaves enough patients for them."""
    most_folds, why = patients.most_folds()
    everyone = len(patients.in_class)
    is_small = everyone <= _MOST_FOR_LEAVE_ONE_OUT
    one_out = n_folds == everyone or (n_folds is None and is_small)
    if protocol == "paper" and one_out and not patients.share_batches:
        folds = most_folds = everyone
    elif n_folds is None:
        folds = patients.default_folds()
    else:
        folds = most_folds = int(check_sizes(n_folds, "folds", 2, most_folds, why)[0])
    if sizes is None:
        ladder = tuple(patients.strata_a_size * size for size in PHASE1_LADDER)
        sizes = ladder_up_to(ladder, patients.largest_draw(folds))
    why = f"{patients.limit_of_draws()} and each fold holds some out for testing"
    most = patients.largest_draw(most_folds)
    checked = check_sizes(sizes, f"{patients.size_unit} in Phase 1", 2, most, why)
    while patients.largest_draw(folds) < checked.max():
        folds += 1
    return checked, folds


def panel_grid(n_genes: int, sizes: ArrayLike | None, n_forced: int = 0) -> np.ndarray:
    if sizes is None:
        sizes = np.unique(np.maximum(ladder_up_to(PANEL_LADDER, n_genes), n_forced))
    what = "genes on the panel" + (", with those forced in," if n_forced else "")
    return check_sizes(sizes, what, max(1, n_forced), n_genes, "the data hold no more")


def ladder_up_to(ladder: tuple[int, ...], most: int) -> list[int]:
    return sorted({min(size, most) for size in ladder})
