import sys

import pytest

from panelplan.classification import lock_study
from panelplan.cli import main
from panelplan.dataset import prepare
from panelplan.dataset.example import EXAMPLE_CLASSES, load_example
from tests.classification.planted import cohort_of, planned, simulate
from tests.ebc_core.conftest import as_cohort, planted  # noqa: F401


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


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    def command(line):
        monkeypatch.setattr(sys, "argv", ["panelplan", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return command
