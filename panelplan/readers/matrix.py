"""Take a Matrix out of a grid whose layout is known. Every wide format ends here."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from panelplan.errors import AmbiguousInput, InputError
from panelplan.readers import limits
from panelplan.readers.names import matching, sample_of_file
from panelplan.readers.parts import Matrix, Reading
from panelplan.readers.qpcr_units import QPCR_SCALES, mentions_qpcr
from panelplan.readers.table.grid import Grid, Positions, unique_names
from panelplan.readers.table.numbers import DECIMAL_MARKS, FAILED_FORMULA, Kind
from panelplan.wording import counted, listed

ANNOTATION = "Set aside as annotation, not samples"
EMPTY_SAMPLES = "Samples set aside for having no values"
_MOST_LOGS_OF_ZERO = 10
_NO_ID = r"^(#?N/?A|<NA>|NaN|null|NULL|None|[Uu]nknown|-*|[.?])$"
_NO_AMPLIFICATION = re.compile(r"undet(ermined|\.)?|no ?(ct|cq|amp)", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """Where things are in a grid that has its genes in rows."""

    gene_rows: Positions
    gene_column: int
    sample_columns: Positions
    sample_ids: list[str]
    fact_rows: Positions = ()
    fact_column: int = 0  # holds the names of the fact rows
    symbol_column: int | None = None
    descriptions: Sequence[str] = ()  # as in Matrix


def extract(grid: Grid, layout: Layout, reading: Reading) -> Matrix:
    limits.check_samples(grid.source, len(layout.sample_ids))
    if not len(layout.gene_rows) or not len(layout.sample_columns):
        raise no_values(grid.source)
    gene_rows, genes = _named_rows(grid.select(layout.gene_rows), layout.gene_column, reading)
    block = gene_rows.select(slice(None), layout.sample_columns)
    descriptions = [*layout.descriptions, *(["qPCR"] if _mentions_no_amplification(block) else [])]
    is_ct = reading.options["scale"] in QPCR_SCALES or mentions_qpcr(descriptions)
    samples = _sample_ids(block, layout.sample_ids, reading)
    if not is_ct:
        _refuse_repeats(grid.source, samples)
    values = checked_numbers(block, reading, is_ct=is_ct, name=lambda i, j: (genes[i], samples[j]))

    fact_rows = grid.select(list(layout.fact_rows))
    fact_block = fact_rows.select(slice(None), layout.sample_columns)
    names = unique_names(fact_rows.column(layout.fact_column))
    facts = {name: fact_block.row(i) for i, name in enumerate(names)}
    matrix = Matrix(grid.source, values, genes, pd.DataFrame(facts, index=samples, dtype=str))
    matrix.descriptions = descriptions
    if layout.symbol_column is not None:
        pairs = sorted(zip(genes, gene_rows.column(layout.symbol_column), strict=True))
        matrix.symbols = dict(pairs)
    return matrix


def _named_rows(rows: Grid, gene_column: int, reading: Reading) -> tuple[Grid, list[str]]:
    """The rows that have a gene ID, and those IDs. Rows that share "NA" are not one gene."""
    genes = rows.column(gene_column)
    markers = Counter(matching(_NO_ID, genes))
    blanks = {marker for marker, n in markers.items() if n > 1 or not marker}
    if not blanks:
        return rows, genes
    word = "column" if rows.transposed else "row"
    places = {i: f"{word} {rows.rows[i] + 1}" for i, gene in enumerate(genes) if gene in blanks}
    aside = reading.set_aside("Set aside for having no gene ID", places.values(), could_be="gene")
    kept = [i for i in range(len(genes)) if places.get(i) not in aside]
    if not kept:
        raise no_values(rows.source)
    return rows.select(kept), [places.get(i, genes[i]) for i in kept]


def no_values(source: str) -> InputError:
    return InputError(
        f"{source} holds no table of expression values. If it is a sample sheet, labels or an "
        "annotation, give it together with the expression file (for RNA-seq from GEO, the "
        "counts in the supplementary files)."
    )


def checked_numbers(
    block: Grid, reading: Reading, *, is_ct: bool, name: Callable[[int, int], tuple[str, str]]
) -> np.ndarray:
    """The numbers of a block, which must hold nothing else. `name` gives a cell's IDs."""
    kinds = block.kinds
    refused = Kind.TEXT if is_ct else Kind.UNDETECTED
    if kinds.size and (kinds.min() == Kind.ABSENT or kinds.max() >= refused):
        wrong = (kinds == Kind.ABSENT) | (kinds >= refused)
        i, j = divmod(int(wrong.argmax()), wrong.shape[1])
        gene, sample = name(i, j)
        where = f"{block.source}, {block.place(i, j)} (gene {gene}, sample {sample})"
        if kinds[i, j] == Kind.ABSENT:
            raise InputError(
                f"{where}: the row ends before this cell. If the file was cut short, download "
                "it again; otherwise write NA for each missing value."
            )
        others = f", nor are {wrong.sum() - 1:,} more cells" if wrong.sum() > 1 else ""
        raise InputError(
            f"{where}: '{listed([block.cell(i, j)])}' is not a number{others}. Correct it, or "
            "leave the cell empty if the value is missing."
        )
    if block.cells.decimal is None:
        raise AmbiguousInput(
            f"In {block.source}, a number such as 1,234 or 1.234 could be near one or above a "
            "thousand. Which mark is the decimal mark?",
            option="decimal",
            choices=list(DECIMAL_MARKS),
        )
    reading.decide("decimal", block.cells.decimal, DECIMAL_MARKS)
    if kinds.size and kinds.min() <= Kind.MISSING:
        _note_failed_formulas(block, reading)
    values = block.numbers()
    if is_ct:
        values[kinds == Kind.UNDETECTED] = np.inf
    return values


