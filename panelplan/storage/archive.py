"""The container: an uncompressed zip of a manifest, one JSON document, and its arrays and files.

Any dataclass goes in by its fields. It comes out as dictionaries, for pydantic to validate.
"""

import hashlib
import io
import json
import math
import zipfile
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from empd_core.endpoint import Endpoint, categorical
from panelplan import __version__
from panelplan.errors import InputError
from panelplan.loading.reading import MANIFEST, is_study

VERSION = 3
DOCUMENT = "study.json"

Document = dict[str, Any]


class Damage(InputError):
    def __init__(self, reason: str) -> None:
        super().__init__(
            f"This saved study is damaged: {reason}. Use another copy, or save it again."
        )


def pack(document: Document) -> bytes:
    """The same document always gives the same bytes."""
    members = _Members()
    text = _json(members.encoded(document))
    members.add(text, DOCUMENT)
    checksums = {name: checksum for checksum, name in members.names.items()}
    manifest = {"format_version": VERSION, "written_by": f"PanelPlan {__version__}"}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo(MANIFEST), _json(manifest | {"sha256": checksums}))
        for name in checksums:
            archive.writestr(zipfile.ZipInfo(name), members.contents.pop(name))
    return buffer.getvalue()


def as_document(value: Any) -> Document:
    """A dataclass's own fields by name."""
    return {field.name: getattr(value, field.name) for field in fields(value)}


class _Members:
    """What is set aside from the document. Equal contents share one member."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}  # by checksum
        self.contents: dict[str, bytes] = {}

    def add(self, content: bytes, name: str) -> str:
        name = self.names.setdefault(hashlib.sha256(content).hexdigest(), name)
        self.contents.setdefault(name, content)
        return name

    def encoded(self, value: Any) -> Any:
        match value:
            case str() | None:
                return value
            case bytes():
                return {"$member": self.add(value, f"{len(self.names):03}.bin")}
            case np.ndarray():
                buffer = io.BytesIO()
                np.save(buffer, value, allow_pickle=False)
                return {"$member": self.add(buffer.getvalue(), f"{len(self.names):03}.npy")}
            case tuple() | list():
                return [self.encoded(each) for each in value]
            case dict():
                return {key: self.encoded(each) for key, each in value.items()}
            case pd.Index():
                return {"$index": self.encoded(_cells(value)), "name": value.name}
            case pd.Series():
                return self.encoded({"$series": _cells(value), "index": value.index})
            case pd.DataFrame():
                is_matrix = set(value.dtypes) == {np.dtype(float)}
                cells = value.to_numpy() if is_matrix else [_cells(c) for _, c in value.items()]
                axes = {"index": value.index, "columns": value.columns}
                return self.encoded({"$table": cells, **axes})
            case Endpoint():
                return self.encoded({"$classes": value.strata, "names": value.names})
        return self.encoded(as_document(value)) if is_dataclass(value) else value


def _cells(values: pd.Index | pd.Series) -> np.ndarray | list[str]:
    """Text goes in lists, and numbers in arrays, which keep NaN and infinity."""
    return values.to_numpy() if pd.api.types.is_numeric_dtype(values) else values.tolist()


def decoded(value: Any, members: Mapping[str, Any]) -> Any:
    """A stored document with its arrays, files, tables and classes back in their places."""
    if isinstance(value, list):
        return [each if isinstance(each, str) else decoded(each, members) for each in value]
    if not isinstance(value, dict):
        return value
    match {key: decoded(each, members) for key, each in value.items()}:
        case {"$member": name}:
            return members[name]
        case {"$index": cells, "name": name}:
            return pd.Index(cells, _dtype(cells), name=name)
        case {"$series": cells, "index": index}:
            return pd.Series(cells, index, _dtype(cells))
        case {"$table": cells, "index": index, "columns": columns}:
            return table(cells, index, columns)
        case {"$classes": codes, "names": names}:
            return categorical(codes, names)
        case document:
            return document


def table(cells: np.ndarray | list[Any], index: pd.Index, columns: pd.Index) -> pd.DataFrame:
    """From a matrix, or from a list of columns."""
    if isinstance(cells, np.ndarray):
        return pd.DataFrame(cells, index, columns, copy=False)
    series = {place: pd.Series(each, dtype=_dtype(each)) for place, each in enumerate(cells)}
    frame = pd.DataFrame(series) if series else pd.DataFrame(index=index)
    return frame.set_axis(index).set_axis(columns, axis=1)


def _dtype(cells: np.ndarray | list[str]) -> Any:
    return str if isinstance(cells, list) else None


def unpack(data: bytes) -> tuple[Document, dict[str, Any], int]:
    """The document, the arrays and files that it names, and its format version."""
    if not is_study(data):
        raise InputError(
            "This is not a study saved by PanelPlan, or its beginning is damaged. "
            "Use the study.panelplan file exactly as it was saved."
        )
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        manifest = json.loads(_member(archive, MANIFEST, len(data)))
        _check_version(manifest)
        if sum(archive.getinfo(name).file_size for name in manifest["sha256"]) > len(data):
            raise Damage("it declares more data than it holds")
        members: dict[str, Any] = {}
        for name, checksum in manifest["sha256"].items():
            content = _member(archive, name, len(data))
            if hashlib.sha256(content).hexdigest() != checksum:
                raise Damage(f"{name} was changed after saving")
            members[name] = _array(name, content) if name.endswith(".npy") else content
    return json.loads(members.pop(DOCUMENT)), members, manifest["format_version"]


def _check_version(manifest: Mapping[str, Any]) -> None:
    version = manifest["format_version"]
    if type(version) is not int or version < 1:
        raise Damage("it has no format version")
    if version > VERSION:
        raise InputError(
            f"This study was saved by a newer PanelPlan, in format version {version}. "
            f"PanelPlan {__version__} reads up to version {VERSION}. Update PanelPlan to open it."
        )


def _member(archive: zipfile.ZipFile, name: str, most_bytes: int) -> bytes:
    """Nothing is compressed, so a small file cannot unpack into a huge one."""
    info = archive.getinfo(name)
    if info.compress_type != zipfile.ZIP_STORED:
        raise Damage("it was unpacked and zipped again")
    if max(info.file_size, info.compress_size) > most_bytes:
        raise Damage("it declares more data than it holds")
    return archive.read(info)


def _array(name: str, content: bytes) -> np.ndarray:
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    if dtype.kind not in "bif":
        raise Damage(f"{name} does not hold numbers")
    if math.prod(shape) * dtype.itemsize != len(content) - stream.tell():
        raise Damage(f"{name} declares another size than it has")
    return np.load(io.BytesIO(content), allow_pickle=False)


def _json(value: Any) -> bytes:
    return json.dumps(value, indent=1, allow_nan=False, default=np.generic.item).encode()
