"""Faults that other backtesters have had, each worked by hand."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import qoverfit as qo
from tests.engine.samples import bars_of, gappy_prices, playing

FLAT = [100] * 10


def trades_of(prices, signal, **exits):
    padded = np.pad(signal, (0, len(prices) - len(signal)))
    return qo.backtest(prices, playing(padded), exits, cost_bps=0).trades


def test_a_signal_fills_at_the_next_open():
    prices = bars_of(100, (100, 100, 94, 94), (97, 99, 96, 98), 98)
    trades = qo.backtest(prices, "dip", {"drop": 0.05, "lookback": 1, "hold": 1}).trades
    assert list(trades["entry_price"]) == [97]


def test_with_closes_only_a_signal_fills_at_the_next_close():
    closes = bars_of(100, 94, 97, 99, 99)["close"]
    run = qo.backtest(closes, "dip", {"drop": 0.05, "lookback": 1, "hold": 1}, cost_bps=0)
    assert_allclose(run.returns, [0, 0, 0, 99 / 97 - 1, 0], atol=1e-15)


@pytest.mark.parametrize("signal", [[1, 0, 1, 0, 1], [1, 0, 1, 1, 1]])
def test_signals_during_a_hold_are_ignored(signal):
    prices = bars_of(*FLAT)
    trades = trades_of(prices, signal, hold=3)
    assert list(trades["entry_time"]) == list(prices.index[[1, 5]])
    assert list(trades["exit_time"]) == list(prices.index[[4, 8]])


def test_a_clock_hold_counts_a_closure():
    friday = pd.date_range("2024-01-05 18:00", periods=4, freq="h", tz="UTC")
    sunday = pd.date_range("2024-01-07 22:00", periods=60, freq="h", tz="UTC")
    trades = trades_of(bars_of(*[100] * 64, index=friday.append(sunday)), [0, 1], hold="48h")
    assert trades.loc[0, "entry_time"] == pd.Timestamp("2024-01-05 20:00", tz="UTC")
    assert trades.loc[0, "exit_time"] == sunday[0]


def test_a_span_in_days_ignores_daylight_saving():
    days = pd.date_range("2024-03-07", periods=10, freq="D", tz="America/New_York")
    trades = trades_of(bars_of(*FLAT, index=days), [1], hold="5d")
    assert trades.loc[0, "exit_time"] == days[6]


@pytest.mark.parametrize(
    ("rows", "exits", "price", "bar", "reason"),
    [
        ([100, 100, 80, 80], {"stop": 0.05}, 80, 2, "stop"),
        ([100, (100, 101, 94, 99), 99, 99], {"stop": 0.05}, 95, 1, "stop"),
        ([100, 100, (100, 106, 94, 100), 99], {"stop": 0.05, "target": 0.05}, 95, 2, "stop"),
        ([100, 100, (110, 111, 90, 100), 99], {"stop": 0.05, "target": 0.05}, 110, 2, "target"),
        ([100, (100, 120, 100, 118), (118, 118, 105, 106), 99], {"trail": 0.1}, 108, 2, "trail"),
    ],
)
def test_stops_and_targets(rows, exits, price, bar, reason):
    prices = bars_of(*rows)
    (trade,) = trades_of(prices, [1, 1, 1, 1], **exits).itertuples()
    assert trade.exit_price == pytest.approx(price)
    assert (trade.exit_time, trade.exit_reason) == (prices.index[bar], reason)


def test_a_short_from_100_to_90_earns_a_tenth():
    assert trades_of(bars_of(100, 100, 95, 90, 90), [-1, -1])["return"][0] == pytest.approx(0.1)


def test_ten_shares_literally():
    prices = bars_of(100, 94, 90, 95, 99, 99)
    settings = {"drop": 0.05, "lookback": "1h", "hold": "2h"}
    run = qo.backtest(prices, "dip", settings, shares=10, capital=1000, cost_bps=0)
    assert_allclose(run.trades[["quantity", "pnl"]], [[10, 90]])
    assert_allclose(run.equity, [1000, 1000, 1000, 1050, 1090, 1090])


def test_an_open_trade_is_marked_and_pays_no_exit_cost():
    run = qo.backtest(bars_of(100, 100, 110), playing([1, 1, 1]), cost_bps=100)
    assert run.trades.loc[0, "exit_reason"] == "open"
    assert run.metrics.total_return == pytest.approx(1.1 / 1.01 - 1)


def test_slippage_is_paid_like_a_cost():
    prices, settings = gappy_prices(0, 300), {"fast": 3, "slow": 10}
    slipping = qo.backtest(prices, "sma_cross", settings, cost_bps=5, slippage_bps=7)
    assert_allclose(
        slipping.returns, qo.backtest(prices, "sma_cross", settings, cost_bps=12).returns
    )


def test_ruin_is_final_and_shown():
    run = qo.backtest(bars_of(100, 100, 250, 50, 50), playing([-1] * 5), cost_bps=0)
    assert list(run.equity) == [100_000, 100_000, 0, 0, 0]
    assert run.notes[0].startswith("Ruin")


def test_a_stop_on_closes_says_what_it_could_not_see():
    run = qo.backtest(bars_of(100, 100, 97, 90, 90)["close"], playing([1] * 5), {"stop": 0.05})
    assert run.trades.loc[0, "exit_price"] == 90
    assert "could not see" in run.notes[0]


@pytest.mark.parametrize(
    ("signal", "exits", "position", "order"),
    [
        ([0, 0, 0, 1], {}, 0, "Buy at the next open to be 100% long."),
        ([0, 1, 1, 1], {}, 1, None),
        ([0, 1, 1, 0], {}, 1, "Sell at the next open to close the position: the signal has ended."),
        ([0, 1, 0, 0], {"hold": "2h"}, 1, "Sell at the next open to close the position: the hold"),
        ([0, 0, 1, -0.5], {}, 1, "Sell at the next open to be 50% short."),
    ],
)
def test_standing_on_the_last_bar(signal, exits, position, order):
    (standing,) = qo.backtest(bars_of(*FLAT[:4]), playing(signal), exits).standing
    assert standing.position == position
    assert standing.order is order if order is None else standing.order.startswith(order)


def test_trade_figures():
    prices = bars_of(100, 100, 110, 100, 95, 100, 120, 120)
    run = qo.backtest(prices, playing([1, 0, 1, 0, 1, 0, 0, 0]), cost_bps=0)
    figures = run.metrics
    assert (figures.trades, figures.exposure) == (3, 3 / 8)
    assert_allclose([figures.win_rate, figures.profit_factor], [2 / 3, 0.3 / 0.05])
    assert figures.average_trade == pytest.approx(0.25 / 3)
    assert figures.turnover == pytest.approx(6 / 8 * 365.25 * 24)
    assert run.buy_and_hold.total_return == pytest.approx(0.2)


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Tokyo", "America/Sao_Paulo"])
def test_results_line_up_with_a_frame_of_local_midnights(zone, folder):
    prices = qo.load_prices("nasdaq")[-900:].tz_localize(None)
    prices = prices.tz_localize(zone, nonexistent="shift_forward")
    calm = prices["close"].pct_change().abs() < 0.005
    study = qo.analyze(prices, lambda bars: calm.reindex(bars.index), ledger=qo.Ledger())
    assert study.returns.index.equals(prices.index[1:])
    assert study.trades["entry_time"].isin(prices.index).all()
    assert qo.backtest(prices, playing(calm)).returns.index.equals(prices.index)
    assert qo.sweep(prices, playing(calm)).start == prices.index[1]


def test_a_rule_reads_a_column_of_truths():
    prices = bars_of(*FLAT).assign(flag=np.arange(10) == 3)
    assert list(qo.backtest(prices, lambda bars: bars["flag"]).trades["entry_time"]) == [
        prices.index[4]
    ]
