import json
import re
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ebc_core import EmpiricalBayesClassifier
from empd_core import Binary
from empd_core.threshold import OperatingPoint
from panelplan.classification import (
    NO_CALL,
    ClassifierSettings,
    classify_new,
    fit_classification,
    load_model,
    lock_classification,
    lock_study,
    read_like,
    summary,
    train_final,
)
from panelplan.classification.locking import choose_panel, hold_out
from panelplan.dataset import prepare
from panelplan.errors import InputError
from panelplan.learners import LEARNERS
from panelplan.preprocessing import Recipe
from tests.classification.planted import as_file, cohort_of, for_use, planned, simulate

HERE = Path(__file__).parent
PEERS = {
    "svm": make_pipeline(StandardScaler(), SVC(C=1, gamma=1 / 8, class_weight="balanced")),
    "ebc": EmpiricalBayesClassifier(calibrate=False, priors=(0.5, 0.5)),
}


def calls_for(model, values, **layout):
    return model.predict(read_like(model.preprocessor, as_file(values, **layout)))


@pytest.mark.parametrize("classifier", PEERS)
@pytest.mark.parametrize("effect", [0.8, 1.5])
def test_the_saved_model_cuts_the_planned_classifiers_scores_at_its_threshold(classifier, effect):
    values, labels = simulate(30, seed=1, effect=effect)
    kept = (labels == "normal") | (np.arange(60) < 30)
    study = planned(prepare(cohort_of(values[kept], labels[kept])), classifier=classifier)
    model, new = lock_study(study), cohort_of(*simulate(100, seed=2, effect=effect))
    genes = study.panel.markers.gene.tolist()
    peer = PEERS[classifier].fit(values.loc[kept, genes], labels[kept])

    assert list(model.genes) == genes
    calls = model.predict(new).call
    assert (calls == NO_CALL).mean() <= 0.05
    if classifier == "svm":
        is_case = peer.decision_function(new.values[genes]) > model.threshold
    else:
        is_case = peer.predict_proba(new.values[genes])[:, 1] > expit(model.threshold)
    assert ((calls == NO_CALL) | (calls == np.where(is_case, "tumour", "normal"))).all()
    assert load_model(model.to_json()).predict(new).equals(model.predict(new))


@pytest.mark.parametrize("classifier", PEERS)
def test_genes_chosen_from_noise_earn_no_confidence_and_no_model(classifier):
    noise = cohort_of(*simulate(20, seed=3, effect=0))
    by_hand = planned(prepare(noise), classifier=classifier)
    assert hold_out(by_hand, 8).calibration.trust < 0.2
    with pytest.raises(InputError, match="no evidence of signal"):
        lock_study(by_hand)
    with pytest.raises(InputError, match="no evidence of signal"):
        train_final(by_hand, noise)


def test_thresholds_hold_on_new_patients_with_6_cases_and_34_controls(study):
    """Other patients take the study's place, since planning each draw would be slow."""
    new, truth = simulate(300, seed=50)
    new, is_case, rates = new.to_numpy(), (truth == "tumour").to_numpy(), []
    rows = (np.arange(68) % 2 == 0) | (np.arange(68) < 12)
    y = np.arange(68)[rows] % 2
    for seed in range(30):
        X = simulate(34, seed=100 + seed)[0].to_numpy()[rows]
        drawn = replace(study, dataset=replace(study.dataset, X=X, endpoint=Binary(y)))
        genes = choose_panel(study.evaluation.candidates, "moderated", X, y, 8)
        scores = LEARNERS["linear"].fit(X[:, genes], y).scores(new[:, genes])[:, 1]
        cuts = map(hold_out(drawn, 8).threshold, (None, OperatingPoint("sensitivity", 0.9)))
        rates.append([((scores > c)[is_case].mean(), (scores <= c)[~is_case].mean()) for c in cuts])
    balanced, rule_out = np.mean(rates, axis=0)
    assert abs(balanced[0] - balanced[1]) < 0.06 and balanced.min() > 0.85
    assert 0.87 < rule_out[0] < 0.96


def test_calls_follow_the_threshold_and_probabilities_the_prevalence(study):
    new = cohort_of(*simulate(100, seed=51, effect=0.8))
    new.values.iloc[::3, new.values.columns.get_loc(study.panel.markers.gene.iloc[0])] = np.nan
    even, rare = (lock_study(for_use(study, share, sensitivity=0.98)) for share in (0.5, 0.01))
    usual, calls = even.predict(new), rare.predict(new)
    assert calls.call.equals(usual.call) and calls.reason.str.contains("hangs").any()
    assert (logit(calls.p_tumour) - logit(usual.p_tumour)).dropna().tolist() == pytest.approx(
        [logit(0.01)] * calls.p_tumour.count()
    )
    cases = calls[calls.call == "tumour"]
    assert cases.confidence.equals(cases.p_tumour) and cases.confidence.min() < 0.1
    assert "98% sensitivity" in summary.describe_model(rare)
    assert "tumour is not ruled out" in summary.describe_model(rare)


