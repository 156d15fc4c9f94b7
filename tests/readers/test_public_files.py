"""Real files, against the readings in the README of the public data folder."""

import pandas as pd
import pytest

from panelplan.errors import InputError
from panelplan.readers import read_cohort

# Files; genes x samples; scale; first gene, sample and value. Where the README's count is
# larger, the difference is NanoString control probes or repeated IDs.
READ = [
    ("exon.summary.txt", (90, 15), "linear", "2590411", "huex_wta_lung_A.CEL", 5),
    ("data_expression_median.txt", (6, 526), "log", "CREB3L1", "TCGA-A1-A0SD-01", 1.4345),
    ("Alzheimer.xlsx", (1542, 210), "linear", "A0A024QZX5;A0A087X1N8;P35237", "row 2", 61673.89),
    ("counts.txt", (3683, 9), "counts", "gene-ACX60_RS00005", "DlpsB_1", 11588),
    ("all_aml_train.gct", (5857, 38), "linear", "AFFX-BioB-3_at", "ALL_19769_B-cell", 20),
    ("GSE117751_series_matrix.txt", (458 - 6, 42), "linear", "ABCB1", "GSM3308226", 96),
    ("GSE19161_series_matrix.txt.gz", (658, 61), "log", "121_at", "GSM475065", 10.03559303),
    ("GSE51280_series_matrix.txt.gz", (123, 24), "log", "20", "GSM1241791", -3.879630853),
    ("GDS507.soft.gz", (22645, 17), "linear", "200000_s_at", "GSM11815", 4254),
    ("GSE51280_family.soft.gz", (123, 24), "log", "20", "GSM1241791", -3.879630853),
    ("data_set_ALL_AML_train.csv", (7129, 38), "linear", "AFFX-BioB-5_at", "1", -214),
    ("WTCHG_536273_229157.tsv", (3551, 1), "counts", "gene-HXD31_RS00005", None, 148),
    ("FullSpikeControls.txt", (1680, 48), "linear", "100640061", "1377192003_A", 11382.5),
    ("GSE117751_expression_matrix.csv", (436 + 15, 42), "counts", "ABCB1", "GSM3308226", 96),
    ("RCCCollector1_rat_tcdd.xls", (54, 25), "counts", "Ahrr", "HW1D-a", 10),
    ("RCC_collector_tool_export.csv", (16 + 2, 25), "counts", "ACTG1", None, 623),
    ("SKMEL2-DMSO-8h-R1_04.RCC", (180 + 12, 1), "counts", "TP53", "SKMEL2-DMSO-8h-R1_04", 347),
    ("SKMEL2-VEM-8h-R1_10.RCC", (180 + 12, 1), "counts", "TP53", "SKMEL2-VEM-8h-R1_10", 588),
    ("Experiment1.txt", (3, 2), "ct", "Gene3", "Sample1", (35.52575 + 35.083927 + 36.5687) / 3),
    ("QuantStudio_File1.txt", (168, 7), "ct", "Hs00559368_m1", "Sample1", 29.527),
    ("example01.csv", (2, 12), "ct", "FAM", "M3905 R Ctx", (21.1877528 + 21.1025534) / 2),
    ("STARcountDFeByg.xls", (152, 18), "counts", "AT1G01010", "A1A", 376),
    ("data4Heatmap.csv", (301, 12), "log", "Wfdc17", "WT.RT.1", 4.96515512),
    ("mRNA_TCDD_matrix.txt", (68 - 14, 25), "counts", "Ahrr", "HW1D.a", 10),
    ("pasilla_gene_counts.tsv", (14599, 7), "counts", "FBgn0000003", "untreated1", 0),
    ("all_aml_test.res", (7129, 35), "linear", "AFFX-BioB-5_at", "ALL 19769 TA+ Norel", -214),
    ("Sample_1.sf", (500, 1), "counts", "ENSMUST00000122024.2", "Sample_1", 1.001),
    ("Sample_2.sf", (500, 1), "counts", "ENSMUST00000122024.2", "Sample_2", 0),
    ("counts_tximport_no.csv", (40768, 4), "counts", "5S_rRNA", "V1", 0),
    ("test.genes.results.gz", (58288, 1), "counts", "ENSG00000000003.14", "test", 0),
    ("ERR458837_subsamp_1ReadsPerGene.out.tab", (57773, 1), "counts", "ENSG00000223972", None, 0),
    ("M6A.ReadsPerGene.out.tab", (152, 1), "counts", "AT1G01010", "M6A", 267),
    ("V6A.ReadsPerGene.out.tab", (152, 1), "counts", "AT1G01010", "V6A", 781),
    ("matrix", (5, 4), "log", "probe1", "sample1", 1.1),
]
# The file of labels; the file of values, or samples to make one for; the column; class sizes.
LABELLED = [
    ("data_clinical_samples.txt", "data_expression_median.txt", None, {"NA": 24, "Luminal A": 232}),
    ("all_aml_train.cls", "all_aml_train.gct", None, {"ALL": 27, "AML": 11}),
    ("all_aml_test.cls", "all_aml_test.res", None, {"ALL": 21, "AML": 14}),
    ("actual.csv", "data_set_ALL_AML_train.csv", None, {"ALL": 27, "AML": 11}),
    ("GSE117751_sample_data.csv", "GSE117751_expression_matrix.csv", None, {"None": 14}),
    ("GSE117751_series_matrix.txt", None, None, {"None": 14, "Retinitis pigmentosa": 14}),
    ("GSE51280_family.soft.gz", None, "clinicalbenefit", {"0": 12, "1": 12}),
    ("GDS507.soft.gz", None, None, {"RCC": 9, "normal": 8}),
    ("Alzheimer.xlsx", None, "_primary biochemical AD classification", {"biochemical AD": 88}),
    ("counts.txt", None, "start of the sample name", {"DlpsB": 3, "DpbpG": 3, "WT": 3}),
    ("mRNA_TCDD_strain_info.txt", "mRNA_TCDD_matrix.txt", "strain1", {"1": 18, "2": 7}),
    ("mRNA_TCDD_strain_info.txt", "RCCCollector1_rat_tcdd.xls", "strain2", {"1": 13, "2": 12}),
    ("pasilla_sample_annotation.csv", "pasilla_gene_counts.tsv", None, {"treated": 3}),
    ("targets.csv", "data4Heatmap.csv", None, {"WT.RT": 3, "KO.COLD": 3}),
    ("C1OE.cls", range(6), None, {"C1OE": 3, "Vector": 3}),
    ("Leukemia.cls", range(48), None, {"ALL": 24, "AML": 24}),
    ("Pred_2_BRCA_HUGO_symbols.preprocessed.cls", range(40), None, {"matched_normal": 20}),
    ("GSE52778_series_matrix.txt", ["N61311_Dex", "N61311_Alb"], "treatment", {"Albuterol": 1}),
    ("GSE99709_series_matrix.txt.gz", ["GSM2650749", "GSM2650750"], "treated with", {"Vehicle": 2}),
    ("npx_data1_meta.csv", ["A1", "A2"], "Treatment", {"Untreated": 2}),
    ("LUAD_clinicalMatrix", ["TCGA-05-4244-01", "x"], "sample_type", {"Primary Tumor": 1}),
]
REFUSED = {
    "calvin_Test3-1-121502.CEL": "RMA",
    "text_Test3-1-121502.CEL": "RMA",
    "xda_Test3.CEL": "RMA",
    "adata.h5ad": "to_df",
    "Example_NPX_Data_3K.zip": "NPX values alone",
    "npx_data1.xlsx": "NPX values alone",
    "hgu95Asym.rda": "write.csv",
    "CFX_sample.txt": "--gene-column to one of: Target, Content",
    "GSE52778_series_matrix.txt": "supplementary files",
    "GPL97.annot.gz": "together with the expression file",
    "LUAD_clinicalMatrix": "together with the expression file",
}
SCALES = {
    "counts": "cervical_mirna pickrell tcga_brca_mirna",
    "linear": "alon bhattacharjee golub gordon shipp singh yeoh",
    "log": "bladderbatch chiaretti huang_subset khan pomeroy tcga_brca_paired",
}
WITH_PATIENTS = {"alon", "cervical_mirna", "golub", "tcga_brca_mirna", "tcga_brca_paired"}


