"""The options of `panelplan plan` that set the goal and the method."""

from dataclasses import dataclass
from typing import Annotated, Any

from panelplan.cli.inputs import only_given
from panelplan.cli.terminal import option, switch
from panelplan.errors import InputError


@dataclass(frozen=True)
class GoalOptions:
    study_size: Annotated[
        int | None, option("Patients per group in the whole planned study.", "N")
    ] = None
    target: Annotated[float | None, option("Relative accuracy. [default: 0.95]", "SHARE")] = None
    absolute: Annotated[
        bool | None, switch("--absolute/--relative", "The kind of target. [default: relative]")
    ] = None
    assurance: Annotated[
        float | None, option("Chance of reaching the target. [default: 0.8]", "SHARE")
    ] = None
    price: Annotated[
        list[str] | None,
        option(
            "Replaces a placeholder: profile, assay, assay-per-gene, development, "
            "development-per-gene, patient, prevalence or gene-limit. May be repeated.",
            "NAME=VALUE",
        ),
    ] = None
    budget: Annotated[float | None, option("Recommend only within this sum.", "SUM")] = None
    margin: Annotated[
        float | None, option("Precision of the validation study. [default: 0.1]", "SHARE")
    ] = None
    reference_genes: Annotated[int | None, option("How many. [default: 5]", "N")] = None

    def changes(self) -> dict[str, Any]:
        """As `Plan.edit` takes them."""
        given = only_given(vars(self))
        prices = dict(map(_price, given.pop("price", ())))
        return {f"goal.{name}": value for name, value in (given | prices).items()}


def _price(entry: str) -> tuple[str, float]:
    """From an entry such as "assay-per-gene=2"."""
    from empd_core.cost import Prices

    placeholders = vars(Prices())
    name, _, value = entry.partition("=")
    name = name.strip().replace("-", "_")
    try:
        return f"prices.{name}", type(placeholders[name])(value)
    except (KeyError, ValueError):
        names = ", ".join(placeholders).replace("_", "-")
        raise InputError(
            f"Cannot read the price '{entry}'. Write NAME=NUMBER, with one of: {names}."
        ) from None


@dataclass(frozen=True)
class MethodOptions:
    force: Annotated[str | None, option("Genes that the panel must hold.", "A,B")] = None
    exclude: Annotated[str | None, option("Genes that it must not hold.", "A,B")] = None
    floor: Annotated[float | None, option("Expression floor. [default: 0.1]", "QUANTILE")] = None
    all_probes: Annotated[
        bool | None, switch("--all-probes/--one-probe", "Probes of a gene. [default: one]")
    ] = None
    statistic: Annotated[str | None, option("t (default), wilcoxon or nonredundant.", "NAME")] = (
        None
    )
    classifier: Annotated[str | None, option("svm (default) or ebc.", "NAME")] = None
    protocol: Annotated[str | None, option("study (default) or paper.", "NAME")] = None
    phase1_sizes: Annotated[str | None, option("Patients per group to try.", "5,10,20")] = None
    panel_sizes: Annotated[str | None, option("Panel sizes to try.", "10,30,100")] = None
    repeats: Annotated[int | None, option("Phase-1 draws.", "N")] = None
    seed: Annotated[int | None, option("Seed of the random draws. [default: 0]", "N", min=0)] = None

    def changes(self) -> dict[str, Any]:
        """As `Plan.edit` takes them."""
        from panelplan.settings import parse_sizes, split_names

        given = only_given(vars(self))
        for name, what in (("phase1_sizes", "Phase-1 sizes"), ("panel_sizes", "panel sizes")):
            if name in given:
                given[name] = parse_sizes(given[name], what)
        for name, rule in (("force", "forced"), ("exclude", "excluded")):
            if name in given:
                given[f"genes.{rule}"] = split_names(given.pop(name))
        if "floor" in given:
            given["genes.floor"] = given.pop("floor")
        if "all_probes" in given:
            given["genes.one_probe_per_gene"] = not given.pop("all_probes")
        return {f"method.{name}": value for name, value in given.items()}
