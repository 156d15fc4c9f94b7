"""From Files to a Cohort, a question or a refusal."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from panelplan.cohort import Cohort, Decision
from panelplan.dataset.classes import column_of
from panelplan.dataset.example import load_example, load_example_pilot
from panelplan.errors import AmbiguousInput, InputError
from panelplan.loading.cache import Cache, attempt, remembered
from panelplan.preprocessing import Preprocessor
from panelplan.readers import read_cohort
from panelplan.settings import (
    Files,
    Pilot,
    ReadingAnswers,
)

SUFFIX = ".panelplan"
MANIFEST = "panelplan-study.json"  # a saved study's first member
_FIRST_NAME_AT = 30  # in every zip, the place of the first member's name

Labels = tuple[str, ...]

# Answers that any table can take. The others name something in the files.
GENERAL_ANSWERS = ("orientation", "decimal", "strand", "scale")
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
    read = partial(read_as_answered, cache=cache, like=like)
    whole = read(files)
    general = {k: v for k, v in files.answers.given.items() if k in GENERAL_ANSWERS}
    bare = replace(files, answers=ReadingAnswers(**general), use=(), set_aside=())
    if not is_refused(whole) or is_refused(read(bare)):
        return whole

    reading, lapsed = read(bare), []
    for option, value in files.answers.given.items():
        answers = replace(reading.files.answers, **{option: value})
        if is_refused(tried := read(replace(reading.files, answers=answers))):
            lapsed.append(f"These files have no usable {answer_name(option)} {value!r}.")
        else:
            reading = tried
    if cohort := reading.cohort:
        names = {*cohort.values.index, *cohort.values.columns}
        usable = names.union(*(each.names for each in cohort.set_aside if each.could_be))
        use = still_among(files.use, usable, "used", lapsed)
        aside = still_among(files.set_aside, names - {*use}, "set aside", lapsed)
        reading = read(replace(reading.files, use=use, set_aside=aside))
    return replace(reading, lapsed=tuple(lapsed))


def reading_key(files: Files, like: Preprocessor | None = None) -> Hashable:
    return "reading", files, like


def read_as_answered(files: Files, cache: Cache, like: Preprocessor | None = None) -> Reading:
    def read() -> Reading:
        outcome = attempt(partial(_cohort_of, files, like))
        if not isinstance(outcome, InputError):
            return reading_of(files, outcome)
        asked = outcome.option if isinstance(outcome, AmbiguousInput) else None
        answered = (option for option in files.answers.given if option != asked)
        return Reading(
            files, None, outcome, tuple(_answered(files, o, cache, like) for o in answered)
        )

    return remembered(cache, reading_key(files, like), read)


def reading_of(files: Files, cohort: Cohort | None) -> Reading:
    return Reading(files, cohort, decisions=cohort.decisions if cohort and files.expression else ())


def _answered(files: Files, option: str, cache: Cache, like: Preprocessor | None) -> Decision:
    """An answer, with the choices that it was picked from if the files were read without it."""
    unanswered = replace(files, answers=replace(files.answers, **{option: None}))
    earlier = cache.get(reading_key(unanswered, like), Reading(files))
    choices = {each.option: each.choices for each in earlier.decisions}
    if isinstance(earlier.error, AmbiguousInput):
        choices[earlier.error.option] = earlier.error.choices
    value, title = files.answers.given[option], answer_name(option).capitalize()
    return Decision(option, title, value, choices.get(option, (value,)))


def is_study(head: bytes, name: str = "") -> bool:
    """Whether a file is meant as a saved study, even a renamed or a truncated one."""
    return head.startswith(MANIFEST.encode(), _FIRST_NAME_AT) or name.lower().endswith(SUFFIX)


def read_exactly(files: Files, like: Preprocessor | None = None) -> Cohort:
    """The cohort in `files`, with every answer. Raises InputError."""
    if study := next((f for f in files.uploads if is_study(f.data, f.name)), None):
        # As a zip file, it would be read as the pilot that it holds.
        raise InputError(
            f"{PurePosixPath(study.name).name} is a saved study, and no table of samples. "
            "Give the measurements and their sample sheet here."
        )
    read: Callable[..., Cohort] = read_cohort
    if like is not None:
        from panelplan.classification import read_like  # a pilot need not wait for scikit-learn

        read = partial(read_like, like)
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


def still_among(names: Labels, known: Any, role: str, lapsed: list[str]) -> Labels:
    if gone := [name for name in names if name not in known]:
        lapsed.append(f"Not in the data, and so no longer {role}: {', '.join(gone)}.")
    return tuple(name for name in names if name in known)


def answer_name(option: str) -> str:
    return _ANSWER_NAMES.get(option, option.replace("_", " "))


def is_refused(reading: Reading) -> bool:
    return reading.error is not None and not isinstance(reading.error, AmbiguousInput)
