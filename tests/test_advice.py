import re
from dataclasses import replace

import numpy as np
import pytest

from empd_core.cost import Prices
from empd_core.sample_size import validation_size
from panelplan import prepare
from panelplan.advice import advise
from panelplan.report import tables
from panelplan.settings import Design, Goal, Method, Validation
from panelplan.study import plan_study
from tests.planted import cohort_of, log_values, part

QUICK = Method(repeats=40)


@pytest.fixture(scope="module")
def diffuse():
    """Forty modest markers, so that a larger panel is more accurate."""
    values = log_values(80, effect=0)
    values[40:, :40] += 0.4
    return plan_study(prepare(cohort_of(values)), QUICK)


def with_goal(study, **changes):
    return replace(study, goal=replace(study.goal, **changes))


def test_the_recommendation_is_the_cheapest_design_that_meets_the_target(diffuse):
    dear_genes = with_goal(diffuse, prices=Prices(assay_per_gene=100))
    dear_profiles = with_goal(diffuse, prices=Prices(profile=50_000))
    for study in (diffuse, dear_genes, dear_profiles):
        result, designs = study.evaluation.tradeoff, study.designs.rows
        at = result.phase1_sizes == study.design.patients, result.panel_sizes == study.design.genes
        assert np.mean(result.accuracy[at] >= 0.95 * result.reference[at[1]] - 1e-9) >= 0.8
        assert study.designs.of(study.design).cost == designs[designs.reaches_target].cost.min()
    assert dear_genes.design.genes < dear_profiles.design.genes
    assert dear_genes.design.patients > dear_profiles.design.patients


def test_reference_genes_count_toward_the_gene_limit(diffuse):
    limited = with_goal(diffuse, prices=Prices(profile=50_000, gene_limit=23))
    assert limited.design.genes == 10
    assert with_goal(limited, reference_genes=3).designs.options.genes.max() == 20


def test_the_best_design_for_a_budget(diffuse):
    budget = diffuse.designs.rows.cost.median()
    study = with_goal(diffuse, budget=budget)
    best = study.designs.of(study.designs.most_accurate).accuracy
    assert (
        best == advise(study).best == diffuse.designs.rows.query("cost <= @budget").accuracy.max()
    )
    assert with_goal(diffuse, budget=1).design is None


def test_a_clearly_better_design_is_named_beside_a_cheap_one(diffuse):
    cheap = with_goal(diffuse, target=0.7, absolute=True)
    named = int(advise(cheap).upgrade_text.split("gives ")[1].split("%")[0])
    assert named >= 100 * cheap.designs.of(cheap.design).accuracy + 3.5


def test_locking_is_advised_only_once_the_study_size_is_known(diffuse):
    assert "Lock" not in advise(diffuse).next_step
    assert "Lock the panel now" in advise(with_goal(diffuse, study_size=40)).next_step


def test_a_small_pilot_of_a_large_study_is_told_to_continue():
    values = log_values(24, effect=0)
    values[12:, :40] += 0.4
    study = plan_study(
        prepare(cohort_of(values)), QUICK, Goal(0.98, study_size=200, reference_genes=0)
    )
    assert study.design.patients > 12 > study.pilot_designs.recommended.patients
    assert f"about {study.design.patients - 12} more per group" in advise(study).next_step


def test_a_target_out_of_reach_gives_no_recommendation(diffuse):
    study = with_goal(diffuse, target=0.99, absolute=True, prices=Prices(gene_limit=7))
    assert advise(study).verdict == "not_reached"
    assert study.design.genes <= 3


def test_a_perfect_score_on_few_patients_is_not_called_certain():
    study = plan_study(prepare(cohort_of(log_values(16, effect=6))), QUICK, design=Design(7, 3))
    assert "100% balanced accuracy (95% interval 77% to 100%)" in advise(study).headline


def test_every_row_of_the_frontier_tables_reaches_the_target(diffuse):
    for table in (tables.genes_needed(diffuse.designs), tables.patients_needed(diffuse.designs)):
        reached = table[table.genes != tables.NOT_REACHED]
        assert len(reached) > 2
        assert (reached.assurance >= 0.8).all()


