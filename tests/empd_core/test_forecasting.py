import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

from empd_core import DesignError, Target, forecast, signal_test, tradeoff
from empd_core.forecasting import resize
from empd_core.forecasting.genes import gene_correlations
from empd_core.patients import Patients
from empd_core.threshold import OperatingPoint
from panelplan import load_example

SLACK = 1e-9
DEFAULT = {"statistic": "moderated", "classifier": "linear"}


def planted(size, effect, *, genes=600, markers=15, seed=0, cases=None):
    rng = np.random.default_rng(seed)
    y = np.repeat([0, 1], [size, cases or size])
    X = rng.normal(size=(len(y), genes)) + rng.normal(size=(len(y), 3)) @ rng.normal(
        0, 0.3, (3, genes)
    )
    X[y == 1, :markers] += effect
    return X, y


def run(X, y, study_size=60, **settings):
    return forecast(X, y, study_size=study_size, n_jobs=1, **settings)


@pytest.fixture(scope="module")
def moderate():
    return run(*planted(12, 1.4))


def back_test(X, y, pilots, grid):
    """Each pilot's error, that of its own last point, and whether the truth is low or high."""
    size = np.bincount(y).min()
    truth = tradeoff(X, y, repeats=10, n_folds=10, n_jobs=1, **grid).median
    for rows in pilots:
        f = run(X[rows], y[rows], size, **grid)
        last = f.pilot.reference[np.isin(f.pilot.panel_sizes, grid["panel_sizes"])]
        yield np.abs(f.accuracy - truth), np.abs(last - truth), truth < f.low, truth > f.high


@pytest.fixture(scope="module")
def ideal():
    grid = {"phase1_sizes": [20, 40], "panel_sizes": [10, 30]}
    pilots = [np.r_[start : start + 12, 50 + start : 62 + start] for start in (0, 12, 24)]
    effects = enumerate([0.8, 1.0, 1.2, 1.5, 2.0])
    results = [r for s, e in effects for r in back_test(*planted(50, e, seed=s), pilots, grid)]
    return np.mean(results, axis=(0, 2, 3))


def test_pilots_foresee_the_finished_study_better_than_their_own_last_point(ideal):
    error, carried, below, _ = ideal
    assert error < min(0.1, 0.7 * carried)
    assert below <= 0.1


def test_the_interval_covers_ideal_markers_on_both_sides(ideal):
    *_, below, above = ideal
    assert 1 - below - above > 0.65


def test_the_interval_covers_real_endpoints_on_both_sides():
    example, rng, results = load_example(), np.random.default_rng(0), []
    grid = {"phase1_sizes": [15, 25], "panel_sizes": [10, 30]}
    endpoints = {"bcrabl_vs_neg": "BCR/ABL", "relapse": "TRUE", "lineage": "T", "sex": "F"}
    for column, case in endpoints.items():
        known = example.samples[column] != ""
        X, y = example.values[known].to_numpy()[:, ::4], example.samples[column][known] == case
        y = y.to_numpy(int)
        classes = [np.flatnonzero(y == label) for label in (0, 1)]
        pilots = [np.ravel([rng.permutation(each)[:12] for each in classes]) for _ in range(4)]
        results += back_test(X, y, pilots, grid)
    *_, below, above = np.mean(results, axis=(0, 2, 3))
    assert 0.65 < 1 - below - above < 1
    assert max(below, above) < 0.25


def test_forced_genes_take_up_room_on_the_panel():
    X, y = planted(12, 2)
    free, forced = run(X, y), run(X, y, forced=range(590, 600))
    assert forced.panel_sizes[0] == 10
    assert forced.accuracy[-1, 0] < free.accuracy[-1, free.panel_sizes == 10][0]


def test_the_forecast_is_of_the_classifier_in_use():
    X, y = planted(8, 3, genes=30)
    assert run(X, y).accuracy[-1].min() > 0.9
    assert run(X, y, classifier=DummyClassifier()).accuracy.max() < 0.58


@pytest.mark.parametrize("effect", [0, 1.2, 4])
@pytest.mark.parametrize(("size", "cases"), [(4, 4), (8, 8), (25, 9)])
def test_more_patients_never_hurt_and_distance_never_narrows(size, cases, effect):
    f = resize(run(*planted(size, effect, cases=cases)), 400, phase1_sizes=range(2, 61))
    assert ((f.low >= 0) & (f.low <= f.accuracy + SLACK)).all()
    assert ((f.accuracy <= f.high + SLACK) & (f.high <= 1 + SLACK)).all()
    assert (f.relative <= 1 + SLACK).all()
    width = (f.high - f.low)[f.phase1_sizes >= 10]
    for rising in (f.accuracy, width, f.assurance(), f.assurance(0.8, absolute=True)):
        assert (np.diff(rising, axis=0) >= -SLACK).all()


