import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit, logit
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from empd_core.metrics import check_calibration
from empd_core.patients import Patients
from empd_core.sample_size import auc_interval
from panelplan.classification import (
    findings,
    load_model,
    lock_study,
    read_like,
    train_final,
    validate_model,
)
from panelplan.classification.model import PassMarks
from panelplan.dataset import prepare
from panelplan.errors import InputError
from panelplan.readers import Upload
from tests.classification.planted import as_file, assayed, cohort_of, for_use, planned, simulate

NEW = simulate(60, seed=40, prefix="V")
MARKS = {"lowest_sensitivity": 0.7, "lowest_specificity": 0.6}


@pytest.fixture(scope="module")
def model(study):
    return load_model(lock_study(for_use(study, sensitivity=0.9, specificity=0.6)).to_json())


def joined(*parts, patients=None):
    return cohort_of(*(pd.concat(each) for each in zip(*parts, strict=True)), patients=patients)


def renamed(part, ids):
    return tuple(each.set_axis(ids) for each in part)


def test_the_figures_are_those_of_scipy_and_scikit_learn(model):
    before, result = model.to_json(), validate_model(model, cohort_of(*NEW))
    calls = model.predict(cohort_of(*NEW)).assign(truth=NEW[1].array).query("reason == ''")
    for shown, name in zip(result.rates, ("tumour", "normal"), strict=True):
        is_right = calls.call[calls.truth == name] == name
        test = binomtest(is_right.sum(), len(is_right), shown.lowest, alternative="greater")
        assert (shown.right, shown.patients + shown.no_calls) == (test.k, 60)
        assert shown.interval == approx(binomtest(test.k, test.n).proportion_ci())
        assert (shown.verdict == "passed") == (test.pvalue <= 0.025)
    assert result.discrimination.auc == approx(roc_auc_score(calls.truth, calls.p_tumour))
    assert (result.specificity.lowest, result.training_samples) == (0.6, [])
    assert model.to_json() == before


def test_calibration_finds_a_planted_slope_and_intercept():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(0, 2, 4000)
    y = rng.random(4000) < expit(log_odds)
    too_sure = check_calibration(expit(2 * log_odds), Patients.of(y))
    peer = LogisticRegression(C=np.inf).fit(2 * log_odds[:, None], y)
    assert too_sure.slope.value == approx(peer.coef_.item(), abs=1e-3)
    assert too_sure.slope.low < 0.5 < too_sure.slope.high < 0.56
    too_low = check_calibration(expit(log_odds - 1), Patients.of(y))
    assert too_low.intercept.low < 1 < too_low.intercept.high < 1.2
    assert all(each.observed > each.stated for each in too_low.bins)
    assert check_calibration(0.1 + 0.8 * y, Patients.of(y)).slope is None


def test_the_aucs_interval_covers_the_truth():
    scores = np.random.default_rng(0).normal(size=(300, 45)) + (np.arange(45) < 15) * 1.812
    aucs = (scores[:, :15, None] > scores[:, None, 15:]).mean(axis=(1, 2))
    low, high = np.transpose([auc_interval(auc, (30, 15)) for auc in aucs])
    assert 0.93 < np.mean((low < 0.9) & (high > 0.9)) < 0.995
    assert auc_interval(1, (10, 10))[0] < 0.9


def test_calibration_does_not_blame_the_model_for_the_studys_share_of_cases(model):
    rare = replace(model, priors=np.array([0.98, 0.02]))
    usual, moved = (validate_model(each, cohort_of(*NEW)) for each in (model, rare))
    assert np.nanmean(logit(moved.calls.p_tumour) - logit(usual.calls.p_tumour)) < -3
    assert moved.calibration.intercept == approx(usual.calibration.intercept, abs=1e-3)


