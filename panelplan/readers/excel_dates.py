"""Gene symbols that Excel took for dates: SEPT2 becomes 2 September, or September 2002.

1-Mar and 2-Mar each stand for two genes, and get both names. A date stays a date if its symbol is
in doubt or has a row already. Repeated dates that could be different genes are set aside.
"""

import datetime
import re
from collections import Counter
from typing import NamedTuple

from panelplan.readers.names import matching
from panelplan.readers.table.xlsx import EXCEL_DAY_ZERO

_MONTHS = {"mar": 3, "mär": 3, "mrz": 3, "sep": 9, "oct": 10, "okt": 10, "dec": 12, "dez": 12}
_MONTH = "|".join(_MONTHS)
_DATES = (
    re.compile(rf"(?P<day>\d\d?)[-. ]+(?P<month>{_MONTH})t?(-(?P<year>\d\d(\d\d)?))?", re.I),
    re.compile(rf"(?P<month>{_MONTH})[- ](?P<day>\d\d)", re.I),
    re.compile(r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)( 00:00:00)?"),
)
# Any date in any language, and the clone IDs such as 2310009E13 that Excel rounds as numbers.
_DAMAGED = (
    rf"(?i)^(\d\d?[-. ]+({_MONTH})t?(-\d+)?|({_MONTH})[- ]\d\d"
    r"|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}( .*)?|\d([.,]\d+)?e\+\d+"
    r"|(?-i:\d\d?[-. ]+\pL\p{Ll}{2,4}\.?(-\d+)?|\p{Ll}{3,5}\.?-[01]\d)|\d\d?\.\d\d?\."
    r"|(\d+[年년] ?)?\d\d?[月월] ?(\d\d?[日일])?)$"
)
_DAY_COUNTS = range(36_500, 50_000)
_YEARS_OF_SYMBOLS = range(1, 16)  # of this century
# Two genes became each of these dates, and nothing in the file tells them apart.
_TWO_GENES = {(3, 1): "MARCH1 or MARC1", (3, 2): "MARCH2 or MARC2"}
_SYMBOLS = {
    **{(3, number): f"MARCH{number}" for number in range(3, 12)},
    **{(9, number): f"SEPT{number}" for number in range(1, 15)},
    **{(10, number): f"OCT{number}" for number in range(1, 12)},
    (9, 15): "SEP15",
    (12, 1): "DEC1",
    (12, 2): "DEC2",
    **_TWO_GENES,
}


class _Date(NamedTuple):
    month: int
    day: int
    year: int | None = None  # of its century


def symbols_of_dates(names: list[str]) -> dict[str, str]:
    """The symbol of each name that is a date which only one symbol becomes."""
    dates = {name: date for name in matching(_DAMAGED, names) if (date := _date(name))}
    symbols = _symbols(dates)
    # Among symbols, rare five-digit numbers are dates shown as day counts, if all of them fit.
    numbers = matching(r"^\d+$", names)
    if len(numbers) < 0.02 * len(names):
        counts = {n: _date_of_count(n) for n in numbers if _is_day_count(n)}
        if len(found := _symbols(counts)) == len(counts):
            symbols |= found
    return symbols


def damaged_ids(ids: list[str]) -> list[str]:
    """The dates and rounded numbers that repeat, and may stand for different genes each time."""
    symbols = symbols_of_dates(ids)
    damaged = Counter(matching(_DAMAGED, ids))
    if 2 * len(numbers := matching(r"^\d+$", ids)) < len(ids):
        damaged.update(n for n in numbers if _is_day_count(n) and _symbols({n: _date_of_count(n)}))
    repeated = [name for name, n in damaged.items() if n > 1]
    if not repeated:
        return []
    # Where genes have several rows each, 2-Sep may too. Sep-02 may be any SEPT, saved in 2002.
    has_repeats = len(ids) - len(set(ids)) > damaged.total() - len(damaged)
    one_gene = {n for n, s in symbols.items() if n[0].isdigit() and s not in _TWO_GENES.values()}
    return [name for name in repeated if not (has_repeats and name in one_gene)]


def _symbols(dates: dict[str, _Date]) -> dict[str, str]:
    """A day falls in the year of typing, and a month and year on the first of the month."""
    typed_in = {date.year for date in dates.values() if date.day > 1}
    years = {date.year for date in dates.values()}
    symbols = {}
    for name, (month, number, year) in dates.items():
        if number == 1 and year and year in _YEARS_OF_SYMBOLS and year not in typed_in:
            number = year if len(years) > 1 or year == 1 else 0
        if (month, number) in _SYMBOLS:
            symbols[name] = _SYMBOLS[month, number]
    return symbols


def _date(name: str) -> _Date | None:
    found = next(filter(None, (pattern.fullmatch(name) for pattern in _DATES)), None)
    if found is None:
        return None
    month, year = found["month"].lower(), found.groupdict().get("year")
    return _Date(
        _MONTHS.get(month) or int(month), int(found["day"]), int(year) % 100 if year else None
    )


def _is_day_count(digits: str) -> bool:
    return len(digits) == 5 and int(digits) in _DAY_COUNTS


def _date_of_count(days: str) -> _Date:
    date = EXCEL_DAY_ZERO + datetime.timedelta(int(days))
    return _Date(date.month, date.day, date.year % 100)
