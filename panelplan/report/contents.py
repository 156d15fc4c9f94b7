"""The report's sections, in order."""

from panelplan.cohort import Cohort
from panelplan.dataset.quality import check_quality
from panelplan.report import genes, record, results
from panelplan.report.citations import reference_section
from panelplan.report.document import Block, Document, Heading, prose
from panelplan.report.justification import justification_section
from panelplan.report.methods import methods, methods_of_assumptions
from panelplan.report.model import model_section
from panelplan.report.overview import PURPOSE, about, overview
from panelplan.study import PlannedStudy, Study
from panelplan.study.assumed import AssumedStudy

_TITLE, _FOOTER = "Plan for a two-phase biomarker study", f"PanelPlan. {PURPOSE}"


def compose(study: PlannedStudy, cohort: Cohort | None = None) -> Document:
    if isinstance(study, AssumedStudy):
        return _from_assumptions(study)
    assert isinstance(study, Study)
    return _from_a_pilot(study, cohort or study.dataset.cohort)


def _from_a_pilot(study: Study, cohort: Cohort) -> Document:
    quality = check_quality(study.dataset)
    blocks: list[Block] = [
        *overview(study, list(quality.warnings)),
        *about(),
        *_the_plan(study),
        Heading("Methods"),
        *prose(*methods(study, cohort)),
        *model_section(study),
        *results.tradeoff_section(study),
        *results.paper_section(study),
        *results.cost_section(study),
        *genes.panel_section(study),
        *record.data_section(study, cohort, quality),
        *record.limits_section(study),
    ]
    blocks += record.tripod_section({block.text for block in blocks if isinstance(block, Heading)})
    blocks += record.provenance_section(study, cohort)
    blocks += reference_section(blocks)
    case, control = map(study.endpoint.name_of, ("case", "control"))
    subtitle = f"{case} (cases) against {control} (controls)"
    return Document(_TITLE, subtitle, _FOOTER, [*blocks, *genes.stand_in_section(study)])


def _from_assumptions(study: AssumedStudy) -> Document:
    blocks: list[Block] = [
        *overview(study, []),
        *about(),
        *results.assumptions_section(study),
        *_the_plan(study),
        Heading("Methods"),
        *prose(*methods_of_assumptions(study)),
        *results.tradeoff_section(study),
        *results.cost_section(study),
        *record.assumed_record(study),
    ]
    subtitle = "From assumptions, before any patient has been profiled"
    footer = f"{_FOOTER} Assumed, not measured."
    return Document(_TITLE, subtitle, footer, [*blocks, *reference_section(blocks)])


def _the_plan(study: PlannedStudy) -> list[Block]:
    return [
        *justification_section(study),
        *results.choices_section(study),
        *results.use_section(study),
    ]
