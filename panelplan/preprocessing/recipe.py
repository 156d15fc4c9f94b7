"""The preprocessing choices, and the default for each kind of data."""

from dataclasses import replace

import numpy as np
import pandas as pd

from panelplan.cohort import Cohort, Scale
from panelplan.errors import InputError
from panelplan.settings import Recipe

NORMALISATIONS = {
    "quantile": "Quantile: every sample gets the same distribution",
    "loading": "Loading: one factor a sample, for the amount of RNA or the library size",
    "none": "None: the samples are already comparable",
}
TRANSFORMS = {
    "arcsinh": "Arcsinh: like log2, but it takes zero and negative values",
    "log2": "Log2, after adding a small offset",
    "none": "None",
}

# Quantile normalisation assumes that most genes do not change, which a targeted panel breaks.
GENOME_WIDE = 1000
SMALL_PANEL = 100
FEWEST_GENES_FOR_LOADING = 5
MOST_GAPS_FOR_QUANTILES = 0.05


def is_logged(scale: Scale) -> bool:
    return scale in ("log", "ct")


def complete_recipe(cohort: Cohort, recipe: Recipe | None = None) -> Recipe:
    """Check `recipe` against the cohort and fill in its defaults."""
    recipe = recipe or Recipe()
    recipe = replace(recipe, references=_gene_ids(cohort, recipe.references))
    has_references = recipe.references or cohort.values.columns.isin(cohort.references).any()
    default = "loading" if has_references else _default_normalisation(cohort, recipe)
    normalisation = recipe.normalisation or default
    transform = recipe.transform or {"linear": "arcsinh", "counts": "log2"}.get(
        cohort.scale, "none"
    )
    for step, choice, choices in (
        ("normalisation", normalisation, NORMALISATIONS),
        ("transform", transform, TRANSFORMS),
    ):
        if choice not in choices:
            raise InputError(f"There is no {step} {choice!r}. Use one of: {', '.join(choices)}.")
    if is_logged(cohort.scale) and transform != "none":
        raise InputError(
            "These values are already on a log scale and must not be logged again. "
            "Set the transform to none or, if they are not logged, set the scale to linear."
        )
    return replace(
        recipe, normalisation=normalisation, transform=transform, batch=recipe.batch or None
    )


def can_match_quantiles(cohort: Cohort) -> bool:
    gaps = np.isnan(cohort.values.to_numpy())
    return gaps.shape[1] >= GENOME_WIDE and bool(gaps.mean() <= MOST_GAPS_FOR_QUANTILES)


def _gene_ids(cohort: Cohort, names: tuple[str, ...]) -> tuple[str, ...]:
    """By ID or symbol; in any case, where none matches exactly."""
    ids, found = cohort.values.columns, []
    for name in map(str.strip, names):
        matches = ids == name
        if not matches.any():
            matches = ids.str.casefold() == name.casefold()
            if cohort.symbols is not None:
                matches |= (cohort.symbols.str.casefold() == name.casefold()).to_numpy()
        if not matches.any():
            raise InputError(
                f"Cannot normalise by '{name}': no gene in the data has that ID or symbol. "
                "Check the spelling."
            )
        found.extend(ids[matches])
    return tuple(dict.fromkeys(found))


def _default_normalisation(cohort: Cohort, recipe: Recipe) -> str:
    values = cohort.values.to_numpy()
    n_genes = values.shape[1]
    if n_genes < FEWEST_GENES_FOR_LOADING:
        return "none"
    if cohort.scale == "log":
        is_uneven = n_genes >= GENOME_WIDE and not recipe.biological and _loading_dominates(values)
        return "loading" if is_uneven else "none"
    return "quantile" if cohort.scale == "linear" and can_match_quantiles(cohort) else "loading"


def _loading_dominates(logged: np.ndarray) -> bool:
    """Whether whole samples move up and down by more than a typical gene does on its own."""
    genes = pd.DataFrame(logged[:, :: logged.shape[1] // GENOME_WIDE])
    genes = genes.loc[:, genes.var() > 0]
    return bool((genes - genes.mean()).mean(axis=1).var() > genes.var().median() / 2)
