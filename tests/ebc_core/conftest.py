import numpy as np
import pandas as pd
import pytest

from panelplan.cohort import Cohort


@pytest.fixture(scope="session")
def planted():
    """Makes (X, y): genes of differing abundance, the first 20 differing between classes."""

    def make(sizes, effect, *, genes=300, seed=0, draw=0):
        truth, rng = np.random.default_rng(seed), np.random.default_rng([seed, draw + 1])
        means = np.tile(truth.normal(8, 2, genes), (len(sizes), 1))
        means[:, :20] += effect * truth.normal(size=(len(sizes), genes))[:, :20]
        y = np.repeat(np.arange(len(sizes)), sizes)
        return means[y] + rng.normal(size=(len(y), genes)), y

    return make


@pytest.fixture(scope="session")
def as_cohort():
    def make(X, labels, *, patients=None, prefix="S"):
        samples = pd.Index([f"{prefix}{i:02}" for i in range(len(X))], name="sample")
        values = pd.DataFrame(X, samples, [f"G{i:03}" for i in range(X.shape[1])])
        sheet = pd.DataFrame({"class": labels}, samples, dtype=str)
        if patients is not None:
            sheet["patient"] = [f"P{patient}" for patient in patients]
        return Cohort(values, sheet, "log", "class", None if patients is None else "patient")

    return make