@pytest.mark.parametrize(
    ("rows", "effect", "verdict"),
    [(120, 1.5, "passed"), (120, 0, "failed"), (6, 1.5, "inconclusive")],
)
def test_the_verdict_follows_the_marks(model, rows, effect, verdict):
    values, labels = simulate(rows // 2, seed=40, effect=effect, prefix="V")
    result = validate_model(model, cohort_of(values, labels), **MARKS)
    assert result.verdict == verdict
    assert ("not show a sensitivity above 70%" in findings.headline(result)) != (
        verdict == "passed"
    )
    assert (
        "not locked with the model, which asks for a sensitivity above 75%" in result.cautions[-1]
    )


def test_a_model_without_marks_or_fingerprints_says_so(model):
    old = replace(model, pass_marks=PassMarks(), fingerprints=None)
    result = validate_model(old, cohort_of(*NEW))
    assert (result.verdict, "cannot recognise" in result.cautions[0]) == ("no_marks", True)
    assert validate_model(old, cohort_of(*NEW), lowest_specificity=0.6).verdict == "passed"


def test_a_kept_model_still_knows_its_patients_and_its_marks():
    folder = Path(__file__).parent / "version3"
    model = load_model((folder / "linear.json").read_bytes())
    cohort = read_like(model.preprocessor, folder / "linear.csv")
    sheet = pd.DataFrame({"class": ["normal", "tumour"] * 4}, cohort.values.index)
    result = validate_model(model, replace(cohort, samples=sheet))
    assert result.training_samples == ["a0", "renamed"]
    assert (str(model.operating_point), result.specificity.lowest) == ("90% sensitivity", 0.5)


def test_no_calls_are_counted_and_cannot_buy_a_pass(model):
    values = NEW[0].copy()
    values.iloc[1:60:2] += 5
    result = validate_model(model, cohort_of(values, NEW[1]), lowest_sensitivity=0.5)
    shown = result.sensitivity
    assert shown.no_calls >= 30 and shown.right >= shown.needed
    assert (shown.worst_case, result.verdict) == (shown.right / 60, "inconclusive")
    with pytest.raises(InputError, match=r"No patient could be called.*scale"):
        validate_model(model, cohort_of(NEW[0] + 5, NEW[1]))


@pytest.mark.parametrize("genes_in_rows", [True, False])
def test_a_case_whose_assay_gave_nothing_is_a_case_without_a_call(model, genes_in_rows):
    values, labels = NEW[0][:12].copy(), NEW[1][:12]
    values.loc["V001"] = np.nan
    sheet = Upload("sheet.csv", labels.rename("class").to_csv(index_label="sample").encode())
    file = as_file(values, genes_in_rows=genes_in_rows)
    labelled = as_file(values.assign(**{"class": labels}), genes_in_rows=genes_in_rows)
    for files in ([file, sheet], [labelled]):
        result = validate_model(model, read_like(model.preprocessor, *files))
        assert [(each.patients, each.no_calls) for each in result.rates] == [(5, 1), (6, 0)]
        assert "V001" not in " ".join(result.reading_notes)


@pytest.mark.parametrize("known_by", ["ID", "respelt ID", "replicate", "patient", "values"])
def test_training_patients_are_left_out_and_named(model, pilot, known_by):
    old, ids = pilot.values.index[:4], [f"w{i}" for i in range(4)]
    again = simulate(2, seed=41)  # as if from another biopsy
    part = {
        "ID": again,
        "respelt ID": renamed(again, ["a-0", "a1", "A2.CEL", "A 003"]),
        "replicate": renamed(again, old + "_rep2"),
        "patient": renamed(again, ids),
        "values": renamed((pilot.values[:4].round(2), pilot.labels[:4]), ids),
    }[known_by]
    people = [*old, *NEW[0].index] if known_by == "patient" else None
    cohort = joined(part, NEW, patients=people)
    if known_by == "values":
        cohort = replace(cohort, values=cohort.values[list(model.genes)], symbols=None)
    result = validate_model(model, cohort)
    assert result.training_samples == part[0].index.tolist()
    assert part[0].index[0] in result.cautions[0]
    assert sum(each.patients + each.no_calls for each in result.rates) == 120


def test_a_numbering_that_starts_over_is_told_from_patients_measured_again(model, pilot):
    strangers = simulate(60, seed=42)  # A000 to A119, where the pilot is A000 to A039
    result = validate_model(model, cohort_of(*strangers))
    assert result.training_samples == []
    assert "40 samples were also used in training" in result.cautions[0]
    assert (
        len(validate_model(model, cohort_of(*strangers), shared_ids="same").training_samples) == 40
    )

    values = strangers[0].copy()
    values[:40] = pilot.values + np.random.default_rng(0).normal(0.1, 0.2, pilot.values.shape)
    again = cohort_of(values, strangers[1])
    assert validate_model(model, again).training_samples == pilot.values.index.tolist()
    assert validate_model(model, again, shared_ids="new").training_samples == []
    with pytest.raises(InputError, match=r"nobody is left.*own values.*never seen\.$"):
        validate_model(model, pilot, shared_ids="new")
    with pytest.raises(InputError, match=r"nobody is left.*--shared-ids new"):
        validate_model(model, cohort_of(values[:40], strangers[1][:40]))


def test_values_that_many_patients_share_identify_nobody():
    def floored(seed, prefix):
        values, labels = simulate(20, seed=seed, effect=0, prefix=prefix)
        values.iloc[:, :8] = np.where(
            (labels == "tumour").to_numpy()[:, None], values.iloc[:, :8], 3
        )
        return cohort_of(values, labels)

    model, new = lock_study(planned(prepare(floored(43, "A")))), floored(44, "V")
    assert validate_model(model, new).training_samples == []


def test_a_final_model_knows_discovery_patients_whom_its_assay_never_saw(study, pilot):
    values, labels = simulate(10, seed=45, prefix="B")
    model = train_final(study, cohort_of(assayed(study, values), labels, "ct")).model
    mixed = joined((pilot.values[:2], pilot.labels[:2]), (values[:2], labels[:2]), NEW)
    result = validate_model(model, cohort_of(assayed(study, mixed.values), mixed.labels, "ct"))
    assert result.training_samples == ["A000", "A001", "B000", "B001"]


def test_renamed_copies_of_discovery_neither_test_nor_validate_a_final_model(study, pilot):
    copies = renamed((pilot.values, pilot.labels), [f"w{i}" for i in range(40)])
    first, second = (tuple(each[rows] for each in copies) for rows in (slice(4), slice(4, 8)))
    final = train_final(study, joined(first, simulate(6, seed=45, prefix="B")))
    assert final.tested.calls["sample"].tolist() == [f"B{i:03}" for i in range(12)]
    result = validate_model(final.model, joined(second, NEW))
    assert result.training_samples == ["w4", "w5", "w6", "w7"]


def test_one_sample_under_both_labels_is_named(model):
    twin = renamed((NEW[0][:1], NEW[1][1:2]), ["twin"])
    assert "different classes: V000 = twin" in validate_model(model, joined(NEW, twin)).cautions[0]


@pytest.mark.parametrize("is_named", [True, False])
def test_a_patient_with_replicates_counts_once(model, is_named):
    first = NEW[0][:30], NEW[1][:30]
    people = [*NEW[0].index, *first[0].index] if is_named else None
    twice = joined(NEW, renamed(first, [f"w{i}" for i in range(30)]), patients=people)
    once, result = (validate_model(model, each) for each in (cohort_of(*NEW), twice))
    assert result.rates == once.rates
    assert result.discrimination.auc == approx(once.discrimination.auc)
    assert "30 patients gave more than one sample" in " ".join(result.notes)


def test_labels_in_other_spellings_swapped_or_of_one_class(model):
    values, labels = NEW

    def scored(tumour, normal, classes=None, rows=slice(None)):
        named = labels.map({"tumour": tumour, "normal": normal})
        return validate_model(model, cohort_of(values[rows], named[rows]), classes)

    rates, coded = scored("tumour", "normal").rates, {"controls": ["0"], "cases": ["1"]}
    assert scored(" TUMOUR", "Normal").rates == scored("Case", "controls").rates == rates
    assert scored("1", "0", coded).rates == rates
    for unknown in (("1", "0"), ("tumor", "normal"), ("yes", "0", coded)):
        with pytest.raises(InputError, match="--classes CASE CONTROL"):
            scored(*unknown)
    with pytest.raises(InputError, match="holds 0, yes, but one of the labels that were given"):
        scored("yes", "0", coded)
    with pytest.raises(InputError, match="cannot be turned round"):
        scored("tumour", "normal", {"controls": ["tumour"], "cases": ["normal"]})
    swapped = scored("normal", "tumour")
    assert (swapped.verdict, "swapped" in " ".join(swapped.cautions)) == ("failed", True)
    alone = scored("tumour", "normal", rows=labels == "normal")
    assert (alone.specificity, alone.sensitivity.value) == (rates[1], None)
    assert (alone.verdict, findings.as_data(alone)["auc"]) == ("inconclusive", None)
    assert scored("tumour", "normal", rows=slice(1)).verdict == "inconclusive"


def test_the_command_writes_its_report_and_refuses_clearly(run, model, pilot):
    Path("model.json").write_bytes(model.to_json())
    cohort = joined((pilot.values[:1], pilot.labels[:1]), NEW)
    cohort.values.T.to_csv("new.csv")
    cohort.samples.assign(site=["x", "y", "z"] * 40 + ["x"]).to_csv("sheet.csv", index_label="id")
    cohort.values.T.iloc[100:].to_csv("other.csv")

    line = "validate model.json new.csv --samples sheet.csv --label class --out checked"
    status, printed, _ = run(f"{line} --lowest-sensitivity 70%")
    assert (status, printed.startswith("The test passed"), "A000" in printed) == (0, True, True)
    data = json.loads(Path("checked/validation.json").read_text())
    assert (data["sensitivity"]["lowest"], data["training_samples"]) == (0.7, ["A000"])
    assert data["model_checksum"] == json.loads(model.to_json())["checksum"]
    assert Path("checked/validation.pdf").read_bytes().startswith(b"%PDF")
    assert len(pd.read_csv("checked/validation_calls.csv")) == 121
    for typed, cause in {
        line: "already holds",
        f"{line}2 --label site": "holds x, y, z",
        f"{line}2 --lowest-specificity 60": "such as 0.9",
        f"{line}2 --shared-ids maybe": "'same' or 'new'",
        f"{line}2".replace("new.csv", "other.csv"): "genes needed",
        "validate model.json new.csv --out checked2": "Add a sample sheet",
    }.items():
        status, _, message = run(typed)
        assert (status, cause in message) == (2, True), message
