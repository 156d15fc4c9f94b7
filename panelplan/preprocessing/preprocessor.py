"""The fitted preprocessing, applied to new samples one at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from panelplan.cohort import Cohort
from panelplan.errors import InputError
from panelplan.preprocessing.envelope import Envelope
from panelplan.preprocessing.recipe import Recipe
from panelplan.preprocessing.steps import Steps, detected, rising_with_rna
from panelplan.wording import SCALE_NAMES, counted, listed

MOST_ABSENT_FOR_NORMALISING = 0.05
ANOTHER_PLATFORM = "The scale or platform differs from that of the training data"
UNMEASURED = "Too few genes were measured."


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """Plain parameters fitted on the training samples. Arrays follow the order of `inputs`.

    The envelope and the batch offsets may stop short of the inputs that serve only to normalise.
    """

    inputs: tuple[str, ...]  # the genes read: `genes`, and any that serve only as a reference
    genes: tuple[str, ...]
    steps: Steps
    envelope: Envelope
    batch_offsets: dict[str, np.ndarray]
    scale_as_given: str | None = None  # of the training files: delta Ct is "log" once it is read

    @property
    def recipe(self) -> Recipe:
        return self.steps.recipe

    def transform(self, cohort: Cohort, genes: Sequence[str] | None = None) -> pd.DataFrame:
        """Samples x `genes` on the training scale. No sample affects another's values.

        Refuses the file if one sample is unusable; `process` names those samples instead.
        """
        wanted = list(self.genes if genes is None else genes)
        values, objections = self.process(cohort, wanted)
        samples = cohort.values.index
        if (unmeasured := objections == UNMEASURED).any():
            raise InputError(
                f"Too few genes were measured in {listed(samples[unmeasured])}. "
                "Remove these samples from the file, or measure them again."
            )
        if first := next(filter(None, objections), ""):
            raise InputError(
                f"{first} That concerns {listed(samples[objections != ''])}. Use samples that "
                "were measured and exported in the same way as the training data."
            )
        columns = pd.Index(self.inputs).get_indexer(wanted)
        filled = np.where(np.isnan(values), self.envelope.mean, values)
        return pd.DataFrame(filled[:, columns], index=samples, columns=wanted)

    def process(
        self, cohort: Cohort, genes: Sequence[str] | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Samples x the envelope's inputs, with their gaps; and why each is unusable, or "".

        Only a fault of the whole file is refused.
        """
        wanted = list(self.genes if genes is None else genes)
        self._check_scale(cohort)
        self._check_genes(cohort, wanted)
        raw, processed = self._read(cohort)
        objections = np.full(len(raw), "", dtype=object)
        for row, sample in enumerate(processed):
            if objection := self.envelope.objection(raw[row], sample, self.steps):
                objections[row] = f"{ANOTHER_PLATFORM}: {objection}."
        objections[self._unmeasured(raw, pd.Index(self.inputs).get_indexer(wanted))] = UNMEASURED
        return self._without_batches(processed, cohort.samples), objections

    def neighbours(self, cohort: Cohort) -> list[np.ndarray]:
        """As `process` gives them, had each gene the values of the file's row before, or after."""
        return [self._without_batches(self._read(cohort, by)[1], cohort.samples) for by in (-1, 1)]

    def narrowed(self, columns: np.ndarray, watched: np.ndarray, X: np.ndarray) -> "Preprocessor":
        """All that it takes to transform those `columns` of `genes`, and to check them.

        `watched` are positions among the inputs, those columns first; `X` is their training data.
        """
        kept = watched
        if self.recipe.normalisation != "none":
            kept = np.r_[watched, np.setdiff1d(np.arange(len(self.inputs)), watched)]
        return replace(
            self,
            inputs=tuple(self.inputs[i] for i in kept),
            genes=tuple(self.genes[i] for i in columns),
            steps=replace(self.steps, profile=self.steps.profile[kept]),
            envelope=self.envelope.part(watched, X, self.steps),
            batch_offsets={batch: offset[watched] for batch, offset in self.batch_offsets.items()},
        )

    def finish(self, processed: np.ndarray, sheet: pd.DataFrame) -> np.ndarray:
        """Remove the batch offsets and fill the gaps, in place."""
        self._without_batches(processed, sheet)
        np.copyto(processed, self.envelope.mean, where=np.isnan(processed))
        return processed

    def _read(self, cohort: Cohort, slip: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The inputs as read, and the envelope's inputs as processed."""
        table = cohort.values
        places = table.columns.get_indexer(self.inputs)
        values = table.to_numpy(dtype=float).take(places + slip, axis=1, mode="wrap")
        values[:, places < 0] = np.nan
        raw = rising_with_rna(values, cohort.scale)
        return raw, self.steps.apply(raw)[:, : len(self.envelope.mean)]

    def _without_batches(self, processed: np.ndarray, sheet: pd.DataFrame) -> np.ndarray:
        column = self.recipe.batch
        if column is not None:
            if column not in sheet:
                raise InputError(
                    f"The training data was adjusted for {column!r}. Add a sample sheet with that "
                    "column; a sample from a new batch needs a new name in it."
                )
            for batch, offset in self.batch_offsets.items():
                processed[(sheet[column] == batch).to_numpy()] -= offset
        return processed

    def _check_scale(self, cohort: Cohort) -> None:
        if cohort.scale != self.steps.scale:
            raise InputError(
                f"The new samples were read as {SCALE_NAMES[cohort.scale]}, but the training data "
                f"holds {SCALE_NAMES[self.steps.scale]}. Export them on the same scale as the "
                f"training data or, if they are on it, set the scale to {self.steps.scale}."
            )

    def _check_genes(self, cohort: Cohort, wanted: list[str]) -> None:
        if unknown := sorted(set(wanted) - set(self.genes)):
            raise InputError(
                f"The training data has no usable values for {listed(unknown)}. "
                "Choose among its genes."
            )
        present = set(cohort.values.columns)
        if absent := [gene for gene in wanted if gene not in present]:
            raise InputError(
                f"The new samples lack {len(absent):,} of the {counted(len(wanted), 'gene')} "
                f"needed: {listed(absent)}. Use a file from the same platform, with the same "
                "kind of gene IDs."
            )
        needed = [self.inputs[i] for i in np.flatnonzero(~np.isnan(self.steps.profile))]
        absent = [gene for gene in needed if gene not in present]
        if len(absent) > MOST_ABSENT_FOR_NORMALISING * len(needed):
            raise InputError(
                f"Normalising a sample takes {counted(len(needed), 'gene')}, and the new samples "
                f"lack {len(absent):,} of them: {listed(absent)}. Use the full matrix."
            )

    def _unmeasured(self, raw: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """A sample made mostly of filled-in values would get a call that rests on nothing."""
        unusable = np.isnan(raw[:, columns]).mean(axis=1) > 0.5
        if self.recipe.normalisation != "none":
            anchors = raw[:, ~np.isnan(self.steps.profile)]
            unusable |= ~detected(anchors, self.steps.scale, self.steps.floor).any(axis=1)
        return unusable
