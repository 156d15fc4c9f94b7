"""Saving and opening a whole study. The format is set out in docs/study-file.md."""

import zipfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from panelplan.cohort import Cohort
from panelplan.dataset import Classes, Dataset
from panelplan.errors import InputError
from panelplan.preprocessing import Recipe
from panelplan.storage import data, results, settings
from panelplan.storage.archive import HEAD_LENGTH, Damage, is_study, pack, unpack
from panelplan.storage.cohort import restore_cohort, store_cohort
from panelplan.storage.forecast import restore_forecast, store_forecast
from panelplan.storage.migrations import upgraded
from panelplan.storage.section import Section
from panelplan.study import Study

# What zipfile, json and NumPy raise on bytes that are not what they should be.
_UNREADABLE = (zipfile.BadZipFile, EOFError, LookupError, RuntimeError, SyntaxError, TypeError)


class SavedStudy(NamedTuple):
    cohort: Cohort
    study: Study

    @property
    def classes(self) -> dict[str, tuple[str, ...]]:
        """The labels merged into each class, as `prepare` takes them."""
        return _labels_by_class(self.cohort, self.study.dataset)

    @property
    def recipe(self) -> Recipe:
        return self.study.dataset.preprocessor.recipe

    def is_prepared_as(self, cohort: Cohort, classes: Classes | None, recipe: Recipe) -> bool:
        """Whether these choices for the saved cohort are the ones behind the saved dataset."""
        labels = [sorted(merged) for merged in (classes or {}).values()]
        return (
            (cohort.label, cohort.patient) == (self.cohort.label, self.cohort.patient)
            and cohort.values.index.equals(self.cohort.values.index)
            and labels == [list(merged) for merged in self.classes.values()]
            and recipe == self.recipe
        )


def save_study(study: Study, cohort: Cohort) -> bytes:
    """The content of study.panelplan. `cohort` is what the study's dataset was prepared from."""
    _labels_by_class(cohort, study.dataset)
    return pack(
        {
            "cohort": store_cohort(cohort),
            "dataset": data.store_dataset(study.dataset),
            "method": settings.store_method(study.method),
            "goal": settings.store_goal(study.goal),
            "chosen_design": study.chosen and settings.store_design(study.chosen),
            "measured": results.store_measured(study.evaluation),
            "forecast": study.forecast and store_forecast(study.forecast),
            "panel": study.panel and results.store_panel(study.panel),
        }
    )


def open_study(content: bytes) -> SavedStudy:
    """The cohort and the study as they were saved. Nothing is prepared or measured again."""
    try:
        document, arrays, version = unpack(content)
        return _restore(Section(upgraded(document, version), arrays))
    except InputError:
        raise
    except (ValueError, *_UNREADABLE) as error:
        raise Damage("it is cut short, or a part is missing or unreadable") from error


def read_study(path: Path) -> SavedStudy | None:
    """The study in that file, or None for any other kind of input."""
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            if not is_study(file.read(HEAD_LENGTH), path.name):
                return None
        return open_study(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the file.") from error


def _restore(stored: Section) -> SavedStudy:
    cohort = restore_cohort(stored["cohort"])
    dataset = data.restore_dataset(stored["dataset"], cohort)
    _labels_by_class(cohort, dataset)
    method, goal = settings.restore_method(stored["method"]), settings.restore_goal(stored["goal"])
    measured = results.restore_measured(stored["measured"], dataset.digest, method)
    forecast = restore_forecast(stored["forecast"], goal) if stored.has("forecast") else None
    study = Study(dataset, method, goal, measured, forecast)
    if stored.has("chosen_design"):
        study = replace(study, chosen=settings.restore_design(stored["chosen_design"]))
    if stored.has("panel"):
        panel = results.restore_panel(stored["panel"])
        # The panel may be in a lab by now, so it stays even if another would be recommended today.
        chosen = study.chosen if study.design == panel.design else panel.design
        study = replace(study, chosen=chosen, saved_panel=panel)
    return SavedStudy(cohort, study)


def _labels_by_class(cohort: Cohort, dataset: Dataset) -> dict[str, tuple[str, ...]]:
    """Refuses a cohort that the dataset cannot have come from."""
    labels = cohort.labels.reindex(dataset.samples)
    classes = {name: set(labels[dataset.y == code]) for code, name in enumerate(dataset.classes)}
    absent = labels.isna().any() or not set(dataset.genes) <= set(cohort.values.columns)
    if absent or sum(map(len, classes.values())) != labels.nunique():
        raise InputError("The study's results are for other data than its cohort. Plan it again.")
    return {name: tuple(sorted(merged)) for name, merged in classes.items()}
