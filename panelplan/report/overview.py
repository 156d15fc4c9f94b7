"""The first page: the answer, and the design that the rest of the report is about."""

from panelplan import advice
from panelplan.report.document import Block, Heading, Paragraph, Table, facts
from panelplan.report.tables import HEADINGS
from panelplan.study import Study

PURPOSE = "For research planning, not for diagnosing a patient."


def overview(study: Study, warnings: list[str]) -> list[Block]:
    """`warnings` are those of the data checks, and the cautions that the answer does not hold."""
    said, outlook = advice.advise(study), study.outlook
    blocks: list[Block] = [
        Heading("Recommendation"),
        Paragraph(said.headline, "answer" if said.recommends else "caution"),
        Paragraph(said.next_step),
        Paragraph(said.scope),
        *(Paragraph(warning, "caution") for warning in warnings),
    ]
    if upgrade := advice.describe_upgrade(outlook):
        blocks.append(Paragraph(upgrade))
    if study.design not in (None, outlook.cheapest):
        whose = "The planner's choice" if study.design == study.chosen else "The closest design"
        blocks += [Heading(whose, 2), Paragraph(advice.describe_choice(study))]
    if study.design is not None and outlook.has_signal:
        blocks += [_design_table(study), Paragraph(advice.describe_cost(outlook, study.design))]
    return [
        *blocks,
        Heading("About this report", 2),
        Paragraph(
            "In a two-phase study, a few patients are profiled genome-wide to choose a panel of "
            "genes (Phase 1). Everyone is then measured on that panel alone, and a classifier is "
            "trained (Phase 2). Accuracy is the mean of sensitivity and specificity, so chance is "
            "50%. Relative accuracy compares it with profiling everyone genome-wide. Assurance is "
            "the chance that the study's one Phase 1 reaches the target."
        ),
        Paragraph(
            "PanelPlan is for research planning. Neither this report nor its panel or model has "
            "been validated for clinical use, and none may be used to diagnose or treat a patient."
        ),
    ]


def _design_table(study: Study) -> Table:
    design, panel, outlook = study.design, study.panel, study.outlook
    assert design is not None and panel is not None
    row = outlook.of(design)
    values = {
        "Whole study": "{1:,} cases and {0:,} controls".format(*outlook.study_size),
        HEADINGS["patients_per_group"]: str(design.patients),
        HEADINGS["genes"]: f"{design.genes}, and {len(panel.references)} for reference",
        "Accuracy": f"{row.accuracy:.0%} ({advice.describe_interval(outlook, design)})",
        "Relative accuracy": f"{row.relative_accuracy:.0%}",
        "Assurance": f"{row.assurance:.0%}, for {advice.describe_target(study.goal)}",
    }
    if not outlook.is_forecast:
        values["Accuracy in 80% of Phase-1 draws"] = f"{row.low:.0%} to {row.high:.0%}"
        values["Sensitivity and specificity"] = f"{row.sensitivity:.0%} and {row.specificity:.0%}"
        values["Area under the ROC curve"] = f"{row.auc:.2f}"
    is_recommended = design == outlook.cheapest
    title = "The recommended design" if is_recommended else "The design in this report"
    basis = "Forecast, not measured." if outlook.is_forecast else "Medians over Phase-1 draws."
    return facts(title, ("Quantity", "Value"), values, basis)
