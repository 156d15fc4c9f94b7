from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from empd_core.cost import Prices
from panelplan import InputError, prepare
from panelplan.advice import advise
from panelplan.report import tables
from panelplan.settings import Design, GeneRules, Goal, Method
from panelplan.study import plan_study
from panelplan.study.candidates import find_candidates
from tests.data.planted import cohort_of, log_values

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
    named = int(advise(cheap).upgrade_text.split("give ")[1].split("%")[0])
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


@pytest.fixture(scope="module")
def annotated():
    values = log_values(n_genes=40)
    values[:, :6] += np.array([9, 10, 11, 9, 9, -5]) - values[:, :6].mean(axis=0)
    cohort = cohort_of(values)
    symbols = ["ABL1", "ABL1", "ABL1", "HBA1 /// HBA2", "", "FAINT", *[""] * 34]
    return prepare(replace(cohort, symbols=pd.Series(symbols, cohort.values.columns)))


def first_six(dataset, **rules):
    columns = find_candidates(dataset, GeneRules(**rules)).columns
    return columns[columns < 6].tolist()


def test_gene_rules(annotated):
    assert first_six(annotated) == [2, 3, 4]
    assert first_six(annotated, floor=0, one_probe_per_gene=False) == [0, 1, 2, 3, 4, 5]
    assert first_six(annotated, forced=("g0000", "faint")) == [0, 3, 4, 5]
    assert first_six(annotated, excluded=("ABL1", "HBA2")) == [4]
    with pytest.raises(InputError, match="force in 'BCR'"):
        first_six(annotated, forced=("BCR",))
    with pytest.raises(InputError, match="both forced in and ruled out"):
        first_six(annotated, forced=("g0001",), excluded=("ABL1",))


def test_the_exported_panel_obeys_the_rules_that_ran_in_the_folds(annotated):
    method = Method(repeats=10, genes=GeneRules(forced=("g0030",), excluded=("HBA1",)))
    study = plan_study(annotated, method, design=Design(5, 3))
    markers, stand_ins = study.panel.markers, study.panel.stand_ins
    assert (markers.gene.iloc[0], set(markers.gene[1:])) == ("g0030", {"g0002", "g0004"})
    np.testing.assert_array_equal(markers.selection_frequency, [np.nan, 1, 1])
    np.testing.assert_array_equal(markers["rank"], [np.nan, 1, 2])
    assert not {"g0000", "g0001", "g0003", *markers.gene} & set(stand_ins.stand_in_gene)


def test_a_stand_in_follows_its_marker():
    values = log_values(40, effect=1.5)
    values[:, 100] = (
        values[:, 0] + np.random.default_rng(1).normal(0, 0.2, 40) - 0.5 * (np.arange(40) >= 20)
    )
    panel = plan_study(prepare(cohort_of(values)), QUICK, design=Design(10, 5)).panel
    assert panel.stand_ins.query("gene == 'g0000' and choice == 1").stand_in_gene.item() == "g0100"