@pytest.fixture(scope="module")
def files(public_data):
    return {path.name: path for path in (public_data / "formats").glob("*/*")}


@pytest.mark.parametrize(("name", "shape", "scale", "gene", "sample", "value"), READ)
def test_values(files, name, shape, scale, gene, sample, value):
    cohort = read_cohort(files[name])
    assert (cohort.values.T.shape, cohort.scale, cohort.values.columns[0]) == (shape, scale, gene)
    assert sample in (None, cohort.values.index[0])
    assert cohort.values.iloc[0, 0] == pytest.approx(value)


@pytest.mark.parametrize(("name", "values", "label", "sizes"), LABELLED)
def test_labels(files, read, name, values, label, sizes):
    if values is None or isinstance(values, str):
        cohort = read_cohort(*(files[each] for each in (name, values) if each), label=label)
    else:
        matrix = pd.DataFrame(1.5, ["TP53", "MYC"], values).to_csv(index_label="gene")
        cohort = read(files[name].read_bytes(), matrix, label=label)
    assert sizes.items() <= cohort.labels.value_counts().to_dict().items()


@pytest.mark.parametrize("name", REFUSED)
def test_refusals(files, name):
    with pytest.raises(InputError, match=REFUSED[name]):
        read_cohort(files[name])


def test_platform_annotation(files):
    cohort = read_cohort(files["GDS507.soft.gz"], annotation=files["GPL97.annot.gz"])
    assert cohort.symbols["200000_s_at"] == "PRPF8"
    assert cohort.symbols.str.contains("///").sum() == 754
    assert (cohort.symbols == "").sum() == 9466
    assert cohort.samples[cohort.patient].nunique() == 10


def test_stranded_library(files):
    assert read_cohort(files["ERR458837_subsamp_1ReadsPerGene.out.tab"]).values.sum().sum() == 56513


@pytest.mark.parametrize(
    ("name", "scale"), [(name, scale) for scale in SCALES for name in SCALES[scale].split()]
)
def test_cohorts(public_data, name, scale):
    folder = public_data / "cohorts" / name
    cohort = read_cohort(folder / "expression.csv.gz", samples=folder / "samples.csv")
    assert (cohort.scale, cohort.label) == (scale, "class")
    assert cohort.patient == ("patient" if name in WITH_PATIENTS else None)
    sheet = pd.read_csv(folder / "samples.csv", index_col=0, dtype=str, keep_default_na=False)
    assert cohort.labels.to_dict() == sheet["class"].to_dict()
