from dataclasses import replace

import pytest

import empd_core
from empd_core.cost import Prices
from panelplan import prepare
from panelplan.advice import advise
from panelplan.settings import Goal, Method
from panelplan.study import evaluation, is_cached, plan_study
from tests.planted import cohort_of, log_values

QUICK = Method(panel_sizes=(5, 30), repeats=6)


@pytest.fixture(scope="module")
def pilot():
    return prepare(cohort_of(log_values(24, 300, 0.7)))


def test_another_target_price_or_size_computes_nothing_and_answers_as_afresh(pilot, monkeypatch):
    goals = [
        Goal(0.8, True, study_size=200),
        Goal(prices=Prices(profile=9), budget=30_000),
        Goal(study_size=30, reference_genes=2),
        Goal(study_size="auto", sensitivity=0.9, specificity=0.5, question="diagnosis"),
        Goal(cases=8, controls=50, external=True),
    ]
    fresh, cache = [advise(plan_study(pilot, QUICK, goal)) for goal in goals], {}
    for references in (5, 2):
        goal = Goal(study_size=60, reference_genes=references)
        assert not is_cached(pilot, QUICK, goal, cache)
        plan_study(pilot, QUICK, goal, cache=cache)
    for name in ("tradeoff", "forecast", "signal_test"):
        monkeypatch.delattr(empd_core, name)
    monkeypatch.delattr(evaluation, "simulate_assay")
    assert all(is_cached(pilot, QUICK, goal, cache) for goal in goals)
    assert [advise(plan_study(pilot, QUICK, goal, cache=cache)) for goal in goals] == fresh


def test_a_cache_gives_nothing_to_other_data_or_another_method(pilot):
    goal = Goal(study_size=60)
    cache = plan_study(pilot, QUICK, goal).cache_entries()
    noise = prepare(cohort_of(log_values(24, 300, 0)))
    for dataset, method in ((noise, QUICK), (pilot, replace(QUICK, statistic="wilcoxon"))):
        assert not is_cached(dataset, method, goal, cache)
        cached, fresh = (plan_study(dataset, method, goal, cache=c) for c in (cache, None))
        assert cached.designs.rows.equals(fresh.designs.rows)


def test_results_without_scores_keep_their_figures_and_get_scores_for_a_threshold(pilot):
    today, goal = plan_study(pilot, QUICK), Goal(sensitivity=0.9)
    without = replace(today.evaluation.tradeoff, held_out=None)
    cache = replace(today, evaluation=replace(today.evaluation, tradeoff=without)).cache_entries()
    assert is_cached(pilot, QUICK, Goal(), cache) and not is_cached(pilot, QUICK, goal, cache)
    shares = []
    study = plan_study(pilot, QUICK, goal, cache=cache, progress=shares.append)
    assert shares == sorted(shares) and shares[0] < shares[-1] == 1
    assert advise(study) == advise(replace(today, goal=goal))
    assert is_cached(pilot, QUICK, goal, cache)


def test_the_papers_method_is_a_further_step(pilot):
    cache = {}
    assert plan_study(pilot, QUICK, cache=cache).paper_designs is None
    assert not is_cached(pilot, QUICK, Goal(), cache, beside_paper=True)
    beside = plan_study(pilot, QUICK, beside_paper=True, cache=cache).paper_designs
    papers = plan_study(pilot, replace(QUICK, statistic="t", classifier="svm"))
    assert beside.rows.accuracy.equals(papers.designs.rows.accuracy)
    assert is_cached(pilot, QUICK, Goal(), cache, beside_paper=True)
