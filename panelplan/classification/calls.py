"""Calls for held-out and for new samples, and what drove each."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.base import clone

from ebc_core import EmpiricalBayesClassifier
from ebc_core.calibration import Calibration
from panelplan.classification.fitting import Classification, control_weights
from panelplan.classification.screen import NO_CALL, Screened
from panelplan.classification.tables import gene_table
from panelplan.cohort import Cohort
from panelplan.errors import InputError
from panelplan.settings import CONFIDENCE

UNCERTAIN = "uncertain"


@dataclass(frozen=True, eq=False)
class Calls:
    samples: np.ndarray
    classes: tuple[str, ...]
    best: np.ndarray  # index of the most probable class
    posteriors: np.ndarray  # (samples, classes); NaN for a sample with no call
    raw_posteriors: np.ndarray
    priors: np.ndarray
    truth: np.ndarray | None = None  # None for new samples
    reasons: np.ndarray | None = None  # of new samples: why each gets no call, or ""
    values: np.ndarray | None = None  # of new samples: (samples, the model's genes)

    @property
    def name(self) -> str:
        """For files."""
        return "predictions" if self.truth is None else "posteriors"

    def table(self, confidence: float = CONFIDENCE) -> pd.DataFrame:
        """A row a sample. A call whose posterior is under `confidence` is "uncertain".

        So is one that is no more probable than its prior: the genes did not speak for it.
        """
        names = np.array(self.classes)
        best, posterior = self.best, self.posteriors.max(axis=1)
        is_sure = (posterior >= confidence) & ((posterior - self.priors[best]).round(9) > 0)
        columns = {
            "sample": self.samples,
            "call": np.where(is_sure, names[best], UNCERTAIN),
            "most_probable": names[best],
            "confidence": posterior,
        }
        if self.truth is not None:
            columns |= {"true_class": names[self.truth], "error": best != self.truth}
        for prefix, values in (("p", self.posteriors), ("raw_p", self.raw_posteriors)):
            columns |= {f"{prefix}_{name}": values[:, i] for i, name in enumerate(self.classes)}
        if self.reasons is not None:
            for name in ("call", "most_probable"):
                columns[name] = np.where(self.reasons == "", columns[name], NO_CALL)
            columns["reason"] = self.reasons
        return pd.DataFrame(columns)


@dataclass(frozen=True, eq=False)
class Explanation:
    sample: str
    call: str
    runner_up: str
    genes: pd.DataFrame  # strongest first; `evidence` is log odds for the call over the runner-up

    @property
    def groups(self) -> pd.DataFrame:
        by_group = self.genes.groupby("group", as_index=False)
        return by_group.agg(genes=("gene", "size"), evidence=("evidence", "sum"))


def validated_calls(result: Classification) -> Calls:
    """Each training sample's call, by the model that had not seen its patient."""
    run = result.validation
    samples = result.profiles.samples
    posteriors = run.posteriors, run.raw_posteriors, run.priors
    return Calls(samples, result.classes, run.calls, *posteriors, run.truth)


def classify_new(result: Classification, cohort: Cohort) -> Calls:
    """Call each sample of `cohort` on its own. One that cannot be judged gets no call."""
    model, samples = result.model, cohort.values.index.to_numpy(dtype=str)
    screened = model.screened(cohort)
    if (control := result.settings.matched_control) is not None:
        samples, screened = _less_controls(samples, screened, cohort, control)
    found = model.judge(screened)
    raw = replace(model, calibration=Calibration()).probabilities(found.scores)
    new = None, found.reasons, screened.values
    return Calls(samples, model.classes, found.calls, found.probabilities, raw, model.priors, *new)


def _less_controls(
    samples: np.ndarray, screened: Screened, cohort: Cohort, control: str
) -> tuple[np.ndarray, Screened]:
    """The other samples, each less its control. A sample is no sounder than its control."""
    is_control = (cohort.labels == control).to_numpy()
    if not cohort.patient or is_control.all() or not is_control.any():
        raise InputError(
            "This classifier compares a sample with its matched control. Add a sample sheet that "
            f"names each new sample's patient and labels the controls {control!r}."
        )
    patients = cohort.samples[cohort.patient].replace("", np.nan).to_numpy()  # NaN matches nobody
    means, own = control_weights(samples, patients, is_control), ~is_control
    pairs, reasons = means > 0, screened.reasons[own]
    for row, other in zip(*np.nonzero(pairs & (screened.reasons != "")), strict=True):
        fault = f"Its control {samples[other]} cannot be used. {screened.reasons[other]}"
        reasons[row] = reasons[row] or fault
    # A patient's own level cancels out, so only a failed value is in doubt, and not a high one.
    ends = screened.lowest, screened.highest
    lowest, highest = (np.where(screened.failed, end, screened.values) for end in ends)
    return samples[own], Screened(
        values=screened.values[own] - means @ screened.values,
        failed=screened.failed[own] | (pairs @ screened.failed),
        lowest=lowest[own] - means @ highest,
        highest=highest[own] - means @ lowest,
        reasons=reasons,
    )


def explain(result: Classification, calls: Calls, sample: str) -> Explanation:
    """Each gene's part in one sample's call, in the very model that made the call."""
    row = calls.samples.tolist().index(sample)
    if calls.reasons is not None and calls.reasons[row]:
        raise InputError(f"{sample} has no call to explain. {calls.reasons[row]}")
    if calls.values is None:
        classifier = _fold_model(result, row)
        values = result.profiles.effects[row, classifier.genes_]
    else:
        classifier, values = result.classifier, calls.values[row]
    call = calls.best[row]
    runner_up = next(i for i in np.argsort(-calls.posteriors[row], kind="stable") if i != call)
    evidence = classifier.calibration_.sharpness * classifier.model_.gene_terms(values)
    genes = gene_table(result, classifier).assign(
        value=values, evidence=evidence[call] - evidence[runner_up]
    )
    genes = genes.sort_values("evidence", key=abs, ascending=False, kind="stable")
    return Explanation(sample, result.classes[call], result.classes[runner_up], genes)


def _fold_model(result: Classification, row: int) -> EmpiricalBayesClassifier:
    train = next(train for train, test in result.folds if row in test)
    profiles, y = result.profiles.rows(train), result.validation.truth[train]
    return clone(result.classifier).fit(profiles.X, y, profiles.patients, profiles.controls)
