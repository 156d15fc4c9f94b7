"""Symbols that files declare, in the layouts of GEO and the vendors."""

import gzip

import pytest

from panelplan import InputError, read_cohort
from panelplan.genes.tables import symbol_by_entrez


def matrix(*genes):
    rows = (f"{gene},{i + 1}.5,{i + 3}.25,{i + 2}.75\n" for i, gene in enumerate(genes))
    return "ID_REF,A,B,C\n" + "".join(rows)


def tabbed(*rows):
    return "".join(row.replace("|", "\t") + "\n" for row in rows)


ILLUMINA = tabbed(
    "? Illumina, Inc.",
    "[Heading]",
    "Date|15/4/2010",
    "ContentVersion|4.0",
    "Number of Probes|3",
    "[Probes]",
    "Species|Source|Search_Key|Transcript|ILMN_Gene|Entrez_Gene_ID|GI|Accession|Symbol|Probe_Id"
    "|Array_Address_Id|Probe_Start|Definition",
    "Homo sapiens|RefSeq|NM_1|ILMN_7|TP53|7157|12|NM_1.2|TP53|ILMN_1779356|0002570615|80|p53, mRNA",
    'Homo sapiens|RefSeq|NM_2|ILMN_8|MYC|4609|13|NM_2.1|MYC|ILMN_2110908|0006450255|90|5" end',
    "Homo sapiens|Unigene|Hs.5|ILMN_9|HS.5||14|BX1||ILMN_1343291|0000010008|70|cDNA clone",
    "[Controls]",
    "Probe_Id|Array_Address_Id|Reporter_Group_Name",
    "ILMN_1343295|0004490161|housekeeping",
    "[Columns]",
    "Name|Level|Visible",
)
NETAFFX = """\
##For information about the Annotation file content, please see the bundled README file.
#%create_date=Wed Mar 30 2016
#%chip_type=HG-U133_Plus_2
"Probe Set ID","GeneChip Array","Gene Title","Gene Symbol","Entrez Gene"
"201746_at","U133 Plus 2.0","tumor protein p53","TP53","7157"
"202431_s_at","U133 Plus 2.0","v-myc, avian","MYC","4609"
"1552258_at","U133 Plus 2.0","---","---","---"
"""
TRANSCRIPT_CLUSTERS = """\
#%chip_type=HuGene-1_0-st-v1
"transcript_cluster_id","probeset_id","seqname","start","stop","total_probes","gene_assignment"
"8012257","8012257","chr17","7571720","7590868","30","NM_1 // TP53 // p53 /// NM_3 // TP53 // p53"
"8148317","8148317","chr8","128748315","128753680","28","NM_2 // MYC // c-myc // 8q24 // 4609"
"7892501","7892501","---","---","---","4","---"
"""
AGILENT = tabbed(
    "ProbeID|PrimaryAccession|EntrezGeneID|GeneName|GeneSymbol",
    "A_23_P26810|NM_000546|7157|tumor protein p53|TP53",
    "A_23_P215956|NM_002467|4609|v-myc oncogene|MYC",
    "A_24_P1|A_24_P1|||",
)
GEO_FULL_NAMES = tabbed(
    "#ID = Agilent feature number",
    "#GENE = Entrez Gene ID",
    "ID|COL|ROW|GENE_NAME|ENSEMBL_ID",
    "12|266|148|tumor protein p53|ENSG00000141510",
    "13|266|146|v-myc oncogene|ENSG00000136997.5",
    "14|266|144||",
)
ENTREZ_ONLY = tabbed("ID|ENTREZ_GENE_ID", "p1|7157", "p2|4609", "p3|")
SOFT_PLATFORM = (
    "^PLATFORM = GPL1\n!Platform_title = chip\n!platform_table_begin\n"
    + tabbed("ID|GB_ACC|Entrez_Gene_ID", "p1|NM_1|7157", "p2|NM_2|4609", "p3|AI123456|")
    + "!platform_table_end\n"
)
LAYOUTS = {
    "illumina": (ILLUMINA, "ILMN_1779356 ILMN_2110908 ILMN_1343291"),
    "bgx by address": (gzip.compress(ILLUMINA.encode()), "2570615 6450255 10008"),
    "netaffx": (NETAFFX, "201746_at 202431_s_at 1552258_at"),
    "transcript clusters": (TRANSCRIPT_CLUSTERS, "8012257 8148317 7892501"),
    "agilent": (AGILENT, "A_23_P26810 A_23_P215956 A_24_P1"),
    "ensembl only": (GEO_FULL_NAMES, "12 13 14"),
    "soft": (SOFT_PLATFORM, "p1 p2 p3"),
    "entrez only": (ENTREZ_ONLY, "p1 p2 p3"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("among_the_files", [False, True])
def test_platform_tables(read, layout, among_the_files):
    annotation, ids = LAYOUTS[layout]
    values = matrix(*ids.split())
    cohort = read(annotation, values) if among_the_files else read(values, annotation=annotation)
    assert cohort.symbols.to_dict() == dict(zip(ids.split(), ["TP53", "MYC", ""], strict=True))
    assert list(cohort.values.index) == ["A", "B", "C"]


def test_a_probe_of_several_genes(read):
    annotation = "ID,Entrez\np1,3039 /// 3040\np2,7157.0\n"
    symbols = read(matrix("p1", "p2"), annotation=annotation).symbols
    assert symbols.tolist() == ["HBA1 /// HBA2", "TP53"]


@pytest.mark.parametrize("stray", ["#REF!", "unknown", "7,157"])
def test_a_stray_cell_among_gene_ids_names_nothing(read, stray):
    annotation = tabbed("ID|Entrez", "11.0|4609", "12.0|25", f"13.0|{stray}")
    assert read(matrix(11, 12, 13), annotation=annotation).symbols.tolist() == ["MYC", "ABL1", ""]
    annotation = tabbed("p1|ENSG00000136997", "p2|ENSG00000097007", f"p3|{stray}")
    symbols = read(matrix("p1", "p2", "p3"), annotation="probe\tmaps to\n" + annotation).symbols
    assert symbols.tolist() == ["MYC", "ABL1", ""]


def test_a_platform_that_names_nothing_is_an_error_only_as_the_annotation(read):
    cohort = read(matrix("q1", "q2"), SOFT_PLATFORM)
    assert cohort.symbols is None and "annotation was not used" in " ".join(cohort.notes)
    with pytest.raises(InputError, match="annotation of this platform"):
        read(matrix("q1", "q2"), annotation=SOFT_PLATFORM)


def test_what_is_declared_wins_and_the_table_names_the_rest(read):
    values = matrix("1636_g_at", "1000_at", "37027_at")
    cohort = read(values, annotation="probe,symbol\n1636_g_at,BCR-ABL\n1000_at,---\n")
    assert cohort.symbols.tolist() == ["BCR-ABL", "", "AHNAK"]
    assert "2 of 3 genes have a symbol, 1 of them from" in cohort.notes[-1]
    own = "gene_id,gene_name,A,B\nENSG00000169429,IL8,1.5,2.5\nENSG00000141510,,3.5,4.5\n"
    assert read(own).symbols.tolist() == ["IL8", "TP53"]


def test_accession_numbers_are_no_symbols(read):
    cells = ["PRPF8", "AI123456", "W72231", "NM_017618", "--Control", "Hs.1234", "S100A10"]
    rows = (f"p{i},{cell},1.5,{i}.5\n" for i, cell in enumerate(cells))
    cohort = read("ID_REF,IDENTIFIER,A,B\n" + "".join(rows))
    assert cohort.symbols.tolist() == ["PRPF8", "", "", "", "", "", "S100A10"]


@pytest.mark.parametrize("heading", ["Entrez_Gene_ID", "Gene ID", "Probe_Start"])
def test_row_numbers_do_not_join_the_other_numbers_of_another_platform(read, heading):
    rows = (f"p{entrez},{entrez},GENE{entrez}\n" for entrez in list(symbol_by_entrez())[:900])
    with pytest.raises(InputError, match="annotation of this platform"):
        read(matrix(*range(1, 41)), annotation=f"ID,{heading},Gene symbol\n" + "".join(rows))


def test_an_annotation_may_list_only_some_numbered_probes(read):
    annotation = "symbol,name,Probe ID\nTP53,p53,8012257\nMYC,myc,8148317\nKRAS,ras,7961865\n"
    cohort = read(matrix(8012257, 7892501, 7892502), annotation=annotation)
    assert cohort.symbols.tolist() == ["TP53", "", ""]


def test_a_table_that_names_no_gene_is_refused(read):
    for cells in ("a kinase|a receptor", "AI123456|W72231", "22059|17869"):  # the last, of mice
        first, second = cells.split("|")
        with pytest.raises(InputError, match="no column of gene symbols"):
            read(matrix("p1", "p2"), annotation=f"ID,Entrez\np1,{first}\np2,{second}\n")


def test_a_geo_data_set_counts_only_its_symbols(public_data):
    symbols = read_cohort(public_data / "formats/geo_soft/GDS507.soft.gz").symbols
    assert symbols["200000_s_at"] == "PRPF8"
    assert not symbols.str.fullmatch(r"[A-Z]{2}\d{6}|NM_\d+").any()
    assert 13_000 < (symbols != "").sum() < 13_200
