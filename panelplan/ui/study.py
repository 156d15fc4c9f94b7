"""The Study of the tab's Plan, worked out in the background when a page asks for it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from panelplan.dataset import Dataset
from panelplan.errors import AmbiguousInput
from panelplan.settings import Method, Pilot
from panelplan.study import Study, evaluation_key, is_cached, plan_study
from panelplan.study.assumed import AssumedStudy, plan_from_assumptions, simulations_key
from panelplan.study.evaluation import Evaluation, evaluate
from panelplan.ui.background import background
from panelplan.ui.widgets import escaped, needs
from panelplan.ui.workspace import Key, Workspace, workspace

_PLANNING = "Trying every design"


def has_start() -> bool:
    """Whether the planner has given data, however unsettled, or assumptions."""
    plan = workspace().plan
    return plan.pilot != Pilot() or plan.assumptions is not None


def require_start() -> Dataset | None:
    """For a page that a plan from assumptions serves too. That has no data."""
    return None if workspace().plan.assumptions else require_dataset()


def require_dataset(*, answers: bool = True) -> Dataset:
    """The plan's data, after drawing the cautions that belong beside every result.

    A page that `answers` gives a technical cause as its answer, and not as a caution.
    """
    dataset = workspace().dataset
    if dataset is None:
        needs(escaped(why_no_dataset()), "pages/data.py", "Go to Data")
    for caution in dataset.cautions:
        if not (answers and caution == dataset.technical):
            st.warning(escaped(caution))
    return dataset


def why_no_dataset() -> str:
    space = workspace()
    if space.plan.assumptions:
        return (
            "This page needs patients' data. Your plan is from assumptions, so it has no genes "
            "and no model. Load a pilot to get them: your assumptions are kept."
        )
    if not has_start():
        return "Load your data and choose two classes first, or start from assumptions."
    if (error := space.loaded.error) is None:
        cause = "The expression data or the two groups are still to be chosen."
    else:
        cause = "A question is open. " * isinstance(error, AmbiguousInput) + error.in_app
    return f"There are no results until the Data page is settled. {cause} Your choices are kept."


def has_run() -> bool:
    """Whether the planner has asked for the trade-off of this data. Assumptions ask for it."""
    space = workspace()
    if (dataset := space.dataset) is None:
        return space.plan.assumptions is not None
    started = [key[:2] for key, job in list(space.jobs.items()) if not job.cancelled]
    is_running = ("planning", dataset.digest) in started
    is_done = evaluation_key(dataset, space.plan.method) in space.cache
    return dataset.digest in space.evaluated or is_running or is_done


def current_study() -> Study | AssumedStudy | None:
    """None while its button, its progress or its error is on the page.

    The first run waits for its button. After that, a changed setting starts it again.
    """
    space = workspace()
    if not _is_finished(space):
        run = _planner(space)
        steps = background(
            _job_key(space),
            lambda progress: run(progress=progress).cache_entries(),
            button="Find the trade-off",
            doing=_PLANNING,
            start=has_run(),
        )
        if steps is None:
            return None
        space.cache.update(steps)
    space.retire_jobs(_PLANNING)  # of settings that the planner has left
    if space.dataset:
        space.evaluated |= {space.dataset.digest}
    return _study(space)


def finished_study(space: Workspace) -> Study | AssumedStudy | None:
    """The study, if it takes no slow step. This draws nothing."""
    return _study(space) if _is_finished(space) else None


def _is_finished(space: Workspace) -> bool:
    plan, cache = space.plan, space.cache
    if plan.assumptions:
        return simulations_key(plan.assumptions, plan.method) in cache
    if space.dataset is None:
        return False
    return is_cached(space.dataset, plan.method, plan.goal, cache, beside_paper=plan.beside_paper)


def _planner(space: Workspace) -> Callable[..., Study | AssumedStudy]:
    plan, cache = space.plan, space.cache
    if plan.assumptions:
        return partial(plan_from_assumptions, plan.assumptions, plan.method, plan.goal, cache=cache)
    assert space.dataset is not None
    settings = space.dataset, plan.method, plan.goal
    return partial(plan_study, *settings, beside_paper=plan.beside_paper, cache=cache)


def _job_key(space: Workspace) -> Key:
    """It holds all that decides which slow steps there are, and whether they are refused."""
    plan, goal = space.plan, space.plan.goal
    start = space.dataset.digest if space.dataset else plan.assumptions
    sizes = goal.study_size, goal.controls, goal.cases, goal.external
    needs = goal.reference_genes, goal.purpose == "balanced", plan.beside_paper
    return "planning", start, plan.method, sizes, needs


def _study(space: Workspace) -> Study | AssumedStudy:
    """One object for one plan, so that its answer is worked out once."""
    plan = space.plan

    def planned() -> Study | AssumedStudy:
        return replace(_planner(space)(), chosen=plan.design, validation=plan.validation)

    settings = plan.method, plan.goal, plan.design, plan.validation, plan.beside_paper
    return space.remember(("study", plan.assumptions or space.dataset, *settings), planned)


def side_evaluation(dataset: Dataset, method: Method, doing: str) -> Evaluation | None:
    """Of other data or another ranking, to set beside the study's own."""
    work = partial(evaluate, dataset, method)
    key = ("side evaluation", dataset.digest, method)
    return background(key, work, button="Compare", doing=doing, start=True)


def later_study() -> Study | AssumedStudy | None:
    """For the pages after Trade-off, which send the planner there first."""
    if not has_run():
        needs("Find the trade-off first.", "pages/tradeoff.py", "Go to Trade-off")
    return current_study()
