"""Everything that the planner gives, as one `Plan`, and nothing that is computed from it.

A `Method` changes what is measured; a `Goal` only how it is read. Field names are also the names in
the saved study.
"""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from pathlib import PurePosixPath
from typing import Any, Literal, TypeVar, dataclass_transform

import numpy as np
import pydantic

from empd_core.cost import Prices
from empd_core.folds import Protocol
from empd_core.forecasting.result import Question
from empd_core.ranking import Statistic
from panelplan.cohort import Cohort, Upload
from panelplan.errors import InputError, refusing
from panelplan.learners import LEARNERS
from panelplan.wording import listed

T = TypeVar("T")

STATISTIC_NAMES = {"moderated": "Moderated t", "t": "t statistic", "wilcoxon": "Wilcoxon"}
CLASSIFIER_NAMES = {name: learner.title for name, learner in LEARNERS.items()}
PRICE_NAMES = {
    "profile": "One genome-wide profile",
    "patient": "Enrolling one patient",
    "assay": "One panel assay, fixed part",
    "assay_per_gene": "One panel assay, per gene",
    "development": "Assay development, fixed part",
    "development_per_gene": "Assay development, per gene",
}
DEFAULT_GENES = 128
CONFIDENCE = 0.8
LARGEST_STUDY = 100_000  # patients per group
LARGEST_SUM = 1e12  # of money, in any currency
MOST_GENES = 10_000_000
MOST_INFORMATIVE = 5_000
LARGEST_EFFECT = 10.0
HIGHEST_CORRELATION = 0.99
MOST_REPEATS = 100_000
SMALLEST_MARGIN = 0.001
SMALLEST_PREVALENCE = 1e-6

Use = Literal["balanced", "rule out", "rule in"]
SharedIds = Literal["same", "new"]  # whether a training patient's ID means that patient

# The statistic and the classifier of a method that names none.
METHOD_OF_PROTOCOL: dict[Protocol, dict[str, str]] = {
    "study": {"statistic": "moderated", "classifier": "linear"},
    "paper": {"statistic": "t", "classifier": "svm"},
}
_BY_PROTOCOL: Any = None


@dataclass_transform(frozen_default=True)
def _validated(cls: type[T]) -> type[T]:
    """A frozen dataclass whose fields are held to their types, and that refuses with InputError."""
    config = pydantic.ConfigDict(arbitrary_types_allowed=True, extra="forbid")
    checked: Any = pydantic.dataclasses.dataclass(cls, frozen=True, config=config)
    validate = checked.__init__

    @wraps(validate)
    def __init__(self: T, *arguments: Any, **keywords: Any) -> None:
        try:
            validate(self, *arguments, **keywords)
        except pydantic.ValidationError as error:
            raise _refusal(checked, error.errors()[0]) from None

    checked.__init__ = __init__
    return checked


def _refusal(cls: Any, fault: Any) -> InputError:
    if isinstance(own := fault.get("ctx", {}).get("error"), InputError):
        return own
    name = fault["loc"][0]
    if isinstance(name, int):
        name = dict(enumerate(cls.__dataclass_fields__)).get(name, "setting")
    reason = fault["msg"].replace("Input", "It", 1)
    return InputError(f"The {name.replace('_', ' ')} cannot be {fault['input']!r}. {reason}.")


def _require_within(what: str, value: float | None, least: float, most: float) -> None:
    if value is not None and not least <= value <= most:
        low, high = (f"{limit:,.2f}".removesuffix(".00") for limit in (least, most))
        given = f"{value:,}" if isinstance(value, int) else f"{value:g}"
        raise InputError(f"Give {what} from {low} to {high}, not {given}.")


def _require_rate(what: str, rate: float | None) -> None:
    if rate is not None and not 0 < rate < 1:
        raise InputError(f"Give the {what} as a share between 0 and 1, such as 0.9, not {rate:g}.")


@_validated
class ReadingAnswers:
    """The keywords of `read_cohort`. None leaves one to the reader, and "" names no column."""

    worksheet: str | None = None
    platform: str | None = None
    orientation: str | None = None
    decimal: str | None = None
    gene_column: str | None = None
    sample_column: str | None = None
    strand: str | None = None
    scale: str | None = None
    label: str | None = None
    patient: str | None = None

    @property
    def given(self) -> dict[str, str]:
        return {option: value for option, value in vars(self).items() if value is not None}


