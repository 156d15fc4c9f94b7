"""The classifiers that a study can plan for. A new one is a module here and an entry below."""

from panelplan.learners.base import Learner
from panelplan.learners.ebc import Ebc
from panelplan.learners.svm import Svm

LEARNERS: dict[str, type[Learner]] = {learner.name: learner for learner in (Svm, Ebc)}

__all__ = ["LEARNERS", "Learner"]
