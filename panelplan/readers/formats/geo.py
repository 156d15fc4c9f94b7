"""GEO series matrices, and SOFT files of a series, a data set or a platform."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import IO

import pandas as pd

from panelplan.errors import InputError
from panelplan.readers.matrix import Layout, extract
from panelplan.readers.names import SYMBOL
from panelplan.readers.parts import Annotation, Format, Matrix, Part, Reading, Sheet
from panelplan.readers.table.document import Document
from panelplan.readers.table.grid import Grid, build_grid
from panelplan.readers.table.text import chunks

_SOFT_START = re.compile(r"\^(DATABASE|SERIES|DATASET|PLATFORM|SAMPLE|Annotation)\b")

Entries = list[tuple[str, str]]
_SERIES_TYPES = ("!Series_type", "!Platform_technology", "!dataset_type")
_ON_VALUES = (("#VALUE", "!dataset_value_type"), ("!Sample_data_processing",), _SERIES_TYPES)
_KEPT_ENTRIES = ("title", "source_name_ch1", "source_name_ch2", "description", "platform_id")


def _facts(entries: Entries) -> dict[str, str]:
    """One sample's facts. A characteristic goes by its own name, whatever its position."""
    facts: dict[str, list[str]] = defaultdict(list)
    for key, value in entries:
        key = key.removeprefix("!Sample_")
        if key.startswith("characteristics") and value:
            # Older records pack several into one line.
            packed = re.split(r"[;,] ?(?=[^:;,]+: )", value) if ": " in value else [value]
            for pair in packed:
                name, colon, text = pair.partition(":")
                name = name.strip() if colon else "characteristics"
                channel = " (channel 2)" if key.endswith("ch2") else ""
                facts[name + channel].append(text.strip() if colon else pair)
        elif key in _KEPT_ENTRIES and key.removesuffix("_ch1") not in facts:
            facts[key.removesuffix("_ch1")].append(value)
    return {name: "; ".join(values) for name, values in facts.items()}


def _fact_table(samples: dict[str, Entries]) -> pd.DataFrame:
    facts = [_facts(entries) for entries in samples.values()]
    return pd.DataFrame(facts, index=list(samples), dtype=str).fillna("")


def _as_sheet(source: str, samples: dict[str, Entries]) -> Sheet:
    return Sheet(source, _fact_table(samples).rename_axis("geo_accession").reset_index())


def _describe(matrix: Matrix, samples: dict[str, Entries], series: Entries) -> Matrix:
    own = {sample: samples.get(sample, []) for sample in matrix.facts.index}
    matrix.facts = _fact_table(own)
    entries = [*series, *(entry for entries in own.values() for entry in entries)]
    matrix.descriptions = [
        "\n".join(dict.fromkeys(value for key, value in entries if key in keys))
        for keys in _ON_VALUES
    ]
    matrix.from_array = not any(("!Sample_type", "SRA") in entries for entries in own.values())
    return matrix


def _cut_short(source: str) -> InputError:
    return InputError(f"{source} ends before its table does. Download it again.")


def read_series_matrix(grid: Grid, path: PurePosixPath, reading: Reading) -> Part | None:
    if "!Sample_geo_accession" not in grid.select(slice(2000)).column(0):
        return None
    keys = grid.column(0)
    ids = grid.row(keys.index("!Sample_geo_accession"))
    described = [(key, grid.row(i)) for i, key in enumerate(keys) if key.startswith("!Sample_")]
    samples = {
        sample: [(key, row[j]) for key, row in described]
        for j, sample in enumerate(ids)
        if j and sample
    }
    if "ID_REF" not in keys:
        return _as_sheet(grid.source, samples)
    if "!series_matrix_table_end" not in keys:
        raise _cut_short(grid.source)
    top = keys.index("ID_REF")
    rows = [i for i in range(top + 1, keys.index("!series_matrix_table_end")) if keys[i]]
    if not rows:
        return _as_sheet(grid.source, samples)
    header = grid.row(top)
    columns = [j for j, sample in enumerate(header) if j and sample]
    layout = Layout(rows, 0, columns, [header[j] for j in columns])
    series = [(key, grid.cell(i, 1)) for i, key in enumerate(keys[:top]) if key in _SERIES_TYPES]
    return _describe(extract(grid, layout, reading), samples, series)


@dataclass
class _Entity:
    kind: str
    name: str
    entries: Entries = field(default_factory=list)
    table: Grid | None = None


def read_soft(document: Document, reading: Reading) -> list[Part]:
    source = document.file.name
    parts: list[Part] = []
    samples: dict[str, Entries] = defaultdict(list)
    series: Entries = []
    matrices = []
    for entity in _entities(document):
        table = entity.table
        series += entity.entries if entity.kind != "SAMPLE" else []
        if entity.kind == "SAMPLE":
            samples[entity.name] = entity.entries
            if table and table.shape[0] > 1 and "VALUE" in table.header:
                columns = [table.header.index("VALUE")]
                layout = Layout(range(1, table.shape[0]), 0, columns, [entity.name])
                matrices.append(extract(table, layout, reading))
        elif entity.kind == "SUBSET":
            subset = defaultdict(str, entity.entries)
            fact = f"{subset['!subset_type']}: {subset['!subset_description']}"
            for sample in subset["!subset_sample_id"].split(","):
                samples[sample].append(("characteristics", fact))
        elif table and entity.kind == "DATASET":
            columns = [j for j, name in enumerate(table.header) if name.startswith("GSM")]
            ids = [table.header[j] for j in columns]
            symbols = SYMBOL.find(table.header)
            layout = Layout(range(1, table.shape[0]), 0, columns, ids, symbol_column=symbols)
            matrices.append(extract(table, layout, reading))
        elif table and (symbols := SYMBOL.find(table.header)):
            parts.append(Annotation(source, table.select(slice(None), [0, symbols]).frame()))
    if samples and not matrices:
        parts.append(_as_sheet(source, samples))
    return [*parts, *(_describe(matrix, samples, series) for matrix in matrices)]


def _entities(document: Document) -> Iterator[_Entity]:
    with document.open() as stream:
        yield from _parse_entities(document.file.name, stream)


def _parse_entities(source: str, stream: IO[str]) -> Iterator[_Entity]:
    entity = _Entity("", "")
    for line in stream:
        key, _, value = (text.strip() for text in line.removeprefix("\ufeff").partition("="))
        if key.startswith("^"):
            yield entity
            entity = _Entity(key[1:].upper(), value)
        elif key.endswith("_table_begin"):
            text = io.StringIO("".join(_table_lines(source, stream)))
            entity.table = build_grid(source, chunks(source, text, "\t", quoted=False), "point")
        elif key.startswith(("!", "#")):
            entity.entries.append((key, value))
    yield entity


def _table_lines(source: str, lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        if line.startswith("!") and "_table_end" in line:
            return
        if line != "\n":
            yield line
    raise _cut_short(source)


FORMATS = (
    Format(re.compile(r"!Series_title\t"), "\t", read_grid=read_series_matrix, gives_sheets=True),
    Format(_SOFT_START, read_text=read_soft),
)
