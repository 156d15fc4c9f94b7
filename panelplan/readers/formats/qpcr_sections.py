"""Find the tables of results among the settings, curves and summaries of a qPCR export."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from panelplan.readers import names
from panelplan.readers.names import Vocabulary
from panelplan.readers.parts import Reading
from panelplan.readers.qpcr_units import (
    QPCR_SCALES,
    is_derived_column,
    mentions_qpcr,
    named_scales,
    plain_signs,
)
from panelplan.readers.table.grid import Grid, unique_names
from panelplan.readers.table.numbers import Kind, holds_numbers

WELL = Vocabulary(r"well( (position|id|no|number))?|pos(ition)?|chamber( id)?|address|no")
DYE = Vocabulary(r"fluor|dye( name)?|reporter")
# Fluidigm heads the assay's name with its dye.
TARGET = Vocabulary(r"(fam|vic|eva ?green|sybr)( \w+)* name|primers?( (set|pair|name))?")
REPLICATE_CT = Vocabulary(r"c[tqp] ?(rep(licate)? ?)?\d")
WELL_FACT = Vocabulary(
    r"(.* )?(well|quencher|threshold|baseline|set point|[δd]*(eq ?)?c[tqp]|sq|rq|quantity|amp|rn"
    r"|quality|colou?r|r? ?conc|concentration|standard|tm ?\d?|efficiency|slope|intercept|var|epf"
    r"|r2|superscript)( .*)?"
)
_OWN_CT = Vocabulary(r"c[tqp]( value| d?rn| δ ?rn?| dr)?|crt|raw c[tq]|threshold cycle( ct)?")
_CURVE = Vocabulary(r"cycle( number)?|reading")
_WELL_ID = re.compile(r"[A-Za-z]?\d[\w-]*")
_WIDEST = 200
_TITLE_ROWS = 100


@dataclass(frozen=True, eq=False)
class Section:
    table: Grid  # the heading's row, and the records
    header: list[str]

    def frame(self) -> pd.DataFrame:
        return self.table.frame().set_axis(self.header, axis=1)

    @property
    def well_column(self) -> str | None:
        wells = (name for name in self.header if name in WELL)
        return min(wells, key=lambda name: "pos" not in name.lower(), default=None)

    @property
    def holds_curves(self) -> bool:
        """A sample sheet may name a well and a cycle of treatment, but has one row a well."""
        if self.well_column is None or _CURVE.find(self.header) is None:
            return False
        wells = self.table.select(slice(_TITLE_ROWS)).column(self.header.index(self.well_column))
        return 5 * len(set(wells)) < len(wells)

    def value_columns(self, *, any_measure: bool) -> list[str]:
        """The columns of results that hold any, those nearest to the well's own Ct first."""
        ranks = {name: _value_rank(name, any_measure) for name in self.header}
        known = {name: rank for name, rank in ranks.items() if rank is not None}
        kinds = self.table.select(slice(1, None), [self.header.index(n) for n in known]).kinds
        filled = np.isin(kinds, (Kind.NUMBER, Kind.UNDETECTED)).any(axis=0)
        return sorted(np.array(list(known), object)[filled], key=known.__getitem__)

    def rank(self, value_column: str) -> tuple[int, bool]:
        return _value_rank(value_column, True) or 0, self.well_column is None


Results = list[tuple[Section, list[str]]]  # each with its columns of values, the best first


def is_ct_column(name: str) -> bool:
    is_named_so = name in _OWN_CT or name in REPLICATE_CT or name in names.CT
    return is_named_so and not name.startswith("-")


def has_sample_column(header: list[str]) -> bool:
    return any(name in names.SAMPLE_NAME or name in names.PATIENT for name in header)


def best_results(sections: dict[str, list[Section]], reading: Reading) -> dict[str, Results]:
    """By worksheet, the tables nearest to the wells' own Ct. The others are derived from them."""
    any_measure = reading.options["scale"] in QPCR_SCALES
    found = [
        (worksheet, section, values)
        for worksheet, own in sections.items()
        for section in own
        if (values := section.value_columns(any_measure=any_measure))
        and _holds_results(section, values[0])
    ]
    best = min((section.rank(values[0]) for _, section, values in found), default=None)
    results: dict[str, Results] = {}
    for worksheet, section, values in found:
        if section.rank(values[0]) == best:
            results.setdefault(worksheet, []).append((section, values))
    return results


