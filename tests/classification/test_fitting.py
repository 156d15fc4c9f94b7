from concurrent.futures import CancelledError
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, roc_auc_score

from ebc_core import EmpiricalBayesClassifier
from empd_core import tradeoff
from panelplan.classification import (
    ClassifierSettings,
    classify_new,
    explain,
    fit_classification,
    summary,
    tables,
    validated_calls,
)
from panelplan.classification.fitting import curve_counts
from panelplan.dataset import prepare
from panelplan.errors import InputError
from panelplan.settings import GeneRules, Method
from panelplan.study.evaluation import evaluate

NAMES = np.array(["control", "tumour A", "tumour B"])


@pytest.fixture(scope="module")
def result(planted, as_cohort):
    X, y = planted((8, 6), 1.2)
    return fit_classification(prepare(as_cohort(X, NAMES[y])), ClassifierSettings(32))


@pytest.fixture(scope="module")
def new(planted, as_cohort):
    X, y = planted((5, 5), 1.2, draw=1)
    return as_cohort(X, NAMES[y], prefix="N")


def test_a_new_call_depends_on_neither_companions_nor_gene_order(result, new):
    together = classify_new(result, new)
    alone = replace(new, values=new.values.iloc[[7], ::-1], samples=new.samples.iloc[[7]])
    assert together.table()["most_probable"].tolist() == new.labels.tolist()
    assert classify_new(result, alone).posteriors[0] == pytest.approx(together.posteriors[7])


def test_missing_genes_and_another_scale_are_refused(result, new):
    needed = tables.gene_table(result)["gene"][0]
    with pytest.raises(InputError, match=needed):
        classify_new(result, replace(new, values=new.values.drop(columns=needed)))
    with pytest.raises(InputError, match="scale"):
        classify_new(result, replace(new, values=2**new.values, scale="linear"))


def test_a_call_under_the_confidence_is_uncertain(result):
    calls = validated_calls(result)
    middle = np.median(calls.posteriors.max(axis=1))
    assert (calls.table(middle)["call"] == "uncertain").sum() == 7
    assert "7 of 14 samples" in summary.certainty(calls.table(middle), middle)


def test_a_call_that_only_the_prevalence_favours_is_uncertain(result):
    calls = validated_calls(result.at_priors(replace(result.settings, prevalence=1e-4)))
    table = calls.table()
    assert table["call"].tolist() == ["control"] * 8 + ["uncertain"] * 6
    assert "Uncertain: 6, including 6 whose confidence" in summary.certainty(table, 0.8)


def test_tables_agree_with_scikit_learn(result):
    run, roc = result.validation, tables.roc_table(result)
    confusion = tables.confusion_table(result).drop(columns="true_class")
    assert (confusion.to_numpy() == confusion_matrix(run.truth, run.calls)).all()
    area = np.trapezoid(roc["sensitivity"], roc["false_positive_rate"])
    assert area == pytest.approx(roc_auc_score(run.truth, run.posteriors[:, 1]))
    bins = tables.reliability_table(result).query("posteriors == 'calibrated'")
    assert bins["observed"] @ bins["count"] == pytest.approx(6)
    assert result.doubt is None


@pytest.mark.parametrize(
    ("priors", "words"),
    [({"prevalence": 0.025}, "prevalence of 2.5% tumour A"), ({"equal_priors": True}, "equally")],
)
def test_other_priors_give_what_a_new_fit_would(result, new, priors, words):
    settings = replace(result.settings, **priors)
    moved, fitted = result.at_priors(settings), fit_classification(result.dataset, settings)
    for calls in (validated_calls, lambda each: classify_new(each, new)):
        assert calls(moved).posteriors == pytest.approx(calls(fitted).posteriors)
        assert calls(moved).raw_posteriors == pytest.approx(calls(fitted).raw_posteriors)
    assert summary.verdict(moved) == summary.verdict(fitted)
    assert words in summary.verdict(moved)
    assert "57% control, 43% tumour A" in summary.verdict(result)


def test_the_planted_genes_drive_a_call(result, new):
    for calls, sample in ((validated_calls(result), "S13"), (classify_new(result, new), "N09")):
        why = explain(result, calls, sample)
        assert why.call == "tumour A"
        is_planted, evidence = why.genes["gene"] < "G020", why.genes["evidence"]
        assert is_planted[:2].all() and evidence[is_planted].sum() > 0.8 * evidence.sum()
        assert why.groups["evidence"].sum() > 0


