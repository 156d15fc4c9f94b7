"""What a finished study hands over."""

import json
from dataclasses import asdict

import pandas as pd

from panelplan.advice import advise
from panelplan.classification import lock_study
from panelplan.cohort import Cohort
from panelplan.dataset import class_sizes
from panelplan.exports import csv_bytes, list_bytes
from panelplan.report import report_files, tables
from panelplan.report.panel_files import panel_files
from panelplan.storage import save_study
from panelplan.study import Study

# Every file that a run can write.
NAMES = (
    "report.pdf",
    "report.docx",
    "summary.txt",
    "answer.json",
    "tradeoff.csv",
    "forecast.csv",
    "frontier.csv",
    "patients_needed.csv",
    "order.csv",
    "order.txt",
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
    answer = advise(study)
    return [answer.headline, answer.next_step, answer.scope, *answer.cautions, *answer.details]


def answer_json(study: Study) -> bytes:
    """The answer for programs. A design that is only the closest is not given as the design."""
    answer, by_name = advise(study), study.dataset.endpoint.by_name
    design = answer.design and {
        "genes": answer.design.genes,
        "discovery": dict.fromkeys(study.dataset.classes, answer.design.patients),
        "study": by_name(study.designs.study_size),
    }
    sizes = answer.other_sizes
    of_design = {
        "design": design,
        "origin": answer.origin,
        "expected": answer.expected,
        "interval": answer.interval and answer.interval._asdict(),
        "required_accuracy": answer.required_accuracy,
        "cost": answer.cost,
        "validation": sizes
        and {"sensitivity": sizes.inputs.sensitivity, "specificity": sizes.inputs.specificity}
        | asdict(sizes.validation),
    }
    is_closest = answer.origin == "closest"
    content = {
        "verdict": answer.verdict,
        "cause": answer.cause,
        "basis": study.designs.performance.basis,
        **(dict.fromkeys(of_design) if is_closest else of_design),
        "closest": design if is_closest else None,
        "best": answer.best,
        "to_profile": answer.to_profile,
        "headline": answer.headline,
        "next_step": answer.next_step,
        "scope": answer.scope,
        "cautions": answer.cautions,
        "details": answer.details,
    }
    return json.dumps(content, indent=2, allow_nan=False).encode() + b"\n"


def result_files(study: Study, cohort: Cohort, saved: bytes | None = None) -> dict[str, bytes]:
    """The frontier is the planned study's. Without a design, panel.csv has no genes."""
    files = {
        **report_files(study, cohort),
        "summary.txt": list_bytes([*class_sizes(study.dataset), *summary(study)]),
        "answer.json": answer_json(study),
        "tradeoff.csv": csv_bytes(study.pilot_designs.rows),
        "frontier.csv": csv_bytes(tables.genes_needed(study.designs)),
        "patients_needed.csv": csv_bytes(tables.patients_needed(study.designs)),
        "panel.csv": csv_bytes(pd.DataFrame(columns=["gene"])),
    }
    if study.forecast is not None:
        files["forecast.csv"] = csv_bytes(study.designs.rows)
    if study.panel is not None:
        files |= panel_files(study.panel)
    if study.panel is not None and study.has_signal:
        files["model.json"] = lock_study(study).to_json()
    return files | {"study.panelplan": saved or save_study(study, cohort)}