def test_probabilities_hold_for_new_patients():
    model = lock_study(planned(prepare(cohort_of(*simulate(40, seed=5, effect=0.9)))))
    values, labels = simulate(500, seed=6, effect=0.9)
    calls = (
        model.predict(cohort_of(values, labels)).assign(truth=labels.array).query("reason == ''")
    )
    assert len(calls) >= 950
    assert calls.confidence.mean() == pytest.approx(np.mean(calls.call == calls.truth), abs=0.07)
    assert log_loss(calls.truth, calls.p_tumour) < 0.45


@pytest.mark.parametrize(
    ("scale", "normalisation"),
    [("log", "none"), ("log", "loading"), ("linear", "quantile"), ("counts", "loading")],
)
def test_a_sample_is_called_alike_alone_and_in_any_order(scale, normalisation):
    def measured(seed, per_class):
        values, labels = simulate(per_class, seed=seed)
        return {"log": values, "linear": 2**values, "counts": (2**values).round()}[scale], labels

    dataset = prepare(cohort_of(*measured(0, 15), scale), recipe=Recipe(normalisation))
    model = load_model(lock_study(planned(dataset)).to_json())
    values, labels = measured(7, 4)
    cohort = cohort_of(values, labels, scale)
    together = model.predict(cohort)

    whole = dataset.preprocessor.transform(cohort, model.genes)
    pd.testing.assert_frame_equal(model.preprocessor.transform(cohort), whole)
    backwards = calls_for(model, values.iloc[::-1, ::-1])
    assert backwards.p_tumour[::-1].tolist() == pytest.approx(together.p_tumour.tolist())
    for in_rows in (True, False):
        alone = calls_for(model, values.iloc[[3]], genes_in_rows=in_rows)
        assert alone.p_tumour[0] == pytest.approx(together.p_tumour[3])


@pytest.mark.parametrize("genes_in_rows", [True, False])
def test_one_sample_with_only_the_panel(example, example_model, genes_in_rows):
    alone = example.values.iloc[[5]][list(example_model.genes)]
    calls = calls_for(example_model, alone, genes_in_rows=genes_in_rows)
    assert calls.confidence[0] == pytest.approx(example_model.predict(example).confidence[5])


def test_batch_offsets_survive_saving():
    values, labels = simulate(20, seed=12)
    values.iloc[:20] += np.random.default_rng(0).normal(0, 0.5, values.shape[1])
    cohort = cohort_of(values, labels)
    cohort = replace(cohort, samples=cohort.samples.assign(run=np.repeat(["a", "b"], 20)))
    study = planned(prepare(cohort, recipe=Recipe(batch="run")))
    saved = load_model(lock_study(study).to_json()).preprocessor
    np.testing.assert_allclose(
        saved.transform(cohort), study.dataset.X[:, study.panel.markers.index]
    )


def test_the_models_scale_settles_a_guess_that_one_sample_cannot(study):
    model, values = lock_study(study), simulate(1, seed=8)[0].iloc[:1]
    rounded = values[list(model.genes)].round()  # read as counts, without the model
    assert calls_for(model, rounded).call.tolist() == ["normal"]


