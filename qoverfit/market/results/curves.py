"""A table with a column per trial, or with a row per trial and bar, to curves."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from qoverfit.errors import InputError
from qoverfit.market.results import columns
from qoverfit.market.results.records import Curves, Reading, check_size
from qoverfit.market.results.values import has_role, is_aside, value_columns
from qoverfit.market.tables.clocks import is_rising
from qoverfit.market.tables.dated import clock_column, time_column
from qoverfit.market.tables.numbers import parse_numbers
from qoverfit.market.tables.table import Table, listed, quoted, refusal

#: A column that tells trials apart repeats each of its values at least this often on average.
_ROWS_PER_TRIAL = 12


def read_curves(table: Table, reading: Reading, labels: pd.Index | None = None) -> Curves:
    """`labels` are a DataFrame's own columns, which say more than their names as text."""
    frame = table.frame
    time = columns.chosen(table, reading, "time") or time_column(table)
    if time is None and columns.named(table, r".*\bsharpe\b.*"):
        raise InputError(
            "This is a table of final scores, and an audit needs each trial's history. "
            "Export the returns or the equity on every bar, or the list of trades."
        )
    times = None if time is None else columns.read_times(table, time, reading)
    timing = (time, time and clock_column(table, time))
    names = [name for name in frame.columns if name not in timing and not _counts(frame[name])]
    names = [name for name in names if frame[name].notna().any()]
    trial = columns.chosen(table, reading, "trial")
    if trial is None and (trial := columns.named(table, columns.TRIAL)):
        trial = trial if trial in names and _repeats(frame[trial], times) else None
    numeric = [name for name in names if name != trial and columns.is_numeric(frame[name])]
    market = next((name for name in numeric if name == reading.benchmark), None)
    if market is None and len(numeric) > 1:
        market = next(filter(columns.is_benchmark, numeric), None)
    values = value_columns(table, reading, [name for name in numeric if name != market])

    keys: list[str] = []
    if trial or (times is not None and times.duplicated().mean() > 0.25):
        values, keys = _long_roles(frame, names, values, trial)
    if keys:
        found = _pivot(table, times, keys, values[0])
    else:
        found = _side_by_side(table, times, values)
        found.columns = _labels(table, values, labels)
    left = [name for name in names if name not in {*values, *keys, market}]
    notes = [f"Left out the columns {listed(left)}."] if left else []
    benchmark = None
    if market is not None:
        benchmark = Curves(_side_by_side(table, times, [market]), _hint(frame, [market]))
        notes.append(f"Took the column {quoted(market)} for the market, not for a trial.")
    return Curves(found, _hint(frame, values), (*table.notes, *notes), benchmark)


def is_plain(frame: pd.DataFrame, reading: Reading) -> bool:
    """Whether a frame is nothing but trials on a clean clock, so that it can be used as is."""
    index = frame.index
    return (
        not (reading.columns or reading.benchmark)
        and isinstance(index, pd.DatetimeIndex)
        and is_rising(index)
        and set(frame.dtypes) == {np.dtype(np.float64)}
        and not any(isinstance(name, str) and has_role(name) for name in frame.columns)
    )


def parameter_names(labels: pd.Index) -> pd.Index:
    """The labels, with a distinct name for each level."""
    if labels.nlevels == 1:
        return labels.rename(str(labels.name or "trial"))
    names = [str(name or f"level {place}") for place, name in enumerate(labels.names, 1)]
    unique = [f"{n} {at + 1}" if names.count(n) > 1 else n for at, n in enumerate(names)]
    return labels.set_names(unique)


def _counts(cells: pd.Series) -> bool:
    """Whether a column only numbers the rows."""
    if (
        cells.dtype.kind not in "iuf"
        or len(cells) < 3
        or cells.hasnans
        or not float(cells.iloc[0]).is_integer()
    ):
        return False
    steps = np.diff(cells.to_numpy(np.float64, na_value=np.nan))
    return bool((steps == 1).all() or (steps == -1).all())


def _repeats(cells: pd.Series, times: pd.DatetimeIndex | None) -> bool:
    """Whether a column named like "strategy" holds names, not one strategy's returns."""
    if cells.dtype.kind == "f" and (cells % 1 > 0).any():
        return False
    stacked = times is None or times.has_duplicates or not columns.is_numeric(cells)
    return stacked and cells.nunique() * 2 <= len(cells)


