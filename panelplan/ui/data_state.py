"""What the Data page holds. A change makes a new record, and each record is computed once."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from panelplan.cohort import Cohort, Decision
from panelplan.columns import with_columns
from panelplan.dataset import (
    Dataset,
    case_and_control,
    coded_columns,
    control_first,
    label_counts,
    prepare,
    without_samples,
)
from panelplan.dataset.example import FULL_SIZE, load_example, load_example_pilot
from panelplan.dataset.quality import QualityReport, check_quality
from panelplan.errors import AmbiguousInput, InputError
from panelplan.preprocessing import Recipe
from panelplan.readers import Upload, read_cohort
from panelplan.settings import Goal
from panelplan.storage import SavedStudy, open_study
from panelplan.study import Study
from panelplan.ui.state import workspace
from panelplan.wording import listed

_LAYOUT_OPTIONS = ("orientation", "worksheet", "platform", "gene_column")


@dataclass(frozen=True, eq=False)
class Reading:
    """Files, and the planner's answers on how to read them. No files means the example."""

    files: tuple[Upload, ...] = ()
    sheet: Upload | None = None
    annotation: Upload | None = None
    answers: Mapping[str, Decision] = field(default_factory=dict)
    use: tuple[str, ...] = ()  # rows and columns that the reader would set aside
    set_aside: tuple[str, ...] = ()
    pilot_only: bool = False  # of the example
    is_study: bool = False  # whether the one file is a saved study

    @property
    def name(self) -> str:
        uploads = (*self.files, self.sheet, self.annotation)
        example = "the leukaemia example" + ("'s first patients" if self.pilot_only else "")
        return listed(upload.name for upload in uploads if upload) or example

    @property
    def takes_more_files(self) -> bool:
        """The example and a saved study come with their sheet and symbols."""
        return bool(self.files) and not self.is_study

    @property
    def saved(self) -> SavedStudy | None:
        return self._content if isinstance(self._content, SavedStudy) else None

    @property
    def outcome(self) -> Cohort | InputError:
        return self._content.cohort if isinstance(self._content, SavedStudy) else self._content

    @cached_property
    def _content(self) -> Cohort | SavedStudy | InputError:
        if not self.files:
            return load_example_pilot() if self.pilot_only else load_example()
        options = {option: answer.value for option, answer in self.answers.items()}
        try:
            if self.is_study:
                return open_study(self.files[0].data)
            return read_cohort(
                *self.files,
                samples=self.sheet,
                annotation=self.annotation,
                use=self.use,
                set_aside=self.set_aside,
                **options,
            )
        except InputError as error:
            return error.with_traceback(None)  # its frames would keep the tables alive

    @property
    def decisions(self) -> list[Decision]:
        """What can be changed. Answers stay, so that one which led to a refusal can be undone."""
        if self.saved:
            return []  # the files that it was read from are not in it
        made = self.outcome.decisions if isinstance(self.outcome, Cohort) else ()
        every = {**self.answers, **{decision.option: decision for decision in made}}
        if isinstance(self.outcome, AmbiguousInput):
            every.pop(self.outcome.option, None)
        return list(every.values())


@dataclass(frozen=True, eq=False)
class Ready:
    cohort: Cohort
    dataset: Dataset
    report: QualityReport