@_validated
class Files:
    """The files of one cohort, and how to read them. They compare by name and content."""

    expression: tuple[Upload, ...] = ()
    sheet: Upload | None = None
    annotation: Upload | None = None
    answers: ReadingAnswers = ReadingAnswers()
    use: tuple[str, ...] = ()  # rows and columns that the reader would set aside
    set_aside: tuple[str, ...] = ()  # rows and columns that it would read

    @property
    def uploads(self) -> tuple[Upload, ...]:
        return tuple(filter(None, (*self.expression, self.sheet, self.annotation)))

    @property
    def name(self) -> str:
        return listed(PurePosixPath(upload.name).name for upload in self.uploads)


@dataclass(frozen=True, eq=False)
class HeldCohort:
    """A cohort whose files are not at hand. It compares by content."""

    cohort: Cohort

    @cached_property
    def _content(self) -> tuple[object, ...]:
        cohort, values = self.cohort, self.cohort.values
        digest = hashlib.sha256(np.ascontiguousarray(values.to_numpy(dtype=float)).data).digest()
        symbols = None if cohort.symbols is None else tuple(cohort.symbols)
        roles = cohort.scale, cohort.label, cohort.patient, cohort.references
        names = hashlib.sha256(repr((values.columns.tolist(), symbols)).encode()).digest()
        return digest, names, cohort.samples.rename_axis(None).to_csv(), roles

    def __eq__(self, other: object) -> bool:
        return isinstance(other, HeldCohort) and self._content == other._content

    def __hash__(self) -> int:
        return hash(self._content)


@_validated
class Pilot(Files):
    """The data to plan from. Without expression files it is the example, or a held cohort."""

    example: Literal["cohort", "pilot"] | None = None
    held: HeldCohort | None = None  # of a study saved from Python, or in format version 1

    @property
    def takes_more_files(self) -> bool:
        """The example and a held cohort come with their sheet and symbols."""
        return bool(self.expression) or not (self.example or self.held)

    @property
    def name(self) -> str:
        if self.takes_more_files:
            return super().name
        if self.held:
            return "the saved study"
        return "the leukaemia example" + ("'s first patients" if self.example == "pilot" else "")


@_validated
class Recipe:
    """How to preprocess. A step left at None gets the default for the data.

    Parameters
    ----------
    normalisation : {"quantile", "loading", "none"}, optional
    transform : {"arcsinh", "log2", "none"}, optional
    batch : str, optional
        A column of the sample sheet to adjust for.
    references : tuple of str
        IDs or symbols of the genes that give the loading.
    biological : bool
        The planner's word that the classes truly differ in level, spread, depth or detection.
    """

    normalisation: str | None = None
    transform: str | None = None
    batch: str | None = None
    references: tuple[str, ...] = ()
    biological: bool = False


@_validated
class DataChoices:
    """Which samples are compared. With no cases and no controls, the classes are guessed."""

    cases: tuple[str, ...] = ()  # labels, merged into one class
    controls: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()  # sample IDs
    recipe: Recipe = Recipe()


@_validated
class GeneRules:
    """Which genes a panel must and may hold.

    Parameters
    ----------
    forced, excluded : tuple of str
        IDs or symbols.
    floor : float
        A tenth of the samples must reach this quantile of all values.
    one_probe_per_gene : bool
    """

    forced: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    floor: float = 0.1
    one_probe_per_gene: bool = True

    def __post_init__(self) -> None:
        if not 0 <= self.floor < 1:
            raise InputError(f"Give the expression floor as a share below 1, not {self.floor:g}.")


@_validated
class Assumptions:
    """What a plan without a pilot takes the genes to be like. Give `effect` or `auc`.

    Parameters
    ----------
    effect : float, optional
        Each informative gene's difference between the classes, in standard deviations.
    auc : float, optional
        That of the best possible test.
    genes, informative : int
        The genes measured, and those among them that differ between the classes.
    correlation : float
        Between the informative genes, within a class.
    """

    effect: float | None = None
    auc: float | None = None
    genes: int = 20_000
    informative: int = 50
    correlation: float = 0.0

    def __post_init__(self) -> None:
        if self.effect is None and self.auc is None:
            raise InputError("Assume an effect, such as effect=0.8, or an AUC, such as auc=0.85.")
        if self.effect is not None and self.auc is not None:
            raise InputError("Assume an effect or an AUC, not both: each follows from the other.")
        _require_within("an effect, in standard deviations,", self.effect, 0.01, LARGEST_EFFECT)
        if self.auc is not None and not 0.5 < self.auc < 1:
            raise InputError(f"Give an AUC above 0.5 and below 1, such as 0.85, not {self.auc:g}.")
        _require_within("a number of genes measured", self.genes, 2, MOST_GENES)
        _require_within("a number of informative genes", self.informative, 1, MOST_INFORMATIVE)
        if self.informative > self.genes:
            raise InputError(
                f"There cannot be {self.informative:,} informative genes among {self.genes:,} "
                "that are measured. Assume fewer informative genes, or more genes."
            )
        _require_within("a correlation", self.correlation, 0, HIGHEST_CORRELATION)


