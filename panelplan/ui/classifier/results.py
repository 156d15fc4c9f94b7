"""The Classifier page's cross-validated results, and its calls for new samples."""

import pandas as pd
import streamlit as st

from panelplan.classification import (
    Calls,
    Classification,
    classify_new,
    explain,
    summary,
    validated_calls,
)
from panelplan.classification.tables import group_table
from panelplan.errors import InputError
from panelplan.exports import csv_bytes, excel_bytes
from panelplan.report.charts import classifier as charts
from panelplan.ui.files import FileSet, further_samples
from panelplan.ui.widgets import download, escaped, show_chart, show_table, show_tabs


def show_results(result: Classification, confidence: float) -> None:
    if doubt := result.doubt:
        st.warning(f"**{escaped(doubt)}** {escaped(summary.verdict(result))}")
    else:
        st.success(escaped(summary.verdict(result)))
    st.caption(escaped(summary.method(result)))
    workbook = excel_bytes(summary.result_tables(result, confidence))
    download("All tables (Excel)", workbook, "classifier.xlsx")
    views = {
        "Samples": samples_tab,
        "Errors and reliability": trust_tab,
        "Abundance groups": model_tab,
        "New samples": new_samples_tab,
    }
    show_tabs("classifier-tab", views, result, confidence)


def samples_tab(result: Classification, confidence: float) -> None:
    show_calls(result, validated_calls(result), confidence)


def trust_tab(result: Classification, _: float) -> None:
    for pair in (
        (charts.error_chart, charts.confusion_chart),
        (charts.roc_chart, charts.reliability_chart),
    ):
        for column, chart in zip(st.columns(2), pair, strict=True):
            with column:
                show_chart(chart(result))


def model_tab(result: Classification, _: float) -> None:
    left, right = st.columns(2)
    with left:
        show_chart(charts.gene_chart(result))
    with right:
        if result.classifier.abundance_groups_.bic.size:
            show_chart(charts.bic_chart(result))
    _show(group_table(result), "%.2f")


def new_samples_tab(result: Classification, confidence: float) -> None:
    cohort = further_samples(FileSet("classifier.new_samples"), result.dataset.preprocessor)
    if cohort is None:
        return
    try:
        calls = classify_new(result, cohort)
    except InputError as error:
        st.error(escaped(error))
        return
    for caution in summary.new_sample_cautions(result, calls):
        st.warning(escaped(caution))
    if errors := summary.error_count(calls.table(confidence), cohort, result.classes):
        st.markdown(escaped(errors))
    try:
        show_calls(result, calls, confidence)
    except InputError as error:  # the sample that was picked has no call to explain
        st.info(escaped(error))


def show_calls(result: Classification, calls: Calls, confidence: float) -> None:
    """The bars and the table, and the reasons for the call of one sample."""
    table = calls.table(confidence)
    st.markdown(escaped(summary.certainty(table, confidence)))
    show_chart(charts.posterior_chart(calls, confidence))
    _show(table, "percent")
    download("Calls (CSV)", csv_bytes(table), "calls.csv")

    # Errors and doubtful calls first: those are the ones that people ask about.
    doubt = table.get("error", False) - table["confidence"]
    samples = table["sample"][doubt.sort_values(ascending=False, kind="stable").index]
    sample = st.selectbox("Explain the call of", samples, key=f"classifier-why-{calls.name}")
    explanation = explain(result, calls, sample)
    if not explanation.genes["evidence"].any():
        st.info("No gene drove this call. Its model found no signal and gave the priors.")
        return
    left, right = st.columns([2, 1])
    with left:
        show_chart(charts.driver_chart(explanation, calls))
    with right:
        st.markdown("**Evidence by abundance group**")
        _show(explanation.groups, "%.2f")
        st.caption(
            escaped(f"Positive evidence favours {explanation.call}. ")
            + "The priors and calibration make up the rest of the odds. The genes and groups are "
            "those of the model that made this call."
        )


def _show(table: pd.DataFrame, number_format: str) -> None:
    table = summary.with_headings(table)
    number = st.column_config.NumberColumn(format=number_format)
    show_table(table, column_config=dict.fromkeys(table.select_dtypes("float"), number))
