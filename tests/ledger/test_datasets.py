from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qoverfit as qo
from qoverfit.ledger.datasets import Dataset
from qoverfit.market.market import Market
from qoverfit.market.simulated import MARKETS


def same(now, before):
    stored = Dataset.of(Market("old name", before))
    times, levels = stored.kept()
    stored = replace(stored, times=times, levels=levels.astype(np.float32))
    return Dataset.of(Market("new name", now)).is_same_market(stored)


def scaled(frame, factors):
    return frame.mul(factors, axis=0)


def resampled(period, **options):
    return lambda frame: frame.resample(period, **options).last().dropna()


COPIES = {
    "rounded": lambda frame: (frame / frame["close"].min() * 5).round(2),
    "with bars added": lambda frame: frame.iloc[: len(frame) // 2],
    "trimmed to a twentieth": lambda frame: frame.iloc[-len(frame) // 20 :],
    "with bars missing": lambda frame: frame.sample(frac=0.9, random_state=0).sort_index(),
    "in other units": lambda frame: frame / 7,
    "split": lambda frame: scaled(frame, np.where(np.arange(len(frame)) < 900, 0.25, 1)),
    "with dividends": lambda frame: scaled(frame, 1.01 ** (np.arange(len(frame)) // 63)),
    "without a zone": lambda frame: frame.tz_localize(None),
    "stamped five hours later": lambda frame: frame.shift(freq="5h"),
    "in daily bars": resampled("1D"),
    "in weeks stamped on Monday": resampled("W-MON", closed="left", label="left"),
    "in weeks stamped on Sunday": resampled("W"),
    "in months stamped on the first": resampled("MS"),
    "in months stamped at the end": resampled("ME"),
}


@pytest.fixture(scope="module", params=["btc", "nasdaq"])
def prices(request):
    return qo.load_prices(request.param)


@pytest.mark.parametrize("change", COPIES)
def test_a_changed_copy_is_the_same_market_either_way_round(prices, change):
    copy = COPIES[change](prices)
    assert same(copy, prices)
    assert same(prices, copy)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 10**6), st.integers(3, 3000), st.sampled_from([0.0, 0.5, 0.85]))
def test_another_market_is_not_even_if_it_is_correlated(seed, bars, correlation):
    one, other = (MARKETS["null_iid"](seed + step, bars) for step in (0, 1))
    related = one**correlation * other ** np.sqrt(1 - correlation**2)
    assert not same(related, one)


def test_two_steady_risers_are_not_one():
    rng, index = np.random.default_rng(0), pd.date_range("2020", periods=2000)
    closes = np.exp(rng.normal(1e-3, 1e-5, (2, 2000)).cumsum(axis=1))
    columns = ("open", "high", "low", "close")
    assert not same(*(pd.DataFrame(dict.fromkeys(columns, close), index) for close in closes))


def test_results_without_prices_go_by_their_dates():
    def results(start):
        return Dataset.unpriced("results", pd.date_range(start, periods=1000))

    assert results("2020-01").is_same_market(results("2020-06"))
    assert not results("2020-01").is_same_market(results("2022-06"))
    prices = Dataset.of(Market("prices", MARKETS["null_iid"](0, 1000)))
    assert results("2000-01").is_same_market(prices)
    assert not results("2010-01").is_same_market(prices)
