"""The Data page's verdict, quality check and preprocessing settings."""

from functools import partial

import streamlit as st

from panelplan.cohort import Cohort
from panelplan.dataset import Dataset, class_sizes
from panelplan.dataset.quality import QualityReport, check_quality
from panelplan.loading import Loaded
from panelplan.preprocessing import NORMALISATIONS, TRANSFORMS, Recipe
from panelplan.preprocessing.recipe import is_logged
from panelplan.report.charts.quality import MOST_COLOURED, distribution_chart, pca_chart
from panelplan.ui.fields import field, offered, view
from panelplan.ui.widgets import bullets, escaped, show_chart
from panelplan.ui.workspace import workspace
from panelplan.wording import listed


def quality_step(loaded: Loaded, cohort: Cohort, dataset: Dataset) -> None:
    key = ("quality", loaded.dataset_key())
    report = workspace().remember(key, partial(check_quality, dataset))
    _verdict(dataset, report)
    st.subheader("4. Check the quality")
    _findings(loaded, cohort, dataset, report)
    _figures(cohort, dataset, report)
    st.markdown("**How the values were prepared**")
    bullets(note for note in dataset.notes if note not in dataset.safeguards)
    next_step()


def _verdict(dataset: Dataset, report: QualityReport) -> None:
    sizes = escaped(". ".join([*reversed(class_sizes(dataset)), f"Genes: {len(dataset.genes):,}."]))
    if dataset.technical:
        st.warning(
            "**No design will be given for this data,** because the groups differ in a way that "
            f"looks technical. The quality check below says how. {sizes}"
        )
        return
    st.success(f"**Ready.** {sizes}")
    if report.warnings:
        st.markdown("The quality check below found something. Read it before you go on.")
    next_step()


def next_step() -> None:
    st.page_link(
        "pages/tradeoff.py",
        label="**Next: how many patients and genes do I need?**",
        icon=":material/arrow_forward:",
    )


def _findings(loaded: Loaded, cohort: Cohort, dataset: Dataset, report: QualityReport) -> None:
    """A cure's control follows the finding that names it, and stays for as long as it is used."""
    recipe = loaded.data.recipe
    for warning in report.warnings:
        st.warning(escaped(warning))
    if dataset.technical or recipe.biological:
        field(
            st.checkbox,
            "I know this difference to be biological",
            "data.recipe.biological",
            help="The difference is then neither removed nor a bar to a design. The report says "
            "that you declared it.",
        )
    if loaded.data.left_out or any("leave a sample out" in text for text in report.warnings):
        _left_out(loaded, cohort, key="cure-left-out")
    for safeguard in dataset.safeguards:
        st.info(escaped(safeguard))
    bullets([*report.passed, *report.remarks])
    if recipe.batch or any("adjust" in text.lower() for text in report.remarks):
        with st.container(width=320):
            _batch(recipe, cohort, key="cure-batch")


def _figures(cohort: Cohort, dataset: Dataset, report: QualityReport) -> None:
    left, right = st.columns(2)
    sheet = dataset.sheet.drop(columns=cohort.label)
    with left:
        column = view(
            st.selectbox,
            "Colour by",
            "data-colour",
            "",
            options=["", *sheet.columns[sheet.nunique().between(2, MOST_COLOURED)]],
            format_func=lambda name: name or "Cases and controls",
        )
        show_chart(pca_chart(dataset, report, sheet[column] if column else None))
    with right:
        normalised = view(
            st.selectbox,
            "Show values",
            "data-normalised",
            True,
            options=[True, False],
            format_func=lambda after: "As analysed" if after else "Before normalisation",
        )
        show_chart(distribution_chart(dataset, report, normalised=normalised))


def settings(loaded: Loaded, cohort: Cohort) -> None:
    recipe = loaded.dataset.preprocessor.recipe if loaded.dataset else loaded.data.recipe
    with st.expander(
        "Settings: normalisation, reference genes, batch, samples to leave out", key="data-settings"
    ):
        *boxes, last = st.columns([3, 3, 2])
        steps = {"normalisation": NORMALISATIONS, "transform": TRANSFORMS}
        for box, (step, choices) in zip(boxes, steps.items(), strict=True):
            field(
                box.selectbox,
                step.capitalize(),
                f"data.recipe.{step}",
                value=getattr(recipe, step),
                options=list(choices),
                format_func=choices.get,
                placeholder="Default",
                disabled=step == "transform" and is_logged(cohort.scale),
            )
        with last:
            _batch(recipe, cohort)
        _reference_genes(cohort, recipe.references)
        _left_out(loaded, cohort)
        defaults = {"data.recipe": Recipe(), "data.left_out": ()}, "the return to the defaults"
        st.button("Restore the defaults", on_click=workspace().edit, args=defaults)


def _batch(recipe: Recipe, cohort: Cohort, key: str | None = None) -> None:
    field(
        st.selectbox,
        "Adjust for a batch",
        "data.recipe.batch",
        key=key,
        value=recipe.batch or "",
        changes=lambda column: {"data.recipe.batch": column or None},
        options=["", *(n for n in cohort.samples if n != cohort.label or n == recipe.batch)],
        format_func=lambda column: column or "None",
    )


def _left_out(loaded: Loaded, cohort: Cohort, key: str | None = None) -> None:
    field(
        st.multiselect,
        "Samples to leave out",
        "data.left_out",
        key=key,
        value=loaded.data.left_out,
        options=list(cohort.values.index),
        placeholder="None",
        help="Only for failed measurements. Leaving out samples because they are hard to "
        "classify makes accuracy look better than it is.",
        select_all=False,
    )


def _reference_genes(cohort: Cohort, in_use: tuple[str, ...]) -> None:
    symbols = {} if cohort.symbols is None else cohort.symbols

    def shown(gene: str) -> str:
        symbol = symbols.get(gene, "")
        return f"{symbol} ({gene})" if symbol not in ("", gene) else gene

    field(
        st.multiselect,
        "Reference genes to normalise by",
        "data.recipe.references",
        value=in_use,
        changes=lambda genes: {"data.recipe.references": genes, "data.recipe.normalisation": None},
        options=list(dict.fromkeys([*cohort.references, *offered(cohort.values.columns), *in_use])),
        format_func=shown,
        placeholder=f"As the file declares: {listed(cohort.references, 5)}"
        if cohort.references
        else "Choose or type an ID or a symbol",
        help="Housekeeping genes that show how much RNA each sample had. They never become "
        "markers. With none named, those that the file declares are used, if it has any.",
        accept_new_options=True,
        select_all=False,
    )
