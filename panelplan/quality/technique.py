"""Differences between whole samples, which come from the lab as easily as from the patient."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from panelplan.cohort import Cohort
from panelplan.preprocessing.detection import common_limit, faint_genes, undetected
from panelplan.preprocessing.filtering import find_floor
from panelplan.preprocessing.fitting import Fit
from panelplan.preprocessing.recipe import SMALL_PANEL, is_logged
from panelplan.preprocessing.steps import log_levels, rising_with_rna

FEWEST_GENES = 10  # among fewer, what all of them do is the signal
_FEWEST_FOR_A_LIMIT = 20
_MOST_GENES = 5000
_SUSPECT, _CERTAIN = 0.05, 0.001  # p-values
_LARGE = 0.25  # of a typical gene's standard deviation
_SHARE_UNITS = {"detection": 0.4, "dropout": 0.16}  # shares that count as one such deviation
TRUSTED_READS = 10  # below this, the log of a count depends on the depth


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
    cohort: Cohort, y: np.ndarray, classes: tuple[str, ...]
) -> list[Difference]:
    """Judged on the values as read, the surest first."""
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
    found = []
    for measure, values in measures.items():
        means = np.bincount(y, values) / np.bincount(y)
        if (p_value := _p_value(values, means[y], len(means))) < _SUSPECT:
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


def _p_value(values: np.ndarray, class_means: np.ndarray, n_classes: int) -> float:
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
