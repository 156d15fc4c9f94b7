"""Sort files into expression values, sample sheets and annotations, by what they hold."""

import re
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from panelplan.errors import InputError
from panelplan.readers import limits, names
from panelplan.readers.formats import Table, read_file, settle, which_worksheet, without_side_files
from panelplan.readers.formats.wide_table import read_table
from panelplan.readers.matrix import no_values
from panelplan.readers.parts import Annotation, Classes, Matrix, Part, Reading, Sheet
from panelplan.readers.table.files import File
from panelplan.readers.table.numbers import holds_numbers
from panelplan.readers.table.unsupported import NoTable
from panelplan.wording import listed

_NOT_DATA = re.compile(r"\.(db|pdf|png|jpe?g|docx?|html|json|log|ya?ml|md|sh|r|py)$", re.IGNORECASE)
_WIDEST_RESULTS = 30  # a worksheet of more numbers a sample holds no laboratory results


def read_parts(
    files: list[File], sheet_files: list[File], annotation_files: list[File], reading: Reading
) -> list[Part]:
    """Every part of the files, at least one of them a Matrix."""
    copies = [sheet for sheet in sheet_files if any(map(sheet.is_copy_of, files))]
    reading.note_names("Given as the sample sheet too, and read once", [f.name for f in copies])
    parts = [part for file in sheet_files if file not in copies for part in _sheets(file, reading)]
    given_sheets = [part for part in parts if isinstance(part, Sheet) and not part.optional]
    parts += [part for file in annotation_files for part in _annotations(file, reading)]
    tables, unread = [], {}
    for file in without_side_files(files, reading):
        try:
            if file.bundled and _NOT_DATA.search(file.name):
                raise NoTable(f"{file.name} is no table. Give the expression values.")
            contents = _one_worksheet(read_file(file, reading, expression=True), reading)
        except NoTable as refusal:
            if not file.bundled:
                raise
            unread[str(file.path)] = refusal
            continue
        tables += [item for item in contents if isinstance(item, Table)]
        parts += [item for item in contents if not isinstance(item, Table)]
    parts = settle(parts, reading)
    _refuse_values_as_sheet(given_sheets, tables)

    lead = next((part for part in parts if isinstance(part, Matrix)), None)
    if unread and lead is None and not any(map(_is_mostly_values, tables)):
        raise unread[min(unread, key=lambda name: bool(_NOT_DATA.search(name)))]
    reading.set_aside("Files passed over, as they are no tables that can be read", unread)
    if lead is None and all(table.barred for table in tables):
        raise no_values(listed(file.name for file in files))
    if len(tables) > 1:
        tables.sort(key=_evidence_of_values, reverse=True)
    sheets = [part.table for part in parts if isinstance(part, Sheet)]
    sheets += [table.grid.frame() for table in tables[1:] if _looks_like_sheet(table)]
    id_columns = [ids for sheet in sheets for ids in _id_columns(sheet)]
    first = None  # the first of these tables that was read as values
    for table in tables:
        if lead is None or (not table.barred and _continues(lead, table, first)):
            matrix = read_table(table.grid, table.path, table.titles, id_columns, reading)
            reading.set_aside("Titles and comments, set aside", table.other_lines)
            parts.append(matrix)
            lead, first = lead or matrix, first or table
        elif _annotates(lead, table):
            optional = table.optional or _lists_genes(lead, table)
            parts.append(Annotation(table.grid.source, table.grid.frame(), optional))
        elif _is_mostly_values(table) and (_is_about_genes(table) or min(table.grid.shape) > 200):
            raise InputError(
                f"{table.grid.source} and {lead.source} share neither genes nor samples. "
                "Give the files of one study and one platform."
            )
        else:
            parts.append(Sheet(table.grid.source, table.grid.frame(), table.optional))
    return parts


def _sheets(file: File, reading: Reading) -> list[Part]:
    contents = read_file(file, reading, expression=False)
    sheets: list[Part] = [item for item in contents if isinstance(item, Sheet | Classes)]
    if described := [item.facts for item in contents if isinstance(item, Matrix)]:
        facts = pd.concat(described).fillna("")  # a GEO file, given for its labels
        sheets.append(Sheet(file.name, facts.reset_index(names="geo_accession")))
    for item in contents:
        if isinstance(item, Table) and not (item.worksheet and _is_bare_values(item)):
            sheets.append(Sheet(item.grid.source, item.grid.frame(), item.optional))
    if not sheets:
        raise InputError(f"{file.name} is no sample sheet. Give a table of sample IDs and labels.")
    return sheets


def _refuse_values_as_sheet(sheets: list[Sheet], tables: list[Table]) -> None:
    """Its genes would be taken for sample IDs, and the matrix read turned round to match them."""
    for sheet, table in product(sheets, tables):
        shared = set(table.grid.header).intersection(sheet.table.columns)
        is_alike = 2 * len(shared) > max(table.grid.shape[1], sheet.table.shape[1])
        if is_alike and len(shared) > 2 and _is_bare_values(table):
            raise InputError(
                f"{sheet.source} was given as the sample sheet, but holds expression values like "
                f"{table.grid.source}. Give a table of sample IDs and groups in its place."
            )


def _annotations(file: File, reading: Reading) -> list[Part]:
    contents = read_file(file, reading, expression=False)
    if platforms := [item for item in contents if isinstance(item, Annotation)]:
        return [replace(platform, optional=False) for platform in platforms]
    for item in contents:
        if isinstance(item, Table):
            return [Annotation(item.grid.source, item.grid.frame())]
    raise InputError(f"{file.name} has no gene symbols. Give a table of gene IDs and symbols.")


