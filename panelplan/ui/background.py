"""Long work on a page: its button, its progress, and its result or its failure."""

from collections.abc import Callable
from concurrent.futures import wait
from typing import TypeVar

import streamlit as st

from panelplan.ui.jobs import Job, Progress
from panelplan.ui.widgets import escaped
from panelplan.ui.workspace import Key, workspace
from panelplan.wording import counted

T = TypeVar("T")
_POLL_SECONDS = 0.4


def background(
    key: Key, work: Callable[[Progress], T], *, button: str, doing: str, start: bool = False
) -> T | None:
    """The result of `work` once there is one; until then its button, or progress and Cancel.

    `start` skips the button, unless the job was cancelled or has failed.
    """
    space = workspace()
    job = space.jobs.get(key)
    if job is None and key in space.cache:
        return space.cache[key]

    slot = st.empty()
    if job is None or job.cancelled or job.failure is not None:
        if not (start and job is None):
            with slot.container():
                if not _offer(job, button):
                    return None
        slot.empty()
        job = space.start(key, work, doing)

    # Quick work appears with the page, without a progress bar.
    if not wait([job.future], _POLL_SECONDS).done:
        with slot.container():
            _watch(key)
        return None
    if not job.succeeded:
        st.rerun()
    space.retire_jobs(doing)
    return job.future.result()


def _offer(ended: Job | None, button: str) -> bool:
    """Whether the planner asks for the work, having seen why its last attempt failed."""
    if ended is not None and ended.failure is not None:
        st.error(escaped(ended.failure))
        if ended.was_refused:
            return False
    return st.button(button, type="primary")


@st.fragment(run_every=_POLL_SECONDS)
def _watch(key: Key) -> None:
    job = workspace().jobs.get(key)
    if job is None or job.cancelled or job.future.done():
        st.rerun()
    ahead = job.jobs_ahead
    text = f"Waiting: {counted(ahead, 'job')} ahead of yours…" if ahead else f"{job.doing}…"
    st.progress(job.share_done, text)
    st.button("Cancel", key=f"cancel-{job.doing}", on_click=job.cancel)
