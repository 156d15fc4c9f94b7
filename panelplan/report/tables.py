"""The results as tables, for the screen, the report and CSV files."""

import pandas as pd

from panelplan.advice import advise, describe_aim, describe_interval
from panelplan.settings import PRICE_NAMES, Design
from panelplan.study import Study
from panelplan.study.designs import Outlook

NOT_REACHED = "not reached"
HEADINGS = {
    "patients_per_group": "Patients per group in Phase 1",
    "genes": "Genes on the panel",
    "room_for_genes": "Genes the assay can carry",
    "accuracy": "Accuracy",
    "relative_accuracy": "Relative accuracy",
    "assurance": "Assurance",
}
_VERDICTS = {
    "lock": "Lock the panel now",
    "continue": "Profile more patients",
    "size unknown": "Give the study's size",
    "not reached": "Target not reached",
    "cannot tell": "Cannot tell yet",
    "technical": "The difference may be technical",
}
_FIGURES = ["accuracy", "relative_accuracy", "assurance"]


def genes_needed(outlook: Outlook) -> pd.DataFrame:
    """The frontier by Phase-1 size."""
    needed = outlook.frontier().genes_needed
    rows = [
        {"patients_per_group": patients, "genes": genes or NOT_REACHED}
        | _figures(outlook, patients, genes)
        for patients, genes in needed.items()
    ]
    return pd.DataFrame(rows)


def patients_needed(outlook: Outlook) -> pd.DataFrame:
    """The frontier by panel size, as in the paper's Table 3."""
    frontier, rows = outlook.frontier(), []
    for room, patients in frontier.patients_needed.items():
        genes = None
        if patients is not None:
            grid = outlook.source
            reached = frontier.reached[grid.phase1_sizes.tolist().index(patients)]
            genes = int(grid.panel_sizes[reached & (grid.panel_sizes <= room)].max())
        design = {"patients_per_group": patients or NOT_REACHED, "genes": genes or NOT_REACHED}
        rows.append({"room_for_genes": room} | design | _figures(outlook, patients, genes))
    return pd.DataFrame(rows)


def relative_accuracy(outlook: Outlook) -> pd.DataFrame:
    """The paper's Table 2 for every design: relative accuracy, with absolute in brackets."""
    designs = outlook.designs
    cells = [f"{row.relative_accuracy:.0%} ({row.accuracy:.0%})" for row in designs.itertuples()]
    table = designs.assign(cell=cells).pivot(
        index="patients_per_group", columns="genes", values="cell"
    )
    table.loc["Everyone"] = [f"100% ({accuracy:.0%})" for accuracy in outlook.source.reference]
    table = table.rename(index=str, columns=lambda genes: f"{genes} genes")
    return table.rename_axis(index="Patients per group", columns=None).reset_index()


def scenario(study: Study) -> dict[str, str]:
    """A plan in a few lines, to set beside other plans."""
    outlook, goal = study.outlook, study.goal
    lines = {
        "Patients in the whole study": "{} + {}".format(*outlook.study_size),
        "Basis": "forecast" if outlook.is_forecast else "measured",
        "Target": describe_aim(goal),
        "Advice": _VERDICTS[advise(study).verdict],
    }
    if design := outlook.cheapest:
        row = outlook.of(design)
        lines |= {
            HEADINGS["patients_per_group"]: str(design.patients),
            HEADINGS["genes"]: f"{design.genes} + {goal.reference_genes} for reference",
            "Accuracy": f"{row.accuracy:.0%} ({describe_interval(outlook, design)})",
            "Cost": f"{row.cost:,.0f}",
            "Saving": f"{outlook.genome_wide_cost - row.cost:,.0f}",
        }
    lines |= {label: f"{getattr(goal.prices, name):,g}" for name, label in PRICE_NAMES.items()}
    return lines | {"Cases among those enrolled": f"{goal.prices.prevalence:.0%}"}


def for_reading(table: pd.DataFrame) -> pd.DataFrame:
    """A frontier table as text, with percentages and headings in words."""
    shares = {name: table[name].map("{:.0%}".format, na_action="ignore") for name in _FIGURES}
    return table.assign(**shares).astype(str).fillna("").rename(columns=HEADINGS)


def _figures(outlook: Outlook, patients: int | None, genes: int | None) -> dict[str, float]:
    if patients is None or genes is None:
        return dict.fromkeys(_FIGURES, float("nan"))
    return outlook.of(Design(patients, genes))[_FIGURES].to_dict()
