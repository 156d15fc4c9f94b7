"""From a Plan to its Cohort and Dataset, and from one Plan to the next.

A choice that the files do not offer is passed over, and stays in the Plan until `revise` has a
Dataset without it. So a wrong file followed by the right one loses nothing.
"""

from collections.abc import Callable, Collection, Hashable, Iterator, MutableMapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, TypeVar

from panelplan.classification import FinalModel, read_like, train_final
from panelplan.cohort import Cohort, Decision
from panelplan.dataset import (
    Classes,
    Dataset,
    case_and_control,
    coded_columns,
    control_first,
    label_counts,
    prepare,
    without_samples,
)
from panelplan.dataset.classes import column_of
from panelplan.dataset.example import EXAMPLE_CLASSES, FULL_SIZE, load_example, load_example_pilot
from panelplan.errors import AmbiguousInput, InputError
from panelplan.preprocessing import Preprocessor, complete_recipe
from panelplan.readers import parts, read_cohort
from panelplan.readers.roles import choose_patient
from panelplan.settings import (
    ClassifierSettings,
    DataChoices,
    Files,
    GeneRules,
    Goal,
    Phase2,
    Pilot,
    Plan,
    ReadingAnswers,
    Recipe,
)
from panelplan.study import Study
from panelplan.study.candidates import find_candidates
from panelplan.wording import listed

T = TypeVar("T")
Cache = MutableMapping[Hashable, Any]
Labels = tuple[str, ...]

# Answers that any table can take. The others name something in the files.
_GENERAL_ANSWERS = ("orientation", "decimal", "strand", "scale")
_ANSWER_NAMES = {"label": "group column", "patient": "patient column", "decimal": "decimal mark"}


@dataclass(frozen=True, eq=False)
class Reading:
    """What came of some files: a cohort, a question or refusal, or nothing if there are none."""

    files: Files  # with only the answers that apply
    cohort: Cohort | None = None
    error: InputError | None = None
    decisions: tuple[Decision, ...] = ()  # after a refusal, the answers that may have led to it
    lapsed: tuple[str, ...] = ()  # a sentence for each answer that was passed over


def read_files(files: Files, cache: Cache, like: Preprocessor | None = None) -> Reading:
    """Read `files`, or new samples `like` the training data, with the answers that apply."""
    read = partial(_read, cache=cache, like=like)
    whole = read(files)
    general = {k: v for k, v in files.answers.given.items() if k in _GENERAL_ANSWERS}
    bare = replace(files, answers=ReadingAnswers(**general), use=(), set_aside=())
    if not _is_refused(whole) or _is_refused(read(bare)):
        return whole

    reading, lapsed = read(bare), []
    for option, value in files.answers.given.items():
        answers = replace(reading.files.answers, **{option: value})
        if _is_refused(tried := read(replace(reading.files, answers=answers))):
            lapsed.append(f"These files have no usable {_answer_name(option)} {value!r}.")
        else:
            reading = tried
    if cohort := reading.cohort:
        names = {*cohort.values.index, *cohort.values.columns}
        usable = names.union(*(each.names for each in cohort.set_aside if each.could_be))
        use = _among(files.use, usable, "used", lapsed)
        aside = _among(files.set_aside, names - {*use}, "set aside", lapsed)
        reading = read(replace(reading.files, use=use, set_aside=aside))
    return replace(reading, lapsed=tuple(lapsed))


def reading_key(files: Files, like: Preprocessor | None = None) -> Hashable:
    return "reading", files, like


def _read(files: Files, cache: Cache, like: Preprocessor | None = None) -> Reading:
    def read() -> Reading:
        outcome = _attempt(partial(_cohort_of, files, like))
        if not isinstance(outcome, InputError):
            return reading_of(files, outcome)
        asked = outcome.option if isinstance(outcome, AmbiguousInput) else None
        answered = (option for option in files.answers.given if option != asked)
        return Reading(
            files, None, outcome, tuple(_answered(files, o, cache, like) for o in answered)
        )

    return _remembered(cache, reading_key(files, like), read)


