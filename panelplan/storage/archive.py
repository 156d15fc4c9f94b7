"""The container: an uncompressed zip of a manifest, one JSON document and its arrays."""

import hashlib
import io
import json
import math
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np

from panelplan import __version__
from panelplan.errors import InputError

VERSION = 2
SUFFIX = ".panelplan"
MANIFEST = "panelplan-study.json"
DOCUMENT = "study.json"
_FIRST_NAME_AT = 30  # in every zip, the place of the first member's name
HEAD_LENGTH = _FIRST_NAME_AT + len(MANIFEST)

Document = dict[str, Any]


class Damage(InputError):
    def __init__(self, reason: str) -> None:
        super().__init__(
            f"This saved study is damaged: {reason}. Use another copy, or save it again."
        )


def is_study(head: bytes, name: str = "") -> bool:
    """Whether a file is meant as a saved study, even a renamed or a truncated one."""
    return head[_FIRST_NAME_AT:HEAD_LENGTH] == MANIFEST.encode() or name.lower().endswith(SUFFIX)


def pack(document: Document) -> bytes:
    """The same document always gives the same bytes."""
    members: dict[str, bytes] = {}
    members[DOCUMENT] = _json(_set_arrays_aside(document, (), members))
    manifest = {
        "format_version": VERSION,
        "written_by": f"PanelPlan {__version__}",
        "sha256": {name: hashlib.sha256(content).hexdigest() for name, content in members.items()},
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo(MANIFEST), _json(manifest))
        for name in sorted(members):
            archive.writestr(zipfile.ZipInfo(name), members.pop(name))
    return buffer.getvalue()


def unpack(data: bytes) -> tuple[Document, dict[str, np.ndarray], int]:
    """The document, its arrays by the names that it gives them, and its format version."""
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
            members[name] = json.loads(content) if name == DOCUMENT else _array(name, content)
    return members.pop(DOCUMENT), members, manifest["format_version"]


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


def _set_arrays_aside(value: Any, path: tuple[str, ...], members: dict[str, bytes]) -> Any:
    """`value` with each array replaced by the name of its new member."""
    if isinstance(value, dict):
        return {key: _set_arrays_aside(each, (*path, key), members) for key, each in value.items()}
    if not isinstance(value, np.ndarray):
        return value
    name, buffer = "/".join(path) + ".npy", io.BytesIO()
    np.save(buffer, value, allow_pickle=False)
    members[name] = buffer.getvalue()
    return name


def _json(value: Any) -> bytes:
    return json.dumps(value, indent=1, allow_nan=False, default=np.generic.item).encode()
