"""The answer, which leads every page of results in the same words, and the designs to pick from."""

from itertools import groupby

import streamlit as st

from panelplan.advice import advise
from panelplan.advice.scenarios import compare_scenarios
from panelplan.settings import Design
from panelplan.study import PlannedStudy
from panelplan.study.assumed import AssumedStudy
from panelplan.ui.widgets import escaped, paragraphs
from panelplan.ui.workspace import workspace


def show_answer(study: PlannedStudy, *, brief: bool = False) -> None:
    """A `brief` one leaves the totals and the aim to the pages on which they are set."""
    answer, dataset = advise(study), workspace().dataset
    if isinstance(study, AssumedStudy):
        st.badge("Assumed, not measured", color="orange")
    box = st.success if answer.recommends else st.warning
    rest = (escaped(text) for text in (answer.range_text, answer.next_step) if text)
    box("\n\n".join([f"**{escaped(answer.headline)}**", *rest]))
    for caution in answer.cautions:
        if not (dataset and caution in dataset.cautions):  # those stand at the top of every page
            st.warning(escaped(caution))
    if not brief:
        if isinstance(study, AssumedStudy):
            paragraphs(compare_scenarios(study).text)
        if answer.origin != "closest":
            total = answer.enrolment.headline if answer.enrolment else None
            paragraphs(_joined(total, answer.cost_text))
    # Without a design, the scope is what the pilot rules out, which is half of the answer.
    paragraphs(_joined(answer.scope, None if brief else answer.aim), small=not answer.interim)
    if study.chosen:
        can_return = study.designs.recommended not in (None, study.design)
        label = "Back to the recommended design" if can_return else "Drop my pick"
        st.button(label, on_click=choose_design, args=(None,))


def show_choices(study: PlannedStudy) -> None:
    """A card for each of the economical, recommended and best designs that differ."""
    answer = advise(study)
    if not answer.choices:
        return
    cards = [list(same) for _, same in groupby(answer.choices, lambda choice: choice.design)]
    if len(cards) == 1 and answer.origin == "recommended":
        st.markdown("Here the economical, the recommended and the best design are the same.")
        return
    is_closest = len(cards) == 1 and answer.origin == "closest"
    st.subheader("The design that comes closest" if is_closest else "Designs to choose from")
    for column, same in zip(st.columns(len(cards), border=True), cards, strict=True):
        *others, last = (choice.name for choice in same)
        title = f"{', '.join(others)} and {last}" if others else last
        design, is_in_force = same[0].design, same[0].design == answer.design
        if not is_closest:
            column.markdown(f"#### {title.capitalize()}")
        figures = dict(same[0].figures)
        if design == study.designs.recommended:
            figures.pop("Against the recommended", None)
        lines = (f"{escaped(name)}: **{escaped(text)}**" for name, text in figures.items())
        column.markdown("  \n".join(lines))
        if not same[0].meets_target:
            column.markdown("It does not reliably meet the target.")
        if is_closest:
            return
        column.button(
            "This is your design" if is_in_force else f"Pick the {last} design",
            icon=":material/check:" if is_in_force else None,
            disabled=is_in_force,
            on_click=choose_design,
            args=(None if design == study.designs.recommended else design,),
        )


def warn_if_provisional(study: PlannedStudy) -> None:
    """Beside the pilot's model, whose panel the plan may not be ready to lock."""
    if caution := advise(study).panel_caution:
        st.warning(
            escaped(
                f"{caution} The plan's figures are not a promise for this model, which is trained "
                "on the upload alone. Spend no validation patients on it until the panel is locked."
            )
        )


def _joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))


def choose_design(design: Design | None) -> None:
    workspace().edit({"design": design}, "the pick of a design" if design else "dropping the pick")
