"""`panelplan finalise`: train the final model on Phase 2, and compare it with the plan."""

from pathlib import Path
from typing import Annotated

import typer

from panelplan.cli.groups import grouped_options
from panelplan.cli.inputs import SETTLING, Inputs
from panelplan.cli.terminal import Out, Overwrite, file_bytes

_SHEET = ("samples", "label", "classes", "patient", "leave_out")


@grouped_options(only=("files", "annotation", *_SHEET, *SETTLING))
def finalise(
    study: Annotated[Path, typer.Argument(help="The study.panelplan that planned the panel.")],
    inputs: Inputs,
    out: Out,
    overwrite: Overwrite = False,
) -> None:
    """Train the final model on FILES from Phase 2, and compare its accuracy with the plan.

    Without FILES, write the final model of the Phase-2 data that the study was saved with.
    """
    from panelplan.classification import FINAL_FILES
    from panelplan.exports import check_free, write_files
    from panelplan.loading import final_model, read_exactly, reading_key, reading_of
    from panelplan.settings import Phase2
    from panelplan.storage import open_plan

    check_free(out, FINAL_FILES, overwrite=overwrite, inputs=[study, *inputs.paths])
    saved = open_plan(file_bytes(study))
    planned, cache = saved.require_study(), dict(saved.cached)
    plan = saved.plan
    if inputs != Inputs() or not plan.phase2.files.expression:
        cohort = read_exactly(inputs.given)
        cache[reading_key(inputs.given)] = reading_of(inputs.given, cohort)
        cases, controls = inputs.cases_and_controls(cohort)
        left_out = tuple(inputs.leave_out or ())
        phase2 = Phase2(inputs.given, cases, controls, plan.phase2.design, left_out)
        plan = plan.edit({"phase2": phase2})
    final = final_model(plan, planned, cache)
    results = final.files()
    write_files(out, results, overwrite=overwrite, stale=FINAL_FILES)
    wrote = f"Wrote {', '.join(results)} to {out}."
    typer.echo("\n".join([*final.text, wrote]))
