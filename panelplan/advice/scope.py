"""For which study and aim the answer holds, and what must be said beside it."""

import numpy as np

from empd_core.cost import Prices
from panelplan.advice.verdict import NEAR, Cause, assay_loss, origin_of, to_profile
from panelplan.advice.words import describe_design, exact_percent
from panelplan.settings import Design
from panelplan.study import PlannedStudy, Study
from panelplan.study.designs import DesignTable
from panelplan.study.sizing import is_sized
from panelplan.wording import counted

_NOTABLE_LOSS = 0.05
_STRONG_PILOT = 0.85  # its best panel's balanced accuracy
_FEWEST_TO_JUDGE = 10  # of each class; with fewer, a rate's interval is over 30 points wide


def scope(study: PlannedStudy) -> str:
    table, design, goal = study.designs, study.design, study.goal
    planned = study.describe_size(study.size)
    if table.basis == "assumed":
        said = [
            f"Nothing was measured: this follows from {study.source}, for a study of {planned}."
        ]
    elif table.basis == "forecast":
        said = [f"This is a forecast from {study.source}, for a study of {planned}."]
        if goal.external:
            said.append(
                "The upload is someone else's data, so none of it counts as profiled, and the "
                "range is wider."
            )
        if goal.question:
            said.append(f"It takes the question to be one of {goal.question}.")
        elif not table.performance.is_old:
            said.append("No kind of question was given, so it takes the harder one, prognosis.")
    elif any(table.profiled):
        said = [f"Measured on {study.source}, who are the whole study."]
    else:
        said = [f"Measured for a new study as large as the upload: {planned}."]
    if design and table.assay and origin_of(study) != "closest" and table.of(design).survives_assay:
        check = table.assay.of(design.patients, design.genes)
        if check.whole_array - check.by_reference_genes > _NOTABLE_LOSS:
            said += [assay_loss(table, design), "More reference genes may narrow that gap."]
    if table.recommended and table.lost_to_assay:
        said.append(
            "Cheaper designs that meet the target lose too much accuracy on a simulated assay."
        )
    if isinstance(study, Study) and study.dataset.preprocessor.recipe.biological:
        said.append(
            "Any difference between whole samples is taken as biological, as the planner said."
        )
    return " ".join(said)


def aim(study: PlannedStudy) -> str:
    """Exactly what was required of the recommended design."""
    table, target, goal = study.designs, study.target, study.goal
    level = exact_percent(target.level)
    required = f"a {target.metric} of at least {level}"
    if target.is_relative:
        required = (
            f"{level} of the balanced accuracy that a panel of the same size gives when everyone "
            "is profiled"
        )
    if target.point and target.is_clinical:
        held = exact_percent(target.point.level)
        required += f" at a threshold set for a {target.point.rate} of {held}"
    limits = "the platform allows" if goal.budget is None else "the platform and the budget allow"
    best = f"{NEAR} of balanced accuracy of the best design that {limits}"
    if table.best:
        best += f" ({table.best_accuracy:.0%})"
    rule = f"The recommended design is the cheapest that meets it and is {best}."
    if table.recommended is None:
        rule = f"A design is recommended if it meets it and is {best}." * target.is_relative
    elif not table.is_near_best(table.recommended):
        rule = f"No design that meets it is {best}, so the most accurate of them is recommended."
    chance = exact_percent(goal.assurance)
    return (
        f"The target is {required}, with a chance (assurance) of at least {chance}. {rule}".strip()
    )


def cautions(study: PlannedStudy) -> list[str]:
    table, design, said = study.designs, study.design, list(study.cautions)
    if study.chosen and not table.holds(study.chosen):
        said.append(
            f"The pick of {describe_design(study.chosen)} is not among the designs of this study, "
            "so it is not used."
        )
    if not (design and study.has_signal) or origin_of(study) == "closest":
        return said
    if design.patients < table.fewest_patients:
        said.append(
            f"The picked design's figures are for a discovery of {design.patients} patients per "
            "group. More are profiled already, so it may do better, and it costs no less."
        )
    if not panel_stage_can_judge(study, design) and (is_sized(study.goal) or study.finds_size):
        fresh = _new_to_the_panel(study, design)
        role = study.endpoint.roles[int(np.argmin(fresh))]
        few = f"only {study.describe_size(fresh)}" if all(fresh) else f"no {role}s"
        said.append(
            f"The panel stage adds {few if any(fresh) else 'nobody'} to the patients who choose "
            "the genes, so it cannot judge the test. Only the validation study can show that the "
            "test works."
        )
    if point := study.target.point:
        held = table.expected(design)[point.rate]
        if held < point.level - _NOTABLE_LOSS:
            said.append(
                f"A threshold set for {point} gave only {held:.0%} in the held-out patients."
            )
        if _may_be_lucky(study):
            said.append(
                f"The {point} holds for a threshold that is set on new patients. A weak pilot "
                "that shows a signal has often been lucky, so the model locked from this one may "
                "fall 5 to 10 points short. Set the threshold again in the panel stage, on "
                "patients who were not in the pilot."
            )
    share, goal = study.endpoint.by_role(study.size)["case"] / sum(study.size), study.goal
    is_untouched = goal.prices.prevalence == Prices.prevalence and not study.is_paired
    if is_untouched and (goal.cases or goal.controls) and abs(share - Prices.prevalence) > 0.1:
        said.append(
            f"The cost, the enrolment and the predictive values are for a prevalence of "
            f"{exact_percent(Prices.prevalence)}. If {share:.0%} of your patients are cases, as "
            "in the planned study, give that as the prevalence."
        )
    return said


def _may_be_lucky(study: PlannedStudy) -> bool:
    """On the public cohorts, thresholds fell short only after weak pilots of a prognosis."""
    if not isinstance(study, Study) or study.goal.question == "diagnosis":
        return False
    return study.evaluation.tradeoff.reference.max() < _STRONG_PILOT


def panel_stage_can_judge(study: PlannedStudy, design: Design) -> bool:
    return min(_new_to_the_panel(study, design)) >= _FEWEST_TO_JUDGE


def _new_to_the_panel(study: PlannedStudy, design: Design) -> tuple[int, ...]:
    return tuple(np.subtract(study.size, study.designs.discovery(design)).tolist())


def panel_caution(study: PlannedStudy, cause: Cause | None) -> str | None:
    design = study.design
    if design is None or not isinstance(study, Study):
        return None
    genes = f"This list of {counted(design.genes, 'gene')}"
    if not study.has_signal:
        return (
            f"{genes} is exploratory. The pilot gives no evidence of a biological signal, so the "
            "genes may well be noise or artefacts. Do not order an assay from it."
        )
    if cause:
        return f"The panel is that of {study.describe(design)}, which is not recommended."
    if study.goal.external:
        return f"{genes} comes from someone else's data. Choose it again on your own patients."
    if any(to_profile(study, design)):
        return f"{genes} is provisional. Choose it again on all discovery patients before ordering."
    return None


def describe_assay(table: DesignTable, design: Design) -> str | None:
    if table.assay is None:
        return None
    check = table.assay.of(design.patients, design.genes)
    return (
        "Normalised by the mean of its reference genes alone, the panel reaches "
        f"{check.by_reference_genes:.0%} accuracy, against {check.whole_array:.0%} with the whole "
        f"array and {check.unnormalised:.0%} with no normalisation. This is the mean over the "
        f"uploaded patients with {check.patients} per group in discovery, after adding an offset "
        f"to each sample (SD {check.offset:g}) and noise to each value (SD {check.noise:g}), in "
        "log2 units."
    )
