"""Read new samples, settling what a small file leaves open by what the training data was."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from panelplan.cohort import Cohort, Scale
from panelplan.errors import AmbiguousInput, InputError
from panelplan.preprocessing import Preprocessor
from panelplan.preprocessing.steps import rising_with_rna
from panelplan.readers import Source, read_cohort
from panelplan.readers.formats.sequencing import STRANDS
from panelplan.readers.matrix import EMPTY_SAMPLES
from panelplan.readers.orientation import ORIENTATIONS
from panelplan.readers.scale import SCALE_LABELS, scale_as_given, scale_is_declared

_USUAL_LOADING = 3  # doublings from the training samples' amount of RNA


def read_like(training: Preprocessor, *paths: Source, **options: Any) -> Cohort:
    """`read_cohort`, in the orientation that finds the training genes. Given options stand.

    Parameters
    ----------
    training : Preprocessor
        That of the model or dataset which the samples are for.
    *paths, **options
        As for `read_cohort`.
    """
    given = {option: value for option, value in options.items() if value is not None}
    read = partial(read_cohort, *paths, **given)
    readings: dict[int, Cohort] = {}  # by the number of training genes found
    refusals = []
    for orientation in [given["orientation"]] if "orientation" in given else [None, *ORIENTATIONS]:
        try:
            oriented = partial(_with_all_rows, training, read, orientation=orientation)
            cohort = _on_scale(training, oriented, "scale" in given)
        except InputError as error:
            if not (isinstance(error, AmbiguousInput) and error.option == "orientation"):
                refusals.append(error)
            continue
        found = int(cohort.values.columns.isin(training.genes).sum())
        if found > len(training.genes) / 2:
            if "strand" not in given and any(d.option == "strand" for d in cohort.decisions):
                return _on_nearest_strand(training, partial(read_like, training, *paths, **given))
            return cohort
        readings.setdefault(found, cohort)
    is_oriented = readings and "samples" in given  # a sheet fits one orientation alone
    if refusals and not any(readings) and not is_oriented:
        raise refusals[0]
    return readings[max(readings)]  # which is then refused for the genes that it lacks


def _on_nearest_strand(training: Preprocessor, read: Callable[..., Cohort]) -> Cohort:
    """A few STAR files may favour another strand than the training cohort did as a whole."""

    def distance(cohort: Cohort) -> tuple[int, float]:
        values, objections = training.process(
            cohort, cohort.values.columns.intersection(training.genes)
        )
        return sum(map(bool, objections)), np.nansum(np.abs(values - training.training.mean))

    cohorts = {strand: read(strand=strand) for strand in STRANDS}
    strand = min(cohorts, key=lambda name: distance(cohorts[name]))
    note = (
        f"STAR's {strand} counts are used, as they are the nearest to the training data. If that "
        "was counted on another strand, set the strand."
    )
    return replace(cohorts[strand], notes=(*cohorts[strand].notes, note))


def _with_all_rows(training: Preprocessor, read: partial[Cohort], **options: Any) -> Cohort:
    """What is usually set aside is read after all: the training genes, and empty samples.

    A patient whose assay gave nothing must get a no call in their class, and not go missing.
    """
    cohort = training.matched(read(**options))
    wanted: set[str] = set()
    for rows in cohort.set_aside:
        if rows.could_be == "gene":
            wanted |= set(rows.names).intersection(training.genes)
        elif rows.reason == EMPTY_SAMPLES:
            wanted |= set(rows.names)
    if not wanted:
        return cohort
    return training.matched(read(**options, use=[*read.keywords.get("use", ()), *wanted]))


def _on_scale(training: Preprocessor, read: Callable[..., Cohort], is_given: bool) -> Cohort:
    """The scale is still checked on the values when they are transformed."""
    scale = training.scale_as_given or training.steps.scale
    try:
        cohort = read()
    except AmbiguousInput as question:
        if question.option != "scale":
            raise
        if scale in question.choices:
            return read(scale=scale)
        found = " or ".join(f'"{SCALE_LABELS[choice]}"' for choice in question.choices)
        raise InputError(
            f"The new samples look like {found}, but the training data holds "
            f'"{SCALE_LABELS[scale]}". Export them on the same scale as the training data or, if '
            f"they are on it, set the scale to {scale}."
        ) from None
    if is_given or scale_as_given(cohort) == scale:
        return cohort
    if scale_is_declared(cohort):
        if (scale, scale_as_given(cohort)) == ("log", "delta-ct"):
            raise AmbiguousInput(
                "The new samples hold delta Ct, but the training data was read as log values. Was "
                "it delta Ct as well, taken as it stood (log), or did a higher value mean more RNA "
                "in it (delta-ct)?",
                option="scale",
                choices=("log", "delta-ct"),
            )
        return cohort
    try:
        assumed = read(scale=scale)
        present = assumed.values.columns.intersection(training.genes)
        _, objections = training.process(assumed, present)
    except InputError:
        return cohort
    if assumed.scale == cohort.scale:  # they differ only in what numbers cannot tell
        return assumed
    # One sound sample is enough, or a faulty one would cost the others their calls.
    return (
        assumed
        if not all(objections) and _fits_as_read(training, assumed, cohort.scale)
        else cohort
    )


def _fits_as_read(training: Preprocessor, assumed: Cohort, guess: Scale) -> bool:
    """Normalising can hide a wrong scale, so the values must also fit before it."""
    steps = training.steps
    if steps.recipe.normalisation == "none":
        return True
    raw = rising_with_rna(assumed.values.reindex(columns=training.inputs).to_numpy(), steps.scale)
    if {guess, steps.scale} == {"counts", "linear"}:
        return steps.scale == "counts" and not (raw % 1 > 0).any()
    if steps.recipe.normalisation == "quantile":
        return False
    shifts = steps.loadings(raw)
    return bool(np.median(np.abs(shifts)) <= _USUAL_LOADING)
