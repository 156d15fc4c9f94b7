"""Early marker panel determination (Jaeger, Weichenhan, Ivandic and Spang 2005)."""

from empd_core.checks import DesignError
from empd_core.endpoint import Binary, Endpoint, rank_genes
from empd_core.evaluation import tradeoff
from empd_core.folds import study_folds
from empd_core.forecasting import Forecast, forecast
from empd_core.frontier import Frontier, Target
from empd_core.result import MulticlassTradeoff, Tradeoff
from empd_core.signal import SignalTest, signal_test
from empd_core.survival import Survival, SurvivalTradeoff

__all__ = [
    "Binary",
    "DesignError",
    "Endpoint",
    "Forecast",
    "Frontier",
    "MulticlassTradeoff",
    "SignalTest",
    "Survival",
    "SurvivalTradeoff",
    "Target",
    "Tradeoff",
    "forecast",
    "rank_genes",
    "signal_test",
    "study_folds",
    "tradeoff",
]
