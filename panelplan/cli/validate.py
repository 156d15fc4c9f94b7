"""`panelplan validate`: score a locked model on labelled patients, against its pass marks."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from panelplan.cli.groups import grouped_options
from panelplan.cli.inputs import SETTLING, Inputs, only_given
from panelplan.cli.plan_options import parse_share
from panelplan.cli.terminal import Out, Overwrite, file_bytes, option

_SHEET = ("samples", "label", "classes", "patient", "leave_out")
_Lowest = Annotated[
    str | None, option("The rate to be exceeded. [default: the model's own]", "SHARE")
]


@grouped_options(only=(*_SHEET, "annotation", *SETTLING))
def validate(
    model: Annotated[Path, typer.Argument(help="The model.json.")],
    files: Annotated[list[Path], typer.Argument(help="The validation study's samples.")],
    inputs: Inputs,
    out: Out,
    lowest_sensitivity: _Lowest = None,
    lowest_specificity: _Lowest = None,
    shared_ids: Annotated[
        str | None,
        option("Whether training patients' IDs here mean the same or new patients.", "same|new"),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Score a locked model on labelled patients, without changing it, and write a report."""
    from panelplan.classification import findings, load_model
    from panelplan.exports import check_free, write_files
    from panelplan.loading import read_exactly, validated_model
    from panelplan.report.validation import VALIDATION_FILES, validation_files
    from panelplan.settings import ValidationStudy

    inputs = replace(inputs, files=files)
    check_free(out, VALIDATION_FILES, overwrite=overwrite, inputs=[model, *inputs.paths])
    lowest = {"lowest_sensitivity": lowest_sensitivity, "lowest_specificity": lowest_specificity}
    choices: dict[str, Any] = {
        name: parse_share(name, text) for name, text in only_given(lowest).items()
    } | {"shared_ids": shared_ids}
    locked = load_model(file_bytes(model))
    cohort = read_exactly(inputs.given, like=locked.preprocessor)
    cases, controls = inputs.cases_and_controls(cohort)
    left_out = tuple(inputs.leave_out or ())
    study = ValidationStudy(inputs.given, cases, controls, left_out, **choices)
    result = validated_model(locked, cohort, study)
    write_files(out, validation_files(result), overwrite=overwrite)
    warnings = [f"Warning: {caution}" for caution in result.cautions]
    wrote = f"Wrote {', '.join(VALIDATION_FILES)} to {out}."
    details = [*findings.details(result), *result.reading_notes]
    typer.echo("\n".join([findings.headline(result), *warnings, *details, wrote]))
