"""One total to enrol: development and validation, with failed assays and the prevalence."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from empd_core.cost import Recruitment, round_up
from panelplan.advice.validation import OtherSizes
from panelplan.advice.words import describe_more, exact_percent
from panelplan.study import PlannedStudy


class Part(NamedTuple):
    """With pairs, a patient is both a case and a control."""

    label: str
    cases: int | None
    controls: int | None
    patients: int


@dataclass(frozen=True)
class Enrolment:
    """The patients of `parts` add up to `total`, of whom `to_enrol` are not yet enrolled."""

    total: int
    to_enrol: int
    parts: tuple[Part, ...]
    headline: str
    text: str  # the headline, and how each part is worked out


def enrolment(study: PlannedStudy, sizes: OtherSizes) -> Enrolment:
    """Each study is enrolled on its own, as validation follows the locking of the model."""
    held, failing = study.designs.recruitment, study.goal.failed_assays
    already, prevalence = held.already_enrolled, exact_percent(held.prevalence)
    needed = np.array([held.lacking, sizes.size])  # development, validation
    sampled = np.vectorize(round_up)(needed / (1 - failing))
    enrolled = [Recruitment(size, held.prevalence, paired=held.paired).to_enrol for size in sampled]
    to_enrol = sum(enrolled)
    with_results, with_spare = (
        (each.max(axis=1) if held.paired else each.sum(axis=1)).tolist()
        for each in (needed, sampled)
    )
    rows = {
        "Development, already profiled": (held.profiled, already),
        "Development" + ", still to enrol" * bool(already): (held.lacking, with_results[0]),
        f"Validation, sized for {'power' if sizes.powered else 'precision'}": (
            sizes.size,
            with_results[1],
        ),
        f"To replace the {exact_percent(failing)} of assays that fail": (
            (sampled - needed).sum(axis=0).tolist(),
            sum(with_spare) - sum(with_results),
        ),
        f"Enrolled but not needed, at a prevalence of {prevalence}": (
            (None, None),
            to_enrol - sum(with_spare),
        ),
    }
    parts = [Part(label, cases, controls, n) for label, ((controls, cases), n) in rows.items() if n]

    uploaded = f", of whom {already:,} are in the upload" * bool(already)
    unpowered = " That validation is sized for precision only." * (not sizes.powered)
    said = [
        f"Development and validation take {already + to_enrol:,} patients in all{uploaded}."
        + unpowered
    ]
    lacking = describe_more(study, held.lacking) if already else study.describe_size(held.lacking)
    stages = ("Development", lacking), ("Validation", study.describe_size(sizes.size))
    for (stage, whom), size, patients in zip(stages, sampled.tolist(), enrolled, strict=True):
        spare = f", or {_bare(study, size)} if {exact_percent(failing)} of assays fail"
        at = f" at a prevalence of {prevalence}" * (not held.paired)
        if patients:
            said.append(
                f"{stage} needs {whom}{spare * bool(failing)}, which means enrolling "
                f"{patients:,}{at}."
            )
    said.append("The cost given is that of development alone, with no failed assays.")
    return Enrolment(already + to_enrol, to_enrol, tuple(parts), said[0], " ".join(said))


def _bare(study: PlannedStudy, size: list[int]) -> str:
    """As in "27 and 248", after the classes have been named in that order."""
    numbers = [number for number in reversed(size) if number]
    is_pairs = study.is_paired and len(set(numbers)) == 1
    return " and ".join(f"{number:,}" for number in (numbers[:1] if is_pairs else numbers))
