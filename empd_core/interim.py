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
from empd_core.result import Tradeoff, require_plain
from empd_core.sample_size import accuracy_interval
from empd_core.signal import SIGNIFICANCE, SignalTest, design_bar, effective_size

Decision = Literal["go", "profile more", "stop"]

# Growth from look to look: the looks stay few, and none spends much on little evidence.
_SHORTEST_STEP, _LONG_STEP = 1.5, 4
# Leads of accuracy over chance: the least that is of any use, and one that is clearly of some.
_LEAST_LEAD, _CLEAR_LEAD = 0.1, 0.15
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
PRIORS = {"diagnosis": Prior(4.0, 1.3), "prognosis": Prior(104, 1.9), None: Prior(11.6, 2.7)}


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

    @property
    def is_likely(self) -> bool:
        return self.chance >= 0.5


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
    likely_look : Look or None
        The first with an even chance of a verdict. It can come after `next_look`.
    study_is_too_small : bool
        Whether `likely_look` lies beyond the study's size.
    """

    decision: Decision
    effect_limit: float
    accuracy_limit: float
    more: tuple[int, ...]
    next_look: Look | None = None
    likely_look: Look | None = None
    study_is_too_small: bool = False


def supports_design(signal: SignalTest, measured: Tradeoff) -> bool:
    """Whether the decision is to go, which depends on neither the question nor the study."""
    require_plain(measured, "The interim look")
    return signal.clears_bar and not _is_too_weak(signal, measured)


def decide(
    signal: SignalTest,
    measured: Tradeoff,
    patients: Sequence[int],
    question: Question | None = None,
) -> Decision:
    """A panel that does well, such as one of forced genes, keeps a pilot from being stopped."""
    if supports_design(signal, measured):
        return "go"
    if measured.reference.max() >= measured.record.chance + _CLEAR_LEAD:
        return "profile more"
    is_futile = signal.p_value > stop_bar(effective_size(patients), question)
    return "stop" if is_futile or _is_too_weak(signal, measured) else "profile more"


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
    require_plain(measured, "The interim look")
    if signal.effect_limit is None:
        return None
    limits = signal.effect_limit, _accuracy_limit(signal.effect_limit, measured)
    nobody = (0,) * len(patients)
    if (decision := decide(signal, measured, patients, question)) != "profile more":
        return Interim(decision, *limits, nobody)
    looks = later_looks(signal.p_value, patients, study_size, question, external)
    is_too_small = not any(look.is_likely for look in looks)
    unlimited = later_looks(signal.p_value, patients, None, question, external)
    likely = next(look for look in (*looks, *unlimited) if look.is_likely)
    if not looks:
        return Interim(decision, *limits, nobody, None, likely, is_too_small)
    look = choose_look(looks, patients)
    more = tuple(np.subtract(look.patients, nobody if external else patients).tolist())
    return Interim(decision, *limits, more, look, likely, is_too_small)


def stop_bar(size: ArrayLike, question: Question | None = None) -> np.ndarray:
    """The p-value above which a pilot of that effective size is stopped; 1 while it is small."""
    share = np.asarray(size) / _STOP_SIZE[question]
    bar = np.maximum(ndtr(ndtri(0.1) - _STOP_SLOPE * np.log(share)), SIGNIFICANCE)
    return np.where(share < _EARLIEST_STOP, 1, bar)


def later_looks(
    p_value: float,
    patients: Sequence[int],
    study_size: Sequence[int | None] | None = None,
    question: Question | None = None,
    external: bool = False,
    prior: Prior | None = None,
) -> list[Look]:
    """The looks that fit the study, in order. The smaller class grows first, as it tells most."""
    now = effective_size(patients)
    held = np.zeros(len(patients), int) if external else np.array(patients)
    most = np.array([size or np.inf for size in study_size or [None] * len(held)])
    ample = 2 * max(*_STOP_SIZE.values(), float(now))  # by then a verdict is likely
    each = np.arange(min(patients), ample)
    sizes = np.unique(np.maximum(np.minimum(each[:, None], most), held).astype(int), axis=0)
    sizes = sizes[(sizes > held).any(axis=1)]
    prior = prior or PRIORS[question]
    signal, stop = chances(p_value, now, effective_size(sizes), prior, question, external)
    return list(map(Look, map(tuple, sizes.tolist()), signal.tolist(), stop.tolist()))


def choose_look(looks: Sequence[Look], patients: Sequence[int]) -> Look:
    """The first that is likely to give a verdict, or that makes very unequal classes equal.

    If that is far off, there is an earlier one, with room for a step from it to the later.
    """
    sizes = effective_size([look.patients for look in looks])
    growths = (sizes / effective_size(patients)).round(6)
    for look, growth in zip(looks, growths, strict=True):
        if growth > _LONG_STEP * _SHORTEST_STEP:
            return looks[int(np.searchsorted(growths, _LONG_STEP))]
        if growth >= _SHORTEST_STEP and (look.is_likely or min(look.patients) == max(patients)):
            return look
    return looks[-1]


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


def _is_too_weak(signal: SignalTest, measured: Tradeoff) -> bool:
    """Whether the classes differ, but are known to differ too little for a useful test."""
    if signal.effect_limit is None or not signal.found:
        return False
    best, limit = measured.reference.max(), _accuracy_limit(signal.effect_limit, measured)
    chance = measured.record.chance
    return bool(best < chance + _LEAST_LEAD and limit < chance + _CLEAR_LEAD)


def _accuracy_limit(effect_limit: float, measured: Tradeoff) -> float:
    """The best gene's limit counts too, since folds can miss a gene that the whole pilot finds."""
    best = float(measured.reference.max())
    return max(
        float(ndtr(effect_limit / 2)), accuracy_interval(best, best, measured.record.patients)[1]
    )
