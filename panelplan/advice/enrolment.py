"""One total to enrol: development and validation, with failed assays and the prevalence."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from empd_core.cost import Recruitment, round_up
from panelplan.advice.validation import OtherSizes
from panelplan.advice.words import exact_percent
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
    text: str


def enrolment(study: PlannedStudy, sizes: OtherSizes) -> Enrolment:
    """Each study is enrolled on its own, as validation follows the locking of the model."""
    development, failing = study.designs.recruitment, study.goal.failed_assays
    new = Recruitment(development.lacking, development.prevalence, paired=development.paired)
    stages = {"development": new, "validation": replace(new, size=sizes.size)}
    allowed = {
        name: replace(stage, size=tuple(round_up(n / (1 - failing)) for n in stage.size))
        for name, stage in stages.items()
    }

    def patients(size: tuple[int, ...]) -> int:
        return max(size) if new.paired else sum(size)

    already = development.already_enrolled
    to_enrol = sum(stage.to_enrol for stage in allowed.values())
    with_results, with_spare = (
        sum(patients(stage.size) for stage in each.values()) for each in (stages, allowed)
    )
    spare = sum(np.subtract(allowed[name].size, stages[name].size) for name in stages)
    purpose = "power" if sizes.powered else "precision"
    prevalence = exact_percent(development.prevalence)
    parts = (
        Part("Development, already profiled", *development.profiled[::-1], already),
        Part(
            "Development" + ", still to enrol" * bool(already), *new.size[::-1], patients(new.size)
        ),
        Part(f"Validation, sized for {purpose}", *sizes.size[::-1], patients(sizes.size)),
        Part(
            f"To replace the {exact_percent(failing)} of assays that fail",
            *np.flip(spare).tolist(),
            with_spare - with_results,
        ),
        Part(
            f"Enrolled but not needed, at a prevalence of {prevalence}",
            None,
            None,
            to_enrol - with_spare,
        ),
    )

    def worked(name: str) -> str:
        stage, more = stages[name], allowed[name]
        text = f"{name.capitalize()} needs {study.describe_size(stage.size)}"
        text += " more" * (name == "development" and bool(already))
        if more.size != stage.size:
            text += (
                f", or {study.describe_size(more.size)} if {exact_percent(failing)} of assays fail"
            )
        at = "" if new.paired else f" at a prevalence of {prevalence}"
        return f"{text}, which takes {more.to_enrol:,} patients{at}."

    total = already + to_enrol
    said = [
        f"Enrol {total:,} patients in all"
        + f", of whom {already:,} are in the upload" * bool(already)
        + "."
    ]
    said += [worked(name) for name, stage in stages.items() if any(stage.size)]
    said.append("The cost is that of development alone, with no failed assays.")
    return Enrolment(
        total, to_enrol, tuple(part for part in parts if part.patients), " ".join(said)
    )
