from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from panelplan.errors import AmbiguousInput
from panelplan.loading import load, revise, with_example
from panelplan.readers import Upload
from panelplan.settings import Assumptions, Design, Plan

PDF = Upload("paper.pdf", b"%PDF-1.4\n\x00\x01\x02")


def matrix(prefix="s", genes=40, seed=0):
    values = np.random.default_rng(seed).normal(8, 1, (genes, 16)).round(3)
    values[:4, 8:] += 3
    ids = pd.Index([f"g{i:02}" for i in range(genes)], name="gene")
    table = pd.DataFrame(values, ids, [f"{prefix}{i:02}" for i in range(16)])
    return Upload(f"{prefix}-{seed}.csv", table.to_csv().encode())


def sheet(prefix="s", case="tumour", donor="donor code"):
    table = pd.DataFrame(
        {"class": ["normal"] * 8 + [case] * 8, donor: [f"p{i // 2}" for i in range(16)]},
        pd.Index([f"{prefix}{i:02}" for i in range(16)], name="sample"),
    )
    return Upload("sheet.csv", table.to_csv().encode())


CHOSEN = Plan().edit(
    {
        "pilot.expression": (matrix(),),
        "pilot.sheet": sheet(),
        "pilot.answers.patient": "donor code",
        "pilot.answers.scale": "log",
        "pilot.set_aside": ("g38",),
        "data.cases": ("normal",),
        "data.controls": ("tumour",),
        "data.left_out": ("s03",),
        "method.genes.forced": ("g39", "g20"),
        "method.genes.excluded": ("g00",),
        "goal.study_size": 30,
    }
)


def after(*edits, plan=CHOSEN):
    cache, notices = {}, []
    for changes in edits:
        plan, said = revise(plan, plan.edit(changes), cache)
        notices += said
    return plan, " ".join(notices)


def test_the_dataset_follows_the_choices():
    dataset = load(CHOSEN, {}).dataset
    assert dataset.classes == ("tumour", "normal")
    assert "s03" not in dataset.samples and "g38" not in dataset.genes
    assert dataset.patients_per_class() == (4, 4)


@pytest.mark.parametrize(
    "wrong",
    [
        {"pilot.expression": (matrix(), PDF)},
        {"pilot.sheet": sheet("other")},
        {"pilot.sheet": None},
        {"pilot.sheet": matrix()},
    ],
)
def test_a_wrong_file_and_then_the_right_one_lose_nothing(wrong):
    assert load(CHOSEN.edit(wrong), {}).dataset is None
    assert after(wrong, {"pilot": CHOSEN.pilot}) == (CHOSEN, "")


def test_a_corrected_matrix_keeps_every_choice():
    corrected = {"pilot.expression": (matrix(seed=1),)}
    assert after(corrected) == (CHOSEN.edit(corrected), "")


def test_a_respelled_label_keeps_its_side_and_a_lost_column_is_named():
    plan, notices = after({"pilot.sheet": sheet(case="tumor", donor="code")})
    assert (plan.data.cases, plan.data.controls) == (("normal",), ("tumor",))
    assert plan.pilot.answers.patient is None and plan.data.left_out == ("s03",)
    assert "tumour" in notices and "patient column 'donor code'" in notices


def test_only_the_genes_that_are_gone_lapse():
    plan, notices = after({"pilot.expression": (matrix(genes=30),)})
    assert plan.method.genes == replace(CHOSEN.method.genes, forced=("g20",))
    assert plan.pilot.set_aside == ()
    assert "forced in: g39" in notices and "set aside: g38" in notices


def test_what_was_said_of_one_cohorts_values_is_not_applied_to_another():
    plan, notices = after(
        {"data.recipe.biological": True},
        {"pilot.expression": (matrix("t"),), "pilot.sheet": sheet("t")},
    )
    assert plan.pilot.answers.scale is None and not plan.data.recipe.biological
    assert "scale (log)" in notices and "biological" in notices and "left out: s03" in notices


def test_the_command_line_is_refused_a_choice_that_the_app_passes_over():
    plan = CHOSEN.edit({"data.left_out": ("s99",)})
    assert "s99" in str(load(plan, {}, strict=True).error)
    assert len(load(plan, {}).dataset.samples) == 16


def test_nothing_is_read_or_prepared_twice():
    cache = {}
    first, second = load(CHOSEN, cache), load(CHOSEN.edit({"goal.target": 0.9}), cache)
    assert first.cohort is second.cohort and first.dataset is second.dataset


def test_the_examples_study_size_does_not_pass_to_other_data():
    example = with_example(Plan(), pilot_only=True)
    plan, notices = after({"pilot.expression": (matrix(),), "pilot.sheet": sheet()}, plan=example)
    assert plan.goal.study_size is None and plan.pilot.example is None
    assert "study size of 37" in notices
    assert (example.goal.question, plan.goal.question) == ("diagnosis", None)


def test_a_question_names_a_flag_only_on_the_command_line():
    question = AmbiguousInput("Which?", option="gene_column", choices=("a", "b"))
    assert (question.in_app, str(question)) == (
        "Which?",
        "Which? Set --gene-column to one of: a, b.",
    )


