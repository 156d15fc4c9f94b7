"""The finished study's learning curves, from a pilot's evidence.

A design's lead over chance is a product of shares: the panel's ceiling, an S-shaped rise in the
logarithm of the Phase-1 size, what the study's size allows the classifier to learn, and for a
prognosis a discount. Each is set by a weighted sum of the evidence alone, so that accuracy rises
with every patient whatever the weights. The reference is where Phase 1 is the whole study.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from empd_core.endpoint import Binary

_TYPICAL_PHASE1 = 12

Terms = dict[str, np.ndarray]


class Designs(NamedTuple):
    """Designs of finished studies, with their pilots, in arrays that broadcast together.

    Sizes are patients per class, and for unequal classes the harmonic mean.
    """

    evidence: Terms
    pilot: np.ndarray
    phase1: np.ndarray
    study: np.ndarray
    measured: np.ndarray  # the pilot's own accuracy
    is_prognosis: np.ndarray


def median_accuracy(designs: Designs, weights: dict[str, dict[str, float]]) -> np.ndarray:
    sums = {
        part: sum(weight * designs.evidence[name] for name, weight in terms.items())
        for part, terms in weights.items()
    }
    return learning_curve(designs, **sums)


def learning_curve(
    designs: Designs,
    ceiling: np.ndarray | float,
    position: np.ndarray | float,
    steepness: np.ndarray | float,
    training: np.ndarray | float,
    trust: np.ndarray | float,
    prognosis: np.ndarray | float = np.inf,
    prognosis_trust: np.ndarray | float = np.inf,
) -> np.ndarray:
    rise = expit(position + 2 * expit(steepness) * np.log(designs.phase1 / _TYPICAL_PHASE1))
    learned = designs.study / (designs.study + np.exp(training))
    discount = np.where(designs.is_prognosis, expit(prognosis), 1)
    accuracy = Binary.chance + (1 - Binary.chance) * expit(ceiling) * rise * learned * discount
    # Where the pilot measured less, that holds until the study outgrows it. Where it measured
    # more, a share holds for any study, and the rest is its luck.
    gap = designs.measured - accuracy
    trusted = expit(trust) * np.where(designs.is_prognosis, expit(prognosis_trust), 1)
    pilots_share = np.minimum(designs.pilot / designs.study, 1) ** 4
    return accuracy + gap * np.where(gap > 0, trusted, pilots_share)
