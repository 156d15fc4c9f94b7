"""Fit on all samples, and cross-validate on the folds that the trade-off uses."""

from dataclasses import dataclass

from sklearn.base import clone

from ebc_core import CrossValidation, EmpiricalBayesClassifier, cross_validate, preselected
from ebc_core.validation import Folds, Progress
from empd_core import study_folds
from empd_core.patients import Patients
from panelplan.classification.profiles import Profiles, training_profiles
from panelplan.classification.settings import curve_counts, estimator
from panelplan.dataset import Dataset
from panelplan.errors import refusing
from panelplan.settings import ClassifierSettings


@dataclass(frozen=True, eq=False)
class Classification:
    dataset: Dataset
    settings: ClassifierSettings
    profiles: Profiles
    classes: tuple[str, ...]
    folds: Folds
    classifier: EmpiricalBayesClassifier  # fitted on all samples
    honest: dict[int, CrossValidation]  # by number of genes
    biased: dict[int, CrossValidation]  # with genes chosen once, on all samples

    @property
    def validation(self) -> CrossValidation:
        return self.honest[len(self.classifier.genes_)]


@refusing()
def fit_classification(
    dataset: Dataset, settings: ClassifierSettings | None = None, progress: Progress = None
) -> Classification:
    settings = settings or ClassifierSettings()
    profiles, classes, y = training_profiles(dataset, settings.matched_control)
    classifier = estimator(settings, dataset, classes, y)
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
    by_count = (dict(zip(counts, runs[start::2], strict=True)) for start in (0, 1))
    return Classification(dataset, settings, profiles, classes, folds, classifier, *by_count)
