"""The time to an event, against lifelines and planted truth."""

import numpy as np
import pytest
from lifelines.utils import concordance_index

from benchmarks.endpoints import gaps_to_lifelines, lifelines_fit, lifelines_score
from empd_core import DesignError, Survival, Target, forecast, rank_genes, signal_test, tradeoff
from empd_core.assay import simulate_assay
from empd_core.folds import draw_repeat, repeat_generator
from empd_core.interim import assess
from empd_core.ranking import standardise

pytestmark = pytest.mark.filterwarnings("ignore:Starting with pandas version 4")
GRID = {"phase1_sizes": [12, 30], "panel_sizes": [2, 8], "repeats": 5, "n_jobs": 1}


def cohort(n=60, effect=1.0, seed=0, censoring=2.0):
    """The first four genes follow the risk. Times are tied, and some are 0."""
    rng = np.random.default_rng(seed)
    X, risk = rng.normal(size=(n, 70)), rng.normal(size=n)
    X[:, :4] += 1.5 * risk[:, None]
    event, last_seen = rng.exponential(np.exp(-effect * risk)), rng.exponential(censoring, n)
    return X * rng.uniform(0.7, 1.5, 70), Survival(
        np.fmin(event, last_seen).round(1), event < last_seen
    )


def test_scores_model_and_curves_are_those_of_lifelines():
    X, outcome = cohort()
    assert (outcome.time[outcome.event] == 0).sum() > 1
    assert max(gaps_to_lifelines(X[:, :6], outcome).values()) < 1e-4


@pytest.mark.parametrize("statistic", ["t", "moderated"])
def test_a_constant_gene_ranks_last_and_a_forced_one_first(statistic):
    X, outcome = cohort()
    X[:, 9] = 3.3
    ranked = rank_genes(X, outcome, statistic=statistic, forced=[50])
    assert (ranked[0], set(ranked[1:5]), ranked[-1]) == (50, {0, 1, 2, 3}, 9)


def test_every_fold_is_ranked_fitted_and_scored_without_its_patients():
    X, outcome = cohort(effect=0.5)
    X = X[:, :8]
    result = tradeoff(X, outcome, phase1_sizes=[20], panel_sizes=[1, 3], repeats=1, n_folds=3)
    options = {"protocol": "study", "sizes": np.array([20]), "n_folds": 3, "reference": False}
    repeat = draw_repeat(outcome.patients(None, None), repeat_generator(0, 0), **options)
    Z, wins, pairs = standardise(X).astype(float), 0, 0
    for fold, test in enumerate(repeat.test):
        train, counts = repeat.weights[fold] > 0, repeat.counts[fold, 0]
        drawn = np.r_[repeat.members[fold, 0, : counts[0]], repeat.members[fold, 1, : counts[1]]]
        assert (len(drawn), outcome.event[drawn].sum()) == (20, round(20 * outcome.event.mean()))
        assert train[drawn].all() and not train[test].any()
        scores = [-lifelines_score(gene, outcome.subset(drawn)) for gene in Z[drawn].T]
        genes = Z[:, np.argsort(scores)[:3]]
        risks = genes[test] @ lifelines_fit(genes[train], outcome.subset(train), 9).params_
        np.testing.assert_allclose(result.risk_scores[0, 0, 1, test], risks, atol=2e-3)
        time, event = outcome.time[test], outcome.event[test]
        count = sum(((time > t) | ((time == t) & ~event)).sum() for t in time[event])
        wins, pairs = wins + count * concordance_index(time, -risks, event), pairs + count
    assert result.accuracy[0, 1, 0] == pytest.approx(wins / pairs)
    assert result.phase1_events.tolist() == [counts[1]]


def test_relative_performance_is_taken_on_the_lead_over_a_half():
    result = tradeoff(*cohort(), **GRID)
    assert (result.reference > 0.65).all()
    shares = (result.accuracy - 0.5) / (result.reference[:, None] - 0.5)
    np.testing.assert_allclose(result.relative, np.median(shares, axis=2))
    np.testing.assert_array_equal(result.assurance(0.9), (shares >= 0.9).mean(axis=2))
    above = (result.accuracy >= 0.7).mean(axis=2)
    np.testing.assert_array_equal(result.assurance(0.7, absolute=True), above)
    assert result.frontier(0.5).genes_needed[30] == 2


def test_held_out_risk_groups_part_the_curves():
    X, outcome = cohort(90, effect=1.5)
    low, middle, high = tradeoff(X, outcome, **GRID).kaplan_meier(30, 8, n_groups=3)
    assert low.survival_at(0.5) > middle.survival_at(0.5) > high.survival_at(0.5)
    at_risk = np.array([curve.at_risk_at([0, 0.5, 99]) for curve in (low, middle, high)])
    assert at_risk.sum(axis=0).tolist() == [90, (outcome.time >= 0.5).sum(), 0]
    assert np.ptp(at_risk[:, 0]) <= 10


