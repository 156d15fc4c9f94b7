import numpy as np
import pytest
from sklearn.svm import SVC

from empd_core.estimator import Estimator
from empd_core.folds import draw_repeat
from empd_core.patients import Patients
from empd_core.ranking import Ranker, standardise
from empd_core.svm import Svm


def scores_both_ways(X, y, protocol, groups=None, panel_sizes=(1, 3, 10, 70), seed=0):
    patients = Patients(y, np.arange(len(y)) if groups is None else groups)
    repeat = draw_repeat(
        patients,
        np.random.default_rng(seed),
        protocol=protocol,
        sizes=np.array([3, 6]),
        n_folds=len(y) if protocol == "paper" else min(20, patients.default_folds()),
        reference=True,
    )
    Z, sizes = standardise(X), np.array(panel_sizes)
    panels = Ranker(X, Z, "t").top_genes(repeat.members, repeat.counts, repeat.first_own, sizes[-1])
    models = Svm(Z), Estimator(SVC(gamma="auto"), Z, seed)
    return [model.held_out_scores(repeat, panels, sizes).ravel() for model in models]


def test_held_out_calls_are_those_of_scikit_learn(planted):
    cases = [
        (*planted(shift=1), "study"),
        (*planted(shift=0), "study"),
        (*planted(8, 24, shift=1), "study"),
        (*planted(12, 12, shift=0.5), "paper"),
        (*planted(90, 47, shift=0.7), "study"),
        (*planted(20, 20, shift=1), "study", np.arange(40) % 20),
        (*planted(30, 30, shift=1), "study", np.sort(np.arange(60) % 23)),
    ]
    ours, theirs = np.concatenate([scores_both_ways(*case) for case in cases], axis=1)
    assert len(ours) > 4000
    assert np.mean((ours > 0) == (theirs > 0)) >= 0.999
    assert np.corrcoef(ours, theirs)[0, 1] > 0.999


def test_duplicate_samples_and_constant_genes_are_solved(planted):
    X, y = planted(genes=8, informative=3)
    X[:, 5:] = 2
    X[1], X[16] = X[0], X[0]
    ours, theirs = scores_both_ways(X, y, "study", panel_sizes=(2, 8))
    np.testing.assert_array_equal(ours > 0, theirs > 0)
    np.testing.assert_allclose(ours, theirs, atol=0.2)  # the solver's tolerance far from 0


@pytest.mark.filterwarnings("error")
def test_data_without_variation_gives_finite_scores():
    ours, _ = scores_both_ways(np.ones((16, 4)), np.arange(16) % 2, "study", panel_sizes=(2,))
    assert np.abs(ours).max() < 1e-2
