"""Who the samples are, what became of each row and column, and how the user overrules it."""

import datetime

import numpy as np
import pandas as pd
import pytest

from panelplan.cohort import known_patients
from panelplan.errors import AmbiguousInput, InputError
from panelplan.settings import HeldCohort, Pilot, Plan
from panelplan.storage import open_plan, save_plan

SAMPLES = ["S1.RCC", "S2.RCC", "S3", "S4.RCC", "S5.RCC", "liver"]
SHEET = "sample,class\n" + "".join(f"{s},{'xy'[i % 2]}\n" for i, s in enumerate(SAMPLES))


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    values = rng.normal(8, 2, (40, 1)) + rng.normal(0, 0.4, (40, 6))
    return pd.DataFrame(values.round(2), [f"GN{i}" for i in range(40)], SAMPLES).rename_axis("gene")


def reasons(cohort):
    return {name: each.reason for each in cohort.set_aside for name in each.names}


def test_unlisted_columns_are_samples_only_if_they_are_like_them(read, table):
    rng = np.random.default_rng(1)
    extra = {
        "span": rng.integers(500, 9000, 40),
        "tm": rng.normal(8, 2, 40),
        "new": table["S3"] + 1,
    }
    cohort = read(table.assign(**extra).to_csv(), samples=SHEET)
    assert (list(cohort.values.index), cohort.scale) == ([*SAMPLES, "new"], "log")
    assert reasons(cohort) == dict.fromkeys(["span", "tm"], "Set aside as annotation, not samples")


def test_the_sheet_chooses_among_measures(read):
    text = "gene,A_count,B_count,A_TPM,B_TPM\nTP53,1,2,3.5,4.5\nMYC,5,6,7.5,8.5\n"
    cohort = read(text, samples="sample,class\nA_TPM,x\nB_TPM,y\n")
    assert cohort.values["TP53"].to_dict() == {"A_TPM": 3.5, "B_TPM": 4.5}


@pytest.mark.parametrize("name", ["RNA amount (ng)", "input_amount", "DV200 (%)"])
def test_a_worded_column_beside_the_genes_is_a_fact(read, table, name):
    cohort = read(table.T.assign(**{name: np.linspace(3.5, 9.5, 6)}).to_csv(index_label="sample"))
    assert (list(cohort.values), list(cohort.samples)) == (list(table.index), [name])


def test_a_sheet_with_a_row_for_each_lane(read, table):
    rows = [
        f"{line},L{lane}_{i}.fq" for i, line in enumerate(SHEET.split()[1:]) for lane in (1, 2, 3)
    ]
    sheet = "\n".join(["sample,class,fastq_1", *rows])
    assert list(read(table.to_csv(), sheet).labels) == [*"xyxyxy"]
    with pytest.raises(InputError, match="differing rows for S3, in class"):
        read(table.to_csv(), samples=sheet + "\nS3,y,L4.fq")


@pytest.mark.parametrize("joint", ["_", ".", ""])
def test_an_id_in_two_columns(read, table, joint):
    places = [(chip, f"R0{row}C01") for chip in ("2031", "2032") for row in (1, 2, 3)]
    rows = [f"s{i},{well},{'xy'[i < 2]},{chip}" for i, (chip, well) in enumerate(places)]
    sheet = "\n".join(["Sample_Name,Sentrix_Position,Sample_Group,Sentrix_ID", *rows[::-1]])
    cohort = read(table.set_axis([*map(joint.join, places)], axis=1).to_csv(), samples=sheet)
    assert list(cohort.labels) == [*"yyxxxx"]


@pytest.mark.parametrize("heading", ["patient id:ch1", "donorid:ch1", "individual.ch1"])
def test_unknown_patients_are_not_one_patient(read, table, heading):
    patients = ["P1", "P1", "P2", "P3", "NA", "NA"]
    sheet = pd.DataFrame({heading: patients}, SAMPLES).to_csv(index_label="sample")
    cohort = read(table.to_csv(), samples=sheet)
    assert f"By the column {heading}, 6 samples are of 5 patients." in cohort.notes


def test_known_patients():
    cells = pd.Series(
        [" P1 ", "N/A", "n.a.", "Unknown", "[Not Available]", "--", "?", "Nadia", "0"]
    )
    assert list(known_patients(cells)) == ["P1", *[""] * 6, "Nadia", "0"]


UNTIDY = (
    "My study\ngene,Length,A,B,SD,note\nage,,50,60,70,\nTP53,900,1.5,2.5,3.5,x\n# a remark\n"
    "ERCC-00002,90,4.5,5.5,6.5,y\nNA,9,1.5,1.5,1.5,\nNA,9,2.5,2.5,2.5,\nMYC,800,7.5,8.5,9.5,z\n"
    "Total,,13,16,19,\n"
)


