"""The genes that a panel may hold. No rule here looks at the labels."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from panelplan.dataset import Dataset
from panelplan.errors import InputError
from panelplan.genes import current_symbol, meanings, repeats_a_gene, split_symbols, unversioned
from panelplan.settings import GeneRules
from panelplan.wording import counted, listed


@dataclass(frozen=True, eq=False)
class Candidates:
    columns: np.ndarray  # of the dataset
    forced: tuple[int, ...]  # positions among `columns`
    notes: tuple[str, ...]

    def values(self, dataset: Dataset) -> np.ndarray:
        return np.take(dataset.X, self.columns, axis=1)


def find_candidates(dataset: Dataset, rules: GeneRules) -> Candidates:
    symbols = np.array(dataset.symbols or [""] * len(dataset.genes), dtype=object)
    preferred = _by_preference(dataset, symbols)
    forced, excluded = _forced_and_excluded(dataset, rules, preferred)
    faint = np.quantile(dataset.X, 0.9, axis=0) < np.quantile(dataset.X, rules.floor)
    faint &= ~forced & ~excluded
    allowed = ~excluded & ~faint
    repeated = np.zeros(len(symbols), bool)
    if rules.one_probe_per_gene:
        order = np.r_[np.flatnonzero(forced), preferred[(allowed & ~forced)[preferred]]]
        repeated[order] = repeats_a_gene(symbols[order])
    columns = np.flatnonzero(allowed & (forced | ~repeated))
    if len(columns) == 0:
        raise InputError("No gene is left for the panel. Rule out fewer, or lower the floor.")

    notes = [
        f"{counted(int(dropped.sum()), noun)} {reason}."
        for dropped, noun, reason in (
            (excluded, "gene", "ruled out"),
            (faint, "gene", "under the expression floor left out"),
            (repeated & ~forced, "probe", "left out for another probe of the same gene"),
        )
        if dropped.any()
    ]
    if (repeated & forced).any():
        notes.append(
            f"Several probes of {listed(symbols[repeated & forced])} are forced in, so the panel "
            "has fewer genes than markers."
        )
    positions = tuple(np.flatnonzero(forced[columns]).tolist())
    return Candidates(columns, positions, tuple(notes))


def _by_preference(dataset: Dataset, symbols: np.ndarray) -> np.ndarray:
    """The columns, brightest first, and those that measure several genes at once last."""
    is_shared = [len(split_symbols(text)) > 1 for text in symbols]
    return np.lexsort((-dataset.X.mean(axis=0), is_shared))


def _forced_and_excluded(
    dataset: Dataset, rules: GeneRules, preferred: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    forced, excluded = np.zeros((2, len(dataset.genes)), bool)
    if not rules.forced and not rules.excluded:
        return forced, excluded
    names = _Names(dataset)
    for name in rules.excluded:
        excluded[names.columns(name, "rule out")] = True
    wanted = {name: names.columns(name, "force in") for name in rules.forced}
    # A probe that is named by its ID goes first, and then also serves for its gene.
    for name in sorted(wanted, key=lambda name: len(wanted[name])):
        probes = preferred[np.isin(preferred, wanted[name]) & ~excluded[preferred]]
        if len(probes) == 0:
            raise InputError(f"{name} is both forced in and ruled out. Take it off one list.")
        if not rules.one_probe_per_gene:
            forced[probes] = True
        elif not forced[probes].any():
            forced[probes[0]] = True
    return forced, excluded


class _Names:
    """Finds genes by ID or symbol, then in any case, and last by an old symbol or an alias."""

    def __init__(self, dataset: Dataset) -> None:
        self._exact: dict[str, set[int]] = defaultdict(set)
        self._folded: dict[str, set[int]] = defaultdict(set)
        self._current: dict[str, set[int]] = defaultdict(set)
        for column, gene in enumerate(dataset.genes):
            text = dataset.symbols[column] if dataset.symbols else ""
            for name in filter(None, (gene, unversioned(gene), text, *split_symbols(text))):
                self._exact[name].add(column)
                self._folded[name.casefold()].add(column)
            for symbol in filter(None, map(current_symbol, split_symbols(text))):
                self._current[symbol].add(column)

    def columns(self, name: str, action: str) -> list[int]:
        name = name.strip()
        if found := self._exact.get(name) or self._folded.get(unversioned(name).casefold()):
            return list(found)
        genes = meanings(name) or meanings(name.upper())
        if self._current.keys().isdisjoint(genes):
            raise InputError(
                f"Cannot {action} '{name}': no gene in the data has that ID or symbol. "
                "Check the spelling, or add an annotation file."
            )
        if len(genes) > 1:
            raise InputError(
                f"Cannot {action} '{name}': it is an alias of several genes ({listed(genes)}). "
                "Give the symbol of the one you mean."
            )
        return list(self._current[genes[0]])
