"""The finished study's learning curves, from a pilot's evidence.

A design's lead over chance is a product of shares: the panel's ceiling, an S-shaped rise in the
logarithm of the Phase-1 size, what the study's size allows the classifier to learn, and for a
prognosis a discount. The pilot's own measurements then move it a little. Each part is set by a
weighted sum of the evidence alone, so that accuracy rises with every patient whatever the weights.
The reference is where Phase 1 is the whole study.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from empd_core.endpoint import Binary

_TYPICAL_PHASE1 = 12
_TINY = 1e-12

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
    most = (
        (1 - Binary.chance) * expit(ceiling) * np.where(designs.is_prognosis, expit(prognosis), 1)
    )
    slope, lag = 2 * expit(steepness), np.exp(training)

    def curve(phase1: np.ndarray, study: np.ndarray) -> np.ndarray:
        rise = expit(position + slope * np.log(phase1 / _TYPICAL_PHASE1))
        return Binary.chance + most * rise * study / (study + lag)

    accuracy = curve(designs.phase1, designs.study)
    # Where the pilot made fewer errors than the curve expects of it, a share of that saving holds
    # in any study. The rest is its luck.
    expected = curve(*(np.minimum(size, designs.pilot) for size in (designs.phase1, designs.study)))
    saved = np.maximum(designs.measured - expected, 0) / (1 - expected + _TINY)
    trusted = expit(trust) * np.where(designs.is_prognosis, expit(prognosis_trust), 1)
    accuracy += trusted * saved * (1 - accuracy)
    # Where it made more, that holds until the study outgrows it.
    pilots_share = np.minimum(designs.pilot / designs.study, 1) ** 2
    shortfall = np.maximum(accuracy - np.maximum(designs.measured, Binary.chance), 0)
    return accuracy - pilots_share * shortfall
