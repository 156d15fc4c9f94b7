"""The report's first page: the answer."""

from panelplan.advice import advise
from panelplan.advice.scenarios import compare_scenarios
from panelplan.advice.words import BASES
from panelplan.report.document import Block, Heading, Paragraph, facts, prose
from panelplan.study import PlannedStudy
from panelplan.study.assumed import AssumedStudy

PURPOSE = "For research planning, not for diagnosing a patient."
_TITLES = {
    "recommended": "The recommended design",
    "picked": "The picked design",
    "closest": "The closest design",
}
# The rest of a design's figures are in the section on it.
_ON_PAGE_ONE = (
    "Whole study",
    "Discovery",
    "Genes on the panel",
    "Sensitivity",
    "Specificity",
    "Balanced accuracy",
    "Area under the ROC curve",
    "Assurance",
    "Cost",
    "Still to spend",
)


def overview(study: PlannedStudy, warnings: list[str]) -> list[Block]:
    """`warnings` are those of the data checks."""
    answer = advise(study)
    blocks: list[Block] = [
        Heading("The answer"),
        Paragraph(answer.headline, "answer" if answer.recommends else "caution"),
        *prose(answer.range_text, answer.next_step),
    ]
    if isinstance(study, AssumedStudy):
        blocks.append(Paragraph(compare_scenarios(study).text))
    header = ("Quantity", "Value")
    if answer.origin and answer.interval:
        figures = {name: text for name, text in answer.figures if name in _ON_PAGE_ONE}
        if answer.enrolment:
            figures["Patients to enrol in all"] = (
                f"{answer.enrolment.total:,}, for development and validation"
            )
        caption = f"{BASES[answer.basis].title}, with {answer.interval.level:.0%} intervals."
        if study.goal.placeholders:
            caption += " Costs rest on placeholder prices."
        blocks.append(facts(_TITLES[answer.origin], header, figures, caption))
    elif answer.interim and answer.interim.figures:
        blocks.append(facts("What the pilot shows", header, dict(answer.interim.figures)))
    cautions = dict.fromkeys([*answer.cautions, *warnings])
    blocks += [Paragraph(text, "caution") for text in cautions if text != answer.next_step]
    if answer.aim:
        blocks += [Heading("The aim", 2), Paragraph(answer.aim)]
    return [*blocks, Paragraph(answer.scope)]


def about() -> list[Block]:
    return [
        Heading("About this report", new_page=True),
        Paragraph(
            "In discovery (Phase 1 of Jaeger et al. 2005), a few patients are profiled genome-wide "
            "to choose a panel of genes. In the panel stage (their Phase 2), everyone is measured "
            "on that panel alone, and a classifier is trained. Validation then tests it on new "
            "patients. Sensitivity is the share of cases found, and specificity that of controls "
            "cleared. Balanced accuracy is their mean, so chance is 50%. Relative accuracy "
            "compares it with profiling everyone genome-wide. Assurance is the chance that the one "
            "study reaches the target."
        ),
        Paragraph(
            "PanelPlan is for research planning. Nothing in this report has been validated for "
            "clinical use, or may be used to diagnose or treat a patient."
        ),
    ]
