"""The recommendation and the study's size, on figures that are written down and not measured."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from empd_core import Binary
from empd_core.cost import Prices, Recruitment
from panelplan.advice import advise
from panelplan.settings import Design, Goal, Validation
from panelplan.study import PlannedStudy
from panelplan.study.designs import DesignTable
from panelplan.study.performance import Performance, target_of

PATIENTS, GENES = np.array([10, 20]), np.array([5, 20, 100])
ACCURACY = [[0.82, 0.86, 0.89], [0.83, 0.89, 0.91]]


def table(goal, assurance, **metrics):
    accuracy = np.array(ACCURACY)
    grids = (accuracy, accuracy, accuracy, accuracy[-1], np.array(assurance))
    metrics = {name: np.broadcast_to(grid, accuracy.shape) for name, grid in metrics.items()}
    figures = Performance("measured", target_of(goal), (50, 50), PATIENTS, GENES, *grids, metrics)
    return DesignTable(figures, goal, Recruitment((50, 50)))


def test_a_weak_panel_is_economical_but_not_recommended():
    designs = table(Goal(), [[1, 1, 0], [1, 1, 1]])
    chosen = designs.economical, designs.recommended, designs.best
    assert chosen == (Design(10, 5), Design(20, 20), Design(20, 100))


def test_the_best_is_that_which_the_platform_and_the_budget_allow():
    everywhere = np.ones((2, 3))
    limited = table(Goal(prices=Prices(gene_limit=25)), everywhere)
    assert (limited.recommended, limited.best) == (Design(10, 20), Design(20, 20))
    budget = 100 * 300 + 20 * 400 + 100 * (20 + 25 * 1.5) + 2000 + 25 * 50
    assert table(Goal(budget=budget), everywhere).best == Design(10, 20)
    assert table(Goal(budget=budget - 1), everywhere).recommended == Design(10, 5)


def test_with_nothing_on_target_near_the_best_only_a_fixed_target_gets_a_design():
    assurance = [[1, 0, 0], [1, 0, 0]]
    assert table(Goal(), assurance).recommended is None
    assert table(Goal(0.8, True), assurance).recommended == Design(20, 5)


def test_a_miss_with_more_patients_discredits_a_measured_hit_but_not_an_assumed_one():
    measured = table(Goal(0.8, True), [[0, 0, 1], [0, 0, 0]])
    assumed = replace(measured, performance=replace(measured.performance, basis="assumed"))
    assert (measured.recommended, assumed.recommended) == (None, Design(10, 100))


def test_a_clinical_target_compares_designs_at_its_threshold():
    specificity = [[0.5, 0.77, 0.6], [0.6, 0.82, 0.7]]
    rates = {"sensitivity": 0.9, "specificity": specificity, "auc": 0.9}
    designs = table(Goal(sensitivity=0.9, specificity=0.4), np.ones((2, 3)), **rates)
    assert (designs.recommended, designs.best) == (Design(10, 20), Design(20, 20))


@dataclass(frozen=True, eq=False)
class Planted(PlannedStudy):
    """With n of the smaller class, 100 genes give 0.9 - 4 / n and 5 genes 0.9 - 4.4 / n."""

    goal: Goal
    validation: Validation = Validation()
    chosen: Design | None = None
    endpoint = Binary(np.arange(2))
    source, largest_study, strongest_gene = "a formula", 400, (1.0, 1000)

    def performance(self, size):
        accuracy = 0.9 - np.array([[4.4, 4]]) / min(size)
        reaches = 1.0 * (accuracy >= self.target.accuracy(accuracy[0], size) - 1e-12)
        grids = (accuracy, accuracy - 0.05, accuracy + 0.05, accuracy[0], reaches)
        return Performance("assumed", self.target, size, PATIENTS[:1], GENES[::2], *grids)


@pytest.mark.parametrize(
    ("goal", "size"),
    [
        (Goal(0.8, True), (40, 40)),
        (Goal(0.87, True), (134, 134)),
        (Goal(0.8, True, controls=255), (255, 40)),
        (Goal(), (74, 74)),  # 95% of the 0.89 that 400 give is 0.8455
        # 40 a class cost 53,450 with 100 genes, and 44 cost 39,980 with 5.
        (Goal(0.8, True, budget=45_000), (44, 44)),
    ],
)
def test_the_smallest_study_is_found_to_the_patient(goal, size):
    study = Planted(goal)
    assert advise(study).recommends and study.size == study.sizing.smallest == size
    assert list(size) in study.sizing.sizes.tolist()


def test_no_size_will_do_and_the_answer_says_what_could_be_reached():
    answer = advise(Planted(Goal(0.9, True)))
    assert (answer.verdict, answer.cause) == ("not_reached", "size")
    assert "No study of up to 400 cases and 400 controls" in answer.headline
    assert "gives a balanced accuracy of 89% (84% to 94%)" in answer.size_text
    assert advise(Planted(Goal(0.8, True, budget=30_000))).cause == "budget"


def test_what_could_be_reached_is_given_at_the_threshold_of_a_clinical_target():
    answer = advise(Planted(Goal(sensitivity=0.9, specificity=0.95)))
    assert f"a specificity of {dict(answer.figures)['Specificity']}" in answer.size_text
    assert "passes its validation" not in " ".join(answer.details)


class Discovering(Planted):
    """Profiling 10 a class gives 0.9 - 6 / n, and profiling 20 gives 0.9 - 4 / n."""

    def performance(self, size):
        accuracy = 0.9 - np.array([[6], [4]]) / min(size)
        reaches = 1.0 * (accuracy >= self.target.level - 1e-12)
        grids = (accuracy, accuracy - 0.05, accuracy + 0.05, accuracy[1], reaches)
        return Performance("assumed", self.target, size, PATIENTS, GENES[:1], *grids)


def test_a_larger_study_is_named_only_if_it_is_cheaper():
    assert advise(Discovering(Goal(0.8, True))).cheaper_text is None
    answer = advise(Discovering(Goal(0.8, True, prices=Prices(profile=5000))))
    by_hand = 160 * (300 + 20 + 10 * 1.5) + 20 * 5000 + 2000 + 10 * 50
    assert answer.study == dict.fromkeys(answer.study, 40)
    assert "One of 80 cases and 80 controls, with 10 cases and 10" in answer.cheaper_text
    assert f"for {by_hand:,.0f}" in answer.cheaper_text


def test_a_given_study_is_on_its_curve_and_is_told_the_smallest_in_its_proportion():
    answer = advise(Planted(Goal(0.8, True, cases=30, controls=90)))
    assert answer.verdict == "not_reached" and [90, 30] in answer.sizing.sizes.tolist()
    assert "has 40 cases and 120 controls" in answer.size_text
