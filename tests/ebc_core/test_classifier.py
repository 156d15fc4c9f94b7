import json
from dataclasses import asdict

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

from ebc_core import EmpiricalBayesClassifier, cross_validate, preselected
from ebc_core.folds import inner_folds, likely_patients
from ebc_core.selection import top_d_scores
from empd_core import study_folds


@parametrize_with_checks([EmpiricalBayesClassifier(), EmpiricalBayesClassifier(2, calibrate=False)])
def test_estimator_checks(estimator, check):
    check(estimator)


def excess_log_loss(model, X, y):
    return log_loss(y, model.predict_proba(X)) + model.priors_ @ np.log(model.priors_)


@pytest.mark.parametrize("sizes", [(3, 3), (10, 10), (2, 20), (5, 40), (2, 6, 10), (1, 8, 8)])
@pytest.mark.parametrize("n_genes", [30, None])
def test_without_signal_the_posteriors_are_the_priors(planted, sizes, n_genes):
    excess = []
    for seed in range(12):
        model = EmpiricalBayesClassifier(n_genes).fit(*planted(sizes, 0, seed=seed))
        new = planted(10 * np.array(sizes), 0, seed=seed, draw=1)
        excess.append(excess_log_loss(model, *new))
    assert np.mean(excess) < 0.02


@pytest.mark.parametrize("sizes", [(5, 5), (2, 20), (5, 40), (2, 10, 10)])
def test_a_small_class_with_signal_is_found(planted, sizes):
    model = EmpiricalBayesClassifier(30).fit(*planted(sizes, 2.5))
    X, y = planted(20 * np.array(sizes), 2.5, draw=1)
    assert balanced_accuracy_score(y, model.predict(X)) > 0.85


def test_calibrated_posteriors_come_true_as_often_as_they_say(planted):
    def correlated(sizes, draw):
        X, y = planted(sizes, 0.4, genes=20, draw=draw)
        return np.repeat(X, 10, axis=1), y

    model = EmpiricalBayesClassifier().fit(*correlated((100, 100), 0))
    X, y = correlated((2000, 2000), 1)
    accuracy = model.score(X, y)
    assert model.predict_proba(X).max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)
    assert model.predict_raw_proba(X).max(axis=1).mean() > accuracy + 0.08


@pytest.mark.parametrize("noise", [0, 0.1, 1])
def test_replicates_are_not_mistaken_for_signal_whether_declared_or_not(planted, noise):
    X, y = planted((8, 8), 0)
    patients = np.tile(np.arange(16), 4)
    X = X[patients] + np.random.default_rng(0).normal(0, noise, (64, X.shape[1]))
    new = planted((100, 100), 0, draw=1)
    declared, undeclared, denied = (
        excess_log_loss(EmpiricalBayesClassifier(30).fit(X, y[patients], groups), *new)
        for groups in (patients, None, np.arange(64))
    )
    assert max(declared, undeclared) < 0.05 < denied


@pytest.mark.parametrize("genes", [2, 100, 1000])
def test_independent_samples_are_not_taken_for_replicates(planted, genes):
    X, y = planted((4, 10, 30), 3, genes=genes)
    assert len(set(likely_patients(X, y))) == len(y)


@pytest.mark.parametrize("seed", range(20))
def test_inner_folds_keep_patients_apart_and_class_counts_constant(seed):
    rng = np.random.default_rng(seed)
    y = np.unique(rng.integers(3, size=25), return_inverse=True)[1]
    patients = np.unique(rng.integers(12, size=25), return_inverse=True)[1]
    folds = inner_folds(y, patients)
    assert len({tuple(np.bincount(y[train])) for train, _ in folds}) == 1
    for train, test in folds:
        assert set(y[train]) == set(y)
        assert not set(patients[train]) & set(patients[test])


def test_a_pattern_that_many_genes_share_does_not_outvote_the_class(planted):
    def study(size, draw):
        X, y = planted((size, size), 0, genes=60, draw=draw)
        X[:, :20] += y[:, None]
        return X + np.random.default_rng(draw).normal(0, 2, (len(y), 1)), y

    training, new = study(30, 0), study(500, 1)
    ours, papers = (EmpiricalBayesClassifier(paper=paper).fit(*training) for paper in (False, True))
    assert ours.score(*new) > 0.85 > 0.7 > papers.score(*new)


def test_groups_are_found_among_all_genes_and_the_papers_among_those_kept(planted):
    X, y = planted((10, 10), 0, genes=2000)
    X += np.tile([0, 6], 1000)
    ours, papers = (EmpiricalBayesClassifier(12, paper=paper).fit(X, y) for paper in (False, True))
    assert ours.model_.group.tolist() == (ours.abundance_groups_.abundance > 11).tolist()
    assert (len(ours.model_.shape), len(papers.model_.shape)) == (2, 1)


