"""From one Plan to the next: what still applies stays, and what lapses is said."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from panelplan.dataset import Dataset
from panelplan.dataset.example import EXAMPLE_CLASSES, FULL_SIZE
from panelplan.errors import InputError
from panelplan.loading.cache import Cache, attempt
from panelplan.loading.data import Loaded, classes_among, counts_of, load, prepared_today
from panelplan.loading.reading import (
    GENERAL_ANSWERS,
    Labels,
    answer_name,
    is_refused,
    read_files,
    still_among,
)
from panelplan.settings import DataChoices, GeneRules, Phase2, Pilot, Plan
from panelplan.study.candidates import find_candidates
from panelplan.study.performance import target_of
from panelplan.study.sizing import is_sized
from panelplan.wording import listed


def revise(old: Plan, new: Plan, cache: Cache) -> tuple[Plan, tuple[str, ...]]:
    """`new` with all that still applies, and a sentence for each choice that lapsed."""
    notices: list[str] = []
    new = _for_other_files(old, new, cache, notices)
    new = _with_phase2_labels(old, new, cache, notices)
    loaded = load(new, cache)
    if _is_another_outcome(old, new, cache):
        new = _for_another_outcome(old, new, notices)
    new = _with_usual_size(old, new)
    if (dataset := loaded.dataset) is None:
        return new, tuple(notices)
    notices += loaded.lapsed
    changes: dict[str, Any] = {"pilot": loaded.reading.files, "data": loaded.data}
    if new.pilot.expression:
        changes |= {"pilot.example": None, "pilot.held": None}
    if (new.pilot, new.data, new.method.genes) != (old.pilot, old.data, old.method.genes):
        changes["method.genes"] = _rules_for(dataset, new.method.genes, notices)
    if (new.pilot, new.data) != (old.pilot, old.data):
        changes |= _same_way_round(load(old, cache), loaded)
    is_stored = new.pilot.held and new.pilot.answers.label is None
    if is_stored and new.method != old.method and prepared_today(dataset, new) is not dataset:
        # A plan that names its label column no longer finds the stored dataset, but Undo does.
        changes["pilot.answers.label"] = dataset.cohort.label
        notices.append("The saved study's data was prepared again, with this release's checks.")
    changes |= _classifier_for(new, loaded.counts, dataset, notices)
    has_examples_size = new.goal.study_size == FULL_SIZE and new.pilot.example == "pilot"
    new = _with_usual_size(new, new.edit(changes))
    if has_examples_size and new.goal.study_size != FULL_SIZE:
        notices.append(f"The study size of {FULL_SIZE} was the example's, and was cleared.")
    if _profiled(new) != _profiled(old) and not (new.goal.external or new.assumptions):
        new = _no_smaller_than(dataset, new, notices)
    if new.phase2 == old.phase2 and new.phase2.files.expression and _chooser(new) != _chooser(old):
        notices.append(
            "This chooses the panel's genes again, so they may no longer be those that the panel "
            "stage measured. The final model is trained again, on the new panel."
        )
    return new, tuple(notices)


def _profiled(plan: Plan) -> tuple[object, ...]:
    """What decides which patients are already part of the study."""
    return plan.pilot, plan.data, plan.goal.external, plan.assumptions is None


def _usual_size(plan: Plan) -> int | Literal["auto"] | None:
    """The study's size while the planner has given none."""
    if not target_of(plan.goal).is_relative:
        return "auto"
    return FULL_SIZE if plan.pilot.example == "pilot" and not plan.assumptions else None


def _with_usual_size(old: Plan, new: Plan) -> Plan:
    """A size that the planner did not give follows the target and the data."""
    sizes = {(plan.goal.study_size, plan.goal.cases, plan.goal.controls) for plan in (old, new)}
    is_given = sizes != {(_usual_size(old), None, None)}
    return new if is_given else new.edit({"goal.study_size": _usual_size(new)})


def _no_smaller_than(dataset: Dataset, plan: Plan, lapsed: list[str]) -> Plan:
    """A study cannot be smaller than its own pilot."""
    uploaded = dataset.endpoint.by_role(dataset.patients_per_class())
    limits = {
        "study_size": ("study size", min(uploaded.values()), " a group"),
        **{f"{role}s": (f"number of {role}s", count, "") for role, count in uploaded.items()},
    }
    goal = plan.goal
    for name, (what, fewest, unit) in limits.items():
        if isinstance(size := getattr(goal, name), int) and size < fewest:
            lapsed.append(f"The {what} of {size} was cleared: the data has {fewest}{unit}.")
            plan = plan.edit({f"goal.{name}": None})
    if plan.goal == goal or is_sized(plan.goal):
        return plan
    return plan.edit({"goal.study_size": _usual_size(plan)})


