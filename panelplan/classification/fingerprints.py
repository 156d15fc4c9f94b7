"""Recognises the patients who trained a model, from digests that hold no ID and no value.

A sample is known by its ID or its patient's, and under any ID by its values. But other cohorts
number their samples 1, 2, 3 too. So with each ID goes the side of its class's median on which a few
markers lay: the same patients mostly keep their sides when measured again, and strangers do not.
"""

import base64
import hashlib
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from panelplan.cohort import Cohort, known_patients
from panelplan.dataset import Dataset
from panelplan.dataset.dependence import name_stems
from panelplan.errors import InputError
from panelplan.preprocessing import Preprocessor
from panelplan.readers.matching import without_padding

_GENES = 10
_STEP = 0.04  # standard deviations; also about the chance that two patients share a gene's step
_ROUNDING = 0.25  # steps by which a copy's value may have moved
_COINCIDENCE = 1e-6  # values that another patient has more often than this identify nobody
_SIDES = np.array(["-", "0", "+"])
_SIDES_KEPT = 0.8  # the share, if the same patients are measured again
_EVIDENCE = 1  # log odds for other patients


class Recognised(NamedTuple):
    """Each is by sample."""

    by_values: np.ndarray
    by_id: np.ndarray
    recurs: np.ndarray  # its ID was in training, but as the number of another patient


@dataclass(frozen=True)
class Fingerprints:
    """`ids` and `profiles` are sorted, so that a place tells nothing. `sides` follows `ids`."""

    salt: str
    ids: tuple[str, ...]
    sides: tuple[str, ...]
    profiles: tuple[str, ...]

    @classmethod
    def of(
        cls, dataset: Dataset, model: Preprocessor, discovery: Dataset | None = None
    ) -> "Fingerprints":
        """Of the training data, and of the `discovery` patients who chose its genes elsewhere."""
        salt, values = _digest(dataset.digest, "salt"), _values(dataset, model)
        sides = ["".join(_SIDES[row + 1]) for row in _sides(_in_steps(model, values)[0], dataset.y)]
        known, profiles = _id_digests(salt, dataset, sides), _profiles(salt, model, values)
        if discovery:
            known = _id_digests(salt, discovery, [""] * len(discovery.y)) | known
            profiles |= _discovery_profiles(salt, model, discovery)
        ids, sides_by_id = zip(*sorted(known.items()), strict=True)
        return cls(salt, ids, sides_by_id, tuple(sorted(profiles)))

    def recognise(
        self, cohort: Cohort, values: np.ndarray, y: np.ndarray, model: Preprocessor
    ) -> Recognised:
        """`values` are the cohort's as `model` processes them, and `y` numbers its classes."""
        by_values = _have_profiles(self.salt, model, values, set(self.profiles))
        known = dict(zip(self.ids, self.sides, strict=True))
        sides = _sides(_in_steps(model, values)[0], y)
        by_id, recurs = np.zeros((2, len(y)), bool)
        for names in _ids(cohort.samples, cohort.patient):
            stored = [known.get(_id_digest(self.salt, name)) if name else None for name in names]
            is_known = np.array([each is not None for each in stored])
            is_serial = is_known & self._are_serial(names)
            compared = np.flatnonzero(is_serial & ~by_values)
            if _are_strangers(sides[compared], [stored[row] or "" for row in compared]):
                recurs |= is_serial
                is_known &= ~is_serial
            by_id |= is_known
        return Recognised(by_values, by_id, recurs & ~by_id & ~by_values)

    def _are_serial(self, names: Sequence[str]) -> np.ndarray:
        """Whether each name is of a numbering that starts over and runs through the training's."""
        known = set(self.ids)
        series: dict[tuple[str, str], dict[int, int]] = defaultdict(dict)  # numbers, by row
        for row, name in enumerate(names):
            if parts := re.fullmatch(r"(.*?)(\d{1,9})(\D*)", without_padding(name)):
                series[parts[1], parts[3]][row] = int(parts[2])
        is_serial = np.zeros(len(names), bool)
        for (before, after), by_row in series.items():
            numbers = set(by_row.values())
            if max(numbers) <= 2 * len(numbers):
                run = range(max(numbers) + 1)
                trained = {n for n in run if _digest(self.salt, f"{before}{n}{after}") in known}
                is_serial[list(by_row)] = 2 * len(trained & numbers) >= len(trained) > 0
        # A few such names among others were taken from the training cohort.
        return is_serial & (2 * is_serial.sum() > np.count_nonzero(names))


def copies_of(discovery: Dataset, dataset: Dataset, model: Preprocessor) -> np.ndarray:
    """Which samples of `dataset` have the very values of one in `discovery`, under any ID."""
    profiles = _discovery_profiles("", model, discovery)
    return _have_profiles("", model, _values(dataset, model), profiles)


