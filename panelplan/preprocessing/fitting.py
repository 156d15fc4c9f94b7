"""Estimate the preprocessing parameters from the training samples."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from panelplan.cohort import Cohort, Scale
from panelplan.errors import InputError
from panelplan.preprocessing.filtering import find_floor, reference_genes, usable_genes
from panelplan.preprocessing.preprocessor import Preprocessor, TrainingSummary
from panelplan.preprocessing.recipe import SMALL_PANEL, Recipe, complete_recipe, is_logged
from panelplan.preprocessing.steps import Average, Steps, detected, log_levels, rising_with_rna
from panelplan.readers.scale import scale_as_given
from panelplan.wording import counted, listed


@dataclass(frozen=True, eq=False)
class Fit:
    preprocessor: Preprocessor
    X: np.ndarray  # the training samples x `preprocessor.genes`
    notes: tuple[str, ...]
    normalisers: tuple[str, ...]  # the reference genes that gave the loading, steadiest first


def fit_preprocessor(cohort: Cohort, recipe: Recipe | None = None) -> Fit:
    recipe = complete_recipe(cohort, recipe)
    raw = rising_with_rna(cohort.values.to_numpy(), cohort.scale)
    floor = find_floor(raw, cohort.scale)
    usable, notes = usable_genes(raw, cohort.scale, floor)
    _require_genes(usable, notes)
    raw, inputs = raw.compress(usable, axis=1), cohort.values.columns[usable]

    references = reference_genes(cohort, recipe, floor)[usable]
    if recipe.references and not references.any():
        raise InputError(
            f"The reference genes {listed(recipe.references)} are undetected, or have one value "
            "throughout. Use others, or the measurements as the instrument exported them."
        )
    steps = _fit_steps(raw, cohort.scale, recipe, floor, references)
    processed = steps.apply(raw)
    summary = TrainingSummary.of(raw, processed, steps)
    is_declared = inputs.isin(() if recipe.references else cohort.references)
    markers = ~references & ~is_declared & (summary.sd > 1e-9 * np.abs(summary.mean))
    _require_genes(markers, notes)

    notes += _describe(steps, list(inputs[references]))
    if n_gaps := int(np.isnan(raw).sum()):
        notes.append(f"Filled {counted(n_gaps, 'missing value')} with the gene's mean.")
    offsets = {}
    if recipe.batch is not None:
        offsets = _batch_offsets(processed, summary, cohort.samples[recipe.batch])
        notes.append(f"Removed each gene's offset between the batches in {recipe.batch!r}.")
    preprocessor = Preprocessor(
        tuple(inputs), tuple(inputs[markers]), steps, summary, offsets, scale_as_given(cohort)
    )
    X = preprocessor.finish(processed, cohort.samples).compress(markers, axis=1)
    normalisers = inputs[references][np.argsort(summary.sd[references], kind="stable")]
    is_loading = recipe.normalisation == "loading"
    return Fit(preprocessor, X, tuple(notes), tuple(normalisers) if is_loading else ())


def _require_genes(usable: np.ndarray, notes: list[str]) -> None:
    if not usable.any():
        cure = "Check that the file holds expression values, and that its scale was read rightly."
        raise InputError(" ".join(["No gene varies between the samples.", *notes, cure]))


def _fit_steps(
    raw: np.ndarray, scale: Scale, recipe: Recipe, floor: float | None, references: np.ndarray
) -> Steps:
    profile, quantiles = np.full(raw.shape[1], np.nan), np.empty(0)
    if recipe.normalisation == "quantile":
        profile = np.nanmean(raw, axis=0)
        quantiles = np.sort(np.where(np.isnan(raw), profile, raw), axis=1).mean(axis=0)
    elif recipe.normalisation == "loading":
        anchors = references if references.any() else _anchor_genes(raw, scale, floor)
        profile[anchors] = np.nanmean(log_levels(raw[:, anchors], scale, floor), axis=0)
    average: Average = "mean" if references.any() else "median"
    steps = Steps(scale, recipe, floor, 1.0, profile, quantiles, average)
    return steps if is_logged(scale) else replace(steps, offset=_offset(raw, steps))


def _anchor_genes(raw: np.ndarray, scale: Scale, floor: float | None) -> np.ndarray:
    """The genes detected most often: one that drops out of weak samples hides their weakness."""
    share = detected(raw, scale, floor).mean(axis=0)
    return (share > 0) & (share >= np.quantile(share, 0.9) - 0.02)


def _offset(raw: np.ndarray, steps: Steps) -> float:
    """The level below which differences are mostly noise, and the transform flattens."""
    if steps.scale == "counts":
        if steps.recipe.normalisation != "loading":
            return 1.0
        # One read in a shallow library, so that its zeros do not set it apart from deep ones.
        shallow = np.quantile(steps.loadings(raw), 0.1)
        return float(max(1, 2**-shallow))
    sizes = np.abs(raw[(raw != 0) & (raw > (-np.inf if steps.floor is None else steps.floor))])
    return float(np.quantile(sizes, 0.25)) if sizes.size else 1.0


def _batch_offsets(
    processed: np.ndarray, summary: TrainingSummary, batches: pd.Series
) -> dict[str, np.ndarray]:
    """Each batch's mean deviation, less the share that chance alone gives a batch of its size."""
    offsets = {}
    varying = summary.sd > 0
    for batch in sorted(set(batches) - {""}):
        deviations = np.nan_to_num(processed[(batches == batch).to_numpy()] - summary.mean)
        size, z = len(deviations), deviations[:, varying] / summary.sd[varying]
        seen = np.mean(z.mean(axis=0) ** 2)
        if size > 1 and seen > 0:
            by_chance = z.var(axis=0, ddof=1).mean() * (1 / size - 1 / len(processed))
            offsets[batch] = deviations.mean(axis=0) * max(0, 1 - by_chance / seen)
    return offsets


def _describe(steps: Steps, references: list[str]) -> list[str]:
    notes = []
    if steps.scale == "ct":
        notes.append("Flipped the sign of Ct, so that a higher value means more RNA.")
    if steps.recipe.normalisation == "quantile":
        notes.append("Gave every sample the same distribution (quantile normalisation).")
    elif references and steps.recipe.normalisation == "loading":
        kind = "reference" if steps.recipe.references else "housekeeping"
        notes.append(
            f"Removed each sample's loading by the mean of the {kind} genes {listed(references)}, "
            "which are therefore not offered as markers."
        )
    elif steps.recipe.normalisation == "loading":
        what = "library size and composition" if steps.scale == "counts" else "loading"
        anchors = counted(int(np.isfinite(steps.profile).sum()), "well-detected gene")
        notes.append(f"Corrected each sample's {what} by its median ratio over {anchors}.")
        if len(steps.profile) < SMALL_PANEL:
            notes.append(
                "That assumes that most of these genes do not differ between the classes. If they "
                "do, add housekeeping genes such as ACTB or GAPDH, or set normalisation to none."
            )
    if steps.recipe.transform == "arcsinh":
        notes.append(f"Took arcsinh(value / {steps.offset:.3g}), in units of log2.")
    elif steps.recipe.transform == "log2":
        notes.append(f"Took log2(value + {steps.offset:.3g}).")
    return notes or ["Used the values as they are, with no normalisation and no further log."]
