"""Sample sheets, labels, patients, annotations and several matrices."""

import pytest

from panelplan.errors import AmbiguousInput, InputError
from panelplan.readers.matching import match


def matrix(*samples, genes=("TP53", "MYC")):
    rows = [[gene, *(f"{i}.{j + 1}" for j in range(len(samples)))] for i, gene in enumerate(genes)]
    return "\n".join(",".join(row) for row in [["gene", *samples], *rows])


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (["X1.a", "X2.b"], ["1-a", "2 b"]),
        (["s1", "S2"], ["S1", "S2"]),
        (["a/b/T1.sorted.bam", "GSM2.CEL.gz"], ["T1", "GSM2"]),
        (["007", "P_010"], ["7", "P10"]),
        (["treated1", "untreated1"], ["treated1fb", "untreated1fb"]),
        (["GSM1_liver.CEL", "GSM11_lung.CEL"], ["GSM1", "GSM11"]),
        (["TCGA.A7.A0CE.01A.11R", "TCGA.A7.A0CE.11A.21R"], ["TCGA-A7-A0CE-01", "TCGA-A7-A0CE-11"]),
        (["CD4+", "CD4-"], ["cd4+", "cd4-"]),
    ],
)
def test_altered_ids_match(ours, theirs):
    assert match(ours, theirs[::-1]) == dict(zip(ours, theirs, strict=True))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (["a-1", "a.1"], ["A_1", "b"]),
        (["1-11", "2-1"], ["11-1", "21"]),
        (["row 2", "row 3"], ["2", "3"]),
        (["T1", "T2"], ["N1", "N2"]),
        (["P1_T", "P2_T"], ["P1_N", "P2_N"]),
        (["P1_a", "P1_b"], ["P1", "P2"]),
    ],
)
def test_doubtful_ids_do_not(ours, theirs):
    assert match(ours, theirs) == {}


def test_matches_and_leftovers_are_listed(read):
    cohort = read(matrix("X1", "B", "C"), samples="sample,class\nB,x\n1,y\nD,x\n")
    assert cohort.labels.to_dict() == {"X1": "y", "B": "x", "C": ""}
    for expected in ("X1 = 1.", "without its labels (1): C.", "expression data (1): D."):
        assert expected in " ".join(cohort.notes)


@pytest.mark.parametrize(
    "sheet",
    [
        "B,y\nA,x\nC,x\n",
        "sample,B,A,C\nclass,y,x,x\n",
        "class\nB y\nA x\nC x\n",
        "Samples of the pilot\nsample,class\nB,y\nA,x\nC,x\nB,y\n",
        "#Sample Identifier\tClass\n#STRING\tSTRING\nSAMPLE_ID\tCLASS\nB\ty\nA\tx\nC\tx\n",
        "[Header]\nDate,1 May\n[Data]\nSample_ID,Sample_Group\nB,y\nA,x\nC,x\n",
        "sample,class\nB,y,redo\nA,x,fine\nC,x,fine\n",
        "sample,class,notes,qc,lab\nB,y,,,\nA,x,,,\nC,x,redo,,\n",
        "sample,class,ki67,crp,ldh,hb\nB,y,1,2,3,4\nA,x,5,6,7,8\nC,x,9,1,2,3\nD,y,1,2,3,4\n",
        "sample,gene,class,value\nB,KRAS,y,1\nA,KRAS,x,2\nC,BRAF,x,3\n",
    ],
)
def test_sheets_among_the_files(read, sheet):
    cohort = read(sheet, matrix("A", "B", "C"))
    assert cohort.labels.to_dict() == {"A": "x", "B": "y", "C": "x"}
    assert list(cohort.values) == ["TP53", "MYC"]


def test_a_worksheet_of_laboratory_results_is_a_sheet(read, workbook):
    book = workbook(
        clinical=[["id", "class", "crp", "hb", "ldh"], ["B", "y", 1, 2, 3], ["A", "x", 4, 5, 6]],
        data=[["gene", "A", "B"], ["TP53", 1.5, 2.5], ["MYC", 3.5, 4.5]],
    )
    for cohort in (read(book), read(matrix("A", "B"), samples=book)):
        assert cohort.labels.to_dict() == {"A": "x", "B": "y"}
        assert list(cohort.values) == ["TP53", "MYC"]


