"""The support vector machine of Jaeger et al. (2005)."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from panelplan.arrays import Floats
from panelplan.learners.base import Learner


@dataclass(frozen=True, eq=False)
class Svm(Learner):
    title = "RBF support vector machine"
    description = (
        "a support vector machine (Cortes and Vapnik 1995) with a radial kernel on standardised "
        "genes, with C = 1 and gamma = 1 / the number of genes, fixed in advance and not tuned"
    )
    is_forecast_basis = True

    mean: Floats  # (genes,)
    sd: Floats  # (genes,)
    gamma: float
    support_vectors: Floats  # (vectors, genes), standardised
    coefficients: Floats  # (vectors,)
    intercept: float
    name: Literal["svm"] = "svm"

    @classmethod
    def engine_options(cls) -> dict[str, Any]:
        return {}  # it is the engine's own

    @classmethod
    def fit(cls, X: np.ndarray, y: np.ndarray) -> Self:
        from sklearn.preprocessing import StandardScaler
        from sklearn.svm import SVC

        scaler, gamma = StandardScaler().fit(X), 1 / X.shape[1]
        svc = SVC(C=1, gamma=gamma, class_weight="balanced").fit(scaler.transform(X), y)
        # Sorted by value, so that a vector's place does not tell which sample it was.
        order = svc.support_vectors_[:, 0].argsort(kind="stable")
        vectors, weights = svc.support_vectors_[order], svc.dual_coef_[0, order]
        return cls(scaler.mean_, scaler.scale_, gamma, vectors, weights, float(svc.intercept_[0]))

    def scores(self, X: np.ndarray) -> np.ndarray:
        samples = (X - self.mean) / self.sd
        distances = np.array([((self.support_vectors - x) ** 2).sum(axis=1) for x in samples])
        votes = np.exp(-self.gamma * distances) * self.coefficients
        return np.outer(votes.sum(axis=1) + self.intercept, [0, 1])
