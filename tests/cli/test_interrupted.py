"""Real processes, stopped by real signals, or with nowhere to print."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from panelplan import InputError
from panelplan.exports import write_files
from tests.classification.planted import simulate

ROOT = Path(__file__).parents[2]
OLD = {"report": b"old", "model": b"old", "forecast": b"old"}
NEW = {"report": b"new", "model": b"new", "panel": b"new"}
MINE = {"notes": b"mine", ".settings": b"mine"}
# Overwrites folder N in a child, which signals itself at its Nth use of the file system.
STOPPED_AT_EACH_STEP = f"""
import itertools, os, signal, sys
from pathlib import Path
from panelplan.exports import write_files

def overwrite(folder, stop, last):
    steps = itertools.count()
    def count(event, _):
        if event in ("open", "os.remove", "os.rename") and next(steps) == last:
            os.kill(os.getpid(), stop)
    sys.addaudithook(count)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        write_files(folder, {NEW}, overwrite=True, stale={list(OLD)})
    except KeyboardInterrupt:
        os._exit(130)
    os._exit(0)

for folder in Path(sys.argv[1]).iterdir():
    if not os.fork():
        overwrite(folder, *map(int, folder.name.split("-")))
    print(folder.name, os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def stopped(tmp_path_factory):
    """By signal: the folders of the runs that it ended."""
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")
    root = tmp_path_factory.mktemp("stopped")
    ended = {stop: [] for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL)}
    for folder in (root / f"{stop:d}-{step}" for stop in ended for step in range(30)):
        folder.mkdir()
        for name, content in (OLD | MINE).items():
            (folder / name).write_bytes(content)
    command = [sys.executable, "-c", STOPPED_AT_EACH_STEP, root]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    for name, status in map(str.split, printed.splitlines()):
        if status != "0":
            ended[int(name.split("-")[0])].append(root / name)
    assert all(10 < len(folders) < 30 for folders in ended.values())  # so every step was tried
    return {stop.name: folders for stop, folders in ended.items()}


@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupted_overwrite_leaves_all_old_or_all_new(stopped, stop):
    outcomes = {frozenset(contents(folder).items()) for folder in stopped[stop]}
    assert outcomes == {frozenset((files | MINE).items()) for files in (OLD, NEW)}


def test_a_killed_overwrite_mixes_nothing_hides_nothing_and_says_so(stopped):
    for folder in stopped["SIGKILL"]:
        left = contents(folder)
        notice = left.pop("UNFINISHED-report.txt", None)
        assert any(MINE.items() <= left.items() <= (run | MINE).items() for run in (OLD, NEW))
        assert left in (OLD | MINE, NEW | MINE) or b"Do not use them" in notice
        write_files(folder, NEW, overwrite=True, stale=OLD)
        assert contents(folder) == NEW | MINE


def test_a_result_that_cannot_be_removed_keeps_the_others_too(tmp_path, monkeypatch):
    write_files(tmp_path, OLD)
    unlink = Path.unlink

    def unless_open(path, **options):
        if path.name == "forecast":
            raise PermissionError(13, "The file is in use")
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", unless_open)
    with pytest.raises(InputError, match="open in another program"):
        write_files(tmp_path, NEW, overwrite=True, stale=OLD)
    assert contents(tmp_path) == OLD


def test_neither_a_narrow_encoding_nor_a_closed_pipe_ends_a_command(tmp_path):
    values, labels = simulate(4, seed=0, effect=8)
    table = values.iloc[:, :8].add_prefix("β").assign(**{"class": labels.replace("tumour", "肿瘤")})
    table.to_csv(tmp_path / "pilot.csv", index_label="sample")
    reader, writer = os.pipe()
    os.close(reader)
    options = {"cwd": tmp_path, "stderr": subprocess.PIPE}
    options["env"] = os.environ | {"PYTHONIOENCODING": "cp1252", "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-m", "panelplan", "classify", "pilot.csv", "--out"]
    read = subprocess.Popen([*command, "read"], stdout=subprocess.PIPE, **options)
    unread = subprocess.Popen([*command, "unread"], stdout=writer, **options)
    os.close(writer)
    (printed, errors), (_, more_errors) = read.communicate(), unread.communicate()

    assert (read.returncode, unread.returncode, errors, more_errors) == (0, 0, b"", b"")
    assert rb"\u80bf\u7624" in printed
    assert "p_肿瘤" in pd.read_csv(tmp_path / "unread" / "posteriors.csv")
