"""Small prices and rules for the engine's tests."""

import numpy as np
import pandas as pd

import qoverfit as qo
from qoverfit.engine.history import History
from qoverfit.market.prices import read_market


def gappy_prices(seed, bars, volatility=0.02):
    """Hourly bars with price gaps at the opens and a fifth of the hours missing."""
    rng = np.random.default_rng(seed)
    gap, body = rng.normal(0, volatility, (2, bars))
    close = 100 * np.exp(np.cumsum(gap + body))
    open_ = close * np.exp(-body)
    up, down = np.exp(rng.exponential(volatility / 2, (2, bars)))
    hours = np.cumsum(rng.choice([1, 2, 9], bars, p=[0.8, 0.15, 0.05]))
    hours[:4] = hours[3] + np.arange(-3, 1)
    return pd.DataFrame(
        {
            "open": open_,
            "high": np.maximum(open_, close) * up,
            "low": np.minimum(open_, close) / down,
            "close": close,
        },
        index=pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(hours, "h"),
    )


def bars_of(*rows, index=None):
    """Prices from (open, high, low, close) rows; a lone number is a bar with no range."""
    full = [row if isinstance(row, tuple) else (row,) * 4 for row in rows]
    if index is None:
        index = pd.date_range("2024-01-01", periods=len(rows), freq="h", tz="UTC")
    return pd.DataFrame(full, index=index, columns=["open", "high", "low", "close"], dtype=float)


def playing(signal):
    """A rule that gives this signal, whatever the prices."""
    return qo.strategy(lambda bars: np.asarray(signal)[: len(bars)])


def bars_for(prices):
    """What a rule is handed for these prices."""
    return qo.Bars(History.of(read_market(prices)))
