"""GEO series matrices, and SOFT files of a series, a data set or a platform.

A series without a table serves as the sample sheet.
"""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import PurePosixPath
from typing import IO

import pandas as pd

from panelplan.errors import AmbiguousInput, InputError
from panelplan.readers.matrix import ANNOTATION, Layout, extract
from panelplan.readers.names import SYMBOL
from panelplan.readers.parts import Annotation, Format, Matrix, Part, Reading, Sheet, no_such
from panelplan.readers.table.document import Document
from panelplan.readers.table.grid import Grid, build_grid
from panelplan.readers.table.text import chunks
from panelplan.wording import counted, listed

_SOFT_START = re.compile(r"\s*\^(DATABASE|SERIES|DATASET|PLATFORM|SAMPLE|Annotation)\b", re.I)

Entries = list[tuple[str, str]]  # keys are in lower case, as in the oldest files
_SERIES_TYPES = ("!series_type", "!platform_technology", "!dataset_type")
_ON_VALUES = (("#value", "!dataset_value_type"), ("!sample_data_processing",), _SERIES_TYPES)
_KEPT_ENTRIES = ("title", "source_name_ch1", "source_name_ch2", "description", "platform_id")
_BRACKETS = re.compile(r"\([^()]*\)|\[[^][]*\]")


def _facts(entries: Entries) -> dict[str, str]:
    """One sample's facts. A characteristic goes by its own name, whatever its position."""
    facts: dict[str, list[str]] = defaultdict(list)
    for key, value in entries:
        key = key.removeprefix("!sample_")
        if key.startswith("characteristics") and value:
            channel = " (channel 2)" if key.endswith("ch2") else ""
            for name, text in _characteristics(value):
                facts[name + channel].append(text)
        elif key in _KEPT_ENTRIES and key.removesuffix("_ch1") not in facts:
            facts[key.removesuffix("_ch1")].append(value)
    return {name: "; ".join(values) for name, values in facts.items()}


def _characteristics(line: str) -> list[tuple[str, str]]:
    """Each "name: value" of a line, for older records pack several. Brackets are never split."""
    masked = _BRACKETS.sub(lambda found: "_" * len(found[0]), line)
    colon = re.search(r":( |$)", masked) or re.search(":", masked)
    if colon is None:
        return [("characteristics", line)]
    following = re.compile(r"[;,] ?(?=[^:;,]+: )").search(masked, colon.end())
    end = following.start() if following else len(line)
    pair = line[: colon.start()].strip(), line[colon.end() : end].strip()
    return [pair, *(_characteristics(line[following.end() :]) if following else ())]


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
    types = [value for key, value in series if key in _SERIES_TYPES]
    is_sequenced = bool(types) and all("sequencing" in value for value in types)
    matrix.from_array = not (is_sequenced or ("!sample_type", "SRA") in entries)
    return matrix


def _cut_short(source: str) -> InputError:
    return InputError(f"{source} ends before its table does. Download it again.")


def read_series_matrix(grid: Grid, path: PurePosixPath, reading: Reading) -> Part | None:
    if "!Sample_geo_accession" not in grid.select(slice(2000)).column(0):
        return None
    keys = grid.column(0)
    ids = grid.row(keys.index("!Sample_geo_accession"))
    described = [
        (key.lower(), grid.row(i)) for i, key in enumerate(keys) if key.startswith("!Sample_")
    ]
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
    series = [(key.lower(), grid.cell(i, 1)) for i, key in enumerate(keys[:top])]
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
                reading.set_aside(ANNOTATION, [n for n in table.header[1:] if n != "VALUE"])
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
            reading.set_aside(ANNOTATION, [n for n in table.header[1:] if n not in ids])
        elif table and entity.kind != "SERIES":
            platform = entity.name if entity.kind == "PLATFORM" else ""
            parts.append(Annotation(source, table.frame(), optional=True, platform=platform))
    if samples and not matrices:
        parts.append(_as_sheet(source, samples))
    return [*parts, *(_describe(matrix, samples, series) for matrix in matrices)]


def _entities(document: Document) -> Iterator[_Entity]:
    with document.open() as stream:
        yield from _parse_entities(document.file.name, stream)


def _parse_entities(source: str, stream: IO[str]) -> Iterator[_Entity]:
    """The oldest files do not mark where a table begins and ends."""
    entity, is_open = _Entity("", ""), False
    for is_table, lines in groupby(
        filter(str.strip, stream),
        lambda line: (
            line[0] not in "^!#\ufeff" or (line[0] == "#" and "\t" in line and " = " not in line)
        ),
    ):
        if is_table:
            text = io.StringIO("".join(lines))
            entity.table = build_grid(source, chunks(source, text, "\t", quoted=False), "point")
            continue
        for line in lines:
            key, _, value = (text.strip() for text in line.removeprefix("\ufeff").partition("="))
            if key.startswith("^"):
                yield entity
                entity = _Entity(key[1:].upper(), value)
            elif key.endswith(("_table_begin", "_table_end")):
                is_open = key.endswith("begin")
            else:
                entity.entries.append((key.lower(), value))
    if is_open:
        raise _cut_short(source)
    yield entity


def choose_platform(parts: list[Part], reading: Reading) -> list[Part]:
    """One platform's samples and annotation: another's row 1 is another gene."""
    described = [p for p in parts if isinstance(p, Matrix) and "platform_id" in p.facts]
    samples = Counter(name for matrix in described for name in matrix.facts["platform_id"] if name)
    tables = [p.platform for p in parts if isinstance(p, Annotation) and p.platform]
    platforms = list(samples or dict.fromkeys(tables))
    if not platforms:
        return parts
    chosen = reading.chosen("platform", platforms) if reading.options["platform"] else 0
    if chosen is None:
        raise no_such("platform", reading.options["platform"], platforms)
    if len(platforms) > 1:
        if not reading.options["platform"]:
            sizes = [f"{name} ({counted(n, 'sample')})" for name, n in samples.items()]
            raise AmbiguousInput(
                f"The files hold several platforms, {listed(sizes or platforms)}, whose values "
                "cannot be compared. Which one is to be read?",
                option="platform",
                choices=platforms,
            )
        reading.decide("platform", platforms[chosen], platforms)
    own = ("", platforms[chosen])
    kept: list[Part] = []
    for part in parts:
        if isinstance(part, Matrix) and "platform_id" in part.facts:
            is_own = part.facts["platform_id"].isin(own).to_numpy()
            reading.set_aside("Samples of another platform, set aside", part.facts.index[~is_own])
            if not is_own.all():
                part = replace(part, values=part.values[:, is_own], facts=part.facts[is_own])
            kept += [part] if is_own.any() else []
        elif not isinstance(part, Annotation) or part.platform in own or own[1] not in tables:
            kept.append(part)
    return kept


FORMATS = (
    Format(re.compile(r"!Series_title\t"), "\t", read_grid=read_series_matrix, gives_sheets=True),
    Format(_SOFT_START, read_text=read_soft, settle=choose_platform),
)
