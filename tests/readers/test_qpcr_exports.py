"""One planted plate, written as each instrument exports it, must come back as it was."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from panelplan.errors import InputError
from panelplan.readers import Upload

# P2 has no IL6 at all, and one of P3's IL6 wells did not amplify.
WELLS = [
    (f"{'ABC'[i // 4]}{i % 4 + 1}", *well)
    for i, well in enumerate(
        [
            *[("P1", "ACTB", 18.1), ("P1", "ACTB", 18.3), ("P1", "IL6", 27.0), ("P1", "IL6", 27.5)],
            *[("P2", "ACTB", 19.4), ("P2", "ACTB", 19.6), ("P2", "IL6", None), ("P2", "IL6", None)],
            *[("P3", "ACTB", 17.5), ("P3", "ACTB", 17.7), ("P3", "IL6", 33.5), ("P3", "IL6", None)],
        ]
    )
]
PLANTED = pd.DataFrame({"ACTB": [18.2, 19.5, 17.6], "IL6": [27.25, 40, 33.5]}, ["P1", "P2", "P3"])
CURVES = [["Well", "Cycle", "Target Name", "Rn"], *([1, i, "ACTB", i / 9] for i in range(1, 200))]
MEANS = [["Sample", "Target", "Cq Mean", "Cq SD"], ["P1", "ACTB", 11, 0.1], ["P1", "IL6", 12, 0.1]]


def text(rows, delimiter=","):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows(rows)
    return buffer.getvalue()


def applied_biosystems(ct="C\u0442", wells=WELLS):
    return [
        ["Well", "Omit", "Sample Name", "Target Name", "Task", "RQ", ct, f"Δ{ct} Mean", "HIGHSD"],
        *([w, "false", s, g, "UNKNOWN", 1.5, c or "Undetermined", 3, "N"] for w, s, g, c in wells),
        ["D1", "true", "P1", "IL6", "UNKNOWN", "", 12.5, "", "Y"],
        ["D2", "false", "", "IL6", "NTC", "", 37.5, "", "N"],
        ["D3", "false", "", "", "", "", "", "", ""],
    ]


def step_one(ct="C\u0442"):
    settings = [
        ["Block Type", "96well"],
        ["Experiment Type", "Comparative (ΔΔC\u0442)"],
        [],
    ]
    return text([*settings, *applied_biosystems(ct), [], ["Endogenous Control", "ACTB"]])


def quant_studio():
    setup = [["Well", "Sample Name", "Target Name", "Task"], *([*w[:3], "UNKNOWN"] for w in WELLS)]
    melt = [["Well", "Reading", "Temperature", "Fluorescence"], [1, 1, 60.5, 1000.5]]
    sections = {"Sample Setup": setup, "Amplification Data": CURVES}
    sections |= {"Results": applied_biosystems("CT"), "Technical Analysis Result": MEANS}
    sections |= {"Melt Curve Raw Data": melt}
    rows = [row for name, body in sections.items() for row in ([], [f"[{name}]"], *body)]
    return text([["* Chemistry = TAQMAN"], ["* Endogenous Control = ACTB"], *rows], "\t")


def sds():
    rows = [["SDS 2.3", "AQ Results", 1], ["Filename", "run"], []]
    for gene in PLANTED:
        task = "Endogenous Control" if gene == "ACTB" else "Target"
        rows += [["Well", "Sample Name", "Detector Name", "Task", "Ct", "Quantity"]]
        rows += [[w, s, g, task, c or "Undetermined", ""] for w, s, g, c in WELLS if g == gene]
        rows += [["Slope", -3.3, "cycles/log decade"], ["R^2", 0.99, "", "", ""], []]
    return text(rows, "\t")


def cfx():
    header = ["", "Well", "Fluor", "Target", "Content", "Sample", "Cq", "Cq Mean"]
    rows = [["", w, "SYBR", g, "Unkn-01", s, c or 0, 1] for w, s, g, c in WELLS]
    return text([header, *rows, ["", "D1", "SYBR", "IL6", "Std-1", "P1", 15, 15]], ";")


def light_cycler_96():
    header = ["Color", "Position", "Sample Name", "Gene Name", "Cq", "Call", "Excluded", "Dye"]
    rows = [["", w, s, g, c or "-", "Positive", "Unchecked", "FAM"] for w, s, g, c in WELLS]
    odd = [
        ["", "D1", "P1", "IL6", 9.5, *end, "FAM"]
        for end in (("Positive", "Checked"), ("Invalid", "Unchecked"))
    ]
    return text([header, *rows, *odd], "\t")


def biomark():
    header = [
        ["Chamber", "Sample", "Sample", "EvaGreen", "EvaGreen", "Ct", "Ct", "Ct"],
        ["ID", "Name", "Type", "Name", "Type", "Value", "Calibrated rConc", "Call"],
    ]
    kind = {"ACTB": "Reference", "IL6": "Test"}
    rows = [
        [f"S01-{w}", s, "Unknown", g, kind[g], c or 999, -1, "Pass" if c else "Fail"]
        for w, s, g, c in WELLS
    ]
    doubtful = ["S02-A1", "P1", "Unknown", "IL6", "Test", 4.5, -1, "Fail"]
    top = [["Export Type", "Table Results"], [], ["Experiment Information"] * 5 + ["EvaGreen"] * 3]
    return text([*top, *header, *rows, doubtful])


def open_array():
    header = ["Assay.Assay Name", "ThroughHole.Ct", "ThroughHole.Address", "SampleInfo.SampleID"]
    return text([header, *([g, c or "", w, s] for w, s, g, c in WELLS)])


def replicates_side_by_side():
    pairs = zip(WELLS[::2], WELLS[1::2], strict=True)
    rows = [[*a[1:3], a[3] or "ND", b[3] or "ND", 1] for a, b in pairs]
    return text([["Sample", "Gene", "Ct 1", "Ct 2", "Mean Ct"], *rows[:2], [], [], *rows[2:]])


def light_cycler_480(gene):
    wells = [well for well in WELLS if well[2] == gene]
    rows = [["True", 255, w, s, c or "", "", 0, ""] for w, s, _, c in wells]
    rows += [["True", 0, "D1", "Sample 7", "", "", 0], ["False", 0, "D2", "P1", 9.5, "", 0]]
    rows += [["True", 0, "D3", "Dilution", 12.5, 100.5, 100]]
    header = ["Include", "Color", "Pos", "Name", "Cp", "Concentration", "Standard", "Status"]
    return text([["Experiment: run  Selected Filter: SYBR Green"], header, *rows], "\t")


def rotor_gene(gene):
    rows = [[i, "", s, "Unknown", c or "", ""] for i, (_, s, g, c) in enumerate(WELLS) if g == gene]
    header = ["No.", "Colour", "Name", "Type", "Ct", "Given Conc (Copies)"]
    return text([["Quantitation Report"], [], header, *rows, [13, "", "H", "NTC", 36.5, ""]])


def assert_planted(cohort):
    assert cohort.scale == "ct"
    pd.testing.assert_frame_equal(cohort.values, PLANTED, check_like=True, check_names=False)


@pytest.mark.parametrize(
    ("export", "references"),
    [
        (step_one(), ("ACTB",)),
        (step_one("C?"), ("ACTB",)),
        (quant_studio(), ("ACTB",)),
        (sds(), ("ACTB",)),
        (biomark(), ("ACTB",)),
        (cfx(), ()),
        (light_cycler_96(), ()),
        (open_array(), ()),
        (replicates_side_by_side(), ()),
    ],
    ids=range(9),
)
def test_a_full_export(read, export, references):
    cohort = read(export)
    assert_planted(cohort)
    assert cohort.references == references
    assert cohort.label is None


@pytest.mark.parametrize("write", [light_cycler_480, rotor_gene])
def test_an_export_without_targets_is_named_after_its_file(read, write):
    assert_planted(read(*(Upload(f"{gene}.txt", write(gene).encode()) for gene in PLANTED)))


def test_an_export_without_samples_is_named_after_its_file(read):
    def card(sample):
        rows = [[w, g, c or "No Ct"] for w, s, g, c in WELLS if s == sample]
        return Upload(f"{sample}.csv", text([["Well", "Detector", "Ct"], *rows]).encode())

    sheet = "Sample,Well,Cycle,Group\nP1,A1,1,case\nP2,A2,1,control\nP3,A3,2,case\n"
    cohort = read(*map(card, PLANTED.index), sheet)
    assert_planted(cohort)
    assert cohort.label == "Group"


def test_a_workbook_gives_its_wells_and_its_sample_sheet(read, workbook):
    sheet = [["Sample", "Group"], ["P1", "case"], ["P2", "control"], ["P3", "case"]]
    results = [["Block Type", "384"], [], *applied_biosystems("Cq")]
    cohort = read(workbook(Curves=CURVES, Means=MEANS, Results=results, Patients=sheet))
    assert_planted(cohort)
    assert cohort.labels.tolist() == ["case", "control", "case"]


def test_the_other_files_of_an_export_add_nothing(read, zipped):
    files = {"Cq Results.csv": cfx(), "Summary.csv": cfx(), "Amplification.csv": text(CURVES)}
    assert_planted(read(zipped(files)))


def test_plates_may_divide_genes_and_samples_and_repeat_a_control(read, workbook):
    def plate(samples, gene, ct):
        rows = [["A1", s, g, c] for s in samples for g, c in (("ACTB", ct - 10), (gene, ct))]
        return [["Well", "Sample", "Target", "Ct"], *rows]

    plates = {"a": plate("XY", "IL6", 28), "b": plate("XY", "TNF", 29), "c": plate("Z", "IL6", 30)}
    expected = {"ACTB": [18.5, 18.5, 20], "IL6": [28, 28, 30], "TNF": [29, 29, np.nan]}
    for cohort in (read(*map(text, plates.values())), read(workbook(**plates))):
        assert cohort.values.equals(pd.DataFrame(expected, list("XYZ"), dtype=float))


@pytest.mark.parametrize(
    ("heading", "cells", "expected"),
    [("ΔCt Mean", (4, 6), [-4, -6]), ("-dCt", (-4, -6), [-4, -6]), ("RQ", (0.25, 8), [-2, 3])],
)
def test_a_table_without_ct_is_read_by_its_heading(read, heading, cells, expected):
    rows = [[sample, "IL6", 0.1, cell] for sample, cell in zip("AB", cells, strict=True)]
    cohort = read(text([["Sample", "Target", f"{heading} SD", heading], *rows]))
    assert (cohort.scale, cohort.values["IL6"].tolist()) == ("log", expected)


def test_wells_of_different_patients_or_targets_are_never_averaged(read):
    later = [(w, s, g, c and c + 1) for w, s, g, c in WELLS]
    with pytest.raises(InputError, match="repeats values that another file has for P1"):
        read(text(applied_biosystems()), text(applied_biosystems(wells=later)))
    with pytest.raises(InputError, match="no replicates"):
        read(text([["Pos", "Name", "Cp"], *([w, s, c] for w, s, _, c in WELLS)]))
    rows = [["A1", "1", "IL6", group, 25.5] for group in ("control", "treated")]
    with pytest.raises(InputError, match="differ in the column Biological Set Name"):
        read(text([["Well", "Sample", "Target", "Biological Set Name", "Cq"], *rows]))


def test_a_gene_called_cp_makes_no_export(read):
    cohort = read("Well,Sample,CP,ALB,APOE\nA1,S1,11.5,14.5,9.5\nA2,S2,12.5,13.5,8.5\n")
    assert (cohort.scale, list(cohort.values)) == ("log", ["CP", "ALB", "APOE"])