def test_log_odds_rank_samples_whose_posteriors_round_to_one(planted):
    X, y = planted((10, 10), 3)
    model = EmpiricalBayesClassifier(20, calibrate=False).fit(X, y)
    assert set(model.predict_proba(X)[y == 1, 1]) == {1.0}
    scores = model.model_.log_likelihood(X[:, model.genes_])
    assert model.decision_function(X) == pytest.approx(scores[:, 1] - scores[:, 0])


def test_calibration_selects_genes_again_without_the_held_out_samples(planted):
    sizes = []

    def selector(X, y, top):
        sizes.append(len(X))
        return top_d_scores(X, y, top)

    EmpiricalBayesClassifier(5, selector=selector).fit(*planted((10, 10), 1))
    assert sizes == [20, 16, 16, 16, 16, 16]


@pytest.mark.parametrize("calibrate", [True, False])
def test_priors_multiply_the_odds(planted, calibrate):
    X, y = planted((20, 10), 0.5, genes=20)
    equal, rare = (
        EmpiricalBayesClassifier(calibrate=calibrate, priors=priors).fit(X, y).predict_proba(X)
        for priors in ("equal", [0.9, 0.1])
    )
    assert rare[:, 0] / rare[:, 1] == pytest.approx(9 * equal[:, 0] / equal[:, 1])


def test_matched_controls_cancel_the_patient_and_give_the_abundance(planted):
    effects, y = planted((10, 10), 1.5)
    controls = np.random.default_rng(0).normal(0, 10, effects.shape)
    model = EmpiricalBayesClassifier(20).fit(effects + controls, y, controls=controls)
    assert model.genes_.tolist() == top_d_scores(effects, y, 20).tolist()
    assert model.abundance_groups_.abundance == pytest.approx(controls.mean(axis=0)[model.genes_])
    assert (model.predict(effects + controls, controls) == y).all()
    with pytest.raises(ValueError, match="both to fit and to predict"):
        model.predict(effects)


def test_grouping_on_one_class_and_given_groups_follow_the_selection(planted):
    X, y = planted((6, 6), 2)
    given = np.arange(X.shape[1]) % 2
    model = EmpiricalBayesClassifier(10, group_on="b", grouping=given).fit(X, np.array([*"ab"])[y])
    assert model.abundance_groups_.abundance == pytest.approx(X[y == 1].mean(axis=0)[model.genes_])
    assert len(set(zip(model.model_.group, given[model.genes_], strict=True))) == 2


@pytest.mark.parametrize("X", [np.ones((6, 3)), np.repeat([[0.0], [1.0]], 3, axis=0)])
def test_genes_without_spread_give_a_finite_state(X):
    model = EmpiricalBayesClassifier().fit(X, [0, 0, 0, 1, 1, 1])
    state = [asdict(part) for part in (model.model_, model.abundance_groups_, model.calibration_)]
    json.dumps(state, default=np.ndarray.tolist, allow_nan=False)
    assert model.predict_proba(X + 0.1).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    "setting",
    [
        {"n_genes": 0},
        {"a": -1},
        {"max_groups": 0},
        {"priors": [1, 0]},
        {"priors": "uniform"},
        {"grouping": "tree"},
        {"grouping": [0, 1]},
        {"group_on": 7},
    ],
)
def test_a_bad_setting_is_named(planted, setting):
    with pytest.raises(ValueError, match=f"^{next(iter(setting))} must"):
        EmpiricalBayesClassifier(**setting).fit(*planted((3, 3), 1))


def test_cross_validation_agrees_with_scikit_learn(planted):
    X, y = planted((12, 9, 9), 1)
    groups, model = np.arange(30) // 2, EmpiricalBayesClassifier(20)
    folds = list(GroupKFold(5).split(X, y, groups))
    run = cross_validate(model, X, y, folds, groups=groups)
    options = {"cv": folds, "params": {"groups": groups}, "method": "predict_proba"}
    expected = cross_val_predict(model, X, y, **options)
    assert run.posteriors == pytest.approx(expected)
    assert run.log_loss == pytest.approx(log_loss(y, expected))
    assert run.balanced_accuracy == pytest.approx(balanced_accuracy_score(y, run.calls))


def test_selection_bias_finds_signal_in_noise_and_honest_selection_does_not(planted):
    X, y = planted((12, 12), 0, genes=2000)
    model, folds = EmpiricalBayesClassifier(30), study_folds(y)
    fixed, chosen, _ = preselected(model, X, None, y)
    assert cross_validate(fixed, chosen, y, folds).errors <= 1
    assert cross_validate(model, X, y, folds).errors >= 8


def test_folds_that_split_a_patient_are_refused(planted):
    X, y = planted((4, 4), 1)
    with pytest.raises(ValueError, match="both sides"):
        cross_validate(EmpiricalBayesClassifier(), X, y, study_folds(y), groups=np.arange(8) // 2)
