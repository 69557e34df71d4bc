import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import qoverfit as qo
from tests.engine.samples import bars_for, bars_of, gappy_prices

IN_PANDAS = {
    "sma": lambda prices, window: prices["close"].rolling(window).mean(),
    "std": lambda prices, window: prices["close"].rolling(window).std(),
    "highest": lambda prices, window: prices["high"].rolling(window).max(),
    "lowest": lambda prices, window: prices["low"].rolling(window).min(),
    "zscore": lambda prices, window: (
        (prices["close"] - IN_PANDAS["sma"](prices, window)) / IN_PANDAS["std"](prices, window)
    ),
}
quick = settings(max_examples=25, deadline=None, derandomize=True)


def wilder(values, window):
    return values.ewm(alpha=1 / window, adjust=False).mean()


@quick
@given(st.integers(0, 999), st.integers(2, 150))
def test_windows_in_bars_match_pandas(seed, window):
    prices = gappy_prices(seed, 200)
    bars, close = bars_for(prices), prices["close"]
    for name, expected in IN_PANDAS.items():
        assert_allclose(getattr(bars, name)(window), expected(prices, window), rtol=1e-6)
    assert_allclose(bars.change(window), close.pct_change(window), atol=1e-15)
    assert_array_equal(bars.lag(window), close.shift(window))
    assert_allclose(
        bars.ema(window), close.ewm(span=window, adjust=False, min_periods=window).mean()
    )

    rises, falls = (wilder(move.clip(lower=0), window) for move in (close.diff(), -close.diff()))
    assert_allclose(
        bars.rsi(window)[window:], (100 - 100 / (1 + rises / falls))[window:], atol=1e-9
    )
    reaches = [
        prices["high"] - prices["low"],
        *(abs(prices[end] - close.shift()) for end in ("high", "low")),
    ]
    true_range = pd.concat(reaches, axis=1).max(axis=1)
    assert_allclose(bars.atr(window)[window:], wilder(true_range, window)[window:])


@quick
@given(st.integers(0, 999), st.integers(2, 60))
def test_clock_windows_match_pandas_across_missing_bars(seed, hours):
    prices, span = gappy_prices(seed, 200), pd.Timedelta(hours=hours)
    bars, full = bars_for(prices), prices.index >= prices.index[0] + span
    for name, expected in IN_PANDAS.items():
        assert_allclose(
            getattr(bars, name)(f"{hours}h")[full], expected(prices, span)[full], rtol=1e-6
        )
    earlier = prices["close"].asof(prices.index - span).to_numpy()
    assert_allclose(bars.change(f"{hours}h"), prices["close"] / earlier - 1, atol=1e-15)


def test_no_rounding_builds_up_over_millions_of_bars():
    close = np.exp(np.linspace(14, 0, 2_000_000)) * np.random.default_rng(0).uniform(
        1, 1.01, 2_000_000
    )
    bars = bars_for(pd.Series(close, pd.date_range("2010", periods=len(close), freq="min")))
    assert bars.sma(50)[-1] == pytest.approx(math.fsum(close[-50:]) / 50, rel=1e-13)
    assert bars.std(50)[-1] == pytest.approx(close[-50:].std(ddof=1), rel=1e-12)


def test_averages_do_not_cross_over_stale_prices():
    bars = bars_for(bars_of(*np.random.default_rng(0).uniform(1, 2, 50), *[1.1] * 200))
    assert_array_equal(bars.sma(7)[100:], bars.sma(33)[100:])


def test_a_gap_in_an_extra_column_blanks_only_its_windows():
    prices = gappy_prices(0, 60).assign(funding=np.arange(60.0))
    prices.loc[prices.index[20], "funding"] = np.nan
    bars, rolling = bars_for(prices), prices["funding"].rolling(5)
    assert_allclose(bars.sma(5, "funding"), rolling.mean())
    assert_allclose(bars.std(5, "funding"), rolling.std())
    assert_allclose(bars.highest(5, "funding"), rolling.max())


def test_prices_and_indicators_cannot_be_changed():
    bars = bars_for(gappy_prices(0, 50))
    for values in (bars.close, bars.sma(5)):
        with pytest.raises(ValueError, match="read-only"):
            values[10] = 0


def test_between_holds_from_entry_to_exit():
    held = qo.between([0, 1, 0, 1, 0, 1, np.nan], [1, 0, 0, 1, 0, 0, 0])
    assert held.tolist() == [False, True, True, False, False, True, True]
