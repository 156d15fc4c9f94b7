"""A small study that uses every part of the file, with five planted markers."""

from dataclasses import replace

import numpy as np
import pandas as pd

from empd_core.cost import Prices
from panelplan.cohort import Decision, Upload
from panelplan.dataset import prepare
from panelplan.loading import final_model, load
from panelplan.preprocessing import Recipe
from panelplan.settings import (
    ClassifierChoices,
    ClassifierSettings,
    DataChoices,
    Design,
    Files,
    GeneRules,
    Goal,
    Method,
    ModelChoices,
    Phase2,
    Pilot,
    Plan,
    ReadingAnswers,
    Validation,
)
from panelplan.study import plan_study
from tests.classification.planted import simulate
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


def worked_plan():
    """A plan with nothing at its default, its study, and the cache that holds its final model."""

    def files_of(name, values, labels):
        sheet = pd.DataFrame({"class": labels, "donor": labels.index}).to_csv(index_label="sample")
        table = values.T.round(3).to_csv(index_label="gene")
        return Files((Upload(f"{name}.csv", table.encode()),), Upload("sheet.csv", sheet.encode()))

    values, labels = simulate(12, seed=0, effect=2.5)
    pilot = files_of("pilot", values.iloc[:, :80], labels)
    plan = Plan(
        Pilot(pilot.expression, pilot.sheet, None, ReadingAnswers(scale="log", patient="donor")),
        DataChoices(("tumour",), ("normal",), ("A003",), Recipe("none")),
        replace(METHOD, genes=GeneRules(("1000_at",), ("1001_at",))),
        GOAL,
        Design(11, 5),
        (Goal(0.9), Goal(study_size=40, quoted=("assay",))),
        Validation(0.83, 0.91, 1.2, 20000, 0.05),
    )
    cache = {}
    dataset = load(plan, cache).dataset
    study = plan_study(dataset, plan.method, GOAL, design=plan.design, validation=plan.validation)
    values, labels = simulate(10, seed=1, effect=2.5, prefix="B")
    panel = [*study.panel.markers.gene, *study.panel.references.gene]
    assay = files_of("assay", 35 - values[panel], labels.map({"normal": "no", "tumour": "yes"}))
    assay = replace(assay, answers=ReadingAnswers(scale="ct"))
    settings = ClassifierSettings(16, prevalence=0.1)
    plan = replace(
        plan,
        classifier=ClassifierChoices(settings, None, True, 0.9, True, pilot),
        phase2=Phase2(assay, ("yes",), ("no",), plan.design),
    )
    model = Upload("model.json", final_model(plan, study, cache).model.to_json())
    return replace(plan, model=ModelChoices(model, "final", assay)), study, cache
