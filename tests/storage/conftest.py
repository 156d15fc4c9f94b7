from pathlib import Path

import pytest

from tests.storage.planted import planted_cohort, planted_study


@pytest.fixture(scope="session")
def version_1():
    """Saved once from the planted study. It is never written again."""
    return Path(__file__).with_name("version-1.panelplan")


@pytest.fixture(scope="session")
def version_2():
    """Saved once from `worked_plan`. It is never written again."""
    return Path(__file__).with_name("version-2.panelplan")


@pytest.fixture(scope="session")
def cohort():
    return planted_cohort()


@pytest.fixture(scope="session")
def study(cohort):
    return planted_study(cohort)