def reading_of(files: Files, cohort: Cohort | None) -> Reading:
    return Reading(files, cohort, decisions=cohort.decisions if cohort and files.expression else ())


def _answered(files: Files, option: str, cache: Cache, like: Preprocessor | None) -> Decision:
    """An answer, with the choices that it was picked from if the files were read without it."""
    unanswered = replace(files, answers=replace(files.answers, **{option: None}))
    earlier = cache.get(reading_key(unanswered, like), Reading(files))
    choices = {each.option: each.choices for each in earlier.decisions}
    if isinstance(earlier.error, AmbiguousInput):
        choices[earlier.error.option] = earlier.error.choices
    value, title = files.answers.given[option], _answer_name(option).capitalize()
    return Decision(option, title, value, choices.get(option, (value,)))


def read_exactly(files: Files, like: Preprocessor | None = None) -> Cohort:
    """The cohort in `files`, with every answer. Raises InputError."""
    read: Callable[..., Cohort] = read_cohort if like is None else partial(read_like, like)
    rows = {"use": files.use or None, "set_aside": files.set_aside or None}
    beside = {"samples": files.sheet, "annotation": files.annotation}
    return read(*files.expression, **beside, **rows, **files.answers.given)


def _cohort_of(files: Files, like: Preprocessor | None) -> Cohort | None:
    if files.expression:
        return read_exactly(files, like)
    if not isinstance(files, Pilot) or files.takes_more_files:
        return None
    return cohort_without_files(files)


def cohort_without_files(files: Pilot) -> Cohort:
    """The held cohort or the example, with the chosen label and patient columns."""
    if files.held:
        cohort = files.held.cohort
    else:
        cohort = load_example_pilot() if files.example == "pilot" else load_example()
    label, patient = files.answers.label, files.answers.patient
    for role, name in (("label", label), ("patient", patient)):
        if name:
            column_of(cohort, name, role)
    patient = cohort.patient if patient is None else patient
    return replace(cohort, label=label or cohort.label, patient=patient)


@dataclass(frozen=True, eq=False)
class Loaded:
    """A plan's data at every stage. The members after `cohort` need the files to have been read."""

    reading: Reading
    data: DataChoices  # those that apply
    cache: Cache
    lapsed: tuple[str, ...] = ()

    @property
    def error(self) -> InputError | None:
        """Why there is no dataset, unless files or classes are still to be chosen."""
        return self._outcome if isinstance(self._outcome, InputError) else None

    @property
    def dataset(self) -> Dataset | None:
        """The cases and the controls, ready for analysis."""
        return self._outcome if isinstance(self._outcome, Dataset) else None

    @property
    def cohort(self) -> Cohort | None:
        return self.reading.cohort

    @cached_property
    def included(self) -> Cohort:
        """The cohort without the samples that were left out."""
        assert self.cohort is not None
        return without_samples(self.cohort, self.data.left_out)

    @cached_property
    def label_columns(self) -> list[str]:
        assert self.cohort is not None
        coded = coded_columns(self.cohort) if self.reading.files.expression else []
        return list(dict.fromkeys([*self.cohort.samples.columns, *coded]))

    @property
    def suggested_patient(self) -> str | None:
        """The patient column that the reader takes when none is named."""
        assert self.cohort is not None
        unasked = parts.Reading({"patient": None})
        return choose_patient(self.cohort.samples, self.cohort.label, unasked)

    @cached_property
    def counts(self) -> dict[str, int]:
        return _counts(self.cohort)

    @property
    def is_guess(self) -> bool:
        return len(self.counts) == 2 and not (self.data.cases or self.data.controls)

    @property
    def cases(self) -> Labels:
        return (control_first(self.counts)[1],) if self.is_guess else self.data.cases

    @property
    def controls(self) -> Labels:
        return (control_first(self.counts)[0],) if self.is_guess else self.data.controls

    @property
    def classes(self) -> Classes | None:
        """As `prepare` takes them."""
        cases, controls = self.data.cases, self.data.controls
        return case_and_control(cases, controls) if cases and controls else None

    def prepare(self, labels: Sequence[str] | None = None) -> Dataset:
        """A class for each of `labels`, or else the chosen classes, or else every label.

        Raises InputError.
        """

        def prepared() -> Dataset:
            if question := self.included.lone_sample_question:
                raise InputError(question)
            classes = self.classes if labels is None else {label: (label,) for label in labels}
            return prepare(self.included, classes=classes, recipe=self.data.recipe)

        return _remembered_or_refused(self.cache, self.dataset_key(labels), prepared)

    def dataset_key(self, labels: Sequence[str] | None = None) -> Hashable:
        return "dataset", self.reading.files, self.data, None if labels is None else tuple(labels)

    @cached_property
    def _outcome(self) -> Dataset | InputError | None:
        if self.cohort is None:
            return self.reading.error
        is_open = len(self.counts) >= 2 and not (self.cases and self.controls)
        if (self.cohort.label is None or is_open) and not self.cohort.lone_sample_question:
            return None
        return _attempt(self.prepare)


