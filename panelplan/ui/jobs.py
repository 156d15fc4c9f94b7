"""Long work, off the page's thread. Nothing here calls Streamlit."""

import gc
import logging
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import Any

from panelplan.errors import InputError

Progress = Callable[[float], None]

# Each job uses every core, so jobs take turns. The first in line is the one that runs.
_line: deque["Job"] = deque()
_line_lock = threading.Lock()


class Job:
    """Runs `work(progress)` in its turn; after `cancel`, the next call of `progress` raises.

    `future` gives the result, or None if the job was cancelled or has a `failure`.
    """

    def __init__(self, work: Callable[[Progress], Any], doing: str) -> None:
        self.doing = doing
        self.share_done = 0.0
        self.cancelled = False
        self.failure: str | None = None  # in words for the planner
        self.was_refused = False  # for its input, so trying again would not help
        self.future: Future[Any] = Future()
        self._work = work
        with _line_lock:
            _line.append(self)
            if len(_line) == 1:
                self._start()

    @property
    def succeeded(self) -> bool:
        return self.future.done() and not self.cancelled and self.failure is None

    @property
    def jobs_ahead(self) -> int:
        with _line_lock:
            return _line.index(self) if self in _line else 0

    def cancel(self) -> None:
        """Does nothing to a job that has ended."""
        with _line_lock:
            if self in _line:
                self.cancelled = True
                if self is not _line[0]:
                    self._end(None)

    def _start(self) -> None:
        # A daemon, so that Ctrl-C does not wait for it.
        threading.Thread(target=self._run, name="panelplan-job", daemon=True).start()

    def _run(self) -> None:
        result = self._attempt()
        with _line_lock:
            self._end(result)
            if _line:
                _line[0]._start()
        gc.collect()  # large arrays in reference cycles would not set off a collection

    def _attempt(self) -> Any:
        """Only a message is kept of an error, because its frames hold the job's arrays."""
        try:
            return self._work(self._report)
        except InputError as error:
            self.failure, self.was_refused = error.in_app, True
        except MemoryError:
            self.failure = "This ran out of memory. Try fewer genes, designs or repeats."
        except BaseException as error:
            if not self.cancelled:
                logging.getLogger(__name__).exception("%s failed", self.doing)
                self.failure = (
                    f"This failed unexpectedly ({type(error).__name__}). Your data and settings "
                    "are unchanged. The details are in the terminal that started PanelPlan."
                )
        return None

    def _end(self, result: Any) -> None:
        _line.remove(self)
        del self._work  # it holds the data
        self.future.set_result(result)

    def _report(self, share_done: float) -> None:
        if self.cancelled:
            raise CancelledError
        self.share_done = share_done
