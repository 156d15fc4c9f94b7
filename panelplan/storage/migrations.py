"""Brings the document of an earlier format version up to today's."""

from panelplan.storage.archive import Document
from panelplan.storage.cohort import ADDED_IN_VERSION_2


def upgraded(document: Document, version: int) -> Document:
    if version < 2:
        document["cohort"] |= ADDED_IN_VERSION_2
    return document
