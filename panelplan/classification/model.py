"""The locked model, which makes every call on new samples, and its file."""

import hashlib
import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from ebc_core.calibration import Calibration
from empd_core.sample_size import PoweredValidation
from empd_core.threshold import OperatingPoint, Rate
from panelplan.arrays import Floats
from panelplan.classification import version1
from panelplan.classification.fingerprints import Fingerprints
from panelplan.classification.screen import NO_CALL, Screen, Screened
from panelplan.cohort import Cohort
from panelplan.errors import InputError
from panelplan.learners import Fitted
from panelplan.preprocessing import Preprocessor

FORMAT = "panelplan-model"
VERSION = 3


@dataclass(frozen=True)
class Training:
    patients: tuple[int, ...]  # by class, as the next is
    samples: tuple[int, ...]
    seed: int
    digest: str
    cautions: tuple[str, ...]


@dataclass(frozen=True)
class PassMarks:
    """The rates that a validation study must show the test to exceed, and the study planned."""

    lowest_sensitivity: float | None = None
    lowest_specificity: float | None = None
    planned: PoweredValidation | None = None

    def lowest(self, rate: Rate) -> float | None:
        return self.lowest_sensitivity if rate == "sensitivity" else self.lowest_specificity


@dataclass(frozen=True, eq=False)
class Prediction:
    """Arrays are by sample. One that gets no call has a reason, and NaN for its probabilities."""

    calls: np.ndarray  # index into the model's classes
    scores: np.ndarray  # (samples, classes), uncalibrated
    probabilities: np.ndarray  # (samples, classes)
    genes_missing: np.ndarray
    reasons: np.ndarray

    def table(self, samples: pd.Index, classes: tuple[str, ...]) -> pd.DataFrame:
        columns = {
            "sample": samples,
            "call": np.where(self.reasons == "", np.array(classes)[self.calls], NO_CALL),
            "confidence": self.probabilities[np.arange(len(samples)), self.calls],
            **{f"p_{name}": self.probabilities[:, i] for i, name in enumerate(classes)},
            "genes_missing": self.genes_missing,
            "reason": self.reasons,
        }
        if len(classes) == 2:
            columns["score"] = case_scores(self.scores)
        return pd.DataFrame(columns)


