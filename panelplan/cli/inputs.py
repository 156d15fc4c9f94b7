"""The options that say what to read and how to prepare it, shared by the commands."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from panelplan.cli.terminal import option, switch
from panelplan.errors import InputError

if TYPE_CHECKING:
    from panelplan.cohort import Cohort
    from panelplan.dataset import Classes, Dataset
    from panelplan.preprocessing import Recipe
    from panelplan.storage import SavedStudy

SETTLING = (
    "orientation",
    "scale",
    "decimal",
    "gene_column",
    "sample_column",
    "worksheet",
    "platform",
    "strand",
    "use",
    "set_aside",
)
_READING = ("samples", "annotation", *SETTLING)


@dataclass(frozen=True)
class Inputs:
    """Each field is an option of the commands that take it; see `grouped_options`."""

    files: Annotated[
        list[Path] | None,
        typer.Argument(help="The expression matrix, one file a sample, or a study.panelplan."),
    ] = None
    samples: Annotated[Path | None, option("Sample sheet, joined by ID.", "SHEET")] = None
    label: Annotated[str | None, option("Column that holds the classes.", "COLUMN")] = None
    classes: Annotated[
        tuple[str, str] | None,
        option("The two classes to compare. Commas merge labels: A,B C.", "CASE CONTROL"),
    ] = None
    patient: Annotated[
        str | None, option('Column that names the patient; "" for none.', "COLUMN")
    ] = None
    annotation: Annotated[Path | None, option("Table of gene symbols.", "FILE")] = None
    example: Annotated[bool, typer.Option("--example", help="Use the built-in example.")] = False
    orientation: Annotated[str | None, option("genes-in-rows or samples-in-rows.", "NAME")] = None
    scale: Annotated[
        str | None,
        option("log, linear, counts, ct, delta-ct, minus-delta-ct or fold-change.", "NAME"),
    ] = None
    decimal: Annotated[str | None, option("The decimal mark.", "MARK")] = None
    gene_column: Annotated[str | None, option("Column of gene IDs.", "COLUMN")] = None
    sample_column: Annotated[str | None, option("Column of sample IDs.", "COLUMN")] = None
    worksheet: Annotated[str | None, option("Worksheet of an Excel file.", "NAME")] = None
    platform: Annotated[str | None, option("Platform of a GEO series that has several.", "GPL")] = (
        None
    )
    strand: Annotated[
        str | None, option("STAR's unstranded, forward or reverse counts.", "NAME")
    ] = None
    use: Annotated[
        list[str] | None,
        option("A row or column to use that was set aside; may be repeated.", "NAME"),
    ] = None
    set_aside: Annotated[
        list[str] | None,
        option("A row or column that is no gene or sample; may be repeated.", "NAME"),
    ] = None
    normalise_by: Annotated[str | None, option("The reference genes, by ID or symbol.", "A,B")] = (
        None
    )
    normalisation: Annotated[str | None, option("quantile, loading or none.", "NAME")] = None
    transform: Annotated[str | None, option("arcsinh, log2 or none.", "NAME")] = None
    batch: Annotated[str | None, option('Batch column to adjust for; "" for none.', "COLUMN")] = (
        None
    )
    biological: Annotated[
        bool | None,
        switch(
            "--biological/--technical",
            "The classes' difference in overall level, spread, depth or detection is biology.",
        ),
    ] = None
    leave_out: Annotated[
        list[str] | None, option("A sample to leave out; may be repeated.", "SAMPLE")
    ] = None

    @property
    def paths(self) -> list[Path]:
        return [path for path in (*(self.files or ()), self.samples, self.annotation) if path]

    @property
    def settling(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in SETTLING}

    @functools.cached_property
    def saved(self) -> "SavedStudy | None":
        """The saved study, if that is what was given."""
        from panelplan.storage import read_study

        saved = next(filter(None, map(read_study, self.files or ())), None)
        if saved and (len(self.paths) > 1 or self.example or self._has_reading_options()):
            raise InputError(
                "A saved study holds its data as it was read. Give it without other files and "
                "without options on how to read them, or start again from the original files."
            )
        return saved

    def load(self) -> tuple["Cohort", "Dataset"]:
        cohort = self.read()
        if question := cohort.lone_sample_question:
            raise InputError(question)
        return cohort, self.prepare(cohort)

    def read(self) -> "Cohort":
        from panelplan.dataset import without_samples

        return without_samples(self._read_all(), self.leave_out or ())

    def _read_all(self) -> "Cohort":
        from panelplan.columns import with_columns
        from panelplan.dataset.example import load_example
        from panelplan.readers import read_cohort

        if self.saved:
            return with_columns(self.saved.cohort, self.label, self.patient)
        if self.example:
            if self.files or self._has_reading_options():
                raise InputError(
                    "--example replaces the files and their options. Drop one or the other."
                )
            return with_columns(load_example(), self.label, self.patient)
        if not self.files:
            raise InputError("No data was given. Name the expression file, or add --example.")
        return read_cohort(
            *self.files,
            samples=self.samples,
            label=self.label,
            patient=self.patient,
            annotation=self.annotation,
            **self.settling,
        )

    def _has_reading_options(self) -> bool:
        return any(getattr(self, name) for name in _READING)

    def prepare(self, cohort: "Cohort") -> "Dataset":
        from panelplan.dataset import prepare

        classes, recipe = self.chosen_classes(cohort), self.recipe()
        if self.saved and self.saved.is_prepared_as(cohort, classes, recipe):
            return self.saved.study.dataset
        return prepare(cohort, classes=classes, recipe=recipe)

    def recipe(self) -> "Recipe":
        from panelplan.preprocessing import Recipe

        stored = self.saved.recipe if self.saved else Recipe()
        if self.normalise_by is not None:
            genes = filter(None, map(str.strip, self.normalise_by.split(",")))
            stored = replace(stored, normalisation=None, references=tuple(dict.fromkeys(genes)))
        return replace(
            stored,
            normalisation=self.normalisation or stored.normalisation,
            transform=self.transform or stored.transform,
            batch=(stored.batch if self.batch is None else self.batch) or None,
            biological=stored.biological if self.biological is None else self.biological,
        )

    def chosen_classes(self, cohort: "Cohort") -> "Classes | None":
        from panelplan.dataset import case_and_control, label_counts
        from panelplan.dataset.example import EXAMPLE_CLASSES, EXAMPLE_LABEL

        if self.classes is None:
            if self.saved and cohort.label == self.saved.cohort.label:
                return self.saved.classes
            return EXAMPLE_CLASSES if self.example and cohort.label == EXAMPLE_LABEL else None
        known = label_counts(cohort)  # a label may itself hold a comma
        case, control = (
            [text] if text in known else [label.strip() for label in text.split(",")]
            for text in self.classes
        )
        return case_and_control(case, control)
