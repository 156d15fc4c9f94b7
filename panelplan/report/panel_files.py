"""A panel as files for the lab and for enrichment tools."""

import pandas as pd

from panelplan import exports
from panelplan.genes import split_symbols
from panelplan.study.panel import Panel

EXPLORATORY = "exploratory: no evidence of signal, not for ordering an assay"


def panel_files(panel: Panel) -> dict[str, bytes]:
    """By file name. The order lists hold every gene that is costed; panel.csv, the markers."""
    order = pd.concat(
        [panel.markers.assign(role="marker"), panel.references.assign(role="reference")]
    )
    order.insert(1, "role", order.pop("role"))
    markers, references, stand_ins, order = (
        genes.assign(status=EXPLORATORY) if panel.exploratory else genes
        for genes in (panel.markers, panel.references, panel.stand_ins, order)
    )
    comments = [f"# {EXPLORATORY}"] if panel.exploratory else []
    sheets = {"Panel": markers, "Reference genes": references, "Stand-ins": stand_ins}
    return {
        "order.csv": exports.csv_bytes(order),
        "order.txt": exports.list_bytes([*comments, *order.gene]),
        "panel.csv": exports.csv_bytes(markers),
        "panel.txt": exports.list_bytes([*comments, *markers.gene]),
        "panel.xlsx": exports.excel_bytes(sheets),
        "panel.gmt": _gene_sets(panel),
        "reference_genes.csv": exports.csv_bytes(references),
    }


def _gene_sets(panel: Panel) -> bytes:
    markers = panel.markers
    sets = {
        ("PANEL", "all markers"): markers,
        ("PANEL_UP", "higher in cases"): markers[markers.effect_size > 0],
        ("PANEL_DOWN", "lower in cases"): markers[markers.effect_size < 0],
        ("REFERENCE", "for normalisation"): panel.references,
    }
    status = f"; {EXPLORATORY}" if panel.exploratory else ""
    return exports.list_bytes(
        "\t".join([title, description + status, *_set_members(genes)])
        for (title, description), genes in sets.items()
        if len(genes)
    )


def _set_members(genes: pd.DataFrame) -> list[str]:
    """Enrichment tools take one symbol a cell, and each once."""
    symbols = genes.get("symbol", [""] * len(genes))
    pairs = zip(genes.gene, symbols, strict=True)
    members = (name for gene, text in pairs for name in split_symbols(text) or [gene])
    return list(dict.fromkeys(" ".join(name.split()) for name in members))
