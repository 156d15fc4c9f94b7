import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from empd_core.cost import Prices
from empd_core.sample_size import validation_size
from panelplan import prepare
from panelplan.advice import advise
from panelplan.errors import InputError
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
    sized = plan_study(prepare(cohort_of(values)), QUICK, Goal(study_size=60))
    return replace(sized, goal=Goal())  # it keeps the reading of the pilot


def with_goal(study, **changes):
    return replace(study, goal=replace(study.goal, **changes))


def test_the_recommendation_is_the_cheapest_design_on_target_that_is_near_the_best(diffuse):
    dear_genes = with_goal(diffuse, prices=Prices(assay_per_gene=100))
    dear_profiles = with_goal(diffuse, prices=Prices(profile=50_000))
    for study in (diffuse, dear_genes, dear_profiles):
        result, designs = study.evaluation.tradeoff, study.designs.rows
        at = result.phase1_sizes == study.design.patients, result.panel_sizes == study.design.genes
        assert np.mean(result.accuracy[at] >= 0.95 * result.reference[at[1]] - 1e-9) >= 0.8
        on_target = designs[designs.reaches_target]
        near = on_target[on_target.accuracy >= result.median.max() - 0.03]
        costs = [choice.cost for choice in advise(study).choices]
        assert costs[:2] == [on_target.cost.min(), near.cost.min()]
    assert dear_genes.design.genes < dear_profiles.design.genes
    assert dear_genes.design.patients > dear_profiles.design.patients


def test_reference_genes_count_toward_the_gene_limit(diffuse):
    limited = with_goal(diffuse, prices=Prices(profile=50_000, gene_limit=23))
    assert limited.design.genes == 10
    assert with_goal(limited, reference_genes=3).designs.options.genes.max() == 20


def test_the_best_design_for_a_budget(diffuse):
    budget = diffuse.designs.rows.cost.median()
    study = with_goal(diffuse, budget=budget)
    best = study.designs.of(study.designs.best).accuracy
    assert (
        best == advise(study).best == diffuse.designs.rows.query("cost <= @budget").accuracy.max()
    )
    assert with_goal(diffuse, budget=1).design is None


def test_an_easy_target_does_not_get_a_weak_test_and_the_cheap_one_is_named(diffuse):
    answer = advise(with_goal(diffuse, target=0.7, absolute=True))
    economical, recommended, best = (choice.expected["accuracy"] for choice in answer.choices)
    assert economical + 0.035 <= recommended == answer.expected["accuracy"] >= best - 0.03
    assert f"gives {economical:.0%} for" in answer.choices_text
    assert "at least 70%" in answer.aim and "within 3 points" in answer.aim


def test_locking_is_advised_only_once_the_study_size_is_known(diffuse):
    assert "Lock" not in advise(diffuse).next_step
    assert "Lock the panel now" in advise(with_goal(diffuse, study_size=40)).next_step


def test_a_small_pilot_of_a_large_study_is_told_to_continue():
    values = log_values(24, effect=0)
    values[12:, :40] += 0.35
    study = plan_study(
        prepare(cohort_of(values)), QUICK, Goal(0.98, study_size=200, reference_genes=0)
    )
    assert study.design.patients > 12 > study.pilot_designs.economical.patients
    more = study.design.patients - 12
    assert f"Profile {more} more cases and {more} more controls" in advise(study).next_step


def test_a_target_out_of_reach_gives_no_recommendation(diffuse):
    study = with_goal(diffuse, target=0.99, absolute=True, prices=Prices(gene_limit=7))
    assert advise(study).verdict == "not_reached"
    assert study.design.genes <= 3


def test_a_perfect_score_on_few_patients_is_not_called_certain():
    study = plan_study(prepare(cohort_of(log_values(16, effect=6))), QUICK, design=Design(7, 3))
    answer = advise(study)
    assert "find nearly all cases and clear nearly all controls" in answer.headline
    assert "balanced accuracy is 100% (77% to 100%)" in answer.range_text
    assert answer.ranges["sensitivity"] == pytest.approx((0.95, 0.025 ** (1 / 8), 1))


def test_every_row_of_the_frontier_tables_reaches_the_target(diffuse):
    for table in (tables.genes_needed(diffuse.designs), tables.patients_needed(diffuse.designs)):
        reached = table[table.genes != tables.NOT_REACHED]
        assert len(reached) > 2
        assert (reached.assurance >= 0.8).all()


def test_a_budget_below_the_economical_design_is_respected_and_the_miss_is_said(diffuse):
    wanted = advise(with_goal(diffuse, target=0.85, absolute=True)).choices[0]
    study = with_goal(diffuse, target=0.85, absolute=True, budget=wanted.cost - 1)
    answer = advise(study)
    assert wanted.meets_target and (answer.verdict, answer.cause) == ("not_reached", "budget")
    assert answer.origin == "closest" and answer.cost < wanted.cost
    assert f"for {wanted.cost:,.0f}" in answer.next_step
    assert advise(with_goal(study, budget=wanted.cost)).design == wanted.design


