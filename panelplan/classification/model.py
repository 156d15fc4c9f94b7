"""The locked model, which makes every call on new samples, and its file."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from ebc_core.calibration import Calibration
from panelplan.arrays import Floats
from panelplan.classification import version1
from panelplan.classification.screen import NO_CALL, Screen, Screened
from panelplan.cohort import Cohort
from panelplan.errors import InputError
from panelplan.learners import Fitted
from panelplan.preprocessing import Preprocessor

FORMAT = "panelplan-model"
VERSION = 2


@dataclass(frozen=True)
class Training:
    patients: tuple[int, ...]  # by class, as the next is
    samples: tuple[int, ...]
    seed: int
    digest: str
    cautions: tuple[str, ...]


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
        On the probability of the case; None with more than two classes.
    priors : ndarray of shape (n_classes,)
        Each class's assumed share of those tested.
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

    @property
    def genes(self) -> tuple[str, ...]:
        return self.preprocessor.genes

    @property
    def classifier(self) -> str:
        return self.learner.name

    def predict(self, cohort: Cohort) -> pd.DataFrame:
        """Call each sample on its own.

        Returns
        -------
        DataFrame
            A row a sample, with `sample`, `call`, `confidence`, `p_CLASS`, `genes_missing` and
            `reason`. One that cannot be judged gets "no call" and a reason.

        Raises
        ------
        InputError
            If the file lacks the model's genes or is on another scale.
        """
        return self.judge(self.screened(cohort)).table(cohort.values.index, self.classes)

    def screened(self, cohort: Cohort) -> Screened:
        return self.screen.apply(self.preprocessor, self.preprocessor.matched(cohort))

    def judge(self, screened: Screened) -> Prediction:
        """Where calibration leaves the classes level, the classifier's own score decides."""
        reasons = screened.settled(
            lambda X: self.probabilities(self.learner.scores(X)), self.genes
        ).reasons
        scores = self.learner.scores(screened.values)
        probabilities = self.probabilities(scores)
        bars = 0 if self.threshold is None else np.array([1 - self.threshold, self.threshold])
        calls = np.lexsort((scores, (probabilities - bars).round(12)))[:, -1]
        scores[reasons != ""] = probabilities[reasons != ""] = np.nan
        return Prediction(calls, scores, probabilities, screened.failed.sum(axis=1), reasons)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return self.calibration.posteriors(scores, np.array(self.training.samples), self.priors)

    def to_json(self) -> bytes:
        """The content of model.json."""
        fields = TypeAdapter(LockedModel).dump_python(self, mode="json")
        learner, preprocessing = fields.pop("learner"), fields.pop("preprocessor")
        named = {"genes": preprocessing.pop("genes"), "classifier": learner.pop("name")}
        return _sealed(named | fields | {"parameters": learner, "preprocessing": preprocessing})


def load_model(data: bytes) -> LockedModel:
    """Open model.json, of any version. Raises InputError for a damaged, edited or newer file."""
    content = _unsealed(data)
    try:
        preprocessor = content["preprocessing"] | {"genes": content["genes"]}
        learner = content["parameters"] | {"name": content["classifier"]}
        fields = content | {"learner": learner, "preprocessor": preprocessor}
        if content["format_version"] == 1:
            fields |= version1.upgraded(fields)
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
