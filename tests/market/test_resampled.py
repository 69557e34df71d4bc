import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qoverfit.market.market import Market
from qoverfit.market.resampled import permuted, reordered, sign_flipped
from tests.reference import reference

PRICES = ["open", "high", "low", "close"]
both_ways = pytest.mark.parametrize("resample", [permuted, sign_flipped])


def market_of(prices, columns=PRICES):
    index = pd.date_range("2020-01-01", periods=len(prices), tz="UTC")
    return Market("made up", pd.DataFrame(prices, index, columns))


def random_market(bars, seed, size=0.01):
    gap, body, upper, lower = np.random.default_rng(seed).normal(0, size, (4, bars))
    close = 100 * np.exp((gap + body).cumsum())
    open_ = close / np.exp(body)
    high = np.maximum(open_, close) * np.exp(upper.clip(0))
    low = np.minimum(open_, close) / np.exp(lower.clip(0))
    return market_of(np.column_stack((open_, high, low, close, body)), [*PRICES, "volume"])


def bodies(market):
    return market.frame["close"] / market.frame["open"]


def test_the_permutation_matches_the_reference():
    inputs, expected, close = reference("bar_permutation")
    orders = (np.array(inputs[name]) for name in ("gap_order", "shape_order"))
    copy = reordered(market_of(inputs["ohlc"]), *orders)
    assert copy.frame.to_numpy() == close(np.array(expected["ohlc"]))


@both_ways
@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(2, 60), st.integers(0, 70), st.sampled_from([0.001, 0.8]), st.integers(0, 99))
def test_bars_stay_valid_and_the_first_are_kept(resample, bars, keep, size, seed):
    market = random_market(bars, seed, size)
    original = market.frame.copy()
    (copy,) = resample([market], np.random.default_rng(seed), keep)
    frame = copy.frame
    assert (frame["high"] >= frame[PRICES].max(axis=1)).all()
    assert (frame["low"] <= frame[PRICES].min(axis=1)).all()
    assert (frame["low"] > 0).all()
    assert frame[: max(keep, 1)].equals(original[: max(keep, 1)])
    assert market.frame.equals(original)


def test_a_permutation_keeps_the_last_close_and_each_bars_volume():
    market = random_market(300, seed=0)
    (copy,) = permuted([market], np.random.default_rng(0))
    assert copy.frame["close"].iloc[-1] == pytest.approx(market.frame["close"].iloc[-1])
    assert np.log(bodies(copy)).to_numpy() == pytest.approx(copy.frame["volume"].to_numpy())
    assert abs(bodies(copy).corr(bodies(market))) < 0.2


def test_a_flip_keeps_each_moves_size_and_time():
    market = random_market(1000, seed=1)
    (copy,) = sign_flipped([market], np.random.default_rng(0))
    mean = bodies(market)[1:].mean()
    ratio = ((bodies(copy) - mean) / (bodies(market) - mean)).to_numpy()
    assert abs(ratio) == pytest.approx(1)
    assert (ratio < 0).mean() == pytest.approx(0.5, abs=0.05)


@both_ways
def test_closes_alone_stay_closes_alone(resample):
    market = market_of(random_market(50, seed=2).frame[["close"] * 4].to_numpy())
    (copy,) = resample([market], np.random.default_rng(0))
    assert copy.closes_only
    assert copy.fingerprint != market.fingerprint


@both_ways
def test_a_basket_shares_the_draw_where_its_timestamps_coincide(resample):
    whole = random_market(400, seed=3)
    patchy = Market("patchy", whole.frame[100:].drop(whole.frame.index[150::7]))
    one, other = resample([whole, patchy], np.random.default_rng(0))
    assert bodies(one).corr(bodies(other)[1:]) > 0.99
    assert abs(bodies(other).corr(bodies(patchy))) < 0.25
