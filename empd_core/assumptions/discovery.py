"""Simulated studies as they grow, and the panels that discovery would find at each size.

No patient is drawn. A ranking needs only each gene's difference of means and its standard
deviation, and of the genes that do not differ it needs only the luckiest few, which are drawn
from their order statistics. So neither the patients nor the genes measured add to the work.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, ndtr

from empd_core.assumptions.population import Population
from empd_core.ranking import Statistic

CERTAIN = 10  # the highest accuracy as a normal score, whose error rate a float32 still holds
_RANK_SUM_EFFICIENCY = 3 / np.pi  # beside the t statistic, on normal data
_NORMAL_SCORES = np.linspace(-6, 4, 60)  # at which a standard deviation's distribution is summed
_SCORES = np.geomspace(1e-3, 1e5, 500)  # in standard errors


class Panels(NamedTuple):
    """Each study's best genes, best first, as arrays of shape (studies, genes)."""

    size: int  # which of the sizes discovery had
    gene: np.ndarray  # which informative gene it is, where it is one
    is_informative: np.ndarray
    difference: np.ndarray  # of the class means in discovery
    sd: np.ndarray


class Studies:
    """`count` studies, each seen at all of `sizes`: rising controls and cases, (sizes, 2)."""

    def __init__(
        self,
        population: Population,
        sizes: np.ndarray,
        count: int,
        top: int,
        rng: np.random.Generator,
    ) -> None:
        self.population, self.sizes, self._top = population, sizes, top
        self._variance, self._df = (1 / sizes).sum(axis=1), sizes.sum(axis=1) - 2
        # The patients who join between two sizes add to the sums of those before them.
        own, shared = (len(sizes), count, population.informative), (len(sizes), count, 1)
        errors = population.correlate(_mirrored(own, rng), _mirrored(shared, rng))
        precision = (1 / self._variance).astype(np.float32)[:, None, None]
        sums = (errors * np.sqrt(np.diff(precision, axis=0, prepend=np.float32(0)))).cumsum(axis=0)
        self._errors = sums / precision
        joining = np.diff(self._df, prepend=0).astype(np.float32)[:, None, None]
        # A gene's squares split into those along the shared error, and those across it.
        length = np.sqrt(rng.chisquare(joining, shared), dtype=np.float32)
        squares = population.correlate(_mirrored(own, rng), length) ** 2
        across = 2 * rng.standard_gamma((joining - 1) / 2, own, np.float32)
        squares += (1 - population.correlation) * across
        self._sd = np.sqrt(squares.cumsum(axis=0) / self._df[:, None, None].astype(np.float32))

        others = population.genes - population.informative
        arrivals = rng.exponential(size=(count, min(top, others))).cumsum(axis=1)
        rest = rng.gamma(others + 1 - arrivals.shape[1], size=(count, 1))
        self._tails = np.log(arrivals / (arrivals[:, -1:] + rest))
        self._later_errors = _mirrored((count, top), rng)

    def panels(self, size: int, statistic: Statistic) -> Panels:
        """What discovery finds at that size."""
        effect, df = self.population.effect, self._df[size]
        difference, sd = effect + self._errors[size], self._sd[size]
        lost = effect * (1 - _RANK_SUM_EFFICIENCY**0.5) * (statistic == "wilcoxon")
        lucky_score, lucky_sd = self._luckiest(size, statistic)
        scores = np.hstack([abs(difference - lost) / _divisor(statistic, sd, df), lucky_score])
        best = np.argsort(-scores, axis=1)[:, : self._top]
        lucky = lucky_score * _divisor(statistic, lucky_sd, df)
        difference, sd = (
            np.take_along_axis(np.hstack(both, dtype=np.float32), best, axis=1)
            for both in ((difference, lucky), (sd, lucky_sd))
        )
        is_informative = best < self.population.informative
        return Panels(size, best * is_informative, is_informative, difference, sd)

    def differences(self, panels: Panels, size: int) -> np.ndarray:
        """The panels' differences of means once the studies have grown to that size."""
        share = float(self._variance[size] / self._variance[panels.size])
        spread = float(self._variance[size] * (1 - share)) ** 0.5
        return np.where(
            panels.is_informative,
            self.population.effect + np.take_along_axis(self._errors[size], panels.gene, axis=1),
            share * panels.difference + spread * self._later_errors,
        )

    def faded(self, panels: Panels, size: int) -> np.ndarray:
        """How much of their differences they have lost by then, in standard errors."""
        variance = self._variance[panels.size] - self._variance[size]
        return (panels.difference - self.differences(panels, size)) / np.sqrt(variance or 1)

    def sds(self, panels: Panels, size: int, rng: np.random.Generator) -> np.ndarray:
        """Their standard deviations then, which keep what luck they had in discovery."""
        before, now = self._df[[panels.size, size]]
        later = rng.gamma((now - before) / 2, 2, panels.sd.shape)
        return np.sqrt((before * panels.sd**2 + later) / now)

    def _luckiest(self, size: int, statistic: Statistic) -> tuple[np.ndarray, np.ndarray]:
        """The best scores among the genes that do not differ, and the usual sd behind each."""
        df = self._df[size]
        sd, mass = _sd_distribution(df)
        divisor = _divisor(statistic, sd, df)
        z = _SCORES[:, None] * divisor
        tail, density = 2 * ndtr(-z) @ mass, np.exp(-(z**2) / 2) * divisor * mass
        possible = tail > 1e-30
        position = np.interp(-self._tails, -np.log(tail[possible]), np.flatnonzero(possible))
        score = _SCORES[0] * (_SCORES[1] / _SCORES[0]) ** position
        usual_sd = density[possible] @ sd / density[possible].sum(axis=1)
        return score * np.sqrt(self._variance[size]), usual_sd[position.round().astype(int)]


class PlainRule(NamedTuple):
    """A sum of the panel's genes, each weighted by its difference of means to some `power`."""

    population: Population
    panel_sizes: np.ndarray
    power: int

    def separation(self, is_informative: np.ndarray, differences: np.ndarray) -> np.ndarray:
        """(studies, panel sizes): its accuracy on new patients, as a normal score."""
        weights = differences * abs(differences) ** (self.power - 1)
        on_panel = (np.arange(weights.shape[1])[:, None] < self.panel_sizes).astype(np.float32)
        useful, correlation = weights * is_informative, self.population.correlation
        total = useful @ on_panel
        variance = (weights**2 - correlation * useful**2) @ on_panel + correlation * total**2
        return np.minimum(self.population.effect * total / (2 * np.sqrt(variance)), CERTAIN)


def _divisor(statistic: Statistic, sd: np.ndarray, df: float) -> np.ndarray:
    """What the ranking divides a gene's difference by."""
    if statistic != "moderated":
        return sd
    values, mass = _sd_distribution(df)
    return sd + float(values @ mass)


def _sd_distribution(df: float) -> tuple[np.ndarray, np.ndarray]:
    """The values that an estimate of a standard deviation of 1 takes, and their chances."""
    mass = np.exp(-(_NORMAL_SCORES**2) / 2)
    return np.sqrt(chdtri(df, ndtr(-_NORMAL_SCORES)) / df), mass / mass.sum()


def _mirrored(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Normal errors. Every second study has the opposite luck, which steadies the medians."""
    *sizes, count, genes = shape
    half = rng.standard_normal((*sizes, -(-count // 2), genes), np.float32)
    return np.stack([half, -half], axis=-2).reshape(*sizes, -1, genes)[..., :count, :]
