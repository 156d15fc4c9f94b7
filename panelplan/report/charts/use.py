"""The test in the clinic: its ROC curve, its net benefit, and 100 patients."""

import numpy as np
import pandas as pd

from panelplan.advice import Answer, ClinicalUse, exact_percent
from panelplan.report.charts import spec
from panelplan.report.charts.spec import Axis, Chart, Layer, Line, Points

_ROW = 20
_OUTCOMES: tuple[tuple[str, str, spec.Symbol], ...] = (
    ("Cases found", spec.BLUE, "circle"),
    ("Cases missed", spec.RED, "x"),
    ("False alarms", spec.ORANGE, "square"),
    ("Controls cleared", spec.GREY, "circle-open"),
)


def whose(answer: Answer) -> str | None:
    """What must be said above these figures."""
    if answer.recommends:
        return None
    return f"These figures are for the {answer.origin} design, which is not recommended."


def roc_curve(use: ClinicalUse) -> Chart:
    false_positives, sensitivities = use.roc
    point = ([1 - use.specificity], [use.sensitivity])
    layers: list[Layer] = [
        spec.diagonal("Guessing"),
        Line(*use.roc, "The test", dashed=not use.roc_is_measured, markers=False, width=3),
        Points(*point, "At its threshold", spec.RED, symbol="star", size=16),
    ]
    names = ("false_positive_rate", "sensitivity")
    curve = pd.DataFrame(dict(zip(names, (false_positives, sensitivities), strict=True)))
    threshold = pd.DataFrame(dict(zip(names, point, strict=True)))
    return Chart(
        "roc",
        "The ROC curve and the threshold",
        "A lower threshold finds more cases and raises more false alarms. The star gives the rates "
        "to expect in new patients. It can lie off the curve, because the threshold is itself "
        "estimated.",
        Axis("False alarms among controls (1 - specificity)", percent=True, range=(-0.02, 1.004)),
        Axis("Cases found (sensitivity)", percent=True, range=(0, 1.04)),
        layers,
        pd.concat([curve.assign(kind="curve"), threshold.assign(kind="threshold")]),
    )


def net_benefit(use: ClinicalUse) -> Chart:
    risks = use.risk_thresholds
    layers = [
        Line(risks, use.net_benefit, "Act on the test", markers=False, width=3),
        Line(risks, use.treat_all, "Act on everyone", spec.ORANGE, dashed=True, markers=False),
        Line(risks, np.zeros_like(risks), "Act on no one", spec.GREY, markers=False),
    ]
    columns = {"risk_threshold": risks, "test": use.net_benefit, "everyone": use.treat_all}
    return Chart(
        "net-benefit",
        f"Net benefit at a prevalence of {exact_percent(use.prevalence)}",
        "Net benefit is the cases found per patient tested, less the false alarms weighted by "
        "their harm (Vickers and Elkin 2006). The test helps at the risks where its line is the "
        "highest.",
        Axis("Risk at which a clinician would act", percent=True),
        Axis("Net benefit", range=(-0.15 * use.prevalence, 1.05 * use.prevalence)),
        layers,
        pd.DataFrame(columns),
    )


def hundred_patients(use: ClinicalUse) -> Chart:
    found, missed, cleared, false_alarms = use.hundred
    counts = (found, missed, false_alarms, cleared)
    places = np.split(np.arange(sum(counts)), np.cumsum(counts)[:-1])
    layers = [
        Points(at % _ROW, -(at // _ROW), f"{name}: {len(at)}", colour, [name] * len(at), symbol, 13)
        for at, (name, colour, symbol) in zip(places, _OUTCOMES, strict=True)
    ]
    return Chart(
        "hundred-patients",
        f"100 patients at a prevalence of {exact_percent(use.prevalence)}",
        "Each mark is one patient, rounded to whole patients. The cases come first, and then the "
        "controls.",
        Axis("Patients tested", range=(-0.7, _ROW - 0.3), labels=False),
        Axis(f"Rows of {_ROW}", range=(-4.6, 0.6), labels=False),
        layers,
        pd.DataFrame({"outcome": [name for name, *_ in _OUTCOMES], "patients": counts}),
        height=270,
    )
