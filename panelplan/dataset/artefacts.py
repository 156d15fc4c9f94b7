"""Removes a technical difference between the classes, and asks whether any signal is left."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from panelplan.cohort import Cohort
from panelplan.dataset.dependence import Dependence
from panelplan.preprocessing import Fit, Recipe
from panelplan.preprocessing.recipe import SMALL_PANEL, can_match_quantiles
from panelplan.quality.confounding import STRONG, association
from panelplan.quality.technique import TRUSTED_READS, Difference, levelled

DECLARED_BIOLOGICAL = (
    "The planner declared that any difference between the classes in overall level, spread, depth, "
    "detection or batch is biological. The signal was not checked against those."
)
_FOUND, _GONE = 0.05, 0.15  # p-values
_MOST_CORRECTED = 9  # classes; no p-value is below 0.005
_CURE = (
    "Measure both classes together, in the same batches and to the same depth. If you know the "
    "difference to be biological, say so on the Data page, or with --biological."
)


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
            f"The samples differ as wholes: {dropout.description}. Export values that were not "
            f"measured as empty cells, and not as zeros. {_CURE}"
        )
    # Some measure often differs by chance, and is blamed only if it explains a signal away.
    is_certain = any(difference.is_certain for difference in differences)
    if _p_value(levelled(cohort, fit), y, groups, batches) <= (_FOUND if is_certain else _GONE):
        return None
    if not is_certain and _p_value(fit.X, y, groups, batches) > _FOUND:
        return None
    return (
        f"The samples differ as wholes: {differences[0].description}. Handling in the lab can do "
        f"that, and beyond it the classes show no difference. {_CURE}"
    )


def _p_value(X: np.ndarray, y: np.ndarray, groups: np.ndarray, batches: np.ndarray | None) -> float:
    """That no class differs from the rest. With too few patients to test, nothing is blamed."""
    from empd_core import DesignError, signal_test  # most data needs no test, nor its imports

    if X.shape[1] == 0:
        return 1.0
    p_values = []
    for label in range(1, 2) if y.max() == 1 else range(y.max() + 1):
        with suppress(DesignError):
            p_values.append(signal_test(X, y == label, groups=groups, batches=batches).p_value)
    return min(p_values, default=0) * min(len(p_values), _MOST_CORRECTED)
