"""Three or more classes, against scikit-learn and planted truth."""

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix
from sklearn.svm import SVC

from empd_core import DesignError, Target, forecast, rank_genes, signal_test, tradeoff
from empd_core.threshold import OperatingPoint

DEFAULT = {"statistic": "moderated", "classifier": "linear"}
GRID = {"phase1_sizes": [8], "panel_sizes": [3, 9], "n_folds": 5, "n_jobs": 1}


def cohort(sizes=(20, 14, 10), shift=2.5, seed=0):
    """Forty genes mark the first class with ease. Three mark the second, and three the third."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(seed).normal(size=(len(y), 100))
    X[y == 0, :40] += 4 * shift
    X[y == 1, 40:43] += shift
    X[y == 2, 43:46] -= shift
    return X, y


@pytest.mark.parametrize("statistic", ["t", "moderated"])
def test_an_easy_class_does_not_take_every_place(statistic):
    X, y = cohort()
    X[:, 99] = 7.1
    ranked = rank_genes(X, y, statistic=statistic)
    assert (ranked[:9:3] < 40).all() and set(ranked[:9]) > set(range(40, 46))
    assert sorted(ranked) == list(range(100)) and ranked[-1] == 99
    assert rank_genes(X, y, statistic=statistic, top=4, forced=[70, 60])[:2].tolist() == [60, 70]


def test_close_relatives_get_markers_beside_those_of_their_family():
    X, y = cohort((15, 15, 15, 15), shift=0)
    X[y > 1, :40] += 10
    X[y == 0, 40] += 3
    X[y == 2, 41] += 3
    assert set(rank_genes(X, y, top=4)) > {40, 41}


@pytest.mark.parametrize("method", [{}, DEFAULT])
def test_one_panel_finds_every_class(method):
    X, y = cohort()
    result = tradeoff(X, np.array(["c", "a", "b"])[y], repeats=5, **GRID, **method)
    assert (result.classes, result.record.patients) == (("a", "b", "c"), (14, 10, 20))
    assert (result.sensitivity[:, 0, 1].mean(axis=1) > 0.85).all()
    assert result.record.chance == 1 / 3
    assert result.frontier(Target(0.8, "worst-class sensitivity")).genes_needed[8] in (3, 9)


def test_the_svm_calls_as_scikit_learns_does():
    X, y = cohort((20, 14, 10, 12), shift=0.5)
    ours = tradeoff(X, y, repeats=3, **GRID)
    theirs = tradeoff(X, y, repeats=3, classifier=SVC(gamma="auto", break_ties=True), **GRID)
    assert np.mean(ours.calls == theirs.calls) > 0.99

    matrices = np.array([confusion_matrix(y, c, normalize="true") for c in ours.calls[:, 0, 1]])
    np.testing.assert_allclose(ours.confusion_matrix(8, 9), matrices.mean(axis=0))
    recalls = matrices.diagonal(axis1=1, axis2=2)
    np.testing.assert_allclose(ours.accuracy[0, 1], recalls.mean(axis=1))
    level = np.median(recalls.min(axis=1))
    reached = ours.assurance(Target(level, "worst-class sensitivity"))
    assert reached[0, 1] == np.mean(recalls.min(axis=1) >= level)


@pytest.mark.parametrize("method", [{}, DEFAULT])
def test_meaningless_labels_score_a_third(method):
    runs = [tradeoff(*cohort(shift=0, seed=s), repeats=1, **GRID, **method) for s in range(60)]
    assert np.mean([run.accuracy for run in runs]) == pytest.approx(1 / 3, abs=0.03)
    assert np.mean([run.reference for run in runs]) == pytest.approx(1 / 3, abs=0.03)


@pytest.mark.parametrize("groups", [None, np.arange(24) % 10])
def test_the_signal_test_passes_one_in_twenty_without_signal(groups):
    p_values = []
    for seed in range(100):
        X, y = cohort((10, 8, 6), shift=0, seed=seed)
        X += 0 if groups is None else 2 * X[groups, ::-1]
        test = signal_test(X, y, groups=groups, permutations=19, random_state=seed, n_jobs=1)
        p_values.append(test.p_value)
    assert np.sum(np.array(p_values) <= 0.05) <= 10
    assert np.mean(p_values) == pytest.approx(0.525, abs=0.08)
    assert signal_test(*cohort((10, 8, 6), shift=0.5), groups=groups).found


def test_targets_and_forecasts_of_another_kind_are_refused():
    X, y = cohort()
    several, two = tradeoff(X, y, repeats=1, **GRID), tradeoff(X, y > 0, repeats=1, **GRID)
    with pytest.raises(DesignError, match="does not suit"):
        several.assurance(Target.clinical(OperatingPoint("sensitivity", 0.9), 0.5))
    with pytest.raises(DesignError, match="does not suit"):
        two.assurance(Target(0.8, "worst-class sensitivity"))
    with pytest.raises(DesignError, match="labels hold 3"):
        forecast(X, y, study_size=50)
    with pytest.raises(DesignError, match="smallest class has 3"):
        tradeoff(*cohort((9, 9, 3)))
