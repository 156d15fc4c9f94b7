"""Which samples belong together, and so how they may be split and their labels shuffled."""

import numpy as np
from numpy.typing import ArrayLike

from empd_core.checks import check_codes

# A batch with more of a class than this would take too much out of a training set.
_LARGEST_SHARE_HELD_OUT = 1 / 3


class Patients:
    """The samples' classes, patients and batches, as codes from 0.

    Whatever a batch's samples share, through the lab or through centring, lets the others reveal
    one that is held out. So a small batch is a *block*, which no fold splits. A large one is a
    *stratum*, of which every training set has the same number in each class.
    """

    # What a Phase-1 size counts, and how many equal classes' patients that amounts to.
    size_unit, strata_a_size = "patients per group", 1

    def __init__(self, y: np.ndarray, patient: np.ndarray, batch: np.ndarray | None = None) -> None:
        self.y, self.patient = y, patient
        self.batch = patient if batch is None else batch
        self.samples_in = np.zeros((patient.max() + 1, y.max() + 1), int)  # patients x classes
        np.add.at(self.samples_in, (patient, y), 1)
        self.in_class = self.samples_in > 0
        self.per_class = self.in_class.sum(axis=0)
        self.profile = patient * len(self.per_class) + y  # by sample: replicates share one

        # A patient who was measured in several batches goes with that of their first sample.
        self._batch = _renumbered(self.batch[self.first_samples()])
        in_batch, alone = _totals(self.in_class, self._batch), np.bincount(self._batch) == 1
        is_large = ~alone & (in_batch > _LARGEST_SHARE_HELD_OUT * self.per_class).any(axis=1)
        self.share_batches = not alone.all()
        self._in_stratum = is_large[self._batch]
        own_block = len(in_batch) + np.arange(len(self._batch))
        self.block = _renumbered(np.where(self._in_stratum, own_block, self._batch))  # by patient
        stratum = _renumbered(np.where(self._in_stratum, self._batch, -1))
        # A cell is one class within one stratum.
        self._cell = _renumbered(stratum[patient] * len(self.per_class) + y)  # by sample
        self._in_cell = np.zeros((len(self._batch), self._cell.max() + 1), bool)
        self._in_cell[patient, self._cell] = True
        self._block_sizes = _totals(self._in_cell, self.block)  # blocks x cells

    @classmethod
    def of(
        cls, y: ArrayLike, groups: ArrayLike | None = None, batches: ArrayLike | None = None
    ) -> "Patients":
        """From labels, patients and batches under any names."""
        classes = check_codes(y, "label")
        patient = np.arange(len(classes)) if groups is None else groups
        return cls(
            classes,
            check_codes(patient, "group", len(classes)),
            None if batches is None else check_codes(batches, "batch name", len(classes)),
        )

    def subset(self, rows: np.ndarray) -> "Patients":
        return Patients.of(self.y[rows], self.patient[rows], self.batch[rows])

    def first_samples(self) -> np.ndarray:
        return np.unique(self.patient, return_index=True)[1]

    def default_folds(self) -> int:
        """One block of each class a fold; k-fold where that would be slow and gain little."""
        largest = int(self.per_class.max())
        folds = largest if largest <= 60 else 20 if self.per_class.sum() <= 500 else 10
        return min(folds, int((self._block_sizes > 0).sum(axis=0).max()))

    def most_folds(self) -> tuple[int, str]:
        """With the reason why there can be no more."""
        largest, which = (
            int(self.per_class.max()),
            "larger" if len(self.per_class) == 2 else "largest",
        )
        return largest, f"the {which} class has {largest} patients"

    def largest_draw(self, n_folds: int) -> int:
        """The largest Phase-1 size that every training set of `study` can fill."""
        return int(self.always_trained(n_folds).min())

    def limit_of_draws(self) -> str:
        return f"the {self.rarest} class has {self.per_class.min()} patients"

    @property
    def rarest(self) -> str:
        return "smaller" if len(self.per_class) == 2 else "smallest"

    def quotas(self, sizes: np.ndarray, n_folds: int) -> np.ndarray:
        """(sizes, classes): the patients that a draw of each size takes."""
        return np.tile(sizes[:, None], len(self.per_class))

    def always_trained(self, n_folds: int) -> np.ndarray:
        """The patients of each class that every training set of `study` keeps."""
        left = self.per_class.copy()
        for cell, sizes in enumerate(self._block_sizes.T):
            blocks_a_fold = -(np.count_nonzero(sizes) // -n_folds)
            left[self.y[self._cell == cell][0]] -= np.sort(sizes)[-blocks_a_fold:].sum()
        return left

    def sample_shares(self) -> np.ndarray:
        """Each sample's share of its class, so that every patient counts once."""
        return 1 / (self.samples_in[self.patient, self.y] * self.per_class[self.y])

    def balanced_subset(self, rng: np.random.Generator) -> np.ndarray:
        """Which samples stay when patients are omitted from the larger class at random."""
        stays = np.zeros_like(self.in_class)
        for label, members in enumerate(self.in_class.T):
            stays[rng.permutation(np.flatnonzero(members))[: self.per_class.min()], label] = True
        return stays[self.patient, self.y]

    def shuffles(self, rng: np.random.Generator, count: int, *, of_classes: bool) -> np.ndarray:
        """(count, samples): the sample whose outcome each takes in a permutation.

        A patient with samples in several classes has them shuffled; the others exchange theirs.
        """
        _, first, profile = np.unique(self.profile, return_index=True, return_inverse=True)
        owner = self.patient[first]
        source = (owner + rng.random((count, len(first)))).argsort(axis=1)
        if len(single := np.flatnonzero(self.in_class.sum(axis=1) == 1)):
            givers = self.exchanges(single, rng, count, of_classes=of_classes)
            source[:, owner.searchsorted(single)] = owner.searchsorted(givers)
        return first[source][:, profile]

    def exchanges(
        self, among: np.ndarray, rng: np.random.Generator, count: int, *, of_classes: bool = True
    ) -> np.ndarray:
        """(count, among): the patient whose outcome each of `among` takes in a permutation.

        Outcomes are exchanged within a batch. Small batches of one class exchange theirs as
        wholes, as patients in no batch do, if the outcome is the class and nothing more.
        """
        batch = self._batch[among]
        is_mixed = np.count_nonzero(_totals(self.in_class[among], batch), axis=1)[batch] > 1
        if not of_classes:
            is_mixed = np.bincount(batch)[batch] > 1
        stays = is_mixed | self._in_stratum[among]
        pool = np.where(stays, batch, -1)
        mover = np.where(stays, len(self.block) + among, batch)
        _, first, mover = np.unique(mover, return_index=True, return_inverse=True)
        source = np.empty((count, len(first)), int)
        source[:, pool[first].argsort()] = (pool[first] + rng.random(source.shape)).argsort()
        return among[first][source][:, mover]

    def split(self, order: np.ndarray, n_folds: int) -> tuple[np.ndarray, np.ndarray]:
        """Training and test masks (folds, samples), dealing the patients out in `order`.

        Holding a patient out would tilt the training set against that patient's class. So each
        training set lacks the same number of each cell: the last in the order make it up.
        """
        blocks = np.unique(self.block[order], return_index=True)[1].argsort()
        held = self._deal(blocks, n_folds)[self.block] == np.arange(n_folds)[:, None]
        trains = np.zeros((n_folds, *self._in_cell.shape), bool)
        for cell, members in enumerate(self._in_cell.T):
            queue = order[members[order]]
            free = ~held[:, queue]
            trains[:, queue, cell] = free & (free.cumsum(axis=1) <= free.sum(axis=1).min())
        return trains[:, self.patient, self._cell], held[:, self.patient]

    def _deal(self, order: np.ndarray, n_folds: int) -> np.ndarray:
        """Each block's fold. Those with several classes go first, so every class is spread.

        Neighbours in the order share a fold, so that most folds leave a Phase-1 draw whole.
        """
        fold = np.empty(len(order), int)
        dealt = np.zeros(self._in_cell.shape[1], int)
        waiting = order
        while len(waiting):
            kinds = self._block_sizes[waiting] > 0
            kind = kinds[kinds.sum(axis=1).argmax()]
            alike = (kinds == kind).all(axis=1)
            start = dealt[kind].max()
            dealt[kind] = stop = start + alike.sum()
            fold[waiting[alike]] = np.sort(np.arange(start, stop) % n_folds)
            waiting = waiting[~alike]
        return fold


def _renumbered(codes: np.ndarray) -> np.ndarray:
    return np.unique(codes, return_inverse=True)[1]


def _totals(rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
    totals = np.zeros((codes.max() + 1, rows.shape[1]), int)
    np.add.at(totals, codes, rows)
    return totals
