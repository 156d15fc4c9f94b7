"""Why the study has its size, in words for a protocol or a grant."""

from panelplan.advice import Answer, OtherSizes, advise
from panelplan.advice.words import BASES
from panelplan.report import tables
from panelplan.report.charts.sizing import size_charts
from panelplan.report.document import Block, Heading, figure, prose, table
from panelplan.report.methods import describe_pilot
from panelplan.settings import Design
from panelplan.study import PlannedStudy, Study
from panelplan.wording import counted


def justification_section(study: PlannedStudy) -> list[Block]:
    """Only a design that meets the target is said to be justified."""
    answer = advise(study)
    blocks: list[Block] = [Heading("Sample-size justification")]
    if isinstance(study, Study) and not study.has_signal:
        return [*blocks, *prose(*_without_signal(study))]
    curves = [figure(chart) for chart in size_charts(study)]
    design, sizes = answer.design, answer.other_sizes
    if design is None or sizes is None or answer.origin == "closest":
        refusal = f"No sample size is justified. {answer.headline} {answer.next_step}"
        return [*blocks, *prose(refusal, answer.size_text), *curves]
    blocks += prose(_design(study, design), answer.cheaper_text)
    blocks += prose(_evidence(study, design), answer.pass_mark_text)
    blocks += [Heading("Validation and its pass marks", 2), *_validation(study, sizes)]
    if enrolment := answer.enrolment:
        parts = table("The patients to enrol", tables.enrolment(enrolment), widths=(4, 1, 1, 1))
        blocks += [Heading("Enrolment", 2), *prose(enrolment.text), parts]
    return [
        *blocks,
        Heading("Cross-checks", 2),
        *prose(
            "Two published formulas answer related questions (Dobbin and Simon 2007; Riley et al. "
            "2020)."
            if sizes.riley_text
            else "A published formula answers a related question (Dobbin and Simon 2007).",
            *sizes.cross_checks,
        ),
        *curves,
    ]


def _without_signal(study: Study) -> list[str]:
    answer = advise(study)
    refusal = f"No sample size can be justified from the pilot of {describe_pilot(study)}."
    if answer.cause == "technical":
        return [f"{refusal} {answer.next_step}"]
    if answer.verdict == "profile_more":
        refusal += (
            " It gives too little evidence that the classes differ. That does not show that they "
            "are alike: a small pilot can miss a real difference."
        )
    ruled_out = answer.interim.ruled_out if answer.interim else None
    return [" ".join(filter(None, (refusal, ruled_out))), answer.next_step]


def _design(study: PlannedStudy, design: Design) -> str:
    carried = counted(design.genes, "marker gene")
    if study.reference_genes:
        carried += f" and {counted(study.reference_genes, 'reference gene')}"
    return (
        "The study has two phases (Jaeger et al. 2005). In discovery, "
        f"{study.describe_size(study.designs.discovery(design))} are profiled genome-wide to "
        f"choose a panel of {carried}. In the panel stage, the panel alone is measured in all "
        f"{study.describe_size(study.size)}, those of discovery included, and the classifier is "
        f"trained on them. {advise(study).size_text}"
    )


def _evidence(study: PlannedStudy, design: Design) -> str:
    answer = advise(study)
    figures = dict(answer.figures)
    assert answer.interval is not None
    return (
        f"{answer.aim} {BASES[answer.basis].evidence.format(study.source)} gives this design a "
        f"sensitivity of {figures['Sensitivity']}, a specificity of {figures['Specificity']}, a "
        f"balanced accuracy of {figures['Balanced accuracy']} and an AUC of "
        f"{figures['Area under the ROC curve']}, with {answer.interval.level:.0%} intervals in "
        f"brackets. Its assurance is {figures['Assurance']}. {_conclusion(study, answer)}"
    )


def _conclusion(study: PlannedStudy, answer: Answer) -> str:
    designs = study.designs
    if answer.origin == "recommended":
        assay = ", and keeps its accuracy on a simulated assay" if designs.assay else ""
        return f"It was chosen by that rule among {counted(len(designs.options), 'design')}{assay}."
    if not answer.recommends:
        return f"It was chosen by the planner, and its size is not justified. {answer.next_step}"
    other = designs.recommended
    return "It was chosen by the planner, and meets the target." + (
        f" The recommended design is {study.describe(other)}." if other else ""
    )


def _validation(study: PlannedStudy, sizes: OtherSizes) -> list[Block]:
    stated = study.validation.sensitivity is not None or study.validation.specificity is not None
    return prose(
        "The finished classifier is locked, with its threshold, and tested on new patients. "
        + "The planner stated the rates to expect. " * stated
        + " ".join(filter(None, (sizes.power_text, sizes.pass_marks_text))),
        f"It {'can also be' if sizes.powered else 'is therefore'} sized for precision "
        "(Wilson 1927; Buderer 1996). " + sizes.validation_text,
    )
