"""Brings the document of an earlier format version up to today's."""

from panelplan.storage.archive import Document
from panelplan.storage.cohort import ADDED_IN_VERSION_2


def upgraded(document: Document, version: int) -> Document:
    if version < 2:
        _from_version_1(document)
    return document


def _from_version_1(document: Document) -> None:
    """Its results stand as they were: no batch was heeded, and no technical check was made."""
    document["cohort"] |= ADDED_IN_VERSION_2
    document["dataset"] |= {
        "batch_of_sample": None,
        "patient_column": document["cohort"]["patient_column"],
        "technical": None,
        "normalisers": [],
        "normaliser_symbols": [],
    }
    document["dataset"]["preprocessing"] |= {"biological": False, "scale_as_given": None}
    document["measured"]["assay"] = None
    for results in filter(None, (document["measured"], document["forecast"])):
        results["signal"]["statistic"] = "held-out scores"
