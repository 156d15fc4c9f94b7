"""What a finished study hands over."""

import pandas as pd

from panelplan import advice
from panelplan.cohort import Cohort
from panelplan.dataset import class_sizes
from panelplan.exports import csv_bytes, list_bytes
from panelplan.model import lock_study
from panelplan.report import report_files, tables
from panelplan.storage import save_study
from panelplan.study import Study

# Every file that a run can write.
NAMES = (
    "report.pdf",
    "report.docx",
    "summary.txt",
    "tradeoff.csv",
    "forecast.csv",
    "frontier.csv",
    "patients_needed.csv",
    "panel.csv",
    "panel.txt",
    "panel.xlsx",
    "panel.gmt",
    "reference_genes.csv",
    "model.json",
    "study.panelplan",
)


def summary(study: Study) -> list[str]:
    """The answer and what goes with it, a paragraph each."""
    said = advice.advise(study)
    return [said.headline, said.next_step, said.scope, *advice.cautions(study), *details(study)]


def details(study: Study) -> list[str]:
    """The cost, the exported panel and the cross-checks, where there are any."""
    outlook, goal, paragraphs = study.outlook, study.goal, []
    if outlook.cheapest:
        paragraphs.append(advice.describe_cost(outlook, outlook.cheapest))
    if upgrade := advice.describe_upgrade(outlook):
        paragraphs.append(upgrade)
    if goal.budget is not None:
        paragraphs.append(advice.describe_budget(outlook, goal.budget))
    if study.design not in (None, outlook.cheapest):
        paragraphs.append(f"The exported panel: {advice.describe_choice(study)}")
    if assay := advice.describe_assay(study):
        paragraphs.append(assay)
    if rates := advice.expected_rates(study):
        paragraphs.append(advice.describe_validation(*rates, goal))
    if fold_change := advice.cross_check_fold_change(study):
        paragraphs.append(advice.describe_dobbin_simon(fold_change, len(study.dataset.genes)))
    return paragraphs


def result_files(study: Study, cohort: Cohort) -> dict[str, bytes]:
    """The frontier is the planned study's. Without a design, panel.csv has no genes."""
    files = {
        **report_files(study, cohort),
        "summary.txt": list_bytes([*class_sizes(study.dataset), *summary(study)]),
        "tradeoff.csv": csv_bytes(study.as_uploaded.designs),
        "frontier.csv": csv_bytes(tables.genes_needed(study.outlook)),
        "patients_needed.csv": csv_bytes(tables.patients_needed(study.outlook)),
        "panel.csv": csv_bytes(pd.DataFrame(columns=["gene"])),
    }
    if study.forecast is not None:
        files["forecast.csv"] = csv_bytes(study.outlook.designs)
    if study.panel is not None:
        files |= study.panel.files()
    if study.panel is not None and study.outlook.has_signal:
        files["model.json"] = lock_study(study).to_json()
    return files | {"study.panelplan": save_study(study, cohort)}
