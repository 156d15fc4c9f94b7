import numpy as np
import pytest
from scipy import integrate, stats

from ebc_core import d_scores
from ebc_core.model import KNOWN_VARIANCE_SHAPE, fit_model, precision_prior
from ebc_core.selection import top_d_scores


def integrated_evidence(X, y, prior_means, a, shape, rate):
    """The density of one group's data, with every class mean and the precision integrated out."""
    precision = np.geomspace(1e-4, 200, 1500)[:, None]
    mean = np.linspace(-40, 40, 4001)
    density = stats.gamma.pdf(precision[:, 0], shape, scale=1 / rate)
    for (label, gene), prior_mean in np.ndenumerate(prior_means):
        values = X[y == label, gene]
        squares = ((values[:, None] - mean) ** 2).sum(axis=0) + a * (mean - prior_mean) ** 2
        height = np.sqrt(a) * (precision / (2 * np.pi)) ** ((len(values) + 1) / 2)
        density *= integrate.trapezoid(height * np.exp(-precision * squares / 2), mean)
    return integrate.simpson(density, x=precision[:, 0])


def test_closed_form_agrees_with_numerical_integration():
    rng = np.random.default_rng(1)
    y, group, a = np.array([0, 0, 0, 0, 0, 1, 1]), np.array([0, 0, 0, 1, 1, 1]), 2.0
    X = rng.normal(size=(7, 6)) * [0.3, 0.3, 3, 0.2, 0.3, 2] + y[:, None]
    new = rng.normal(0.5, 1, size=(1, 6))
    model = fit_model(X, y, group, a)
    shapes, rates = precision_prior(model.variances, group, freedom=5)
    assert shapes.max() < 100  # a proper gamma prior, not the limit

    def log_evidence(label):
        data, labels = np.vstack([X, new]), np.append(y, label)
        return sum(
            np.log(integrated_evidence(data[:, genes], labels, model.means[:, genes], a, *prior))
            for genes, *prior in zip(group == [[0], [1]], shapes, rates, strict=True)
        )

    expected = log_evidence(1) - log_evidence(0)
    assert np.diff(model.log_likelihood(new)[0])[0] == pytest.approx(expected, abs=1e-4)


def test_moments_recover_the_gamma_prior():
    rng = np.random.default_rng(0)
    variances = rng.chisquare(20, 200_000) / 20 / rng.gamma(8, 1 / 3, 200_000)
    shape, rate = precision_prior(variances, np.zeros(200_000, int), freedom=20)
    assert (shape[0], rate[0]) == pytest.approx((8, 3), rel=0.03)


def test_variances_no_more_spread_than_chance_give_a_normal_model():
    X = np.array([[0.0, 3], [2, 5], [4, 1], [3, 0], [5, 2]])
    y, new = np.array([0, 0, 1, 1, 1]), np.array([[2.0, 3]])
    model = fit_model(X, y, np.zeros(2, int), a=2)
    spreads = np.sqrt(4 / 3 * np.array([[1 + 1 / 4], [1 + 1 / 5]]))
    expected = stats.norm.logpdf(new, [[1, 4], [4, 1]], spreads).sum(axis=1)
    assert model.shape[0] >= KNOWN_VARIANCE_SHAPE
    assert np.diff(model.log_likelihood(new)[0]) == pytest.approx(np.diff(expected))


def test_gene_terms_add_up_to_the_likelihood(planted):
    X, y = planted((4, 6, 5), 1)
    model = fit_model(X, y, np.arange(X.shape[1]) % 3, a=2)
    assert model.gene_terms(X[0]).sum(axis=1) == pytest.approx(model.log_likelihood(X[:1])[0])


def test_d_score_is_the_mean_gap_between_class_means_and_ties_are_stable():
    X = np.array([[0.0, 1, 0], [2, 1, 2], [2, 1, 2], [7, 1, 7]])
    y = np.array(["a", "a", "b", "c"])
    assert d_scores(X, y) == pytest.approx([(1 + 6 + 5) / 3, 0, 4])
    assert top_d_scores(X, y, 1).tolist() == [0]
    assert top_d_scores(X, y, 3).tolist() == [0, 2, 1]
