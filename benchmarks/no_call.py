"""How often slipped, shuffled and sound samples get no call.

python -m benchmarks.no_call [COHORT...]

Every model is locked, saved and opened again, and sees only patients that it was not trained on.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.cohorts import load_cohort
from panelplan.classification import (
    NO_CALL,
    LockedModel,
    fit_classification,
    load_model,
    lock_classification,
    lock_study,
    train_final,
)
from panelplan.cohort import Cohort
from panelplan.dataset import prepare
from panelplan.errors import InputError
from panelplan.settings import Design, Method
from panelplan.study import Study, plan_study

# Name: the kind of values, the label column, and how many of the largest classes `classify` gets.
COHORTS = {
    "chiaretti": ("log", "bcrabl_vs_neg", 2),
    "tcga_brca_paired": ("log", "class", 2),
    "bladderbatch": ("log", "class", 3),
    "khan": ("log ratios", "class", 4),
    "blaveri": ("log ratios", "class", 2),
    "su": ("standardised", "class", 4),
    "chiaretti by gene": ("standardised", "bcrabl_vs_neg", 2),
    "golub": ("linear", "subtype", 3),
    "singh": ("linear", "class", 2),
    "alon": ("linear", "class", 2),
    "bhattacharjee": ("linear", "class", 4),
    "pickrell": ("counts", "class", 2),
    "cervical_mirna": ("counts", "class", 2),
}
PILOTS = (8, 12, 40)  # patients a class, but at most two thirds of one
PLANS = (("svm", 5), ("ebc", 10), ("svm", 20), ("ebc", 50))
MOST_TESTED = 60
rng = np.random.default_rng(0)


def part(cohort: Cohort, rows: np.ndarray) -> Cohort:
    return replace(cohort, values=cohort.values.iloc[rows], samples=cohort.samples.iloc[rows])


def with_values(cohort: Cohort, values: np.ndarray) -> Cohort:
    table = pd.DataFrame(values, cohort.values.index, cohort.values.columns)
    return replace(cohort, values=table)


def with_genes(cohort: Cohort, genes: list[str]) -> Cohort:
    return replace(cohort, values=cohort.values[genes], symbols=None)


def split(cohort: Cohort, n_classes: int, size: int) -> tuple[Cohort, Cohort]:
    labels = cohort.labels[cohort.labels != ""].value_counts().index[:n_classes]
    members = [rng.permutation(np.flatnonzero(cohort.labels == label)) for label in labels]
    train = np.concatenate([rows[: min(size, 2 * len(rows) // 3)] for rows in members])
    test = rng.permutation(np.setdiff1d(np.concatenate(members), train))
    return part(cohort, train), part(cohort, test[:MOST_TESTED])


def no_calls(model: LockedModel, cohort: Cohort) -> dict[str, object]:
    model, values = load_model(model.to_json()), cohort.values.to_numpy()
    files = {
        "own": values,
        "slipped": np.roll(values, rng.choice([-1, 1]), axis=1),
        "shuffled": rng.permuted(values, axis=1),
    }
    calls = {name: model.predict(with_values(cohort, file)) for name, file in files.items()}
    counts = {name: (table.call == NO_CALL).sum() for name, table in calls.items()}
    return {
        "genes": len(model.genes),
        "samples": len(values),
        **counts,
    }


def failed_markers(model: LockedModel, cohort: Cohort) -> dict[str, int]:
    """Clear patients, with each of three markers in turn undetected, and then far too early."""
    sound = model.predict(cohort)
    is_clear = sound.confidence >= 0.8
    tables = [cohort.values.assign(**{gene: ct}) for gene in model.genes[:3] for ct in (40, 12)]
    calls = np.array([model.predict(replace(cohort, values=t)).call[is_clear] for t in tables])
    unjudged, same = calls == NO_CALL, calls == sound.call[is_clear].to_numpy()
    return {"clear": calls.size, "same": same.sum(), "flipped": (~same & ~unjudged).sum()}


def assayed(study: Study, cohort: Cohort, scale: str) -> Cohort:
    """These patients' real values as qPCR or NanoString would give them, with loading and noise."""
    assert study.panel is not None
    genes = [*study.panel.markers.gene, *study.panel.references.gene]
    fitted = study.dataset.preprocessor
    logs = pd.DataFrame(fitted.process(cohort)[0], cohort.values.index, fitted.inputs)[genes]
    logs += rng.normal(0, 1, (len(logs), 1)) + rng.normal(0, 0.2, logs.shape)
    logs += np.random.default_rng(1).normal(0, 1, len(genes)) - fitted.training.mean.mean()
    measured = (29 - logs).clip(upper=40)
    if scale == "counts":
        measured = (2 ** (logs + 7)).map(rng.poisson, na_action="ignore").astype(float)
    return Cohort(measured, cohort.samples, scale, cohort.label, cohort.patient)


