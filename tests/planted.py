"""Small cohorts whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd

from panelplan.cohort import Cohort

MARKERS = [f"g{index:04}" for index in range(5)]


def cohort_of(values, scale="log", **columns):
    """The first half of the samples is normal, the second tumour."""
    n_samples, n_genes = values.shape
    samples = [f"s{index:03}" for index in range(n_samples)]
    genes = [f"g{index:04}" for index in range(n_genes)]
    sheet = {"class": np.where(is_case(n_samples), "tumour", "normal"), **columns}
    return Cohort(
        pd.DataFrame(values, samples, genes, dtype=float),
        pd.DataFrame(sheet, samples).astype(str),
        scale,
        label="class",
        patient="patient" if "patient" in columns else None,
    )


def is_case(n_samples):
    return np.arange(n_samples) >= n_samples // 2


def log_values(n_samples=24, n_genes=300, effect=2.0, seed=0):
    """Log2 levels, with the MARKERS raised by `effect` in the cases."""
    rng = np.random.default_rng(seed)
    values = rng.normal(8, 2, n_genes) + rng.normal(0, 0.4, (n_samples, n_genes))
    values[is_case(n_samples), : len(MARKERS)] += effect
    return values


def measured(scale, n_samples=24, n_genes=300, seed=0, **columns):
    """The same biology as each kind of instrument reports it, with uneven loading."""
    rng = np.random.default_rng(seed + 1000)
    levels = log_values(n_samples, n_genes, seed=seed)
    loaded = levels + rng.normal(0, 0.7, (n_samples, 1))
    values = {
        "log": levels,
        "linear": 2**loaded + rng.normal(0, 15, levels.shape),
        "counts": rng.poisson(2**loaded),
        "ct": 35 - loaded,
    }
    return cohort_of(values[scale], scale, **columns)


def part(cohort, samples=slice(None), genes=slice(None)):
    values = cohort.values.iloc[samples].iloc[:, genes]
    return replace(cohort, values=values, samples=cohort.samples.iloc[samples])


def with_columns(cohort, **columns):
    return replace(cohort, values=cohort.values.assign(**columns))
