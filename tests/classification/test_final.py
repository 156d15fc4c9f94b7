from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from panelplan.advice import advise
from panelplan.classification import final as phase2
from panelplan.classification import load_model, read_like, train_final
from panelplan.dataset import prepare
from panelplan.errors import InputError
from panelplan.readers import read_cohort
from panelplan.settings import Goal
from tests.classification.planted import (
    SYMBOLS,
    as_file,
    assayed,
    cohort_of,
    for_use,
    planned,
    simulate,
)


@pytest.fixture(scope="module")
def patients():
    return simulate(40, seed=20, prefix="B")


@pytest.mark.parametrize("scale", ["ct", "counts"])
def test_reference_genes_remove_the_loading(study, pilot, patients, scale):
    values, labels = patients
    final = train_final(study, cohort_of(assayed(study, values, scale=scale), labels, scale))
    assert set(final.model.genes) == set(study.panel.markers.symbol)
    assert set(final.model.preprocessor.recipe.references) == set(study.panel.references.symbol)
    assert final.tested.patients == (40, 40)
    assert final.tested.accuracy > 0.9  # the best possible is 98%
    assert final.model.training.cautions == ()

    model = load_model(final.model.to_json())
    values, labels = simulate(50, seed=21)
    new = assayed(study, values, scale=scale)
    calls = model.predict(read_like(model.preprocessor, as_file(new)))
    assert np.mean(calls.call == labels.array) > 0.9
    alone = model.predict(read_like(model.preprocessor, as_file(new.iloc[[7]])))
    assert alone.p_tumour[0] == pytest.approx(calls.p_tumour[7])
    with pytest.raises(InputError, match="scale"):
        model.predict(read_like(model.preprocessor, as_file(values.rename(columns=SYMBOLS))))


@pytest.mark.parametrize(
    ("effect", "per_class", "met", "words"),
    [(3, 60, True, "was met"), (0.3, 40, False, "was not met"), (3, 4, None, "looks met")],
)
def test_the_verdict_follows_the_interval(study, pilot, effect, per_class, met, words):
    values, labels = simulate(per_class, seed=22, effect=effect, prefix="B")
    final = train_final(study, cohort_of(assayed(study, values), labels, "ct"))
    assert final.plan_met is met
    assert final.verdict.startswith(f"The plan {words}")


def test_the_interval_combines_wilsons_and_covers_the_truth():
    wilson = binomtest(16, 20).proportion_ci(method="wilson")
    expected = 0.8 + (np.array(wilson) - 0.8) / np.sqrt(2)
    assert phase2.Tested((20, 20), 0.8, 0.8, 0.9, None).interval == pytest.approx(expected)
    rates = np.random.default_rng(0).binomial([15, 30], [0.9, 0.7], (2000, 2)) / [15, 30]
    low, high = np.transpose([phase2.Tested((30, 15), *rate, 0.9, None).interval for rate in rates])
    assert 0.93 < np.mean((low <= 0.8) & (high >= 0.8)) < 0.98


@pytest.mark.parametrize("known_by", ["sample", "respelt sample", "replicate", "patient"])
def test_phase1_patients_are_never_tested(study, pilot, known_by):
    values, labels = simulate(10, seed=23, effect=0, prefix="B")
    values, labels = pd.concat([pilot.values, values]), pd.concat([pilot.labels, labels])
    old = values.index
    ids = {
        "sample": old,
        "respelt sample": old.str.lower(),
        "replicate": [f"{sample}_rep2" if i % 2 else sample for i, sample in enumerate(old)],
        "patient": [f"w{i}" for i in range(60)],
    }
    values, labels = values.set_axis(ids[known_by]), labels.set_axis(ids[known_by])
    people = old if known_by == "patient" else None
    final = train_final(study, cohort_of(assayed(study, values), labels, "ct", people))
    assert final.tested.patients == (10, 10)
    assert final.tested.accuracy < 0.7
    assert final.model.training.patients == (30, 30)


def test_phase1_alone_gives_a_model_but_no_accuracy(study, pilot):
    final = train_final(study, cohort_of(assayed(study, pilot.values), pilot.labels, "ct"))
    assert final.tested is None
    assert "cannot be tested" in final.verdict
    assert "untested" in final.model.training.cautions[-1]


