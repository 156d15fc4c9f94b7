"""Reference genes, which stand in for the whole array in Phase 2, and what that costs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from empd_core import ranking
from empd_core.checks import DesignError
from empd_core.classifiers import boundary_of, fold_scorer, is_compiled
from empd_core.endpoint import Endpoint, check_data
from empd_core.folds import Repeat, draw_repeat, repeat_generator
from empd_core.grids import panel_grid, require_patients
from empd_core.ranking import Statistic
from empd_core.resampling import FoldScorer, Progress

_SHORTLIST = 100
_POOL = 500
_PHASE1_SIZES = (4, 10, 25)
_MOST_FOLDS = 10
_SAMPLES_TESTED = 800  # over all repeats


@dataclass(frozen=True)
class AssayCheck:
    """One design's mean balanced accuracy, three ways, on the same draws and folds."""

    whole_array: float  # the data as uploaded
    by_reference_genes: float  # with offsets and noise added
    unnormalised: float  # with the same offsets and noise
    patients: int  # per class in the Phase 1 that was simulated
    offset: float
    noise: float


@dataclass(frozen=True, eq=False)
class SimulatedAssay:
    phase1_sizes: np.ndarray
    panel_sizes: np.ndarray
    accuracy: np.ndarray  # (the three ways of `AssayCheck`, phase1, panel)
    reference_genes: int
    offset: float
    noise: float

    def of(self, patients: int, genes: int) -> AssayCheck:
        """That of the nearest design simulated."""
        row, column = _nearest(self.phase1_sizes, patients), _nearest(self.panel_sizes, genes)
        whole, by_references, unnormalised = self.accuracy[:, row, column].tolist()
        size = int(self.phase1_sizes[row])
        return AssayCheck(whole, by_references, unnormalised, size, self.offset, self.noise)

    def nearest(self, phase1_sizes: np.ndarray, panel_sizes: np.ndarray) -> np.ndarray:
        """`accuracy` on another grid, from the nearest designs simulated."""
        rows = _nearest(self.phase1_sizes, phase1_sizes)
        return self.accuracy[:, rows][..., _nearest(self.panel_sizes, panel_sizes)]


def _nearest(simulated: np.ndarray, sizes: ArrayLike) -> np.ndarray:
    return np.abs(np.log(simulated / np.asarray(sizes)[..., None])).argmin(axis=-1)


def choose_reference_genes(
    X: np.ndarray, y: np.ndarray, count: int, *, exclude: ArrayLike = ()
) -> np.ndarray:
    """Up to `count` genes: well expressed, stable, and unrelated to the class and each other.

    X : (samples, genes), on a log-like scale and not standardised; y : 0 or 1
    """
    genes = _stable_genes(X, X.shape[1])
    genes = genes[~np.isin(genes, exclude)]
    return genes[_steadiest(X[:, genes], y, count)]


def _stable_genes(X: np.ndarray, most: int) -> np.ndarray:
    """The least variable of the well-expressed genes. Among few genes, any level will do."""
    level, variance = X.mean(axis=0), X.var(axis=0)
    # The very brightest genes only look stable, because the scanner or the normalisation caps them.
    dimmest, brightest = np.quantile(level, [0.5, 0.99] if len(level) >= _SHORTLIST else [0, 1])
    genes = np.flatnonzero((level >= dimmest) & (level <= brightest) & (variance > 0))
    return genes[np.argsort(variance[genes], kind="stable")[:most]]


def _steadiest(X: np.ndarray, y: np.ndarray, count: int) -> np.ndarray:
    variance = X.var(axis=0)
    genes = np.argsort(variance, kind="stable")
    genes = genes[np.ptp(X, axis=0)[genes] > 0][: max(_SHORTLIST, 2 * count)]
    centred = X[:, genes] - X[:, genes].mean(axis=0)
    scaled = centred / np.linalg.norm(centred, axis=0)
    with_class = ((y - y.mean()) / y.std() @ scaled) ** 2  # about t²
    class_penalty = np.exp(np.minimum(with_class / 8, 100))

    # Each next gene is the one that keeps the mean of the chosen genes steadiest.
    chosen: list[int] = []
    closest = np.zeros(len(genes))
    for _ in range(min(count, len(genes))):
        wobble = (centred[:, chosen].sum(axis=1, keepdims=True) + centred).var(axis=0)
        unfitness = wobble * class_penalty / np.maximum(1 - closest**2, 1e-9)
        unfitness[chosen] = np.inf
        chosen.append(int(unfitness.argmin()))
        closest = np.maximum(closest, np.abs(scaled[:, chosen[-1]] @ scaled))
    return genes[chosen]