@_validated
class Method:
    """How the designs are measured.

    Parameters
    ----------
    statistic : {"moderated", "t", "wilcoxon"}
        By default "moderated", or "t" under the paper's protocol.
    protocol : {"study", "paper"}
    classifier : {"linear", "svm", "ebc"}
        By default "linear", or "svm" under the paper's protocol.
    phase1_sizes, panel_sizes : tuple of int, optional
        The patients per group and the genes to try. By default, from the size of the data.
    repeats : int, optional
        Draws of the discovery patients. By default, from the size of the data.
    seed : int
    genes : GeneRules
    """

    statistic: Statistic = _BY_PROTOCOL
    protocol: Protocol = "study"
    classifier: str = _BY_PROTOCOL
    phase1_sizes: tuple[int, ...] | None = None
    panel_sizes: tuple[int, ...] | None = None
    repeats: int | None = None
    seed: int = 0
    genes: GeneRules = GeneRules()

    def __post_init__(self) -> None:
        for name, usual in METHOD_OF_PROTOCOL[self.protocol].items():
            vars(self)[name] = getattr(self, name) or usual
        if self.classifier not in LEARNERS:
            choices = " or ".join(LEARNERS)
            raise InputError(f"The classifier must be {choices}, not {self.classifier!r}.")
        _require_within("a number of repeats", self.repeats, 1, MOST_REPEATS)
        if self.seed < 0:
            raise InputError(f"Give a seed of 0 or more, not {self.seed}.")
        _require_within("patients per group", max(self.phase1_sizes or [1]), 0, LARGEST_STUDY)
        _require_within("panel sizes", max(self.panel_sizes or [1]), 0, MOST_GENES)


