"""A locked model, its calls and its Phase-2 test, in words and as files."""

import pandas as pd

from panelplan.classification.summary import LEAST_TRUST, no_call_cautions
from panelplan.dataset import class_sizes
from panelplan.exports import csv_bytes, list_bytes
from panelplan.model.final import FEWEST_NEW_PATIENTS, FinalModel
from panelplan.model.locked import LockedModel
from panelplan.settings import CLASSIFIER_NAMES
from panelplan.wording import SCALE_NAMES, counted, listed

USE = "For research only, not for diagnosing a patient."
FINAL_FILES = ("final_model.json", "phase2.txt", "phase2_genes.csv", "phase2_calls.csv")


def describe_model(model: LockedModel) -> str:
    classes = zip(model.classes, model.training.patients, strict=True)
    priors = zip(model.classes, model.priors, strict=True)
    return (
        f"{CLASSIFIER_NAMES[model.classifier]} on {counted(len(model.genes), 'gene')}, trained on "
        f"{SCALE_NAMES[model.preprocessor.steps.scale]} of "
        f"{' and '.join(f'{n} {name}' for name, n in classes)} patients. Probabilities assume "
        f"{' and '.join(f'{prior:.0%} {name}' for name, prior in priors)} among those tested. {USE}"
    )


def model_cautions(model: LockedModel) -> list[str]:
    doubt = (
        "Held-out patients gave too little evidence that this model beats guessing. Do not rely "
        "on its calls."
    )
    return [*model.training.cautions, *([doubt] if model.calibration.trust < LEAST_TRUST else [])]


def call_cautions(calls: pd.DataFrame) -> list[str]:
    cautions = no_call_cautions(calls)
    gapped = calls["sample"][(calls.genes_missing > 0) & (calls.reason == "")]
    if len(gapped):
        cautions.append(
            f"Some of the model's genes failed or have no value in {listed(gapped)}. The training "
            "mean took their place, and no other plausible value clearly changes those calls."
        )
    return cautions


def verdict(final: FinalModel) -> str:
    """Whether the plan was met, in one sentence."""
    if final.tested is None:
        return (
            "The plan cannot be tested on these samples: that takes at least "
            f"{FEWEST_NEW_PATIENTS} patients in each class who were not in Phase 1, and who "
            "can be called."
        )
    accuracy, (low, high) = final.tested.accuracy, final.tested.interval
    if final.plan_met is not None:
        lead = "The plan was met" if final.plan_met else "The plan was not met"
    elif final.assay.dataset.technical:
        lead = (
            "These samples cannot show that the plan was met, as their difference may be technical"
        )
    elif low >= final.required:
        lead = "The plan looks met, though too many samples could not be called"
    elif accuracy >= final.required:
        lead = "The plan looks met, though the interval also allows a shortfall"
    else:
        lead = "The plan looks missed, though the interval also allows that it was met"
    unjudged = final.tested.no_calls
    besides = f" No call was made for {counted(unjudged, 'further sample')}." if unjudged else ""
    return (
        f"{lead}: the balanced accuracy on {counted(sum(final.tested.patients), 'new patient')} is "
        f"{accuracy:.1%} (95% interval {low:.1%} to {high:.1%}), where the plan required "
        f"{final.required:.1%} and expected {final.expected:.1%}.{besides}"
    )


def final_details(final: FinalModel) -> list[str]:
    dataset, lines = final.assay.dataset, []
    if tested := final.tested:
        lines.append(
            f"Cross-validated by patient: sensitivity {tested.sensitivity:.1%}, specificity "
            f"{tested.specificity:.1%}, AUC {tested.auc:.2f}."
        )
    if seen := int(final.in_phase1.sum()):
        lines.append(
            f"Phase-1 patients, known by their IDs, gave {counted(seen, 'sample')}. They chose the "
            "genes, so they help to train the model but are never tested."
        )
    else:
        lines.append(
            "No sample or patient ID is one of Phase 1. If Phase-1 patients are here under other "
            "IDs, the accuracy is overstated: give their old IDs in a patient column."
        )
    return [*lines, *class_sizes(dataset), *dataset.notes]


def final_text(final: FinalModel) -> list[str]:
    warnings = [f"Warning: {caution}" for caution in model_cautions(final.model)]
    return [verdict(final), *warnings, *final_details(final), describe_model(final.model)]


def final_files(final: FinalModel) -> dict[str, bytes]:
    calls = final.tested.calls if final.tested else pd.DataFrame(columns=["sample"])
    contents = (
        final.model.to_json(),
        list_bytes(final_text(final)),
        csv_bytes(final.assay.genes),
        csv_bytes(calls),
    )
    return dict(zip(FINAL_FILES, contents, strict=True))
