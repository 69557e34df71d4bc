import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import qoverfit as qo
from tests.engine.samples import gappy_prices, playing
from tests.engine.slow_ledger import slow_ledger

LEVELS = st.sampled_from([None, 0.01, 0.04, 0.15])
EXITS = st.fixed_dictionaries(
    {
        "hold": st.sampled_from([None, None, 1, 3, 20, "2h", "7h", "3d"]),
        "stop": LEVELS,
        "target": LEVELS,
        "trail": LEVELS,
    }
)
ACCOUNTS = st.fixed_dictionaries(
    {"cost_bps": st.sampled_from([0, 5, 80])},
    optional={"shares": st.just(300), "cash_rate": st.just(0.5)},
) | st.just({"holding_rate": 0.3, "borrow_rate": 0.6, "cash_rate": 0.2})
SIZES = st.sampled_from([(False, True), (0, -1), (-1, 0, 1), (-1, 1), (np.nan, -0.5, 0.25, 1, 0)])


def sticky_signal(seed, sizes, bars):
    rng = np.random.default_rng(seed)
    lengths = rng.geometric(rng.choice([0.02, 0.3, 0.9]), bars)
    signal = np.repeat(rng.choice(np.array(sizes), bars), lengths)[:bars]
    signal[0] = sizes[-1]
    return signal


@settings(max_examples=400, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([63, 64, 65, 128, 300]), SIZES, EXITS, ACCOUNTS)
def test_backtest_and_sweep_match_the_slow_ledger(seed, bars, sizes, exits, account):
    prices, signal = gappy_prices(seed, bars), sticky_signal(seed, sizes, bars)
    returns, trades = slow_ledger(prices, signal, **exits, **account)

    run = qo.backtest(prices, playing(signal), exits, **account)
    assert_allclose(run.returns, returns, rtol=0, atol=1e-12)
    if trades is not None:
        listed = run.trades
        assert list(listed["entry_time"]) == [prices.index[trade[0]] for trade in trades]
        assert list(listed["exit_time"]) == [prices.index[trade[1]] for trade in trades]
        assert_allclose(listed["exit_price"], [trade[3] for trade in trades], rtol=1e-12)
        assert list(listed["exit_reason"]) == [trade[4] for trade in trades]

    grid = {name: [value] for name, value in exits.items()}
    for columns in ((), ["max_drawdown"]):
        row = qo.sweep(prices, playing(signal), grid, columns=columns, **account).table.iloc[0]
        assert row["total_return"] == pytest.approx(np.prod(1 + returns[1:]) - 1, abs=1e-11)
        if run.positions.any() and "cash_rate" not in account:
            expected = qo.metrics(run.returns[1:])
            for name in ("sharpe", "sortino", *columns):
                assert row[name] == pytest.approx(getattr(expected, name), rel=1e-9, nan_ok=True)
            assert row["trades"] == len(run.trades)


@pytest.mark.parametrize("seed", range(20))
def test_ruin_matches_the_slow_ledger(seed):
    prices = gappy_prices(seed, 400, volatility=0.25)
    signal = sticky_signal(seed, (0, -1), 400)
    returns, trades = slow_ledger(prices, signal)
    run = qo.backtest(prices, playing(signal))
    assert_allclose(run.returns, returns, rtol=0, atol=1e-10)
    row = qo.sweep(prices, playing(signal)).table.iloc[0]
    assert row["ruined"] == (trades is None) == (run.trades["exit_reason"].iloc[-1] == "ruin")
    assert row["sharpe"] == pytest.approx(qo.metrics(run.returns[1:]).sharpe)
    assert row["total_return"] == pytest.approx(np.prod(1 + returns) - 1)


@pytest.mark.parametrize("sizes", [(0, 1), (-1, 0, 1), (-0.5, 0, 0.3, 1)])
def test_trades_add_up_to_the_account(sizes):
    prices = gappy_prices(1, 500)
    run = qo.backtest(prices, playing(sticky_signal(2, sizes, 500)), {"stop": 0.05})
    assert (1 + run.trades["return"]).prod() == pytest.approx(1 + run.metrics.total_return)
    assert run.trades["pnl"].sum() == pytest.approx(run.equity.iloc[-1] - 100_000)
