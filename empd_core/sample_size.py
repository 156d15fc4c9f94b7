"""Sample sizes and precision in closed form."""

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtrc, bdtrik, betaincinv, ndtr, ndtri, stdtr, stdtrit

from empd_core.checks import DesignError

_Z = float(ndtri(0.975))
_MOST_PER_CLASS = 5000
_ALPHA = 0.025  # one-sided, so that a pass agrees with the two-sided 95% interval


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


@dataclass(frozen=True)
class PassMark:
    """At least `needed` of `patients` must be called rightly to show a rate above `lowest`."""

    patients: int
    needed: int
    lowest: float
    expected: float
    power: float  # the chance of that, if the rate is as expected


@dataclass(frozen=True)
class PoweredValidation:
    """A class without a lowest acceptable rate has no mark."""

    cases: PassMark | None
    controls: PassMark | None
    patients: int  # to enrol, at the prevalence
    power: float  # the chance of passing every mark


def powered_validation(
    sensitivity: float,
    specificity: float,
    *,
    lowest_sensitivity: float | None,
    lowest_specificity: float | None,
    power: float = 0.8,
    prevalence: float = 0.5,
) -> PoweredValidation:
    """The study that shows both rates to be above their lowest acceptable values.

    Each rate has an exact binomial test, one-sided at 2.5%. A test must pass both, so each gets the
    square root of `power`. Exact power rises in a saw-tooth: a class has the smallest size from
    which it never falls short again, so that a few patients more do no harm.

    Parameters
    ----------
    sensitivity, specificity : float
        The values expected, as shares.
    lowest_sensitivity, lowest_specificity : float or None
        The values to be ruled out. One may be None.
    power : float
        The chance of passing every mark, if the rates are as expected.
    prevalence : float
        The share of cases among those enrolled.

    Returns
    -------
    PoweredValidation
    """
    if not (0 < power < 1 and 0 < prevalence < 1):
        raise DesignError("Give the power and the prevalence as shares between 0 and 1.")
    n_marks = (lowest_sensitivity is not None) + (lowest_specificity is not None)
    if not n_marks:
        raise DesignError("Give the lowest acceptable sensitivity, specificity or both.")
    each = power ** (1 / n_marks)
    cases = _powered_mark("sensitivity", sensitivity, lowest_sensitivity, each)
    controls = _powered_mark("specificity", specificity, lowest_specificity, each)
    marks = [(m, share) for m, share in ((cases, prevalence), (controls, 1 - prevalence)) if m]
    enrolled = max(math.ceil(mark.patients / share - 1e-9) for mark, share in marks)
    return PoweredValidation(cases, controls, enrolled, math.prod(m.power for m, _ in marks))


def _powered_mark(
    rate: str, expected: float, lowest: float | None, power: float
) -> PassMark | None:
    if lowest is None:
        return None
    if not 0 < lowest < expected <= 1:
        raise DesignError(
            f"No study can show a {rate} above {100 * lowest:.3g}% if {100 * expected:.3g}% is "
            f"expected. Give a lowest acceptable {rate} between 0 and the expected one."
        )
    spreads = np.sqrt([lowest * (1 - lowest), expected * (1 - expected)])
    roughly = (spreads @ [_Z, max(ndtri(power), 0)] / (expected - lowest)) ** 2
    if roughly > _MOST_PER_CLASS:
        raise DesignError(
            f"To show a {rate} above {100 * lowest:.3g}% where {100 * expected:.3g}% is expected "
            f"takes over {_MOST_PER_CLASS:,} patients. Give a lower acceptable {rate}."
        )
    # The saw-tooth ends well within this.
    sizes = np.arange(1, int(1.5 * roughly + 10 / (expected - lowest)))
    needed = pass_mark(sizes, lowest)
    powers = bdtrc(needed - 1, sizes, expected)
    first = np.flatnonzero(powers < power).max(initial=-1) + 1
    return PassMark(int(sizes[first]), int(needed[first]), lowest, expected, float(powers[first]))


def pass_mark(patients: ArrayLike, lowest: float) -> np.ndarray:
    """The fewest right calls that show a rate above `lowest`; `patients` + 1 if none would."""
    patients = np.asarray(patients)
    # The search's root is continuous and not exact, so the tail itself settles the count.
    near = np.nan_to_num(bdtrik(1 - _ALPHA, patients, lowest)).round().clip(0, patients)
    return near.astype(int) + 1 + (bdtrc(near, patients, lowest) > _ALPHA)


def exact_interval(right: float, patients: int) -> tuple[float, float]:
    """Clopper and Pearson's 95% interval of a rate."""
    wrong = patients - right
    low = betaincinv(right, wrong + 1, _ALPHA) if right > 0 else 0
    high = betaincinv(right + 1, wrong, 1 - _ALPHA) if wrong > 0 else 1
    return float(low), float(high)


def auc_interval(auc: float, patients: Sequence[int]) -> tuple[float, float]:
    """95%, by Newcombe's (2006) score method, which holds at an AUC of 1 too.

    `patients` are the controls and the cases tested.
    """
    true = np.linspace(0, 1, 10_001)
    shape = (1 - true) / (2 - true) + true / (1 + true)
    variance = true * (1 - true) * (1 + (sum(patients) / 2 - 1) * shape) / math.prod(patients)
    allowed = true[(true - auc) ** 2 <= _Z**2 * variance]
    return float(allowed.min(initial=auc)), float(allowed.max(initial=auc))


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
