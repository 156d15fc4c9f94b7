"""The linear discriminant, whose locked form is a table with a row for each gene."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from panelplan.arrays import Floats
from panelplan.learners.base import Learner


@dataclass(frozen=True, eq=False)
class Linear(Learner):
    """The score is the intercept + the sum of weight x (value - centre) / scale, each clipped."""

    title = "Linear discriminant"
    is_forecast_basis = True
    description = (
        "a linear discriminant on standardised genes, each limited to 2 standard deviations from "
        "its mean. The two classes' covariances are averaged, and each gene's variance is raised "
        "by the share sqrt(m) / |t|, for m genes and that gene's t statistic. These rules were "
        "fixed in advance"
    )

    centre: Floats  # (genes,)
    scale: Floats  # (genes,)
    weights: Floats  # (genes,)
    clip: float
    intercept: float
    name: Literal["linear"] = "linear"

    @classmethod
    def engine_options(cls) -> dict[str, Any]:
        return {"classifier": cls.name}

    @classmethod
    def fit(cls, X: np.ndarray, y: np.ndarray) -> Self:
        from sklearn.preprocessing import StandardScaler

        from empd_core.linear import CLIP, discriminant

        scaler = StandardScaler().fit(X)
        weights, intercept = discriminant(scaler.transform(X), y)
        return cls(scaler.mean_, scaler.scale_, weights, CLIP, intercept)

    def scores(self, X: np.ndarray) -> np.ndarray:
        clipped = np.clip((X - self.centre) / self.scale, -self.clip, self.clip)
        return np.outer(clipped @ self.weights + self.intercept, [0, 1])