@dataclass(frozen=True, eq=False)
class Setup:
    """A reading and what was chosen for it. None leaves a choice to its default."""

    reading: Reading
    label: str | None = None
    patient: str | None = None  # "" for none
    groups: tuple[tuple[str, ...], tuple[str, ...]] | None = None  # the cases' labels, controls'
    recipe: Recipe = field(default_factory=Recipe)
    leave_out: tuple[str, ...] = ()

    @classmethod
    def of_study(cls, file: Upload) -> "Setup":
        """With the choices that the study was saved with."""
        reading = Reading((file,), is_study=True)
        if reading.saved is None:
            return cls(reading)
        controls, cases = reading.saved.classes.values()
        return cls(reading, groups=(cases, controls), recipe=reading.saved.recipe)

    @cached_property
    def cohort(self) -> Cohort:
        """As read, with the chosen columns. A choice that the reading no longer offers lapses."""
        cohort = self.reading.outcome
        assert isinstance(cohort, Cohort)
        label = self.label if self.label in cohort.samples else None
        patient = self.patient if self.patient == "" or self.patient in cohort.samples else None
        return with_columns(cohort, label, patient)

    @property
    def left_out(self) -> list[str]:
        return [sample for sample in self.leave_out if sample in self.cohort.values.index]

    @cached_property
    def label_columns(self) -> list[str]:
        coded = [] if self.reading.saved else coded_columns(self.cohort)
        return list(dict.fromkeys([*self.cohort.samples.columns, *coded]))

    @cached_property
    def counts(self) -> dict[str, int]:
        return label_counts(self.cohort) if self.cohort.label else {}

    @property
    def cases_and_controls(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        if self.groups and {*self.groups[0], *self.groups[1]} <= set(self.counts):
            return self.groups
        if len(self.counts) == 2:
            control, case = control_first(self.counts)
            return (case,), (control,)
        return (), ()

    @cached_property
    def outcome(self) -> Ready | InputError | None:
        """None while the planner has still to name the label or the classes."""
        cases, controls = self.cases_and_controls
        chosen = bool(cases and controls)
        if self.cohort.label is None or (len(self.counts) >= 2 and not chosen):
            return None
        try:
            cohort = without_samples(self.cohort, self.left_out)
            classes = case_and_control(cases, controls) if chosen else None
            saved = self.reading.saved
            if saved and saved.is_prepared_as(cohort, classes, self.recipe):
                dataset = saved.study.dataset
            else:
                dataset = prepare(cohort, classes=classes, recipe=self.recipe)
        except InputError as error:
            return error.with_traceback(None)
        return Ready(cohort, dataset, check_quality(dataset))


@dataclass
class DataPage:
    draft: Setup | None = None  # on the page
    in_use: Setup | None = None  # the last draft that worked, which the other pages analyse
    upload_round: int = 0  # part of the uploaders' keys, so that raising it empties them

    def choose(self, **changes: Any) -> None:
        assert self.draft is not None
        self.draft = replace(self.draft, **changes)

    def answer(self, decision: Decision, value: str) -> None:
        """Read again. Preprocessing and samples were chosen for the old reading, and lapse."""
        assert self.draft is not None
        reading = self.draft.reading
        answers = {**reading.answers, decision.option: replace(decision, value=value)}
        reading = replace(reading, answers=answers)
        if decision.option in _LAYOUT_OPTIONS and decision.value:  # other rows and columns come
            reading = replace(reading, use=(), set_aside=())
        self.choose(reading=reading, recipe=Recipe(), leave_out=())

    def overrule(self, option: str, names: list[str]) -> None:
        """Read again with other names to `use` or to `set_aside`. A name is in one at most."""
        assert self.draft is not None
        reading = self.draft.reading
        lists: dict[str, Any] = {
            each: tuple(name for name in getattr(reading, each) if name not in names)
            for each in ("use", "set_aside")
        }
        lists[option] = tuple(names)
        self.choose(reading=replace(reading, **lists))

    def choose_label(self, label: str) -> None:
        assert self.draft is not None
        if label not in self.draft.cohort.samples:  # the reader must take it out of the genes
            self.answer(Decision("label", "Group column", label, ()), label)
        self.choose(label=label, groups=None)

    def switch_to(self, setup: Setup | None) -> None:
        self.draft = setup
        self.upload_round += 1

    def put_in_use(self, ready: Ready) -> None:
        assert self.draft is not None
        space, reading = workspace(), self.draft.reading
        just_opened = self.in_use is None or self.in_use.reading is not reading
        other_data = space.dataset is None or space.dataset.digest != ready.dataset.digest
        self.in_use = self.draft
        space.use(ready.cohort, ready.dataset, FULL_SIZE if reading.pilot_only else None)
        study = reading.saved.study if reading.saved else None
        if study and ready.dataset is study.dataset and (just_opened or other_data):
            # Back from other groups, the prices and the target entered since opening are kept.
            goal = study.goal if just_opened else space.goal
            _resume(study, replace(goal, study_size=study.goal.study_size))


def _resume(study: Study, goal: Goal) -> None:
    """Give every page the saved settings and results."""
    space = workspace()
    space.retire_jobs()
    space.method, space.goal, space.design = study.method, goal, study.chosen
    space.results.update(study.cache_entries())
    space.choices |= {"measured": study.dataset.digest}


def data_page() -> DataPage:
    return workspace().choices.setdefault("data", DataPage())
