"""What the planner may choose, and the estimator that it stands for."""

from dataclasses import dataclass, field
from functools import partial
from typing import cast

import numpy as np

from ebc_core import GROUPINGS, EmpiricalBayesClassifier
from empd_core import rank_genes
from empd_core.ranking import Statistic
from panelplan.dataset import Dataset
from panelplan.errors import InputError
from panelplan.settings import STATISTIC_NAMES, GeneRules
from panelplan.study.candidates import Candidates, find_candidates
from panelplan.wording import listed

DEFAULT_GENES = 128
SELECTIONS = {"d": "d-score", **STATISTIC_NAMES}
CURVE_POINTS = 7
MOST_GENES_ON_CURVE = 2048  # as in the paper
MOST_PANEL_GENES_ON_CURVE = 256


@dataclass(frozen=True)
class ClassifierSettings:
    """With a panel's `statistic` and `rules`, that panel is chosen again in every fold."""

    n_genes: int | None = DEFAULT_GENES  # None keeps all
    statistic: str = "d"
    rules: GeneRules = field(default_factory=GeneRules)
    grouping: str = "mixture"
    group_on: str | None = None  # the class in which abundance is measured; None for all
    matched_control: str | None = None  # the class whose samples are their patients' controls
    prevalence: float | None = None  # of the case, with two classes
    equal_priors: bool = False
    a: float = 2.0
    seed: int = 0

    def estimator(
        self, dataset: Dataset, classes: tuple[str, ...], y: np.ndarray
    ) -> EmpiricalBayesClassifier:
        """Unfitted, for samples of `dataset` whose classes are `classes[y]`."""
        self._check(classes)
        panel = self._candidates(dataset)
        return EmpiricalBayesClassifier(
            self.n_genes or len(dataset.genes),
            grouping=self.grouping,
            group_on=None if self.group_on is None else classes.index(self.group_on),
            a=self.a,
            priors=self._priors(y),
            selector=None if panel is None else partial(_choose_panel, panel, self.statistic),
        )

    def curve_counts(self, dataset: Dataset) -> list[int]:
        """The numbers of genes at which errors are counted: doublings, as far as genes allow."""
        fewest, most = 1, min(len(dataset.genes), MOST_GENES_ON_CURVE)
        if panel := self._candidates(dataset):
            fewest, most = len(panel.forced), min(len(panel.columns), MOST_PANEL_GENES_ON_CURVE)
        doublings = 2 ** np.arange(most.bit_length() + 1)
        return np.unique(doublings.clip(fewest, most))[-CURVE_POINTS:].tolist()

    def _candidates(self, dataset: Dataset) -> Candidates | None:
        return None if self.statistic == "d" else find_candidates(dataset, self.rules)

    def _priors(self, y: np.ndarray) -> np.ndarray:
        """The same in every fold: a fold's own shares would lean away from its held-out class."""
        if self.prevalence is not None:
            return np.array([1 - self.prevalence, self.prevalence])
        counts = np.bincount(y)
        return np.ones(len(counts)) if self.equal_priors else counts

    def _check(self, classes: tuple[str, ...]) -> None:
        for name, choice, choices in (
            ("statistic", self.statistic, tuple(SELECTIONS)),
            ("grouping", self.grouping, GROUPINGS),
            ("class to group on", self.group_on, classes),
        ):
            if choice is not None and choice not in choices:
                raise InputError(f"There is no {name} {choice!r}. Use one of: {listed(choices)}.")
        if self.n_genes is not None and self.n_genes < 1:
            raise InputError("The classifier needs at least one gene. Ask for more genes.")
        if not 0 <= self.a < np.inf:
            raise InputError("The prior weight a must be zero or more. The paper uses 2.")
        if self.statistic == "d" and self.rules != GeneRules():
            raise InputError("Only a panel forces or excludes genes. Set the statistic to t.")
        if self.statistic != "d" and len(classes) > 2:
            raise InputError("A panel compares two classes. Choose two, or select by the d-score.")
        if self.prevalence is None:
            return
        if len(classes) > 2 or self.equal_priors:
            raise InputError(
                "A prevalence sets the priors of two classes. "
                "Leave it out with more classes or with equal priors."
            )
        if not 0 < self.prevalence < 1:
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
