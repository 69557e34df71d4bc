import math
from itertools import permutations

import numpy as np
import pytest

from qoverfit import stats


def drawdown(returns):
    equity = np.cumprod([1, *(1 + np.asarray(returns))])
    return (1 - equity / np.maximum.accumulate(equity)).max()


@pytest.mark.parametrize("bars", [1000, 40_000])
def test_the_sharpe_range_matches_the_standard_error(bars):
    returns = np.random.default_rng(0).normal(0.001, 0.01, bars)
    found = stats.bootstrap_ranges(returns, bars_per_year=252, cash=0.0002, reps=4000)
    estimate = stats.estimate_sharpe(returns - 0.0002)
    centre, reach = np.sqrt(252) * np.array([estimate.sharpe, 1.645 * estimate.standard_error])
    assert found.sharpe.observed == pytest.approx(centre)
    ends = [found.sharpe.low, found.sharpe.high]
    assert ends == pytest.approx([centre - reach, centre + reach], abs=0.1 * reach)
    assert found.max_drawdown.observed == pytest.approx(drawdown(returns))
    assert found.max_drawdown.low < drawdown(returns) < found.max_drawdown.high


def test_flat_returns_have_no_sharpe_range_and_no_drawdown():
    found = stats.bootstrap_ranges(np.zeros(20))
    assert math.isnan(found.sharpe.low)
    assert found.max_drawdown.high == 0


def test_reordered_trades_compound():
    trades = [-0.2, 0.1, -0.3, 0.5]
    found = stats.reordered_drawdown(trades, 0.99)
    assert set(found.draws.round(9)) == {drawdown(order).round(9) for order in permutations(trades)}
    assert [found.low, found.high] == pytest.approx([0.3, 1 - 0.8 * 0.7])
    assert found.observed == pytest.approx(1 - 0.8 * 1.1 * 0.7)


def test_ruin_is_a_full_drawdown_in_any_order():
    assert stats.reordered_drawdown([0.5, -1.0, 0.2]).low == 1
