"""The classifier, the final model and the validation that a Plan asks for."""

from collections.abc import Hashable
from dataclasses import replace
from typing import TYPE_CHECKING

from panelplan.cohort import Cohort
from panelplan.dataset import Dataset, case_and_control, without_samples
from panelplan.errors import InputError
from panelplan.loading.cache import Cache, remembered_or_refused
from panelplan.loading.reading import read_files
from panelplan.settings import ClassifierSettings, Goal, Plan, ValidationStudy
from panelplan.study import Study

if TYPE_CHECKING:
    from panelplan.classification import FinalModel, LockedModel, Validated


def planned_prevalence(plan: Plan) -> float | None:
    """The planner's prevalence, if one was given and the classifier has the plan's two classes."""
    prevalence = plan.goal.prices.prevalence
    is_given = prevalence != Goal.prices.prevalence
    return prevalence if is_given and plan.classifier.labels is None else None


def classifier_settings(
    plan: Plan, dataset: Dataset, panel_genes: int | None
) -> ClassifierSettings:
    """The Classifier page's settings that apply to `dataset`, on a panel of that size or none.

    Without priors of its own, the classifier takes the plan's prevalence.
    """
    settings, method = plan.classifier.settings, plan.method
    can_match = dataset.groups is not None and len(dataset.classes) > 2
    control = settings.matched_control
    control = control if can_match and control in dataset.classes else None
    classes = [name for name in dataset.classes if name != control]
    prevalence = settings.prevalence
    if prevalence is None and not settings.equal_priors:
        prevalence = planned_prevalence(plan)
    settings = replace(
        settings,
        matched_control=control,
        group_on=settings.group_on if settings.group_on in classes else None,
        prevalence=prevalence if len(classes) == 2 else None,
        seed=method.seed,
    )
    if panel_genes is None:
        return settings
    return replace(settings, n_genes=panel_genes, statistic=method.statistic, rules=method.genes)


def final_model(plan: Plan, study: Study, cache: Cache) -> "FinalModel":
    """The model trained on the plan's Phase-2 data. Raises InputError."""
    from panelplan.classification import train_final  # a pilot need not wait for scikit-learn

    phase2 = plan.phase2

    def trained() -> "FinalModel":
        reading = read_files(phase2.files, cache)
        if reading.cohort is None:
            raise reading.error or InputError("No measurements of the panel were given. Add them.")
        cohort = without_samples(reading.cohort, phase2.left_out)
        is_mapped = phase2.cases and phase2.controls
        classes = case_and_control(phase2.cases, phase2.controls) if is_mapped else None
        planned = replace(study, chosen=phase2.design) if phase2.design else study
        if phase2.design and planned.design != phase2.design:
            raise InputError(
                f"These measurements are of the panel of {phase2.design.genes} genes, chosen on "
                f"{phase2.design.patients} patients per group, which is not among the designs now. "
                "Go back to the study size and the sizes to try that the panel was planned with."
            )
        return train_final(planned, cohort, classes)

    return remembered_or_refused(cache, final_model_key(plan, study), trained)


def validated_model(model: "LockedModel", cohort: Cohort, study: ValidationStudy) -> "Validated":
    """The model scored on `cohort`, which is what the study's files hold. Raises InputError."""
    from panelplan.classification import validate_model

    is_mapped = study.cases or study.controls
    return validate_model(
        model,
        without_samples(cohort, study.left_out),
        {"controls": study.controls, "cases": study.cases} if is_mapped else None,
        lowest_sensitivity=study.lowest_sensitivity,
        lowest_specificity=study.lowest_specificity,
        shared_ids=study.shared_ids,
    )


def final_model_key(plan: Plan, study: Study) -> Hashable:
    design = plan.phase2.design or study.design
    return "final model", study.dataset.digest, study.method, aim_of(study), design, plan.phase2


def aim_of(study: Study) -> Hashable:
    """What of the goal a model is locked with."""
    prevalence = replace(Goal.prices, prevalence=study.goal.prices.prevalence)
    return replace(study.goal, prices=prevalence, budget=None, quoted=()), study.validation
