"""What the genes are to predict, and everything that the engine does differently because of it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from empd_core import metrics
from empd_core.checks import DesignError, check_codes
from empd_core.classifiers import OneAgainstOne, fold_scorer, is_compiled
from empd_core.covariates import COVARIATE_PENALTY, Covariates
from empd_core.grids import require_patients
from empd_core.patients import Patients
from empd_core.ranking import GeneRanker, Ranker, Statistic, standardise
from empd_core.regression import ClassRanker
from empd_core.resampling import FoldScorer

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Endpoint(ABC):
    """The outcome of each sample.

    An endpoint divides the samples into strata, over which folds and draws are balanced. Figures
    that are given for each stratum, such as sizes, follow the order of `names`.

    Attributes
    ----------
    strata : ndarray of shape (n_samples,)
        Each sample's index into `names`.
    names : tuple of str
        The strata as the data call them.
    """

    strata: np.ndarray
    names: tuple[str, ...]

    @property
    @abstractmethod
    def roles(self) -> tuple[str, ...]:
        """What each stratum is to the study, such as "control" and "case"."""

    @property
    @abstractmethod
    def chance(self) -> float:
        """The performance of a test that knows nothing."""

    @abstractmethod
    def require_contrast(self) -> None:
        """Refuses outcomes by which no gene can be ranked."""

    @abstractmethod
    def patients(self, groups: ArrayLike | None, batches: ArrayLike | None) -> Patients:
        """Refuses a cohort that is too small to cross-validate."""

    @abstractmethod
    def ranker(
        self,
        X: np.ndarray,
        standardised: np.ndarray,
        statistic: Statistic,
        forced: Sequence[int],
        covariates: np.ndarray | None = None,
    ) -> GeneRanker:
        """What ranks the genes of `X` on any draw, by what they add to the `covariates`."""

    @abstractmethod
    def scorer(
        self,
        classifier: Any,
        standardised: np.ndarray,
        unscaled: np.ndarray | None,
        seed: int,
        n_covariates: int = 0,
    ) -> FoldScorer:
        """The model of the panel stage. The first `n_covariates` columns are not genes."""

    @abstractmethod
    def measure(
        self,
        scores: np.ndarray,
        patients: Patients,
        folds: np.ndarray | None = None,
        boundary: ArrayLike = 0,
    ) -> np.ndarray:
        """The metrics, stacked, of held-out scores whose last axis is the samples.

        `folds` is (folds, samples): which samples were held out together. Of two classes, a case
        is called above the `boundary`.
        """

    @abstractmethod
    def accuracy(self, measures: np.ndarray) -> np.ndarray:
        """The one figure by which designs are compared, from the stack that `measure` gives."""

    @abstractmethod
    def residuals(self, covariates: np.ndarray | None) -> np.ndarray:
        """(contrasts, n_samples): the outcome, less what the covariates lead one to expect."""

    def effects(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each gene's effect on all samples, and the standard deviation that it is judged by."""
        raise _not_two(self)

    @property
    def relative_work(self) -> float:
        """About how many times longer a fold takes than one of two classes."""
        return len(self.names) * (len(self.names) - 1) / 2

    def outcomes(self) -> tuple[np.ndarray, ...]:
        """All that is known of each sample's outcome."""
        return (self.strata,)

    @property
    def labels(self) -> np.ndarray:
        """The name of each sample's stratum."""
        return np.array(self.names)[self.strata]

    def name_of(self, role: str) -> str:
        return self.by_role(self.names)[role]

    def by_name(self, figures: Iterable[T]) -> dict[str, T]:
        return dict(zip(self.names, figures, strict=True))

    def by_role(self, figures: Iterable[T]) -> dict[str, T]:
        return dict(zip(self.roles, figures, strict=True))

    def subset(self, rows: np.ndarray) -> "Endpoint":
        return replace(self, strata=self.strata[rows])

    def sizes(self, groups: np.ndarray | None = None) -> tuple[int, ...]:
        """The patients of each stratum. One with samples in several counts in each."""
        return tuple(self._membership(groups).sum(axis=0).tolist())

    def n_paired(self, groups: np.ndarray | None) -> int:
        """The patients who have a sample in every stratum."""
        return int(self._membership(groups).all(axis=1).sum())

    def _membership(self, groups: np.ndarray | None) -> np.ndarray:
        patient = np.arange(len(self.strata)) if groups is None else groups
        member = np.zeros((patient.max(initial=0) + 1, len(self.names)), bool)
        member[patient, self.strata] = True
        return member


