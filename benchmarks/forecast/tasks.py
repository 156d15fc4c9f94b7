"""Finished studies to forecast: real endpoints, and altered ones that enlarge the training pool."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from benchmarks.cohorts import load_cohort
from empd_core import Binary
from empd_core.patients import Patients
from empd_core.ranking import standardise
from panelplan.dataset import prepare

REST = ()
# Cohort, label column, the labels of one class, and those of the other.
ENDPOINTS: tuple[tuple[str, str, tuple[str, ...], tuple[str, ...]], ...] = (
    ("alon", "class", ("tumor",), REST),
    ("bhattacharjee", "class", ("SQ",), ("AD",)),
    ("bhattacharjee", "class", ("AD",), REST),
    ("bladderbatch", "class", ("Cancer",), REST),
    ("cervical_mirna", "class", ("tumor",), REST),
    ("chiaretti", "class", ("T",), REST),
    ("chiaretti", "bcrabl_vs_neg", ("BCR/ABL",), REST),
    ("chiaretti", "relapse", ("TRUE",), REST),
    ("chiaretti", "kinet", ("hyperd.",), REST),
    ("chiaretti", "mdr", ("POS",), REST),
    ("chiaretti", "sex", ("F",), REST),
    ("chiaretti", "BT", ("B1", "B2"), ("B3", "B4")),
    ("golub", "class", ("AML",), REST),
    ("golub", "sex", ("F",), REST),
    ("gordon", "class", ("mesothelioma",), REST),
    ("huang_subset", "class", ("high",), REST),
    ("khan", "class", ("EWS",), REST),
    ("khan", "class", ("RMS",), REST),
    ("pickrell", "class", ("male",), REST),
    ("pomeroy", "class", ("died",), REST),
    ("shipp", "class", ("FL",), REST),
    ("singh", "class", ("Tumor",), REST),
    ("tcga_brca_mirna", "class", ("tumor",), REST),
    ("tcga_brca_paired", "class", ("tumor",), REST),
    ("yeoh", "class", ("Hyperdip50",), REST),
    ("yeoh", "subtype", ("TEL-AML",), REST),
    ("yeoh", "subtype", ("MLL",), REST),
    ("yeoh", "subtype", ("E2A-PBX1",), REST),
)
ALTERATIONS = ("subset", "diluted", "mislabelled", "planted", "ideal", "surrogate", "shuffled")
_ALTERATION_SHARES = (0.21, 0.2, 0.11, 0.15, 0.14, 0.12, 0.07)
_LARGEST_STUDY = 300


@dataclass(frozen=True)
class Task:
    name: str
    study: str  # what is left out together
    kind: str  # "real" or one of ALTERATIONS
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


@cache
def real_task(index: int) -> Task:
    name, label, cases, controls = ENDPOINTS[index]
    cohort = load_cohort(name, label)
    controls = controls or tuple(sorted(set(cohort.labels) - {"", *cases}))
    data = prepare(cohort, classes={"control": controls, "case": cases})
    groups = np.arange(len(data.y)) if data.groups is None else data.groups
    title = f"{name} {'+'.join(cases) if label in ('class', 'subtype') else label}"
    return Task(title, name.split("_")[0], "real", data.X, data.y, groups)


def altered_task(index: int, variant: int) -> Task:
    """A real task with another signal, fewer genes or fewer patients, on its own covariance."""
    rng = np.random.default_rng([index, variant])
    task = real_task(index)
    kind = str(rng.choice(ALTERATIONS, p=_ALTERATION_SHARES))
    n_genes = task.X.shape[1]
    if kind == "subset" or rng.random() < 0.4:
        n_drawn = int(_log_uniform(rng, 30, n_genes))
        task = replace(task, X=task.X[:, rng.choice(n_genes, n_drawn, replace=False)])
    task = replace(_alter(task, kind, rng), name=f"{task.name} {kind} {variant}", kind=kind)
    if rng.random() < 0.1:  # some labs hand over every gene at one variance
        task = replace(task, X=standardise(task.X).astype(float))
    size = min(task.size, _LARGEST_STUDY)
    if size > 30 and rng.random() < 0.3:
        size = int(_log_uniform(rng, 20, size))
    return task.sample((size, size) if size > 60 or rng.random() < 0.5 else (2 * size,) * 2, rng)


def variants_of(index: int) -> range:
    """More of the large cohorts, since only they show what happens far beyond a pilot."""
    siblings = sum(endpoint[0] == ENDPOINTS[index][0] for endpoint in ENDPOINTS)
    return range(round(2.4 * min(len(real_task(index).y), 300) ** 0.5 / siblings**0.7))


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
