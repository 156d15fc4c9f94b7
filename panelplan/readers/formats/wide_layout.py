"""Which rows and columns of a table with genes in rows hold values, IDs and facts.

A row is a clinical fact if it is text, has a usual clinical name, starts with "_", is named as the
label or patient, or is a 0/1 code among fractions. Before or after 20 or more genes, so are names
such as "RNA amount (ng)", and those beyond a clinical one that name no gene.
"""

import re
from collections import Counter
from itertools import dropwhile, takewhile

import numpy as np

from panelplan.errors import InputError
from panelplan.genes import is_symbol
from panelplan.readers import names
from panelplan.readers.parts import Reading
from panelplan.readers.table.grid import Grid, unique_names
from panelplan.readers.table.numbers import MISSPELLED_NUMBER, Kind, holds_numbers

_CODES = ({0, 1}, {1, 2}, {-1, 1}, {0, 1, 2})
# A unit in brackets, or several words of which one is in lower case and none is a number.
_WORDED = re.compile(r"[(\[](%|[a-zµμ]{1,4}([/ ]\w{1,3})?)[)\]]$|^(?=.*[ _.])(?=.*[a-z]{4})\D+$")


def find_columns(grid: Grid, listed_samples: set[str], reading: Reading) -> tuple[np.ndarray, int]:
    """The columns of values, and the column of gene IDs."""
    header = grid.header
    is_value = holds_numbers(grid.kinds[1:]) | _misspelled(grid)
    # With samples in rows these names are sample IDs, and only a summary is no sample.
    known = [names.SUMMARY] if grid.transposed else [names.GENE_FACT, names.ID_NAME]
    if {"logFC", "t", "B"} <= set(header):  # limma's statistics; elsewhere B is a sample
        is_value &= ~np.isin(header, ["t", "B"])
    labels = unique_names(header)
    is_asked_for = [
        name in listed_samples or label in reading.use
        for name, label in zip(header, labels, strict=True)
    ]
    is_value &= is_asked_for | np.array(
        [not any(name in kind for kind in known) for name in header]
    )
    if grid.transposed:
        is_value[0] = False
        return np.flatnonzero(is_value), 0
    is_value[0] &= first_column_is_values(grid)
    if (chosen := reading.chosen("gene_column", labels)) is not None:
        is_value[chosen] = False
    candidates = [int(j) for j in np.flatnonzero(~is_value)]
    if not candidates:
        raise InputError(f"{grid.source} has no gene IDs. Add them as the first column.")
    if chosen is None:
        chosen = min(candidates, key=lambda j: _gene_column_rank(grid, j))
    choices = [j for j in candidates if j == chosen or header[j] not in names.GENE_FACT or j < 3]
    reading.decide("gene_column", labels[chosen], [labels[j] for j in choices])
    return np.flatnonzero(is_value), chosen


def first_column_is_values(grid: Grid) -> bool:
    """Whether a table starts with its values, with no column of IDs before them."""
    corner = grid.header[0]
    if not corner or corner in names.ID_NAME or re.search(r"\bid$", names.words(corner)):
        return False
    if (grid.kinds[1:, 0] == Kind.TEXT).mean() > 0.5:
        return False
    first, second = grid.select(slice(1, None), [0, 1]).numbers().T
    counts_up = (np.diff(first) > 0).all()
    return not (could_be_ids(first) and (counts_up or (second % 1 != 0).any()))


def could_be_ids(numbers: np.ndarray) -> bool:
    return bool((numbers % 1 == 0).all() and len(np.unique(numbers)) == len(numbers))


def _misspelled(grid: Grid) -> np.ndarray:
    """Columns of "<5" or of the wrong decimal mark: values to refuse, not text to set aside."""
    top = grid.select(slice(1, 21))
    found = np.zeros(grid.shape[1], bool)
    for j in np.flatnonzero((top.kinds == Kind.TEXT).mean(axis=0) > 0.5).tolist():
        found[j] = all(MISSPELLED_NUMBER.fullmatch(cell) for cell in top.column(j))
    return found


def _gene_column_rank(grid: Grid, j: int) -> float:
    name = grid.header[j]
    filled = (grid.kinds[1:, j] > Kind.MISSING).mean()
    is_text = (grid.kinds[1:, j] == Kind.TEXT).mean() > 0.5
    top = grid.select(slice(1, 201)).column(j)
    if name not in names.ID_NAME and 2 * max(Counter(top).values()) > max(len(top), 5):
        return 20  # a class of genes, such as Endogenous or protein_coding
    if j == 0 and is_text and name not in names.DESCRIPTION and name not in names.GENE_NAME:
        return 0.5
    ranks = (rank for rank, known in enumerate(names.GENE_COLUMNS) if name in known)
    unknown = len(names.GENE_COLUMNS) + (j > 0 or name in names.DESCRIPTION or not name)
    return next(ranks, unknown) + 10 * (filled < 0.5)


