"""The same planted values, as other programs and people lay them out."""

import numpy as np
import pandas as pd
import pytest

from panelplan import InputError, prepare
from panelplan.classification import read_like
from panelplan.readers import Upload

SAMPLES = [f"S{j}" for j in range(1, 7)]
COUNTS = pd.DataFrame(
    np.random.default_rng(0).integers(20, 900, (12, 6)), [f"G{i}" for i in range(12)], SAMPLES
).rename_axis("gene")
SHEET = pd.DataFrame({"sample": SAMPLES, "group": list("aaabbb")})


def csv(table):
    return table.to_csv(index=table.index.name is not None)


def assert_counts(cohort):
    assert cohort.scale == "counts"
    assert cohort.values.T.to_dict() == COUNTS.to_dict()


def test_featurecounts_with_a_file_for_each_sample(read):
    genes = pd.DataFrame({"Chr": 1, "Start": 5, "End": 9, "Strand": "+", "Length": 5}, COUNTS.index)
    files = [csv(genes.join(COUNTS[name].rename(f"{name}.bam"))) for name in SAMPLES]
    assert_counts(read(*files))


@pytest.mark.parametrize("folder", ["run/{}", "{}/salmon", "{}/salmon_quant/out"])
def test_a_sample_is_not_named_after_the_program_s_folder(read, zipped, folder):
    files = {
        f"{folder.format(name)}/quant.sf": csv(COUNTS[name].rename("NumReads")) for name in SAMPLES
    }
    assert_counts(read(zipped(files)))


@pytest.mark.parametrize("name", ["{}_norm", "scaled.{}"])
def test_a_second_measure_of_the_listed_samples_is_no_sample(read, name):
    table = COUNTS.join((COUNTS / 7).rename(columns=name.format))
    assert_counts(read(csv(table), samples=csv(SHEET)))


@pytest.mark.parametrize("layout", ["wide", "turned", "long"])
def test_code_classes_in_any_layout(read, layout):
    table = pd.concat([COUNTS, COUNTS[:1].rename({"G0": "Ligation"})]).reset_index()
    table.insert(0, "CodeClass", ["Endogenous"] * 10 + ["Housekeeping"] * 2 + ["Positive"])
    texts = {
        "wide": csv(table.rename(columns={"CodeClass": "Kind of probe"})),
        "turned": table.set_index("gene").reset_index().T.to_csv(header=False),
        "long": csv(table.melt(["gene", "CodeClass"], var_name="sample", value_name="count")),
    }
    cohort = read(texts[layout])
    assert_counts(cohort)
    assert cohort.references == ("G10", "G11")


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("Pat_ID", "{}"), ("study participant:ch1", "{}"), ("characteristics_ch1.2", "donor id: {}")],
)
def test_other_ways_to_name_the_patient(read, heading, cell):
    sheet = SHEET.assign(**{heading: [cell.format(patient) for patient in "xyzxyz"]})
    assert read(csv(COUNTS), samples=csv(sheet)).patient == heading


@pytest.mark.parametrize("cell", ["inf", "-Inf", "#DIV/0!", "#WERT!", "#NAME?"])
def test_a_failed_formula_is_a_missing_value(read, cell):
    cohort = read(f"gene,A,B,padj\nTP53,1.5,2.5,Inf\nMYC,4.5,{cell},0.1\n")
    np.testing.assert_array_equal(cohort.values, [[1.5, 4.5], [2.5, np.nan]])
    assert f"Read as missing in file1.txt: 1 cell of {cell}." in cohort.notes


@pytest.mark.parametrize("date", ["43525", "3月1日", "1-mars", "1.3.", "mars-01"])
def test_two_genes_with_one_date_are_never_summed(read, date):
    cohort = read(csv(pd.concat([COUNTS, COUNTS[:2].rename(lambda _: date)])))
    assert_counts(cohort)
    assert cohort.set_aside[0].names == (date,)


def test_row_numbers_of_two_platforms_are_not_joined(read):
    table = COUNTS.set_axis(pd.RangeIndex(1, 13, name="ID_REF"))
    with pytest.raises(InputError, match="number their rows"):
        read(csv(table.iloc[:, :3]), csv(table.iloc[:10, 3:]))


