"""The answer, worked out once. Pages, the terminal, the report and answer.json only show it."""

from panelplan.advice.answer import Answer, advise
from panelplan.advice.costs import Choice
from panelplan.advice.enrolment import Enrolment
from panelplan.advice.expectation import ClinicalUse
from panelplan.advice.validation import OtherSizes, other_sizes
from panelplan.advice.words import (
    describe_aim,
    describe_design,
    describe_references,
    exact_percent,
)

__all__ = [
    "Answer",
    "Choice",
    "ClinicalUse",
    "Enrolment",
    "OtherSizes",
    "advise",
    "describe_aim",
    "describe_design",
    "describe_references",
    "exact_percent",
    "other_sizes",
]
