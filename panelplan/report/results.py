"""The figures and tables behind the answer, and what the study costs."""

from panelplan.advice import advise, exact_percent
from panelplan.advice.scenarios import compare_scenarios
from panelplan.report import tables
from panelplan.report.charts import design as design_charts
from panelplan.report.charts import tradeoff as charts
from panelplan.report.charts import use as use_charts
from panelplan.report.document import Block, Heading, Table, facts, figure, prose, table
from panelplan.settings import Design
from panelplan.study import PlannedStudy, Study
from panelplan.study.assumed import AssumedStudy


def assumptions_section(study: AssumedStudy) -> list[Block]:
    scenarios = compare_scenarios(study).table
    return [
        Heading("The assumptions"),
        facts("What was assumed", ("Quantity", "Value"), study.inputs, "None of it was measured."),
        table("The hopeful, likely and poor scenarios", scenarios, text_columns=scenarios.shape[1]),
    ]


def choices_section(study: PlannedStudy) -> list[Block]:
    answer = advise(study)
    if not answer.choices:
        return []
    cells = tables.choices(answer.choices)
    caption = (
        "The economical design is the cheapest that meets the target, and the best is the most "
        "accurate that the platform and the budget allow."
    )
    side_by_side = table("The designs side by side", cells, caption, text_columns=cells.shape[1])
    return [Heading("Designs to choose from"), *prose(answer.choices_text), side_by_side]


def use_section(study: PlannedStudy) -> list[Block]:
    if (use := advise(study).use) is None:
        return []
    texts = prose(use_charts.whose(advise(study)), use.text)
    drawn = (use_charts.hundred_patients, use_charts.roc_curve, use_charts.net_benefit)
    return [Heading("The test in the clinic"), *texts, *(figure(f(use)) for f in drawn)]


def tradeoff_section(study: PlannedStudy) -> list[Block]:
    designs, design = study.designs, advise(study).design
    blocks: list[Block] = [Heading("Patients against genes")]
    if isinstance(study, Study) and not study.has_signal:
        return [*blocks, figure(charts.design_map(study.pilot_designs, None))]
    blocks.append(figure(charts.design_map(designs, design)))
    if design is not None:
        blocks.append(figure(charts.accuracy_by_patients(designs, design.genes)))
        blocks.append(figure(charts.accuracy_by_genes(designs, design.patients)))
    if designs.relative.frontier().reached.any() or designs.frontier().reached.any():
        blocks.append(figure(charts.papers_frontier(designs)))
    if designs.frontier().reached.any():
        rows = tables.genes_needed(designs).dropna(subset="assurance")
        needed = table(
            f"The smallest panel for {designs.target}",
            tables.for_reading(rows, designs.target),
            f"{designs.basis.capitalize()}, with {exact_percent(study.goal.assurance)} assurance. "
            "With a discovery that is not listed, no panel reaches the target.",
            text_columns=0,
        )
        blocks.append(needed)
    return blocks


def paper_section(study: Study) -> list[Block]:
    if study.paper_designs is None:
        return []
    own, others = study.pilot_designs, {charts.PAPER: study.paper_designs}
    design = study.design or Design(10, 10)
    drawn = (
        charts.accuracy_by_patients(own, charts.nearest(own.panel_sizes, design.genes), others),
        charts.accuracy_by_genes(own, charts.nearest(own.phase1_sizes, design.patients), others),
        charts.papers_frontier(own, others),
    )
    how = (
        "These figures are measured on the upload. The original method, which ranks genes by the "
        "t statistic and classifies with a support vector machine (Jaeger et al. 2005), was run "
        "on the same folds and discovery draws."
    )
    return [Heading("Beside the original method"), *prose(how), *map(figure, drawn)]


def cost_section(study: PlannedStudy) -> list[Block]:
    answer = advise(study)
    if answer.design is None:
        return []
    blocks = [Heading("Costs"), *prose(answer.cost_text), cost_table(study, answer.design)]
    if not study.designs.options.empty:
        blocks.append(figure(design_charts.cost_front(study, answer.design)))
    return blocks


def cost_table(study: PlannedStudy, design: Design) -> Table:
    cells, prevalence = tables.costs(study, design), exact_percent(study.goal.prices.prevalence)
    warning = " A placeholder is not a quote." if study.goal.placeholders else ""
    enrolled = f" With {prevalence} cases among those enrolled, enrolment runs until both groups "
    enrolled += "are full."
    return table(
        f"Costs with {study.describe(design)}",
        cells,
        f"In any one currency.{warning}{enrolled * (not study.is_paired)} Reference genes count as "
        "genes. The validation study and failed assays are not included.",
        text_columns=2,
        widths=(2.6, 1.7, 0.9, 1.1, *[1.35] * (cells.shape[1] - 4)),
    )
