"""What a finished study hands over."""

import json
from dataclasses import asdict
from typing import Any

import pandas as pd

from panelplan.advice import Answer, Choice, OtherSizes, advise
from panelplan.advice.scenarios import compare_scenarios
from panelplan.classification import lock_study
from panelplan.classification.weights import weights_file
from panelplan.cohort import Cohort
from panelplan.dataset import class_sizes
from panelplan.exports import csv_bytes, list_bytes
from panelplan.report import report_files, tables
from panelplan.report.panel_files import panel_files
from panelplan.storage import save_study
from panelplan.study import PlannedStudy, Study
from panelplan.study.assumed import AssumedStudy

# Every file that a run can write.
NAMES = (
    "report.pdf",
    "report.docx",
    "summary.txt",
    "answer.json",
    "tradeoff.csv",
    "tradeoff_paper.csv",
    "forecast.csv",
    "study_size.csv",
    "scenarios.csv",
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
    "weights.txt",
    "study.panelplan",
)


def answer_json(study: PlannedStudy) -> bytes:
    """The answer for programs. A design that is only the closest is not given as the design."""
    answer = advise(study)
    of_design, interim = _of_design(answer), answer.interim
    is_closest = answer.origin == "closest"
    content = {
        "verdict": answer.verdict,
        "cause": answer.cause,
        "basis": answer.basis,
        **(dict.fromkeys(of_design) if is_closest else of_design),
        "closest": of_design["design"] if is_closest else None,
        "best": answer.best,
        "choices": {choice.name: _choice(choice) for choice in answer.choices},
        "profiled": answer.profiled,
        "to_profile": answer.to_profile,
        "spent": answer.spent,
        "next_look": _fields(interim, "cost", "chance")
        if answer.verdict == "profile_more"
        else None,
        "ruled_out": interim
        and {"effect": interim.effect_limit, "accuracy": interim.accuracy_limit},
    }
    if isinstance(study, AssumedStudy):
        content["assumptions"] = vars(study.assumptions)
        content["scenarios"] = compare_scenarios(study).as_json()
    texts = ("headline", "range_text", "next_step", "scope", "aim", "cautions", "details")
    return json.dumps(content | _fields(answer, *texts), indent=2, allow_nan=False).encode() + b"\n"


def _of_design(answer: Answer) -> dict[str, Any]:
    design, ranges, enrolment = answer.design, answer.ranges, answer.enrolment
    return {
        "design": design and {"genes": design.genes} | _fields(answer, "discovery", "study"),
        "origin": answer.origin,
        "expected": answer.expected,
        "interval": answer.interval and answer.interval._asdict(),
        "ranges": ranges and {name: ends._asdict() for name, ends in ranges.items()},
        **_fields(answer, "assurance", "required_accuracy", "cost"),
        "predictive_values": answer.use and _fields(answer.use, "prevalence", "ppv", "npv"),
        "validation": answer.other_sizes and _validation(answer.other_sizes),
        "enrolment": enrolment
        and _fields(enrolment, "total", "to_enrol")
        | {"parts": [part._asdict() for part in enrolment.parts]},
    }


def _validation(sizes: OtherSizes) -> dict[str, Any]:
    powered = {"for_power": sizes.powered and asdict(sizes.powered)}
    return _fields(sizes.inputs, "sensitivity", "specificity") | asdict(sizes.validation) | powered


def _choice(choice: Choice) -> dict[str, Any]:
    names = ("discovery", "expected", "assurance", "cost", "meets_target")
    return {"genes": choice.design.genes} | _fields(choice, *names)


def _fields(source: object, *names: str) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names}


def result_files(
    study: Study | AssumedStudy, cohort: Cohort | None = None, saved: bytes | None = None
) -> dict[str, bytes]:
    """The frontier is the planned study's. A plan from assumptions has no genes and no model."""
    paragraphs = advise(study).summary
    files = {
        **report_files(study, cohort),
        "answer.json": answer_json(study),
        "frontier.csv": csv_bytes(tables.genes_needed(study.designs)),
        "patients_needed.csv": csv_bytes(tables.patients_needed(study.designs)),
    }
    if study.sizing:
        files["study_size.csv"] = csv_bytes(tables.by_study_size(study.sizing))
    if isinstance(study, Study):
        paragraphs = [*class_sizes(study.dataset), *paragraphs]
        files |= _of_the_pilot(study)
    else:
        scenarios = compare_scenarios(study)
        paragraphs.append(scenarios.text)
        files["tradeoff.csv"] = csv_bytes(study.designs.rows)
        files["scenarios.csv"] = csv_bytes(scenarios.table)
    files["summary.txt"] = list_bytes(paragraphs)
    return files | {"study.panelplan": saved or save_study(study, cohort)}


def _of_the_pilot(study: Study) -> dict[str, bytes]:
    """Without a design, panel.csv has no genes."""
    files = {
        "tradeoff.csv": csv_bytes(study.pilot_designs.rows),
        "panel.csv": csv_bytes(pd.DataFrame(columns=["gene"])),
    }
    if study.paper_designs is not None:
        files["tradeoff_paper.csv"] = csv_bytes(study.paper_designs.rows)
    if study.forecast is not None:
        files["forecast.csv"] = csv_bytes(study.designs.rows)
    if study.panel is not None:
        files |= panel_files(study.panel)
    if study.panel is not None and study.has_signal:
        model = lock_study(study)
        files |= {"model.json": model.to_json(), **weights_file(model, "weights.txt")}
    return files
