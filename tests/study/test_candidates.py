from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from panelplan import InputError, prepare
from panelplan.settings import Design, GeneRules, Method
from panelplan.study import plan_study
from panelplan.study.candidates import find_candidates
from tests.planted import cohort_of, log_values

QUICK = Method(repeats=40)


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


def test_two_probes_of_one_gene_can_both_be_forced(annotated):
    method = Method(repeats=4, genes=GeneRules(forced=("g0000", "g0001")))
    markers = plan_study(annotated, method, design=Design(5, 3)).panel.markers
    assert set(markers.gene[markers.forced]) == {"g0000", "g0001"}
