"""Calls for held-out and for new samples, and what drove each."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone

from ebc_core import EmpiricalBayesClassifier
from ebc_core.calibration import Calibration
from ebc_core.selection import top_d_scores
from panelplan.classification.fitting import Classification
from panelplan.classification.profiles import Profiles
from panelplan.classification.screening import NO_CALL, Screen, Screened, fit_screen, narrow
from panelplan.classification.tables import gene_table
from panelplan.cohort import Cohort
from panelplan.errors import InputError
from panelplan.preprocessing import Preprocessor
from panelplan.settings import CONFIDENCE


@dataclass(frozen=True, eq=False)
class Calls:
    profiles: Profiles
    classes: tuple[str, ...]
    posteriors: np.ndarray  # (samples, classes); NaN for a sample with no call
    raw_posteriors: np.ndarray
    truth: np.ndarray | None = None  # None for new samples
    reasons: np.ndarray | None = None  # of new samples: why each gets no call, or ""

    @property
    def name(self) -> str:
        """For files."""
        return "predictions" if self.truth is None else "posteriors"

    def table(self, confidence: float = CONFIDENCE) -> pd.DataFrame:
        """A row a sample. A call whose posterior is under `confidence` is "uncertain"."""
        names = np.array(self.classes)
        best, posterior = self.posteriors.argmax(axis=1), self.posteriors.max(axis=1)
        columns = {
            "sample": self.profiles.samples,
            "call": np.where(posterior >= confidence, names[best], "uncertain"),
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
    return Calls(result.profiles, result.classes, run.posteriors, run.raw_posteriors, run.truth)


def screen_of(result: Classification) -> tuple[Preprocessor, Screen]:
    """What reads and checks new samples for this classifier."""
    dataset, classifier, profiles = result.dataset, result.classifier, result.profiles
    effects = profiles.X if profiles.controls is None else profiles.X - profiles.controls
    select, truth = classifier.selector or top_d_scores, result.validation.truth

    def choose(train: np.ndarray) -> np.ndarray:
        rows = np.isin(profiles.samples, np.array(dataset.samples)[train])
        return select(effects[rows], truth[rows], len(classifier.genes_))

    preprocessor = narrow(dataset, classifier.genes_)
    return preprocessor, fit_screen(dataset, preprocessor, choose)


def classify_new(result: Classification, cohort: Cohort) -> Calls:
    """Call each sample of `cohort` on its own. One that cannot be judged gets no call."""
    classifier, (preprocessor, screen) = result.classifier, screen_of(result)
    screened = screen.apply(preprocessor, cohort)
    X = np.zeros((len(screened.values), len(result.dataset.genes)))  # the rest is never read
    X[:, classifier.genes_] = screened.values
    samples = cohort.values.index.to_numpy(dtype=str)
    profiles = Profiles(samples, X, None, samples)
    if (control := result.settings.matched_control) is not None:
        profiles, screened = _with_controls(profiles, screened, cohort, control)

    def posteriors(calibration: Calibration, effects: np.ndarray) -> np.ndarray:
        scores = classifier.model_.log_likelihood(effects)
        return calibration.posteriors(scores, classifier.class_counts_, classifier.priors_)

    calibrated = partial(posteriors, classifier.calibration_)
    reasons = screened.settled(calibrated, preprocessor.genes).reasons
    effects = np.where(reasons[:, None] == "", screened.values, np.nan)
    raw = posteriors(Calibration(), effects)
    return Calls(profiles, result.classes, calibrated(effects), raw, reasons=reasons)


def _with_controls(
    profiles: Profiles, screened: Screened, cohort: Cohort, control: str
) -> tuple[Profiles, Screened]:
    """The other samples, each less its control. A sample is no sounder than its control."""
    is_control = (cohort.labels == control).to_numpy()
    if not cohort.patient or is_control.all() or not is_control.any():
        raise InputError(
            "This classifier compares a sample with its matched control. Add a sample sheet that "
            f"names each new sample's patient and labels the controls {control!r}."
        )
    patients = cohort.samples[cohort.patient].replace("", np.nan).to_numpy()  # NaN matches nobody
    matched = Profiles(profiles.samples, profiles.X, None, patients).matched(is_control)
    pairs = (patients[~is_control, None] == patients) & is_control
    means, own = pairs / pairs.sum(axis=1, keepdims=True), ~is_control
    reasons = screened.reasons[own]
    for row, other in zip(*np.nonzero(pairs & (screened.reasons != "")), strict=True):
        fault = f"Its control {profiles.samples[other]} cannot be used. {screened.reasons[other]}"
        reasons[row] = reasons[row] or fault
    # A patient's own level cancels out, so only a failed value is in doubt, and not a high one.
    ends = screened.lowest, screened.highest
    lowest, highest = (np.where(screened.failed, end, screened.values) for end in ends)
    return matched, Screened(
        values=screened.values[own] - means @ screened.values,
        failed=screened.failed[own] | (pairs @ screened.failed),
        lowest=lowest[own] - means @ highest,
        highest=highest[own] - means @ lowest,
        reasons=reasons,
    )


def explain(result: Classification, calls: Calls, sample: str) -> Explanation:
    """Each gene's part in one sample's call, in the very model that made the call."""
    row = calls.profiles.samples.tolist().index(sample)
    if calls.reasons is not None and calls.reasons[row]:
        raise InputError(f"{sample} has no call to explain. {calls.reasons[row]}")
    classifier = result.classifier if calls.truth is None else _fold_model(result, row)
    profile = calls.profiles.rows(np.array([row]))
    call, runner_up = np.argsort(-calls.posteriors[row], kind="stable")[:2]
    evidence = classifier.gene_evidence(profile.X, profile.controls)[0]
    values = profile.X if profile.controls is None else profile.X - profile.controls
    genes = gene_table(result, classifier).assign(
        value=values[0, classifier.genes_], evidence=evidence[call] - evidence[runner_up]
    )
    genes = genes.sort_values("evidence", key=abs, ascending=False, kind="stable")
    return Explanation(sample, result.classes[call], result.classes[runner_up], genes)


def _fold_model(result: Classification, row: int) -> EmpiricalBayesClassifier:
    train = next(train for train, test in result.folds if row in test)
    profiles, y = result.profiles.rows(train), result.validation.truth[train]
    return clone(result.classifier).fit(profiles.X, y, profiles.patients, profiles.controls)
