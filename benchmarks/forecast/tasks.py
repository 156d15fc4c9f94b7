"""Finished studies to forecast: real endpoints, and altered ones that enlarge the training pool."""

import tempfile
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Memory

from benchmarks.cohorts import load_cohort
from benchmarks.forecast.shrinkage import simulate_shrunken
from empd_core import Binary
from empd_core.forecasting.result import Question
from empd_core.patients import Patients
from empd_core.ranking import standardise
from panelplan.dataset import prepare

stored = Memory(Path(tempfile.gettempdir()) / "panelplan-backtest", verbose=0).cache


class Outcome(NamedTuple):
    cohort: str
    label: str
    cases: tuple[str, ...]
    controls: tuple[str, ...] = ()  # by default every other label
    by: tuple[str, float] | None = None  # the column of times, and the horizon for the event


# What a sample is: its tissue, subtype, receptor or mutation.
_DIAGNOSES = (
    Outcome("alon", "class", ("tumor",)),
    Outcome("beer", "kras", ("+",)),
    Outcome("bhattacharjee", "class", ("SQ",), ("AD",)),
    Outcome("bhattacharjee", "class", ("AD",)),
    Outcome("bladderbatch", "class", ("Cancer",)),
    Outcome("blaveri", "class", ("invasive",)),
    Outcome("cervical_mirna", "class", ("tumor",)),
    Outcome("chiaretti", "class", ("T",)),
    Outcome("chiaretti", "bcrabl_vs_neg", ("BCR/ABL",)),
    Outcome("chiaretti", "kinet", ("hyperd.",)),
    Outcome("chiaretti", "sex", ("F",)),
    Outcome("chiaretti", "BT", ("B1", "B2"), ("B3", "B4")),
    Outcome("christensen", "class", ("blood",)),
    Outcome("golub", "class", ("AML",)),
    Outcome("golub", "sex", ("F",)),
    Outcome("gordon", "class", ("mesothelioma",)),
    Outcome("karlan", "class", ("tumor", "metastatic")),
    Outcome("karlan", "histology", ("ser",)),
    Outcome("khan", "class", ("EWS",)),
    Outcome("khan", "class", ("RMS",)),
    Outcome("laiho", "class", ("proximal",)),
    Outcome("nci60_p53", "class", ("MUT",)),
    Outcome("pickrell", "class", ("male",)),
    Outcome("shipp", "class", ("FL",)),
    Outcome("singh", "class", ("Tumor",)),
    Outcome("sorlie", "er_status", ("1",), ("0",)),
    Outcome("su", "class", ("tissue1", "tissue2")),
    Outcome("tcga_brca_mirna", "class", ("tumor",)),
    Outcome("tcga_brca_paired", "class", ("tumor",)),
    Outcome("yeoh", "class", ("Hyperdip50",)),
    Outcome("yeoh", "subtype", ("TEL-AML",)),
    Outcome("yeoh", "subtype", ("MLL",)),
    Outcome("yeoh", "subtype", ("E2A-PBX1",)),
)
# How the disease will run or respond, and its stage and grade.
_PROGNOSES = (
    Outcome("beer", "died", ("1",), by=("months", 36)),
    Outcome("beer", "stage", ("3",)),
    Outcome("beer", "differentiation", ("Poor",)),
    Outcome("blaveri", "vital_status", ("deceased",), by=("days", 548)),
    Outcome("blaveri", "recurrence", ("recurrence",)),
    Outcome("bullinger", "died", ("1",), by=("days", 365)),
    Outcome("chiaretti", "relapse", ("TRUE",)),
    Outcome("chiaretti", "mdr", ("POS",)),
    Outcome("huang_subset", "class", ("high",)),
    Outcome("karlan", "vital_status", ("deceased",), by=("days", 1461)),
    Outcome("karlan", "stage", ("3", "4")),
    Outcome("karlan", "grade", ("3",)),
    Outcome("lips", "class", ("late",)),
    Outcome("mantle", "died", ("1",), by=("years", 2)),
    Outcome("pomeroy", "class", ("died",)),
    Outcome("rosenwald", "died", ("1",), by=("years", 3)),
    Outcome("sorlie", "died", ("1",), by=("months", 30)),
    Outcome("sorlie", "grade", ("3",), ("1", "2")),
    Outcome("sorlie", "node_status", ("1", "2"), ("0",)),
    Outcome("sveen", "status", ("deceased_or_recurrence",), by=("days", 1826)),
    Outcome("sveen", "stage", ("3",)),
    Outcome(
        "tcga_ov_mirna", "vital_status", ("deceased",), by=("days_to_death_or_last_contact", 1096)
    ),
    Outcome("tcga_ov_mirna", "stage", ("3", "4")),
    Outcome("tcga_ov_mirna", "grade", ("3", "4")),
    Outcome("tcga_ov_mirna", "debulking", ("suboptimal",)),
)
ENDPOINTS = _DIAGNOSES + _PROGNOSES
# One question, asked of other patients on another platform.
SAME_QUESTIONS = (
    ("chiaretti kinet", "yeoh Hyperdip50"),
    ("chiaretti sex", "golub sex", "pickrell male"),
    ("huang_subset high", "sorlie node_status"),
    ("karlan vital_status", "tcga_ov_mirna vital_status"),
    ("karlan stage", "tcga_ov_mirna stage"),
    ("karlan grade", "tcga_ov_mirna grade"),
    ("lips late", "sveen stage"),
    ("mantle died", "rosenwald died"),
    ("tcga_brca_mirna tumor", "tcga_brca_paired tumor"),
)
# A hard task stays hard whatever is taken from it, so only diagnoses are weakened.
_WEAKENINGS = ("subset", "diluted", "mislabelled", "diluted", "mislabelled")
_NEW_SIGNALS = ("planted", "ideal", "surrogate", "planted", "ideal", "surrogate", "shuffled")
# Variants. Any other is an altered task.
_REAL, _ENLARGED, _SIMULATED, _NOISE = 0, -1, (100, 101), 102
_LARGEST_ALTERED = 130
_ENLARGED_SIZE, _ENLARGED_GENES = 400, 2000


