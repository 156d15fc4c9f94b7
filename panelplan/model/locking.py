"""Fit, calibrate and lock the model of a study, or lock a fitted classifier."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ebc_core.calibration import Calibration, fit_calibration
from empd_core import rank_genes, study_folds
from empd_core.record import package_versions
from panelplan import __version__
from panelplan.classification import Classification
from panelplan.classification.calls import screen_of
from panelplan.classification.screening import Screen, fit_screen, narrow
from panelplan.classification.summary import TECHNICAL, why_no_model
from panelplan.dataset import Dataset
from panelplan.errors import InputError, refusing
from panelplan.model.locked import LockedModel, Training
from panelplan.model.scorers import Scorer, class_scores, fit_scorer
from panelplan.preprocessing import Preprocessor
from panelplan.settings import Classifier
from panelplan.study import Study
from panelplan.study.panel import Panel

CALIBRATION_FOLDS = 10
# Log odds a unit of score, at most. An SVM's margin is 1, while EBC's scores are log odds already.
_STEEPEST = {"svm": 20.0, "ebc": 1.0}
_EQUAL_PRIORS = np.array([0.5, 0.5])


@refusing()
def lock_study(study: Study) -> LockedModel:
    """The study's classifier on the exported panel, trained on every uploaded patient."""
    dataset, method = study.dataset, study.method
    panel = require_panel(study)
    columns = panel.markers.index.to_numpy()
    scorer = fit_scorer(method.classifier, dataset.X[:, columns], dataset.y)
    preprocessor = narrow(dataset, columns, also=panel.references.index)
    screen = fit_screen(dataset, preprocessor, partial(_choose_panel, study, len(columns)))
    calibration = calibrate_study(study, len(columns))
    return lock(dataset, preprocessor, screen, scorer, calibration, method.seed)


def require_panel(study: Study) -> Panel:
    if study.dataset.technical:
        raise InputError(f"{TECHNICAL} {study.dataset.technical}")
    if not study.has_signal:
        raise InputError(
            "This study gives no evidence of signal, and without that there is no model: its calls "
            "would be guesses. Profile more patients, or compare other classes."
        )
    if study.panel is None:
        raise InputError(
            "No design of this study fits the platform, so it has no panel and no model. Raise "
            "the platform's gene limit, or try smaller panels."
        )
    return study.panel


def calibrate_study(study: Study, n_genes: int) -> Calibration:
    """On held-out patients, who had no part in choosing their fold's genes."""
    dataset, method = study.dataset, study.method
    X, y = dataset.X, dataset.y
    scores = np.full((len(y), 2), np.nan)
    folds = study_folds(
        y,
        dataset.groups,
        batches=dataset.batches,
        n_folds=CALIBRATION_FOLDS,
        random_state=method.seed,
    )
    for train, test in folds:
        genes = X[:, _choose_panel(study, n_genes, train)]
        scorer = fit_scorer(method.classifier, genes[train], y[train])
        scores[test] = class_scores(scorer, genes[test])
    return calibrate(method.classifier, scores, y, patient_codes(dataset))


def _choose_panel(study: Study, n_genes: int, train: np.ndarray) -> np.ndarray:
    dataset, candidates = study.dataset, study.evaluation.candidates
    ranking = rank_genes(
        dataset.X[train].take(candidates.columns, axis=1),
        dataset.y[train],
        statistic=study.method.statistic,
        top=n_genes,
        forced=candidates.forced,
    )
    return candidates.columns[ranking]


def calibrate(
    classifier: Classifier, scores: np.ndarray, y: np.ndarray, patients: np.ndarray
) -> Calibration:
    """Without an allowance for class size, so that the calls stay those that were planned."""
    steepest = _STEEPEST[classifier]
    fitted = fit_calibration(steepest * scores, y, patients, counts=np.ones(2))
    return replace(fitted, sharpness=steepest * fitted.sharpness, allowance=0.0)


def patient_codes(dataset: Dataset) -> np.ndarray:
    return np.arange(len(dataset.y)) if dataset.groups is None else dataset.groups


def lock_classification(result: Classification) -> LockedModel:
    """The Classifier's model as it stands, with its own priors and calibration."""
    if reason := why_no_model(result):
        raise InputError(reason)
    fitted = result.classifier
    parts = *screen_of(result), fitted.model_, fitted.calibration_, result.settings.seed
    return replace(lock(result.dataset, *parts), priors=fitted.priors_)


def lock(
    dataset: Dataset,
    preprocessor: Preprocessor,
    screen: Screen,
    scorer: Scorer,
    calibration: Calibration,
    seed: int,
) -> LockedModel:
    columns = pd.Index(dataset.genes).get_indexer(preprocessor.genes)
    return LockedModel(
        classes=dataset.classes,
        symbols=dataset.symbols and tuple(dataset.symbols[i] for i in columns),
        training=Training(
            patients=dataset.patients_per_class(),
            samples=tuple(np.bincount(dataset.y).tolist()),
            seed=seed,
            digest=dataset.digest,
            cautions=dataset.cautions,
        ),
        versions={"panelplan": __version__, **dict(package_versions())},
        threshold=0.5 if len(dataset.classes) == 2 else None,
        priors=_EQUAL_PRIORS,
        calibration=calibration,
        scorer=scorer,
        screen=screen,
        preprocessor=preprocessor,
    )
