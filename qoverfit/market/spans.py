"""Part of a history, and coarser bars."""

from __future__ import annotations

import re
from datetime import date

import numpy as np
import pandas as pd

from qoverfit._arrays import Bools, Ints
from qoverfit.errors import InputError
from qoverfit.market.clock import Clock, parse_span, spell_span
from qoverfit.market.tables.clocks import DAY
from qoverfit.market.tables.table import quoted

_PERIOD = re.compile(r"\d{4}(-\d\d?){0,2}|\d{8}")
_MONTHS = re.compile(r"\s*([1-9]\d{0,2})\s*(?:mo|months?)\s*")
_FIRST_MONDAY = 4 * DAY


def within(times: pd.DatetimeIndex, start: str | date | None, end: str | date | None) -> Bools:
    """Which times lie from `start` to `end`. A day, month or year counts whole."""
    wanted = np.ones(len(times), bool)
    if start is not None:
        wanted &= times >= _moment(start, times, "start")
    if end is not None:
        wanted &= times <= _moment(end, times, "end")
    return wanted


def _moment(given: str | date, times: pd.DatetimeIndex, edge: str) -> pd.Timestamp:
    text = str(given).strip()
    moment = pd.to_datetime(text, format="ISO8601", errors="coerce")
    if moment is pd.NaT:
        raise InputError(
            f"The {edge} {quoted(given)} is no date. Write it as 2019-01-31 or 2019-01-31 14:30."
        )
    if not 1000 < moment.year < 3000:  # out of a time zone's reach, and of any price's
        moment = pd.Timestamp(np.clip(moment.year, 1000, 3000), 1, 1)
    elif edge == "end" and _PERIOD.fullmatch(text):
        moment = pd.Period(text).end_time.floor("us")
    if moment.tz:
        return moment.tz_convert(times.tz)
    return moment.tz_localize(times.tz, ambiguous=edge == "start", nonexistent="shift_forward")


def coarser(frame: pd.DataFrame, span: str) -> pd.DataFrame:
    """Bars of `span`, each stamped at its start. Periods without a price get no bar."""
    index = frame.index.as_unit("us")
    months = _MONTHS.fullmatch(str(span))
    length = 31 * DAY * int(months[1]) if months else parse_span(str(span))
    if length is None or length > 1e5 * DAY:
        raise InputError(f"Cannot resample to {quoted(span)}. Use a span such as 4h, 1d, 1w, 1mo.")
    if length < (step := Clock(index).step):
        raise InputError(
            f"Cannot resample to {span}: the bars are {spell_span(step)} already. "
            "Bars can only be made coarser."
        )
    if length % DAY:
        # One offset all year, or the periods of the night that the clocks go back would overlap.
        offset = index[0].utcoffset() - index[0].dst() if index[0].dst() else index[0].utcoffset()
        shift = round(offset.total_seconds() * 1e6) if offset else 0
        starts, zone = _floor(index.asi8, length, -shift), index.tz
    else:
        wall, zone = index.tz_localize(None), index.tz and "UTC"
        if months:
            numbers = _floor(wall.to_numpy("datetime64[M]").view(np.int64), int(months[1]), 0)
            starts = numbers.view("datetime64[M]").astype("datetime64[us]").view(np.int64)
        else:
            starts = _floor(wall.asi8, length, _FIRST_MONDAY)
    ways = {"open": "first", "high": "max", "low": "min", "volume": "sum"}
    bars = frame.groupby(starts).agg({name: ways.get(name, "last") for name in frame.columns})
    if len(bars) < 2:
        raise InputError(f"The prices fill only one bar of {span}. Resample to a shorter span.")
    stamps = pd.DatetimeIndex(bars.index.to_numpy().view("datetime64[us]"))
    return bars.set_axis(stamps.tz_localize("UTC").tz_convert(zone))


def _floor(values: Ints, step: int, origin: int) -> Ints:
    return values - (values - origin) % step
