import numpy as np
import pytest


@pytest.fixture
def planted():
    """Makes Gaussian noise in which the first `informative` genes are higher in the cases."""

    def make(controls=15, cases=15, genes=300, informative=10, shift=1.5, seed=0):
        y = np.repeat([0, 1], [controls, cases])
        X = np.random.default_rng(seed).normal(size=(len(y), genes))
        X[:, :informative] += shift * y[:, None]
        return X, y

    return make
