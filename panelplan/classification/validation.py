"""Score a locked model on labelled patients whom it has never seen, without changing it."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from empd_core import metrics
from empd_core.patients import Patients
from empd_core.sample_size import auc_interval, exact_interval, pass_mark
from empd_core.threshold import RATES, Rate
from panelplan.advice import exact_percent
from panelplan.classification import summary
from panelplan.classification.eligibility import find_eligible
from panelplan.classification.model import LockedModel, PassMarks, case_scores
from panelplan.classification.screen import MOST_NO_CALLS
from panelplan.cohort import Cohort
from panelplan.dataset import Classes
from panelplan.errors import InputError, refusing
from panelplan.settings import SharedIds, ValidationStudy

Verdict = Literal["passed", "failed", "inconclusive", "no_marks"]
_SUREST = 1e-6  # of a probability, so that its log odds are finite


@dataclass(frozen=True)
class ObservedRate:
    """One class's result. A patient with replicates adds the share of them that were right."""

    rate: Rate
    right: float
    patients: int  # who got a call
    no_calls: int  # further patients, none of whose samples did
    lowest: float | None  # acceptable
    planned: int | None  # patients

    @property
    def value(self) -> float | None:
        return self.right / self.patients if self.patients else None

    @property
    def interval(self) -> tuple[float, float]:
        """Exact, 95%."""
        fewest, most = math.floor(self.right), math.ceil(self.right)
        return exact_interval(fewest, self.patients)[0], exact_interval(most, self.patients)[1]

    @property
    def worst_case(self) -> float | None:
        """The rate if every no call counts as wrong."""
        everyone = self.patients + self.no_calls
        return self.right / everyone if everyone else None

    @property
    def needed(self) -> int | None:
        """The pass mark among these patients; None without one, or if they are too few for any."""
        if self.lowest is None or not self.patients:
            return None
        needed = int(pass_mark(self.patients, self.lowest))
        return needed if needed <= self.patients else None

    @property
    def verdict(self) -> Verdict:
        if self.lowest is None:
            return "no_marks"
        if self.needed is None:
            return "failed" if self.interval[1] < self.lowest else "inconclusive"
        if self.right < self.needed:
            return "failed"
        everyone = self.patients + self.no_calls
        passes_anyway = self.right >= pass_mark(everyone, self.lowest)
        is_sound = self.no_calls <= MOST_NO_CALLS * everyone
        return "passed" if is_sound or passes_anyway else "inconclusive"


@dataclass(frozen=True, eq=False)
class Discrimination:
    auc: float
    interval: tuple[float, float]
    roc: pd.DataFrame  # false_positive_rate, sensitivity


@dataclass(frozen=True, eq=False)
class Validated:
    """What a validation study shows of a locked model.

    Attributes
    ----------
    sensitivity, specificity : ObservedRate
    discrimination, calibration
        None unless both classes have patients with a call. For calibration, the probabilities are
        moved from the model's prevalence to these patients' share of cases.
    calls : DataFrame
        A row for each sample: the columns of `LockedModel.predict`, then `true_class`,
        and `left_out` with the reason why it does not count.
    marks_are_the_models : bool
        False if other marks were given than those that were locked.
    """

    model: LockedModel
    sensitivity: ObservedRate
    specificity: ObservedRate
    discrimination: Discrimination | None
    calibration: metrics.CalibrationCheck | None
    calls: pd.DataFrame
    marks_are_the_models: bool
    reading_notes: tuple[str, ...]
    notes: tuple[str, ...]
    cautions: tuple[str, ...]

    @property
    def rates(self) -> tuple[ObservedRate, ObservedRate]:
        return self.sensitivity, self.specificity

    @property
    def verdict(self) -> Verdict:
        """A test passes only if it passes every mark."""
        order: tuple[Verdict, ...] = ("failed", "inconclusive", "passed", "no_marks")
        return min((each.verdict for each in self.rates), key=order.index)

    @property
    def training_samples(self) -> list[str]:
        """Those that were left out because their patients trained the model."""
        return self.calls["sample"][self.calls.left_out == "training patient"].tolist()


