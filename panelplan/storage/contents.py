"""What a saved study holds. The fields of these classes, all the way down, are the format.

So a change to any of them needs a new format version and a migration. The example files among the
tests fail until it has them.
"""

from typing import Any

import numpy as np
import pydantic

from empd_core import Tradeoff
from empd_core.assumptions import Simulation
from panelplan.classification import FinalModel, load_model
from panelplan.cohort import Cohort
from panelplan.dataset import Dataset, without_samples
from panelplan.loading import cohort_without_files
from panelplan.settings import Plan
from panelplan.storage.archive import Damage, Document, as_document
from panelplan.study.evaluation import Evaluation
from panelplan.study.panel import Panel
from panelplan.study.performance import Performance
from panelplan.study.sizing import Sizing


@pydantic.dataclasses.dataclass(
    frozen=True,
    config=pydantic.ConfigDict(arbitrary_types_allowed=True, extra="forbid", defer_build=True),
)
class Contents:
    """Each part is None until the plan has come that far."""

    plan: Plan
    cohort: Cohort | None = None  # as read, so that no change in the readers can alter it
    dataset: Dataset | None = None  # as analysed, likewise
    evaluation: Evaluation | None = None
    forecast: Performance | None = None
    panel: Panel | None = None
    final_model: FinalModel | None = None
    sizing: Sizing | None = None
    paper_tradeoff: Tradeoff | None = None
    simulations: tuple[Simulation, ...] | None = None  # the results of a plan from assumptions


# The axes of each list and array. An axis takes its length from the first field that has it.
_DRAWS = "phase1 panel repeats"
_AXES = {
    "dataset": {
        "samples groups batches": "samples",
        "genes symbols": "genes",
        "X": "samples genes",
    },
    "dataset.endpoint": {"strata": "samples", "names": "classes"},
    "dataset.preprocessor": {"genes": "genes", "inputs": "inputs"},
    "dataset.preprocessor.steps": {"profile": "inputs", "quantiles": "quantiles"},
    "dataset.preprocessor.training": {"mean sd low high": "inputs"},
    "evaluation": {"ranking": "ranks"},
    "evaluation.candidates": {"columns": "candidates"},
    "evaluation.signal": {"shuffled": "permutations"},
    "evaluation.tradeoff": {
        "phase1_sizes": "phase1",
        "panel_sizes reference": "panel",
        "sensitivity specificity auc": _DRAWS,
        "panels": "phase1 repeats places",
    },
    "evaluation.tradeoff.held_out": {
        "scores": "kept_draws phase1 panel scored",
        "folds": "kept_draws scored",
        "classes patients": "scored",
    },
    "paper_tradeoff": {
        "phase1_sizes": "paper_phase1",
        "panel_sizes reference": "paper_panel",
        "sensitivity specificity auc": "paper_phase1 paper_panel paper_repeats",
    },
    "sizing": {
        "sizes": "study_sizes classes",
        "accuracy low high sensitivity specificity assurance": "study_sizes",
    },
    "evaluation.assay": {
        "phase1_sizes": "assay_phase1",
        "panel_sizes": "assay_panel",
        "accuracy": "ways assay_phase1 assay_panel",
    },
    "forecast": {
        "phase1_sizes": "forecast_phase1",
        "panel_sizes reference": "forecast_panel",
        "accuracy low high assurance relative_assurance": "forecast_phase1 forecast_panel",
        "band": "ends forecast_phase1 forecast_panel",
    },
}
# Fields that hold positions along an axis.
_POSITIONS = {
    "dataset.endpoint.strata": "classes",
    "evaluation.candidates.columns": "genes",
    "evaluation.candidates.forced": "candidates",
    "evaluation.ranking": "candidates",
    "evaluation.tradeoff.panels": "candidates",
    "evaluation.tradeoff.held_out.classes": "classes",
    "evaluation.tradeoff.held_out.patients": "scored",
    "panel.markers.index": "genes",
}


def to_document(contents: Contents) -> Document:
    """Without what another part holds already."""
    document = as_document(contents)
    if contents.plan.pilot.held and not contents.plan.pilot.expression:
        document["cohort"] = None
    if dataset := contents.dataset:
        is_as_read = np.array_equal(dataset.X, _as_read(dataset.cohort, as_document(dataset)))
        document["dataset"] = as_document(dataset) | {"X": None if is_as_read else dataset.X}
        del document["dataset"]["cohort"]
    if final := contents.final_model:  # a locked model has its own format
        document["final_model"] = as_document(final) | {"model": final.model.to_json()}
    return document


def from_document(document: Document) -> Contents:
    """Raises Damage, or pydantic's ValidationError, where a part does not fit the rest."""
    if dataset := document["dataset"]:
        given = Contents(document["plan"], document["cohort"])
        plan, stored = given.plan, given.cohort
        cohort = without_samples(stored or cohort_without_files(plan.pilot), plan.data.left_out)
        X = _as_read(cohort, dataset) if dataset["X"] is None else dataset["X"]
        dataset = dataset | {"X": X, "cohort": cohort}
        document = document | {"plan": plan, "cohort": stored, "dataset": dataset}
    if final := document.get("final_model"):
        document = document | {"final_model": final | {"model": load_model(final["model"])}}
    contents = Contents(**document)
    _check_shapes(contents)
    return contents


def _as_read(cohort: Cohort, dataset: Document) -> np.ndarray:
    values = cohort.values.loc[list(dataset["samples"]), list(dataset["genes"])]
    return np.ascontiguousarray(values, dtype=float)


def _check_shapes(contents: Contents) -> None:
    lengths: dict[str, int] = {}
    for owner, shapes in _AXES.items():
        for names, axes in shapes.items():
            for name in names.split():
                if (value := _at(contents, f"{owner}.{name}")) is not None:
                    shape = (len(value),) if isinstance(value, tuple) else value.shape
                    known = map(lengths.setdefault, axes.split(), shape)
                    _require(len(shape) == len(axes.split()) and tuple(known) == shape, name)
    for path, axis in _POSITIONS.items():
        if (value := _at(contents, path)) is not None and len(places := np.asarray(value)):
            is_within = (
                places.dtype.kind == "i" and 0 <= places.min() <= places.max() < lengths[axis]
            )
            _require(is_within, path.rpartition(".")[2])
    if dataset := contents.dataset:
        for name, axis in (("samples", "index"), ("genes", "columns")):
            ids, read = set(getattr(dataset, name)), getattr(dataset.cohort.values, axis)
            _require(len(ids) == lengths[name] and ids <= set(read), name)


def _at(value: Any, path: str) -> Any:
    for name in path.split("."):
        value = None if value is None else getattr(value, name)
    return value


def _require(fits: bool, name: str) -> None:
    if not fits:
        raise Damage(f"its field {name!r} does not fit the rest")