@pytest.mark.parametrize("settings", [{}, DEFAULT, DEFAULT | {"forced": [0, 599]}])
@pytest.mark.parametrize(("effect", "controls"), [(0.5, 12), (1.4, 12), (1.4, 40), (3, 12)])
def test_a_larger_study_is_never_worse_and_nothing_jumps(effect, controls, settings):
    pilot = run(*planted(controls, effect, cases=12), **settings)
    targets = (
        Target(0.8, "balanced accuracy"),
        Target.clinical(OperatingPoint("sensitivity", 0.9), 0.6),
    )
    sizes = [*range(12, 22), 40, 41, 100, 300, 1000, 5000]
    for question, external in [("diagnosis", False), (None, False), (None, True)]:
        asked = {"question": question, "external": external, "phase1_sizes": [5, 12]}
        studies = [resize(pilot, size, **asked) for size in sizes]
        steps = np.diff([[*f.accuracy, f.reference] for f in studies], axis=0)
        assert steps.min() >= -SLACK and steps[:9].max() < 0.04
        for target in targets:
            assert np.diff([f.assurance(target) for f in studies], axis=0).min() >= -SLACK


def test_each_class_is_credited_with_its_own_patients():
    pilot = run(*planted(30, 1.2, cases=10), **DEFAULT)
    f = resize(pilot, (255, 45), phase1_sizes=[8, 10, 40, 45, 100])
    assert f.discovery.tolist() == [[8, 8], [30, 10], [40, 40], [45, 45], [100, 45]]
    equal = [resize(pilot, size, phase1_sizes=[40]) for size in (45, 255)]
    assert (equal[0].accuracy < f.accuracy[2]).all() and (f.accuracy[2] < equal[1].accuracy).all()
    assert (f.accuracy[3] < f.accuracy[4]).all()
    assert resize(pilot, 20).study_patients == (30, 20)
    with pytest.raises(DesignError, match="at least 30 and 10"):
        resize(pilot, (20, 20))


def test_someone_elses_data_is_no_part_of_the_study_and_widens_the_range(moderate):
    outside = resize(moderate, 60, external=True)
    np.testing.assert_allclose(outside.accuracy, moderate.accuracy)
    assert (outside.high - outside.low > moderate.high - moderate.low + 0.01).all()
    easy = Target(0.6, "balanced accuracy")
    assert (outside.assurance(easy) < moderate.assurance(easy))[-1].all()
    smaller = resize(outside, (8, 20))
    assert smaller.external and smaller.discovery[-1].tolist() == [8, 20]


def test_a_prognosis_is_the_cautious_prior_and_strong_evidence_outweighs_it():
    gaps = []
    for effect in (0.6, 3):
        unasked = run(*planted(10, effect), **DEFAULT)
        diagnosis, prognosis = (resize(unasked, 60, question=q) for q in ("diagnosis", "prognosis"))
        np.testing.assert_array_equal(unasked.accuracy, prognosis.accuracy)
        assert (prognosis.accuracy <= diagnosis.accuracy + SLACK).all()
        gaps.append((diagnosis.reference - prognosis.reference).mean())
    assert gaps[0] > 0.02 and gaps[1] < 0.005


def test_the_luckiest_pilots_of_a_hard_prognosis_are_not_taken_at_their_word():
    example, rng = load_example(), np.random.default_rng(0)
    known = example.samples["relapse"] != ""
    X = example.values[known].to_numpy()[:, ::12]
    y = (example.samples["relapse"][known] == "TRUE").to_numpy(int)
    settings = {"phase1_sizes": [25], "panel_sizes": [10, 30], **DEFAULT}
    truth = tradeoff(X, y, repeats=10, n_folds=10, n_jobs=1, **settings).median.mean()
    classes = [np.flatnonzero(y == label) for label in (0, 1)]
    pilots = [np.ravel([rng.permutation(each)[:6] for each in classes]) for _ in range(20)]
    signals = [signal_test(X[rows], y[rows], permutations=19, n_jobs=1) for rows in pilots]
    forecasts = [
        run(X[rows], y[rows], 35, signal=signal, **settings)
        for rows, signal in zip(pilots, signals, strict=True)
    ]
    luckiest = sorted(forecasts, key=lambda f: f.pilot.reference.mean())[-3:]
    measured = np.mean([f.pilot.reference for f in luckiest])
    assert np.mean([f.reference for f in luckiest]) < measured - 0.03
    assert np.mean([(f.low <= truth) & (truth <= f.high) for f in luckiest]) > 0.8


def test_the_correlations_are_those_that_were_planted():
    rng, y = np.random.default_rng(0), np.repeat([0, 1], 150)
    X = rng.normal(size=(300, 200)) + 3 * np.outer(y, np.arange(200) < 30)
    assert gene_correlations(X, Patients.of(y)) == pytest.approx((0, 0), abs=0.02)
    X += 0.5 * rng.normal(size=(300, 1))
    X[:, ::2] *= -1
    assert gene_correlations(X, Patients.of(y)) == pytest.approx((0.2, 0.2), abs=0.03)


