"""The cohort as it was read."""

from typing import get_args

import pandas as pd

from panelplan.cohort import Cohort, Decision, Role, Scale, SetAside
from panelplan.storage.archive import Document
from panelplan.storage.section import Section

# With the values that an earlier file implies.
ADDED_IN_VERSION_2: Document = {"references": [], "set_aside": {}}


def store_cohort(cohort: Cohort) -> Document:
    return {
        "samples": cohort.values.index.tolist(),
        "genes": cohort.values.columns.tolist(),
        "symbols": None if cohort.symbols is None else cohort.symbols.tolist(),
        "values": cohort.values.to_numpy(dtype=float),
        "scale": cohort.scale,
        "sheet": {name: column.tolist() for name, column in cohort.samples.items()},
        "label_column": cohort.label,
        "patient_column": cohort.patient,
        "decisions": {
            each.option: {"title": each.title, "value": each.value, "choices": each.choices}
            for each in cohort.decisions
        },
        "notes": cohort.notes,
        "references": cohort.references,
        "set_aside": {
            str(i): {"reason": each.reason, "names": each.names, "could_be": each.could_be}
            for i, each in enumerate(cohort.set_aside)
        },
    }


def restore_cohort(stored: Section) -> Cohort:
    samples = pd.Index(stored.ids("samples", "samples read"))
    genes = pd.Index(stored.ids("genes", "genes read"))
    values = stored.array("values", "samples read", "genes read")
    sheet = {name: stored["sheet"].values(name, str, "samples read") for name in stored["sheet"]}
    symbols = None
    if stored.has("symbols"):
        symbols = pd.Series(stored.values("symbols", str, "genes read"), genes)
    return Cohort(
        values=pd.DataFrame(values, samples, genes, copy=False),
        samples=pd.DataFrame(sheet, samples),
        scale=stored.choice("scale", get_args(Scale)),
        label=stored.choice("label_column", sheet),
        patient=stored.choice("patient_column", ["", *sheet])
        if stored.has("patient_column")
        else None,
        symbols=symbols,
        decisions=tuple(_decision(name, stored["decisions"][name]) for name in stored["decisions"]),
        notes=stored.values("notes", str),
        references=stored.values("references", str),
        set_aside=tuple(_set_aside(stored["set_aside"][key]) for key in stored["set_aside"]),
    )


def _decision(option: str, stored: Section) -> Decision:
    title, value = stored.value("title", str), stored.value("value", str)
    return Decision(option, title, value, stored.values("choices", str))


def _set_aside(stored: Section) -> SetAside:
    could_be = stored.choice("could_be", get_args(Role)) if stored.has("could_be") else None
    return SetAside(stored.value("reason", str), stored.values("names", str), could_be)
