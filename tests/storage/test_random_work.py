"""A planner who changes their mind, drops wrong files, undoes, saves and reopens, at random."""

import random
from dataclasses import fields, is_dataclass, replace

import pytest

from panelplan import loading
from panelplan.advice import advise
from panelplan.readers import Upload
from panelplan.settings import Design, Goal, Method
from panelplan.storage import open_plan, save_plan
from panelplan.study import is_cached, plan_study
from panelplan.ui.workspace import Workspace
from tests.test_loading import CHOSEN, PDF, matrix, sheet

STEPS = 50
SYMBOLS = Upload(
    "symbols.csv", ("id,symbol\n" + "".join(f"g{i:02},SYM{i}\n" for i in range(40))).encode()
)
START = CHOSEN.edit(
    {
        "method": Method(
            phase1_sizes=(2, 3), panel_sizes=(3, 5), repeats=4, genes=CHOSEN.method.genes
        ),
        "goal": Goal(reference_genes=0),
    }
)
CHOICES = {
    "pilot.expression": [(matrix(),), (matrix(seed=1),), (matrix(genes=30),)],
    "pilot.sheet": [sheet(), sheet(case="tumor"), sheet(donor="code")],
    "pilot.annotation": [None, SYMBOLS],
    "pilot.answers.patient": [None, "", "donor code", "code"],
    "pilot.answers.scale": [None, "log"],
    "pilot.set_aside": [(), ("g38",), ("g10", "g37")],
    "data.left_out": [(), ("s03",), ("s03", "s12")],
    "data.recipe.references": [(), ("g25", "g35")],
    "data.recipe.biological": [False, True],
    "method.genes.forced": [(), ("g39", "g20"), ("SYM21",)],
    "method.genes.excluded": [(), ("g00",), ("SYM1", "g36")],
    "goal.target": [0.8, 0.95],
    "goal.absolute": [False, True],
    "goal.study_size": [None, None, 20, "auto"],
    "goal.controls": [None, 40],
    "goal.sensitivity": [None, 0.9],
    "goal.specificity": [None, 0.4],
    "goal.external": [False, True],
    "goal.question": [None, "prognosis"],
    "goal.budget": [None, 9000.0],
    "goal.prices.profile": [400.0, 250.0],
    "design": [None, Design(3, 5)],
    "scenarios": [(), (Goal(0.9),), (Goal(0.9), Goal(study_size=40))],
    "validation.sensitivity": [None, 0.83],
    "classifier.labels": [None, ("normal", "tumour")],
    "classifier.settings.group_on": [None, "tumour"],
    "classifier.settings.prevalence": [None, 0.1],
    "classifier.new_samples.expression": [(), (matrix("new"),)],
    "phase2.files.expression": [(), (matrix("p"),), (PDF,)],
    "model.file": [None, PDF],
}
WRONG_FILES = [
    {"pilot.expression": (PDF,)},
    {"pilot.expression": (matrix("other"),)},
    {"pilot.expression": ()},
    {"pilot.sheet": sheet("other")},
    {"pilot.sheet": PDF},
    {"pilot.sheet": None},
]


def choices_in(value, path=""):
    """Every single thing given, such as ("data.left_out", "s03")."""
    if is_dataclass(value) and not isinstance(value, Upload):
        parts = (choices_in(getattr(value, f.name), f"{path}.{f.name}") for f in fields(value))
        return set().union(*parts)
    return {(path, each) for each in (value if isinstance(value, tuple) else [value])}


def study_of(space):
    plan = space.plan
    study = plan_study(
        space.dataset, plan.method, plan.goal, validation=plan.validation, cache=space.cache
    )
    return replace(study, chosen=plan.design)


def edit(space, changes):
    """Returns the number of choices that lapsed."""
    asked = space.plan.edit(changes)
    space.edit(changes)
    lost = {each for each in choices_in(asked) - choices_in(space.plan) if each[1] is not None}
    for path, value in lost:
        assert str(value) in " ".join(space.notices), f"{path} lost {value!r} without a notice"
    return len(lost)


def reopened(space, monkeypatch):
    study = study_of(space) if space.dataset else None
    saved, other = open_plan(save_plan(space.plan, study, space.cache)), Workspace()
    other.open(saved.plan, saved.cached, "the opening")
    assert other.plan == space.plan
    if study:
        with monkeypatch.context() as patch:
            patch.delattr(loading.reading, "read_cohort")
            patch.delattr(loading.data, "prepare")
            assert is_cached(other.dataset, other.plan.method, other.plan.goal, other.cache)
        assert advise(study_of(other)) == advise(saved.study) == advise(study)
    return other


@pytest.mark.parametrize("seed", range(3))
def test_no_choice_is_lost_without_a_notice_and_the_reopened_study_is_equal(seed, monkeypatch):
    rng, space, history, lapses, answers = random.Random(seed), Workspace(START), [], 0, 0
    for _ in range(STEPS):
        before = space.plan
        action = rng.choices(["edit", "swap", "wrong file", "undo", "reopen"], [12, 1, 2, 2, 1.5])[
            0
        ]
        if action == "edit":
            path = rng.choice([*CHOICES, *["pilot.expression", "pilot.sheet"] * 4])
            lapses += edit(space, {path: rng.choice(CHOICES[path])})
        elif action == "swap":
            edit(space, {"data.cases": before.data.controls, "data.controls": before.data.cases})
        elif action == "wrong file":
            assert edit(space, rng.choice(WRONG_FILES)) == 0 and space.dataset is None
            if rng.random() < 0.5:
                space, history = reopened(space, monkeypatch), []
            else:
                history.append(before)
            history.append(space.plan)
            right = {"pilot.expression": before.pilot.expression, "pilot.sheet": before.pilot.sheet}
            edit(space, right)
            assert space.plan == before
        elif action == "undo" and history:
            space.undo()
            assert space.plan == history.pop()
            if space.dataset is None:  # back at the wrong file
                space.redo()
                history.append(space.undoable[-1].plan)
        elif action == "reopen":
            answers += space.dataset is not None
            space, history = reopened(space, monkeypatch), []
        if action in ("edit", "swap") and space.plan != before:
            history.append(before)
    assert lapses and answers
