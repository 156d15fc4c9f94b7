"""What the genes are to predict, and everything that the engine does differently because of it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from empd_core import metrics
from empd_core.checks import DesignError, check_codes
from empd_core.patients import Patients
from empd_core.ranking import Ranker, Statistic, standardise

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
    def permutations(self, patients: Patients, rng: np.random.Generator, count: int) -> np.ndarray:
        """Outcomes without meaning, of shape (count, n_samples), that respect the patients."""

    @abstractmethod
    def ranker(
        self, X: np.ndarray, standardised: np.ndarray, statistic: Statistic, forced: Sequence[int]
    ) -> Ranker:
        """What scores and ranks the genes of `X` on any draw of the samples."""

    @abstractmethod
    def effects(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each gene's effect on all samples, and the standard deviation that it is judged by."""

    @abstractmethod
    def measure(
        self, scores: np.ndarray, patients: Patients, boundary: ArrayLike = 0
    ) -> np.ndarray:
        """The metrics, stacked, of held-out scores whose last axis is the samples."""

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


@dataclass(frozen=True, eq=False)
class Binary(Endpoint):
    """Two classes: the controls, then the cases. Performance is balanced accuracy."""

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

    def ranker(
        self, X: np.ndarray, standardised: np.ndarray, statistic: Statistic, forced: Sequence[int]
    ) -> Ranker:
        return Ranker(X, standardised, statistic, forced)

    def effects(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The cases' mean less the controls', and the pooled standard deviation."""
        controls, cases = X[self.strata == 0], X[self.strata == 1]
        squares = sum(len(group) * group.var(axis=0) for group in (controls, cases))
        return cases.mean(axis=0) - controls.mean(axis=0), np.sqrt(squares / (len(X) - 2))

    def measure(
        self, scores: np.ndarray, patients: Patients, boundary: ArrayLike = 0
    ) -> np.ndarray:
        """Sensitivity, specificity and AUC. A case is called above the `boundary`."""
        return metrics.measure(scores, patients, boundary)


class Multiclass(Endpoint):
    """Three or more classes. They can be counted and classified, but not yet planned for."""

    @property
    def roles(self) -> tuple[str, ...]:
        return self.names

    @property
    def chance(self) -> float:
        return 1 / len(self.names)

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise _not_two(len(self.names))

    permutations = ranker = effects = measure = _refuse


def categorical(y: np.ndarray, names: Sequence[str]) -> Endpoint:
    """The endpoint of classes `y`, which index `names`. Of two, the control comes first."""
    return (Binary if len(names) == 2 else Multiclass)(y, tuple(names))


def check_data(X: ArrayLike, y: ArrayLike | Endpoint) -> tuple[np.ndarray, Endpoint]:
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
    if isinstance(y, Multiclass):
        raise _not_two(len(y.names))
    return values, y


def rank_genes(
    X: ArrayLike,
    y: ArrayLike | Endpoint,
    *,
    statistic: Statistic = "t",
    top: int | None = None,
    forced: Sequence[int] = (),
) -> np.ndarray:
    """Rank the genes on all samples.

    Ties in the rank sum go to the larger |t|, and exact ties to the earlier column.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_genes)
        Expression on a log-like scale.
    y : array-like of shape (n_samples,) or Endpoint
        Two classes.
    statistic : {"t", "moderated", "wilcoxon"}
        "moderated" is |difference of means| / (the gene's pooled standard deviation + the mean of
        those of all genes).
    top : int, optional
        How many genes to return; all by default.
    forced : sequence of int
        Columns that lead the ranking whatever their scores.

    Returns
    -------
    ndarray of shape (top,)
        Column indices, best first.
    """
    X, endpoint = check_data(X, y)
    top = X.shape[1] if top is None else top
    if not 1 <= top <= X.shape[1]:
        raise DesignError(f"A panel holds from 1 to {X.shape[1]} genes here, not {top}.")
    counts = np.bincount(endpoint.strata)
    members = np.argsort(endpoint.strata != np.arange(len(counts))[:, None], kind="stable")
    ranker = endpoint.ranker(X, standardise(X), statistic, forced)
    panels = ranker.top_genes(members[None], counts[None, None], np.zeros(1, int), top)
    return panels[0, 0].astype(int)


def _not_two(n_classes: int) -> DesignError:
    return DesignError(
        f"Exactly two classes are needed, but the labels hold {n_classes}. "
        "Choose a case and a control class."
    )
