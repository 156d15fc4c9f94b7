from tests.storage.conftest import cohort, study, version_1, version_2

__all__ = ["cohort", "study", "version_1", "version_2"]
