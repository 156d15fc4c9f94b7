"""What files are read into, and the record of how."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from panelplan.cohort import Decision, Role, Scale, SetAside
from panelplan.errors import InputError
from panelplan.readers.names import words
from panelplan.readers.table.document import Document
from panelplan.readers.table.grid import Grid
from panelplan.wording import listed


@dataclass(eq=False)
class Matrix:
    """Expression values of one file. Gene IDs may repeat; a Ct that was not detected is inf."""

    source: str
    values: np.ndarray  # genes x samples
    genes: list[str]
    facts: pd.DataFrame  # text, indexed by sample ID
    symbols: dict[str, str] = field(default_factory=dict)
    scale: Scale | None = None  # where the format states it
    from_array: bool = False  # whole numbers are then intensities, not counts
    references: list[str] = field(default_factory=list)  # genes declared to be normalisers
    # The file's own words about its values, the most specific first.
    descriptions: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Sheet:
    """Facts about samples; the column that holds their IDs is found when it is joined."""

    source: str
    table: pd.DataFrame
    optional: bool = False  # came in a workbook or an archive, and may be something else


@dataclass(eq=False)
class Annotation:
    source: str
    table: pd.DataFrame
    optional: bool = False  # was not given as one, so it need not name any gene
    platform: str = ""  # GEO's accession, in a series that may have several


@dataclass(eq=False)
class Classes:
    """Labels without sample IDs, in the order of the matrix."""

    source: str
    labels: list[str]


Part = Matrix | Sheet | Annotation | Classes


@dataclass(eq=False)
class Reading:
    """The user's options, and the decisions and notes so far."""

    options: dict[str, str | None]
    use: frozenset[str] = frozenset()  # rows and columns that are not to be set aside
    unwanted: frozenset[str] = frozenset()  # genes and samples that are to be
    decisions: dict[str, Decision] = field(default_factory=dict)
    aside: dict[tuple[str, Role | None], dict[str, None]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def chosen(self, option: str, names: Sequence[str]) -> int | None:
        """The position of the name that an option gives, ignoring case and punctuation."""
        wanted = self.options.get(option)
        if not wanted:
            return None
        if wanted in names:
            return names.index(wanted)
        alike = [i for i, name in enumerate(names) if words(name) == words(wanted)]
        return alike[0] if len(alike) == 1 else None

    def decide(self, option: str, value: str, choices: Iterable[str]) -> None:
        title = option.replace("_", " ").capitalize()
        earlier = self.decisions.get(option)
        # An option can apply to several files; the one that has the user's choice is shown.
        if earlier is None or self.chosen(option, [earlier.value]) is None:
            self.decisions[option] = Decision(option, title, value, tuple(choices))

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def note_names(self, what: str, names: Iterable[str]) -> None:
        if names := list(names):
            self.note(_name_list(what, names))

    def set_aside(
        self, reason: str, names: Iterable[str], could_be: Role | None = None
    ) -> set[str]:
        """Record rows or columns that are left out, and return their names.

        If they `could_be` genes or samples, those that the user wants used are not among them.
        """
        left_out = [name for name in names if not (could_be and name in self.use)]
        if left_out:
            self.aside.setdefault((reason, could_be), {}).update(dict.fromkeys(left_out))
        return set(left_out)

    def unwanted_among(self, names: Iterable[str]) -> set[str]:
        return self.set_aside(
            "Set aside on request", sorted(self.unwanted and self.unwanted.intersection(names))
        )

    def all_notes(self) -> tuple[str, ...]:
        by_reason: dict[str, dict[str, None]] = {}
        for (reason, _), names in self.aside.items():
            by_reason.setdefault(reason, {}).update(names)
        return (*self.notes, *(_name_list(why, list(names)) for why, names in by_reason.items()))

    def all_set_aside(self) -> tuple[SetAside, ...]:
        return tuple(SetAside(why, tuple(names), role) for (why, role), names in self.aside.items())


GridReader = Callable[[Grid, PurePosixPath, Reading], Part | None]
WorkbookReader = Callable[[dict[str, Grid], PurePosixPath, Reading], Sequence[Part] | None]


@dataclass(frozen=True)
class Format:
    """How a format is told and read. A reader returns None for what is not in its format."""

    start: re.Pattern[str] | None = None  # of a text file, to which the next two then apply
    delimiter: str | None = None
    read_text: Callable[[Document, Reading], Sequence[Part]] | None = None
    read_workbook: WorkbookReader | None = None  # given all the worksheets, by name
    read_grid: GridReader | None = None  # given all the cells of a file or worksheet
    read_table: GridReader | None = None  # given the header row and the rows under it
    gives_sheets: bool = False  # is also tried on files given as the sheet or the annotation
    # Whether a file, beside these others, is one that the format's program writes with its values.
    is_side_file: Callable[[PurePosixPath, set[PurePosixPath]], bool] | None = None
    # Settles, with the parts of all the files, what no one file can.
    settle: Callable[[list[Part], Reading], list[Part]] | None = None


def _name_list(what: str, names: Sequence[str]) -> str:
    return f"{what} ({len(names):,}): {listed(names)}."


def no_such(option: str, wanted: str | None, choices: Iterable[str]) -> InputError:
    choices = listed(choices, most=40)
    cure = f"Choose one of: {choices}." if choices else "These files offer none to choose from."
    return InputError(f"'{wanted}' was not found as the {option.replace('_', ' ')}. {cure}")
