from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import log_loss

from benchmarks.cohorts import load_cohort
from benchmarks.ebc_golub import split_figures
from ebc_core import EmpiricalBayesClassifier, cross_validate
from empd_core import study_folds
from panelplan.dataset import prepare
from panelplan.dataset.example import EXAMPLE_CLASSES, load_example, load_example_pilot


@pytest.mark.usefixtures("public_data")
@pytest.mark.parametrize(("label", "most_loss"), [("class", 0.25), ("subtype", 0.40)])
def test_golubs_test_set(label, most_loss):
    golub = load_cohort("golub", label)
    errors, loss, _ = split_figures(golub)
    assert errors.max() <= 3
    assert loss.max() <= most_loss
    assert split_figures(golub, paper=True)[0].max() <= 3


def test_relapse_is_no_worse_than_guessing():
    data = prepare(replace(load_example(), label="relapse"))
    folds = study_folds(data.y, n_folds=10)
    run = cross_validate(EmpiricalBayesClassifier(128), data.X, data.y, folds)
    assert run.log_loss < run.guessing_log_loss + 0.05


@pytest.mark.usefixtures("public_data")
def test_the_shared_pattern_of_the_prostate_arrays_does_not_mislead():
    data = prepare(load_cohort("singh"))
    folds = study_folds(data.y, n_folds=5)
    run = cross_validate(EmpiricalBayesClassifier(128), data.X, data.y, folds)
    assert run.balanced_accuracy > 0.88


def test_the_examples_pilot_gives_groups_and_probabilities_that_hold_for_the_rest():
    pilot, whole = (
        prepare(cohort, classes=EXAMPLE_CLASSES)
        for cohort in (load_example_pilot(), load_example())
    )
    is_new = ~np.isin(whole.samples, pilot.samples)
    model = EmpiricalBayesClassifier(128).fit(pilot.X, pilot.y)
    X, y = whole.X[is_new], whole.y[is_new]
    assert len(model.model_.shape) > 1
    assert log_loss(y, model.predict_proba(X)) < 0.5
