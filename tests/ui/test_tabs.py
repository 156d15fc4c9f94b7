import pytest

from panelplan.settings import Goal, Plan
from panelplan.ui.tabs import Tabs
from panelplan.ui.workspace import Workspace


@pytest.fixture
def tabs():
    return Tabs()


def opened(tabs, browser="mine", **study):
    tab = tabs.open(browser)
    vars(tabs.claim(tab, Workspace())).update(study)
    return tab


def test_a_refresh_takes_over_its_own_study_among_other_tabs(tabs):
    first, second, _ = (opened(tabs, notices=[name]) for name in "abc")
    tabs.close(second)
    tabs.close(first)
    study = first.workspace
    assert opened(tabs).workspace is study
    tabs.drop(first)  # the time of the old connection is up
    assert study.notices == ["a"]


def test_tabs_that_reload_together_are_told_apart_by_name(tabs):
    old = [opened(tabs) for _ in range(3)]
    studies = [tab.workspace for tab in old]
    for tab in old:
        tabs.close(tab)
    for tab, study in zip(old, studies, strict=True):
        assert tabs.claim(tabs.open("other"), Workspace(), tab.name) is not study
        assert tabs.claim(tabs.open("mine"), Workspace(), tab.name) is study


def test_another_browser_gets_nothing_even_with_the_session_id(tabs):
    mine = opened(tabs, notices=["a"])
    mine.session_id = "session"
    tabs.close(mine)
    assert tabs.claim(tabs.open("other", resumes=["session"]), Workspace()) == Workspace()


def test_tabs_that_reconnect_get_their_own_studies_before_any_page_runs(tabs):
    for name in "ab":
        opened(tabs, notices=[name]).session_id = name
    assert [tabs.open("mine", [name]).workspace.notices for name in "ab"] == [["a"], ["b"]]


def test_a_second_tab_starts_as_a_copy_that_cannot_change_the_first(tabs, busy):
    first = opened(tabs, plan=Plan(goal=Goal(target=0.9))).workspace
    job = first.start(("key",), lambda _: 1, "Working")
    second = opened(tabs).workspace
    assert second.plan.goal.target == 0.9
    second.edit({"goal.target": 0.8})
    second.views["data-colour"] = "site"
    second.clear()
    assert (first.plan.goal.target, first.undoable, first.views) == (0.9, (), {})
    assert not job.cancelled


def test_dropping_a_tab_cancels_its_job_and_empties_its_workspace(tabs, busy):
    tab = opened(tabs, notices=["a"])
    job = tab.workspace.start(("key",), lambda _: 1, "Working")
    tabs.drop(tab)
    assert job.cancelled
    assert tab.workspace == Workspace()
    assert tabs.find(tab.id) is None


def test_clearing_spares_open_tabs_and_other_browsers(tabs):
    mine, still_open, closed = (opened(tabs, notices=["a"]) for _ in range(3))
    other = opened(tabs, "other", notices=["b"])
    tabs.close(closed)
    tabs.close(other)
    tabs.drop_closed(mine)
    assert [tab.workspace.notices for tab in (still_open, closed, other)] == [["a"], (), ["b"]]
