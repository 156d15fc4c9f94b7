"""Differences between whole samples, which come from the lab as easily as from the patient.

They are found, removed where they can be, and blamed if no signal is left without them.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from empd_core import DesignError, signal_test
from panelplan.cohort import Cohort
from panelplan.dataset.confounding import STRONG, association
from panelplan.dataset.dependence import Dependence
from panelplan.preprocessing import Fit, Recipe
from panelplan.preprocessing.filtering import common_limit, faint_genes, find_floor, undetected
from panelplan.preprocessing.recipe import SMALL_PANEL, can_match_quantiles, is_logged
from panelplan.preprocessing.steps import log_levels, rising_with_rna

FEWEST_GENES = 10  # among fewer, what all of them do is the signal
_FEWEST_FOR_A_LIMIT = 20
_MOST_GENES = 5000
_SUSPECT, _CERTAIN = 0.05, 0.001  # p-values
_LARGE = 0.25  # of a typical gene's standard deviation
_SHARE_UNITS = {"detection": 0.4, "dropout": 0.16}  # shares that count as one such deviation
TRUSTED_READS = 10  # below this, the log of a count depends on the depth

DECLARED_BIOLOGICAL = (
    "The planner declared that any difference between the classes in overall level, spread, depth, "
    "detection or batch is biological. The signal was not checked against those."
)
_FOUND, _GONE = 0.05, 0.15  # p-values
_MOST_CORRECTED = 9  # classes; no p-value is below 0.005
_CURE = (
    "Measure both classes together, in the same batches and to the same depth. If you know the "
    "difference to be biological, declare it so on the Data page or in the command's options."
)


@dataclass(frozen=True)
class Difference:
    """One measure of whole samples in which the classes differ."""

    measure: str  # "level", "spread", "noise", "detection" or "dropout"
    description: str
    p_value: float
    size: float  # between the classes' means, in a typical gene's standard deviations

    @property
    def is_certain(self) -> bool:
        return self.p_value < _CERTAIN

    @property
    def is_large(self) -> bool:
        return self.is_certain and self.size >= _LARGE


def technical_differences(
    cohort: Cohort, y: np.ndarray, classes: tuple[str, ...], groups: np.ndarray | None = None
) -> list[Difference]:
    """Judged on the values as read, the surest first. A patient of `groups` counts once a class."""
    n_genes = cohort.values.shape[1]
    if n_genes < FEWEST_GENES:
        return []
    raw = rising_with_rna(cohort.values.to_numpy()[:, :: n_genes // _MOST_GENES + 1], cohort.scale)
    floor = find_floor(raw, cohort.scale)
    missed = undetected(raw, floor)
    levels = log_levels(np.where(missed, np.nan, raw), cohort.scale, floor)
    share_seen = 1 - np.isnan(levels).mean(axis=0)
    levels = levels[:, (share_seen > 0) & (share_seen >= np.quantile(share_seen, 0.75) - 0.05)]
    if levels.shape[1] < 2:
        return []
    levels = np.where(np.isnan(levels), np.nanmean(levels, axis=0), levels)
    residuals = _beyond_profile(levels, 1)
    measures = {
        "level": levels.mean(axis=1),
        "spread": levels.std(axis=1),
        "noise": residuals.std(axis=1),
        "detection": missed.mean(axis=1),
    }
    if n_genes >= SMALL_PANEL and cohort.scale != "counts":
        typical = np.median(np.nan_to_num(raw, nan=np.nanmin(raw)), axis=0)
        zeros = (missed & (raw == 0))[:, typical >= np.quantile(typical, 0.9)]
        # Biology turns some strong genes off. Failure hits the steadiest nearly as often as any.
        shares = zeros.mean(axis=0)
        steadiest = zeros[:, shares <= np.median(shares)].mean(axis=1)
        measures["dropout"] = np.where(steadiest > measures["detection"] / 3, steadiest, 0)
    usual_sd = max(float(np.median(residuals.std(axis=0))), 1e-9)
    if groups is not None:
        patients = pd.DataFrame(measures).groupby([groups, y]).mean()
        measures, y = {k: v.to_numpy() for k, v in patients.items()}, patients.index.codes[1]
    found = []
    for measure, values in measures.items():
        means = np.bincount(y, values) / np.bincount(y)
        if (p_value := _anova(values, means[y], len(means))) < _SUSPECT:
            low, high = means.argmin(), means.argmax()
            told = _describe(measure, cohort, (classes[low], classes[high]), means[[low, high]])
            size = np.ptp(means) / _SHARE_UNITS.get(measure, usual_sd)
            found.append(Difference(measure, told, p_value, float(size)))
    return sorted(found, key=lambda difference: (not difference.is_large, difference.p_value))


def levelled(cohort: Cohort, fit: Fit) -> np.ndarray:
    """The prepared values, less all that level, spread, noise, depth and detection could give."""
    steps = fit.preprocessor.steps
    raw = rising_with_rna(cohort.values[list(fit.preprocessor.genes)].to_numpy(), cohort.scale)
    X, missed = fit.X, undetected(raw, steps.floor)
    if X.shape[1] >= _FEWEST_FOR_A_LIMIT and (missed.any() or cohort.scale == "counts"):
        levels = np.where(missed, np.nan, X)
        limit = common_limit(levels)
        if cohort.scale == "counts" and steps.recipe.transform != "none":
            limit = max(limit, np.log2(TRUSTED_READS * steps.offset))
        # A gap hides a low value only in a gene that is seen to go that low.
        is_low = np.where(np.isnan(raw), (levels < limit).any(axis=0), missed)
        X = np.where(is_low, limit, np.maximum(X, limit))[:, ~faint_genes(levels, limit)]
    if fit.normalisers or X.shape[1] < FEWEST_GENES:  # reference genes say what the level is
        return X
    if X.shape[1] < SMALL_PANEL:
        return _beyond_profile(X, 1)
    residuals = _beyond_profile(X, 3)
    noise = np.maximum(residuals.std(axis=1), 1e-12)
    # Noisy samples would drag a plain mean with them, and so part from the others once rescaled.
    return (residuals - np.average(residuals, axis=0, weights=noise**-2)) / noise[:, None]


def _beyond_profile(X: np.ndarray, degree: int) -> np.ndarray:
    """What is left of each sample after a smooth curve of the genes' mean levels."""
    profile = X.mean(axis=0)
    centred = X - profile
    # In data that is centred by gene, the means differ only by the noise that they average.
    if profile.var() < 3 * np.median(centred.var(axis=0)) / len(X):
        degree = 0
    powers = np.vander((profile - profile.mean()) / max(profile.std(), 1e-12), degree + 1)
    basis = np.linalg.qr(powers)[0]
    return centred - centred @ basis @ basis.T


