"""The session's study, computed on demand, and the answer that leads every page."""

from dataclasses import replace
from functools import partial

from panelplan.dataset import Dataset
from panelplan.settings import Method
from panelplan.study import Study, evaluation, evaluation_key, is_cached, plan_study
from panelplan.study.evaluation import Evaluation
from panelplan.ui.background import background
from panelplan.ui.state import workspace
from panelplan.ui.widgets import needs


def measure(dataset: Dataset, method: Method, doing: str) -> Evaluation | None:
    """The first run waits for its button. After that, a changed setting starts it again."""
    space = workspace()
    measured = background(
        evaluation_key(dataset, method),
        partial(evaluation.evaluate, dataset, method),
        button="Find the trade-off",
        doing=doing,
        start=has_run(dataset),
    )
    if measured is not None:
        space.choices["measured"] = dataset.digest
    return measured


def has_run(dataset: Dataset) -> bool:
    space = workspace()
    key = "study", dataset.digest, space.method, space.goal
    return space.choices.get("measured") == dataset.digest or key in space.jobs


def current_study(dataset: Dataset) -> Study | None:
    """None while its button, its progress or its error is on the page."""
    space = workspace()
    settings, cache = (dataset, space.method, space.goal), space.results
    if not is_cached(*settings, cache):
        known = dict(cache)
        done = background(
            ("study", dataset.digest, space.method, space.goal),
            lambda progress: plan_study(*settings, progress=progress, cache=known),
            button="Find the trade-off",
            doing="Trying every design",
            start=has_run(dataset),
        )
        if done is None:
            return None
        cache.update(done.cache_entries())
    space.choices["measured"] = dataset.digest
    return replace(plan_study(*settings, cache=cache), chosen=space.design)


def later_study(dataset: Dataset) -> Study | None:
    """For the pages after Trade-off, which send the planner there first."""
    if not has_run(dataset):
        needs("Find the trade-off first.", "pages/tradeoff.py", "Go to Trade-off")
    return current_study(dataset)
