from concurrent.futures import CancelledError
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from empd_core import DesignError, resampling, signal_test, tradeoff
from empd_core.metrics import measure
from empd_core.patients import Patients

SMALL = {"phase1_sizes": [3, 10], "panel_sizes": [2, 10], "repeats": 6}


def test_more_patients_find_the_planted_genes(planted):
    result = tradeoff(*planted(30, 30, shift=1.5))
    few, many = (result.selection_frequency(n, 10)[:10].mean() for n in (3, 25))
    assert few < 0.4 < 0.95 < many
    assert result.median[0, 3] < 0.9 < result.median[-1, 3]
    assert result.accuracy.shape == (11, 9, result.record.repeats)
    np.testing.assert_allclose(result.relative, np.median(result.accuracy, 2) / result.reference)


def test_the_papers_reference_is_scikit_learns_leave_one_out(planted):
    X, y = planted(shift=0.9)
    result = tradeoff(X, y, protocol="paper", **SMALL)
    for genes, reference in zip([2, 10], result.reference, strict=True):
        model = make_pipeline(SelectKBest(k=genes), SVC(gamma="auto"))
        assert reference == pytest.approx(
            cross_val_score(model, scale(X), y, cv=LeaveOneOut()).mean()
        )


def test_the_paper_balances_the_classes_and_the_default_keeps_everyone(planted):
    X, y = planted(12, 30)
    assert tradeoff(X, y, protocol="paper", **SMALL).record.patients == (12, 12)
    assert tradeoff(X, y, **SMALL).record.patients == (12, 30)


@pytest.mark.parametrize(("controls", "cases"), [(8, 8), (12, 12), (20, 20), (8, 24)])
def test_meaningless_labels_score_chance(planted, controls, cases):
    grid = {"phase1_sizes": [3, 7], "panel_sizes": [2, 10, 50], "repeats": 4}
    results = [tradeoff(*planted(controls, cases, shift=0, seed=s), **grid) for s in range(100)]
    assert np.mean([r.accuracy for r in results], axis=(0, 3)) == pytest.approx(0.5, abs=0.03)
    assert np.mean([r.reference for r in results]) == pytest.approx(0.5, abs=0.03)


def test_replicates_do_not_leak(planted):
    X, y = planted(15, 15, shift=0)
    X, y, patient = np.repeat(X, 3, axis=0), np.repeat(y, 3), np.repeat(np.arange(30), 3)
    assert tradeoff(X, y, **SMALL).reference[1] > 0.85
    assert tradeoff(X, y, groups=patient, **SMALL).reference[1] < 0.7
    assert not signal_test(X, y, groups=patient).found


@pytest.mark.parametrize("protocol", ["study", "paper"])
def test_one_seed_gives_one_result_on_any_number_of_threads(planted, protocol, monkeypatch):
    monkeypatch.setattr(resampling, "_UNIT_OF_WORK", 1e6)  # several pieces a repeat
    X, y = planted(shift=0.8)
    one, many = (tradeoff(X, y, protocol=protocol, n_jobs=n, **SMALL) for n in (1, 5))
    np.testing.assert_array_equal(one.auc, many.auc)
    np.testing.assert_array_equal(one.panels, many.panels)
    assert (one.auc != tradeoff(X, y, protocol=protocol, random_state=1, **SMALL).auc).any()
    monkeypatch.undo()
    whole = tradeoff(X, y, protocol=protocol, **SMALL)
    np.testing.assert_array_equal(one.accuracy, whole.accuracy)


def test_any_array_like_input_and_any_order_of_sizes(planted):
    X, y = planted()
    plain = tradeoff(X, y, **SMALL)
    other = tradeoff(
        pd.DataFrame(X),
        pd.Series(y).map({0: "a", 1: "b"}),
        phase1_sizes=(10, 3),
        panel_sizes=range(10, 0, -8),
        repeats=6,
    )
    np.testing.assert_array_equal(other.sensitivity, plain.sensitivity[::-1, ::-1])
    assert other.frontier().genes_needed == plain.frontier().genes_needed
    assert other.record.digest == plain.record.digest


@pytest.mark.parametrize("classifier", [LogisticRegression(), KNeighborsClassifier(3)])
def test_another_classifier_gets_the_same_draws(planted, classifier):
    X, y = planted(11, 11, shift=2.5)
    grid = SMALL | {"repeats": 2}
    other = tradeoff(X, y, classifier=classifier, **grid)
    np.testing.assert_array_equal(other.panels, tradeoff(X, y, **grid).panels)
    assert other.accuracy[1, 1].min() > 0.9
    assert other.auc[1, 1].min() > 0.9


