"""What the planner may choose, and the estimator that it stands for."""

from functools import partial
from typing import cast

import numpy as np

from ebc_core import GROUPINGS, EmpiricalBayesClassifier
from empd_core import rank_genes
from empd_core.ranking import Statistic
from panelplan.dataset import Dataset
from panelplan.errors import InputError
from panelplan.settings import STATISTIC_NAMES, ClassifierSettings, GeneRules
from panelplan.study.candidates import Candidates, find_candidates
from panelplan.wording import listed

SELECTIONS = {"d": "d-score", **STATISTIC_NAMES}
CURVE_POINTS = 7
MOST_GENES_ON_CURVE = 2048  # as in the paper
MOST_PANEL_GENES_ON_CURVE = 256


def estimator(
    settings: ClassifierSettings, dataset: Dataset, classes: tuple[str, ...], y: np.ndarray
) -> EmpiricalBayesClassifier:
    """Unfitted, for samples of `dataset` whose classes are `classes[y]`."""
    _check(settings, classes)
    panel = _candidates(settings, dataset)
    return EmpiricalBayesClassifier(
        settings.n_genes or len(dataset.genes),
        grouping=settings.grouping,
        group_on=None if settings.group_on is None else classes.index(settings.group_on),
        a=settings.a,
        priors=_priors(settings, y),
        selector=None if panel is None else partial(_choose_panel, panel, settings.statistic),
    )


def curve_counts(settings: ClassifierSettings, dataset: Dataset) -> list[int]:
    """The numbers of genes at which errors are counted: doublings, as far as genes allow."""
    fewest, most = 1, min(len(dataset.genes), MOST_GENES_ON_CURVE)
    if panel := _candidates(settings, dataset):
        fewest, most = len(panel.forced), min(len(panel.columns), MOST_PANEL_GENES_ON_CURVE)
    doublings = 2 ** np.arange(most.bit_length() + 1)
    return np.unique(doublings.clip(fewest, most))[-CURVE_POINTS:].tolist()


def _candidates(settings: ClassifierSettings, dataset: Dataset) -> Candidates | None:
    return None if settings.statistic == "d" else find_candidates(dataset, settings.rules)


def _priors(settings: ClassifierSettings, y: np.ndarray) -> np.ndarray:
    """The same in every fold: a fold's own shares would lean away from its held-out class."""
    if settings.prevalence is not None:
        return np.array([1 - settings.prevalence, settings.prevalence])
    counts = np.bincount(y)
    return np.ones(len(counts)) if settings.equal_priors else counts


def _check(settings: ClassifierSettings, classes: tuple[str, ...]) -> None:
    for name, choice, choices in (
        ("statistic", settings.statistic, tuple(SELECTIONS)),
        ("grouping", settings.grouping, GROUPINGS),
        ("class to group on", settings.group_on, classes),
    ):
        if choice is not None and choice not in choices:
            raise InputError(f"There is no {name} {choice!r}. Use one of: {listed(choices)}.")
    if settings.n_genes is not None and settings.n_genes < 1:
        raise InputError("The classifier needs at least one gene. Ask for more genes.")
    if not 0 <= settings.a < np.inf:
        raise InputError("The prior weight a must be zero or more. The paper uses 2.")
    if settings.statistic == "d" and settings.rules != GeneRules():
        raise InputError("Only a panel forces or excludes genes. Set the statistic to t.")
    if settings.statistic != "d" and len(classes) > 2:
        raise InputError("A panel compares two classes. Choose two, or select by the d-score.")
    if settings.prevalence is None:
        return
    if len(classes) > 2 or settings.equal_priors:
        raise InputError(
            "A prevalence sets the priors of two classes. "
            "Leave it out with more classes or with equal priors."
        )
    if not 0 < settings.prevalence < 1:
        raise InputError("The prevalence is a share between 0 and 1. Write 20% as 0.2.")


def _choose_panel(
    candidates: Candidates, statistic: str, X: np.ndarray, y: np.ndarray, top: int
) -> np.ndarray:
    ranking = rank_genes(
        X.take(candidates.columns, axis=1),
        y,
        statistic=cast(Statistic, statistic),
        top=min(top, len(candidates.columns)),
        forced=candidates.forced,
    )
    return candidates.columns[ranking]
