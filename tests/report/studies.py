"""Small studies of each kind that a report must cope with, each made once."""

from functools import cache

import numpy as np
import pandas as pd

import qoverfit as qo
from tests.report.documents import AWKWARD_NAMES


def prices(bars=900, seed=0, freq="B"):
    close = 100 * np.exp(np.random.default_rng(seed).normal(3e-4, 0.012, bars).cumsum())
    opens = np.r_[100, close[:-1] * 1.0001]
    frame = {"open": opens, "high": np.maximum(opens, close), "low": np.minimum(opens, close)}
    index = pd.date_range("2015-01-01", periods=bars, freq=freq)
    return pd.DataFrame(frame | {"close": close}, index)


def results(trials, bars=600):
    returns = np.random.default_rng(1).normal(3e-4, 0.01, (bars, trials))
    return pd.DataFrame(returns, pd.bdate_range("2015-01-01", periods=bars))


@qo.strategy(name=AWKWARD_NAMES, window=[5, 10, 20], hold=[2, 5])
def named(bars, name, window):
    return bars.change(window) > 0.004 * AWKWARD_NAMES.index(name)


def _faulty():
    frame = prices()
    frame.iloc[400] *= 0.4
    return qo.analyze(frame, "sma_cross", {"fast": [3], "slow": [10, 20, 30]}, second_opinion=2)


_MAKERS = {
    "edge": lambda: qo.analyze("btc", "sma_cross"),
    "awkward basket": lambda: qo.analyze(
        {name: prices(seed=seed) for seed, name in enumerate(AWKWARD_NAMES)}, named
    ),
    "one parameter, bad tick": _faulty,
    "few trades": lambda: qo.analyze(
        "btc", "dip", {"drop": [0.17, 0.5], "lookback": ["12h"], "hold": ["24h"]}
    ),
    "no trades": lambda: qo.analyze(prices(), "dip", {"drop": [0.9]}),
    "undated audit": lambda: qo.audit(
        results(1).reset_index(drop=True), bars_per_year=252, trials=200
    ),
}
KINDS = list(_MAKERS)


@cache
def study(kind):
    return _MAKERS[kind]()