class Classes(Endpoint):
    """Each stratum is a class. Performance is balanced accuracy: the classes' mean sensitivity."""

    def require_contrast(self) -> None:
        if (held := np.count_nonzero(self.sizes())) < 2:
            raise DesignError(f"At least two classes are needed, but the labels hold {held}.")

    def patients(self, groups: ArrayLike | None, batches: ArrayLike | None) -> Patients:
        return require_patients(self.strata, groups, batches)

    def ranker(
        self,
        X: np.ndarray,
        standardised: np.ndarray,
        statistic: Statistic,
        forced: Sequence[int],
        covariates: np.ndarray | None = None,
    ) -> GeneRanker:
        if covariates is None and len(self.names) == 2:
            return Ranker(X, standardised, statistic, forced)
        return ClassRanker(X, standardised, statistic, forced, covariates, self.strata)

    def scorer(
        self,
        classifier: Any,
        standardised: np.ndarray,
        unscaled: np.ndarray | None,
        seed: int,
        n_covariates: int = 0,
    ) -> FoldScorer:
        model = fold_scorer(classifier, standardised, unscaled, seed)
        return OneAgainstOne(model) if is_compiled(classifier) and len(self.names) > 2 else model

    def residuals(self, covariates: np.ndarray | None) -> np.ndarray:
        """Those of a logistic regression: for each class, or of two classes for the case."""
        left = np.eye(len(self.names))[self.strata]
        if covariates is not None:
            from sklearn.linear_model import LogisticRegression

            model = LogisticRegression(C=1 / COVARIATE_PENALTY, max_iter=1000)
            left -= model.fit(covariates, self.strata).predict_proba(covariates)
        return left.T[int(len(self.names) == 2) :]


