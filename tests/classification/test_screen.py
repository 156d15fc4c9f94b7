"""Samples that a model cannot judge get no call, and its own kind of patient gets one."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from panelplan.classification import (
    NO_CALL,
    ClassifierSettings,
    classify_new,
    fit_classification,
    load_model,
    lock_classification,
    lock_study,
    read_like,
    train_final,
)
from panelplan.classification.screen import FILE_SHIFTED, OTHER_TISSUE, SLIPPED
from panelplan.dataset import prepare
from panelplan.dataset.example import EXAMPLE_CLASSES
from panelplan.preprocessing import Recipe
from tests.classification.planted import N_GENES, as_file, assayed, cohort_of, planned, simulate

SCALES = {
    "log": lambda values: values,
    "linear": lambda values: 2**values,
    "counts": lambda values: (2**values).round(),
}


def calls_for(model, values):
    return model.predict(
        cohort_of(values, pd.Series("", values.index), model.preprocessor.steps.scale)
    )


def slipped(values):
    return values.shift(1, axis=1)


def shuffled(values):
    mixed = np.random.default_rng(0).permuted(values.to_numpy(), axis=1)
    return pd.DataFrame(mixed, values.index, values.columns)


def assert_judges(model, values):
    own, *spoilt = (
        np.mean(calls_for(model, table).call == NO_CALL)
        for table in (values, slipped(values), shuffled(values))
    )
    assert (own <= 0.05, min(spoilt) >= 0.95) == (True, True), (own, spoilt)


@pytest.mark.parametrize(
    ("scale", "normalisation", "classifier"),
    [("log", "none", "svm"), ("linear", "quantile", "ebc"), ("counts", "loading", "svm")],
)
def test_a_small_pilots_model_knows_its_own_patients(scale, normalisation, classifier):
    values, labels = simulate(11, seed=40, effect=2.5)
    dataset = prepare(cohort_of(SCALES[scale](values), labels, scale), recipe=Recipe(normalisation))
    model = load_model(lock_study(planned(dataset, classifier=classifier)).to_json())
    assert_judges(model, SCALES[scale](simulate(50, seed=41, effect=2.5)[0]))


def test_real_patients_are_told_from_spoilt_ones_by_the_panel_alone(example):
    is_training = np.arange(len(example.values)) % 2 == 0
    training = replace(
        example, values=example.values[is_training], samples=example.samples[is_training]
    )
    model = lock_study(planned(prepare(training, classes=EXAMPLE_CLASSES), genes=20))
    new = example.values[~is_training & (example.labels != "")]
    assert_judges(model, new)
    assert_judges(model, new[list(model.genes)])


def test_centred_genes_are_known_by_their_correlations():
    def ratios(per_class, seed):
        values, labels = simulate(per_class, seed=seed, effect=2.5)
        pathways = np.random.default_rng(seed).normal(size=(len(values), 4))
        values += pathways @ np.random.default_rng(0).normal(0, 0.2, (4, N_GENES))
        return (values - values.mean()) / values.std(), labels

    assert_judges(lock_study(planned(prepare(cohort_of(*ratios(12, 42))))), ratios(50, 43)[0])


def test_spoilt_samples_have_a_reason_and_no_probability_and_spare_the_others():
    values, labels = simulate(10, seed=44, effect=3)
    labels.iloc[:6] = "other"
    values.iloc[:6, 20:30] += 1.5
    result = fit_classification(
        prepare(cohort_of(values, labels)), ClassifierSettings(16, paper=True)
    )
    model, (sound, labels) = lock_classification(result), simulate(4, seed=45, effect=3)
    mixed = sound.copy()
    mixed.iloc[0], mixed.iloc[1] = slipped(sound).iloc[0], shuffled(sound).iloc[1]
    mixed.iloc[2], mixed.iloc[3, :200] = 2 ** sound.iloc[2], np.nan
    cohort = read_like(model.preprocessor, as_file(mixed))
    expected = calls_for(model, sound).set_index("sample").iloc[4:]

    for table in (model.predict(cohort), classify_new(result, cohort).table()):
        table = table.set_index("sample").loc[sound.index]
        assert table.call.tolist() == [NO_CALL] * 4 + labels[4:].tolist()
        assert (table.reason != "").tolist() == [True] * 4 + [False] * 4
        assert table[:4].filter(regex="p_|confidence").isna().all(axis=None)
        np.testing.assert_allclose(table.p_tumour[4:], expected.p_tumour)


def test_many_controls_that_are_alike_do_not_set_the_limits_for_a_few_varied_cases():
    def drawn(controls, cases, seed):
        values, labels = simulate(max(controls, cases), seed=seed, effect=3)
        is_case = (labels == "tumour").to_numpy()
        values[is_case] += np.random.default_rng(seed).normal(0, 1, (is_case.sum(), N_GENES))
        kept = labels.groupby(labels).cumcount() < np.where(is_case, cases, controls)
        return values[kept], labels[kept]

    model = lock_study(planned(prepare(cohort_of(*drawn(72, 12, seed=0)))))
    assert np.mean(calls_for(model, drawn(0, 100, seed=50)[0]).call == NO_CALL) <= 0.05


def test_a_patient_without_any_value_keeps_a_row(study):
    model, values = lock_study(study), simulate(2, seed=49)[0]
    values.iloc[1] = np.nan
    calls = model.predict(read_like(model.preprocessor, as_file(values)))
    assert calls["sample"][calls.call == NO_CALL].tolist() == ["A001"]


def test_ids_that_slip_onto_related_genes_are_still_noticed():
    def clustered(per_class, seed):
        values, labels = simulate(per_class, seed=seed, effect=3)
        return values.T.rolling(8, min_periods=1).mean().T, labels

    model = lock_study(planned(prepare(cohort_of(*clustered(15, 46)))))
    assert set(calls_for(model, slipped(clustered(10, 47)[0])).reason) == {SLIPPED}


def test_another_tissue_gets_no_call(study):
    values = simulate(10, seed=48)[0]
    values.iloc[:, 100:115] += 1.5  # genes of that tissue; the panel's are as in any patient
    assert (calls_for(lock_study(study), values).reason == OTHER_TISSUE).mean() >= 0.95


@pytest.mark.parametrize("genes", [5, 20])
def test_a_shifted_panel_turns_no_control_into_a_case(example, genes):
    study = planned(prepare(example, classes=EXAMPLE_CLASSES), genes=genes)
    model, patients = lock_study(study), example.values[example.labels != ""]
    markers = patients[list(model.genes)]
    assert (calls_for(model, markers).call == NO_CALL).mean() <= 0.05
    for shift in (1, -1):
        assert (calls_for(model, markers + shift).call == NO_CALL).all()
    # With the panel's reference genes, each sample shows its own shift.
    panel = patients[[*model.genes, *study.panel.references.gene]]
    calls = calls_for(model, pd.concat([panel, (panel + 1).add_suffix("+", axis=0)]))
    assert (calls.call[:79] == NO_CALL).mean() <= 0.05
    assert (calls.call[79:] == NO_CALL).all()
    assert FILE_SHIFTED not in set(calls.reason)


@pytest.fixture(scope="module", params=["svm", "ebc"])
def qpcr(request, pilot):
    """A study of four markers, and Phase-2 patients' Ct."""
    study = planned(prepare(pilot), genes=4, classifier=request.param)
    values, labels = simulate(60, seed=50, effect=2.5, prefix="B")
    return study, assayed(study, values), labels


