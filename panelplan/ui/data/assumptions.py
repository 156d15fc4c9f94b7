"""The Data page's start from assumptions, and the way between it and a pilot."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from panelplan.loading import without_assumptions
from panelplan.settings import (
    HIGHEST_CORRELATION,
    LARGEST_EFFECT,
    MOST_GENES,
    MOST_INFORMATIVE,
    Assumptions,
    Pilot,
)
from panelplan.study.assumptions import (
    PRESETS,
    USUAL_PRESET,
    best_auc,
    describe_assumptions,
    population_of,
)
from panelplan.ui.data.quality import next_step
from panelplan.ui.fields import field
from panelplan.ui.goal import prevalence_input
from panelplan.ui.widgets import escaped
from panelplan.ui.workspace import workspace

_STRENGTHS = {"effect": "Each gene's effect", "auc": "The best test's AUC"}
_OWN = "My own figures"
_HIGHEST_AUC = 0.999


def start_assuming() -> None:
    plan = workspace().plan
    assumptions = plan.kept_assumptions or PRESETS[USUAL_PRESET].assumptions
    changes = {"assumptions": assumptions, "kept_assumptions": None}
    workspace().edit(changes, "the start from assumptions")


def assumptions_step(assumptions: Assumptions) -> None:
    _waiting_pilot(workspace().plan.pilot)
    st.subheader("2. Say what you expect of the genes")
    _preset_input(assumptions)
    population = population_of(assumptions)
    kind = "auc" if assumptions.auc else "effect"
    equal = {
        "effect": round(population.effect, 3),
        "auc": min(round(population.auc, 4), _HIGHEST_AUC),
    }
    first, second, third = st.columns(3, vertical_alignment="bottom")
    field(
        first.selectbox,
        "Give the strength as",
        "assumptions",
        key="strength",
        value=kind,
        changes=lambda new: {f"assumptions.{kind}": None, f"assumptions.{new}": equal[new]},
        options=list(_STRENGTHS),
        format_func=_STRENGTHS.get,
    )
    if kind == "auc":
        label, limits = "AUC of the best possible test", (0.51, _HIGHEST_AUC, 0.01)
        meaning = (
            "That of a test which knows every informative gene. A real panel falls short of it, "
            "so a published AUC is a cautious value."
        )
    else:
        label, limits = "Effect, in standard deviations", (0.01, LARGEST_EFFECT, 0.1)
        meaning = (
            "The difference between the classes' means, over the standard deviation within a "
            "class. A twofold change is 1 where the log2 values have a standard deviation of 1."
        )
    _number(second, label, kind, *limits, meaning)
    with third:
        prevalence_input()
    first, second, third = st.columns(3)
    meaning = "All that the genome-wide profile measures, and among which the panel is sought."
    _number(first, "Genes measured", "genes", 2, MOST_GENES, 1000, meaning)
    meaning = "Those that truly differ between the classes."
    _number(second, "Informative genes", "informative", 1, MOST_INFORMATIVE, 5, meaning)
    meaning = (
        "Between two informative genes, within a class. Genes of one pathway rise and fall "
        "together, so each adds less. A correlation of 0 is the most hopeful."
    )
    _number(third, "Their correlation", "correlation", 0, HIGHEST_CORRELATION, 0.05, meaning)
    st.success(
        f"**Ready.** You assume that {escaped(describe_assumptions(population))}. The best "
        f"possible test then has an AUC of {best_auc(population)}. The plan will show a hopeful "
        "and a poor scenario beside this one. It cannot name genes: that takes a pilot."
    )
    next_step()


def _number(
    box: DeltaGenerator, label: str, name: str, least: float, most: float, step: float, why: str
) -> None:
    field(
        box.number_input,
        label,
        f"assumptions.{name}",
        min_value=least,
        max_value=most,
        step=step,
        help=why,
    )


def _waiting_pilot(pilot: Pilot) -> None:
    if pilot != Pilot():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(escaped(f"The plan is from assumptions, and does not use {pilot.name}."))
            back = without_assumptions, "the return to the pilot"
            st.button("Plan from the pilot again", on_click=workspace().change, args=back)


def _preset_input(assumptions: Assumptions) -> None:
    presets = {preset.title: preset.assumptions for preset in PRESETS.values()}
    title = next((title for title in presets if presets[title] == assumptions), _OWN)
    field(
        st.selectbox,
        "Start from a question like yours",
        "assumptions",
        key="preset",
        value=title,
        changes=lambda new: {"assumptions": presets.get(new, assumptions)},
        options=[*presets, *[_OWN] * (title == _OWN)],
        help="Each was fitted to how fast accuracy grows in public studies of that kind.",
    )
    descriptions = {preset.title: preset.description for preset in PRESETS.values()}
    st.caption(descriptions.get(title, "Choose a question above to return to its figures."))
