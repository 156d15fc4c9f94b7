"""Fit, calibrate and lock the model of a study."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ebc_core.calibration import Calibration, fit_calibration
from empd_core import rank_genes, study_folds
from empd_core.ranking import Statistic
from empd_core.record import package_versions
from panelplan import __version__
from panelplan.classification.limits import fit_screen, narrow
from panelplan.classification.model import LockedModel, Training
from panelplan.classification.screen import Screen
from panelplan.dataset import Dataset
from panelplan.errors import InputError, refusing
from panelplan.learners import LEARNERS, Learner
from panelplan.preprocessing import Preprocessor
from panelplan.study import Study
from panelplan.study.candidates import Candidates
from panelplan.study.panel import Panel

CALIBRATION_FOLDS = 10
TECHNICAL = "There is no locked model, because the difference between the classes may be technical."


@refusing()
def lock_study(study: Study) -> LockedModel:
    """The study's classifier on the exported panel, trained on every uploaded patient.

    Raises
    ------
    InputError
        If the study has no evidence of signal, or no panel.
    """
    dataset, method = study.dataset, study.method
    panel = require_panel(study)
    columns = panel.markers.index.to_numpy()
    learner = LEARNERS[method.classifier].fit(dataset.X[:, columns], dataset.y)
    preprocessor = narrow(dataset, columns, also=panel.references.index)
    screen = fit_screen(dataset, preprocessor, partial(_choose_panel, study, len(columns)))
    calibration = calibrate_study(study, len(columns))
    return lock(dataset, preprocessor, screen, learner, calibration, method.seed)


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
            "No design of this study fits the platform and the budget, so it has no panel and no "
            "model. Raise the gene limit or the budget, or try smaller panels."
        )
    return study.panel


def calibrate_study(study: Study, n_genes: int) -> Calibration:
    """On held-out patients, who had no part in choosing their fold's genes."""
    dataset, method = study.dataset, study.method
    X, y = dataset.X, dataset.y
    scores = np.full((len(y), len(dataset.classes)), np.nan)
    folds = study_folds(
        y,
        dataset.groups,
        batches=dataset.batches,
        n_folds=CALIBRATION_FOLDS,
        random_state=method.seed,
    )
    for train, test in folds:
        genes = X[:, _choose_panel(study, n_genes, train)]
        learner = LEARNERS[method.classifier].fit(genes[train], y[train])
        scores[test] = learner.scores(genes[test])
    return calibrate(method.classifier, scores, y, dataset.patients)


def choose_panel(
    candidates: Candidates, statistic: Statistic, X: np.ndarray, y: np.ndarray, top: int
) -> np.ndarray:
    """The columns of `X` that a panel of `top` genes would hold, going by these samples."""
    ranking = rank_genes(
        X.take(candidates.columns, axis=1),
        y,
        statistic=statistic,
        top=min(top, len(candidates.columns)),
        forced=candidates.forced,
    )
    return candidates.columns[ranking]


def _choose_panel(study: Study, n_genes: int, train: np.ndarray) -> np.ndarray:
    X, y = study.dataset.X[train], study.dataset.y[train]
    return choose_panel(study.evaluation.candidates, study.method.statistic, X, y, n_genes)


def calibrate(
    classifier: str, scores: np.ndarray, y: np.ndarray, patients: np.ndarray
) -> Calibration:
    """Without an allowance for class size, so that the calls stay those that were planned."""
    steepest = LEARNERS[classifier].steepest
    fitted = fit_calibration(steepest * scores, y, patients, counts=np.ones(scores.shape[1]))
    return replace(fitted, sharpness=steepest * fitted.sharpness, allowance=0.0)


def lock(
    dataset: Dataset,
    preprocessor: Preprocessor,
    screen: Screen,
    learner: Learner,
    calibration: Calibration,
    seed: int,
) -> LockedModel:
    columns = pd.Index(dataset.genes).get_indexer(preprocessor.genes)
    n_classes = len(dataset.classes)
    return LockedModel(
        classes=dataset.classes,
        symbols=dataset.symbols and tuple(dataset.symbols[i] for i in columns),
        training=Training(
            patients=dataset.patients_per_class(),
            samples=dataset.endpoint.sizes(),
            seed=seed,
            digest=dataset.digest,
            cautions=dataset.cautions,
        ),
        versions={"panelplan": __version__, **dict(package_versions())},
        threshold=0.5 if n_classes == 2 else None,
        priors=np.full(n_classes, 1 / n_classes),
        calibration=calibration,
        learner=learner,
        screen=screen,
        preprocessor=preprocessor,
    )
