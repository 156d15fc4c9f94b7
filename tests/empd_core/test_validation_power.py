import numpy as np
import pytest
from scipy import stats

from empd_core import DesignError
from empd_core.sample_size import exact_interval, pass_mark, powered_validation


def by_brute_force(expected, lowest, power, most=700):
    """The size after the last one that lacks the power, and its pass mark."""
    n, right = np.arange(1, most)[:, None], np.arange(most + 1)
    marks = (stats.binom.sf(right - 1, n, lowest) <= 0.025).argmax(axis=1)
    last_short = np.flatnonzero(stats.binom.sf(marks - 1, n[:, 0], expected) < power).max()
    return last_short + 2, marks[last_short + 1]


@pytest.mark.parametrize(
    ("rates", "lowest", "power"),
    [((0.9, 0.6), (0.75, 0.4), 0.8), ((1, 0.97), (0.9, 0.9), 0.9), ((0.3, 0.99), (0.02, 0.5), 0.5)],
)
def test_sizes_and_marks_are_those_of_the_exact_binomial(rates, lowest, power):
    study = powered_validation(
        *rates, lowest_sensitivity=lowest[0], lowest_specificity=lowest[1], power=power
    )
    for mark, *given in zip((study.cases, study.controls), rates, lowest, strict=True):
        assert (mark.patients, mark.needed) == by_brute_force(*given, power**0.5, 300)
    assert study.power == pytest.approx(study.cases.power * study.controls.power)
    assert study.power >= power


def test_a_lone_mark_has_all_the_power_and_sets_the_enrolment():
    study = powered_validation(
        0.9, 0.5, lowest_sensitivity=0.75, lowest_specificity=None, prevalence=0.1
    )
    assert (study.cases.patients, study.cases.needed) == by_brute_force(0.9, 0.75, 0.8, 200)
    assert (study.controls, study.patients) == (None, 10 * study.cases.patients)


@pytest.mark.parametrize("lowest", [0.01, 0.4, 0.8, 0.99])
def test_a_mark_is_passed_exactly_when_the_interval_clears_the_lowest_rate(lowest):
    for n in (1, 5, 17, 58, 400):
        clears = [exact_interval(right, n)[0] > lowest for right in range(n + 1)]
        assert clears == [right >= pass_mark(n, lowest) for right in range(n + 1)]
    assert exact_interval(52, 58) == pytest.approx(stats.binomtest(52, 58).proportion_ci())


@pytest.mark.parametrize(("lowest", "cause"), [(0.9, "No study can"), (0.899, "over 5,000")])
def test_a_rate_that_cannot_be_shown_is_refused(lowest, cause):
    with pytest.raises(DesignError, match=cause):
        powered_validation(0.9, 0.9, lowest_sensitivity=lowest, lowest_specificity=0.5)
