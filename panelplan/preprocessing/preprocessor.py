"""The fitted preprocessing, applied to new samples one at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from panelplan.arrays import Floats
from panelplan.cohort import Cohort
from panelplan.errors import InputError
from panelplan.preprocessing.filtering import find_genes
from panelplan.preprocessing.recipe import SMALL_PANEL, is_logged
from panelplan.preprocessing.steps import Steps, detected, log_levels, rising_with_rna
from panelplan.settings import Recipe
from panelplan.wording import SCALE_NAMES, counted, listed

MOST_ABSENT_FOR_NORMALISING = 0.05
ANOTHER_PLATFORM = "The scale or platform differs from that of the training data"
UNMEASURED = "Too few genes were measured."
_RANGE_STEP = 0.1  # standard deviations


@dataclass(frozen=True, eq=False)
class TrainingSummary:
    """What the training samples looked like, so that data of another kind is noticed.

    The arrays are by gene, of the processed values. Spans and shifts are of whole samples.
    """

    mean: Floats
    sd: Floats
    low: Floats
    high: Floats
    n_samples: int
    narrowest_span: float
    widest_span: float
    largest_shift: float

    @classmethod
    def of(cls, raw: np.ndarray, processed: np.ndarray, steps: Steps) -> "TrainingSummary":
        mean, sd = np.nanmean(processed, axis=0), np.nanstd(processed, axis=0)
        spans = [_span(sample, steps) for sample in raw]
        return cls(
            mean=mean,
            sd=sd,
            low=np.nanmin(processed, axis=0),
            high=np.nanmax(processed, axis=0),
            n_samples=len(raw),
            narrowest_span=min(spans),
            widest_span=max(spans),
            largest_shift=max(abs(_shift(sample, mean, sd)) for sample in processed),
        )

    def part(self, columns: np.ndarray, training: np.ndarray, steps: Steps) -> "TrainingSummary":
        """Of those genes alone, whose processed values are `training`."""
        mean, sd, low, high = (a[columns] for a in (self.mean, self.sd, self.low, self.high))
        shift = max(self.largest_shift, *(abs(_shift(sample, mean, sd)) for sample in training))
        spans = [self.narrowest_span, self.widest_span]
        if _keeps_logs(steps):
            spans += [_span(sample, steps) for sample in training]
        decimals = 2 - int(np.floor(np.log10(np.median(sd[sd > 0]))))  # keeps a model's file small
        mean, sd, low, high = (a.round(decimals) for a in (mean, sd, *widened(mean, sd, low, high)))
        return TrainingSummary(mean, sd, low, high, self.n_samples, min(spans), max(spans), shift)

    def objection(self, raw: np.ndarray, processed: np.ndarray, steps: Steps) -> str | None:
        """Why one sample cannot be the same kind of measurement, if it cannot."""
        n_genes = np.count_nonzero(~np.isnan(processed))
        if not n_genes:
            return None
        if n_genes >= 0.75 * len(processed):  # a part of the genes has a shape of its own
            # Normalising hides the scale, so it is judged on the values as read. Log ratios to
            # another base stay near zero and within range, so they show only in their span.
            is_normalised = steps.recipe.normalisation != "none"
            if is_normalised or (_keeps_logs(steps) and n_genes >= SMALL_PANEL):
                span, slack = _span(raw, steps), (2 if is_normalised else 1.5) + 10 / n_genes
                if span < self.narrowest_span / slack:
                    return (
                        "the values span a much narrower range, as if logged, or to a higher base"
                    )
                # One wild value is a failed gene, and no other scale.
                if _span(np.delete(raw, np.nanargmax(raw)), steps) > self.widest_span * slack:
                    return "the values span a much wider range, as if they had not been logged"
            shift = abs(_shift(processed, self.mean, self.sd))
            if shift > 2 * self.largest_shift + 1 + 10 / n_genes:
                return "the values are shifted as a whole"
        # Few samples understate a gene's range, and few genes can all be extreme by chance.
        margin = (self.high - self.low) * (6 / self.n_samples + 2 / n_genes)
        outside = (processed < self.low - margin) | (processed > self.high + margin)
        if outside.sum() > n_genes / 2:
            return "most genes lie outside the range of the training samples"
        return None


def widened(
    mean: np.ndarray, sd: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A range rounded outward, since each of its ends is one patient's own value."""
    step = _RANGE_STEP * sd + 1e-12
    return mean + step * np.floor((low - mean) / step), mean + step * np.ceil((high - mean) / step)