@dataclass(frozen=True, eq=False)
class LockedModel:
    """Everything that turns a sample's measurements into a call. Its fields are model.json's.

    Attributes
    ----------
    classes : tuple of str
        Of two, the control comes first.
    symbols : tuple of str or None
        Of `genes`.
    threshold : float or None
        The case's lead in score above which it is called. With None, the most probable class is.
    priors : ndarray of shape (n_classes,)
        Each class's assumed share of those tested. A threshold's calls do not depend on them.
    operating_point : OperatingPoint or None
        What the threshold was chosen for; None if for a balance of both rates.
    fingerprints : Fingerprints or None
        Of the training patients. Format versions 1 and 2 have none.
    """

    classes: tuple[str, ...]
    symbols: tuple[str, ...] | None
    training: Training
    versions: dict[str, str]
    threshold: float | None
    priors: Floats
    calibration: Calibration
    learner: Fitted
    screen: Screen
    preprocessor: Preprocessor
    operating_point: OperatingPoint | None = None
    pass_marks: PassMarks = PassMarks()
    fingerprints: Fingerprints | None = None

    @property
    def genes(self) -> tuple[str, ...]:
        return self.preprocessor.genes

    @property
    def classifier(self) -> str:
        return self.learner.name

    @property
    def checksum(self) -> str:
        """That of its model.json in today's format."""
        return json.loads(self.to_json())["checksum"]

    def predict(self, cohort: Cohort) -> pd.DataFrame:
        """Call each sample on its own.

        Returns
        -------
        DataFrame
            A row a sample, with `sample`, `call`, `confidence`, `p_CLASS`, `genes_missing`,
            `reason` and, of two classes, the `score` that is held against the threshold.
            `confidence` is the probability of the class called, at the model's priors. A sample
            that cannot be judged gets "no call" and a reason.

        Raises
        ------
        InputError
            If the file lacks the model's genes or is on another scale.
        """
        return self.judge(self.screened(cohort)).table(cohort.values.index, self.classes)

    def screened(self, cohort: Cohort) -> Screened:
        return self.screen.apply(self.preprocessor, self.preprocessor.matched(cohort))

    def judge(self, screened: Screened) -> Prediction:
        reasons = screened.settled(self._leanings, self.genes).reasons
        scores = self.learner.scores(screened.values)
        probabilities = self.probabilities(scores)
        if self.threshold is None:  # where calibration leaves the classes level, the score decides
            calls = np.lexsort((scores, probabilities.round(12)))[:, -1]
        else:
            calls = (case_scores(scores) > self.threshold).astype(int)
        scores[reasons != ""] = probabilities[reasons != ""] = np.nan
        return Prediction(calls, scores, probabilities, screened.failed.sum(axis=1), reasons)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return self.calibration.posteriors(scores, np.array(self.training.samples), self.priors)

    def _leanings(self, X: np.ndarray) -> np.ndarray:
        """Probabilities that are level where the call changes, to tell how narrow a call is."""
        scores = self.learner.scores(X)
        if self.threshold is None:
            return self.probabilities(scores)
        even = np.ones(2)
        calibration = replace(self.calibration, allowance=0.0)
        return calibration.posteriors(scores - [0, self.threshold], even, even)

    def to_json(self) -> bytes:
        """The content of model.json."""
        fields = TypeAdapter(LockedModel).dump_python(self, mode="json")
        learner, preprocessing = fields.pop("learner"), fields.pop("preprocessor")
        named = {"genes": preprocessing.pop("genes"), "classifier": learner.pop("name")}
        return _sealed(named | fields | {"parameters": learner, "preprocessing": preprocessing})


def case_scores(scores: np.ndarray) -> np.ndarray:
    """The case's lead over the control, from a learner's scores (samples, 2)."""
    return scores[:, 1] - scores[:, 0]


def load_model(data: bytes) -> LockedModel:
    """Open model.json, of any version. Raises InputError for a damaged, edited or newer file."""
    content = _unsealed(data)
    try:
        preprocessor = content["preprocessing"] | {"genes": content["genes"]}
        learner = content["parameters"] | {"name": content["classifier"]}
        fields = content | {"learner": learner, "preprocessor": preprocessor}
        if content["format_version"] == 1:
            fields |= version1.upgraded(fields)
        if content["format_version"] < 3:  # their threshold was always a probability of one half
            fields["threshold"] = None
        return TypeAdapter(LockedModel).validate_python(fields)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            "This model's fields are not those that PanelPlan writes. Lock the model again."
        ) from error


def _sealed(fields: dict[str, Any]) -> bytes:
    """JSON with a line for each field."""
    content = {"format": FORMAT, "format_version": VERSION, **fields}
    content["checksum"] = _checksum(content)
    lines = (f' "{name}": {json.dumps(value, allow_nan=False)}' for name, value in content.items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def _unsealed(data: bytes) -> dict[str, Any]:
    try:
        content = json.loads(data)
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(
            "This is not a PanelPlan model, or it is damaged or cut short. Use a model.json as "
            "PanelPlan wrote it."
        )
    version = content.get("format_version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"This model has format version {version}, from a newer PanelPlan; this one reads up "
            f"to version {VERSION}. Update PanelPlan."
        )
    if content.pop("checksum", None) != _checksum(content):
        raise InputError(
            "This model was edited or damaged after it was locked: its checksum does not match. "
            "Use the original file, or lock the model again."
        )
    return content


def _checksum(content: dict[str, Any]) -> str:
    """Of the content, so that an editor's indentation and line ends do not count."""
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()