CHANGES = {
    "unlogged": lambda values: 2**values,
    "log10": lambda values: values * np.log10(2),
    "natural log": lambda values: values * np.log(2),
    "raised": lambda values: values + 3,
    "lowered": lambda values: values - 3,
    "standardised": lambda values: (values - values.mean()) / values.std(),
    "centred": lambda values: values - values.mean(),
    "Ct": lambda values: 35 - values,
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("only_panel", [True, False])
def test_another_scale_is_never_called(example, example_model, change, only_panel):
    genes = example_model.genes if only_panel else example_model.preprocessor.inputs
    changed = CHANGES[change](example.values[list(genes)])
    for samples in (changed.iloc[:1], changed.iloc[:20]):
        if change == "unlogged":  # which the file is read as
            with pytest.raises(InputError, match="scale"):
                calls_for(example_model, samples)
        else:
            assert calls_for(example_model, samples).reason.str.contains("scale").all()


def test_log_ratios_to_another_base_get_no_call():
    values, labels = simulate(20, seed=11)
    ratios = values - values.mean()
    model = lock_study(planned(prepare(cohort_of(ratios[:30], labels[:30]))))
    assert (calls_for(model, ratios[30:]).call != NO_CALL).all()
    assert calls_for(model, ratios[30:] * np.log10(2)).reason.str.contains("narrower").all()


def test_skewed_genes_are_no_shift():
    def skewed(seed):
        values, labels = simulate(20, seed=seed)
        values.iloc[:, 16:] += np.random.default_rng(seed).gamma(0.5, 1.5, (40, 284))
        return cohort_of(values, labels)

    model, new = lock_study(planned(prepare(skewed(13)))), skewed(14)
    assert not model.predict(new).reason.str.contains("shifted").any()
    assert (model.predict(replace(new, values=new.values + 1.5)).call == NO_CALL).all()


def test_a_missing_gene_is_refused_and_a_missing_value_is_named(example, example_model):
    gene, values = example_model.genes[2], example.values.iloc[:3, :].copy()
    with pytest.raises(InputError, match=f"lack 1 of the 20 genes needed: {gene}"):
        calls_for(example_model, values.drop(columns=gene))
    values.loc[values.index[1], gene] = np.nan
    calls = calls_for(example_model, values)
    assert calls.genes_missing.tolist() == [0, 1, 0]
    assert values.index[1] in summary.call_cautions(calls)[0]


def test_the_file_is_small_and_names_no_sample(example, example_model):
    text = example_model.to_json().decode()
    assert len(text) < 60_000
    assert not any(sample in text for sample in example.values.index)
    assert "NaN" not in text


def test_a_linear_model_holds_no_patients_value(study):
    model, X = lock_study(study), study.dataset.X
    numbers = np.array(re.findall(r"\d+\.\d+", model.to_json().decode()), float)
    assert not np.isin(numbers, X).any()
    watched = X[:, pd.Index(study.dataset.genes).get_indexer(model.preprocessor.inputs)]
    assert np.mean(model.preprocessor.training.high - watched.max(axis=0) > 0.002) > 0.8


def test_damaged_edited_and_newer_files_are_refused(example_model):
    data = example_model.to_json()
    fields = json.loads(data)
    cases = {
        data[:-40]: "damaged or cut short",
        b"\xff\xfe\x00": "not a PanelPlan model",
        b"[1]": "not a PanelPlan model",
        json.dumps(fields | {"threshold": 0.4}).encode(): "edited",
        json.dumps(fields | {"format_version": 4}).encode(): "newer PanelPlan",
    }
    for content, message in cases.items():
        with pytest.raises(InputError, match=message):
            load_model(content)
    resaved = json.dumps(fields, indent=4, sort_keys=True).replace("\n", "\r\n").encode("utf-8-sig")
    assert load_model(resaved).genes == example_model.genes


@pytest.mark.parametrize(
    ("version", "classifier"),
    [*product(["version1", "version2", "version3"], PEERS), ("version3", "linear")],
)
def test_files_of_every_version_still_give_their_calls(version, classifier):
    model = load_model((HERE / version / f"{classifier}.json").read_bytes())
    calls = model.predict(read_like(model.preprocessor, HERE / version / f"{classifier}.csv"))
    expected = pd.read_csv(HERE / version / f"{classifier}_calls.csv")
    assert load_model(model.to_json()).to_json() == model.to_json()
    pd.testing.assert_frame_equal(calls[expected.columns], expected, check_dtype=False)


def test_every_field_is_documented(pilot):
    manual = (HERE.parents[1] / "docs" / "stored-files.md").read_text("utf-8")

    def names(fields):
        for name, value in fields.items():
            yield name
            if isinstance(value, dict) and name != "versions":
                yield from names(value)

    for classifier in LEARNERS:
        model = lock_study(for_use(planned(prepare(pilot), classifier=classifier), sensitivity=0.9))
        assert [
            name for name in names(json.loads(model.to_json())) if f"`{name}`" not in manual
        ] == []


def test_a_classifier_of_three_classes_keeps_its_posteriors():
    values, labels = simulate(15, seed=9)
    labels.iloc[:8] = "other"
    values.iloc[:8, 20:30] += 1
    result = fit_classification(prepare(cohort_of(values, labels)), ClassifierSettings(n_genes=8))
    new = cohort_of(*simulate(5, seed=10))
    calls = load_model(lock_classification(result).to_json()).predict(new)
    expected = classify_new(result, new)
    np.testing.assert_allclose(calls.filter(regex="^p_"), expected.posteriors)
    assert calls.call.tolist() == expected.table().most_probable.tolist()
