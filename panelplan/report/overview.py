"""The report's first pages: the answer, and its justification in words for a protocol."""

from panelplan.advice import advise, describe_design, describe_groups, exact_percent
from panelplan.report.document import Block, Heading, Paragraph, facts
from panelplan.report.methods import describe_pilot
from panelplan.settings import Design
from panelplan.study import Study
from panelplan.wording import counted

PURPOSE = "For research planning, not for diagnosing a patient."
_TITLES = {
    "recommended": "The recommended design",
    "picked": "The picked design",
    "closest": "The closest design",
}


def overview(study: Study, warnings: list[str]) -> list[Block]:
    """`warnings` are those of the data checks."""
    answer = advise(study)
    cautions = dict.fromkeys([*answer.cautions, *warnings])
    blocks: list[Block] = [
        Heading("The answer"),
        Paragraph(answer.headline, "answer" if answer.recommends else "caution"),
        Paragraph(answer.next_step),
        Paragraph(answer.scope),
        *(Paragraph(text, "caution") for text in cautions if text != study.dataset.technical),
    ]
    if answer.origin:
        basis = "Forecast, not measured." if study.forecast else "Medians over discovery draws."
        title = _TITLES[answer.origin]
        blocks.append(facts(title, ("Quantity", "Value"), dict(answer.figures), basis))
    return [
        *blocks,
        *(Paragraph(text) for text in (answer.cost_text, answer.choices_text) if text),
        Heading("About this report", 2),
        Paragraph(
            "In discovery (Phase 1 of Jaeger et al. 2005), a few patients are profiled genome-wide "
            "to choose a panel of genes. In the panel stage (their Phase 2), everyone is measured "
            "on that panel alone, and a classifier is trained. Accuracy is balanced: it is the "
            "mean of sensitivity and specificity, so chance is 50%. Relative accuracy compares it "
            "with profiling everyone genome-wide. Assurance is the chance that the study's one "
            "discovery reaches the target."
        ),
        Paragraph(
            "PanelPlan is for research planning. Neither this report nor its panel or model has "
            "been validated for clinical use, and none may be used to diagnose or treat a patient."
        ),
    ]


def justification(study: Study) -> list[str]:
    """A paragraph each. Only a design that meets the target is said to be justified."""
    answer = advise(study)
    refusal = f"No sample size can be justified from the pilot of {describe_pilot(study)}."
    if answer.cause == "technical":
        return [f"{refusal} {answer.next_step}"]
    if answer.cause == "no_evidence":
        return [
            f"{refusal} In a permutation test, the classes separated no better than shuffled "
            f"labels did (p = {study.evaluation.signal.p_value:.3f}). This does not show that they "
            "are alike: a small pilot can miss a real difference. More patients should be "
            "profiled genome-wide before a panel is chosen."
        ]
    if answer.design is None or answer.other_sizes is None:
        return [f"No sample size is justified. {answer.next_step}"]
    source = ""
    if study.validation.sensitivity is not None or study.validation.specificity is not None:
        source = " The planner stated the rates to expect."
    elif study.forecast:
        source = " The forecast gives only their mean, so both are set to it."
    return [
        _design(study, answer.design),
        f"{_evidence(study, answer.design)} {_conclusion(study)} {answer.pass_mark_text}",
        "The finished classifier needs a separate evaluation, sized for the precision of its "
        f"sensitivity and specificity (Wilson 1927; Buderer 1996).{source} "
        f"{answer.other_sizes.validation_text} No allowance is made for drop-out or failed assays.",
        "A formula that assumes independent genes serves as a cross-check (Dobbin and Simon "
        f"2007). {answer.other_sizes.cross_check_text}",
    ]


def _design(study: Study, design: Design) -> str:
    assert study.panel is not None
    carried = counted(design.genes, "marker gene")
    if len(study.panel.references):
        carried += f" and {counted(len(study.panel.references), 'reference gene')}"
    source = (
        "is that of the pilot data, and the figures below hold only for a study of that size"
        if study.goal.study_size is None
        else "was set by the planner; the calculation sizes discovery and the panel within it"
    )
    return (
        "The study has two phases (Jaeger et al. 2005). In discovery, "
        f"{describe_groups(study.dataset, (design.patients, design.patients))} are profiled "
        f"genome-wide to choose a panel of {carried}. In the panel stage, the panel alone is "
        f"measured in all {describe_groups(study.dataset, study.designs.study_size)}, those of "
        f"discovery included, and the classifier is trained on them. This total {source}."
    )


def _evidence(study: Study, design: Design) -> str:
    figures, target = dict(advise(study).figures), study.designs.target
    row = study.designs.of(design)
    aim = f"a balanced accuracy of {exact_percent(target.level)}"
    if target.is_relative:
        aim = (
            f"{exact_percent(target.level)} of the balanced accuracy that profiling everyone "
            "would give"
        )
    basis = "A forecast from a pilot of" if study.forecast else "Repeated cross-validation on"
    return (
        f"The aim is to reach {aim}, with a probability (assurance) of at least "
        f"{exact_percent(study.goal.assurance)}. {basis} {describe_pilot(study)} gives this design "
        f"a balanced accuracy of {figures['Balanced accuracy']}, against {row.reference:.0%} for "
        f"a panel of the same size chosen on everyone, and an assurance of {row.assurance:.0%}."
    )


def _conclusion(study: Study) -> str:
    answer, table = advise(study), study.designs
    if answer.origin == "recommended":
        assay = " and keeps its accuracy on a simulated assay" if table.assay else ""
        return (
            f"Of the {len(table.options)} designs considered, it is the cheapest that meets the "
            f"aim{assay}."
        )
    if answer.origin == "closest":
        return f"It is only the closest design, so its size is not justified. {answer.headline}"
    if not answer.recommends:
        return f"It was chosen by the planner, and its size is not justified. {answer.next_step}"
    other = table.recommended
    return "It was chosen by the planner, and meets the aim." + (
        f" The recommended design is {describe_design(other)}." if other else ""
    )
