"""From files, frames and demo names to clean prices."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

from qoverfit._paths import bundled
from qoverfit.errors import InputError
from qoverfit.market.assets import find_assets
from qoverfit.market.cleaning import TooFewBars, clean, is_clean
from qoverfit.market.limits import check_rows
from qoverfit.market.market import Market
from qoverfit.market.reading import Reading
from qoverfit.market.roles import PRICES
from qoverfit.market.tables.files import read_table, stem
from qoverfit.market.tables.table import Table, distinct_names, frame_table, listed, quoted

_DEMOS = ("btc", "nasdaq")
_UNNAMED = "prices"
_AS_IT_IS = Reading()


def load_prices(source: Any, **options: Any) -> pd.DataFrame:
    """Prices as a DataFrame: open, high, low, close[, volume], oldest first.

    Parameters
    ----------
    source : a file, a DataFrame or Series, or the demo prices "btc" or "nasdaq".
    symbol : the one to take from a table of several.
    start, end : the first and last time to keep, such as "2019" or "2019-01-31".
    resample : join the bars into coarser ones, such as "4h", "1d", "1w" or "1mo".
    columns : the name or number of the column for any of time, clock, symbol, open, high, low,
        close, adjusted and volume; None to do without one.
    date_format : "dmy", "mdy", "ymd", or a format such as "%d/%m/%Y %H:%M".
    timezone : the zone of stamps that have no offset. The default is UTC.
    """
    frame = read_market(source, **options).frame
    frame = frame[[name for name in (*PRICES, "volume") if name in frame]]
    index = frame.index.as_unit("us")
    return frame.set_axis(index if index.tz else index.tz_localize("UTC"))


def read_market(source: Any, **options: Any) -> Market:
    """The one asset in `source`."""
    markets = read_markets(source, **options)
    if len(markets) > 1:
        raise InputError(
            f"There are {len(markets):,} symbols: {listed(each.name for each in markets)}. "
            "Choose one with symbol=NAME (--symbol NAME)."
        )
    return markets[0]


def read_markets(source: Any, **options: Any) -> list[Market]:
    """Every asset in `source`, which may also be a list of sources or a dict of them by name."""
    reading = Reading.of(options)
    if isinstance(source, Mapping):
        sources = [(str(name), one) for name, one in source.items()]
    else:
        sources = [("", one) for one in (source if isinstance(source, list | tuple) else [source])]
    passed_over: list[str] = []
    short: dict[str, TooFewBars] = {}
    markets = [
        market
        for name, one in sources
        for market in _markets(one, name, reading, passed_over, short)
    ]
    if not markets:
        if passed_over and not short:
            symbol = quoted(reading.symbol)
            raise InputError(f"There is no symbol {symbol}. Choose from {listed(passed_over)}.")
        raise next(iter(short.values()), InputError("No prices were given."))
    if short:
        note = f"Left out for having fewer than 2 bars: {listed(short)}."
        markets[0] = replace(markets[0], notes=(*markets[0].notes, note))
    if len(markets) == 1:
        return markets
    if all(not name and isinstance(one, str | os.PathLike) for name, one in sources):
        markets = _joined(markets)
    names = distinct_names(market.name for market in markets)
    return [
        market if market.name == name else replace(market, name=name)
        for market, name in zip(markets, names, strict=True)
    ]


def _markets(
    source: Any, name: str, reading: Reading, passed_over: list[str], short: dict[str, TooFewBars]
) -> Iterator[Market]:
    """The wanted assets of one source. The rest are added to `passed_over` and `short`."""
    if isinstance(source, Market):
        if reading == _AS_IT_IS:
            yield replace(source, name=name) if name else source
            return
        name, source = name or source.name, source.frame
    if isinstance(source, pd.DataFrame):
        check_rows(len(source))
        if reading == _AS_IT_IS and is_clean(source):
            yield Market(name or _UNNAMED, source.copy(deep=False))
            return
    path, zone = _path(source), getattr(getattr(source, "index", None), "tz", None)
    subject = str(source) if path else name
    with _about(subject):
        assets = find_assets(read_table(path) if path else _table(source), reading)
    for asset in assets:
        label = asset.symbol or (stem(path) if path else _UNNAMED)
        if name:
            label = name if len(assets) == 1 else f"{name} {label}"
        if reading.symbol is not None and str(reading.symbol).upper() != label.upper():
            passed_over.append(label)
            continue
        if path and not reading.timezone and asset.times.tz is None:
            asset = replace(asset, times=asset.times.tz_localize("UTC"))
        try:
            with _about(subject), _about(asset.symbol * (len(assets) > 1)):
                market = clean(asset, label, reading)
            if zone and not reading.timezone and str(market.frame.index.tz) != str(zone):
                market = replace(market, zone=zone)
        except TooFewBars as reason:
            short[label] = reason
        else:
            yield market


def _path(source: Any) -> Path | None:
    if not isinstance(source, str | os.PathLike):
        return None
    path = Path(os.path.expanduser(source))  # noqa: PTH111, as Path's own raises on "~$book.xlsx"
    if source in _DEMOS and not path.is_file():
        return bundled("data") / "samples" / f"{source}.csv.gz"
    return path


def _table(source: Any) -> Table:
    if isinstance(source, pd.Series):
        source = source.to_frame("close")
    if not isinstance(source, pd.DataFrame):
        raise InputError(
            f"Prices cannot be read from the type {type(source).__name__}. "
            "Give a file's path, or a pandas DataFrame or Series with dates."
        )
    return frame_table(source)


@contextmanager
def _about(subject: str) -> Iterator[None]:
    """Begin a refusal with the file or symbol that it is about."""
    try:
        yield
    except InputError as error:
        if subject:
            error.args = (f"{subject}: {error}",)
        raise


def _joined(markets: list[Market]) -> list[Market]:
    """Files that follow one another, such as BTC-2024-01 and BTC-2024-02, are one history."""
    parts = sorted(markets, key=lambda market: market.frame.index[0])
    if len({re.sub(r"\d", "", part.name) for part in parts}) > 1 or any(
        one.frame.index[-1] >= following.frame.index[0]
        or one.frame.index.tz != following.frame.index.tz
        or abs(one.clock.step / following.clock.step - 1) > 0.2
        for one, following in pairwise(parts)
    ):
        return markets
    notes = [note for part in parts for note in part.notes]
    notes.append(f"Joined {len(parts):,} files that follow one another into one history.")
    frame = pd.concat([part.frame for part in parts], join="inner")
    dropped = sum(part.dropped for part in parts)
    return [replace(parts[0], frame=frame, notes=tuple(notes), dropped=dropped)]