def _ids(sheet: pd.DataFrame, patient: str | None) -> list[list[str]]:
    """The samples' names, their patients' if known, and last the names' stems, as P7 of P7_rep2."""
    patients = [known_patients(sheet[patient]).tolist()] if patient else []
    return [sheet.index.tolist(), *patients, name_stems(sheet.index).tolist()]


def _id_digests(salt: str, dataset: Dataset, sides: list[str]) -> dict[str, str]:
    """With their samples' `sides`. A stem stands for a patient only where it joins replicates."""
    *names, stems = _ids(dataset.sheet, dataset.patient_column)
    patients = pd.Series(dataset.patients).groupby(np.array(stems))
    joins = (patients.transform("nunique") == 1) & (patients.transform("size") > 1)
    return {
        _id_digest(salt, name): own
        for column in (np.where(joins, stems, "").tolist(), *names)
        for name, own in zip(column, sides, strict=True)
        if name
    }


def _values(dataset: Dataset, model: Preprocessor) -> np.ndarray:
    """As the model would process them if they came again."""
    cohort = model.matched(dataset.cohort)
    return model.process(cohort)[0][cohort.values.index.get_indexer(dataset.samples)]


def _profiles(salt: str, model: Preprocessor, values: np.ndarray) -> set[str]:
    return {
        _digest(salt, _spelt(np.floor(row)))
        for steps in _in_steps(model, values)
        for row in steps[_are_distinctive(steps)]
    }


def _discovery_profiles(salt: str, model: Preprocessor, discovery: Dataset) -> set[str]:
    try:
        return _profiles(salt, model, _values(discovery, model))
    except InputError:  # measured in another way, so the model would refuse a copy too
        return set()


def _have_profiles(
    salt: str, model: Preprocessor, values: np.ndarray, profiles: set[str]
) -> np.ndarray:
    samples = zip(*_in_steps(model, values), strict=True)
    spellings = (itertools.chain(*map(_spellings, rows)) for rows in samples)
    return np.array([any(_digest(salt, cells) in profiles for cells in each) for each in spellings])


def _in_steps(model: Preprocessor, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distances of a few markers from their means, and of a few of all the watched genes.

    A file may hold the markers alone, but other genes help to tell patients apart. Those are taken
    that lie furthest above their floor. A gap is in the middle of the step above the mean.
    """
    mean, sd, low = model.training.mean, model.training.sd, model.training.low
    steps, order = (values - mean) / (_STEP * sd + 1e-9), np.argsort(low - mean, kind="stable")
    markers, watched = (
        np.nan_to_num(steps[:, genes[:_GENES]], nan=0.5).clip(-1e6, 1e6)
        for genes in (order[order < len(model.genes)], order)
    )
    return markers, watched


def _are_distinctive(steps: np.ndarray) -> np.ndarray:
    """Many patients share a value at the floor, or in a file of whole numbers."""
    tied = np.transpose([(gene[:, None] == gene).mean(axis=1) for gene in steps.T])
    return np.maximum(tied - 1 / len(steps), _STEP).prod(axis=1) < _COINCIDENCE


def _spellings(steps: np.ndarray) -> Iterator[str]:
    """Those of every sample that this one may be a rounded copy of."""
    lows, highs = (np.floor(steps + side * _ROUNDING).tolist() for side in (-1, 1))
    cells = ({low, high} for low, high in zip(lows, highs, strict=True))
    return map(_spelt, itertools.product(*cells))


def _spelt(cells: Sequence[float] | np.ndarray) -> str:
    return " ".join(str(int(cell)) for cell in cells)


def _sides(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """-1, 0 or 1. Being within the class, they do not tell a patient's class."""
    medians = pd.DataFrame(values).groupby(y).transform("median").to_numpy()
    return np.sign(values - medians).astype(int)


def _are_strangers(sides: np.ndarray, stored: list[str]) -> bool:
    pairs = (
        zip(_SIDES[row + 1], old, strict=False) for row, old in zip(sides, stored, strict=True)
    )
    kept = np.array([a == b for a, b in itertools.chain(*pairs) if "0" not in (a, b)])
    return bool(np.log(0.5 / np.where(kept, _SIDES_KEPT, 1 - _SIDES_KEPT)).sum() > _EVIDENCE)


def _id_digest(salt: str, name: str) -> str:
    return _digest(salt, without_padding(name))


def _digest(salt: str, text: str) -> str:
    content = f"{salt}\n{text}".encode(errors="replace")
    return base64.b32encode(hashlib.sha256(content).digest()).decode()[:12]
