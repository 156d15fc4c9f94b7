"""Riley's minimum sample size for developing a risk model of a binary outcome.

Riley et al., Statistics in Medicine 2019; 38: 1276, and BMJ 2020; 368: m441.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import log_expit, logit, ndtri

from empd_core.checks import DesignError

_SHRINKAGE = 0.9
_OPTIMISM = 0.05  # of Nagelkerke's R-squared
_MARGIN = 0.05  # of the overall risk


class RileySize(NamedTuple):
    """The patients that each criterion asks for, enrolled at the prevalence."""

    for_shrinkage: int  # the weights need shrinking by at most a tenth
    for_optimism: int  # the apparent fit is within 0.05 of the true one
    for_overall_risk: int  # it is known to within 5 points

    @property
    def patients(self) -> int:
        return max(self)


def riley_size(parameters: int, r_squared: float, prevalence: float) -> RileySize:
    """The sizes for an unpenalised logistic regression.

    Parameters
    ----------
    parameters : int
        The candidate predictors' weights.
    r_squared : float
        The Cox-Snell R-squared that is expected, as `cox_snell` gives it for an AUC.
    prevalence : float
        The share of cases among those enrolled.

    Returns
    -------
    RileySize
    """
    most = 1 - math.exp(2 * _null_log_likelihood(prevalence))
    if not 0 < r_squared <= most:
        raise DesignError(
            f"At that prevalence, give a Cox-Snell R-squared above 0 and up to {most:.2f}."
        )

    def patients(shrinkage: float) -> int:
        return math.ceil(parameters / ((shrinkage - 1) * math.log(1 - r_squared / shrinkage)))

    return RileySize(
        patients(_SHRINKAGE),
        patients(r_squared / (r_squared + _OPTIMISM * most)),
        math.ceil((1.96 / _MARGIN) ** 2 * prevalence * (1 - prevalence)),
    )


def cox_snell(auc: float, prevalence: float) -> float:
    """The R-squared of a score with that AUC that is normal in each class, with equal variances.

    Riley, Van Calster and Collins (2021) simulate this model; here it is integrated.
    """
    separation = math.sqrt(2) * ndtri(auc)
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    sign = np.array([[-1], [1]])
    log_odds = logit(prevalence) + separation * (nodes + sign * separation / 2)
    by_class = np.average(log_expit(sign * log_odds), weights=weights, axis=1)
    fitted = by_class @ [1 - prevalence, prevalence]
    return 1 - math.exp(2 * (_null_log_likelihood(prevalence) - fitted))


def _null_log_likelihood(prevalence: float) -> float:
    """For one patient."""
    return prevalence * math.log(prevalence) + (1 - prevalence) * math.log1p(-prevalence)
