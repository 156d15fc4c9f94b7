"""Saving and opening. Opening reads, prepares, measures and trains nothing again."""

import zipfile
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from panelplan.classification import FinalModel
from panelplan.cohort import Cohort, Upload
from panelplan.dataset import Dataset
from panelplan.errors import InputError
from panelplan.loading import Cache, final_model_key, load, prepared_today, reading_key, reading_of
from panelplan.readers.formats.sequencing import is_side_file
from panelplan.readers.names import sample_of_file
from panelplan.settings import DataChoices, HeldCohort, Pilot, Plan
from panelplan.storage.archive import Damage, pack, unpack
from panelplan.storage.contents import Contents, from_document, to_document
from panelplan.storage.migrations import up_to_date
from panelplan.study import Study
from panelplan.study.assumed import AssumedStudy

# What zipfile, json, NumPy, pandas and pydantic raise on content that is not what it should be.
_UNREADABLE = (
    zipfile.BadZipFile,
    AttributeError,
    EOFError,
    LookupError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)
_OTHER_DATA = "The study's results are for other data than its cohort. Plan it again."


@dataclass(frozen=True, eq=False)
class SavedPlan:
    """An opened file.

    Attributes
    ----------
    plan : Plan
    study : Study, AssumedStudy or None
        None if the plan was saved before its trade-off was measured.
    cached : dict
        The stored cohort, dataset and results, under the keys that `load`, `plan_study` and
        `final_model` look for in their cache.
    """

    plan: Plan
    study: Study | AssumedStudy | None
    cached: dict[Hashable, Any]

    def require_study(self) -> Study:
        """The study of a pilot."""
        if self.plan.assumptions:
            raise InputError(
                "This plan is from assumptions, so it has no genes and no patients. Plan from a "
                "pilot, and give that study."
            )
        if not isinstance(self.study, Study):
            raise InputError(
                "This plan was saved before its trade-off was found, so it holds no results. "
                "Find the trade-off and save it again."
            )
        return self.study

    def prepared_again(self) -> dict[Hashable, Any]:
        """`cached` for a new run, which must pass today's checks whatever release saved it."""
        return {
            key: prepared_today(value, self.plan) if isinstance(value, Dataset) else value
            for key, value in self.cached.items()
        }


class SavedStudy(NamedTuple):
    cohort: Cohort | None  # None for a plan from assumptions
    study: Study | AssumedStudy


def save_plan(
    plan: Plan, study: Study | AssumedStudy | None = None, cache: Cache | None = None
) -> bytes:
    """The content of study.panelplan, at any stage of the work.

    Parameters
    ----------
    plan : Plan
    study : Study or AssumedStudy, optional
        The plan's results.
    cache : mutable mapping, optional
        The one that the plan was loaded with. A final model in it is saved too.
    """
    cache = {} if cache is None else cache
    loaded = load(plan, cache)
    contents = Contents(plan)
    if loaded.dataset:
        plan = replace(plan, pilot=loaded.reading.files, data=loaded.data)  # type: ignore[arg-type]
        contents = Contents(plan, loaded.cohort, loaded.dataset)
    if isinstance(study, AssumedStudy):
        if (study.assumptions, study.method) != (plan.assumptions, plan.method):
            raise InputError("The study's results are for other assumptions. Plan it again.")
        contents = replace(contents, simulations=study.simulations)
    elif study:
        if not (loaded.dataset and loaded.dataset.digest == study.dataset.digest):
            raise InputError(_OTHER_DATA)
        key = final_model_key(plan, study)
        final = cache[key] if key in cache and isinstance(cache[key], FinalModel) else None
        results = ("evaluation", "forecast", "panel", "sizing", "paper_tradeoff")
        contents = replace(
            contents, **{name: getattr(study, name) for name in results}, final_model=final
        )
    plan = replace(plan, pilot=_without_folders(plan.pilot))
    return pack(to_document(replace(contents, plan=plan)))


def open_plan(content: bytes) -> SavedPlan:
    """The plan and its results as they were saved, in any format version up to today's."""
    try:
        stored, members, version = unpack(content)
    except InputError:
        raise
    except _UNREADABLE as error:
        raise Damage("it is cut short, or a part is missing or unreadable") from error
    try:
        return _opened(from_document(up_to_date(stored, members, version)))
    except Damage:
        raise
    except _UNREADABLE as error:
        raise Damage("a part is missing or unreadable, or does not fit the rest") from error


