"""Fit, calibrate and lock the model of a study."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ebc_core.calibration import Calibration, fit_calibration
from empd_core import rank_genes, study_folds
from empd_core.patients import Patients
from empd_core.ranking import Statistic
from empd_core.record import package_versions
from empd_core.threshold import OperatingPoint, choose_threshold
from panelplan import __version__
from panelplan.advice import advise
from panelplan.classification.fingerprints import Fingerprints
from panelplan.classification.limits import fit_screen, narrow
from panelplan.classification.model import LockedModel, PassMarks, Training, case_scores
from panelplan.classification.screen import Screen
from panelplan.dataset import Dataset
from panelplan.errors import InputError, refusing
from panelplan.learners import LEARNERS, Learner
from panelplan.preprocessing import Preprocessor
from panelplan.study import Study
from panelplan.study.candidates import Candidates
from panelplan.study.panel import Panel

# Large folds keep less of the luck by which a weak pilot passed the signal test.
SPLITS, FOLDS = 3, 4
TECHNICAL = "There is no locked model, because the difference between the classes may be technical."


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The scores of patients who had no part in choosing the genes or the weights."""

    scores: np.ndarray  # (samples, classes)
    patients: Patients
    calibration: Calibration

    @classmethod
    def of(
        cls, dataset: Dataset, rows: np.ndarray, scores: np.ndarray, *, fixed_genes: bool
    ) -> "HeldOut":
        """From the `scores` of the dataset's `rows`."""
        y, patients = dataset.y[rows], dataset.patients[rows]
        counts = np.array(dataset.endpoint.sizes())
        calibration = fit_calibration(scores, y, patients, counts, fixed_genes=fixed_genes)
        return cls(scores, Patients.of(y, patients), calibration)

    def threshold(self, point: OperatingPoint | None) -> float:
        return choose_threshold(case_scores(self.scores), self.patients, point)


@refusing()
def lock_study(study: Study) -> LockedModel:
    """The study's classifier on the exported panel, trained on every uploaded patient.

    Its threshold, prevalence and pass marks are those of the study's goal.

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
    model = lock(dataset, preprocessor, screen, learner, Calibration(), method.seed)
    fingerprints = Fingerprints.of(dataset, preprocessor)
    return for_use(model, study, hold_out(study, len(columns)), fingerprints)


def for_use(
    model: LockedModel, study: Study, held_out: HeldOut, fingerprints: Fingerprints
) -> LockedModel:
    """The model, set for the use that the study plans."""
    point, prevalence = study.target.point, study.goal.prices.prevalence
    sizes = advise(study).other_sizes
    assert sizes  # a study with a panel has a design
    lowest = sizes.inputs.lowest_sensitivity, sizes.inputs.lowest_specificity
    return replace(
        model,
        calibration=held_out.calibration,
        priors=np.array([1 - prevalence, prevalence]),
        threshold=held_out.threshold(point),
        operating_point=point,
        pass_marks=PassMarks(*lowest, sizes.powered),
        fingerprints=fingerprints,
    )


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


def hold_out(study: Study, n_genes: int) -> HeldOut:
    """Each fold chooses its own genes. A patient's scores from the splits count as one."""
    dataset, method = study.dataset, study.method
    X, y, rows, scores = dataset.X, dataset.y, [], []
    split = partial(study_folds, y, dataset.groups, batches=dataset.batches, n_folds=FOLDS)
    for repeat in range(SPLITS):
        for train, test in split(random_state=method.seed + repeat):
            genes = X[:, _choose_panel(study, n_genes, train)]
            learner = LEARNERS[method.classifier].fit(genes[train], y[train])
            rows.append(test)
            scores.append(learner.scores(genes[test]))
    return HeldOut.of(dataset, np.concatenate(rows), np.concatenate(scores), fixed_genes=False)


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


def lock(
    dataset: Dataset,
    preprocessor: Preprocessor,
    screen: Screen,
    learner: Learner,
    calibration: Calibration,
    seed: int,
) -> LockedModel:
    """A model that calls the most probable of classes that are equally common."""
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
        threshold=None,
        priors=np.full(n_classes, 1 / n_classes),
        calibration=calibration,
        learner=learner,
        screen=screen,
        preprocessor=preprocessor,
    )
