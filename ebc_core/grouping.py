"""Step one of the method: genes of like abundance form a group."""

from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans

from ebc_core.mixture import fit_mixture

GROUPINGS = ("mixture", "kmeans", "single")
MAX_GROUPS = 50


@dataclass(frozen=True, eq=False)
class AbundanceGroups:
    abundance: np.ndarray  # (genes,)
    labels: np.ndarray  # (genes,): 0 is the least abundant group, and none is empty
    bic: np.ndarray  # by number of components, from 1; empty where no mixture was fitted

    def of(self, genes: np.ndarray) -> "AbundanceGroups":
        """Of these genes alone, without the groups that hold none of them."""
        labels = np.unique(self.labels[genes], return_inverse=True)[1]
        return AbundanceGroups(self.abundance[genes], labels, self.bic)


def group_genes(
    abundance: np.ndarray, method: str | np.ndarray = "mixture", max_groups: int = MAX_GROUPS
) -> AbundanceGroups:
    """Group genes by one of `GROUPINGS`, or by a given label for each gene.

    As in the paper, K-means makes as many groups as the mixture does.
    """
    bic = np.empty(0)
    if not isinstance(method, str):
        labels = np.unique(method, return_inverse=True)[1]
    elif method == "single":
        labels = np.zeros(len(abundance), dtype=np.intp)
    elif method in GROUPINGS:
        mixture = fit_mixture(abundance, max_groups)
        labels, bic = mixture.labels, mixture.bic
        if method == "kmeans":
            kmeans = KMeans(len(np.unique(labels)), random_state=0)
            labels = kmeans.fit_predict(abundance[:, None])
    else:
        raise ValueError(f"grouping must be one of {GROUPINGS} or a label a gene, not {method!r}.")
    return AbundanceGroups(abundance, _numbered_by_abundance(labels, abundance), bic)


def _numbered_by_abundance(labels: np.ndarray, abundance: np.ndarray) -> np.ndarray:
    sizes = np.bincount(labels)
    centres = np.where(sizes > 0, np.bincount(labels, abundance) / np.maximum(sizes, 1), np.inf)
    return centres.argsort(kind="stable").argsort()[labels]
