"""What the lab orders: markers, reference genes and stand-ins."""

from dataclasses import replace

import pandas as pd

from panelplan.advice import advise, describe_references
from panelplan.report.charts.panel import expression_map
from panelplan.report.document import Block, Heading, Paragraph, Table, figure, table
from panelplan.study import Study
from panelplan.study.panel import Panel, gene_labels, naming_notes

# Each column's heading and format, in the order shown.
_COLUMNS = {
    "rank": ("Rank", "{:.0f}"),
    "direction": ("In cases", "{}"),
    "effect_size": ("Effect size", "{:z.2f}"),
    "log_fold_change": ("Log fold change", "{:z.2f}"),
    "standard_deviation": ("Standard deviation", "{:z.2f}"),
    "expression_percentile": ("Expression percentile", "{:.0f}"),
    "selection_frequency": ("Selection frequency", "{:.0%}"),
}


def panel_section(study: Study) -> list[Block]:
    panel, dataset = study.panel, study.dataset
    if panel is None:
        return []
    blocks: list[Block] = [Heading("Exploratory panel" if panel.exploratory else "The panel")]
    if caution := advise(study).panel_caution:
        blocks.append(Paragraph(caution, "caution"))
    heat_map = expression_map(dataset, panel)
    return [
        *blocks,
        Paragraph(
            f"The markers were ranked on all {len(dataset.samples):,} uploaded samples, by the "
            "rule used in the cross-validation. The accuracy in this report belongs to that rule, "
            "not to this list, and the effect sizes below are flattered by the selection."
        ),
        _markers(panel),
        *(Paragraph(note, "note") for note in naming_notes(dataset, panel)),
        figure(replace(heat_map, x=replace(heat_map.x, labels=False))),  # names no patient
        Heading("Reference genes", 2),
        *_references(study, panel),
    ]


def stand_in_section(study: Study) -> list[Block]:
    panel = study.panel
    if panel is None or panel.stand_ins.empty:
        return []
    stand_ins = panel.stand_ins
    spares = stand_ins.filter(like="stand_in_").rename(
        columns=lambda c: c.removeprefix("stand_in_")
    )
    pairs = zip(gene_labels(spares, full=True), stand_ins.correlation, strict=True)
    cells = [f"{label}; r\u00a0=\u00a0{correlation:.2f}" for label, correlation in pairs]
    choices = stand_ins.assign(cell=cells).pivot(index="gene", columns="choice", values="cell")
    choices = choices.loc[panel.markers.gene].add_prefix("Stand-in ")
    choices.insert(0, "Marker", gene_labels(panel.markers, full=True))
    caption = (
        "If a marker's assay fails, use its first stand-in that is not already taken. They are "
        "the runners-up that follow the marker most closely, and r is the correlation. "
        "Accuracy with stand-ins was not evaluated."
    )
    return [
        Heading("Appendix: stand-ins"),
        table("Stand-ins for each marker", choices, caption, text_columns=choices.shape[1]),
    ]


def _markers(panel: Panel) -> Table:
    markers = panel.markers.drop(columns="standard_deviation")
    caption = (
        "Effect size is the difference of the class means over the standard deviation within "
        "them; the ranking need not follow it. Selection frequency is the share of discovery "
        f"draws of {panel.frequency_patients} per group that chose the gene."
    )
    return _gene_table("Marker genes", markers, caption)


def _references(study: Study, panel: Panel) -> list[Block]:
    if panel.references.empty:
        return [Paragraph("The panel has no reference genes, so the lab must bring its own.")]
    blocks: list[Block] = [
        Paragraph(describe_references(study)),
        _gene_table("Reference genes", panel.references),
    ]
    if simulated := advise(study).assay_text:
        how = (
            "The assay was simulated in a cross-validation of its own, which chose markers and "
            "reference genes inside each fold."
        )
        blocks.append(Paragraph(f"{how} {simulated}"))
    return blocks


def _gene_table(title: str, genes: pd.DataFrame, caption: str = "") -> Table:
    blank = {"rank": "forced"}
    cells = pd.DataFrame(
        {
            heading: genes[name].map(template.format).mask(genes[name].isna(), blank.get(name, ""))
            for name, (heading, template) in _COLUMNS.items()
            if name in genes
        }
    )
    widths = [0.7 if heading == "Rank" else 1 for heading in cells]
    cells.insert(0, "Gene", gene_labels(genes, full=True))
    return table(title, cells, caption, widths=[3.4 if "symbol" in genes else 1.7, *widths])
