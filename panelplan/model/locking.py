"""Fit, calibrate and lock the model of a study, or lock a fitted classifier."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ebc_core.calibration import Calibration, fit_calibration
from ebc_core.validation import Folds
from empd_core import rank_genes, study_folds
from empd_core.record import package_versions
from panelplan import __version__
from panelplan.classification import Classification
from panelplan.classification.summary import why_no_model
from panelplan.dataset import Dataset
from panelplan.errors import InputError, refusing
from panelplan.model.level import Level
from panelplan.model.locked import LockedModel, Training
from panelplan.model.scorers import Scorer, class_scores, fit_scorer
from panelplan.panel import Panel
from panelplan.settings import Classifier
from panelplan.study import Study

CALIBRATION_FOLDS = 10
# Log odds a unit of score, at most. An SVM's margin is 1, while EBC's scores are log odds already.
_STEEPEST = {"svm": 20.0, "ebc": 1.0}
_EQUAL_PRIORS = np.array([0.5, 0.5])


@refusing()
def lock_study(study: Study) -> LockedModel:
    """The study's classifier on the exported panel, trained on every uploaded patient."""
    dataset, method = study.dataset, study.method
    columns = require_panel(study).markers.index.to_numpy()
    scorer = fit_scorer(method.classifier, dataset.X[:, columns], dataset.y)
    return lock(dataset, columns, scorer, calibrate_study(study, len(columns)), method.seed)


def require_panel(study: Study) -> Panel:
    if not study.outlook.has_signal:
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
    dataset, method, candidates = study.dataset, study.method, study.measured.candidates
    X, y = candidates.values(dataset), dataset.y

    def choose(train: np.ndarray) -> np.ndarray:
        return rank_genes(
            X[train], y[train], statistic=method.statistic, top=n_genes, forced=candidates.forced
        )

    folds = study_folds(y, dataset.groups, n_folds=CALIBRATION_FOLDS, random_state=method.seed)
    scores = held_out_scores(method.classifier, X, y, folds, choose)
    return calibrate(method.classifier, scores, y, patient_codes(dataset))


def held_out_scores(
    classifier: Classifier,
    X: np.ndarray,
    y: np.ndarray,
    folds: Folds,
    choose: Callable[[np.ndarray], np.ndarray] | None = None,
) -> np.ndarray:
    """(samples, 2), and NaN where no fold tests. `choose` gives a training set's genes."""
    scores = np.full((len(y), 2), np.nan)
    for train, test in folds:
        genes = X if choose is None else X[:, choose(train)]
        scores[test] = class_scores(fit_scorer(classifier, genes[train], y[train]), genes[test])
    return scores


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
    parts = fitted.genes_, fitted.model_, fitted.calibration_, result.settings.seed
    return replace(lock(result.dataset, *parts), priors=fitted.priors_)


def lock(
    dataset: Dataset, columns: np.ndarray, scorer: Scorer, calibration: Calibration, seed: int
) -> LockedModel:
    is_normalised = dataset.preprocessor.recipe.normalisation != "none"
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
        level=None if is_normalised else Level.of(dataset.X[:, columns]),
        preprocessor=dataset.preprocessor.narrowed(columns, dataset.X),
    )
