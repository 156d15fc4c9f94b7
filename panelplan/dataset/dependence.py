"""Which samples are not independent: those of one patient or one batch, and near-duplicates."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from panelplan.cohort import Cohort, known_patients
from panelplan.dataset.classes import column_of
from panelplan.dataset.confounding import STRONG, association, batch_columns
from panelplan.preprocessing import Recipe
from panelplan.wording import counted, listed

FROM_NAMES = "the start of the sample's name"
FROM_LIKENESS = "the likeness of their values"

_BEYOND_CHANCE = 4.0  # standard errors, which allows for a sheet of hundreds of columns
_NEAREST = 0.8  # of the repeated samples have one of their group as nearest neighbour
_MANY_GROUPS = 6  # fewer are more often subtypes than patients
_MOST_SAMPLES_EACH = 12
_TIGHT = (3, 4, 5, 7)  # standard deviations above the usual likeness of two classmates
_MOST_REPEAT = 0.7  # of the samples
_SHUFFLES = 100

NEAR = 0.5  # of the distance to an ordinary neighbour
MOST_REPLICATES = 5
MOST_GENES = 5000
FEWEST_GENES_TO_COMPARE = 10


@dataclass(frozen=True, eq=False)
class Dependence:
    groups: np.ndarray | None
    patient_column: str | None
    batches: np.ndarray | None
    batch_column: str | None
    notes: tuple[str, ...]
    cautions: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Clusters:
    name: str
    codes: np.ndarray  # by sample; one that is in no group has its own
    excess: float  # likeness within the groups, in standard errors above chance
    are_units: bool  # many, small and distinct, as patients are and subtypes are not
    within_a_class: bool

    @property
    def are_alike(self) -> bool:
        return self.excess >= _BEYOND_CHANCE


def find_dependence(cohort: Cohort, X: np.ndarray, y: np.ndarray, recipe: Recipe) -> Dependence:
    """What the planner named stands. The data decides the rest, whatever a column is called."""
    sheet, likeness = cohort.samples, Likeness(X, y)
    columns = {name: sheet[name] for name in sorted(sheet) if name != cohort.label}
    columns.setdefault(FROM_NAMES, name_stems(sheet.index))
    found = [each for name, cells in columns.items() if (each := likeness.of(name, cells))]
    named_batches = {*batch_columns(cohort), recipe.batch}
    units = [c for c in found if c.are_alike and c.are_units and c.name not in named_batches]
    if cohort.patient is not None:  # the planner's own word on who repeats
        units = [each for each in units if each.name not in (cohort.patient, FROM_NAMES)]

    batch = recipe.batch or _batch_that_shows(cohort, y, recipe, found, units)
    patients, source, notes = None, cohort.patient or None, []
    if cohort.patient:
        patients = group_codes(known_patients(column_of(cohort, cohort.patient, "patient")))
    # A column in which no patient repeats may only number the samples.
    if cohort.patient != "" and (patients is None or patients.max() + 1 == len(y)):
        # Of nested columns the coarsest is safe, and it has the fewest groups.
        within = [each for each in units if each.within_a_class]
        unnamed = None if within or batch else likeness.unnamed_repeats()
        if repeats := min(within, key=lambda each: each.codes.max(), default=unnamed):
            patients, source = repeats.codes, repeats.name
    if patients is not None and (repeating := np.count_nonzero(np.bincount(patients) > 1)):
        notes.append(_patient_note(str(source), int(repeating), source != cohort.patient))
    grouping = group_samples(X, y, sheet.index, patients)

    if batch is not None:
        notes.append(
            f"Samples with the same value in {_called(batch)} are a batch. A small batch is held "
            "out whole, and the classes are compared within batches."
        )
    return Dependence(
        groups=grouping.groups,
        patient_column=source if source in sheet else None,
        batches=None if batch is None else group_codes(known_patients(columns[batch])),
        batch_column=batch,
        notes=(*notes, *grouping.notes),
        cautions=grouping.cautions,
    )


def _batch_that_shows(
    cohort: Cohort, y: np.ndarray, recipe: Recipe, found: list[Clusters], units: list[Clusters]
) -> str | None:
    """The batch that goes with the class or, failing that, whose samples are most alike."""
    named = batch_columns(cohort)
    overlaps = {name: association(cohort.samples[name], y) for name in named}
    confounded = [name for name in named if overlaps[name] >= STRONG]
    if confounded and not recipe.biological:
        return max(confounded, key=overlaps.__getitem__)
    alike = [
        each
        for each in found
        if each.name not in confounded
        and (each.are_alike if each.name in named else each in units and not each.within_a_class)
    ]
    return max(alike, key=lambda each: each.excess).name if alike else None


def _patient_note(source: str, repeating: int, is_inferred: bool) -> str:
    note = (
        f"By {_called(source)}, {counted(repeating, 'patient')} gave more than one sample. "
        "A patient's samples are always held out together."
    )
    if source == FROM_LIKENESS:
        note = f"Near-duplicate samples form {counted(repeating, 'set')}, each held out together."
    inferred = (
        " These samples were taken to share a patient because they are far more alike than chance "
        "allows. If they do not, set the patient column to none."
    )
    return note + inferred * is_inferred


def _called(source: str) -> str:
    return source if source == FROM_NAMES else f"the column {source!r}"


class Likeness:
    """How alike two samples are, apart from their classes."""

    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        self._y = y
        Z = most_variable(X)
        self._is_known = Z.shape[1] >= FEWEST_GENES_TO_COMPARE
        for label in np.unique(y):
            Z[y == label] -= Z[y == label].mean(axis=0)
        Z /= np.maximum(Z.std(axis=0), 1e-12)
        # A root of the products keeps a few strong patterns from hiding what marks one person.
        is_wide = Z.shape[1] >= len(Z)
        variances, axes = np.linalg.eigh(Z @ Z.T if is_wide else Z.T @ Z)
        sizes = np.sqrt(np.maximum(variances, 1e-9))
        axes = axes if is_wide else Z @ axes / sizes
        products = axes * sizes @ axes.T
        lengths = np.sqrt(np.maximum(np.diag(products), 1e-12))
        self._matrix = products / np.outer(lengths, lengths)
        np.fill_diagonal(self._matrix, -1)
        self._nearest = self._matrix.argmax(axis=1)

    def of(self, name: str, column: pd.Series) -> Clusters | None:
        """None for a column that puts no two samples together, or all."""
        cells, y = known_patients(column), self._y
        codes = group_codes(cells)
        sizes = np.bincount(codes)
        repeated = sizes[codes] > 1
        if not (self._is_known and repeated.any() and len(sizes) > 1):
            return None
        first, second = np.nonzero(np.triu(codes[:, None] == codes, 1))
        n_known, n_groups = (cells != "").sum(), cells[cells != ""].nunique()
        is_small = sizes[sizes > 1].mean() <= _MOST_SAMPLES_EACH
        nearest = np.mean((codes[self._nearest] == codes)[repeated]) >= _NEAREST
        is_even = repeated.mean() >= 0.5 and sizes.max() <= max(4, 2 * n_known / n_groups)
        if n_groups >= _MANY_GROUPS:
            are_units = sum((nearest, is_even, is_small)) >= 2
        else:
            are_units = nearest and n_groups >= 4 and cells[repeated].str.contains(r"\d").all()
        excess = self._excess(first, second)
        return Clusters(name, codes, excess, bool(are_units), np.mean(y[first] == y[second]) >= 0.9)

    def _excess(self, first: np.ndarray, second: np.ndarray) -> float:
        """Against the same pairs, with the samples shuffled within their classes."""
        rng, n = np.random.default_rng(0), len(self._y)
        if len(first) > 20 * n:
            first, second = rng.choice(np.c_[first, second], 20 * n).T
        orders = np.empty((_SHUFFLES, n), int)
        orders[:, self._y.argsort()] = (self._y + rng.random(orders.shape)).argsort()
        by_chance = self._matrix[orders[:, first], orders[:, second]].mean(axis=1)
        lead = self._matrix[first, second].mean() - by_chance.mean()
        return float(lead / by_chance.std()) if by_chance.std() > 1e-9 else 0.0

    def unnamed_repeats(self) -> Clusters | None:
        """Small, tight sets that hold most samples. Close strangers are few, or form chains."""
        classmates = (self._y[:, None] == self._y) & ~np.eye(len(self._y), dtype=bool)
        if not self._is_known or len(self._y) < 2 * _MANY_GROUPS:
            return None
        lead = self._matrix - np.median(self._matrix[classmates])
        robust_sd = 1.48 * np.median(np.abs(lead[classmates]))
        for bar in _TIGHT:
            codes = connected_components(classmates & (lead > bar * robust_sd))[1]
            if np.mean(np.bincount(codes)[codes] > 1) < _MOST_REPEAT:
                break
            within = lead[classmates & (codes[:, None] == codes)]
            if np.mean(within > (bar - 1) * robust_sd) >= 0.95:
                found = self.of(FROM_LIKENESS, pd.Series(codes.astype(str)))
                return found if found and found.are_units else None
        return None


def group_codes(cells: pd.Series) -> np.ndarray:
    """From 0, with a code of its own for each blank."""
    codes = pd.factorize(cells.replace("", None))[0]
    codes[codes < 0] = codes.max() + 1 + np.arange(np.count_nonzero(codes < 0))
    return codes.astype(np.int64)


def name_stems(samples: pd.Index) -> pd.Series:
    """P7 of P7_day2, or of P7b."""
    return pd.Series([re.sub(r"[\W_]+[^\W_]+$|(?<=\d)[a-zA-Z]$", "", name) for name in samples])


@dataclass(frozen=True, eq=False)
class Grouping:
    groups: np.ndarray | None
    notes: tuple[str, ...]
    cautions: tuple[str, ...]


def group_samples(
    X: np.ndarray, y: np.ndarray, samples: pd.Index, patients: np.ndarray | None
) -> Grouping:
    """Give one code to the samples that must stay on one side of every fold."""
    same_patient = np.eye(len(X), dtype=bool)
    notes, cautions = [], []
    if patients is not None:
        same_patient |= patients[:, None] == patients
    alike = near_duplicates(X, y)
    if copies := _sets(alike & ~same_patient):
        notes.append(
            "Near-duplicate samples count as one patient and are always held out together: "
            f"{_named(copies, samples)}."
        )
    if conflicts := _sets(alike & ~same_patient & (y[:, None] != y)):
        cautions.append(
            f"Near-duplicate samples have different classes: {_named(conflicts, samples)}. "
            "A label or a sample may have been mixed up; check them."
        )
    n_groups, groups = connected_components(same_patient | alike, directed=False)
    return Grouping(
        groups.astype(np.int64) if n_groups < len(X) else None, tuple(notes), tuple(cautions)
    )


def near_duplicates(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Samples x samples: true where two are far closer than either is to ordinary neighbours."""
    distances = sample_distances(X)
    # Past a sample's possible replicates, but still within the smallest class.
    neighbour = min(MOST_REPLICATES, int(np.bincount(y).min()) - 1)
    ordinary = np.partition(distances, neighbour, axis=1)[:, neighbour]
    # Among few genes, unrelated samples come close by chance.
    near = NEAR * (1e-3 / len(X)) ** (1 / X.shape[1])
    alike = distances < near * np.minimum.outer(ordinary, ordinary)
    if X.shape[1] >= FEWEST_GENES_TO_COMPARE:  # copies, however many there are
        alike |= distances < 0.02 * np.median(distances)
    return alike


def most_variable(X: np.ndarray) -> np.ndarray:
    """The genes that vary most, centred."""
    sd = X.std(axis=0)
    top = np.argsort(-sd, kind="stable")[:MOST_GENES]
    chosen = X.take(top[sd[top] > 0], axis=1)
    return chosen - chosen.mean(axis=0)


def sample_distances(X: np.ndarray) -> np.ndarray:
    """Euclidean, over standardised genes, so that a few strong markers do not dominate."""
    Z = most_variable(X)
    Z /= Z.std(axis=0)
    if Z.shape[1] >= 100:  # a copy that was only rescaled is still a copy
        Z -= Z.mean(axis=1, keepdims=True)
    products = Z @ Z.T
    lengths = np.diag(products)
    return np.sqrt(np.maximum(lengths[:, None] + lengths - 2 * products, 0))


def _sets(linked: np.ndarray) -> list[np.ndarray]:
    """The sets of two or more samples that are linked, directly or through others."""
    _, component = connected_components(linked, directed=False)
    return [np.flatnonzero(component == c) for c in np.flatnonzero(np.bincount(component) > 1)]


def _named(sets: list[np.ndarray], samples: pd.Index) -> str:
    return listed(" = ".join(samples[members]) for members in sets)
