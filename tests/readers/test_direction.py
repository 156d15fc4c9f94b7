"""However qPCR values are written, a gene that is planted as up comes out as up."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from panelplan.dataset import prepare
from panelplan.errors import AmbiguousInput, InputError
from panelplan.readers import Upload
from panelplan.readers.scale import scale_as_given, scale_is_declared

GENES = ["IL6", "TNF", "CXCL8", "IL1B", "CCL2", "MMP9", "VEGFA", "IFNG"]
SAMPLES = [f"GSM{i}" for i in range(12)]
IS_CASE = np.arange(12) >= 6
SHEET = pd.Series(np.where(IS_CASE, "case", "control"), SAMPLES, name="class").to_csv(
    index_label="sample"
)
DELTA = pd.DataFrame(np.random.default_rng(0).normal(5, 0.2, (8, 12)), GENES, SAMPLES)
DELTA.loc["IL6", IS_CASE] -= 2
DOUBLE_DELTA = DELTA.sub(DELTA.loc[:, ~IS_CASE].mean(axis=1), axis=0)
TABLES = {
    "ct": DELTA + 20,
    "dct": DELTA,
    "-dct": -DELTA,
    "ddct": DOUBLE_DELTA,
    "-ddct": -DOUBLE_DELTA,
    "2^-dct": 2**-DELTA,
    "2^-ddct": 2**-DOUBLE_DELTA,
}


def titled(title, table):
    return f'"{title}"\n' * bool(title) + table.to_csv(index_label="Gene")


def series(processing, table, kind="RT-PCR"):
    def row(key, cells):
        return "\t".join([key, *cells]) + "\n"

    return (
        f'!Series_title\t"x"\n!Series_type\t"Expression profiling by {kind}"\n'
        + row("!Sample_geo_accession", SAMPLES)
        + row("!Sample_data_processing", [f'"{processing}"'] * 12)
        + "!series_matrix_table_begin\n"
        + table.to_csv(sep="\t", index_label="ID_REF")
        + "!series_matrix_table_end\n"
    )


def rise_in_cases(cohort, gene="IL6"):
    dataset = prepare(cohort, classes={"control": ["control"], "case": ["case"]})
    values = dataset.X[:, list(dataset.genes).index(gene)]
    return values[dataset.y == 1].mean() - values[dataset.y == 0].mean()


@pytest.mark.parametrize(
    ("title", "table", "scale"),
    [
        ("Raw Cq", "ct", "ct"),
        ("CT values, plate 1", "ct", "ct"),
        ("dCt", "dct", "delta-ct"),
        ("\u2206C\u0442 (GAPDH)", "dct", "delta-ct"),
        ("Table 1 - delta Ct values", "dct", "delta-ct"),
        ("ΔΔCt", "ddct", "delta-ct"),
        ("-dCt values", "-dct", "minus-delta-ct"),
        ("\u2212ΔΔCq", "-ddct", "minus-delta-ct"),
        ("Negative delta Ct", "-dct", "minus-delta-ct"),
        ("Table 1 - dCt", "-dct", "minus-delta-ct"),
        ("Relative expression (2^-ddCt values)", "2^-ddct", "fold-change"),
        ("2^(-ΔCt)", "2^-dct", "fold-change"),
        ("2-ΔΔCT", "2^-ddct", "fold-change"),
        ("RQ", "2^-ddct", "fold-change"),
        ("Fold change", "2^-ddct", "fold-change"),
        ("log2(2^-ddCt)", "-ddct", "log"),
    ],
)
def test_a_title_settles_the_direction(read, title, table, scale):
    cohort = read(titled(title, TABLES[table]), SHEET)
    assert (scale_as_given(cohort), scale_is_declared(cohort)) == (scale, True)
    assert cohort.scale == ("ct" if scale == "ct" else "log")
    assert rise_in_cases(cohort) == pytest.approx(2, abs=0.3)


def test_the_names_of_the_file_the_worksheet_and_the_genes_count_too(read, workbook):
    rows = [["Gene", *SAMPLES], *DELTA.reset_index().to_numpy().tolist()]
    for source in (
        Upload("study_neg_dct.csv", titled("", -DELTA).encode()),
        workbook(dCt=rows),
        DELTA.T.add_prefix("dCt ").to_csv(index_label="Sample"),
        titled("", DELTA.add_suffix(" (dCt)")),
    ):
        assert np.allclose(read(source).values[GENES], -DELTA.T)


@pytest.mark.parametrize(
    ("processing", "table"),
    [
        ("delta Ct = Ct(target) - Ct(GAPDH)", "dct"),
        ("Raw Ct values were exported from SDS 2.3", "ct"),
        ("Data are -dCt, where dCt is the Ct of the target less that of U6", "-dct"),
        ("Normalized to housekeeping genes; 2^-deltaCt, deltaCt = (Ct_Target - Ct_HKG)", "2^-dct"),
        ("Fold changes were found by the 2^-ddCt method", "2^-ddct"),
    ],
)
def test_an_rt_pcr_series_is_read_by_its_methods(read, processing, table):
    assert rise_in_cases(read(series(processing, TABLES[table]), SHEET)) == pytest.approx(2, 0.15)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (titled("qPCR results", DELTA), "delta-ct"),
        (titled("dCt", -DELTA), "minus-delta-ct"),
        (titled("-dCt", DELTA), "delta-ct"),
        (titled("ddCt", 2**-DOUBLE_DELTA), "fold-change"),
        (titled("2^-ddCt", DELTA), "delta-ct"),
        (titled("Ct values", DELTA), "delta-ct"),
        (titled("40 - dCt", 40 - DELTA), "minus-delta-ct"),
        (titled("40-Ct", 20 - DELTA), "log"),
        (titled("", DELTA + 20), "ct"),
        (titled("", pd.concat([DELTA, DELTA[:1].set_axis(["ACTB"]) * 0])), "delta-ct"),
        (
            titled("", DELTA.rename(index={"TNF": "GAPDH"}).sub([0, 5, *[0] * 6], axis=0)),
            "delta-ct",
        ),
        (titled("", 2 ** -DELTA.sub(DELTA["GSM0"], axis=0)), "fold-change"),
        (series("Normalized to the global mean", -DOUBLE_DELTA), "minus-delta-ct"),
        (series("Analysed by the ddCt method", -DOUBLE_DELTA), "minus-delta-ct"),
        (series("dCt = Ct(reference) - Ct(target)", -DOUBLE_DELTA), "minus-delta-ct"),
        (series("dCq = average Cq - assay Cq", -DOUBLE_DELTA), "minus-delta-ct"),
        (series("dCt; a higher value means more RNA", -DOUBLE_DELTA), "minus-delta-ct"),
        (series("Ct values were subtracted from 40", 20 - DELTA), "log"),
        (series("The Ct of each gene was subtracted. dCt or -dCt", DOUBLE_DELTA), "delta-ct"),
    ],
    ids=range(19),
)
def test_what_the_file_leaves_open_or_contradicts_is_asked(read, text, answer):
    with pytest.raises(AmbiguousInput, match="less RNA") as question:
        read(text, SHEET)
    assert question.value.option == "scale"
    assert answer in question.value.choices
    cohort = read(text, SHEET, scale=answer)
    assert not scale_is_declared(cohort)
    assert rise_in_cases(cohort) == pytest.approx(2, abs=0.3)


@pytest.mark.parametrize("n_genes", [8, 1500])
@pytest.mark.parametrize("level", [16, 28])
@pytest.mark.parametrize("failed", [None, 0, 999])
def test_a_bare_ct_table_is_asked_about_even_with_probe_names(read, n_genes, level, failed):
    values = np.random.default_rng(1).normal(level, 2, (n_genes, 12)).round(2)
    values[0, 0] = values[0, 0] if failed is None else failed
    text = titled("", pd.DataFrame(values, [f"{1636 + i}_g_at" for i in range(n_genes)], SAMPLES))
    with pytest.raises(AmbiguousInput) as question:
        read(text)
    assert question.value.choices == ("ct", "log")
    assert read(text, scale="ct").values.iloc[0, 0] == (values[0, 0] if failed is None else 40)


@pytest.mark.parametrize(
    ("write", "words", "table"),
    [
        (titled, "", DELTA + 3),
        (titled, "", DOUBLE_DELTA),
        (titled, "CT-guided biopsies, RMA", DELTA + 8),
        (titled, "DCT knock-down, log ratios", DOUBLE_DELTA),
        (titled, "Ct vs KO", DELTA + 8),
        (titled, "log2 fold change", DOUBLE_DELTA),
        (titled, "Fold change against the pool", DOUBLE_DELTA),
        (partial(series, kind="array"), "RMA. Fold changes were validated by qPCR", DELTA),
    ],
)
def test_arrays_are_neither_asked_about_nor_changed(read, write, words, table):
    cohort = read(write(words, table))
    assert scale_as_given(cohort) == "log"
    assert np.allclose(cohort.values.T, table)


def test_ct_and_delta_ct_of_a_gene_are_not_averaged(read):
    with pytest.raises(InputError, match="mixes Ct, dCt"):
        read("Sample,Ct IL6,Ct ACTB,dCt IL6\nA,25.5,18.5,7\nB,26.5,18.5,8\n")


def test_delta_ct_given_as_log_is_used_as_it_stands(read):
    cohort = read(titled("delta Ct", DELTA), scale="log")
    assert np.allclose(cohort.values.T, DELTA)
    assert "reversed" in " ".join(cohort.notes)


@pytest.mark.parametrize(
    ("scale", "row", "expected"),
    [
        ("ct", "0,0,25,0", [40, 25]),
        ("delta-ct", "ND,Undetermined,4,6", [-20, -5]),
        ("minus-delta-ct", "ND,ND,-4,ND", [-20, -4]),
        ("fold-change", "0,ND,2,8", [-10, 2]),
    ],
)
def test_a_failed_well_is_below_every_other_and_spoils_no_mean(read, scale, row, expected):
    cohort = read(f"Gene,A,A,B,B\nX,{row}\nY,2,2,2,2\n", scale=scale)
    assert cohort.values["X"].tolist() == expected


@pytest.mark.parametrize(("scale", "cell"), [("ct", -3.5), ("ct", 2510), ("fold-change", -2)])
def test_a_value_that_the_scale_cannot_have_is_refused(read, scale, cell):
    with pytest.raises(InputError, match=r"\(gene Y, sample B\) cannot be"):
        read(f"Gene,A,B\nX,20.5,21\nY,22,{cell}\n", scale=scale)
