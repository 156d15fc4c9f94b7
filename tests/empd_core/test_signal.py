import numpy as np
import pytest
from scipy import stats

from empd_core import signal_test


@pytest.mark.parametrize(
    ("controls", "cases", "paired"), [(8, 8, False), (8, 24, False), (10, 10, True)]
)
def test_p_values_are_uniform_without_signal(planted, controls, cases, paired):
    p_values = []
    for seed in range(150):
        X, y = planted(controls, cases, genes=64, shift=0, seed=seed)
        groups = np.arange(20) % 10 if paired else None
        X += 2 * X[groups, ::-1] if paired else 0
        p_values.append(
            signal_test(X, y, groups=groups, permutations=19, random_state=seed, n_jobs=1).p_value
        )
    assert stats.binomtest(np.sum(np.array(p_values) <= 0.05), 150, 0.05).pvalue > 0.01
    assert np.mean(p_values) == pytest.approx(0.525, abs=0.07)


@pytest.mark.parametrize(("informative", "shift"), [(1, 4), (100, 1.0)])
def test_one_strong_gene_and_many_weak_ones_are_both_found(planted, informative, shift):
    assert signal_test(*planted(12, 12, 2000, informative, shift)).found


def test_threads_do_not_change_the_p_value(planted):
    X, y = planted(shift=0.5)
    one, many = (signal_test(X, y, n_jobs=n) for n in (1, 3))
    np.testing.assert_array_equal(one.shuffled, many.shuffled)


def test_a_borderline_p_value_hardly_depends_on_the_seed(planted):
    pilots = (planted(12, 12, shift=0.75, seed=seed) for seed in range(50))
    X, y = next(pilot for pilot in pilots if 0.03 < signal_test(*pilot).p_value < 0.09)
    tests = [signal_test(X, y, random_state=seed) for seed in range(6)]
    assert 0 < np.ptp([test.p_value for test in tests]) < 0.015
    assert len(tests[0].shuffled) == 9999
    assert len(signal_test(*planted(12, 12, shift=3)).shuffled) == 199


def test_the_p_value_is_that_of_every_labelling_for_one_gene(planted):
    X, y = planted(5, 6, genes=1, shift=1)
    exact = stats.permutation_test(
        (X[:5, 0], X[5:, 0]), lambda a, b: abs(a.mean() - b.mean()), alternative="greater"
    )
    assert signal_test(X, y, permutations=20_000).p_value == pytest.approx(exact.pvalue, abs=0.01)


def test_a_batch_that_goes_with_the_class_is_no_signal(planted):
    X, y = planted(16, 16, shift=0)
    batch = np.repeat([0, 1, 0, 1], [13, 3, 3, 13])
    X += np.outer(batch, np.random.default_rng(1).normal(0, 1, 300))
    assert signal_test(X, y).found
    assert not signal_test(X, y, batches=batch).found