def test_a_pick_is_the_design_of_every_figure(diffuse):
    answer = advise(replace(diffuse, chosen=Design(30, 50)))
    assert (answer.verdict, answer.origin, answer.design) == ("design", "picked", Design(30, 50))
    by_hand = 80 * 300 + 60 * 400 + 80 * (20 + 55 * 1.5) + 2000 + 55 * 50
    assert answer.cost == by_hand and f"costs {by_hand:,.0f}" in answer.cost_text
    assert "30 cases and 30 controls" in answer.headline and "50 genes" in answer.headline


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
    assert "pairs of case and control samples" in answer.headline
    assert "12 pairs of case and control samples" in answer.scope
    bought = {item.name: item.quantity for item in answer.cost_items}
    assert (bought["patient"], bought["assay"]) == (12, 24)
    assert "prevalence" not in answer.enrolment.text


def test_each_class_is_asked_for_what_it_lacks():
    dataset = prepare(part(cohort_of(log_values()), samples=slice(2, None)))
    answer = advise(plan_study(dataset, QUICK, Goal(study_size=60), design=Design(20, 5)))
    assert answer.to_profile == {"normal": 10, "tumour": 8}
    assert "8 more cases and 10 more controls" in answer.next_step


@pytest.fixture(scope="module")
def lopsided():
    """12 cases and 60 controls."""
    values = log_values(120, 120, effect=0)
    values[60:, :20] += 0.3
    dataset = prepare(part(cohort_of(values), samples=slice(72)))
    method = Method(panel_sizes=(5, 20), repeats=10)
    return plan_study(dataset, method, Goal(study_size=13, reference_genes=0))


def test_what_is_profiled_is_spent_and_is_no_saving(lopsided):
    spent, panel = 72 * (300 + 400), 2000 + 20 * 50
    same, grown = (
        advise(replace(with_goal(lopsided, study_size=size), chosen=Design(size, 20)))
        for size in (12, 13)
    )
    assert same.discovery == same.study == {"normal": 60, "tumour": 12}
    assert (same.spent, same.genome_wide_cost) == (spent, spent)
    assert same.to_spend == panel + 72 * (20 + 20 * 1.5) and "save nothing" in same.cost_text
    assert "pays for itself after 19 more samples" in same.cost_text  # 6,600 / (400 - 50)
    assert same.to_profile == {"normal": 0, "tumour": 0}
    # One more case takes two patients, at a prevalence of a half.
    assert grown.study == {"normal": 60, "tumour": 13}
    assert grown.to_spend == 2 * 300 + 400 + panel + 73 * (20 + 20 * 1.5)
    assert grown.genome_wide_cost == spent + 2 * 300 + 400
    assert sum(item.amount for item in grown.cost_items) == grown.cost


def test_a_study_no_larger_than_its_pilot_is_no_surer_than_its_patients_allow(lopsided):
    answer = advise(with_goal(lopsided, study_size=12, target=0.75, absolute=True))
    accuracy, (_, low, high) = answer.expected["accuracy"], answer.interval
    as_if = 4 / (1 / 12 + 1 / 60)

    def chance_above(level):
        return stats.norm.cdf(accuracy, level, np.sqrt(level * (1 - level) / as_if))

    assert chance_above(low) >= 0.9 - 1e-9 and chance_above(high) <= 0.1 + 1e-9
    assert answer.assurance <= chance_above(0.75) + 1e-9
    large = with_goal(lopsided, study_size=180, target=0.99, absolute=True)
    unlikely = large.forecast_for(large.size).assurance(large.target)
    assert unlikely.min() < 0.5
    assert large.designs.performance.assurance[unlikely < 0.5] == pytest.approx(
        unlikely[unlikely < 0.5]
    )


def test_a_weak_pilot_of_a_prognosis_does_not_promise_its_models_sensitivity(lopsided):
    values = log_values(60, 120, effect=0)
    values[30:, :20] += 0.21
    goal = Goal(0.6, sensitivity=0.9, reference_genes=0)
    weak = plan_study(prepare(cohort_of(values)), Method(panel_sizes=(5, 20), repeats=10), goal)
    studies = weak, with_goal(weak, question="diagnosis"), replace(lopsided, goal=goal)
    warned = ["often been lucky" in " ".join(advise(study).cautions) for study in studies]
    assert warned == [True, False, False]


def test_the_recommended_design_never_costs_less_in_a_larger_study(lopsided):
    costs = [advise(with_goal(lopsided, study_size=n)).cost for n in (12, 13, 14, 20, 60, 61)]
    assert (np.diff(costs) > 0).all()


def test_unequal_classes_are_one_study_and_only_the_lacking_class_is_asked_for(lopsided):
    study = with_goal(lopsided, cases=45, controls=255, prices=Prices(prevalence=0.15))
    answer = advise(replace(study, chosen=Design(20, 20), goal=replace(study.goal, target=0.6)))
    assert answer.study == {"normal": 255, "tumour": 45}
    assert answer.to_profile == {"normal": 0, "tumour": 8}
    assert "Profile 8 more cases, at a cost of 3,200 for the profiles" in answer.next_step
    enrolled = 72 + 230  # 195 more controls, who are 85% of those who come
    assert answer.cost == enrolled * 300 + 80 * 400 + 300 * (20 + 20 * 1.5) + 2000 + 20 * 50
    assert "give that as the prevalence" not in " ".join(answer.cautions)
    assert "If 15% of your patients" in advise(with_goal(study, prices=Prices())).cautions[-1]
    with pytest.raises(InputError, match="59 controls, fewer than the 60 uploaded"):
        with_goal(study, controls=59)


