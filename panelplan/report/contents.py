"""The report's sections, in order."""

from panelplan.cohort import Cohort
from panelplan.dataset.quality import check_quality
from panelplan.report import genes, record, results
from panelplan.report.citations import reference_section
from panelplan.report.document import Block, Document, Heading, Paragraph
from panelplan.report.methods import methods
from panelplan.report.model import model_section
from panelplan.report.overview import PURPOSE, justification, overview
from panelplan.study import Study


def compose(study: Study, cohort: Cohort) -> Document:
    quality = check_quality(study.dataset)
    blocks: list[Block] = [
        *overview(study, list(quality.warnings)),
        Heading("Sample-size justification", new_page=True),
        *map(Paragraph, justification(study)),
        Heading("Methods"),
        *map(Paragraph, methods(study, cohort)),
        *model_section(study),
        *results.tradeoff_section(study),
        *results.cost_section(study),
        *genes.panel_section(study),
        *record.data_section(study, cohort, quality),
        *record.limits_section(study),
    ]
    blocks += record.tripod_section({block.text for block in blocks if isinstance(block, Heading)})
    blocks += record.provenance_section(study, cohort)
    blocks += reference_section(blocks)
    case, control = map(study.dataset.endpoint.name_of, ("case", "control"))
    return Document(
        title="Plan for a two-phase biomarker study",
        subtitle=f"{case} (cases) against {control} (controls)",
        footer=f"PanelPlan. {PURPOSE}",
        blocks=[*blocks, *genes.stand_in_section(study)],
    )
