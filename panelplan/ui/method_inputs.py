"""Forms for the method. Applying one measures the designs again."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from panelplan.dataset import Dataset
from panelplan.errors import InputError
from panelplan.settings import (
    CLASSIFIER_NAMES,
    STATISTIC_NAMES,
    GeneRules,
    Method,
    parse_sizes,
    split_names,
)
from panelplan.study.candidates import find_candidates
from panelplan.ui.state import workspace
from panelplan.ui.widgets import plain

_PROTOCOL_NAMES = {"study": "Study (recommended)", "paper": "As in the paper"}
_AUTOMATIC = "From the size of the data"


def method_form() -> None:
    method = workspace().method
    with st.form("method", border=False):
        left, middle, right = st.columns(3)
        statistic = _choice(left, "Gene ranking", STATISTIC_NAMES, method.statistic)
        classifier = _choice(middle, "Phase-2 classifier", CLASSIFIER_NAMES, method.classifier)
        protocol = _choice(
            right,
            "Protocol",
            _PROTOCOL_NAMES,
            method.protocol,
            help="The paper's protocol is biased in small pilots and overstates assurance.",
        )
        patients = _sizes(left, "Patients per group to try", method.phase1_sizes)
        genes = _sizes(middle, "Panel sizes to try", method.panel_sizes)
        limits = (10, 5000, method.repeats or 10)  # a saved study's may lie outside the usual
        repeats = right.number_input(
            "Repeats", min(limits), max(limits), method.repeats, placeholder=_AUTOMATIC
        )
        seed = left.number_input("Seed", 0, value=method.seed)
        _apply(
            "Apply",
            lambda: replace(
                method,
                statistic=statistic,
                classifier=classifier,
                protocol=protocol,
                phase1_sizes=parse_sizes(patients, "patients per group"),
                panel_sizes=parse_sizes(genes, "panel sizes"),
                repeats=repeats,
                seed=seed,
            ),
        )


def gene_rules_form(dataset: Dataset) -> None:
    method = workspace().method
    rules = method.genes
    st.caption("These rules also run inside the folds, so the accuracy shown belongs to your list.")
    with st.form("gene-rules", border=False):
        left, right = st.columns(2)
        hint = "IDs, symbols or aliases, separated by commas or lines"
        forced = left.text_area("Force in", "\n".join(rules.forced), placeholder=hint)
        excluded = right.text_area("Rule out", "\n".join(rules.excluded), placeholder=hint)
        floor = left.number_input(
            "Expression floor (percentile)",
            0,
            99,
            min(99, round(100 * rules.floor)),
            step=5,
            help="A gene stays if a tenth of the samples reach this percentile of all values.",
        )
        one_probe = right.checkbox(
            "One probe a gene",
            rules.one_probe_per_gene,
            disabled=dataset.symbols is None,
            help="Keeps each gene's brightest probe. It needs the genes' symbols.",
        )

        def with_rules() -> Method:
            entered = GeneRules(split_names(forced), split_names(excluded), floor / 100, one_probe)
            find_candidates(dataset, entered)  # refuses an unknown name before anything changes
            return replace(method, genes=entered)

        _apply("Apply the rules", with_rules)


def _apply(label: str, entered: Callable[[], Method]) -> None:
    if st.form_submit_button(label):
        try:
            workspace().method = entered()
        except InputError as error:
            st.error(plain(error))
        else:
            st.rerun()


def _choice(column: Any, label: str, names: dict[str, str], value: str, **options: Any) -> Any:
    return column.selectbox(label, names, list(names).index(value), names.get, **options)


def _sizes(column: Any, label: str, sizes: tuple[int, ...] | None) -> str:
    return column.text_input(label, ", ".join(map(str, sizes or ())), placeholder=_AUTOMATIC)
