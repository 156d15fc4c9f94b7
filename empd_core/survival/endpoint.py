"""The time to an event, as an endpoint."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from empd_core.checks import DesignError
from empd_core.endpoint import Endpoint, check_endpoint
from empd_core.grids import FEWEST_PATIENTS
from empd_core.patients import Patients
from empd_core.ranking import GeneRanker, Statistic
from empd_core.resampling import FoldScorer
from empd_core.survival.cox import Cox, CoxModel, RiskSets, clinical_hazards, fit_cox
from empd_core.survival.metrics import KaplanMeier, concordance
from empd_core.survival.ranking import CoxRanker

# Patients are compared within a fold. More folds train on more, but leave fewer pairs for C.
_FEWEST_FOLDS, _MOST_FOLDS = 5, 10
_PATIENTS_A_FOLD, _FEWEST_A_FOLD = 9, 4
_MOST_NAMED = 5


@dataclass(frozen=True, eq=False, init=False)
class Survival(Endpoint):
    """The time to an event, which some patients had not had when last seen.

    Performance is Harrell's C. The strata are the censored, then those with the event.

    Parameters
    ----------
    time : array-like of shape (n_samples,)
        To the event or the last contact, in any one unit. Ties and 0 are allowed.
    event : array-like of shape (n_samples,)
        1 or True for the event, and 0 or False for a patient who was censored.
    """

    time: np.ndarray
    roles = ("censored", "event")
    chance = 0.5
    relative_work = 4.0

    def __init__(self, time: ArrayLike, event: ArrayLike) -> None:
        times = _numbers(time, "time", "Give the time to the event or the last contact.")
        cure = "Give 1 for the event and 0 for a patient who was censored."
        events = _numbers(event, "event", cure)
        if len(times) != len(events):
            raise DesignError(f"There are {len(times)} times but {len(events)} events. {cure}")
        _refuse(~np.isfinite(times), "time is missing or infinite", "Remove those samples.")
        _refuse(times < 0, "time is negative", "Check the dates that it came from.")
        _refuse(np.isnan(events), "event is missing", "Remove those samples.")
        _refuse(~np.isin(events, [0, 1]), "event is neither 0 nor 1", cure)
        super().__init__(events.astype(np.int64), self.roles)
        object.__setattr__(self, "time", times)

    @property
    def event(self) -> np.ndarray:
        return self.strata == 1

    def subset(self, rows: np.ndarray) -> "Survival":
        return Survival(self.time[rows], self.strata[rows])

    def fit(self, standardised: ArrayLike, n_covariates: int = 0) -> CoxModel:
        """The model of a fold, on all samples. The first `n_covariates` columns are not genes."""
        return fit_cox(check_endpoint(standardised, self)[0], self.time, self.event, n_covariates)

    def concordance(self, scores: ArrayLike) -> float:
        """Harrell's C of one model's risk scores."""
        column = check_endpoint(np.reshape(scores, (-1, 1)), self)[0]
        return float(concordance(column[:, 0], self.time, self.event))

    def kaplan_meier(self) -> KaplanMeier:
        return KaplanMeier.of(self.time, self.event)

    def outcomes(self) -> tuple[np.ndarray, ...]:
        return self.strata, self.time

    def require_contrast(self) -> None:
        if not self.event.any():
            raise DesignError("No patient had the event, so there is nothing to predict.")
        first = self.time[self.event].min()
        if not ((self.time > first) | ((self.time == first) & ~self.event)).any():
            raise DesignError(
                "No patient was followed beyond another's event, so none can be compared. "
                "Check the times."
            )

    def patients(self, groups: ArrayLike | None, batches: ArrayLike | None) -> Patients:
        patients = FollowedPatients.of(self.strata, groups, batches)
        first = patients.first_samples()[patients.patient]
        _refuse(
            (self.time != self.time[first]) | (self.strata != self.strata[first]),
            "time or the event differs from that of the same patient's first sample",
            "Give each patient one outcome.",
        )
        everyone, events = len(patients.in_class), patients.per_class[-1]
        if events < FEWEST_PATIENTS or everyone < 2 * FEWEST_PATIENTS:
            raise DesignError(
                f"Too few patients: there are {everyone}, of whom {events} had the event. At least "
                f"{2 * FEWEST_PATIENTS} are needed, with {FEWEST_PATIENTS} events."
            )
        if patients.always_trained(patients.default_folds())[-1] < 2:
            raise DesignError(
                "Too few patients: the events are spread so thinly over the batches that none can "
                "be held out for testing. Add patients who had the event."
            )
        return patients

    def ranker(
        self,
        X: np.ndarray,
        standardised: np.ndarray,
        statistic: Statistic,
        forced: Sequence[int],
        covariates: np.ndarray | None = None,
    ) -> GeneRanker:
        return CoxRanker(X, standardised, statistic, forced, covariates, self.time, self.event)

    def scorer(
        self,
        classifier: Any,
        standardised: np.ndarray,
        unscaled: np.ndarray | None,
        seed: int,
        n_covariates: int = 0,
    ) -> FoldScorer:
        if classifier is not None and classifier != "linear":
            raise DesignError(
                "A time to an event is predicted by a Cox model, and not by a classifier. "
                'Leave the classifier out, or give "linear".'
            )
        return Cox(standardised, self.time, self.event, n_covariates)

    def measure(
        self,
        scores: np.ndarray,
        patients: Patients,
        folds: np.ndarray | None = None,
        boundary: ArrayLike = 0,
    ) -> np.ndarray:
        """Harrell's C, in which every patient counts once."""
        weights = 1 / np.bincount(patients.patient)[patients.patient]
        return concordance(scores, self.time, self.event, folds, weights)[None]

    def accuracy(self, measures: np.ndarray) -> np.ndarray:
        return measures[0]

    def residuals(self, covariates: np.ndarray | None) -> np.ndarray:
        """Martingale residuals, which without covariates are the log-rank test's scores."""
        sets = RiskSets.of(self.time, self.event)
        return (sets.event - clinical_hazards(sets, covariates).expected)[None, sets.rows.argsort()]


