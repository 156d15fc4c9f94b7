"""What a design's test is expected to do: its ranges, and what it means in the clinic."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from empd_core.metrics import net_benefit, predictive_values
from empd_core.sample_size import accuracy_interval, auc_interval, exact_interval
from empd_core.threshold import ROC_GRID, binormal_rates, binormal_roc
from panelplan.advice.words import BASES, exact_percent
from panelplan.settings import Design
from panelplan.study import PlannedStudy
from panelplan.study.designs import METRICS, DesignTable

_RISK_THRESHOLDS = np.linspace(0.01, 0.8, 80)
_FORECAST_LEVEL = 0.8


class Interval(NamedTuple):
    level: float
    low: float
    high: float


class Hundred(NamedTuple):
    """What becomes of 100 patients."""

    found: int
    missed: int
    cleared: int
    false_alarms: int


@dataclass(frozen=True)
class ClinicalUse:
    """The expected test among patients who come at the planner's prevalence.

    Attributes
    ----------
    roc : (false-positive rates, sensitivities)
        From held-out scores if `roc_is_measured`, and otherwise from the binormal model.
    ppv, npv : float
        The shares of positive and of negative calls that are right.
    net_benefit, treat_all : tuple of float
        At each of `risk_thresholds`: of acting on the test's calls, and on everyone.
    """

    prevalence: float
    sensitivity: float
    specificity: float
    roc: tuple[tuple[float, ...], tuple[float, ...]]
    roc_is_measured: bool
    ppv: float
    npv: float
    risk_thresholds: tuple[float, ...]
    net_benefit: tuple[float, ...]
    treat_all: tuple[float, ...]
    hundred: Hundred
    text: str

    @property
    def figures(self) -> tuple[tuple[str, str], ...]:
        """As they are printed, each with its label."""
        return (
            ("Positive predictive value", _share(self.ppv).capitalize()),
            ("Negative predictive value", _share(self.npv).capitalize()),
        )


def ranges_of(table: DesignTable, design: Design) -> dict[str, Interval]:
    """The range of each of the design's expected figures."""
    expected = table.expected(design)
    measured = table.basis == "measured"
    ends = _of_patients(table, expected) if measured else _of_forecast(table, design)
    level = 0.95 if measured else _FORECAST_LEVEL
    return {
        name: Interval(level, float(min(*ends[name], value)), float(max(*ends[name], value)))
        for name, value in expected.items()
    }


def _of_patients(table: DesignTable, expected: dict[str, float]) -> dict[str, tuple[float, float]]:
    """Every draw can score 100% on a few patients, so a measured interval counts patients."""
    accuracy, sensitivity, specificity, auc = expected.values()
    controls, cases = table.study_size
    return {
        "accuracy": accuracy_interval(accuracy, accuracy, table.study_size),
        "sensitivity": exact_interval(sensitivity * cases, cases),
        "specificity": exact_interval(specificity * controls, controls),
        "auc": auc_interval(auc, table.study_size),
    }


def _of_forecast(table: DesignTable, design: Design) -> dict[str, np.ndarray]:
    """A rate varies with the test's accuracy, and with the luck of those who set its threshold."""
    row, point, size = table.of(design), table.target.point, table.study_size
    accuracy = np.array([row.low, row.accuracy, row.high])
    rates = dict(zip(METRICS, binormal_rates(accuracy, point, size), strict=True))
    # The threshold's variance, in squared standard deviations of the scores.
    variance = np.divide(0.25, size).sum()
    if point:
        variance = (1 + ndtri(point.level) ** 2 / 2) / size[point.held_class]
    luck = ndtri(0.5 + _FORECAST_LEVEL / 2) * np.sqrt(variance)

    def ends(name: str, added: float) -> np.ndarray:
        low, middle, high = _probit(rates[name])
        reach = np.hypot([middle - low, high - middle], added)
        return ndtr(_probit(row[name]) + reach * [-1, 1])

    both = (rates["sensitivity"] + rates["specificity"]) / 2
    return {
        "accuracy": (both if table.target.is_clinical else accuracy)[::2],
        "sensitivity": ends("sensitivity", luck),
        "specificity": ends("specificity", luck),
        "auc": ends("auc", 0),
    }


