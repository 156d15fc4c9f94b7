"""Naming genes from their IDs alone. The right values are HGNC's, NCBI's and Ensembl's."""

import numpy as np
import pandas as pd
import pytest

from panelplan import load_example, read_cohort
from panelplan.dataset.example import template_matrix
from panelplan.genes import are_human_symbols, full_name, symbols_of, tables
from panelplan.readers import Upload

ENTREZ = {
    "7157": "TP53", "25": "ABL1", "29126": "CD274", "80380": "PDCD1LG2", "84868": "HAVCR2",
    "201633": "TIGIT", "50943": "FOXP3", "64115": "VSIR", "340061": "STING1", "115004": "CGAS",
    "55294": "FBXW7", "79923": "NANOG", "283120": "H19", "378938": "MALAT1", "4513": "MT-CO2",
}  # fmt: skip


def named(*ids):
    return dict(zip(ids, symbols_of(ids), strict=True))


def test_ensembl_ids_as_pipelines_write_them():
    forms = ("", ".17", ".17_4", "_at", "|TP53", ".17_PAR_Y")
    assert set(symbols_of([f"ENSG00000141510{form}" for form in forms])) == {"TP53"}
    # The third is also linked to ST7-OT3, which overlaps it.
    ids = ["ENSG00000097007", "ENSG00000198712", "ENSG00000004866", "ENSG99999999999"]
    assert symbols_of(ids) == ["ABL1", "MT-CO2", "ST7", ""]


@pytest.mark.parametrize("form", ["{}", "{}_at", "?|{}"])
def test_entrez_ids(form):
    assert symbols_of([form.format(gene) for gene in ENTREZ]) == list(ENTREZ.values())


def test_a_few_low_numbers_are_entrez_ids_only_where_the_file_says_so():
    def symbols(heading):
        table = f"{heading},A,B,C\n7157,1.5,2.5,3.5\n25,4.5,5.5,6.5\n672,2.5,1.5,6.5\n"
        return read_cohort(Upload("m.csv", table.encode())).symbols

    assert symbols("Entrez_Gene_Id").tolist() == ["TP53", "ABL1", "BRCA1"]
    assert symbols("ID_REF") is None


@pytest.mark.parametrize("rows", [30, 300, 3000, 9000, 45_015])
@pytest.mark.parametrize("share_kept", [1, 0.5, 0.05])
def test_row_numbers_are_never_entrez_ids(rows, share_kept):
    for seed in range(5):
        kept = np.random.default_rng(seed).permutation(rows)[: int(share_kept * rows)] + 1
        assert not any(symbols_of(kept.astype(str).tolist()))


def test_nor_is_a_run_of_numbers_wherever_it_starts():
    for start in [*range(1, 12_000, 97), 54_000, 79_000, 7_892_501, 100_126_300, 105_370_000]:
        assert not any(symbols_of([str(start + step) for step in range(200)]))


@pytest.mark.parametrize(
    "ids",
    [
        "Actb Gapdh Trp53 Cd4 Il6 C3 F2 H19 Cdc42",  # mouse
        "11461 14433 22059 12504 16193 12266 14061 20848 60533 100043296",  # mouse, Entrez
        "11461_at 14433_at 22059_at 12504_at 16193_at 31319_at",  # mouse, Brainarray
        "ENSMUSG00000029580 ENSRNOG00000034254 ENSGALG00000009621 ENSDARG00000037746",
        "actb1 gapdh tp53 myca il6",  # zebrafish
        "Act5C p53 Myc N Egfr w CG1234 FBgn0000042",  # fly
        "ACT1 TDH3 PGK1 ADH1 GAL1 GAL4 HIS3 LEU2 URA3 TUB1 CLN2 CDC28 STE2 SUC2 PHO5",  # yeast
        "1007_s_at 1053_at 117_at 121_at 200000_s_at 200001_at",  # HG-U133A shares the first
        "6450255 2570615 6370619 2600039 2650615 5340672 10008 10010",  # Illumina
        "F1 F2 F3 F4 F5 F6 F7 F8 F9 F10",
        "PC1 PC2 PC3 PC4 PC5 PC6",
    ],
)
def test_other_species_and_platforms_get_no_human_names(ids):
    assert not any(symbols_of(ids.split()))
    assert not are_human_symbols(ids.split())


def test_old_symbols_and_aliases():
    assert named("TP53", "IL8", "SEPT2", "HER2", "C10orf54", "CD4", "MYC") == {
        "TP53": "TP53",
        "IL8": "CXCL8",
        "SEPT2": "SEPTIN2",
        "HER2": "ERBB2",
        "C10orf54": "VSIR",
        "CD4": "CD4",
        "MYC": "MYC",
    }


def test_an_alias_never_guesses_overrides_or_joins_rows():
    current = ["TP53", "MYC", "CD4", "EGFR", "KRAS", "CXCL8"]
    # COX2 is PTGS2 or MT-CO2, GDC a control well, and TTF1 a gene as well as a name of NKX2-1.
    found = named(*current, "COX2", "GDC", "TTF1", "IL8", "HER2", "CD340")
    assert list(found.values()) == [*current, "", "", "TTF1", "", "", ""]


def test_kinds_of_id_in_one_list():
    assert symbols_of(["TP53", "1636_g_at", "ENSG00000136997", "KRAS"]) == [
        "TP53",
        "ABL1",
        "MYC",
        "KRAS",
    ]


def test_full_names():
    assert full_name("TP53") == "tumor protein p53"
    assert full_name("SEPT2") == "septin 2"
    assert full_name("HBA1 /// HBA2") == "hemoglobin subunit alpha 1 /// hemoglobin subunit alpha 2"
    assert full_name("COX2") == full_name("") == ""


def test_the_example_is_named_as_its_template_file_is():
    symbols = load_example().symbols
    assert symbols[["1636_g_at", "37027_at", "1000_at"]].tolist() == ["ABL1", "AHNAK", "MAPK3"]
    assert (symbols != "").mean() >= 0.75
    uploaded = read_cohort(Upload("matrix.csv", template_matrix()))
    assert uploaded.symbols.to_dict() == symbols.to_dict()


def test_the_chip_agrees_with_a_newer_annotation(public_data):
    newer = pd.read_csv(public_data / "annotation/affymetrix_entrez.csv.gz").dropna()
    theirs = newer.query("chip == 'hgu95av2'").set_index("probe").entrez
    ours = load_example().symbols[theirs.index]
    assert (ours == theirs.map(tables.symbol_by_entrez()))[ours != ""].mean() > 0.965


@pytest.mark.parametrize(
    ("cohort", "least", "most"), [("pickrell", 0.5, 1), ("khan", 0, 0), ("bladderbatch", 0, 0)]
)
def test_public_cohorts(public_data, cohort, least, most):
    path = public_data / "cohorts" / cohort / "expression.csv.gz"
    ids = pd.read_csv(path, usecols=[0], dtype=str, keep_default_na=False).iloc[:, 0].tolist()
    assert least <= np.mean([symbol != "" for symbol in symbols_of(ids)]) <= most
