"""A basket's winner on each of its symbols, and whether the choice carries to an unseen one."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from qoverfit.blocks.summary import best_trial
from qoverfit.engine.replay import replay
from qoverfit.engine.search import Sweep
from qoverfit.engine.simulation import Simulation
from qoverfit.engine.single import Backtest
from qoverfit.errors import InputError
from qoverfit.study.judging import Judging

#: A larger basket is left out a group at a time, so that the cost stays linear in its size.
_MOST_SEARCHES = 10


def by_symbol(search: Sweep, trial: int) -> pd.DataFrame:
    """The trial's figures on each symbol alone, beside buying and holding that symbol."""
    rows = []
    for member in _members(search):
        run = _alone(search, member, trial)
        rows.append(
            {
                "start": run.returns.index[0],
                **{name: getattr(run.metrics, name) for name in _FIGURES},
                "buy_and_hold_sharpe": run.buy_and_hold.sharpe,
            }
        )
    return pd.DataFrame(rows, _symbols(search))


def leave_one_out(search: Sweep, judging: Judging) -> pd.DataFrame:
    """For each symbol, the `trial` chosen on the others, its Sharpe there, and on this one."""
    members = _members(search)
    rows: list[tuple[int | None, float, float]] = []
    for group in np.array_split(members, min(len(members), _MOST_SEARCHES)):
        others = Sweep(_part(search.simulation, np.setdiff1d(members, group).tolist()))
        pick = best_trial(
            others.table, others.census.distinct, judging.objective, judging.min_trades
        )
        for member in group:
            if pick is None:
                rows.append((None, np.nan, np.nan))
            else:
                unseen = _alone(search, member, pick).metrics.sharpe
                rows.append((pick, others.table["sharpe"].iloc[pick], unseen))
    table = pd.DataFrame(rows, _symbols(search), ["trial", "others_sharpe", "left_out_sharpe"])
    return table.astype({"trial": "Int64"})


_FIGURES = ("sharpe", "total_return", "max_drawdown", "trades")


def _members(search: Sweep) -> np.ndarray:
    if len(search.simulation.markets) < 2:
        raise InputError("There is only one symbol.")
    return np.arange(len(search.simulation.markets))


def _symbols(search: Sweep) -> pd.Index:
    return pd.Index([market.name for market in search.simulation.markets], name="symbol")


def _part(whole: Simulation, members: list[int]) -> Simulation:
    markets, starts = [whole.markets[at] for at in members], [whole.starts[at] for at in members]
    part = replace(whole, markets=markets, starts=starts, layout=None, timing=False)
    part.legs = [whole.legs[member] for member in members]  # their indicators are computed
    return part


def _alone(search: Sweep, member: int, trial: int) -> Backtest:
    part = _part(search.simulation, [member])
    return Backtest(part, trial, [replay(leg, leg.fills(trial)) for leg in part.legs])
