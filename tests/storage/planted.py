"""A small study that uses every part of the file, with five planted markers."""

from dataclasses import replace

import numpy as np
import pandas as pd

from empd_core.cost import Prices
from panelplan.cohort import Decision
from panelplan.dataset import prepare
from panelplan.preprocessing import Recipe
from panelplan.settings import Design, GeneRules, Goal, Method
from panelplan.study import plan_study
from tests.planted import measured

CLASSES = {"healthy": ("normal",), "ill": ("stage I", "stage II")}
METHOD = Method(
    statistic="wilcoxon",
    phase1_sizes=(3, 6),
    panel_sizes=(2, 5, 10),
    repeats=12,
    seed=7,
    genes=GeneRules(("g0000",), ("g0030",), floor=0.05, one_probe_per_gene=False),
)
PRICES = Prices(350.0, 25.0, 2.0, 1500.0, 40.0, 120.0, 0.3, 96)
GOAL = Goal(0.85, True, 0.7, 30, 2, PRICES, 50000.0, 0.08)


def planted_cohort():
    cohort = measured(
        "linear",
        n_genes=60,
        patient=[f"p{max(index, 1):02}" for index in range(24)],
        site=["Zürich", "=1+1"] * 12,
        stage=["normal"] * 12
        + ["stage I", "stage I", "stage II", "stage II"] * 2
        + ["stage I"] * 3
        + [""],
    )
    values = (cohort.values * 2 ** np.random.default_rng(5).normal(0, 0.9, (24, 60))).round(1)
    values.iloc[::2, 5:30] *= 2  # the batch
    values.iloc[3, 40] = np.nan
    return replace(
        cohort,
        values=values,
        label="stage",
        symbols=pd.Series(["SEPT2", "007", "=SUM(A1)", "NA", *[""] * 56], values.columns),
        decisions=(Decision("scale", "Scale", "linear", ("log", "linear")),),
        notes=("Matched 24 samples.",),
    )


def planted_study(cohort):
    dataset = prepare(cohort, classes=CLASSES, recipe=Recipe("loading", "log2", "site"))
    return plan_study(dataset, METHOD, GOAL, design=Design(11, 5))
