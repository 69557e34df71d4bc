"""A table to the assets in it: one, a column or several for each, or rows for each."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from qoverfit._arrays import Ints
from qoverfit.errors import InputError, unknown
from qoverfit.market.limits import check_rows
from qoverfit.market.reading import Reading
from qoverfit.market.roles import (
    ADJUSTED,
    ROLES,
    Roles,
    are_tickers,
    may_be_price,
    named_roles,
    role_level,
    roles_by_value,
)
from qoverfit.market.tables.clocks import is_rising
from qoverfit.market.tables.dated import clock_column, time_column
from qoverfit.market.tables.numbers import is_number, parse_numbers
from qoverfit.market.tables.table import Table, listed, mostly, quoted, refusal, words
from qoverfit.market.tables.times import parse_times

_SYMBOL = re.compile(r"\b(?:symbol|ticker|pair|instrument)\b")
_IDENTIFIER = re.compile(r"\b(?:id|code|permno|secid|asset|stock|security)\b|代码")
_HOW_TO_CHOOSE = 'columns={{"{0}": NAME}} (--column {0}=NAME)'


@dataclass(frozen=True, eq=False)
class Asset:
    """One asset's rows, in the source's order, with a time for each.

    Attributes
    ----------
    symbol : "" if the source does not name it.
    extras : further columns of numbers, which a rule may read.
    unpriced : how many rows were left out for having no price.
    """

    symbol: str
    table: Table
    times: pd.DatetimeIndex
    roles: Roles
    extras: list[str]
    unpriced: int = 0


def find_assets(table: Table, reading: Reading) -> list[Asset]:
    """Every asset in a table, in order of appearance."""
    frame = table.frame
    if frame.empty:
        raise InputError("There are no rows of data.")
    check_rows(len(frame))
    chosen = _chosen(table, reading.columns or {})
    keys = _keys(table, chosen)
    others = [name for name in frame.columns if name not in keys.values()]
    others = [name for name in others if _is_filled(frame[name])]
    numeric = [name for name in others if _holds_numbers(frame[name])]
    numeric = [name for name in numeric if not name.startswith("Unnamed: ")] or numeric
    groups = _by_name(table, others, numeric, chosen, reading.symbol)

    priced = np.zeros(len(frame), bool)
    for name in [roles.get("close") or roles[ADJUSTED] for roles in groups.values()] or numeric:
        priced |= pd.notna(frame[name].array)
    if not priced.any():
        raise _no_close(table)
    if not priced.all():
        frame = frame[priced]
    times = parse_times(
        frame[keys["time"]],
        clocks=frame[keys["clock"]] if "clock" in keys else None,
        date_format=reading.date_format,
        decimal=table.decimal,
    )
    whole = Asset("", replace(table, frame=frame), times, keys, [], len(priced) - len(frame))
    parts = _by_rows(whole, others, chosen.get("symbol"))
    if not groups:
        largest = max(parts, key=lambda part: len(part.times))
        groups = {"": _by_value(largest, numeric) | chosen}
    alone = table.headed and len(groups) == 1 and not table.levels
    return [
        replace(
            part,
            symbol=" ".join(filter(None, (part.symbol, symbol))),
            roles={role: name for role, name in (part.roles | roles).items() if name},
            extras=_extras(frame, numeric, roles) if alone else [],
        )
        for part in parts
        for symbol, roles in groups.items()
    ]


def _chosen(table: Table, columns: Mapping[str, str | int | None]) -> Roles:
    """The user's choice of columns, by name or by number from 1; "" rules a role out."""
    names = list(table.frame.columns)
    known = {str(number): name for number, name in enumerate(names, 1)}
    known |= {words(name): name for name in reversed(names)} | {name: name for name in names}
    # Under a header of several rows, "Close" stands for each symbol's close.
    labels = {words(part): part for label in (table.levels or {}).values() for part in label}
    chosen = {}
    for role, given in columns.items():
        if role not in ROLES:
            raise unknown("column role", role, ROLES)
        if given in (None, "") and role not in ("time", "close"):
            chosen[role] = ""
        elif name := known.get(str(given)) or known.get(words(str(given))):
            chosen[role] = name
        elif role not in ("time", "clock", "symbol") and words(str(given)) in labels:
            chosen[role] = labels[words(str(given))]
        else:
            raise InputError(f"There is no column {quoted(given)}. There are {listed(names)}.")
    return chosen


def _keys(table: Table, chosen: Roles) -> Roles:
    # A column that is only named as a time needs a date format, and its refusal will say so.
    named = (name for name in table.frame.columns if re.search("date|time", words(name)))
    time = chosen.get("time") or time_column(table) or next(named, None)
    if time is None:
        raise InputError(
            f"No column holds dates or times among {listed(table.frame.columns)}. Add one, or "
            f"name it with {_HOW_TO_CHOOSE.format('time')} and give the date format."
        )
    clock = chosen["clock"] if "clock" in chosen else clock_column(table, time)
    return {"time": time, "clock": clock} if clock else {"time": time}


