"""What the commands share in the terminal."""

import errno
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from panelplan.errors import InputError

Out = Annotated[Path, typer.Option(help="Folder for the results.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results there.")]


def option(help: str, metavar: str, **limits: Any) -> Any:
    return typer.Option(help=help, metavar=metavar, show_default=False, **limits)


def switch(names: str, help: str) -> Any:
    return typer.Option(names, help=help, show_default=False)


def file_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


@contextmanager
def progress_bar(doing: str) -> Iterator[Callable[[float], None]]:
    """Yields the `progress` callback that long work takes."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(doing, total=1)
        yield lambda share_done: bar.update(task, completed=share_done)


def make_printing_safe() -> None:
    """Neither a letter that the output's encoding lacks nor `| head` may cost a run its results."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None or stream is not getattr(sys, f"__{name}__"):
            continue
        if not stream.isatty():
            pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
            stream = io.TextIOWrapper(pipe, stream.encoding, line_buffering=True)
            setattr(sys, name, stream)
        stream.reconfigure(errors="backslashreplace")


class _Pipe(io.FileIO):
    """Drops what its reader no longer wants."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is Windows's
                raise
            return len(data)
