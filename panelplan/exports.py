"""Tables as files in which users' text stays text, and their safe way into a folder."""

import io
import os
import re
import signal
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import pandas as pd

from panelplan.errors import InputError

# A spreadsheet runs a cell that starts like this, unless the cell is a number or a bare sign.
_FORMULA = re.compile(r"\s*[=+\-@](?![\d.]*$)")
_STOPS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
_UNFINISHED = (
    "PanelPlan was stopped while it wrote its results here, so these files may be missing or cut "
    "short: {}. Do not use them. Run the same command again with --overwrite.\n"
)


def csv_bytes(table: pd.DataFrame) -> bytes:
    """CSV without the index. Text that a spreadsheet would run gets a leading apostrophe.

    Excel reads UTF-8 only after a byte-order mark. pandas and R skip that mark, and a file of
    ASCII alone goes without it.
    """
    safe = table.rename(columns=defused)
    for position, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, safe.iloc[:, position].map(defused))
    text = safe.to_csv(index=False, float_format="%.6g", lineterminator="\n")
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def list_bytes(names: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode()


def excel_bytes(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """A workbook whose text is in text cells, so that SEPT2 stays a gene even when edited."""
    import xlsxwriter

    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        text = book.add_format({"num_format": "@"})
        heading = book.add_format({"num_format": "@", "bold": True})
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            for column, (title, cells) in enumerate(table.items()):
                sheet.write_string(0, column, str(title), heading)
                for row, cell in enumerate(cells.tolist(), start=1):
                    if isinstance(cell, str):
                        sheet.write_string(row, column, cell, text)
                    elif pd.notna(cell):
                        sheet.write(row, column, cell)
            sheet.freeze_panes(1, 0)
            sheet.autofit(600)
    return buffer.getvalue()


def check_free(
    folder: Path, names: Iterable[str], *, overwrite: bool, inputs: Collection[Path] = ()
) -> None:
    """Refuse a folder that results cannot safely go to. Call it before the work as well."""
    with _writing_to(folder):
        existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not existing.is_dir():
            raise InputError(f"{existing} is a file. Give --out a folder.")
        if not os.access(existing, os.W_OK | os.X_OK):
            raise InputError(f"You may not write to {existing}. Choose another --out.")
        taken = [folder / name for name in names if (folder / name).exists()]
        for path in taken:
            if path.is_dir():
                raise InputError(f"{path} is a folder, where a result goes. Choose another --out.")
            if any(source.exists() and source.samefile(path) for source in inputs):
                raise InputError(
                    f"{path} is an input, and the results would replace it. Choose another --out."
                )
    if taken and not overwrite:
        held = ", ".join(path.name for path in taken)
        raise InputError(
            f"{folder} already holds {held}. Choose another --out, or add --overwrite."
        )


def write_files(
    folder: Path, files: Mapping[str, bytes], *, overwrite: bool = False, stale: Iterable[str] = ()
) -> list[str]:
    """Leaves all the earlier results or all the new ones, even when interrupted.

    `stale` names what an earlier run may have left. Returns those that were removed.
    """
    leftovers = [name for name in stale if name not in files]
    check_free(folder, [*files, *leftovers], overwrite=overwrite)
    with _writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        # A full disk shows before anything is touched. This file has no name, so it dies with us.
        with TemporaryFile(dir=folder) as trial:
            _write(trial, *files.values())
        paths = [folder / name for name in (*files, *leftovers)]
        earlier = {path.name: path.read_bytes() for path in paths if path.exists()}
        with _signals_deferred():
            _exchange(folder, earlier, files)
    return [name for name in leftovers if name in earlier]


def _exchange(folder: Path, earlier: Mapping[str, bytes], files: Mapping[str, bytes]) -> None:
    """All the old files go before a new one comes, so that not even a power cut mixes them."""
    notice = folder / f"UNFINISHED-{Path(next(iter(files))).stem}.txt"
    was_whole, begun = not notice.exists(), []
    try:
        _create(notice, _UNFINISHED.format(", ".join({**files, **earlier})).encode())
        _sync(folder)
        for name in earlier:
            (folder / name).unlink()
        _sync(folder)
        for name, content in files.items():
            begun.append(folder / name)
            _create(folder / name, content)
        _sync(folder)
    except BaseException:  # on Windows, for one, a report that is open in Word cannot be removed
        for path in begun:
            path.unlink(missing_ok=True)
        for name, content in earlier.items():
            if not (folder / name).exists():
                _create(folder / name, content)
        if was_whole:
            notice.unlink(missing_ok=True)
        raise
    notice.unlink()


def _create(path: Path, content: bytes) -> None:
    path.unlink(missing_ok=True)  # a link to nowhere must not be written through
    with path.open("xb") as file:
        _write(file, content)


def _write(file: IO[bytes], *contents: bytes) -> None:
    file.writelines(contents)
    file.flush()
    os.fsync(file.fileno())


def _sync(folder: Path) -> None:
    """Put the folder's list of names on disk. Windows and some network drives cannot."""
    with suppress(OSError), ExitStack() as stack:
        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        os.fsync(descriptor)


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """Ctrl-C, `kill` and a closed terminal take effect when the block has ended."""
    received: list[int] = []
    stops = [each for each in signal.Signals if each.name in _STOPS]
    if threading.current_thread() is not threading.main_thread():  # which alone may set handlers
        stops = []
    handlers = {stop: signal.signal(stop, lambda n, _: received.append(n)) for stop in stops}
    try:
        yield
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
        for number in received:
            signal.raise_signal(number)


@contextmanager
def _writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Close any earlier result that is open "
            "in another program, or choose another --out."
        ) from error


def defused(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
