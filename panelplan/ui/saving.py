"""Saving the study at any stage, and opening it again."""

from typing import Any

from panelplan.cohort import Upload
from panelplan.settings import DataChoices, HeldCohort, Pilot, Plan
from panelplan.ui.study import finished_study
from panelplan.ui.widgets import download, plain
from panelplan.ui.workspace import workspace


def save_button(label: str = "Saved study", **options: Any) -> None:
    space = workspace()

    def content() -> bytes:
        from panelplan.storage import save_study

        return save_study(finished_study(space), space.cohort)

    download(label, content, "study.panelplan", **options)


def open_saved(file: Upload) -> None:
    from panelplan.storage import open_study

    saved = open_study(file.data)
    study, (controls, cases) = saved.study, saved.classes.values()
    data = DataChoices(cases, controls, recipe=saved.recipe)
    plan = Plan(Pilot(held=HeldCohort(saved.cohort)), data, study.method, study.goal, study.chosen)
    key = "dataset", plan.pilot, data, None
    results = {key: study.dataset, **study.cache_entries()}
    workspace().open(plan, results, f"the opening of {plain(file.name)}")
