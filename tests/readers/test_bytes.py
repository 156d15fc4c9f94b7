"""From bytes to cells: encodings, workbooks' oddities, and the body of a large table."""

import datetime
import io

import numpy as np
import pytest
import xlsxwriter

from panelplan import read_cohort
from panelplan.cohort import Upload
from panelplan.errors import InputError
from panelplan.readers.table import blocks, text

LONG = "gene,A,B\n" + "".join(f"GENE{i:06},1.5,2.5\n" for i in range(12_000))


@pytest.mark.parametrize("gene", ["β-actin", "µ", "肿瘤", "+AGEAYg-"])
def test_utf8_is_never_read_as_anything_else(read, gene):
    assert list(read(f"gene,A,B\nG1,1.5,2.5\n{gene},3.5,4.5\nG2,5.5,6.5\n").values)[1] == gene
    assert list(read(f"{LONG}{gene},3.5,4.5\n").values)[-1] == gene


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("gbk", "肿瘤"), ("cp1250", "złośliwy"), ("cp1252", "10 µM"), ("cp949", "종양")],
)
def test_other_letters_are_read_as_written_or_refused(read, encoding, word):
    for top in ("gene,A,B\nG1,1.5,2.5\n", LONG):
        try:
            assert list(read(f"{top}{word},3.5,4.5\n".encode(encoding)).values)[-1] == word
        except InputError as refusal:
            assert "Save it as UTF-8" in str(refusal)


@pytest.mark.parametrize("word", ["cáncer", "contrôle", "Größe"])
def test_western_letters_in_a_sheet_from_excel_are_read(word):
    sheet = "sample,group\n" + "".join(f"S{i},{(word, 'normal')[i % 2]}\n" for i in range(6))
    matrix = Upload("m.csv", b"gene,S0,S1,S2,S3,S4,S5\nG1,1.5,2,3,4,5,6\nG2,2.5,3,1,5,4,2\n")
    cohort = read_cohort(matrix, samples=Upload("sheet.csv", sheet.encode("cp1252")))
    assert set(cohort.labels) == {word, "normal"}


def book(cells, **options):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, **options}) as workbook:
        sheet, as_date = workbook.add_worksheet(), workbook.add_format({"num_format": "d-mmm"})
        for i, row in enumerate([["gene", *"ABC"], *([f"G{i}", 10, 20, 30] for i in range(4))]):
            sheet.write_row(i, 0, row)
        for address, (value, is_date) in cells.items():
            sheet.write(address, value, as_date if is_date else None)
    return buffer.getvalue()


@pytest.mark.parametrize("address", ["C1048576", "XFD3", "XFD1048576"])
def test_a_stray_cell_is_named_and_not_read(read, address):
    cohort = read(book({address: ("x", False)}))
    assert (cohort.values.shape, cohort.set_aside[0].names) == ((3, 4), (address,))


@pytest.mark.parametrize("options", [{}, {"date_1904": True}])
@pytest.mark.parametrize("count", [7, 550, 44441])
def test_a_count_in_the_format_of_a_date(read, count, options):
    assert read(book({"C3": (count, True)}, **options)).values["G1"]["B"] == count


def test_a_decimal_that_became_a_date_is_refused(read):
    with pytest.raises(InputError, match="'2021-05-01' is not a number"):
        read(book({"C3": (datetime.date(2021, 5, 1), True), "B2": (2.25, False)}))


@pytest.fixture
def compiled(monkeypatch):
    """Sends all but the top of a small table through the loop for large ones."""
    monkeypatch.setattr(text, "_CHUNK_CHARACTERS", 2000)
    monkeypatch.setattr(blocks, "_SPELLED_CELLS", 0)
    monkeypatch.setattr(blocks, "_COMPILED_CELLS", 0)


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ","), ("\t", ".")])
def test_large_tables_are_read_to_the_last_digit(read, compiled, separator, mark):
    rng = np.random.default_rng(0)
    forms = [
        "{:.0f}",
        "{:.4f}",
        "{:.11f}",
        "{!r}",
        "{:.3e}",
        '"{:.2f}"',
        " {:.1f}",
        "NA",
        "",
        "NaN",
    ]
    cells = [
        [rng.choice(forms).format(float(x)) for x in row] for row in rng.normal(0, 999, (300, 16))
    ]
    genes = [f'"G,{i}"' if i % 7 else f"00{i}" for i in range(300)]
    genes[200] = '"a ""b"""'
    lines = [["gene", *(f"S{j}" for j in range(16))]]
    lines += [
        [g, *(cell.replace(".", mark) for cell in row)] for g, row in zip(genes, cells, strict=True)
    ]
    cohort = read("\r\n".join(map(separator.join, lines)))
    expected = [
        [float(cell.strip('"').replace("NA", "") or "nan") for cell in row] for row in cells
    ]
    np.testing.assert_array_equal(cohort.values.T, expected)
    assert list(cohort.values)[199:204] == ["G,199", 'a "b"', "G,201", "G,202", "00203"]


@pytest.mark.parametrize(
    ("cell", "message"),
    [("1.2.3,", "'1.2.3' is not a number"), ("", "the row ends before"), ('"1,', "never closed")],
)
def test_large_tables_name_a_bad_cell(read, compiled, cell, message):
    lines = [
        "gene" + "".join(f",S{j}" for j in range(16)),
        *(f"G{i}" + ",1.5" * 16 for i in range(200)),
    ]
    lines[150] = "G," + "1.5," * 8 + cell + "1.5," * 6 + "1.5"
    with pytest.raises(InputError, match=message):
        read("\n".join(lines))