def test_nothing_is_said_beyond_the_follow_up():
    outcome = Survival([1, 2, 3], [1, 1, 0])
    np.testing.assert_allclose(outcome.kaplan_meier().survival_at([0.5, 3, 4]), [1, 1 / 3, np.nan])
    with pytest.raises(DesignError, match="longest follow-up, 3"):
        outcome.fit(np.eye(3)).risk(np.eye(3), 4)


def test_meaningless_times_score_a_half_and_pass_one_test_in_twenty():
    studies = [cohort(30, effect=0, seed=seed) for seed in range(100)]
    grid = {"phase1_sizes": [12], "panel_sizes": [8], "repeats": 1, "n_jobs": 1}
    runs = [tradeoff(*study, **grid) for study in studies]
    assert np.mean([run.accuracy for run in runs]) == pytest.approx(0.5, abs=0.03)
    assert np.mean([run.reference for run in runs]) == pytest.approx(0.5, abs=0.03)
    p_values = np.array([signal_test(*s, permutations=19, n_jobs=1).p_value for s in studies])
    assert (p_values <= 0.05).sum() <= 10 and p_values.mean() == pytest.approx(0.525, abs=0.08)
    assert signal_test(*cohort()).found


def test_a_batch_that_goes_with_the_times_is_no_signal():
    X, outcome = cohort(effect=0)
    batch = outcome.time.argsort().argsort() // 4
    X += np.outer(batch, np.random.default_rng(0).normal(0, 0.3, 70))
    assert signal_test(X, outcome).found
    assert not signal_test(X, outcome, batches=batch).found


@pytest.mark.parametrize("n_censored", [0, 1, 16])
def test_any_share_of_events_fills_the_default_grid(n_censored):
    X, outcome = cohort(20)
    result = tradeoff(X, Survival(outcome.time, np.arange(20) >= n_censored), repeats=2)
    assert result.record.patients == (n_censored, 20 - n_censored)
    assert np.isfinite(result.accuracy).all() and result.phase1_sizes[-1] >= 15
    assert (np.abs(result.phase1_events - result.phase1_sizes * (1 - n_censored / 20)) < 1).all()


def test_a_patients_samples_stay_together_and_count_once():
    X, outcome = cohort(40)
    patient = np.r_[np.arange(40), np.arange(10)]
    result = tradeoff(X[patient], outcome.subset(patient), groups=patient, **GRID)
    np.testing.assert_array_equal(result.folds[:, 40:], result.folds[:, :10])
    assert sum(curve.at_risk[0] for curve in result.kaplan_meier(12, 2)) == 40
    with pytest.raises(DesignError, match="one outcome"):
        tradeoff(X, outcome, groups=np.arange(40) // 2)


@pytest.mark.parametrize(
    ("time", "event", "message"),
    [
        ([1, -2, 3], [1, 0, 1], "negative in row 1,"),
        ([1, None, np.inf], [1, 0, 1], "missing or infinite in rows 1, 2,"),
        ([1, 2, 3], [1, np.nan, 1], "event is missing in row 1"),
        ([1, 2, 3], [1, 2, 1], "neither 0 nor 1"),
        ([1, 2, 3], ["dead", "alive", "dead"], "Give 1 for the event"),
        (np.arange(3).astype("datetime64[D]"), [1, 0, 1], "time must be one number"),
        ([1, 2], [1, 0, 1], "2 times but 3 events"),
        ([1, 2, 3], [0, 0, 0], "No patient had the event"),
        ([2, 2, 1], [1, 1, 0], "none can be compared"),
        ([1, 2, 3], [1, 0, 1], "Too few patients"),
    ],
)
def test_bad_outcomes_are_refused(time, event, message):
    with pytest.raises(DesignError, match=message):
        tradeoff(np.eye(3), Survival(time, event))


def test_what_does_not_serve_a_time_to_an_event_says_so():
    X, outcome = cohort()
    result = tradeoff(X, outcome, **GRID)
    refused = [
        (lambda: forecast(X, outcome, study_size=100), "time to an event"),
        (lambda: simulate_assay(X, outcome, panel_sizes=[2]), "time to an event"),
        (lambda: assess(signal_test(X, outcome), result, (20, 40)), "two classes"),
        (lambda: tradeoff(X, outcome, classifier="svm"), "Cox model"),
        (lambda: tradeoff(X, outcome, statistic="wilcoxon"), "moderated or t"),
        (lambda: tradeoff(X, outcome, protocol="paper"), "two classes"),
        (lambda: tradeoff(X, outcome, phase1_sizes=[60]), "patients in Phase 1 can be at most"),
        (lambda: result.assurance(Target(0.8, "worst-class sensitivity")), "does not suit"),
        (lambda: rank_genes(X, outcome.time), r"Survival\(time, event\)"),
    ]
    for call, message in refused:
        with pytest.raises(DesignError, match=message):
            call()
