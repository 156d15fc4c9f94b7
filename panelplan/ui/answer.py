"""The answer, which leads every page of results in the same words."""

import streamlit as st

from panelplan.advice import advise
from panelplan.settings import Design
from panelplan.study import Study
from panelplan.ui.widgets import escaped
from panelplan.ui.workspace import workspace


def show_answer(study: Study) -> None:
    answer = advise(study)
    for caution in answer.cautions:
        if caution not in study.dataset.cautions:  # those stand at the top of every page
            st.warning(escaped(caution))
    box = st.success if answer.recommends else st.warning
    box(f"**{escaped(answer.headline)}**\n\n{escaped(answer.next_step)}")
    if texts := [text for text in (answer.cost_text, answer.choices_text) if text]:
        st.markdown(escaped(" ".join(texts)))
    st.caption(escaped(answer.scope))
    if study.chosen:
        label = "Back to the recommended design" if study.designs.recommended else "Drop my pick"
        st.button(label, on_click=choose_design, args=(None,))


def choose_design(design: Design | None) -> None:
    workspace().edit({"design": design}, "the pick of a design" if design else "dropping the pick")
