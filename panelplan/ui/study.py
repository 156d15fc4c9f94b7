"""The Study of the tab's Plan, worked out in the background when a page asks for it."""

from dataclasses import replace
from functools import partial

import streamlit as st

from panelplan.dataset import Dataset
from panelplan.errors import AmbiguousInput
from panelplan.settings import Method, Pilot
from panelplan.study import Study, evaluation_key, is_cached, plan_study
from panelplan.study.evaluation import Evaluation, evaluate
from panelplan.ui.background import background
from panelplan.ui.widgets import escaped, needs
from panelplan.ui.workspace import Workspace, workspace

_PLANNING = "Trying every design"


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
    if space.plan.pilot == Pilot():
        return "Load your data and choose two classes first."
    if (error := space.loaded.error) is None:
        cause = "The expression data or the two groups are still to be chosen."
    else:
        cause = "A question is open. " * isinstance(error, AmbiguousInput) + error.in_app
    return f"There are no results until the Data page is settled. {cause} Your choices are kept."


def has_run() -> bool:
    """Whether the planner has asked for the trade-off of this data."""
    space = workspace()
    if (dataset := space.dataset) is None:
        return False
    started = [key[:2] for key, job in list(space.jobs.items()) if not job.cancelled]
    is_running = ("planning", dataset.digest) in started
    is_done = evaluation_key(dataset, space.plan.method) in space.cache
    return dataset.digest in space.evaluated or is_running or is_done


def current_study() -> Study | None:
    """None while its button, its progress or its error is on the page.

    The first run waits for its button. After that, a changed setting starts it again.
    """
    space = workspace()
    dataset, method, goal, cache = space.dataset, space.plan.method, space.plan.goal, space.cache
    assert dataset is not None
    if not is_cached(dataset, method, goal, cache):
        run = partial(plan_study, dataset, method, goal, cache=cache)
        steps = background(
            ("planning", dataset.digest, method, goal.study_size, goal.reference_genes),
            lambda progress: run(progress=progress).cache_entries(),
            button="Find the trade-off",
            doing=_PLANNING,
            start=has_run(),
        )
        if steps is None:
            return None
        cache.update(steps)
    space.retire_jobs(_PLANNING)  # of settings that the planner has left
    space.evaluated |= {dataset.digest}
    return _study(space, dataset)


def finished_study(space: Workspace) -> Study | None:
    """The Study, if it takes no slow step. This draws nothing."""
    dataset, plan = space.dataset, space.plan
    if dataset and is_cached(dataset, plan.method, plan.goal, space.cache):
        return _study(space, dataset)
    return None


def _study(space: Workspace, dataset: Dataset) -> Study:
    """One object for one plan, so that its answer is worked out once."""
    plan = space.plan

    def planned() -> Study:
        study = plan_study(dataset, plan.method, plan.goal, cache=space.cache)
        return replace(study, chosen=plan.design, validation=plan.validation)

    key = "study", dataset, plan.method, plan.goal, plan.design, plan.validation
    return space.remember(key, planned)


def side_evaluation(dataset: Dataset, method: Method, doing: str) -> Evaluation | None:
    """Of other data or another ranking, to set beside the study's own."""
    work = partial(evaluate, dataset, method)
    key = ("side evaluation", dataset.digest, method)
    return background(key, work, button="Compare", doing=doing, start=True)


def later_study() -> Study | None:
    """For the pages after Trade-off, which send the planner there first."""
    if not has_run():
        needs("Find the trade-off first.", "pages/tradeoff.py", "Go to Trade-off")
    return current_study()
