"""The empirical Bayes classifier of Ji, Tsui and Kim (2005)."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal, Self

import numpy as np

from panelplan.arrays import Floats, Integers
from panelplan.learners.base import Learner


@dataclass(frozen=True, eq=False)
class Ebc(Learner):
    """Its fields are those of `ebc_core.model.Model`."""

    title = "Empirical Bayes classifier"
    description = (
        "an empirical Bayes classifier that pools variances within groups of genes of similar "
        "abundance (reconstructed from Ji et al. 2005), with equal priors for the two classes and "
        "with up to five principal components within the classes damped"
    )

    group: Integers
    means: Floats
    variances: Floats
    inflation: Floats
    shape: Floats
    rate: Floats
    patterns: Floats = field(default_factory=lambda: np.empty(0))
    name: Literal["ebc"] = "ebc"

    @classmethod
    def engine_options(cls) -> dict[str, Any]:
        from ebc_core import EmpiricalBayesClassifier

        # With equal priors, calibration would change no call. Abundance needs unscaled genes.
        classifier = EmpiricalBayesClassifier(calibrate=False, priors="equal")
        return {"classifier": classifier, "standardise": False}

    @classmethod
    def fit(cls, X: np.ndarray, y: np.ndarray) -> Self:
        return cls(**vars(cls.engine_options()["classifier"].fit(X, y).model_))

    def scores(self, X: np.ndarray) -> np.ndarray:
        from ebc_core.model import Model

        parameters = {each.name: getattr(self, each.name) for each in fields(Model)}
        return Model(**parameters).log_likelihood(X)
