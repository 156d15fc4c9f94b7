"""The size of the whole study: the one that was given, or the smallest that meets the target."""

import bisect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from empd_core.cost import Prices
from empd_core.grids import FEWEST_PATIENTS
from panelplan.errors import InputError
from panelplan.settings import Goal
from panelplan.study.designs import DesignTable

SMALLEST_STUDY = 10  # per class; fewer could not train a classifier and set its threshold
_POINTS = 10  # on a curve
_CURVES = ("accuracy", "low", "high", "sensitivity", "specificity", "assurance")

Size = tuple[int, ...]  # controls, cases


@dataclass(frozen=True, eq=False)
class Sizing:
    """The best design's figures in studies of growing size, and the smallest study that will do.

    Attributes
    ----------
    goal : Goal
        The part of the goal on which these depend, as `sizing_goal` gives it.
    sizes : ndarray of shape (sizes, 2)
        The controls and the cases.
    accuracy, low, high, sensitivity, specificity : ndarray of shape (sizes,)
        What is expected of the best design that the platform carries, with the 80% range of its
        accuracy.
    assurance : ndarray of shape (sizes,)
        That design's chance of meeting the target.
    smallest : tuple of int or None
        The smallest study that meets the target with the assurance asked, if one up to the last of
        `sizes` does. Under a relative target, its best design also reaches that share of the last
        accuracy.
    """

    goal: Goal
    sizes: np.ndarray
    accuracy: np.ndarray
    low: np.ndarray
    high: np.ndarray
    sensitivity: np.ndarray
    specificity: np.ndarray
    assurance: np.ndarray
    smallest: Size | None

    @property
    def per_class(self) -> np.ndarray:
        """The patients of the class that grows the most, or of the smaller where both are given."""
        grows = np.ptp(self.sizes, axis=0) > 0
        return self.sizes[:, grows if grows.any() else slice(None)].min(axis=1)

    @property
    def largest(self) -> Size:
        return tuple(self.sizes[-1].tolist())

    @property
    def found(self) -> Size:
        """The smallest study that will do or, where none will, the largest that was tried."""
        return self.smallest or self.largest


def is_sized(goal: Goal) -> bool:
    """Whether the planner has said anything of the whole study's size."""
    return (goal.study_size, goal.controls, goal.cases) != (None, None, None)


def is_auto(goal: Goal, uploaded: Size) -> bool:
    """Whether the size is to be found. It is, too, where no upload could stand in for it."""
    if goal.controls and goal.cases:
        return False
    return goal.study_size == "auto" or (goal.study_size is None and not any(uploaded))


def already_profiled(goal: Goal, uploaded: Size) -> Size:
    """The upload is part of the study once that has a size, unless it is someone else's."""
    return uploaded if is_sized(goal) and not goal.external else (0,) * len(uploaded)


def given_size(goal: Goal, uploaded: Size, per_class: int | None = None) -> Size:
    """A class has its own size, or else the study's, or else as many as were uploaded.

    `per_class` stands in for the study's size.
    """
    per_class = per_class or (None if goal.study_size == "auto" else goal.study_size)
    profiled, own = already_profiled(goal, uploaded), (goal.controls, goal.cases)
    for size, held, role in zip(own, profiled, ("controls", "cases"), strict=True):
        if size and size < held:
            raise InputError(
                f"The planned study has {size} {role}, fewer than the {held} uploaded. Count the "
                "uploaded patients in it, or say that the upload is someone else's data.",
                command_line="That is what --external says.",
            )
    if per_class and per_class < min(profiled) and not all(own):
        raise InputError(
            f"The planned study has {per_class} patients per group, fewer than the "
            f"{min(profiled)} uploaded. Count the uploaded patients in it."
        )
    otherwise = [max(per_class, held) for held in profiled] if per_class else uploaded
    sizes = tuple(size or other for size, other in zip(own, otherwise, strict=True))
    if any(0 < size < FEWEST_PATIENTS for size in sizes):
        raise InputError(f"A study needs at least {FEWEST_PATIENTS} cases and as many controls.")
    return sizes


def sizing_goal(goal: Goal, uploaded: Size) -> Goal:
    """Without what has no part in a `Sizing`. Money has one only where a size is to be found."""
    kept = replace(goal, margin=Goal.margin, quoted=(), failed_assays=Goal.failed_assays)
    if is_auto(goal, uploaded) and goal.budget is not None:
        return kept
    return replace(kept, budget=None, prices=Prices(gene_limit=goal.prices.gene_limit))


def size_study(
    goal: Goal, uploaded: Size, most: int, designs_at: Callable[[Size], DesignTable]
) -> Sizing | None:
    """Looks as far as `most` per class, or the given size. None if no design can be run."""
    size_at, fewest = _sizes_to_try(goal, uploaded)
    planned = [] if is_auto(goal, uploaded) else [min(given_size(goal, uploaded))]
    most = max(most, fewest, *planned)

    @cache
    def designs(per_class: int) -> DesignTable:
        return designs_at(size_at(per_class)).without_budget

    steps = np.unique(np.geomspace(fewest, most, _POINTS).round().astype(int)).tolist()
    if (ceiling := designs(most).best) is None:
        return None
    target = designs(most).target
    floor = target.is_relative * target.level * designs(most).expected(ceiling)["accuracy"]

    def will_do(table: DesignTable) -> bool:
        return table.recommended is not None and (table.best_accuracy or 0) >= floor

    # The steps come first, because a large study may fail where a smaller one does not.
    enough = next((step for step in steps if will_do(designs(step))), None)
    if enough:
        between = range(max([fewest, *(step + 1 for step in steps if step < enough)]), enough + 1)
        enough = between[bisect.bisect(between[:-1], False, key=lambda n: will_do(designs(n)))]
    if enough and is_auto(goal, uploaded) and goal.budget is not None:
        # A few more patients can pay for themselves with a smaller panel.
        for per_class in range(enough, most + 1):
            table = replace(designs(per_class), goal=goal)
            if table.best is None:
                break
            if will_do(table):
                enough = per_class
                break
    tables = [designs(n) for n in sorted({*steps, *planned, enough or most}) if designs(n).best]
    best = [(table.columns, table.index(table.best)) for table in tables if table.best]
    return Sizing(
        goal=sizing_goal(goal, uploaded),
        sizes=np.array([table.study_size for table in tables]),
        smallest=size_at(enough) if enough else None,
        **{name: np.array([columns[name][at] for columns, at in best]) for name in _CURVES},
    )


def _sizes_to_try(goal: Goal, uploaded: Size) -> tuple[Callable[[int], Size], int]:
    """The study for each number per class, and the first number."""
    profiled = already_profiled(goal, uploaded)
    fewest = max(SMALLEST_STUDY, min(profiled))
    if is_auto(goal, uploaded) or not (goal.controls or goal.cases):
        return lambda per_class: given_size(goal, uploaded, per_class), fewest
    planned = np.array(given_size(goal, uploaded))

    def in_proportion(per_class: int) -> Size:
        return tuple(np.maximum(-(-planned * per_class // planned.min()), profiled).tolist())

    return in_proportion, fewest