def _note_failed_formulas(block: Grid, reading: Reading) -> None:
    """Many logs of zero are the lowest values, which must not be filled in like missing ones."""
    failed = block.matching(FAILED_FORMULA)
    n_zeros = sum(cell.startswith("-") for cell in failed)
    if n_zeros > max(_MOST_LOGS_OF_ZERO, block.kinds.size / 100):
        raise InputError(
            f"{block.source} has {n_zeros:,} values of -Inf, which is the log of zero. Give the "
            "values as they were before the log, or write NA if they were not measured."
        )
    if failed:
        cells = f"{counted(len(failed), 'cell')} of {listed(dict.fromkeys(failed))}"
        reading.note(f"Read as missing in {block.source}: {cells}.")


def _mentions_no_amplification(block: Grid) -> bool:
    """Only qPCR says "Undetermined"; "ND" could come from any assay."""
    if (
        block.kinds.max() < Kind.UNDETECTED
        or not (undetected := block.kinds == Kind.UNDETECTED).any()
    ):
        return False
    first = block.cell(*divmod(int(undetected.argmax()), undetected.shape[1]))
    return _NO_AMPLIFICATION.fullmatch(first) is not None


def _sample_ids(block: Grid, names: list[str], reading: Reading) -> list[str]:
    if "" in names:
        j = names.index("")
        i = int((block.kinds[:, j] > Kind.BLANK).argmax())
        raise InputError(
            f"{block.source}, {block.place(i, j)}: this value has no sample name. Name the "
            "sample, or look for a stray separator or decimal comma in that row."
        )
    if all(re.search(r"\.[bs]am$", name) for name in names):
        short = [sample_of_file(name) for name in names]
        if len(set(short)) == len(set(names)):
            reading.note(f"Samples are named after their files, as {short[0]} for {names[0]}.")
            return short
    return names


def _refuse_repeats(source: str, names: list[str]) -> None:
    if repeated := [name for name, n in Counter(names).items() if n > 1]:
        raise InputError(
            f"{source} has more than one sample named {listed(repeated)}. Give each sample "
            "its own ID; classes and patients go in a row, a column or a sheet of their own."
        )
