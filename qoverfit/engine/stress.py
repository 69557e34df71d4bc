"""How one trial fares when things go a little worse than in its backtest."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from qoverfit.engine.grid import magnitude
from qoverfit.engine.replay import Replay, replay
from qoverfit.engine.search import Sweep
from qoverfit.performance import Metrics, metrics

_COST_MULTIPLES = (0, 1, 2, 5)
_REMOVED = (1, 3, 5)
#: Neighbours that keep this share of the Sharpe ratio, at their median, make a plateau.
_PLATEAU = 0.7


@dataclass(frozen=True)
class Stress:
    """The trial under stress. Sharpe ratios are annual and net.

    Attributes
    ----------
    costs : `multiple`, `cost_bps`, `sharpe` and `total_return` at 0, 1, 2 and 5 times the cost.
    break_even_bps : the cost per fill at which it earns no more than cash; NaN if it loses at none.
    delayed_sharpe, delayed_total_return : with every signal acted on one bar late.
    without_best : `removed`, `sharpe` and `total_return`, without that many of its best trades.
    neighbours : `parameter`, `value` and `sharpe` of the trials one step away in the grid.
    kept : their median Sharpe ratio as a share of its own; NaN without neighbours or a profit.
    plateau : whether that share is 70% or more, or None where it is undefined.
    """

    costs: pd.DataFrame
    break_even_bps: float
    delayed_sharpe: float
    delayed_total_return: float
    without_best: pd.DataFrame
    neighbours: pd.DataFrame
    kept: float
    plateau: bool | None


def stress(search: Sweep, trial: int) -> Stress:
    runs, account = search.replays(trial), search.simulation.account
    costs = [
        (
            multiple,
            multiple * account.fill_cost * 1e4,
            *_at_cost(search, runs, multiple * account.fill_cost),
        )
        for multiple in _COST_MULTIPLES
    ]
    delayed = _measure(search, (replay(run.leg, run.leg.fills(trial, delay=1)) for run in runs))
    neighbours = _neighbours(search, trial)
    own, around = search.table["sharpe"].iloc[trial], neighbours["sharpe"].fillna(0)
    kept = float(around.median() / own) if own > 0 and len(around) else math.nan
    return Stress(
        costs=pd.DataFrame(costs, columns=["multiple", "cost_bps", "sharpe", "total_return"]),
        break_even_bps=_break_even(search, runs) * 1e4,
        delayed_sharpe=delayed.sharpe,
        delayed_total_return=delayed.total_return,
        without_best=_without_best(search, runs),
        neighbours=neighbours,
        kept=kept,
        plateau=None if math.isnan(kept) else kept >= _PLATEAU,
    )


def _measure(search: Sweep, runs: Iterable[Replay]) -> Metrics:
    basket, account = search.simulation.basket, search.simulation.account
    returns = basket.mix(run.returns for run in runs)
    return metrics(returns, bars_per_year=basket.bars_per_year, cash_rate=account.cash_rate)


def _at_cost(search: Sweep, runs: list[Replay], cost: float) -> tuple[float, float]:
    measured = _measure(search, (replay(run.leg, run.fills, cost) for run in runs))
    return measured.sharpe, measured.total_return


def _break_even(search: Sweep, runs: list[Replay]) -> float:
    """By the secant method: log growth is very nearly linear in the cost."""
    basket, account = search.simulation.basket, search.simulation.account
    cash = math.log1p(account.interest(basket.bars_per_year))

    def surplus(cost: float) -> float:
        returns = basket.mix(replay(run.leg, run.fills, cost).returns for run in runs)
        return float(np.log1p(np.maximum(returns, -1 + 1e-9)).mean() - cash)

    low, high = 0.0, 1e-4
    at_low, at_high = surplus(low), surplus(high)
    if at_low <= 0 or at_high >= at_low:
        return math.nan
    for _ in range(8):
        if abs(high - low) < 1e-7 or at_high == at_low:
            break
        aim = high - at_high * (high - low) / (at_high - at_low)
        low, at_low, high = high, at_high, min(max(aim, 0.0), 0.999)
        at_high = surplus(high)
    return high


def _without_best(search: Sweep, runs: list[Replay]) -> pd.DataFrame:
    gains = []
    for run, start in zip(runs, search.simulation.starts, strict=True):
        scored = run.trades["exit_time"] >= run.leg.history.index[start]
        gains.append(run.trades["return"].where(scored, -np.inf).to_numpy())
    pooled = np.concatenate(gains)
    places = np.argsort(np.argsort(-pooled, kind="stable"))
    ranks = np.split(places, np.cumsum([len(each) for each in gains])[:-1])
    rows = []
    for removed in (count for count in _REMOVED if count < np.isfinite(pooled).sum()):
        kept = (_keeping(run, rank >= removed) for run, rank in zip(runs, ranks, strict=True))
        measured = _measure(search, kept)
        rows.append((removed, measured.sharpe, measured.total_return))
    return pd.DataFrame(rows, columns=["removed", "sharpe", "total_return"])


def _keeping(run: Replay, trades: np.ndarray) -> Replay:
    closes = run.fills.size == 0
    kept = trades[closes.cumsum() - closes]
    return replay(run.leg, run.fills.take(kept))


def _neighbours(search: Sweep, trial: int) -> pd.DataFrame:
    """For each numeric parameter, the nearest trials either side that differ in it alone."""
    grid, clock = search.simulation.grid, search.simulation.markets[0].clock
    same = {name: codes == codes[trial] for name, codes in grid.codes.items()}
    alike = sum(same.values(), np.zeros(len(grid))) >= len(same) - 1
    rows = []
    for name, values in grid.values.items():
        sizes = (magnitude(value, clock) for value in values)
        size = np.array([each if type(each) in (int, float) else np.nan for each in sizes])
        line = np.flatnonzero(alike & ~same[name])
        steps = size[grid.codes[name][line]] - size[grid.codes[name][trial]]
        for side in (steps < 0, steps > 0):
            if side.any():
                nearest = line[side][np.abs(steps[side]).argmin()]
                value = values[grid.codes[name][nearest]]
                rows.append((name, value, search.table["sharpe"].iloc[nearest]))
    table = pd.DataFrame(rows, columns=["parameter", "value", "sharpe"], dtype=object)
    return table.astype({"sharpe": float})