@dataclass(frozen=True)
class Task:
    name: str
    study: str  # what is left out together
    kind: str  # "real", or how it was altered
    question: Question
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray

    @property
    def patients(self) -> Patients:
        return Patients(self.y, self.groups)

    def shuffled_labels(self, rng: np.random.Generator) -> np.ndarray:
        return Binary(self.y).permutations(self.patients, rng, 1)[0]

    @property
    def size(self) -> int:
        return int(self.patients.per_class.min())

    def sample(self, sizes: tuple[int, int], rng: np.random.Generator) -> "Task":
        """The first patients of each class to enrol. One in both classes brings both samples."""
        order = rng.permutation(self.groups.max() + 1)
        is_drawn = self.patients.in_class[order]
        is_drawn &= is_drawn.cumsum(axis=0) <= sizes
        rows = is_drawn[np.argsort(order)[self.groups], self.y]
        groups = np.unique(self.groups[rows], return_inverse=True)[1]
        return replace(self, X=self.X[rows], y=self.y[rows], groups=groups)


def real_tasks() -> list[Task]:
    return [real_task(index) for index in range(len(ENDPOINTS))]


@cache
def real_task(index: int) -> Task:
    outcome = ENDPOINTS[index]
    name, label, cases = outcome[:3]
    title = f"{name} {'+'.join(cases) if label in ('class', 'subtype') else label}"
    study = "tcga_brca" if name.startswith("tcga_brca") else name  # the two share patients
    question: Question = "diagnosis" if outcome in _DIAGNOSES else "prognosis"
    return Task(title, study, "real", question, *_prepared(*outcome))


_cohort = cache(load_cohort)


