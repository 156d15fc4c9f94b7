"""The figures and tables behind the answer, and what the study costs."""

import pandas as pd

from panelplan.advice import advise, describe_design, exact_percent
from panelplan.report import tables
from panelplan.report.charts import design as design_charts
from panelplan.report.charts import tradeoff as charts
from panelplan.report.document import Block, Heading, Paragraph, Table, figure, table
from panelplan.settings import Design
from panelplan.study import Study


def tradeoff_section(study: Study) -> list[Block]:
    designs, design = study.designs, advise(study).design
    blocks: list[Block] = [Heading("Patients against genes")]
    if not study.has_signal:
        return [*blocks, figure(charts.design_map(study.pilot_designs, None))]
    blocks.append(figure(charts.design_map(designs, design)))
    if design is not None:
        blocks.append(figure(charts.accuracy_by_patients(designs, design.genes)))
        blocks.append(figure(charts.accuracy_by_genes(designs, design.patients)))
    if designs.frontier().reached.any():
        needed = table(
            f"The smallest panel for {designs.target}",
            tables.for_reading(tables.genes_needed(designs)),
            f"{designs.performance.basis.capitalize()}, with "
            f"{exact_percent(study.goal.assurance)} assurance.",
            text_columns=0,
        )
        blocks += [figure(charts.frontier(designs)), needed]
    return blocks


def cost_section(study: Study) -> list[Block]:
    answer = advise(study)
    if answer.design is None:
        return []
    blocks: list[Block] = [
        Heading("Costs"),
        *(Paragraph(text) for text in (answer.cost_text, answer.choices_text) if text),
        cost_table(study, answer.design),
    ]
    if not study.designs.options.empty:
        blocks.append(figure(design_charts.cost_front(study.designs, answer.design)))
    return blocks


def cost_table(study: Study, design: Design) -> Table:
    designs, prices = study.designs, study.goal.prices
    rows = []
    for item in advise(study).cost_items:
        source = "placeholder" if item.is_placeholder else "given"
        cells = (f"{amount:,.2f}" for amount in (item.amount, item.genome_wide_amount))
        price = tables.price_text(item.price)
        rows.append([item.title, source, price, f"{item.quantity:,}", *cells])
    totals = (designs.of(design).cost, designs.genome_wide_cost)
    rows.append(["Total", "", "", "", *(f"{total:,.2f}" for total in totals)])
    header = ["Item", "Source", "Price", "Quantity", "Two phases", "All genome-wide"]
    warning = " A placeholder is not a quote." if study.goal.placeholders else ""
    return table(
        f"Costs with {describe_design(design)}",
        pd.DataFrame(rows, columns=header),
        f"In any one currency.{warning} With {exact_percent(prices.prevalence)} cases among those "
        "enrolled, enrolment runs until both groups are full. Reference genes count as genes, and "
        "patients already profiled are included. The validation study is not.",
        text_columns=2,
        widths=(1.9, 1.35, 0.95, 1.1, 1.5, 1.5),
    )
