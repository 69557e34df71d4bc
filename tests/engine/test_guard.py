import numpy as np
import pandas as pd
import pytest
from numba import njit

import qoverfit as qo
from tests.engine.samples import gappy_prices

PRICES = gappy_prices(3, 3000, volatility=0.01).assign(
    funding=np.random.default_rng(0).normal(size=3000)
)


def daily_close(bars):
    return bars.frame["close"].groupby(bars.index.date).transform("last").to_numpy()


def following(values, bars=1):
    return pd.Series(values).shift(-bars).to_numpy()


@njit
def rises(close):
    return np.array([close[bar] > close[bar - 1] for bar in range(len(close))])


@njit
def streak(close, length):
    signal, count = np.zeros(len(close), np.bool_), 0
    for bar in range(1, len(close)):
        count = count + 1 if close[bar] > close[bar - 1] else 0
        signal[bar] = count >= length
    return signal


LEAKS = {
    "next close": lambda bars, n: following(bars.close) > bars.close,
    "centred window": lambda bars, n: (
        bars.close < bars.frame["close"].rolling(n, center=True).mean()
    ),
    "whole mean": lambda bars, n: bars.close < bars.close.mean(),
    "whole z-score": lambda bars, n: bars.change(n) / np.nanstd(bars.change(n)) < -2,
    "whole quantile": lambda bars, n: bars.change(n) < np.nanquantile(bars.change(n), 0.05),
    "day's close": lambda bars, n: daily_close(bars) > bars.close,
    "wraps at bar 0": lambda bars, n: rises(bars.close),
    "roll": lambda bars, n: bars.close > np.roll(bars.close, n),
    "rare signals": lambda bars, n: (
        (bars.change(1) < -0.035) & (following(bars.close, n) > bars.close)
    ),
    "rare veto": lambda bars, n: (
        (bars.change(1) < -0.035) & ~(following(bars.close, n) < 0.97 * bars.close)
    ),
    "late bars only": lambda bars, n: (
        (bars.index >= PRICES.index[2900]) & (following(bars.close) > bars.close)
    ),
    "extra column": lambda bars, n: following(bars["funding"]) > 0,
    "backfill": lambda bars, n: bars.close > bars.frame["close"].rolling(n).mean().bfill(),
    "size": lambda bars, n: bars.close / bars.close.max(),
    "remembered": lambda bars, n: bars.remember("up", lambda: following(bars.close) > bars.close),
    "one trial": lambda bars, n: (
        following(bars.close, n - 19) > bars.sma(5) if n > 19 else bars.close > bars.sma(5)
    ),
}
SOUND = {
    "ewm": lambda bars, n: bars.close > bars.frame["close"].ewm(span=n).mean(),
    "rolling": lambda bars, n: bars.close > bars.frame["close"].rolling(n).median(),
    "clock rolling": lambda bars, n: bars.close > bars.frame["close"].rolling(f"{n}h").mean(),
    "expanding": lambda bars, n: bars.close > bars.frame["close"].expanding(n).mean(),
    "sized": lambda bars, n: (0.005 / bars.frame["close"].pct_change().rolling(n).std()).clip(0, 1),
    "day's open": lambda bars, n: (
        bars.close > bars.frame["open"].groupby(bars.index.date).transform("first")
    ),
    "convolve": lambda bars, n: bars.close > np.convolve(bars.close, np.ones(n) / n)[: len(bars)],
    "njit": lambda bars, n: streak(bars.close, n // 5),
    "extra column": lambda bars, n: bars.sma(n, "funding") > 0,
    "seeded": lambda bars, n: np.random.default_rng(n).random(len(bars)) > 0.5,
    "never": lambda bars, n: bars.change(n) < -1,
}


def searched(function, search=qo.analyze):
    return search(PRICES, qo.strategy(n=[5, 10, 15, 20])(function))


@pytest.mark.parametrize("name", LEAKS)
def test_a_leak_is_refused_with_its_parameters_and_bar(name):
    with pytest.raises(
        qo.InputError, match=r"\(n=\d+\) has look-ahead: its signal on bar \d+ \(20"
    ):
        searched(LEAKS[name])


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_rule_passes(name):
    assert len(searched(SOUND[name]).table) == 4


@pytest.mark.parametrize("name", ["next close", "whole mean", "centred window", "rare signals"])
def test_sweep_and_backtest_refuse_leaks_too(name):
    with pytest.raises(qo.InputError, match="look-ahead"):
        searched(LEAKS[name], qo.sweep)
    with pytest.raises(qo.InputError, match="look-ahead"):
        qo.backtest(PRICES, LEAKS[name], {"n": 5})


def test_the_first_leaking_bar_is_named():
    with pytest.raises(qo.InputError, match="on bar 0 "):
        searched(LEAKS["wraps at bar 0"])


def test_a_rule_that_is_not_repeatable_gets_its_own_message():
    with pytest.raises(qo.InputError, match="not deterministic"):
        searched(lambda bars, n: np.random.default_rng().random(len(bars)) > 0.5)


def test_data_from_outside_the_bars_is_refused():
    with pytest.raises(qo.InputError, match="outside `bars`"):
        searched(lambda bars, n: following(PRICES["close"]) > PRICES["close"].to_numpy())


@pytest.mark.parametrize(
    "leak",
    [
        lambda bars, n: PRICES["close"].shift(-1).reindex(bars.index) > bars.frame["close"],
        lambda bars, n: (PRICES["close"].diff(-5) < 0).loc[bars.index] & (bars.close > bars.sma(n)),
    ],
)
def test_a_leak_that_is_looked_up_in_the_users_own_frame_is_refused(leak):
    with pytest.raises(qo.InputError, match=r"foresees the next move.*outside `bars`"):
        searched(leak)


def test_a_sound_look_up_and_a_strong_calendar_edge_pass():
    searched(lambda bars, n: PRICES["close"].diff(n).reindex(bars.index) > 0)
    seasonal = PRICES.mul(np.where(PRICES.index.hour >= 12, 1.03, 1), axis=0)
    study = qo.analyze(seasonal, lambda bars: np.isin(bars.hour(), (10, 11)))
    assert study.verdict.label == "edge"
    assert any("more often a fault" in note for note in study.notes)
