from dataclasses import replace

import pytest

from benchmarks.cohorts import load_cohort
from benchmarks.ebc_golub import split_figures
from ebc_core import EmpiricalBayesClassifier, cross_validate
from empd_core import study_folds
from panelplan.dataset import prepare
from panelplan.dataset.example import load_example


@pytest.mark.usefixtures("public_data")
@pytest.mark.parametrize(("label", "most_loss"), [("class", 0.25), ("subtype", 0.40)])
def test_golubs_test_set(label, most_loss):
    errors, loss, _ = split_figures(load_cohort("golub", label))
    assert errors.max() <= 3
    assert loss.max() <= most_loss


def test_relapse_is_no_worse_than_guessing():
    data = prepare(replace(load_example(), label="relapse"))
    folds = study_folds(data.y, n_folds=10)
    run = cross_validate(EmpiricalBayesClassifier(128), data.X, data.y, folds)
    assert run.log_loss < run.guessing_log_loss + 0.05
