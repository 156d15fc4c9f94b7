"""The options that say what to read and how to prepare it, shared by the commands."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from panelplan.cli.terminal import file_bytes, option, switch
from panelplan.errors import InputError

if TYPE_CHECKING:
    from panelplan.cohort import Cohort, Upload
    from panelplan.loading import Loaded
    from panelplan.settings import Files, Plan
    from panelplan.storage import SavedPlan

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

    @functools.cached_property
    def given(self) -> "Files":
        """The files, with the options on how to read them."""
        from panelplan.loading.reading import SUFFIX
        from panelplan.readers.limits import check_uploaded
        from panelplan.settings import Files, ReadingAnswers

        # Before anything is taken into memory. A saved study holds more than its files.
        data = (path for path in self.paths if path.is_file() and path.suffix != SUFFIX)
        check_uploaded(sum(path.stat().st_size for path in data))
        answers = {name: getattr(self, name) for name in vars(ReadingAnswers())}
        return Files(
            expression=tuple(map(_upload, self.files or ())),
            sheet=_upload(self.samples) if self.samples else None,
            annotation=_upload(self.annotation) if self.annotation else None,
            answers=ReadingAnswers(**answers),
            use=tuple(self.use or ()),
            set_aside=tuple(self.set_aside or ()),
        )

    @functools.cached_property
    def saved(self) -> "SavedPlan | None":
        """The saved study, if that is what was given."""
        from panelplan.loading import is_study

        studies = [file for file in self.given.expression if is_study(file.data, file.name)]
        if studies and (len(self.paths) > 1 or self.example or self._has_reading_options()):
            raise InputError(
                "A saved study holds its data as it was read. Give it without other files and "
                "without options on how to read them, or start again from the original files."
            )
        if not studies:
            return None
        from panelplan.storage import open_plan

        return open_plan(studies[0].data)

    def load(self, changes: "dict[str, Any] | None" = None) -> tuple["Plan", "Loaded"]:
        """The plan that these options and `changes` make, and its data, read or refused."""
        from panelplan.loading import load

        plan = self.plan().edit(changes or {})
        cache = self.saved.prepared_again() if self.saved else {}
        loaded = load(plan, cache, strict=True)
        if loaded.cohort is None:
            no_data = "No data was given. Name the expression file, or add --example."
            raise loaded.error or InputError(no_data)
        if self.classes:
            cases, controls = self.cases_and_controls(loaded.cohort)
            plan = plan.edit({"data.cases": cases, "data.controls": controls})
        return plan, load(plan, cache, strict=True)

    def plan(self) -> "Plan":
        """The saved study's plan, the example's or a new one, with the options on its data."""
        from panelplan.dataset.example import EXAMPLE_LABEL
        from panelplan.loading import load, with_example
        from panelplan.settings import Pilot, Plan

        if self.saved:
            plan = self.saved.plan
            cohort = load(plan, dict(self.saved.cached)).cohort
            label = cohort.label if cohort else None
        elif not self.example:
            plan, label = Plan(Pilot(**vars(self.given))), self.label
        elif self.files or self._has_reading_options():
            raise InputError(
                "--example replaces the files and their options. Drop one or the other."
            )
        else:
            plan, label = with_example(Plan()), EXAMPLE_LABEL
        changes: dict[str, Any] = only_given(
            {
                "pilot.answers.patient": self.patient,
                "data.recipe.normalisation": self.normalisation or None,
                "data.recipe.transform": self.transform or None,
                "data.recipe.biological": self.biological,
            }
        )
        if self.label and self.label != label:
            changes |= {"pilot.answers.label": self.label, "data.cases": (), "data.controls": ()}
        if self.batch is not None:
            changes["data.recipe.batch"] = self.batch or None
        if self.normalise_by is not None:
            genes = filter(None, map(str.strip, self.normalise_by.split(",")))
            changes["data.recipe.references"] = tuple(dict.fromkeys(genes))
            changes.setdefault("data.recipe.normalisation", None)
        left_out = dict.fromkeys([*plan.data.left_out, *(self.leave_out or ())])
        return plan.edit(changes | {"data.left_out": tuple(left_out)})

    def cases_and_controls(self, cohort: "Cohort") -> list[tuple[str, ...]]:
        """The labels that --classes names."""
        from panelplan.dataset import label_counts

        if not self.classes:
            return [(), ()]
        known = label_counts(cohort)  # a label may itself hold a comma
        return [
            (text,) if text in known else tuple(map(str.strip, text.split(",")))
            for text in self.classes
        ]

    def _has_reading_options(self) -> bool:
        return any(getattr(self, name) for name in _READING)


def only_given(options: dict[str, Any]) -> dict[str, Any]:
    """An option that is left out keeps its default or, with a saved study, the stored value."""
    return {path: value for path, value in options.items() if value is not None}


def _upload(path: Path) -> "Upload":
    from panelplan.cohort import Upload

    if not path.is_file():
        raise InputError(f"{path} is not a file. Check the path; for a folder, zip it.")
    return Upload(path.as_posix(), file_bytes(path))
