import numpy as np
import pytest
from scipy.stats import ttest_ind

from empd_core import Binary, DesignError, signal_test, tradeoff
from empd_core.endpoint import categorical

Y = np.repeat([0, 1], [6, 5])
X = np.random.default_rng(0).normal(size=(11, 30)) + Y[:, None]


def test_the_engine_takes_an_endpoint_as_it_takes_labels():
    named = Binary(Y, ("well", "ill"))  # the case sorts first, which labels could not say
    by_labels, by_endpoint = (tradeoff(X, y, repeats=2) for y in (Y, named))
    np.testing.assert_array_equal(by_endpoint.sensitivity, by_labels.sensitivity)
    assert (by_endpoint.record.patients, by_endpoint.record.chance) == ((6, 5), 0.5)
    assert signal_test(X, named).p_value == signal_test(X, Y).p_value
    assert (named.name_of("case"), named.by_name(named.sizes())) == ("ill", {"well": 6, "ill": 5})


def test_effects_give_students_t():
    difference, spread = Binary(Y).effects(X)
    t = difference / spread / np.sqrt(1 / 6 + 1 / 5)
    np.testing.assert_allclose(t, ttest_ind(X[Y == 1], X[Y == 0]).statistic)


def test_several_classes_are_counted_and_need_four_patients_each():
    endpoint = categorical(np.arange(11) % 3, "abc")
    assert (endpoint.sizes(), endpoint.n_paired(np.arange(11) // 3)) == ((4, 4, 3), 3)
    with pytest.raises(DesignError, match="smallest class has 3"):
        tradeoff(X, endpoint)
