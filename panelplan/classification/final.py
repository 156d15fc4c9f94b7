"""The last step of the design: train on the panel's own assay, and hold it against the plan."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ebc_core.calibration import Calibration
from empd_core import study_folds
from empd_core.patients import Patients
from empd_core.sample_size import accuracy_interval
from panelplan.advice import advise, exact_percent
from panelplan.classification import locking
from panelplan.classification.checks import with_means, without_failures
from panelplan.classification.limits import fit_screen, narrow
from panelplan.classification.matching import match_assay, planned_classes, seen_in_discovery
from panelplan.classification.model import LockedModel
from panelplan.classification.summary import describe_model, model_cautions
from panelplan.cohort import Cohort
from panelplan.dataset import Classes, Dataset, class_sizes
from panelplan.errors import refusing
from panelplan.exports import csv_bytes, list_bytes
from panelplan.learners import LEARNERS
from panelplan.preprocessing import Preprocessor
from panelplan.settings import Method
from panelplan.study import Study
from panelplan.wording import counted

FINAL_FILES = ("final_model.json", "phase2.txt", "phase2_genes.csv", "phase2_calls.csv")
FOLDS = 10
FEWEST_NEW_PATIENTS = 3  # in each class, to test on
MOST_NO_CALLS = 0.1  # of the samples; with more, the accuracy of the rest cannot meet the plan


@dataclass(frozen=True, eq=False)
class Tested:
    """Cross-validation on the patients who had no part in choosing the genes."""

    patients: tuple[int, ...]  # by class: those who were called, as the figures are of them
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
    """The model of the panel stage, and how it compares with the plan."""

    model: LockedModel
    genes: pd.DataFrame  # a row a planned marker: gene, symbol, measured_as, status
    tested: Tested | None  # None with too few new patients
    expected: float  # the plan's accuracy for its design
    required: float  # the pass mark that the plan printed
    may_be_technical: bool
    details: tuple[str, ...]

    @property
    def plan_met(self) -> bool | None:
        """None where the data cannot tell."""
        if self.tested is None:
            return None
        low, high = self.tested.interval
        if high < self.required:
            return False
        are_most_called = self.tested.no_calls <= MOST_NO_CALLS * len(self.tested.calls)
        is_sound = are_most_called and not self.may_be_technical
        return True if low >= self.required and is_sound else None

    @property
    def verdict(self) -> str:
        """Whether the plan was met, in one sentence."""
        if self.tested is None:
            return (
                "The plan cannot be tested on these samples: that takes at least "
                f"{FEWEST_NEW_PATIENTS} patients in each class who were not in discovery, and who "
                "can be called."
            )
        accuracy, (low, high) = self.tested.accuracy, self.tested.interval
        if self.plan_met is not None:
            lead = "The plan was met" if self.plan_met else "The plan was not met"
        elif self.may_be_technical:
            lead = (
                "These samples cannot show that the plan was met, as their difference may be "
                "technical"
            )
        elif low >= self.required:
            lead = "The plan looks met, though too many samples could not be called"
        elif accuracy >= self.required:
            lead = "The plan looks met, though the interval also allows a shortfall"
        else:
            lead = "The plan looks missed, though the interval also allows that it was met"
        unjudged, patients = self.tested.no_calls, counted(sum(self.tested.patients), "new patient")
        return (
            f"{lead}: the balanced accuracy on {patients} is {accuracy:.1%} (95% interval "
            f"{low:.1%} to {high:.1%}), where the plan required {exact_percent(self.required)} and "
            f"expected {self.expected:.1%}."
        ) + f" No call was made for {counted(unjudged, 'further sample')}." * bool(unjudged)

    @property
    def text(self) -> list[str]:
        warnings = [f"Warning: {caution}" for caution in model_cautions(self.model)]
        return [self.verdict, *warnings, *self.details, describe_model(self.model)]

    def files(self) -> dict[str, bytes]:
        calls = self.tested.calls if self.tested else pd.DataFrame(columns=["sample"])
        tables = csv_bytes(self.genes), csv_bytes(calls)
        contents = self.model.to_json(), list_bytes(self.text), *tables
        return dict(zip(FINAL_FILES, contents, strict=True))


@refusing()
def train_final(study: Study, phase2: Cohort, classes: Classes | None = None) -> FinalModel:
    """Train the study's classifier on the panel as its assay measured it, and test it.

    Parameters
    ----------
    study : Study
    phase2 : Cohort
        The panel stage's measurements, with the reference genes.
    classes : mapping of str to sequence of str, optional
        As for `prepare`. It is needed only if the labels are not those of the study.

    Raises
    ------
    UnknownLabels
        If `classes` is needed.
    """
    panel, method = locking.require_panel(study), study.method
    if classes is None:
        phase2, classes = planned_classes(study.dataset, phase2)
    dataset, genes = match_assay(panel, phase2, classes)
    in_discovery = seen_in_discovery(study.dataset, dataset)
    preprocessor = narrow(dataset, np.arange(len(dataset.genes)))
    tested = None
    if _can_test(dataset, np.flatnonzero(~in_discovery)):
        calibration, tested = _cross_validate(dataset, preprocessor, in_discovery, method)
    else:
        calibration = locking.calibrate_study(study, panel.design.genes)
    if tested is None:
        caution = "This model is untested on its assay, so its probabilities may not hold."
        dataset = replace(dataset, cautions=(*dataset.cautions, caution))

    model = replace(_trained(dataset, preprocessor, method), calibration=calibration)
    answer = advise(study)
    assert answer.expected and answer.required_accuracy  # a study with a panel has a design
    expected, required = answer.expected["accuracy"], answer.required_accuracy
    details = _details(dataset, tested, int(in_discovery.sum()))
    return FinalModel(model, genes, tested, expected, required, bool(dataset.technical), details)


def _details(dataset: Dataset, tested: Tested | None, n_seen: int) -> tuple[str, ...]:
    lines = []
    if tested:
        lines.append(
            f"Cross-validated by patient: sensitivity {tested.sensitivity:.1%}, specificity "
            f"{tested.specificity:.1%}, AUC {tested.auc:.2f}."
        )
    if n_seen:
        lines.append(
            f"Discovery patients, known by their IDs, gave {counted(n_seen, 'sample')}. They chose "
            "the genes, so they help to train the model but are never tested."
        )
    else:
        lines.append(
            "No sample or patient ID is one of discovery. If discovery patients are here under "
            "other IDs, the accuracy is overstated: give their old IDs in a patient column."
        )
    return (*lines, *class_sizes(dataset), *dataset.notes, *dataset.cohort.notes)


def _trained(dataset: Dataset, preprocessor: Preprocessor, method: Method) -> LockedModel:
    """Not yet calibrated. A failed well is no more a measurement in training than it is later."""
    X = with_means(without_failures(dataset.X, dataset.y, preprocessor.steps))
    learner = LEARNERS[method.classifier].fit(X, dataset.y)
    screen = fit_screen(dataset, preprocessor)
    return locking.lock(dataset, preprocessor, screen, learner, Calibration(), method.seed)


def _cross_validate(
    dataset: Dataset,
    preprocessor: Preprocessor,
    in_discovery: np.ndarray,
    method: Method,
) -> tuple[Calibration, Tested | None]:
    """Each fold's model treats its held-out samples just as `predict` would."""
    new, samples = np.flatnonzero(~in_discovery), pd.Index(dataset.samples)
    y, patients, cohort = dataset.y, dataset.patients, dataset.cohort
    batches = None if dataset.batches is None else dataset.batches[new]
    folds = study_folds(
        y[new], patients[new], batches=batches, n_folds=FOLDS, random_state=method.seed
    )
    scores, held_out = np.full((len(y), 2), np.nan), []
    for train, test in folds:
        rows, ids = np.r_[np.flatnonzero(in_discovery), new[train]], samples[new[test]]
        training = replace(
            dataset,
            X=dataset.X[rows],
            endpoint=dataset.endpoint.subset(rows),
            groups=patients[rows],
        )
        model = _trained(training, preprocessor, method)
        part = replace(cohort, values=cohort.values.loc[ids], samples=cohort.samples.loc[ids])
        screened = model.screened(part)
        scores[new[test]] = model.learner.scores(screened.values)
        held_out.append((model, screened, ids))

    calibration = locking.calibrate(method.classifier, scores[new], y[new], patients[new])
    tables = (
        replace(model, calibration=calibration).judge(screened).table(ids, model.classes)
        for model, screened, ids in held_out
    )
    calls = pd.concat(tables).set_index("sample").loc[samples[new]]
    return calibration, _tested(dataset, new, calls, scores[new, 1] - scores[new, 0])


def _can_test(dataset: Dataset, rows: np.ndarray) -> bool:
    patients = dataset.patients[rows]
    return min(dataset.endpoint.subset(rows).sizes(patients)) >= FEWEST_NEW_PATIENTS


def _tested(
    dataset: Dataset, rows: np.ndarray, calls: pd.DataFrame, scores: np.ndarray
) -> Tested | None:
    is_called = (calls.reason == "").to_numpy()
    called = rows[is_called]
    if not _can_test(dataset, called):
        return None
    codes = np.unique(dataset.patients[called], return_inverse=True)[1]
    patients = Patients(dataset.y[called], codes)
    measures = dataset.endpoint.measure(scores[is_called].astype(np.float32), patients)
    sensitivity, specificity, auc = measures.tolist()
    table = {
        "sample": calls.index,
        "true_class": dataset.endpoint.labels[rows],
        "call": calls.call.to_numpy(),
        "score": np.where(is_called, scores, np.nan),
        "reason": calls.reason.to_numpy(),
    }
    sizes = tuple(patients.per_class.tolist())
    return Tested(sizes, sensitivity, specificity, auc, pd.DataFrame(table))
