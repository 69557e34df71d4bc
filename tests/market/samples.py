"""Made-up bars, and the check that they were read back."""

import numpy as np
import pandas as pd

PRICES = ["open", "high", "low", "close"]


def made_up(bars=40, freq="B", start="2024-01-02", level=100.0, seed=0, volatility=0.01):
    """Bars in whole cents, stamped in UTC."""
    rng = np.random.default_rng(seed)
    gap, body = rng.normal(0, volatility, (2, bars)) * [[0.3], [1]]
    close = level * np.exp(np.cumsum(gap + body))
    open_ = close * np.exp(-body)
    up, down = np.exp(rng.exponential(volatility / 2, (2, bars)))
    columns = [open_, np.maximum(open_, close) * up, np.minimum(open_, close) / down, close]
    index = pd.date_range(start, periods=bars, freq=freq, tz="UTC", unit="us")
    frame = pd.DataFrame(dict(zip(PRICES, columns, strict=True)), index=index).round(2)
    return frame.assign(volume=rng.integers(1_000, 9_000, bars).astype(float))


def closes_of(bars):
    return pd.DataFrame(dict.fromkeys(PRICES, bars["close"]))


def assert_same(read, bars):
    assert list(read.columns) == list(bars.columns)
    assert list(read.index) == list(bars.index)
    np.testing.assert_allclose(read.to_numpy(), bars.to_numpy(), rtol=1e-12)
