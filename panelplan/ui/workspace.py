"""All that one browser tab holds: its Plan, the Plans before it, and what was computed for them."""

import threading
from collections.abc import Callable, Hashable, Iterator, Mapping, MutableMapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import streamlit as st

from panelplan.cohort import Cohort
from panelplan.dataset import Dataset
from panelplan.loading import Loaded, load, revise
from panelplan.settings import Plan
from panelplan.ui.jobs import Job, Progress

T = TypeVar("T")
Key = tuple[Hashable, ...]  # the kind of result, then the full digest of its input and settings
WORKSPACE = "workspace"  # its key in the session state
MOST_OF_A_KIND = 8  # a reading or a dataset can take hundreds of megabytes
_MOST_STEPS = 100
_PARTS = {"design": "the picked design", "scenarios": "the scenarios", "method": "the method"}


class Cache(MutableMapping[Any, Any]):
    """The most recently used results of each kind, so that readings never evict an evaluation."""

    def __init__(self) -> None:
        self._recent: dict[Key, Any] = {}
        self._opened: dict[Key, Any] = {}
        self._lock = threading.RLock()  # jobs write to it

    def pin(self, results: Mapping[Any, Any]) -> None:
        """Keep a saved study's results for good, since they may not be computed alike again."""
        with self._lock:
            self._opened |= results
            self._recent = {k: v for k, v in self._recent.items() if k not in results}

    def copy(self) -> "Cache":
        other = Cache()
        with self._lock:
            other._recent, other._opened = dict(self._recent), dict(self._opened)
        return other

    def __getitem__(self, key: Key) -> Any:
        with self._lock:
            if key not in self._recent:
                return self._opened[key]
            self._recent[key] = self._recent.pop(key)
            return self._recent[key]

    def __setitem__(self, key: Key, result: Any) -> None:
        with self._lock:
            self._recent.pop(key, None)
            self._recent[key] = result
            for old in [other for other in self._recent if other[0] == key[0]][:-MOST_OF_A_KIND]:
                del self._recent[old]

    def __delitem__(self, key: Key) -> None:
        with self._lock:
            del self._recent[key]

    def __iter__(self) -> Iterator[Key]:
        with self._lock:
            return iter(self._opened | self._recent)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Step(NamedTuple):
    plan: Plan  # on the other side of the change
    what: str  # the change in Markdown, as it reads after "Undo"


@dataclass
class Workspace:
    plan: Plan = field(default_factory=Plan)
    undoable: tuple[Step, ...] = ()
    redoable: tuple[Step, ...] = ()
    notices: tuple[str, ...] = ()  # what lapsed in the last change
    evaluated: frozenset[str] = frozenset()  # digests of the datasets whose trade-off was found
    views: dict[str, Any] = field(default_factory=dict)  # choices that only change what is shown
    cache: Cache = field(default_factory=Cache)
    jobs: dict[Key, Job] = field(default_factory=dict)
    _loaded: tuple[object, Loaded] | None = field(default=None, compare=False)
    # A click starts a new run of the page while the last may still be reading a file.
    _lock: "threading.RLock" = field(default_factory=threading.RLock, compare=False, init=False)

    @property
    def loaded(self) -> Loaded:
        with self._lock:
            inputs = self.plan.pilot, self.plan.data
            if self._loaded is None or self._loaded[0] != inputs:
                self._loaded = inputs, load(self.plan, self.cache)
            return self._loaded[1]

    @property
    def dataset(self) -> Dataset | None:
        """The cases and the controls. None while they are unsettled, or wait unused."""
        return None if self.plan.assumptions else self.loaded.dataset

    @property
    def cohort(self) -> Cohort | None:
        """The dataset's cohort, without the samples that were left out."""
        return self.loaded.included if self.dataset else None

    def edit(self, changes: Mapping[str, Any], what: str | None = None) -> None:
        """Change the Plan at dotted paths. A refused value raises InputError and changes nothing.

        Call it from a widget's callback, or rerun after it, so that the whole page shows it.
        """
        part = _PARTS.get(next(iter(changes), "").partition(".")[0], "the plan")
        self.change(lambda plan: plan.edit(changes), what or f"the change to {part}")

    def change(self, into: Callable[[Plan], Plan], what: str) -> None:
        """Go on with all of the changed Plan that applies to its data."""
        with self._lock:
            self._advance(*revise(self.plan, into(self.plan), self.cache), what)

    def open(self, plan: Plan, results: Mapping[Any, Any], what: str) -> None:
        """Go on with a saved study, exactly as it was."""
        with self._lock:
            self.cache.pin(results)
            self._loaded = None
            self._advance(plan, (), what)

    def undo(self) -> None:
        with self._lock:
            if self.undoable:
                step, self.undoable = self.undoable[-1], self.undoable[:-1]
                self.redoable += (Step(self.plan, step.what),)
                self._take(step.plan)

    def redo(self) -> None:
        with self._lock:
            if self.redoable:
                step, self.redoable = self.redoable[-1], self.redoable[:-1]
                self.undoable += (Step(self.plan, step.what),)
                self._take(step.plan)

    def _advance(self, plan: Plan, notices: tuple[str, ...], what: str) -> None:
        if plan != self.plan:
            self.undoable = (*self.undoable, Step(self.plan, what))[-_MOST_STEPS:]
            self.redoable = ()
            self._take(plan)
        self.notices = notices or self.notices

    def _take(self, plan: Plan) -> None:
        if _start_of(plan) != _start_of(self.plan):
            self.retire_jobs()
        self.plan, self.notices = plan, ()

    def remember(self, key: Key, compute: Callable[[], T]) -> T:
        if key not in self.cache:
            self.cache[key] = compute()
        return self.cache[key]

    def start(self, key: Key, work: Callable[[Progress], Any], doing: str) -> Job:
        """Start a job in place of any that was `doing` the same with other settings."""
        self.retire_jobs(doing)
        self.jobs[key] = job = Job(work, doing)
        return job

    def retire_jobs(self, doing: str | None = None) -> None:
        """Keep the results of those that have one, and cancel the others."""
        for key, job in list(self.jobs.items()):
            if doing in (None, job.doing):
                job.cancel()
                if job.succeeded:
                    self.cache[key] = job.future.result()
                self.jobs.pop(key, None)

    def clear(self) -> None:
        """In place, so that whatever still refers to this workspace holds no data."""
        self.retire_jobs()
        vars(self).update(vars(Workspace()))

    def copy(self) -> "Workspace":
        """For another tab. Plans and results never change, so they are not duplicated."""
        jobs = {key: job for key, job in list(self.jobs.items()) if job.succeeded}
        views, cache = dict(self.views), self.cache.copy()
        return replace(self, views=views, cache=cache, jobs=jobs, _loaded=None)


def _start_of(plan: Plan) -> tuple[object, ...]:
    return plan.pilot, plan.data, plan.assumptions


def workspace() -> Workspace:
    return st.session_state.setdefault(WORKSPACE, Workspace())
