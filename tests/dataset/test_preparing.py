from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from panelplan import InputError, load_example, prepare, read_cohort
from panelplan.dataset import case_and_control, class_sizes, control_first
from panelplan.dataset.example import EXAMPLE_CLASSES, template_matrix, template_sheet
from panelplan.preprocessing import Recipe
from panelplan.readers import Upload
from tests.planted import cohort_of, log_values, measured, part


def labelled(labels):
    return measured("log", len(labels), **{"class": list(labels)})


def test_the_example_and_its_templates_give_the_same_dataset():
    dataset = prepare(load_example(), classes=EXAMPLE_CLASSES)
    assert (dataset.classes, dataset.patients_per_class()) == (("NEG", "BCR/ABL"), (42, 37))
    assert dataset.X.shape == (79, 12625 - 67)  # less the control probes
    matrix, sheet = Upload("matrix.csv", template_matrix()), Upload("sheet.csv", template_sheet())
    uploaded = prepare(read_cohort(matrix, samples=sheet))
    assert (uploaded.classes, uploaded.genes) == (dataset.classes, dataset.genes)
    assert np.allclose(uploaded.X, dataset.X, rtol=0, atol=1e-9)


def test_the_example_is_the_published_data_to_three_decimals(public_data):
    published = pd.read_csv(public_data / "cohorts/chiaretti/expression.csv.gz", index_col=0).T
    assert (load_example().values - published).abs().max(axis=None, skipna=False) < 0.000501


@pytest.mark.parametrize(
    ("control", "case"),
    [
        ("Normal", "Cancer"),
        ("NEG", "BCR/ABL"),
        ("0", "1"),
        ("1", "2"),
        ("FALSE", "TRUE"),
        ("no relapse", "relapse"),
        ("non-responder", "responder"),
        ("nontumor", "tumor"),
        ("untreated", "treated"),
        ("None", "Autoimmune retinopathy"),
        ("healthy_control", "non-small cell"),
        ("normal", "abnormal"),
        ("normal", "not normal"),
        ("ER-", "ER+"),
        ("WT", "KO"),
        ("N", "T"),
    ],
)
def test_the_control_is_known_by_its_name_even_when_it_is_the_rarer(control, case):
    assert control_first({case: 9, control: 3}) == [control, case]


def test_a_guessed_control_is_said_to_be_one():
    guessed = prepare(labelled(["case"] * 4 + ["control"] * 3))
    assert (guessed.classes, list(guessed.y)) == (("control", "case"), [1, 1, 1, 1, 0, 0, 0])
    assert any("control as the control" in note and "guess" in note for note in guessed.notes)


def test_labels_merge_and_others_are_left_out():
    cohort = labelled([*"abc" * 3, "d", ""])
    dataset = prepare(cohort, classes=case_and_control(["c", "a"], ["b"]))
    assert (dataset.classes, list(dataset.y)) == (("b", "a + c"), [1, 0, 1] * 3)
    assert "Left out 2 samples" in dataset.notes[0]


@pytest.mark.parametrize(
    ("labels", "classes", "message"),
    [
        ("aaaaaa", None, "only one class, a"),
        ("aaaabb", None, "at least 3 patients, but b has 2"),
        ("aaabbb", {"x": ["a"], "y": ["B"]}, "No sample has the label 'B'.*a, b"),
        ("aaabbb", {"x": ["a"], "y": ["a", "b"]}, "a cannot be in two classes"),
        ("aaabbb", {"x": ["a", "b"]}, "needs two classes"),
        ("aaabbb", {"x": ["a"], "y": []}, "needs two classes"),
    ],
)
def test_refusals_name_the_cause(labels, classes, message):
    with pytest.raises(InputError, match=message):
        prepare(labelled(labels), classes=classes)


def test_a_cohort_without_labels_or_variation_is_refused():
    with pytest.raises(InputError, match="Choose the label column, one of: class"):
        prepare(replace(measured("log"), label=None))
    with pytest.raises(InputError, match="No gene varies"):
        prepare(cohort_of(np.tile(log_values(1), (8, 1))))


def test_counts_are_of_patients_and_a_blank_is_nobody_in_particular():
    dataset = prepare(measured("log", 10, patient=["a", "a ", "b", "", "", "a", "c", "d", "", ""]))
    assert list(dataset.groups) == [0, 0, 1, 2, 3, 0, 4, 5, 6, 7]
    assert dataset.patients_per_class() == (4, 5)
    assert prepare(measured("log", 10, patient=range(10))).groups is None
    with pytest.raises(InputError, match="normal has 2, tumour has 1"):
        prepare(measured("log", 10, patient=[*"aaaccbbbbb"]))


def test_the_class_as_patient_column_and_a_tied_matrix_are_named_as_the_cause():
    cohort = measured("log", 10, patient=[*"aaaaabbbbb"])
    for column in (cohort.patient, cohort.label):
        with pytest.raises(InputError, match=f"patient column '{column}' holds the classes"):
            prepare(replace(cohort, patient=column))
    with pytest.raises(InputError, match="Every gene has the same value"):
        prepare(cohort_of(np.full((10, 50), 7.0)))


def test_pairs_are_called_pairs():
    assert class_sizes(prepare(measured("log", 10, patient=[*"abcdeabcdf"]))) == [
        "Controls (normal): 5 samples from 4 pairs and 1 unpaired patient",
        "Cases (tumour): 5 samples from 4 pairs and 1 unpaired patient",
    ]


@given(st.sampled_from(["log", "linear", "counts", "ct"]), st.integers(0, 999))
def test_the_order_of_samples_and_genes_changes_nothing(scale, seed):
    rng = np.random.default_rng(seed)
    cohort = measured(scale, 12, 40, seed, patient=np.arange(12) % 6)
    cohort = replace(cohort, values=cohort.values.mask(rng.random((12, 40)) < 0.03))
    shuffled = part(cohort, rng.permutation(12), rng.permutation(40))
    assert prepare(shuffled).digest == prepare(cohort).digest
    assert np.isfinite(prepare(cohort).X).all()


def test_whatever_can_change_a_result_changes_the_digest():
    cohort = measured("log", patient=np.arange(24) % 12)
    nudged = cohort.values.copy()
    nudged.iloc[17, 211] += 1e-9
    datasets = [
        prepare(cohort),
        prepare(replace(cohort, values=nudged)),
        prepare(replace(cohort, patient=None)),
        prepare(replace(cohort, symbols=cohort.values.columns.to_series().str.upper())),
        prepare(cohort, classes=case_and_control(["normal"], ["tumour"])),
        prepare(cohort, recipe=Recipe("quantile")),
    ]
    assert len({dataset.digest for dataset in datasets}) == len(datasets)
