"""Files that could pass for something else must be asked about."""

import io

import docx
import numpy as np
import pandas as pd
import pytest

from panelplan import AmbiguousInput, InputError, prepare, read_cohort
from panelplan.readers import Upload


@pytest.fixture
def logged():
    rng = np.random.default_rng(0)
    values = rng.normal(8, 2, 200) + rng.normal(0, 0.5, (12, 200))
    table = pd.DataFrame(values).add_prefix("G").add_prefix("P", axis=0)
    return table.rename_axis("sample").round(3)


def upload(table, **options):
    return Upload("table.csv", table.to_csv(**options).encode())


def test_large_counts_with_points_for_thousands(logged):
    counts = (30 * 2**logged).round().astype(int)
    file = upload(counts.map(lambda count: f"{count:,}".replace(",", ".")).T, sep=";")
    with pytest.raises(AmbiguousInput, match="decimal mark"):
        read_cohort(file)
    np.testing.assert_array_equal(read_cohort(file, decimal="comma").values, counts)


def test_three_fixed_decimals_are_not_thousands(logged):
    file = upload(logged.T + 3, sep=";", float_format="%.3f")
    np.testing.assert_allclose(read_cohort(file).values, logged + 3)


def test_a_clinical_value_does_not_get_log_data_logged_again(logged):
    extras = {"creatinine": np.linspace(60.5, 130.5, 12), "class": ["a", "b"] * 6}
    file = upload(logged.assign(**extras))
    with pytest.raises(AmbiguousInput, match="except for creatinine"):
        read_cohort(file)
    assert sorted(prepare(read_cohort(file, scale="log")).genes) == sorted(logged.columns)


def test_a_total_does_not_make_log_values_look_linear(logged):
    cohort = read_cohort(upload(logged.assign(Total=logged.sum(axis=1)).T))
    assert (cohort.scale, cohort.values.shape) == ("log", logged.shape)


def test_control_probes_never_become_markers(logged):
    table = logged.rename(columns={"G0": "AFFX-BioB-5_at"}).assign(label=["a", "b"] * 6)
    dataset = prepare(read_cohort(upload(table)))
    assert len(dataset.genes) == 199
    assert "Set aside 1 control probe (AFFX)." in dataset.notes


def test_a_matrix_given_as_the_sample_sheet_is_not_read_turned_round(logged):
    matrix = upload(logged.T, index_label="gene")
    assert read_cohort(matrix, samples=matrix).values.shape == logged.shape
    with pytest.raises(InputError, match="as the sample sheet, but holds expression values"):
        read_cohort(matrix, samples=upload(logged.T + 1, index_label="gene"))


def test_a_word_file_is_called_a_word_file():
    content = io.BytesIO()
    docx.Document().save(content)
    with pytest.raises(InputError, match=r"notes\.docx is a Word"):
        read_cohort(Upload("notes.docx", content.getvalue()))
