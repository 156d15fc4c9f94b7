import codecs
import csv
import io
import os

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from panelplan import InputError
from panelplan.exports import check_free, csv_bytes, excel_bytes, write_files

FORMULAS = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=A1", " =A1"]
LOOKALIKES = ["SEPT2", "007", "1E5", "2-Mar", "TRUE", "NA", "-", "-1.5", 'a,"b"', "Zürich"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_csv_defuses_formulas_and_changes_nothing_else():
    table = pd.DataFrame({"=gene": FORMULAS + LOOKALIKES, "effect": -1.25})
    heading, *rows = csv.reader(io.StringIO(csv_bytes(table).decode("utf-8-sig")))
    assert heading == ["'=gene", "effect"]
    assert rows == [[name, "-1.25"] for name in [*(f"'{f}" for f in FORMULAS), *LOOKALIKES]]


def test_greek_letters_reach_excel_and_scripts_alike():
    table = pd.DataFrame({"gene": ["TGF-β1", "IL6"]})
    assert csv_bytes(table).startswith(codecs.BOM_UTF8)  # by which alone Excel knows UTF-8
    assert pd.read_csv(io.BytesIO(csv_bytes(table))).equals(table)
    assert csv_bytes(table[1:]) == b"gene\nIL6\n"


def test_excel_keeps_text_as_text_and_numbers_as_numbers():
    names = [*FORMULAS, *LOOKALIKES, "{=A1}", "https://example.org"]
    table = pd.DataFrame({"=gene": names, "effect": [np.nan, *[0.5] * (len(names) - 1)]})
    content = io.BytesIO(excel_bytes({"Panel": table}))
    book = CalamineWorkbook.from_filelike(content)
    heading, *rows = book.get_sheet_by_name("Panel", load_merged_cells=False).to_python()
    assert heading == ["=gene", "effect"]
    assert [name for name, _ in rows] == names
    assert [effect for _, effect in rows[:2]] == ["", 0.5]


def test_earlier_results_go_only_when_asked(tmp_path):
    write_files(tmp_path, {"a": b"old", "b": b"old", "notes": b"mine"})
    with pytest.raises(InputError, match="already holds b"):
        write_files(tmp_path, {"c": b"new"}, stale=["b"])
    assert write_files(tmp_path, {"a": b"new"}, overwrite=True, stale="abc") == ["b"]
    assert contents(tmp_path) == {"a": b"new", "notes": b"mine"}


def test_a_full_disk_leaves_the_earlier_results_whole(tmp_path, monkeypatch):
    earlier = {"a": b"old", "b": b"old", "c": b"old"}
    write_files(tmp_path, earlier)
    room = iter([True, False])

    def fsync(_):
        if not next(room):
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(InputError, match="No space left"):
        write_files(tmp_path, {"a": b"new", "b": b"new"}, overwrite=True, stale=["c"])
    assert contents(tmp_path) == earlier


def test_places_that_results_cannot_go_to(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "file")
    for folder, name, message in (
        (tmp_path / "file", "a", "is a file"),
        (tmp_path / "file" / "below", "a", "is a file"),
        (tmp_path, "folder", "is a folder"),
        (tmp_path, "file", "is an input"),
    ):
        with pytest.raises(InputError, match=message):
            check_free(folder, [name], overwrite=True, inputs=[tmp_path / "link"])
