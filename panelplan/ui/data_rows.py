"""The Data page's account of the rows and columns, and the planner's changes to it."""

from functools import partial

import pandas as pd
import streamlit as st

from panelplan.cohort import Cohort
from panelplan.ui.data_state import DataPage, Reading
from panelplan.ui.data_widgets import bound, offered
from panelplan.wording import counted


def rows_and_columns(page: DataPage, reading: Reading) -> None:
    """The boxes stay after a refusal, so that the change which led to it can be undone."""
    cohort = reading.outcome if isinstance(reading.outcome, Cohort) else None
    if cohort is None and not (reading.use or reading.set_aside):
        return
    with st.expander("Every row and column: used or set aside", key="data-rows"):
        if reading.takes_more_files:
            _overruling(page, reading, cohort)
        if cohort is not None:
            n_samples, n_genes = cohort.values.shape
            n_aside = sum(len(each.names) for each in cohort.set_aside)
            st.caption(
                f"{n_aside:,} set aside, then the {counted(n_samples, 'sample')} and "
                f"{counted(n_genes, 'gene')} that were read. The table can be searched."
            )
            st.dataframe(_account(cohort), hide_index=True, height=280)


def _overruling(page: DataPage, reading: Reading, cohort: Cohort | None) -> None:
    usable, used = [], []
    if cohort is not None:
        usable = [name for each in cohort.set_aside if each.could_be for name in each.names]
        used = [*cohort.values.index, *offered(cohort.values.columns)]
    boxes = (
        ("use", "Use after all", offered(usable), "Rows or columns that are genes or samples."),
        ("set_aside", "Set aside as well", used, "Rows or columns that are no genes or samples."),
    )
    for box, (option, title, names, meaning) in zip(st.columns(2), boxes, strict=True):
        chosen = getattr(reading, option)
        bound(
            box.multiselect,
            title,
            dict.fromkeys([*chosen, *names]),
            key=option,
            value=list(chosen),
            on_pick=partial(page.overrule, option),
            placeholder="Choose or type a name",
            help=f"{meaning} The files are then read again.",
            accept_new_options=True,
            select_all=False,
        )


def _account(cohort: Cohort) -> pd.DataFrame:
    groups = [
        *((each.names, each.reason) for each in cohort.set_aside),
        (cohort.values.index, "Read as a sample"),
        (cohort.values.columns, "Read as a gene"),
    ]
    return pd.concat(
        pd.DataFrame({"Name": names, "What became of it": why}) for names, why in groups
    )
