"""A population with known markers, measured on an array or by a targeted assay."""

from dataclasses import replace

import numpy as np
import pandas as pd

from empd_core.cost import Prices
from panelplan.cohort import Cohort
from panelplan.readers import Upload
from panelplan.settings import Design, Goal, Method
from panelplan.study import plan_study

N_GENES, N_MARKERS = 300, 16
GENES = [f"{1000 + i}_at" for i in range(N_GENES)]
SYMBOLS = pd.Series([f"SYM{i}" for i in range(N_GENES)], index=GENES)


def simulate(per_class, *, seed, effect=1.5, prefix="A"):
    """Log values and labels. Half of the markers rise in cases, and half fall."""
    rng = np.random.default_rng(seed)
    is_marker = np.arange(N_GENES) < N_MARKERS
    levels = np.random.default_rng(99).uniform(6, 12, N_GENES)
    y = np.arange(2 * per_class) % 2
    values = levels + rng.normal(size=(len(y), N_GENES)) * np.where(is_marker, 0.6, 0.25)
    values[:, is_marker] += 0.6 * effect * np.outer(y, (-1) ** np.arange(N_MARKERS))
    samples = [f"{prefix}{i:03}" for i in range(len(y))]
    labels = pd.Series(np.array(["normal", "tumour"])[y], index=samples)
    return pd.DataFrame(values, index=samples, columns=GENES), labels


def cohort_of(values, labels, scale="log", patients=None):
    sheet = pd.DataFrame({"class": labels})
    if patients is not None:
        sheet["patient"] = patients
    symbols = SYMBOLS[values.columns] if values.columns.isin(GENES).all() else None
    patient = None if patients is None else "patient"
    return Cohort(values, sheet, scale, "class", patient, symbols)


def planned(dataset, *, genes=8, **method):
    settings = Method(phase1_sizes=(10,), panel_sizes=(genes,), repeats=3, **method)
    return plan_study(dataset, settings, design=Design(10, genes))


def assayed(study, values, *, scale="ct", extra=()):
    """The panel under its symbols, with each sample's loading off by some two cycles."""
    genes = list(dict.fromkeys([*study.panel.markers.gene, *study.panel.references.gene, *extra]))
    logs = values[genes] + np.random.default_rng(5).normal(0, 2, (len(values), 1))
    logs = logs.rename(columns=SYMBOLS)
    return 35 - logs if scale == "ct" else (2 ** (logs + 2)).round()


def as_file(values, *, genes_in_rows=True, corner=""):
    table = values.T if genes_in_rows else values
    return Upload("new.csv", table.to_csv(index_label=corner).encode())


def for_use(study, prevalence=0.5, **rates):
    return replace(study, goal=Goal(prices=Prices(prevalence=prevalence), **rates))