def load(plan: Plan, cache: Cache, *, strict: bool = False) -> Loaded:
    """The plan's data, as far as its files and choices go.

    Parameters
    ----------
    plan : Plan
    cache : mutable mapping
        Holds each reading and dataset, or its refusal, so that none is computed twice.
    strict : bool
        Whether a choice that the files do not offer is an error, as it is on the command line.
    """
    if strict:
        return Loaded(_read(plan.pilot, cache), plan.data, cache)
    reading = read_files(plan.pilot, cache)
    if (cohort := reading.cohort) is None:
        return Loaded(reading, plan.data, cache)
    lapsed = list(reading.lapsed)
    data = DataChoices(
        *_classes_among(plan.data.cases, plan.data.controls, _counts(cohort), lapsed),
        _among(plan.data.left_out, cohort.values.index, "left out", lapsed),
        _recipe_for(cohort, plan.data.recipe, lapsed),
    )
    return Loaded(reading, data, cache, tuple(lapsed))


def _classes_among(
    cases: Labels, controls: Labels, labels: Collection[str], lapsed: list[str]
) -> tuple[Labels, Labels]:
    known = (
        _among(cases, labels, "among the cases", lapsed),
        _among(controls, labels, "among the controls", lapsed),
    )
    if known != (cases, controls) and len(labels) == 2 and any(known):  # a label was respelled
        other = tuple(label for label in labels if label not in known[0] + known[1])
        return known[0] or other, known[1] or other
    return known


def _recipe_for(cohort: Cohort, recipe: Recipe, lapsed: list[str]) -> Recipe:
    def fits(**step: Any) -> bool:
        tried = Recipe(normalisation="none", **step)
        return not isinstance(_attempt(partial(complete_recipe, cohort, tried)), InputError)

    if recipe.batch and recipe.batch not in cohort.samples:
        lapsed.append(f"There is no column {recipe.batch!r} now, so batches are not adjusted for.")
        recipe = replace(recipe, batch=None)
    if recipe.transform and not fits(transform=recipe.transform):
        lapsed.append(f"These values are on a log scale, so {recipe.transform} is not applied.")
        recipe = replace(recipe, transform=None)
    found = [name for name in recipe.references if fits(references=(name,))]
    return replace(recipe, references=_among(recipe.references, found, "normalised by", lapsed))


