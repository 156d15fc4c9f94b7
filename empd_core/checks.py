"""What the engine refuses, checked once at the door."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike


class DesignError(ValueError):
    """Data or settings that cannot be evaluated. The message names the cause and the cure."""


def check_codes(values: ArrayLike, what: str, n_labels: int | None = None) -> np.ndarray:
    """Names of any kind as codes from 0, in sorted order."""
    array = np.asarray(values)
    if array.ndim != 1 or any(value is None or value != value for value in array.tolist()):
        raise DesignError(f"Each sample needs one {what}. Remove the samples that have none.")
    if n_labels not in (None, len(array)):
        raise DesignError(f"There are {n_labels} labels but {len(array)} {what}s. Give one each.")
    return np.unique(array, return_inverse=True)[1]


def check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise DesignError(f"The {name} must be {' or '.join(choices)}, not {value!r}.")


def check_sizes(sizes: ArrayLike, what: str, least: int, most: int, why_most: str) -> np.ndarray:
    """Whole numbers within limits, in the order given."""
    given = np.atleast_1d(np.asarray(sizes, dtype=float))
    if given.ndim != 1 or given.size == 0 or (given != np.floor(given)).any():
        raise DesignError(f"Give the {what} as one or more whole numbers.")
    if given.min() < least:
        raise DesignError(f"The {what} must be at least {least}, not {given.min():g}.")
    if given.max() > most:
        raise DesignError(
            f"The {what} can be at most {most}, not {given.max():.0f}, because {why_most}."
        )
    return given.astype(np.int64)
