"""The validation study's size and pass marks, and the cross-checks. They need no pilot."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from panelplan.advice import OtherSizes, advise, other_sizes
from panelplan.study import PlannedStudy
from panelplan.ui.fields import field, percent_field
from panelplan.ui.widgets import paragraphs
from panelplan.ui.workspace import workspace

_RATES = ("sensitivity", "specificity")


def validation_tab(study: PlannedStudy | None) -> None:
    """With a study, the boxes start from its figures."""
    plan, answer = workspace().plan, study and advise(study)
    typed = plan.validation
    if study and typed.genes is None:
        typed = replace(typed, genes=study.strongest_gene[1])
    sizes = (answer and answer.other_sizes) or other_sizes(plan.goal, typed)
    if answer and answer.pass_mark_text:
        st.markdown("**The panel stage**")
        paragraphs(answer.pass_mark_text)

    st.markdown("**The validation study**")
    if not (answer and answer.other_sizes):
        st.markdown("With no design to take them from, the figures below start at usual values.")
    paragraphs(sizes.power_text, sizes.pass_marks_text, sizes.validation_text)
    expected, lowest, demands = st.columns(3)
    rate = partial(_box, sizes, percent=True, optional=True, min_value=0, max_value=100)
    for name in _RATES:
        rate(expected, f"Expected {name} (%)", name)
        rate(lowest, f"Lowest acceptable {name} (%)", f"lowest_{name}")
    with demands:
        meaning = "The chance of passing, if the rates are those expected."
        percent_field("Power (%)", "validation.power", 50, 99, step=5, help=meaning)
        percent_field("Precision wanted (± points)", "goal.margin", 1, 30)
    st.caption("What you type here also goes into the report. Empty a box to undo that.")

    st.markdown("**Cross-checks**")
    paragraphs(sizes.cross_check_text, sizes.riley_text)
    first, second, third = st.columns(3)
    box = partial(_box, sizes)
    box(
        first,
        "Standardised fold change",
        "fold_change",
        optional=True,
        min_value=0.05,
        step=0.1,
        help="The best gene's difference between the groups, in standard deviations. A pilot "
        "overstates it, so four fifths of a pilot's is offered.",
    )
    box(second, "Genes measured", "genes", optional=True, min_value=1)
    box(third, "Accuracy given up (points)", "tolerance", percent=True, min_value=1, max_value=30)


def _box(sizes: OtherSizes, column: DeltaGenerator, label: str, name: str, **options: Any) -> None:
    value = getattr(sizes.inputs, name)
    with column:
        field(st.number_input, label, f"validation.{name}", value=value, **options)
