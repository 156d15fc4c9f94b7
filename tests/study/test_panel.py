"""A panel counts genes, and says which they are."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from panelplan import InputError, load_example, prepare, read_cohort
from panelplan.classification import train_final
from panelplan.dataset.example import EXAMPLE_CLASSES
from panelplan.readers import Upload
from panelplan.report.charts.panel import expression_map
from panelplan.report.genes import panel_section
from panelplan.report.panel_files import panel_files
from panelplan.settings import Design, GeneRules, Method
from panelplan.study import plan_study
from panelplan.study.candidates import find_candidates
from panelplan.study.panel import gene_labels, naming_notes
from tests.planted import cohort_of, log_values

ABL1 = "ABL proto-oncogene 1, non-receptor tyrosine kinase"


def planned(dataset, genes, **rules):
    method = Method(phase1_sizes=(10,), panel_sizes=(genes,), repeats=3, genes=GeneRules(**rules))
    return plan_study(dataset, method, design=Design(10, genes))


def worksheets(content):
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    rows = {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in book.sheet_names
    }
    return {name: pd.DataFrame(own[1:], columns=own[0]) for name, own in rows.items()}


def with_symbols(values, symbols):
    cohort = cohort_of(values)
    return prepare(replace(cohort, symbols=pd.Series(symbols, cohort.values.columns)))


@pytest.fixture(scope="module")
def example():
    return prepare(load_example(), classes=EXAMPLE_CLASSES)


@pytest.fixture(scope="module")
def study(example):
    return planned(example, 10)


@pytest.fixture(scope="module")
def probes():
    """Each is dimmer than the one before."""
    symbols = ["HBA1 /// HBA2", "ERBB2", "ERBB2", "HBA1", "SEPT2", "PTGS2", "A1BG;A2M"]
    values = log_values(n_genes=len(symbols), effect=0)
    return with_symbols(values - values.mean(axis=0) + np.arange(14, 7, -1), symbols)


def forced(dataset, *names, **rules):
    candidates = find_candidates(dataset, GeneRules(names, **rules))
    return candidates.columns[list(candidates.forced)].tolist()


def test_each_gene_is_one_candidate(probes):
    assert find_candidates(probes, GeneRules(floor=0)).columns.tolist() == [1, 3, 4, 5, 6]


def test_forcing_by_symbol_alias_or_id(probes):
    for name in ("ERBB2", "erbb2", "HER2", "her2", "g0001"):
        assert forced(probes, name) == [1]
    assert forced(probes, "SEPTIN2", "A2M") == [4, 6]
    assert forced(probes, "ERBB2", "g0002") == [2]
    assert forced(probes, "ERBB2", excluded=("g0001",)) == [2]
    assert not {1, 2} & set(find_candidates(probes, GeneRules(excluded=("HER2",))).columns)
    with pytest.raises(InputError, match=r"alias of several genes .*PTGS2"):
        forced(probes, "COX2")


def test_two_forced_probes_of_one_gene_both_stay(probes):
    assert forced(probes, "g0001", "g0002") == [1, 2]
    notes = find_candidates(probes, GeneRules(("g0001", "g0002"))).notes
    assert "Several probes of ERBB2 are forced in" in notes[-1]


def test_with_all_probes_references_and_stand_ins_are_still_other_genes():
    values = log_values(40, n_genes=200)
    # The markers' genes have further probes: one that follows each, and very steady ones.
    noise = np.random.default_rng(1).normal(size=(40, 15))
    values[:, 5:10] = 5 + 0.5 * (values[:, :5] + 0.6 * noise[:, :5])
    values[:, 10:20] = 10 + 0.01 * noise[:, 5:]
    symbols = [f"GENE{i % 5}" for i in range(15)] + ["STEADY"] * 3 + [""] * 2
    symbols += [f"OTHER{i}" for i in range(180)]
    panel = planned(with_symbols(values, symbols), 5, one_probe_per_gene=False).panel
    assert panel.references.symbol.is_unique
    assert "STEADY" in set(panel.references.symbol)
    assert not {"", *panel.markers.symbol} & set(panel.references.symbol)
    assert not set(panel.markers.symbol) & set(panel.stand_ins.stand_in_symbol)


def test_another_species_gets_no_human_full_names():
    symbols = ["C3", "H19", *(f"Gm{i}" for i in range(58))]
    assert "full_name" not in planned(with_symbols(log_values(40, 60), symbols), 5).panel.markers


def test_the_example_is_handed_over_by_name(study):
    files = panel_files(study.panel)
    markers = pd.read_csv(io.BytesIO(files["panel.csv"]))
    assert markers.iloc[0, :4].tolist() == ["1636_g_at", "ABL1", ABL1, 1]
    assert markers.symbol.dropna().is_unique
    assert files["panel.txt"].startswith(b"1636_g_at\n")
    assert files["panel.gmt"].startswith(b"PANEL\tall markers\tABL1\t")
    sheets = worksheets(files["panel.xlsx"])
    assert sheets["Reference genes"].full_name.ne("").all()
    assert sheets["Stand-ins"].stand_in_full_name.ne("").all()
    assert "ABL1 (1636_g_at)" in expression_map(study.dataset, study.panel).y.tick_names
    assert f"ABL1 (1636_g_at): {ABL1}" in str(panel_section(study))


def test_the_label_of_a_probe_of_many_genes_stays_short():
    symbol = " /// ".join(f"UGT1A{i}" for i in range(1, 11))
    genes = pd.DataFrame({"gene": ["p1"], "symbol": [symbol], "full_name": ["a long name " * 50]})
    assert gene_labels(genes) == ["UGT1A1, UGT1A2, UGT1A3 and 7 more (p1)"]
    assert len(gene_labels(genes, full=True)[0]) < 200


def test_only_the_shipped_chip_table_is_called_old(study):
    assert "old annotation" in naming_notes(study.dataset, study.panel)[-1]
    newer = replace(study.dataset, symbols=("NEW1", *study.dataset.symbols[1:]))
    assert "old annotation" not in str(naming_notes(newer, study.panel))


def test_every_file_of_an_exploratory_panel_says_so(study):
    files = panel_files(replace(study.panel, exploratory=True))
    sheets = worksheets(files.pop("panel.xlsx"))
    assert all(sheet.status.str.startswith("exploratory").all() for sheet in sheets.values())
    assert all(b"exploratory: no evidence" in content for content in files.values())
    assert b"exploratory" not in b"".join(panel_files(study.panel).values())


def test_an_assay_named_by_symbols_finalises_the_example(study):
    cohort, panel = load_example(), study.panel
    genes = pd.concat([panel.markers, panel.references])
    cycles = 35 - cohort.values.loc[list(study.dataset.samples), genes.gene]
    cycles.columns = genes.symbol.where(genes.symbol != "", genes.gene)
    cycles.insert(0, "class", cohort.labels)
    assay = read_cohort(Upload("assay.csv", cycles.to_csv().encode()), scale="ct")
    final = train_final(study, assay)
    assert set(final.model.genes) == set(cycles.columns[1:11])
    assert set(final.model.preprocessor.recipe.references) == set(panel.references.symbol)
