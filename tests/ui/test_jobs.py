import gc
import subprocess
import sys
import threading
import weakref

import numpy as np
import pytest

from panelplan import InputError
from panelplan.study import planning
from panelplan.ui.jobs import Job
from panelplan.ui.workspace import Workspace
from tests.ui.planner import load, press, said, settle, space, visit


def start(app):
    return press(visit(load(app), "tradeoff"), "Find the trade-off")


def raising(error):
    def work(*_):
        raise error

    return work


def test_jobs_run_in_order_and_know_their_place(busy):
    ran = []
    jobs = [Job(lambda _, name=name: ran.append(name), name) for name in "abc"]
    assert [job.jobs_ahead for job in jobs] == [1, 2, 3]
    jobs[1].cancel()
    assert jobs[2].jobs_ahead == 2
    busy()
    jobs[2].future.result()
    assert ran == ["a", "c"]


def test_cancel_stops_a_running_job_at_its_next_report():
    running, cancelled, steps = threading.Event(), threading.Event(), []

    def work(progress):
        running.set()
        cancelled.wait()
        progress(0.5)
        steps.append("went on")

    job = Job(work, "Working")
    running.wait()
    job.cancel()
    cancelled.set()
    job.future.result()
    assert (steps, job.failure, job.succeeded) == ([], None, False)


@pytest.mark.parametrize("error", [InputError, MemoryError])
def test_a_failed_job_lets_go_of_its_data(error):
    data = np.zeros(10)
    alive = weakref.ref(data)
    job = Job(lambda _, data=data: raising(error("No"))(data), "Working")
    del data
    job.future.result()
    # A job's thread ends with a collection, during which another one would do nothing.
    for thread in threading.enumerate():
        if thread.name == "panelplan-job":
            thread.join(60)
    gc.collect()
    assert job.failure
    assert alive() is None


def test_a_running_job_does_not_hold_up_the_exit():
    code = "import time; from panelplan.ui.jobs import Job; Job(lambda _: time.sleep(600), '')"
    assert subprocess.run([sys.executable, "-c", code], timeout=60).returncode == 0


def test_a_newer_job_cancels_an_unfinished_one_and_keeps_a_finished_one(busy):
    workspace = Workspace()
    unfinished = workspace.start(("a",), lambda _: 1, "Working")
    finished = workspace.start(("b",), lambda _: 2, "Working")
    busy()
    finished.future.result()
    workspace.start(("c",), lambda _: 3, "Working")
    assert unfinished.cancelled
    assert workspace.cache == {("b",): 2}


def test_a_waiting_job_shows_its_place_and_can_be_cancelled(app, busy):
    assert "1 job ahead of yours" in start(app).get("progress")[0].proto.text
    press(app, "Cancel")
    assert not app.run().get("progress")
    busy()
    assert "Profile" in said(settle(press(app, "Find the trade-off")).success)


def test_a_job_that_ends_behind_another_page_is_there_afterwards(app, busy):
    (job,) = space(start(app)).jobs.values()
    visit(app, "data")
    busy()
    job.future.result()
    assert "Profile" in said(app.switch_page("pages/panel.py").run().success)
    assert not space(app).jobs


@pytest.mark.parametrize("error", [ZeroDivisionError, MemoryError, SystemExit])
def test_a_failed_job_gives_a_message_and_can_be_tried_again(app, monkeypatch, error):
    with monkeypatch.context() as broken:
        broken.setattr(planning, "evaluate", raising(error("patient 17")))
        message = said(settle(start(app)).error)
    assert message
    assert "patient 17" not in message
    assert said(app.run().error) == message
    assert "Profile" in said(settle(press(app, "Find the trade-off")).success)
    assert not app.error
