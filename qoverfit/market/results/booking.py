"""Trades to returns per bar: marked to market if there are prices, else booked at their exits."""

from __future__ import annotations

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats, Ints
from qoverfit.market.results.alignment import like
from qoverfit.market.results.records import Results, Trades, check_size
from qoverfit.market.results.units import assumed_capital

#: The least correlation between the trades' results and the market's moves over them that shows
#: the trades to be in that market.
_SAME_MARKET = 0.5
_FEWEST_DAYS = 30
#: Log growth that leaves exactly nothing.
_RUIN = -50.0


def book(trades: Trades, capital: float | None, prices: pd.DataFrame | None) -> Results:
    """`prices` has the market's `open` and `close`."""
    frame = trades.frame.sort_values("exit", kind="stable")
    labels = pd.Index(trades.frame["trial"].unique(), name="trial")
    trial = labels.get_indexer(frame["trial"])
    gains, notes = _gains(frame, trial, capital)
    with np.errstate(divide="ignore"):
        growth = np.maximum(np.log1p(np.maximum(gains, -1.0)), _RUIN)

    marked = None if prices is None else _marked(frame, trial, growth, prices)
    if marked:
        index, bars, matrix = marked
        notes.append("Marked the trades to market on every bar, from first entry to last exit.")
    else:
        index = _calendar(frame)
        check_size(len(index), len(labels))
        bars, matrix = _bars(index, frame["exit"]), np.zeros((len(labels), len(index)))
        np.add.at(matrix, (trial, bars), growth)
        notes.append("Booked each trade when it closed, so falls inside a trade are not seen.")
    ended = pd.DataFrame({"trial": trial, "bar": bars, **frame.filter(["profit"]).to_dict("list")})
    returns = pd.DataFrame(np.expm1(matrix).T, index, labels, copy=False)
    return Results(returns, (*trades.notes, *notes), ended)


def _gains(frame: pd.DataFrame, trial: Ints, capital: float | None) -> tuple[Floats, list[str]]:
    """What each trade added to its account, as a fraction."""
    read = f"Read {len(frame):,} trades"
    if "gain" in frame and (capital is None or "profit" not in frame):
        slots = _most_open(frame, trial)
        share = "all" if slots.max() == 1 else f"an equal share (up to {slots.max()} at once) of"
        return frame["gain"].to_numpy() / slots[trial], [f"{read}, each given {share} the equity."]
    profit = frame["profit"].to_numpy()
    totals = frame["profit"].groupby(trial).cumsum().to_numpy()
    notes = [f"{read}, with their profits in money."]
    if capital is None:
        capital, note = assumed_capital(totals)
        notes.append(note)
    before = capital + totals - profit
    solvent = pd.Series(before).groupby(trial).cummin().to_numpy() > 0
    return np.divide(profit, before, out=np.zeros(len(profit)), where=solvent), notes


def _most_open(frame: pd.DataFrame, trial: Ints) -> Ints:
    """For each trial, the most trades that were open at once."""
    lasting = (frame["entry"] < frame["exit"]).to_numpy()
    times = pd.concat([frame["exit"][lasting], frame["entry"][lasting]])
    order = times.argsort(kind="stable").to_numpy()  # an exit comes before an entry at its time
    owners, steps = np.tile(trial[lasting], 2)[order], np.repeat([-1, 1], lasting.sum())[order]
    most = np.ones(trial.max() + 1, np.int64)
    np.maximum.at(most, owners, pd.Series(steps).groupby(owners).cumsum().to_numpy())
    return most


def _calendar(frame: pd.DataFrame) -> pd.DatetimeIndex:
    """Days, without weekends if no trade closed on one; hours, if the days would be few."""
    exits = pd.DatetimeIndex(frame["exit"])
    first = exits.append(pd.DatetimeIndex(frame["entry"].dropna())).min()
    if (exits[-1] - first).days < _FEWEST_DAYS:
        return pd.date_range(first.replace(minute=0, second=0), exits[-1], freq="h")
    days = pd.date_range(first.normalize(), exits[-1])
    return days if (exits.day_of_week > 4).any() else days[days.day_of_week < 5]


def _bars(index: pd.DatetimeIndex, times: pd.Series) -> Ints:
    return index.searchsorted(like(pd.DatetimeIndex(times), index), side="right") - 1


def _marked(
    frame: pd.DataFrame, trial: Ints, growth: Floats, prices: pd.DataFrame
) -> tuple[pd.DatetimeIndex, Ints, Floats] | None:
    """The bars, each trade's last one, and log growth per trial and bar; None if they do not fit.

    An open trade follows the market. What is left of its result, which is costs and the difference
    of its fills, is booked on its last bar, so that its total is exactly as listed.
    """
    if frame["entry"].isna().any() or len(frame) < 3:
        return None
    index = prices.index
    first, last = _bars(index, frame["entry"]), _bars(index, frame["exit"])
    latest = like(pd.DatetimeIndex(frame["exit"]), index).max()
    if first.min() < 0 or latest > index[-1] + 2 * (index[-1] - index[-2]):
        return None
    span = slice(first.min(), last.max() + 1)
    index, first, last = index[span], first - span.start, last - span.start
    check_size(len(index), trial.max() + 1)
    opens, closes = (np.log(prices[column].to_numpy()[span]) for column in ("open", "close"))
    side = frame["side"].to_numpy()

    def fit(fills: Floats) -> float:
        moves = side * (fills[last] - fills[first])
        return float(moves @ growth / np.sqrt((moves @ moves) * (growth @ growth) or 1.0))

    fills = max(opens, closes, key=fit)
    if fit(fills) < _SAME_MARKET:
        return None
    moves = side * (fills[last] - fills[first])
    size = float(moves @ growth / (moves @ moves))
    # The position after each bar's fill earns the move to its close and on to the next fill.
    held = np.zeros((trial.max() + 1, len(index)))
    np.add.at(held, (trial, first), side)
    np.add.at(held, (trial, last), -side)
    held = size * held.cumsum(axis=1)
    matrix = held * (closes - fills)
    matrix[:, 1:] += held[:, :-1] * (fills[1:] - closes[:-1])
    np.add.at(matrix, (trial, last), growth - size * moves)
    return index, last, matrix
