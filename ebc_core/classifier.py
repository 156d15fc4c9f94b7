"""The scikit-learn estimator."""

from collections.abc import Callable
from numbers import Integral
from typing import Any, Self, TypeGuard

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from ebc_core.calibration import NO_SIGNAL, Calibration, fit_calibration
from ebc_core.folds import inner_folds, likely_patients
from ebc_core.grouping import MAX_GROUPS, AbundanceGroups, group_genes
from ebc_core.model import Model, fit_model, with_patterns
from ebc_core.selection import top_d_scores

Selector = Callable[[np.ndarray, np.ndarray, int], np.ndarray]


class EmpiricalBayesClassifier(ClassifierMixin, BaseEstimator):
    """Two-step empirical Bayes classification (Ji, Tsui and Kim 2005).

    `X` is samples x genes on a log-like scale, or log ratios. Do not standardise the genes:
    they are grouped by their level.

    Parameters
    ----------
    n_genes : int or None
        Genes to pre-select. None keeps all.
    calibrate : bool
        Calibrate the posteriors by cross-validation inside the training data.
    grouping : "mixture", "kmeans", "single", or a group label for each column of X
    group_on : class label or None
        Measure abundance in this class alone, as the paper does, rather than in all samples.
        Where controls are given, abundance is measured in them.
    max_groups : int
        Most abundance groups that BIC may choose.
    a : float
        Weight of the prior on a class mean, in samples.
    priors : "equal", a weight for each class of `classes_`, or None for the training shares
    selector : callable or None
        `selector(X, y, n_genes)` gives the columns to keep, in place of the d-score. Its `y`
        holds positions in `classes_`.
    paper : bool
        Group only the selected genes, and take genes as independent, as the paper does. By
        default all genes are grouped, and patterns that the selected ones share are damped.

    Attributes
    ----------
    classes_, class_counts_, priors_ : arrays of shape (classes,)
    genes_ : the selected columns of X
    abundance_groups_, model_, calibration_ : frozen records of plain arrays and numbers
    """

    def __init__(
        self,
        n_genes: int | None = None,
        *,
        calibrate: bool = True,
        grouping: str | ArrayLike = "mixture",
        group_on: Any = None,
        max_groups: int = MAX_GROUPS,
        a: float = 2.0,
        priors: str | ArrayLike | None = None,
        selector: Selector | None = None,
        paper: bool = False,
    ) -> None:
        self.n_genes = n_genes
        self.calibrate = calibrate
        self.grouping = grouping
        self.group_on = group_on
        self.max_groups = max_groups
        self.a = a
        self.priors = priors
        self.selector = selector
        self.paper = paper

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        controls: ArrayLike | None = None,
    ) -> Self:
        """Fit; `groups` names each sample's patient, and `controls` is shaped like `X`."""
        if self._is_plain(X) and _are_codes(y, len(X)):
            values, labels = X.astype(np.float64, copy=False), y
        else:
            values, labels = validate_data(self, X, y, dtype=np.float64)
            check_classification_targets(labels)
        self.n_features_in_ = values.shape[1]
        self.classes_, codes = np.unique(labels, return_inverse=True)
        self._check_settings()
        self.class_counts_ = np.bincount(codes)
        self.priors_ = self._priors()
        self.has_controls_ = controls is not None
        effects, levels = self._effects_and_levels(values, controls)
        # Grouping that does not go by the labels serves the inner folds too.
        is_shared = not self.paper and self.group_on is None
        grouped = self._group(levels, codes, slice(None)) if is_shared else None
        self.genes_, self.abundance_groups_, self.model_ = self._fit_raw(
            grouped, effects, levels, codes
        )
        self.calibration_ = Calibration()
        if self.calibrate:
            patients = _patient_codes(groups, effects, codes)
            self.calibration_ = self._fit_calibration(grouped, effects, levels, codes, patients)
        return self

    def predict(self, X: ArrayLike, controls: ArrayLike | None = None) -> np.ndarray:
        """The most probable class of each sample."""
        best = self.predict_proba(X, controls).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: ArrayLike, controls: ArrayLike | None = None) -> np.ndarray:
        """Posteriors (samples, classes), calibrated unless `calibrate` is off."""
        scores = self._scores(X, controls)
        return self.calibration_.posteriors(scores, self.class_counts_, self.priors_)

    def decision_function(self, X: ArrayLike, controls: ArrayLike | None = None) -> np.ndarray:
        """Log posteriors; of two classes, the log odds, which rank samples that round to 100%."""
        logs = np.log(np.maximum(self.predict_proba(X, controls), np.finfo(float).tiny))
        return logs[:, 1] - logs[:, 0] if len(self.classes_) == 2 else logs

    def predict_raw_proba(self, X: ArrayLike, controls: ArrayLike | None = None) -> np.ndarray:
        """The posteriors before calibration, which are near 0 or 1 even when wrong."""
        scores = self._scores(X, controls)
        return Calibration().posteriors(scores, self.class_counts_, self.priors_)

    def gene_evidence(self, X: ArrayLike, controls: ArrayLike | None = None) -> np.ndarray:
        """(samples, classes, genes): each of `genes_`' part in the tempered log-likelihood.

        The difference between two classes is the gene's part in their log odds.
        """
        terms = [self.model_.gene_terms(x) for x in self._selected_effects(X, controls)]
        return self.calibration_.sharpness * np.array(terms)

    def _scores(self, X: ArrayLike, controls: ArrayLike | None) -> np.ndarray:
        effects = self._selected_effects(X, controls)
        return self.model_.log_likelihood(effects)

    def _selected_effects(self, X: ArrayLike, controls: ArrayLike | None) -> np.ndarray:
        if self._is_plain(X) and X.shape[1] == getattr(self, "n_features_in_", None):
            values = X.astype(np.float64, copy=False)
        else:
            check_is_fitted(self)
            values = validate_data(self, X, dtype=np.float64, reset=False)
        return self._effects_and_levels(values, controls)[0][:, self.genes_]

    def _is_plain(self, X: object) -> TypeGuard[np.ndarray]:
        """Whether `X` can do without scikit-learn's checks, which cost more than a small fit."""
        if type(X) is not np.ndarray or X.ndim != 2 or not X.size or X.dtype.kind != "f":
            return False
        return not hasattr(self, "feature_names_in_") and bool(np.isfinite(X).all())

    def _effects_and_levels(
        self, X: np.ndarray, controls: ArrayLike | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """What is classified, and what abundance is measured in."""
        if (controls is not None) != self.has_controls_:
            raise ValueError("Give controls both to fit and to predict, or to neither.")
        if controls is None:
            return X, X
        levels = check_array(controls, dtype=np.float64, input_name="controls")
        if levels.shape != X.shape:
            raise ValueError(f"controls must have the shape of X, {X.shape}, not {levels.shape}.")
        return X - levels, levels

    def _fit_raw(
        self,
        grouped: AbundanceGroups | None,
        effects: np.ndarray,
        levels: np.ndarray,
        y: np.ndarray,
    ) -> tuple[np.ndarray, AbundanceGroups, Model]:
        genes = np.arange(self.n_features_in_)
        if self.n_genes is not None:
            genes = (self.selector or top_d_scores)(effects, y, min(self.n_genes, len(genes)))
            effects = effects[:, genes]
        if self.paper:
            groups = self._group(levels, y, genes)
            return genes, groups, fit_model(effects, y, groups.labels, self.a)
        groups = grouped or self._group(levels, y, slice(None))
        groups = groups if self.n_genes is None else groups.of(genes)
        model = fit_model(effects, y, groups.labels, self.a)
        return genes, groups, with_patterns(model, effects, y)

    def _group(
        self, levels: np.ndarray, y: np.ndarray, genes: np.ndarray | slice
    ) -> AbundanceGroups:
        levels = levels[:, genes]
        if self.group_on is not None:
            levels = levels[self.classes_[y] == self.group_on]
        given = self.grouping
        method = given if isinstance(given, str) else np.asarray(given)[genes]
        return group_genes(levels.mean(axis=0), method, self.max_groups)

    def _fit_calibration(
        self,
        grouped: AbundanceGroups | None,
        effects: np.ndarray,
        levels: np.ndarray,
        y: np.ndarray,
        patients: np.ndarray,
    ) -> Calibration:
        folds = inner_folds(y, patients)
        if not folds:
            return NO_SIGNAL
        scores = []
        for train, test in folds:
            training = effects[train]
            training_levels = levels[train] if self.has_controls_ else training
            genes, _, model = self._fit_raw(grouped, training, training_levels, y[train])
            scores.append(model.log_likelihood(effects[np.ix_(test, genes)]))
        rows = np.concatenate([test for _, test in folds])
        counts = np.bincount(y[train])  # the same in every fold
        return fit_calibration(
            np.concatenate(scores), y[rows], patients[rows], counts, tested=False
        )

    def _priors(self) -> np.ndarray:
        if self.priors is None:
            return self.class_counts_ / self.class_counts_.sum()
        if isinstance(self.priors, str):
            weights = np.full(len(self.classes_), float(self.priors == "equal"))
        else:
            weights = np.asarray(self.priors, dtype=float)
        if weights.shape != self.classes_.shape or not (np.isfinite(weights) & (weights > 0)).all():
            raise ValueError('priors must be "equal", or a positive number for each class.')
        return weights / weights.sum()

    def _check_settings(self) -> None:
        if len(self.classes_) < 2:
            raise ValueError("y has only one class; at least two are needed.")
        if self.n_genes is not None and not _is_count(self.n_genes):
            raise ValueError(f"n_genes must be a positive integer or None, not {self.n_genes!r}.")
        if not _is_count(self.max_groups):
            raise ValueError(f"max_groups must be a positive integer, not {self.max_groups!r}.")
        if not self.a >= 0:
            raise ValueError(f"a must be zero or more, not {self.a!r}.")
        if self.group_on is not None and self.group_on not in self.classes_:
            raise ValueError(f"group_on must be one of {self.classes_}, not {self.group_on!r}.")
        if not isinstance(self.grouping, str) and np.shape(self.grouping) != (self.n_features_in_,):
            raise ValueError(f"grouping must have {self.n_features_in_} labels, one a gene.")


def _are_codes(y: object, n_samples: int) -> TypeGuard[np.ndarray]:
    return type(y) is np.ndarray and y.shape == (n_samples,) and y.dtype.kind in "biu"


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and int(value) > 0


def _patient_codes(groups: ArrayLike | None, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    if groups is None:
        return likely_patients(X, y)
    if np.shape(groups) != y.shape:
        raise ValueError(f"groups must name the patient of each of the {len(y)} samples.")
    return np.unique(np.asarray(groups), return_inverse=True)[1]
