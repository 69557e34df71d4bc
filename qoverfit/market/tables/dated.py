"""Which of a table's columns say when each row was."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from qoverfit.market.tables.layout import names_time
from qoverfit.market.tables.numbers import is_number
from qoverfit.market.tables.table import Table, mostly, sample, words
from qoverfit.market.tables.times import has_clock, is_stamp, is_time_number

_ASIDE = re.compile(r"high|low|updat|creat|fetch|download|expir|matur|deliver|dividend|split")
_OPENING = re.compile(r"open|start|begin")
_CLOSING = re.compile(r"close|\bend|last")
_CLOCK = re.compile(r"\s*\d\d?:\d\d")
_CLOCK_NAME = re.compile(r"time|zeit|hour|minute|heure|hora|\bora\b|время")


def time_column(table: Table) -> str | None:
    """The column of stamps. Of several, the finest; then the start of a bar before its end."""
    frame = table.frame
    if frame.columns.empty:
        return None
    named = [name for name in frame.columns if names_time(name)]
    text = [name for name, dtype in frame.dtypes.items() if dtype.kind in "OMU"]
    # Volumes look like epochs too, so a column of numbers must be named as a time, or come early.
    early = frame.columns[: 1 + frame.columns[0].startswith("Unnamed") if table.headed else 3]
    stamped = [n for n in text if frame[n].dtype.kind == "M" or mostly(frame[n], is_stamp)]
    numbered = {*named, *(() if stamped else early)}.difference(stamped)
    found = {*stamped, *(name for name in numbered if _counts_time(frame[name], name in named))}

    def merit(name: str) -> tuple[bool, int, int]:
        spelt = words(name)
        opens = bool(_OPENING.search(spelt)) - bool(_CLOSING.search(spelt))
        return not _ASIDE.search(spelt), frame[name].iloc[:500].nunique(), opens

    ordered = [name for name in frame.columns if name in found]
    return max(ordered, key=merit) if table.headed and ordered[1:] else next(iter(ordered), None)


def clock_column(table: Table, dates: str) -> str | None:
    """The column that holds the time of day, if the column `dates` does not."""
    frame = table.frame
    if any(map(has_clock, sample(frame[dates], 20))):
        return None
    following = frame.columns[frame.columns.get_loc(dates) + 1 :][:1]
    for name, dtype in frame.dtypes.items():
        if name == dates or _ASIDE.search(words(name)):
            continue
        if dtype.kind == "O" and mostly(frame[name], lambda cell: _CLOCK.match(str(cell))):
            return str(name)
        unnamed = not table.headed and name in following and dtype.kind == "i"
        repeats = unnamed and frame[dates].iloc[:50].duplicated().mean() > 0.3
        if (repeats or _CLOCK_NAME.search(words(name))) and mostly(frame[name], _is_clock_number):
            return str(name)
    return None


def _counts_time(cells: pd.Series, named: bool) -> bool:
    """Whether a column holds times as numbers. Unless it is named so, they must run in order."""
    if not mostly(cells, is_time_number):
        return False
    steps = np.diff(pd.to_numeric(cells.iloc[:50], errors="coerce").dropna().to_numpy(float))
    return named or max((steps >= 0).sum(), (steps <= 0).sum()) >= 0.8 * len(steps)


def _is_clock_number(cell: object) -> bool:
    return is_number(cell) and re.fullmatch(r"\d{1,6}(\.0)?|0[.,]\d+", str(cell)) is not None
