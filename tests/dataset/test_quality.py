import numpy as np
import pytest
from scipy import stats
from sklearn.decomposition import PCA

from panelplan import prepare, read_cohort
from panelplan.dataset.confounding import association, batch_columns
from panelplan.dataset.quality import check_quality, principal_components
from tests.planted import cohort_of, is_case, log_values, measured, with_columns

CASE = is_case(24).astype(float)
NOISE = np.random.default_rng(5).normal(size=24)


def report_on(cohort):
    return check_quality(prepare(cohort))


@pytest.mark.parametrize("scale", ["log", "linear", "counts", "ct"])
@pytest.mark.parametrize(("n_samples", "n_genes"), [(6, 2000), (12, 1), (40, 6), (60, 30)])
def test_clean_data_raises_no_alarm(scale, n_samples, n_genes):
    for seed in range(5):
        cohort = measured(scale, n_samples, n_genes, seed)
        dataset = prepare(cohort)
        assert dataset.groups is None
        assert dataset.safeguards + check_quality(dataset).warnings == ()


def test_pca_equals_scikit_learn():
    X = log_values()
    components, explained = principal_components(X)
    reference = PCA(2, svd_solver="full")
    assert np.allclose(np.abs(components), np.abs(reference.fit_transform(X)))
    assert np.allclose(explained, reference.explained_variance_ratio_)


def test_a_noisy_sample_is_an_outlier():
    values = log_values()
    values[4] += np.random.default_rng(1).normal(0, 1.5, 300)
    report = report_on(cohort_of(values))
    assert list(np.flatnonzero(report.outliers)) == [4]
    assert "s004" in report.warnings[0]


@pytest.mark.parametrize(("copies", "noise"), [(2, 0), (2, 0.12), (4, 0.12), (8, 0)])
def test_replicates_share_a_group_even_when_every_sample_has_some(copies, noise):
    values = np.repeat(log_values(8), copies, axis=0)
    values += np.random.default_rng(1).normal(0, noise, values.shape)
    dataset = prepare(cohort_of(values))
    assert np.array_equal(dataset.groups, np.repeat(range(8), copies))
    assert "Near-duplicate" in dataset.safeguards[0]


def test_a_copy_in_the_other_class_is_a_caution_and_joins_both_patients():
    values = log_values()
    values[20] = values[1] + 0.3
    dataset = prepare(cohort_of(values, patient=np.arange(24) % 12))
    assert list(np.flatnonzero(dataset.groups == dataset.groups[1])) == [1, 8, 13, 20]
    assert "different classes: s001 = s020" in dataset.cautions[0]


def test_classes_that_differ_in_every_gene_are_not_taken_for_replicates():
    shifts = np.random.default_rng(1).normal(0, 3, 300)
    assert prepare(cohort_of(log_values(6) + np.outer(is_case(6), shifts))).groups is None


@pytest.mark.parametrize("scale", ["log", "linear", "counts"])
@pytest.mark.parametrize(
    "column",
    [
        {"x": CASE},
        {"x": 10 + 90 * CASE},
        {"x": np.where(np.arange(24) == 0, 1, CASE) * 10},
        {"x": np.where(np.arange(24) == 0, np.nan, CASE) * 10},
        {"x": 10 * CASE + 0.02 * np.abs(NOISE)},
        {"Tumor size (cm)": 20 + 5 * CASE + NOISE},
        {"psa": 30 + 9 * CASE + NOISE},
    ],
)
def test_a_column_that_leaks_the_label_never_becomes_a_gene(scale, column):
    cohort = measured(scale, serum=(30 + 9 * CASE + NOISE) * 1000)
    dataset, clean = prepare(with_columns(cohort, **column)), prepare(cohort)
    assert np.array_equal(dataset.X, clean.X)
    assert f"Set aside {next(iter(column))} " in dataset.safeguards[0]


def test_a_score_in_whole_numbers_is_no_gene_among_decimals():
    dataset = prepare(with_columns(measured("log"), MMSE=np.rint(27 - 6 * CASE + NOISE)))
    assert "MMSE" not in dataset.genes


