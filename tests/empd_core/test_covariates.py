"""What genes add to clinical covariates."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter

from benchmarks.endpoints import echoes, outcome_of
from empd_core import DesignError, Target, forecast, rank_genes, signal_test, tradeoff
from empd_core.covariates import Covariates
from empd_core.folds import draw_repeat, repeat_generator
from empd_core.linear import discriminant
from empd_core.patients import Patients

pytestmark = pytest.mark.filterwarnings("ignore:Starting with pandas version 4")
KINDS = ["two classes", "three classes", "survival"]
GRID = {"phase1_sizes": [20], "panel_sizes": [3], "repeats": 3, "n_folds": 5, "n_jobs": 1}
DEFAULT = {"statistic": "moderated", "classifier": "linear"}


def cohort(kind, n=240, seed=0):
    """Twenty genes echo age, which matters most. The last three tell something else."""
    rng = np.random.default_rng(seed)
    X, (age, other) = rng.normal(size=(n, 50)), rng.normal(size=(2, n))
    X[:, :20] += 3 * age[:, None]
    X[:, -3:] += 3 * other[:, None]
    return X, outcome_of(kind, 2.5 * age + 1.8 * other, rng), age


@pytest.mark.parametrize("kind", KINDS)
def test_genes_are_chosen_for_what_they_add(kind):
    X, y, age = cohort(kind)
    assert (rank_genes(X, y, top=3) < 20).all()
    assert set(rank_genes(X, y, top=3, covariates=age)) == {47, 48, 49}
    assert signal_test(X, y, covariates=age).found
    result = tradeoff(X, y, covariates=age, **GRID, **DEFAULT)
    assert result.baseline > result.record.chance + 0.2 and result.gain.mean() > 0.04
    lead = (result.median - result.baseline) / (result.reference - result.baseline)
    np.testing.assert_allclose(result.relative, lead)
    assert result.assurance(Target(0.01, "gain")) > 0.5 > result.assurance(Target(0.4, "gain"))


@pytest.mark.parametrize("kind", KINDS)
def test_genes_that_echo_the_covariates_add_nothing(kind):
    studies = [echoes(kind, seed, n=60, n_genes=50) for seed in range(60)]
    options = {"permutations": 19, "n_jobs": 1}
    p_values = np.array([signal_test(X, y, covariates=C, **options).p_value for X, y, C in studies])
    assert (p_values <= 0.05).sum() <= 7 and p_values.mean() == pytest.approx(0.525, abs=0.11)
    assert np.mean([signal_test(X, y, **options).found for X, y, _ in studies[:10]]) > 0.5
    runs = [tradeoff(X, y, covariates=C, **GRID | {"phase1_sizes": [8]}) for X, y, C in studies[:9]]
    assert np.mean([run.gain for run in runs]) < 0.01


def test_the_baseline_is_the_covariates_alone_on_the_same_folds():
    X, y, clinical = echoes("two classes", 0)
    result = tradeoff(X, y, covariates=clinical, **GRID, **DEFAULT)
    without = tradeoff(X, y, **GRID, **DEFAULT)
    np.testing.assert_array_equal(result.held_out.folds, without.held_out.folds)
    assert without.baseline is None and result.record.digest != without.record.digest
    options = {"protocol": "study", "sizes": np.array([20]), "n_folds": 5, "reference": True}
    repeat = draw_repeat(Patients.of(y), repeat_generator(0, 0), **options)
    values, calls = Covariates.of(clinical, len(y)).values, np.zeros(len(y))
    for train, test in zip(repeat.weights > 0, repeat.test, strict=True):
        weights, intercept = discriminant(values[train], y[train])
        calls[test] = values[test].clip(-2, 2) @ weights + intercept > 0
    assert result.baselines[0] == pytest.approx(np.mean(calls == y))


def test_the_ranking_is_that_of_a_regression_beside_the_covariates():
    X, y, age = cohort("two classes")
    terms = np.c_[y, age, np.ones(len(y))]
    weights, squares = np.linalg.lstsq(terms, X)[:2]
    t = (
        np.abs(weights[0])
        / np.sqrt(squares / len(y))
        * np.linalg.inv(terms.T @ terms)[0, 0] ** -0.5
    )
    np.testing.assert_allclose(t[rank_genes(X, y, covariates=age)], -np.sort(-t), atol=0.2)

    X, outcome, age = cohort("survival")
    table = pd.DataFrame({"age": age, "time": outcome.time, "event": outcome.event})
    genes = X[:, [0, 1, 20, 21, 49]]
    fits = (CoxPHFitter().fit(table.assign(gene=gene), "time", "event") for gene in genes.T)
    z = np.abs([fit.summary.z.gene for fit in fits])
    np.testing.assert_allclose(
        z[rank_genes(genes, outcome, covariates=age)], -np.sort(-z), atol=0.2
    )


def test_a_table_as_people_type_it_gives_the_clean_tables_numbers():
    clean = pd.DataFrame({"age": [50, np.nan, 70, 60] * 3, "sex": [0, 1, np.nan, 1] * 3})
    typed = pd.DataFrame({"age": ["50", "NA", " 70", 60] * 3, "sex": ["f", "m ", "", "M"] * 3})
    expected = Covariates.of(clean, 12)
    assert expected.is_complete.tolist() == [True, False, False, True] * 3
    assert expected.values[1, 0] == expected.values[2, 1] == pytest.approx(0, abs=1e-7)
    for table in (typed, typed.to_numpy(), clean.convert_dtypes(), clean.to_numpy().tolist()):
        np.testing.assert_allclose(Covariates.of(table, 12).values, expected.values, atol=1e-6)


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        (np.ones(29), "one row for each of the 30"),
        (np.ones((30, 2, 2)), "one row for each of the 30"),
        ({"site": ["a"] * 30}, "'site' is empty or the same"),
        ({"age": [np.nan] * 30}, "'age' is empty or the same"),
        ({"age": [*range(29), np.inf]}, "infinite"),
        ({"age": [*range(29), ">80"]}, "such as '>80'"),
        ({"age": [np.nan] * 13 + [*range(17)]}, "17 patients whose covariates are all known"),
        (np.eye(30), "need at least 36"),
    ],
)
def test_bad_covariates_are_refused(planted, covariates, message):
    with pytest.raises(DesignError, match=message):
        signal_test(*planted(), covariates=covariates)


def test_a_gain_is_neither_forecast_nor_given_without_covariates():
    X, y, age = cohort("two classes", n=60)
    with pytest.raises(DesignError, match="cannot be forecast"):
        forecast(X, y, study_size=100, covariates=age)
    with pytest.raises(DesignError, match="without covariates"):
        forecast(X, y, study_size=100, measured=tradeoff(X, y, covariates=age, **GRID))
    with pytest.raises(DesignError, match="none were given"):
        tradeoff(X, y, **GRID).assurance(Target(0.05, "gain"))
