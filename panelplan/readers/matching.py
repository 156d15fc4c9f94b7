"""Match sample IDs that software or typing has altered, where that is one-to-one.

Case, punctuation, R's X prefix, paths, file suffixes and leading zeros may differ. If nothing
matches so, one ID may extend the other, as GSM1_liver.CEL extends GSM1.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from panelplan.readers.names import sample_of_file


def match(samples: Sequence[str], listed: Sequence[str]) -> dict[str, str]:
    """For each sample that can be matched, its ID as listed."""
    ours, theirs = set(samples) - {""}, set(listed) - {""}
    matched = {name: name for name in ours & theirs}
    for key in (_spelling, _without_file_parts, without_padding):
        if len(matched) == min(len(ours), len(theirs)):
            break
        # Keys are compared among all IDs, so that "s1" is never taken for an "S1" that exists.
        unique_ours, unique_theirs = _unique(ours, key), _unique(theirs, key)
        for shared in unique_ours.keys() & unique_theirs.keys():
            matched[unique_ours[shared]] = unique_theirs[shared]
    if matched or len(ours) < 2 or len(theirs) < 2:
        return matched
    # These looser rules would be guesses beside IDs that match as they are.
    return _by_extension(ours, theirs) or _inverse(_by_extension(theirs, ours))


def _spelling(name: str) -> str:
    """Undoes case, spaces and R's make.names. A final + or - is kept: it tells CD4+ from CD4-."""
    name = re.sub(r"^X(?=[\d\W_])", "", name.strip())
    sign = name[-1] if name.endswith(("+", "-")) else ""
    return re.sub(r"[\W_]+", ".", name.casefold()).strip(".") + sign


def _without_file_parts(name: str) -> str:
    is_file = re.search(r"\.[A-Za-z]\w{1,4}$", name)
    return _spelling(sample_of_file(name) if is_file else name)


def without_padding(name: str) -> str:
    """Undoes lost leading zeros, a spreadsheet's "7.0", and a separator beside a letter."""
    name = _without_file_parts(re.sub(r"^(\d+)\.0$", r"\1", name))
    return re.sub(r"(?<!\d)0+(?=\d)|(?<=\D)\.|\.(?=\D)", "", name)


def _unique(ids: Iterable[str], key: Callable[[str], str]) -> dict[str, str]:
    keys = {name: key(name) for name in ids}
    counts = Counter(keys.values())
    return {found: name for name, found in keys.items() if counts[found] == 1 and found}


def _by_extension(long_ids: set[str], short_ids: set[str]) -> dict[str, str]:
    """Long IDs that are a short ID with further fields, or with letters that all end in."""
    # A bare number is too weak to be recognised inside another name.
    shorts = {
        k: name for k, name in _unique(short_ids, _without_file_parts).items() if not k.isdigit()
    }
    longs = _unique(long_ids, _without_file_parts)
    endings = {re.sub(r".*\d", "", key) for key in longs}
    ending = endings.pop() if len(endings) == 1 else ""
    claims = defaultdict(list)
    for key, name in longs.items():
        fields = key.split(".")
        parts = {
            ".".join(fields[a:b]) for a in range(len(fields)) for b in range(a + 1, len(fields) + 1)
        }
        parts.add(key.removesuffix(ending))
        parts |= set(re.findall(r"^(tcga\.\w\w\.\w{4}\.\d\d)[a-z]", key))  # without the vial
        for short in (found := parts & shorts.keys()):
            claims[short].append(name if len(found) == 1 else "")
    return {
        names[0]: shorts[short] for short, names in claims.items() if len(names) == 1 and names[0]
    }


def _inverse(mapping: dict[str, str]) -> dict[str, str]:
    return {value: key for key, value in mapping.items()}