class FollowedPatients(Patients):
    """A size counts patients in all, and a draw has the cohort's share of events."""

    size_unit, strata_a_size = "patients", 2

    def default_folds(self) -> int:
        wanted = min(max(len(self.in_class) // _PATIENTS_A_FOLD, _FEWEST_FOLDS), _MOST_FOLDS)
        return min(wanted, self.most_folds()[0], super().default_folds())

    def most_folds(self) -> tuple[int, str]:
        most = min(int(self.per_class[-1]), len(self.in_class) // _FEWEST_A_FOLD)
        return most, f"a fold needs an event and about {_FEWEST_A_FOLD} patients to compare"

    def largest_draw(self, n_folds: int) -> int:
        return int(self.always_trained(n_folds).sum())

    def limit_of_draws(self) -> str:
        return f"there are {len(self.in_class)} patients"

    def quotas(self, sizes: np.ndarray, n_folds: int) -> np.ndarray:
        *censored, most = self.always_trained(n_folds)
        events = np.round(sizes * self.per_class[-1] / self.per_class.sum()).astype(int)
        events = events.clip(np.maximum(sizes - sum(censored), 1), most)
        return np.c_[sizes - events, events][:, -len(self.per_class) :]


def _numbers(values: ArrayLike, what: str, cure: str) -> np.ndarray:
    try:
        if np.ndim(values) == 1 and np.asarray(values).dtype.kind not in "mM":
            return np.array(values, dtype=float)
    except (TypeError, ValueError):
        pass
    raise DesignError(f"Each sample's {what} must be one number. {cure}")


def _refuse(is_bad: np.ndarray, fault: str, cure: str) -> None:
    if len(rows := np.flatnonzero(is_bad)):
        named = ", ".join(map(str, rows[:_MOST_NAMED]))
        more = f" and {len(rows) - _MOST_NAMED} more" * (len(rows) > _MOST_NAMED)
        plural = "s" * (len(rows) > 1)
        raise DesignError(f"The {fault} in row{plural} {named}{more}, counting from 0. {cure}")
