"""Technique, batches and repeats must not pass for biology, from `prepare` to the answer."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from panelplan import InputError, load_example, prepare
from panelplan.advice import advise
from panelplan.classification import lock_study
from panelplan.preprocessing import Recipe
from panelplan.report import outputs
from panelplan.report.contents import compose
from panelplan.report.panel_files import panel_files
from panelplan.settings import Design, GeneRules, Goal, Method
from panelplan.storage import open_study, save_study
from panelplan.study import plan_study
from tests.planted import MARKERS, cohort_of, is_case, log_values

QUICK = Method(panel_sizes=(5, 30), repeats=6)
CASE = is_case(32)[:, None]


def noise(seed=0, effect=0):
    return log_values(32, 1200, effect, seed)


def below_limit(values, blank):
    low, high = np.quantile(values, [0.02, 0.2], axis=1, keepdims=True)
    return np.where(values < np.where(CASE, high, low), blank, values)


def with_gaps(values):
    return np.where(np.random.default_rng(1).random(values.shape) < 0.08, np.nan, values)


def counts(values):
    return np.random.default_rng(1).poisson(2 ** (values - 5) * (1 + 1.5 * CASE))


TECHNIQUES = {
    "higher": lambda X: cohort_of(X + 0.3 * CASE),
    "higher in": lambda X: cohort_of(with_gaps(X + CASE)),
    "spread": lambda X: cohort_of(X + 0.3 * CASE * (X - 8)),
    "scatter": lambda X: cohort_of(X + 0.5 * CASE * (X - X.mean(axis=0))),
    "undetected": lambda X: cohort_of(below_limit(X, np.nan)),
    "undetected in": lambda X: cohort_of(below_limit(X, 0)),
    "are undetected": lambda X: cohort_of(below_limit(2**X, 0), "linear"),
    "depth": lambda X: cohort_of(counts(X), "counts"),
}


@pytest.mark.parametrize("cause", TECHNIQUES)
def test_a_technical_difference_gives_no_design_and_is_named(cause):
    studies = [plan_study(prepare(TECHNIQUES[cause](noise(seed))), QUICK) for seed in range(5)]
    refused = [advise(study) for study in studies if study.design is None]
    assert len(refused) >= 4
    named = [a for a in refused if a.cause == "technical" and cause in a.next_step]
    assert len(named) >= 4
    assert "Measure both classes together" in named[0].next_step


@pytest.mark.parametrize("cause", TECHNIQUES)
def test_true_markers_are_found_beside_a_technical_difference(cause):
    values = noise()
    values[:, :5] = 10 + values[:, :5] - values[:, :5].mean(axis=0) + 1.2 * CASE
    study = plan_study(prepare(TECHNIQUES[cause](values)), QUICK, design=Design(10, 5))
    assert advise(study).recommends
    assert sorted(study.panel.markers.gene) == MARKERS


def test_failed_values_written_as_zeros_bar_a_design_and_as_gaps_do_not():
    values = noise(effect=2)
    failed = np.random.default_rng(9).random(values.shape) < np.where(CASE, 0.2, 0.02)
    assert "empty cells" in prepare(cohort_of(np.where(failed, 0, values))).technical
    assert prepare(cohort_of(np.where(failed, np.nan, values))).technical is None


def test_a_detection_limit_is_caught_in_a_small_qpcr_panel():
    ct = 36 - noise()[:, :60] + CASE
    assert prepare(cohort_of(np.where(ct > 30, 40, ct), "ct")).technical


def test_a_shift_is_caught_when_normalising_is_turned_off_and_in_a_small_panel():
    for genes, recipe in ((1200, Recipe("none")), (40, Recipe())):
        cohort = cohort_of(noise()[:, :genes] + 0.5 * CASE)
        assert advise(plan_study(prepare(cohort, recipe=recipe), QUICK)).cause == "technical"


@pytest.fixture(scope="module")
def shifted():
    return cohort_of(noise() + 0.6 * CASE)


def test_the_planner_may_call_it_biology_and_the_report_says_so(shifted):
    dataset = prepare(shifted, recipe=Recipe(biological=True))
    study = plan_study(dataset, QUICK, Goal(0.8, True, reference_genes=0))
    reopened = open_study(save_study(study, shifted)).study
    assert advise(study).recommends and advise(reopened) == advise(study)
    assert "The planner declared" in repr(compose(reopened, shifted))


def test_a_signal_that_reference_genes_remove_decides_the_answer(shifted):
    study = plan_study(prepare(shifted, recipe=Recipe(biological=True)), QUICK, Goal(0.8, True))
    assert study.designs.rows.accuracy.max() > 0.95
    assert not advise(study).recommends
    assert "targeted assay" in advise(study).headline
    assert advise(open_study(save_study(study, shifted)).study) == advise(study)


@pytest.mark.parametrize("shift", [0, 0.3])
def test_without_signal_there_is_no_model_and_every_list_is_marked(shift):
    cohort = cohort_of(noise(1) + shift * CASE)
    study = plan_study(prepare(cohort), QUICK, design=Design(5, 5))
    files = outputs.result_files(study, cohort)
    assert "model.json" not in files
    for name in ("summary.txt", "answer.json", *set(panel_files(study.panel)) - {"panel.xlsx"}):
        assert b"exploratory" in files[name]
    with pytest.raises(InputError, match=r"no (locked )?model"):
        lock_study(study)


def batched(size, seed, effect=0):
    batch = np.tile(np.arange(24) // (size // 2), 2)
    values = log_values(48, 200, effect, seed)
    return cohort_of(
        values + np.random.default_rng(99 + seed).normal(0, 0.5, (24, 200))[batch], run=batch
    )


@pytest.mark.parametrize("adjusted", [True, False])
@pytest.mark.parametrize("size", [2, 12, 24])
def test_balanced_batches_of_noise_score_chance(size, adjusted):
    recipe = Recipe(batch="run" if adjusted else None)
    studies = [plan_study(prepare(batched(size, s), recipe=recipe), QUICK) for s in range(12)]
    assert np.mean([s.evaluation.tradeoff.reference for s in studies]) == pytest.approx(
        0.5, abs=0.06
    )
    assert sum(advise(study).recommends for study in studies) <= 2
    assert advise(plan_study(prepare(batched(size, 0, 2), recipe=recipe), QUICK)).recommends


def test_classes_that_were_run_apart_get_no_design():
    shifts = np.random.default_rng(99).normal(0, 0.4, 1200)
    cohort = cohort_of(noise() + CASE * shifts, plate=CASE[:, 0])
    advice = advise(plan_study(prepare(cohort), QUICK))
    assert advice.cause == "technical" and "'plate'" in advice.next_step
    assert advise(plan_study(prepare(cohort, recipe=Recipe(biological=True)), QUICK)).recommends


def repeats(patient, share=0.5):
    rng = np.random.default_rng(3)
    return log_values(len(patient), 600, 0) + rng.normal(0, 0.4 * share, (50, 600))[patient]


@pytest.mark.parametrize("times", [2, 4, 7])
def test_repeated_patients_are_found_whatever_their_column_is_called(times):
    patient = np.arange(8 * times if times > 2 else 32) // times
    cohort = cohort_of(repeats(patient), xyz=[f"k{p}" for p in patient], dose=patient % 2)
    dataset = prepare(cohort)
    assert np.array_equal(dataset.groups, patient) and dataset.patient_column == "xyz"
    assert not advise(plan_study(dataset, QUICK)).recommends
    assert prepare(replace(cohort, patient="")).groups is None


def test_repeated_patients_are_found_by_their_names_or_by_nothing_but_their_values():
    patient = np.arange(48) // 4
    assert np.array_equal(prepare(cohort_of(repeats(patient, 1))).groups, patient)
    cohort = cohort_of(repeats(patient, 0.3))
    names = pd.Index([f"P{p:02}_t{i % 4}" for i, p in enumerate(patient)])
    named = replace(
        cohort, values=cohort.values.set_axis(names), samples=cohort.samples.set_axis(names)
    )
    assert np.array_equal(prepare(named).groups, patient)


@pytest.mark.parametrize("times", [2, 5])
def test_noisy_repeats_of_real_patients_are_found_without_a_column(times):
    example, patient = load_example(), np.arange(40) // times
    values = example.values[example.labels == "NEG"].to_numpy()[:, ::4]
    assert prepare(cohort_of(values[:40])).groups is None
    own = np.random.default_rng(0).permuted(values - values.mean(axis=0), axis=0)[:40]
    groups = prepare(cohort_of(values[patient] + own)).groups.reshape(-1, times)
    # Two patients who are truly alike may be joined, which errs on the safe side.
    assert (groups == groups[:, :1]).all() and len(set(groups[:, 0])) >= 0.9 * len(groups)


def test_subtypes_and_meaningless_columns_are_not_patients():
    subtype = np.repeat(range(4), [18, 6, 14, 10])
    names = np.array(["luminal", "basal", "serous", "mucinous"])[subtype]
    dataset = prepare(cohort_of(repeats(subtype), histology=names, ward=np.arange(48) % 16))
    assert dataset.groups is None and dataset.batches is None


def test_an_unknown_patient_is_a_patient_of_their_own():
    patient = ["NA", "n/a", "NA", "unknown", *np.arange(20) // 2]
    assert prepare(cohort_of(log_values(), patient=patient)).patients_per_class() == (8, 6)


@pytest.fixture(scope="module")
def pilot():
    return prepare(cohort_of(log_values(24, 300, 0.7)))


def test_the_forecast_is_of_the_genes_that_are_forced_in(pilot):
    def forecast(forced):
        method = replace(QUICK, genes=GeneRules(forced=tuple(forced)))
        return plan_study(pilot, method, Goal(study_size=80)).designs.of(Design(30, 5))

    useless, true = forecast(f"g010{i}" for i in range(5)), forecast(MARKERS)
    assert useless.accuracy < 0.6 and useless.low < 0.5 and not useless.reaches_target
    # Five independent markers of 1.75 standard deviations allow 97%.
    assert true.low < 0.97 <= true.high and true.accuracy > 0.88


def test_a_replaced_goal_is_answered_as_if_planned_with_it(pilot):
    first = plan_study(pilot, QUICK)
    for goal in (Goal(0.98, study_size=300), Goal(study_size=40, reference_genes=2), Goal()):
        first, fresh = replace(first, goal=goal), plan_study(pilot, QUICK, goal)
        pd.testing.assert_frame_equal(first.designs.rows, fresh.designs.rows)
        assert advise(first) == advise(fresh)
    with pytest.raises(InputError, match="another method"):
        replace(first, method=replace(QUICK, statistic="wilcoxon"))


def test_declared_housekeeping_genes_normalise_and_are_the_reference_genes():
    values = log_values(24, 30, 0) + 4
    values[12:, :20] += 2
    cohort = cohort_of(np.rint(2**values), "counts")
    declared = ("g0027", "g0028", "g0029")
    for given, recipe in (
        (replace(cohort, references=declared), None),
        (cohort, Recipe(references=("G0027", "g0028", "g0029 "))),
    ):
        study = plan_study(prepare(given, recipe=recipe), replace(QUICK, panel_sizes=(5,)))
        assert sorted(study.panel.references.gene) == list(declared)
        assert study.panel.markers.log_fold_change.between(1.5, 2.6).all()
        assert panel_files(open_study(save_study(study, given)).study.panel) == panel_files(
            study.panel
        )
    with pytest.raises(InputError, match="normalise by 'GAPD'"):
        prepare(cohort, recipe=Recipe(references=("GAPD",)))
