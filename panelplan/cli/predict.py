"""`panelplan predict`: apply a locked model to new samples."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from panelplan.cli.groups import grouped_options
from panelplan.cli.inputs import SETTLING, Inputs
from panelplan.cli.terminal import Overwrite, file_bytes


@grouped_options(only=("samples", "label", *SETTLING))
def predict(
    model: Annotated[Path, typer.Argument(help="The model.json.")],
    files: Annotated[list[Path], typer.Argument(help="The new samples: one or many.")],
    inputs: Inputs,
    out: Annotated[
        Path | None, typer.Option(help="Also write the table: a .csv file, or a folder for it.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Call new samples with a locked model, and print a table of the calls."""
    from panelplan.classification import load_model, summary
    from panelplan.exports import check_free, csv_bytes, write_files
    from panelplan.loading import read_exactly

    locked = load_model(file_bytes(model))
    cohort = read_exactly(replace(inputs, files=files).given, like=locked.preprocessor)
    calls = locked.predict(cohort)
    if out is not None:
        path = out if out.suffix.lower() == ".csv" else out / "predictions.csv"
        check_free(
            path.parent, [path.name], overwrite=overwrite, inputs=[model, *files, *inputs.paths]
        )
        write_files(path.parent, {path.name: csv_bytes(calls)}, overwrite=overwrite)
    # Only the table goes to standard output, so that it can be piped.
    typer.echo("\n".join([summary.describe_model(locked), *cohort.notes]), err=True)
    shown = calls.loc[:, : "reason" if any(calls.reason) else "genes_missing"]
    typer.echo(shown.to_string(index=False, float_format="{:.3f}".format, na_rep="-"))
    if errors := summary.error_count(calls, cohort, locked.classes):
        typer.echo(errors, err=True)
    for caution in (*summary.model_cautions(locked), *summary.call_cautions(calls)):
        typer.echo(f"Warning: {caution}", err=True)
