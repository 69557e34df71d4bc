"""Seeded markets with a known timing edge, or known to have none.

`MARKETS[name](seed, bars)` returns open, high, low and close on a UTC index. Each bar opens at the
previous close (except in `null_gappy`) and its edge depends only on earlier bars, so a fill at the
next open captures it. Daily markets have about 20% volatility a year and hourly ones about 60%.
Markets that share a seed share their shocks: use different seeds for independent samples.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from qoverfit._arrays import Floats
from qoverfit._jit import kernel
from qoverfit.errors import InputError

_BURN_IN = 500

#: The grids of the `dip` and `sma_cross` rules that the planted edges are measured on.
DIP: dict[str, list[Any]] = {
    "drop": [0.01, 0.015, 0.02, 0.03, 0.04, 0.05, 0.06, 0.08],
    "lookback": [1, 2, 3, 5, 10],
    "hold": [1, 2, 3, 5, 8, 13],
}
DIP_HOURLY: dict[str, list[Any]] = {
    "drop": [0.02, 0.03, 0.04, 0.05, 0.06, 0.07, 0.08, 0.10],
    "lookback": [6, 12, 24, 48, 72],
    "hold": [6, 12, 24, 48, 72, 96],
}
SMA: dict[str, list[Any]] = {
    "fast": [1, 2, 3, 4, 6, 8, 11, 15, 20, 25],
    "slow": [30, 35, 40, 50, 60, 70, 85, 100, 120, 140, 170, 200],
}


@dataclass(frozen=True)
class Process:
    """Returns `drift + sigma[t] * (edge[t] + shock[t])`; call it with a seed and a number of bars.

    `sigma` follows a GJR-GARCH(1,1). The edge is a fading rebound after each dip, a hidden AR(1)
    trend, or nothing.
    """

    hourly: bool = False
    vol: float = 0.20  # annual
    drift: float = 0.0  # annual, arithmetic
    shocks: Literal["normal", "t5", "skewed"] = "t5"
    alpha: float = 0.07  # weight of the last squared shock
    gamma: float = 0.0  # extra weight when that shock was negative
    beta: float = 0.91
    dip: float = 0.0  # rebound just after a dip, in units of sigma[t]
    dip_mean: float = 0.0  # long-run mean of the rebound state, removed to keep the drift near 0
    dip_drop: float = 0.025
    dip_lookback: int = 4
    dip_fade: float = 0.75
    trend: float = 0.0  # standard deviation of the hidden trend, in units of sigma[t]
    alive: float = 1.0  # share of the history during which the edge exists

    def __call__(self, seed: int, bars: int) -> pd.DataFrame:
        rng = _generator(seed, bars)
        per_year, count = (8760 if self.hourly else 252), bars + _BURN_IN
        returns, sigma = _recurse(
            _shocks(rng, count, self.shocks),
            rng.standard_normal(count),
            _BURN_IN + int(self.alive * bars),
            self.dip_lookback,
            np.array([self.vol / np.sqrt(per_year), self.drift / per_year]),
            np.array([self.alpha, self.gamma, self.beta]),
            np.array([self.dip, self.dip_mean, self.dip_drop, self.dip_fade, self.trend]),
        )
        return _gapless(returns[_BURN_IN:], sigma[_BURN_IN:], rng, self.hourly)


def null_gappy(seed: int, bars: int) -> pd.DataFrame:
    """Overnight gaps, wandering volatility, +12% a year, and a Brownian path in each bar."""
    rng = _generator(seed, bars)
    mood = pd.Series(rng.standard_normal(bars + _BURN_IN)).ewm(alpha=0.03).mean().to_numpy()
    sigma = 0.01 * np.exp(2.5 * mood[_BURN_IN:] + 0.2 * rng.standard_normal(bars))
    gap = np.log1p(np.clip(0.5 * sigma * _shocks(rng, bars, "t5"), -0.5, 0.5))
    body = sigma * rng.standard_normal(bars) - sigma**2 / 2.0 + 0.12 / 252
    close = 100.0 * np.exp(np.cumsum(gap + body))
    return _frame(close * np.exp(-body), close, body, sigma, rng, hourly=False)


def null_shuffled(seed: int, bars: int, returns: ArrayLike) -> pd.DataFrame:
    """Real daily `returns` in random order, which keeps their drift and their tails.

    They are drawn with replacement only when `bars` exceeds their number.
    """
    pool = np.asarray(returns, dtype=np.float64)
    if pool.ndim != 1 or pool.size < 2 or not np.all(np.isfinite(pool) & (pool > -1.0)):
        raise InputError("returns must be two or more finite simple returns above -1.")
    rng = _generator(seed, bars)
    drawn = rng.choice(pool, bars, replace=bars > pool.size)
    return _gapless(drawn, np.full(bars, pool.std()), rng, hourly=False)


_RISING = Process(drift=0.12, alpha=0.01, gamma=0.12)
_HOURLY = Process(
    hourly=True, vol=0.60, alpha=0.04, beta=0.955, dip_drop=0.045, dip_lookback=20, dip_fade=0.97
)

#: No rule can time a `null` market. The figures are the best true Sharpe ratio on the grids above:
#: annual, after 5 bp a side, with the market's drift left out.
MARKETS: dict[str, Callable[[int, int], pd.DataFrame]] = {
    "null_iid": Process(shocks="normal", alpha=0.0, beta=0.0),
    "null_garch": Process(),
    "null_drift": _RISING,
    "null_skewed": replace(_RISING, shocks="skewed"),  # crash-prone: the hardest null
    "null_hourly": _HOURLY,
    "null_gappy": null_gappy,
    "dip_weak": Process(dip=0.173, dip_mean=0.29),  # 0.5
    "dip_medium": Process(dip=0.342, dip_mean=0.292),  # 1.0
    "dip_strong": Process(dip=0.524, dip_mean=0.297),  # 1.5
    "dip_decayed": Process(dip=0.524, dip_mean=0.297, alive=0.5),  # 1.5, then 0
    # 0.5, in one corner of the grid
    "dip_needle": Process(dip=0.22, dip_mean=0.047, dip_lookback=1, dip_drop=0.02, dip_fade=0.0),
    "dip_hourly": replace(_HOURLY, dip=0.122, dip_mean=0.255),  # 2.0
    "trend_weak": Process(trend=0.111),  # 0.5
    "trend_medium": Process(trend=0.164),  # 1.0
    "trend_strong": Process(trend=0.212),  # 1.5
    "trend_decayed": Process(trend=0.212, alive=0.5),  # 1.5, then 0
}


def _generator(seed: int, bars: int) -> np.random.Generator:
    if bars < 1:
        raise InputError(f"A market needs at least 1 bar, got {bars}.")
    return np.random.default_rng(seed)


def _shocks(rng: np.random.Generator, count: int, kind: str) -> Floats:
    """Independent shocks with mean 0 and variance 1."""
    if kind == "normal":
        return rng.standard_normal(count)
    if kind == "t5":
        return rng.standard_t(5, count) * np.sqrt(3.0 / 5.0)
    crash = rng.random(count) < 0.05  # a normal mixture with skewness near -1
    draw = rng.standard_normal(count) * np.where(crash, 2.5, 1.0) - 2.0 * crash
    return (draw + 0.1) / np.sqrt(0.95 + 0.05 * (2.5**2 + 2.0**2) - 0.1**2)


@kernel()
def _recurse(
    shock: Floats,
    hidden: Floats,
    edge_bars: int,
    lookback: int,
    per_bar: Floats,
    garch: Floats,
    edges: Floats,
) -> tuple[Floats, Floats]:
    """Simple returns and their conditional standard deviations."""
    vol, drift = per_bar
    alpha, gamma, beta = garch
    dip, dip_mean, drop, fade, trend = edges
    returns, sigma, log_price = np.empty(shock.size), np.empty(shock.size), np.zeros(shock.size + 1)
    omega = vol * vol * (1.0 - alpha - gamma / 2.0 - beta)
    variance, rebound, slow, trigger = vol * vol, 0.0, 0.0, np.log1p(-drop)
    for t in range(shock.size):
        sigma[t] = min(np.sqrt(variance), 6.0 * vol)
        slow = 0.98 * slow + np.sqrt(1.0 - 0.98**2) * hidden[t]
        edge = dip * (rebound - dip_mean) + trend * slow if t < edge_bars else 0.0
        noise = min(max(sigma[t] * shock[t], -0.5), 0.5)
        returns[t] = drift + sigma[t] * edge + noise
        log_price[t + 1] = log_price[t] + np.log1p(returns[t])
        weight = alpha + gamma if noise < 0.0 else alpha
        variance = omega + weight * noise * noise + beta * sigma[t] ** 2
        dipped = log_price[t + 1] - log_price[max(t + 1 - lookback, 0)] <= trigger
        rebound = 1.0 if dipped else rebound * fade
    return returns, sigma


def _gapless(
    returns: Floats, sigma: Floats, rng: np.random.Generator, hourly: bool
) -> pd.DataFrame:
    close = 100.0 * np.cumprod(1.0 + returns)
    open_ = np.concatenate(([100.0], close[:-1]))
    return _frame(open_, close, np.log1p(returns), sigma, rng, hourly)


def _frame(
    open_: Floats,
    close: Floats,
    body: Floats,
    sigma: Floats,
    rng: np.random.Generator,
    hourly: bool,
) -> pd.DataFrame:
    """Bars whose high and low are the extremes of a Brownian bridge over the log move `body`."""
    up, down = np.sqrt(body**2 + 2.0 * sigma**2 * rng.exponential(size=(2, body.size)))
    high = np.maximum(open_ * np.exp((body + up) / 2.0), np.maximum(open_, close))
    low = np.minimum(open_ * np.exp((body - down) / 2.0), np.minimum(open_, close))
    prices = {"open": open_, "high": high, "low": low, "close": close}
    return pd.DataFrame(prices, index=_index(body.size, hourly).copy())


@lru_cache(maxsize=4)  # pandas takes far longer over business days than the prices take
def _index(bars: int, hourly: bool) -> pd.DatetimeIndex:
    return pd.date_range("2000-01-03", periods=bars, freq="h" if hourly else "B", tz="UTC")
