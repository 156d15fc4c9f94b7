"""The exports of qPCR instruments, and other qPCR tables with one measurement a row.

These are StepOne, 7500, 7900 (SDS), ViiA 7, QuantStudio, Design & Analysis, OpenArray, Bio-Rad CFX
(where dyes name the genes if there are no targets), LightCycler 96 and 480, Rotor-Gene, Mx, AriaMx,
and BioMark for one dye, but not its heat map. Columns "Ct 1" and "Ct 2" are replicates.

A well's own Ct is preferred to a mean Ct, that to delta Ct, and that to RQ. Controls, standards,
omitted wells and wells without a sample are set aside. A declared endogenous control is a reference
gene. A sample name that occurs in two biological groups is refused.
"""

import re
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from panelplan.errors import AmbiguousInput, InputError
from panelplan.readers import names
from panelplan.readers.ct import mark_undetected
from panelplan.readers.formats.long_table import record_values, sample_column, to_matrix
from panelplan.readers.formats.qpcr_sections import (
    DYE,
    REPLICATE_CT,
    TARGET,
    WELL,
    WELL_FACT,
    Results,
    Section,
    best_results,
    find_sections,
    has_sample_column,
    is_ct_column,
)
from panelplan.readers.names import Vocabulary
from panelplan.readers.parts import Format, Matrix, Part, Reading, Sheet
from panelplan.readers.table.grid import Grid
from panelplan.readers.table.header import find_table
from panelplan.readers.table.numbers import Kind
from panelplan.wording import counted, listed

_ROLE = Vocabulary(r"task|content|((sample|well|assay|target|eva ?green|(fam|vic)( \w+)?) )?type")
_STUDY_ROLE = Vocabulary(r"(unkn(own)?|target|endo(genous control)?|)( ?\d+)?")
_CONTROL_ROLE = Vocabulary(r"nac|nrc|blocked ipc|empty|not in use")
_REFERENCE_ROLE = Vocabulary(r"endo(genous control)?|reference|ref unknown")
_BIOGROUP = Vocabulary(r"biogroup( name)?|biological group( name)?")
_OMIT = Vocabulary(r"omit(ted)?|excluded?|outlier")
_INCLUDE = Vocabulary(r"included?|inc")
_CALL = Vocabulary(r"(ct )?call")
_REFERENCE_LINE = re.compile(r"(?i)(?:\* |# )?endogenous controls?(?: ?[=:] *(.*))?")
_WIDEST_REPLICATES = 3  # cycles


def read_export(grid: Grid, path: PurePosixPath, reading: Reading) -> Part | None:
    _refuse_heat_map(grid)
    sections = find_sections(grid)
    if results := best_results({"": sections}, reading).get(""):
        return _read_plate(grid, results, names.sample_of_file(path), reading)
    if any(section.holds_curves for section in sections):
        reading.set_aside("Set aside as fluorescence curves, which have no Ct", [grid.source])
        return Sheet(grid.source, pd.DataFrame(), optional=True)
    return None


def read_workbook(grids: dict[str, Grid], path: PurePosixPath, reading: Reading) -> list[Part]:
    """Each worksheet of results is a plate. Of the others, only a sample sheet is used."""
    sections = {name: find_sections(grid) for name, grid in grids.items()}
    plates = best_results(sections, reading)
    if not plates:
        return []
    if len(plates) == 1 and len(grids) > 1:
        reading.decide("worksheet", next(iter(plates)), grids)
    parts: list[Part] = []
    for name, grid in grids.items():
        if name in plates:
            own_name = name if len(plates) > 1 else names.sample_of_file(path)
            parts.append(_read_plate(grid, plates[name], own_name, reading))
        elif _is_sample_sheet(table := find_table(grid)):
            parts.append(Sheet(grid.source, table.frame(), optional=True))
        else:
            reading.set_aside("Worksheets set aside", [name])
    return parts


def _is_sample_sheet(table: Grid) -> bool:
    header = table.header
    is_of_wells = any(name in WELL or name in names.GENE_NAME for name in header)
    has_ids = any(name in names.ID_NAME for name in header)
    return has_ids and not is_of_wells and any(map(names.is_sample_fact, header))


def _refuse_heat_map(grid: Grid) -> None:
    top = grid.select(slice(15), slice(2))
    if any(
        re.match(r"(?i)export type,heat ?map", ",".join(top.row(i))) for i in range(top.shape[0])
    ):
        raise InputError(
            f"{grid.source} is a BioMark heat map. Export the run again as Table Results."
        )


