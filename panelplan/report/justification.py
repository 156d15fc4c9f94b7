"""The sample-size justification, in words for a protocol."""

from panelplan import advice
from panelplan.report.methods import describe_pilot
from panelplan.study import Study
from panelplan.wording import counted


def justification(study: Study) -> list[str]:
    """A paragraph each. Only a design that meets the target is said to be justified."""
    if study.dataset.technical:
        return [
            f"No sample size can be justified from the pilot of {describe_pilot(study)}. "
            f"{study.dataset.technical}"
        ]
    if not study.outlook.has_signal:
        return [
            f"No sample size can be justified from the pilot of {describe_pilot(study)}. In a "
            "permutation test, the classes separated no better than shuffled labels did "
            f"(p = {study.measured.signal.p_value:.3f}). This does not show that they are alike: "
            "a small pilot can miss a real difference. More patients should be profiled "
            "genome-wide before a panel is chosen."
        ]
    if study.design is None:
        return [f"No sample size is justified. {advice.advise(study).next_step}"]
    return [_design(study), f"{_evidence(study)} {_conclusion(study)}", *_other_sizes(study)]


def _design(study: Study) -> str:
    design, panel = study.design, study.panel
    assert design is not None and panel is not None
    controls, cases = study.outlook.study_size
    carried = counted(design.genes, "marker gene")
    if len(panel.references):
        carried += f" and {counted(len(panel.references), 'reference gene')}"
    source = (
        "is that of the pilot data, and the figures below hold only for a study of that size"
        if study.goal.study_size is None
        else "was set by the planner; the calculation sizes Phase 1 and the panel within it"
    )
    return (
        f"The study has two phases (Jaeger et al. 2005). In Phase 1, {design.patients} patients "
        f"per group ({2 * design.patients} in all) are profiled genome-wide to choose a panel of "
        f"{carried}. In Phase 2, the panel alone is measured in all {counted(cases, 'case')} and "
        f"{counted(controls, 'control')}, those of Phase 1 included, and the classifier is "
        f"trained on them. This total {source}."
    )


def _evidence(study: Study) -> str:
    assert study.design is not None
    outlook, goal = study.outlook, study.goal
    row = outlook.of(study.design)
    target = f"a balanced accuracy of {100 * goal.target:g}%"
    if not goal.absolute:
        target = (
            f"{100 * goal.target:g}% of the balanced accuracy that profiling everyone would give"
        )
    interval = advice.describe_interval(outlook, study.design)
    if outlook.is_forecast:
        basis = f"A forecast from a pilot of {describe_pilot(study)}"
    else:
        basis = f"Repeated cross-validation on {describe_pilot(study)}"
        interval += f"; {row.low:.0%} to {row.high:.0%} in 80% of Phase-1 draws"
    return (
        f"The aim is to reach {target}, with a probability (assurance) of at least "
        f"{100 * goal.assurance:g}%. {basis} gives this design a balanced accuracy of "
        f"{row.accuracy:.0%} ({interval}), against {row.reference:.0%} for a panel of the same "
        f"size chosen on everyone, and an assurance of {row.assurance:.0%}."
    )


def _conclusion(study: Study) -> str:
    assert study.design is not None
    outlook = study.outlook
    row, cheapest = outlook.of(study.design), outlook.cheapest
    if study.design == cheapest:
        return (
            f"Of the {len(outlook.options)} designs considered, it is the cheapest that meets "
            "the aim" + (" and keeps its accuracy on a simulated assay." if outlook.assay else ".")
        )
    origin = "It was chosen by the planner"
    if study.design != study.chosen:
        origin = "It is only the most accurate of the designs considered"
    if not row.fits_platform:
        return f"{origin}, and has more genes than the platform carries, so it cannot be run."
    if not row.survives_assay:
        return f"{origin}, and loses too much accuracy on a simulated assay to be justified."
    if cheapest is None:
        return f"{origin}. No design can be recommended for this aim, so its size is not justified."
    status = "meets the aim" if row.reaches_target else "does not reliably meet the aim"
    return f"{origin}, and {status}. The recommended design is {advice.describe_design(cheapest)}."


def _other_sizes(study: Study) -> list[str]:
    rates, fold_change = advice.expected_rates(study), advice.cross_check_fold_change(study)
    assert rates is not None and fold_change is not None
    equal = " The forecast gives only their mean, so both are set to it." if study.forecast else ""
    return [
        "The finished classifier needs a separate evaluation, sized for the precision of its "
        f"sensitivity and specificity (Wilson 1927; Buderer 1996).{equal} "
        f"{advice.describe_validation(*rates, study.goal)} No allowance is made for drop-out or "
        "failed assays.",
        "A formula that assumes independent genes serves as a cross-check (Dobbin and Simon "
        f"2007). {advice.describe_dobbin_simon(fold_change, len(study.dataset.genes))}",
    ]