@dataclass(frozen=True, eq=False)
class Binary(Classes):
    """Two classes: the controls, then the cases."""

    names: tuple[str, ...] = ("control", "case")
    roles = ("control", "case")
    chance = 0.5

    def permutations(self, patients: Patients, rng: np.random.Generator, count: int) -> np.ndarray:
        """Classes are swapped within a patient who has both, and exchanged between the others."""
        swap = rng.random((count, len(patients.in_class))) < 0.5
        single = np.flatnonzero(~patients.in_class.all(axis=1))
        if len(single):
            is_case = patients.in_class[:, 1]
            swap[:, single] = is_case[single] != is_case[patients.exchanges(single, rng, count)]
        return self.strata ^ swap[:, patients.patient]

    def effects(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The cases' mean less the controls', and the pooled standard deviation."""
        controls, cases = X[self.strata == 0], X[self.strata == 1]
        squares = sum(len(group) * group.var(axis=0) for group in (controls, cases))
        return cases.mean(axis=0) - controls.mean(axis=0), np.sqrt(squares / (len(X) - 2))

    def measure(
        self,
        scores: np.ndarray,
        patients: Patients,
        folds: np.ndarray | None = None,
        boundary: ArrayLike = 0,
    ) -> np.ndarray:
        """Sensitivity, specificity and AUC."""
        return metrics.measure(scores, patients, boundary)

    def accuracy(self, measures: np.ndarray) -> np.ndarray:
        return measures[:2].mean(axis=0)


class Multiclass(Classes):
    """Three or more classes, which one panel serves."""

    @property
    def roles(self) -> tuple[str, ...]:
        return self.names

    @property
    def chance(self) -> float:
        return 1 / len(self.names)

    def require_contrast(self) -> None:
        super().require_contrast()
        if min(sizes := self.sizes()) < 2:
            raise DesignError(
                f"The labels hold {len(sizes)} classes, and {self.names[np.argmin(sizes)]!r} has "
                "fewer than 2 samples. Merge it into another or leave it out. If the labels are "
                "times to an event, give Survival(time, event) in their place."
            )

    def measure(
        self,
        scores: np.ndarray,
        patients: Patients,
        folds: np.ndarray | None = None,
        boundary: ArrayLike = 0,
    ) -> np.ndarray:
        """The confusion matrix of the classes called, row by row."""
        return metrics.confusion(scores, patients).reshape(-1, *scores.shape[:-1])

    def accuracy(self, measures: np.ndarray) -> np.ndarray:
        return measures[:: len(self.names) + 1].mean(axis=0)


def categorical(y: np.ndarray, names: Sequence[str]) -> Endpoint:
    """The endpoint of classes `y`, which index `names`. Of two, the control comes first."""
    return (Binary if len(names) == 2 else Multiclass)(y, tuple(names))


def check_data(X: ArrayLike, y: ArrayLike | Endpoint) -> tuple[np.ndarray, Binary]:
    """`check_endpoint`, for what serves two classes only."""
    values, endpoint = check_endpoint(X, y)
    if not isinstance(endpoint, Binary):
        raise _not_two(endpoint)
    return values, endpoint


def check_endpoint(X: ArrayLike, y: ArrayLike | Endpoint) -> tuple[np.ndarray, Endpoint]:
    """Float values, and the endpoint. Of two labels, the one that sorts last is the case."""
    if not isinstance(y, Endpoint):
        y = categorical(check_codes(y, "label"), np.unique(y).astype(str).tolist())
    values = np.asarray(X, dtype=float)
    if values.ndim != 2 or len(values) != len(y.strata) or values.size == 0:
        raise DesignError(
            f"X must be samples x genes with one row for each of the {len(y.strata)} labels, "
            f"but its shape is {values.shape}."
        )
    if not np.isfinite(values).all():
        raise DesignError("X holds missing or infinite values. Impute or remove them first.")
    y.require_contrast()
    return values, y


def rank_genes(
    X: ArrayLike,
    y: ArrayLike | Endpoint,
    *,
    statistic: Statistic = "t",
    top: int | None = None,
    forced: Sequence[int] = (),
    covariates: Any = None,
) -> np.ndarray:
    """Rank the genes on all samples.

    Ties in the rank sum go to the larger |t|, and exact ties to the earlier column.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_genes)
        Expression on a log-like scale.
    y : array-like of shape (n_samples,) or Endpoint
        Classes, or a `Survival`. Three or more classes each add their best marker in turn.
    statistic : {"t", "moderated", "wilcoxon"}
        "moderated" is |difference of means| / (the gene's pooled standard deviation + the mean of
        those of all genes). For a `Survival`, "t" is the Cox score, and "moderated" damps it alike.
    top : int, optional
        How many genes to return; all by default.
    forced : sequence of int
        Columns that lead the ranking whatever their scores.
    covariates : array-like or data frame of shape (n_samples, n_covariates), optional
        Genes are then ranked by what they add to these.

    Returns
    -------
    ndarray of shape (top,)
        Column indices, best first.
    """
    X, endpoint = check_endpoint(X, y)
    clinical = None if covariates is None else Covariates.of(covariates, len(X)).values
    top = X.shape[1] if top is None else top
    if not 1 <= top <= X.shape[1]:
        raise DesignError(f"A panel holds from 1 to {X.shape[1]} genes here, not {top}.")
    counts = np.bincount(endpoint.strata)
    members = np.argsort(endpoint.strata != np.arange(len(counts))[:, None], kind="stable")
    ranker = endpoint.ranker(X, standardise(X), statistic, forced, clinical)
    panels = ranker.top_genes(members[None], counts[None, None], np.zeros(1, int), top)
    return panels[0, 0].astype(int)


def _not_two(endpoint: Endpoint) -> DesignError:
    if isinstance(endpoint, Classes):
        return DesignError(
            f"Exactly two classes are needed, but the labels hold {len(endpoint.names)}. "
            "Choose a case and a control class, or measure the trade-off of all with `tradeoff`."
        )
    return DesignError(
        "Exactly two classes are needed, but the outcome is a time to an event. "
        "Measure its trade-off with `tradeoff`."
    )
