"""Runs repeats on all cores: rank in Phase 1, train in Phase 2, score the held-out samples."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend

from empd_core.folds import Repeat
from empd_core.ranking import GeneRanker

Progress = Callable[[float], None]

# Multiplications in one work unit: a fraction of a second, so that cancelling is prompt.
_UNIT_OF_WORK = 5e9
_ESTIMATOR_FITS_PER_UNIT = 100
_BATCHES_PER_REMOTE_WORKER = 4


class FoldScorer(Protocol):
    """A classifier as the engine runs it, holding the samples' values."""

    name: str
    is_compiled: bool  # it fits many panels in one call, and releases the GIL

    def held_out_scores(
        self, repeat: Repeat, panels: np.ndarray, panel_sizes: np.ndarray
    ) -> np.ndarray:
        """Of shape (sizes, panel sizes, samples), and 0 for a sample that no fold tests.

        A score is positive for a sample called a case, or higher for an earlier event. Of several
        classes, it is the class called.
        """


@dataclass(frozen=True)
class Outcome:
    repeat: Repeat
    scores: np.ndarray  # (sizes, panel sizes, samples), as a `FoldScorer` gives them
    panels: np.ndarray  # (sizes, largest panel): the genes of the repeat's own draw


def stage(progress: Progress | None, start: float, stop: float) -> Progress | None:
    """For a step that takes the whole from `start` to `stop`."""
    return None if progress is None else lambda share: progress(start + share * (stop - start))


def fold_work(n_samples: int, n_genes: int, n_sizes: int, panel_sizes: np.ndarray) -> float:
    """A rough count of the multiplications in one fold."""
    kernel = n_samples**2 * (panel_sizes[-1] + 20 * len(panel_sizes))
    return float(n_sizes * (kernel + 40 * n_genes) + 5 * n_samples * n_genes)


def run_repeats(
    ranker: GeneRanker,
    classifier: FoldScorer,
    repeats: Iterable[Repeat],
    n_repeats: int,
    panel_sizes: np.ndarray,
    *,
    n_jobs: int | None,
    progress: Progress | None,
) -> Iterator[Outcome]:
    """Each repeat's outcome, in order. `progress` cancels by raising.

    The work runs in threads, unless `joblib.parallel_config` names another backend.
    """
    score = partial(_score_folds, ranker, classifier, panel_sizes)
    sent: deque[tuple[Repeat, float]] = deque()

    def units() -> Iterator[object]:
        for repeat in repeats:
            n_folds = len(repeat.test)
            n_units = _units_in(repeat, ranker, classifier, panel_sizes)
            for folds in np.array_split(np.arange(n_folds), n_units):
                sent.append((repeat, (folds[-1] + 1) / n_folds))
                yield delayed(score)(repeat.only(folds))

    pieces = _parallel(n_jobs, n_repeats, holds_gil=not classifier.is_compiled)(units())
    finished, total = 0, 0
    try:
        for scores, panels in pieces:
            repeat, share_of_repeat = sent.popleft()
            if progress:
                progress((finished + share_of_repeat) / n_repeats)
            total = scores + total  # each sample is tested in one unit, and is 0 in the others
            if share_of_repeat == 1:
                yield Outcome(repeat, np.asarray(total), panels)
                finished, total = finished + 1, 0
    except BaseException as stop:
        pieces.throw(stop)  # joblib then drops the waiting units, without a warning


def _score_folds(
    ranker: GeneRanker, classifier: FoldScorer, panel_sizes: np.ndarray, unit: Repeat
) -> tuple[np.ndarray, np.ndarray]:
    panels = ranker.top_genes(unit.members, unit.counts, unit.first_own, panel_sizes[-1])
    return classifier.held_out_scores(unit, panels, panel_sizes), panels[-1].copy()


def _units_in(
    repeat: Repeat, ranker: GeneRanker, classifier: FoldScorer, panel_sizes: np.ndarray
) -> int:
    """It depends on the problem alone, since a fit starts from the one before it in its unit."""
    n_folds, n_sizes = len(repeat.test), repeat.counts.shape[1]
    if classifier.is_compiled:
        per_fold = fold_work(len(repeat.y), ranker.n_genes, n_sizes, panel_sizes) / _UNIT_OF_WORK
    else:
        per_fold = n_sizes * len(panel_sizes) / _ESTIMATOR_FITS_PER_UNIT
    return min(n_folds, 1 + int(n_folds * per_fold))


def _parallel(n_jobs: int | None, n_repeats: int, *, holds_gil: bool) -> Parallel:
    batch_size = 1
    if getattr(get_active_backend(prefer="threads")[0], "uses_threads", False):
        # Small scikit-learn fits are mostly Python, and threads would only wait for each other.
        n_jobs = 1 if holds_gil else n_jobs
    else:
        # Each batch carries the data with it, so losing a worker loses nothing. Send few.
        batch_size = -(-n_repeats // (_BATCHES_PER_REMOTE_WORKER * effective_n_jobs(n_jobs)))
    return Parallel(n_jobs, prefer="threads", return_as="generator", batch_size=batch_size)
