"""The Classifier: fitted on all samples, and cross-validated on the folds of the trade-off."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import cast

import numpy as np
from sklearn.base import clone

from ebc_core import (
    GROUPINGS,
    CrossValidation,
    EmpiricalBayesClassifier,
    cross_validate,
    preselected,
)
from ebc_core.selection import top_d_scores
from ebc_core.validation import Folds, Progress
from empd_core import study_folds
from empd_core.endpoint import categorical
from empd_core.patients import Patients
from empd_core.ranking import Statistic
from empd_core.signal import SIGNIFICANCE, design_bar, effective_size
from panelplan.classification.fingerprints import Fingerprints
from panelplan.classification.limits import fit_screen, narrow
from panelplan.classification.locking import TECHNICAL, choose_panel, lock
from panelplan.classification.model import LockedModel
from panelplan.dataset import Dataset
from panelplan.dataset.technical import signal_p_value
from panelplan.errors import InputError, refusing
from panelplan.learners.ebc import Ebc
from panelplan.settings import STATISTIC_NAMES, ClassifierSettings, GeneRules, Method
from panelplan.study.candidates import Candidates, find_candidates
from panelplan.wording import listed

SELECTIONS = {"d": "d-score", **STATISTIC_NAMES}
CURVE_POINTS = 7
MOST_GENES_ON_CURVE = 2048  # as in the paper
MOST_PANEL_GENES_ON_CURVE = 256


@dataclass(frozen=True, eq=False)
class Profiles:
    samples: np.ndarray  # IDs
    X: np.ndarray  # samples x the genes of the Dataset
    controls: np.ndarray | None  # shaped like X
    patients: np.ndarray
    batches: np.ndarray | None = None

    def rows(self, rows: np.ndarray) -> "Profiles":
        controls = None if self.controls is None else self.controls[rows]
        batches = None if self.batches is None else self.batches[rows]
        return Profiles(self.samples[rows], self.X[rows], controls, self.patients[rows], batches)

    @property
    def effects(self) -> np.ndarray:
        """What is classified."""
        return self.X if self.controls is None else self.X - self.controls


def control_weights(
    samples: np.ndarray, patients: np.ndarray, is_control: np.ndarray
) -> np.ndarray:
    """(other samples, all samples): the weights that average each one's matched controls."""
    pairs = (patients[~is_control, None] == patients) & is_control
    if not (paired := pairs.any(axis=1)).all():
        raise InputError(
            f"No matched control was found for {listed(samples[~is_control][~paired])}. Give each "
            "sample and its control the same name in the patient column, or leave it out."
        )
    return pairs / pairs.sum(axis=1, keepdims=True)


def training_profiles(
    dataset: Dataset, matched_control: str | None
) -> tuple[Profiles, tuple[str, ...], np.ndarray]:
    """The profiles, the classes to tell apart, and each profile's index among them."""
    samples, patients = np.array(dataset.samples), dataset.patients
    profiles = Profiles(samples, dataset.X, None, patients, dataset.batches)
    if matched_control is None:
        return profiles, dataset.classes, dataset.y
    if matched_control not in dataset.classes:
        raise InputError(
            f"There is no class {matched_control!r} to serve as matched controls. "
            f"Choose one of: {listed(dataset.classes)}."
        )
    classes = tuple(name for name in dataset.classes if name != matched_control)
    if len(classes) < 2:
        raise InputError(
            f"With {matched_control} as matched controls, only one class is left. "
            "Use every label, or classify without matched controls."
        )
    is_control = dataset.y == dataset.classes.index(matched_control)
    y = np.unique(dataset.y[~is_control], return_inverse=True)[1]
    controls = control_weights(samples, patients, is_control) @ dataset.X
    return replace(profiles.rows(~is_control), controls=controls), classes, y


