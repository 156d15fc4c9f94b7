"""Against scores that are normal in each class, whose true probabilities are known."""

import numpy as np
import pytest
from scipy.special import expit, logit

from ebc_core.calibration import fit_calibration

EVEN = np.full(2, 0.5)


def as_scores(leads):
    return np.outer(leads, [0, 1])


def fitted(sizes, separation, seed, shift=0.0, **options):
    y = np.repeat([0, 1], sizes)
    leads = np.random.default_rng(seed).normal(separation * (y - 0.5) + shift)
    return fit_calibration(as_scores(leads), y, np.arange(len(y)), np.array(sizes), **options)


@pytest.mark.parametrize("prevalence", [0.5, 0.05])
def test_an_auc_of_eighty_percent_gives_bayes_probabilities_at_any_prevalence(prevalence):
    leads, priors = np.linspace(-2, 2, 5), np.array([1 - prevalence, prevalence])
    runs = [fitted((40, 40), 1.19, seed, fixed_genes=True) for seed in range(30)]
    stated = [run.posteriors(as_scores(leads), np.array([40, 40]), priors)[:, 1] for run in runs]
    truth = expit(logit(prevalence) + 1.19 * leads)
    assert np.median(stated, axis=0) == pytest.approx(truth, abs=0.04)


@pytest.mark.parametrize("sizes", [(4, 4), (12, 12), (34, 6)])
def test_noise_stays_at_the_priors(sizes):
    new = as_scores(np.random.default_rng(0).normal(size=200))
    runs = [fitted(sizes, 0, seed, fixed_genes=True) for seed in range(60)]
    losses = [-np.log(2 * run.posteriors(new, np.array(sizes), EVEN)).mean() for run in runs]
    assert np.mean(losses) < 0.02


def test_neither_the_scale_nor_repeated_splits_add_evidence():
    y, counts = np.repeat([0, 1], 12), np.array([12, 12])
    scores, patients = as_scores(np.random.default_rng(0).normal(1.5 * (y - 0.5))), np.arange(24)
    once = fit_calibration(scores, y, patients, counts)
    thrice = fit_calibration(
        np.tile(scores, (3, 1)) / 1000, np.tile(y, 3), np.tile(patients, 3), counts
    )
    assert thrice.trust == pytest.approx(once.trust, rel=1e-3)
    assert thrice.sharpness == pytest.approx(1000 * once.sharpness, rel=1e-3)
