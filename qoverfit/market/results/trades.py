"""A list of trades, with a row per trade or with one for its entry and one for its exit."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats
from qoverfit.errors import InputError
from qoverfit.market.results import columns
from qoverfit.market.results.records import Reading, Trades
from qoverfit.market.tables.dated import time_column
from qoverfit.market.tables.numbers import parse_numbers
from qoverfit.market.tables.table import (
    Table,
    counted,
    is_blank,
    listed,
    mostly,
    quoted,
    refusal,
    sample,
    words,
)

_WHEN = r"(?:date time|datetime|timestamp|time|date|dt|at)"
_OPEN, _CLOSE = r"(?:entry|entered|open|opened|opening)", r"(?:exit|exited|close|closed|closing)"
_SIDE = r"side|direction|type|long short|market pos\w*"
_SIZE = r"(?:position )?(?:size|qty|quantity|shares|lots|contracts)(?: qty)?"
_NUMBER = r"(?:trade|ticket|deal)(?: id| no| num| number)?"
#: A change of position lies from -2 to 2. A column "trade" with more values numbers the trades.
_FLAG_VALUES = 5
_LEG = re.compile(r"^\s*(entry|exit)\b", re.I)


def read_trades(table: Table, reading: Reading) -> Trades | None:
    """The trades in a table, or None if it is no list of trades."""
    entry, exit_ = (
        columns.chosen(table, reading, role) or columns.named(table, _field(event, _WHEN))
        for role, event in (("entry_time", _OPEN), ("exit_time", _CLOSE))
    )
    marked = columns.named(table, _NUMBER) or columns.named(table, "side|direction")
    if legs := _legs_column(table):
        table, entry, exit_ = _paired(table, legs, reading), "entry time", "exit time"
    elif not (entry and exit_) and "exit_time" not in reading.columns:
        exit_ = exit_ or time_column(table)
        earned = any(map(columns.is_value, table.frame.columns))
        if not (marked and earned and exit_) or _is_per_bar(table, marked):
            return None
        entry = None
    assert exit_ is not None
    frame, notes = table.frame, list(table.notes)
    sides = _sides(table)
    trades = pd.DataFrame({"side": sides, **_earnings(table, sides, reading)}, index=frame.index)
    trial = columns.chosen(table, reading, "trial") or columns.named(table, columns.TRIAL)
    trades["trial"] = frame[trial].astype(str) if trial else None
    _check_once(table, trades.drop(columns="side"))
    traded = trades.drop(columns="trial").notna().all(axis=1)
    if not traded.any():
        raise InputError("The list holds no trade with a result.")
    if not traded.all():
        notes.append(
            f"Left out {counted(int((~traded).sum()), 'row')} without a side or a result, from "
            f"row {frame.index[traded.argmin()]}."
        )
    frame, trades = frame[traded], trades[traded]

    closed = ~frame[exit_].map(lambda cell: is_blank(cell) or str(cell).lower() == "open")
    closed = closed.to_numpy(bool)
    # Both columns are read as one, so that either can settle the order of day and month.
    stamps = pd.concat([frame[exit_][closed], *([frame[entry]] if entry else [])]).rename(exit_)
    if not closed.any():
        raise InputError(f"No trade has a time in the column {quoted(exit_)}.")
    times = columns.to_times(stamps, table, reading)
    trades["exit"] = times[np.where(closed, closed.cumsum() - 1, times.argmax())]
    trades["entry"] = times[closed.sum() :] if entry else trades["exit"].shift(len(trades))
    if (backwards := (trades["entry"] > trades["exit"]).to_numpy()).any():
        raise refusal(frame[exit_], int(backwards.argmax()), "is before the trade's entry.")
    if not closed.all():
        notes.append(f"Took {counted(int((~closed).sum()), 'open trade')} as closed at the end.")
    return Trades(trades, tuple(notes))


def _field(event: str, what: str) -> str:
    return rf"(?:avg )?(?:{event} ?{what}|{what} {event})(?: utc)?"


def _is_per_bar(table: Table, marked: str) -> bool:
    """Whether a side, or a flag of trading, stands beside each bar's return and is at times 0."""
    cells, flat = table.frame[marked], {"0", "0.0", "flat", "none", "cash", "false"}
    if re.fullmatch(_NUMBER, words(marked)) and cells.nunique() > min(_FLAG_VALUES, len(cells) / 2):
        return False
    return any(str(cell).lower() in flat for cell in sample(cells))


def _legs_column(table: Table) -> str | None:
    """The column that says of each row whether it is an entry or an exit."""
    for name, dtype in table.frame.dtypes.items():
        if dtype.kind == "O" and mostly(cells := table.frame[name], lambda c: _LEG.match(str(c))):
            leg = cells.astype(str).str.extract(_LEG, expand=False).str.lower()
            if leg.nunique() < 2:
                continue
            if leg.hasnans:
                raise refusal(cells, int(leg.isna().argmax()), "is neither an entry nor an exit.")
            return str(name)
    return None


