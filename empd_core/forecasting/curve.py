"""The finished study's learning curves, from a pilot's evidence.

Each panel size has an S-shaped curve in the logarithm of the Phase-1 size. Its ceiling, position
and steepness are weighted sums of the evidence, so it rises with every patient whatever the
weights. The reference is the curve's end, where Phase 1 is the whole study.
"""

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import expit, ndtri

from empd_core.endpoint import Binary
from empd_core.forecasting.pilot import PHASE1_KNOTS, Pilot

# The largest study and pilot in the training pool. Larger ones get no further credit.
LARGEST_STUDY = 300
LARGEST_PILOT = 90


def evidence(pilot: Pilot, study_size: float) -> dict[str, np.ndarray]:
    """The terms of the weighted sums, each (panel,)."""
    sizes, genes = pilot.phase1_sizes, pilot.panel_sizes
    aucs = interpolate(sizes, np.array([2, pilot.size / 2])) @ pilot.auc
    first, halfway = ndtri(0.01 + 0.98 * aucs)
    separation = np.arcsinh(pilot.separation / 2)
    effects, by_chance = pilot.top_effects + 1e-3
    few = genes <= max(5, genes[0])
    terms = {
        "constant": 1.0,
        "auc with two": first,
        "auc with two, few genes": first[few].mean(),
        "auc with two, all panels": first.mean(),
        "auc with half": halfway,
        "auc with half, all panels": halfway.mean(),
        "separation": separation,
        "separation, all panels": separation.mean(),
        "best gene over chance": np.log(effects[0] / by_chance[0]),
        "4th gene over chance": np.arcsinh(effects[1] - by_chance[1]),
        "20th gene over chance": np.arcsinh(effects[2] - by_chance[2]),
        "100th gene over chance": np.arcsinh(effects[3] - by_chance[3]),
        "panel size": np.log(genes / 20),
        "panel size, squared": np.log(genes / 20) ** 2 / 4,
        "share of genes": np.sqrt(genes / pilot.record.n_genes),
        "pilot size": np.log(min(pilot.effective_size, LARGEST_PILOT) / 12),
        "study size": -np.sqrt(30 / min(study_size, LARGEST_STUDY)),
    }
    return {name: np.full(genes.shape, term) for name, term in terms.items()}


def knots(study_size: float) -> np.ndarray:
    return np.array([*(size for size in PHASE1_KNOTS if size < study_size), study_size])


def distance(pilot: Pilot, sizes: np.ndarray) -> np.ndarray:
    """(phase1, 1): how far each Phase 1 lies beyond the pilot, on a log scale."""
    return np.log(np.minimum(sizes, LARGEST_STUDY) / pilot.effective_size)[:, None]


def learning_curve(shape: np.ndarray, distance: np.ndarray) -> np.ndarray:
    ceiling, position, steepness = shape
    rise = expit(position + 2 * expit(steepness) * distance)
    return Binary.chance + (1 - Binary.chance) * expit(ceiling) * rise


def measured_curve(pilot: Pilot, sizes: np.ndarray) -> np.ndarray:
    """(phase1, panel): the pilot's own curves, made to rise, and level beyond the pilot."""
    curves = np.vstack([pilot.median, pilot.reference]).T
    rising = np.array([isotonic_regression(curve).x for curve in curves]).T
    return interpolate(np.append(pilot.phase1_sizes, pilot.size), sizes) @ rising


def measured_share(pilot: Pilot, study_size: float) -> float:
    """The weight of the measured curve, which takes over as the pilot becomes the study."""
    return min(pilot.effective_size / study_size, 1) ** 4


def median_accuracy(pilot: Pilot, study_size: float, weights: dict[str, list[float]]) -> np.ndarray:
    """(knots, panel); the last row is the reference."""
    shape, sizes = weighted_sums(evidence(pilot, study_size), weights), knots(study_size)
    share = measured_share(pilot, study_size)
    modelled = learning_curve(shape, distance(pilot, sizes))
    return share * measured_curve(pilot, sizes) + (1 - share) * modelled


def weighted_sums(terms: dict[str, np.ndarray], weights: dict[str, list[float]]) -> np.ndarray:
    """One sum for each column of the weights, stacked."""
    return np.tensordot([weights[name] for name in terms], list(terms.values()), axes=(0, 0))


def interpolate(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """(wanted, known): the matrix that interpolates on a log scale, and is level at the ends."""
    steps = np.arange(len(known))
    places = np.interp(np.log(wanted), np.log(known), steps)
    return np.maximum(1 - np.abs(places[:, None] - steps), 0)
