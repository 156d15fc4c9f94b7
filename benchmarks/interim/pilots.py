"""Pilots that grow, from public cohorts and from cohorts with planted effects."""

from dataclasses import dataclass, field, replace

import numpy as np

from benchmarks.forecast.tasks import Task
from empd_core import SignalTest, signal_test

GENES = 2000  # of a planted cohort, and the most of one with shuffled labels
_PATTERNS = 5


@dataclass(frozen=True)
class Pilot:
    """A cohort whose patients enrol in one order, so that each look holds the earlier ones."""

    task: Task
    seed: int
    _tests: dict[tuple[int, ...], SignalTest] = field(default_factory=dict)

    def at(self, patients: tuple[int, ...]) -> Task:
        return self.task.sample((patients[0], patients[1]), np.random.default_rng(self.seed))

    def test(self, patients: tuple[int, ...]) -> SignalTest:
        """With fewer permutations than a plan takes, and more only near the bar."""
        if patients in self._tests:
            return self._tests[patients]
        look = self.at(patients)
        for permutations in (199, 1999):
            result = signal_test(
                look.X,
                look.y,
                groups=look.groups,
                permutations=permutations,
                random_state=self.seed + sum(patients),
                n_jobs=1,
            )
            if not 0.005 < result.p_value <= 0.05:
                break
        return self._tests.setdefault(patients, result)


def shuffled(task: Task, seed: int) -> Pilot:
    rng = np.random.default_rng([seed, 1])
    X = task.X[:, rng.permutation(task.X.shape[1])[:GENES]]
    return Pilot(replace(task, X=X, y=task.shuffled_labels(rng)), seed)


def planted(markers: int, effect: float, seed: int, per_class: int = 200) -> Pilot:
    """The first genes differ by `effect` standard deviations. With an odd seed, genes correlate."""
    rng = np.random.default_rng([seed, 2])
    y = np.arange(2 * per_class) % 2
    loadings = rng.normal(0, 0.3 * (seed % 2), (_PATTERNS, GENES))
    X = rng.standard_normal((len(y), GENES)) + rng.normal(size=(len(y), _PATTERNS)) @ loadings
    X /= np.sqrt(1 + np.square(loadings).sum(axis=0))
    X[:, :markers] += effect * (y[:, None] - 0.5)
    X *= rng.lognormal(0, 0.3, GENES)
    name = f"{markers} of {effect:g}"
    return Pilot(Task(name, name, "planted", "prognosis", X, y, np.arange(len(y))), seed)


def planted_at_random(seed: int) -> Pilot:
    """From 1 to 200 markers, from hopeless to strong. A quarter of the cohorts have none."""
    rng = np.random.default_rng([seed, 3])
    markers, strength = np.exp(rng.uniform(np.log([1, 0.5]), np.log([200, 2])))
    pilot = planted(int(markers), strength / markers**0.25 * (rng.random() > 0.25), seed)
    return replace(pilot, task=replace(pilot.task, kind="planted at random"))
