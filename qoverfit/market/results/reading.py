"""From a frame, a file, a folder or a collection of them to returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qoverfit.errors import InputError
from qoverfit.market.results import columns
from qoverfit.market.results.alignment import like
from qoverfit.market.results.booking import book
from qoverfit.market.results.curves import is_plain, parameter_names, read_curves
from qoverfit.market.results.records import Curves, Reading, Results, Trades, check_size
from qoverfit.market.results.trades import read_trades
from qoverfit.market.results.units import to_returns
from qoverfit.market.tables.clocks import as_dates
from qoverfit.market.tables.files import SUFFIXES, read_table, stem
from qoverfit.market.tables.table import distinct_names, frame_table, quoted


def read_results(source: Any, reading: Reading, prices: pd.DataFrame | None = None) -> Results:
    """`prices`, the market's `open` and `close`, serve to mark a list of trades on every bar."""
    found = _read(source, reading)
    if isinstance(found, Trades):
        names = found.frame["trial"].fillna(name_of(source))
        return book(replace(found, frame=found.frame.assign(trial=names)), reading.capital, prices)
    if len(found.frame) < 2:
        raise InputError("The results have only one row. Give a row for every bar.")
    returns, notes = to_returns(found, reading.kind, reading.capital)
    market = None
    if found.benchmark is not None:
        try:
            market = to_returns(found.benchmark, None, reading.capital)[0].iloc[:, 0]
        except InputError:  # alone it is unclear, so it is taken to be like the trials
            if reading.kind is None:
                raise
            market = to_returns(found.benchmark, reading.kind, reading.capital)[0].iloc[:, 0]
    return Results(returns, (*notes, *found.notes), benchmark=market)


def name_of(source: Any) -> str:
    if isinstance(source, str | PathLike):
        return stem(Path(source).absolute()) or "results"
    return str(source.name) if isinstance(source, pd.Series) and source.name else "results"


def _read(source: Any, reading: Reading) -> Curves | Trades:
    if isinstance(source, str | PathLike):
        return _read_path(Path(source), reading)
    if isinstance(source, list | tuple) and source and _is_source(source[0]):
        files = all(isinstance(each, str | PathLike) for each in source)
        names = [name_of(each) if files else getattr(each, "name", None) for each in source]
        if len(set(names)) < len(names):
            names = [str(each) if files else place for place, each in enumerate(source)]
        return _gather(list(zip(names, source, strict=True)), reading)
    if isinstance(source, Mapping) and source and _is_source(next(iter(source.values()))):
        return _gather(list(source.items()), reading)
    frame = _as_frame(source)
    check_size(*frame.shape)
    if is_plain(frame, reading):
        index = columns.zoned(as_dates(frame.index), reading).rename(None)
        return Curves(frame.set_axis(index).set_axis(parameter_names(frame.columns), axis=1))
    table = replace(frame_table(frame), headed=True)
    return read_trades(table, reading) or read_curves(table, reading, frame.columns)


def _is_source(value: Any) -> bool:
    return isinstance(value, str | PathLike | pd.Series | pd.DataFrame)


def _as_frame(source: Any) -> pd.DataFrame:
    try:
        frame = pd.DataFrame(source)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The results are a {type(source).__name__} that makes no table ({error}). Give a "
            "DataFrame with a column of returns or equity per trial, a file or a folder."
        ) from error
    if frame.empty:
        raise InputError("The results are empty. Give a row per bar and a column per trial.")
    return frame.T if isinstance(frame.columns, pd.DatetimeIndex) else frame


def _read_path(path: Path, reading: Reading) -> Curves | Trades:
    if path.is_dir():
        files = [each for each in sorted(path.iterdir()) if _holds_table(each)]
        if not files:
            raise InputError(f"The folder {str(path)!r} holds no CSV, JSON, Excel or Parquet file.")
        return _gather(list(zip(distinct_names(map(stem, files)), files, strict=True)), reading)
    try:
        table = read_table(path)
        return read_trades(table, reading) or read_curves(table, reading)
    except InputError as error:
        raise InputError(f"{path.name if path.exists() else path}: {error}") from error


def _holds_table(path: Path) -> bool:
    hidden = path.name.startswith((".", "~$")) or stem(path).lower() == "readme"
    return path.suffix.lower() in SUFFIXES and not hidden and path.is_file()


def _gather(sources: list[tuple[Any, Any]], reading: Reading) -> Curves | Trades:
    """Several named sources as one. A source with a single trial gives it its name."""
    check_size(0, len(sources))
    parts = [(name, _read(source, reading)) for name, source in sources]
    notes = tuple(dict.fromkeys(note for _, part in parts for note in part.notes))
    curves = [(name, part) for name, part in parts if isinstance(part, Curves)]
    if not curves:
        return Trades(_all_trades([(str(name), part.frame) for name, part in parts]), notes)
    dated = [name for name, part in curves if isinstance(part.frame.index, pd.DatetimeIndex)]
    for group, what in (([name for name, _ in curves], "a value per bar"), (dated, "dates")):
        if 0 < len(group) < len(parts):
            other = next(name for name, _ in parts if name not in group)
            raise InputError(
                f"{quoted(group[0])} has {what} and {quoted(other)} does not. "
                "Give every trial in one form."
            )
    frames = [part.frame for _, part in curves]
    if dated:
        zone = next((each.index for each in frames if each.index.tz), frames[0].index)[:0]
        frames = [each.set_axis(like(each.index, zone)) for each in frames]
        stamps = np.unique(np.concatenate([each.index.as_unit("us").asi8 for each in frames]))
        check_size(len(stamps), sum(each.shape[1] for each in frames))
    labels = [
        name if part.frame.shape[1] == 1 else f"{name}: {label}"
        for name, part in curves
        for label in part.frame.columns
    ]
    joined = pd.concat(
        [each.set_axis(range(each.shape[1]), axis=1) for each in frames], axis=1, sort=True
    )
    hints = {part.hint for _, part in curves}
    market = next((part.benchmark for _, part in curves if part.benchmark), None)
    joined = joined.set_axis(parameter_names(pd.Index(labels)), axis=1).copy()
    return Curves(joined, hints.pop() if len(hints) == 1 else None, notes, market)


def _all_trades(lists: list[tuple[str, pd.DataFrame]]) -> pd.DataFrame:
    zone = pd.DatetimeIndex(lists[0][1]["exit"])[:0]
    frames = [
        frame.assign(
            trial=name if frame["trial"].nunique() < 2 else f"{name}: " + frame["trial"],
            **{when: like(pd.DatetimeIndex(frame[when]), zone) for when in ("entry", "exit")},
        )
        for name, frame in lists
    ]
    trades = pd.concat(frames, join="inner")
    if "gain" not in trades and "profit" not in trades:
        raise InputError(
            "Some lists give profits and others returns. Give every trial in one form."
        )
    return trades