def test_every_row_and_column_is_named(read):
    cohort = read(UNTIDY)
    assert (list(cohort.values), list(cohort.values.index)) == (["TP53", "MYC"], ["A", "B"])
    rows = {"My study", "age", "# a remark", "ERCC-00002", "row 7", "row 8", "Total"}
    assert set(reasons(cohort)) == rows | {"Length", "SD", "note"}


def test_the_user_overrules(read):
    cohort = read(UNTIDY, use=["SD", "ERCC-00002", "row 8"], set_aside=["MYC", "A"])
    assert cohort.values.loc["SD"].to_dict() == {"TP53": 3.5, "ERCC-00002": 6.5, "row 8": 2.5}
    assert list(cohort.values.index) == ["B", "SD"]
    assert reasons(cohort)["MYC"] == reasons(cohort)["A"] == "Set aside on request"


def test_whatever_is_offered_can_be_used(read):
    for each in read(UNTIDY).set_aside:
        for name in each.names if each.could_be else ():
            values = read(UNTIDY, use=[name], scale="log").values
            assert name in (values.columns if each.could_be == "gene" else values.index)


def test_a_column_that_cannot_be_read_can_be_set_aside(read):
    text = "gene,A,B,C\nTP53,1.5,<2,3.5\nMYC,4.5,5.5,6.5\n"
    assert list(read(text, set_aside=["B"]).values.index) == ["A", "C"]


@pytest.mark.parametrize(
    ("option", "name"), [("use", "typo"), ("use", "note"), ("set_aside", "typo")]
)
def test_a_name_that_cannot_be_meant_is_refused(read, option, name):
    with pytest.raises(InputError, match=f"{name} cannot be"):
        read(UNTIDY, **{option: [name]})


def test_a_few_odd_genes_are_a_question(read):
    text = "sample,Yield,Concentration,Volume\nA,1.5,2.5,3.5\nB,4.5,5.5,6.5\n"
    with pytest.raises(AmbiguousInput, match="only 3 genes, with names such as Yield"):
        read(text)
    assert read(text, orientation="samples-in-rows").values.shape == (2, 3)


def day(year, month, number):
    return datetime.date(year, month, number)


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        ([day(2002, 9, 1), day(2007, 9, 1), day(2007, 3, 1)], ["SEPT2", "SEPT7", "MARCH7"]),
        ([day(2009, 9, 1), day(2009, 9, 7)], ["SEPT1", "SEPT7"]),
        ([day(2021, 9, 1), day(2021, 12, 1)], ["SEPT1", "DEC1"]),
        ([day(2009, 9, 1)], ["2009-09-01"]),  # SEPT1 typed in 2009, or SEPT9
        (["1-Sep-02", "1-Sep-07"], ["SEPT2", "SEPT7"]),
        (["2-Sep", "SEPT2"], ["2-Sep", "SEPT2"]),
        (["Sep-09", "Sep-09", "Sep-21", "Sep-21", "2.31E+19", "2.31E+19"], []),
        (["2-Sep", "2-Sep", "MYC"], ["SEPT2"]),
        ([44441, 44446], ["SEPT2", "SEPT7"]),
        ([44441, 40000], ["44441", "40000"]),
    ],
)
def test_a_repair_neither_merges_nor_invents_genes(read, workbook, ids, expected):
    others = ["MYC", *(f"GN{i}" for i in range(120))]
    rows = [["gene", "A", "B"], *([gene, 1.5, 2.5] for gene in (*ids, *others))]
    assert [gene for gene in read(workbook(data=rows)).values if gene not in others] == expected


def test_the_account_survives_saving(read):
    cohort = read(UNTIDY, use=["SD"], set_aside=["MYC"], label="age", patient="")
    opened = open_plan(save_plan(Plan(Pilot(held=HeldCohort(cohort))))).plan.pilot.held.cohort
    assert (opened.set_aside, opened.patient) == (cohort.set_aside, "")
    assert opened.values.equals(cohort.values)


def test_columns_beyond_the_label_are_facts_unless_they_name_genes(read, table):
    extra = {"KRAS": table.iloc[0], "class": [*"xyxyxy"], "creatinine": np.linspace(60.5, 99.5, 6)}
    cohort = read(table.T.assign(**extra).to_csv(index_label="sample"))
    assert (cohort.values.columns[-1], list(cohort.samples)) == ("KRAS", ["class", "creatinine"])


def test_the_matrix_given_as_its_own_sheet(read, table):
    assert read(table.to_csv(), samples=table.to_csv()).values.equals(table.T)


def test_a_blank_column_is_a_sample_without_values(read):
    cohort = read("gene,Description,A,B,C\nTP53,,1.5,NA,2.5\nMYC,,3.5,,4.5\n")
    assert "Samples set aside for having no values (1): B." in cohort.notes
