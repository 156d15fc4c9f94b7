"""What every reader returns."""

import re
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

Scale = Literal["log", "linear", "counts", "ct"]
LARGEST_LOG = 45  # 2**45 is beyond any instrument, and qPCR stops by that cycle
Role = Literal["gene", "sample"]

_UNKNOWN_PATIENT = re.compile(
    r"#?n[./ ]?[adk]\.?|<na>|#nv|nan|null|none|nil|missing|unk(nown)?|unspecified|unassigned|tbd"
    r"|not[ _]?(available|applicable|known|recorded|reported|provided|given|specified|collected)"
    r"|no[ _]?(data|id)|[\W_]*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Upload:
    """A file held in memory."""

    name: str
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class SetAside:
    """Rows, columns, worksheets or files that were left out, for one reason."""

    reason: str
    names: tuple[str, ...]
    could_be: Role | None = None  # what `read_cohort(use=...)` would make of them


@dataclass(frozen=True)
class Decision:
    """A choice made while reading, which the `read_cohort` keyword `option` overrides."""

    option: str
    title: str
    value: str
    choices: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Cohort:
    """Expression values as read, with what is known of the samples and the genes."""

    values: pd.DataFrame  # samples x genes, untransformed, IDs as text
    samples: pd.DataFrame  # text, in the row order of `values`; a blank cell is ""
    scale: Scale
    label: str | None = None  # a column of `samples`
    patient: str | None = None  # a column of `samples`; "" if the planner says there is none
    symbols: pd.Series | None = None  # in the column order of `values`; "" where unknown
    decisions: tuple[Decision, ...] = ()
    notes: tuple[str, ...] = ()  # what was matched, merged or set aside, in plain words
    references: tuple[str, ...] = ()  # IDs of the genes that the file declares to be normalisers
    set_aside: tuple[SetAside, ...] = ()  # in full, where `notes` gives the first few

    @property
    def labels(self) -> pd.Series:
        """Each sample's label, or "" where it has none."""
        if self.label is None:
            return pd.Series("", index=self.values.index, dtype=str)
        return self.samples[self.label]

    @property
    def lone_sample_question(self) -> str | None:
        """One sample can be classified, but as a pilot it is a file that is missing or misread."""
        if len(self.values) > 1:
            return None
        return (
            f"Only one sample was read, {self.values.index[0]}. Does each sample have a file of "
            "its own? Then give all the files together. If this file holds several samples, "
            "check which column names them and whether genes are in rows."
        )

    @property
    def control_probes(self) -> pd.Index:
        """Affymetrix's control probes, which are read like genes but are never markers."""
        return self.values.columns[self.values.columns.str.upper().str.startswith("AFFX")]


def known_patients(column: pd.Series) -> pd.Series:
    """A column of patients without spaces around them, and with "" where one is not known."""
    patients = column.fillna("").astype(str).str.strip()
    unknown = [name for name in patients.unique() if _UNKNOWN_PATIENT.fullmatch(name.strip("[]"))]
    return patients.mask(patients.isin(unknown), "")
