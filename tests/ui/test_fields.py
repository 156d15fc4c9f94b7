import pytest
from streamlit.testing.v1 import AppTest

from panelplan.settings import Plan
from tests.ui.planner import enter, find, load, press, said, space, visit

STUDY_SIZE = "Patients per group in the whole study"


@pytest.fixture
def design(app):
    return visit(load(app), "design")


@pytest.mark.parametrize(("label", "value"), [("Target (%)", 80), ("Enrolling one patient", 7)])
def test_an_emptied_box_gets_its_value_back(design, label, value):
    before = space(enter(design, "number_input", label, value)).plan
    enter(design, "number_input", label, None)
    assert (space(design).plan, find(design.number_input, label).value) == (before, value)


def test_a_refused_entry_stays_to_be_corrected_and_changes_nothing(design):
    enter(design, "number_input", STUDY_SIZE, 1_000_000)
    assert "not 1,000,000" in said(design.run().error)
    assert find(design.number_input, STUDY_SIZE).value == 1_000_000
    for size in (None, 30, None):
        enter(design, "number_input", STUDY_SIZE, size)
        assert (space(design).plan.goal.study_size, len(design.error)) == (size, 0)


def test_a_box_that_the_plan_has_left_behind_cannot_write_back(design):
    enter(design, "number_input", "Target (%)", 80)
    stale = find(design.number_input, "Target (%)")
    space(design).undo()
    design.run()
    stale.set_value(80).run()  # as a browser does that has yet to hear of the Undo
    assert space(design).plan.goal == Plan().goal
    assert find(design.number_input, "Target (%)").value == 95


def test_repeats_return_to_automatic(app):
    visit(load(app), "tradeoff")
    for repeats in (30, None):
        find(app.number_input, "Repeats").set_value(repeats)
        assert space(press(app, "Apply")).plan.method.repeats == repeats
    assert find(press(app, "Undo").number_input, "Repeats").value == 30


def test_a_view_has_its_value_in_a_new_session():
    script = (
        "import streamlit as st; from panelplan.ui.fields import view\n"
        "view(st.number_input, 'Genes', 'genes', 3, step=1)"
    )
    before, after = (AppTest.from_string(script, default_timeout=60) for _ in range(2))
    before.run().number_input[0].set_value(7).run()
    after.session_state["workspace"] = before.session_state["workspace"]
    assert after.run().number_input[0].value == 7