@_validated
class Goal:
    """What the study must reach, and what it costs.

    Parameters
    ----------
    target : float
        A share of the accuracy with every patient profiled or, if `absolute`, an accuracy.
    absolute : bool
    assurance : float
        The chance with which a design must reach the target.
    study_size : int or "auto", optional
        Patients per group in all. By default, as many as were uploaded. "auto" finds the smallest
        study that meets the target.
    reference_genes : int
    prices : Prices
    budget : float, optional
    margin : float
        The precision of sensitivity and specificity in the validation study.
    quoted : tuple of str
        Prices that are the planner's own although they equal their placeholders.
    cases, controls : int, optional
        The whole study's patients of one class, in place of `study_size`.
    sensitivity, specificity : float, optional
        A clinical target. The threshold is set for one rate, and the other is the least useful.
    use : {"balanced", "rule out", "rule in"}, optional
        What the test is for. By default it rules out if a sensitivity is given, and rules in if
        only a specificity is.
    question : {"diagnosis", "prognosis"}, optional
        The forecast's prior. By default, the cautious one.
    external : bool
        Whether the upload is someone else's data, and so no part of the planned study.
    failed_assays : float
        The share of patients whose sample gives no result.
    """

    target: float = 0.95
    absolute: bool = False
    assurance: float = 0.8
    study_size: int | Literal["auto"] | None = None
    reference_genes: int = 5
    prices: Prices = Prices()
    budget: float | None = None
    margin: float = 0.1
    quoted: tuple[str, ...] = ()
    cases: int | None = None
    controls: int | None = None
    sensitivity: float | None = None
    specificity: float | None = None
    use: Use | None = None
    question: Question | None = None
    external: bool = False
    failed_assays: float = 0.05

    def __post_init__(self) -> None:
        if not 0.5 < self.target <= 1:
            raise InputError(
                f"Give the target as a share above 0.5 and up to 1, not {self.target:g}."
            )
        if not 0 < self.assurance <= 1:
            raise InputError(
                f"Give the assurance as a share above 0 and up to 1, not {self.assurance:g}."
            )
        if not SMALLEST_MARGIN <= self.margin < 0.5:
            raise InputError(
                f"Give the margin as a share below 0.5 and of at least 0.001, not {self.margin:g}."
            )
        _require_within("a number of reference genes", self.reference_genes, 0, MOST_GENES)
        if self.study_size != "auto":
            _require_within("a study size, per group,", self.study_size, 1, LARGEST_STUDY)
        _require_within("a number of cases", self.cases, 1, LARGEST_STUDY)
        _require_within("a number of controls", self.controls, 1, LARGEST_STUDY)
        _require_rate("sensitivity", self.sensitivity)
        _require_rate("specificity", self.specificity)
        if self.purpose == "rule out" and self.sensitivity is None:
            raise InputError("A test that rules out needs a sensitivity, such as 0.9.")
        if self.purpose == "rule in" and self.specificity is None:
            raise InputError("A test that rules in needs a specificity, such as 0.9.")
        _require_within("the failed assays as a share", self.failed_assays, 0, 0.9)
        _require_within("the budget as a sum", self.budget, 0, LARGEST_SUM)
        if self.prices.prevalence < SMALLEST_PREVALENCE:
            raise InputError("Give a prevalence of at least one in a million.")
        for name in PRICE_NAMES:
            _require_within("a price", getattr(self.prices, name), 0, LARGEST_SUM)

    @property
    def purpose(self) -> Use:
        """What the test is for. A balanced test heeds neither rate."""
        if self.use:
            return self.use
        return "rule out" if self.sensitivity else "rule in" if self.specificity else "balanced"

    @property
    def placeholders(self) -> tuple[str, ...]:
        """The prices that the planner has not given, as keys of `PRICE_NAMES`."""
        unchanged = (n for n in PRICE_NAMES if getattr(self.prices, n) == getattr(Prices(), n))
        return tuple(name for name in unchanged if name not in self.quoted)


@_validated
class Design:
    patients: int  # per group in Phase 1
    genes: int  # markers on the panel; reference genes come on top


@_validated
class Validation:
    """Inputs of the validation study's size and of the cross-check. None takes the study's own."""

    sensitivity: float | None = None
    specificity: float | None = None
    fold_change: float | None = None  # of the best gene, in standard deviations
    genes: int | None = None  # measured
    tolerance: float = 0.1  # the accuracy that may be given up
    lowest_sensitivity: float | None = None  # that would be acceptable
    lowest_specificity: float | None = None
    power: float = 0.8

    def __post_init__(self) -> None:
        _require_rate("lowest acceptable sensitivity", self.lowest_sensitivity)
        _require_rate("lowest acceptable specificity", self.lowest_specificity)
        _require_within("the power as a share", self.power, 0.5, 0.99)
        _require_within("the sensitivity as a share", self.sensitivity, 0, 1)
        _require_within("the specificity as a share", self.specificity, 0, 1)
        _require_within("a standardised fold change", self.fold_change, 0.05, 100)
        _require_within("a number of genes", self.genes, 1, MOST_GENES)
        _require_within("the accuracy given up as a share", self.tolerance, 0.01, 0.49)


@_validated
class ClassifierSettings:
    """The empirical Bayes classifier's settings.

    Parameters
    ----------
    n_genes : int or None
        None keeps all.
    statistic : {"d", "moderated", "t", "wilcoxon"}
        With a panel's statistic and `rules`, that panel is chosen again in every fold.
    rules : GeneRules
    grouping : {"mixture", "kmeans", "single"}
    group_on : str, optional
        The class in which abundance is measured. By default, all samples.
    matched_control : str, optional
        The class whose samples are their patients' controls.
    prevalence : float, optional
        Of the case, with two classes.
    equal_priors : bool
    a : float
        The weight of the prior on class means.
    seed : int
    paper : bool
        Group only the selected genes, and take genes as independent, as the paper does.
    """

    n_genes: int | None = DEFAULT_GENES
    statistic: str = "d"
    rules: GeneRules = GeneRules()
    grouping: str = "mixture"
    group_on: str | None = None
    matched_control: str | None = None
    prevalence: float | None = None
    equal_priors: bool = False
    a: float = 2.0
    seed: int = 0
    paper: bool = False