def save_study(study: Study | AssumedStudy, cohort: Cohort | None = None) -> bytes:
    """The content of study.panelplan, for a study that was planned in Python.

    Parameters
    ----------
    study : Study or AssumedStudy
    cohort : Cohort, optional
        What the study's dataset was prepared from.
    """
    plan = Plan(
        method=study.method, goal=study.goal, design=study.chosen, validation=study.validation
    )
    if isinstance(study, AssumedStudy):
        return save_plan(replace(plan, assumptions=study.assumptions), study)
    dataset = replace(study.dataset, cohort=cohort or study.dataset.cohort)
    labels = dataset.cohort.labels.reindex(dataset.samples)
    if labels.isna().any() or not set(dataset.genes) <= set(dataset.cohort.values.columns):
        raise InputError(_OTHER_DATA)
    controls, cases = dataset.labels_by_class.values()
    if {*cases} & {*controls}:
        raise InputError(_OTHER_DATA)
    plan = replace(
        plan,
        pilot=Pilot(held=HeldCohort(dataset.cohort)),
        data=DataChoices(cases, controls, recipe=dataset.preprocessor.recipe),
        beside_paper=study.paper_tradeoff is not None,
    )
    return save_plan(plan, study, _cache_of(plan, dataset.cohort, dataset))


def open_study(content: bytes) -> SavedStudy:
    """The cohort and the study in the content of a study.panelplan."""
    saved = open_plan(content)
    if isinstance(saved.study, AssumedStudy):
        return SavedStudy(None, saved.study)
    study = saved.require_study()
    return SavedStudy(study.dataset.cohort, study)


def _without_folders(pilot: Pilot) -> Pilot:
    """A path may hold its owner's name. Only a folder that tells expression files apart stays."""

    def bare(file: Upload) -> Upload:
        return replace(file, name=PurePosixPath(file.name).name)

    names = Counter(bare(file).name for file in pilot.expression)

    def shortened(file: Upload) -> Upload:
        path = PurePosixPath(*PurePosixPath(file.name).parts[-2:])
        is_needed = (
            names[path.name] > 1
            or sample_of_file(path) != sample_of_file(path.name)
            or is_side_file(path, set()) != is_side_file(PurePosixPath(path.name), set())
        )
        return replace(file, name=str(path)) if is_needed and names.total() > 1 else bare(file)

    return replace(
        pilot,
        expression=tuple(map(shortened, pilot.expression)),
        sheet=pilot.sheet and bare(pilot.sheet),
        annotation=pilot.annotation and bare(pilot.annotation),
    )


def _opened(contents: Contents) -> SavedPlan:
    plan, dataset, panel = contents.plan, contents.dataset, contents.panel
    cached = _cache_of(plan, contents.cohort, dataset) if dataset else {}
    if plan.assumptions and (results := contents.simulations):
        settings = plan.assumptions, plan.method, plan.goal
        assumed = AssumedStudy(*settings, results, plan.design, plan.validation)
        assumed.designs  # noqa: B018 (simulations of the wrong shape fail here, as damage)
        return SavedPlan(plan, assumed, cached | assumed.cache_entries())
    if not (dataset and contents.evaluation):
        return SavedPlan(plan, None, cached)
    study = Study(
        dataset,
        plan.method,
        plan.goal,
        contents.evaluation,
        contents.forecast,
        plan.design,
        panel,
        plan.validation,
        saved_sizing=contents.sizing,
        paper_tradeoff=contents.paper_tradeoff,
    )
    if panel and study.design != panel.design:
        # The panel may be in a lab by now, so it stays even if another would be recommended today.
        plan, study = replace(plan, design=panel.design), replace(study, chosen=panel.design)
    if contents.final_model:
        cached[final_model_key(plan, study)] = contents.final_model
    return SavedPlan(plan, study, cached | study.cache_entries())


def _cache_of(plan: Plan, cohort: Cohort | None, dataset: Dataset) -> dict[Hashable, Any]:
    cache = {reading_key(plan.pilot): reading_of(plan.pilot, cohort)} if cohort else {}
    key = load(plan, cache).dataset_key()
    return cache | {key: dataset}
