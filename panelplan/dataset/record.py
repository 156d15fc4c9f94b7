"""What every analysis takes."""

import hashlib
from dataclasses import dataclass, field, fields, is_dataclass

import numpy as np
import pandas as pd

from empd_core import Binary, Endpoint
from panelplan.cohort import Cohort
from panelplan.preprocessing import Preprocessor
from panelplan.wording import counted


@dataclass(frozen=True, eq=False)
class Dataset:
    """The samples of the chosen classes, preprocessed. Samples and genes are sorted by ID.

    Attributes
    ----------
    X : ndarray of shape (n_samples, n_genes)
        Finite values on a log-like scale, not standardised.
    endpoint : Endpoint
        What the genes are to predict.
    cohort : Cohort
        The data as read, which `prepare` was given.
    groups, batches : ndarray of shape (n_samples,) or None
        Each sample's patient and batch, as codes. None where the folds need not heed them.
    notes : tuple of str
        What was done. `safeguards` are those of them that keep the accuracy honest.
    cautions : tuple of str
        What must be said beside every result. `technical` is the one that rules out a design.
    digest : str
        SHA-256 of everything here that can change a result.
    patient_column : str or None
        Named by the planner, or found from the data.
    normalisers : dict
        The symbols, by ID, of the reference genes that normalised the values, steadiest first.
    """

    X: np.ndarray
    endpoint: Endpoint
    cohort: Cohort
    groups: np.ndarray | None
    samples: tuple[str, ...]
    genes: tuple[str, ...]
    symbols: tuple[str, ...] | None
    preprocessor: Preprocessor
    notes: tuple[str, ...]
    cautions: tuple[str, ...]
    safeguards: tuple[str, ...]
    digest: str
    batches: np.ndarray | None = None
    patient_column: str | None = None
    technical: str | None = None
    normalisers: dict[str, str] = field(default_factory=dict)

    @property
    def y(self) -> np.ndarray:
        """Each sample's index into `classes`."""
        return self.endpoint.strata

    @property
    def classes(self) -> tuple[str, ...]:
        return self.endpoint.names

    @property
    def patients(self) -> np.ndarray:
        """Each sample's patient as a code, even where none repeats."""
        return np.arange(len(self.y)) if self.groups is None else self.groups

    @property
    def sheet(self) -> pd.DataFrame:
        """The sample sheet, with a row for each row of `X`."""
        return self.cohort.samples.loc[list(self.samples)]

    @property
    def labels_by_class(self) -> dict[str, tuple[str, ...]]:
        """The labels merged into each class, as `prepare` takes them."""
        labels = self.cohort.labels.loc[list(self.samples)]
        return {
            name: tuple(sorted(set(labels[self.y == i]))) for i, name in enumerate(self.classes)
        }

    @property
    def n_pairs(self) -> int:
        """The patients who gave a sample of every class."""
        return self.endpoint.n_paired(self.groups)

    def patients_per_class(self) -> tuple[int, ...]:
        return self.endpoint.sizes(self.groups)


def class_sizes(dataset: Dataset) -> list[str]:
    """A line for each class, such as "Cases (tumour): 20 patients, 23 samples".

    Where patients are in both classes, each line says so.
    """
    endpoint, pairs, lines = dataset.endpoint, dataset.n_pairs, []
    is_binary = isinstance(endpoint, Binary)
    sizes = zip(dataset.patients_per_class(), endpoint.sizes(), strict=True)
    for name, role, (patients, samples) in zip(endpoint.names, endpoint.roles, sizes, strict=True):
        size = counted(patients, "patient") + f", {samples:,} samples" * (samples > patients)
        if pairs and is_binary:
            size = f"{counted(samples, 'sample')} from {counted(pairs, 'pair')}"
            size += f" and {counted(patients - pairs, 'unpaired patient')}" * (patients > pairs)
        title = f"{role.capitalize()}s ({name})" if is_binary else name
        lines.append(f"{title}: {size}")
    return lines


def digest_of(*parts: object) -> str:
    """SHA-256 over every byte of arrays, dataclasses, dictionaries and plain values."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(repr((part.dtype.str, part.shape)).encode())
            digest.update(np.ascontiguousarray(part).data)
        elif is_dataclass(part):
            digest.update(digest_of(*(getattr(part, f.name) for f in fields(part))).encode())
        elif isinstance(part, dict):
            digest.update(digest_of(*part, *part.values()).encode())
        else:
            digest.update(f"{part!r}\n".encode())
    return digest.hexdigest()