def revise(old: Plan, new: Plan, cache: Cache) -> tuple[Plan, tuple[str, ...]]:
    """`new` with all that still applies, and a sentence for each choice that lapsed."""
    notices: list[str] = []
    new = _for_other_files(old, new, cache, notices)
    new = _with_phase2_labels(old, new, cache, notices)
    loaded = load(new, cache)
    if (dataset := loaded.dataset) is None:
        return new, tuple(notices)
    notices += loaded.lapsed
    changes: dict[str, Any] = {"pilot": loaded.reading.files, "data": loaded.data}
    if new.pilot.expression:
        changes |= {"pilot.example": None, "pilot.held": None}
        if new.pilot.example == "pilot" and new.goal.study_size == FULL_SIZE:
            notices.append(f"The study size of {FULL_SIZE} was the example's, and was cleared.")
            changes["goal.study_size"] = None
    if (new.pilot, new.data, new.method.genes) != (old.pilot, old.data, old.method.genes):
        changes["method.genes"] = _rules_for(dataset, new.method.genes, notices)
    changes |= _classifier_for(new, loaded.counts, dataset, notices)
    return new.edit(changes), tuple(notices)


def _for_other_files(old: Plan, new: Plan, cache: Cache, notices: list[str]) -> Plan:
    """What was said of one cohort's values would silently misread another's."""
    before, now = old.pilot, new.pilot
    if not now.expression or {*now.expression} & {*before.expression}:
        return new
    said = dict(each for each in _said_of_the_values(new) if each in _said_of_the_values(old))
    if not said:
        return new
    unsaid = new.edit({path: False if path.endswith("biological") else None for path in said})
    cohort, earlier = (read_files(files, cache).cohort for files in (now, before))
    if cohort is None and _is_refused(read_files(unsaid.pilot, cache)):
        return new
    if cohort and earlier is None:
        notices.append(f"Check that this still holds for the new files: {listed(said.values())}.")
    elif not (cohort and earlier and cohort.values.index.isin(earlier.values.index).any()):
        notices.append(f"These are other samples, so this was reset: {listed(said.values())}.")
        return unsaid
    return new


def _said_of_the_values(plan: Plan) -> Iterator[tuple[str, str]]:
    for option, value in plan.pilot.answers.given.items():
        if option in _GENERAL_ANSWERS or (option, value) == ("patient", ""):
            yield f"pilot.answers.{option}", f"the {_answer_name(option)} ({value or 'none'})"
    if plan.data.recipe.biological:
        yield "data.recipe.biological", "that the groups' overall difference is biological"


def _with_phase2_labels(old: Plan, new: Plan, cache: Cache, notices: list[str]) -> Plan:
    phase2 = new.phase2
    if phase2.files == old.phase2.files:
        return new
    reading = read_files(phase2.files, cache)
    if reading.cohort is None or len(counts := _counts(reading.cohort)) < 2:
        return new
    notices += reading.lapsed
    cases, controls = _classes_among(phase2.cases, phase2.controls, counts, notices)
    left_out = _among(phase2.left_out, reading.cohort.values.index, "left out", notices)
    return replace(new, phase2=Phase2(reading.files, cases, controls, phase2.design, left_out))


def _rules_for(dataset: Dataset, rules: GeneRules, lapsed: list[str]) -> GeneRules:
    def is_known(*names: str) -> bool:
        found = _attempt(partial(find_candidates, dataset, GeneRules(forced=names)))
        return not isinstance(found, InputError)

    names = (*rules.forced, *rules.excluded)
    if not names or is_known(*names):
        return rules
    known = [name for name in names if is_known(name)]
    forced = _among(rules.forced, known, "forced in", lapsed)
    return replace(
        rules, forced=forced, excluded=_among(rules.excluded, known, "ruled out", lapsed)
    )


def _classifier_for(
    plan: Plan, counts: Collection[str], dataset: Dataset, lapsed: list[str]
) -> dict[str, Any]:
    labels, changes = plan.classifier.labels, {}
    if labels:
        labels = _among(labels, counts, "told apart by the Classifier", lapsed) or None
        changes["classifier.labels"] = labels
    for name, role in (("matched_control", "matched control"), ("group_on", "class for abundance")):
        chosen = getattr(plan.classifier.settings, name)
        if chosen and chosen not in (*counts, *dataset.classes):
            lapsed.append(f"{chosen} is no class now, so it is no longer the Classifier's {role}.")
            changes[f"classifier.settings.{name}"] = None
    return changes


