"""Which of a table's columns of numbers are samples.

One that the sheet lists is a sample, whatever its name. Another is annotation if it resembles the
listed samples in neither name nor values, or is a second measure of them.
"""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from panelplan.readers.matching import match
from panelplan.readers.parts import Reading
from panelplan.readers.table.grid import Grid

# The preferred measure first. It is written after the sample's name or before it.
_MEASURES = tuple(
    re.compile(rf"(.+?)[ ._:-]+(?:{measure})|(?:{measure})[ ._:-]+(.+)", re.IGNORECASE)
    for measure in (
        r"AVG[_ .]Signal",
        r"(?:(?:mas5|rma|plier)[\w-]*?-)?Signal",
        r"LFQ[ .]intensity",
        r"(?:raw[_ .]|read[_ .]?|expected_)?counts?",
        r"TPM",
        r"[FR]PKM",
    )
)
_SAMPLE_FILE = re.compile(r"\.(cel|chp|rcc|bam)(\.gz)?$", re.IGNORECASE)
_ALIKE = 0.6  # the correlation with the usual profile that shows a column to be a sample


def choose_samples(
    block: Grid, ids: list[str], sheet_columns: list[list[str]], reading: Reading
) -> dict[int, str]:
    """The positions of the samples among the columns of `block`, each with its name."""
    matches = max((match(ids, column) for column in sheet_columns), key=len, default={})
    listed = {j for j, name in enumerate(ids) if name in matches}
    asked_for = {j: name for j, name in enumerate(ids) if name in reading.use}
    if chosen := _one_measure(ids):
        if not listed <= chosen.keys():  # the sheet lists whole headings
            kept = listed if listed.isdisjoint(chosen) else listed | chosen.keys()
            chosen = {j: ids[j] for j in kept}
    else:
        files = {j for j, name in enumerate(ids) if _SAMPLE_FILE.search(name)}
        known = listed | files
        unlike = _unlike(block, ids, sorted(known)) if len(known) > 1 else set()
        unlike |= _second_measures(ids, listed)
        chosen = {j: name for j, name in enumerate(ids) if j not in unlike}
    return dict(sorted((chosen | asked_for).items()))


def _one_measure(columns: list[str]) -> dict[int, str]:
    """Where each sample has several columns, those of its values, each with the sample's name."""
    for measure in _MEASURES:
        matches = {j: measure.fullmatch(name) for j, name in enumerate(columns)}
        chosen = {j: found[1] or found[2] for j, found in matches.items() if found}
        others = [name for j, name in enumerate(columns) if j not in chosen]
        repeats = sum(any(sample in name for sample in chosen.values()) for name in others)
        if chosen and (not others or repeats >= len(chosen)):
            return chosen
    return {}


def _second_measures(ids: list[str], listed: set[int]) -> set[int]:
    """The unlisted columns such as S1_norm, if each listed sample has one with that same affix."""
    samples = {ids[j] for j in listed}
    by_affix = defaultdict(set)
    for j in set(range(len(ids))) - listed:
        for gap in re.finditer(r"[\W_]+", ids[j]):
            before, after = ids[j][: gap.start()], ids[j][gap.end() :]
            if samples & {before, after}:
                by_affix[after if before in samples else before].add(j)
    return {j for own in by_affix.values() if len(own) == len(samples) > 1 for j in own}


def _unlike(block: Grid, ids: list[str], samples: list[int]) -> set[int]:
    """The columns that resemble the known samples in neither their name nor their values."""
    shapes = [re.sub(r"\d+", "0", name) for name in ids]
    usual_shapes = {shapes[j] for j in samples}
    others = [j for j, shape in enumerate(shapes) if shape not in usual_shapes]
    if not others:
        return set()
    some = block.select(slice(None, None, block.shape[0] // 2000 + 1))
    values = pd.DataFrame(np.arcsinh(some.numbers()))
    with np.errstate(invalid="ignore", divide="ignore"):
        likeness = values.corrwith(values[samples].median(axis=1), min_periods=10).fillna(0)
    levels = values.median()
    distance = (levels - levels[samples].median()).abs()
    is_far = (distance > max(5 * distance[samples].max(), 1)) & (likeness < _ALIKE)
    usual = likeness[samples].median()
    is_unlike = is_far | ((usual > _ALIKE) & (likeness < usual / 2))
    return {j for j in others if is_unlike[j]}
