"""The forecast and the cost. What is forecast is dashed or hollow; what is measured is solid."""

import pandas as pd

from empd_core import Forecast, Tradeoff
from panelplan.advice import describe_target
from panelplan.report.charts import spec
from panelplan.report.charts.spec import Axis, Band, Chart, Layer, Line, Points
from panelplan.report.charts.tradeoff import GENES, PATIENTS, log_axis
from panelplan.report.tables import genes_needed
from panelplan.settings import Design
from panelplan.study import Study
from panelplan.study.designs import Outlook


def forecast_curve(study: Study, genes: int, truth: Tradeoff | None = None) -> Chart:
    """`truth` is the finished study, where it is known."""
    ahead, pilot = (o.designs[o.designs.genes == genes] for o in (study.outlook, study.as_uploaded))
    x, size = ahead.patients_per_group, study.outlook.study_size[0]
    layers: list[Layer] = [
        Band(x, ahead.low, ahead.high, "80% interval", spec.ORANGE),
        Line(x, ahead.accuracy, f"Forecast, study of {size} per group", spec.ORANGE, dashed=True),
        Line(pilot.patients_per_group, pilot.accuracy, "Measured in the pilot alone"),
    ]
    tables = [ahead.assign(kind="forecast"), pilot.assign(kind="pilot")]
    if truth is not None:
        known = truth.median[:, truth.panel_sizes.tolist().index(genes)]
        layers.append(Line(truth.phase1_sizes, known, "Measured in the full cohort", spec.GREEN))
        columns = {"patients_per_group": truth.phase1_sizes, "genes": genes, "accuracy": known}
        tables.append(pd.DataFrame(columns).assign(kind="full cohort"))
    return Chart(
        "forecast",
        f"Forecast accuracy with {genes} genes",
        "The dashed line is the forecast for the planned study, whose classifier is trained on "
        "more patients than the pilot's. Eight times in ten, the truth lies within the band.",
        log_axis(PATIENTS, study.outlook.source.phase1_sizes),
        Axis("Accuracy", percent=True),
        layers,
        pd.concat(tables)[["kind", "patients_per_group", "genes", "accuracy", "low", "high"]],
    )


def forecast_frontier(study: Study) -> Chart:
    outlook, goal = study.outlook, study.goal
    assert isinstance(outlook.source, Forecast)
    band = outlook.source.frontier_band(goal.target, absolute=goal.absolute)
    hopeful, cautious = (edge.genes_needed for edge in band)
    beyond = 1.15 * outlook.source.panel_sizes.max()  # the top of the plot stands for not reached
    low, high = ([genes or beyond for genes in edge.values()] for edge in (hopeful, cautious))
    planned, pilot = outlook.frontier().genes_needed, study.as_uploaded.frontier().genes_needed
    name = f"Forecast, {100 * goal.assurance:g}% assurance"
    return Chart(
        "forecast-frontier",
        f"The forecast frontier for {describe_target(goal)}",
        "Genes needed in the planned study. The band is where its frontier may turn out to lie. "
        "The pilot's own frontier is too hopeful, because it aims at the pilot's lower accuracy.",
        log_axis(PATIENTS, outlook.source.phase1_sizes),
        log_axis(GENES, outlook.source.panel_sizes),
        [
            Band(list(planned), low, high, "80% interval, median Phase 1", spec.ORANGE),
            Line(list(planned), list(planned.values()), name, spec.ORANGE, dashed=True),
            Line(list(pilot), list(pilot.values()), "Measured in the pilot alone"),
        ],
        genes_needed(outlook).assign(band_low=hopeful.values(), band_high=cautious.values()),
    )


def cost_front(outlook: Outlook, marked: Design | None) -> Chart:
    options, forecast = outlook.options, outlook.is_forecast
    layers: list[Layer] = []
    for reaches, rows in options.groupby("reaches_target"):
        layers.append(
            Points(
                rows.cost,
                rows.accuracy,
                "Meets the target" if reaches else "Falls short",
                spec.GREEN if reaches else spec.GREY,
                [
                    f"{r.patients_per_group} patients per group, {r.genes} genes"
                    for r in rows.itertuples()
                ],
                "circle-open" if forecast else "circle",
            )
        )
    front, colour = outlook.front, spec.ORANGE if forecast else spec.BLUE
    layers.append(Line(front.cost, front.accuracy, "Best for its cost", colour, forecast, False))
    if marked is not None:
        row = outlook.of(marked)
        star = Points([row.cost], [row.accuracy], "Chosen design", spec.RED, symbol="star", size=16)
        layers.append(star)
    return Chart(
        "cost",
        "Cost against accuracy",
        "Each point is a design, and none beats the line for the same money. Profiling everyone "
        f"genome-wide costs {outlook.genome_wide_cost:,.0f}.",
        Axis("Cost of the study"),
        Axis("Forecast accuracy" if forecast else "Accuracy", percent=True),
        layers,
        options,
    )


def design_near(outlook: Outlook, cost: float, accuracy: float) -> Design:
    """The design behind a point of `cost_front`."""
    options = outlook.options
    distance = (options.cost - cost).abs() / max(cost, 1) + (options.accuracy - accuracy).abs()
    row = options.loc[distance.idxmin()]
    return Design(int(row.patients_per_group), int(row.genes))
