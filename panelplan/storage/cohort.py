"""The cohort as it was read."""

from typing import get_args

import pandas as pd

from panelplan.cohort import Cohort, Decision, Scale
from panelplan.storage.archive import Document
from panelplan.storage.section import Section

ADDED_IN_VERSION_2: Document = {"references": []}  # with the value that an earlier file implies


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
        patient=stored.choice("patient_column", sheet) if stored.has("patient_column") else None,
        symbols=symbols,
        decisions=tuple(_decision(name, stored["decisions"][name]) for name in stored["decisions"]),
        notes=stored.values("notes", str),
        references=stored.values("references", str),
    )


def _decision(option: str, stored: Section) -> Decision:
    title, value = stored.value("title", str), stored.value("value", str)
    return Decision(option, title, value, stored.values("choices", str))
