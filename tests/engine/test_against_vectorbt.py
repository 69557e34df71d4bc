import numpy as np
import pytest
from numpy.testing import assert_allclose

import qoverfit as qo

pytestmark = pytest.mark.peers


def vectorbt_returns(prices, **signals):
    import vectorbt as vbt

    late = {name: signal.shift(fill_value=False) for name, signal in signals.items()}
    run = vbt.Portfolio.from_signals(prices["close"], **late, price=prices["open"], fees=5e-4)
    return run.returns()


@pytest.mark.parametrize("demo", ["btc", "nasdaq"])
@pytest.mark.parametrize("side", ["long", "short", "both"])
def test_the_crossover(demo, side):
    prices = qo.load_prices(demo)
    gap = prices["close"].rolling(10).mean() - prices["close"].rolling(50).mean()
    signals = {
        "long": {"entries": gap > 0, "exits": gap <= 0},
        "short": {"short_entries": gap > 0, "short_exits": gap <= 0},
        "both": {"entries": gap > 0, "short_entries": gap <= 0},
    }[side]
    run = qo.backtest(prices, "sma_cross", {"fast": 10, "slow": 50, "side": side})
    assert_allclose(run.returns, vectorbt_returns(prices, **signals), rtol=0, atol=1e-12)


@pytest.mark.parametrize("demo", ["btc", "nasdaq"])
def test_the_dip(demo):
    prices = qo.load_prices(demo)
    fired = prices["close"].pct_change(24) < -0.05
    entries, free = fired & False, 0
    for bar in np.flatnonzero(fired):
        if bar >= free:
            entries.iloc[bar], free = True, bar + 49
    expected = vectorbt_returns(prices, entries=entries, exits=entries.shift(48, fill_value=False))
    run = qo.backtest(prices, "dip", {"drop": 0.05, "lookback": 24, "hold": 48})
    assert_allclose(run.returns, expected, rtol=0, atol=1e-12)
