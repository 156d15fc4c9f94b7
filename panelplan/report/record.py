"""What a reviewer checks: the data, the limits, the reporting items and how to run it again."""

from datetime import date

from panelplan import __version__
from panelplan.cohort import Cohort
from panelplan.dataset import class_sizes
from panelplan.dataset.quality import QualityReport
from panelplan.report.charts.quality import pca_chart
from panelplan.report.document import Block, Bullets, Heading, Paragraph, Table, facts, figure
from panelplan.report.methods import left_out_notes
from panelplan.study import Study
from panelplan.study.assumed import AssumedStudy
from panelplan.wording import describe_cohort

_TRIPOD_ITEMS = (
    ("9a", "Choice of predictors", "Methods; The panel"),
    ("10", "Study size, for development and evaluation", "Sample-size justification"),
    ("11", "Missing and omitted data", "Data checks"),
    ("12a, 12b", "Use of the data, and handling of predictors", "Methods"),
    ("12c", "Model, tuning and internal validation", "Methods; Model specification"),
    ("12e", "Measures of performance", "Methods"),
    ("13", "Class imbalance", "Methods"),
    ("15", "Model output and threshold", "Model specification"),
    ("22", "The full model", "Model specification"),
    ("26", "Limitations", "Assumptions and limits"),
)
_IN_THE_CLINIC = (
    "Predictive values and net benefit hold only at the prevalence given, and for patients like "
    "the study's. Performance in subgroups was not assessed."
)


def data_section(study: Study, cohort: Cohort, quality: QualityReport) -> list[Block]:
    dataset = study.dataset
    besides = ", besides those left out on request" * bool(left_out_notes(cohort))
    upload = [f"Read{besides}: {describe_cohort(cohort)}", *(f"{n}." for n in class_sizes(dataset))]
    steps = [*cohort.notes, *dataset.notes, *study.evaluation.candidates.notes]
    return [
        Heading("Data checks"),
        Bullets(upload),
        Heading("What was done to the data", 2),
        Bullets(steps),
        Heading("What the checks found", 2),
        *(Paragraph(warning, "caution") for warning in quality.warnings),
        Bullets([*quality.remarks, *quality.passed]),
        figure(pca_chart(dataset, quality)),
    ]


def limits_section(study: Study) -> list[Block]:
    limits = [
        "The study's patients are assumed to resemble the pilot's, and to be sampled, labelled "
        "and measured in the same way. A batch that goes with the class inflates every accuracy, "
        "and can be found only if the sample sheet names it.",
        "All validation here is internal. It does not replace a study of new patients.",
        "Designs are compared on the same data that estimate their accuracy, so the figure for "
        "one that is picked as good is slightly hopeful.",
        "The panel stage is imitated with the genome-wide values of its genes. A real assay is "
        "another platform, and its classifier must be trained on its own measurements.",
        _IN_THE_CLINIC,
        "Another discovery would often choose other genes of similar accuracy. A gene's place on "
        "the panel is no evidence that it causes the condition.",
    ]
    if study.forecast is None:
        basis = (
            "Assurance and the boxes show the luck of the discovery draw among the uploaded "
            "patients. Another cohort of this size would give other figures, and the 95% interval, "
            "which treats the held-out calls as independent, is only a guide to how far."
        )
    else:
        basis = (
            "The planned study's figures are a forecast, whose interval is meant to miss one time "
            "in five. It may miss more often on data unlike the cohorts that it was fitted to. "
            "The plan should be repeated as patients accrue."
        )
    if not study.has_signal:
        basis = (
            "The test for signal looks for genes whose mean differs between the classes. Wrong "
            "labels, or a difference in only some of the cases, can hide one."
        )
        del limits[1:]
    if study.goal.external:
        limits[0] = (
            "The data are someone else's. The study's own patients, platform and labels will "
            "differ from them, and the wider range allows for that only roughly."
        )
    if study.method.protocol == "paper":
        limits.append(
            "The original method draws a new discovery for each held-out patient, which averages "
            "the luck away: measured ranges are too narrow, and measured assurance too sure."
        )
    return [Heading("Assumptions and limits"), Bullets([basis, *limits])]


def assumed_record(study: AssumedStudy) -> list[Block]:
    limits = [
        "Every figure follows from the assumptions, and none from patients. The ranges and the "
        "assurance hold the luck of one study, but not the chance that the assumptions are wrong, "
        "which the scenarios show.",
        "Real effects differ from gene to gene, real genes are not normally distributed, and "
        "real samples come in batches. The plan should be repeated once a pilot is profiled.",
        "There is no gene list and no model, because no gene was measured.",
        "The panel's assay is taken to measure a gene as well as the genome-wide profile does.",
        _IN_THE_CLINIC,
    ]
    values = {
        "Report made": date.today().isoformat(),
        "Random seed": str(study.method.seed),
        "Version": f"PanelPlan {__version__}",
    }
    return [
        Heading("Limits"),
        Bullets(limits),
        Heading("Reproducibility"),
        facts("The record of this run", ("Entry", "Value"), values),
    ]


def tripod_section(headings: set[str]) -> list[Block]:
    """`headings` are those of the report's other sections."""
    rows = [
        (item, topic, "; ".join(p for p in places.split("; ") if p in headings) or "No model yet")
        for item, topic, places in _TRIPOD_ITEMS
    ]
    caption = (
        "From the TRIPOD+AI checklist (Collins et al. 2024). The protocol must add the rest, such "
        "as the setting, eligibility, how the outcome is assessed, blinding, fairness and ethics."
    )
    header = ("Item", "Topic", "Section")
    items = Table("Where this report meets the items", caption, header, rows, (1, 4, 3.4), 3)
    return [Heading("Reporting checklist"), items]


def provenance_section(study: Study, cohort: Cohort) -> list[Block]:
    record = study.evaluation.tradeoff.record
    versions = (("PanelPlan", __version__), *record.versions)
    values = {
        "Report made": date.today().isoformat(),
        "Random seed": str(record.seed),
        "Input digest (SHA-256)": study.dataset.digest,
        "Protocol": f"{record.protocol}; {record.n_folds} folds, {record.repeats} repeats",
        "Versions": ", ".join(" ".join(pair) for pair in versions),
    }
    caption = (
        "The digest covers the prepared values, classes, patients and preprocessing. The same "
        "input, settings, seed and versions give the same numbers."
    )
    blocks: list[Block] = [
        Heading("Reproducibility"),
        facts("The record of this run", ("Entry", "Value"), values, caption),
    ]
    if reading := {decision.title: decision.value or "none" for decision in cohort.decisions}:
        blocks.append(facts("How the files were read", ("Setting", "Value"), reading))
    return blocks
