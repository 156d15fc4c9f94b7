"""The time to an event: its endpoint, ranking, model, metrics and result."""

from empd_core.survival.cox import CoxModel
from empd_core.survival.endpoint import Survival
from empd_core.survival.metrics import KaplanMeier
from empd_core.survival.result import SurvivalTradeoff

__all__ = ["CoxModel", "KaplanMeier", "Survival", "SurvivalTradeoff"]
