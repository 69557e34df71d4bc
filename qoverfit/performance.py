"""What a series of returns achieved: overall, in rolling windows, and by year or month."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from qoverfit._arrays import Floats
from qoverfit._jit import kernel
from qoverfit.blocks import scores
from qoverfit.blocks.table import RUIN
from qoverfit.errors import InputError, unknown
from qoverfit.market.clock import Clock

#: Equity this close to its peak has regained it, but for rounding.
_AT_PEAK = 1 - 1e-12
#: Standard errors either side of a rolling Sharpe ratio that make a 90% band.
_BAND = NormalDist().inv_cdf(0.95)
_PERIODS = {"year": "Y", "month": "M"}


@dataclass(frozen=True)
class Metrics:
    """The usual figures. Ratios and `volatility` are annual; an undefined figure is NaN.

    Attributes
    ----------
    sharpe, sortino : mean return over cash, per unit of standard deviation or of downside.
    total_return, cagr : compound growth in all and per year; −1 for a wiped-out account.
    max_drawdown : the deepest fall from a peak, the starting equity included; positive.
    max_drawdown_bars : the longest run of bars that closed below an earlier peak.
    calmar : `cagr` over `max_drawdown`.
    """

    sharpe: float
    total_return: float
    max_drawdown: float
    bars_per_year: float
    cagr: float
    volatility: float
    sortino: float
    calmar: float
    max_drawdown_bars: int
    bars: int

    @property
    def undefined(self) -> dict[str, str]:
        """The reason for each figure that is NaN."""
        reasons = {
            "sharpe": "the returns do not vary",
            "volatility": "there is only one return",
            "sortino": "no bar earned less than cash",
            "calmar": "equity never fell",
        }
        return {name: why for name, why in reasons.items() if math.isnan(getattr(self, name))}


def metrics(
    returns: pd.Series | ArrayLike, *, bars_per_year: float | None = None, cash_rate: float = 0.0
) -> Metrics:
    """Measure a series of simple returns, one for each bar, flat bars included.

    Parameters
    ----------
    returns : fractions, so 0.01 is 1%. Leading NaNs, such as `pct_change` leaves, are skipped.
    bars_per_year : counted from the timestamps of a Series unless given; an array needs it.
    cash_rate : the annual interest that the Sharpe and Sortino ratios are measured over.
    """
    values, per_year = _checked(returns, bars_per_year)
    bars = len(values)
    if bars >= 10 and values.min() > 0 and values.mean() > 0.5:
        raise InputError(
            f"Every return is a gain, of {values.mean():.0%} on average, so these look like prices "
            "or equity. Give their changes: series.pct_change()."
        )
    excess = values - cash_per_bar(cash_rate, per_year)
    gain, squares = excess.sum(), np.square(excess).sum()
    sharpe = float(scores.sharpe_from_sums(gain, squares, bars))
    deviation = math.nan if bars == 1 else 0.0 if math.isnan(sharpe) else excess.std(ddof=1)
    losses = np.minimum(excess, 0.0, out=excess)
    downside = math.sqrt(losses @ losses * bars / per_year)
    depth, longest = _underwater(values)
    growth, deepest = _growth(values).sum(), float(depth.max())
    with np.errstate(over="ignore"):
        total, cagr = np.expm1([growth, growth * per_year / bars]).tolist()
    if deepest == 1:
        total = cagr = -1.0
    return Metrics(
        sharpe=sharpe * math.sqrt(per_year),
        total_return=total,
        max_drawdown=deepest,
        bars_per_year=per_year,
        cagr=cagr,
        volatility=float(deviation) * math.sqrt(per_year),
        sortino=float(gain / downside) if downside else math.nan,
        calmar=cagr / deepest if deepest else math.nan,
        max_drawdown_bars=longest,
        bars=bars,
    )


def cash_per_bar(cash_rate: float, bars_per_year: float) -> float:
    """The interest per bar that compounds to `cash_rate` in a year."""
    if not -1 < cash_rate < 1:
        raise InputError(
            f"The cash rate {cash_rate} must be an annual fraction between -1 and 1: 0.04 is 4%."
        )
    return float((1 + cash_rate) ** (1 / bars_per_year) - 1)


def drawdown(returns: pd.Series) -> pd.Series:
    """How far equity closes below its earlier peak on each bar, as a positive fraction."""
    values = _values(returns)
    return pd.Series(_underwater(values)[0], returns.index[-len(values) :], name="drawdown")


def rolling_window(bars: int, bars_per_year: float) -> int:
    """The default window in bars: a year, or a quarter of the history if that is shorter."""
    return max(2, min(round(bars_per_year), bars // 4))


def rolling(
    returns: pd.Series,
    window: int | None = None,
    *,
    bars_per_year: float | None = None,
    cash_rate: float = 0.0,
    most_rows: int | None = None,
) -> pd.DataFrame:
    """Performance over the `window` bars that end at each bar; NaN until there are that many.

    The columns are `sharpe` with its 90% band `sharpe_low` to `sharpe_high` (for normal returns),
    the window's `total_return` and annual `volatility`, and `drawdown` from the all-time peak.
    With `most_rows`, only that many evenly spaced bars are kept, the last among them.
    """
    values, per_year = _checked(returns, bars_per_year)
    if window is None:
        window = rolling_window(len(values), per_year)
    if not (isinstance(window, int | np.integer) and 2 <= window <= len(values)):
        raise InputError(f"The window {window!r} must be a number of bars from 2 to {len(values)}.")

    step = math.ceil(len(values) / (most_rows or len(values)))
    rows = np.arange((len(values) - 1) % step, len(values), step)

    def trailing(series: Floats) -> Floats:
        return pd.Series(series, copy=False).rolling(window).sum().to_numpy()[rows]

    excess = values - cash_per_bar(cash_rate, per_year)
    gain, squares = trailing(excess), trailing(excess * excess)
    sharpe = scores.sharpe_from_sums(gain, squares, window)
    margin = _BAND * np.sqrt((1 + sharpe * sharpe / 2) / (window - 1))
    variance = np.maximum(squares - gain * gain / window, 0.0) / (window - 1)
    annual = math.sqrt(per_year)
    with np.errstate(over="ignore"):
        total = np.expm1(trailing(_growth(values)))
    columns = {
        "sharpe": sharpe * annual,
        "sharpe_low": (sharpe - margin) * annual,
        "sharpe_high": (sharpe + margin) * annual,
        "total_return": total,
        "volatility": np.sqrt(variance) * annual,
        "drawdown": _underwater(values)[0][rows],
    }
    return pd.DataFrame(columns, returns.index[-len(values) :][rows[0] :: step], copy=False)


def by_period(
    returns: pd.Series,
    period: str = "year",
    *,
    bars_per_year: float | None = None,
    cash_rate: float = 0.0,
) -> pd.DataFrame:
    """A row for each calendar "year" or "month" that has bars, in the timestamps' own zone.

    The index is a PeriodIndex. The columns are `total_return`, `sharpe`, `volatility`,
    `max_drawdown` (within the period) and `bars`.
    """
    if period not in _PERIODS:
        raise unknown("period", period, _PERIODS)
    values, per_year = _checked(returns, bars_per_year)
    if not isinstance(getattr(returns, "index", None), pd.DatetimeIndex):
        raise InputError(f"A table by {period} needs returns in a Series with a DatetimeIndex.")
    local = returns.index[-len(values) :].tz_localize(None)
    periods = pd.period_range(local[0], local[-1], freq=_PERIODS[period], name=period)
    parts = np.split(values, local.searchsorted(periods[1:].start_time))
    rows = [metrics(p, bars_per_year=per_year, cash_rate=cash_rate) for p in parts if len(p)]
    table = pd.DataFrame(map(vars, rows), periods[[len(part) > 0 for part in parts]])
    return table[["total_return", "sharpe", "volatility", "max_drawdown", "bars"]]


def _checked(returns: pd.Series | ArrayLike, bars_per_year: float | None) -> tuple[Floats, float]:
    values = _values(returns)
    index = returns.index if isinstance(returns, pd.Series) else pd.RangeIndex(0)
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    dated = isinstance(index, pd.DatetimeIndex) and len(index) > 1
    if dated and not (index.is_monotonic_increasing and index.is_unique):
        raise InputError(
            "The returns' timestamps must run oldest first, with none missing or repeated. "
            "Use sort_index(), and keep one return for each bar."
        )
    if bars_per_year is None:
        if not dated:
            raise InputError(
                "These returns have no timestamps to count bars per year from. Pass a Series of "
                "two or more with a DatetimeIndex, or give bars_per_year, such as 252."
            )
        bars_per_year = Clock(index).bars_per_year
    if not 0 < bars_per_year < math.inf:
        raise InputError(f"bars_per_year={bars_per_year} must be a positive number, such as 252.")
    return values, float(bars_per_year)


def _values(returns: pd.Series | ArrayLike) -> Floats:
    try:
        values = np.asarray(returns, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The returns must be numbers: {error}.") from error
    if values.ndim != 1:
        raise InputError(f"The returns have shape {values.shape}. Pass one series at a time.")
    known = ~np.isnan(values)
    if not known.any():
        raise InputError("There are no returns to measure.")
    first = known.argmax()
    values = values[first:]
    if not np.isfinite(values).all():
        bad = np.isfinite(values).argmin()
        where = returns.index[first + bad] if isinstance(returns, pd.Series) else first + bad
        raise InputError(
            f"The return at {where} is {values[bad]}. Give a flat bar a return of 0, "
            "or drop the bars that did not happen."
        )
    if np.count_nonzero(values < -1) > 1:  # an account can be wiped out only once
        raise InputError(
            f"Several returns are below -100%, down to {values.min():g}. "
            "Returns are fractions: divide percentages by 100, and profits by the equity."
        )
    # One layout, read-only like pandas' own, so that the kernel compiles once.
    values = np.ascontiguousarray(values).view()
    values.flags.writeable = False
    return values


def _growth(values: Floats) -> Floats:
    growth = np.maximum(values, -1.0)
    with np.errstate(divide="ignore"):
        return np.maximum(np.log1p(growth, out=growth), RUIN, out=growth)


@kernel()
def _underwater(values: Floats) -> tuple[Floats, int]:
    """Each bar's drawdown, and the longest run of bars in one."""
    depth = np.empty(len(values))
    level, run, longest = 1.0, 0, 0
    for bar in range(len(values)):
        level *= max(1 + values[bar], 0.0)
        run += 1
        if level >= _AT_PEAK:
            level, run = min(level, 1.0), 0
        depth[bar] = 1 - level
        longest = max(longest, run)
    return depth, longest