def _read_plate(grid: Grid, results: Results, own_name: str, reading: Reading) -> Matrix:
    """`own_name` stands for the sample or the target, if the export has no column for it."""
    read = [_read_wells(section, values, own_name, reading) for section, values in results]
    wells = pd.concat([wells for wells, _ in read], ignore_index=True)
    facts = pd.concat([facts for _, facts in read], ignore_index=True).fillna("")
    _refuse_shared_names(grid.source, facts)
    matrix = to_matrix(grid.source, wells, facts, "", reading)
    value = results[0][1][0]
    matrix.descriptions = [value, "qPCR"]
    if is_ct_column(value):
        matrix.scale = "ct"
        declared = {*wells["gene"][wells["is_reference"]], *_stated_references(grid)}
        matrix.references = [gene for gene in matrix.genes if gene in declared]
    return matrix


def _read_wells(
    section: Section, values: list[str], own_name: str, reading: Reading
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The gene, sample and value of each well, and its other cells with the sample under ""."""
    source, records = section.table.source, section.frame()
    sample = _sample_column(section.header, reading)
    if sample is None:
        reading.note(f"{source} has no column of samples, so it is read as the sample {own_name}.")
    records[""] = records[sample] if sample else own_name
    records = _study_wells(records, section, sample, values[0], reading)
    gene = _gene_column(source, records.drop(columns=["", sample or ""]), reading)
    if gene is None:
        reading.note(f"{source} has no column of targets, so it is read as the gene {own_name}.")
        records[gene := "Target"] = own_name
    used = [name for name in values if name in REPLICATE_CT and values[0] in REPLICATE_CT]
    used = used or values[:1]
    tables = (
        record_values(section.table, records, gene, "", name, reading, is_ct=True) for name in used
    )
    wells = pd.concat(tables)
    reading.note(f"The values are those of the column {listed(used)}.")
    records = records.loc[wells.index]
    if is_ct_column(values[0]) and reading.options["scale"] in (None, "ct", "log"):
        wells["value"] = _well_cts(wells["value"].to_numpy(), records, reading)
    if sample is None or gene in DYE or gene not in section.header:
        _refuse_unlike_replicates(source, wells)
    of_target = (name for name in records if name in _ROLE and "sample" not in name.lower())
    wells["is_reference"] = _any_among(records, list(of_target), _REFERENCE_ROLE)
    of_wells = [*values, *_well_facts(records, section)]
    unused = [name for name in section.header if name in of_wells and name not in (gene, *used)]
    reading.set_aside("Columns set aside as details of the wells", unused)
    return wells, records.drop(columns=[*{gene, sample or gene, *of_wells}])


def _sample_column(header: list[str], reading: Reading) -> str | None:
    if has_sample_column(header) or reading.chosen("sample_column", header) is not None:
        return sample_column(header, reading)
    return "Name" if "Name" in header else None  # LightCycler 480 and Rotor-Gene


def _study_wells(
    records: pd.DataFrame, section: Section, sample: str | None, value: str, reading: Reading
) -> pd.DataFrame:
    """The records without repeats of the heading and control, unused or omitted wells."""
    records = records[records[value] != section.table.header[section.header.index(value)]]
    samples, roles = records[""], [name for name in records if name in _ROLE]
    named = [name for name in samples.unique() if name in names.CONTROL_WELL]
    is_control = samples.isin(reading.set_aside("Set aside as controls", named, "sample"))
    by_role = _any_among(records, roles, names.CONTROL_WELL)
    by_role |= _any_among(records, roles, _CONTROL_ROLE)
    if "Standard" in records:  # LightCycler 480 gives a standard's concentration here
        by_role |= records["Standard"].str.contains(r"^[0.,]*[1-9]").to_numpy()
    is_unused = samples == ""
    if sample == "Name":  # where the 12th well is "Sample 12" until it is given a name
        is_unused |= (samples == "Sample " + (records.index + 1).astype(str)) & (
            records[value] == ""
        )
    is_omitted = np.zeros(len(records), bool)
    for name in records:
        if name in _OMIT:
            is_omitted |= records[name].str.fullmatch(r"(?i)true|y(es)?|1|checked|wahr|vrai")
        elif name in _INCLUDE:
            is_omitted |= records[name].str.fullmatch(r"(?i)false|no?|0|falsch|faux")
    wells = records[section.well_column] if section.well_column else samples
    left = ~is_control
    for reason, applies in {
        "Wells set aside as controls or standards": by_role,
        "Wells set aside for having no sample": is_unused,
        "Wells set aside as omitted": is_omitted,
    }.items():
        reading.set_aside(reason, (wells + " " + samples).str.strip()[left & applies])
        left &= ~applies
    if not left.any():
        raise InputError(
            f"{section.table.source} has only controls, standards and wells without a sample's "
            "name. Name the samples in the plate set-up, and export the results again."
        )
    return records[left]


def _any_among(records: pd.DataFrame, columns: list[str], vocabulary: Vocabulary) -> np.ndarray:
    cells = [cell for name in columns for cell in records[name].unique() if cell in vocabulary]
    return records[columns].isin(cells).any(axis=1).to_numpy(copy=True)


def _gene_column(source: str, records: pd.DataFrame, reading: Reading) -> str | None:
    filled = [name for name in records if (records[name] != "").any() and name not in WELL]
    dyes = [name for name in filled if name in DYE]
    vocabularies = (*names.GENE_COLUMNS, TARGET)
    named = [n for known in vocabularies for n in filled if n in known and n not in dyes]
    # Some laboratories type the assay into the column meant for the well's role.
    misused = [
        n for n in filled if n == "Content" and not _any_among(records, [n], _STUDY_ROLE).any()
    ]
    choices = list(dict.fromkeys(named + misused + dyes))
    if not choices:
        return None
    if sum(name in TARGET for name in named) > 1:
        raise InputError(
            f"{source} has the results of two dyes side by side. Export each dye to a file of "
            "its own, and give them together."
        )
    chosen = reading.chosen("gene_column", choices)
    if chosen is None and named and misused:
        raise AmbiguousInput(
            f"Which column of {source} names the gene?", option="gene_column", choices=choices
        )
    reading.decide("gene_column", choices[chosen or 0], choices)
    return choices[chosen or 0]


def _well_cts(cts: np.ndarray, records: pd.DataFrame, reading: Reading) -> np.ndarray:
    """Inf where nothing amplified, and missing where the instrument distrusts its own Ct."""
    cts = mark_undetected(cts)
    if any(name in WELL or (name in WELL_FACT and not is_ct_column(name)) for name in records):
        cts[np.isnan(cts)] = np.inf  # instruments leave such wells blank
    for name in (name for name in records if name in _CALL):
        calls = records[name].str.lower().to_numpy()
        failed = (calls == "invalid") | ((calls == "fail") & np.isfinite(cts))
        cts[failed] = np.nan
        if failed.any():
            reading.note(
                f"Failed the quality check, and not used: {counted(failed.sum(), 'well')}."
            )
    return cts


def _refuse_unlike_replicates(source: str, wells: pd.DataFrame) -> None:
    """Without names for both, the wells of different targets or samples pass for replicates."""
    replicates = wells[np.isfinite(wells["value"])].groupby(["gene", "sample"])["value"]
    spans = (replicates.max() - replicates.min())[replicates.size() > 1]
    if (spans > _WIDEST_REPLICATES).mean() > 0.3:
        raise InputError(
            f"{source} does not name both the sample and the target of each well, and its wells "
            f"are up to {spans.max():.0f} cycles apart, so they are no replicates. Name both in "
            "the plate set-up or add the columns Sample and Target."
        )


def _refuse_shared_names(source: str, facts: pd.DataFrame) -> None:
    """Numbering the samples from 1 in each group would make replicates of different patients."""
    for name in facts:
        if name in names.LABEL or name in names.CLASS or name in names.PATIENT or name in _BIOGROUP:
            counts = facts[name].replace("", None).groupby(facts[""]).nunique()
            if (counts > 1).any():
                raise InputError(
                    f"In {source}, the wells of {listed(counts.index[counts > 1], 5)} differ in "
                    f"the column {name}. Give each sample a name of its own."
                )


def _well_facts(records: pd.DataFrame, section: Section) -> list[str]:
    """The columns that describe a reaction, and so can hold no fact about a patient."""
    known = (WELL, WELL_FACT, DYE, _OMIT, _INCLUDE, _CALL)
    facts = [name for name in section.header if any(name in kind for kind in known)]
    for name in section.header if section.well_column else ():
        is_flag = name.isupper() and set(records[name]) <= {"Y", "N", "", "TRUE", "FALSE"}
        if is_flag or (name in _ROLE and _any_among(records, [name], _STUDY_ROLE).any()):
            facts.append(name)
    return facts


def _stated_references(grid: Grid) -> list[str]:
    """The genes of a line such as "Endogenous Control = ACTB", in one cell or in two."""
    widths = (grid.kinds > Kind.BLANK).sum(axis=1)
    remarks = grid.select(np.flatnonzero((widths > 0) & (widths <= 2)), [0, 1])
    stated = []
    for first, second in zip(remarks.column(0), remarks.column(1), strict=True):
        if found := _REFERENCE_LINE.fullmatch(first):
            stated += re.split(r" ?[,;] ?", f"{found[1] or ''},{second}")
    return stated


FORMATS = (Format(read_workbook=read_workbook, read_grid=read_export),)
