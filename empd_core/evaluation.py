"""The trade-off between Phase-1 patients and panel genes (Jaeger et al. 2005)."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from empd_core import ranking
from empd_core.checks import check_choice, check_sizes
from empd_core.endpoint import Endpoint, check_data
from empd_core.estimator import Estimator
from empd_core.folds import PROTOCOLS, Protocol, Repeat, draw_repeat, repeat_generator
from empd_core.grids import panel_grid, phase1_grid, require_patients
from empd_core.linear import Linear
from empd_core.patients import Patients
from empd_core.record import Record, digest_of, package_versions
from empd_core.resampling import FoldScorer, Progress, fold_work, run_repeats
from empd_core.result import HeldOutScores, Tradeoff
from empd_core.svm import Svm
from empd_core.threshold import fold_boundaries

_COMPILED: dict[str, Callable[[np.ndarray], FoldScorer]] = {"svm": Svm, "linear": Linear}
_PAPER_REPEATS = 30
_ESTIMATOR_REPEATS = 10
_WORK_FOR_REPEATS = 5e11


def tradeoff(
    X: ArrayLike,
    y: ArrayLike | Endpoint,
    *,
    phase1_sizes: ArrayLike | None = None,
    panel_sizes: ArrayLike | None = None,
    repeats: int | None = None,
    statistic: ranking.Statistic = "t",
    protocol: Protocol = "study",
    groups: ArrayLike | None = None,
    batches: ArrayLike | None = None,
    forced: Sequence[int] = (),
    n_folds: int | None = None,
    classifier: Any = None,
    standardise: bool = True,
    random_state: int = 0,
    n_jobs: int | None = -1,
    progress: Progress | None = None,
) -> Tradeoff:
    """Cross-validate every design: genes chosen on a few patients, a classifier trained on all.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_genes)
        Expression on a log-like scale.
    y : array-like of shape (n_samples,) or Endpoint
        Two classes; the label that sorts last is the case.
    phase1_sizes, panel_sizes : array-like of int, optional
        Patients per class in discovery, and genes; by default from the data's size.
    repeats, n_folds : int, optional
        Draws of the discovery patients, and folds; by default from the protocol and the data.
    statistic : {"t", "moderated", "wilcoxon"}
    protocol : {"study", "paper"}
    groups, batches : array-like of shape (n_samples,), optional
        The patient and the batch of each sample. A patient or small batch is held out whole.
    forced : sequence of int
        Columns that every panel holds.
    classifier : {"svm", "linear"} or scikit-learn classifier, optional
        By default the SVM. One from scikit-learn gets standardised genes unless `standardise` is
        false, and class weights if it, or a pipeline's last step, takes `sample_weight`.
    progress : callable, optional
        Called with the share done; it cancels by raising.

    Returns
    -------
    Tradeoff
        Its measures have the shape (n_phase1_sizes, n_panel_sizes, repeats).
    """
    X, endpoint = check_data(X, y)
    y = endpoint.strata
    check_choice("protocol", protocol, PROTOCOLS)
    patients = require_patients(y, groups, batches)
    digest = digest_of(X, y, patients.patient, *([patients.batch] * patients.share_batches))
    if protocol == "paper":
        balanced = patients.balanced_subset(np.random.default_rng(random_state))
        X, endpoint, patients = X[balanced], endpoint.subset(balanced), patients.subset(balanced)
    phase1, n_folds = phase1_grid(patients, protocol, phase1_sizes, n_folds)
    panel = panel_grid(X.shape[1], panel_sizes, len(set(forced)))
    # The kernels need increasing sizes; the result keeps the order given.
    sizes, rows = np.unique(phase1, return_inverse=True)
    lengths, columns = np.unique(panel, return_inverse=True)
    standardised = ranking.standardise(X)
    ranker = endpoint.ranker(X, standardised, statistic, forced)
    model = fold_scorer(classifier, standardised, None if standardise else X, random_state)
    if repeats is None:
        work = n_folds * fold_work(len(X), X.shape[1], len(sizes), lengths)
        repeats = _default_repeats(protocol, model, work)
    repeats = int(check_sizes(repeats, "repeats", 1, 100_000, "more would change nothing")[0])
    plans = (
        draw_repeat(
            patients,
            repeat_generator(random_state, index),
            protocol=protocol,
            sizes=sizes,
            n_folds=n_folds,
            reference=protocol == "study" or index == 0,  # the paper has one reference
        )
        for index in range(repeats)
    )
    designs, references, panels = [], [], []
    kept: list[tuple[np.ndarray, np.ndarray]] = []
    for outcome in run_repeats(
        ranker, model, plans, repeats, lengths, n_jobs=n_jobs, progress=progress
    ):
        boundary = boundary_of(model, outcome.scores, patients, outcome.repeat)
        measures = endpoint.measure(outcome.scores, patients, boundary)[:, :, columns]
        designs.append(measures[:, rows])
        references.extend(measures[:2, len(sizes) :].mean(axis=0))
        panels.append(outcome.panels[rows])
        if HeldOutScores.has_room(len(kept), outcome.scores):
            kept.append((outcome.scores[rows][:, columns], outcome.repeat.test))

    sensitivity, specificity, auc = np.stack(designs, axis=-1)
    record = Record(
        protocol=protocol,
        statistic=statistic,
        classifier=model.name,
        patients=tuple(patients.per_class.tolist()),
        n_genes=X.shape[1],
        n_folds=n_folds,
        repeats=repeats,
        seed=random_state,
        digest=digest,
        versions=package_versions(),
        chance=endpoint.chance,
    )
    reference = np.mean(references, axis=0)
    drawn, held_out = np.stack(panels, axis=1), HeldOutScores.of(kept, patients)
    return Tradeoff(
        phase1, panel, sensitivity, specificity, auc, reference, drawn, record, held_out
    )


def is_compiled(classifier: Any) -> bool:
    """Whether `classifier` is one of the engine's own, which cost little to cross-validate."""
    return classifier is None or isinstance(classifier, str)


def fold_scorer(
    classifier: Any, standardised: np.ndarray, unscaled: np.ndarray | None, seed: int
) -> FoldScorer:
    """The `classifier` of `tradeoff`. One from scikit-learn gets the `unscaled` values, if any."""
    if is_compiled(classifier):
        check_choice("classifier", classifier or "svm", tuple(_COMPILED))
        return _COMPILED[classifier or "svm"](standardised)
    return Estimator(classifier, standardised if unscaled is None else unscaled, seed)


def boundary_of(
    model: FoldScorer, scores: np.ndarray, patients: Patients, repeat: Repeat
) -> np.ndarray | float:
    """The score above which each sample of one repeat is called a case."""
    if isinstance(model, Linear) and np.ptp(patients.per_class):
        return fold_boundaries(scores, patients, repeat.test.argmax(axis=0))
    return 0.0


def _default_repeats(protocol: Protocol, model: FoldScorer, work_per_repeat: float) -> int:
    if not model.is_compiled:
        return _ESTIMATOR_REPEATS
    if protocol == "paper":
        return _PAPER_REPEATS
    # Large cohorts cost more a repeat, and their accuracy varies less between draws.
    return int(np.clip(round(_WORK_FOR_REPEATS / work_per_repeat, -1), 40, 400))