@_validated
class ClassifierChoices:
    """The Classifier page."""

    settings: ClassifierSettings = ClassifierSettings()
    labels: tuple[str, ...] | None = None  # each a class; None for the cases and the controls
    on_panel: bool = False  # whether the genes are the design's, chosen by the study's method
    confidence: float = CONFIDENCE  # under which a call is uncertain
    fitted: bool = False
    new_samples: Files = Files()

    def __post_init__(self) -> None:
        _require_within("the confidence as a share", self.confidence, 0, 1)


@_validated
class Phase2:
    """The panel's measurements, on which the final model is trained."""

    files: Files = Files()
    cases: tuple[str, ...] = ()  # labels; with none, they are those of the pilot
    controls: tuple[str, ...] = ()
    design: Design | None = None  # whose panel was measured, whatever is recommended later
    left_out: tuple[str, ...] = ()


@_validated
class ValidationStudy:
    """The labelled patients on whom a locked model is scored."""

    files: Files = Files()
    cases: tuple[str, ...] = ()  # labels; with none, they are those of the model
    controls: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    lowest_sensitivity: float | None = None  # in place of the model's own
    lowest_specificity: float | None = None
    shared_ids: SharedIds | None = None  # None leaves it to the values

    def __post_init__(self) -> None:
        _require_rate("lowest acceptable sensitivity", self.lowest_sensitivity)
        _require_rate("lowest acceptable specificity", self.lowest_specificity)


@_validated
class ModelChoices:
    """Which locked model is applied, and to what."""

    file: Upload | None = None  # a model.json
    source: Literal["uploaded", "final", "study"] | None = None
    new_samples: Files = Files()
    validation: ValidationStudy = ValidationStudy()


@_validated
class Plan:
    """All that the planner gave. Pages edit it, commands build it, and a saved study holds it."""

    pilot: Pilot = Pilot()
    data: DataChoices = DataChoices()
    method: Method = Method()
    goal: Goal = Goal()
    design: Design | None = None  # picked in place of the recommendation
    scenarios: tuple[Goal, ...] = ()
    validation: Validation = Validation()
    classifier: ClassifierChoices = ClassifierChoices()
    phase2: Phase2 = Phase2()
    model: ModelChoices = ModelChoices()
    assumptions: Assumptions | None = None  # planned from in place of the pilot, which waits
    kept_assumptions: Assumptions | None = None  # those that wait while the pilot is planned from
    beside_paper: bool = False  # whether the paper's t and SVM are measured too, to be drawn

    def edit(self, changes: Mapping[str, Any]) -> "Plan":
        """This plan with other values at dotted paths, such as ``{"goal.prices.assay": 12}``."""
        protocol = changes.get("method.protocol", self.method.protocol)
        if protocol != self.method.protocol and protocol in METHOD_OF_PROTOCOL:
            changes = {**_following(self.method, protocol), **changes}
        with refusing():
            plan = _edited(self, changes)
        typed = [name for name in plan.goal.placeholders if f"goal.prices.{name}" in changes]
        return _edited(plan, {"goal.quoted": (*plan.goal.quoted, *typed)}) if typed else plan


def _following(method: Method, protocol: Protocol) -> dict[str, str]:
    """What came with one protocol goes with it. What the planner chose stays."""
    return {
        f"method.{name}": METHOD_OF_PROTOCOL[protocol][name]
        for name, usual in METHOD_OF_PROTOCOL[method.protocol].items()
        if getattr(method, name) == usual
    }


def _edited(value: Any, changes: Mapping[str, Any]) -> Any:
    fields = {path: new for path, new in changes.items() if "." not in path}
    inner: dict[str, dict[str, Any]] = {}
    for path in changes.keys() - fields.keys():
        name, _, rest = path.partition(".")
        inner.setdefault(name, {})[rest] = changes[path]
    for name, deeper in inner.items():
        fields[name] = _edited(fields.get(name, getattr(value, name)), deeper)
    return replace(value, **fields)


def parse_sizes(text: str, what: str) -> tuple[int, ...] | None:
    """Whole numbers as people type a list of them; None for a blank."""
    words = " ".join(split_names(text)).split()
    for word in words:
        if not word.isdecimal():
            raise InputError(f"Give the {what} as whole numbers such as 5, 10, 20, not '{word}'.")
    return tuple(sorted({int(word) for word in words})) or None


def split_names(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, re.split(r"[,;\t\n]", text))))
