"""Everything that the forecast reads from a pilot."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import ndtri

from empd_core.classifiers import is_compiled
from empd_core.evaluation import tradeoff
from empd_core.forecasting.adjustment import Adjustment
from empd_core.forecasting.curve import Terms
from empd_core.forecasting.genes import Correlations, gene_correlations, gene_strengths
from empd_core.forecasting.knots import PANEL_KNOTS, PHASE1_KNOTS, interpolate
from empd_core.grids import ladder_up_to
from empd_core.patients import Patients
from empd_core.ranking import Statistic
from empd_core.record import Record
from empd_core.resampling import Progress, stage
from empd_core.result import Tradeoff
from empd_core.signal import SignalTest, effective_size, signal_test

LARGEST_PILOT = 200  # in the training pool; a larger one is read as this
_SAMPLES_TESTED = 2000  # over all repeats: a large pilot's curve needs fewer to be as steady
_SLOW_REPEATS = 5  # for a classifier that is fitted one panel at a time


@dataclass(frozen=True, eq=False)
class Pilot:
    phase1_sizes: np.ndarray
    panel_sizes: np.ndarray
    median: np.ndarray  # (phase1, panel): measured accuracy
    reference: np.ndarray  # (panel,)
    auc: np.ndarray  # (phase1, panel): the mean over repeats
    strengths: np.ndarray  # see `gene_strengths`
    correlations: Correlations
    signal: SignalTest
    record: Record  # as all of the above, of a compiled classifier on genes that are not forced
    adjustment: Adjustment | None = None

    @property
    def size(self) -> int:
        """Patients in the smaller class."""
        return min(self.record.patients)

    @cached_property
    def effective_size(self) -> float:
        return float(effective_size(self.record.patients))

    @property
    def panel_knots(self) -> np.ndarray:
        """The panel sizes that are forecast, forced genes included."""
        return (self.adjustment or self).panel_sizes

    @cached_property
    def evidence(self) -> Terms:
        """The terms of the weighted sums, each (panel,)."""
        aucs = interpolate(self.phase1_sizes, np.array([2, self.size / 2])) @ self.auc
        with_two, with_half = ndtri(0.01 + 0.98 * aucs)
        true, shuffled, spread = self.strengths
        excess, genes = true - shuffled, np.log(self.panel_sizes / 20)
        separation = np.arcsinh((excess / np.maximum(spread, 1e-3)).mean(axis=1).max() / 2)
        alike = np.tanh(self.correlations.best / 0.12 - 1)
        terms = {
            "constant": 1.0,
            "pilot size": np.log(min(self.effective_size, LARGEST_PILOT) / 12),
            "panel size": genes,
            "panel size, squared": genes**2 / 4,
            "auc with two": with_two,
            "auc with two, all panels": with_two.mean(),
            "auc with half": with_half,
            "auc with half, all panels": with_half.mean(),
            "auc near 100%": max(with_half.mean() - 1, 0),
            "best genes": excess[0, 0],
            "best genes, squared": max(excess[0, 0], 0) ** 2,
            "best genes, adjusted": excess[1, 0],
            "good genes": excess[0, 1],
            "good genes, adjusted": excess[1, 1],
            "separation": separation,
            # Where many genes move together, shuffles differ more and a pilot's luck is greater.
            "shared patterns": max(2 * np.log(spread[:, 1] + 0.01).mean() + 4, -0.3),
            "correlation": np.tanh(self.correlations.overall / 0.08 - 2),
            "correlation of the best": alike,
            "correlation by panel size": alike * genes,
            # Markers that vary apart add up, and chance seldom lines up many of them.
            "independent markers": (1 - alike) ** 2 / 2 * np.interp(separation, [0.3, 1], [0, 1.5]),
        }
        return {name: np.full(genes.shape, term) for name, term in terms.items()}

    @cached_property
    def rising(self) -> np.ndarray:
        """(phase1 + 1, panel): the measured curves and their reference, made to rise."""
        curves = np.vstack([self.median, self.reference]).T
        return np.transpose([isotonic_regression(curve).x for curve in curves])

    def measured(self, sizes: np.ndarray) -> np.ndarray:
        """(sizes, panel): level beyond the pilot."""
        return interpolate(np.append(self.phase1_sizes, self.effective_size), sizes) @ self.rising


def read_pilot(
    X: np.ndarray,
    patients: Patients,
    *,
    statistic: Statistic = "t",
    forced: Sequence[int] = (),
    classifier: Any = None,
    standardise: bool = True,
    signal: SignalTest | None = None,
    measured: Tradeoff | None = None,
    random_state: int = 0,
    n_jobs: int | None = -1,
    progress: Progress | None = None,
) -> Pilot:
    samples: dict[str, Any] = {"y": patients.y, "groups": patients.patient}
    samples |= {"batches": patients.batch, "random_state": random_state, "n_jobs": n_jobs}
    forced = sorted(set(forced))
    n_free = X.shape[1] - len(forced)
    free = np.delete(X, forced, axis=1) if forced and n_free else X
    is_fast = is_compiled(classifier)
    is_standard = is_fast and not forced
    middle = 1 if is_standard else 0.3
    standard = tradeoff(
        free,
        **samples,
        statistic=statistic,
        classifier=classifier if is_fast else "linear" if statistic == "moderated" else "svm",
        phase1_sizes=ladder_up_to(PHASE1_KNOTS, patients.largest_draw(patients.default_folds())),
        panel_sizes=ladder_up_to(PANEL_KNOTS, free.shape[1]),
        repeats=int(np.clip(_SAMPLES_TESTED // len(X), 5, 40)),
        progress=stage(progress, 0, middle),
    )
    adjustment = None
    if not is_standard:
        added = standard.panel_sizes[:n_free]
        panel_sizes = len(forced) + (np.r_[0, added] if forced else added)
        if is_fast or measured is None or not _can_stand_in(measured, len(forced)):
            measured = tradeoff(
                X,
                **samples,
                statistic=statistic,
                phase1_sizes=np.unique(standard.phase1_sizes[[0, -1]]),
                panel_sizes=panel_sizes,
                repeats=standard.record.repeats if is_fast else _SLOW_REPEATS,
                forced=forced,
                classifier=classifier,
                standardise=standardise,
                progress=stage(progress, middle, 1),
            )
        elif progress:
            progress(1)
        adjustment = Adjustment.between(standard, measured, panel_sizes, len(forced))
    return Pilot(
        standard.phase1_sizes,
        standard.panel_sizes,
        standard.median,
        standard.reference,
        standard.auc.mean(axis=2),
        gene_strengths(free, patients, random_state),
        gene_correlations(free, patients),
        signal or signal_test(X, **samples),
        standard.record,
        adjustment,
    )


def _can_stand_in(measured: Tradeoff, n_forced: int) -> bool:
    """It needs the same kind of folds, and the forced genes alone and with others."""
    sizes = measured.panel_sizes
    return (
        measured.record.protocol == "study"
        and n_forced in (0, sizes.min())
        and sizes.max() > n_forced
    )
