import numpy as np
import pytest

from empd_core.assay import choose_reference_genes, simulate_assay


def check_assay(X, y, patients, genes, **options):
    assay = simulate_assay(X, y, phase1_sizes=[4, patients], panel_sizes=[genes, 50], **options)
    return assay.of(patients, genes)


@pytest.fixture
def array(planted):
    """Genes 20 to 23 make good references; 24 to 39 are as stable but flawed."""
    X, y = planted(30, 30, genes=400, shift=1.2)
    X[:, 20:40] *= 0.1
    X[:, 24:28] = X[:, [20]] * 1.05 + 0.1 * X[:, 24:28]  # co-regulated
    X[:, 28:34] = 0.5 * X[:, 28:34] + 0.12 * y[:, None]  # related to the class
    levels = np.random.default_rng(1).uniform(4, 12, 400)
    levels[20:34], levels[34:40] = 10, 3  # the last are too faint
    return X + levels, y


def test_reference_genes_are_stable_bright_unrelated_and_independent(array):
    chosen = choose_reference_genes(*array, 3)
    assert set(chosen) <= {20, 21, 22, 23}
    assert not set(chosen) & set(choose_reference_genes(*array, 3, exclude=chosen))


def test_a_tiny_assay_gives_what_it_has():
    X = np.random.default_rng(0).normal(size=(10, 3))
    assert len(choose_reference_genes(X, np.arange(10) % 2, 4, exclude=[1])) == 2


def test_reference_genes_remove_the_offsets(array):
    X, y = array
    X = np.delete(X, np.s_[28:34], axis=1)
    check = check_assay(X, y, patients=20, genes=5, offset=3, repeats=8)
    assert check.by_reference_genes == pytest.approx(check.whole_array, abs=0.02)
    assert check.unnormalised < check.whole_array - 0.1


def test_the_labels_do_not_leak_through_the_reference_genes(planted):
    checks = [
        check_assay(*planted(shift=0, seed=s), patients=8, genes=5, repeats=2) for s in range(15)
    ]
    assert np.mean([check.by_reference_genes for check in checks]) == pytest.approx(0.5, abs=0.05)


def test_the_assay_is_judged_by_the_classifier_in_use(planted):
    X, y = planted(20, 20, shift=0)
    X[:, 0] += 6 * y * (-1) ** np.arange(len(y))  # high in some cases, and low in the others
    options = {"phase1_sizes": [5], "panel_sizes": [1], "forced": [0], "repeats": 2}
    svm, linear = (simulate_assay(X, y, classifier=name, **options) for name in ("svm", "linear"))
    assert svm.of(5, 1).by_reference_genes > 0.9 > 0.65 > linear.of(5, 1).by_reference_genes
