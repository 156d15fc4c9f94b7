"""The figures of a validation study."""

import pandas as pd

from empd_core.metrics import CalibrationCheck
from panelplan.classification.validation import Discrimination, Validated
from panelplan.report.charts import spec
from panelplan.report.charts.spec import Axis, Chart, Line, Points, diagonal
from panelplan.wording import counted

_UNIT = (-0.02, 1.02)


def validation_charts(result: Validated) -> list[Chart]:
    """There are none unless both classes have patients with a call."""
    if not (result.discrimination and result.calibration):
        return []
    return [_roc_chart(result, result.discrimination), _calibration_chart(result.calibration)]


def _roc_chart(result: Validated, found: Discrimination) -> Chart:
    sensitivity, specificity = result.rates
    x, y = 1 - (specificity.value or 0), sensitivity.value
    false, true = [1 - end for end in specificity.interval], sensitivity.interval
    curve = found.roc.false_positive_rate, found.roc.sensitivity
    layers: list[spec.Layer] = [
        diagonal("Chance"),
        Line(*curve, f"AUC {found.auc:.2f}", markers=False),
        Line(false, [y, y], colour=spec.RED, markers=False, width=1.5),
        Line([x, x], true, colour=spec.RED, markers=False, width=1.5),
        Points([x], [y], "The locked threshold", spec.RED, size=10),
    ]
    caption = "The point is the test as it was locked, and its bars are the two 95% intervals."
    if result.verdict != "no_marks":
        right, bottom = 1 - (specificity.lowest or 0), sensitivity.lowest or 0
        corner = [0, right, right], [bottom, bottom, 1]
        layers.append(Line(*corner, "Lowest acceptable", spec.GREEN, dashed=True, markers=False))
        caption += " To pass, they must lie above and to the left of the lowest acceptable rates."
    return Chart(
        "validation-roc",
        "ROC curve",
        caption,
        Axis("False-positive rate (1 - specificity)", percent=True, range=_UNIT),
        Axis("Sensitivity", percent=True, range=_UNIT),
        layers,
        found.roc,
    )


def _calibration_chart(check: CalibrationCheck) -> Chart:
    bins = pd.DataFrame(check.bins)
    bars = (
        Line([each.stated] * 2, [each.low, each.high], markers=False, width=1)
        for each in check.bins
    )
    hover = [counted(each.patients, "patient") for each in check.bins]
    return Chart(
        "validation-calibration",
        "Calibration",
        "Each point is a group of patients with similar probabilities, with its 95% interval. On "
        "the diagonal, a stated 80% comes true 80% of the time. The probabilities are at these "
        "patients' share of cases.",
        Axis("Stated probability of being a case", percent=True, range=_UNIT),
        Axis("Share who were cases", percent=True, range=_UNIT),
        [diagonal("Ideal"), *bars, Points(bins.stated, bins.observed, "Patients", hover=hover)],
        bins,
    )