@pytest.mark.parametrize(
    ("ids", "symbols", "sample", "second_line"),
    [
        ("Protein IDs", "Gene names", "{}", ""),
        ("Protein IDs", "Gene names", "iBAQ {}", ""),
        ("T: Protein IDs", "T: Gene names", "LFQ intensity {}", "#!{Type}T,T,E,E,E,E,E,E\n"),
        ("PG.ProteinGroups", "PG.Genes", "[1] {}.raw.PG.Quantity", ""),
        ("Accession", "Gene Symbol", "Abundance: F1 {}", ""),
    ],
)
def test_protein_intensities_under_other_headings(read, ids, symbols, sample, second_line):
    values = COUNTS * 10_000
    values.iloc[0, 0] = 0
    table = values.rename(columns=sample.format).rename_axis(ids)
    table.insert(0, symbols, "ALB")
    cohort = read(csv(table).replace("\n", f"\n{second_line}", 1))
    assert (cohort.scale, set(cohort.symbols)) == ("linear", {"ALB"})
    np.testing.assert_array_equal(cohort.values.T, values.replace(0, np.nan))


@pytest.mark.parametrize("names", [("S1_M", "S1_U"), ("S1Methylated", "S1Unmethylated")])
def test_short_names_of_methylation_signals(read, names):
    cohort = read("ID_REF,{},{}\ncg00000029,300,600\ncg00000108,800,100\n".format(*names))
    assert cohort.values.loc["S1"].tolist() == [0.3, 0.8]


def test_agilent_names_the_sample_under_well_name(read):
    wells = "A1,P1,IL6,1,20.5\nA2,P2,IL6,2,21.5\nA3,P1,TNF,3,30.5\nA4,P2,TNF,4,No Cq\n"
    cohort = read(f"Well,Well Name,Target,Replicate,Cq (∆R)\n{wells}")
    assert cohort.values.to_dict("split")["data"] == [[20.5, 30.5], [21.5, 40]]


@pytest.mark.parametrize("name", ["{0}|{1}", "{0}_{1}.5", "{0} ({1})"])
def test_an_ensembl_id_after_a_symbol(read, name):
    ids = [name.format("p53", "ENSG00000141510"), name.format("myc", "ENSG00000136997")]
    assert list(read("ID,A,B\n{},1.5,2.5\n{},3.5,4.5\n".format(*ids)).symbols) == ["TP53", "MYC"]


def test_a_target_typed_in_another_case_on_another_plate(read):
    head = "Well,Sample,Target,Cq\n"
    first = f"{head}A1,P1,GAPDH,18.5\nA2,P2,GAPDH,19.5\n"
    cohort = read(first, f"{head}A1,P3,Gapdh,20.5\n")
    assert cohort.values.to_dict("list") == {"GAPDH": [18.5, 19.5, 20.5]}
    assert list(read(f"{first}A3,P1,Gapdh,25.5\n").values) == ["GAPDH", "Gapdh"]


@pytest.mark.parametrize(
    ("pilot_antisense", "new_antisense", "strand"),
    [(0.3, 0.2, "unstranded"), (0.2, 0.3, "reverse")],
)
def test_a_new_sample_is_counted_on_the_training_strand(
    read, pilot_antisense, new_antisense, strand
):
    rng = np.random.default_rng(1)
    genes = [f"G{i}" for i in range(100)]
    levels, is_overlapped = rng.uniform(200, 2000, 100), np.arange(100) % 5 == 0

    def star(name, antisense):
        reverse = rng.poisson(levels)
        forward = rng.poisson(is_overlapped * antisense * levels.sum() / 20)
        counts = pd.DataFrame(np.c_[forward + reverse, forward, reverse], genes)
        text = "N_unmapped,9,9,9\n" + counts.to_csv(header=False)
        return Upload(f"{name}.ReadsPerGene.out.tab", text.encode())

    def strand_of(cohort):
        return next(made.value for made in cohort.decisions if made.option == "strand")

    pilot = read(*(star(name, pilot_antisense) for name in SAMPLES), samples=csv(SHEET))
    new = star("new", new_antisense)
    assert strand_of(pilot) == strand != strand_of(read(new))
    assert strand_of(read_like(prepare(pilot).preprocessor, new)) == strand
