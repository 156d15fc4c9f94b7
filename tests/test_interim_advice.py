from dataclasses import replace

import pytest

from empd_core.cost import Prices
from panelplan import prepare
from panelplan.advice import advise
from panelplan.settings import Goal, Method
from panelplan.study import plan_study
from tests.planted import cohort_of, log_values, part

QUICK = Method(phase1_sizes=(3,), panel_sizes=(2, 10), repeats=2)


def planned(cohort):
    return plan_study(prepare(cohort), QUICK)


def answer_for(study, **goal):
    return advise(replace(study, goal=Goal(**goal)))


def with_signal(study, **changes):
    signal = replace(study.evaluation.signal, **changes)
    return replace(study, evaluation=replace(study.evaluation, signal=signal))


@pytest.fixture(scope="module")
def noise():
    return with_signal(planned(cohort_of(log_values(24, effect=0))), p_value=0.6)


def test_a_weak_pilot_is_told_how_many_more_and_what_it_rules_out(noise):
    answer = advise(noise)
    assert (answer.verdict, answer.design) == ("profile_more", None)
    more = answer.to_profile["tumour"]
    assert 6 <= more == answer.to_profile["normal"] <= 60 and answer.interim.chance >= 0.5
    assert f"{more} more cases and {more} more controls" in answer.next_step
    assert answer.interim.cost == 2 * more * (400 + 300)
    assert f"{answer.interim.cost:,.0f}" in answer.next_step
    assert 0 <= answer.interim.effect_limit - noise.evaluation.signal.effect_limit < 0.1
    assert f"{answer.interim.effect_limit} standard deviations" in answer.scope


def test_few_cases_among_many_controls_need_cases_and_the_patients_to_find_them():
    study = planned(part(cohort_of(log_values(68, effect=0)), slice(40)))
    answer = answer_for(with_signal(study, p_value=0.6), prices=Prices(prevalence=0.2))
    assert answer.to_profile == {"normal": 0, "tumour": 28}
    assert answer.interim.cost == 28 * 400 + 140 * 300
    assert "more control" not in answer.next_step


def test_a_paired_pilot_grows_by_pairs():
    patients = [f"p{index % 12}" for index in range(24)]
    study = planned(cohort_of(log_values(24, effect=0), patient=patients))
    answer = answer_for(study, cases=20)
    assert "Profile 8 more pairs" in answer.next_step
    assert answer.interim.cost == 16 * 400 + 8 * 300


def test_a_study_that_is_too_small_is_called_so_and_not_exceeded(noise):
    small, full = (answer_for(noise, study_size=size) for size in (20, 12))
    assert small.to_profile == {"normal": 8, "tumour": 8}
    assert full.to_profile == {"normal": 0, "tumour": 0} and full.interim.cost is None
    assert "too small" in small.next_step and "too small" in full.next_step
    for ample in (150, "auto"):
        assert answer_for(noise, study_size=ample).next_step == advise(noise).next_step
    assert "too small" not in advise(noise).next_step


def test_the_next_look_is_held_against_the_budget(noise):
    in_all = 40 * (400 + 300)  # the pilot is part of the study
    assert "over its budget" in answer_for(noise, study_size=20, budget=in_all - 1).next_step
    assert "budget" not in answer_for(noise, study_size=20, budget=in_all).next_step


def test_meaningless_labels_on_many_patients_are_told_to_stop():
    answer = advise(planned(cohort_of(log_values(200, effect=0))))
    assert (answer.verdict, answer.cause) == ("no_signal", "no_evidence")
    assert answer.next_step.startswith("Stop") and not any(answer.to_profile.values())
    assert answer.interim.accuracy_limit < 0.7


def test_a_near_miss_is_explained(noise):
    answer = advise(with_signal(noise, p_value=0.04))
    assert answer.verdict == "profile_more"
    assert "(p = 0.04), but a design needs p ≤ 0.02," in answer.headline


def test_a_study_saved_before_these_rules_keeps_its_verdict(noise):
    earlier = with_signal(noise, bar=0.05, effect_limit=None)
    assert advise(earlier).verdict == "no_signal"
    assert "cannot tell yet" in advise(earlier).headline
    assert with_signal(earlier, p_value=0.04).has_signal
