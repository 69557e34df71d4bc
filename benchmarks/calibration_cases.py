"""The markets and searches on which the verdict is scored."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

import qoverfit as qo
from qoverfit.market.simulated import DIP, DIP_HOURLY, MARKETS, SMA, null_shuffled

BARS = 2760
YEAR = 261


@dataclass(frozen=True)
class Case:
    """`future` is the market that the winner goes on to trade, where its forecast is scored."""

    market: str
    search: str
    bars: int = BARS
    future: str | None = None

    @property
    def name(self) -> str:
        return f"{self.market}, {self.search}" + f", {self.bars:,} bars" * (self.bars != BARS)

    def study(self, seed: int) -> qo.Study:
        return qo.analyze(PRICES[self.market](seed, self.bars), *SEARCHES[self.search], workers=1)


@qo.strategy(**DIP)
def fade(bars, drop, lookback):
    """Buy falls and sell rises."""
    change = bars.change(lookback)
    return 1.0 * (change < -drop) - (change > drop)


@qo.strategy(**SMA)
def follow(bars, fast, slow):
    """Long above the slow mean and short below it."""
    return np.sign(bars.sma(fast) - bars.sma(slow))


@qo.strategy(fast=[1, 2, 4], slow=[20, 30, 50, 70, 100])
def contrarian(bars, fast, slow):
    """Long below the slow mean: the kind of rule that a short history flatters most."""
    return bars.sma(fast) < bars.sma(slow)


@cache
def _nasdaq_returns():
    return qo.load_prices("nasdaq")["close"].pct_change().to_numpy()[1:]


def _basket(market: str, shared: bool) -> Callable:
    """Three markets. With `shared`, each is the product of a common one and its own."""

    def prices(seed, bars):
        common, *own = (MARKETS[market](4 * seed + part, bars) for part in range(4))
        return {f"m{at}": each * common if shared else each for at, each in enumerate(own)}

    return prices


PRICES = MARKETS | {
    "null_shuffled": lambda seed, bars: null_shuffled(seed, bars, _nasdaq_returns()),
    "3 unrelated null_drift": _basket("null_drift", shared=False),
    "3 related null_skewed": _basket("null_skewed", shared=True),
    "dip_ended_late": replace(MARKETS["dip_decayed"], alive=0.75),
}

_BRACKETS = {
    "drop": [0.01, 0.02, 0.03],
    "lookback": [1, 5],
    "hold": [5, 13],
    "stop": [0.005, 0.01, 0.03],
    "target": [0.01, 0.03],
}
_DENSE = {
    "drop": list(np.linspace(0.01, 0.08, 25)),
    "lookback": list(range(1, 21)),
    "hold": list(range(1, 21)),
}
_COARSE = {"drop": [0.01, 0.02, 0.03, 0.05], "lookback": [1, 3, 10], "hold": [1, 3, 8]}

SEARCHES = {
    "dip": ("dip", DIP),
    "crossover": ("sma_cross", SMA),
    "hourly dip": ("dip", DIP_HOURLY),
    "long/short dip": (fade, None),
    "long/short crossover": (follow, None),
    "dip with stops": ("dip", _BRACKETS),
    "long/short dip with stops": (fade, _BRACKETS),
    "coarse dip": ("dip", _COARSE),
    "coarse crossover": ("sma_cross", {"fast": [1, 4, 11, 25], "slow": [30, 50, 100, 200]}),
    "one dip": ("dip", {"drop": [0.02], "lookback": [3], "hold": [5]}),
    "one crossover": ("sma_cross", {"fast": [4], "slow": [50]}),
    "10,000 dips": ("dip", _DENSE),
    "contrarian": (contrarian, None),
    "rsi": ("rsi", None),
    "breakout": ("breakout", None),
}

_BOTH = ("dip", "crossover")
NULLS = [
    Case(market, search, future=market if market != "null_gappy" else None)
    for market in (
        "null_iid",
        "null_garch",
        "null_drift",
        "null_skewed",
        "null_shuffled",
        "null_gappy",
    )
    for search in _BOTH
]
LIVE = [
    Case(f"{kind}_{size}", search, future=f"{kind}_{size}")
    for size in ("weak", "medium", "strong")
    for kind, search in zip(("dip", "trend"), _BOTH, strict=True)
]
DECAYED = [
    Case("dip_decayed", "dip", future="null_garch"),
    Case("trend_decayed", "crossover", future="null_garch"),
]
FURTHER_NULLS = [
    *(
        Case(market, search)
        for search in (
            "long/short dip",
            "long/short crossover",
            "dip with stops",
            "long/short dip with stops",
        )
        for market in ("null_gappy", "null_skewed")
    ),
    Case("3 unrelated null_drift", "coarse dip"),
    Case("3 related null_skewed", "coarse dip"),
    Case("3 related null_skewed", "coarse crossover"),
    Case("null_skewed", "one dip"),
    Case("null_drift", "one crossover"),
    Case("null_drift", "dip", YEAR),
    Case("null_skewed", "dip", YEAR),
    Case("null_drift", "crossover", 200 + YEAR),
    Case("null_drift", "contrarian", 100 + YEAR),
    Case("null_hourly", "hourly dip", 17_608),
    Case("null_drift", "10,000 dips"),
]
FURTHER_EDGES = [
    Case("dip_needle", "dip", future="dip_needle"),
    Case("dip_medium", "rsi", future="dip_medium"),
    Case("trend_medium", "breakout", future="trend_medium"),
    Case("dip_medium", "dip", 3 * YEAR, future="dip_medium"),
    Case("dip_ended_late", "dip", future="null_garch"),
    Case("dip_hourly", "hourly dip", 17_608, future="dip_hourly"),
]
CASES = [*NULLS, *LIVE, *DECAYED, *FURTHER_EDGES, *FURTHER_NULLS]
