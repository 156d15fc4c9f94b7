"""A classification in words, and as a set of downloads."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from empd_core.record import package_versions
from panelplan.classification import tables
from panelplan.classification.calls import Calls, validated_calls
from panelplan.classification.fitting import Classification
from panelplan.classification.settings import SELECTIONS
from panelplan.wording import counted, listed

LEAST_TRUST = 0.5
_MOST_REASONS = 3
TECHNICAL = "There is no locked model, because the difference between the classes may be technical."
# Every file that `panelplan classify` can write.
FILES = (
    "classifier.txt",
    "posteriors.csv",
    "predictions.csv",
    "confusion.csv",
    "errors.csv",
    "roc.csv",
    "reliability.csv",
    "model_genes.csv",
    "abundance_groups.csv",
    "bic.csv",
    "model_settings.csv",
    "model.json",
)


def verdict(result: Classification) -> str:
    run = result.validation
    return (
        f"In cross-validation, {run.errors} of {counted(len(run.truth), 'sample')} went to the "
        f"wrong class (balanced accuracy {run.balanced_accuracy:.0%}). The log-loss is "
        f"{run.log_loss:.2f}, where guessing scores {run.guessing_log_loss:.2f}; lower is better."
    )


def doubt(result: Classification) -> str | None:
    """Why the calls should not be used, if they should not."""
    run = result.validation
    if result.dataset.technical:
        return "The classifier may be reading a technical difference. Do not rely on its calls."
    if result.classifier.calibration_.trust >= LEAST_TRUST and run.log_loss < run.guessing_log_loss:
        return None
    return (
        "These samples give too little evidence that the classifier beats guessing. Do not rely "
        "on its calls: the classes may not differ, or more patients may be needed to show it."
    )


def why_no_model(result: Classification) -> str | None:
    """Why the classifier cannot be handed over as model.json, if it cannot."""
    if result.dataset.technical:
        return TECHNICAL
    if doubt(result):
        return (
            "There is no locked model, because held-out patients gave too little evidence that "
            "the classifier beats guessing. Profile more patients, or compare other classes."
        )
    if result.settings.matched_control is not None:
        return "A classifier that needs matched controls cannot be locked."
    return None


def certainty(calls: pd.DataFrame, confidence: float) -> str:
    """How many rows of a table of calls are confident, and how many of those are wrong."""
    sure = calls[calls["confidence"] >= confidence]
    wrong = f", {sure['error'].sum()} of them wrongly" if "error" in calls and len(sure) else ""
    unjudged = int(calls["confidence"].isna().sum())
    return (
        f"Called with at least {confidence:.0%} confidence: {len(sure)} of "
        f"{counted(len(calls), 'sample')}{wrong}. "
        f"Uncertain: {len(calls) - len(sure) - unjudged}."
        + (f" No call: {unjudged}." if unjudged else "")
    )


def new_sample_cautions(result: Classification, calls: Calls) -> list[str]:
    samples = calls.profiles.samples
    seen = samples[np.isin(samples, result.profiles.samples)]
    cautions = no_call_cautions(calls.table())
    if seen.size:
        cautions.append(
            f"The training data has samples of the same name: {listed(seen)}. If they are the same "
            "samples, their calls are no test of the classifier."
        )
    return cautions


def no_call_cautions(calls: pd.DataFrame) -> list[str]:
    """The commonest reasons in full, since a table on the screen cuts them short."""
    unjudged = calls[calls["reason"] != ""]
    if unjudged.empty:
        return []
    reasons = unjudged["reason"].value_counts().index[:_MOST_REASONS]
    told = (f"{listed(unjudged['sample'][unjudged['reason'] == why], 5)}: {why}" for why in reasons)
    return [
        f"No call was made for {len(unjudged):,} of {counted(len(calls), 'sample')}. "
        f"{' '.join(told)} The table gives each sample's reason. Check how the file was exported, "
        "or measure those samples again."
    ]


def method(result: Classification) -> str:
    classifier, settings = result.classifier, result.settings
    genes = counted(len(classifier.genes_), "gene")
    if len(classifier.genes_) < len(result.dataset.genes):
        genes += f" (ranking: {SELECTIONS[settings.statistic]})"
    priors = zip(result.classes, classifier.priors_, strict=True)
    control = settings.matched_control
    return (
        f"The classifier uses {genes} in {counted(len(classifier.model_.shape), 'abundance group')}"
        + ("" if control is None else f", each relative to the patient's {control} sample")
        + f". Priors: {', '.join(f'{name} {prior:.1%}' for name, prior in priors)}. "
        f"Gene selection, grouping and calibration were repeated in each of {len(result.folds)} "
        "folds, and no patient was on both sides of a fold."
    )


def result_tables(result: Classification, confidence: float) -> dict[str, pd.DataFrame]:
    """Every table, under the name of its file or worksheet."""
    return {
        "posteriors": validated_calls(result).table(confidence),
        "confusion": tables.confusion_table(result),
        "errors": tables.error_table(result),
        "roc": tables.roc_table(result),
        "reliability": tables.reliability_table(result),
        "model_genes": tables.gene_table(result),
        "abundance_groups": tables.group_table(result),
        "bic": tables.bic_table(result),
        "model_settings": _record(result),
    }


def _record(result: Classification) -> pd.DataFrame:
    """What it takes to get the same result again."""
    record = asdict(result.settings) | {"data_sha256": result.dataset.digest}
    record |= dict(package_versions())
    return pd.DataFrame({"setting": list(record), "value": map(str, record.values())})
