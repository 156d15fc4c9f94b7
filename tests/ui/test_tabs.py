import pytest
from panelplan.ui.data_state import DataPage
from panelplan.ui.state import Workspace
from streamlit.testing.v1 import AppTest

from panelplan.settings import Goal
from panelplan.ui.tabs import Tabs


@pytest.fixture
def tabs():
    return Tabs()


def opened(tabs, browser="mine", **study):
    tab = tabs.open(browser)
    vars(tabs.claim(tab, Workspace())).update(study)
    return tab


def test_a_refresh_takes_over_its_own_study_among_other_tabs(tabs):
    first, second, _ = (opened(tabs, scenarios=[name]) for name in "abc")
    tabs.close(second)
    tabs.close(first)
    study = first.workspace
    assert opened(tabs).workspace is study
    tabs.drop(first)  # the time of the old connection is up
    assert study.scenarios == ["a"]


def test_tabs_that_reload_together_are_told_apart_by_name(tabs):
    old = [opened(tabs) for _ in range(3)]
    studies = [tab.workspace for tab in old]
    for tab in old:
        tabs.close(tab)
    for tab, study in zip(old, studies, strict=True):
        assert tabs.claim(tabs.open("other"), Workspace(), tab.name) is not study
        assert tabs.claim(tabs.open("mine"), Workspace(), tab.name) is study


def test_another_browser_gets_nothing_even_with_the_session_id(tabs):
    mine = opened(tabs, scenarios=["a"])
    mine.session_id = "session"
    tabs.close(mine)
    assert tabs.claim(tabs.open("other", resumes=["session"]), Workspace()) == Workspace()


def test_tabs_that_reconnect_get_their_own_studies_before_any_page_runs(tabs):
    for name in "ab":
        opened(tabs, scenarios=[name]).session_id = name
    assert [tabs.open("mine", [name]).workspace.scenarios for name in "ab"] == [["a"], ["b"]]


def test_a_second_tab_starts_as_a_copy_that_cannot_change_the_first(tabs, busy):
    first = opened(tabs, goal=Goal(target=0.9), choices={"data": DataPage()}).workspace
    job = first.start("key", lambda _: 1, "Working")
    second = opened(tabs).workspace
    assert second.goal.target == 0.9
    second.choices["data"].switch_to(None)
    second.scenarios.append({})
    second.clear()
    assert (first.choices["data"], first.scenarios, job.cancelled) == (DataPage(), [], False)


def test_dropping_a_tab_cancels_its_job_and_empties_its_workspace(tabs, busy):
    tab = opened(tabs, scenarios=["a"])
    job = tab.workspace.start("key", lambda _: 1, "Working")
    tabs.drop(tab)
    assert job.cancelled
    assert tab.workspace == Workspace()
    assert tabs.find(tab.id) is None


def test_clearing_spares_open_tabs_and_other_browsers(tabs):
    mine, still_open, closed = (opened(tabs, scenarios=["a"]) for _ in range(3))
    other = opened(tabs, "other", scenarios=["b"])
    tabs.close(closed)
    tabs.close(other)
    tabs.drop_closed(mine)
    assert [tab.workspace.scenarios for tab in (still_open, closed, other)] == [["a"], [], ["b"]]


def test_a_kept_widget_has_its_value_in_a_new_session():
    script = (
        "import streamlit as st; from panelplan.ui.state import kept\n"
        "st.number_input('Genes', value=3, **kept('genes'))"
    )
    before, after = (AppTest.from_string(script, default_timeout=60) for _ in range(2))
    before.run().number_input[0].set_value(7).run()
    after.session_state["workspace"] = before.session_state["workspace"]
    assert after.run().number_input[0].value == 7
