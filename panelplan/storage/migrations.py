"""Brings the document of an earlier format version up to today's, one version at a time.

A field that was added later needs no step here if its default is true of every earlier study.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from empd_core import Target
from empd_core.endpoint import categorical
from panelplan.settings import LARGEST_SUM, SMALLEST_MARGIN, SMALLEST_PREVALENCE
from panelplan.storage.archive import Document, decoded, table

Arrays = Mapping[str, np.ndarray]


_RANKED_OTHERWISE = (
    "These genes were ranked by the nonredundant t, which is no longer offered. Whatever is "
    "computed anew ranks them by the plain t."
)


def up_to_date(stored: Document, members: Mapping[str, Any], version: int) -> Document:
    document = _from_version_1(stored, members) if version == 1 else decoded(stored, members)
    return _from_version_2(document) if version <= 2 else document


def _from_version_2(document: Document) -> Document:
    """The results and their record keep a ranking that the plan can no longer name."""
    plan, evaluation = document["plan"], document["evaluation"]
    settings = [plan["method"]]
    if classifier := plan.get("classifier"):
        settings.append(classifier["settings"])
        classifier["settings"]["paper"] = classifier["fitted"]  # then the only EBC that there was
    if evaluation:
        settings.append(evaluation["method"])
        if evaluation["method"]["statistic"] == "nonredundant":
            evaluation["candidates"]["notes"].append(_RANKED_OTHERWISE)
    for each in settings:
        if each["statistic"] == "nonredundant":
            each["statistic"] = "t"
    return document


def _from_version_1(stored: Document, arrays: Arrays) -> Document:
    """Its results stand as they were: no batch was heeded, and no technical check was made."""
    cohort, method, goal = (
        _cohort(stored["cohort"], arrays),
        _method(stored["method"]),
        _goal(stored["goal"]),
    )
    dataset = _dataset(stored["dataset"], arrays) | {"patient_column": cohort["patient"]}
    labels = cohort["samples"].loc[dataset["samples"], cohort["label"]]
    controls, cases = (sorted(set(labels[dataset["endpoint"].strata == code])) for code in (0, 1))
    recipe = dataset["preprocessor"]["steps"]["recipe"]
    plan = {
        "pilot": {"held": {"cohort": cohort}},
        "data": {"cases": cases, "controls": controls, "recipe": recipe},
        "method": method,
        "goal": goal,
        "design": stored["chosen_design"] and _design(stored["chosen_design"]),
    }
    measured_on = {"digest": dataset["digest"], "method": method}
    return {
        "plan": plan,
        "cohort": None,
        "dataset": dataset,
        "evaluation": _evaluation(stored["measured"], arrays) | measured_on,
        "forecast": stored["forecast"] and _forecast(stored["forecast"], goal, arrays),
        "panel": stored["panel"] and _panel(stored["panel"], arrays),
    }


def _take(stored: Document, names: str, arrays: Arrays | None = None) -> Document:
    """Fields by name, or as "new=old" if renamed. With `arrays`, each is the name of one."""
    taken = {name.split("=")[0]: stored[name.split("=")[-1]] for name in names.split()}
    return taken if arrays is None else {k: v and arrays[v] for k, v in taken.items()}


def _cohort(stored: Document, arrays: Arrays) -> Document:
    samples, genes = pd.Index(stored["samples"]), pd.Index(stored["genes"])
    sheet, symbols = stored["sheet"], stored["symbols"]
    return _take(stored, "scale label=label_column patient=patient_column notes") | {
        "values": table(arrays[stored["values"]], samples, genes),
        "samples": table(list(sheet.values()), samples, pd.Index(list(sheet))),
        "symbols": symbols and pd.Series(symbols, genes),
        "decisions": [{"option": name, **each} for name, each in stored["decisions"].items()],
    }


def _dataset(stored: Document, arrays: Arrays) -> Document:
    fitted, seen = stored["preprocessing"], stored["preprocessing"]["envelope"]
    recipe = _take(fitted, "normalisation transform batch=batch_column references=loading_genes")
    offsets = zip(fitted["batches"], arrays[fitted["batch_offsets"]], strict=True)
    preprocessor = {
        "inputs": fitted["inputs"],
        "genes": stored["genes"],
        "steps": _take(fitted, "scale floor offset")
        | _take(fitted, "profile quantiles", arrays)
        | {"recipe": recipe},
        "training": _take(seen, "mean sd low high", arrays)
        | _take(seen, "n_samples=samples narrowest_span widest_span largest_shift"),
        "batch_offsets": dict(offsets),
    }
    return {
        **_take(stored, "samples genes symbols notes cautions safeguards digest"),
        **_take(stored, "X=values groups=patient_of_sample", arrays),
        "endpoint": categorical(arrays[stored["class_of_sample"]], stored["classes"]),
        "preprocessor": preprocessor,
    }


def _method(stored: Document) -> Document:
    rules = "forced=forced_genes excluded=excluded_genes floor=expression_floor one_probe_per_gene"
    names = "statistic protocol classifier phase1_sizes panel_sizes repeats seed"
    return _take(stored, names) | {"genes": _take(stored, rules)}


def _goal(stored: Document) -> Document:
    """Version 1 took values of any size, which are brought within today's limits."""
    prices = {name: min(price, LARGEST_SUM) for name, price in stored["prices"].items()}
    prevalence = max(stored["prevalence"], SMALLEST_PREVALENCE)
    return _take(stored, "target absolute assurance study_size reference_genes") | {
        "prices": prices | {"prevalence": prevalence, "gene_limit": stored["gene_limit"]},
        "margin": max(stored["margin"], SMALLEST_MARGIN),
        "budget": stored["budget"] and min(stored["budget"], LARGEST_SUM),
    }


