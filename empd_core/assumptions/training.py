"""How the classifier in use compares with the plain rule that weights genes by their differences.

The plain rule's accuracy is known exactly, so it can be had for thousands of studies. Its luck is
the classifier's too, so training that on a few of them is enough to carry the figures over.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import qmc

from empd_core.assumptions.discovery import CERTAIN, PlainRule, Studies
from empd_core.folds import Repeat, class_weights
from empd_core.ranking import Statistic
from empd_core.resampling import FoldScorer
from empd_core.threshold import linear_boundary

# Sizes are effective ones: the patients per class of a balanced study that is as precise.
CLASS_RATIOS = np.array([1, 3, 10])
_SIZES = 2.0 ** np.arange(1, 14)
_TRAINED = np.array([1, 2, 3, 4, 5, 6, 7, 9, 12])
_HALVINGS = np.array([0, 1, 3, 6])
TRAINED_SIZES, TRAINED_GROWTHS = _SIZES[_TRAINED], 2.0**_HALVINGS
_MOST_PATIENTS = 600  # a larger study's means and spreads are given to this many
_TOO_FEW_TO_COUNT = 2.3  # the separation at which 1% of the calls are wrong
_EVENLY_SPREAD = 12  # genes; so few patients cannot be spread evenly over more
_NEXT_TO_NOTHING = 0.01  # a separation at which no classifier differs from another
_LEAST_EFFICIENCY = 0.05  # it is interpolated on a log scale

# Takes the samples and which of them train.
ScorerOf = Callable[[np.ndarray, np.ndarray], FoldScorer]


class _Rows(NamedTuple):
    counts: np.ndarray  # the controls and the cases that train
    size: np.ndarray  # those whom they stand for
    contrast: np.ndarray


@dataclass(frozen=True)
class Training:
    rule: PlainRule
    statistic: Statistic
    scorer_of: ScorerOf
    is_linear: bool
    most_studies: int
    seed: int

    def compare(self, ratio: int, step: Callable[[], None]) -> np.ndarray:
        """A `Simulation`'s `efficiency` and `scatter` for one ratio of the classes, stacked."""
        rng, top = np.random.default_rng([self.seed, ratio]), int(self.rule.panel_sizes[-1])
        sizes = np.outer(_SIZES, [ratio, 1]) * (1 + ratio) / (2 * ratio)
        studies = Studies(self.rule.population, sizes, self.most_studies, top, rng)
        panels_at = cache(lambda size: studies.panels(size, self.statistic))
        noise = rng.standard_normal((2 * _MOST_PATIENTS, top + 1), np.float32)
        new = _new_patients(top + 1, rng)
        table = np.empty((2, len(_TRAINED), len(_HALVINGS), len(self.rule.panel_sizes)))
        for row, size in enumerate(_TRAINED):
            counts = np.round(sizes[size] * min(1, _MOST_PATIENTS / sizes[size].sum())).astype(int)
            # A large study takes longer to train, and has less luck.
            n_studies = int(np.ceil(self.most_studies * min(1, (30 / counts.sum()) ** 0.5)))
            starts = np.linspace(0, _MOST_PATIENTS, n_studies, dtype=int)
            for column, halvings in enumerate(_HALVINGS):
                if column and size <= _HALVINGS[column - 1]:
                    table[:, row, column] = table[:, row, column - 1]
                    continue
                panels = panels_at(max(size - halvings, 0))
                genes = panels.is_informative, studies.differences(panels, size)
                plain = self.rule.separation(*genes)
                spreads = studies.sds(panels, size, rng), studies.faded(panels, size)
                seen = zip(starts, *genes, *spreads, strict=False)
                rows = _Rows(counts, sizes[size], _contrast(counts, 2.0 ** (panels.size - size)))
                own = [self._separation(noise[start:], new, rows, *panel) for start, *panel in seen]
                table[:, row, column] = self._beside(np.array(own), plain[:n_studies])
            step()
        return table

    def _beside(self, own: np.ndarray, plain: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ratio of two separations over the studies, and the standard deviation about it."""
        if not self.is_linear:
            own = np.where(own > _TOO_FEW_TO_COUNT, np.maximum(own, plain), own)
        totals = [each.mean(axis=0).clip(0) + _NEXT_TO_NOTHING for each in (own, plain)]
        efficiency = np.maximum(totals[0] / totals[1], _LEAST_EFFICIENCY)
        squares = ((own - efficiency * plain) ** 2).sum(axis=0)
        return efficiency, np.sqrt(squares / max(len(own) - 1, 1))

    def _separation(
        self,
        noise: np.ndarray,
        new: np.ndarray,
        rows: _Rows,
        is_informative: np.ndarray,
        difference: np.ndarray,
        sd: np.ndarray,
        faded: np.ndarray,
    ) -> np.ndarray:
        """Train on patients who show just that difference and sd, and test on new ones."""
        counts, size, contrast = rows
        effect, trained = self.rule.population.effect * is_informative, counts.sum()
        errors = np.vstack([noise[:trained], new])
        X = errors[:, 1:]
        X[:, is_informative] = self.rule.population.correlate(X[:, is_informative], errors[:, :1])
        controls, cases, new = np.split(X, counts.cumsum())
        overall = X[:trained].mean(axis=0) * np.sqrt(trained / size.sum())
        centre = overall - (difference - effect) * size[1] / size.sum()
        controls -= controls.mean(axis=0)
        cases -= cases.mean(axis=0)
        X[:trained] *= sd * np.sqrt((trained - 2) / (X[:trained] ** 2).sum(axis=0))
        # Lucky genes differ in discovery alone, which the classifier sees as a correlation.
        faded = faded * np.sqrt(trained / size.sum()) - contrast @ X[:trained]
        X[:trained] += np.outer(contrast, faded.astype(np.float32))
        controls += centre
        cases += centre + difference
        X = np.vstack([X, new + effect], dtype=np.float32)

        y = np.repeat([0, 1, 0, 1], [*counts, len(new), len(new)])
        trains = np.arange(len(y)) < trained
        panel = np.tile(np.arange(X.shape[1], dtype=np.int32), (2, 1, 1))
        scorer = self.scorer_of(X, trains)
        scores = scorer.held_out_scores(_one_split(y, trains), panel, self.rule.panel_sizes)
        margins = scores[0, :, trained:].reshape(-1, 2, len(new)).astype(float) * [[-1], [1]]
        if self.is_linear:  # its scores are normal, so their mean and spread tell all
            means, spreads = margins.mean(axis=2), margins.std(axis=2) + 1e-12
            means += np.outer(linear_boundary(means.sum(axis=1), size), [1, -1])
            # A real study has only its own held-out patients to set the boundary by.
            spreads *= np.sqrt(1 + linear_boundary(np.zeros(1), size) ** 2 * (1 / size).sum() / 4)
            distances = means / spreads
            return -ndtri(ndtr(-distances.clip(-CERTAIN, CERTAIN)).mean(axis=1))
        errors = (1 - np.sign(margins).mean(axis=(1, 2))) / 2
        return -ndtri(errors.clip(0.25 / len(new), 1 - 0.25 / len(new)))


def _contrast(counts: np.ndarray, share: float) -> np.ndarray:
    """The unit vector that sets discovery's difference of means against the whole study's."""
    # Discovery is balanced for as long as the smaller class, which comes last, has patients.
    variance = (1 / counts).sum() / share
    fewer = min(2 / variance, counts[1])
    parts = []
    for sign, count, drawn in zip(
        (-1, 1), counts, (1 / (variance - 1 / fewer), fewer), strict=True
    ):
        in_discovery = np.arange(count) < max(round(drawn), 1)
        parts.append(sign * (in_discovery / in_discovery.sum() - 1 / count))
    contrast = np.concatenate(parts, dtype=np.float32)
    return contrast / (np.linalg.norm(contrast) or 1)


def _new_patients(genes: int, rng: np.random.Generator) -> np.ndarray:
    """Evenly spread, and with exactly the right covariance, a few patients stand for all."""
    even = qmc.Sobol(min(genes, _EVENLY_SPREAD), seed=rng).random_base2(max(8, genes.bit_length()))
    new = rng.standard_normal((len(even), genes))
    new[:, : even.shape[1]] = ndtri(even.clip(1e-6))
    return (np.linalg.qr(new - new.mean(axis=0))[0] * np.sqrt(len(new))).astype(np.float32)


def _one_split(y: np.ndarray, trains: np.ndarray) -> Repeat:
    weights = class_weights(np.bincount(y[trains])[None])[:, y] * trains
    no_draws = np.zeros((2, 1, 2), int)
    return Repeat(y, ~trains[None], weights, no_draws, no_draws, np.zeros(2, int))