def _probit(share: np.ndarray) -> np.ndarray:
    return ndtri(np.clip(share, 1e-4, 1 - 1e-4))


def describe_rates(table: DesignTable, design: Design) -> str:
    expected = table.expected(design)
    found, cleared = (
        "nearly all" if expected[name] >= 0.995 else f"{100 * expected[name]:.0f} of 100"
        for name in METRICS[:2]
    )
    return f"{BASES[table.basis].expect} find {found} cases and clear {cleared} controls"


def describe_ranges(table: DesignTable, design: Design) -> str:
    ranges, printed = ranges_of(table, design), printed_figures(table, design)
    found, cleared = (
        f"{min(100 * ranges[name].low, 99):.0f} to {100 * ranges[name].high:.0f}"
        for name in METRICS[:2]
    )
    threshold = ""
    if point := table.target.point:
        threshold = f" The threshold is set for a {point.rate} of {exact_percent(point.level)}."
    elsewhere = " at a threshold that favours neither" * bool(
        point and not table.target.is_clinical
    )
    accuracy, *rates, _ = (round(100 * value) for value in table.expected(design).values())
    apart = " Each is estimated on its own, so the rates need not average to the accuracy." * (
        not point and abs(accuracy - sum(rates) / 2) >= 1
    )
    return (
        f"Of 100 each, it may find {found} cases and clear {cleared} controls "
        f"({ranges['accuracy'].level:.0%} intervals).{threshold} Its balanced accuracy{elsewhere} "
        f"is {printed['accuracy']}, and its AUC is {printed['auc']}.{apart}"
    )


def printed_figures(table: DesignTable, design: Design) -> dict[str, str]:
    """Each expected figure with its range, as in "88% (82% to 93%)"."""
    expected, printed = table.expected(design), {}
    for name, (_, *ends) in ranges_of(table, design).items():
        value, low, high = (
            format(x, ".2f" if name == "auc" else ".0%") for x in (expected[name], *ends)
        )
        printed[name] = f"{value} ({low} to {high})"
    return printed


def clinical_use(study: PlannedStudy, design: Design) -> ClinicalUse:
    table, prevalence = study.designs, study.goal.prices.prevalence
    sensitivity, specificity = (table.expected(design)[name] for name in METRICS[:2])
    measured = study.measured_roc(design)
    roc = binormal_roc(table.of(design).accuracy) if measured is None else measured
    ppv, npv = map(float, predictive_values(sensitivity, specificity, prevalence))
    ranges = ranges_of(table, design)
    at_worst = predictive_values(ranges["sensitivity"].low, ranges["specificity"].low, prevalence)
    cases = round(100 * prevalence)
    found, cleared = round(cases * sensitivity), round((100 - cases) * specificity)
    return ClinicalUse(
        prevalence,
        sensitivity,
        specificity,
        (tuple(ROC_GRID.tolist()), tuple(roc.tolist())),
        measured is not None,
        ppv,
        npv,
        tuple(_RISK_THRESHOLDS.tolist()),
        tuple(net_benefit(sensitivity, specificity, prevalence, _RISK_THRESHOLDS).tolist()),
        tuple(net_benefit(1, 0, prevalence, _RISK_THRESHOLDS).tolist()),
        Hundred(found, cases - found, cleared, 100 - cases - cleared),
        f"At a prevalence of {exact_percent(prevalence)}, {_share(ppv)} of the patients who test "
        f"positive are cases, and {_share(npv)} of those who test negative are controls. With both "
        f"rates at the low end of their ranges, that is {' and '.join(map(_share, at_worst))}.",
    )


def _share(value: float) -> str:
    """For a rare disease, the decimals are what matters."""
    if value >= 0.9995 or value < 0.0005:
        return "nearly all" if value > 0.5 else "under 0.1%"
    return f"{value:.0%}" if 0.02 <= value <= 0.98 else f"{value:.1%}"
