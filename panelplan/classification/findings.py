"""A validation study's findings in words and as plain data, the same wherever they are observed."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from empd_core.metrics import Estimate
from panelplan.advice import exact_percent
from panelplan.classification.summary import with_interval
from panelplan.classification.validation import ObservedRate, Validated
from panelplan.wording import counted

_LEADS = {
    "passed": "The test passed its validation.",
    "failed": "The test did not pass its validation.",
    "inconclusive": "These patients cannot show whether the test passes.",
    "no_marks": "This model has no pass marks, so there is no verdict.",
}
_WORDS = {"sensitivity": ("found", "case"), "specificity": ("cleared", "control")}
METHOD = (
    "The model and its threshold were not changed. Each rate has an exact 95% interval (Clopper "
    "and Pearson), and passes if that lies above the lowest acceptable rate, which is a one-sided "
    "test at 2.5%. The test must pass every mark. The rates are of the patients who got a call. If "
    "over a tenth of a class got none, it passes only if it also does with those counted as wrong. "
    "The AUC has Newcombe's interval. Calibration is judged after moving the probabilities from "
    "the model's prevalence to the share of cases among these patients."
)


def headline(result: Validated) -> str:
    counts = (
        f"{_WORDS[each.rate][0]} {_right_of(each)} ({each.value:.0%})"
        for each in result.rates
        if each.patients
    )
    text = f"{_LEADS[result.verdict]} It {' and '.join(counts)}."
    missed = " or ".join(
        f"a {each.rate} above {exact_percent(each.lowest)}"
        for each in result.rates
        if each.lowest and each.verdict != "passed"
    )
    return f"{text} That does not show {missed}." if missed else text


def details(result: Validated) -> list[str]:
    lines = [_rate_text(each) for each in result.rates]
    if result.verdict == "no_marks":
        lines.append("Give the lowest acceptable sensitivity and specificity to get a verdict.")
    if found := result.discrimination:
        lines.append(f"The AUC is {_estimate(Estimate(found.auc, *found.interval))}.")
    if check := result.calibration:
        slope = (
            f"The calibration slope is {_estimate(check.slope)}, where 1 is ideal and less means "
            "too sure."
            if check.slope
            else "There is no calibration slope, as the probabilities are all equal or part the "
            "classes completely."
        )
        lines.append(
            f"{slope} The intercept is {_estimate(check.intercept)}, where 0 is ideal and more "
            "means that the chance of being a case is understated."
        )
    return [*lines, *result.notes]


def _rate_text(observed: ObservedRate) -> str:
    noun, everyone = _WORDS[observed.rate][1], observed.patients + observed.no_calls
    if observed.value is None:
        why = f"no {noun} got a call" if everyone else f"there are no {noun}s"
        return f"The {observed.rate} is unknown, since {why}."
    parts = [f"The {observed.rate} is {with_interval(observed.value, *observed.interval)}."]
    if observed.lowest is not None:
        aim = f"To show that it is above {exact_percent(observed.lowest)}"
        if observed.needed is None:
            parts.append(f"{aim} takes more than {counted(observed.patients, noun)}.")
        else:
            met = "met" if observed.right >= observed.needed else "missed"
            parts.append(
                f"{aim} takes at least {observed.needed:,} of {counted(observed.patients, noun)}, "
                f"and that mark was {met}."
            )
        if observed.verdict == "failed" and observed.interval[1] >= observed.lowest:
            parts.append("The interval still allows an acceptable rate.")
        if (
            observed.verdict != "passed"
            and observed.planned
            and observed.patients < observed.planned
        ):
            parts.append(f"The plan asked for {counted(observed.planned, noun)}.")
    if observed.no_calls:
        parts.append(
            f"No call was made for {counted(observed.no_calls, f'further {noun}')}; with every no "
            f"call counted as wrong, it is {observed.worst_case:.1%}."
        )
        if observed.verdict == "inconclusive" and observed.needed:
            parts.append("Too many got no call for the mark to count.")
    return " ".join(parts)


def _right_of(observed: ObservedRate) -> str:
    return f"{_count(observed.right)} of {counted(observed.patients, _WORDS[observed.rate][1])}"


def _count(patients: float) -> str:
    return f"{patients:,.1f}".removesuffix(".0")


def _estimate(estimate: Estimate) -> str:
    return "{:z.2f} (95% interval {:z.2f} to {:z.2f})".format(*estimate)


def calls_by_class(result: Validated) -> pd.DataFrame:
    """The patients of each true class, by their call."""
    (control, case), cases, controls = result.model.classes, *result.rates
    rows = [
        (f"{case} (cases)", cases.right, cases.patients - cases.right, cases.no_calls),
        (
            f"{control} (controls)",
            controls.patients - controls.right,
            controls.right,
            controls.no_calls,
        ),
    ]
    return pd.DataFrame(
        [(name, *map(_count, counts)) for name, *counts in rows],
        columns=["True class", f"Called {case}", f"Called {control}", "No call"],
    )


def as_data(result: Validated) -> dict[str, Any]:
    """The content of validation.json."""
    model, found, check = result.model, result.discrimination, result.calibration

    def rate(observed: ObservedRate) -> dict[str, Any]:
        low, high = observed.interval if observed.patients else (None, None)
        derived = {name: getattr(observed, name) for name in ("worst_case", "needed", "verdict")}
        counts = {name: value for name, value in asdict(observed).items() if name != "rate"}
        return {"value": observed.value, "low": low, "high": high, **counts, **derived}

    return {
        "verdict": result.verdict,
        "case": model.classes[1],
        "control": model.classes[0],
        **{each.rate: rate(each) for each in result.rates},
        "auc": found and Estimate(found.auc, *found.interval)._asdict(),
        "calibration": check
        and {
            "slope": check.slope and check.slope._asdict(),
            "intercept": check.intercept._asdict(),
        },
        "marks_are_the_models": result.marks_are_the_models,
        "training_samples": result.training_samples,
        "model_checksum": model.checksum,
        "headline": headline(result),
        "details": [*details(result), *result.reading_notes],
        "cautions": result.cautions,
    }
