"""From an instrument's own export of the panel stage to one patient's call, on the command line."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd

from panelplan.classification import load_model
from panelplan.storage import save_study
from tests.classification.planted import assayed, simulate

LIMIT = 40


def export(path, cts):
    """As QuantStudio writes it: triplicates, a well without template, and several sections."""
    rng, wells = np.random.default_rng(0), []
    for (sample, gene), ct in cts.stack().items():
        for replicate in rng.normal(ct, 0.08, 3):
            is_empty = replicate >= LIMIT or rng.random() < 0.02
            wells.append(
                [sample, gene, "UNKNOWN", "Undetermined" if is_empty else f"{replicate:.3f}"]
            )
    wells += [["", gene, "NTC", "Undetermined"] for gene in cts]
    sections = {
        "Sample Setup": [
            ["Well", "Sample Name", "Target Name", "Task", "Reporter"],
            *([i, *well[:3], "FAM"] for i, well in enumerate(wells, 1)),
        ],
        "Amplification Data": [
            ["Well", "Cycle", "Target Name", "Rn", "Delta Rn"],
            *([1, cycle, wells[0][1], cycle / 9, cycle / 11] for cycle in range(1, LIMIT + 1)),
        ],
        "Results": [
            ["Well", "Omit", "Sample Name", "Target Name", "Task", "CT", "Ct Threshold"],
            *([i, "false", *well, 0.2] for i, well in enumerate(wells, 1)),
        ],
    }
    with Path(path).open("w", newline="") as file:
        writer = csv.writer(file, delimiter="\t")
        writer.writerows([["* Block Type = 384-Well Block"], ["* Chemistry = TAQMAN"]])
        for name, rows in sections.items():
            writer.writerows([[], [f"[{name}]"], *rows])


def test_from_a_full_export_to_one_patients_call(run, study, pilot):
    Path("study.panelplan").write_bytes(save_study(study, pilot))
    markers, references = study.panel.markers, study.panel.references.symbol.tolist()
    silenced = markers.symbol[markers.direction == "down"].iloc[0]  # in every case
    failing = next(gene for gene in markers.symbol if gene != silenced)

    def measured(per_class, seed, prefix):
        values, labels = simulate(per_class, seed=seed, effect=3, prefix=prefix)
        cts = assayed(study, values)
        cts.loc[labels == "tumour", silenced] = 99
        return cts, labels

    cts, labels = measured(30, 40, "B")
    cts.loc["B004", failing] = cts.loc["B007", references[0]] = 99
    export("plates.txt", cts)
    labels.rename("class").to_csv("sheet.csv", index_label="sample")
    status, printed, _ = run("finalise study.panelplan plates.txt --samples sheet.csv --out final")
    assert (status, "60 new patients is 100.0%" in printed) == (0, True), printed
    held_out = pd.read_csv("final/phase2_calls.csv").query("call != 'no call'")
    assert len(held_out) >= 57 and (held_out.call == held_out.true_class).all()
    model = load_model(Path("final/final_model.json").read_bytes())
    assert set(model.genes) == set(markers.symbol)
    assert set(model.preprocessor.recipe.references) == set(references)

    def call(name, patient):
        export(f"{name}.txt", patient)
        status, _, message = run(f"predict final/final_model.json {name}.txt --out {name}.csv")
        assert status == 0, message
        (row,) = pd.read_csv(f"{name}.csv").itertuples()
        return row

    new, _ = measured(1, 41, "C")
    control, case = new[:1], new[1:]
    assert (call("control", control).call, call("case", case).call) == ("normal", "tumour")
    less_rna = call("dilute", control.rename(columns=str.lower) + 3)
    assert (less_rna.sample, less_rna.call, less_rna.genes_missing) == ("C000", "normal", 0)
    one_failed = call("failed", case.assign(**{failing: 99, references[0]: 99}))
    assert (one_failed.call, one_failed.genes_missing) == ("tumour", 1)
    unnormalised = call("empty", case.assign(**dict.fromkeys(references, 99)))
    assert (unnormalised.call, unnormalised.reason) == ("no call", "Too few genes were measured.")