def test_a_study_size_below_the_new_upload_lapses():
    small = CHOSEN.edit({"pilot.answers.patient": "", "goal.study_size": 7})
    plan, notices = after({"data.left_out": ()}, plan=small)
    assert plan.goal.study_size is None and "study size of 7" in notices


def test_a_corrected_sheet_does_not_reverse_the_guessed_groups():
    def labelled(first):
        rows = (f"s{i:02},{'X' if i < first else 'Y'}\n" for i in range(16))
        return Upload("sheet.csv", ("sample,class\n" + "".join(rows)).encode())

    guessed = Plan().edit({"pilot.expression": (matrix(),), "pilot.sheet": labelled(9)})
    plan, _ = after({"pilot.sheet": labelled(7)}, plan=guessed)
    assert load(plan, {}).dataset.classes == load(guessed, {}).dataset.classes == ("X", "Y")


def test_a_class_size_below_the_new_upload_lapses_alone():
    sizes = {"goal.study_size": "auto", "goal.cases": 7, "goal.controls": 8}
    small = CHOSEN.edit({"pilot.answers.patient": "", **sizes})
    plan, notices = after({"data.left_out": ()}, plan=small)
    assert (plan.goal.study_size, plan.goal.cases, plan.goal.controls) == ("auto", None, 8)
    assert "number of cases of 7" in notices


def test_a_study_may_be_smaller_than_someone_elses_data_but_not_than_its_own():
    sizes = {"goal.external": True, "goal.study_size": 5}
    external = CHOSEN.edit({"pilot.answers.patient": "", **sizes})
    assert after({"data.left_out": ()}, plan=external)[0].goal.study_size == 5
    plan, notices = after({"goal.external": False}, plan=external)
    assert plan.goal.study_size is None and "study size of 5" in notices


def test_other_samples_are_not_taken_to_be_someone_elses():
    others = {"pilot.expression": (matrix("t"),), "pilot.sheet": sheet("t")}
    plan, notices = after(others, plan=CHOSEN.edit({"goal.external": True}))
    assert not plan.goal.external and "someone else's" in notices


def test_a_diagnosis_does_not_pass_to_other_classes():
    diagnosis = CHOSEN.edit({"goal.question": "diagnosis"})
    assert after({"data.left_out": ()}, plan=diagnosis)[0].goal.question == "diagnosis"
    relapse = Upload("sheet.csv", sheet(case="relapse").data.replace(b"normal", b"remission"))
    plan, notices = after({"pilot.sheet": relapse}, plan=diagnosis)
    assert plan.goal.question is None and "no longer taken to be a diagnosis" in notices
    other_column = {"pilot.answers.label": "donor code"}
    assert after(other_column, plan=diagnosis)[0].goal.question is None
    assert after({"pilot.sheet": PDF}, {"pilot": CHOSEN.pilot}, plan=diagnosis) == (diagnosis, "")


CLINICAL = {"goal.sensitivity": 0.9, "goal.specificity": 0.6}
OWN_FILES = {"pilot.expression": (matrix(),), "pilot.sheet": sheet()}


def test_a_size_that_was_not_given_follows_the_start_and_the_target():
    example = with_example(Plan(), pilot_only=True)
    assumed, _ = after({"assumptions": Assumptions(effect=1)}, plan=example)
    assert assumed.goal.study_size is None
    assert after({"assumptions": None}, plan=assumed)[0] == example
    found, _ = after(CLINICAL, plan=example)
    assert found.goal.study_size == "auto"
    assert with_example(found).goal.study_size == "auto"
    assert after(OWN_FILES, plan=found)[0].goal.study_size == "auto"
    assert after({"goal.specificity": None}, plan=found)[0].goal.study_size == 37


def test_a_size_that_was_given_outlasts_the_example_and_the_target():
    example = with_example(CHOSEN.edit({"goal.external": True}), pilot_only=True)
    assert (example.goal.study_size, example.goal.external) == (30, False)
    assert after(CLINICAL, plan=with_example(example))[0].goal.study_size == 30


def test_a_size_that_lapses_under_a_clinical_target_is_found():
    small = CHOSEN.edit({"pilot.answers.patient": "", "goal.study_size": 7, **CLINICAL})
    assert after({"data.left_out": ()}, plan=small)[0].goal.study_size == "auto"


def test_a_picked_design_outlasts_a_correction_but_not_the_outcome():
    picked = CHOSEN.edit({"design": Design(3, 5)})
    assert after({"pilot.expression": (matrix(seed=1),)}, plan=picked)[0].design == picked.design
    plan, notices = after(OWN_FILES, plan=with_example(picked))
    assert plan.design is None and "design that you picked" in notices


def test_the_examples_pilot_is_a_diagnosis_after_another_diagnosis():
    diagnosis = CHOSEN.edit({"goal.question": "diagnosis"})
    plan, _ = revise(diagnosis, with_example(diagnosis, pilot_only=True), {})
    assert plan.goal.question == "diagnosis"
