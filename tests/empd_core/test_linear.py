"""The linear discriminant, against the manual's recipe solved directly."""

import numpy as np
import pytest
from pytest import approx

from empd_core import DesignError, tradeoff
from empd_core.folds import draw_repeat, repeat_generator
from empd_core.linear import Linear, discriminant
from empd_core.patients import Patients
from empd_core.ranking import Ranker, standardise

DEFAULT = {"statistic": "moderated", "classifier": "linear"}


def by_the_manual(Z, y, new):
    controls, cases = Z[y == 0].clip(-2, 2), Z[y == 1].clip(-2, 2)
    d = cases.mean(axis=0) - controls.mean(axis=0)
    C = np.atleast_2d(np.cov(controls.T, bias=True) + np.cov(cases.T, bias=True)) / 2
    v = np.diag(C) + 0.01
    t = np.abs(d) / np.sqrt(v / len(controls) + v / len(cases))
    w = np.linalg.solve(C + np.diag(v * np.sqrt(len(d)) / np.maximum(t, 1e-12)), d)
    return 2 * (new.clip(-2, 2) - controls.mean(axis=0) - d / 2) @ w / (w @ d)


def cohort(sizes, effect=1.0, n_genes=90, seed=0):
    """Correlated genes of unequal spread, with a constant gene, a copy and a wild value."""
    rng, y = np.random.default_rng(seed), np.repeat([0, 1], sizes)
    X = rng.normal(size=(len(y), n_genes)) + rng.normal(size=(len(y), 1))
    X[:, :20] += effect * np.outer(y, rng.normal(size=20))
    X *= rng.uniform(0.5, 2, n_genes)
    X[:, 1], X[:, 2], X[0, 3] = 7.1, X[:, 0], 60
    return X, y


@pytest.mark.parametrize(
    ("sizes", "effect", "protocol"),
    [
        ((7, 7), 1, "paper"),
        ((9, 9), 0, "study"),
        ((34, 6), 1, "study"),
        ((20, 20), 30, "study"),
        ((300, 150), 2, "study"),
    ],
)
def test_every_fold_is_fitted_as_the_manual_says(sizes, effect, protocol):
    X, y = cohort(sizes, effect)
    Z, lengths = standardise(X), np.array([3, 5, 22, 90])
    n_folds = len(y) if protocol == "paper" else 6
    options = {"protocol": protocol, "sizes": np.array([3]), "n_folds": n_folds, "reference": True}
    repeat = draw_repeat(Patients.of(y), repeat_generator(0, 0), **options)
    ranker = Ranker(X, Z, "moderated", forced=[1, 3])
    panels = ranker.top_genes(repeat.members, repeat.counts, repeat.first_own, lengths[-1])
    ours = Linear(Z).held_out_scores(repeat, panels, lengths)

    expected, locked = np.zeros((2, *ours.shape))
    for fold, size, index in np.ndindex(n_folds, *ours.shape[:2]):
        panel = panels[fold if repeat.first_own[fold] <= size else -1, size, : lengths[index]]
        genes, train, test = Z[:, panel].astype(float), repeat.weights[fold] > 0, repeat.test[fold]
        expected[size, index, test] = by_the_manual(genes[train], y[train], genes[test])
        weights, intercept = discriminant(genes[train], y[train])
        locked[size, index, test] = genes[test].clip(-2, 2) @ weights + intercept
    np.testing.assert_allclose(locked, expected, atol=1e-8)
    np.testing.assert_allclose(ours, expected, atol=0.005)
    assert np.mean((ours > 0) == (expected > 0)) >= 0.999


@pytest.mark.parametrize("sizes", [(6, 6), (30, 8)])
def test_shuffled_labels_score_a_half(sizes):
    grid = {"phase1_sizes": [4], "panel_sizes": [10, 60], "repeats": 2, "n_jobs": 1}
    runs = [tradeoff(*cohort(sizes, 0, seed=seed), **grid, **DEFAULT) for seed in range(150)]
    assert np.mean([run.accuracy for run in runs]) == pytest.approx(0.5, abs=0.03)
    assert np.mean([run.reference for run in runs]) == pytest.approx(0.5, abs=0.03)


def test_genes_that_never_vary_call_no_one_a_case():
    X, y = np.full((12, 5), 3.3), np.arange(12) % 2
    result = tradeoff(X, y, repeats=1, **DEFAULT)
    assert (result.sensitivity == 0).all() and (result.auc == 0.5).all()
    weights, intercept = discriminant(standardise(X), y)
    assert not weights.any() and intercept == 0


def test_the_svm_can_be_named_and_an_unknown_name_is_refused():
    X, y = cohort((8, 8))
    named, unnamed = (tradeoff(X, y, repeats=2, classifier=name) for name in ("svm", None))
    np.testing.assert_array_equal(named.auc, unnamed.auc)
    with pytest.raises(DesignError, match="svm or linear, not 'lda'"):
        tradeoff(X, y, classifier="lda")


def test_with_unequal_classes_each_fold_takes_its_boundary_from_the_others():
    X, y = cohort((34, 6))
    result = tradeoff(X, y, phase1_sizes=[4], panel_sizes=[30], repeats=5, **DEFAULT)
    for draw, folds in enumerate(result.held_out.folds):
        scores, calls = result.held_out.scores[draw, 0, 0].astype(float), []
        for score, others in zip(scores, folds != folds[:, None], strict=True):
            apart = scores[others & (y == 1)].mean() - scores[others & (y == 0)].mean()
            calls.append(score > (apart / 2 - 1) * (34 - 6) / (34 + 6))
        rates = np.mean(calls, where=y == 1), 1 - np.mean(calls, where=y == 0)
        assert (result.sensitivity[0, 0, draw], result.specificity[0, 0, draw]) == approx(rates)


@pytest.mark.parametrize("sizes", [(48, 8), (8, 48)])
def test_a_small_class_is_found_as_often_as_a_large_one(sizes):
    grid = {"phase1_sizes": [6], "panel_sizes": [90], "repeats": 1, "n_jobs": 1}
    runs = [tradeoff(*cohort(sizes, 0.4, seed=seed), **grid, **DEFAULT) for seed in range(60)]
    sensitivity, specificity = np.mean([(run.sensitivity, run.specificity) for run in runs], axis=0)
    assert sensitivity > 0.55 and sensitivity == approx(specificity, abs=0.08)
