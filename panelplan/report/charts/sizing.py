"""What the whole study's size buys: performance, and the chance of meeting the target."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from panelplan.advice import exact_percent
from panelplan.advice.scenarios import compare_scenarios
from panelplan.report.charts import spec
from panelplan.report.charts.spec import Axis, Band, Chart, Layer, Line, Points, Rule
from panelplan.report.charts.tradeoff import accuracy_axis, log_axis
from panelplan.report.tables import accuracy_title, by_study_size
from panelplan.study import PlannedStudy
from panelplan.study.assumed import AssumedStudy
from panelplan.study.sizing import Sizing

_HEIGHT = 420  # with room for the legend in half a page
_COLOURS = {"hopeful": spec.GREEN, "likely": spec.BLUE, "poor": spec.ORANGE}


def size_charts(study: PlannedStudy) -> list[Chart]:
    """None where all is measured. Any size can meet a relative target, so that has only one."""
    if (sizing := study.sizing) is None:
        return []
    if study.target.is_relative:
        return [_performance(study, sizing)]
    scenarios = compare_scenarios(study).scenarios if isinstance(study, AssumedStudy) else ()
    curves = {each.name: each.answer.sizing for each in scenarios if each.answer.sizing}
    return [_performance(study, sizing), _success(study, sizing, curves)]


def _performance(study: PlannedStudy, sizing: Sizing) -> Chart:
    x, target = sizing.per_class, study.target
    layers: list[Layer] = [
        Line(x, sizing.accuracy, accuracy_title(target), dashed=True),
        Band(x, sizing.low, sizing.high, "Its 80% range"),
    ]
    caption = "Each point is the best design in a study of that size."
    if target.point:
        layers += [
            Line(x, sizing.sensitivity, "Sensitivity", spec.GREEN, dashed=True),
            Line(x, sizing.specificity, "Specificity", spec.ORANGE, dashed=True),
        ]
        caption += (
            f" The threshold holds the {target.point.rate}, so more patients buy "
            f"{target.point.other}."
        )
    if not target.is_relative:
        layers.append(Rule(target.level, f"Target, {exact_percent(target.level)}"))
    return Chart(
        "performance-by-size",
        "Performance against the size of the whole study",
        caption,
        _size_axis(sizing),
        accuracy_axis(layers, "Expected in new patients"),
        layers,
        by_study_size(sizing),
        _HEIGHT,
    )


def _success(study: PlannedStudy, sizing: Sizing, scenarios: Mapping[str, Sizing]) -> Chart:
    """`scenarios` are drawn, if there are any, in place of the one line."""
    lines = scenarios or {"best design": sizing}
    layers: list[Layer] = [
        Line(each.per_class, each.assurance, name.capitalize(), _COLOURS.get(name, spec.BLUE), True)
        for name, each in lines.items()
    ]
    assurance = study.goal.assurance
    layers.append(Rule(assurance, f"Assurance asked, {exact_percent(assurance)}"))
    caption = "No size here reaches the assurance asked."
    if sizing.smallest:
        at = (sizing.sizes == sizing.smallest).all(axis=1)
        star = sizing.per_class[at], sizing.assurance[at]
        layers.append(Points(*star, "The smallest that will do", spec.RED, symbol="star", size=16))
        caption = "The star is the smallest study that reaches the assurance asked."
    tables = [
        by_study_size(each).assign(scenario=name) if scenarios else by_study_size(each)
        for name, each in lines.items()
    ]
    return Chart(
        "success-by-size",
        "Chance of success against the size of the whole study",
        f"The chance that the study's best design reaches {study.target}. {caption}",
        _size_axis(sizing),
        Axis("Chance of meeting the target", percent=True, range=(0, 1.04)),
        layers,
        pd.concat(tables),
        _HEIGHT,
    )


def _size_axis(sizing: Sizing) -> Axis:
    controls, cases = (np.array_equal(sizes, sizing.per_class) for sizes in sizing.sizes.T)
    who = "Patients per group" if controls == cases else "Cases" if cases else "Controls"
    return log_axis(f"{who} in the whole study", sizing.per_class.tolist())