@pytest.mark.parametrize("statistic", ["t", "wilcoxon", "moderated"])
def test_a_panel_is_chosen_again_in_each_fold(planted, as_cohort, statistic):
    X, y = planted((10, 10), 0, genes=900)
    data = prepare(as_cohort(X, NAMES[y]))
    rules = GeneRules(forced=("G001", "G002", "G003"), excluded=data.genes[500:600])
    result = fit_classification(data, ClassifierSettings(15, statistic, rules))
    plan = evaluate(data, Method(statistic, panel_sizes=(15,), repeats=1, genes=rules))
    panel = plan.candidates.columns[plan.ranking[:15]]
    assert result.classifier.genes_.tolist() == panel.tolist()
    assert result.biased[15].errors <= 1
    assert result.validation.errors >= 6
    assert result.doubt


def test_the_smallest_study_works_on_a_panel(planted, as_cohort):
    X, y = planted((3, 3), 4, genes=6)
    result = fit_classification(prepare(as_cohort(X, NAMES[y])), ClassifierSettings(2, "t"))
    assert list(result.honest)[:3] == [1, 2, 4]
    assert np.isfinite(result.validation.log_loss)


def test_matched_controls_reveal_what_patients_differences_hide(planted, as_cohort):
    def study(draw):
        X, y = planted((8, 8), 1.5, genes=60, draw=draw)
        person = np.random.default_rng(draw).normal(0, 8, X.shape)
        labels = [*NAMES[y + 1], *["control"] * 16]
        values = np.vstack([X + person, X.mean(axis=0) + person])
        return as_cohort(values, labels, patients=np.tile(range(16), 2))

    settings = ClassifierSettings(16, matched_control="control")
    result = fit_classification(prepare(study(0)), settings)
    assert result.classes == ("tumour A", "tumour B")
    assert result.validation.errors == 0
    new = study(1)
    assert classify_new(result, new).table()["most_probable"].tolist() == new.labels[:16].tolist()
    with pytest.raises(InputError, match="No matched control was found for S15"):
        classify_new(result, replace(new, values=new.values[:-1], samples=new.samples[:-1]))


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"prevalence": 20}, "between 0 and 1"),
        ({"statistic": "F"}, "no statistic"),
        ({"group_on": "blood"}, "no class to group on"),
        ({"matched_control": "control"}, "only one class is left"),
    ],
)
def test_bad_settings_are_refused(result, setting, message):
    with pytest.raises(InputError, match=message):
        fit_classification(result.dataset, ClassifierSettings(**setting))


def test_progress_rises_and_cancels(result):
    seen = []

    def progress(share):
        seen.append(share)
        if share > 0.2:
            raise CancelledError

    with pytest.raises(CancelledError):
        fit_classification(result.dataset, progress=progress)
    assert seen == sorted(seen)
    assert seen[-1] < 0.25


@pytest.mark.parametrize(
    ("genes", "counts"),
    [(3000, [32, 64, 128, 256, 512, 1024, 2048]), (100, [2, 4, 8, 16, 32, 64, 100])],
)
def test_the_curve_has_the_papers_gene_counts_where_it_can(planted, as_cohort, genes, counts):
    X, y = planted((3, 3), 1, genes=genes)
    assert curve_counts(ClassifierSettings(), prepare(as_cohort(X, NAMES[y]))) == counts


def test_it_serves_as_the_trade_offs_classifier(planted):
    phase_two = EmpiricalBayesClassifier(calibrate=False, priors="equal")
    sizes = {"phase1_sizes": [6], "panel_sizes": [1, 10], "repeats": 2}
    run = tradeoff(*planted((10, 8), 2), **sizes, classifier=phase_two, standardise=False)
    assert run.accuracy[0, 1].min() > 0.9


@pytest.mark.parametrize(("effect", "has_signal"), [(0, False), (0.6, True)])
def test_one_test_decides_on_signal_here_and_for_the_trade_off(
    planted, as_cohort, effect, has_signal
):
    X, y = planted((10, 10), effect)
    data = prepare(as_cohort(X, NAMES[y]))
    method = Method(panel_sizes=(5,), repeats=1, seed=3, genes=GeneRules(excluded=("G000",)))
    result = fit_classification(data, ClassifierSettings(8), method=method)
    assert result.p_value == evaluate(data, method).signal.p_value
    assert result.has_signal is has_signal
    assert ("may not differ" in (result.doubt or "")) is not has_signal
