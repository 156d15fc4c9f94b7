from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from panelplan import InputError, prepare
from panelplan.preprocessing import Recipe, complete_recipe, fit_preprocessor
from tests.planted import MARKERS, cohort_of, is_case, log_values, measured, part

KINDS = [("log", 300), ("linear", 1200), ("linear", 300), ("counts", 300), ("ct", 40)]


def fold_changes(dataset):
    return dataset.X[dataset.y == 1].mean(axis=0) - dataset.X[dataset.y == 0].mean(axis=0)


@pytest.mark.parametrize(
    ("scale", "n_genes", "normalisation", "transform"),
    [
        ("log", 1200, "none", "none"),
        ("linear", 1200, "quantile", "arcsinh"),
        ("linear", 60, "loading", "arcsinh"),
        ("counts", 1200, "loading", "log2"),
        ("ct", 40, "loading", "none"),
        ("ct", 2, "none", "none"),
    ],
)
def test_default_recipe(scale, n_genes, normalisation, transform):
    assert complete_recipe(measured(scale, 24, n_genes)) == Recipe(normalisation, transform)


@pytest.mark.parametrize(("scale", "n_genes"), KINDS)
def test_planted_markers_come_first_with_their_log2_fold_change(scale, n_genes):
    dataset = prepare(measured(scale, 40, n_genes))
    change = fold_changes(dataset)
    assert {dataset.genes[index] for index in np.argsort(-change)[:5]} == set(MARKERS)
    assert change[:5].mean() == pytest.approx(2, abs=0.3)


@pytest.mark.parametrize("scale", ["linear", "counts"])
@pytest.mark.parametrize("normalisation", ["quantile", "loading", "none"])
@pytest.mark.parametrize("transform", ["arcsinh", "log2"])
def test_every_recipe_gives_log2_units(scale, normalisation, transform):
    cohort = cohort_of(np.rint(2 ** log_values(40)), scale)
    X = prepare(cohort, recipe=Recipe(normalisation, transform)).X
    high = cohort.values.to_numpy() > 1000
    assert np.median(np.abs(X[high] - np.log2(cohort.values.to_numpy()[high]))) < 0.15


def test_log_values_are_used_as_they_are_and_never_logged_again():
    cohort = measured("log")
    assert np.array_equal(prepare(cohort).X, cohort.values)
    with pytest.raises(InputError, match="must not be logged again"):
        prepare(cohort, recipe=Recipe(transform="log2"))


def test_log_values_that_were_never_normalised_lose_their_loading():
    levels = log_values(n_genes=1000)
    loading = np.random.default_rng(1).normal(0, 1, (24, 1))
    X = prepare(cohort_of(levels + loading)).X
    assert np.abs(X - levels - loading.mean()).max() < 0.1


def test_quantile_normalisation_equals_the_textbook_ranks():
    values = 2 ** log_values()
    X = fit_preprocessor(cohort_of(values, "linear"), Recipe("quantile", "none")).X
    ranks = stats.rankdata(values, axis=1).astype(int) - 1
    assert np.allclose(X, np.sort(values).mean(axis=0)[ranks])


def test_size_factors_equal_those_of_deseq():
    counts = measured("counts").values.to_numpy() + 5
    factors = stats.gmean(counts, axis=0) / counts
    factors = np.exp(np.median(np.log(factors), axis=1))
    X = fit_preprocessor(cohort_of(counts, "counts"), Recipe(transform="none")).X
    assert np.allclose(X, counts * factors[:, None])


@pytest.mark.parametrize("normalisation", ["quantile", "loading"])
@pytest.mark.parametrize("floor", [0, 200])
def test_undetected_values_do_not_carry_the_loading(normalisation, floor):
    values = measured("linear").values.to_numpy()
    values = np.where(values < 200, floor, values)
    cohort = cohort_of(values, "linear")
    fit = fit_preprocessor(cohort, Recipe(normalisation))
    at_floor = cohort.values[list(fit.preprocessor.genes)].to_numpy() == floor
    assert set(fit.X[at_floor]) == {fit.X.min()}


def test_one_dominant_gene_does_not_make_all_others_differ():
    counts = measured("counts").values.to_numpy().copy()
    counts[12:, 0] = counts[12:].sum(axis=1) * 1.5
    assert abs(np.median(fold_changes(prepare(cohort_of(counts, "counts"))))) < 0.05


def test_library_sizes_that_differ_900_fold_leave_little_trace():
    rng = np.random.default_rng(0)
    depth = rng.permutation(np.geomspace(1 / 300, 3, 40))
    counts = rng.poisson(2 ** log_values(40, 600, effect=0) * depth[:, None])
    X = prepare(cohort_of(counts, "counts")).X
    assert np.ptp(np.median(X - X.mean(axis=0), axis=1)) < 0.05 * np.log2(900)


def test_housekeeping_genes_normalise_a_panel_that_is_all_markers():
    cohort = measured("ct", n_genes=7)
    names = {"g0005": "Gapdh", "g0006": "ACTB"}
    dataset = prepare(replace(cohort, values=cohort.values.rename(columns=names)))
    assert list(dataset.genes) == MARKERS
    assert fold_changes(dataset) == pytest.approx(2, abs=0.5)


