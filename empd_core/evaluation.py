"""The trade-off between Phase-1 patients and panel genes (Jaeger et al. 2005)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from empd_core import ranking
from empd_core.checks import DesignError, check_choice, check_sizes
from empd_core.classifiers import boundary_of
from empd_core.covariates import BesideCovariates, Covariates
from empd_core.endpoint import Binary, Endpoint, check_endpoint
from empd_core.folds import PROTOCOLS, Protocol, draw_repeat, repeat_generator
from empd_core.grids import panel_grid, phase1_grid
from empd_core.record import Record, digest_of, package_versions
from empd_core.resampling import FoldScorer, Progress, fold_work, run_repeats
from empd_core.result import AdjustedTradeoff, HeldOutScores, MulticlassTradeoff, Tradeoff
from empd_core.survival import Survival, SurvivalTradeoff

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
    covariates: Any = None,
    n_folds: int | None = None,
    classifier: Any = None,
    standardise: bool = True,
    random_state: int = 0,
    n_jobs: int | None = -1,
    progress: Progress | None = None,
) -> Any:  # the labels decide which result it is, and their type does not tell
    """Cross-validate every design: genes chosen on a few patients, a classifier trained on all.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_genes)
        Expression on a log-like scale.
    y : array-like of shape (n_samples,) or Endpoint
        Classes, or a `Survival`. Of two classes, the label that sorts last is the case.
    phase1_sizes, panel_sizes : array-like of int, optional
        Patients per class in discovery, and genes; by default from the data's size. For a
        `Survival`, a size counts the patients in all.
    repeats, n_folds : int, optional
        Draws of the discovery patients, and folds; by default from the protocol and the data.
    statistic : {"t", "moderated", "wilcoxon"}
    protocol : {"study", "paper"}
    groups, batches : array-like of shape (n_samples,), optional
        The patient and the batch of each sample. A patient or small batch is held out whole.
    forced : sequence of int
        Columns that every panel holds.
    covariates : array-like or data frame of shape (n_samples, n_covariates), optional
        Numbers or categories, with gaps. They join every panel, genes are chosen for what they
        add, and the result's `baseline` is their accuracy alone.
    classifier : {"svm", "linear"} or scikit-learn classifier, optional
        By default the SVM. One from scikit-learn gets standardised genes unless `standardise` is
        false, and class weights if it, or a pipeline's last step, takes `sample_weight`. A
        `Survival` gets a ridge Cox model.
    progress : callable, optional
        Called with the share done; it cancels by raising.

    Returns
    -------
    Tradeoff, MulticlassTradeoff or SurvivalTradeoff
        Its measures have the shape (n_phase1_sizes, n_panel_sizes, repeats).
    """
    X, endpoint = check_endpoint(X, y)
    check_choice("protocol", protocol, PROTOCOLS)
    if protocol == "paper" and not (isinstance(endpoint, Binary) and covariates is None):
        raise DesignError(
            "The paper's protocol compares two classes without covariates. "
            'Use the protocol "study".'
        )
    clinical = None if covariates is None else Covariates.of(covariates, len(X)).values
    patients = endpoint.patients(groups, batches)
    inputs = [X, *endpoint.outcomes(), patients.patient, *[patients.batch] * patients.share_batches]
    digest = digest_of(*inputs, *([] if clinical is None else [clinical]))
    if protocol == "paper":
        balanced = patients.balanced_subset(np.random.default_rng(random_state))
        X, endpoint, patients = X[balanced], endpoint.subset(balanced), patients.subset(balanced)
    phase1, n_folds = phase1_grid(patients, protocol, phase1_sizes, n_folds)
    panel = panel_grid(X.shape[1], panel_sizes, len(set(forced)))
    # The kernels need increasing sizes; the result keeps the order given.
    sizes, rows = np.unique(phase1, return_inverse=True)
    lengths, columns = np.unique(panel, return_inverse=True)
    standardised = ranking.standardise(X)
    ranker = endpoint.ranker(X, standardised, statistic, forced, clinical)
    unscaled = None if standardise else X
    model = _model(endpoint, classifier, standardised, unscaled, clinical, random_state)
    if repeats is None:
        work = n_folds * fold_work(len(X), X.shape[1], len(sizes), lengths)
        repeats = _default_repeats(protocol, model, work * endpoint.relative_work)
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
    designs, panels = [], []
    references: list[np.ndarray] = []
    baselines: list[float] = []
    kept: list[tuple[np.ndarray, np.ndarray]] = []
    for outcome in run_repeats(
        ranker, model, plans, repeats, lengths, n_jobs=n_jobs, progress=progress
    ):
        boundary = boundary_of(model, outcome.scores, patients, outcome.repeat)
        measures = endpoint.measure(outcome.scores, patients, outcome.repeat.test, boundary)
        accuracy = endpoint.accuracy(measures)
        designs.append(measures[:, rows][:, :, columns])
        references.extend(accuracy[len(sizes) :, columns])
        baselines.extend(accuracy[0, len(lengths) :])  # a last panel is the covariates alone
        panels.append(outcome.panels[rows])
        if HeldOutScores.has_room(len(kept), outcome.scores):
            kept.append((outcome.scores[rows][:, columns], outcome.repeat.test))

    record = Record(
        protocol=protocol,
        statistic=statistic,
        classifier=model.name,
        patients=endpoint.sizes(patients.patient),
        n_genes=X.shape[1],
        n_folds=n_folds,
        repeats=repeats,
        seed=random_state,
        digest=digest,
        versions=package_versions(),
        chance=endpoint.chance,
    )
    reference, drawn = np.mean(references, axis=0), np.stack(panels, axis=1)
    measures, held_out = np.stack(designs, axis=-1), HeldOutScores.of(kept, patients)
    alone = np.array(baselines) if baselines else None
    if isinstance(endpoint, Binary):
        sensitivity, specificity, auc = measures
        fields = (phase1, panel, sensitivity, specificity, auc, reference, drawn, record, held_out)
        return Tradeoff(*fields) if alone is None else AdjustedTradeoff(*fields, baselines=alone)
    common = (phase1, panel, reference, drawn, record, alone)
    if isinstance(endpoint, Survival):
        events, scores = patients.quotas(phase1, n_folds)[:, -1], (held_out.scores, held_out.folds)
        return SurvivalTradeoff(*common, events, measures[0], *scores, endpoint, patients.patient)
    confusion = measures.reshape(len(endpoint.names), -1, *measures.shape[1:])
    calls = held_out.scores.astype(np.int16)
    return MulticlassTradeoff(*common, endpoint.names, confusion, calls, held_out.folds)


def _model(
    endpoint: Endpoint,
    classifier: Any,
    standardised: np.ndarray,
    unscaled: np.ndarray | None,
    covariates: np.ndarray | None,
    seed: int,
) -> FoldScorer:
    if covariates is None:
        return endpoint.scorer(classifier, standardised, unscaled, seed)
    joined, count = np.hstack([covariates, standardised], dtype=np.float32), covariates.shape[1]
    unscaled = None if unscaled is None else np.hstack([covariates, unscaled])
    return BesideCovariates(endpoint.scorer(classifier, joined, unscaled, seed, count), count)


def _default_repeats(protocol: Protocol, model: FoldScorer, work_per_repeat: float) -> int:
    if not model.is_compiled:
        return _ESTIMATOR_REPEATS
    if protocol == "paper":
        return _PAPER_REPEATS
    # Large cohorts cost more a repeat, and their accuracy varies less between draws.
    return int(np.clip(round(_WORK_FOR_REPEATS / work_per_repeat, -1), 40, 400))
