"""The Data page's verdict, quality check and preprocessing settings."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from panelplan.dataset import class_sizes
from panelplan.preprocessing import NORMALISATIONS, TRANSFORMS, Recipe
from panelplan.preprocessing.recipe import is_logged
from panelplan.report.charts.quality import MOST_COLOURED, distribution_chart, pca_chart
from panelplan.ui.data_state import DataPage, Ready, Setup
from panelplan.ui.data_widgets import bound, bullets, offered
from panelplan.ui.state import kept
from panelplan.ui.widgets import plain, show_chart
from panelplan.wording import listed

_BIOLOGICAL = "data-biological"


def verdict(ready: Ready) -> None:
    controls, cases = class_sizes(ready.dataset)
    sizes = f"{plain(cases)}. {plain(controls)}. Genes: {len(ready.dataset.genes):,}."
    if ready.dataset.technical:
        st.warning(
            "**No design will be given for this data,** because the groups differ in a way that "
            f"looks technical. The quality check below says how. {sizes}"
        )
        return
    st.success(f"**Ready.** {sizes}")
    if ready.report.warnings:
        st.markdown("The quality check below found something. Read it before you go on.")
    next_step()


def next_step() -> None:
    st.page_link(
        "pages/tradeoff.py",
        label="**Next: how many patients and genes do I need?**",
        icon=":material/arrow_forward:",
    )


def data_still_in_use(page: DataPage) -> None:
    """While the draft cannot be used, say what the other pages are analysing."""
    if page.in_use is None or not isinstance(page.in_use.outcome, Ready):
        return
    control, case = page.in_use.outcome.dataset.classes
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            "Until this is settled, the other pages still use "
            + plain(f"{page.in_use.reading.name}: {case} against {control}."),
            width="stretch",
        )
        st.button("Go back to that", on_click=page.switch_to, args=(page.in_use,))


def quality_step(page: DataPage, setup: Setup, ready: Ready) -> None:
    st.subheader("4. Check the quality")
    report = ready.report
    for warning in report.warnings:
        st.warning(plain(warning))
    if ready.dataset.technical or setup.recipe.biological:
        st.session_state[_BIOLOGICAL] = setup.recipe.biological
        st.checkbox(
            "I know this difference to be biological",
            key=_BIOLOGICAL,
            on_change=lambda: page.choose(
                recipe=replace(setup.recipe, biological=st.session_state[_BIOLOGICAL])
            ),
            help="The difference is then neither removed nor a bar to a design. The report says "
            "that you declared it.",
        )
    if report.outliers.any():
        st.caption("Samples can be left out in the settings at the foot of this page.")
    for safeguard in ready.dataset.safeguards:
        st.info(plain(safeguard))
    bullets([*report.passed, *report.remarks])

    left, right = st.columns(2)
    sheet = ready.cohort.samples.drop(columns=ready.cohort.label)
    with left:
        column = st.selectbox(
            "Colour by",
            ["", *sheet.columns[sheet.nunique().between(2, MOST_COLOURED)]],
            format_func=lambda name: name or "Cases and controls",
            **kept(f"data-colour-{ready.dataset.digest}"),
        )
        show_chart(pca_chart(ready.dataset, report, sheet[column] if column else None))
    with right:
        normalised = st.selectbox(
            "Show values",
            [True, False],
            format_func=lambda after: "As analysed" if after else "Before normalisation",
            **kept("data-normalised"),
        )
        show_chart(distribution_chart(ready.dataset, report, normalised=normalised))
    st.markdown("**How the values were prepared**")
    bullets(note for note in ready.dataset.notes if note not in ready.dataset.safeguards)
    next_step()


def settings(page: DataPage, setup: Setup) -> None:
    cohort = setup.cohort
    shown = setup.recipe
    if isinstance(setup.outcome, Ready):
        shown = setup.outcome.dataset.preprocessor.recipe
    with st.expander(
        "Settings: normalisation, reference genes, batch, samples to leave out", key="data-settings"
    ):
        batches = {"": "None"} | {name: name for name in cohort.samples if name != cohort.label}
        steps = (
            ("normalisation", "Normalisation", NORMALISATIONS),
            ("transform", "Transform", TRANSFORMS),
            ("batch", "Adjust for a batch", batches),
        )
        for box, (step, title, choices) in zip(st.columns([3, 3, 2]), steps, strict=True):
            bound(
                box.selectbox,
                title,
                choices,
                key=step,
                value=getattr(shown, step) or ("" if step == "batch" else None),
                on_pick=partial(_set_step, page, setup.recipe, step),
                format_func=choices.get,
                placeholder="Default",
                disabled=step == "transform" and is_logged(cohort.scale),
            )
        _reference_genes(page, setup, shown.references)
        bound(
            st.multiselect,
            "Samples to leave out",
            cohort.values.index,
            key="leave-out",
            value=setup.left_out,
            on_pick=lambda samples: page.choose(leave_out=tuple(samples)),
            placeholder="None",
            help="Only for failed measurements. Leaving out samples because they are hard to "
            "classify makes accuracy look better than it is.",
            select_all=False,
        )
        st.button(
            "Restore the defaults", on_click=lambda: page.choose(recipe=Recipe(), leave_out=())
        )


def _reference_genes(page: DataPage, setup: Setup, in_use: tuple[str, ...]) -> None:
    cohort = setup.cohort

    def shown(gene: str) -> str:
        symbol = "" if cohort.symbols is None else cohort.symbols.get(gene, "")
        return f"{symbol} ({gene})" if symbol not in ("", gene) else gene

    def name(genes: list[str]) -> None:
        page.choose(recipe=replace(setup.recipe, normalisation=None, references=tuple(genes)))

    bound(
        st.multiselect,
        "Reference genes to normalise by",
        dict.fromkeys([*in_use, *cohort.references, *offered(cohort.values.columns)]),
        key="references",
        value=list(in_use),
        on_pick=name,
        format_func=shown,
        placeholder=f"As the file declares: {listed(cohort.references, 5)}"
        if cohort.references
        else "Choose or type an ID or a symbol",
        help="Housekeeping genes that show how much RNA each sample had. They never become "
        "markers. With none named, those that the file declares are used, if it has any.",
        accept_new_options=True,
        select_all=False,
    )


def _set_step(page: DataPage, recipe: Recipe, step: str, choice: str) -> None:
    change: dict[str, Any] = {step: choice or None}
    page.choose(recipe=replace(recipe, **change))