@stored
def _prepared(
    name: str,
    label: str,
    cases: tuple[str, ...],
    controls: tuple[str, ...],
    by: tuple[str, float] | None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Values, classes and patients, preprocessed by default."""
    cohort = _cohort(name, None)
    labels = cohort.samples[label]
    is_case = labels.isin(cases)
    is_control = labels.isin(controls) if controls else ~is_case & (labels != "")
    if by:  # a patient who was censored before the horizon is in neither class
        time = pd.to_numeric(cohort.samples[by[0]], errors="coerce")
        is_case, is_control = is_case & (time <= by[1]), time > by[1]
    classes = np.select([is_case, is_control], ["case", "control"], "")
    samples = cohort.samples.assign(outcome=classes)
    patient = "patient" if "patient" in samples else ""
    cohort = replace(cohort, samples=samples, label="outcome", patient=patient)
    data = prepare(cohort, classes={"control": ["control"], "case": ["case"]})
    return data.X, data.y, np.arange(len(data.y)) if data.groups is None else data.groups


@lru_cache(1)
def task_of(index: int, variant: int) -> Task:
    match kind_of(index, variant):
        case "real":
            return real_task(index)
        case "enlarged":
            return _enlarged_task(index)
        case "noise":
            return _noise_task(index)
        case "simulated":
            return _simulated_task(index, variant)
    return _altered_task(index, variant)


def variants_of(index: int) -> list[int]:
    """More of the large cohorts, since only they show what happens far beyond a pilot."""
    siblings = sum(outcome.cohort == ENDPOINTS[index].cohort for outcome in ENDPOINTS)
    samples = len(real_task(index).y)
    count = round(min(samples, 300) ** 0.5 / siblings**0.7)
    return [_REAL, *range(1, 1 + count), *_SIMULATED, _NOISE, *[_ENLARGED] * (samples >= 80)]


def kind_of(index: int, variant: int) -> str:
    kinds = {_REAL: "real", _ENLARGED: "enlarged", _NOISE: "noise"} | dict.fromkeys(
        _SIMULATED, "simulated"
    )
    return kinds.get(variant) or _draw_kind(
        real_task(index), np.random.default_rng([index, variant])
    )


def _draw_kind(task: Task, rng: np.random.Generator) -> str:
    is_weakened = task.question == "diagnosis" and rng.random() < 0.7
    return str(rng.choice(_WEAKENINGS if is_weakened else _NEW_SIGNALS))


def _altered_task(index: int, variant: int) -> Task:
    """A real task with another signal or fewer genes, on its own covariance."""
    rng = np.random.default_rng([index, variant])
    task = real_task(index)
    kind = _draw_kind(task, rng)
    n_genes = task.X.shape[1]
    if kind == "subset" or rng.random() < 0.4:
        n_drawn = int(_log_uniform(rng, 30, n_genes))
        task = replace(task, X=task.X[:, rng.choice(n_genes, n_drawn, replace=False)])
    task = replace(_alter(task, kind, rng), name=f"{task.name} {kind} {variant}", kind=kind)
    if rng.random() < 0.1:  # some labs hand over every gene at one variance
        task = replace(task, X=standardise(task.X).astype(float))
    size = min(task.size, _LARGEST_ALTERED)
    return task.sample((size, size) if size > 60 or rng.random() < 0.5 else (3 * size,) * 2, rng)


def _enlarged_task(index: int) -> Task:
    """A simulated study beyond any real one, with the task's own effects or planted ones."""
    rng = np.random.default_rng([index, 0])
    task = real_task(index)
    genes = rng.permutation(task.X.shape[1])[:_ENLARGED_GENES]
    X, y = simulate_shrunken(task.X[:, genes], task.y, (_ENLARGED_SIZE,) * 2, rng)
    task = Task(
        f"{task.name} enlarged", task.study, "enlarged", task.question, X, y, np.arange(len(y))
    )
    if task.question == "diagnosis":
        return _alter(task, str(rng.choice(["diluted", "mislabelled", "planted"])), rng)
    return _alter(task, str(rng.choice(["subset", "planted"])), rng)


def _simulated_task(index: int, variant: int) -> Task:
    """The textbook's cohort: normal genes that share a few factors, and markers among them."""
    rng = np.random.default_rng([index, variant])
    y = np.repeat([0, 1], rng.integers(40, 90))
    n_genes, n_factors = int(_log_uniform(rng, 100, 5000)), rng.integers(7)
    loadings = rng.normal(0, rng.uniform(0.1, 0.5), (n_factors, n_genes))
    X = rng.normal(size=(len(y), n_genes)) + rng.normal(size=(len(y), n_factors)) @ loadings
    count = int(_log_uniform(rng, 3, min(n_genes / 5, 100)))
    effects = rng.uniform(0.5, 2.2) * (10 / count) ** 0.15 * rng.choice([-1, 1], count)
    X[y == 1, :count] += effects * rng.normal(1, rng.choice([0, 0.3]), count)
    return replace(real_task(index), kind="simulated", X=X, y=y, groups=np.arange(len(y)))


def _noise_task(index: int) -> Task:
    """Genes that are all but independent, and mean nothing."""
    rng = np.random.default_rng([index, _NOISE])
    y = np.repeat([0, 1], rng.integers(30, 70))
    X = rng.normal(size=(len(y), int(_log_uniform(rng, 300, 10_000))))
    X += rng.normal(size=(len(y), 1)) * rng.normal(0, rng.choice([0, 0, 0.3]), X.shape[1])
    return replace(real_task(index), kind="noise", X=X, y=y, groups=np.arange(len(y)))


def _alter(task: Task, kind: str, rng: np.random.Generator) -> Task:
    X, y = task.X, task.y
    residuals = X - np.stack([X[y == label].mean(axis=0) for label in (0, 1)])[y]
    halves = rng.permutation(len(y)) % 2
    match kind:
        case "subset":
            return task
        case "shuffled":
            return replace(task, y=task.shuffled_labels(rng))
        case "diluted":
            noise = rng.normal(size=(len(y), len(y))) @ residuals / np.sqrt(len(y))
            return replace(task, X=X + _log_uniform(rng, 0.5, 2.5) * noise)
        case "mislabelled":
            count = round(rng.uniform(0.04, 0.25) * task.size)
            swapped = [rng.permutation(np.flatnonzero(y == label))[:count] for label in (0, 1)]
            y = y ^ np.isin(np.arange(len(y)), swapped)
        case "planted":
            X, y = _plant(residuals, halves, rng), halves
        case "ideal":
            X, y = _plant(rng.normal(size=X.shape), halves, rng, alike=rng.random() < 0.5), halves
        case "surrogate":
            # One variable gene stands in for an endpoint, and is then taken out.
            gene = rng.choice(np.argsort(-X.var(axis=0))[: X.shape[1] // 5])
            level = X[:, gene] + rng.normal(0, rng.uniform(0.1, 1) * X[:, gene].std(), len(y))
            X, y = np.delete(X, gene, axis=1), (level > np.median(level)).astype(int)
    return replace(task, X=X, y=y, groups=np.arange(len(y)))


def _plant(
    X: np.ndarray, y: np.ndarray, rng: np.random.Generator, alike: bool = False
) -> np.ndarray:
    """A few strong markers or many weak ones, which some patients show more than others."""
    count = int(_log_uniform(rng, 2, X.shape[1] / 8))
    effects = np.zeros(X.shape[1])
    typical = _log_uniform(rng, 0.6, 2.4) / count**0.2
    effects[rng.choice(X.shape[1], count, replace=False)] = rng.normal(0, typical, count)
    if alike:  # the textbook's markers: of one size, and the same in every case
        return X + np.outer(y, typical * np.sign(effects) * X.std(axis=0))
    dose = y + rng.normal(0, max(rng.uniform(-0.2, 0.5), 0), len(y))
    return X + np.outer(dose, effects * X.std(axis=0))


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