def test_one_failed_marker_flips_no_clear_patient(qpcr, pilot):
    study, table, labels = qpcr
    training = table[:60].copy()
    training.iloc[0, 0] = 40  # one empty well in training does not make that a finding
    model = train_final(study, cohort_of(training, labels[:60], "ct")).model
    assert_judges(model, table[60:])
    sound = calls_for(model, table[60:]).query("confidence >= 0.8")
    clear = table.loc[sound["sample"]]
    for marker in model.genes[:2]:
        # Two standard deviations past either end of the range, where the kernel fades.
        normalised = model.preprocessor.transform(cohort_of(clear, labels[clear.index], "ct"))[
            marker
        ]
        ends = normalised.min() - 2 * normalised.std(), normalised.max() + 2 * normalised.std()
        for value in (40, np.nan, 12, *(clear[marker] + normalised - end for end in ends)):
            calls = calls_for(model, clear.assign(**{marker: value}))
            is_same = calls.call == sound.call.array
            assert (is_same | (calls.call == NO_CALL)).all()
            assert is_same.mean() > 0.4 or not np.isscalar(value)


def test_a_marker_that_is_often_undetected_is_evidence(qpcr, pilot):
    study, table, labels = qpcr
    marker = table.columns[0]
    table = table.assign(**{marker: table[marker].where(labels == "tumour", 40)})
    model = train_final(study, cohort_of(table[:60], labels[:60], "ct")).model
    calls = calls_for(model, table[60:])
    assert np.mean(calls.call == labels[60:].array) >= 0.95
    assert not calls.genes_missing.any()


def test_the_phase2_figures_follow_the_same_rule(qpcr, pilot):
    study, table, labels = qpcr
    table, labels = table[:60].copy(), labels[:60]
    for row in range(12):
        table.iloc[row, row // 3] = 40
    table.iloc[12, :3] = np.nan
    tested = train_final(study, cohort_of(table, labels, "ct")).tested
    called = tested.calls[tested.calls.call != NO_CALL]
    assert (called.call == called.true_class).iloc[:12].all()
    assert tested.calls.call[12] == NO_CALL
    assert len(called) == 60 - tested.no_calls
    right = (called.call == called.true_class).groupby(called.true_class).mean()
    assert (tested.specificity, tested.sensitivity) == pytest.approx(right.tolist(), abs=0.005)


@pytest.mark.parametrize("classifier", ["svm", "ebc"])
def test_a_model_of_version_1_checks_what_its_numbers_allow(classifier):
    folder = Path(__file__).parent / "version1"
    model = load_model((folder / f"{classifier}.json").read_bytes())
    values = pd.read_csv(folder / f"{classifier}.csv", index_col=0).T
    sound = calls_for(model, values).query("confidence > 0.8")
    assert (calls_for(model, slipped(values)).call == NO_CALL).all()
    for marker in model.genes:
        calls = calls_for(model, values.assign(**{marker: 40})).call[sound.index]
        assert len(calls) >= 2 and ((calls == sound.call) | (calls == NO_CALL)).all()
