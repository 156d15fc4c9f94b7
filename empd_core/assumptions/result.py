"""What the simulated studies gave, and from that the trade-off of a study of any size."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import RegularGridInterpolator
from scipy.special import ndtr, ndtri

from empd_core.assumptions.population import Population
from empd_core.assumptions.training import CLASS_RATIOS, TRAINED_GROWTHS, TRAINED_SIZES
from empd_core.checks import check_sizes
from empd_core.frontier import Target
from empd_core.grids import PHASE1_LADDER, ladder_up_to

# The axes of a `Simulation`, and so part of the saved study's format.
SIZES = 2 * np.sqrt(2) ** np.arange(26)
STEPS = np.array([0, 1, 2, 3, 4, 6, 8, 11, 15, 25])  # along SIZES, from discovery to the study
QUANTILES = np.array([0, 2, 5, 10, 15, 20, 25, 35, 50, 75, 90, 95, 100]) / 100

LARGEST_STUDY = 10_000  # per class; a larger one is credited with no more
_LARGER_DISCOVERIES = (150, 200, 300, 400, 500, 700, 1000, 1500, 2000, 3000, 5000, LARGEST_STUDY)


@dataclass(frozen=True, eq=False)
class AssumedTradeoff:
    """Every design's balanced accuracy on new patients, in a study of one size.

    Attributes
    ----------
    phase1_sizes, panel_sizes : ndarray of shape (phase1,) and (panel,)
        Patients per class in discovery, as far as the class has them; and genes.
    study_patients : tuple of int
        The controls and the cases in the whole study.
    accuracy : ndarray of shape (phase1, panel)
        The mean of the middle 60% of the studies, since a small panel's median moves in jumps.
    quantiles : ndarray of shape (phase1, panel, QUANTILES)
        Of the accuracy, over studies.
    relative_quantiles : ndarray of shape (phase1, panel, QUANTILES)
        Of its share of what the same study would reach with everyone profiled.
    reference : ndarray of shape (panel,)
        The typical accuracy with everyone profiled.
    """

    phase1_sizes: np.ndarray
    panel_sizes: np.ndarray
    study_patients: tuple[int, ...]
    accuracy: np.ndarray
    quantiles: np.ndarray
    relative_quantiles: np.ndarray
    reference: np.ndarray

    def quantile(self, shares: ArrayLike) -> np.ndarray:
        """(shares, phase1, panel), for shares among `QUANTILES`."""
        return np.moveaxis(self.quantiles[..., np.searchsorted(QUANTILES, shares)], -1, 0)

    def assurance(self, target: Target) -> np.ndarray:
        """(phase1, panel): the share of studies that reach the target."""
        quantiles = self.relative_quantiles if target.is_relative else self.quantiles
        level = target.accuracy(np.ones(1), self.study_patients)
        widths = np.maximum(np.diff(quantiles), 1e-12)
        return np.clip((quantiles[..., 1:] - level + 1e-9) / widths, 0, 1) @ np.diff(QUANTILES)


@dataclass(frozen=True, eq=False)
class Simulation:
    """A population's studies at a ladder of sizes. Accuracies are normal scores.

    Attributes
    ----------
    typical : ndarray of shape (SIZES, STEPS, panel)
        The accuracy of the plain rule, which weights each gene by its difference of means.
    separation : ndarray of shape (SIZES, STEPS, panel, QUANTILES)
        The same, over the studies.
    shortfall : ndarray of shape (SIZES, STEPS, panel, QUANTILES)
        The same, less what that study gives with everyone profiled.
    efficiency : ndarray of shape (CLASS_RATIOS, TRAINED_SIZES, TRAINED_GROWTHS, panel)
        The classifier's accuracy over the plain rule's.
    scatter : ndarray of the same shape
        The standard deviation of its accuracy about that, which is the luck of its training.
    """

    population: Population
    panel_sizes: np.ndarray
    typical: np.ndarray
    separation: np.ndarray
    shortfall: np.ndarray
    efficiency: np.ndarray
    scatter: np.ndarray

    def tradeoff(
        self, study_size: int | tuple[int, ...], phase1_sizes: ArrayLike | None = None
    ) -> AssumedTradeoff:
        """For a study of that many per class, or of (controls, cases). It answers at once."""
        what, why = "patients of each class in the study", "no study is that large"
        study = np.broadcast_to(check_sizes(study_size, what, 3, 10**12, why), 2)
        if phase1_sizes is None:
            phase1_sizes = ladder_up_to(PHASE1_LADDER + _LARGER_DISCOVERIES, int(study.max()))
        what, why = "patients per group in discovery", "the study has no more"
        phase1 = check_sizes(phase1_sizes, what, 2, study.max(), why)
        # The last row profiles everyone.
        discovery = np.minimum(np.append(phase1, study.max())[:, None], study)
        sizes = np.log(2 / (1 / discovery).sum(axis=1))
        growth = sizes[-1] - sizes

        axes = np.log(SIZES), np.log(SIZES[STEPS] / SIZES[0])
        typical, separation, shortfall = (
            _between(axes, table.astype(float), sizes, growth)
            for table in (self.typical, self.separation, self.shortfall)
        )
        imbalances = _imbalance(CLASS_RATIOS), _imbalance(study[0] / study[1])
        trained = imbalances[0], np.log(TRAINED_SIZES), np.log(TRAINED_GROWTHS)
        places = imbalances[1], sizes[-1], growth
        efficiency = np.exp(_between(trained, np.log(self.efficiency, dtype=float), *places))
        scatter = _between(trained, self.scatter.astype(float), *places)
        best = self.population.best_accuracy(self.panel_sizes)
        accuracy = np.minimum(ndtr(efficiency * typical), best)
        quantiles = np.minimum(_widened(efficiency[..., None] * separation, scatter), best[:, None])
        # The more of a study is in discovery, the more it shares that luck with its reference.
        unshared = scatter * np.sqrt(1 - np.exp(-growth))[:, None]
        paired = _widened(efficiency[..., None] * (shortfall + typical[-1, :, None]), unshared)
        return AssumedTradeoff(
            phase1,
            self.panel_sizes,
            tuple(study.tolist()),
            accuracy[:-1],
            quantiles[:-1],
            paired[:-1] / paired[-1],
            accuracy[-1],
        )


def _widened(quantiles: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """Quantiles of normal scores as accuracies, with a further, independent error."""
    scores, median = ndtri(QUANTILES.clip(0.002, 0.998)), quantiles[..., QUANTILES == 0.5]
    reach = np.hypot(quantiles - median, scores * sd[..., None])
    return ndtr(np.maximum(median + np.sign(scores) * reach, 0))


def _imbalance(ratio: np.ndarray) -> np.ndarray:
    return ((ratio - 1) / (ratio + 1)) ** 2


def _between(axes: tuple[np.ndarray, ...], table: np.ndarray, *places: np.ndarray) -> np.ndarray:
    """Linear between the knots of the table's first axes, and level beyond them."""
    inside = [np.clip(at, axis[0], axis[-1]) for at, axis in zip(places, axes, strict=True)]
    return RegularGridInterpolator(axes, table)(tuple(inside))
