from dataclasses import replace

import numpy as np
import pytest
from scipy.special import ndtr
from scipy.stats import trim_mean
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from empd_core import DesignError, Target, rank_genes
from empd_core.assumptions import Population, simulate
from empd_core.assumptions.discovery import Studies
from panelplan.learners import LEARNERS

CORRELATED = Population(effect=1.0, genes=300, informative=10, correlation=0.3)
PANELS = [5, 20]
DEFAULT = {"statistic": "moderated", "classifier": "linear", "panel_sizes": PANELS}


@pytest.fixture(scope="module")
def simulation():
    return simulate(CORRELATED, **DEFAULT)


def test_a_cohort_has_the_effect_the_correlation_and_the_auc_that_were_assumed():
    population = Population(1, genes=12, informative=6, correlation=0.4).with_auc(0.8)
    X, y = population.sample(20_000, 10_000)
    shift = X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)
    assert shift == pytest.approx([population.effect] * 6 + [0] * 6, abs=0.04)
    covariance = np.eye(12)
    covariance[:6, :6] = 0.4 + 0.6 * np.eye(6)
    assert np.cov(X[y == 0].T) == pytest.approx(covariance, abs=0.04)
    assert roc_auc_score(y, X[:, :6].mean(axis=1)) == pytest.approx(0.8, abs=0.01)
    assert population.auc == pytest.approx(0.8)


@pytest.mark.parametrize("statistic", ["moderated", "t", "wilcoxon"])
def test_discovery_finds_as_many_informative_genes_as_the_engine_does(statistic):
    population = Population(effect=1.6, genes=1500, informative=30)
    found = [
        rank_genes(*population.sample(5, 5, seed), statistic=statistic, top=20) < 30
        for seed in range(200)
    ]
    studies = Studies(population, np.array([[5, 5]]), 1000, 20, np.random.default_rng(0))
    drawn = studies.panels(0, statistic).is_informative
    assert drawn.mean() == pytest.approx(np.mean(found), abs=0.025)


def played_out(fit, statistic, study, discovery, studies):
    """The accuracy on new patients of real two-phase studies, for the larger panel."""
    few_genes = replace(CORRELATED, genes=CORRELATED.informative + PANELS[-1])
    accuracies = []
    for seed in range(studies):
        new, truth = few_genes.sample(300, 300, random_state=1000 + seed)
        X, y = CORRELATED.sample(*study, random_state=seed)
        rows = np.r_[:discovery, len(y) - discovery : len(y)]
        genes = rank_genes(X[rows], y[rows], statistic=statistic, top=PANELS[-1])
        mean, sd = X[:, genes].mean(axis=0), X[:, genes].std(axis=0)
        stand_ins = np.where(genes < 10, genes, 10 + np.arange(len(genes)))
        calls = fit((X[:, genes] - mean) / sd, y)((new[:, stand_ins] - mean) / sd)
        accuracies.append(np.mean(calls == truth))
    return np.array(accuracies)


def linear(X, y):
    return lambda new: LEARNERS["linear"].fit(X, y).scores(new).argmax(axis=1)


@pytest.mark.parametrize(("study", "discovery"), [((14, 14), 7), ((90, 22), 12)])
def test_the_plan_gives_what_real_studies_give(simulation, study, discovery):
    real = played_out(linear, "moderated", study, discovery, 120)
    plan = simulation.tradeoff(study, [discovery])
    assert plan.accuracy[0, -1] == pytest.approx(trim_mean(real, 0.2), abs=0.02)
    level = Target(np.quantile(real, 0.2), "balanced accuracy")
    assert plan.assurance(level)[0, -1] == pytest.approx(0.8, abs=0.1)


def test_the_papers_method_is_simulated_too():
    def svm(X, y):
        return SVC(gamma="auto", class_weight="balanced").fit(X, y).predict

    plan = simulate(CORRELATED, panel_sizes=PANELS).tradeoff((60, 15), [10])
    real = played_out(svm, "t", (60, 15), 10, 60)
    assert plan.accuracy[0, -1] == pytest.approx(trim_mean(real, 0.2), abs=0.02)


def test_scores_that_are_far_from_normal_are_not_credited_with_too_much():
    one_marker = Population(effect=3, genes=30, informative=29, correlation=0.99)
    result = simulate(one_marker, panel_sizes=[2])
    assert result.efficiency.max() < 1.2
    assert result.tradeoff(30).reference == pytest.approx(ndtr(3 / 2), abs=0.015)


def test_a_vast_study_comes_near_the_best_possible_test(simulation):
    separation = np.sqrt(10 / (1 + 9 * 0.3))
    assert simulation.tradeoff(50_000).reference[-1] == pytest.approx(
        ndtr(separation / 2), abs=0.005
    )


def test_profiling_everyone_is_the_reference_and_always_reaches_it(simulation):
    plan = simulation.tradeoff((137, 23))
    assert plan.phase1_sizes[-1] == 137
    assert plan.accuracy[-1] == pytest.approx(plan.reference)
    assert plan.assurance(Target(1.0))[-1] == pytest.approx(1)
    assert plan.assurance(Target())[0].max() < 0.8


def test_genes_that_do_not_differ_give_chance_with_any_classifier():
    meaningless = Population(effect=0, genes=2, informative=2)
    plan = simulate(meaningless, classifier=GaussianNB()).tradeoff(40)
    assert plan.accuracy == pytest.approx(0.5)
    assert not plan.assurance(Target(0.55, "balanced accuracy")).any()


def test_impossible_assumptions_and_designs_are_refused(simulation):
    with pytest.raises(DesignError, match="up to all that are measured"):
        Population(1, genes=10, informative=11)
    with pytest.raises(DesignError, match="the study has no more"):
        simulation.tradeoff(20, [21])
