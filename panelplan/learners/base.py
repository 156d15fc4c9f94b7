"""What every classifier gives to the engine, to model.json and to the methods text."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np


class Learner(ABC):
    """A kind of classifier. An instance is one that was fitted.

    A subclass is a frozen dataclass of `Floats` and numbers, which are the `parameters` of
    model.json. It imports its libraries only when it is used, so that the settings load quickly.

    Attributes
    ----------
    name : str
        As in `Method.classifier` and model.json. A field, whose type is that one literal.
    title : str
        For a menu.
    description : str
        Completes "The classifier is ..." in the methods.
    is_forecast_basis : bool
        Whether the forecast was fitted to this classifier's learning curves.
    """

    name: str
    title: ClassVar[str]
    description: ClassVar[str]
    is_forecast_basis: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def engine_options(cls) -> dict[str, Any]:
        """The keywords with which `tradeoff` and `forecast` take held-out scores from it."""

    @classmethod
    @abstractmethod
    def fit(cls, X: np.ndarray, y: np.ndarray) -> Self:
        """Fit to `X` of shape (n_samples, n_genes) and classes `y` from 0, weighted equally."""

    @abstractmethod
    def scores(self, X: np.ndarray) -> np.ndarray:
        """Of shape (n_samples, n_classes). Only the differences within a row mean anything."""
