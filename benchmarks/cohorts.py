"""The public cohorts, from the folder that PANELPLAN_DATA names."""

import os
import sys
from pathlib import Path

from panelplan.cohort import Cohort
from panelplan.dataset import Dataset, prepare
from panelplan.readers import read_cohort


def cohorts_folder() -> Path:
    folder = Path(os.environ.get("PANELPLAN_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "cohorts").is_dir():
        print("Skipped: set PANELPLAN_DATA to the folder that holds cohorts/.")
        sys.exit()
    return folder / "cohorts"


def load_cohort(name: str, label: str | None = "class") -> Cohort:
    folder = cohorts_folder() / name
    return read_cohort(folder / "expression.csv.gz", samples=folder / "samples.csv", label=label)


def load_dataset(name: str, label: str = "class", *classes: str) -> Dataset:
    """Preprocessed by default. `classes` keeps only those labels."""
    chosen = {each: [each] for each in classes} or None
    return prepare(load_cohort(name, label), classes=chosen)
