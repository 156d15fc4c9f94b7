"""Running a saved study again, and saying whether that gave the same numbers."""

from dataclasses import replace
from typing import Any

import numpy as np

from empd_core.resampling import Progress
from panelplan.dataset import Dataset
from panelplan.settings import Design, Method, Plan
from panelplan.study import PlannedStudy, Study, plan_study
from panelplan.study.assumed import AssumedStudy, plan_from_assumptions

_ROUNDING = 1e-9
_LIKELY_CAUSE = (
    "Another release of PanelPlan or of its libraries is the likely cause. Open the saved study in "
    "the app to see the stored numbers."
)


def run_plan(
    plan: Plan,
    dataset: Dataset | None,
    saved: PlannedStudy | None,
    pick: Design | None,
    progress: Progress,
) -> Study | AssumedStudy:
    """`plan_study`, on the saved grid and repeats while the data and the method are the same.

    A `pick` that is not among the designs is refused. The plan's own is only passed over.
    """
    method = plan.method
    options: dict[str, Any] = {"design": pick, "validation": plan.validation, "progress": progress}
    if plan.assumptions:
        assumed = plan_from_assumptions(plan.assumptions, method, plan.goal, **options)
        return replace(assumed, chosen=plan.design)
    assert dataset is not None
    if isinstance(saved, Study) and (dataset.digest, method) == (
        saved.dataset.digest,
        saved.method,
    ):
        # What was left to the size of the data then must not follow today's defaults.
        method = _as_measured(saved)
    study = plan_study(dataset, method, plan.goal, beside_paper=plan.beside_paper, **options)
    evaluation = replace(study.evaluation, method=plan.method)
    return replace(study, method=plan.method, evaluation=evaluation, chosen=plan.design)


def compare(saved: PlannedStudy, again: PlannedStudy) -> str:
    """One sentence or two on how a new run relates to the saved study."""
    if isinstance(saved, Study) and isinstance(again, Study):
        return _compare_measured(saved, again)
    if not (
        isinstance(saved, AssumedStudy)
        and isinstance(again, AssumedStudy)
        and (saved.assumptions, saved.method) == (again.assumptions, again.method)
    ):
        return "The options changed what the saved study assumed, so its numbers do not apply."
    if _agree(_designs(saved), _designs(replace(again, goal=saved.goal))):
        return "The simulated numbers are the same as in the saved study."
    return f"The simulated numbers differ from the saved study's. {_LIKELY_CAUSE}"


def _compare_measured(saved: Study, again: Study) -> str:
    if saved.dataset.digest != again.dataset.digest:
        return (
            "The options, or this release's checks, changed the saved study's data, so its "
            "numbers do not apply."
        )
    if saved.method != again.method:
        return "The options changed the saved study's method, so its numbers do not apply."
    parts = {"trade-off": _measurements}
    same_goal = (saved.goal, saved.chosen) == (again.goal, again.chosen)
    if same_goal:
        parts |= {"forecast": _forecast, "panel": _panel}
    if changed := [name for name, of in parts.items() if not _agree(of(saved), of(again))]:
        return (
            f"The numbers differ from the saved study's, in the {' and the '.join(changed)}. "
            + _LIKELY_CAUSE
        )
    if same_goal:
        return "The numbers are the same as in the saved study."
    return "The measured numbers are the same as in the saved study, and are read for the new goal."


def _as_measured(saved: Study) -> Method:
    tradeoff = saved.evaluation.tradeoff
    return replace(
        saved.method,
        phase1_sizes=tuple(tradeoff.phase1_sizes.tolist()),
        panel_sizes=tuple(tradeoff.panel_sizes.tolist()),
        repeats=tradeoff.record.repeats,
    )


def _measurements(study: Study) -> list[np.ndarray]:
    tradeoff, p_value = study.evaluation.tradeoff, np.array(study.evaluation.signal.p_value)
    return [tradeoff.sensitivity, tradeoff.specificity, tradeoff.auc, tradeoff.reference, p_value]


def _forecast(study: Study) -> list[np.ndarray]:
    return _designs(study) if study.forecast else []


def _designs(study: PlannedStudy) -> list[np.ndarray]:
    return [study.designs.rows.to_numpy(dtype=float)]


def _panel(study: Study) -> list[np.ndarray]:
    panel = study.panel
    return [panel.markers.index.to_numpy(), panel.references.index.to_numpy()] if panel else []


def _agree(first: list[np.ndarray], second: list[np.ndarray]) -> bool:
    return len(first) == len(second) and all(
        a.shape == b.shape and np.allclose(a, b, rtol=0, atol=_ROUNDING, equal_nan=True)
        for a, b in zip(first, second, strict=True)
    )
