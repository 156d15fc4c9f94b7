"""The example as a study that has only just begun, so that its forecast can be checked."""

from dataclasses import replace

import numpy as np

from panelplan.cohort import Cohort
from panelplan.dataset import Dataset, prepare
from panelplan.dataset.example import EXAMPLE_CLASSES, load_example

PILOT_SIZE = 12
FULL_SIZE = 37  # the full cohort's smaller class


def load_example_pilot() -> Cohort:
    """The first 12 BCR/ABL and the first 12 NEG patients, by ID."""
    cohort = load_example()
    labels = cohort.labels[cohort.labels.isin(EXAMPLE_CLASSES)].sort_index()
    first = labels.groupby(labels).head(PILOT_SIZE).index
    return replace(cohort, values=cohort.values.loc[first], samples=cohort.samples.loc[first])


def full_cohort_behind(dataset: Dataset) -> Dataset | None:
    """The whole example if `dataset` is its pilot."""
    if len(dataset.samples) != 2 * PILOT_SIZE:
        return None
    pilot = prepare(load_example_pilot(), classes=EXAMPLE_CLASSES)
    if not (np.array_equal(pilot.X, dataset.X) and np.array_equal(pilot.y, dataset.y)):
        return None
    return prepare(load_example(), classes=EXAMPLE_CLASSES)
