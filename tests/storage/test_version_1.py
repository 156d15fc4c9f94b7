"""Every release must open this file, whole. Do not save it again, and do not change the figures."""

import numpy as np
import pytest
from pytest import approx

from empd_core.cost import Prices
from panelplan.report import outputs
from panelplan.settings import Design, GeneRules, Goal, Method
from panelplan.storage import open_study


@pytest.fixture
def saved(version_1):
    return open_study(version_1.read_bytes())


def test_the_cohort(saved):
    cohort = saved.cohort
    assert cohort.values.shape == (24, 60)
    assert cohort.values.loc["s001", "g0000"] == 487.1
    assert np.argwhere(cohort.values.isna()).tolist() == [[3, 40]]
    assert np.nansum(cohort.values) == approx(1381448.7)
    assert (cohort.scale, cohort.label, cohort.patient) == ("linear", "stage", "patient")
    assert cohort.samples.loc["s000"].tolist() == ["normal", "p01", "Zürich", "normal"]
    assert cohort.samples.loc["s023"].tolist() == ["tumour", "p23", "=1+1", ""]
    assert cohort.symbols[:5].tolist() == ["SEPT2", "007", "=SUM(A1)", "NA", ""]
    assert (cohort.decisions[0].choices, cohort.notes) == (
        ("log", "linear"),
        ("Matched 24 samples.",),
    )


def test_the_dataset(saved):
    dataset, fitted = saved.study.dataset, saved.study.dataset.preprocessor
    assert dataset.labels_by_class == {"healthy": ("normal",), "ill": ("stage I", "stage II")}
    assert dataset.y.tolist() == [0] * 12 + [1] * 11
    assert dataset.groups.tolist() == [0, *range(22)]
    assert (dataset.X[0, 0], dataset.X.sum()) == approx((8.23654806, 12628.32734))
    assert dataset.digest.startswith("55092f1f06b8e365")
    assert "Took log2(value + 125)." in dataset.notes
    recipe = fitted.recipe
    assert (recipe.normalisation, recipe.transform, recipe.batch) == ("loading", "log2", "site")
    assert (fitted.steps.offset, fitted.training.mean.sum()) == approx((125.15, 549.0195124))
    assert fitted.batch_offsets["Zürich"].sum() == approx(-0.8473075)


def test_new_samples_are_preprocessed_as_the_stored_ones_were(saved):
    dataset = saved.study.dataset
    again = dataset.preprocessor.transform(saved.cohort).loc[list(dataset.samples)]
    np.testing.assert_allclose(again, dataset.X)


def test_the_settings(saved):
    rules = GeneRules(("g0000",), ("g0030",), 0.05, False)
    assert saved.study.method == Method(
        "wilcoxon", "study", "svm", (3, 6), (2, 5, 10), 12, 7, rules
    )
    prices = Prices(350, 25, 2, 1500, 40, 120, 0.3, 96)
    assert saved.study.goal == Goal(0.85, True, 0.7, 30, 2, prices, 50000, 0.08)
    assert saved.study.chosen == Design(11, 5)


def test_the_measurements(saved):
    measured, tradeoff = saved.study.evaluation, saved.study.evaluation.tradeoff
    assert tradeoff.median[1] == approx([0.90909091, 0.97727273, 0.94318182])
    assert tradeoff.reference == approx([0.97537879, 0.96401515, 0.97348485])
    means = [draws.mean() for draws in (tradeoff.sensitivity, tradeoff.specificity, tradeoff.auc)]
    assert means == approx([0.91540404, 0.93497475, 0.96544995])
    assert (tradeoff.record.patients, tradeoff.record.n_genes) == ((11, 11), 59)
    assert dict(tradeoff.record.versions)["numpy"] == "2.4.6"
    assert (measured.signal.p_value, measured.ranking[:6].tolist()) == (0.005, [0, 3, 4, 2, 1, 24])


def test_the_forecast(saved):
    row = saved.study.designs.of(Design(11, 5))
    figures = [row.accuracy, row.low, row.high, row.reference, row.assurance, row.cost]
    # A cost is not stored. This one enrols the 22 profiled, and 64 more for 19 cases at 30%.
    cost = 86 * 120 + 22 * 350 + 1500 + 7 * 40 + 60 * (25 + 7 * 2)
    assert figures == approx([0.951471, 0.88307, 0.981109, 0.964501, 0.893715, cost], abs=1e-5)
    hopeful, cautious = saved.study.designs.frontier_band()
    assert hopeful.patients_needed == {2: 3, 5: 3, 10: 3}
    assert cautious.patients_needed == {2: 12, 5: 5, 10: 3}


def test_the_panel(saved):
    stored = saved.study.panel
    assert stored.markers.gene.tolist() == ["g0000", "g0003", "g0004", "g0002", "g0001"]
    assert stored.markers.selection_frequency.tolist() == approx([1, 1, 1, 2 / 3, 0])
    assert stored.references.gene.tolist() == ["g0050", "g0033"]
    assert stored.stand_ins.stand_in_gene[:2].tolist() == ["g0038", "g0035"]


def test_every_result_can_be_made_from_it(saved):
    # It has an SVM, no assumptions and no second method, and its sizes were not stored.
    of_other_plans = {"weights.txt", "scenarios.csv", "tradeoff_paper.csv", "study_size.csv"}
    files = outputs.result_files(saved.study, saved.cohort)
    assert set(files) == set(outputs.NAMES) - of_other_plans
