"""What a file says of itself wins over a guess."""

import pytest

from panelplan.errors import AmbiguousInput, InputError
from panelplan.readers import Upload
from tests.readers.test_formats import RCC, SERIES, tabs

COUNTS = {"TP53": {"A": 20, "B": 30}, "ACTB": {"A": 800, "B": 800}}


def test_rcc_files_declare_their_reference_genes(read):
    cohort = read(*(Upload(f"{s}.RCC", RCC.format(n).encode()) for s, n in [("A", 20), ("B", 30)]))
    assert (cohort.values.to_dict(), cohort.references) == (COUNTS, ("ACTB",))


@pytest.mark.parametrize(
    "text",
    [
        "File Name,,,a.RCC,b.RCC\nSample ID,,,A,B\nNegative,NEG_A,E1,3,4\n"
        "Endogenous,TP53,NM_1,20,30\nHousekeeping,ACTB,NM_2,800,800\n",
        "Code.Class,Name,Accession,A,B\nEndogenous,TP53,NM_1,20,30\nHousekeeping,ACTB,NM_2,800,800",
        "A,B,Name,CodeClass\n20,30,TP53,Endogenous\n800,800,ACTB,Housekeeping\n"
        "1,2,X,Binding\n3,4,Y,Binding",
        "Probe Name,Kind,A,B\nBinding Density,,0.5,0.7\nTP53,Endogenous,20,30\n"
        "ACTB,Housekeeping,800,800\nLIG_POS_A,Ligation,9,9\n",
        "sample,TP53,ACTB,LIG\nCodeClass,Endogenous,Housekeeping,Ligation\nA,20,800,1\nB,30,800,2",
    ],
)
def test_tables_declare_their_reference_genes(read, text):
    cohort = read(text)
    assert (cohort.values.to_dict(), cohort.references) == (COUNTS, ("ACTB",))


def soft(platforms):
    text = "^SERIES = GSE1\n"
    for platform, genes in platforms.items():
        text += f"^PLATFORM = {platform}\n!platform_table_begin\nID\tSymbol\tCodeClass\n"
        text += f"1\t{genes[0]}\tEndogenous\n2\t{genes[1]}\tHousekeeping\n!platform_table_end\n"
        for i in (1, 2):
            text += f"^SAMPLE = GSM{platform[-1]}{i}\n!Sample_platform_id = {platform}\n"
            text += f"!sample_table_begin\nID_REF\tVALUE\n1\t{i}.5\n2\t7.5\n!sample_table_end\n"
    return text


def test_platforms_are_never_mixed(read):
    family = soft({"GPL1": ("TP53", "ACTB"), "GPL2": ("MYC", "GAPDH")})
    with pytest.raises(AmbiguousInput, match="--platform to one of: GPL1, GPL2"):
        read(family)
    cohort = read(family, platform="GPL1")
    assert (list(cohort.values.index), list(cohort.symbols)) == (
        ["GSM11", "GSM12"],
        ["TP53", "ACTB"],
    )
    assert cohort.references == ("2",)
    with pytest.raises(InputError, match="'GPL3' was not found"):
        read(family, platform="GPL3")


def test_series_matrices_of_two_platforms(read):
    def series(n):
        text = SERIES.replace(
            "!Sample_title", tabs(f"!Sample_platform_id{f',GPL{n}' * 3}\n!Sample_title")
        )
        return text.replace("GSM", f"GSM{n}").format("1\t5.5\t6.5\t7.5\n")

    with pytest.raises(AmbiguousInput, match=r"GPL1 \(3 samples\), GPL2"):
        read(series(1), series(2))
    assert list(read(series(1), series(2), platform="GPL2").values.index) == [
        "GSM21",
        "GSM22",
        "GSM23",
    ]


@pytest.mark.parametrize(
    ("written", "name", "value"),
    [
        ("relapse (1=yes, 0=no): 1", "relapse (1=yes, 0=no)", "1"),
        ("status (0: alive; 1: dead): 0", "status (0: alive; 1: dead)", "0"),
        ("stage, clinical: II", "stage, clinical", "II"),
        ("t:n ratio: 1:2", "t:n ratio", "1:2"),
        ("sex: F, drug: MTX (dose: 5, route: oral)", "drug", "MTX (dose: 5, route: oral)"),
    ],
)
def test_characteristics_keep_their_names(read, written, name, value):
    cohort = read(SERIES.replace("age: 40", written).format("1\t5.5\t6.5\t7.5\n"))
    assert cohort.samples[name]["GSM1"] == value


def test_a_sequencing_series_holds_counts(read):
    kind = '!Series_type\t"Expression profiling by high throughput sequencing"\n!Sample_title'
    assert read(SERIES.replace("!Sample_title", kind).format("1\t5\t0\t700\n")).scale == "counts"


def test_the_oldest_soft_files(read):
    cohort = read(
        "^database\n^subset = s\n!subset_description = case\n!subset_sample_id = GSM2\n"
        "!subset_type = protocol\n^dataset = GDS1\n#ID_REF = id\n"
        "ID_REF\tGSM1\tGSM2\n1_at\t1.5\t2.5\n"
    )
    assert cohort.values["1_at"].tolist() == [1.5, 2.5]
    assert list(cohort.samples["protocol"]) == ["", "case"]


