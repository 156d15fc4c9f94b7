"""Notices a panel whose values all sit too high or too low, with no other gene to go by."""

from dataclasses import dataclass

import numpy as np

_FEWEST_SHIFTED, _SHARE_SHIFTED = 3, 0.1
_NEAR = 0.75  # of the limit
_LEAST_SHIFT = 0.7  # standard deviations of a gene; a small pilot may misplace the level by less


@dataclass(frozen=True, eq=False)
class Level:
    """The weighted mean of the leading genes that varies least among the training samples.

    The weights sum to one, so a shift of all genes moves it in full.
    """

    weights: np.ndarray
    centre: float
    limit: float

    def shifts(self, X: np.ndarray) -> np.ndarray:
        return X[:, : len(self.weights)] @ self.weights - self.centre


def is_file_shifted(shifts: np.ndarray, limit: float, gene_sd: float) -> bool:
    """Whether many samples are near one limit or past it, and one shift back would mend the file.

    Where the markers all rise together, a shifted control has the very values of a case. Only
    the shifted cases beside it give it away.
    """
    beyond = max(np.sum(shifts > _NEAR * limit), np.sum(shifts < -_NEAR * limit))
    if beyond < max(_FEWEST_SHIFTED, _SHARE_SHIFTED * len(shifts)):
        return False
    low, high = np.quantile(shifts, [0.03, 0.97])
    return bool(high - low < 2 * limit and abs(high + low) / 2 > _LEAST_SHIFT * gene_sd)
