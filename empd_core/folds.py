"""A repeat: its folds, and who is drawn into Phase 1 in each."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from empd_core.checks import DesignError
from empd_core.patients import Patients

Protocol = Literal["study", "paper"]
PROTOCOLS: tuple[Protocol, ...] = ("study", "paper")


@dataclass(frozen=True)
class Repeat:
    """One pass over the samples. There is a draw for each fold, then the repeat's own draw."""

    y: np.ndarray  # (samples,)
    test: np.ndarray  # (folds, samples)
    weights: np.ndarray  # (folds, samples): class weights; 0 outside the training set
    members: np.ndarray  # (folds + 1, strata, samples): each stratum in the order drawn
    counts: np.ndarray  # (folds + 1, sizes, strata): how many of them each Phase-1 size takes
    first_own: np.ndarray  # (folds + 1,): below this size, a fold has the repeat's own draw

    def tested(self) -> np.ndarray:
        """Each fold's held-out samples, padded with -1."""
        order = np.argsort(~self.test, axis=1, kind="stable")[:, : self.test.sum(axis=1).max()]
        return np.where(np.take_along_axis(self.test, order, axis=1), order, -1)

    def only(self, folds: np.ndarray) -> "Repeat":
        draws = np.append(folds, -1)
        per_draw = (self.members[draws], self.counts[draws], self.first_own[draws])
        return Repeat(self.y, self.test[folds], self.weights[folds], *per_draw)


def study_folds(
    y: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    batches: ArrayLike | None = None,
    n_folds: int | None = None,
    random_state: int = 0,
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The `study` protocol's (training, test) indices, for any number of classes.

    Parameters
    ----------
    y, groups, batches : array-like of shape (n_samples,)
        Each sample's class, patient and batch. No fold splits a patient or a small batch.
    n_folds : int, optional
        By default, as many as hold out one patient of each class, up to 60.
    """
    patients = Patients.of(y, groups, batches)
    if len(patients.per_class) < 2 or patients.per_class.min() < 2:
        raise DesignError(
            "Cross-validation needs two or more classes with two or more patients each. "
            "Merge the smallest class into another, or leave it out."
        )
    order = repeat_generator(random_state, 0).permutation(len(patients.in_class))
    masks = zip(*patients.split(order, n_folds or patients.default_folds()), strict=True)
    return [(np.flatnonzero(train), np.flatnonzero(test)) for train, test in masks if test.any()]


def repeat_generator(seed: int, repeat: int) -> np.random.Generator:
    """Seeded by repeat, so that the threads that share the work cannot change the result."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(repeat,)))


def draw_repeat(
    patients: Patients,
    rng: np.random.Generator,
    *,
    protocol: Protocol,
    sizes: np.ndarray,
    n_folds: int,
    reference: bool,
) -> Repeat:
    """Folds and nested Phase-1 draws. With `reference`, a last size takes all training samples."""
    y, n_patients = patients.y, len(patients.in_class)
    order = rng.permutation(n_patients)
    if protocol == "paper" and n_folds == n_patients and not patients.share_batches:
        test = patients.patient == np.arange(n_patients)[:, None]
        train = ~test
    else:
        train, test = patients.split(order, n_folds)
    if protocol == "study":
        turn = np.argsort(order) / n_patients
    else:
        turn = rng.random((n_folds + 1, n_patients))

    # A draw takes one sample of each patient in turn; replicates follow, then the held-out.
    in_stratum = y == np.arange(len(patients.per_class))[:, None]
    available = np.vstack([train, np.ones_like(y, bool)])[:, None] & in_stratum
    queue = turn[..., None, patients.patient] + _replicates(patients, rng) + 2 * ~available
    members = queue.argsort(axis=2)
    totals = available.sum(axis=2)

    quotas = patients.quotas(sizes, n_folds)
    counts = np.tile(quotas, (len(members), 1, 1))
    if reference:
        counts = np.concatenate([counts, totals[:, None]], axis=1)
    in_common = (members == members[-1]).all(axis=1).cumprod(axis=1).sum(axis=1)
    first_own = np.searchsorted(quotas.max(axis=1), in_common, side="right")
    first_own[-1] = 0

    weights = train.astype(float)
    if protocol == "study":
        weights *= class_weights(totals[:-1])[:, y]
    return Repeat(y, test, weights, members, counts, first_own)


def class_weights(totals: np.ndarray, wanted: np.ndarray | None = None) -> np.ndarray:
    """scikit-learn's "balanced" weights, or those that give each class the `wanted` sum.

    Those of two classes are rounded so that both sum to exactly the same. With every sample at its
    bound, a rounding error would push LIBSVM's bias to one extreme.
    """
    wanted = totals.mean(axis=1) if wanted is None else wanted
    if totals.shape[1] != 2 or not totals.all():
        return wanted[:, None] / np.maximum(totals, 1)
    unit = wanted / totals.prod(axis=1)
    return totals[:, ::-1] * np.round(unit * 2**30)[:, None] / 2**30


def _replicates(patients: Patients, rng: np.random.Generator) -> np.ndarray:
    """False for one sample, at random, of each patient in each class."""
    order = rng.permutation(len(patients.y))
    firsts = np.unique(patients.profile[order], return_index=True)[1]
    extra = np.ones(len(order), bool)
    extra[order[firsts]] = False
    return extra
