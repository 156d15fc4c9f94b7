import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from ebc_core import compare_groupings, group_genes
from ebc_core.mixture import VARIANCE_FLOOR


@pytest.mark.parametrize("seed", range(5))
def test_finds_three_genes_among_two_thousand(seed):
    rng = np.random.default_rng(seed)
    labels = group_genes(np.append(rng.normal(0, 0.18, 2000), rng.normal(1.5, 0.1, 3))).labels
    assert np.flatnonzero(labels).tolist() == [2000, 2001, 2002]


@pytest.mark.parametrize("method", ["mixture", "kmeans"])
@pytest.mark.parametrize("count", [1, 2, 7, 41])
def test_recovers_planted_groups_in_order_of_abundance(method, count):
    truth = np.repeat(np.arange(count), 50)
    abundance = truth + np.random.default_rng(0).normal(0, 0.08, len(truth))
    assert group_genes(abundance, method).labels.tolist() == truth.tolist()


@pytest.mark.parametrize("seed", range(3))
def test_bic_is_as_low_as_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    values = np.append(rng.gamma(3, 1, 1000), rng.normal(11, 1, 300))[:, None]
    peer = GaussianMixture(reg_covar=VARIANCE_FLOOR * values.var(), random_state=0)
    expected = [peer.set_params(n_components=k).fit(values).bic(values) for k in range(1, 7)]
    bic = group_genes(values[:, 0]).bic
    assert bic[0] == pytest.approx(expected[0])
    assert min(expected) - 30 < bic.min() < min(expected) + 2


def test_given_groups_one_group_and_degenerate_input():
    abundance = np.array([5.0, 1, 5.2, 0.9])
    given = np.array(["x", "y", "y", "x"])
    assert adjusted_rand_score(group_genes(abundance, given).labels, given) == 1
    assert not group_genes(abundance, "single").labels.any()
    assert not group_genes(abundance, max_groups=1).labels.any()
    assert not group_genes(np.full(9, 3.0)).labels.any()
    assert group_genes(np.array([3.0])).labels.tolist() == [0]


@pytest.mark.parametrize(("distribution", "most"), [("normal", 1), ("gamma", 6)])
def test_simulations_keep_the_papers_order(distribution, most):
    errors = compare_groupings(distribution, runs=15)
    assert errors.true_groups.mean() <= errors.ebc.mean() <= most
    assert errors.one_group.mean() > errors.ebc.mean() + 4
