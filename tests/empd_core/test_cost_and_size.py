import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

from empd_core import DesignError
from empd_core.cost import Prices, Recruitment, cost_front
from empd_core.riley import cox_snell, riley_size
from empd_core.sample_size import accuracy_interval, dobbin_simon, validation_size


def test_phase_1_patients_are_measured_twice_and_the_scarce_class_sets_enrolment():
    prices = Prices(500, 10, 2, 1000, 30, 100, prevalence=0.2)
    enrolment = 250 * 100
    study = Recruitment((50, 50), prices.prevalence)
    assert prices.total(study.genome_wide()) == enrolment + 100 * 500
    two_phase = prices.total(study.two_phase(12, 20))
    assert two_phase == enrolment + 24 * 500 + 100 * 50 + 1000 + 600


@pytest.mark.parametrize("change", [{"profile": -1}, {"prevalence": 20}, {"assay": np.nan}])
def test_impossible_prices_are_refused(change):
    with pytest.raises(DesignError, match=next(iter(change))):
        Prices(**change)


def test_the_front_holds_exactly_the_designs_that_nothing_beats():
    cost, accuracy = np.random.default_rng(0).integers(0, 30, (2, 200)).astype(float)
    points = set(zip(cost, accuracy, strict=True))
    best = [p for p in points if not any(q != p and q[0] <= p[0] and q[1] >= p[1] for q in points)]
    assert [(cost[i], accuracy[i]) for i in cost_front(cost, accuracy)] == sorted(best)


def test_published_sizes():
    assert dobbin_simon(1.6, 22_000, tolerance=0.10) == 21
    assert dobbin_simon(1.1, 22_000, tolerance=0.05) == 47
    assert dobbin_simon(0.02, 22_000, tolerance=0.01) is None
    assert validation_size(0.9, 0.85, prevalence=0.2, margin=0.1).by_normal_approximation == 173


@pytest.mark.parametrize("sensitivity", [0.3, 0.5, 0.8, 0.95, 1.0])
def test_the_validation_size_is_the_smallest_with_a_wilson_interval_that_narrow(sensitivity):
    def reach(n):
        z = stats.norm.ppf(0.975)
        centre = (sensitivity + z**2 / (2 * n)) / (1 + z**2 / n)
        half = z * np.sqrt(sensitivity * (1 - sensitivity) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
        return abs(centre - sensitivity) + half

    cases = validation_size(sensitivity, 0.9, margin=0.05).cases
    assert reach(cases) <= 0.05 < reach(cases - 1)


def test_the_accuracy_interval_covers_the_truth_and_doubts_a_perfect_score():
    rng = np.random.default_rng(0)
    rates = zip(rng.binomial(12, 0.9, 2000) / 12, rng.binomial(30, 0.7, 2000) / 30, strict=True)
    low, high = np.transpose([accuracy_interval(*each, (30, 12)) for each in rates])
    assert np.mean((low <= 0.8) & (high >= 0.8)) == pytest.approx(0.95, abs=0.025)
    assert accuracy_interval(1, 1, (8, 8))[0] < 0.8


def test_a_perfect_test_still_needs_patients():
    size = validation_size(1, 1, prevalence=0.25, margin=0.05)
    assert stats.binomtest(size.cases, size.cases).proportion_ci(method="wilson").low >= 0.95
    assert size.patients == 4 * size.cases


def test_a_pair_is_one_patient_and_two_samples():
    study = Recruitment((30, 30), 0.1, profiled=(10, 10), profiled_pairs=10, paired=True)
    assert study.spent() == {"patient": 10, "profile": 20}
    assert study.genome_wide() == {"patient": 30, "profile": 60}
    assert study.two_phase(15, 8)["profile"] == 30


def test_a_design_never_costs_less_in_a_larger_study():
    studies = (Recruitment((max(n, 60), n), 0.3, profiled=(60, 12)) for n in range(12, 90))
    assert (np.diff([Prices().total(study.two_phase(20, 10)) for study in studies]) > 0).all()


def test_rileys_published_examples():
    assert riley_size(24, 0.288, 0.174) == (623, 662, 221)  # Chagas disease, 2019
    assert riley_size(30, 0.05, 0.05).patients == 5249  # pre-eclampsia, 2020


def test_the_r_squared_of_an_auc_is_that_of_a_fitted_logistic_regression():
    rng = np.random.default_rng(0)
    y = np.arange(50_000) < 8700
    score = (rng.normal(size=len(y)) + 1.7 * y)[:, None]
    risk = LogisticRegression(C=1e9).fit(score, y).predict_proba(score)[:, 1]
    gain = log_loss(y, np.full(len(y), y.mean())) - log_loss(y, risk)
    expected = cox_snell(roc_auc_score(y, risk), y.mean())
    assert expected == pytest.approx(1 - np.exp(-2 * gain), abs=0.003)
