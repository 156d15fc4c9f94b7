"""The last step of the design: train on the panel's own assay, and hold it against the plan."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ebc_core.calibration import Calibration
from empd_core import metrics, study_folds
from empd_core.patients import Patients
from empd_core.sample_size import accuracy_interval, exact_interval
from empd_core.threshold import RATES, OperatingPoint, Rate, choose_threshold
from panelplan.advice import advise, exact_percent
from panelplan.classification import locking
from panelplan.classification.checks import with_means, without_failures
from panelplan.classification.fingerprints import Fingerprints
from panelplan.classification.limits import fit_screen, narrow
from panelplan.classification.matching import match_assay, planned_classes, seen_in_discovery
from panelplan.classification.model import LockedModel, case_scores
from panelplan.classification.screen import MOST_NO_CALLS
from panelplan.classification.summary import describe_model, model_cautions, with_interval
from panelplan.classification.weights import weights_file
from panelplan.cohort import Cohort
from panelplan.dataset import Classes, Dataset, class_sizes
from panelplan.errors import refusing
from panelplan.exports import csv_bytes, list_bytes
from panelplan.learners import LEARNERS
from panelplan.preprocessing import Preprocessor
from panelplan.settings import Method
from panelplan.study import Study
from panelplan.wording import counted

FINAL_FILES = (
    "final_model.json",
    "phase2.txt",
    "phase2_genes.csv",
    "phase2_calls.csv",
    "final_weights.txt",
)
FOLDS = 10
FEWEST_NEW_PATIENTS = 3  # in each class, to test on


@dataclass(frozen=True, eq=False)
class Tested:
    """Cross-validation on the patients who had no part in choosing the genes."""

    patients: tuple[int, ...]  # by class: those who were called, as the figures are of them
    sensitivity: float
    specificity: float
    auc: float
    calls: pd.DataFrame
    # The rates at a threshold that balances them, if the model's own is set for one of them.
    balanced: tuple[float, float] | None = None

    @property
    def no_calls(self) -> int:
        return int((self.calls.reason != "").sum())

    @property
    def accuracy(self) -> float:
        return sum(self.balanced or (self.sensitivity, self.specificity)) / 2

    @property
    def interval(self) -> tuple[float, float]:
        sensitivity, specificity = self.balanced or (self.sensitivity, self.specificity)
        return accuracy_interval(sensitivity, specificity, self.patients)

    def figure(self, rate: Rate | None) -> tuple[float, float, float]:
        """That rate, or else the balanced accuracy, with the ends of its 95% interval."""
        if rate is None:
            return self.accuracy, *self.interval
        value, patients = getattr(self, rate), self.patients[RATES.index(rate)]
        return value, *exact_interval(value * patients, patients)


@dataclass(frozen=True, eq=False)
class FinalModel:
    """The model of the panel stage, and how it compares with the plan."""

    model: LockedModel
    genes: pd.DataFrame  # a row a planned marker: gene, symbol, measured_as, status
    tested: Tested | None  # None with too few new patients
    expected: float  # the plan's figure for its design
    required: float  # the pass mark that the plan printed
    may_be_technical: bool
    details: tuple[str, ...]
    rate: Rate | None = None  # which those two are of, under a clinical target; else the accuracy

    @property
    def plan_met(self) -> bool | None:
        """None where the data cannot tell."""
        if self.tested is None:
            return None
        _, low, high = self.tested.figure(self.rate)
        if high < self.required or self._threshold_fails:
            return False
        are_most_called = self.tested.no_calls <= MOST_NO_CALLS * len(self.tested.calls)
        is_sound = are_most_called and not self.may_be_technical
        return True if low >= self.required and is_sound else None

    @property
    def _threshold_fails(self) -> bool:
        """It aims at its rate, so only a shortfall beyond chance counts against it."""
        point = self.model.operating_point
        return bool(point and self.tested and self.tested.figure(point.rate)[2] < point.level)

    @property
    def verdict(self) -> str:
        """Whether the plan was met, and by which figures."""
        if self.tested is None:
            return (
                "The plan cannot be tested on these samples: that takes at least "
                f"{FEWEST_NEW_PATIENTS} patients in each class who were not in discovery, and who "
                "can be called."
            )
        value, low, high = self.tested.figure(self.rate)
        if self.plan_met is not None:
            lead = "The plan was met" if self.plan_met else "The plan was not met"
        elif self.may_be_technical:
            lead = (
                "These samples cannot show that the plan was met, as their difference may be "
                "technical"
            )
        elif low >= self.required:
            lead = "The plan looks met, though too many samples could not be called"
        elif value >= self.required:
            lead = "The plan looks met, though the interval also allows a shortfall"
        else:
            lead = "The plan looks missed, though the interval also allows that it was met"
        patients = counted(sum(self.tested.patients), "new patient")
        text = (
            f"{lead}: the {self.rate or 'balanced accuracy'} on {patients} is "
            f"{with_interval(value, low, high)}, where the plan required "
            f"{exact_percent(self.required)} and expected {self.expected:.1%}."
        )
        if point := self.model.operating_point:
            reached = with_interval(*self.tested.figure(point.rate))
            text += f" The threshold was set for {point}, and gave {reached}."
        if unjudged := self.tested.no_calls:
            text += f" No call was made for {counted(unjudged, 'further sample')}."
        return text

    @property
    def text(self) -> list[str]:
        warnings = [f"Warning: {caution}" for caution in model_cautions(self.model)]
        return [self.verdict, *warnings, *self.details, describe_model(self.model)]

    def files(self) -> dict[str, bytes]:
        calls = self.tested.calls if self.tested else pd.DataFrame(columns=["sample"])
        tables = csv_bytes(self.genes), csv_bytes(calls)
        contents = self.model.to_json(), list_bytes(self.text), *tables
        *names, of_weights = FINAL_FILES
        return dict(zip(names, contents, strict=True)) | weights_file(self.model, of_weights)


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
    preprocessor = narrow(dataset, np.arange(len(dataset.genes)))
    in_discovery = seen_in_discovery(study.dataset, dataset, preprocessor)
    tested = None
    if _can_test(dataset, np.flatnonzero(~in_discovery)):
        held_out, tested = _cross_validate(dataset, preprocessor, in_discovery, study)
    else:
        held_out = locking.hold_out(study, panel.design.genes)
    if tested is None:
        caution = (
            "This model is untested on its assay, so its threshold and probabilities may not hold."
        )
        dataset = replace(dataset, cautions=(*dataset.cautions, caution))

    fingerprints = Fingerprints.of(dataset, preprocessor, study.dataset)
    model = locking.for_use(_trained(dataset, preprocessor, method), study, held_out, fingerprints)
    answer, target = advise(study), study.target
    assert answer.expected and answer.required_accuracy  # a study with a panel has a design
    rate = target.point.other if target.point and target.is_clinical else None
    planned = (
        answer.expected[rate or "accuracy"],
        target.level if rate else answer.required_accuracy,
    )
    details = _details(dataset, tested, int(in_discovery.sum()))
    return FinalModel(model, genes, tested, *planned, bool(dataset.technical), details, rate)


def _details(dataset: Dataset, tested: Tested | None, n_seen: int) -> tuple[str, ...]:
    lines = []
    if tested:
        lines.append(
            f"Cross-validated by patient: sensitivity {tested.sensitivity:.1%}, specificity "
            f"{tested.specificity:.1%}, AUC {tested.auc:.2f}."
        )
    if n_seen:
        lines.append(
            f"Discovery patients, known by IDs or values, gave {counted(n_seen, 'sample')}. They "
            "chose the genes, so they help to train the model but are never tested."
        )
    else:
        lines.append(
            "No sample or patient ID is one of discovery. If discovery patients were measured "
            "again under other IDs, the accuracy is overstated: give their old IDs in a patient "
            "column."
        )
    return (*lines, *class_sizes(dataset), *dataset.notes, *dataset.cohort.notes)


def _trained(dataset: Dataset, preprocessor: Preprocessor, method: Method) -> LockedModel:
    """Not yet calibrated. A failed well is no more a measurement in training than it is later."""
    X = with_means(without_failures(dataset.X, dataset.y, preprocessor.steps))
    learner = LEARNERS[method.classifier].fit(X, dataset.y)
    screen = fit_screen(dataset, preprocessor)
    return locking.lock(dataset, preprocessor, screen, learner, Calibration(), method.seed)


def _cross_validate(
    dataset: Dataset, preprocessor: Preprocessor, in_discovery: np.ndarray, study: Study
) -> tuple[locking.HeldOut, Tested | None]:
    """Each fold's model treats its held-out samples just as `predict` would.

    Its threshold is chosen from the scores of the other folds.
    """
    new, samples = np.flatnonzero(~in_discovery), pd.Index(dataset.samples)
    y, patients, cohort, point = dataset.y, dataset.patients, dataset.cohort, study.target.point
    batches = None if dataset.batches is None else dataset.batches[new]
    folds = study_folds(
        y[new], patients[new], batches=batches, n_folds=FOLDS, random_state=study.method.seed
    )
    scores, is_sound, fitted = np.empty((len(new), 2)), np.empty(len(new), bool), []
    for train, test in folds:
        rows, ids = np.r_[np.flatnonzero(in_discovery), new[train]], samples[new[test]]
        training = replace(
            dataset,
            X=dataset.X[rows],
            endpoint=dataset.endpoint.subset(rows),
            groups=patients[rows],
        )
        model = _trained(training, preprocessor, study.method)
        part = replace(cohort, values=cohort.values.loc[ids], samples=cohort.samples.loc[ids])
        screened = model.screened(part)
        scores[test], is_sound[test] = model.learner.scores(screened.values), screened.reasons == ""
        fitted.append((model, screened, test))

    # A sample that the screen turns away is never called, so it has no say in the threshold.
    used = np.flatnonzero(is_sound) if _can_test(dataset, new[is_sound]) else np.arange(len(new))
    held_out = locking.HeldOut.of(dataset, new[used], scores[used], fixed_genes=True)
    lead, tables = case_scores(scores), []
    for model, screened, test in fitted:
        others = np.setdiff1d(used, test)
        if len(np.unique(y[new[others]])) < 2:  # one fold holds a whole class's sound samples
            others = np.setdiff1d(np.arange(len(new)), test)
        choose = partial(choose_threshold, lead[others], _patients(dataset, new[others]))
        model = replace(model, calibration=held_out.calibration, threshold=choose(point))
        table = model.judge(screened).table(samples[new[test]], model.classes).set_index(test)
        tables.append(table.assign(threshold=model.threshold, balanced=choose(None)))
    calls = pd.concat(tables).sort_index().assign(score=lead)
    return held_out, _tested(dataset, new, calls, point)


def _patients(dataset: Dataset, rows: np.ndarray) -> Patients:
    return Patients.of(dataset.y[rows], dataset.patients[rows])


def _can_test(dataset: Dataset, rows: np.ndarray) -> bool:
    patients = dataset.patients[rows]
    return min(dataset.endpoint.subset(rows).sizes(patients)) >= FEWEST_NEW_PATIENTS


def _tested(
    dataset: Dataset, rows: np.ndarray, calls: pd.DataFrame, point: OperatingPoint | None
) -> Tested | None:
    is_called = (calls.reason == "").to_numpy()
    if not _can_test(dataset, rows[is_called]):
        return None
    patients, called = _patients(dataset, rows[is_called]), calls[is_called]
    (sensitivity, specificity), balanced = (
        np.array(metrics.rates((called.score > threshold).to_numpy(), patients)).tolist()
        for threshold in (called.threshold, called.balanced)
    )
    auc = metrics.auc(called.score.to_numpy(), patients).item()
    table = calls.assign(true_class=dataset.endpoint.labels[rows], score=called.score)
    table = table[["sample", "true_class", "call", "score", "reason", "threshold"]]
    sizes = tuple(patients.per_class.tolist())
    return Tested(sizes, sensitivity, specificity, auc, table, tuple(balanced) if point else None)