def test_a_slow_classifier_is_not_cross_validated_again(monkeypatch):
    X, y = planted(8, 3, genes=30)
    grid = {"phase1_sizes": [6, 3], "panel_sizes": [20, 5]}
    measured = tradeoff(X, y, classifier=DummyClassifier(), repeats=2, **grid)
    monkeypatch.delattr(DummyClassifier, "fit")
    assert run(X, y, classifier=DummyClassifier(), measured=measured).accuracy.max() < 0.58


def test_meets_the_measured_curve_when_the_study_is_the_pilot():
    X, y = planted(14, 1.5)
    grid = {"phase1_sizes": [4, 7, 10, 13], "panel_sizes": [5, 15, 50]}
    f, measured = run(X, y, 14, **grid), tradeoff(X, y, n_jobs=1, **grid)
    assert np.abs(f.accuracy - measured.median).mean() < 0.025
    later = resize(f, 100, **grid)
    assert (f.high - f.low).mean() < (later.high - later.low).mean()


def test_no_signal_gives_no_design_and_an_interval_down_to_chance():
    forecasts = [run(*planted(10, 0, seed=seed)) for seed in range(12)]
    silent = [f for f in forecasts if not f.signal.found]
    assert len(silent) >= 10
    assert np.mean([f.accuracy for f in forecasts]) < 0.62
    for f in silent:
        assert (f.low <= 0.5 + SLACK).all()
        frontiers = (f.frontier(0.9), f.frontier(0.5, absolute=True), *f.frontier_band())
        assert not any(frontier.reached.any() for frontier in frontiers)


def test_many_independent_genes_without_signal_get_no_good_forecast():
    y, references = np.arange(24) % 2, []
    for X in np.random.default_rng(0).normal(size=(6, 24, 2000)):
        signal = signal_test(X, y, permutations=19, n_jobs=1)
        references.append(run(X, y, 100, signal=signal, **DEFAULT).reference)
    assert np.mean(references) < 0.7


def test_strong_signal_needs_few_patients():
    f = run(*planted(10, 3, markers=60))
    assert f.reference.min() > 0.93
    assert f.frontier(0.95, 0.8).patients_needed[30] <= 6
    assert not f.assurance(1.01, absolute=True).any()


def test_the_band_holds_the_frontier_and_assurance_falls_with_the_target(moderate):
    optimistic, pessimistic = moderate.frontier_band(0.95)
    middle = moderate.frontier(0.95).reached
    assert pessimistic.reached.sum() < middle.sum() < optimistic.reached.sum()
    assert (pessimistic.reached <= middle).all() and (middle <= optimistic.reached).all()
    assert (np.diff([moderate.assurance(t) for t in (0.8, 0.9, 0.95, 1)], axis=0) <= SLACK).all()
    assert ((moderate.assurance(0.95) >= 0.5) == (moderate.relative >= 0.95)).all()


def test_a_design_depends_on_neither_the_grid_the_threads_nor_the_units(moderate):
    X, y = planted(12, 1.4)
    f = forecast(X, y, study_size=60, phase1_sizes=[30, 5], panel_sizes=[100, 10], n_jobs=2)
    at = np.ix_([10, 2], [7, 3])
    np.testing.assert_allclose(f.accuracy, moderate.accuracy[at], atol=1e-12)
    np.testing.assert_allclose(f.low, moderate.low[at], atol=1e-12)
    np.testing.assert_allclose(run(1000 * X + 7, y).accuracy, moderate.accuracy, atol=0.005)


def test_replicates_are_not_counted_as_patients():
    X, y = planted(8, 0, seed=1)
    f = run(np.repeat(X, 3, axis=0), np.repeat(y, 3), 500, groups=np.repeat(np.arange(16), 3))
    assert (f.record.patients, f.horizon, f.signal.found) == ((8, 8), 120, False)
    assert f.accuracy.mean() < 0.7


def test_paired_samples():
    X, y = planted(8, 2.5)
    f = run(X, y, groups=np.tile(np.arange(8), 2))
    assert f.signal.found and f.accuracy[-1].min() > 0.85


@pytest.mark.parametrize("genes", [1, 3, 50])
def test_few_genes_and_constant_ones(genes):
    X, y = planted(10, 3, genes=genes)
    f = run(np.hstack([X, np.zeros((20, 2 * genes))]), y)
    assert f.panel_sizes.max() == 3 * genes
    assert f.accuracy[-1].min() > 0.8


def test_progress_rises_to_one():
    shares = []
    run(*planted(6, 1), progress=shares.append)
    assert shares == sorted(shares) and shares[-1] == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"study_size": 7}, "at least 8"),
        ({"study_size": 40, "phase1_sizes": [41]}, "at most 40.*the study has no more"),
        ({"study_size": 500, "phase1_sizes": [121]}, "at most 120.*back-test.*pilot of 8"),
        ({"panel_sizes": [501]}, "at most 500.*back-test"),
        ({"study_size": 40.5}, "whole numbers"),
        ({"study_size": (40, 40, 40)}, "two numbers"),
        ({"question": "screening"}, "diagnosis or prognosis"),
    ],
)
def test_declines_beyond_its_range(settings, message):
    with pytest.raises(DesignError, match=message):
        run(*planted(8, 1), **settings)