def test_measures_are_scikit_learns_with_each_patient_counted_once():
    rng = np.random.default_rng(0)
    y, patient = np.repeat([0, 1], [20, 13]), np.sort(rng.integers(0, 25, 33))
    patients = Patients(y, np.unique(patient, return_inverse=True)[1])
    scores = (rng.normal(size=33) + y).round().astype(np.float32)
    weights = 1 / pd.Series(y).groupby([y, patient]).transform("size")
    expected = [
        recall_score(y, scores > 0, sample_weight=weights),
        recall_score(y, scores > 0, pos_label=0, sample_weight=weights),
        roc_auc_score(y, scores, sample_weight=weights),
    ]
    assert measure(scores, patients) == pytest.approx(expected)


def test_overlap_is_the_mean_share_in_common(planted):
    result = tradeoff(*planted(), **SMALL)
    shares = [len(set(a) & set(b)) / 10 for a, b in combinations(result.panels[1], 2)]
    assert result.overlap[1, 1] == pytest.approx(np.mean(shares))


@pytest.mark.filterwarnings("error")
def test_progress_rises_to_one_and_can_cancel(planted):
    shares = []
    tradeoff(*planted(), progress=shares.append, **SMALL)
    assert shares == sorted(shares)
    assert shares[-1] == 1

    def cancel(_):
        raise CancelledError

    with pytest.raises(CancelledError):
        tradeoff(*planted(), repeats=100_000, progress=cancel)


def test_a_large_cohort_gets_enough_folds_for_the_sizes_asked(planted):
    X, y = planted(70, 70, genes=20)
    assert tradeoff(X, y, repeats=1).record.n_folds == 20
    assert tradeoff(X, y, repeats=1, phase1_sizes=[69]).record.n_folds == 70


def test_the_papers_protocol_leaves_one_out_unless_the_cohort_is_large(planted):
    quick = SMALL | {"protocol": "paper", "repeats": 2}
    assert tradeoff(*planted(70, 70, genes=20), **quick).record.n_folds == 140
    gaps = []
    for seed in range(6):  # one cohort's figure hangs on which two of ten equal markers lead
        large = planted(130, 130, genes=20, seed=seed)
        in_folds, one_out = tradeoff(*large, **quick), tradeoff(*large, n_folds=260, **quick)
        assert (in_folds.record.n_folds, one_out.record.n_folds) == (20, 260)
        gaps.append(np.abs(in_folds.reference - one_out.reference))
    assert (np.mean(gaps, axis=0) < [0.03, 0.02]).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"phase1_sizes": [15]}, "at most 14, not 15"),
        ({"phase1_sizes": [1]}, "at least 2"),
        ({"phase1_sizes": []}, "whole numbers"),
        ({"panel_sizes": [2.5]}, "whole numbers"),
        ({"panel_sizes": [301]}, "at most 300"),
        ({"panel_sizes": [1], "forced": [4, 5]}, "forced in"),
        ({"repeats": 0}, "at least 1"),
        ({"statistic": "z"}, "t or wilcoxon"),
        ({"protocol": "mine"}, "study or paper"),
        ({"y": np.zeros(30)}, "two classes"),
        ({"y": np.arange(30) < 3}, "Too few patients"),
        ({"y": [None, 1] * 15}, "needs one label"),
        ({"groups": [1, 2]}, "2 groups"),
        ({"X": np.full((30, 5), np.nan)}, "missing or infinite"),
        ({"X": np.zeros((5, 30))}, "samples x genes"),
    ],
)
def test_refusals_name_the_cause(planted, change, message):
    X, y = planted()
    with pytest.raises(DesignError, match=message):
        tradeoff(**{"X": X, "y": y} | change)


def test_a_pipeline_gets_the_class_weights(planted):
    X, y = planted(30, 8, shift=0.8)
    bare, piped = (
        tradeoff(X, y, classifier=classifier, phase1_sizes=[5], panel_sizes=[5], repeats=1)
        for classifier in (SVC(), make_pipeline("passthrough", make_pipeline(SVC())))
    )
    assert bare.sensitivity.item() > 0
    np.testing.assert_array_equal([piped.sensitivity, piped.auc], [bare.sensitivity, bare.auc])
