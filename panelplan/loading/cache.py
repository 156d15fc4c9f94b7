"""Work that is done once for a cache, refusals included."""

from collections.abc import Callable, Hashable, MutableMapping
from functools import partial
from typing import Any, TypeVar

from panelplan.errors import InputError

T = TypeVar("T")
Cache = MutableMapping[Hashable, Any]


def attempt(work: Callable[[], T]) -> T | InputError:
    try:
        return work()
    except InputError as error:
        return error.with_traceback(None)  # its frames would keep the tables alive


def remembered(cache: Cache, key: Hashable, work: Callable[[], T]) -> T:
    if key not in cache:
        cache[key] = work()
    return cache[key]


def remembered_or_refused(cache: Cache, key: Hashable, work: Callable[[], T]) -> T:
    outcome = remembered(cache, key, partial(attempt, work))
    if isinstance(outcome, InputError):
        raise outcome
    return outcome
