"""What a validation study hands over: a short report, its figures for programs, and every call."""

import json

from panelplan import __version__
from panelplan.classification import Validated, findings, summary
from panelplan.exports import csv_bytes
from panelplan.report.charts.validation import validation_charts

VALIDATION_FILES = ("validation.pdf", "validation.json", "validation_calls.csv")


def validation_files(result: Validated) -> dict[str, bytes]:
    """The contents of `VALIDATION_FILES`, by name."""
    contents = validation_pdf(result), validation_json(result), csv_bytes(result.calls)
    return dict(zip(VALIDATION_FILES, contents, strict=True))


def validation_json(result: Validated) -> bytes:
    return json.dumps(findings.as_data(result), indent=2, allow_nan=False).encode() + b"\n"


def validation_pdf(result: Validated) -> bytes:
    # The page that offers the report must not wait for the typesetters.
    from panelplan.report import document
    from panelplan.report.document import Bullets, Heading, Paragraph
    from panelplan.report.pdf import to_pdf

    model = result.model
    blocks: list[document.Block] = [
        Paragraph(findings.headline(result), "answer"),
        *(Paragraph(caution, "caution") for caution in result.cautions),
        document.table("Patients by their call", findings.calls_by_class(result)),
        Bullets(findings.details(result)),
        *map(document.figure, validation_charts(result)),
        Heading("The model and the method"),
        Paragraph(summary.describe_model(model)),
        Paragraph(findings.METHOD),
        *(Paragraph(note, "note") for note in result.reading_notes),
    ]
    if left_out := result.training_samples:
        blocks += [Heading("Training patients left out"), Paragraph(", ".join(left_out))]
    made = f"Scored by PanelPlan {__version__}. The model's checksum is {model.checksum}."
    control, case = model.classes
    return to_pdf(
        document.Document(
            title="Validation of a locked model",
            subtitle=f"{case} (cases) against {control} (controls)",
            footer=f"PanelPlan. {summary.USE}",
            blocks=[*blocks, Paragraph(made, "note")],
        )
    )