@dataclass(frozen=True, eq=False)
class Classification:
    """The empirical Bayes classifier of a dataset, with its cross-validation."""

    dataset: Dataset
    settings: ClassifierSettings
    profiles: Profiles
    classes: tuple[str, ...]
    folds: Folds
    classifier: EmpiricalBayesClassifier  # fitted on all samples
    honest: dict[int, CrossValidation]  # by number of genes
    biased: dict[int, CrossValidation]  # with genes chosen once, on all samples
    p_value: float | None  # of the signal test; None where there are too few patients for it
    source: "Classification | None" = None  # the same fit with other priors, if this was not fitted

    @property
    def validation(self) -> CrossValidation:
        return self.honest[len(self.classifier.genes_)]

    def at_priors(self, settings: ClassifierSettings) -> "Classification":
        """The result of `settings` that differ only in their priors. Nothing is fitted again."""
        _check(settings, self.classes)
        classifier = copy(self.classifier)
        weights = classifier.priors = _priors(settings, self.validation.truth)
        priors = classifier.priors_ = weights / weights.sum()
        honest, biased = (
            {count: run.at(priors) for count, run in runs.items()}
            for runs in (self.honest, self.biased)
        )
        return replace(
            self,
            settings=settings,
            classifier=classifier,
            honest=honest,
            biased=biased,
            source=self,
        )

    @property
    def has_signal(self) -> bool:
        """By the test and the bar that decide it for the trade-off, which has two classes."""
        sizes = Patients.of(self.validation.truth, self.profiles.patients).per_class
        bar = design_bar(effective_size(sizes)) if len(sizes) == 2 else SIGNIFICANCE
        return self.p_value is not None and bool(self.p_value <= bar)

    @property
    def doubt(self) -> str | None:
        """Why the calls should not be used, if they should not."""
        run = self.validation
        if self.dataset.technical:
            return "The classifier may be reading a technical difference. Do not rely on its calls."
        if not self.has_signal:
            return (
                "These samples give too little evidence that the classifier beats guessing. Do not "
                "rely on its calls: the classes may not differ, or more patients may be needed to "
                "show it."
            )
        if run.log_loss >= run.guessing_log_loss:
            return (
                "The classes differ, but this classifier's probabilities were no better than "
                "guessing. Do not rely on its calls: try other genes, or profile more patients."
            )
        return None

    @property
    def why_no_model(self) -> str | None:
        """Why the classifier cannot be handed over as model.json, if it cannot."""
        if self.dataset.technical:
            return TECHNICAL
        if self.doubt:
            return (
                "There is no locked model, because held-out patients gave too little evidence that "
                "the classifier beats guessing. Profile more patients, or compare other classes."
            )
        if self.settings.matched_control is not None:
            return "A classifier that needs matched controls cannot be locked."
        return None

    @cached_property
    def model(self) -> LockedModel:
        """What calls new samples, with the classifier's own priors and calibration."""
        dataset, fitted, profiles = self.dataset, self.classifier, self.profiles
        if self.source:
            return replace(self.source.model, priors=fitted.priors_)
        select, truth = fitted.selector or top_d_scores, self.validation.truth

        def choose(train: np.ndarray) -> np.ndarray:
            rows = np.isin(profiles.samples, np.array(dataset.samples)[train])
            return select(profiles.rows(rows).effects, truth[rows], len(fitted.genes_))

        preprocessor = narrow(dataset, fitted.genes_)
        screen, learner = fit_screen(dataset, preprocessor, choose), Ebc(**vars(fitted.model_))
        # Matched controls are no class of the model.
        told = replace(dataset, endpoint=categorical(truth, self.classes), groups=profiles.patients)
        model = lock(told, preprocessor, screen, learner, fitted.calibration_, self.settings.seed)
        return replace(model, priors=fitted.priors_)


def lock_classification(result: Classification) -> LockedModel:
    """The Classifier's model. Raises InputError if it may not be handed over."""
    if result.why_no_model:
        raise InputError(result.why_no_model)
    model = result.model
    return replace(model, fingerprints=Fingerprints.of(result.dataset, model.preprocessor))


@refusing()
def fit_classification(
    dataset: Dataset,
    settings: ClassifierSettings | None = None,
    progress: Progress = None,
    *,
    method: Method = Method(),
) -> Classification:
    """Fit the empirical Bayes classifier on all samples, and cross-validate it by patient.

    Parameters
    ----------
    dataset : Dataset
        With any number of classes.
    settings : ClassifierSettings, optional
    progress : callable, optional
        Called with the share done; it cancels by raising.
    method : Method
        The trade-off's, whose gene rules and seed the signal test takes.
    """
    settings = settings or ClassifierSettings()
    profiles, classes, y = training_profiles(dataset, settings.matched_control)
    classifier = _estimator(settings, dataset, classes, y)
    # Calibration has folds of its own, which must not split a small batch either.
    patients = Patients.of(y, profiles.patients, profiles.batches)
    blocks = patients.block[patients.patient]
    classifier.fit(profiles.X, y, blocks, profiles.controls)
    folds = study_folds(y, profiles.patients, batches=profiles.batches, random_state=settings.seed)
    counts = sorted({*curve_counts(settings, dataset), len(classifier.genes_)})
    runs: list[CrossValidation] = []

    def report(share: float) -> None:
        if progress:
            progress((len(runs) + share) / (2 * len(counts)))

    for count in counts:
        honest = clone(classifier).set_params(n_genes=count), profiles.X, profiles.controls
        for candidate, X, controls in (honest, preselected(*honest, y)):
            runs.append(
                cross_validate(
                    candidate,
                    X,
                    y,
                    folds,
                    groups=blocks,
                    controls=controls,
                    progress=report,
                )
            )
    honest_runs, biased_runs = (dict(zip(counts, runs[i::2], strict=True)) for i in (0, 1))
    genes = profiles.effects.take(find_candidates(dataset, method.genes).columns, axis=1)
    p_value = signal_p_value(genes, y, profiles.patients, profiles.batches, method.seed)
    return Classification(
        dataset, settings, profiles, classes, folds, classifier, honest_runs, biased_runs, p_value
    )


def _estimator(
    settings: ClassifierSettings, dataset: Dataset, classes: tuple[str, ...], y: np.ndarray
) -> EmpiricalBayesClassifier:
    """Unfitted, for samples of `dataset` whose classes are `classes[y]`."""
    _check(settings, classes)
    panel = _candidates(settings, dataset)
    statistic = cast(Statistic, settings.statistic)
    return EmpiricalBayesClassifier(
        settings.n_genes or len(dataset.genes),
        grouping=settings.grouping,
        group_on=None if settings.group_on is None else classes.index(settings.group_on),
        a=settings.a,
        paper=settings.paper,
        priors=_priors(settings, y),
        selector=None if panel is None else partial(choose_panel, panel, statistic),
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
