"""The inputs of the prices and the method, which several pages share."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from panelplan.dataset import Dataset
from panelplan.errors import InputError
from panelplan.settings import (
    CLASSIFIER_NAMES,
    METHOD_OF_PROTOCOL,
    PRICE_NAMES,
    STATISTIC_NAMES,
    GeneRules,
    Method,
    parse_sizes,
    split_names,
)
from panelplan.study.candidates import find_candidates
from panelplan.study.planning import as_the_paper
from panelplan.ui.fields import field, percent_field
from panelplan.ui.widgets import escaped
from panelplan.ui.workspace import workspace

_PROTOCOL_NAMES = {"study": "Study (recommended)", "paper": "As in the paper"}
_AUTOMATIC = "From the size of the data"


def price_inputs() -> None:
    placeholders = workspace().plan.goal.placeholders
    if not placeholders:
        st.caption("All the prices are your own.")
    else:
        names = "; ".join(PRICE_NAMES[name].lower() for name in placeholders)
        which = f"Some prices are placeholders: {names}."
        if len(placeholders) == len(PRICE_NAMES):
            which = "All the prices are placeholders."
        st.caption(f"{which} Replace them with your quotes, in any currency.")
    columns = st.columns(3)
    for index, (name, label) in enumerate(PRICE_NAMES.items()):
        with columns[index // 2]:
            path = f"goal.prices.{name}"
            field(st.number_input, label, path, min_value=0.0, step=1.0, format="%g")
    with columns[0]:
        meaning = "Patients whose sample gives no result. More are enrolled to make up for them."
        percent_field("Failed assays (%)", "goal.failed_assays", 0, 50, help=meaning)
    with columns[1]:
        field(st.number_input, "Most genes on the platform", "goal.prices.gene_limit", min_value=1)
    with columns[2]:
        field(
            st.number_input,
            "Budget",
            "goal.budget",
            optional=True,
            min_value=0.0,
            step=1000.0,
            format="%.0f",
            placeholder="None",
        )


def reference_genes_input() -> None:
    field(
        st.number_input,
        "Reference genes",
        "goal.reference_genes",
        min_value=0,
        max_value=20,
        help="They come on top of the markers, and count toward the cost and the gene limit.",
    )


def method_form(*, is_simulated: bool = False) -> None:
    """A form, because each change of the method measures the designs again."""
    method = workspace().plan.method
    is_papers = method == as_the_paper(method)
    other = METHOD_OF_PROTOCOL["study" if is_papers else "paper"]
    st.button(
        "Plan with the default method" if is_papers else "Plan with the paper's t and SVM",
        on_click=workspace().edit,
        args=({f"method.{name}": choice for name, choice in other.items()},),
    )
    with st.form("method", border=False):
        left, middle, right = st.columns(3)
        entries = {
            "statistic": _choice(left, "Gene ranking", STATISTIC_NAMES, method.statistic),
            "classifier": _choice(
                middle, "Panel-stage classifier", CLASSIFIER_NAMES, method.classifier
            ),
        }
        patients = _sizes(left, "Patients per group to try", method.phase1_sizes)
        genes = _sizes(middle, "Panel sizes to try", method.panel_sizes)
        if not is_simulated:
            entries |= _resampling_inputs(right, method)
        entries["seed"] = (right if is_simulated else left).number_input(
            "Seed", 0, None, method.seed
        )

        def changes() -> dict[str, Any]:
            entries["phase1_sizes"] = parse_sizes(patients, "patients per group")
            entries["panel_sizes"] = parse_sizes(genes, "panel sizes")
            # A ranking and a classifier that were left alone follow the protocol.
            return {f"method.{k}": new for k, new in entries.items() if new != getattr(method, k)}

        _apply("Apply", "the change to the method", changes)


def _resampling_inputs(column: Any, method: Method) -> dict[str, Any]:
    protocol = _choice(
        column,
        "Protocol",
        _PROTOCOL_NAMES,
        method.protocol,
        help="The paper's protocol brings its t statistic and SVM, unless you choose others. It is "
        "biased in small pilots and overstates assurance.",
    )
    limits = (10, 5000, method.repeats or 10)  # a saved study's may lie outside the usual
    key = f"repeats-{method.repeats}"
    st.session_state.setdefault(key, method.repeats)  # a box with a default cannot be emptied
    repeats = column.number_input(
        "Repeats", min(limits), max(limits), None, key=key, placeholder=_AUTOMATIC
    )
    return {"protocol": protocol, "repeats": repeats}


def gene_rules_form(dataset: Dataset) -> None:
    rules = workspace().plan.method.genes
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

        def with_rules() -> dict[str, GeneRules]:
            entered = GeneRules(split_names(forced), split_names(excluded), floor / 100, one_probe)
            find_candidates(dataset, entered)  # refuses an unknown name before anything changes
            return {"method.genes": entered}

        _apply("Apply the rules", "the change to the gene rules", with_rules)


def _apply(label: str, what: str, changes: Callable[[], Mapping[str, Any]]) -> None:
    if st.form_submit_button(label):
        try:
            workspace().edit(changes(), what)
        except InputError as error:
            st.error(escaped(error))
        else:
            st.rerun()


def _choice(column: Any, label: str, names: Mapping[str, str], value: str, **options: Any) -> Any:
    names = {**names} | {value: names.get(value, value)}  # an old study's may be offered no more
    return column.selectbox(label, names, list(names).index(value), names.get, **options)


def _sizes(column: Any, label: str, sizes: tuple[int, ...] | None) -> str:
    return column.text_input(label, ", ".join(map(str, sizes or ())), placeholder=_AUTOMATIC)