def _for_another_outcome(old: Plan, new: Plan, lapsed: list[str]) -> Plan:
    is_example = new.pilot != old.pilot and new.pilot == Pilot(example="pilot")
    if old.goal.question == new.goal.question == "diagnosis" and not is_example:
        lapsed.append("This is another outcome, so it is no longer taken to be a diagnosis.")
        new = new.edit({"goal.question": None})
    if new.design and new.design == old.design:
        lapsed.append("The design that you picked was for the earlier outcome, and was dropped.")
        new = new.edit({"design": None})
    return new


def _is_another_outcome(old: Plan, new: Plan, cache: Cache) -> bool:
    """Whether files replaced the example, or other labels or classes are compared."""
    before, now = load(old, cache), load(new, cache)
    if now.dataset and new.pilot.example and new.pilot.expression:
        return True
    if not (before.dataset and now.cohort):
        return False
    earlier, compared = ({*each.cases, *each.controls} for each in (before, now))
    is_relabelled = now.cohort.label not in (None, before.dataset.cohort.label)
    return is_relabelled or bool(now.dataset and not earlier & compared)


def _chooser(plan: Plan) -> tuple[object, ...]:
    """What decides which genes are on a panel of a given size."""
    method = plan.method
    return plan.pilot, plan.data, method.statistic, method.genes, plan.goal.reference_genes


def _same_way_round(old: Loaded, new: Loaded) -> dict[str, Labels]:
    """The guess can rest on which label is commoner, and a corrected sheet must not reverse it."""
    if old.is_guess and new.is_guess and (old.cases, old.controls) == (new.controls, new.cases):
        return {"data.cases": old.cases, "data.controls": old.controls}
    return {}


def _for_other_files(old: Plan, new: Plan, cache: Cache, notices: list[str]) -> Plan:
    """What was said of one cohort's values would silently misread another's."""
    before, now = old.pilot, new.pilot
    if not now.expression or {*now.expression} & {*before.expression}:
        return new
    said = dict(each for each in _said_of_the_values(new) if each in _said_of_the_values(old))
    if not said:
        return new
    unsaid = new.edit({path: None if path.startswith("pilot.") else False for path in said})
    cohort, earlier = (read_files(files, cache).cohort for files in (now, before))
    if cohort is None and is_refused(read_files(unsaid.pilot, cache)):
        return new
    if cohort and earlier is None:
        notices.append(f"Check that this still holds for the new files: {listed(said.values())}.")
    elif not (cohort and earlier and cohort.values.index.isin(earlier.values.index).any()):
        notices.append(f"These are other samples, so this was reset: {listed(said.values())}.")
        return unsaid
    return new


def _said_of_the_values(plan: Plan) -> Iterator[tuple[str, str]]:
    for option, value in plan.pilot.answers.given.items():
        if option in GENERAL_ANSWERS or (option, value) == ("patient", ""):
            yield f"pilot.answers.{option}", f"the {answer_name(option)} ({value or 'none'})"
    if plan.data.recipe.biological:
        yield "data.recipe.biological", "that the groups' overall difference is biological"
    if plan.goal.external:
        yield "goal.external", "that the data is someone else's"


def _with_phase2_labels(old: Plan, new: Plan, cache: Cache, notices: list[str]) -> Plan:
    phase2 = new.phase2
    if phase2.files == old.phase2.files:
        return new
    reading = read_files(phase2.files, cache)
    if reading.cohort is None or len(counts := counts_of(reading.cohort)) < 2:
        return new
    notices += reading.lapsed
    cases, controls = classes_among(phase2.cases, phase2.controls, counts, notices)
    left_out = still_among(phase2.left_out, reading.cohort.values.index, "left out", notices)
    return replace(new, phase2=Phase2(reading.files, cases, controls, phase2.design, left_out))


def _rules_for(dataset: Dataset, rules: GeneRules, lapsed: list[str]) -> GeneRules:
    def is_known(*names: str) -> bool:
        found = attempt(partial(find_candidates, dataset, GeneRules(forced=names)))
        return not isinstance(found, InputError)

    names = (*rules.forced, *rules.excluded)
    if not names or is_known(*names):
        return rules
    known = [name for name in names if is_known(name)]
    forced = still_among(rules.forced, known, "forced in", lapsed)
    return replace(
        rules, forced=forced, excluded=still_among(rules.excluded, known, "ruled out", lapsed)
    )


def _classifier_for(
    plan: Plan, counts: Collection[str], dataset: Dataset, lapsed: list[str]
) -> dict[str, Any]:
    labels, changes = plan.classifier.labels, {}
    if labels:
        labels = still_among(labels, counts, "told apart by the Classifier", lapsed) or None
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
    changes = {"pilot": pilot, "data": DataChoices(cases, controls), "goal.external": False}
    if pilot_only:
        changes["goal.question"] = "diagnosis"
    return _with_usual_size(plan, without_assumptions(plan).edit(changes))


def without_assumptions(plan: Plan) -> Plan:
    """They wait, as the pilot did, in case the planner comes back to them."""
    kept = plan.assumptions or plan.kept_assumptions
    return replace(plan, assumptions=None, kept_assumptions=kept)
