"""The forecast and the cost. What is forecast is dashed or hollow; what is measured is solid."""

import pandas as pd

from empd_core import Tradeoff
from panelplan.report.charts import spec
from panelplan.report.charts.spec import Axis, Band, Chart, Layer, Line, Points
from panelplan.report.charts.tradeoff import PATIENTS, STARRED, accuracy_axis, log_axis
from panelplan.report.tables import accuracy_title
from panelplan.settings import Design
from panelplan.study import PlannedStudy, Study
from panelplan.study.designs import DesignTable


def forecast_curve(study: Study, genes: int, truth: Tradeoff | None = None) -> Chart:
    """`truth` is the finished study, where it is known."""
    ahead, pilot = (t.rows[t.rows.genes == genes] for t in (study.designs, study.pilot_designs))
    x, size = ahead.patients_per_group, study.describe_size(study.size)
    layers: list[Layer] = [
        Band(x, ahead.low, ahead.high, "80% interval", spec.ORANGE),
        Line(x, ahead.accuracy, f"Forecast, study of {size}", spec.ORANGE, dashed=True),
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
        log_axis(PATIENTS, study.designs.phase1_sizes),
        accuracy_axis(layers, accuracy_title(study.target)),
        layers,
        pd.concat(tables)[["kind", "patients_per_group", "genes", "accuracy", "low", "high"]],
    )


def cost_front(study: PlannedStudy, starred: Design | None) -> Chart:
    designs = study.designs
    options, forecast = designs.options, designs.basis != "measured"
    layers: list[Layer] = []
    for reaches, rows in options.groupby("reaches_target"):
        layers.append(
            Points(
                rows.cost,
                rows.accuracy,
                "Meets the target" if reaches else "Falls short",
                spec.GREEN if reaches else spec.GREY,
                [study.describe(Design(r.patients_per_group, r.genes)) for r in rows.itertuples()],
                "circle-open" if forecast else "circle",
            )
        )
    front, colour = designs.front, spec.ORANGE if forecast else spec.BLUE
    layers.append(Line(front.cost, front.accuracy, "Best for its cost", colour, forecast, False))
    if starred is not None:
        row = designs.of(starred)
        star = Points([row.cost], [row.accuracy], STARRED, spec.RED, symbol="star", size=16)
        layers.append(star)
    return Chart(
        "cost",
        f"Cost against {designs.basis} accuracy",
        "Each point is a design, and none beats the line for the same money. Profiling everyone "
        f"genome-wide costs {designs.genome_wide_cost:,.0f}.",
        Axis("Cost of the study"),
        accuracy_axis(layers, accuracy_title(study.target)),
        layers,
        options,
    )


def design_near(designs: DesignTable, cost: float, accuracy: float) -> Design:
    """The design behind a point of `cost_front`."""
    options = designs.options
    distance = (options.cost - cost).abs() / max(cost, 1) + (options.accuracy - accuracy).abs()
    nearest = options.loc[distance.idxmin()]
    return Design(int(nearest.patients_per_group), int(nearest.genes))