def _keeps_logs(steps: Steps) -> bool:
    return steps.recipe.normalisation == "none" and is_logged(steps.scale)


def _span(sample: np.ndarray, steps: Steps) -> float:
    """Doublings from the weak genes to the highest ones, which loading does not change."""
    levels = log_levels(sample, steps.scale, steps.floor)
    levels = levels[~np.isnan(levels)]
    ends = [0.1, 0.9] if _keeps_logs(steps) else [0.25, 0.99]  # a sample of genes has no steady top
    return float(np.ptp(np.quantile(levels, ends))) if levels.size else 0.0


def _shift(sample: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> float:
    """The middle gene's distance from its training mean, in standard deviations."""
    known = (sd > 0) & ~np.isnan(sample)
    return float(np.median((sample - mean)[known] / sd[known])) if known.any() else 0.0


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """Plain parameters fitted on the training samples. Arrays follow the order of `inputs`.

    `training` and the batch offsets cover the leading inputs, which are watched. Any others serve
    only to normalise.
    """

    inputs: tuple[str, ...]  # the genes read: `genes`, and any that serve only as a reference
    genes: tuple[str, ...]
    steps: Steps
    training: TrainingSummary
    batch_offsets: dict[str, Floats]
    scale_as_given: str | None = None  # of the training files: delta Ct is "log" once it is read
    aliases: dict[str, tuple[str, ...]] = field(default_factory=dict)  # other names, by input

    @property
    def recipe(self) -> Recipe:
        return self.steps.recipe

    def matched(self, cohort: Cohort) -> Cohort:
        """The cohort with the training IDs for the genes that it names in another way."""
        columns, inputs = cohort.values.columns, pd.Index(self.inputs)
        is_needed = inputs.isin(self.genes) | ~np.isnan(self.steps.profile)
        if inputs[is_needed].isin(columns).all():
            return cohort
        absent, is_free = inputs.difference(columns), ~columns.isin(inputs)
        symbols = None if cohort.symbols is None else cohort.symbols[is_free]
        names = [(gene, *self.aliases.get(gene, ())) for gene in absent]
        found = find_genes(names, columns[is_free], symbols, unique=True)
        claims = Counter(found)
        ids = {name: gene for name, gene in zip(found, absent, strict=True) if claims[name] == 1}
        ids.pop("", None)
        if not ids:
            return cohort
        pairs = listed((f"{name} as {gene}" for name, gene in ids.items()), 5)
        return replace(
            cohort,
            values=cohort.values.rename(columns=ids),
            symbols=None if cohort.symbols is None else cohort.symbols.rename(ids),
            notes=(*cohort.notes, f"Matched genes by their other names: {pairs}."),
        )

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
        filled = np.where(np.isnan(values), self.training.mean, values)
        return pd.DataFrame(filled[:, columns], index=samples, columns=wanted)

    def process(
        self, cohort: Cohort, genes: Sequence[str] | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Samples x the watched inputs, with their gaps; and why each is unusable, or "".

        Only a fault of the whole file is refused.
        """
        wanted = list(self.genes if genes is None else genes)
        self._check_genes(cohort, wanted)
        self._check_scale(cohort)
        raw, processed = self._read(cohort)
        objections = np.full(len(raw), "", dtype=object)
        for row, sample in enumerate(processed):
            if objection := self.training.objection(raw[row], sample, self.steps):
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
        order = watched
        if self.recipe.normalisation != "none":
            order = np.r_[watched, np.setdiff1d(np.arange(len(self.inputs)), watched)]
        return replace(
            self,
            inputs=tuple(self.inputs[i] for i in order),
            genes=tuple(self.genes[i] for i in columns),
            steps=replace(self.steps, profile=self.steps.profile[order]),
            training=self.training.part(watched, X, self.steps),
            batch_offsets={batch: offset[watched] for batch, offset in self.batch_offsets.items()},
        )

    def finish(self, processed: np.ndarray, sheet: pd.DataFrame) -> np.ndarray:
        """Remove the batch offsets and fill the gaps, in place."""
        self._without_batches(processed, sheet)
        np.copyto(processed, self.training.mean, where=np.isnan(processed))
        return processed

    def _read(self, cohort: Cohort, slip: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The inputs as read, and the watched inputs as processed."""
        table = cohort.values
        places = table.columns.get_indexer(self.inputs)
        values = table.to_numpy(dtype=float).take(places + slip, axis=1, mode="wrap")
        values[:, places < 0] = np.nan
        raw = rising_with_rna(values, cohort.scale)
        return raw, self.steps.apply(raw)[:, : len(self.training.mean)]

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
