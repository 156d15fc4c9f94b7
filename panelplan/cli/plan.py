"""`panelplan plan`: from a pilot, or from assumptions, to the recommendation and its files."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from panelplan.cli.groups import grouped_options
from panelplan.cli.inputs import Inputs, only_given
from panelplan.cli.plan_options import GoalOptions, MethodOptions, ValidationOptions
from panelplan.cli.terminal import Out, Overwrite, option, progress_bar, switch
from panelplan.errors import InputError

if TYPE_CHECKING:
    from panelplan.loading import Cache
    from panelplan.study import PlannedStudy


@grouped_options()
def plan(
    inputs: Inputs,
    out: Out,
    goal_options: GoalOptions,
    validation_options: ValidationOptions,
    method_options: MethodOptions,
    assume: Annotated[
        str | None,
        option("Plan without data, from a preset or from these.", "effect=0.8,genes=20000,..."),
    ] = None,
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
    pick, saved = Design(*design) if design else None, inputs.saved
    changes = (
        _assumed(assume, inputs)
        | goal_options.changes(saved.plan.goal if saved else Goal())
        | validation_options.changes()
        | method_options.changes()
        | only_given({"design": pick, "beside_paper": beside_paper})
    )
    dataset = None
    cache: Cache = {}
    if assume is not None or (saved and saved.plan.assumptions):
        plan = (saved.plan if saved else inputs.plan()).edit(changes)
    else:
        plan, loaded = inputs.load(changes)
        dataset, cache = loaded.prepare(), loaded.cache
    goal_options.check(plan.goal)
    if dataset:
        print(*class_sizes(dataset), *dataset.notes, sep="\n", flush=True)
    earlier = saved.study if saved else None
    with on_cluster(scheduler), progress_bar("Trying every design") as progress:
        study = run_plan(plan, dataset, earlier, pick, progress)

    files = outputs.result_files(study, saved=save_plan(plan, study, cache))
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


def _assumed(text: str | None, inputs: Inputs) -> dict[str, Any]:
    if text is None:
        return {}
    from panelplan.study.assumptions import assumed_changes

    if not inputs.saved and (inputs.paths or inputs.example):
        raise InputError("--assume plans without data. Drop it, or drop the data.")
    return assumed_changes(text)


def _print_answer(study: "PlannedStudy") -> None:
    """Last, where the eye is when the command ends."""
    from panelplan.advice import advise
    from panelplan.advice.scenarios import compare_scenarios
    from panelplan.study.assumed import AssumedStudy

    answer = advise(study)
    typer.secho(f"\nANSWER\n{answer.headline}", bold=True)
    scenarios = isinstance(study, AssumedStudy) and compare_scenarios(study).text
    total = answer.enrolment and answer.enrolment.headline
    texts = answer.range_text, answer.next_step, total, scenarios, answer.aim, answer.scope
    print(*filter(None, texts), sep="\n")
    for caution in answer.cautions:
        typer.secho(f"Warning: {caution}", bold=True)
    if answer.basis == "forecast" and study.goal.question is None:
        print("If the test is to make a diagnosis, add --question diagnosis.")
    if answer.basis == "measured" and study.has_signal and not any(study.profiled):
        print(
            "To plan the whole study, add --study-size N for N patients per group, --cases N and "
            "--controls N, or --study-size auto."
        )
