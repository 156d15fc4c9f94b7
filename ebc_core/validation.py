"""Cross-validation that repeats selection, grouping and calibration in every fold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone

from ebc_core.classifier import EmpiricalBayesClassifier

Folds = Sequence[tuple[np.ndarray, np.ndarray]]
Progress = Callable[[float], None] | None


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """What each sample got from the model that had not seen it; columns are sorted classes."""

    truth: np.ndarray  # (samples,): the column of the true class
    posteriors: np.ndarray  # (samples, classes)
    raw_posteriors: np.ndarray  # (samples, classes): before calibration
    priors: np.ndarray  # (classes,): as stated, or the class shares

    @property
    def calls(self) -> np.ndarray:
        return self.posteriors.argmax(axis=1)

    @property
    def errors(self) -> int:
        return int((self.calls != self.truth).sum())

    @property
    def balanced_accuracy(self) -> float:
        right = np.bincount(self.truth, self.calls == self.truth)
        return float(np.mean(right / np.bincount(self.truth)))

    @property
    def log_loss(self) -> float:
        """In a population that has the classes in the proportions of `priors`."""
        own = self.posteriors[np.arange(len(self.truth)), self.truth]
        losses = -np.log(np.maximum(own, np.finfo(float).eps))
        return float(self.priors @ (np.bincount(self.truth, losses) / np.bincount(self.truth)))

    @property
    def guessing_log_loss(self) -> float:
        """The log-loss of giving every sample the priors."""
        return float(-self.priors @ np.log(self.priors))

    def at(self, priors: np.ndarray) -> "CrossValidation":
        """What the same models, all fitted with `self.priors`, give with other priors."""
        weighted = np.stack([self.posteriors, self.raw_posteriors]) * (priors / self.priors)
        posteriors, raw = weighted / weighted.sum(axis=2, keepdims=True)
        return replace(self, posteriors=posteriors, raw_posteriors=raw, priors=priors)


def cross_validate(
    classifier: EmpiricalBayesClassifier,
    X: np.ndarray,
    y: np.ndarray,
    folds: Folds,
    *,
    groups: np.ndarray | None = None,
    controls: np.ndarray | None = None,
    n_jobs: int = -1,
    progress: Progress = None,
) -> CrossValidation:
    """Refit `classifier` on each (train, test) pair of `folds`, which test each sample once."""
    classes, truth = np.unique(y, return_inverse=True)
    _check_folds(folds, truth, groups)

    def run(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        fitted = clone(classifier).fit(
            X[train], y[train], _rows(groups, train), _rows(controls, train)
        )
        held_out = X[test], _rows(controls, test)
        return fitted.predict_proba(*held_out), fitted.predict_raw_proba(*held_out), fitted.priors_

    posteriors, raw = np.empty((2, len(y), len(classes)))
    parallel = Parallel(n_jobs, prefer="threads", return_as="generator")
    for number, result in enumerate(parallel(delayed(run)(*fold) for fold in folds)):
        test = folds[number][1]
        posteriors[test], raw[test], priors = result
        if progress:
            progress((number + 1) / len(folds))
    if classifier.priors is None:
        priors = np.bincount(truth) / len(truth)
    return CrossValidation(truth, posteriors, raw, priors)


def preselected(
    classifier: EmpiricalBayesClassifier, X: np.ndarray, controls: np.ndarray | None, y: np.ndarray
) -> tuple[EmpiricalBayesClassifier, np.ndarray, np.ndarray | None]:
    """The classifier, X and controls, cut down to genes that are chosen once, on all samples.

    Cross-validating these is the mistake that the paper warns of: selection bias.
    """
    fitted = clone(classifier).set_params(calibrate=False).fit(X, y, controls=controls)
    genes, fixed = fitted.genes_, clone(classifier).set_params(n_genes=None)
    if not (fixed.paper and isinstance(fixed.grouping, str)):  # the groups are of all genes
        fixed.grouping = fitted.abundance_groups_.labels
    return fixed, X[:, genes], None if controls is None else controls[:, genes]


def _rows(array: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if array is None else array[rows]


def _check_folds(folds: Folds, truth: np.ndarray, groups: np.ndarray | None) -> None:
    tested = np.sort(np.concatenate([test for _, test in folds]))
    if not np.array_equal(tested, np.arange(len(truth))):
        raise ValueError("The folds must test each sample exactly once.")
    patients = np.arange(len(truth)) if groups is None else groups
    for train, test in folds:
        if np.isin(patients[test], patients[train]).any():
            raise ValueError("A fold has one patient on both sides.")
        if len(np.unique(truth[train])) <= truth.max():
            raise ValueError("A fold holds out a whole class; each class needs two patients.")