def test_replicates_neither_leak_nor_count_as_patients(study, pilot):
    values, labels = simulate(20, seed=24, effect=0, prefix="B")
    people, ids = np.repeat(values.index, 3), [f"well{i}" for i in range(120)]
    noisy = values.loc[people].set_axis(ids) + np.random.default_rng(0).normal(0, 0.2, (120, 300))
    cohort = cohort_of(assayed(study, noisy), labels[people].set_axis(ids), "ct", people)
    tested = train_final(study, cohort).tested
    assert tested.patients == (20, 20)
    assert tested.accuracy < 0.7


@pytest.mark.parametrize("failure", ["absent", "never detected"])
def test_a_stand_in_replaces_a_failed_gene(study, pilot, patients, failure):
    values, labels = patients
    spare = study.panel.stand_ins.iloc[1]
    table = assayed(study, values, extra=[spare.stand_in_gene]).assign(**{spare.symbol: 40.0})
    table = table.drop(columns=spare.symbol) if failure == "absent" else table
    final = train_final(study, cohort_of(table.rename(columns=str.lower), labels, "ct"))
    assert final.genes.status.tolist() == ["stand-in"] + ["measured"] * 7
    assert spare.stand_in_symbol.lower() in final.model.genes
    assert len(final.model.genes) == 8


def test_an_empty_well_counts_alike_whatever_the_last_cycle(study, pilot, patients):
    values, labels = patients
    table = assayed(study, values)
    model = train_final(study, cohort_of(table, labels, "ct")).model
    wells = [table[:1].assign(**{model.genes[0]: last}) for last in (40.0, 45.0)]
    first, second = (model.preprocessor.transform(cohort_of(w, labels[:1], "ct")) for w in wells)
    assert first.equals(second)


def test_markers_that_all_rise_are_signal_but_a_plate_for_each_class_is_not():
    def rising(per_class, seed, prefix):
        values, labels = simulate(per_class, seed=seed, effect=0, prefix=prefix)
        values.loc[labels == "tumour", values.columns[:12]] += 1.5
        return values, labels

    pilot, (values, labels) = cohort_of(*rising(12, 25, "A")), rising(70, 26, "B")
    study = planned(prepare(pilot), genes=12)
    normalised = cohort_of(values[study.panel.markers.gene].assign(ACTB=0.0), labels)
    final = train_final(study, normalised)
    assert (final.plan_met, final.model.training.cautions[1:]) == (True, ())
    plated = replace(normalised, samples=normalised.samples.assign(plate=labels.str[0]))
    final = train_final(study, plated)
    assert final.plan_met is None
    assert "may be technical" in final.verdict


def test_a_model_trained_on_delta_ct_reads_an_untitled_file_the_same_way(study, pilot, patients):
    values, labels = patients
    delta_ct = (9 - values[study.panel.markers.gene]).rename(columns=SYMBOLS)
    cohort = read_cohort(as_file(delta_ct), scale="delta-ct", orientation="genes-in-rows")
    cohort = replace(cohort, samples=cohort.samples.assign(**{"class": labels}))
    model = load_model(train_final(study, cohort).model.to_json())
    calls = model.predict(read_like(model.preprocessor, as_file(delta_ct[:20])))
    assert np.mean(calls.call == labels[:20].array) >= 0.9


def test_refusals_name_what_is_missing(study, pilot, patients):
    values, labels = patients
    table, panel = assayed(study, values), study.panel
    cases = {
        "3 of the panel's 8 markers": cohort_of(table.iloc[:, 3:], labels, "ct"),
        "No reference gene": cohort_of(table.drop(columns=panel.references.symbol), labels, "ct"),
        "the study's classes": cohort_of(table, labels.str[0], "ct"),
    }
    for message, cohort in cases.items():
        with pytest.raises(InputError, match=message):
            train_final(study, cohort)
    shouted = replace(cohort_of(table, labels.str.upper(), "ct"), label=None)
    assert train_final(study, shouted).model.classes == ("normal", "tumour")


