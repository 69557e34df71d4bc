import pandas as pd
import pytest
from numpy.testing import assert_allclose

import qoverfit as qo
from tests.engine.samples import gappy_prices

GRID = {"fast": [2, 5], "slow": [10, 20]}


def daily(seed, first, bars):
    return gappy_prices(seed, bars).set_axis(pd.bdate_range(first, periods=bars))


EARLY, LATE = daily(1, "2020-01-01", 700), daily(2, "2020-07-01", 570)
BASKET = {"early": EARLY, "late": LATE.drop(LATE.index[30::25])}


def by_hand(basket, settings, warmup=20):
    """Equal weights over the markets that have started; a holiday earns nothing."""
    runs = [
        qo.backtest(prices, "sma_cross", settings).returns[warmup:] for prices in basket.values()
    ]
    returns = pd.concat(runs, axis=1, sort=True)
    listed = returns.ffill().notna() & returns.bfill().notna()
    return returns.sum(axis=1) / listed.sum(axis=1)


def test_a_basket_is_the_equal_weight_mix_of_its_markets():
    trials = qo.sweep(BASKET, "sma_cross", GRID, columns=["max_drawdown"])
    for trial, row in trials.table.iterrows():
        expected = by_hand(BASKET, trials.settings(trial))
        assert_allclose(trials.returns(trial), expected, atol=1e-15)
        for name in ("sharpe", "total_return", "max_drawdown"):
            assert row[name] == pytest.approx(getattr(qo.metrics(expected), name))


def test_the_breakdown_and_leaving_one_symbol_out():
    basket = BASKET | {"third": daily(3, "2020-01-01", 700)}
    study = qo.analyze(basket, "sma_cross", GRID)
    assert set(study.trades["symbol"]) == set(basket)
    for name, prices in basket.items():
        alone = qo.backtest(prices, "sma_cross", study.best).returns[20:]
        assert study.by_symbol.loc[name, "sharpe"] == pytest.approx(qo.metrics(alone).sharpe)
        others = qo.analyze({key: basket[key] for key in basket.keys() - {name}}, "sma_cross", GRID)
        assert study.leave_one_out.loc[name, "trial"] == others.winner


def test_daily_bars_in_different_zones_share_their_dates():
    zoned = {"a": EARLY.tz_localize("Asia/Tokyo"), "b": EARLY.tz_localize("America/New_York")}
    both, one = (qo.sweep(prices, "sma_cross", GRID).table for prices in (zoned, EARLY))
    assert_allclose(both["sharpe"], one["sharpe"], rtol=1e-4)


def test_mixed_bar_sizes_are_refused():
    with pytest.raises(qo.InputError, match="one bar size, but hourly has 1h"):
        qo.sweep({"daily": EARLY, "hourly": gappy_prices(0, 200)}, "sma_cross", GRID)
