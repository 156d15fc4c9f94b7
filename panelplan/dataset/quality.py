"""The quality check of a prepared dataset."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from panelplan.dataset import Dataset
from panelplan.dataset.confounding import STRONG, association, batch_columns
from panelplan.dataset.dependence import (
    FEWEST_GENES_TO_COMPARE,
    most_variable,
    sample_distances,
)
from panelplan.dataset.leaks import sheet_columns_that_tell_the_class
from panelplan.dataset.technical import FEWEST_GENES, technical_differences
from panelplan.preprocessing.steps import log_like, rising_with_rna
from panelplan.wording import listed

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
UNEVEN = 0.3  # Cramer's V
SHALLOW = 20  # times fewer reads than the middle sample


@dataclass(frozen=True, eq=False)
class QualityReport:
    """Arrays follow the order of `Dataset.samples`."""

    components: np.ndarray  # samples x the first two principal components
    explained: np.ndarray  # their shares of the variance
    before: np.ndarray  # QUANTILES x samples, transformed but not normalised
    after: np.ndarray
    outliers: np.ndarray  # true for a sample that is unlike all others
    warnings: tuple[str, ...]  # for the planner to act on
    remarks: tuple[str, ...]  # worth knowing; the results stand
    passed: tuple[str, ...]


def check_quality(dataset: Dataset) -> QualityReport:
    cohort, samples = dataset.cohort, pd.Index(dataset.samples)
    values, sheet = cohort.values.loc[samples], dataset.sheet
    components, explained = principal_components(dataset.X)
    outliers = find_outliers(dataset.X)

    warnings = list(dataset.cautions)
    advice = "Check the lab's records, and leave a sample out only if its measurement failed."
    if outliers.any():
        warnings.append(f"Unlike every other sample: {listed(samples[outliers])}. {advice}")
    if cohort.scale == "counts":
        depths = values.sum(axis=1)
        if (shallow := depths < depths.median() / SHALLOW).any():
            names = listed(samples[shallow])
            warnings.append(f"Under 1/{SHALLOW} of the usual number of reads: {names}. {advice}")

    batches = batch_columns(cohort)
    remarks = _batch_remarks(sheet[batches], dataset, components)
    if telling := sheet_columns_that_tell_the_class(
        sheet.drop(columns=[cohort.label, cohort.patient, *batches], errors="ignore"), dataset.y
    ):
        remarks.append(
            f"In the sample sheet, the class can be read off {listed(map(repr, telling))}. Sheet "
            "columns are never used as markers, so this matters only if one is technical, such "
            "as where the samples came from: accuracy could then reflect that."
        )

    passed = _passed(dataset, outliers, sheet[batches])
    if len(dataset.genes) >= FEWEST_GENES and not dataset.technical:
        used = replace(cohort, values=values[list(dataset.preprocessor.inputs)])
        differences = technical_differences(used, dataset.y, dataset.classes, dataset.groups)
        if large := [each.description for each in differences if each.is_large]:
            remarks.append(
                f"Whole samples differ by class: {large[0]}. Check that the classes were handled "
                "alike in the lab, since that can also change single genes."
            )
        else:
            passed.append("The classes are alike in overall level, spread, depth and detection.")

    steps = dataset.preprocessor.steps
    raw = rising_with_rna(values[list(dataset.genes)].to_numpy(), cohort.scale)
    before = np.quantile(np.where(np.isnan(raw), np.nanmean(raw, axis=0), raw), QUANTILES, axis=1)
    return QualityReport(
        components=components,
        explained=explained,
        before=log_like(before, steps.recipe.transform, steps.offset),
        after=np.quantile(dataset.X, QUANTILES, axis=1),
        outliers=outliers,
        warnings=tuple(warnings),
        remarks=tuple(remarks),
        passed=tuple(passed),
    )


def principal_components(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first two components of the most variable genes, and their shares of the variance."""
    chosen = most_variable(X)
    products = chosen @ chosen.T
    variances, vectors = eigh(products, subset_by_index=(len(X) - 2, len(X) - 1))
    variances, vectors = np.maximum(variances[::-1], 0), vectors[:, ::-1]
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), [0, 1]])
    return vectors * signs * np.sqrt(variances), variances / np.trace(products)


def find_outliers(X: np.ndarray) -> np.ndarray:
    """Samples whose nearest neighbours are far further away than other samples' are."""
    if X.shape[1] < FEWEST_GENES_TO_COMPARE:
        return np.zeros(len(X), dtype=bool)
    # The second neighbour, so that two failed samples do not vouch for each other.
    isolation = np.partition(sample_distances(X), 2, axis=1)[:, 2]
    low, high = np.quantile(isolation, [0.25, 0.75])
    return isolation > max(high + 3 * (high - low), 1.75 * np.median(isolation))


def _passed(dataset: Dataset, outliers: np.ndarray, batches: pd.DataFrame) -> list[str]:
    """The checks that found nothing, and those that could not be made."""
    lines = []
    if len(dataset.genes) < FEWEST_GENES_TO_COMPARE:
        lines.append("There are too few genes to look for outliers.")
    elif not outliers.any():
        lines.append("No sample is an outlier.")
    if dataset.groups is None:
        lines.append("No sample is a near-duplicate of another.")
    if batches.columns.empty:
        lines.append("The sample sheet names no batches, so they could not be checked.")
    elif all(association(column, dataset.y) < UNEVEN for _, column in batches.items()):
        lines.append(f"No sign that the class goes with {listed(map(repr, batches.columns))}.")
    return lines


def _batch_remarks(batches: pd.DataFrame, dataset: Dataset, components: np.ndarray) -> list[str]:
    remarks = []
    for name, column in batches.items():
        strength = association(column, dataset.y)
        if strength >= STRONG or name == dataset.preprocessor.recipe.batch:
            continue
        if strength >= UNEVEN:
            remarks.append(
                f"The classes are unevenly spread over the batches in {name!r}, though not "
                "confounded with them. Adjust for this batch and see whether the result holds."
            )
        elif any(association(column, axis > np.median(axis)) >= STRONG for axis in components.T):
            remarks.append(
                f"Samples cluster by the batch {name!r}. It is not confounded with the class, "
                "so adjusting for it is safe and may sharpen the result."
            )
    return remarks
