"""The two classifiers as plain numbers. Each gives a score for every sample and class."""

from dataclasses import dataclass

import numpy as np

from ebc_core import EmpiricalBayesClassifier
from ebc_core.model import Model
from panelplan.settings import Classifier


@dataclass(frozen=True, eq=False)
class Svm:
    mean: np.ndarray  # (genes,)
    sd: np.ndarray  # (genes,)
    gamma: float
    support_vectors: np.ndarray  # (vectors, genes), standardised
    coefficients: np.ndarray  # (vectors,)
    intercept: float

    def decision(self, X: np.ndarray) -> np.ndarray:
        """Positive for a case."""
        samples = (X - self.mean) / self.sd
        distances = np.array([((self.support_vectors - x) ** 2).sum(axis=1) for x in samples])
        return (np.exp(-self.gamma * distances) * self.coefficients).sum(axis=1) + self.intercept


Scorer = Svm | Model


def class_scores(scorer: Scorer, X: np.ndarray) -> np.ndarray:
    """(samples, classes); only the differences within a row mean anything."""
    if isinstance(scorer, Svm):
        return np.outer(scorer.decision(X), [0, 1])
    return scorer.log_likelihood(X)


def fit_scorer(classifier: Classifier, X: np.ndarray, y: np.ndarray) -> Scorer:
    """The classifier whose accuracy the trade-off measures."""
    if classifier == "ebc":
        return EmpiricalBayesClassifier(calibrate=False).fit(X, y).model_
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    scaler, gamma = StandardScaler().fit(X), 1 / X.shape[1]
    svc = SVC(C=1, gamma=gamma, class_weight="balanced").fit(scaler.transform(X), y)
    # Sorted by value, so that a vector's place does not tell which sample it was.
    order = svc.support_vectors_[:, 0].argsort(kind="stable")
    vectors, coefficients = svc.support_vectors_[order], svc.dual_coef_[0, order]
    return Svm(scaler.mean_, scaler.scale_, gamma, vectors, coefficients, float(svc.intercept_[0]))
