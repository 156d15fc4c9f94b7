"""The results as tables, for the screen, the report and CSV files."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from empd_core import Target
from panelplan.advice import Choice, Enrolment, advise, describe_aim, exact_percent
from panelplan.advice.costs import cost_items
from panelplan.settings import PRICE_NAMES, Design
from panelplan.study import PlannedStudy
from panelplan.study.designs import DesignTable
from panelplan.study.sizing import Sizing

NOT_REACHED = "not reached"
HEADINGS = {
    "patients_per_group": "Patients per group in discovery",
    "genes": "Genes on the panel",
    "room_for_genes": "Genes the assay can carry",
    "accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "relative_accuracy": "Relative accuracy",
    "assurance": "Assurance",
}
_VERDICTS = {
    "design": "Meets the target",
    "profile_more": "Profile more patients",
    "not_reached": "Not recommended",
    "no_signal": "No evidence of signal",
}
_FIGURES = ["accuracy", "relative_accuracy", "assurance", "sensitivity", "specificity"]


def accuracy_title(target: Target) -> str:
    """Designs are mapped at an even threshold, also where the test will use another."""
    return HEADINGS["accuracy"] + " at an even threshold" * bool(target.point)


def genes_needed(designs: DesignTable) -> pd.DataFrame:
    """The frontier by discovery size."""
    rows = [
        {"patients_per_group": patients, "genes": genes or NOT_REACHED}
        | _figures(designs, patients, genes)
        for patients, genes in designs.frontier().genes_needed.items()
    ]
    return pd.DataFrame(rows)


def patients_needed(designs: DesignTable) -> pd.DataFrame:
    """The frontier by panel size, as in the paper's Table 3."""
    reached, rows = designs.rows[designs.rows.reaches_target], []
    for room, patients in designs.frontier().patients_needed.items():
        fitting = reached[(reached.patients_per_group == patients) & (reached.genes <= room)]
        genes = max(fitting.genes.tolist(), default=None)
        design = {"patients_per_group": patients or NOT_REACHED, "genes": genes or NOT_REACHED}
        rows.append({"room_for_genes": room} | design | _figures(designs, patients, genes))
    return pd.DataFrame(rows)


def accuracy_grid(designs: DesignTable, starred: Design | None) -> pd.DataFrame:
    """The paper's Table 2 for every design: the accuracy, with the relative one in brackets."""
    cells = [
        "★ " * (Design(row.patients_per_group, row.genes) == starred)
        + f"{row.accuracy:.0%} ({row.relative_accuracy:.0%})"
        for row in designs.rows.itertuples()
    ]
    table = designs.rows.assign(cell=cells).pivot(
        index="patients_per_group", columns="genes", values="cell"
    )
    table.loc["Everyone"] = [f"{accuracy:.0%} (100%)" for accuracy in designs.performance.reference]
    table = table.rename(index=str, columns=lambda genes: f"{genes} genes")
    return table.rename_axis(index="Patients per group", columns=None).reset_index()


def by_study_size(sizing: Sizing) -> pd.DataFrame:
    names = ("accuracy", "low", "high", "sensitivity", "specificity", "assurance")
    sizes = pd.DataFrame(sizing.sizes, columns=["controls", "cases"])
    return sizes.assign(**{name: getattr(sizing, name) for name in names})


def choices(designs: Sequence[Choice]) -> pd.DataFrame:
    """A column for each."""
    columns = {choice.name.capitalize(): dict(choice.figures) for choice in designs}
    if not all(choice.meets_target for choice in designs):
        for choice, column in zip(designs, columns.values(), strict=True):
            column["Meets the target"] = "Yes" if choice.meets_target else "No"
    return pd.DataFrame(columns).fillna("").reset_index(names="Design")


def enrolment(patients: Enrolment) -> pd.DataFrame:
    rows = [*patients.parts, ("In all", None, None, patients.total)]
    cells = [[label, *("" if n is None else f"{n:,}" for n in counts)] for label, *counts in rows]
    return pd.DataFrame(cells, columns=["Part", "Cases", "Controls", "Patients"])


def costs(study: PlannedStudy, design: Design) -> pd.DataFrame:
    designs, items = study.designs, cost_items(study.designs, design)
    sums = [(item.amount, item.genome_wide_amount, item.spent) for item in items]
    money = "{:,.2f}" if np.mod(sums, 1).any() else "{:,.0f}"
    rows = [
        [
            item.title,
            "placeholder" if item.is_placeholder else "given",
            price_text(item.price),
            f"{item.quantity:,}",
            *map(money.format, amounts),
        ]
        for item, amounts in zip(items, sums, strict=True)
    ]
    totals = (designs.of(design).cost, designs.genome_wide_cost, designs.spent)
    rows.append(["Total", "", "", "", *map(money.format, totals)])
    spent = "Already spent"
    header = ["Item", "Source", "Price", "Quantity", "Two phases", "All genome-wide", spent]
    return pd.DataFrame(rows, columns=header).drop(columns=[] if any(designs.profiled) else spent)


def scenario(study: PlannedStudy) -> dict[str, str]:
    """A plan in a few lines, to set beside other plans."""
    answer, prices = advise(study), study.goal.prices
    figures = dict(answer.figures)
    design = ("Whole study", "Discovery", "Genes on the panel")
    gives = ("Sensitivity", "Specificity", "Balanced accuracy", "Assurance")
    costs = ("Cost", "Cost of profiling everyone")
    return {
        "Target": describe_aim(study.designs),
        "Verdict": _VERDICTS[answer.verdict],
        "Design": f"{answer.origin or 'none'}, {study.designs.performance.basis}",
        **{label: figures.get(label, "") for label in (*design, *gives, *costs)},
        "Patients to enrol in all": f"{answer.enrolment.total:,}" if answer.enrolment else "",
        "Kind of question": study.goal.question or "",
        "Budget": "" if study.goal.budget is None else price_text(study.goal.budget),
        **{label: price_text(getattr(prices, name)) for name, label in PRICE_NAMES.items()},
        "Cases among those enrolled": exact_percent(prices.prevalence),
    }


def price_text(price: float) -> str:
    """With every digit that was typed."""
    return f"{price:,.15g}"


def for_reading(table: pd.DataFrame, target: Target) -> pd.DataFrame:
    """A frontier table as text, with percentages and headings in words."""
    shares = {name: table[name].map("{:.0%}".format, na_action="ignore") for name in _FIGURES}
    beside_the_point = _FIGURES[:2] if target.is_clinical else _FIGURES[-2:]
    text = table.assign(**shares).drop(columns=beside_the_point).astype(str).fillna("")
    return text[[*text.columns.drop("assurance"), "assurance"]].rename(columns=HEADINGS)


def _figures(designs: DesignTable, patients: int | None, genes: int | None) -> dict[str, float]:
    if patients is None or genes is None:
        return dict.fromkeys(_FIGURES, float("nan"))
    return designs.of(Design(patients, genes))[_FIGURES].to_dict()
