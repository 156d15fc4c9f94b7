"""Saving the study at any stage, and opening it again."""

from functools import partial
from typing import Any

from panelplan.cohort import Upload
from panelplan.errors import InputError
from panelplan.loading import prepared_today
from panelplan.loading.cache import attempt
from panelplan.study import Study
from panelplan.ui.study import finished_study
from panelplan.ui.widgets import download, escaped
from panelplan.ui.workspace import workspace

_UNCHECKED = (
    "The results shown are the stored ones, but this release prepares and checks these data "
    "differently. Before you rely on them, measure again: change the seed on the Trade-off page."
)


def save_button(label: str = "Saved study", **options: Any) -> None:
    space = workspace()

    def content() -> bytes:
        from panelplan.storage import save_plan

        return save_plan(space.plan, finished_study(space), space.cache)

    download(label, content, "study.panelplan", **options)


def open_saved(file: Upload) -> None:
    from panelplan.storage import open_plan

    saved = open_plan(file.data)
    space = workspace()
    space.open(saved.plan, saved.cached, f"the opening of {escaped(file.name)}")
    pilot = saved.plan.pilot
    if isinstance(saved.study, Study) and pilot.held and pilot.answers.label is None:
        today = attempt(partial(prepared_today, saved.study.dataset, saved.plan))
        if today is not saved.study.dataset:
            found = today.in_app if isinstance(today, InputError) else today.technical
            space.notices = (_UNCHECKED, *filter(None, [found]))