def test_numeric_ids_are_not_joined_to_a_row_counter(read):
    cohort = read(matrix("1", "2", "3"), samples=",sample,class\n1,3,x\n2,1,y\n3,2,y\n")
    assert cohort.labels.to_dict() == {"1": "y", "2": "y", "3": "x"}
    with pytest.raises(AmbiguousInput, match="--sample-column to one of: a, b"):
        read(matrix("1", "2", "3"), samples="a,b,class\n1,3,x\n2,1,y\n3,2,y\n")


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("sample,class\nP,x\nQ,y\n", "The data has A, B; the sheet has P, Q"),
        ("sample,class\nA,x\nA,y\nB,y\n", "differing rows for A"),
        ("3 2 1\n# x y\n0 1 1\n", "3 labels for 2 samples"),
    ],
)
def test_sheets_that_do_not_fit(read, sheet, message):
    with pytest.raises(InputError, match=message):
        read(matrix("A", "B"), samples=sheet)


def test_a_sheet_of_patients_joins_through_the_samples(read):
    patients = "PATIENT_ID,RESPONSE\nP2,no\nP1,yes\nP3,no\n"
    samples = "PATIENT_ID,SAMPLE_ID\nP1,A\nP1,B\nP2,C\nP3,D\n"
    cohort = read(patients, samples, matrix("A", "B", "C", "D"))
    assert list(cohort.labels) == ["yes", "yes", "no", "no"]
    assert cohort.patient == "PATIENT_ID"


def test_a_sheet_of_tcga_patients_labels_all_their_samples(read):
    ids = ["TCGA-A1-0001-01", "TCGA-A1-0001-11", "TCGA-A1-0002-01", "TCGA-A1-0003-01"]
    sheet = "patient,response\nTCGA-A1-0001,yes\nTCGA-A1-0002,no\nTCGA-A1-0003,no\n"
    cohort = read(matrix(*ids), sheet)
    assert list(cohort.labels) == ["yes", "yes", "no", "no"]
    assert cohort.samples[cohort.patient].nunique() == 3


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        ("subtype,class", "class"),
        ("sex,Diagnosis", "Diagnosis"),
        ("batch,colour", "colour"),
        ("response,diagnosis", None),
        ("sex,vital status", None),
    ],
)
def test_default_label(read, columns, label):
    sheet = f"sample,{columns}\nA,p,x\nB,p,y\nC,q,x\nD,q,y\n"
    assert read(matrix("A", "B", "C", "D"), samples=sheet).label == label


def test_default_patient(read):
    files = matrix("A", "B", "C", "D"), "sample,patient,Donor ID\nA,yes,1\nB,no,1\nC,no,2\nD,no,3\n"
    assert read(*files).patient == "Donor ID"
    assert read(*files, patient="").patient == ""


@pytest.mark.parametrize(
    "annotation",
    [
        "2_at\tMYC\n1_at\tTP53\n",
        "#ID = probe\nID\tGB_ACC\tGene Symbol\tGI\n1_at\tU1\tTP53\t7\n2_at\tU2\tMYC\t4\n"
        "3_at\tU3\t---\t\n",
        "ID\tchr\tgene_assignment\n1_at\t17\tNM_1 // TP53 // p53\n2_at\t8\tNM_2 // MYC // c\n",
    ],
)
def test_annotation(read, annotation):
    values = matrix("A", "B", genes=["1_at", "2_at", "3_at"])
    for cohort in (read(values, annotation=annotation), read(annotation, values)):
        assert cohort.symbols.to_dict() == {"1_at": "TP53", "2_at": "MYC", "3_at": ""}


def test_annotation_of_another_platform(read):
    with pytest.raises(InputError, match="annotation of this platform"):
        read(matrix("A", "B"), annotation="ID,symbol\nILMN_1,EGFR\n")


def test_matrices_combine_by_id(read):
    more_samples = read(matrix("A", "B"), matrix("C", "D", genes=["MYC", "TP53"]))
    assert more_samples.values["MYC"].to_dict() == {"A": 1.1, "B": 1.2, "C": 0.1, "D": 0.2}
    more_genes = read(matrix("A", "B"), matrix("B", "A", genes=["EGFR", "KRAS"]))
    assert more_genes.values.loc["A"].tolist() == [0.1, 1.1, 0.2, 1.2]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (matrix("B", "C"), "repeats values that another file has for B"),
        ("gene,C,D\nTP53,1500.5,20.5\nMYC,300.5,7.5\n", "different scales"),
        (matrix("C", "D", genes=["EGFR", "KRAS"]), "share"),
    ],
)
def test_matrices_that_do_not_combine(read, second, message):
    with pytest.raises(InputError, match=message):
        read(matrix("A", "B"), second)
