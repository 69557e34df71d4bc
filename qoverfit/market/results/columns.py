"""What the columns of a table of results mean, as far as their names and cells tell."""

from __future__ import annotations

import re
from functools import lru_cache

import pandas as pd

from qoverfit.errors import unknown
from qoverfit.market.results.records import Reading
from qoverfit.market.tables.clocks import in_zone
from qoverfit.market.tables.dated import clock_column
from qoverfit.market.tables.numbers import is_number
from qoverfit.market.tables.table import Table, is_blank, sample, words
from qoverfit.market.tables.times import parse_times

_EQUITY = r"equity|balance|nav|capital|wealth|net worth|(?:portfolio|account|total) value"
_PROFIT = r"pnl|pn l|p l|pl|profit(?: loss)?"
_RETURN = r"returns?|rets?|gain|(?:profit|pnl|pn l|p l) (?:ratio|pct|percent|%)"
_QUALIFIER = (
    r"net|daily|monthly|weekly|hourly|strategy|portfolio|account|total|simple|log|cum\w*|curve"
    r"|realized|realised|closed|trade|abs|pct|percent|%|usdt?|eur|gbp|inr|jpy|chf|cad|aud"
)
_VALUE = re.compile(
    rf"(?:(?:{_QUALIFIER}) )*(?:{_EQUITY}|{_PROFIT}|{_RETURN}|value)(?: (?:{_QUALIFIER}))*"
)
_STRATEGY = re.compile(
    rf"(?:(?:{_QUALIFIER}|{_RETURN}) )*strat(?:egy)?"
    rf"(?: (?:{_QUALIFIER}|{_EQUITY}|{_PROFIT}|{_RETURN}|value))*"
)
_BENCHMARK = re.compile(
    r"(?:benchmark|bench|market|buy (?:and |n )?hold|b h|bnh)"
    rf"(?: (?:{_QUALIFIER}|{_EQUITY}|{_RETURN}|value|period))*"
)
TRIAL = re.compile(
    r"(?:trial|run|strategy|variant|config\w*|param\w*|model|pass|column|backtest|variable)"
    r"(?: (?:id|name|number|no|num))?"
)


def chosen(table: Table, reading: Reading, role: str) -> str | None:
    """The column that the user gave a role."""
    name = reading.columns.get(role)
    if name is not None and str(name) not in table.frame.columns:
        raise unknown("column", name, table.frame.columns[:50])
    return None if name is None else str(name)


def named(table: Table, pattern: str | re.Pattern[str]) -> str | None:
    """The first column whose whole name, as plain words, fits."""
    fits, names = re.compile(pattern).fullmatch, tuple(table.frame.columns.tolist())
    return next((name for name, spelt in _spell(names) if fits(spelt)), None)


@lru_cache(maxsize=2)
def _spell(names: tuple[str, ...]) -> list[tuple[str, str]]:
    return [(name, words(name)) for name in names]


def is_value(name: str) -> bool:
    """Whether a name says what was earned, and nothing about which trial earned it."""
    return _VALUE.fullmatch(words(name)) is not None


def is_strategy(name: str) -> bool:
    """Whether a name says that this is what the one strategy earned."""
    return _STRATEGY.fullmatch(words(name)) is not None


def is_benchmark(name: str) -> bool:
    return _BENCHMARK.fullmatch(words(name)) is not None


def is_numeric(cells: pd.Series) -> bool:
    if cells.dtype.kind in "fiu":
        return True
    filled = [cell for cell in sample(cells) if not is_blank(cell)]
    return cells.dtype.kind == "O" and 2 * sum(map(is_number, filled[:20])) >= len(filled[:20])


def has_percent_signs(cells: pd.Series) -> bool:
    return cells.dtype.kind == "O" and any(
        str(cell).strip().endswith("%") for cell in sample(cells)
    )


def suggested_kind(name: str) -> str | None:
    """The kind of numbers that a column's name suggests."""
    spelt = words(name)

    def says(pattern: str) -> bool:
        return re.search(rf"\b(?:{pattern})\b", spelt) is not None

    cumulative = says(r"cum\w*|total|running")
    if says(_EQUITY):
        return "equity"
    if "%" in spelt or says("percent"):
        return "cumulative_percent" if cumulative else "percent"
    if says(_RETURN):
        return "cumulative_return" if cumulative else "log" if says("log") else "returns"
    if says(_PROFIT):
        return "cumulative_profit" if cumulative else "profit"
    return None


def read_times(table: Table, name: str, reading: Reading) -> pd.DatetimeIndex:
    """A column's times, in the order of the rows, with any separate time of day added."""
    clock = clock_column(table, name)
    clocks = None if clock is None else table.frame[clock]
    return to_times(table.frame[name], table, reading, clocks)


def to_times(
    cells: pd.Series, table: Table, reading: Reading, clocks: pd.Series | None = None
) -> pd.DatetimeIndex:
    times = parse_times(
        cells, clocks=clocks, date_format=reading.date_format, decimal=table.decimal
    )
    return zoned(times, reading)


def zoned(times: pd.DatetimeIndex, reading: Reading) -> pd.DatetimeIndex:
    if reading.timezone is None:
        return times
    codes, distinct = times.factorize(sort=True)  # a long table has each time once per trial
    return in_zone(distinct, reading.timezone)[codes]