def _anova(values: np.ndarray, class_means: np.ndarray, n_classes: int) -> float:
    """Of a one-way analysis of variance."""
    between, within = np.var(class_means), np.var(values - class_means)
    if np.sqrt(between) <= 1e-6 * np.abs(values).max():  # such as rounding, after standardising
        return 1.0
    df_between, df_within = n_classes - 1, len(values) - n_classes
    return float(fdtrc(df_between, df_within, between / df_between * df_within / (within + 1e-30)))


def _describe(measure: str, cohort: Cohort, names: tuple[str, str], means: np.ndarray) -> str:
    (lesser, greater), (low, high) = names, means
    if measure == "detection":
        return f"{high:.1%} of the values are undetected in {greater}, and {low:.1%} in {lesser}"
    if measure == "dropout":
        return (
            f"even among the strongest genes, {high:.0%} of the values are zero in "
            f"{greater}, and {low:.0%} in {lesser}"
        )
    if measure == "spread":
        return f"the values spread {high / low - 1:.0%} wider in {greater} than in {lesser}"
    if measure == "noise":
        return (
            f"the values scatter {high / max(low, 1e-9) - 1:.0%} more in {greater} than in {lesser}"
        )
    if cohort.scale == "counts":
        return f"{greater} has {2 ** (high - low):.2g} times the depth of {lesser}"
    if is_logged(cohort.scale):
        return f"all values are {high - low:.2g} higher in {greater} than in {lesser}"
    return f"all values are {2 ** (high - low):.2f} times as high in {greater} as in {lesser}"


