import pytest

from panelplan.dataset import prepare
from panelplan.dataset.example import EXAMPLE_CLASSES, load_example
from panelplan.model import lock_study
from tests.model.planted import cohort_of, planned, simulate


@pytest.fixture(scope="package")
def example():
    return load_example()


@pytest.fixture(scope="package")
def example_study(example):
    return planned(prepare(example, classes=EXAMPLE_CLASSES), genes=20)


@pytest.fixture(scope="package")
def example_model(example_study):
    return lock_study(example_study)


@pytest.fixture(scope="package")
def pilot():
    return cohort_of(*simulate(20, seed=0))


@pytest.fixture(scope="package")
def study(pilot):
    return planned(prepare(pilot))