def test_a_budget_below_the_recommendation_is_respected_and_the_miss_is_said(diffuse):
    wanted = advise(with_goal(diffuse, target=0.85, absolute=True))
    study = with_goal(diffuse, target=0.85, absolute=True, budget=wanted.cost - 1)
    answer = advise(study)
    assert wanted.recommends and (answer.verdict, answer.cause) == ("not_reached", "budget")
    assert answer.origin == "closest" and answer.cost < wanted.cost
    assert f"for {wanted.cost:,.0f}" in answer.next_step
    assert advise(with_goal(study, budget=wanted.cost)).design == wanted.design


def test_a_pick_is_the_design_of_every_figure(diffuse):
    answer = advise(replace(diffuse, chosen=Design(30, 50)))
    assert (answer.verdict, answer.origin, answer.design) == ("design", "picked", Design(30, 50))
    by_hand = 80 * 300 + 60 * 400 + 80 * (20 + 55 * 1.5) + 2000 + 55 * 50
    assert answer.cost == by_hand and f"costs {by_hand:,.0f}" in answer.cost_text
    assert "30 patients per group" in answer.headline and "50 genes" in answer.headline


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"prices": Prices(gene_limit=54)}, "platform"),
        ({"budget": 50_000}, "budget"),
        ({"target": 1, "absolute": True, "study_size": 60}, "target"),
    ],
)
def test_a_pick_that_cannot_be_run_or_falls_short_is_not_recommended(diffuse, change, cause):
    answer = advise(replace(with_goal(diffuse, **change), chosen=Design(30, 50)))
    assert (answer.recommends, answer.cause, answer.design) == (False, cause, Design(30, 50))
    assert cause in answer.next_step


def test_a_pick_that_the_study_lacks_is_not_dropped_in_silence(diffuse):
    answer = advise(replace(diffuse, chosen=Design(500, 7)))
    assert answer.design == advise(diffuse).design
    assert "500 patients per group and 7 genes is not among" in answer.cautions[-1]


def test_the_pass_mark_is_the_target_and_is_printed(diffuse):
    answer = advise(with_goal(diffuse, target=0.995, absolute=True, prices=Prices(gene_limit=7)))
    assert answer.expected["accuracy"] < 0.9 and answer.required_accuracy == 0.995
    assert "balanced accuracy of 99.5%" in " ".join(answer.details)


@pytest.mark.parametrize("typed", [Validation(), Validation(sensitivity=0.725)])
def test_the_validation_size_follows_from_the_printed_rates(diffuse, typed):
    study = replace(with_goal(diffuse, prices=Prices(prevalence=0.025)), validation=typed)
    text = advise(study).other_sizes.validation_text
    sensitivity, specificity, prevalence = (
        float(n) / 100 for n in re.findall(r"of ([\d.]+)%", text)
    )
    assert prevalence == 0.025 and typed.sensitivity in (None, sensitivity)
    assert f"{validation_size(sensitivity, specificity, prevalence=0.025).patients} new" in text


def test_prices_that_were_not_given_are_still_called_placeholders(diffuse):
    assert "At placeholder prices" in advise(diffuse).cost_text
    one = advise(with_goal(diffuse, prices=Prices(profile=350)))
    assert "At 1 given price and 5 placeholders" in one.cost_text
    assert "At the given prices" in advise(with_goal(diffuse, prices=Prices(*[7] * 6))).cost_text


def test_pairs_are_called_pairs():
    dataset = prepare(cohort_of(log_values(), patient=np.arange(24) % 12))
    answer = advise(plan_study(dataset, Method(repeats=5)))
    assert "pairs of samples" in answer.headline
    assert "12 pairs of case and control samples" in answer.scope


def test_each_class_is_asked_for_what_it_lacks():
    dataset = prepare(part(cohort_of(log_values()), samples=slice(2, None)))
    answer = advise(plan_study(dataset, QUICK, Goal(study_size=60), design=Design(20, 5)))
    assert answer.to_profile == {"normal": 10, "tumour": 8}
    assert "8 more cases and 10 more controls" in answer.next_step
