"""What each cell holds: a number in any usual spelling, a missing marker, or text."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


class Kind:
    """Bytes rather than an enum, which NumPy would widen to 64 bits in every comparison."""

    ABSENT = np.uint8(0)  # the row ends before this cell
    BLANK = np.uint8(1)
    MISSING = np.uint8(2)
    NUMBER = np.uint8(3)
    UNDETECTED = np.uint8(4)
    TEXT = np.uint8(5)


DECIMAL_MARKS = {"point": ".", "comma": ","}
MISSPELLED_NUMBER = re.compile(r"[<>~]? ?[-+]?[\d.,]+ ?[%*]?")

# What a formula leaves where it fails: infinity, or a spreadsheet's error in any language.
FAILED_FORMULA = r"(?i)^([-+]?inf(inity)?|#¡?[\pL/0]+[!?])$"

_MISSING = r"^(#?n/?a|n\.a\.|#nv|<na>|nan|null|none|missing|--?|[\x{2013}\x{2014}.?]|\\n)$"
_MISSING += f"|^filtered$|{FAILED_FORMULA}"
_UNDETECTED = r"^(undet(ermined|ected|\.)?|no ?(ct|cq|amp)|not detected|nd|n\.d\.)$"
_SPACERS = " '\u00a0\u2009\u202f\u2019"
_DIGITS = np.isin(np.arange(256), list(b"0123456789"))
_OPENERS = _DIGITS | np.isin(np.arange(256), list(b"-."))


def _pattern(mark: str) -> str:
    thousands = "," if mark == "." else "."
    whole = rf"\d+|[1-9]\d{{0,2}}([{thousands}{_SPACERS}]\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}}"
    return rf"^[-+\x{{2212}}]?(({whole})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"


def _matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def holds_numbers(kinds: np.ndarray) -> np.ndarray:
    """For each column, whether it holds values; text among them is refused later."""
    highest = kinds.max(axis=0, initial=Kind.ABSENT)
    holds = highest >= Kind.NUMBER
    mixed = kinds[:, highest == Kind.TEXT]
    text = (mixed == Kind.TEXT).sum(axis=0, dtype=np.int32)
    numbers = (mixed >= Kind.NUMBER).sum(axis=0, dtype=np.int32) - text
    holds[highest == Kind.TEXT] = 9 * numbers >= text
    return holds


def guess_decimal(cells: pa.Array | Iterable[str]) -> str | None:
    """The decimal mark of these cells, or None if 1,234 or 1.234 could be read either way."""
    cells = pc.utf8_trim_whitespace(pa.array(cells, pa.string()))
    by_point, by_comma = _matches(cells, _pattern(".")), _matches(cells, _pattern(","))
    either = by_point & by_comma
    with_point = (either & _matches(cells, r"\.")).sum()
    with_comma = (either & _matches(cells, ",")).sum()
    whole = either.sum() - with_point - with_comma
    for_point, for_comma = (by_point & ~either).sum(), (by_comma & ~either).sum()
    # Thousands come with smaller numbers that have no mark; three fixed decimals do not.
    if with_point > 2 * whole and not _matches(cells, r"^[1-9]\d\d$").any():
        for_point += with_point
    if for_comma > for_point:
        return "comma"
    unexplained = with_comma > 2 * whole and with_comma > 10 * for_point
    return None if unexplained or (not for_point and with_point + with_comma) else "point"


def parse(
    cells: pa.StringArray, mark: str, *, likely_text: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's number (NaN if it has none) and Kind."""
    numbers = np.full(len(cells), np.nan)
    kinds = np.full(len(cells), Kind.NUMBER, np.uint8)
    plain = _look_plain(cells)
    plain[likely_text] = False
    try:
        chosen = cells.filter(plain)
        if mark == ",":
            chosen = pc.replace_substring(pc.replace_substring(chosen, ".", "?"), ",", ".")
        numbers[plain] = pc.cast(chosen, pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        plain[:] = False
    numbers[~plain], kinds[~plain] = _parse_any(cells.filter(~plain), mark)
    kinds[np.isinf(numbers)] = Kind.TEXT
    return numbers, kinds


def _look_plain(cells: pa.StringArray) -> np.ndarray:
    """Cells that start and end like a number: these skip the far slower regular expression."""
    _, offset_buffer, data_buffer = cells.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(cells) + 1)
    if not offsets[-1]:
        return np.zeros(len(cells), bool)
    data = np.frombuffer(data_buffer, np.uint8)
    first, last = data.take(offsets[:-1], mode="clip"), data.take(offsets[1:] - 1, mode="clip")
    return _OPENERS.take(first) & _DIGITS.take(last) & (offsets[1:] > offsets[:-1])


def _parse_any(cells: pa.StringArray, mark: str) -> tuple[np.ndarray, np.ndarray]:
    encoded = cells.dictionary_encode()  # markers and calls repeat, so each is judged once
    words = pc.utf8_lower(pc.utf8_trim_whitespace(encoded.dictionary))
    is_number = _matches(words, _pattern(mark))
    digits = pc.replace_substring(words.filter(is_number), "\u2212", "-")
    digits = pc.replace_substring_regex(digits, rf"^\+|[^-+\de{mark}]", "")
    numbers = np.full(len(words), np.nan)
    numbers[is_number] = pc.cast(pc.replace_substring(digits, ",", "."), pa.float64()).to_numpy()
    kinds = np.select(
        [is_number, pc.equal(words, ""), _matches(words, _MISSING), _matches(words, _UNDETECTED)],
        [Kind.NUMBER, Kind.BLANK, Kind.MISSING, Kind.UNDETECTED],
        Kind.TEXT,
    )
    indices = encoded.indices.to_numpy()
    return numbers[indices], kinds[indices]
