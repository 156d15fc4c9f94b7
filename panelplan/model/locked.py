"""The locked model and its file. docs/model.md describes every field."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from ebc_core.calibration import Calibration
from ebc_core.model import Model
from panelplan.cohort import Cohort
from panelplan.errors import InputError
from panelplan.model import version1
from panelplan.model.scorers import Scorer, Svm, class_scores
from panelplan.model.sealing import seal, unseal
from panelplan.preprocessing import Preprocessor, Recipe
from panelplan.preprocessing.envelope import Envelope
from panelplan.preprocessing.steps import Steps
from panelplan.screening import NO_CALL, Screen, Screened
from panelplan.screening.level import Level
from panelplan.screening.markers import FactorModel
from panelplan.screening.ranges import Ranges
from panelplan.screening.screen import Limits
from panelplan.settings import Classifier


@dataclass(frozen=True)
class Training:
    patients: tuple[int, ...]  # by class, as the next is
    samples: tuple[int, ...]
    seed: int
    digest: str
    cautions: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class LockedModel:
    classes: tuple[str, ...]  # with two: (control, case)
    symbols: tuple[str, ...] | None
    training: Training
    versions: dict[str, str]
    threshold: float | None  # on the probability of the case; None with more than two classes
    priors: np.ndarray
    calibration: Calibration
    scorer: Scorer
    screen: Screen
    preprocessor: Preprocessor

    @property
    def genes(self) -> tuple[str, ...]:
        return self.preprocessor.genes

    @property
    def classifier(self) -> Classifier:
        return "svm" if isinstance(self.scorer, Svm) else "ebc"

    def predict(self, cohort: Cohort) -> pd.DataFrame:
        """A row a sample. One that cannot be judged gets "no call" and a reason.

        Refuses a file that lacks the model's genes or is on another scale.
        """
        screened = self.screen.apply(self.preprocessor, cohort)
        return self.calls_of(screened, cohort.values.index)

    def calls_of(self, screened: Screened, samples: pd.Index) -> pd.DataFrame:
        scores = class_scores(self.scorer, screened.values)
        probabilities = self._probabilities(scores)
        calls = self._calls(probabilities, scores)
        reasons = screened.settled(
            lambda X: self._probabilities(class_scores(self.scorer, X)), self.genes
        ).reasons
        probabilities[reasons != ""] = np.nan
        columns = {
            "sample": samples,
            "call": np.where(reasons == "", np.array(self.classes)[calls], NO_CALL),
            "confidence": probabilities[np.arange(len(calls)), calls],
            **{f"p_{name}": probabilities[:, i] for i, name in enumerate(self.classes)},
            "genes_missing": screened.failed.sum(axis=1),
            "reason": reasons,
        }
        return pd.DataFrame(columns)

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        return self.calibration.posteriors(scores, np.array(self.training.samples), self.priors)

    def _calls(self, probabilities: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Where calibration leaves the classes level, the classifier's own score decides."""
        bars = 0 if self.threshold is None else np.array([1 - self.threshold, self.threshold])
        return np.lexsort((scores, (probabilities - bars).round(12)))[:, -1]

    def to_json(self) -> bytes:
        fields = asdict(self)
        preprocessing = fields.pop("preprocessor")
        named = {"genes": preprocessing.pop("genes"), "classifier": self.classifier}
        parameters = fields.pop("scorer")
        return seal(named | fields | {"parameters": parameters, "preprocessing": preprocessing})


def load_model(data: bytes) -> LockedModel:
    """Open model.json. Raises InputError for a damaged, edited or newer file."""
    fields = unseal(data)
    try:
        return _from_fields(fields)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            "This model's fields are not those that PanelPlan writes. Lock the model again."
        ) from error


def _from_fields(fields: dict[str, Any]) -> LockedModel:
    parameters = _with_arrays(fields["parameters"])
    scorer: Scorer
    if fields["classifier"] == "svm":
        scorer = Svm(**parameters)
    else:
        scorer = Model(**parameters | {"group": parameters["group"].astype(int)})
    preprocessing = fields["preprocessing"]
    steps = _with_arrays(preprocessing["steps"])
    steps["recipe"] = Recipe(**_with_tuples(steps["recipe"]))
    preprocessor = Preprocessor(
        inputs=tuple(preprocessing["inputs"]),
        genes=tuple(fields["genes"]),
        steps=Steps(**steps),
        envelope=Envelope(**_with_arrays(preprocessing["envelope"])),
        batch_offsets=_with_arrays(preprocessing["batch_offsets"]),
        scale_as_given=preprocessing.get("scale_as_given"),
    )
    if fields["format_version"] == 1:
        preprocessor, screen = version1.upgraded(preprocessor, scorer, _level(fields))
    else:
        screen = _screen(_with_arrays(fields["screen"]))
    return LockedModel(
        classes=tuple(fields["classes"]),
        symbols=fields["symbols"] and tuple(fields["symbols"]),
        training=Training(**_with_tuples(fields["training"])),
        versions=fields["versions"],
        threshold=fields["threshold"],
        priors=np.array(fields["priors"]),
        calibration=Calibration(**fields["calibration"]),
        scorer=scorer,
        screen=screen,
        preprocessor=preprocessor,
    )


def _screen(stored: dict[str, Any]) -> Screen:
    return Screen(
        ranges=Ranges(**_with_arrays(stored["ranges"])),
        factors=FactorModel(**_with_arrays(stored["factors"])),
        level=_level(stored),
        patterns=stored["patterns"],
        limits=Limits(**stored["limits"]),
    )


def _level(fields: dict[str, Any]) -> Level | None:
    return fields["level"] and Level(**_with_arrays(fields["level"]))


def _with_arrays(fields: dict[str, Any]) -> dict[str, Any]:
    return {k: np.array(v, dtype=float) if isinstance(v, list) else v for k, v in fields.items()}


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}
