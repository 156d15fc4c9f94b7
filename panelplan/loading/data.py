"""From a Plan to its Dataset, with the choices that its files offer."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from panelplan.cohort import Cohort
from panelplan.dataset import (
    Classes,
    Dataset,
    case_and_control,
    coded_columns,
    control_first,
    label_counts,
    prepare,
    without_samples,
)
from panelplan.errors import InputError
from panelplan.loading.cache import Cache, attempt, remembered_or_refused
from panelplan.loading.reading import (
    Labels,
    Reading,
    read_as_answered,
    read_files,
    still_among,
)
from panelplan.preprocessing import complete_recipe
from panelplan.readers import parts
from panelplan.readers.roles import choose_patient
from panelplan.settings import (
    DataChoices,
    Plan,
    Recipe,
)


@dataclass(frozen=True, eq=False)
class Loaded:
    """A plan's data at every stage. The members after `cohort` need the files to have been read."""

    reading: Reading
    data: DataChoices  # those that apply
    cache: Cache
    lapsed: tuple[str, ...] = ()

    @property
    def error(self) -> InputError | None:
        """Why there is no dataset, unless files or classes are still to be chosen."""
        return self._outcome if isinstance(self._outcome, InputError) else None

    @property
    def dataset(self) -> Dataset | None:
        """The cases and the controls, ready for analysis."""
        return self._outcome if isinstance(self._outcome, Dataset) else None

    @property
    def cohort(self) -> Cohort | None:
        return self.reading.cohort

    @cached_property
    def included(self) -> Cohort:
        """The cohort without the samples that were left out."""
        assert self.cohort is not None
        return without_samples(self.cohort, self.data.left_out)

    @cached_property
    def label_columns(self) -> list[str]:
        assert self.cohort is not None
        coded = coded_columns(self.cohort) if self.reading.files.expression else []
        return list(dict.fromkeys([*self.cohort.samples.columns, *coded]))

    @property
    def suggested_patient(self) -> str | None:
        """The patient column that the reader takes when none is named."""
        assert self.cohort is not None
        unasked = parts.Reading({"patient": None})
        return choose_patient(self.cohort.samples, self.cohort.label, unasked)

    @cached_property
    def counts(self) -> dict[str, int]:
        return counts_of(self.cohort)

    @property
    def is_guess(self) -> bool:
        return len(self.counts) == 2 and not (self.data.cases or self.data.controls)

    @property
    def cases(self) -> Labels:
        return (control_first(self.counts)[1],) if self.is_guess else self.data.cases

    @property
    def controls(self) -> Labels:
        return (control_first(self.counts)[0],) if self.is_guess else self.data.controls

    @property
    def classes(self) -> Classes | None:
        """As `prepare` takes them."""
        cases, controls = self.data.cases, self.data.controls
        return case_and_control(cases, controls) if cases and controls else None

    def prepare(self, labels: Sequence[str] | None = None) -> Dataset:
        """A class for each of `labels`, or else the chosen classes, or else every label.

        Raises InputError.
        """

        def prepared() -> Dataset:
            if question := self.included.lone_sample_question:
                raise InputError(question)
            classes = self.classes if labels is None else {label: (label,) for label in labels}
            return prepare(self.included, classes=classes, recipe=self.data.recipe)

        return remembered_or_refused(self.cache, self.dataset_key(labels), prepared)

    def dataset_key(self, labels: Sequence[str] | None = None) -> Hashable:
        return "dataset", self.reading.files, self.data, None if labels is None else tuple(labels)

    @cached_property
    def _outcome(self) -> Dataset | InputError | None:
        if self.cohort is None:
            return self.reading.error
        is_open = len(self.counts) >= 2 and not (self.cases and self.controls)
        if (self.cohort.label is None or is_open) and not self.cohort.lone_sample_question:
            return None
        return attempt(self.prepare)


def load(plan: Plan, cache: Cache, *, strict: bool = False) -> Loaded:
    """The plan's data, as far as its files and choices go.

    Parameters
    ----------
    plan : Plan
    cache : mutable mapping
        Holds each reading and dataset, or its refusal, so that none is computed twice.
    strict : bool
        Whether a choice that the files do not offer is an error, as it is on the command line.
    """
    if strict:
        return Loaded(read_as_answered(plan.pilot, cache), plan.data, cache)
    reading = read_files(plan.pilot, cache)
    if (cohort := reading.cohort) is None:
        return Loaded(reading, plan.data, cache)
    lapsed = list(reading.lapsed)
    data = DataChoices(
        *classes_among(plan.data.cases, plan.data.controls, counts_of(cohort), lapsed),
        still_among(plan.data.left_out, cohort.values.index, "left out", lapsed),
        _recipe_for(cohort, plan.data.recipe, lapsed),
    )
    return Loaded(reading, data, cache, tuple(lapsed))


def prepared_today(stored: Dataset, plan: Plan) -> Dataset:
    """`stored` itself if nothing differs that the results rest on, so that they still apply."""
    today = prepare(stored.cohort, classes=stored.labels_by_class, recipe=plan.data.recipe)
    is_same = (
        (today.samples, today.genes) == (stored.samples, stored.genes)
        and today.technical == stored.technical
        and np.array_equal(today.patients, stored.patients)
        and np.array_equal(np.asarray(today.batches), np.asarray(stored.batches))
        and np.allclose(today.X, stored.X)
    )
    return stored if is_same else today


def classes_among(
    cases: Labels, controls: Labels, labels: Collection[str], lapsed: list[str]
) -> tuple[Labels, Labels]:
    known = (
        still_among(cases, labels, "among the cases", lapsed),
        still_among(controls, labels, "among the controls", lapsed),
    )
    if known != (cases, controls) and len(labels) == 2 and any(known):  # a label was respelled
        other = tuple(label for label in labels if label not in known[0] + known[1])
        return known[0] or other, known[1] or other
    return known


def _recipe_for(cohort: Cohort, recipe: Recipe, lapsed: list[str]) -> Recipe:
    def fits(**step: Any) -> bool:
        tried = Recipe(normalisation="none", **step)
        return not isinstance(attempt(partial(complete_recipe, cohort, tried)), InputError)

    if recipe.batch and recipe.batch not in cohort.samples:
        lapsed.append(f"There is no column {recipe.batch!r} now, so batches are not adjusted for.")
        recipe = replace(recipe, batch=None)
    if recipe.transform and not fits(transform=recipe.transform):
        lapsed.append(f"These values are on a log scale, so {recipe.transform} is not applied.")
        recipe = replace(recipe, transform=None)
    found = [name for name in recipe.references if fits(references=(name,))]
    return replace(
        recipe, references=still_among(recipe.references, found, "normalised by", lapsed)
    )


def counts_of(cohort: Cohort | None) -> dict[str, int]:
    return label_counts(cohort) if cohort and cohort.label else {}
