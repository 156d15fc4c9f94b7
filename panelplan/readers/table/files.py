"""Paths, uploads and archives as a flat list of files. Nothing is written to disk."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np

from panelplan.cohort import Upload
from panelplan.errors import InputError
from panelplan.readers import limits

Opener = Callable[[], IO[bytes]]

_BLOCK_BYTES = 2**18
_MAX_NESTING = 4
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DOCUMENT_MEMBERS = {"[Content_Types].xml", "xl/workbook.xml", "content.xml"}
_HIDDEN = re.compile(r"(^|/)(__MACOSX/|\.[^./]|~\$|Thumbs\.db$)")
# zipfile raises RuntimeError for a password and for an unknown compression.
_DAMAGE = (
    EOFError,
    OSError,
    RuntimeError,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)


Source = str | Path | Upload


@dataclass(frozen=True)
class File:
    """One unpacked file. It is streamed, so that a large matrix is never held as text."""

    path: PurePosixPath
    open: Opener
    head: bytes  # its first bytes
    n_lines: int
    bundled: bool  # came in an archive, which may also hold files that are not data

    @property
    def name(self) -> str:
        return self.path.name

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    def is_copy_of(self, other: "File") -> bool:
        return self.head == other.head and self.read() == other.read()

    def blocks(self) -> Iterator[bytes]:
        return _blocks(self.open)


class Unpacker:
    """Unpacks the sources of one cohort, which share the size limits."""

    def __init__(self) -> None:
        self._uploaded = 0
        self._unpacked = 0

    def unpack(self, sources: Sequence[Source]) -> list[File]:
        files: list[File] = []
        for path, opener in [self._admit(source) for source in sources]:
            try:
                found = list(self._expand(path, opener, depth=0, bundled=False))
            except _DAMAGE as error:
                raise InputError(
                    f"{path.name} is damaged, cut short or locked with a password. "
                    "Download or save it again, without a password."
                ) from error
            if not found:
                raise InputError(f"{path.name} is empty. Save or download it again.")
            files += found
        return files

    def _admit(self, source: Source) -> tuple[PurePosixPath, Opener]:
        opener: Opener
        if isinstance(source, Upload):
            name, size, opener = source.name, len(source.data), partial(io.BytesIO, source.data)
        elif (path := Path(source)).is_file():
            name, size, opener = path.as_posix(), path.stat().st_size, lambda: path.open("rb")
        else:
            raise InputError(f"{source} is not a file. Check the path; for a folder, zip it.")
        self._uploaded += size
        limits.check_uploaded(self._uploaded)
        return PurePosixPath(name), opener

    def _expand(
        self, path: PurePosixPath, opener: Opener, *, depth: int, bundled: bool
    ) -> Iterator[File]:
        if depth > _MAX_NESTING:
            raise InputError(f"{path.name} lies in too many archives. Unpack it first.")
        with opener() as stream:
            head = stream.read(4096)
        decompress = next((d for sign, d in _DECOMPRESSORS.items() if head.startswith(sign)), None)
        if decompress:
            packed = self._load(path, opener)
            yield from self._expand(
                path, lambda: decompress(io.BytesIO(packed)), depth=depth + 1, bundled=bundled
            )
        elif (members := self._members(path, opener, head)) is not None:
            for name in sorted(members):
                if not _HIDDEN.search(name):
                    yield from self._expand(
                        PurePosixPath(name), members[name], depth=depth + 1, bundled=True
                    )
        elif head:
            yield File(path, opener, head, self._count_lines(path, opener), bundled)

    def _members(
        self, path: PurePosixPath, opener: Opener, head: bytes
    ) -> dict[str, Opener] | None:
        """The files in an archive, or None if this is no archive."""
        if head[257:262] == b"ustar":
            tar = tarfile.TarFile(fileobj=io.BytesIO(self._load(path, opener)))
            return {m.name: partial(tarfile.ExFileObject, tar, m) for m in tar if m.isfile()}
        if not head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return None
        archive = zipfile.ZipFile(io.BytesIO(self._load(path, opener)))
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        limits.check_unpacked(path.name, self._unpacked + sum(e.file_size for e in entries))
        if _DOCUMENT_MEMBERS.intersection(archive.namelist()):
            return None
        return {entry.filename: partial(archive.open, entry) for entry in entries}

    def _load(self, path: PurePosixPath, opener: Opener) -> bytes:
        limits.check_unpacked(path.name, sum(len(block) for block in _blocks(opener)))
        with opener() as stream:
            return stream.read()

    def _count_lines(self, path: PurePosixPath, opener: Opener) -> int:
        n_lines = 0
        for block in _blocks(opener):
            self._unpacked += len(block)
            limits.check_unpacked(path.name, self._unpacked)
            n_lines += count_byte(block, b"\n")
        return n_lines


def count_byte(data: bytes, byte: bytes) -> int:
    """Several times faster than bytes.count."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(byte)))


def _blocks(opener: Opener) -> Iterator[bytes]:
    with opener() as stream:
        yield from iter(partial(stream.read, _BLOCK_BYTES), b"")
