"""Sample sizes and precision in closed form."""

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from empd_core.checks import DesignError

_Z = float(ndtri(0.975))
_MOST_PER_CLASS = 5000


@dataclass(frozen=True)
class ValidationSize:
    cases: int
    controls: int
    patients: int  # to enrol, at the prevalence
    by_normal_approximation: int  # Buderer (1996); too few near 100%


def validation_size(
    sensitivity: float, specificity: float, *, prevalence: float = 0.5, margin: float = 0.1
) -> ValidationSize:
    """The study whose 95% Wilson intervals stay within `margin` of both values, on either side.

    Parameters
    ----------
    sensitivity, specificity : float
        The values expected, as shares.
    prevalence : float
        The share of cases among those enrolled.
    margin : float
        The largest distance from a value to either end of its interval.

    Returns
    -------
    ValidationSize
    """
    if not (0 <= sensitivity <= 1 and 0 <= specificity <= 1):
        raise DesignError("Give the sensitivity and the specificity as shares from 0 to 1.")
    if not (0 < prevalence < 1 and 0 < margin < 0.5):
        raise DesignError("Give a prevalence between 0 and 1, and a margin between 0 and 0.5.")
    expected = np.array([sensitivity, specificity])
    shares = np.array([prevalence, 1 - prevalence])
    # Wilson's limit is where the score test just rejects, and the far limit lies toward 0.5.
    far_limit = 0.5 + np.abs(expected - 0.5) - margin
    needed = np.ceil(far_limit * (1 - far_limit) * (_Z / margin) ** 2)
    approximate = expected * (1 - expected) * (_Z / margin) ** 2
    enrolled = (math.ceil((each / shares).max() - 1e-9) for each in (needed, approximate))
    return ValidationSize(int(needed[0]), int(needed[1]), *enrolled)


def accuracy_interval(
    sensitivity: float, specificity: float, patients: Sequence[int]
) -> tuple[float, float]:
    """95%, of the balanced accuracy: each class's Wilson interval, with distances added in squares.

    `patients` are the controls and the cases tested.
    """
    rates, n = np.array([specificity, sensitivity]), np.array(patients)
    centre = (n * rates + _Z**2 / 2) / (n + _Z**2)
    reach = _Z * np.sqrt(n * rates * (1 - rates) + _Z**2 / 4) / (n + _Z**2)
    below, above = (np.hypot(*(centre + side * reach - rates)) / 2 for side in (-1, 1))
    return float(rates.mean() - below), float(rates.mean() + above)


def dobbin_simon(fold_change: float, n_genes: int, *, tolerance: float = 0.1) -> int | None:
    """Patients per class to come within `tolerance` of the best accuracy; None beyond 5,000.

    Dobbin and Simon (2007) assume independent genes, of which an unknown number have that
    effect. The worst such number is taken, with the best threshold for selecting genes.

    Parameters
    ----------
    fold_change : float
        The best gene's difference of class means over its standard deviation.
    n_genes : int
        The genes measured.
    tolerance : float
        The accuracy that may be given up.
    """
    if not (fold_change > 0 and n_genes >= 1 and 0 < tolerance < 0.5):
        raise DesignError(
            "Give a fold change above 0, at least one gene, and a tolerance between 0 and 0.5."
        )
    effect = fold_change / 2
    informative = np.unique(np.geomspace(1, n_genes, 100).round())
    alpha = np.logspace(-8, 0, 200)[:, None]

    def shortfall(per_class: int) -> float:
        freedom = 2 * per_class - 2
        power = stdtr(freedom, effect * math.sqrt(2 * per_class) + stdtrit(freedom, alpha / 2))
        found = informative * power
        reached = ndtr(effect * found / np.sqrt(found + alpha * (n_genes - informative)))
        return (ndtr(effect * np.sqrt(informative)) - reached.max(axis=0)).max()

    sizes = range(2, _MOST_PER_CLASS + 1)
    first = bisect.bisect(sizes, False, key=lambda size: shortfall(size) <= tolerance)
    return sizes[first] if first < len(sizes) else None
