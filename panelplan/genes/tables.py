"""The shipped tables, each read when it is first needed."""

from functools import cache
from importlib.resources import files

import pyarrow.parquet as pq


def _columns(table: str, *names: str) -> list[list]:
    with files(__package__).joinpath(f"{table}.parquet").open("rb") as file:
        stored = pq.ParquetFile(file).read(list(names), use_threads=False)
    return [stored[name].to_pylist() for name in names]


@cache
def name_by_symbol() -> dict[str, str]:
    return dict(zip(*_columns("genes", "symbol", "full_name"), strict=True))


@cache
def symbol_by_entrez() -> dict[int, str]:
    """In rising order of ID."""
    return dict(zip(*_columns("genes", "entrez", "symbol"), strict=True))


@cache
def symbol_by_ensembl() -> dict[str, str]:
    return dict(_links("ensembl"))


@cache
def symbol_by_probe_set() -> dict[str, str]:
    """The whole HG-U95Av2 chip, with "" for a probe set that has no gene."""
    return dict(_links("hgu95av2"))


@cache
def symbols_by_alias() -> dict[str, tuple[str, ...]]:
    """Old symbols and aliases. None of them is a current symbol."""
    found: dict[str, tuple[str, ...]] = {}
    for alias, symbol in _links("aliases"):
        found[alias] = (*found.get(alias, ()), symbol)
    return found


def _links(table: str) -> list[tuple[str, str]]:
    symbols = symbol_by_entrez()
    pairs = zip(*_columns(table, "id", "entrez"), strict=True)
    return [(name, symbols.get(entrez, "")) for name, entrez in pairs]
