"""What a symbol stands for. A probe or a protein group may have several: "HBA1 /// HBA2"."""

import re
from collections.abc import Iterable

import numpy as np

from panelplan.genes.tables import name_by_symbol, symbols_by_alias

_SEPARATOR = re.compile(r"///|;|,(?!\d{3}\b)")  # 7,157 is no list
# F2 and C3 are human genes, but also features, wells and the genes of other species.
_NUMBERED = re.compile(r"[A-Z]\d+")
# Two thirds of a human list of 2005 are still current. Yeast writes capitals too, and shares some.
_ALIAS_WEIGHT = 0.5
_LEAST_SHARE = 0.4


def split_symbols(text: str) -> list[str]:
    if text.isalnum():
        return [text]
    return [symbol for part in _SEPARATOR.split(text) if (symbol := part.strip())]


def is_symbol(text: str) -> bool:
    """Whether a text is a human gene's symbol, old symbol or alias."""
    return text in name_by_symbol() or text in symbols_by_alias()


def meanings(name: str) -> tuple[str, ...]:
    """The current symbols that a name may stand for. A current symbol stands only for itself."""
    return (name,) if name in name_by_symbol() else symbols_by_alias().get(name, ())


def current_symbol(name: str) -> str:
    """Today's symbol, or "" if the name is unknown or is an alias of several genes."""
    found = meanings(name)
    return found[0] if len(found) == 1 else ""


def has_current_symbol(text: str) -> bool:
    current = name_by_symbol()
    return text in current or not current.keys().isdisjoint(split_symbols(text))


def are_human_symbols(names: Iterable[str]) -> bool:
    """Judged on the list as a whole, and in exact case: Actb is the mouse's, actb the fish's."""
    telling = [name for name in names if name and not _NUMBERED.fullmatch(name)]
    others = [name for name in telling if not has_current_symbol(name)]
    found = len(telling) - len(others) + _ALIAS_WEIGHT * sum(map(_is_old_symbol, others))
    return found > 0 and found >= _LEAST_SHARE * len(telling)


def _is_old_symbol(name: str) -> bool:
    """Aliases in small letters are no evidence, since many are the symbols of other species."""
    return name.replace("orf", "").isupper() and bool(current_symbol(name))


def full_name(text: str) -> str:
    """The full name of each gene in a cell of human symbols, or "" where none is known."""
    names = (name_by_symbol().get(current_symbol(symbol)) for symbol in split_symbols(text))
    return " /// ".join(dict.fromkeys(filter(None, names)))


def repeats_a_gene(symbols: Iterable[str]) -> np.ndarray:
    """Which probes measure a gene that an earlier one, not itself a repeat, has taken."""
    taken: set[str] = set()
    repeats = []
    for text in symbols:
        own = split_symbols(text)
        repeats.append(not taken.isdisjoint(own))
        if not repeats[-1]:
            taken.update(own)
    return np.array(repeats, dtype=bool)
