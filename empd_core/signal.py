"""The permutation test for signal. Without signal, any design has 100% relative accuracy."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from scipy.linalg import orth
from scipy.special import ndtri

from empd_core.checks import DesignError, check_sizes
from empd_core.covariates import Covariates
from empd_core.endpoint import Binary, Classes, Endpoint, check_endpoint
from empd_core.patients import Patients
from empd_core.resampling import Progress

SIGNIFICANCE = 0.05
CONFIDENCE = 0.95  # of an upper limit
TOP_GENES = (2, 10, 50, 200)
# Permutations in all, and the p-values at which more are worth their time.
_STAGES = ((199, (0.005, 0.3)), (999, (0.007, 0.22)), (9999, (0.0, 0.0)))
_SCORES_A_CHUNK = 2**20
_FEWEST_A_CHUNK = 32
_PATIENTS_A_PATTERN, _MOST_PATTERNS = 6, 10
_STEADIEST = 1e-3  # share of a variance that is always left, so that no t is infinite
_TINY = 1e-30
_ECHO = 1e-12  # of a gene's variance: if the covariates leave less, it is rounding error
_FEWEST_SPARE = 6  # patients beyond the covariates' columns
_TIE = 1e-3  # equal statistics differ by less than this in float32

# The second is the test of studies that were saved in format version 1.
SignalStatistic = Literal["strongest genes", "held-out scores"]


@dataclass(frozen=True, eq=False)
class SignalTest:
    """The test's result. The defaults are those of studies saved in format versions 1 and 2.

    Attributes
    ----------
    p_value : float
    separation : float
        The statistic, with the true labels.
    shuffled : ndarray
        The same for each permutation of the labels.
    bar : float
        The p-value that a design needs, which allows for looking again as the pilot grows.
    effect_limit : float or None
        An upper 95% limit on the largest true difference of any gene, in standard deviations.
        It is set only for two classes without covariates.
    """

    p_value: float
    separation: float
    shuffled: np.ndarray
    seed: int
    statistic: SignalStatistic = "strongest genes"
    bar: float = SIGNIFICANCE
    effect_limit: float | None = None

    @property
    def found(self) -> bool:
        """At the 5% level, for a pilot that is looked at once."""
        return self.p_value <= SIGNIFICANCE

    @property
    def clears_bar(self) -> bool:
        return self.p_value <= self.bar


def effective_size(patients: ArrayLike) -> np.ndarray:
    """The harmonic mean over the last axis: the size of equal classes that tell as much."""
    return 1 / np.mean(1 / np.asarray(patients), axis=-1)


def design_bar(size: ArrayLike) -> np.ndarray:
    """The p-value that a design needs, by effective size. Three looks add up to about 5%.

    Small pilots get more of it, as they have the least power, and four patients of each class
    cannot give less than 2 in 70.
    """
    return np.interp(np.log(size), np.log([4, 8, 48]), [0.035, 0.022, 0.014]).round(3)


def signal_test(
    X: ArrayLike,
    y: ArrayLike | Endpoint,
    *,
    groups: ArrayLike | None = None,
    batches: ArrayLike | None = None,
    covariates: Any = None,
    permutations: int | None = None,
    random_state: int = 0,
    n_jobs: int | None = -1,
    progress: Progress | None = None,
) -> SignalTest:
    """Do the strongest genes part the classes better than the strongest under shuffled labels?

    The statistic takes no random split, so the seed decides only which permutations are drawn.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_genes)
        Expression on a log-like scale.
    y : array-like of shape (n_samples,) or Endpoint
        Classes, or a `Survival`.
    groups, batches : array-like of shape (n_samples,), optional
        Labels move between whole patients, and within batches.
    covariates : array-like or data frame of shape (n_samples, n_covariates), optional
        The test then asks whether the genes add anything to these. It leaves out the samples with
        a gap, for which a gene that only echoes the covariate would add something.
    permutations : int, optional
        By default 199, and up to 9,999 where the p-value is near the bar or 0.05.

    Returns
    -------
    SignalTest
    """
    X, endpoint = check_endpoint(X, y)
    stages = _STAGES
    if permutations is not None:
        check_sizes(permutations, "permutations", 19, 100_000, "more would change nothing")
        stages = ((permutations, (0.0, 0.0)),)  # type: ignore[assignment]
    patients, clinical = endpoint.patients(groups, batches), None
    if covariates is not None:
        X, endpoint, patients, clinical = _without_gaps(X, endpoint, patients, covariates)
    genes, rng = Genes(X, patients, clinical), np.random.default_rng(random_state)
    shuffler: _Labels | _Residuals
    if isinstance(endpoint, Binary) and clinical is None:
        shuffler = _Labels(genes, endpoint, patients)
    else:
        shuffler = _Residuals(genes, endpoint, patients, clinical)
    chunk = max(_SCORES_A_CHUNK // X.shape[1], _FEWEST_A_CHUNK)
    strengths = [shuffler.strongest(shuffler.observed[None])]
    done, is_same = 0, np.ones(1, bool)
    for total, (clearly_low, clearly_high) in stages:
        drawn = shuffler.shuffled(rng, total - done)
        is_same = np.r_[is_same, np.ptp(drawn ^ shuffler.observed, axis=1) == 0]
        work = (
            delayed(shuffler.strongest)(drawn[i : i + chunk]) for i in range(0, len(drawn), chunk)
        )
        with Parallel(n_jobs, require="sharedmem", return_as="generator") as parallel:
            for piece in parallel(work):
                strengths.append(piece)
                done += len(piece)
                if progress:
                    progress(done / stages[-1][0])
        separations = _separations(np.concatenate(strengths))
        p_value = float(np.mean(is_same | (separations >= separations[0] - _TIE)))
        if not clearly_low < p_value < clearly_high:
            break
    if progress:
        progress(1)
    return SignalTest(
        p_value,
        float(separations[0]),
        separations[1:],
        random_state,
        bar=float(design_bar(effective_size(patients.per_class))),
        effect_limit=genes.effect_limit(endpoint.strata) if isinstance(shuffler, _Labels) else None,
    )


def _without_gaps(
    X: np.ndarray, endpoint: Endpoint, patients: Patients, covariates: Any
) -> tuple[np.ndarray, Endpoint, Patients, np.ndarray]:
    table = Covariates.of(covariates, len(X))
    rows = table.is_complete
    count, needed = len(set(patients.patient[rows])), table.values.shape[1] + _FEWEST_SPARE
    try:
        if count < needed:
            raise DesignError(f"These covariates need at least {needed}.")
        endpoint = endpoint.subset(rows)
        endpoint.require_contrast()
        patients = endpoint.patients(patients.patient[rows], patients.batch[rows])
    except DesignError as error:
        raise DesignError(
            f"The test uses the {count} patients whose covariates are all known. {error} "
            "Fill the gaps, or give fewer covariates."
        ) from None
    return X[rows], endpoint, patients, table.values[rows]


class _Labels:
    """Shuffles the labels of two classes."""

    def __init__(self, genes: "Genes", endpoint: Binary, patients: Patients) -> None:
        self.observed, self.strongest = endpoint.strata, genes.strongest
        self.shuffled = partial(endpoint.permutations, patients)


class _Residuals:
    """Shuffles what the covariates leave of any outcome (Freedman and Lane 1983).

    A permutation names the sample whose residuals each sample takes. Each of several classes is
    compared with the rest, as further ways in which the genes can stand out.
    """

    def __init__(
        self, genes: "Genes", endpoint: Endpoint, patients: Patients, covariates: np.ndarray | None
    ) -> None:
        self._genes, self._residuals = genes, endpoint.residuals(covariates)
        self.observed = np.arange(len(endpoint.strata))
        of_classes = isinstance(endpoint, Classes) and covariates is None
        self.shuffled = partial(patients.shuffles, of_classes=of_classes)

    def strongest(self, sources: np.ndarray) -> np.ndarray:
        return np.hstack([self._genes.strongest(each[sources]) for each in self._residuals])


class Genes:
    """Each patient's mean profile in each of their classes, centred, in typical genes' units.

    What any covariates explain is taken out of the genes, and out of every labelling.
    """

    def __init__(
        self, X: np.ndarray, patients: Patients, covariates: np.ndarray | None = None
    ) -> None:
        _, self._rows, profile = np.unique(patients.profile, return_index=True, return_inverse=True)
        values = X - X[0]  # exactly 0 for a constant gene
        if len(self._rows) < len(X):
            members = profile == np.arange(len(self._rows))[:, None]
            means = members / members.sum(axis=1, keepdims=True)
            values, covariates = means @ values, None if covariates is None else means @ covariates
        else:
            self._rows = np.arange(len(X))
        values -= values.mean(axis=0)
        self._clinical = np.empty((len(values), 0), np.float32)
        if covariates is not None:
            basis, whole = orth(covariates - covariates.mean(axis=0)), values.var(axis=0)
            values -= basis @ (basis.T @ values)
            values *= values.var(axis=0) > _ECHO * whole
            self._clinical = basis.astype(np.float32)
        squares = np.einsum("ij,ij->j", values, values)
        values /= np.sqrt(np.median(squares[squares > 0]) if squares.any() else 1)
        self._values = values.astype(np.float32)
        self._squares = np.einsum("ij,ij->j", self._values, self._values)
        # Patterns that many genes share line up with any labels by chance, and drown a few markers.
        spare = len(values) - self._clinical.shape[1]
        n_patterns = min(spare // _PATIENTS_A_PATTERN, values.shape[1] // 20, _MOST_PATTERNS)
        scaled = self._values / np.sqrt(self._squares + _TINY)
        axes = np.linalg.eigh((scaled @ scaled.T).astype(float))[1]
        self._patterns = axes[:, len(axes) - n_patterns :].astype(np.float32)
        self._loadings = self._patterns.T @ self._values
        self._squares_left = self._squares - np.square(self._loadings).sum(axis=0)

    def strongest(self, labels: np.ndarray) -> np.ndarray:
        """(labellings, 2, top sizes): the log sums of the largest t², taken two ways.

        One adds half the typical variance to each gene's, so that genes which are steady by chance
        do not lead. The other adjusts for the leading principal components.
        """
        contrasts = self._contrasts(labels)
        effects, along = contrasts @ self._values, contrasts @ self._patterns
        left = np.maximum(1 - np.square(along).sum(axis=1, keepdims=True), _STEADIEST)
        ways = (
            (np.square(effects), self._squares + 0.5),
            (
                np.square(effects - along @ self._loadings) / left,
                self._squares_left + _STEADIEST * self._squares + _TINY,
            ),
        )
        sizes, sums = np.unique(np.minimum(TOP_GENES, effects.shape[1])), []
        for between, total in ways:
            between /= total - between
            between.partition(-sizes[-1], axis=1)
            sums.append(np.sort(between[:, -sizes[-1] :])[:, ::-1].cumsum(axis=1)[:, sizes - 1])
        return np.log(np.stack(sums, axis=1) + _TINY)

    def effect_limit(self, y: np.ndarray) -> float:
        """The largest of the genes' own upper limits, from the noncentral t's normal approximation.

        The best gene's own limit covers it and this one is no lower, however many genes there are
        and however they are related. Pairs are taken as independent, which errs on the safe side.
        """
        between = np.square(self._contrasts(y[None]) @ self._values)
        share = min(float((between / (self._squares + _TINY)).max()), 1 - _STEADIEST)
        freedom = len(self._rows) - 2
        t = np.sqrt(freedom * share / (1 - share))
        limit = t + ndtri(CONFIDENCE) * np.sqrt(1 + t**2 / (2 * freedom))
        return float(limit * np.sqrt(np.sum(1 / np.bincount(y[self._rows]))))

    def _contrasts(self, labels: np.ndarray) -> np.ndarray:
        contrasts = labels[:, self._rows].astype(np.float32)
        contrasts -= contrasts.mean(axis=1, keepdims=True)
        contrasts -= contrasts @ self._clinical @ self._clinical.T
        return contrasts / (np.linalg.norm(contrasts, axis=1, keepdims=True) + _TINY)


def _separations(strengths: np.ndarray) -> np.ndarray:
    """Standard deviations above the other labellings: the mean over sizes, the better way."""
    centred = strengths - strengths.mean(axis=0, dtype=float)
    return (centred / np.maximum(centred.std(axis=0), _TIE)).mean(axis=2).max(axis=1)
