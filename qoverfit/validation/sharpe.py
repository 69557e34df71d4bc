"""How precisely one series of returns tells its Sharpe ratio.

Returns are per bar and in excess of cash. Sharpe ratios are per bar unless they are called annual.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import NormalDist

from qoverfit._arrays import Floats
from qoverfit._jit import kernel
from qoverfit.blocks.scores import NO_VARIANCE
from qoverfit.validation.inputs import Returns, as_series, between, whole


@dataclass(frozen=True)
class SharpeEstimate:
    """A Sharpe ratio with what its error depends on. It can stand in for the returns.

    Attributes
    ----------
    sharpe : mean over standard deviation (ddof 1), per bar; NaN if the returns do not vary.
    bars : the number of returns.
    skew, kurtosis : from central moments divided by `bars`. The kurtosis is raw: 3 if normal.
    autocorrelation : at lag 1.
    """

    sharpe: float
    bars: int
    skew: float = 0.0
    kurtosis: float = 3.0
    autocorrelation: float = 0.0

    @property
    def reason(self) -> str | None:
        """Why the ratio, and every statistic made from it, is undefined."""
        return "The returns do not vary." if math.isnan(self.sharpe) else None

    @property
    def standard_error(self) -> float:
        spread = 1 - self.skew * self.sharpe + (self.kurtosis - 1) / 4 * self.sharpe**2
        return math.sqrt(max(spread, 1e-300) / (self.bars - 1))


def estimate_sharpe(returns: Returns | SharpeEstimate) -> SharpeEstimate:
    """The per-bar Sharpe ratio of one series, with its moments."""
    if isinstance(returns, SharpeEstimate):
        whole(returns.bars, "bars", 2)
        between(returns.kurtosis + 1e-6 if returns.reason is None else 3, "raw kurtosis", 1)
        return returns
    values = as_series(returns)
    bars = len(values)
    mean, second, third, fourth, lagged = _moments(values)
    if not second > NO_VARIANCE * (second + mean * mean):
        return SharpeEstimate(math.nan, bars, math.nan, math.nan, math.nan)
    sharpe = mean / math.sqrt(second * bars / (bars - 1))
    return SharpeEstimate(sharpe, bars, third / second**1.5, fourth / second**2, lagged / second)


def sharpe_standard_error(returns: Returns | SharpeEstimate) -> float:
    """The per-bar Sharpe ratio's standard error, allowing for skew and kurtosis (Mertens 2002).

    It assumes no serial correlation, and divides by T - 1 where the source has T.
    """
    return estimate_sharpe(returns).standard_error


def annualising_factor(bars_per_year: float, autocorrelation: float = 0.0) -> float:
    """What replaces the square root of `bars_per_year` for AR(1) returns (Lo 2002)."""
    root = math.sqrt(between(bars_per_year, "bars_per_year", 0))
    rho, lags = between(autocorrelation, "autocorrelation", -1, 1), max(1, round(bars_per_year))
    carried = rho * (lags * (1 - rho) - 1 + rho**lags) / (1 - rho) ** 2  # sum of (lags - k) rho^k
    return root / math.sqrt(1 + 2 * carried / lags)


def lo_sharpe(returns: Returns | SharpeEstimate, bars_per_year: float) -> float:
    """The annual Sharpe ratio, corrected for the returns' first-order autocorrelation."""
    estimate = estimate_sharpe(returns)
    rho = 0.0 if estimate.reason else estimate.autocorrelation
    return estimate.sharpe * annualising_factor(bars_per_year, rho)


def probabilistic_sharpe(returns: Returns | SharpeEstimate, benchmark: float = 0.0) -> float:
    """One minus the p-value of "the true Sharpe ratio is at most `benchmark`", a per-bar ratio.

    From Bailey and López de Prado (2012). It ignores selection: see `deflated_sharpe`.
    """
    estimate = estimate_sharpe(returns)
    lead = estimate.sharpe - between(benchmark, "benchmark")
    return math.erfc(-lead / estimate.standard_error / math.sqrt(2)) / 2


def minimum_track_record(
    returns: Returns | SharpeEstimate, benchmark: float = 0.0, confidence: float = 0.95
) -> float:
    """The bars of such returns that show the Sharpe ratio to be above `benchmark` (per bar).

    From Bailey and López de Prado (2012). Infinite if the ratio is not above it.
    """
    estimate = estimate_sharpe(returns)
    needed = NormalDist().inv_cdf(between(confidence, "confidence", 0.5, 1))
    lead = estimate.sharpe - between(benchmark, "benchmark")
    if lead <= 0:
        return math.inf
    return 1 + (estimate.bars - 1) * (needed * estimate.standard_error / lead) ** 2


@kernel(fastmath={"reassoc", "contract"})
def _moments(values: Floats) -> tuple[float, float, float, float, float]:
    """The mean, the second to fourth central moments, and the autocovariance at lag 1."""
    bars = len(values)
    mean = second = third = fourth = lagged = 0.0
    for bar in range(bars):
        mean += values[bar]
    mean /= bars
    for bar in range(bars):
        gap = values[bar] - mean
        second += gap * gap
        third += gap * gap * gap
        fourth += gap * gap * gap * gap
    for bar in range(bars - 1):
        lagged += (values[bar] - mean) * (values[bar + 1] - mean)
    return mean, second / bars, third / bars, fourth / bars, lagged / bars
