"""The sizes on which forecasts are made, so that a design's does not depend on the grid asked."""

import numpy as np

from empd_core.grids import PANEL_LADDER, PHASE1_LADDER

PHASE1_KNOTS = (2, *PHASE1_LADDER, 150, 200, 250)
PANEL_KNOTS = (1, *PANEL_LADDER)
LARGEST_STUDY = 400  # per class, in the training pool; a larger one gets no further credit
SIZE_KNOTS = np.array([*PHASE1_KNOTS, LARGEST_STUDY])  # for the reference too


def interpolate(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """(wanted, known): the matrix that interpolates on a log scale, and is level at the ends."""
    order = np.argsort(known, kind="stable")
    places = np.interp(np.log(wanted), np.log(known[order]), np.arange(len(known)))
    return np.maximum(1 - np.abs(places[:, None] - order.argsort()), 0)