def with_example(plan: Plan, pilot_only: bool = False) -> Plan:
    """`plan` on the example, or on its first patients with the whole example as the study."""
    controls, cases = EXAMPLE_CLASSES.values()
    pilot = Pilot(example="pilot" if pilot_only else "cohort")
    size = FULL_SIZE if pilot_only else None
    changes = {"goal.study_size": size} if pilot_only or plan.pilot.example == "pilot" else {}
    return plan.edit({"pilot": pilot, "data": DataChoices(cases, controls), **changes})


def classifier_settings(
    plan: Plan, dataset: Dataset, panel_genes: int | None
) -> ClassifierSettings:
    """The Classifier page's settings that apply to `dataset`, on a panel of that size or none."""
    settings, method = plan.classifier.settings, plan.method
    can_match = dataset.groups is not None and len(dataset.classes) > 2
    control = settings.matched_control
    control = control if can_match and control in dataset.classes else None
    classes = [name for name in dataset.classes if name != control]
    settings = replace(
        settings,
        matched_control=control,
        group_on=settings.group_on if settings.group_on in classes else None,
        prevalence=settings.prevalence if len(classes) == 2 else None,
        seed=method.seed,
    )
    if panel_genes is None:
        return settings
    return replace(settings, n_genes=panel_genes, statistic=method.statistic, rules=method.genes)


def final_model(plan: Plan, study: Study, cache: Cache) -> FinalModel:
    """The model trained on the plan's Phase-2 data. Raises InputError."""
    phase2 = plan.phase2

    def trained() -> FinalModel:
        reading = read_files(phase2.files, cache)
        if reading.cohort is None:
            raise reading.error or InputError("No measurements of the panel were given. Add them.")
        cohort = without_samples(reading.cohort, phase2.left_out)
        is_mapped = phase2.cases and phase2.controls
        classes = case_and_control(phase2.cases, phase2.controls) if is_mapped else None
        planned = replace(study, chosen=phase2.design) if phase2.design else study
        return train_final(planned, cohort, classes)

    return _remembered_or_refused(cache, final_model_key(plan, study), trained)


def final_model_key(plan: Plan, study: Study) -> Hashable:
    unpriced = replace(study.goal, prices=Goal.prices, budget=None, quoted=())
    design = plan.phase2.design or study.design
    return "final model", study.dataset.digest, study.method, unpriced, design, plan.phase2


def _among(names: Labels, known: Any, role: str, lapsed: list[str]) -> Labels:
    if gone := [name for name in names if name not in known]:
        lapsed.append(f"Not in the data, and so no longer {role}: {', '.join(gone)}.")
    return tuple(name for name in names if name in known)


def _counts(cohort: Cohort | None) -> dict[str, int]:
    return label_counts(cohort) if cohort and cohort.label else {}


def _answer_name(option: str) -> str:
    return _ANSWER_NAMES.get(option, option.replace("_", " "))


def _is_refused(reading: Reading) -> bool:
    return reading.error is not None and not isinstance(reading.error, AmbiguousInput)


def _attempt(work: Callable[[], T]) -> T | InputError:
    try:
        return work()
    except InputError as error:
        return error.with_traceback(None)  # its frames would keep the tables alive


def _remembered(cache: Cache, key: Hashable, work: Callable[[], T]) -> T:
    if key not in cache:
        cache[key] = work()
    return cache[key]


def _remembered_or_refused(cache: Cache, key: Hashable, work: Callable[[], T]) -> T:
    outcome = _remembered(cache, key, partial(_attempt, work))
    if isinstance(outcome, InputError):
        raise outcome
    return outcome