def test_a_grade_is_no_gene_among_whole_intensities():
    cohort = cohort_of(np.rint(2 ** log_values()), "linear")
    assert "pT" not in prepare(with_columns(cohort, pT=1 + 2 * CASE + (NOISE > 0))).genes


@pytest.mark.parametrize(
    ("scale", "column"),
    [
        ("counts", CASE * np.rint(900 + 100 * NOISE)),
        ("log", CASE * (9 + 0.3 * NOISE)),
        ("log", 3 + 9 * CASE + 0.3 * NOISE),
        ("ct", np.where(CASE, 25 + NOISE, 40)),
    ],
)
def test_a_true_marker_stays_however_strong(scale, column):
    assert (
        "MHC class II" in prepare(with_columns(measured(scale), **{"MHC class II": column})).genes
    )


def test_a_sheet_column_that_tells_the_class_is_named():
    cohort = measured("log", ward=CASE, dose=CASE + NOISE / 10, sex=NOISE > 0, tube=NOISE)
    assert "'dose', 'ward'." in report_on(cohort).remarks[0]


def test_association_is_cramers_v_less_its_bias():
    y, batch = is_case(200), np.repeat([0, 1, 0, 1], [80, 20, 20, 80])
    plain = stats.contingency.association(stats.contingency.crosstab(y, batch).count)
    assert association(batch, y) == pytest.approx(np.sqrt((199 * plain**2 - 1) / 198))


def test_batch_columns_are_known_by_name():
    batches = ["Batch_ID", "RunDate", "center", "plate", "scan.date", "site"]
    others = ["date of birth", "platelets", "primary_site", "label", "trunk"]
    cohort = measured("log", **dict.fromkeys(batches + others, NOISE))
    assert batch_columns(cohort) == batches


def test_a_confounded_batch_is_a_caution_and_a_balanced_one_is_not():
    assert "'plate' is confounded" in prepare(measured("log", 6, plate=is_case(6))).cautions[0]
    batch = np.arange(24) % 2
    shifts = np.random.default_rng(1).normal(0, 1, 300)
    report = report_on(cohort_of(log_values() + np.outer(batch, shifts), plate=batch))
    assert report.warnings == ()
    assert "cluster by the batch 'plate'" in report.remarks[0]


def test_a_class_that_was_sequenced_more_deeply_is_a_caution():
    counts = np.random.default_rng(1).poisson(2 ** log_values() * (1 + 9 * CASE[:, None]))
    assert "times as deeply" in prepare(cohort_of(counts, "counts")).cautions[0]


@pytest.mark.parametrize(
    ("name", "safeguard", "warning"),
    [
        ("alon", "22 patients", None),
        ("bladderbatch", "compared within batches", "confounded"),
        ("cervical_mirna", "29 patients", "usual number of reads"),
        ("golub", None, None),
        ("khan", "EWS-C6 = EWS-C9, EWS-T13 = TEST-21.", None),
        ("pickrell", None, None),
        ("singh", None, None),
        ("yeoh", None, None),
    ],
)
def test_public_cohorts_raise_only_their_true_alarms(public_data, name, safeguard, warning):
    folder = public_data / "cohorts" / name
    cohort = read_cohort(
        folder / "expression.csv.gz", samples=folder / "samples.csv", label="class"
    )
    dataset = prepare(cohort)
    warnings = check_quality(dataset).warnings
    assert (len(dataset.safeguards), len(warnings)) == (bool(safeguard), bool(warning))
    assert all(safeguard in text for text in dataset.safeguards)
    assert all(warning in text for text in warnings)


def test_genes_that_were_picked_on_these_samples_are_a_caution():
    noise = log_values(n_genes=3000, effect=0)
    picked = stats.ttest_ind(noise[:12], noise[12:]).pvalue < 0.04
    assert "picked by comparing" in prepare(cohort_of(noise[:, picked])).cautions[0]
