"""The established statistics, each a function of plain pandas or NumPy input."""

from qoverfit.validation.bootstrap import block_length
from qoverfit.validation.confidence_set import model_confidence_set
from qoverfit.validation.cscv import pbo
from qoverfit.validation.deflation import (
    adjusted_p,
    deflated_sharpe,
    expected_maximum,
    haircuts,
    minimum_backtest_length,
)
from qoverfit.validation.ranges import bootstrap_ranges, reordered_drawdown
from qoverfit.validation.ratios import mse_ratio, sharpe_gap
from qoverfit.validation.seasonality import seasonality
from qoverfit.validation.sharpe import (
    SharpeEstimate,
    annualising_factor,
    estimate_sharpe,
    lo_sharpe,
    minimum_track_record,
    probabilistic_sharpe,
    sharpe_standard_error,
)
from qoverfit.validation.snooping import reality_check, romano_wolf, snooping_tests, spa
from qoverfit.validation.splitters import CombinatorialPurgedCV
from qoverfit.validation.stationarity import adf, kpss, stationarity

__all__ = [
    "CombinatorialPurgedCV",
    "SharpeEstimate",
    "adf",
    "adjusted_p",
    "annualising_factor",
    "block_length",
    "bootstrap_ranges",
    "deflated_sharpe",
    "estimate_sharpe",
    "expected_maximum",
    "haircuts",
    "kpss",
    "lo_sharpe",
    "minimum_backtest_length",
    "minimum_track_record",
    "model_confidence_set",
    "mse_ratio",
    "pbo",
    "probabilistic_sharpe",
    "reality_check",
    "reordered_drawdown",
    "romano_wolf",
    "seasonality",
    "sharpe_gap",
    "sharpe_standard_error",
    "snooping_tests",
    "spa",
    "stationarity",
]
