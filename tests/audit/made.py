"""Results made with pandas alone, as another backtester would hand them over."""

import numpy as np
import pandas as pd

from qoverfit.market.results.reading import read_results
from qoverfit.market.results.records import Reading


def noise(bars=300, trials=4, seed=0):
    values = np.random.default_rng(seed).normal(0.0003, 0.01, (bars, trials))
    names = [f"rule {letter}" for letter in range(trials)]
    return pd.DataFrame(values, pd.bdate_range("2020-01-01", periods=bars), names)


def equity_of(returns, start=10_000.0):
    first = pd.DataFrame(0.0, [returns.index[0] - pd.Timedelta(days=1)], returns.columns)
    return start * (1 + pd.concat([first, returns])).cumprod()


def crossovers(prices, fast=(2, 5, 10, 20), slow=(40, 80, 160)):
    """Positions, known at the close before each bar."""
    close = prices["close"]
    above = {(f, s): close.rolling(f).mean() > close.rolling(s).mean() for f in fast for s in slow}
    return pd.concat(above, axis=1, names=["fast", "slow"]).astype(float).shift().iloc[200:]


def earned(positions, prices):
    return positions.mul(prices["close"].pct_change().loc[positions.index], axis=0)


def read(source, prices=None, **options):
    return read_results(source, Reading(**options), prices)


def same(found, expected, tolerance=1e-9):
    assert list(found.index.tz_localize(None)) == list(expected.index)
    np.testing.assert_allclose(found.to_numpy(), expected.to_numpy(), atol=tolerance)