def simulate_assay(
    X: ArrayLike,
    y: ArrayLike | Endpoint,
    *,
    panel_sizes: ArrayLike,
    phase1_sizes: ArrayLike = _PHASE1_SIZES,
    reference_genes: int = 5,
    statistic: Statistic = "t",
    groups: ArrayLike | None = None,
    batches: ArrayLike | None = None,
    forced: Sequence[int] = (),
    classifier: Any = None,
    standardise: bool = True,
    offset: float = 1.0,
    noise: float = 0.1,
    repeats: int | None = None,
    random_state: int = 0,
    progress: Progress | None = None,
) -> SimulatedAssay:
    """Cross-validate designs as a targeted assay would measure them.

    Each sample gets an offset and each value noise, with those standard deviations in X's units.
    Markers and reference genes are both chosen on the Phase-1 draw, inside each fold. The
    method is given as to `tradeoff`.
    """
    X, endpoint = check_data(X, y)
    y = endpoint.strata
    if reference_genes < 1:
        raise DesignError("An assay is simulated with one or more reference genes.")
    cohort = require_patients(y, groups, batches)
    n_folds = min(_MOST_FOLDS, cohort.default_folds())
    sizes = np.unique(np.minimum(phase1_sizes, cohort.largest_draw(n_folds)))
    lengths = np.unique(panel_grid(X.shape[1], panel_sizes))
    ranker = endpoint.ranker(X, ranking.standardise(X), statistic, forced)
    # Stability ignores the labels, so the search can be narrowed once for all draws.
    pool = _stable_genes(X, _POOL)
    tested = _SAMPLES_TESTED if is_compiled(classifier) else _SAMPLES_TESTED // 4
    repeats = repeats or int(np.clip(tested // len(y), 1, 20))
    scores = np.zeros((3, len(sizes), len(lengths), repeats, len(y)), np.float32)
    for index in range(repeats):
        rng = repeat_generator(random_state, index)
        repeat = draw_repeat(
            cohort, rng, protocol="study", sizes=sizes, n_folds=n_folds, reference=False
        )
        panels = ranker.top_genes(repeat.members, repeat.counts, 0 * repeat.first_own, lengths[-1])
        errors = rng.normal(0, offset, (len(y), 1)) + rng.normal(
            0, noise, (len(y), lengths[-1] + reference_genes)
        )
        for fold, row in np.ndindex(n_folds, len(sizes)):
            markers, drawn = panels[fold, row], repeat.members[fold, :, : sizes[row]].ravel()
            # Markers that only a panel of most of the genes holds may serve a smaller one.
            spare = pool[~np.isin(pool, markers[: X.shape[1] // 4])]
            chosen = _steadiest(X[np.ix_(drawn, spare)], y[drawn], reference_genes)
            genes = np.r_[markers, spare[chosen]]
            raw, references = np.split(
                X[:, genes] + errors[:, : len(genes)], [len(markers)], axis=1
            )
            loading = references.sum(axis=1, keepdims=True) / max(1, len(chosen))
            ways = np.hstack([X[:, markers], raw - loading, raw])
            unscaled = None if standardise else ways
            model = fold_scorer(classifier, ranking.standardise(ways), unscaled, random_state)
            scores[:, row, :, index] += _fold_scores(model, repeat.only(np.array([fold])), lengths)
        scores[..., index, :] -= boundary_of(model, scores[..., index, :], cohort, repeat)
        if progress:
            progress((index + 1) / repeats)
    accuracy = endpoint.measure(scores, cohort)[:2].mean(axis=(0, 4))
    return SimulatedAssay(sizes, lengths, accuracy, reference_genes, offset, noise)


def _fold_scores(model: FoldScorer, fold: Repeat, lengths: np.ndarray) -> np.ndarray:
    """(ways, panel, samples). The engine takes each way's columns as it takes a Phase-1 size's."""
    panels = np.arange(3 * lengths[-1], dtype=np.int32).reshape(3, -1)
    own_draw = replace(fold, first_own=0 * fold.first_own)
    return model.held_out_scores(own_draw, np.stack([panels] * 2), lengths)
