"""The samples to classify, each with its matched control where the study has them."""

from dataclasses import dataclass, replace

import numpy as np

from panelplan.dataset import Dataset
from panelplan.errors import InputError
from panelplan.wording import listed


@dataclass(frozen=True, eq=False)
class Profiles:
    samples: np.ndarray  # IDs
    X: np.ndarray  # samples x the genes of the Dataset
    controls: np.ndarray | None  # shaped like X
    patients: np.ndarray
    batches: np.ndarray | None = None

    def rows(self, rows: np.ndarray) -> "Profiles":
        controls = None if self.controls is None else self.controls[rows]
        batches = None if self.batches is None else self.batches[rows]
        return Profiles(self.samples[rows], self.X[rows], controls, self.patients[rows], batches)

    def matched(self, is_control: np.ndarray) -> "Profiles":
        """The other samples, each with the mean of its patient's controls."""
        cases, controls = self.rows(~is_control), self.rows(is_control)
        pairs = cases.patients[:, None] == controls.patients
        if not (paired := pairs.any(axis=1)).all():
            raise InputError(
                f"No matched control was found for {listed(cases.samples[~paired])}. Give each "
                "sample and its control the same name in the patient column, or leave it out."
            )
        means = pairs @ controls.X / pairs.sum(axis=1, keepdims=True)
        return replace(cases, controls=means)


def training_profiles(
    dataset: Dataset, matched_control: str | None
) -> tuple[Profiles, tuple[str, ...], np.ndarray]:
    """The profiles, the classes to tell apart, and each profile's index among them."""
    patients = np.arange(len(dataset.y)) if dataset.groups is None else dataset.groups
    profiles = Profiles(np.array(dataset.samples), dataset.X, None, patients, dataset.batches)
    if matched_control is None:
        return profiles, dataset.classes, dataset.y
    if matched_control not in dataset.classes:
        raise InputError(
            f"There is no class {matched_control!r} to serve as matched controls. "
            f"Choose one of: {listed(dataset.classes)}."
        )
    classes = tuple(name for name in dataset.classes if name != matched_control)
    if len(classes) < 2:
        raise InputError(
            f"With {matched_control} as matched controls, only one class is left. "
            "Use every label, or classify without matched controls."
        )
    is_control = dataset.y == dataset.classes.index(matched_control)
    y = np.unique(dataset.y[~is_control], return_inverse=True)[1]
    return profiles.matched(is_control), classes, y