def find_rows(
    grid: Grid, columns: np.ndarray, gene_column: int, reading: Reading
) -> tuple[list[int], list[int]]:
    """The rows of genes, and the rows of facts about the samples."""
    block = grid.select(slice(None), columns)
    has_numbers = holds_numbers(block.kinds.T)
    highest = block.kinds.max(axis=1, initial=Kind.ABSENT)
    ids = grid.column(gene_column)
    options = ("label", "patient", "sample_column")
    asked_for = [i for option in options if (i := reading.chosen(option, ids)) is not None]
    coded = _coded_rows(block)
    has_header = not (grid.transposed and first_column_is_values(grid.T))
    named_as_facts = names.sample_facts(ids) | _facts_at_the_ends(ids, grid.transposed)
    if grid.transposed:
        named_as_facts |= names.ID_NAME.among(ids)
    is_fact = np.zeros(len(ids), bool)
    if named_as_facts := {name for name in named_as_facts if name not in names.SUMMARY}:
        is_fact[:] = [name in named_as_facts for name in ids]
    is_fact[list(coded)] = True
    if reading.use:
        is_fact &= [name not in reading.use for name in ids]
    is_fact[list(asked_for)] = True
    is_gene = has_numbers & ~is_fact
    is_gene[0] &= not has_header
    genes, facts, empty = np.flatnonzero(is_gene).tolist(), [], []
    for i in np.flatnonzero(~is_gene)[int(has_header) :].tolist():
        name = ids[i]
        if is_fact[i]:
            facts.append(i)
        elif _is_unmeasured_gene(name, highest[i]):
            genes.append(i)
        elif highest[i] == Kind.TEXT:
            misspelled = all(MISSPELLED_NUMBER.fullmatch(cell) for cell in block.row(i))
            (genes if misspelled else facts).append(i)
        else:
            empty.append(name)
    reading.set_aside("Set aside for having no values", empty)
    return sorted(genes), [0, *facts] if has_header else facts


def _facts_at_the_ends(ids: list[str], are_columns: bool) -> set[str]:
    """Before or after many gene IDs: names like "RNA amount (ng)", and columns beyond a fact."""
    if len(ids) < 20 or 10 * sum(map(_is_worded, ids[:: len(ids) // 200 + 1])) > min(len(ids), 200):
        return set()

    def is_no_gene(name: str) -> bool:
        is_gene = re.search(r"\d", name) or is_symbol(name.upper())
        return _is_worded(name) or names.is_sample_fact(name) or not is_gene

    found = set()
    for end in (ids[1:], ids[::-1]):
        outwards = list(takewhile(is_no_gene, end))[::-1]
        if 2 * len(outwards) < len(ids):
            found |= set(filter(_is_worded, outwards))
            if are_columns:
                found |= set(dropwhile(lambda name: not names.is_sample_fact(name), outwards))
    return found


def _is_worded(name: str) -> bool:
    return _WORDED.search(name) is not None


def _is_unmeasured_gene(name: str, highest_kind: np.uint8) -> bool:
    """A row of missing markers, or of blanks beside an ID; blanks beside words are a footnote."""
    return highest_kind == Kind.MISSING or (highest_kind == Kind.BLANK and len(name.split()) == 1)


def _coded_rows(block: Grid) -> set[int]:
    """A few rows of 0 and 1, or of 1 and 2, among fractions: outcomes, whatever their names."""
    if block.shape[1] < 8:
        return set()
    start = block.select(slice(None), slice(8)).numbers()
    likely = np.flatnonzero(np.isin(start, (-1, 0, 1, 2)).all(axis=1))
    if not 0 < len(likely) <= 20:
        return set()
    if 20 * (np.delete(start, [0, *likely], axis=0) % 1 == 0).sum() > start.size:
        return set()
    levels = [set(row[~np.isnan(row)]) for row in block.select(likely).numbers()]
    return {int(i) for i, found in zip(likely, levels, strict=True) if found in _CODES}


def find_sample_ids(
    grid: Grid, columns: np.ndarray, gene_column: int, fact_rows: list[int], reading: Reading
) -> tuple[list[str], list[int]]:
    """The sample IDs, from the fact row that best names them, and the other fact rows."""
    titles = unique_names(grid.select(fact_rows).column(gene_column))
    cells = [grid.select([i], columns).row(0) for i in fact_rows]
    is_fact = [names.is_sample_fact(title) and title not in names.ID_NAME for title in titles]
    # A fact that merely happens to differ in every sample, such as age, names none.
    distinct = [k for k, row in enumerate(cells) if len({*row, ""}) > len(row) and not is_fact[k]]
    header = [0] if fact_rows[:1] == [0] and not is_fact[0] else []
    named = [k for k, title in enumerate(titles) if title in names.SAMPLE_NAME]
    patients = [k for k, title in enumerate(titles) if title in names.PATIENT]
    ranked = [
        *([] if grid.transposed else header),
        *(k for k in named if k in distinct),
        *named,
        *distinct,
        *(k for k in header if k not in patients),
    ]
    chosen = reading.chosen("sample_column", titles)
    if chosen is None and not ranked:
        reading.note(f"{grid.source} has no sample IDs, so samples are named by their position.")
        word = "row" if grid.transposed else "column"
        return [f"{word} {position + 1}" for position in grid.columns[columns]], fact_rows
    chosen = ranked[0] if chosen is None else chosen
    if grid.transposed:
        choices = [titles[k] for k in sorted({chosen, *distinct})]
        reading.decide("sample_column", titles[chosen], choices)
    return cells[chosen], [i for k, i in enumerate(fact_rows) if k != chosen or k in patients]
