"""Classifiers, locked models and their calls in words, and as a set of downloads."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from empd_core.record import package_versions
from panelplan.classification import tables
from panelplan.classification.calls import UNCERTAIN, Calls, validated_calls
from panelplan.classification.fitting import SELECTIONS, Classification
from panelplan.classification.model import LockedModel
from panelplan.classification.screen import NO_CALL
from panelplan.cohort import Cohort
from panelplan.dataset.classes import labels_meant
from panelplan.wording import SCALE_NAMES, counted, listed

LEAST_TRUST = 0.5
_MOST_REASONS = 3
_NEARLY_EVEN = 0.1
USE = "For research only, not for diagnosing a patient."
NO_CALL_CURE = "Check how the file was exported, or measure those samples again."
UNCONFIRMED = (
    "Too few held-out patients have confirmed this model, so its probabilities are held near the "
    "priors."
)
_HEADINGS = {"p_": "Probability of ", "raw_p_": "Uncalibrated probability of "}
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
    is_weak = not result.doubt and result.classifier.calibration_.trust < LEAST_TRUST
    return (
        f"In cross-validation, {run.errors} of {counted(len(run.truth), 'sample')} went to the "
        f"wrong class (balanced accuracy {run.balanced_accuracy:.0%}). The log-loss is "
        f"{run.log_loss:.2f}, where guessing scores {run.guessing_log_loss:.2f}; lower is better. "
        + _prevalence(result)
        + f" {UNCONFIRMED}" * is_weak
    )


def _prevalence(result: Classification) -> str:
    """Whom the probabilities are for, and what a stated prevalence does to the calls."""
    run, settings = result.validation, result.settings
    if settings.prevalence is None:
        shares = zip(result.classes, run.priors, strict=True)
        return (
            "The probabilities are for classes that are equally common."
            if settings.equal_priors
            else "The probabilities are for classes as common as in these samples: "
            f"{', '.join(f'{share:.0%} {name}' for name, share in shares)}."
        )
    stated = (
        f"The probabilities are for a prevalence of {100 * settings.prevalence:g}% "
        f"{result.classes[1]}."
    )
    even = run.at(np.full(2, 0.5))
    if np.array_equal(even.calls, run.calls):
        return stated
    return (
        f"{stated} That draws calls to {result.classes[run.priors.argmax()]}; with equally common "
        f"classes, the balanced accuracy would be {even.balanced_accuracy:.0%}."
    )


def certainty(calls: pd.DataFrame, confidence: float) -> str:
    """How many rows of a table of calls are confident, and how many of those are wrong."""
    probable = calls[calls["confidence"] >= confidence]
    sure = probable[probable["call"] != UNCERTAIN]
    by_prior = len(probable) - len(sure)
    wrong = f", {sure['error'].sum()} of them wrongly" if "error" in calls and len(sure) else ""
    unjudged = int(calls["confidence"].isna().sum())
    return (
        f"Called with at least {confidence:.0%} confidence: {len(sure)} of "
        f"{counted(len(calls), 'sample')}{wrong}. "
        f"Uncertain: {len(calls) - len(sure) - unjudged}"
        + (
            f", including {by_prior} whose confidence comes only from the prevalence."
            if by_prior
            else "."
        )
        + (f" No call: {unjudged}." if unjudged else "")
    )


def new_sample_cautions(result: Classification, calls: Calls) -> list[str]:
    samples = calls.samples
    seen = samples[np.isin(samples, result.profiles.samples)]
    cautions = _no_call_cautions(calls.table())
    if seen.size:
        cautions.append(
            f"The training data has samples of the same name: {listed(seen)}. If they are the same "
            "samples, their calls are no test of the classifier."
        )
    return cautions


def _no_call_cautions(calls: pd.DataFrame) -> list[str]:
    unjudged = int((calls["reason"] != "").sum())
    if not unjudged:
        return []
    return [
        f"No call was made for {unjudged:,} of {counted(len(calls), 'sample')}. "
        f"{no_call_reasons(calls)} The table of calls gives each reason. {NO_CALL_CURE}"
    ]


def no_call_reasons(calls: pd.DataFrame) -> str:
    """The commonest in full, since a table on the screen cuts them short."""
    samples, reasons = calls["sample"], calls["reason"]
    commonest = reasons[reasons != ""].value_counts().index[:_MOST_REASONS]
    return " ".join(f"{listed(samples[reasons == why], 5)}: {why}" for why in commonest)


def describe_model(model: LockedModel) -> str:
    classes = zip(model.classes, model.training.patients, strict=True)
    priors = zip(model.classes, model.priors, strict=True)
    return (
        f"{model.learner.title} on {counted(len(model.genes), 'gene')}, trained on "
        f"{SCALE_NAMES[model.preprocessor.steps.scale]} of "
        f"{' and '.join(f'{n} {name}' for name, n in classes)} patients. "
        f"{describe_threshold(model)} Probabilities assume "
        f"{' and '.join(f'{share(prior)} {name}' for name, prior in priors)} among those tested. "
        f"{USE}"
    )


def describe_threshold(model: LockedModel) -> str:
    if model.threshold is None:
        return "It calls the most probable class."
    point, (control, case) = model.operating_point, model.classes
    at = model.probabilities(np.array([[0, model.threshold]]))[0, 1]
    text = (
        f"Its threshold is set {f'for {point}' if point else 'to balance both rates'}, and lies at "
        f"a probability of {share(at)} for {case}."
    )
    if abs(at - 0.5) > _NEARLY_EVEN:
        lesser = case if at < 0.5 else control
        text += f" The confidence is the chance that a call is right, and may be low for {lesser}"
        is_held = point and model.classes[point.held_class] == lesser
        text += f": that call means that {lesser} is not ruled out." if is_held else "."
    return text


def share(value: float) -> str:
    """A percentage that does not round a rare class to nothing."""
    rarer = min(value, 1 - value)
    decimals = 0 if rarer >= 0.01 else min(-int(np.floor(np.log10(rarer + 1e-12))) - 2, 4)
    return f"{value:.{decimals}%}"


def with_interval(value: float, low: float, high: float) -> str:
    return f"{value:.1%} (95% interval {low:.1%} to {high:.1%})"


def model_cautions(model: LockedModel) -> list[str]:
    is_weak = model.calibration.trust < LEAST_TRUST
    return [*model.training.cautions, *[f"{UNCONFIRMED} Do not rely on its calls yet."] * is_weak]


def call_cautions(calls: pd.DataFrame) -> list[str]:
    cautions = _no_call_cautions(calls)
    gapped = calls["sample"][(calls.genes_missing > 0) & (calls.reason == "")]
    if len(gapped):
        cautions.append(
            f"Some of the model's genes failed or have no value in {listed(gapped)}. The training "
            "mean took their place, and no other plausible value clearly changes those calls."
        )
    return cautions


def error_count(calls: pd.DataFrame, cohort: Cohort, classes: Sequence[str]) -> str | None:
    """How a table of calls agrees with the new samples' own labels. None if they have none."""
    merged = {name: name.split(" + ") for name in classes}
    truths = {}
    for name, column in cohort.samples.items():
        meant = labels_meant(column, merged).items()
        truth = column.map({label: each for each, labels in meant for label in labels})
        # A column that nobody chose counts only if it holds nothing else.
        if truth.notna().any() and (name == cohort.label or truth[column != ""].notna().all()):
            truths[name] = truth
    name = cohort.label if cohort.label in truths or len(truths) != 1 else next(iter(truths))
    if name not in truths:
        return None
    called = calls.set_index("sample")["most_probable" if "most_probable" in calls else "call"]
    truth = truths[name].reindex(called.index).dropna()
    unlabelled = len(called) - len(truth)
    called = called[truth.index]
    is_wrong = (called != truth)[called != NO_CALL]
    by_class = is_wrong.groupby(truth).agg(["sum", "size"]).itertuples()
    shares = ", ".join(f"{wrong} of {size} {each}" for each, wrong, size in by_class)
    unjudged = len(called) - len(is_wrong)
    return (
        f"By the labels in {name!r}, {is_wrong.sum()} of {counted(len(is_wrong), 'sample')} went "
        "to the wrong class"
        + (f" ({shares})." if shares else ".")
        + f" Another {unjudged} got no call." * bool(unjudged)
        + f" Not counted: {unlabelled} with another label or none." * bool(unlabelled)
    )


def with_headings(table: pd.DataFrame) -> pd.DataFrame:
    """For a page: `p_NEG` becomes "Probability of NEG". Files keep the short names."""

    def heading(column: str) -> str:
        for prefix, words in _HEADINGS.items():
            if column.startswith(prefix):
                return words + column.removeprefix(prefix)
        return column.replace("_", " ").capitalize()

    return table.rename(columns=heading)


def method(result: Classification) -> str:
    classifier, settings = result.classifier, result.settings
    genes = counted(len(classifier.genes_), "gene")
    if len(classifier.genes_) < len(result.dataset.genes):
        genes += f" (ranking: {SELECTIONS[settings.statistic]})"
    control = settings.matched_control
    return (
        f"The classifier uses {genes} in {counted(len(classifier.model_.shape), 'abundance group')}"
        + ("" if control is None else f", each relative to the patient's {control} sample")
        + (
            ", and takes them as independent. "
            if settings.paper
            else ", and damps the patterns that they share within the classes. "
        )
        + f"Gene selection, grouping and calibration were repeated in each of {len(result.folds)} "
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
