"""How far the finished study may fall from the forecast.

Errors are logistic, with one scale below the forecast and another above it. The logarithm of each
scale is a weighted sum of a few terms.
"""

from typing import Literal

import numpy as np

from empd_core.forecasting.curve import LARGEST_PILOT, LARGEST_STUDY, distance, knots
from empd_core.forecasting.pilot import Pilot

# The median Phase 1 differs from the forecast by the forecast's error alone. One draw varies more.
Quantity = Literal["median", "relative median", "draw", "relative draw"]


def scale_terms(pilot: Pilot, study_size: float, accuracy: np.ndarray) -> dict[str, np.ndarray]:
    """The terms of the weighted sums, each (knots, panel) as `accuracy` is."""
    sizes, reference = knots(study_size), accuracy[-1]
    beyond = distance(pilot, sizes)
    pilot_size = np.log(min(pilot.effective_size, LARGEST_PILOT) / 12)
    terms = {
        "constant": 1.0,
        "lead over chance": 2 * accuracy - 1,
        "room below 100%": np.log(1.02 - accuracy),
        "reference's lead": 2 * reference - 1,
        "reference's room": np.log(1.02 - reference),
        "gap to reference": np.log(reference - accuracy + 0.01),
        "beyond the pilot": np.tanh(np.maximum(beyond, 0) / 2),
        "within the pilot": np.tanh(np.minimum(beyond, 0) / 2),
        "left after Phase 1": np.log(1.1 - sizes / study_size)[:, None],
        "left after the pilot": np.log(1.05 - min(pilot.effective_size / study_size, 1)),
        "study size": np.log(min(study_size, LARGEST_STUDY) / 30),
        "pilot size": pilot_size,
        "pilot size, squared": pilot_size**2,
        "panel size": np.log(pilot.panel_knots / 20),
        "signal found": float(pilot.signal.found),
    }
    return {name: np.full(accuracy.shape, term) for name, term in terms.items()}