def _holds_results(section: Section, value: str) -> bool:
    """Whether a table names its samples and targets, or is a plate of one sample or target."""
    header = section.header
    has_target = any(name in names.GENE_NAME or name in TARGET or name in DYE for name in header)
    if has_target and has_sample_column(header):
        # A fold change may stand beside any kind of measurement.
        is_beside = is_derived_column(value) and names.MEASURE.find(header) is not None
        return not is_beside or mentions_qpcr([value])
    is_named = has_target or has_sample_column(header) or "Name" in header
    if not (is_named and section.well_column and is_ct_column(value)) or value in REPLICATE_CT:
        return False
    # CP is also a gene, and CT a scan or a control.
    numbers = section.table.select(slice(1, None)).numbers()
    cts = numbers[:, header.index(value)]
    numeric = np.array(header)[holds_numbers(section.table.kinds[1:])]
    is_known = (n in WELL or n in WELL_FACT or n in names.ID_NAME or n == value for n in numeric)
    return all(is_known) and bool((cts > 10).any())


def _value_rank(name: str, any_measure: bool) -> int | None:
    if is_derived_column(name):
        return 3 if "fold-change" in named_scales([name]) else 2
    if is_ct_column(name):
        return 0 if name in _OWN_CT or name in REPLICATE_CT else 1
    return 4 if any_measure and name in names.MEASURE else None


def find_sections(grid: Grid) -> list[Section]:
    """Each table with one record a row. It runs to the next heading, over any blank rows."""
    if grid.shape[1] > _WIDEST:
        return []
    widths = (grid.kinds > Kind.BLANK).sum(axis=1)
    headings = {
        row: header for row in _possible_headings(grid, widths) if (header := _header(grid, row))
    }
    ends = [*headings, grid.shape[0]][1:]
    sections = []
    for (top, header), end in zip(headings.items(), ends, strict=True):
        body = np.arange(top + 1, end)
        section = Section(grid.select(np.append(top, body[widths[body] > 1])), header)
        sections.append(_without_remarks(section))
    return sections


def _possible_headings(grid: Grid, widths: np.ndarray) -> list[int]:
    """Rows of words near the top, or just under a gap or a title."""
    is_words = (widths >= 3) & ((grid.kinds == Kind.TEXT).sum(axis=1) == widths)
    near_gap = np.convolve(widths <= 2, [0, 1, 1, 1])[: len(widths)] > 0
    near_gap[:_TITLE_ROWS] = True
    return np.flatnonzero(is_words & near_gap)[: 10 * _TITLE_ROWS].tolist()


def _header(grid: Grid, row: int) -> list[str] | None:
    cells = grid.row(row)
    if row and cells.count("Name") > 1:  # Fluidigm's heading is "Sample" above "Name"
        above = pd.Series(grid.row(row - 1)).replace("", None).ffill().fillna("")
        cells = [f"{upper} {lower}".strip() for upper, lower in zip(above, cells, strict=True)]
    if "ThroughHole.Ct" in cells:  # OpenArray's are written as paths
        cells = [cell.split(".", 1)[-1] for cell in cells]
    if "Well" in cells and not has_sample_column(cells):  # Agilent's Mx and AriaMx
        cells = ["Sample Name" if cell == "Well Name" else cell for cell in cells]
    # The Cyrillic letter of Applied Biosystems' Ct does not survive every save.
    cells = [re.sub(r"C(\?|\ufffd|Ñ\u201a)", "Ct", plain_signs(cell)) for cell in cells]
    kinds = (WELL, names.ID_NAME, DYE, _CURVE)
    titles = {cell for cell in cells if cell.lower() != "no"}  # which a record may say too
    n_known = sum(is_ct_column(title) or any(title in kind for kind in kinds) for title in titles)
    return unique_names(cells) if n_known >= 2 else None


def _without_remarks(section: Section) -> Section:
    """Lines such as "Endogenous Control, ACTB" or "Slope, -3.3" have neither value nor well."""
    values = section.value_columns(any_measure=True)
    if not values:
        return section
    table = section.table
    kinds = table.kinds[:, section.header.index(values[0])]
    is_record = kinds > Kind.BLANK
    if section.well_column:
        wells = table.column(section.header.index(section.well_column))
        is_record[1:] &= kinds[1:] != Kind.TEXT
        is_record |= [_WELL_ID.fullmatch(well) is not None for well in wells]
    else:
        is_record |= (table.kinds > Kind.BLANK).sum(axis=1) > 2
    return Section(table.select(np.flatnonzero(is_record)), section.header)
