"""The rules for qPCR's Ct values. Until the ceiling is set, "not detected" is inf."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile

import numpy as np

from panelplan.readers.genes import merge_rows
from panelplan.readers.names import CONTROL_WELL, words
from panelplan.readers.parts import Matrix, Reading

CT_CEILING = 40
_MOST_CYCLES = 60
_FAILED_WELL = 999  # Fluidigm's Ct of a well that never amplified
_MENTIONS_CT = re.compile(
    r"\b(d?d?ct|cq) values?\b|^(raw |mean |delta )?(d?d?ct|cq)$|\bq ?pcr c[tq]\b"
)
_CT_OF_GENE = re.compile(r"c[tq][ ._(]+([a-z].*?)\)?|(.+?)[ ._(]+c[tq]\)?", re.IGNORECASE)


def mentions_ct(titles: Iterable[str]) -> bool:
    return any(_MENTIONS_CT.search(words(title)) for title in titles)


def without_ct_affix(genes: list[str]) -> list[str] | None:
    """The genes of a table in which each is named like "Ct GAPDH"; otherwise None."""
    matches = list(takewhile(bool, map(_CT_OF_GENE.fullmatch, genes)))
    if not matches or len(matches) < len(genes):
        return None
    return [found[1] or found[2] for found in matches if found]


def could_be_ct(values: np.ndarray) -> bool:
    """A title's "CT" may also stand for a control or a scan."""
    return not ((values > _MOST_CYCLES) & (values != _FAILED_WELL)).any()


def clean_wells(matrix: Matrix, reading: Reading) -> Matrix:
    """The matrix without control wells, with one column a sample, and failed wells not detected."""
    is_control = np.array([sample in CONTROL_WELL for sample in matrix.facts.index])
    reading.note_names("Set aside as control wells", matrix.facts.index[is_control])
    values, facts = matrix.values[:, ~is_control], matrix.facts[~is_control]
    values[values == _FAILED_WELL] = np.inf
    if facts.index.has_duplicates:
        wells = facts.groupby(level=0, sort=False)
        facts = wells.first().where(wells.nunique() == 1, "")
        reading.note("Replicate wells of a gene in a sample are averaged where detected.")
        replicates = [values.T[wells.indices[sample]] for sample in facts.index]
        values = np.column_stack([merge_rows(rows, "ct") for rows in replicates])
    return replace(matrix, values=values, facts=facts)


def fill_undetected(values: np.ndarray, reading: Reading) -> None:
    """Give wells that never amplified the last cycle, so that they rank below all others."""
    undetected = np.isinf(values)
    if undetected.any():
        ceiling = math.ceil(values[np.isfinite(values)].max(initial=CT_CEILING))
        values[undetected] = ceiling
        reading.note(f"{undetected.sum():,} values were not detected and are given Ct {ceiling}.")
