"""What the design in force costs, and the three designs that a planner chooses among."""

from dataclasses import dataclass
from typing import Literal

from empd_core.cost import round_up
from panelplan.advice.expectation import printed_figures
from panelplan.advice.words import describe_chance, describe_prices
from panelplan.settings import PRICE_NAMES, Design
from panelplan.study import PlannedStudy
from panelplan.study.designs import DesignTable
from panelplan.wording import counted


@dataclass(frozen=True)
class CostItem:
    """What is bought at one price. `spent` is part of both amounts."""

    name: str
    title: str
    price: float
    is_placeholder: bool
    quantity: int
    amount: float
    genome_wide_amount: float
    spent: float


@dataclass(frozen=True)
class Choice:
    """One of the designs that are shown side by side. `figures` are as printed, with labels."""

    name: Literal["economical", "recommended", "best"]
    design: Design
    discovery: dict[str, int]
    expected: dict[str, float]
    assurance: float
    cost: float
    meets_target: bool
    figures: tuple[tuple[str, str], ...]


def cost_items(table: DesignTable, design: Design) -> tuple[CostItem, ...]:
    bought = table.quantities(design), table.recruitment.genome_wide(), table.recruitment.spent()
    items = []
    for name, title in PRICE_NAMES.items():
        price, is_placeholder = getattr(table.goal.prices, name), name in table.goal.placeholders
        amounts = (float(price * quantities.get(name, 0)) for quantities in bought)
        items.append(CostItem(name, title, price, is_placeholder, int(bought[0][name]), *amounts))
    return tuple(items)


def describe_cost(study: PlannedStudy, design: Design) -> str:
    table = study.designs
    cost, everyone, spent = map(round, (table.of(design).cost, table.genome_wide_cost, table.spent))
    is_new = any(study.uploaded) and not any(table.profiled)
    said = [
        f"At {describe_prices(table.goal)} {'a new' if is_new else 'the'} study costs {cost:,}."
    ]
    if any(table.profiled):
        said.append(
            f"Of that, {spent:,} is already spent on enrolling and profiling the uploaded "
            f"patients, and {cost - spent:,} is still to spend."
        )
    if cost >= everyone:
        said.append(
            f"Profiling everyone genome-wide costs {everyone:,} in all, so at this size two phases "
            "save nothing."
        )
        said += _when_the_assay_pays(table, design, cost - everyone)
    else:
        said.append(
            f"Profiling everyone genome-wide costs {everyone:,} in all, so two phases save "
            f"{everyone - cost:,} ({1 - cost / everyone:.0%})."
        )
        if is_new and not study.goal.external:
            said.append("Nothing is saved on the uploaded patients, who are profiled already.")
    if table.goal.budget is not None and any(table.profiled):
        said.append("The budget is for the whole study, so what is spent counts against it.")
    return " ".join(said)


def _when_the_assay_pays(table: DesignTable, design: Design, extra: int) -> list[str]:
    prices = table.goal.prices
    each = prices.assay + prices.assay_per_gene * (design.genes + table.goal.reference_genes)
    if each >= prices.profile or not extra:
        return []
    samples = counted(round_up(extra / (prices.profile - each)), "more sample")
    return [
        f"The {extra:,} more buys the panel's assay, which is cheaper than a profile and so pays "
        f"for itself after {samples}, such as those of validation."
    ]


def choices(study: PlannedStudy) -> tuple[Choice, ...]:
    """Those that exist. Two or all three may be the same design."""
    table = study.designs
    named = (
        ("economical", table.economical),
        ("recommended", table.recommended),
        ("best", table.best),
    )
    return tuple(
        Choice(
            name,  # type: ignore[arg-type]
            design,
            study.endpoint.by_name(table.discovery(design)),
            table.expected(design),
            float(table.of(design).assurance),
            float(table.of(design).cost),
            table.meets_target(design),
            tuple((design_figures(study, design) | _against_recommended(table, design)).items()),
        )
        for name, design in named
        if design
    )


def _against_recommended(table: DesignTable, design: Design) -> dict[str, str]:
    if (recommended := table.recommended) is None:
        return {}
    # From the figures as they are printed, so that the table adds up.
    own, theirs = (round(100 * table.expected(each)["accuracy"]) for each in (design, recommended))
    points = f"{counted(abs(own - theirs), 'point')} {'more' if own > theirs else 'less'}"
    gain = f"{'As accurate' if own == theirs else points} for {_extra_cost(table, design)}"
    return {"Against the recommended": "The same design" if design == recommended else gain}


def _extra_cost(table: DesignTable, design: Design) -> str:
    assert table.recommended is not None
    change = round(table.of(design).cost) - round(table.of(table.recommended).cost)
    return f"{abs(change):,} {'more' if change > 0 else 'less'}" if change else "the same cost"


def design_figures(study: PlannedStudy, design: Design) -> dict[str, str]:
    table = study.designs
    row, printed = table.of(design), printed_figures(table, design)
    figures = {
        "Discovery": study.describe_size(table.discovery(design)),
        "Genes on the panel": str(design.genes),
        "Sensitivity": printed["sensitivity"],
        "Specificity": printed["specificity"],
        "Balanced accuracy": printed["accuracy"],
        "Area under the ROC curve": printed["auc"],
        "Assurance": describe_chance(row.assurance),
        "Cost": f"{row.cost:,.0f}",
    }
    if any(table.profiled):
        figures["Still to spend"] = f"{row.cost - table.spent:,.0f}"
    return figures


def describe_choices(study: PlannedStudy) -> str | None:
    """What less money gives up, and what more would buy."""
    table = study.designs
    if (recommended := table.recommended) is None:
        return None

    def gives(design: Design) -> str:
        accuracy = table.expected(design)["accuracy"]
        return f"{study.describe(design)}, gives {accuracy:.0%} for {_extra_cost(table, design)}"

    said = [
        f"The recommended design gives {table.expected(recommended)['accuracy']:.0%} balanced "
        f"accuracy for {table.of(recommended).cost:,.0f}."
    ]
    if table.economical and table.economical != recommended:
        said.append(f"The cheapest that meets the target, {gives(table.economical)}.")
    else:
        said.append("No cheaper design meets the target.")
    within = "" if table.goal.budget is None else f" within the budget of {table.goal.budget:,.0f}"
    if table.best and table.best != recommended:
        said.append(f"The best design{within}, {gives(table.best)}.")
    else:
        said.append(f"No design{within} is more accurate.")
    return " ".join(said)
