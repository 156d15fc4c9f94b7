import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn.metrics import roc_auc_score, roc_curve

from empd_core import DesignError, Target, metrics, tradeoff
from empd_core.patients import Patients
from empd_core.threshold import (
    ROC_GRID,
    OperatingPoint,
    binormal_rates,
    binormal_roc,
    choose_threshold,
    fold_thresholds,
)

RULE_OUT, RULE_IN = OperatingPoint("sensitivity", 0.9), OperatingPoint("specificity", 0.9)
SHAPES = {"normal": stats.norm(), "left": stats.gumbel_l(), "right": stats.gumbel_r()}


def thresholds_of_many_studies(held, n_held, other, n_other, point):
    """The last sample is a fold of its own, so its threshold is that of all the others."""
    rng, y = np.random.default_rng(0), np.r_[[1] * n_held, [0] * (n_other + 1)]
    scores = np.c_[held.rvs((4000, n_held), rng), other.rvs((4000, n_other + 1), rng)]
    sign, folds = 2 * point.held_class - 1, np.arange(len(y)) == len(y) - 1
    patients = Patients.of(y == point.held_class)
    return sign * fold_thresholds(sign * scores, patients, point, folds)[:, -1]


@pytest.mark.parametrize("point", [RULE_OUT, RULE_IN, OperatingPoint("sensitivity", 0.97)])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [6, 40])
def test_new_patients_get_the_rate_that_was_asked_for(point, shape, n):
    cuts = thresholds_of_many_studies(SHAPES[shape], n, stats.norm(-1.5), 34, point)
    allowed = 0.004 if shape == "normal" else 0.03
    assert SHAPES[shape].sf(cuts).mean() == approx(point.level, abs=allowed)


@pytest.mark.parametrize("n", [6, 40])
def test_the_binormal_rates_are_those_of_simulated_studies(n):
    cuts = thresholds_of_many_studies(stats.norm(2), n, stats.norm(), 34, RULE_OUT)
    accuracy = stats.norm.cdf(1)
    _, specificity, auc = binormal_rates(accuracy, RULE_OUT, (34, n))
    assert specificity == approx(stats.norm.cdf(cuts).mean(), abs=0.015)
    assert binormal_rates(accuracy, RULE_IN, (n, 34))[0] == specificity
    assert auc == approx(np.trapezoid(binormal_roc(accuracy), ROC_GRID), abs=0.003)
    target = Target.clinical(RULE_OUT, float(specificity))
    assert target.accuracy(np.zeros(2), (34, n)) == approx(accuracy)


def test_no_case_is_given_up_where_the_classes_lie_far_apart():
    cuts = thresholds_of_many_studies(stats.norm(10), 20, stats.norm(), 20, RULE_OUT)
    assert min(stats.norm(10).sf(cuts).mean(), stats.norm.cdf(cuts).mean()) > 0.999


@pytest.mark.parametrize("point", [None, RULE_OUT, RULE_IN])
def test_a_patient_counts_once_and_never_sets_their_own_threshold(point):
    rng, y = np.random.default_rng(1), np.arange(50) % 2
    scores, folds = rng.normal(y), np.arange(50) % 7
    rows = np.repeat(np.arange(50), rng.integers(1, 5, 50))
    found = fold_thresholds(scores[rows], Patients.of(y[rows], rows), point, folds[rows])
    others = folds != np.arange(7)[:, None]
    expected = np.array([choose_threshold(scores[o], Patients.of(y[o]), point) for o in others])
    assert found == approx(expected[folds[rows]])


def test_the_auc_and_the_curve_are_scikit_learns_with_ties_and_replicates():
    rng, y = np.random.default_rng(2), np.arange(60) % 2
    patients, scores = Patients.of(y, rng.integers(0, 25, 60)), rng.normal(y, 1, (3, 60)).round()
    weights = {"sample_weight": patients.sample_shares()}
    assert metrics.auc(scores, patients) == approx([roc_auc_score(y, s, **weights) for s in scores])
    curve = roc_curve(y, scores[0], drop_intermediate=False, **weights)[:2]
    np.testing.assert_allclose(metrics.roc_corners(scores[0], patients), curve)


def test_predictive_values_and_net_benefit_of_a_thousand_patients():
    # 100 cases: 90 found and 10 missed. 900 controls: 540 cleared and 360 false alarms.
    assert metrics.predictive_values(0.9, 0.6, 0.1) == approx((90 / 450, 540 / 550))
    assert metrics.net_benefit(0.9, 0.6, 0.1, [0.1, 0.2]) == approx([0.05, 0])


def measured(effect, seed):
    rng, y = np.random.default_rng(seed), np.arange(120) % 4 == 0
    X = rng.normal(size=(120, 100)) + effect * np.outer(y, np.arange(100) < 5)
    return tradeoff(X, y, phase1_sizes=[20, 4], panel_sizes=[5], repeats=6, n_folds=10)


def test_the_trade_off_gives_both_rates_at_any_threshold():
    result = measured(1, seed=3)
    sensitivity, specificity = result.rates(RULE_OUT)
    assert sensitivity.mean() == approx(0.9, abs=0.03)
    assert 0.5 < specificity[0].mean() < result.specificity[0].mean()
    assert specificity[1].mean() < specificity[0].mean() - 0.1  # of a smaller discovery
    assert result.rates(RULE_IN).specificity.mean() == approx(0.9, abs=0.03)
    assert result.assurance(Target.clinical(RULE_OUT, 0.2))[0, 0] == 1
    assert result.assurance(Target.clinical(RULE_OUT, 0.99))[0, 0] == 0
    assert np.trapezoid(result.roc(20, 5), ROC_GRID) == approx(result.auc[0].mean(), abs=0.01)


def test_without_signal_no_threshold_beats_chance():
    results = [measured(0, seed) for seed in range(6)]
    for point in (None, RULE_OUT, RULE_IN):
        assert np.mean([each.rates(point) for each in results]) == approx(0.5, abs=0.03)


def test_a_rate_of_one_and_a_target_without_its_point_are_refused():
    with pytest.raises(DesignError, match="No threshold can promise"):
        OperatingPoint("sensitivity", 1)
    with pytest.raises(DesignError, match="other rate"):
        Target(0.4, "sensitivity", RULE_OUT)
