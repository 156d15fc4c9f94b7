"""What the weights are fitted to: some designs of each pilot's finished studies, one a row."""

from dataclasses import dataclass

import numpy as np

from benchmarks.forecast.measuring import Measured
from benchmarks.forecast.trials import Trial, same_questions
from empd_core.forecasting.curve import Designs, Terms
from empd_core.forecasting.pilot import Pilot
from empd_core.forecasting.result import REACH, Question
from empd_core.signal import effective_size

# The prior: what a task counts for under each question. A prognosis keeps a share of the easy
# tasks, so that strong evidence outweighs it.
_KINDS = ("diagnosis", "prognosis", "simulated", "simulated, no signal yet", "noise", "altered")
PRIORS: dict[Question, dict[str, float]] = {
    "diagnosis": dict(zip(_KINDS, (1, 0.2, 0.42, 0.42, 0.1, 0.12), strict=True)),
    "prognosis": dict(zip(_KINDS, (0.08, 1, 0.45, 0.08, 0.11, 0.015), strict=True)),
}
# A hard task's pilot that passes is a lucky one, and is the one on which a trial is sized too
# small. These count many times over, for the curve and for assurance.
_LUCKY_PILOT = 12
_DESIGNS = 6  # of the whole cohort, and half as many of a stage
_BEYOND_THE_PILOT = 3.0  # the odds of a design, against one within it


@dataclass(frozen=True)
class Pool:
    evidence: Terms
    rows: dict[str, np.ndarray]

    @classmethod
    def of(cls, trials: list[Trial]) -> "Pool":
        """Each row is asked as a diagnosis or a prognosis, in proportion to the two priors."""
        rng, parts = np.random.default_rng(0), []
        for source, trial in [*zip(trials, trials, strict=True), *same_questions(trials)]:
            for _, pilot, stages in source.starts:
                studies = [(trial.whole, _DESIGNS)]
                if source is trial:
                    studies.append((stages[rng.integers(len(stages))], _DESIGNS // 2))
                if trial.kind == "enlarged":  # only these show what a large study adds
                    studies *= 2
                parts += [_rows(source, trial, pilot, *study, rng) for study in studies]
        evidence, rows = (
            {name: np.concatenate([part[name] for part in half]) for name in half[0]}
            for half in zip(*parts, strict=True)
        )
        rows["weight"] = rows["diagnosis"] + rows["prognosis"]
        rows["is_prognosis"] = rng.random(len(rows["weight"])) * rows["weight"] < rows["prognosis"]
        return cls(evidence, rows)

    @property
    def designs(self) -> Designs:
        return Designs(self.evidence, *(self.rows[name] for name in Designs._fields[1:]))

    def asking(self, question: Question) -> "Pool":
        is_prognosis = np.full(len(self.rows[question]), question == "prognosis")
        weight = self.rows[question] * self.rows["caution"]
        changes = {"weight": weight, "is_prognosis": is_prognosis}
        return Pool(self.evidence, self.rows | changes)

    def where(self, is_kept: np.ndarray) -> "Pool":
        halves = self.evidence, self.rows
        return Pool(*({name: each[is_kept] for name, each in half.items()} for half in halves))

    def without(self, study: str) -> "Pool":
        return self.where((self.rows["source"] != study) & (self.rows["cohort"] != study))


def _rows(
    source: Trial, trial: Trial, pilot: Pilot, study: Measured, count: int, rng: np.random.Generator
) -> tuple[Terms, dict[str, np.ndarray]]:
    sizes = np.append(study.phase1_sizes, effective_size(study.record.patients))
    odds = np.where(sizes >= pilot.size, _BEYOND_THE_PILOT, 1) * (sizes <= REACH * pilot.size)
    rows = rng.choice(len(sizes), count, p=odds / odds.sum())
    columns = rng.integers(min(len(pilot.panel_sizes), len(study.panel_sizes)), size=count)
    draws = study.draws_with_reference[rows, columns]
    kind = trial.question if trial.kind == "real" else trial.kind
    if kind == "simulated" and not pilot.signal.found:
        kind = "simulated, no signal yet"
    kind = kind if kind in _KINDS else "altered"
    is_lucky = trial.kind == "real" and trial.is_hard and pilot.signal.found
    figures = {
        "source": source.study,
        "cohort": trial.study,
        "is_external": source is not trial,
        "caution": _LUCKY_PILOT if is_lucky else 1,
        "has_signal": pilot.signal.found,
        "pilot": pilot.effective_size,
        "phase1": sizes[rows],
        "study": sizes[-1],
        "measured": pilot.measured(sizes)[rows, columns],
        "pilot_reference": pilot.rising[-1, columns],
        "median": np.median(draws, axis=1),
        "draw": draws[np.arange(count), rng.integers(draws.shape[1], size=count)],
        "reference": study.reference[columns],
        **{question: prior[kind] / len(source.starts) for question, prior in PRIORS.items()},
    }
    evidence = {name: term[columns] for name, term in pilot.evidence.items()}
    return evidence, {name: np.broadcast_to(each, count) for name, each in figures.items()}
