"""Saving the study at any stage, and opening it again."""

from typing import Any

from panelplan.cohort import Upload
from panelplan.ui.study import finished_study
from panelplan.ui.widgets import download, escaped
from panelplan.ui.workspace import workspace


def save_button(label: str = "Saved study", **options: Any) -> None:
    space = workspace()

    def content() -> bytes:
        from panelplan.storage import save_plan

        return save_plan(space.plan, finished_study(space), space.cache)

    download(label, content, "study.panelplan", **options)


def open_saved(file: Upload) -> None:
    from panelplan.storage import open_plan

    saved = open_plan(file.data)
    workspace().open(saved.plan, saved.cached, f"the opening of {escaped(file.name)}")
