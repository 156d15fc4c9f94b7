import numpy as np
import pytest

from empd_core import tradeoff
from empd_core.assay import simulate_assay
from panelplan import load_example, prepare, read_cohort


@pytest.fixture(scope="module")
def example():
    return prepare(load_example())


@pytest.fixture(scope="module")
def prostate(public_data):
    folder = public_data / "cohorts" / "singh"
    return prepare(read_cohort(folder / "expression.csv.gz", samples=folder / "samples.csv"))


def test_another_seed_moves_the_examples_frontier_by_one_step_at_most(example):
    results = [tradeoff(example.X, example.y, random_state=seed) for seed in (0, 1)]
    sizes = results[0].phase1_sizes.tolist()
    for assurance in (0.5, 0.8):
        one, other = (
            [
                sizes.index(size)
                for size in result.frontier(0.95, assurance).patients_needed.values()
            ]
            for result in results
        )
        assert np.abs(np.subtract(one, other)).max() <= 1


def test_the_prostate_row_of_the_papers_table_2(prostate):
    grid = {"phase1_sizes": [10, 15], "panel_sizes": [10, 100]}
    result = tradeoff(prostate.X, prostate.y, protocol="paper", **grid)
    np.testing.assert_allclose(result.relative.T, [[0.95, 0.97], [0.99, 1.0]], atol=0.04)


@pytest.mark.parametrize("cohort", ["example", "prostate"])
def test_reference_genes_cost_under_two_points(cohort, request):
    data = request.getfixturevalue(cohort)
    check = simulate_assay(data.X, data.y, phase1_sizes=[15], panel_sizes=[10], repeats=50).of(
        15, 10
    )
    assert check.by_reference_genes > check.whole_array - 0.02
