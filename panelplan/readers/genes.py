"""The rules for gene IDs: summaries, controls, Excel's dates and repeats."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from panelplan.cohort import Scale
from panelplan.readers.excel_dates import damaged_ids, symbols_of_dates
from panelplan.readers.matrix import no_values
from panelplan.readers.names import SUMMARY, matching
from panelplan.readers.parts import Matrix, Reading

_SPIKE_IN = r"^((POS|NEG)_[A-H]([(.].*)?|ERCC[-_]\d{5}.*)$"


def only_genes(matrix: Matrix, reading: Reading) -> Matrix:
    """The rows that are genes. A total must go before the scale is judged."""
    genes = matrix.genes
    aside = reading.set_aside(
        "Set aside because Excel gave several genes one ID", damaged_ids(genes)
    )
    genes = _restored_ids(genes, aside, reading)
    summaries = SUMMARY.among(genes).union(matching("^__", genes))
    for reason, found in {
        "Set aside as summaries, not genes": sorted(summaries, key=genes.index),
        "Set aside as spike-in controls": matching(_SPIKE_IN, genes),
    }.items():
        aside |= reading.set_aside(reason, found, could_be="gene")
    aside |= reading.unwanted_among(genes)
    if not aside:
        return replace(matrix, genes=genes)
    kept = [i for i, gene in enumerate(genes) if gene not in aside]
    if not kept:
        raise no_values(matrix.source)
    return replace(matrix, values=matrix.values[kept], genes=[genes[i] for i in kept])


def _restored_ids(ids: list[str], aside: set[str], reading: Reading) -> list[str]:
    """A date stays as it is where its symbol would be that of another row."""
    symbols = symbols_of_dates(ids)
    taken = Counter(
        [*symbols.values(), *set(symbols.values()).intersection(ids if symbols else ())]
    )
    return _restore(
        ids, {d: s for d, s in symbols.items() if taken[s] == 1 and d not in aside}, reading
    )


def restore_symbols(symbols: list[str], reading: Reading) -> list[str]:
    """A column of symbols, with those that Excel turned into dates turned back."""
    return _restore(symbols, symbols_of_dates(symbols), reading)


def _restore(names: list[str], symbols: dict[str, str], reading: Reading) -> list[str]:
    shown = [f"{date} = {symbol}" for date, symbol in symbols.items()]
    reading.note_names("Gene symbols that Excel had made into dates, restored", shown)
    return [symbols.get(name, name) for name in names] if symbols else names


def merge_repeats(matrix: Matrix, scale: Scale, reading: Reading) -> Matrix:
    """The matrix with one row for each gene."""
    if len(set(matrix.genes)) == len(matrix.genes):
        return matrix
    rows = defaultdict(list)
    for i, gene in enumerate(matrix.genes):
        rows[gene].append(i)
    values = matrix.values[[own[0] for own in rows.values()]]
    for i, own in enumerate(rows.values()):
        if len(own) > 1:
            values[i] = merge_rows(matrix.values[own], scale)
    how = "summed" if scale == "counts" else "averaged"
    repeated = [gene for gene, own in rows.items() if len(own) > 1]
    reading.note_names(f"Repeated gene IDs, whose rows are {how}", repeated)
    return replace(matrix, values=values, genes=list(rows))


def merge_rows(rows: np.ndarray, scale: Scale) -> np.ndarray:
    """The sum of counts or the mean of other values, where any row has one."""
    rows = np.sort(rows, axis=0)  # so that rounding does not depend on the file's order
    measured = np.isfinite(rows)
    total = np.where(measured, rows, 0).sum(axis=0)
    merged = total if scale == "counts" else total / measured.sum(axis=0).clip(min=1)
    return np.where(measured.any(axis=0), merged, rows[0])