@refusing()
def validate_model(
    model: LockedModel,
    cohort: Cohort,
    classes: Classes | None = None,
    *,
    lowest_sensitivity: float | None = None,
    lowest_specificity: float | None = None,
    shared_ids: SharedIds | None = None,
) -> Validated:
    """Score a locked model of two classes on labelled patients, against its pass marks.

    Parameters
    ----------
    model : LockedModel
    cohort : Cohort
        As `read_like` gives it, with a label column. Patients who trained the model are left out.
    classes : mapping of str to sequence of str, optional
        The labels of the controls, and then of the cases, if they are not the model's own.
    lowest_sensitivity, lowest_specificity : float, optional
        The rates to be exceeded, in place of those that were locked with the model.
    shared_ids : {"same", "new"}, optional
        Whether a training patient's ID means that patient. By default it does, unless the IDs are
        a numbering that starts over and the values are clearly of other patients.

    Returns
    -------
    Validated
    """
    asked = ValidationStudy(  # which checks them
        lowest_sensitivity=lowest_sensitivity,
        lowest_specificity=lowest_specificity,
        shared_ids=shared_ids,
    )
    require_two_classes(model)
    cohort = model.preprocessor.matched(cohort)
    found = model.judge(model.screened(cohort))
    is_called = found.reasons == ""
    eligible = find_eligible(model, cohort, is_called, classes, shared_ids)
    y, scored, scores = eligible.y, eligible.is_counted & is_called, case_scores(found.scores)
    calls = found.table(cohort.values.index, model.classes).assign(
        true_class=np.array([*model.classes, ""])[y],
        left_out=np.select([eligible.in_training, y < 0], ["training patient", "no class"], ""),
    )
    if not scored.any():
        raise InputError(
            "No patient could be called, so nothing can be scored. "
            f"{summary.no_call_reasons(calls[eligible.is_counted])} {summary.NO_CALL_CURE}"
        )
    cautions = [*eligible.cautions, *summary.call_cautions(calls[eligible.is_counted])]

    marks = _marks(model.pass_marks, asked)
    is_right = pd.Series(found.calls == y, dtype=float).where(is_called)
    specificity, sensitivity = (
        _rate(rate, is_right[rows].groupby(eligible.patients[rows]).mean(), marks)
        for rate, rows in zip(RATES, eligible.is_counted & (y == [[0], [1]]), strict=True)
    )
    discrimination = calibration = None
    if sensitivity.patients and specificity.patients:
        patients = Patients.of(y[scored], eligible.patients[scored])
        discrimination = _discrimination(scores[scored], patients)
        stated = _at_own_share(found.probabilities[scored, 1], model.priors[1], patients)
        calibration = metrics.check_calibration(stated, patients)
        if discrimination.interval[1] < 0.5:
            cautions.append(
                "The model ranks these patients the wrong way round, beyond chance. The labels of "
                "the cases and the controls may have been swapped; check the sample sheet."
            )
    are_own = marks == model.pass_marks
    if not are_own:
        locked = ((rate, model.pass_marks.lowest(rate)) for rate in RATES[::-1])
        own = " and ".join(f"a {rate} above {exact_percent(x)}" for rate, x in locked if x)
        cautions.append(
            "The marks were given for this analysis, and not locked with the model"
            + (f", which asks for {own}." if own else ".")
        )
    return Validated(
        model,
        sensitivity,
        specificity,
        discrimination,
        calibration,
        calls,
        are_own,
        cohort.notes,
        eligible.notes,
        (*cautions, *summary.model_cautions(model)),
    )


def require_two_classes(model: LockedModel) -> None:
    if len(model.classes) != 2:
        raise InputError(
            f"This model has {len(model.classes)} classes, and sensitivity and specificity are of "
            "two. Apply it to the samples with their sample sheet, to count its errors by class."
        )


def _marks(locked: PassMarks, asked: ValidationStudy) -> PassMarks:
    """The planned sizes belong to the locked marks."""
    marks = replace(
        locked,
        lowest_sensitivity=asked.lowest_sensitivity or locked.lowest_sensitivity,
        lowest_specificity=asked.lowest_specificity or locked.lowest_specificity,
    )
    return marks if marks == locked else replace(marks, planned=None)


def _rate(rate: Rate, right_by_patient: pd.Series, marks: PassMarks) -> ObservedRate:
    plan = marks.planned and (marks.planned.controls, marks.planned.cases)[RATES.index(rate)]
    return ObservedRate(
        rate,
        right=round(float(right_by_patient.sum()), 9),
        patients=int(right_by_patient.count()),
        no_calls=int(right_by_patient.isna().sum()),
        lowest=marks.lowest(rate),
        planned=plan.patients if plan else None,
    )


def _discrimination(scores: np.ndarray, patients: Patients) -> Discrimination:
    auc, (false, true) = metrics.auc(scores, patients).item(), metrics.roc_corners(scores, patients)
    roc = pd.DataFrame({"false_positive_rate": false, "sensitivity": true})
    return Discrimination(auc, auc_interval(auc, patients.per_class.tolist()), roc)


def _at_own_share(stated: np.ndarray, prevalence: float, patients: Patients) -> np.ndarray:
    """A study that enrols cases and controls apart has a share of cases of its own choosing."""
    controls, cases = patients.per_class
    moved = expit(logit(stated) - logit(prevalence) + np.log(cases / controls))
    return moved.clip(_SUREST, 1 - _SUREST)