def trials(cohort: Cohort, kind: str, n_classes: int, size: int) -> Iterator[dict[str, object]]:
    def files(name: str, model: LockedModel, new: Cohort) -> Iterator[dict[str, object]]:
        yield {"model": name, "values": kind, "file": "genome-wide", **no_calls(model, new)}
        if model.preprocessor.recipe.normalisation == "none":
            panel = with_genes(new, list(model.genes))
            yield {"model": name, "values": kind, "file": "panel only", **no_calls(model, panel)}

    training, new = split(cohort, 2, size)
    dataset = prepare(training)
    for number, (classifier, genes) in enumerate(PLANS):
        method = Method(phase1_sizes=(2,), panel_sizes=(genes,), repeats=1, classifier=classifier)
        study = plan_study(dataset, method, design=Design(2, genes))
        if not study.has_signal:
            break
        yield from files(f"plan, {classifier}", lock_study(study), new)
        scale = ("ct", "counts")[(number + PILOTS.index(size)) % 2]
        final = train_final(study, assayed(study, training, scale)).model
        row = {"model": f"final, {classifier}", "values": scale, "file": "assay"}
        later = assayed(study, new, scale)
        yield row | no_calls(final, later) | (failed_markers(final, later) if scale == "ct" else {})

    training, new = split(cohort, n_classes, size)
    try:
        model = lock_classification(fit_classification(prepare(training)))
    except InputError:  # no evidence of signal, so no model
        return
    yield from files("classify, " + ("2 classes" if n_classes == 2 else "3 or 4"), model, new)


def other_tissue() -> None:
    golub, shipp = load_cohort("golub"), load_cohort("shipp")
    is_training = (golub.samples.split == "train").to_numpy()
    training, test = (part(golub, np.flatnonzero(rows)) for rows in (is_training, ~is_training))
    for name, cohort in (("training set", training), ("whole cohort", golub)):
        dataset = prepare(cohort)
        models = {"plan": lock_study(plan_study(dataset))}
        models["classify"] = lock_classification(fit_classification(dataset))
        for kind, model in models.items():
            lymphoma, own = ((model.predict(new).call == NO_CALL).sum() for new in (shipp, test))
            held_out = f", {own} of 34 test samples" if cohort is training else ""
            print(f"Golub's {name}, {kind}: no call for {lymphoma} of 77 lymphomas{held_out}")


def shifted_panel() -> None:
    example = load("chiaretti")
    patients = part(example, np.flatnonzero(example.labels != ""))
    for genes in (5, 20):
        method = Method(phase1_sizes=(10,), panel_sizes=(genes,), repeats=1)
        study = plan_study(prepare(patients), method, design=Design(10, genes))
        assert study.panel is not None
        model, shifted = lock_study(study), replace(patients, values=patients.values + 1)
        markers = with_genes(shifted, list(model.genes))
        files = {
            "markers": [markers],
            "markers of the controls": [part(markers, np.flatnonzero(markers.labels == "NEG"))],
            "markers, one sample a file": [part(markers, np.array([i])) for i in range(79)],
            "with references": [with_genes(shifted, [*model.genes, *study.panel.references.gene])],
        }
        for name, cohorts in files.items():
            calls = pd.concat(map(model.predict, cohorts)).call
            print(f"{genes} genes shifted by 1, {name}: {sum(calls == NO_CALL)} of {len(calls)}")


def load(name: str) -> Cohort:
    cohort = load_cohort(name.split()[0], COHORTS[name][1])
    if name.endswith("by gene"):
        values = cohort.values
        cohort = replace(cohort, values=(values - values.mean()) / values.std())
    return cohort


def main(names: list[str]) -> pd.DataFrame:
    rows = []
    for name in names or COHORTS:
        cohort, (kind, _, n_classes) = load(name), COHORTS[name]
        for size in PILOTS:
            found = trials(cohort, kind, n_classes, size)
            rows += [{"cohort": name, "pilot": size, **row} for row in found]
    table = pd.DataFrame(rows)
    for by in ("values", "model", "pilot", "genes", "cohort"):
        sums = table.groupby(["file", by])[["samples", "own", "slipped", "shuffled"]].sum()
        shares = 100 * sums.drop(columns="samples").div(sums.samples, axis=0)
        print(sums[["samples"]].join(shares.round(1)).to_string(), end="\n\n")
    print(table.groupby(["model", "genes"])[["clear", "same", "flipped"]].sum().query("clear > 0"))
    return table


if __name__ == "__main__":
    main(sys.argv[1:])
    other_tissue()
    shifted_panel()
