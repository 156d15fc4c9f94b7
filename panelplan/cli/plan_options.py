"""The options of `panelplan plan` that set the goal, the validation study and the method."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from panelplan.cli.inputs import only_given
from panelplan.cli.terminal import option, switch
from panelplan.errors import InputError

if TYPE_CHECKING:
    from panelplan.settings import Goal

_PURPOSES = ("rule out", "rule in", "balanced")
_SHARES = ("sensitivity", "specificity", "target", "assurance", "failed_assays", "margin")


def _share_option(help: str) -> Any:
    """Taken as text, so that 90% is read, and anything unreadable gets a message of ours."""
    return option(help, "SHARE")


@dataclass(frozen=True)
class GoalOptions:
    sensitivity: Annotated[
        str | None, _share_option("To rule out: the threshold is set for it, as 0.9 or 90%.")
    ] = None
    specificity: Annotated[
        str | None, _share_option("The least useful one or, alone, the one held to rule in.")
    ] = None
    purpose: Annotated[
        str | None, option("rule-out, rule-in or balanced. [default: from those two]", "USE")
    ] = None
    target: Annotated[str | None, _share_option("Relative accuracy. [default: 0.95]")] = None
    absolute: Annotated[
        bool | None, switch("--absolute/--relative", "The kind of target. [default: relative]")
    ] = None
    assurance: Annotated[
        str | None, _share_option("Chance of reaching the target. [default: 0.8]")
    ] = None
    study_size: Annotated[
        str | None, option("Patients per group in the whole study; auto finds it.", "N|auto")
    ] = None
    cases: Annotated[str | None, option("Cases in the whole study.", "N")] = None
    controls: Annotated[str | None, option("Controls in the whole study.", "N")] = None
    question: Annotated[
        str | None, option("diagnosis or prognosis. [default: the cautious one]", "KIND")
    ] = None
    external: Annotated[
        bool | None, switch("--external/--own-data", "The data are no part of the planned study.")
    ] = None
    prevalence: Annotated[
        str | None, _share_option("Cases among those enrolled and tested. [default: 0.5]")
    ] = None
    failed_assays: Annotated[
        str | None, _share_option("Samples that give no result. [default: 0.05]")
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
        str | None, _share_option("Precision of the validation study. [default: 0.1]")
    ] = None
    reference_genes: Annotated[int | None, option("How many. [default: 5]", "N")] = None

    def changes(self, saved: "Goal") -> dict[str, Any]:
        """As `Plan.edit` takes them, such that they win over the `saved` goal."""
        given = only_given(vars(self))
        given |= {name: parse_share(name, given[name]) for name in _SHARES if name in given}
        given |= dict(map(_price, given.pop("price", ())))
        if "prevalence" in given:
            given["prices.prevalence"] = parse_share("prevalence", given.pop("prevalence"))
        if self.question is not None:
            given["question"] = _one_of("question", self.question, ("diagnosis", "prognosis"))
        if "purpose" in given:
            given["use"] = _one_of("purpose", given.pop("purpose"), _PURPOSES)
        elif (self.sensitivity or self.specificity) and saved.use == "balanced":
            given["use"] = None
        return {f"goal.{name}": value for name, value in (given | self._sizes()).items()}

    def check(self, goal: "Goal") -> None:
        """Refuse an option that the goal would pass over."""
        has_both = goal.purpose != "balanced" and goal.sensitivity and goal.specificity
        if has_both and (self.target or self.absolute is not None):
            raise InputError(
                "A sensitivity and a specificity together are the target, so a target of accuracy "
                "would not be used. Drop --target, --absolute and --relative, or add --purpose "
                "balanced."
            )

    def _sizes(self) -> dict[str, Any]:
        sizes: dict[str, Any] = {}
        if self.study_size is not None:
            size = self.study_size.strip().lower()
            size_or_auto = size if size == "auto" else _count("study_size", size, ", or auto")
            sizes = {"study_size": size_or_auto, "cases": None, "controls": None}
        for name, text in only_given({"cases": self.cases, "controls": self.controls}).items():
            sizes[name] = _count(name, text, ". To name the two classes, use --classes")
        return sizes


@dataclass(frozen=True)
class ValidationOptions:
    lowest_sensitivity: Annotated[
        str | None, _share_option("The validation study must show more than this.")
    ] = None
    lowest_specificity: Annotated[str | None, _share_option("Likewise.")] = None
    power: Annotated[str | None, _share_option("Of the validation study. [default: 0.8]")] = None

    def changes(self) -> dict[str, float]:
        given = only_given(vars(self))
        return {f"validation.{name}": parse_share(name, text) for name, text in given.items()}


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def parse_share(name: str, text: str) -> float:
    """From 0.9 or 90%. A bare 90 is left for the settings to refuse, as 1 could mean either."""
    number = text.strip().removesuffix("%")
    try:
        return round(float(number) / 100, 10) if "%" in text else float(number)
    except ValueError:
        raise InputError(
            f"Give {_flag(name)} as a share such as 0.9, or as 90%, not '{text}'."
        ) from None


def _count(name: str, text: str, otherwise: str) -> int:
    if not text.strip().isdecimal():
        raise InputError(
            f"Cannot read {_flag(name)} '{text}'. Give a whole number of patients{otherwise}."
        )
    return int(text)


def _one_of(name: str, text: str, choices: tuple[str, ...]) -> str:
    choice = text.strip().lower().replace("-", " ").replace("_", " ")
    if choice not in choices:
        names = ", ".join(each.replace(" ", "-") for each in choices)
        raise InputError(f"Set {_flag(name)} to one of: {names}. It cannot be '{text}'.")
    return choice


def _price(entry: str) -> tuple[str, float]:
    """From an entry such as "assay-per-gene=2"."""
    from empd_core.cost import Prices

    placeholders = vars(Prices())
    name, _, value = entry.partition("=")
    name = name.strip().replace("-", "_")
    if name == "prevalence":
        return "prices.prevalence", parse_share(name, value)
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
    statistic: Annotated[str | None, option("moderated (default), t or wilcoxon.", "NAME")] = None
    classifier: Annotated[str | None, option("linear (default), svm or ebc.", "NAME")] = None
    protocol: Annotated[
        str | None, option("study (default), or paper with its t and svm.", "NAME")
    ] = None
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
