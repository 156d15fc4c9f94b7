"""The validation study's size and pass marks, and the formulas that cross-check the study's."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from empd_core.checks import DesignError
from empd_core.riley import cox_snell, riley_size
from empd_core.sample_size import (
    PoweredValidation,
    ValidationSize,
    dobbin_simon,
    powered_validation,
    validation_size,
)
from empd_core.threshold import RATES
from panelplan.advice.words import exact_percent
from panelplan.settings import Design, Goal, Validation
from panelplan.study import PlannedStudy
from panelplan.study.performance import target_of
from panelplan.wording import counted

_WITHOUT_A_STUDY = Validation(sensitivity=0.9, specificity=0.85, fold_change=1.5, genes=22000)
_SHORTFALL = 0.15  # below the rate that is asked for or expected, at which a test is unacceptable


@dataclass(frozen=True)
class OtherSizes:
    """The validation study and the cross-checks, from the inputs as printed.

    Attributes
    ----------
    inputs : Validation
        With every blank filled in.
    validation : ValidationSize
        For the precision of both rates.
    powered : PoweredValidation or None
        For the power to show both above their lowest acceptable values. Where no study can,
        `power_text` says why.
    riley : int or None
        The patients that Riley's criteria ask for the design in force.
    """

    inputs: Validation
    validation: ValidationSize
    validation_text: str
    cross_check_text: str
    powered: PoweredValidation | None
    power_text: str
    pass_marks_text: str | None
    riley: int | None = None
    riley_text: str | None = None

    @property
    def size(self) -> tuple[int, int]:
        """The controls and the cases to plan for: for power, or failing that for precision."""
        if self.powered and self.powered.controls and self.powered.cases:
            return self.powered.controls.patients, self.powered.cases.patients
        return self.validation.controls, self.validation.cases

    @property
    def validation_texts(self) -> list[str]:
        return list(filter(None, (self.power_text, self.pass_marks_text, self.validation_text)))

    @property
    def cross_checks(self) -> list[str]:
        return list(filter(None, (self.cross_check_text, self.riley_text)))


def other_sizes(
    goal: Goal, typed: Validation, offered: Validation | None = None, *, paired: bool = False
) -> OtherSizes:
    """They need no pilot. What was not typed comes from `offered`, or is a usual value."""
    given = {name: value for name, value in vars(typed).items() if value is not None}
    inputs = replace(offered or _WITHOUT_A_STUDY, **given)
    sensitivity, specificity = inputs.sensitivity, inputs.specificity
    prevalence = goal.prices.prevalence
    assert sensitivity is not None and specificity is not None
    inputs = replace(
        inputs,
        lowest_sensitivity=typed.lowest_sensitivity or _lowest(goal, "sensitivity", sensitivity),
        lowest_specificity=typed.lowest_specificity or _lowest(goal, "specificity", specificity),
    )
    size = validation_size(sensitivity, specificity, prevalence=prevalence, margin=goal.margin)
    enrolled = (
        f": {size.patients} new patients at a prevalence of {exact_percent(prevalence)}. Buderer's "
        "normal approximation, which is too hopeful near 100%, gives "
        f"{size.by_normal_approximation}."
    )
    return OtherSizes(
        inputs,
        size,
        f"To confirm a sensitivity of {exact_percent(sensitivity)} and a specificity of "
        f"{exact_percent(specificity)} to within {100 * goal.margin:g} points (95% Wilson "
        f"intervals), a validation study needs {size.cases} cases and {size.controls} controls"
        + ("." if paired else enrolled),
        _dobbin_simon(inputs.fold_change, inputs.genes, inputs.tolerance),
        *_for_power(inputs, prevalence),
    )


def sizes_for(study: PlannedStudy, design: Design) -> OtherSizes:
    offered, expected = _offered(study, design), study.designs.expected(design)
    sizes = other_sizes(study.goal, study.validation, offered, paired=study.is_paired)
    discovery = study.describe_size(study.designs.discovery(design))
    why = (
        f" This plan profiles {discovery}. It differs because the formula aims at that tolerance "
        "and not at this target, puts no limit on the panel, and takes all markers to be "
        "independent and as strong as the best. It is a rough guide to discovery, and does not "
        "size the whole study."
    )
    riley, riley_text = _riley(study, design, round(expected["auc"], 2))
    untyped = [rate for rate in RATES if getattr(study.validation, rate) is None]
    is_lowered = any(getattr(offered, rate) < round(expected[rate], 2) for rate in untyped)
    lowered = " These are below the design's, as a study of its size cannot vouch for more."
    return replace(
        sizes,
        power_text=sizes.power_text + lowered * (is_lowered and bool(sizes.powered)),
        cross_check_text=sizes.cross_check_text + why,
        riley=riley,
        riley_text=riley_text,
    )


def _offered(study: PlannedStudy, design: Design) -> Validation:
    """Rounded as printed, so that a reader can work the sizes out again."""
    expected, (fold_change, genes) = study.designs.expected(design), study.strongest_gene
    # No errors among a few patients do not promise none among many.
    specificity, sensitivity = (
        round(100 * min(expected[rate], (patients + 1) / (patients + 2), 0.99)) / 100
        for rate, patients in zip(("specificity", "sensitivity"), study.size, strict=True)
    )
    return Validation(
        sensitivity,
        specificity,
        fold_change=round(float(np.clip(fold_change, 0.05, 10)), 2),
        genes=genes,
    )


def _lowest(goal: Goal, rate: str, expected: float) -> float:
    """The least useful rate where one was given, and otherwise one that is better than chance."""
    target = target_of(goal)
    if target.metric == rate:
        return target.level
    if target.point and target.point.rate == rate:
        return round(max(target.point.level - _SHORTFALL, target.point.level / 2), 4)
    by_chance = 1 - target.point.level if target.point else 0.5
    return round(max(expected - _SHORTFALL, by_chance), 4)


@lru_cache(maxsize=64)
def _for_power(
    inputs: Validation, prevalence: float
) -> tuple[PoweredValidation | None, str, str | None]:
    try:
        powered = powered_validation(
            inputs.sensitivity,  # type: ignore[arg-type]
            inputs.specificity,  # type: ignore[arg-type]
            lowest_sensitivity=inputs.lowest_sensitivity,
            lowest_specificity=inputs.lowest_specificity,
            power=inputs.power,
            prevalence=prevalence,
        )
    except DesignError as error:
        return None, f"The validation study cannot be sized for power. {error}", None
    cases, controls = powered.cases, powered.controls
    assert cases and controls
    return (
        powered,
        f"To show that the sensitivity is above {exact_percent(cases.lowest)} and the specificity "
        f"above {exact_percent(controls.lowest)}, a validation study needs {cases.patients:,} "
        f"cases and {controls.patients:,} controls. It passes both exact binomial tests, one-sided "
        f"at 2.5%, with {exact_percent(inputs.power)} power if the true rates are "
        f"{exact_percent(cases.expected)} and {exact_percent(controls.expected)}.",
        f"The test passes its validation if it finds at least {cases.needed:,} of those "
        f"{cases.patients:,} cases and clears at least {controls.needed:,} of those "
        f"{controls.patients:,} controls.",
    )


@lru_cache(maxsize=64)
def _dobbin_simon(fold_change: float, genes: int, tolerance: float) -> str:
    patients = dobbin_simon(fold_change, genes, tolerance=tolerance)
    return (
        f"For a standardised fold change of {fold_change:g} among {genes:,} genes, Dobbin and "
        f"Simon's formula asks for {patients or 'more than 5,000'} patients per group, all "
        f"profiled genome-wide, to come within {100 * tolerance:g} points of the best accuracy."
    )


def _riley(study: PlannedStudy, design: Design, auc: float) -> tuple[int | None, str | None]:
    if auc <= study.endpoint.chance:
        return None, None
    auc, patients = min(auc, 0.99), sum(study.size)
    share = round(study.endpoint.by_role(study.size)["case"] / patients, 2)
    share = min(max(share, 0.01), 0.99)
    r_squared = cox_snell(auc, share)
    needed = riley_size(design.genes, r_squared, share).patients
    why = (
        "They ask for more because they size an unpenalised logistic regression whose risks can be "
        "used as they are. This plan sizes a penalised score for its calls alone, so its "
        "probabilities must be checked in the validation study."
    )
    return needed, (
        f"For {counted(design.genes, 'weight')}, {exact_percent(share)} cases and an AUC of "
        f"{auc:.2f} (a Cox-Snell R-squared of {r_squared:.3f}), Riley's criteria ask for "
        f"{needed:,} samples in the panel stage, which has {patients:,}. "
        + (why if needed > patients else "So it is large enough for a model of risk as well.")
    )
