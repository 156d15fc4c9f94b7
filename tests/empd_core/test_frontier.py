import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from empd_core import DesignError
from empd_core.frontier import find_frontier

PATIENTS, GENES = np.array([5, 10, 20]), np.array([3, 10, 100])


def frontier(chance, reference=(0.9, 0.9, 0.9), assurance=0.5):
    return find_frontier(
        PATIENTS, GENES, np.array(reference), np.array(chance), 0.95, assurance, 0.5
    )


def test_both_ways_with_not_reached():
    found = frontier([[0, 0, 0.4], [0, 0, 0.5], [0.2, 1, 1]])
    assert found.genes_needed == {5: None, 10: 100, 20: 10}
    assert found.patients_needed == {3: None, 10: 20, 100: 10}


def test_a_hit_that_more_patients_do_not_repeat_is_luck():
    assert frontier([[1, 0, 1], [0, 1, 1], [1, 1, 1]]).genes_needed == {5: 100, 10: 10, 20: 3}


def test_a_panel_near_chance_does_not_count():
    found = frontier([[1, 0, 0], [1, 0, 1], [1, 1, 1]], reference=(0.55, 0.85, 0.9))
    assert found.genes_needed == {5: None, 10: 100, 20: 10}


@given(st.integers(0, 1000))
def test_it_is_monotone_and_names_only_designs_that_reach_the_target(seed):
    chance = np.random.default_rng(seed).random((3, 3)) ** 0.5
    loose, strict = frontier(chance), frontier(chance, assurance=0.7)
    for needed in (loose.genes_needed, loose.patients_needed):
        sizes = [size or np.inf for size in needed.values()]
        assert sizes == sorted(sizes, reverse=True)
    for row, genes in zip(chance, loose.genes_needed.values(), strict=True):
        assert genes is None or row[genes == GENES] >= 0.5
    assert (strict.reached <= loose.reached).all()


def test_a_percentage_is_refused():
    with pytest.raises(DesignError, match="as shares"):
        frontier(np.ones((3, 3)), assurance=80)
