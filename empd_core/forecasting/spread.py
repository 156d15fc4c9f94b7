"""How far the finished study may fall from the forecast.

Errors are logistic, with one scale below the forecast and another above it. The logarithm of each
scale is a weighted sum of a few terms.
"""

from typing import Literal

import numpy as np

from empd_core.endpoint import Binary
from empd_core.forecasting.curve import Designs, Terms

# The median Phase 1 differs from the forecast by the forecast's error alone. One draw varies more.
Quantity = Literal["median", "relative median", "draw", "relative draw"]

_EVIDENCE = (
    "constant",
    "pilot size",
    "panel size",
    "separation",
    "shared patterns",
    "independent markers",
)


def scale_terms(designs: Designs, accuracy: np.ndarray, reference: np.ndarray) -> Terms:
    evidence = designs.evidence
    doubt = designs.is_prognosis / (1 + evidence["best genes, squared"])
    return {name: evidence[name] for name in _EVIDENCE} | {
        "pilot size, squared": evidence["pilot size"] ** 2,
        "prognosis": doubt,
        "lead over chance": np.log(np.maximum(accuracy - Binary.chance, 0) + 0.1),
        "room below 100%": np.log(1.02 - accuracy),
        "beyond the pilot": np.tanh(np.log(designs.phase1 / designs.pilot) / 2),
        "small study": np.sqrt(30 / designs.study),
        "gap to reference": np.log(np.maximum(reference - accuracy, 0) + 0.01),
        "left after Phase 1": np.log(1.1 - np.minimum(designs.phase1 / designs.study, 1)),
        "left after the pilot": np.log(1.2 - np.minimum(designs.pilot / designs.study, 1)),
    }


def external_share(designs: Designs, quantity: Quantity) -> np.ndarray:
    """How much of another cohort's difference counts. A ratio's two terms come to share it."""
    left = 1 - np.minimum(designs.phase1 / designs.study, 1)
    return left if quantity.startswith("relative") else np.ones_like(left)
