"""Read expression files, sample sheets and annotations into a Cohort.

table/ turns bytes into grids, formats/ reads the known formats, and sorting.py finds what each
other table is. The parts are then combined and joined here.
docs/formats.md has the rules in short, and each module its own in full.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from panelplan.cohort import Cohort
from panelplan.errors import InputError
from panelplan.readers.annotation import gene_symbols
from panelplan.readers.combine import one_matrix
from panelplan.readers.formats.sequencing import STRANDS
from panelplan.readers.matrix import EMPTY_SAMPLES, no_values
from panelplan.readers.orientation import ORIENTATIONS
from panelplan.readers.parts import Annotation, Classes, Matrix, Reading, Sheet, no_such
from panelplan.readers.roles import choose_label, choose_patient, with_facts_from_ids
from panelplan.readers.scale import SCALES
from panelplan.readers.sheets import join_classes, join_sheets
from panelplan.readers.sorting import read_parts
from panelplan.readers.table.files import Source, Unpacker, Upload
from panelplan.readers.table.numbers import DECIMAL_MARKS
from panelplan.wording import listed

__all__ = ["Source", "Upload", "read_cohort"]

_FIXED_CHOICES = {
    "orientation": ORIENTATIONS,
    "scale": SCALES,
    "decimal": tuple(DECIMAL_MARKS),
    "strand": STRANDS,
}
_DECIMAL_NAMES = {mark: name for name, mark in DECIMAL_MARKS.items()}


def read_cohort(
    *paths: Source,
    samples: Source | None = None,
    label: str | None = None,
    patient: str | None = None,
    annotation: Source | None = None,
    orientation: str | None = None,
    scale: str | None = None,
    decimal: str | None = None,
    gene_column: str | None = None,
    sample_column: str | None = None,
    worksheet: str | None = None,
    platform: str | None = None,
    strand: str | None = None,
    use: Iterable[str] | None = None,
    set_aside: Iterable[str] | None = None,
) -> Cohort:
    """Read expression files, told apart by content, with what is known of their samples.

    A sample sheet or an annotation may be among `paths`. `label` and `patient` name columns:
    None takes the obvious one, and "" takes none. `use` names rows and columns of
    `Cohort.set_aside` to read after all, and `set_aside` genes and samples to leave out. The
    remaining keywords override what `Cohort.decisions` reports. Raises InputError, or
    AmbiguousInput naming such a keyword.
    """
    if not paths:
        raise InputError("No expression file was given. Give at least one.")
    reading = Reading(
        {
            "label": label,
            "patient": patient,
            "orientation": orientation,
            "scale": scale,
            "decimal": _DECIMAL_NAMES.get(decimal or "", decimal),
            "gene_column": gene_column,
            "sample_column": sample_column,
            "worksheet": worksheet,
            "platform": platform,
            "strand": strand,
        },
        use=_names(use),
        unwanted=_names(set_aside),
    )
    for option, choices in _FIXED_CHOICES.items():
        if reading.options[option] not in (None, *choices):
            raise no_such(option, reading.options[option], choices)
    unpacker = Unpacker()
    parts = read_parts(
        unpacker.unpack(paths),
        unpacker.unpack([samples] if samples else []),
        unpacker.unpack([annotation] if annotation else []),
        reading,
    )
    matrices = [part for part in parts if isinstance(part, Matrix)]
    matrix, found_scale = one_matrix(matrices, reading)

    facts = matrix.facts
    for classes in (part for part in parts if isinstance(part, Classes)):
        if len(matrices) > 1:
            raise InputError(
                f"{classes.source} labels samples by position, which several expression files "
                "leave open. Give a sample sheet with IDs instead."
            )
        facts = join_classes(facts, classes, reading)
    sheets = [part for part in parts if isinstance(part, Sheet)]
    facts = join_sheets(facts, sheets, reading, required=samples is not None)
    matrix = _wanted_samples(replace(matrix, facts=facts), reading)
    facts = with_facts_from_ids(matrix.facts, reading)
    _check_options_were_found(reading)
    _check_names_were_found(matrix, reading)
    declared = set(matrix.references)
    references = tuple(gene for gene in matrix.genes if gene in declared) if declared else ()
    reading.note_names("Reference genes, as the file declares them", references)
    symbols = gene_symbols(matrix, [p for p in parts if isinstance(p, Annotation)], reading)
    label = choose_label(facts, reading)
    return Cohort(
        values=pd.DataFrame(matrix.values.T, index=facts.index, columns=matrix.genes, copy=False),
        samples=facts,
        scale=found_scale,
        label=label,
        patient=choose_patient(facts, label, reading),
        symbols=symbols,
        decisions=tuple(reading.decisions.values()),
        notes=reading.all_notes(),
        set_aside=reading.all_set_aside(),
        references=references,
    )


def _names(names: Iterable[str] | None) -> frozenset[str]:
    return frozenset([names] if isinstance(names, str) else names or ())


def _wanted_samples(matrix: Matrix, reading: Reading) -> Matrix:
    samples = matrix.facts.index
    empty = np.isnan(matrix.values[:1]).all(axis=0)
    empty[empty] = np.isnan(matrix.values[:, empty]).all(axis=0)
    empty &= ~samples.isin(reading.use)
    reading.set_aside(EMPTY_SAMPLES, samples[empty])
    kept = ~empty & ~samples.isin(reading.unwanted_among(samples))
    if not kept.any():
        raise no_values(matrix.source)
    if kept.all():
        return matrix
    return replace(matrix, values=matrix.values[:, kept], facts=matrix.facts[kept])


def _check_names_were_found(matrix: Matrix, reading: Reading) -> None:
    if unknown := reading.unwanted.difference(*reading.aside.values()):
        raise InputError(
            f"{listed(sorted(unknown))} cannot be set aside: no gene or sample has that name. "
            "Check the spelling."
        )
    if reading.use and (unknown := reading.use.difference(matrix.genes, matrix.facts.index)):
        raise InputError(
            f"{listed(sorted(unknown))} cannot be used: no row or column of values has that name. "
            "Check the spelling, and that it is not also to be set aside."
        )
    blank = matrix.facts.index[np.isnan(matrix.values).all(axis=0)] if reading.use else ()
    reading.note_names("Used on request", sorted(reading.use.difference(blank)))


def _check_options_were_found(reading: Reading) -> None:
    for option in ("gene_column", "sample_column", "worksheet"):
        decision = reading.decisions.get(option)
        if (
            reading.options[option]
            and decision
            and reading.chosen(option, [decision.value]) is None
        ):
            raise no_such(option, reading.options[option], decision.choices)
