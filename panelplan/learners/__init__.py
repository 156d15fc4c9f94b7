"""The classifiers that a study can plan for. A new one is a module here and an entry below."""

from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from panelplan.learners.base import Learner
from panelplan.learners.ebc import Ebc
from panelplan.learners.linear import Linear
from panelplan.learners.svm import Svm

__all__ = ["LEARNERS", "Fitted", "Learner"]

LEARNERS: dict[str, type[Learner]] = {learner.name: learner for learner in (Linear, Svm, Ebc)}

# A field that holds any fitted learner. When stored, its `name` says which.
if TYPE_CHECKING:
    Fitted = Learner
else:
    Fitted = Annotated[reduce(or_, LEARNERS.values()), Field(discriminator="name")]
