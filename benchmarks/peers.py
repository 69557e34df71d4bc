"""Sweeps, and the whole `analyze`, beside other backtesters that make the same trades.

50,000 bars × 1,000 trials on one thread. Each peer gets its signals from shared indicators.
"""

import itertools
from collections.abc import Callable, Iterator
from functools import cache, partial
from time import perf_counter

import numpy as np
import pandas as pd
from numba import njit
from threadpoolctl import threadpool_limits

import qoverfit as qo
from benchmarks import loops
from benchmarks.timing import best_time, show
from qoverfit.market.simulated import MARKETS

COST = 5e-4
CHUNK = 20  # vectorbt needs over 12 GB for the whole grid at once

Signals = Iterator[tuple[np.ndarray, np.ndarray]]


@njit
def _holding(fired: np.ndarray, hold: int) -> tuple[np.ndarray, np.ndarray]:
    entries, exits = np.zeros((2, len(fired) + hold), np.bool_)
    free = 0
    for bar in range(len(fired)):
        if fired[bar] and bar >= free:
            entries[bar], exits[bar + hold], free = True, True, bar + hold + 1
    return entries[: len(fired)], exits[: len(fired)]


def dip_signals(close: pd.Series) -> Signals:
    change = cache(lambda bars: close.pct_change(bars).to_numpy())
    for drop, lookback, hold in itertools.product(*loops.DIP.values()):
        yield _holding(change(lookback) < -drop, hold)


def cross_signals(close: pd.Series) -> Signals:
    mean = cache(lambda bars: close.rolling(bars).mean().to_numpy())
    for fast, slow in itertools.product(*loops.CROSS.values()):
        above = mean(fast) > mean(slow)
        yield above, ~above


def with_vectorbt(prices: pd.DataFrame, signals: Signals) -> list[float]:
    import vectorbt as vbt

    close, opens, gains = prices[["close"]].to_numpy(), prices[["open"]].to_numpy(), []
    while chunk := list(itertools.islice(signals, CHUNK)):
        late = np.zeros((2, len(prices), len(chunk)), np.bool_)
        late[:, 1:] = np.transpose(chunk, (1, 2, 0))[:, :-1]
        run = vbt.Portfolio.from_signals(close, *late, price=opens, fees=COST, freq="1h")
        run.sharpe_ratio()
        gains += list(run.total_return())
    return gains


def with_raptorbt(prices: pd.DataFrame, signals: Signals) -> list[float]:
    import raptorbt

    config = raptorbt.BacktestConfig(fees=COST, fill_timing="next_bar_open")
    columns = [prices[name].to_numpy().copy() for name in ("open", "high", "low", "close")]
    tape = prices.index.as_unit("ns").asi8, *columns, np.ones(len(prices))
    runs = (raptorbt.run_single_backtest(*tape, *pair, config=config) for pair in signals)
    return [run.metrics.total_return_pct / 100 for run in runs]


def peer_time(
    peer: Callable[..., list[float]], prices: pd.DataFrame, signals: Signals, gains: list[float]
) -> float:
    """The seconds of one sweep, which must end with the same `gains` on its first trials."""
    began = perf_counter()
    theirs = peer(prices, signals)
    seconds = perf_counter() - began
    # raptorbt also pays to close a trade that is open at the end.
    np.testing.assert_allclose(1 + np.array(theirs[: len(gains)]), 1 + np.array(gains), rtol=1e-3)
    return seconds


def main() -> None:
    prices = MARKETS["null_hourly"](2027, 50_000)
    cases = [("dip", loops.DIP, dip_signals), ("sma_cross", loops.CROSS, cross_signals)]
    for rule, grid, signals in cases:
        points = itertools.islice(itertools.product(*grid.values()), CHUNK)
        runs = (qo.backtest(prices, rule, dict(zip(grid, each, strict=True))) for each in points)
        gains = [run.metrics.total_return for run in runs]
        times = {}
        for name, peer in (("vectorbt", with_vectorbt), ("raptorbt", with_raptorbt)):
            peer(prices, itertools.islice(signals(prices["close"]), CHUNK))  # compiles
            times[name] = peer_time(peer, prices, signals(prices["close"]), gains)
        sweep, analyze = (
            partial(run, prices, rule, grid, workers=1) for run in (qo.sweep, qo.analyze)
        )
        ours = best_time(lambda sweep=sweep: sweep().table, repeats=15)
        for name, seconds in times.items():
            show(f"{rule} sweep", ours, name, seconds)
        faster = min(times, key=times.get)
        show(f"{rule} analyze", best_time(analyze), faster, times[faster])
        everything = best_time(lambda analyze=analyze: analyze().to_dict())
        show(f"{rule} analyze, with all the evidence", everything, faster, times[faster])


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
