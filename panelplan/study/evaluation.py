"""The long computations of a study: a dataset and a method go to the engine."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import empd_core
from empd_core import Forecast, SignalTest, Tradeoff
from empd_core.assay import SimulatedAssay, simulate_assay
from empd_core.forecasting import LARGEST_PANEL, resize
from empd_core.interim import supports_design
from empd_core.resampling import Progress, stage
from panelplan.dataset import Dataset
from panelplan.errors import InputError, refusing
from panelplan.learners import LEARNERS
from panelplan.settings import Goal, Method
from panelplan.study.candidates import Candidates, find_candidates
from panelplan.wording import listed

RUNNERS_UP = 100  # genes ranked beyond the panel, from which stand-ins come
_FEWEST_TO_SIMULATE = 20  # among fewer candidates, there are no reference genes to speak of


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What resampling the pilot gave. No target or price has a part in it."""

    digest: str  # of the dataset
    method: Method
    candidates: Candidates
    tradeoff: Tradeoff
    signal: SignalTest
    ranking: np.ndarray  # the best candidates on all samples, by the rule used in the folds
    assay: SimulatedAssay | None  # None where there is no change of normalisation to simulate

    def suits(self, reference_genes: int) -> bool:
        return self.assay is None or reference_genes in (0, self.assay.reference_genes)


@refusing()
def evaluate(
    dataset: Dataset,
    method: Method,
    progress: Progress | None = None,
    reference_genes: int = Goal.reference_genes,
) -> Evaluation:
    if len(dataset.classes) != 2:
        raise InputError(
            f"A plan compares two classes, but there are {len(dataset.classes)}: "
            f"{listed(dataset.classes)}. Name two with --classes CASE CONTROL."
        )
    candidates = find_candidates(dataset, method.genes)
    problem = _problem(dataset, method, candidates)
    tradeoff = measure(dataset, method, candidates, stage(progress, 0, 0.8))
    signal = empd_core.signal_test(
        problem["X"],
        dataset.y,
        groups=dataset.groups,
        batches=dataset.batches,
        random_state=method.seed,
        progress=stage(progress, 0.8, 0.9),
    )
    top = min(int(tradeoff.panel_sizes.max()) + RUNNERS_UP, len(candidates.columns))
    ranking = empd_core.rank_genes(
        problem["X"], dataset.y, statistic=method.statistic, top=top, forced=candidates.forced
    )
    assay = None
    is_worth_it = supports_design(signal, tradeoff) and not dataset.normalisers
    if is_worth_it and len(candidates.columns) >= _FEWEST_TO_SIMULATE:
        assay = simulate_assay(
            panel_sizes=tradeoff.panel_sizes,
            reference_genes=reference_genes or Goal.reference_genes,
            progress=stage(progress, 0.9, 1),
            **problem,
        )
    elif progress:
        progress(1)
    return Evaluation(dataset.digest, method, candidates, tradeoff, signal, ranking, assay)


@refusing()
def with_reference_genes(
    dataset: Dataset, evaluation: Evaluation, count: int, progress: Progress | None = None
) -> Evaluation:
    """The same results, with the assay simulated for that many reference genes."""
    if evaluation.suits(count):
        return evaluation
    problem = _problem(dataset, evaluation.method, evaluation.candidates)
    sizes = evaluation.tradeoff.panel_sizes
    assay = simulate_assay(panel_sizes=sizes, reference_genes=count, progress=progress, **problem)
    return replace(evaluation, assay=assay)


@refusing()
def with_scores(
    dataset: Dataset, evaluation: Evaluation, progress: Progress | None = None
) -> Tradeoff:
    """The trade-off of a study that was saved without held-out scores, with those measured."""
    saved, candidates = evaluation.tradeoff, evaluation.candidates
    method = replace(
        evaluation.method,
        phase1_sizes=tuple(saved.phase1_sizes.tolist()),
        panel_sizes=tuple(saved.panel_sizes.tolist()),
        repeats=saved.record.repeats,
    )
    return replace(saved, held_out=measure(dataset, method, candidates, progress).held_out)


@refusing()
def measure(
    dataset: Dataset, method: Method, candidates: Candidates, progress: Progress | None = None
) -> Tradeoff:
    return empd_core.tradeoff(
        phase1_sizes=method.phase1_sizes,
        panel_sizes=method.panel_sizes,
        repeats=method.repeats,
        protocol=method.protocol,
        progress=progress,
        **_problem(dataset, method, candidates),
    )


@refusing()
def read_pilot(
    dataset: Dataset, evaluation: Evaluation, progress: Progress | None = None
) -> Forecast:
    return empd_core.forecast(
        study_size=min(dataset.patients_per_class()),
        signal=evaluation.signal,
        measured=evaluation.tradeoff,
        progress=progress,
        **_problem(dataset, evaluation.method, evaluation.candidates),
    )


@refusing()
def for_study(
    pilot: Forecast, evaluation: Evaluation, goal: Goal, size: tuple[int, ...]
) -> Forecast:
    """A pilot's forecast for a study of that size, which takes no time."""
    resized = resize(pilot, size, question=goal.question, external=goal.external)
    held = np.multiply(pilot.record.patients, not goal.external)
    rows = np.union1d(resized.phase1_sizes, np.minimum([pilot.pilot.size, *size], resized.horizon))
    # Past a class that is full, a row may profile nobody more than the last.
    profiled = np.clip(rows[:, None], held, size).sum(axis=1)
    is_new = (np.diff(profiled, prepend=0) > 0) | (rows <= held.min())
    panels = evaluation.tradeoff.panel_sizes
    return resize(
        resized,
        size,
        phase1_sizes=rows[is_new],
        panel_sizes=np.unique(
            np.minimum(panels, len(evaluation.candidates.forced) + LARGEST_PANEL)
        ),
    )


def warm_up() -> None:
    """Compile the kernels, or load them from the cache, on a problem too small to take time."""
    X, y = np.random.default_rng(0).normal(size=(8, 4)), np.arange(8) % 2
    empd_core.tradeoff(X, y, repeats=1, statistic="moderated", classifier="linear", n_jobs=1)
    empd_core.tradeoff(X, y, repeats=1, n_jobs=1)
    from ebc_core import group_genes

    group_genes(X[0])


def _problem(dataset: Dataset, method: Method, candidates: Candidates) -> dict[str, Any]:
    return {
        "X": candidates.values(dataset),
        "y": dataset.y,
        "groups": dataset.groups,
        "batches": dataset.batches,
        "statistic": method.statistic,
        "forced": candidates.forced,
        "random_state": method.seed,
        **LEARNERS[method.classifier].engine_options(),
    }
