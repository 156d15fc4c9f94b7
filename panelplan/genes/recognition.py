"""Tell what kind of ID a list of genes has, from the list as a whole, and name the genes.

- Ensembl IDs are always recognised.
- Numbers are Entrez IDs under that heading, or if they are 10,000 times as likely to be as not.
  Four in five numbers below 10,000 are some gene's, so 50 IDs nearly always do and 10 often do not.
- Symbols need 40% of the IDs to be current human ones, in exact case; an alias counts half. So
  another species in human spelling is taken for human.
- HG-U95Av2 needs 90% of the probe sets to be on that chip.

An alias gets the current symbol only if it stands for one gene that no other row has. Among under
1,000 IDs, one of three letters or fewer is not used, since it may name a control well.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np

from panelplan.genes import tables
from panelplan.genes.symbols import are_human_symbols, current_symbol, has_current_symbol

# Other species have letters before the G. Pipelines add a version, a symbol or "_at".
_ENSEMBL = re.compile(r"(?:[^|,;]+?[ :|_(-])?(ENSG\d{11})(?:\D.*)?")
# R puts an X before a name that starts with a digit.
_PROBE_SET = re.compile(r"X?(\d+(?:_[a-z])?_at)")
# Bare, or as in TCGA's TP53|7157, DepMap's TP53 (7157), Brainarray's 7157_at or pandas' 7157.0.
_NUMBER = re.compile(r"(?:[^|]+\||\S+ \()?([1-9]\d{0,9})(?:_at|\.0|\))?")

_LEAST_SHARE = 0.9
_STILL_IN_USE = 0.95  # of a real list of Entrez IDs; the others have been withdrawn
_NEIGHBOURS = 50
_LEAST_ODDS = 10_000
_GENOME_WIDE = 1000


def unversioned(gene: str) -> str:
    stable, _, version = gene.partition(".")
    return stable if stable.startswith("ENS") and version.isdecimal() else gene


def symbols_of(ids: Sequence[str], *, entrez: bool = False) -> list[str]:
    """Each ID's symbol, or "". With `entrez`, the file has declared its numbers Entrez IDs."""
    # Kinds may be mixed: a list of symbols often keeps the IDs of the genes that had none.
    others = [gene for gene in dict.fromkeys(ids) if gene]
    found: dict[str, str] = {}
    for recognise in (_from_ensembl, _from_chip, partial(_from_entrez, declared=entrez)):
        found |= recognise(others)
        others = [gene for gene in others if gene not in found]
    found |= _from_symbols(others)
    return [found.get(gene, "") for gene in ids]


def are_entrez_ids(ids: Sequence[str]) -> bool:
    return bool(_from_entrez(ids, declared=False))


def are_named_by_shipped_chip(ids: Sequence[str], symbols: Sequence[str]) -> bool:
    """Whether these are the shipped symbols of HG-U95Av2, and not those of an annotation file."""
    shipped = _from_chip(ids)
    pairs = zip(ids, symbols, strict=True)
    return bool(shipped) and all(shipped.get(gene, symbol) == symbol for gene, symbol in pairs)


def _matching(pattern: re.Pattern[str], ids: Sequence[str]) -> dict[str, str]:
    return {gene: found[1] for gene in ids if (found := pattern.fullmatch(gene))}


def _from_ensembl(ids: Sequence[str]) -> dict[str, str]:
    stable = _matching(_ENSEMBL, ids)
    return {gene: tables.symbol_by_ensembl().get(name, "") for gene, name in stable.items()}


def _from_chip(ids: Sequence[str]) -> dict[str, str]:
    """Other chips, and Brainarray's, have a few of the same IDs for other genes."""
    probe_sets = _matching(_PROBE_SET, ids)
    if not probe_sets:
        return {}
    chip = tables.symbol_by_probe_set()
    found = {gene: chip[probe] for gene, probe in probe_sets.items() if probe in chip}
    return found if len(found) >= _LEAST_SHARE * len(probe_sets) else {}


def _from_entrez(ids: Sequence[str], declared: bool) -> dict[str, str]:
    numbers = {gene: int(number) for gene, number in _matching(_NUMBER, ids).items()}
    if not numbers or not (declared or len(numbers) >= _LEAST_SHARE * len(ids)):
        return {}
    if not declared and _log_odds_of_entrez(np.unique([*numbers.values()])) < np.log(_LEAST_ODDS):
        return {}
    known = tables.symbol_by_entrez()
    return {gene: known.get(number, "") for gene, number in numbers.items()}


def _log_odds_of_entrez(numbers: np.ndarray) -> float:
    """Against numbers that count something else.

    Four in five numbers below 10,000 are a human gene's ID, so a hit alone says little. Each is
    weighed against the share of hits among its neighbours. Another species' IDs never hit.
    """
    in_use = np.fromiter(tables.symbol_by_entrez(), np.int64)
    low, high = np.maximum(numbers - _NEIGHBOURS, 1), numbers + _NEIGHBOURS + 1
    chance = (in_use.searchsorted(high) - in_use.searchsorted(low)) / (high - low)
    chance = chance.clip(1 / _NEIGHBOURS, _STILL_IN_USE)
    hit = np.isin(numbers, in_use)
    return np.log(np.where(hit, _STILL_IN_USE / chance, (1 - _STILL_IN_USE) / (1 - chance))).sum()


def _from_symbols(ids: Sequence[str]) -> dict[str, str]:
    if not ids or not are_human_symbols(ids):
        return {}
    found = {gene: gene for gene in ids if has_current_symbol(gene)}
    # In a small panel three letters may as well name a control, as GDC does.
    renamed = {
        gene: current_symbol(gene)
        for gene in ids
        if gene not in found and (len(ids) >= _GENOME_WIDE or len(gene) > 3 or not gene.isalpha())
    }
    # A file that lists two rows means two genes, so an alias never joins one to another.
    claims = Counter([*found.values(), *renamed.values()])
    return found | {gene: symbol for gene, symbol in renamed.items() if claims[symbol] == 1}
