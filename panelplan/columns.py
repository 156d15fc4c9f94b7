"""Choosing other label and patient columns for a cohort that is already read."""

from dataclasses import replace

from panelplan.cohort import Cohort


def with_columns(cohort: Cohort, label: str | None, patient: str | None) -> Cohort:
    """None keeps a column as it is, and "" for the patient means none."""
    chosen = {k: v for k, v in (("label", label), ("patient", patient)) if v is not None}
    return replace(
        cohort,
        label=label or cohort.label,
        patient=chosen.get("patient", cohort.patient),
        decisions=tuple(replace(d, value=chosen.get(d.option, d.value)) for d in cohort.decisions),
    )
