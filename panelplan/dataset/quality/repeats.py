"""Samples that are not independent: those of one patient, and near-duplicates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from panelplan.wording import listed

NEAR = 0.5  # of the distance to an ordinary neighbour
MOST_REPLICATES = 5
MOST_GENES = 5000
FEWEST_GENES_TO_COMPARE = 10


@dataclass(frozen=True, eq=False)
class Grouping:
    groups: np.ndarray | None
    notes: tuple[str, ...]
    cautions: tuple[str, ...]


def group_samples(
    X: np.ndarray, y: np.ndarray, samples: pd.Index, patients: np.ndarray | None
) -> Grouping:
    """Give one code to the samples that must stay on one side of every fold."""
    same_patient = np.eye(len(X), dtype=bool)
    notes, cautions = [], []
    if patients is not None:
        same_patient |= patients[:, None] == patients
    alike = near_duplicates(X, y)
    if copies := _sets(alike & ~same_patient):
        notes.append(
            "Near-duplicate samples count as one patient and are always held out together: "
            f"{_named(copies, samples)}."
        )
    if conflicts := _sets(alike & ~same_patient & (y[:, None] != y)):
        cautions.append(
            f"Near-duplicate samples have different classes: {_named(conflicts, samples)}. "
            "A label or a sample may have been mixed up; check them."
        )
    n_groups, groups = connected_components(same_patient | alike, directed=False)
    return Grouping(
        groups.astype(np.int64) if n_groups < len(X) else None, tuple(notes), tuple(cautions)
    )


def near_duplicates(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Samples x samples: true where two are far closer than either is to ordinary neighbours."""
    distances = sample_distances(X)
    # Past a sample's possible replicates, but still within the smallest class.
    neighbour = min(MOST_REPLICATES, int(np.bincount(y).min()) - 1)
    ordinary = np.partition(distances, neighbour, axis=1)[:, neighbour]
    # Among few genes, unrelated samples come close by chance.
    near = NEAR * (1e-3 / len(X)) ** (1 / X.shape[1])
    alike = distances < near * np.minimum.outer(ordinary, ordinary)
    if X.shape[1] >= FEWEST_GENES_TO_COMPARE:  # copies, however many there are
        alike |= distances < 0.02 * np.median(distances)
    return alike


def most_variable(X: np.ndarray) -> np.ndarray:
    """The genes that vary most, centred."""
    sd = X.std(axis=0)
    top = np.argsort(-sd, kind="stable")[:MOST_GENES]
    chosen = X.take(top[sd[top] > 0], axis=1)
    return chosen - chosen.mean(axis=0)


def sample_distances(X: np.ndarray) -> np.ndarray:
    """Euclidean, over standardised genes, so that a few strong markers do not dominate."""
    Z = most_variable(X)
    Z /= Z.std(axis=0)
    if Z.shape[1] >= 100:  # a copy that was only rescaled is still a copy
        Z -= Z.mean(axis=1, keepdims=True)
    products = Z @ Z.T
    lengths = np.diag(products)
    return np.sqrt(np.maximum(lengths[:, None] + lengths - 2 * products, 0))


def _sets(linked: np.ndarray) -> list[np.ndarray]:
    """The sets of two or more samples that are linked, directly or through others."""
    _, component = connected_components(linked, directed=False)
    return [np.flatnonzero(component == c) for c in np.flatnonzero(np.bincount(component) > 1)]


def _named(sets: list[np.ndarray], samples: pd.Index) -> str:
    return listed(" = ".join(samples[members]) for members in sets)