def _design(stored: Document) -> Document:
    return _take(stored, "patients=patients_per_group genes")


def _evaluation(stored: Document, arrays: Arrays) -> Document:
    record, signal = stored["record"], stored["signal"]
    draws = "phase1_sizes panel_sizes sensitivity specificity auc reference panels"
    made = "protocol statistic classifier n_genes=genes n_folds=folds repeats seed digest"
    patients, versions = (record["controls"], record["cases"]), list(record["versions"].items())
    return {
        "candidates": {
            "columns": arrays[stored["candidates"]],
            "forced": arrays[stored["forced"]].tolist(),
            "notes": stored["notes"],
        },
        "tradeoff": _take(stored, draws, arrays)
        | {"record": _take(record, made) | {"patients": patients, "versions": versions}},
        "signal": _take(signal, "p_value separation seed")
        | {"shuffled": arrays[signal["shuffled"]], "statistic": "held-out scores"},
        "ranking": arrays[stored["ranking"]],
        "assay": None,
    }


def _forecast(stored: Document, goal: Document, arrays: Arrays) -> Document:
    ends = stored["hopeful_frontier"], stored["cautious_frontier"]
    return {
        "basis": "forecast",
        "target": Target.of(goal["target"], goal["absolute"]),
        "band": np.stack([arrays[end["reached"]] for end in ends]),
        "study_size": (goal["study_size"],) * 2,
        **_take(stored, "phase1_sizes panel_sizes accuracy low high reference assurance", arrays),
    }


def _panel(stored: Document, arrays: Arrays) -> Document:
    def genes(columns: Document, positions: Any = None) -> pd.DataFrame:
        cells = [each if isinstance(each, list) else arrays[each] for each in columns.values()]
        rows = range(len(cells[0]) if cells else 0) if positions is None else arrays[positions]
        return table(cells, pd.Index(rows), pd.Index(list(columns)))

    return {
        "design": _design(stored["design"]),
        "markers": genes(stored["markers"], stored["marker_positions"]),
        "references": genes(stored["references"], stored["reference_positions"]),
        "stand_ins": genes(stored["stand_ins"]),
        "frequency_patients": stored["frequency_patients"],
    }
