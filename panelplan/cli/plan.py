"""`panelplan plan`: from the pilot to the recommendation and its files."""

from typing import TYPE_CHECKING, Annotated

import typer

from panelplan.cli.groups import grouped_options
from panelplan.cli.inputs import Inputs, only_given
from panelplan.cli.plan_options import GoalOptions, MethodOptions, ValidationOptions
from panelplan.cli.terminal import Out, Overwrite, option, progress_bar, switch

if TYPE_CHECKING:
    from panelplan.study import Study


@grouped_options()
def plan(
    inputs: Inputs,
    out: Out,
    goal_options: GoalOptions,
    validation_options: ValidationOptions,
    method_options: MethodOptions,
    design: Annotated[
        tuple[int, int] | None, option("Export this design's panel.", "PATIENTS GENES")
    ] = None,
    beside_paper: Annotated[
        bool | None, switch("--beside-paper/--alone", "Draw the paper's t and SVM beside it.")
    ] = None,
    scheduler: Annotated[
        str | None, option("Measure on this Dask cluster, which is sent the values.", "ADDRESS")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Find how many patients to profile and how many genes to carry, and export the panel.

    Given a study.panelplan, run it again with its settings. Options given with it win.
    """
    from panelplan import exports
    from panelplan.advice import advise
    from panelplan.cli.rerun import compare, run_plan
    from panelplan.cluster import on_cluster
    from panelplan.dataset import class_sizes
    from panelplan.report import outputs
    from panelplan.settings import Design, Goal
    from panelplan.storage import save_plan

    exports.check_free(out, outputs.NAMES, overwrite=overwrite, inputs=inputs.paths)
    pick = Design(*design) if design else None
    plan, loaded = inputs.load(
        goal_options.changes(inputs.saved.plan.goal if inputs.saved else Goal())
        | validation_options.changes()
        | method_options.changes()
        | only_given({"design": pick, "beside_paper": beside_paper})
    )
    goal_options.check(plan.goal)
    dataset, earlier = loaded.prepare(), inputs.saved.study if inputs.saved else None
    print(*class_sizes(dataset), *dataset.notes, sep="\n", flush=True)
    with on_cluster(scheduler), progress_bar("Trying every design") as progress:
        study = run_plan(plan, dataset, earlier, pick, progress)

    files = outputs.result_files(study, dataset.cohort, save_plan(plan, study, loaded.cache))
    removed = exports.write_files(out, files, overwrite=overwrite, stale=outputs.NAMES)
    paragraphs = [*advise(study).details, f"Wrote {', '.join(files)} to {out}."]
    if removed:
        paragraphs.append(
            f"Removed the earlier {', '.join(removed)}, which this run does not have."
        )
    if earlier:
        paragraphs.append(compare(earlier, study))
    print(*(f"\n{paragraph}" for paragraph in paragraphs), sep="\n")
    _print_answer(study)


def _print_answer(study: "Study") -> None:
    """Last, where the eye is when the command ends."""
    from panelplan.advice import advise

    answer = advise(study)
    typer.secho(f"\nANSWER\n{answer.headline}", bold=True)
    print(answer.next_step, answer.scope, sep="\n")
    for caution in answer.cautions:
        typer.secho(f"Warning: {caution}", bold=True)
    if study.goal.study_size is None and study.has_signal:
        print("For a larger study, add --study-size N, with N patients per group in all.")
