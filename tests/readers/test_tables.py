"""Tables in no particular format: what is a value, an ID, an annotation or a clinical fact."""

import datetime

import numpy as np
import pytest

from panelplan.errors import AmbiguousInput, InputError

CLEAN = "gene,A,B,C\nTP53,1.5,2.5,3.5\nMYC,4.5,5.5,6.5\n"
EXPECTED = {"TP53": {"A": 1.5, "B": 2.5, "C": 3.5}, "MYC": {"A": 4.5, "B": 5.5, "C": 6.5}}


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\ngene;A;B;C\nTP53;1,5;2,5;3,5\nMYC;4,5;5,5;6,5",
        "gene, A, B, C\nTP53, 1.5, 2.5, 3.5\nMYC, 4.5, 5.5, 6.5\n",
        'gene, "A", "B", "C"\n"TP53", 1.5, 2.5, 3.5\n"MYC", 4.5, 5.5, 6.5\n',
        "gene    A    B    C\nTP53  1.5  2.5  3.5\nMYC   4.5  5.5  6.5\n",
        "gene,A,B,C\nTP53,1.5,2.5,3.5,\nMYC,4.5,5.5,6.5,\n",
        "#gene,A,B,C\nTP53,1.5,2.5,3.5\n# a remark, with a comma\nMYC,4.5,5.5,6.5\nSource: lab\n",
        ",,,,\n,gene,A,B,C\n,TP53,1.5,2.5,3.5\n,MYC,4.5,5.5,6.5\n",
        ",gene,A,B,C\n0,TP53,1.5,2.5,3.5\n1,MYC,4.5,5.5,6.5\n",
        "gene A B C\n1 TP53 1.5 2.5 3.5\n2 MYC 4.5 5.5 6.5\n",
        "No.,Symbol,A,B,C\n1,TP53,1.5,2.5,3.5\n2,MYC,4.5,5.5,6.5\n",
        "A,B,gene,C\n1.5,2.5,TP53,3.5\n4.5,5.5,MYC,6.5\n",
        ",Tumour,,Normal\ngene,A,B,C\nTP53,1.5,2.5,3.5\nMYC,4.5,5.5,6.5\n",
        ",Tumour,Tumour,Normal\ngene,A,B,C\nTP53,1.5,2.5,3.5\nMYC,4.5,5.5,6.5\n",
        "class,T,T,N\ngene,A,B,C\nTP53,1.5,2.5,3.5\nMYC,4.5,5.5,6.5\n",
        "Hybridization REF,A,B,C\ngene_id,rsem,rsem,rsem\nTP53,1.5,2.5,3.5\nMYC,4.5,5.5,6.5\n",
        "gene,A,B,C\nTP53,1.5,2.5,3.5\ngene,A,B,C\nMYC,4.5,5.5,6.5\nTotal,6,8,10\n",
        "gene,Entrez ID,Chr,Length,A,B,C,Mean,logFC,adj.P.Val\n"
        "TP53,7157,17,2512,1.5,2.5,3.5,2.5,1,0.1\nMYC,4609,X,2345,4.5,5.5,6.5,5.5,1,0.2\n",
        'gene,Description,A,B,C\nTP53,"a\nb, ""p53""",1.5,2.5,3.5\nMYC,5\' end,4.5,5.5,6.5',
        "gene,A_count,B_count,C_count,A_FPKM,B_FPKM,C_FPKM\n"
        "TP53,1.5,2.5,3.5,9,9,9\nMYC,4.5,5.5,6.5,9,9,9\n",
        "Probe Set ID\tA.mas5-Signal\tA.mas5-Detection\tA.mas5-Detection p-value\tB.mas5-Signal\t"
        "B.mas5-Detection\tB.mas5-Detection p-value\tC.mas5-Signal\tC.mas5-Detection\t"
        "C.mas5-Detection p-value\nTP53\t1.5\tP\t0.1\t2.5\tA\t0.1\t3.5\tM\t0.1\n"
        "MYC\t4.5\tP\t0.1\t5.5\tA\t0.1\t6.5\tM\t0.1\n",
        "[Header]\nGSGX Version\t1.9\nNormalization\tnone\n[Sample Probe Profile]\n"
        "TargetID\tAVG_Signal-A\tBEAD_STDEV-A\tAvg_NBEADS-A\tAVG_Signal-B\tBEAD_STDEV-B\t"
        "Avg_NBEADS-B\tAVG_Signal-C\tBEAD_STDEV-C\tAvg_NBEADS-C\n"
        "TP53\t1.5\t9\t9\t2.5\t9\t9\t3.5\t9\t9\nMYC\t4.5\t9\t9\t5.5\t9\t9\t6.5\t9\t9\n",
        "gene,baseMean,log2FoldChange,lfcSE,stat,padj,mean_tumour,A,B,C\n"
        "TP53,9,1,1,1,0.1,2,1.5,2.5,3.5\nMYC,9,1,1,1,0.1,5,4.5,5.5,6.5\n",
        "sample,TP53,MYC\nA,1.5,4.5\nB,2.5,5.5\nC,3.5,6.5\nMean,2.5,5.5\n",
        ",sample,TP53,MYC\n0,A,1.5,4.5\n1,B,2.5,5.5\n2,C,3.5,6.5\n",
        "TP53,group,MYC,Sample ID\n1.5,x,4.5,A\n2.5,x,5.5,B\n3.5,y,6.5,C\n",
        "class,patient,TP53,MYC\n0,A,1.5,4.5\n0,B,2.5,5.5\n1,C,3.5,6.5\n",
    ],
)
def test_untidy_tables_read_like_the_clean_one(read, text):
    assert read(text).values.to_dict() == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("5.5", "low"), r"row 3, column 3 \(gene MYC, sample B\): 'low'"),
        (CLEAN + "".join(f"G{i},-Inf,-Inf,1.5\n" for i in range(6)), "12 values of -Inf"),
        (CLEAN.replace("5.5", "ND"), "'ND' is not a number"),
        (CLEAN.replace("2.5", "<2").replace("5.5", "<2"), "'<2' is not a number"),
        (CLEAN.replace("4.5,5.5,6.5", "<2,<2,<2"), "'<2' is not a number"),
        (CLEAN.replace("5.5", "5,5"), "row 3, column 5: this value has no sample name"),
        (CLEAN.replace(",C", ""), "has no sample name"),
        (CLEAN.replace(",6.5\n", ""), "the row ends before"),
        (CLEAN.replace("TP53", '"TP53'), "before 'TP53' is never closed"),
        (CLEAN + '"', "is never closed"),
        (CLEAN.replace(",C", ",A"), "more than one sample named A"),
        (CLEAN.split("\n", 1)[1], "no header"),
        ("A,B\n1.5,2.5\n3.5,4.5\n", "gene IDs|gene or a sample"),
        ("sample,class,age\nA,x,50\nB,y,60\n", "together with the expression file"),
        ("gene,A,B\n", "no table of expression values"),
        ("hello", "no table of expression values"),
        (" \n\n", "is empty"),
    ],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_clinical_columns_become_facts(read):
    cohort = read(
        "id,Age (years),Diagnosis,BMI,BMI1,RIN,Tumor stage,patient_id,_tau,site,AGER,os_months\n"
        "1,50,0,22.5,1.5,8.1,2,01,3.1,Oslo,2.5,12\n"
        "2,60,1,23.5,2.5,7.5,3,01,3.2,Oslo,3.5,3\n"
        "3,70,1,24.5,3.5,9.0,2,02,3.3,Bern,4.5,7\n"
        "4,71,0,24.5,3.5,9.0,2,03,3.3,Bern,4.5,7\n"
    )
    assert list(cohort.values) == ["BMI1", "AGER"]
    assert (cohort.label, cohort.patient) == ("Diagnosis", "patient_id")
    assert cohort.samples["patient_id"].to_dict() == {"1": "01", "2": "01", "3": "02", "4": "03"}