def _check_once(table: Table, earnings: pd.DataFrame) -> None:
    """Refuse a list that gives each result twice without saying which row is the exit."""
    if number := columns.named(table, _NUMBER):
        again = earnings.assign(number=table.frame[number]).duplicated().to_numpy()
        if again.mean() > 0.45:
            problem = "repeats a trade and its result. Keep only the rows of exits."
            raise refusal(table.frame[number], int(again.argmax()), problem)


def _paired(table: Table, legs: str, reading: Reading) -> Table:
    """The rows of exits, each with the time of its entry."""
    frame, time = table.frame, columns.chosen(table, reading, "time") or time_column(table)
    if time is None:
        raise InputError("The trades have no column of times. Name it with --column time=NAME.")
    leaves = frame[legs].str.strip().str.lower().str.startswith("exit").to_numpy(bool)
    trial = columns.chosen(table, reading, "trial") or columns.named(table, columns.TRIAL)
    number = columns.named(table, _NUMBER)
    keys = frame[[trial] if trial else []].assign(
        number=frame[number] if number else frame.groupby(leaves).cumcount()
    )
    trade = keys.groupby(list(keys), dropna=False).ngroup()
    entered = frame[time][~leaves].groupby(trade[~leaves]).first()
    times = {"entry time": entered.reindex(trade[leaves]).to_numpy(), "exit time": frame[time]}
    return replace(table, frame=frame[leaves].assign(**times, side=frame[legs]))


def _sides(table: Table) -> Floats:
    """1 or -1; NaN for a row that is neither, such as a deposit."""
    frame = table.frame
    for name in frame.columns:
        if re.fullmatch(_SIDE, words(name)) and not columns.is_numeric(frame[name]):
            text = frame[name].astype(str).str.strip().str.lower()
            short = text.str.contains(r"short|^sell|^s$", na=False)
            long = text.str.contains(r"long|^buy|^[bl]$", na=False)
            if (short | long).mean() > 0.5:
                return np.select([short, long], [-1.0, 1.0], np.nan)
    if flag := columns.named(table, "is short"):
        return np.where(frame[flag].astype(str).str.lower().isin(["true", "1"]), -1.0, 1.0)
    signed = columns.named(table, "side|direction") or columns.named(table, _SIZE)
    if signed and columns.is_numeric(frame[signed]):
        return np.where(parse_numbers(frame[signed], table.decimal) < 0, -1.0, 1.0)
    return np.ones(len(frame))


def _earnings(table: Table, sides: Floats, reading: Reading) -> dict[str, Floats]:
    """Each trade's `profit` in money and `gain` as a fraction, as far as they are given."""
    frame = table.frame

    def numbers(name: str) -> Floats:
        return parse_numbers(frame[name], table.decimal)

    value = columns.chosen(table, reading, "value")
    names = [value] if value else [name for name in frame.columns if columns.is_value(name)]
    kinds = {name: (value and reading.kind) or columns.suggested_kind(name) for name in names}
    money = next((name for name in names if kinds[name] == "profit"), None)
    share = next((name for name in names if kinds[name] in ("returns", "percent")), None)
    if money and columns.has_percent_signs(frame[money]):
        money, share = None, share or money
    prices = [columns.named(table, _field(event, "(?:price|rate)")) for event in (_OPEN, _CLOSE)]
    move = None
    if prices[0] and prices[1]:
        with np.errstate(divide="ignore", invalid="ignore"):
            move = sides * (numbers(prices[1]) / numbers(prices[0]) - 1)
    found = {"profit": numbers(money)} if money else {}
    if share:
        found["gain"] = numbers(share) / _unit(frame[share], numbers(share), move, reading.kind)
    elif not money and move is not None and not value:
        found["gain"] = move
    if not found:
        raise InputError(
            f"None of the columns {listed(frame.columns)} is named as a trade's profit or return. "
            "Say which with --column value=NAME, and what it holds with --kind."
        )
    for values in found.values():
        if np.isinf(values).any():
            cells = frame[share or money or prices[0]]
            raise refusal(cells, int(np.isinf(values).argmax()), "gives no finite result.")
    return found


def _unit(cells: pd.Series, values: Floats, move: Floats | None, kind: str | None) -> float:
    """100 if the trades' returns are in percent, or 1."""
    if columns.has_percent_signs(cells):
        return 1.0
    if kind in ("returns", "percent"):
        return 100.0 if kind == "percent" else 1.0
    sizes = pd.Series(np.abs(values))
    if move is not None and 0.3 < sizes.mean() / (pd.Series(np.abs(move)).mean() or np.nan) < 3:
        return 1.0
    if columns.suggested_kind(str(cells.name)) == "percent" or (values < -1).sum() > 1:
        return 100.0
    if not sizes.median() > 0.15:
        return 1.0
    typical = int(sizes.sub(sizes.median()).abs().argmin())
    problem = "may be a fraction or a percentage. Give --kind returns or --kind percent."
    raise refusal(cells, typical, problem)