def _holds_numbers(cells: pd.Series) -> bool:
    return cells.dtype.kind in "fiu" or mostly(cells, is_number)


def _is_filled(cells: pd.Series) -> bool:
    """Whether any cell has a value; the first few nearly always tell."""
    return any(pd.notna(part).any() for part in (cells.array[:100], cells.array))


def _extras(frame: pd.DataFrame, numeric: list[str], roles: Roles) -> list[str]:
    taken = (*roles.values(), *ROLES)
    usable = [
        name for name in frame if frame[name].dtype.kind in ("fiu" if name in numeric else "b")
    ]
    return [name for name in usable if name not in taken]


def _by_name(
    table: Table, others: list[str], numeric: list[str], chosen: Roles, wanted: str | None
) -> dict[str, Roles]:
    """The columns of each asset, as far as the header tells them."""
    levels = {name: table.levels[name] for name in others} if table.levels else {}
    if (level := role_level(levels)) is not None:
        if groups := _by_level(levels, level, chosen):
            return groups
        raise _no_close(table)
    chosen = {role: name for role, name in chosen.items() if not name or name in table.frame}
    if table.headed and "close" not in chosen and are_tickers(numeric):
        return {name: {"close": name} for name in numeric}
    if groups := named_roles({name: name for name in others}, chosen):
        return groups
    closes = [name for name in numeric if may_be_price(name)]
    if not closes or {"open", "high"} <= {words(name) for name in closes}:
        raise _no_close(table)
    if wanted in closes:
        return {wanted: {"close": wanted}}
    return {"": {"close": closes[0]} | chosen} if len(closes) == 1 else {}


def _by_level(levels: dict[str, tuple[str, ...]], level: int, chosen: Roles) -> dict[str, Roles]:
    """Each symbol's columns, when one row of the header gives roles and the others the symbol."""
    labels: dict[str, dict[str, str]] = {}
    for name, label in levels.items():
        symbol = " ".join(filter(None, label[:level] + label[level + 1 :]))
        labels.setdefault(symbol, {})[name] = label[level]
    groups = {}
    for symbol, own in labels.items():
        names = {"": ""} | {spelt: name for name in own for spelt in (name, own[name])}
        settled = {role: names[name] for role, name in chosen.items() if name in names}
        if ("close" in settled or "close" not in chosen) and (found := named_roles(own, settled)):
            groups[symbol] = next(iter(found.values()))
    return groups


def _by_value(asset: Asset, numeric: list[str]) -> Roles:
    table = asset.table
    rows = table.frame.iloc[-300:].iloc[asset.times[-300:].argsort()]
    roles = roles_by_value({name: parse_numbers(rows[name], table.decimal) for name in numeric})
    if not roles:
        raise InputError(f"{_no_close(table)} If each is an asset, head it with its ticker: SPY.")
    return roles


def _by_rows(whole: Asset, others: list[str], chosen: str | None) -> list[Asset]:
    """The parts of a long table."""
    frame = whole.table.frame
    column = _symbol_column(whole, others) if chosen is None else chosen
    if not column:
        return [whole]
    codes, names = _symbols(frame[column])
    roles = whole.roles | {"symbol": column}
    if len(names) <= 1:
        return [replace(whole, symbol="".join(names), roles=roles)]
    if codes.min() < 0:
        raise refusal(frame[column], int(codes.argmin()), "names no symbol. Fill it in.")
    parts = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    return [
        Asset(name, replace(whole.table, frame=frame.iloc[rows]), whole.times[rows], roles, [])
        for name, rows in zip(names, parts, strict=True)
    ]


def _symbol_column(whole: Asset, others: list[str]) -> str | None:
    """One named so; or, where times repeat, one that tells the rows of a time apart."""
    frame, times = whole.table.frame, whole.times
    if named := [name for name in others if _SYMBOL.search(words(name))]:
        return min(named, key=len)
    repeats = 0 if is_rising(times) or is_rising(times[::-1]) else times.duplicated().sum()
    if repeats < max(2, len(times) / 20):
        return None
    for name in others:
        if _IDENTIFIER.search(words(name)) or not _holds_numbers(frame[name]):
            codes, names = _symbols(frame[name])
            left = pd.DataFrame({"code": codes, "time": times}).duplicated().sum()
            if left < repeats / 2 and 2 * len(names) <= len(times):
                return name
    return None


def _symbols(cells: pd.Series) -> tuple[Ints, list[str]]:
    """Each row's number among the distinct symbols, or −1; case and padding do not count."""
    codes, distinct = pd.factorize(cells.astype(str).where(cells.notna()))
    spellings: dict[str, str] = {}
    names = [spellings.setdefault(text.strip().upper(), text.strip()) for text in distinct]
    merged, symbols = pd.factorize(pd.Series(names, dtype=object))
    return np.append(merged, -1)[codes], list(symbols)


def _no_close(table: Table) -> InputError:
    return InputError(
        f"No column is clearly the closing price among {listed(table.frame.columns)}. "
        f"Name it with {_HOW_TO_CHOOSE.format('close')}."
    )
