import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from empd_core import DesignError, rank_genes
from empd_core.folds import draw_repeat
from empd_core.patients import Patients
from empd_core.ranking import Ranker, standardise

# SciPy warns of the constant genes that these tests plant.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def scipy_scores(X, y, statistic):
    if statistic == "moderated":
        X = X - X[0]
        controls, cases = X[y == 0], X[y == 1]
        sd = np.sqrt((len(controls) * controls.var(0) + len(cases) * cases.var(0)) / (len(y) - 2))
        return np.abs(cases.mean(0) - controls.mean(0)) / (sd + sd.mean() + 1e-300)
    test = stats.ttest_ind if statistic == "t" else stats.ranksums
    scores = np.abs(test(X[y == 1], X[y == 0]).statistic)
    return np.where(np.ptp(X, axis=0) == 0, 0, np.nan_to_num(scores, posinf=1e300))


@given(
    seed=st.integers(0, 1000),
    genes=st.integers(1, 700),
    controls=st.integers(2, 20),
    cases=st.integers(2, 20),
    coarse=st.booleans(),
    statistic=st.sampled_from(["moderated", "t", "wilcoxon"]),
)
def test_order_is_scipys(seed, genes, controls, cases, coarse, statistic):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat([0, 1], [controls, cases]))
    X = rng.normal(1000, 1, (len(y), genes))
    X = X.round() if coarse else X
    X[:, 3::7] = 0.1
    top = rng.integers(1, genes + 1)
    ranked = rank_genes(X, y, statistic=statistic, top=top)
    scores = scipy_scores(X, y, statistic)
    assert len(set(ranked)) == top
    np.testing.assert_allclose(scores[ranked], -np.sort(-scores)[:top], rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("statistic", ["moderated", "t", "wilcoxon"])
@pytest.mark.parametrize("protocol", ["study", "paper"])
def test_each_nested_draw_is_ranked_on_its_own_samples(planted, statistic, protocol):
    X, y = planted(12, 14, genes=3000)
    X = np.maximum(X, -0.5)  # a floor, so that many genes are constant within a small draw
    sizes = np.array([3, 6, 11])
    patients, rng = Patients(y, np.arange(len(y))), np.random.default_rng(0)
    repeat = draw_repeat(
        patients,
        rng,
        protocol=protocol,
        sizes=sizes,
        n_folds=26 if protocol == "paper" else 14,
        reference=True,
    )
    ranker = Ranker(X, standardise(X), statistic)
    panels = ranker.top_genes(repeat.members, repeat.counts, 0 * repeat.first_own, 40)
    for draw, size in np.ndindex(5, 4):
        rows = np.concatenate(
            [repeat.members[draw, c, : repeat.counts[draw, size, c]] for c in (0, 1)]
        )
        scores = scipy_scores(X[rows], y[rows], statistic)
        np.testing.assert_allclose(scores[panels[draw, size]], -np.sort(-scores)[:40], rtol=1e-4)


@pytest.mark.parametrize(("controls", "cases"), [(5, 247), (200, 52), (130, 170)])
def test_rank_sums_of_large_classes_do_not_overflow(planted, controls, cases):
    X, y = planted(controls, cases, genes=70, shift=np.linspace(-4, 4, 10))
    scores = scipy_scores(X, y, "wilcoxon")
    np.testing.assert_allclose(scores[rank_genes(X, y, statistic="wilcoxon")], -np.sort(-scores))


def test_ties_go_to_the_larger_t_and_then_to_the_earlier_gene():
    y = np.repeat([0, 1], 3)
    weak, strong, constant = [0, 1, 2, 3, 4, 5], [0, 1, 2, 13, 14, 15], [7] * 6
    X = np.array([constant, weak, strong, weak, y]).T
    assert rank_genes(X, y, statistic="wilcoxon").tolist() == [4, 2, 1, 3, 0]
    assert rank_genes(X, y).tolist() == [4, 2, 1, 3, 0]


@pytest.mark.parametrize("statistic", ["moderated", "t", "wilcoxon"])
def test_forced_genes_lead(planted, statistic):
    X, y = planted(shift=3)
    ranked = rank_genes(X, y, statistic=statistic, top=6, forced=[250, 40])
    assert ranked[:2].tolist() == [40, 250]
    assert ranked[2:].max() < 10


def test_moderating_prefers_a_large_change_to_a_steady_small_one_at_any_scale(planted):
    X, y = planted(informative=1, shift=3)
    X[:, 7] = 0.01 * (X[:, 7] + 6 * y)
    assert rank_genes(X, y, top=2).tolist() == [7, 0]
    for scale in (1e-30, 1, 1e30):
        ranked = rank_genes(scale * X, y, statistic="moderated").tolist()
        assert ranked[0] == 0 and ranked.index(7) > 100


def test_a_forced_gene_must_exist(planted):
    with pytest.raises(DesignError, match="from 0 to 299"):
        rank_genes(*planted(), forced=[300])
