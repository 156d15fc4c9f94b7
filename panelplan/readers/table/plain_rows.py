"""The compiled loop over the body of a large table, which is nearly all plain numbers."""

import contextlib

import numpy as np
from numba import njit

from panelplan.readers.table.numbers import Kind

_BLANK, _NUMBER = Kind.BLANK, Kind.NUMBER
_NEWLINE, _QUOTE, _MINUS, _ZERO, _NINE, _N, _A = b'\n"-09NA'
_EXACT_DIGITS = 15  # so many, divided by a power of ten, round as the whole number would
_POWERS = 10.0 ** np.arange(_EXACT_DIGITS + 1)


# Not empd_core's decorator, since importing the engine takes as long as reading a large file.
@njit(nogil=True, error_model="numpy")
def scan(
    data: np.ndarray,
    delimiter: int,
    mark: int,
    is_text: np.ndarray,
    numbers: np.ndarray,
    kinds: np.ndarray,
    text: np.ndarray,
    ends: np.ndarray,
    places: np.ndarray,
) -> int:
    """Fill in the plain numbers and the gaps, and copy every other cell into `text`.

    `data` ends in a newline and has one for each row of `numbers`. Returns how many cells were
    copied, with their `places` and `ends`, or -1 for a row of another width or with odd quotes.
    """
    n_rows, width = numbers.shape
    at, one = np.uint64(0), np.uint64(1)  # unsigned, which spares Numba a test on every byte
    n_texts = size = 0
    for i in range(n_rows):
        for j in range(width):
            start = at
            is_negative = data[at] == _MINUS
            first = at = at + np.uint64(is_negative)
            digits = decimals = 0
            while _ZERO <= data[at] <= _NINE:
                digits, at = 10 * digits + (data[at] - _ZERO), at + one
            n_digits = np.int64(at - first)
            if data[at] == mark and mark != delimiter:
                first = at = at + one
                while _ZERO <= data[at] <= _NINE:
                    digits, at = 10 * digits + (data[at] - _ZERO), at + one
                decimals = int(np.int64(at - first))
            end = delimiter if j < width - 1 else _NEWLINE
            if (
                data[at] == end
                and n_digits
                and n_digits + decimals <= _EXACT_DIGITS
                and not is_text[j]
            ):
                number = digits / _POWERS[decimals]
                numbers[i, j], kinds[i, j] = -number if is_negative else number, _NUMBER
                at += one
                continue

            numbers[i, j], kinds[i, j] = np.nan, _BLANK
            at, before = start, size
            is_quoted = data[at] == _QUOTE
            at += np.uint64(is_quoted)
            stop = _QUOTE if is_quoted else delimiter
            while data[at] != stop and data[at] != _NEWLINE:
                text[size], size, at = data[at], size + 1, at + one
            if is_quoted and data[at] == _NEWLINE:
                return -1
            at += np.uint64(is_quoted)
            if data[at] != end:
                return -1
            at += one
            if (
                size == before + 2
                and text[before] == _N
                and text[before + 1] == _A
                and not is_text[j]
            ):
                size = before
            elif size > before:
                places[n_texts], ends[n_texts + 1] = i * width + j, size
                n_texts += 1
    return n_texts


with contextlib.suppress(RuntimeError):  # no folder is writable
    scan.enable_caching()
