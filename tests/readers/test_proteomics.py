"""Planted intensities, written as each program writes them, must come back as they were."""

import numpy as np
import pandas as pd
import pytest

from panelplan.errors import InputError

IDS = ["P04637", "P01106;Q9XYZ1", "P60709"]
GENES = ["TP53", "MYC;MYCL", ""]
PLANTED = pd.DataFrame({"S1": [2e6, np.nan, 3e7], "S 2": [4e6, 5e5, np.nan]}, IDS)


def table(ids, measures, **facts):
    """The planted proteins, a decoy and a contaminant. Only the first measure is the right one."""
    values = np.vstack([PLANTED.fillna(0), [[7e5, 8e5]] * 2])
    columns = {
        measure.format(sample): values[:, j] * (k + 1) + k
        for k, measure in reversed(list(enumerate(measures)))
        for j, sample in enumerate(PLANTED)
    }
    return pd.DataFrame({**ids, **facts, **columns})


def max_quant(*measures):
    ids = {"Protein IDs": [*IDS, "Q1", "Q2"], "Gene names": [*GENES, "", "KRT1"]}
    flags = {"Reverse": ["", "", "", "+", ""], "Potential contaminant": ["", "", "", "", "+"]}
    return table(ids, measures, Intensity=1e9, Peptides=3, **flags)


def frag_pipe(*measures):
    full = [*(f"sp|{name}|X" for name in IDS), "rev_sp|Q1|X", "contam_sp|Q2|X"]
    ids = {"Protein": full, "Protein ID": [*IDS, "Q1", "Q2"], "Gene": [*GENES, "", "KRT1"]}
    return table(ids, [*measures, "{} Spectral Count"], **{"Combined Spectral Count": 9})


def dia_nn(measure):
    ids = {"Protein.Group": [*IDS, "rev_Q1", "cRAP-Q2"], "Genes": [*GENES, "", "KRT1"]}
    return table(ids, [measure], **{"N.Sequences": 4})


def dia_nn_report():
    rows = dia_nn("{}").melt(["Protein.Group", "Genes"], list(PLANTED), "Run", "PG.MaxLFQ")
    doubtful = rows.assign(**{"PG.MaxLFQ": 99.0, "Q.Value": 0.04})
    rows = pd.concat([doubtful, *[rows.assign(**{"Q.Value": 0.001})] * 2])
    return rows.assign(**{"Precursor.Id": "PEPTIDE2"})


@pytest.mark.parametrize(
    "written",
    [
        max_quant("LFQ intensity {}", "Intensity {}", "iBAQ {}", "Peptides {}"),
        max_quant("Intensity {}", "iBAQ {}").assign(**{"LFQ intensity S1": 0}),
        frag_pipe("{} MaxLFQ Intensity", "{} MaxLFQ Total Intensity", "{} Intensity"),
        frag_pipe("{} Intensity", "{} Unique Intensity", "{} Total Intensity"),
        dia_nn("D:\\runs\\{}.raw"),
        dia_nn("{}").replace(0, np.nan),
        dia_nn_report(),
    ],
)
def test_a_protein_table(read, written):
    cohort = read(written.to_csv(sep="\t", index=False))
    pd.testing.assert_frame_equal(cohort.values, PLANTED.T, check_names=False)
    assert cohort.scale == "linear"
    assert cohort.symbols.tolist()[:2] == ["TP53", "MYC /// MYCL"]


def test_a_logged_table_is_not_logged_again(read):
    logged = np.log2(PLANTED).add_prefix("LFQ intensity ")
    cohort = read(logged.to_csv(sep="\t", index_label="Protein IDs", na_rep="NaN"))
    assert cohort.scale == "log"
    assert np.allclose(2**cohort.values.T, PLANTED, equal_nan=True)


def test_peptides_are_not_taken_for_proteins(read):
    peptides = max_quant("Intensity {}").assign(Sequence="PEPTIDE")
    with pytest.raises(InputError, match=r"proteinGroups\.txt"):
        read(peptides.to_csv(sep="\t", index=False))
