"""What a result says of how it was made."""

import hashlib
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Literal

import numpy as np

from empd_core.endpoint import Binary
from empd_core.folds import Protocol
from empd_core.ranking import Statistic


@dataclass(frozen=True)
class Record:
    protocol: Protocol
    statistic: Statistic | Literal["nonredundant"]  # the last only in saved results
    classifier: str
    patients: tuple[int, ...]  # evaluated, in each stratum
    n_genes: int
    n_folds: int
    repeats: int
    seed: int
    digest: str  # SHA-256 of the values, classes, patients and batches
    versions: tuple[tuple[str, str], ...]
    chance: float = Binary.chance


def digest_of(*arrays: np.ndarray) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(repr(array.shape).encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


@cache
def package_versions() -> tuple[tuple[str, str], ...]:
    return tuple((name, version(name)) for name in ("numpy", "scipy", "scikit-learn", "numba"))