def _one_worksheet(contents: list[Part | Table], reading: Reading) -> list[Part | Table]:
    """A workbook's contents without the rival worksheets of values, such as raw and normalised."""
    tables = [item for item in contents if isinstance(item, Table) and item.worksheet]
    if not tables:
        return contents
    has_values = len(tables) < len(contents)
    if has_values or any(table.barred for table in tables):
        unused = [t for t in tables if (has_values or t.barred) and not _could_describe(t)]
        reading.set_aside("Worksheets set aside", [table.worksheet for table in unused])
        return [item for item in contents if item not in unused]
    rivals = [table for table in tables if _is_mostly_values(table)]
    if any(_is_about_genes(table) for table in rivals):  # the others may be laboratory results
        rivals = [table for table in rivals if not _could_describe(table)]
    if len(rivals) > 1:
        raise which_worksheet(tables[0].path.name, [table.worksheet for table in rivals])
    if not rivals:
        return contents
    reading.decide("worksheet", rivals[0].worksheet, [table.worksheet for table in tables])
    marked: list[Part | Table] = [replace(t, barred=t is not rivals[0]) for t in tables]
    return _one_worksheet(marked, reading)


def _could_describe(table: Table) -> bool:
    """Whether a worksheet beside the values could be a sample sheet or an annotation."""
    grid = table.grid
    if _is_mostly_values(table):
        return _has_facts(table) and not _is_about_genes(table) and grid.shape[1] <= _WIDEST_RESULTS
    samples = names.SAMPLE_NAME.find(grid.header)
    if samples is not None and names.GENE_NAME.find(grid.header) is not None:
        ids = grid.column(samples)[1:]
        return 2 * len(set(ids)) > len(ids)  # a long table of measurements repeats its samples
    return min(grid.shape) > 1


def _value_columns(table: Table) -> list[int]:
    grid = table.grid
    numeric = holds_numbers(grid.kinds[1:1000])
    return [
        j
        for j, name in enumerate(grid.header)
        if j
        and numeric[j]
        and not (names.is_sample_fact(name) or name in names.GENE_FACT or name in names.ID_NAME)
    ]


def _is_about_genes(table: Table) -> bool:
    header = table.grid.header
    return header[0] not in names.SAMPLE_NAME and names.GENE_NAME.find(header[:3]) is not None


def _is_mostly_values(table: Table) -> bool:
    """Calls and p-values may take two columns beside each column of values."""
    n_values = len(_value_columns(table))
    return (
        n_values * (4 if _is_about_genes(table) else 2) >= table.grid.shape[1]
        and table.grid.shape[0] > 2
    )


def _evidence_of_values(table: Table) -> tuple[bool, bool, bool, int]:
    return (
        not table.barred,
        _is_mostly_values(table),
        _is_about_genes(table),
        table.grid.shape[0] * len(_value_columns(table)),
    )


def _has_facts(table: Table) -> bool:
    return any(names.is_sample_fact(name) for name in table.grid.header[1:])


def _is_bare_values(table: Table) -> bool:
    return _is_mostly_values(table) and not _has_facts(table)


def _looks_like_sheet(table: Table) -> bool:
    has_facts = _has_facts(table) or names.is_sample_fact(table.grid.header[0])
    return (
        has_facts and not _is_mostly_values(table) and table.grid.header[0] not in names.GENE_NAME
    )


def _id_columns(sheet: pd.DataFrame) -> list[list[str]]:
    distinct = [
        name
        for name in sheet
        if name in names.SAMPLE_NAME or 2 * sheet[name].nunique() > len(sheet)
    ]
    return [sheet[name].tolist() for name in distinct[:10] if len(sheet) < 10 * limits.MAX_SAMPLES]


def _lists(ids: list[str], cells: list[str]) -> bool:
    """Whether the cells hold most of the IDs, with or without a version."""
    found = {cell.split(".")[0] for cell in cells}
    return 2 * sum(name.split(".")[0] in found for name in ids) > len(ids)


def _lists_genes(lead: Matrix, table: Table) -> bool:
    return any(_lists(lead.genes, table.grid.column(j)) for j in range(min(table.grid.shape[1], 3)))


def _is_laid_out_like(first: Table, table: Table) -> bool:
    """One column of values may follow many of annotation, as featureCounts writes a sample."""
    ours, theirs = (np.delete(t.grid.header, _value_columns(t)).tolist() for t in (first, table))
    return ours == theirs and len(theirs) < table.grid.shape[1]


def _continues(lead: Matrix, table: Table, first: Table | None) -> bool:
    """Whether a table holds more samples of the lead's genes, or more genes of its samples."""
    header = table.grid.header
    if not (_is_mostly_values(table) or (first and _is_laid_out_like(first, table))):
        return False
    is_labels = names.CLASS.find(table.grid.column(0)) or names.LABEL.find(table.grid.column(0))
    same_samples = set(lead.facts.index) <= set(header) and not is_labels
    return same_samples or _lists(lead.genes, header) or _lists_genes(lead, table)


def _annotates(lead: Matrix, table: Table) -> bool:
    header = table.grid.header
    if _looks_like_sheet(table):  # a platform's table has columns such as "category" too
        return not set(lead.facts.index).intersection(table.grid.column(0)) and (
            names.SYMBOL.find(header) is not None and _lists_genes(lead, table)
        )
    return names.SYMBOL.find(header[1:]) is not None or _lists_genes(lead, table)
