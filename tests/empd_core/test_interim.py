from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats

from empd_core import signal_test, tradeoff
from empd_core.interim import (
    PRIORS,
    assess,
    chances,
    choose_look,
    later_looks,
    stop_bar,
    supports_design,
)
from empd_core.signal import design_bar, effective_size


def look_at(X, y, **options):
    signal = signal_test(X, y, permutations=199, n_jobs=1)
    measured = tradeoff(X, y, phase1_sizes=[3], panel_sizes=[1, 10], repeats=1, n_jobs=1)
    return assess(signal, measured, np.bincount(y), **options), signal, measured


def advised(p_value, patients, question=None):
    return choose_look(later_looks(p_value, patients, question=question), patients).patients


def test_a_clear_signal_goes_on_to_a_design(planted):
    interim, signal, measured = look_at(*planted(12, 12, shift=2))
    assert (interim.decision, interim.more, interim.next_look) == ("go", (0, 0), None)
    assert supports_design(signal, measured)


@pytest.mark.parametrize("question", PRIORS)
def test_a_small_pilot_is_never_stopped(planted, question):
    _, signal, measured = look_at(*planted(12, 12, shift=0))
    interim = assess(replace(signal, p_value=1.0), measured, (12, 12), question=question)
    assert interim.decision == "profile more"
    assert interim.more[0] == interim.more[1] >= 6
    assert 0 < interim.next_look.chance < 0.6


def test_many_patients_without_signal_are_stopped_and_a_slow_signal_is_not(planted):
    def stops(shift):
        pilots = (planted(100, 100, 200, shift=shift, seed=seed) for seed in range(30))
        p_values = [signal_test(*pilot, permutations=99, n_jobs=1).p_value for pilot in pilots]
        return np.sum(p_values > stop_bar(100))

    assert stops(0) >= 24
    assert stops(0.35) <= 1  # at best 71% accurate, and hidden from most pilots of 24 a class
    interim = look_at(*planted(100, 100, shift=0))[0]
    assert (interim.decision, interim.more) == ("stop", (0, 0))


def test_a_near_miss_or_an_accurate_panel_is_not_stopped_however_large(planted):
    _, signal, measured = look_at(*planted(12, 12, shift=0))

    def decision(p_value, accuracy):
        pilot = replace(signal, p_value=p_value), replace(measured, reference=np.array([accuracy]))
        return assess(*pilot, (300, 300)).decision

    assert decision(0.04, 0.62) == decision(0.3, 0.7) == "profile more"
    assert decision(0.3, 0.62) == "stop"


def test_classes_that_differ_too_little_are_stopped_once_that_is_known(planted):
    interim, signal, measured = look_at(*planted(600, 600, genes=10, informative=1, shift=0.25))
    assert signal.clears_bar and not supports_design(signal, measured)
    assert interim.decision == "stop"
    assert stats.norm.cdf(0.125) < interim.accuracy_limit < 0.6
    few = replace(measured, record=replace(measured.record, patients=(20, 20)))
    assert supports_design(signal, few)


@pytest.mark.parametrize("p_value", [0.04, 0.3, 0.9])
def test_only_the_scarce_class_is_asked_for(p_value):
    controls, cases = advised(p_value, (34, 6))
    assert controls == 34 and 6 < cases <= 34


def test_the_next_look_stays_within_the_study(planted):
    _, signal, measured = look_at(*planted(12, 12, shift=0))
    signal = replace(signal, p_value=0.5)

    def within(study_size):
        return assess(signal, measured, (12, 12), study_size=study_size, question="prognosis")

    free = within(None)
    assert within((500, None)) == free and not free.study_is_too_small
    small, full = within((20, 15)), within((12, 12))
    assert small.more == (8, 3) and small.next_look.chance < 0.2
    assert (full.decision, full.more, full.next_look) == ("profile more", (0, 0), None)
    assert small.study_is_too_small and full.study_is_too_small
    assert small.likely_look == full.likely_look == free.likely_look
    assert 0.5 <= free.likely_look.chance < 0.55


def test_nobody_in_borrowed_data_counts_as_profiled(planted):
    interim = look_at(*planted(12, 12, shift=0), external=True)[0]
    assert interim.more == interim.next_look.patients


def test_more_evidence_and_an_easier_question_need_fewer_patients():
    def needed(p_value, question):
        return advised(p_value, (12, 12), question)[0]

    assert 18 <= needed(0.05, None) < needed(0.1, None) < needed(0.8, None) <= 72
    assert advised(0.8, (6, 6)) == (24, 24)  # an even chance is ten times as far
    assert needed(0.08, "diagnosis") < needed(0.08, None) < needed(0.08, "prognosis")


def test_the_chances_are_those_of_pilots_drawn_from_the_prior():
    rng, prior = np.random.default_rng(0), PRIORS["prognosis"]
    rate = 2 / rng.lognormal(np.log(prior.median), prior.spread, 400_000)
    shared = (24 / 80) ** 1.5
    luck = rng.multivariate_normal([0, 0], [[1, shared], [shared, 1]], len(rate))
    first, second = stats.norm.sf(np.outer(rate, [24, 80]) + luck).T
    second = second[np.abs(first - 0.2) < 0.02]
    happened = np.mean(second <= design_bar(80)), np.mean(second > stop_bar(80))
    assert chances(0.2, 24, 80, prior) == pytest.approx(happened, abs=0.015)


def test_three_looks_rarely_give_a_design_whatever_their_sizes():
    assert design_bar([12, 24, 48]).sum() <= 0.06
    assert design_bar([6, 9, 14]).sum() <= 0.08
    assert design_bar(effective_size((4, 4))) > 2 / 70  # the least p-value of that pilot


def test_a_p_value_between_the_bar_and_five_per_cent_is_found_but_gets_no_design(planted):
    _, signal, measured = look_at(*planted(12, 12, shift=1))
    near = replace(signal, p_value=0.04)
    assert near.found and assess(near, measured, (12, 12)).decision == "profile more"
    saved_earlier = replace(near, bar=0.05, effect_limit=None)
    assert supports_design(saved_earlier, measured)
    assert assess(saved_earlier, measured, (12, 12)) is None


def test_one_gene_has_the_limit_of_the_noncentral_t(planted):
    X, y = planted(20, 8, genes=1, shift=1)
    t = abs(stats.ttest_ind(X[:20, 0], X[20:, 0]).statistic)
    exact = optimize.brentq(lambda centre: stats.nct.cdf(t, 26, centre) - 0.05, 0, 10)
    limit = signal_test(X, y, permutations=19).effect_limit
    assert limit == pytest.approx(exact * np.sqrt(1 / 20 + 1 / 8), rel=0.02)


@pytest.mark.parametrize(("informative", "shift"), [(1, 2.5), (1, 1.2), (50, 0.4)])
def test_the_limit_on_the_best_gene_holds(planted, informative, shift):
    pilots = (planted(12, 12, 50, informative, shift, seed) for seed in range(100))
    limits = np.array([signal_test(*p, permutations=19, n_jobs=1).effect_limit for p in pilots])
    assert np.mean(limits >= shift) >= 0.92
    assert np.median(limits) < shift + 2
