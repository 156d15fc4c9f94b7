"""What is handed over: charts, tables and documents."""

from panelplan.cohort import Cohort
from panelplan.study import PlannedStudy


def report_files(study: PlannedStudy, cohort: Cohort | None = None) -> dict[str, bytes]:
    """The report as PDF and Word.

    Parameters
    ----------
    study : Study
        Or a study from assumptions.
    cohort : Cohort, optional
        The one that the study's dataset was prepared from.

    Returns
    -------
    dict of bytes
        The contents of "report.pdf" and "report.docx".
    """
    # Pages take their charts from this package, and must not wait for the typesetters.
    from panelplan.report.contents import compose
    from panelplan.report.pdf import to_pdf
    from panelplan.report.word import to_word

    document = compose(study, cohort)
    return {"report.pdf": to_pdf(document), "report.docx": to_word(document)}
