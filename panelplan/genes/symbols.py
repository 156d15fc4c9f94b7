"""What a symbol stands for. A probe or a protein group may have several: "HBA1 /// HBA2"."""

import re
from collections.abc import Iterable

import numpy as np

from panelplan.genes.tables import name_by_symbol, symbols_by_alias

_SEPARATOR = re.compile(r"///|[;,]")
# F2 and C3 are human genes, but also features, wells and the genes of other species.
_NUMBERED = re.compile(r"[A-Z]\d+")
# Human lists of 2005 still reach 0.65, and yeast's, which are in capitals too, about 0.1.
_LEAST_SHARE_CURRENT = 0.4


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
    found = sum(map(has_current_symbol, telling))
    return found > 0 and found >= _LEAST_SHARE_CURRENT * len(telling)


def full_names(symbols: Iterable[str], among: Iterable[str]) -> list[str]:
    """Each symbol's full name, or "". All are "" unless the list they are `among` is human."""
    if not are_human_symbols(among):
        return ["" for _ in symbols]
    names = name_by_symbol()
    found = ([names.get(current_symbol(s)) for s in split_symbols(text)] for text in symbols)
    return [" /// ".join(dict.fromkeys(filter(None, own))) for own in found]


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
