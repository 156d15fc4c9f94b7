"""The last step of the design: train on the Phase-2 assay, and hold it against the plan."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ebc_core.calibration import Calibration
from empd_core import study_folds
from empd_core.folds import Patients
from empd_core.metrics import measure
from empd_core.sample_size import accuracy_interval
from panelplan.advice import advise
from panelplan.classification.screening import fit_screen, narrow
from panelplan.classification.screening.ranges import with_means, without_failures
from panelplan.cohort import Cohort
from panelplan.dataset import Classes, Dataset
from panelplan.errors import refusing
from panelplan.model import locking
from panelplan.model.assay import Assay, match_assay, planned_classes, seen_in_phase1
from panelplan.model.locked import LockedModel
from panelplan.model.scorers import class_scores, fit_scorer
from panelplan.preprocessing import Preprocessor
from panelplan.settings import Method
from panelplan.study import Study

FOLDS = 10
FEWEST_NEW_PATIENTS = 3  # in each class, to test on
MOST_NO_CALLS = 0.1  # of the samples; with more, the accuracy of the rest cannot meet the plan


@dataclass(frozen=True, eq=False)
class Tested:
    """Cross-validation on the patients who had no part in choosing the genes."""

    patients: tuple[int, ...]  # controls, cases: those who were called, as the figures are of them
    sensitivity: float
    specificity: float
    auc: float
    calls: pd.DataFrame

    @property
    def no_calls(self) -> int:
        return int((self.calls.reason != "").sum())

    @property
    def accuracy(self) -> float:
        return (self.sensitivity + self.specificity) / 2

    @property
    def interval(self) -> tuple[float, float]:
        return accuracy_interval(self.sensitivity, self.specificity, self.patients)


@dataclass(frozen=True, eq=False)
class FinalModel:
    model: LockedModel
    assay: Assay
    in_phase1: np.ndarray  # by sample of the assay's dataset
    tested: Tested | None  # None with too few new patients
    expected: float  # the plan's accuracy for its design
    required: float  # the pass mark that the plan printed

    @property
    def plan_met(self) -> bool | None:
        """None where the data cannot tell."""
        if self.tested is None:
            return None
        low, high = self.tested.interval
        if high < self.required:
            return False
        are_most_called = self.tested.no_calls <= MOST_NO_CALLS * len(self.tested.calls)
        is_sound = are_most_called and not self.assay.dataset.technical
        return True if low >= self.required and is_sound else None


@refusing()
def train_final(
    study: Study, phase1: Cohort, phase2: Cohort, classes: Classes | None = None
) -> FinalModel:
    """`phase1` is the study's cohort. `classes` is needed only if Phase 2 has other labels."""
    panel, method = locking.require_panel(study), study.method
    if classes is None:
        phase2, classes = planned_classes(study.dataset, phase1, phase2)
    assay = match_assay(panel, phase2, classes)
    dataset = assay.dataset
    in_phase1 = seen_in_phase1(study.dataset, phase1, dataset, phase2)
    preprocessor = narrow(dataset, np.arange(len(dataset.genes)))
    tested = None
    if _can_test(dataset, np.flatnonzero(~in_phase1)):
        calibration, tested = _cross_validate(dataset, preprocessor, phase2, in_phase1, method)
    else:
        calibration = locking.calibrate_study(study, panel.design.genes)
    if tested is None:
        caution = "This model is untested on its assay, so its probabilities may not hold."
        dataset = replace(dataset, cautions=(*dataset.cautions, caution))

    model = replace(_trained(dataset, preprocessor, method), calibration=calibration)
    answer = advise(study)
    assert answer.expected and answer.required_accuracy
    expected, required = answer.expected["accuracy"], answer.required_accuracy
    return FinalModel(model, assay, in_phase1, tested, expected, required)


def _trained(dataset: Dataset, preprocessor: Preprocessor, method: Method) -> LockedModel:
    """Not yet calibrated. A failed well is no more a measurement in training than it is later."""
    X = with_means(without_failures(dataset.X, dataset.y, preprocessor.steps))
    scorer = fit_scorer(method.classifier, X, dataset.y)
    screen = fit_screen(dataset, preprocessor)
    return locking.lock(dataset, preprocessor, screen, scorer, Calibration(), method.seed)


def _cross_validate(
    dataset: Dataset,
    preprocessor: Preprocessor,
    cohort: Cohort,
    in_phase1: np.ndarray,
    method: Method,
) -> tuple[Calibration, Tested | None]:
    """Each fold's model treats its held-out samples just as `predict` would."""
    new, samples = np.flatnonzero(~in_phase1), pd.Index(dataset.samples)
    y, patients = dataset.y, locking.patient_codes(dataset)
    batches = None if dataset.batches is None else dataset.batches[new]
    folds = study_folds(
        y[new], patients[new], batches=batches, n_folds=FOLDS, random_state=method.seed
    )
    scores, held_out = np.full((len(y), 2), np.nan), []
    for train, test in folds:
        rows, ids = np.r_[np.flatnonzero(in_phase1), new[train]], samples[new[test]]
        training = replace(
            dataset,
            X=dataset.X[rows],
            endpoint=dataset.endpoint.subset(rows),
            groups=patients[rows],
        )
        model = _trained(training, preprocessor, method)
        part = replace(cohort, values=cohort.values.loc[ids], samples=cohort.samples.loc[ids])
        screened = model.screen.apply(preprocessor, part)
        scores[new[test]] = class_scores(model.scorer, screened.values)
        held_out.append((model, screened, ids))

    calibration = locking.calibrate(method.classifier, scores[new], y[new], patients[new])
    tables = (
        replace(model, calibration=calibration).calls_of(screened, ids)
        for model, screened, ids in held_out
    )
    calls = pd.concat(tables).set_index("sample").loc[samples[new]]
    return calibration, _tested(dataset, new, calls, scores[new, 1] - scores[new, 0])


def _can_test(dataset: Dataset, rows: np.ndarray) -> bool:
    patients = locking.patient_codes(dataset)[rows]
    return min(dataset.endpoint.subset(rows).sizes(patients)) >= FEWEST_NEW_PATIENTS


def _tested(
    dataset: Dataset, rows: np.ndarray, calls: pd.DataFrame, scores: np.ndarray
) -> Tested | None:
    is_called = (calls.reason == "").to_numpy()
    called = rows[is_called]
    if not _can_test(dataset, called):
        return None
    codes = np.unique(locking.patient_codes(dataset)[called], return_inverse=True)[1]
    patients = Patients(dataset.y[called], codes)
    sensitivity, specificity, auc = measure(scores[is_called].astype(np.float32), patients).tolist()
    table = {
        "sample": calls.index,
        "true_class": np.array(dataset.classes)[dataset.y[rows]],
        "call": calls.call.to_numpy(),
        "score": np.where(is_called, scores, np.nan),
        "reason": calls.reason.to_numpy(),
    }
    sizes = tuple(patients.per_class.tolist())
    return Tested(sizes, sensitivity, specificity, auc, pd.DataFrame(table))
