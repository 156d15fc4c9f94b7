"""Early marker panel determination (Jaeger, Weichenhan, Ivandic and Spang 2005)."""

from empd_core.checks import DesignError
from empd_core.endpoint import Binary, Endpoint, rank_genes
from empd_core.evaluation import tradeoff
from empd_core.folds import study_folds
from empd_core.forecasting import Forecast, forecast
from empd_core.frontier import Frontier, Target
from empd_core.result import Tradeoff
from empd_core.signal import SignalTest, signal_test

__all__ = [
    "Binary",
    "DesignError",
    "Endpoint",
    "Forecast",
    "Frontier",
    "SignalTest",
    "Target",
    "Tradeoff",
    "forecast",
    "rank_genes",
    "signal_test",
    "study_folds",
    "tradeoff",
]