def test_the_column_named_as_label_is_no_gene(read):
    cohort = read("sample,TP53,pCR,MYC\nA,1.5,0,2.5\nB,2.5,1,3.5\n", label="pCR")
    assert list(cohort.values) == ["TP53", "MYC"]
    assert list(cohort.labels) == ["0", "1"]


def test_an_unnamed_code_of_two_levels_is_no_gene(read):
    rows = "".join(f"S{i},{i}.5,{i % 2},{i}.25\n" for i in range(12))
    cohort = read("sample,TP53,pCR,MYC\n" + rows)
    assert list(cohort.values) == ["TP53", "MYC"]
    assert cohort.label == "pCR"


def test_a_sample_on_the_sheet_is_no_annotation(read):
    cohort = read(CLEAN.replace(",B,", ",SD,"), samples="sample,class\nA,x\nSD,x\nC,y\n")
    assert list(cohort.values.index) == ["A", "SD", "C"]


def test_control_probes_are_marked(read):
    assert list(read(CLEAN.replace("MYC", "AFFX-BioB-5_at")).control_probes) == ["AFFX-BioB-5_at"]


def test_ids_that_look_the_same_are_the_same(read):
    sheet = "sample,class\nA\u200b,e\u0301 1\nB\0,\xe9\xa01\nC,x\n"
    assert list(read(CLEAN, samples=sheet).labels) == ["\xe9 1", "\xe9 1", "x"]


def test_samples_without_ids_keep_their_first_gene(read):
    cohort = read("TP53,MYC,class\n15,25,x\n7,3,y\n12,0,x\n")
    assert cohort.values["TP53"].to_dict() == {"row 2": 15, "row 3": 7, "row 4": 12}


