"""What a pilot that gives no design is told: how many more to profile, or to stop."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from empd_core.cost import Recruitment
from empd_core.interim import Interim, Look, assess
from empd_core.signal import CONFIDENCE
from panelplan.advice.words import describe_more, describe_prices
from panelplan.study import Study
from panelplan.wording import counted

_CHECK_LABELS = "Check first that the labels are right."


@dataclass(frozen=True)
class InterimAdvice:
    """The advice, in sentences and in figures.

    Attributes
    ----------
    to_profile : dict
        The patients to profile before the next look, by class.
    cost, chance : float or None
        Of enrolling and profiling them, and of a verdict then: a signal, or the advice to stop.
    effect_limit, accuracy_limit : float or None
        The upper limits that `ruled_out` states. A study saved in format 1 or 2 has none.
    figures : tuple of (str, str)
        As they are printed, each with its label.
    """

    verdict: Literal["profile_more", "no_signal"]
    cause: Literal["no_evidence", "too_weak"]
    headline: str
    next_step: str
    to_profile: dict[str, int]
    ruled_out: str | None = None
    cost: float | None = None
    chance: float | None = None
    effect_limit: float | None = None
    accuracy_limit: float | None = None
    figures: tuple[tuple[str, str], ...] = ()


def advise_interim(study: Study) -> InterimAdvice:
    """For a study whose pilot supports no design, other than for a technical reason."""
    evaluation, goal = study.evaluation, study.goal
    per_class = goal.study_size if isinstance(goal.study_size, int) else None
    sizes = [goal.controls or per_class, goal.cases or per_class]
    if study.is_paired:
        sizes = [min(filter(None, sizes), default=None)] * len(sizes)
    interim = assess(
        evaluation.signal,
        evaluation.tradeoff,
        study.uploaded,
        study_size=sizes,
        question=goal.question,
        external=goal.external,
    )
    if interim is None:
        return InterimAdvice(
            "no_signal",
            "no_evidence",
            f"This pilot cannot tell yet: {_evidence(study)}, so no design is recommended.",
            "Profile more patients of each group, and check that the labels are right. To learn "
            "how many, plan this study again from its files.",
            dict.fromkeys(study.endpoint.names, 0),
        )
    advice = _stop(study, interim) if interim.decision == "stop" else _profile_more(study, interim)
    return _with_limits(advice, interim)


def _evidence(study: Study, is_stopped: bool = False) -> str:
    signal = study.evaluation.signal
    case, control = map(study.endpoint.name_of, ("case", "control"))
    groups = f"the cases ({case}) and the controls ({control})"
    if signal.found and is_stopped:
        best = study.evaluation.tradeoff.reference.max()
        return (
            f"{groups} differ (p = {signal.p_value:.2g}), but the best panel has a balanced "
            f"accuracy of only {best:.0%}"
        )
    if signal.found:
        return (
            f"{groups} may differ (p = {signal.p_value:.3g}), but a design needs p ≤ "
            f"{signal.bar:g}, since a growing pilot is tested more than once"
        )
    return f"{groups} separate no better than shuffled labels do (p = {signal.p_value:.2g})"


def _stop(study: Study, interim: Interim) -> InterimAdvice:
    evidence = _evidence(study, is_stopped=True)
    return InterimAdvice(
        "no_signal",
        "too_weak" if study.evaluation.signal.found else "no_evidence",
        f"No useful test is likely: in {study.describe_size(study.uploaded)}, {evidence}.",
        f"Stop, and profile no more patients for this question. {_CHECK_LABELS} Another outcome, "
        "tissue or kind of marker would be a new question.",
        study.endpoint.by_name(interim.more),
    )


def _profile_more(study: Study, interim: Interim) -> InterimAdvice:
    look, goal = interim.next_look, study.goal
    advice = InterimAdvice(
        "profile_more",
        "no_evidence",
        f"This pilot cannot tell yet: {_evidence(study)}.",
        "",
        study.endpoint.by_name(interim.more),
    )
    assert interim.likely_look is not None
    even = f"{study.describe_size(interim.likely_look.patients)} for an even chance of a verdict"
    if look is None:
        return replace(
            advice,
            next_step="The planned study is too small to settle the question, as all of its "
            f"patients are profiled. Enlarge it, or end it undecided: it takes {even}. "
            f"{_CHECK_LABELS}",
        )
    new = Recruitment(interim.more, goal.prices.prevalence, paired=study.is_paired)
    cost = float(goal.prices.total(new.genome_wide()))
    whom, basis = describe_more(study, interim.more), f"all {study.describe_size(look.patients)}"
    if goal.external:
        whom, basis = f"{study.describe_size(interim.more)} of your own", "their data alone"
    said = [
        f"Profile {whom}, and plan again with {basis}.",
        f"At {describe_prices(goal)} that costs {cost:,.0f}, to enrol "
        f"{counted(new.to_enrol, 'patient')} and profile {counted(sum(interim.more), 'sample')}.",
    ]
    if goal.budget is not None and cost + study.designs.spent > goal.budget:
        said.append(f"That takes the study over its budget of {goal.budget:,.0f}.")
    said.append(_describe_chances(look))
    if interim.study_is_too_small:
        said.append(f"The planned study is probably too small: it takes {even}.")
    elif not look.is_likely:
        said.append(f"It takes {even}, but looking sooner may save some of those.")
    figures = (
        ("Still to profile", whom),
        ("Cost of the next look", f"{cost:,.0f}"),
        ("Chance of a verdict then", _roughly(look.chance).capitalize()),
    )
    step = " ".join([*said, _CHECK_LABELS])
    return replace(advice, next_step=step, cost=cost, chance=look.chance, figures=figures)


def _describe_chances(look: Look) -> str:
    if look.chance_of_stop < 0.025:
        return f"The chance that a signal shows by then is {_roughly(look.chance)}."
    likelier = (
        "to stop" if look.chance_of_stop > look.chance_of_signal else "that there is a signal"
    )
    return (
        f"The chance of a verdict then is {_roughly(look.chance)}, and the likelier verdict is "
        f"{likelier}."
    )


def _roughly(chance: float) -> str:
    """To five points, which is as well as it is known."""
    percent = 5 * round(20 * chance)
    return "under 5%" if percent < 5 else "over 95%" if percent > 95 else f"about {percent}%"


def _with_limits(advice: InterimAdvice, interim: Interim) -> InterimAdvice:
    """They are rounded up, so that they still hold."""
    effect = math.ceil(10 * interim.effect_limit) / 10
    accuracy = math.ceil(100 * interim.accuracy_limit) / 100
    said = (
        f"With {CONFIDENCE:.0%} confidence, no gene differs between the groups by more than "
        f"{effect:.1f} standard deviations"
    )
    figures = [("Largest difference in any gene", f"At most {effect:.1f} standard deviations")]
    if accuracy >= 0.99:
        said += ". So few patients rule out no level of accuracy."
    else:
        said += (
            ", and neither one gene nor a panel chosen from these patients has a balanced accuracy "
            f"above {accuracy:.0%}."
        )
        said += " A panel chosen from more patients could do better." * (interim.decision != "stop")
        figures.append(("Balanced accuracy of a panel chosen now", f"At most {accuracy:.0%}"))
    return replace(
        advice,
        ruled_out=said,
        effect_limit=effect,
        accuracy_limit=accuracy,
        figures=(*advice.figures, *figures),
    )
