"""What an answer is made from, whether the study starts from a pilot or from assumptions."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from empd_core import Target
from empd_core.assay import SimulatedAssay
from empd_core.cost import Recruitment
from empd_core.endpoint import Endpoint
from panelplan.errors import InputError
from panelplan.settings import Design, Goal, Validation
from panelplan.study.designs import DesignTable
from panelplan.study.performance import Performance, target_of
from panelplan.study.sizing import (
    Size,
    Sizing,
    already_profiled,
    given_size,
    is_auto,
    size_study,
)
from panelplan.wording import counted


class PlannedStudy(ABC):
    """A study under the planner's goal: its size, its designs and the one in force.

    Figures by class are in the order of the endpoint's names.
    """

    goal: Goal
    validation: Validation
    chosen: Design | None

    @property
    @abstractmethod
    def endpoint(self) -> Endpoint:
        """It gives the classes' names and roles, and the chance level."""

    @property
    @abstractmethod
    def source(self) -> str:
        """What the figures come from, as in "the uploaded 12 cases and 12 controls"."""

    @property
    @abstractmethod
    def largest_study(self) -> int:
        """The patients per class up to which `performance` can be trusted to find a size."""

    @property
    @abstractmethod
    def strongest_gene(self) -> tuple[float, int]:
        """Its standardised fold change, and the genes measured."""

    @abstractmethod
    def performance(self, size: Size) -> Performance:
        """Every design's figures for `target` in a study of that size."""

    @property
    def uploaded(self) -> Size:
        return (0,) * len(self.endpoint.names)

    @property
    def uploaded_pairs(self) -> int:
        return 0

    @property
    def is_paired(self) -> bool:
        """Whether every patient gives a sample of each class."""
        return self.uploaded_pairs == max(self.uploaded) > 0

    @property
    def has_signal(self) -> bool:
        return True

    @property
    def resizes_at_once(self) -> bool:
        """Whether `performance` has no slow step to take first."""
        return True

    @property
    def assay(self) -> SimulatedAssay | None:
        return None

    @property
    def cautions(self) -> tuple[str, ...]:
        return ()

    @property
    def reference_genes(self) -> int:
        return self.goal.reference_genes

    def measured_roc(self, design: Design) -> np.ndarray | None:
        """The sensitivity at each false-positive rate of `ROC_GRID`, where scores give it."""
        return None

    @cached_property
    def target(self) -> Target:
        return target_of(self.goal)

    @property
    def profiled(self) -> Size:
        """The patients of the planned study who are profiled already."""
        return already_profiled(self.goal, self.uploaded)

    @property
    def finds_size(self) -> bool:
        return self.has_signal and is_auto(self.goal, self.uploaded)

    @cached_property
    def sizing(self) -> Sizing | None:
        return self._sized()

    def _sized(self) -> Sizing | None:
        return size_study(self.goal, self.uploaded, self.largest_study, self.designs_at)

    @cached_property
    def size(self) -> Size:
        """That of the whole study."""
        if not self.finds_size:
            return given_size(self.goal, self.uploaded)
        if self.sizing is None:
            return given_size(self.goal, self.uploaded, self.largest_study)
        return self.sizing.found

    @cached_property
    def designs(self) -> DesignTable:
        """The designs of the planned study, which the answer comes from."""
        return self.designs_at(self.size)

    def designs_at(self, size: Size) -> DesignTable:
        return self._table(self.performance(size), size, self.profiled)

    def _table(self, performance: Performance, size: Size, profiled: Size) -> DesignTable:
        pairs = self.uploaded_pairs * any(profiled)
        patients = Recruitment(size, self.goal.prices.prevalence, profiled, pairs, self.is_paired)
        chance = self.endpoint.chance
        return DesignTable(performance, self.goal, patients, self.has_signal, chance, self.assay)

    @cached_property
    def design(self) -> Design | None:
        """The design in force: the pick, the recommendation, or else the best."""
        if self.chosen is not None and self.designs.holds(self.chosen):
            return self.chosen
        return self.designs.recommended or self.designs.best

    def require_chosen(self) -> None:
        """Refuses a pick that is not among the designs."""
        if (design := self.chosen) and not self.designs.holds(design):
            raise InputError(
                f"The design of {design.patients} patients and {design.genes} genes was not "
                f"evaluated. Choose patients from {self.designs.phase1_sizes} and genes from "
                f"{self.designs.panel_sizes}.",
                command_line="Other sizes can be tried with --phase1-sizes and --panel-sizes.",
            )

    def describe_size(self, sizes: Size, *, named: bool = False) -> str:
        """As in "12 cases and 14 controls"."""
        endpoint = self.endpoint
        labels = {role: f" ({endpoint.name_of(role)})" * named for role in reversed(endpoint.roles)}
        if self.is_paired and len(set(sizes)) == 1:
            kinds = " and ".join(role + label for role, label in labels.items())
            return f"{counted(min(sizes), 'pair')} of {kinds} samples"
        size = endpoint.by_role(sizes)
        return " and ".join(counted(size[role], role) + label for role, label in labels.items())

    def describe(self, design: Design) -> str:
        """As in "20 genes chosen on 12 cases and 60 controls"."""
        discovery = self.describe_size(self.designs.discovery(design))
        return f"{counted(design.genes, 'gene')} chosen on {discovery}"