@pytest.mark.parametrize(
    ("text", "option", "choice", "first_value"),
    [
        (",a,b\nc,1.5,2.5\nd,3.5,4.5\n", "orientation", "samples-in-rows", 1.5),
        ("gene;A;B\nX;1.234;56\nY;789;12\n", "decimal", "comma", 1234),
        ("gene;A;B\nX;1,234;5,678\nY;7,890;1,200\n", "decimal", "comma", 1.234),
        ("gene,A,B\nX,24.5,25.5\nY,31.5,19.5\n", "scale", "ct", 24.5),
    ],
)
def test_ambiguity_is_asked_and_settled(read, text, option, choice, first_value):
    with pytest.raises(AmbiguousInput) as asked:
        read(text)
    assert asked.value.option == option
    assert choice in asked.value.choices
    cohort = read(text, **{option: choice})
    assert cohort.values.iloc[0, 0] == first_value
    assert {d.option: d.value for d in cohort.decisions}[option] == choice


def test_decisions_given_back_change_nothing(read):
    files = "probe,symbol,A,B\n1,TP53,1.5,2.5\n2,MYC,3.5,4.5\n", "no,name,class\n1,B,x\n2,A,y\n"
    cohort = read(*files)
    again = read(*files, **{decision.option: decision.value for decision in cohort.decisions})
    assert again.values.equals(cohort.values)
    assert again.decisions == cohort.decisions
    assert list(read(*files, gene_column="symbol").values) == ["TP53", "MYC"]


@pytest.mark.parametrize("option", ["label", "patient", "gene_column", "scale", "orientation"])
def test_a_wrong_option_is_refused(read, option):
    with pytest.raises(InputError, match="'typo' was not found"):
        read(CLEAN, **{option: "typo"})


def test_rival_worksheets_are_asked_about(read, workbook):
    raw = [["gene", "A", "B"], ["X", 100, 200], ["Y", 300, 400]]
    book = workbook(raw=raw, logged=[raw[0], ["X", 6.6, 7.6], ["Y", 8.2, 8.6]])
    with pytest.raises(AmbiguousInput, match="--worksheet to one of: raw, logged"):
        read(book)
    assert read(book, worksheet="logged").values["X"].tolist() == [6.6, 7.6]


def test_symbols_that_became_dates(read, workbook):
    ids = ["2-Sep", "Mar-05", "01. Dez", "15-Sep", "1-Mar", "1-Mar", "2-Mar"]
    cohort = read("gene,A,B\n" + "".join(f"{name},1.5,2.5\n" for name in ids))
    assert list(cohort.values) == ["SEPT2", "MARCH5", "DEC1", "SEP15", "MARCH2 or MARC2"]
    rows = [["gene", "A", "B"], [datetime.date(2021, 9, 7), 1.5, 2.5], ["MYC", "3,5", 4.5]]
    assert read(workbook(data=rows)).values["SEPT7"].tolist() == [1.5, 2.5]


def test_repeated_counts_are_summed_and_blank_ids_set_aside(read):
    cohort = read("gene,A,B\nX,1,0\nX,2,NA\n,5,5\nERCC-00002,9,9\nY,NA,NA\nZ,7,7\n")
    np.testing.assert_array_equal(cohort.values, [[3, np.nan, 7], [0, np.nan, 7]])
    assert "ERCC-00002" in " ".join(cohort.notes)


@pytest.mark.parametrize(
    ("gene", "rows", "scale"),
    [
        ("G", ["0,5,1200", "3,0,40"], "counts"),
        ("G", ["0,5.25,1200", "3,0,40"], "counts"),
        ("G", ["0,5.25,1200.5", "3.75,0,40.5"], "linear"),
        ("G", ["-20,5,1200", "3,0,40"], "linear"),
        ("G", ["20,20,1200", "300,20,40"], "linear"),
        ("_at", ["1,5,1200", "3,0,40"], "linear"),
        ("G", ["-2.5,0.1,3.5", "1.5,0,-0.5"], "log"),
        ("G", ["0,5.5,14.5", "3.5,0,7.5"], "log"),
        ("G", ["25.5,Undetermined,30", "20,21,22"], "ct"),
    ],
)
def test_scale(read, gene, rows, scale):
    assert read(f"gene,A,B,C\n1{gene},{rows[0]}\n2{gene},{rows[1]}\n").scale == scale


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("cp1252", "Tumeur précoce"),
        ("cp1252", "Gesünder"),
        ("cp1252", "Niño"),
        ("cp1251", "Опухоль лёгкого"),
        ("utf-8", "肿瘤"),
        ("utf-16-le", "肿瘤"),
    ],
)
def test_encodings(read, encoding, label):
    sheet = f"sample,class\nA,{label}\nB,{label}\nC,normal\n".encode(encoding)
    assert list(read(CLEAN, sheet).labels) == [label, label, "normal"]
