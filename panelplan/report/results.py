"""The figures and tables behind the recommendation, and what the study costs."""

from dataclasses import replace

import numpy as np
import pandas as pd

from empd_core.cost import Prices
from panelplan import advice
from panelplan.report import tables
from panelplan.report.charts import design as design_charts
from panelplan.report.charts import tradeoff as tradeoff_charts
from panelplan.report.document import Block, Heading, Paragraph, Table, figure, table
from panelplan.settings import PRICE_NAMES, Design
from panelplan.study import Study


def tradeoff_section(study: Study) -> list[Block]:
    outlook, design = study.outlook, study.design
    heading = Heading("Patients against genes")
    if design is None or not outlook.has_signal:
        return [heading, figure(tradeoff_charts.design_map(study.as_uploaded, None))]
    charts = [tradeoff_charts.design_map(outlook, design)]
    if outlook.is_forecast:
        charts.append(design_charts.forecast_curve(study, design.genes))
    else:
        charts.append(tradeoff_charts.accuracy_by_patients([outlook], design.genes))
        charts.append(tradeoff_charts.accuracy_by_genes([outlook], design.patients))
    blocks: list[Block] = [heading, *map(figure, charts)]
    if outlook.frontier().reached.any():
        frontier = (
            design_charts.forecast_frontier(study)
            if outlook.is_forecast
            else tradeoff_charts.frontier([outlook])
        )
        needed = table(
            f"The smallest panel for {advice.describe_target(study.goal)}",
            tables.for_reading(tables.genes_needed(outlook)),
            f"{'Forecast' if outlook.is_forecast else 'Measured'}, with "
            f"{100 * study.goal.assurance:g}% assurance.",
            text_columns=0,
        )
        blocks += [figure(frontier), needed]
    return blocks


def cost_section(study: Study) -> list[Block]:
    outlook, design, goal = study.outlook, study.design, study.goal
    if design is None or not outlook.has_signal:
        return []
    blocks: list[Block] = [Heading("Costs"), Paragraph(advice.describe_cost(outlook, design))]
    if goal.budget is not None:
        blocks.append(Paragraph(advice.describe_budget(outlook, goal.budget)))
    blocks.append(cost_table(study, design))
    if not outlook.options.empty:
        blocks.append(figure(design_charts.cost_front(outlook, design)))
    return blocks


def cost_table(study: Study, design: Design) -> Table:
    outlook, prices = study.outlook, study.goal.prices
    carried = np.array(design.genes + study.goal.reference_genes)
    rows = []
    for name, title in PRICE_NAMES.items():
        # Cost is linear in the prices, so a price of 1, alone, gives the quantity bought.
        unit = replace(prices, **{other: other == name for other in PRICE_NAMES})
        quantity = unit.two_phase(np.array(design.patients), carried, *outlook.study_size)
        price = getattr(prices, name)
        source = "placeholder" if price == getattr(Prices(), name) else "given"
        amounts = (quantity, price * quantity, price * unit.genome_wide(*outlook.study_size))
        rows.append([title, source, f"{price:,.2f}", *(f"{each:,.0f}" for each in amounts)])
    totals = (outlook.of(design).cost, outlook.genome_wide_cost)
    rows.append(["Total", "", "", "", *(f"{total:,.0f}" for total in totals)])
    header = ["Item", "Source", "Price", "Quantity", "Two phases", "All genome-wide"]
    return table(
        f"Costs with {advice.describe_design(design)}",
        pd.DataFrame(rows, columns=header),
        "In any one currency. A placeholder is not a quote: replace it before setting a budget. "
        f"With {prices.prevalence:.0%} cases among those enrolled, enrolment runs until both "
        "groups are full. Reference genes count as genes, and patients already profiled are "
        "included. The validation study is not.",
        text_columns=2,
        widths=(2.6, 1.1, 1, 1, 1.1, 1.5),
    )
