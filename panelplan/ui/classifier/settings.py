"""The Classifier page's choices: which classes, which genes, and the method's settings."""

from typing import Any

import streamlit as st

from panelplan.advice import exact_percent
from panelplan.dataset import Dataset, label_counts
from panelplan.errors import InputError
from panelplan.loading import planned_prevalence
from panelplan.settings import ClassifierSettings
from panelplan.ui.fields import field
from panelplan.ui.study import has_run, later_study
from panelplan.ui.widgets import escaped, needs
from panelplan.ui.workspace import workspace
from panelplan.wording import counted, listed

_GENE_COUNTS = (*(2**power for power in range(2, 12)), None)
_GROUPINGS = {
    "mixture": "Gaussian mixture",
    "kmeans": "K-means",
    "single": "One group for all genes",
}
_SHARES, _EQUAL, _STATED = "As in these samples", "Equal", "A stated prevalence"
_FIRST_PREVALENCE = 0.1


def choose_classes(two_classes: Dataset) -> Dataset:
    """The Data page's two classes, or a class for each label."""
    loaded, labels = workspace().loaded, workspace().plan.classifier.labels
    counts = label_counts(loaded.included)
    usable = tuple(label for label, samples in counts.items() if samples > 1)
    names = (
        " against ".join(reversed(two_classes.classes)),
        f"Every label of {loaded.included.label}",
    )
    field(
        st.selectbox,
        "Classes",
        "classifier.labels",
        key="classifier-classes",
        value=labels is not None,
        changes=lambda every: {"classifier.labels": usable if every else None},
        options=[False, True] if len(counts) > 2 or labels is not None else [False],
        format_func=lambda every: names[every],
    )
    if labels is None:
        return two_classes
    labels = tuple(label for label in labels if label in counts)
    field(
        st.multiselect,
        "Labels to tell apart",
        "classifier.labels",
        value=labels,
        options=list(counts),
        format_func=lambda label: f"{label} ({counts.get(label, 0)})",
    )
    if others := [label for label in counts if label not in labels]:
        st.caption(escaped(f"Left out: {listed(others)}. A class needs at least two patients."))
    try:
        dataset = loaded.prepare(sorted(labels))
    except InputError as error:
        st.error(escaped(error))
        st.stop()
    for caution in dataset.cautions:
        if caution not in two_classes.cautions:
            st.warning(escaped(caution))
    return dataset


def choose_genes() -> int | None:
    """The size of the panel to classify with; None for the method's own choice of genes."""
    choices = workspace().plan.classifier
    has_panel = choices.labels is None and (choices.on_panel or has_run())
    field(
        st.selectbox,
        "Genes",
        "classifier.on_panel",
        value=has_panel and choices.on_panel,
        options=[False, True] if has_panel else [False],
        format_func=lambda panel: "The chosen panel" if panel else "Choose among all genes",
        help="The panel is offered for the two classes once you have found the trade-off. "
        "It is chosen again inside each fold, so that its errors are not understated.",
    )
    if not (has_panel and choices.on_panel):
        return None
    study = later_study()
    if study is None:
        st.stop()
    if study.design is None:
        needs("The trade-off found no panel in this data.", "pages/panel.py", "Go to Panel")
    return study.design.genes


def more_settings(dataset: Dataset, settings: ClassifierSettings, on_panel: bool) -> None:
    """`settings` are those in force."""
    classes = [name for name in dataset.classes if name != settings.matched_control]
    with st.expander("Settings: genes, confidence, priors, groups", key="classifier-settings"):
        left, middle, right = st.columns(3)
        n_genes = workspace().plan.classifier.settings.n_genes
        field(
            left.selectbox,
            "Genes to keep, by the d-score",
            "classifier.settings.n_genes",
            value=n_genes or 0,
            changes=lambda count: {"classifier.settings.n_genes": count or None},
            options=[count or 0 for count in dict.fromkeys([*_GENE_COUNTS, n_genes])],
            format_func=lambda count: counted(count, "gene") if count else "All genes",
            disabled=on_panel,
        )
        field(
            left.slider,
            "A call is uncertain below",
            "classifier.confidence",
            percent=True,
            min_value=50.0,
            max_value=99.0,
            step=1.0,
            format="%g%%",
        )
        if dataset.groups is not None and len(dataset.classes) > 2:
            _class_box(
                left,
                "Matched controls",
                "matched_control",
                settings,
                ["None", *dataset.classes],
                "Samples with this label are not classified. Each other sample is compared with "
                "the control of its own patient.",
            )
        with middle:
            _priors(settings, classes)
        field(
            right.selectbox,
            "Abundance groups",
            "classifier.settings.grouping",
            options=list(_GROUPINGS),
            format_func=_GROUPINGS.get,
        )
        _class_box(
            right,
            "Measure abundance in",
            "group_on",
            settings,
            ["All samples", *classes],
            "The paper uses one class. All samples give steadier groups.",
        )
        field(
            right.number_input,
            "Weight of the prior on class means (a)",
            "classifier.settings.a",
            min_value=0,
            max_value=100,
        )
        field(
            right.checkbox,
            "The paper's model",
            "classifier.settings.paper",
            help="The paper groups only the genes that are kept, and takes them as independent. "
            "A pattern that many genes share, such as the quality of the RNA, can then mislead it.",
        )


def _class_box(
    column: Any, label: str, name: str, settings: ClassifierSettings, names: list[str], meaning: str
) -> None:
    """The first of `names` stands for no class."""
    path = f"classifier.settings.{name}"
    field(
        column.selectbox,
        label,
        path,
        value=getattr(settings, name) or "",
        changes=lambda chosen: {path: chosen or None},
        options=["", *names[1:]],
        format_func=lambda chosen: chosen or names[0],
        help=meaning,
    )


def _priors(settings: ClassifierSettings, classes: list[str]) -> None:
    plan = workspace().plan
    is_stated = len(classes) == 2 and plan.classifier.settings.prevalence is not None
    planned = planned_prevalence(plan)
    first = planned or _FIRST_PREVALENCE
    usual = f"As in the study design ({exact_percent(planned)})" if planned else _SHARES
    field(
        st.selectbox,
        "How common is each class?",
        "classifier.settings.equal_priors",
        value=_STATED if is_stated else _EQUAL if settings.equal_priors else _SHARES,
        changes=lambda choice: {
            "classifier.settings.equal_priors": choice == _EQUAL,
            "classifier.settings.prevalence": first if choice == _STATED else None,
        },
        options=[_SHARES, _EQUAL, _STATED] if len(classes) == 2 else [_SHARES, _EQUAL],
        format_func=lambda choice: usual if choice == _SHARES else choice,
        help="In the people who will be tested. A pilot often has far more cases than a clinic.",
    )
    if is_stated:
        field(
            st.number_input,
            escaped(f"Prevalence of {classes[1]} (%)"),
            "classifier.settings.prevalence",
            percent=True,
            min_value=0.01,
            max_value=99.99,
        )
