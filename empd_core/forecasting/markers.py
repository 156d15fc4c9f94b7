"""What a pilot shows to a keener learner than the study's own.

On a few patients, ranking by t favours genes whose variance happens to be small, and that fault
fades as Phase 1 grows. Pooling each gene's variance with the typical one removes most of it, so
these figures look further ahead than the pilot's own learning curve.
"""

import numpy as np

from empd_core.endpoint import Binary
from empd_core.patients import Patients

RANKS = (1, 4, 20, 100)
_SHUFFLES = 40
_SPLITS = 3
_MOST_FOLDS = 12
_TINY = 1e-12


class Markers:
    def __init__(self, X: np.ndarray, patients: Patients) -> None:
        centred = X - X.mean(axis=0)
        variances = centred.var(axis=0)[np.ptp(X, axis=0) > 0]
        unit = np.sqrt(np.median(variances)) if variances.size else 1.0
        self._values = (centred / unit).astype(np.float32)
        self._squares = self._values**2
        self._patients, self._endpoint = patients, Binary(patients.y)

    def top_effects(self, rng: np.random.Generator) -> np.ndarray:
        """(2, ranks): standardised differences of the best genes, with true and shuffled labels."""
        shuffles = [
            self._endpoint.permutations(self._patients, rng, 1)[0] for _ in range(_SHUFFLES)
        ]
        cases = np.array([self._patients.y, *shuffles]) == 1
        _, difference, variance = self._contrast(~cases, cases)
        effects = np.sort(np.abs(difference) / np.sqrt(variance))
        effects = effects[:, -np.minimum(RANKS, (effects.shape[1] + 1) // 2)]
        return np.stack([effects[0], np.median(effects[1:], axis=0)])

    def separation(self, panel_sizes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """(panel,): standard deviations between the classes' held-out linear scores."""
        case = self._patients.y == 1
        scores = np.stack([self._held_out_scores(panel_sizes, rng) for _ in range(_SPLITS)])
        cases, controls = scores[..., case], scores[..., ~case]
        spread = np.sqrt((cases.var(axis=2) + controls.var(axis=2)) / 2 + _TINY)
        return ((cases.mean(axis=2) - controls.mean(axis=2)) / spread).mean(axis=0)

    def _held_out_scores(self, panel_sizes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """(panel, samples): diagonal discriminants, with genes chosen inside each fold."""
        patients, top = self._patients, panel_sizes[-1]
        order = rng.permutation(len(patients.in_class))
        train, test = patients.split(order, min(patients.default_folds(), _MOST_FOLDS))
        contrasts = self._contrast(train & (patients.y == 0), train & (patients.y == 1))
        scores = np.zeros((len(patients.y), len(panel_sizes)))
        for held, middle, difference, variance in zip(test, *contrasts, strict=True):
            merit = difference**2 / variance
            genes = np.argpartition(-merit, top - 1)[:top]
            genes = genes[np.argsort(-merit[genes])]
            votes = (self._values[np.ix_(held, genes)] - middle[genes]) * difference[genes]
            totals = (votes / variance[genes]).cumsum(axis=1) / (merit[genes].cumsum() + _TINY)
            scores[held] = totals[:, panel_sizes - 1]
        return scores.T

    def _contrast(self, controls: np.ndarray, cases: np.ndarray) -> tuple[np.ndarray, ...]:
        """For each row of the masks and each gene: midpoint, difference and moderated variance."""
        shares = np.stack([controls, cases]).astype(np.float32)
        shares /= shares.sum(axis=2, keepdims=True)
        means = shares @ self._values
        within = np.maximum(shares.mean(axis=0) @ self._squares - (means**2).mean(axis=0), 0)
        return means.mean(axis=0), means[1] - means[0], within + 0.5
