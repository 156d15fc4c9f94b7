"""A look at a pilot that may still grow: go on to a design, profile more patients, or stop.

The evidence is the signal test's p-value as a normal score. Its mean grows in proportion to the
patients, at a rate that is unknown. The kind of question gives that rate's prior and the pilot
updates it, so the chance of a verdict at the next look is a predictive power.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri, softmax

from empd_core.forecasting.result import Question
from empd_core.result import Tradeoff
from empd_core.sample_size import accuracy_interval
from empd_core.signal import SignalTest, design_bar, effective_size

Decision = Literal["go", "profile more", "stop"]

WANTED_CHANCE = 0.5  # of a verdict at the next look
_LEAST_GROWTH = 1.5  # from one look to the next, so that the looks stay few
# Classes that differ are still given up if no panel reached the first, nor can reach the second.
_LEAST_LEAD, _LEAST_LEAD_LIMIT = 0.1, 0.15  # of accuracy, over chance
# At these effective sizes, 9 in 10 pilots without signal are stopped.
_STOP_SIZE = {"diagnosis": 70, "prognosis": 100, None: 100}
_EARLIEST_STOP = 0.6  # as a share of that size
_STOP_SLOPE = 3.0  # the rise in the evidence that is asked for, by the size's logarithm
_FADING = 1.5  # shuffled labels' evidence at two looks correlates as this power of the sizes' ratio
_STANDARD_NORMAL = ndtri((np.arange(200) + 0.5) / 200)


class Prior(NamedTuple):
    """Log-normal, of the patients per class at which the evidence is expected to reach 2."""

    median: float
    spread: float  # of the logarithm

    @property
    def rates(self) -> np.ndarray:
        """Equally likely values of the evidence that each patient per class adds."""
        return 2 / self.median * np.exp(self.spread * _STANDARD_NORMAL)


# From `python -m benchmarks.interim.fit`. Without a question, it is that of all tasks together.
PRIORS = {"diagnosis": Prior(4.2, 1.3), "prognosis": Prior(143, 2.3), None: Prior(12, 3.2)}


@dataclass(frozen=True)
class Look:
    """A later look at the pilot, with the chances of how it will end."""

    patients: tuple[int, ...]  # profiled by then, in each class
    chance_of_signal: float
    chance_of_stop: float

    @property
    def chance(self) -> float:
        """Of a verdict either way."""
        return self.chance_of_signal + self.chance_of_stop


@dataclass(frozen=True)
class Interim:
    """What to do with a pilot, and what it rules out. Tuples follow the order of the classes.

    Attributes
    ----------
    decision : {"go", "profile more", "stop"}
    effect_limit : float
        With 95% confidence, no gene differs between the classes by more standard deviations.
    accuracy_limit : float
        Nor does one gene, or a panel chosen from these patients, have a higher balanced accuracy.
    more : tuple of int
        The patients to profile before the next look.
    next_look : Look or None
        It is never beyond the study's size. None unless there are patients to profile.
    beyond_study : Look or None
        The look that is needed, where the study is too small for it.
    """

    decision: Decision
    effect_limit: float
    accuracy_limit: float
    more: tuple[int, ...]
    next_look: Look | None = None
    beyond_study: Look | None = None


def supports_design(signal: SignalTest, measured: Tradeoff) -> bool:
    """Whether the decision is to go, which depends on neither the question nor the study."""
    if signal.effect_limit is None or not signal.clears_bar:
        return signal.clears_bar
    chance = measured.record.chance
    return (
        measured.reference.max() >= chance + _LEAST_LEAD
        or _accuracy_limit(signal.effect_limit, measured) >= chance + _LEAST_LEAD_LIMIT
    )


def assess(
    signal: SignalTest,
    measured: Tradeoff,
    patients: Sequence[int],
    *,
    study_size: Sequence[int | None] | None = None,
    question: Question | None = None,
    external: bool = False,
) -> Interim | None:
    """Go, profile more or stop. None for a study that was saved before there were such rules.

    Parameters
    ----------
    signal, measured : SignalTest, Tradeoff
        The pilot's.
    patients : sequence of int
        The pilot's, in each class.
    study_size : sequence of int or None, optional
        The most patients that each class can have, where that is known.
    question : {"diagnosis", "prognosis"}, optional
        By default it may be either, and the pilot is stopped no sooner than a prognosis.
    external : bool
        Whether the pilot is someone else's, so that the next look is at new patients alone.
    """
    if signal.effect_limit is None:
        return None
    limits = signal.effect_limit, _accuracy_limit(signal.effect_limit, measured)
    nobody = (0,) * len(patients)
    if supports_design(signal, measured):
        return Interim("go", *limits, nobody)
    if signal.clears_bar or signal.p_value > stop_bar(effective_size(patients), question):
        return Interim("stop", *limits, nobody)
    needed = next_look(signal.p_value, patients, None, question, external)
    look = next_look(signal.p_value, patients, study_size, question, external)
    if look is None:
        return Interim("profile more", *limits, nobody, None, needed)
    more = tuple(np.subtract(look.patients, nobody if external else patients).tolist())
    return Interim(
        "profile more", *limits, more, look, needed if look.chance < WANTED_CHANCE else None
    )


def stop_bar(size: ArrayLike, question: Question | None = None) -> np.ndarray:
    """The p-value above which a pilot of that effective size is stopped; 1 while it is small."""
    share = np.asarray(size) / _STOP_SIZE[question]
    bar = np.maximum(ndtr(ndtri(0.1) - _STOP_SLOPE * np.log(share)), design_bar(size))
    return np.where(share < _EARLIEST_STOP, 1, bar)


def next_look(
    p_value: float,
    patients: Sequence[int],
    study_size: Sequence[int | None] | None = None,
    question: Question | None = None,
    external: bool = False,
    prior: Prior | None = None,
) -> Look | None:
    """The smallest look that is likely to give a verdict, or else the largest that fits the study.

    The smaller class grows first, as its patients tell the most. None if nobody can be added.
    """
    held = np.zeros(len(patients), int) if external else np.array(patients)
    most = np.array([size or np.inf for size in study_size or [None] * len(held)])
    each = np.arange(min(patients) if external else held.min(), _largest_step(patients) + 1)
    looks = np.maximum(np.minimum(each[:, None], most), held).astype(int)
    looks = looks[(looks > held).any(axis=1)]
    if not len(looks):
        return None
    now, then = effective_size(patients), effective_size(looks)
    signal, stop = chances(p_value, now, then, prior or PRIORS[question], question, external)
    is_enough = (signal + stop >= WANTED_CHANCE) & (then >= _LEAST_GROWTH * now * (not external))
    first = is_enough.argmax() if is_enough.any() else -1
    return Look(tuple(looks[first].tolist()), float(signal[first]), float(stop[first]))


def chances(
    p_value: ArrayLike,
    now: ArrayLike,
    then: ArrayLike,
    prior: Prior,
    question: Question | None = None,
    external: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Of clearing the bar, and of being stopped, once the effective size has grown to `then`."""
    evidence = _evidence(np.minimum(p_value, 0.99))[..., None]
    before, after = np.asarray(now)[..., None], np.asarray(then)[..., None]
    luck = evidence - prior.rates * before
    posterior = softmax(-(luck**2) / 2, axis=-1)
    shared = 0 if external else (before / after) ** _FADING
    mean, sd = prior.rates * after + shared * luck, np.sqrt(1 - shared**2)

    def below(bar: np.ndarray) -> np.ndarray:
        return np.sum(posterior * ndtr((_evidence(bar)[..., None] - mean) / sd), axis=-1)

    return 1 - below(design_bar(then)), below(stop_bar(then, question))


def _evidence(p_value: ArrayLike) -> np.ndarray:
    return -ndtri(np.asarray(p_value))


def _largest_step(patients: Sequence[int]) -> int:
    """Patients per class at which a verdict is certain, and the pilot has grown enough."""
    return int(2 * max(*_STOP_SIZE.values(), effective_size(patients)))


def _accuracy_limit(effect_limit: float, measured: Tradeoff) -> float:
    """The best gene's limit counts too, since folds can miss a gene that the whole pilot finds."""
    best = float(measured.reference.max())
    return max(
        float(ndtr(effect_limit / 2)), accuracy_interval(best, best, measured.record.patients)[1]
    )
