"""The built-in example: 128 adults with acute lymphoblastic leukaemia (see NOTICE.md)."""

from dataclasses import replace
from importlib.resources import files

import numpy as np
import pandas as pd

from panelplan.cohort import Cohort
from panelplan.dataset import Dataset, prepare
from panelplan.genes import symbols_of

EXAMPLE_LABEL = "bcrabl_vs_neg"
EXAMPLE_CLASSES = {"NEG": ("NEG",), "BCR/ABL": ("BCR/ABL",)}  # control, then case
CREDIT = (
    "Example data: Chiaretti et al. (2004), Blood 103:2771, "
    "from the Bioconductor package ALL (Artistic-2.0)."
)

PILOT_SIZE = 12
FULL_SIZE = 37  # the full cohort's smaller class


def load_example() -> Cohort:
    """12,625 probe sets (RMA, log2) of 128 patients, labelled BCR/ABL or NEG where known."""
    with files(__name__).joinpath("chiaretti.npz").open("rb") as file, np.load(file) as stored:
        samples = pd.Index(stored["samples"], name="sample")
        genes = pd.Index(stored["genes"], name="gene")
        return Cohort(
            values=pd.DataFrame(stored["thousandths"].T / 1000, index=samples, columns=genes),
            samples=pd.DataFrame(stored["sheet"], index=samples, columns=stored["columns"]),
            scale="log",
            label=EXAMPLE_LABEL,
            symbols=pd.Series(symbols_of(genes.tolist()), index=genes, dtype=str),
        )


def template_matrix() -> bytes:
    """The example's values as CSV: a row for each gene, a column for each sample."""
    return load_example().values.T.to_csv().encode()


def template_sheet() -> bytes:
    """The example's sample sheet as CSV, with the two columns that a study needs."""
    labels = load_example().labels
    sheet = pd.DataFrame({"class": labels, "patient": labels.index})
    return sheet.to_csv().encode()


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
