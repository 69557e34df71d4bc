"""Which of a table's columns of numbers hold what the trials earned."""

from __future__ import annotations

import re

import numpy as np

from qoverfit.errors import InputError
from qoverfit.market.results import columns
from qoverfit.market.results.records import Reading
from qoverfit.market.tables.numbers import parse_numbers
from qoverfit.market.tables.table import Table, listed, quoted, words

_ASIDE = re.compile(
    r"volume|positions?|pos|weights?|signal|cash|exposure|leverage|trades?|turnover|fees?|costs?"
    r"|size|qty|quantity|shares|amount|commission|(?:order|trade) id"
    r"|dd|(?:max )?drawdown(?: pct| %| duration)?"
)
_CLOSE = re.compile(r"(?:adj )?close|price")
_PRICE = re.compile(rf"open|high|low|{_CLOSE.pattern}")
_BARE_RETURN = re.compile(r"(?:(?:daily|log|simple|pct|cum\w*) )*(?:returns?|rets?)")
#: Long, flat and short. A column with no more values than that holds no results.
_POSITIONS = 3
#: Of several columns about one trial, the first of these is read.
_PREFERRED = ("equity", "returns", "percent", "log", "cumulative_return", "profit")
#: What writing a return to four decimals may change.
_ROUNDING = 1e-4
#: The share of rows on which two columns must be the same for one to be made from the other.
_SHARED_ROWS = 0.02


def value_columns(table: Table, reading: Reading, numeric: list[str]) -> list[str]:
    """Those of the `numeric` columns that are results, all in one form."""
    if value := columns.chosen(table, reading, "value"):
        return [value]
    priced = len(numeric) > 1 and columns.named(table, _CLOSE) is not None
    kept = [n for n in numeric if not (is_aside(n) or (priced and _is_market(table, n, numeric)))]
    if priced and columns.named(table, "side|action") and not any(map(columns.is_value, kept)):
        raise InputError(
            "This is a list of orders, with no result for each. Export the closed trades, or the "
            "equity on every bar."
        )
    if not kept:
        held = "prices, not results: `analyze` runs a rule on prices" if priced else "no numbers"
        raise InputError(
            f"The columns {listed(table.frame.columns)} hold {held}. "
            "An audit needs returns, equity or trades."
        )
    own = [n for n in kept if columns.is_strategy(n) and table.frame[n].nunique() > _POSITIONS]
    if own:  # beside "strategy", a column called "returns" is the market's
        kept = [name for name in kept if not _BARE_RETURN.fullmatch(words(name))]
    plainly_named = list(filter(columns.is_value, kept))
    _refuse_market_returns(table, plainly_named, kept)
    kept = plainly_named or own or kept
    kinds = {name: columns.suggested_kind(name) for name in kept}
    if len(set(kinds.values()) - {None}) < 2:
        return kept
    best = next((k for k in (reading.kind, *_PREFERRED) if k and k in kinds.values()), None)
    return [name for name in kept if kinds[name] == best] or kept


def has_role(name: str) -> bool:
    """Whether a name may be more than a trial's."""
    spelt = words(name)
    other = any(pattern.fullmatch(spelt) for pattern in (_ASIDE, _PRICE, columns.TRIAL))
    return other or columns.is_benchmark(name) or columns.suggested_kind(name) is not None


def is_aside(name: str) -> bool:
    return _ASIDE.fullmatch(words(name)) is not None


def _is_market(table: Table, name: str, numeric: list[str]) -> bool:
    """Whether a column is a price, or is called a return and is that of a price beside it."""
    if not columns.is_value(name):
        return _PRICE.fullmatch(words(name)) is not None
    values = parse_numbers(table.frame[name], table.decimal)
    for close in (other for other in numeric if _CLOSE.fullmatch(words(other))):
        prices = parse_numbers(table.frame[close], table.decimal)
        for order in (1, -1):
            with np.errstate(divide="ignore", invalid="ignore"):
                growth = prices[::order][1:] / prices[::order][:-1]
                forms = np.array([growth - 1, np.log(growth)])
                gaps = np.abs(forms - values[::order][1:])
            if (np.fmax.reduce(gaps, axis=1, initial=np.nan) <= _ROUNDING).any():
                return True
    return False


def _refuse_market_returns(table: Table, names: list[str], candidates: list[str]) -> None:
    """Refuse if a column that would be left out is a position times one of `names`."""
    for name in (name for name in names if _BARE_RETURN.fullmatch(words(name))):
        returns = parse_numbers(table.frame[name], table.decimal)
        for other in (n for n in candidates if n not in names and table.frame[n].dtype.kind == "f"):
            held = parse_numbers(table.frame[other])
            moved = np.abs(returns) > 0
            along, apart = held == returns, (held == 0) | (held == -returns)
            if min((moved & along).mean(), (moved & apart).mean()) > _SHARED_ROWS:
                raise InputError(
                    f"{quoted(name)} may be the market's returns, and {quoted(other)} a rule's. "
                    "Name the market with --benchmark NAME, or the result with --column value=NAME."
                )