def test_with_no_size_the_study_is_a_new_one(lopsided):
    answer = advise(with_goal(lopsided, study_size=None))
    assert answer.spent == 0 and "a new study as large as the upload" in answer.scope
    assert "Nothing is saved on the uploaded patients" in answer.cost_text


@pytest.mark.parametrize("size", [None, 8, 40])
def test_someone_elses_data_are_never_part_of_the_study(lopsided, size):
    study = with_goal(lopsided, study_size=size, external=True, target=0.6)
    answer = advise(study)
    assert answer.recommends and answer.basis == "forecast" and answer.spent == 0
    assert answer.to_profile == answer.discovery
    assert list(answer.study.values()) == ([size, size] if size else [60, 12])
    assert "lock" not in " ".join([answer.headline, answer.next_step]).lower()


def test_the_enrolment_total_can_be_worked_by_hand(lopsided):
    goal = {"cases": 45, "controls": 255, "failed_assays": 0.1, "prices": Prices(prevalence=0.15)}
    typed = Validation(0.9, 0.8, lowest_sensitivity=0.75, lowest_specificity=0.6)
    answer = advise(replace(with_goal(lopsided, target=0.6, **goal), validation=typed))
    marks = answer.other_sizes.powered.cases, answer.other_sizes.powered.controls
    passing = [stats.binom.sf(m.needed - 1, m.patients, [m.expected, m.lowest]) for m in marks]
    assert np.prod(passing, axis=0)[0] >= 0.8 and np.max(passing, axis=0)[1] <= 0.025
    assert marks[0].patients == 75
    # 195 controls are 217 before a tenth fail, who come among 256; 75 cases are 84, among 560.
    assert (answer.enrolment.total, answer.enrolment.to_enrol) == (72 + 256 + 560, 256 + 560)
    assert sum(part.patients for part in answer.enrolment.parts) == answer.enrolment.total


def test_a_rate_that_no_validation_could_show_is_said_and_precision_stands_in(diffuse):
    answer = advise(replace(diffuse, validation=Validation(0.8, lowest_sensitivity=0.8)))
    sizes = answer.other_sizes
    assert sizes.powered is None and "No study can show a sensitivity" in answer.cautions[-1]
    assert answer.enrolment.parts[1][1:3] == (sizes.validation.cases, sizes.validation.controls)


@pytest.mark.parametrize("size", [None, 100])
@pytest.mark.parametrize("use", ["rule out", "rule in"])
def test_a_clinical_target_holds_one_rate_and_asks_for_the_other(diffuse, use, size):
    held, other = ["sensitivity", "specificity"][:: 1 if use == "rule out" else -1]
    study = with_goal(diffuse, use=use, study_size=size, **{held: 0.95, other: 0.4})
    answer = advise(replace(study, chosen=Design(study.designs.phase1_sizes[-1], 3)))
    assert answer.expected[held] == pytest.approx(0.95, abs=0.03)
    assert 0.4 < answer.expected[other] < 0.8
    assert all(
        low < answer.expected[name] <= high for name, (_, low, high) in answer.ranges.items()
    )
    inputs = answer.other_sizes.inputs
    assert [getattr(inputs, f"lowest_{rate}") for rate in (held, other)] == [0.8, 0.4]
    found, missed, cleared, false_alarms = answer.use.hundred
    assert found + missed == cleared + false_alarms == 50
    assert answer.use.ppv == pytest.approx(found / (found + false_alarms), abs=0.02)
    papers = with_goal(diffuse, study_size=size).designs.frontier().genes_needed
    assert study.designs.relative.frontier().genes_needed == papers


def test_a_panel_stage_of_hardly_any_new_patients_is_warned_of(lopsided):
    few, many = (advise(with_goal(lopsided, study_size=size, target=0.6)) for size in (13, 200))
    assert "cannot judge the test" in few.cautions[-1]
    assert "cannot judge the test" not in " ".join(many.cautions)


def test_the_size_that_is_found_meets_the_target_and_one_patient_fewer_does_not(lopsided):
    study = with_goal(lopsided, study_size=120, target=0.9, absolute=True)
    assurance = study.designs.options.assurance.max() - 0.001
    study = with_goal(study, study_size="auto", assurance=assurance)
    cases = advise(study).study["tumour"]
    assert 13 < cases <= 120 and advise(study).assurance >= assurance
    assert advise(with_goal(study, study_size=cases)).design == advise(study).design
    assert advise(with_goal(study, study_size=cases - 1)).verdict == "not_reached"
    beyond = advise(with_goal(study, target=0.999))
    assert (beyond.verdict, beyond.cause, beyond.enrolment) == ("not_reached", "size", None)
    assert f"No study of up to {study.largest_study} cases" in beyond.headline
