"""Symbols and full names of human genes, from tables that ship with the package (NOTICE.md)."""

from panelplan.genes.recognition import (
    are_entrez_ids,
    are_named_by_shipped_chip,
    symbols_of,
    unversioned,
)
from panelplan.genes.symbols import (
    are_human_symbols,
    current_symbol,
    full_name,
    is_symbol,
    meanings,
    repeats_a_gene,
    split_symbols,
)

__all__ = [
    "are_entrez_ids",
    "are_human_symbols",
    "are_named_by_shipped_chip",
    "current_symbol",
    "full_name",
    "is_symbol",
    "meanings",
    "repeats_a_gene",
    "split_symbols",
    "symbols_of",
    "unversioned",
]