def test_missing_values_and_constant_genes():
    values = log_values()
    values[:12, 10], values[:, 11], values[3, 12], values[4, 12] = np.nan, 7.5, np.nan, -np.inf
    dataset = prepare(cohort_of(values))
    assert {"g0010", "g0011"}.isdisjoint(dataset.genes)
    filled = dataset.X[3:5, dataset.genes.index("g0012")]
    assert filled == pytest.approx(np.delete(values[:, 12], [3, 4]).mean())


@pytest.mark.parametrize(("scale", "nothing"), [("log", np.nan), ("counts", 0), ("ct", 40)])
def test_a_sample_with_nothing_measured_is_left_out(scale, nothing):
    cohort = measured(scale)
    cohort.values.loc["s002"] = nothing
    dataset = prepare(cohort)
    assert "s002" not in dataset.samples
    assert any("s002" in note for note in dataset.notes)


@pytest.mark.parametrize(("scale", "n_genes"), KINDS)
def test_each_sample_is_transformed_on_its_own(scale, n_genes):
    everyone = measured(scale, 40, n_genes)
    everyone.values.iloc[::7, 9] = np.nan
    everyone.values.iloc[0, 8] = -np.inf
    training = part(everyone, slice(0, 40, 2))
    dataset = prepare(training)
    together = dataset.preprocessor.transform(part(everyone, genes=slice(None, None, -1)))
    assert np.array_equal(together.loc[list(dataset.samples)], dataset.X)
    for row in (0, 7, 39):
        alone = dataset.preprocessor.transform(part(everyone, [row]), MARKERS)
        assert np.array_equal(alone, together.iloc[[row]][MARKERS])


@pytest.mark.parametrize(
    ("scale", "n_genes", "spoil"),
    [
        ("log", 300, lambda values: 2**values),
        ("log", 300, lambda values: values + 1),
        ("log", 10, lambda values: values - 6),
        ("log", 300, lambda values: values - values.mean()),
        ("log", 300, lambda values: values.iloc[:, ::-1].set_axis(values.columns, axis=1)),
        ("linear", 1200, lambda values: np.log2(values.clip(1))),
        ("linear", 1200, lambda values: values.iloc[:, ::-1].set_axis(values.columns, axis=1)),
        ("linear", 30, lambda values: np.log2(values.clip(1))),
        ("counts", 300, lambda values: np.log2(values + 1)),
    ],
)
def test_another_scale_or_platform_is_refused_whatever_it_claims_to_be(scale, n_genes, spoil):
    cohort = measured(scale, 24, n_genes)
    preprocessor = prepare(cohort).preprocessor
    with pytest.raises(InputError, match="scale or platform"):
        preprocessor.transform(replace(cohort, values=spoil(cohort.values)))


def test_new_samples_need_the_scale_and_the_genes():
    cohort = measured("linear", n_genes=1200)
    transform = prepare(cohort).preprocessor.transform
    with pytest.raises(InputError, match="read as log values"):
        transform(replace(cohort, scale="log"))
    with pytest.raises(InputError, match="lack 1 of the 5 genes needed: g0000"):
        transform(part(cohort, genes=slice(1, None)), MARKERS)
    with pytest.raises(InputError, match="full matrix"):
        transform(part(cohort, genes=slice(5)), MARKERS)
    cohort.values.loc["s001", MARKERS] = np.nan
    with pytest.raises(InputError, match="measured in s001"):
        transform(cohort, MARKERS)


def test_values_that_need_no_normalising_can_come_as_the_panel_alone():
    cohort = measured("log")
    panel = part(cohort, genes=slice(5))
    assert prepare(cohort).preprocessor.transform(panel, MARKERS).equals(panel.values)


def test_batch_adjustment_removes_the_batch_keeps_the_markers_and_ignores_the_labels():
    batch = np.arange(40) % 2
    shifts = np.random.default_rng(1).normal(0, 1, 300)
    cohort = cohort_of(log_values(40) + np.outer(batch, shifts), batch=batch)
    dataset = prepare(cohort, recipe=Recipe(batch="batch"))
    assert np.abs(dataset.X[batch == 1].mean(0) - dataset.X[batch == 0].mean(0)).max() < 0.3
    assert fold_changes(dataset)[:5] == pytest.approx(2, abs=0.4)
    assert np.array_equal(dataset.preprocessor.transform(part(cohort, [3])), dataset.X[[3]])
    unlabelled = replace(cohort, samples=cohort.samples[["batch"]], label=None)
    assert np.array_equal(fit_preprocessor(unlabelled, Recipe(batch="batch")).X, dataset.X)


@pytest.mark.parametrize(
    ("batch", "cause"), [(is_case(24), "confounded"), (np.arange(24), "does not divide")]
)
def test_a_batch_that_cannot_be_adjusted_for_is_refused(batch, cause):
    with pytest.raises(InputError, match=cause):
        prepare(measured("log", day=batch), recipe=Recipe(batch="day"))