def _long_roles(
    frame: pd.DataFrame, names: list[str], values: list[str], trial: str | None
) -> tuple[list[str], list[str]]:
    """The column of numbers, and the columns that say whose they are."""
    few = [name for name in names if frame[name].nunique() * _ROWS_PER_TRIAL <= len(frame)]
    varied = [name for name in values if name not in few] or values[-1:]
    keys = [n for n in few if n not in varied and n != trial and frame[n].nunique() > 1]
    keys = [name for name in keys if not (is_aside(name) or columns.is_value(name))]
    if trial:
        settings = frame.groupby(trial, observed=True)[keys].nunique().max()
        keys = [trial, *(name for name in keys if settings[name] == 1)]
    if keys and len(varied) > 1:
        raise InputError(
            f"Any of the columns {listed(varied)} may hold the trials' results. "
            "Say which, as with --column value=NAME."
        )
    return (varied, keys) if keys else (values, [])


def _pivot(
    table: Table, times: pd.DatetimeIndex | None, keys: list[str], value: str
) -> pd.DataFrame:
    frame = table.frame
    if (empty := frame[keys[0]].isna().to_numpy()).any():
        raise refusal(frame[keys[0]], int(empty.argmax()), "names no trial. Fill it in.")
    groups = frame.groupby(keys, sort=False, dropna=False, observed=True)
    trials = groups.ngroup().to_numpy()
    rows = np.bincount(trials)
    if rows.min() == 1 and np.median(rows) >= _ROWS_PER_TRIAL:
        stray = int((trials == rows.argmin()).argmax())
        raise refusal(frame[keys[0]], stray, "is a trial with no other row. Correct or delete it.")
    bars, index = pd.factorize(groups.cumcount() if times is None else times, sort=True)
    check_size(len(index), groups.ngroups)
    numbers = parse_numbers(frame[value], table.decimal)
    matrix = np.full((groups.ngroups, len(index)), np.nan)
    matrix[trials, bars] = numbers
    if (lost := (matrix[trials, bars] != numbers) & ~np.isnan(numbers)).any():
        raise _clash(frame[value], int(lost.argmax()), index[bars[lost.argmax()]])
    labels = frame[keys].iloc[np.unique(trials, return_index=True)[1]].set_index(keys).index
    return pd.DataFrame(matrix.T, index, parameter_names(labels), copy=False)


def _side_by_side(table: Table, times: pd.DatetimeIndex | None, names: list[str]) -> pd.DataFrame:
    check_size(len(table.frame), len(names))
    matrix = np.array([parse_numbers(table.frame[name], table.decimal) for name in names])
    if times is None:
        return pd.DataFrame(matrix.T, columns=names, copy=False)
    if not is_rising(times):
        _, first, places = np.unique(times.asi8, return_index=True, return_inverse=True)
        lost = (matrix[:, first[places]] != matrix) & ~np.isnan(matrix)
        if lost.any():
            row, column = np.argwhere(lost.T)[0]
            raise _clash(table.frame[names[column]], row, times[row])
        matrix, times = matrix[:, first], times[first]
    return pd.DataFrame(matrix.T, times, names, copy=False)


def _clash(cells: pd.Series, position: int, time: object) -> InputError:
    return refusal(
        cells,
        position,
        f"is one of several values at {time}. If they are different trials', name the column "
        "that says whose with --column trial=NAME; if they are trades, with --column "
        "exit_time=NAME.",
    )


def _labels(table: Table, names: list[str], labels: pd.Index | None) -> pd.Index:
    if labels is not None:  # the table's first columns are the frame's index
        skipped = table.frame.shape[1] - len(labels)
        places = table.frame.columns.get_indexer(names) - skipped
        if places.min() >= 0:
            return parameter_names(labels[places])
    if table.levels:
        cells = pd.DataFrame([table.levels[name] for name in names])
        numbers = cells.apply(pd.to_numeric, errors="coerce")
        levels = [cells[at] if numbers[at].hasnans else numbers[at] for at in cells]
        given = table.level_names or [None] * len(levels)
        return parameter_names(pd.MultiIndex.from_arrays(levels, names=given))
    return pd.Index(names, name="trial")


def _hint(frame: pd.DataFrame, names: Sequence[str]) -> str | None:
    if any(columns.has_percent_signs(frame[name]) for name in names[:20]):
        return "fraction"
    hints = set(map(columns.suggested_kind, names))
    return hints.pop() if len(hints) == 1 else None
