"""What every analysis takes."""

import hashlib
from dataclasses import dataclass, field, fields, is_dataclass

import numpy as np

from panelplan.preprocessing import Preprocessor
from panelplan.wording import counted


@dataclass(frozen=True, eq=False)
class Dataset:
    """The samples of the chosen classes, preprocessed. Samples and genes are sorted by ID."""

    X: np.ndarray  # samples x genes, float64, finite, log-like, not standardised
    y: np.ndarray  # index into `classes`
    classes: tuple[str, ...]  # with two: (control, case)
    groups: np.ndarray | None  # patient of each sample; None when no patient repeats
    samples: tuple[str, ...]
    genes: tuple[str, ...]
    symbols: tuple[str, ...] | None
    preprocessor: Preprocessor
    notes: tuple[str, ...]  # what was done, in plain words
    cautions: tuple[str, ...]  # what must be said beside every result
    safeguards: tuple[str, ...]  # the notes on what was done to keep accuracy honest
    digest: str  # SHA-256 of everything here that can change a result
    batches: np.ndarray | None = None  # batch of each sample, where the folds must heed them
    patient_column: str | None = None  # named by the planner, or found from the data
    technical: str | None = None  # the caution that says why no design can be given
    normalisers: dict[str, str] = field(default_factory=dict)  # ID: symbol, steadiest first

    def patients_per_class(self) -> tuple[int, ...]:
        return count_patients(self.y, self.groups, len(self.classes))


def class_sizes(dataset: Dataset) -> list[str]:
    """A line for each class, such as "Cases (tumour): 20 patients, 23 samples"."""
    lines = []
    for index, patients in enumerate(dataset.patients_per_class()):
        name, samples = dataset.classes[index], int(np.sum(dataset.y == index))
        if len(dataset.classes) == 2:
            name = f"{('Controls', 'Cases')[index]} ({name})"
        extra = f", {samples:,} samples" if samples > patients else ""
        lines.append(f"{name}: {counted(patients, 'patient')}{extra}")
    return lines


def count_patients(y: np.ndarray, groups: np.ndarray | None, n_classes: int) -> tuple[int, ...]:
    """A patient with samples in several classes counts in each."""
    patients = np.arange(len(y)) if groups is None else groups
    return tuple(len(np.unique(patients[y == index])) for index in range(n_classes))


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