def removing(differences: list[Difference], cohort: Cohort, recipe: Recipe) -> Recipe:
    """Log values are normalised by default only where they need it, as when the classes part."""
    large = {difference.measure for difference in differences if difference.is_large}
    is_open = recipe.normalisation is None and not recipe.biological and cohort.scale == "log"
    if not (is_open and large & {"level", "spread"}) or cohort.values.shape[1] < SMALL_PANEL:
        return recipe
    has_references = recipe.references or cohort.references
    by_quantiles = "spread" in large and can_match_quantiles(cohort) and not has_references
    return replace(recipe, normalisation="quantile" if by_quantiles else "loading")


def genes_that_tell_the_depth(
    differences: list[Difference], cohort: Cohort, y: np.ndarray, recipe: Recipe
) -> pd.Index:
    """Where one class has far fewer reads, those too rare in it for normalising to mend."""
    genes = cohort.values.columns
    is_uneven = any(each.is_large and each.measure == "level" for each in differences)
    if not is_uneven or cohort.scale != "counts" or recipe.biological or len(genes) < SMALL_PANEL:
        return genes[:0]
    counts = np.nan_to_num(cohort.values.to_numpy())
    depths = counts.sum(axis=1) + 1
    shallowest = min(np.median(depths[y == label]) for label in np.unique(y))
    is_rare = shallowest / depths @ counts / len(y) < TRUSTED_READS
    return genes[:0] if is_rare.all() else genes[is_rare]


def technical_cause(
    cohort: Cohort, y: np.ndarray, fit: Fit, differences: list[Difference], dependence: Dependence
) -> str | None:
    """Why the classes cannot be told from a technical difference, if they cannot."""
    groups = np.arange(len(y)) if dependence.groups is None else dependence.groups
    batches, column = dependence.batches, dependence.batch_column
    if batches is not None and association(batches, y) >= STRONG:
        # A patient's samples may be in different batches, and then say nothing within one.
        apart = np.unique(np.c_[groups, batches], axis=0, return_inverse=True)[1]
        if _p_value(fit.X, y, apart, batches) > _FOUND:
            return (
                f"The batch {column!r} is confounded with the class, and within batches the "
                f"classes show no difference. {_CURE}"
            )
    if not differences:
        return None
    # Such zeros are failed measurements, and would pass for low values in every gene.
    for dropout in (each for each in differences if each.measure == "dropout" and each.is_large):
        return (
            f"Whole samples differ by class: {dropout.description}. Export values that were not "
            f"measured as empty cells, and not as zeros. {_CURE}"
        )
    # Some measure often differs by chance, and is blamed only if it explains a signal away.
    is_certain = any(difference.is_certain for difference in differences)
    if _p_value(levelled(cohort, fit), y, groups, batches) <= (_FOUND if is_certain else _GONE):
        return None
    if not is_certain and _p_value(fit.X, y, groups, batches) > _FOUND:
        return None
    return (
        f"Whole samples differ by class: {differences[0].description}. Handling in the lab can do "
        f"that, and beyond it the classes show no difference. {_CURE}"
    )


def signal_p_value(
    X: np.ndarray, y: np.ndarray, groups: np.ndarray, batches: np.ndarray | None, seed: int = 0
) -> float | None:
    """That no class differs from the rest. None with too few patients to test."""
    p_values = []
    for label in range(1, 2) if y.max() == 1 else range(y.max() + 1):
        with suppress(DesignError):
            test = signal_test(X, y == label, groups=groups, batches=batches, random_state=seed)
            p_values.append(test.p_value)
    return min(min(p_values) * min(len(p_values), _MOST_CORRECTED), 1) if p_values else None


def _p_value(X: np.ndarray, y: np.ndarray, groups: np.ndarray, batches: np.ndarray | None) -> float:
    """With too few patients to test, nothing is blamed."""
    return 1.0 if X.shape[1] == 0 else signal_p_value(X, y, groups, batches) or 0.0