def test_only_the_named_worksheet_gives_values(read, workbook):
    book = workbook(
        tidy=[["sample", "gene", "value"], *([s, g, 9.5] for s in "AB" for g in COUNTS)],
        more=[["gene", "C", "D"], ["TP53", 1, 2], ["ACTB", 3, 4]],
        data=[["gene", "A", "B"], ["TP53", 20, 30], ["ACTB", 800, 800]],
        log=[["sample", "remark"], ["A", "thawed"], ["A", "frozen again"]],
        labels=[["sample", "class"], ["A", "x"], ["B", "y"]],
    )
    cohort = read(book, worksheet="data")
    assert (cohort.values.to_dict(), list(cohort.labels)) == (COUNTS, ["x", "y"])
    assert "Worksheets set aside (2): tidy, more." in cohort.notes


def star(sample, forward, reverse):
    text = f"N_unmapped,9,9,9\nN_noFeature,1,900,2\ng1,100,{forward},{reverse}\ng2,0,0,0\n"
    return Upload(f"{sample}_ReadsPerGene.out.tab", tabs(text).encode())


@pytest.mark.parametrize(
    ("reverse", "option", "expected"),
    [
        ((79, 83, 85), None, [79, 83, 85]),
        ((76, 79, 82), None, [100] * 3),
        ((50, 95, 95), None, [100] * 3),
        ((5, 5, 5), None, [95] * 3),
        ((95, 95, 95), "forward", [5] * 3),
    ],
)
def test_one_strand_serves_the_cohort(read, reverse, option, expected):
    files = [star(sample, 100 - n, n) for sample, n in zip("ABC", reverse, strict=True)]
    assert read(*files, strand=option).values["g1"].tolist() == expected


def test_a_quantifier_s_other_files_are_passed_over(read, zipped):
    files = {"reads.bam": b"BAM\1", "figure.png": b"\x89PNG"}
    for sample, count in (("A", 20), ("B", 30)):
        head = "Name\tLength\tNumReads\n"
        files |= {
            f"{sample}/quant.genes.sf": f"{head}TP53\t9\t{count}\nACTB\t9\t800\n",
            f"{sample}/quant.sf": f"{head}t1\t9\t{count}\nt2\t9\t800\n",
            f"{sample}/aux_info/ambig_info.tsv": "UniqueCount\tAmbigCount\n1\t2\n3\t4\n",
            f"{sample}/abundance.h5": b"\x89HDF\r\n\x1a\n",
            f"{sample}/Log.final.out": "Number of input reads |\t900\n",
        }
    cohort = read(zipped(files))
    assert cohort.values.to_dict() == COUNTS
    named = {name for each in cohort.set_aside for name in each.names}
    assert set(files) - named == {"A/quant.genes.sf", "B/quant.genes.sf"}
    with pytest.raises(InputError, match="RMA"):
        read(zipped({"a.CEL": "[CEL]\nVersion=3\n", "README.txt": "Arrays.\n"}))


@pytest.mark.parametrize(
    "names", [("Unmethylated signal", "Methylated signal"), ("Signal_A", "Signal_B")]
)
def test_methylation_signals_give_beta_values(read, names):
    header = ",".join(f"{s} {name}" for s in "AB" for name in (*names, "Detection Pval"))
    cohort = read(f"ID_REF,{header}\ncg01,300,600,0,900,0,0\ncg02,0,100,0,50,50,0\n")
    assert cohort.values.to_dict() == {"cg01": {"A": 0.6, "B": 0}, "cg02": {"A": 0.5, "B": 0.25}}


def test_a_long_table_whose_samples_have_an_unknown_heading(read):
    text = "cell_type,gene,count\nA,TP53,19\nA,TP53,21\nB,TP53,30\nA,ACTB,800\nB,ACTB,800\n"
    with pytest.raises(AmbiguousInput, match="--sample-column to one of: cell_type"):
        read(text)
    assert read(text, sample_column="cell_type").values.to_dict() == COUNTS


def test_a_patient_s_tissues_are_not_averaged(read):
    rows = [f"{p},{t},{g},{i}.5" for p in "PQR" for i, t in enumerate("TN") for g in COUNTS]
    cohort = read("\n".join(["patient,tissue,gene,expression", *rows]))
    assert cohort.values["TP53"][["P_T", "P_N"]].tolist() == [0.5, 1.5]
    assert (list(cohort.labels), list(cohort.samples[cohort.patient])) == ([*"TNTNTN"], [*"PPQQRR"])


def test_a_melted_matrix_is_asked_about(read):
    text = "Var1,Var2,value\nTP53,A,20\nACTB,A,800\nTP53,B,30\nACTB,B,800\n"
    with pytest.raises(AmbiguousInput, match="--gene-column to one of: Var1, Var2"):
        read(text)
    assert read(text, gene_column="Var1", sample_column="Var2").values.to_dict() == COUNTS


def test_stringtie_s_measures_are_not_samples(read):
    text = "Gene ID,Gene Name,Start,Coverage,FPKM,TPM\ng1,TP53,5,1.5,2.5,{}\ng2,MYC,9,4.5,5.5,6.5\n"
    cohort = read(
        *(Upload(f"{s}.tab", tabs(text.format(n)).encode()) for s, n in [("A", 3.5), ("B", 7.5)])
    )
    assert (cohort.values["g1"].to_dict(), cohort.scale) == ({"A": 3.5, "B": 7.5}, "linear")