def test_early_cycles_are_read_as_ct_by_a_ct_model(study, pilot, patients):
    values, labels = patients
    table = assayed(study, values) - 14  # after pre-amplification; alone, they pass for logs
    model = train_final(study, cohort_of(table, labels, "ct")).model
    alone = model.predict(read_like(model.preprocessor, as_file(table.iloc[:1])))
    assert alone.p_tumour[0] == pytest.approx(
        model.predict(cohort_of(table, labels, "ct")).p_tumour[0]
    )


def test_an_absolute_target_is_the_mark_whatever_the_plan_expected():
    weak = planned(prepare(cohort_of(*simulate(20, seed=0, effect=1))))
    study = replace(weak, goal=Goal(0.97, absolute=True))
    values, labels = simulate(150, seed=27, effect=1, prefix="B")
    final = train_final(study, cohort_of(assayed(study, values), labels, "ct"))
    assert final.expected < 0.97 and 0.8 < final.tested.accuracy < 0.92
    assert (final.required, final.plan_met) == (0.97, False)
    assert "required 97%" in final.verdict and "97%" in advise(study).pass_mark_text


@pytest.mark.parametrize(("least", "met"), [(0.3, True), (0.9, False)])
def test_a_clinical_target_is_judged_at_a_threshold_of_the_assays_own(study, least, met):
    clinical = for_use(study, sensitivity=0.9, specificity=least)
    values, labels = simulate(80, seed=28, effect=0.7, prefix="B")  # weaker than in the pilot
    final = train_final(clinical, cohort_of(assayed(study, values), labels, "ct"))
    assert (final.rate, final.required, final.plan_met) == ("specificity", least, met)
    assert "set for 90% sensitivity" in final.verdict
    assert final.tested.calls.threshold.nunique() == phase2.FOLDS
    assert final.tested.sensitivity == pytest.approx(0.9, abs=0.03)
    assert final.tested.balanced[1] > final.tested.specificity + 0.05

    values, labels = simulate(200, seed=29, effect=0.7)
    calls = final.model.predict(cohort_of(assayed(study, values), labels, "ct")).call
    assert np.mean(calls[1::2] != "normal") == pytest.approx(0.9, abs=0.06)


def test_reference_genes_count_by_their_mean_less_any_that_failed(study, patients):
    values, labels = patients
    table, references = assayed(study, values), study.panel.references.symbol.tolist()
    model = load_model(train_final(study, cohort_of(table, labels, "ct")).model.to_json())
    markers = list(model.genes)

    def beyond_delta_ct(cts, by):
        normalised = model.preprocessor.transform(cohort_of(cts, labels, "ct"))
        return np.ptp(normalised.to_numpy() + cts[markers].sub(cts[by].mean(axis=1), axis=0))

    assert beyond_delta_ct(table, references) < 1e-9
    late = table.assign(**{references[0]: table[references[0]] + 6})
    assert beyond_delta_ct(late, references[1:]) < 1e-9


@pytest.mark.parametrize("trained_on", ["IDs", "symbols"])
def test_new_samples_may_name_the_genes_in_any_way_that_training_could(study, patients, trained_on):
    values, labels = patients
    by_symbol = assayed(study, values)
    by_id = by_symbol.rename(columns={symbol: gene for gene, symbol in SYMBOLS.items()})
    training = replace(
        cohort_of(by_id if trained_on == "IDs" else by_symbol, labels, "ct"), symbols=None
    )
    model = load_model(train_final(study, training).model.to_json())
    expected = model.predict(training).p_tumour[:4].tolist()
    for table in (by_id, by_symbol, by_symbol.rename(columns=str.lower)):
        for in_rows in (True, False):
            new = read_like(model.preprocessor, as_file(table[:4], genes_in_rows=in_rows))
            assert model.predict(new).p_tumour.tolist() == pytest.approx(expected)
    first = by_symbol.columns[0]
    twice = by_symbol.rename(columns={first: first.lower()}).assign(**{first.title(): 30.0})
    with pytest.raises(InputError, match="lack 1 of the 8 genes"):
        model.predict(cohort_of(twice, labels, "ct"))
