"""A column of stamps to times: text, epochs, yyyymmdd numbers, spreadsheet serials, datetimes."""

from __future__ import annotations

import re
from datetime import date
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats, Ints
from qoverfit.errors import InputError
from qoverfit.market.tables import dates
from qoverfit.market.tables.clocks import (
    CLOCK_START,
    DAY,
    SECOND,
    are_dates,
    as_dates,
    in_zone,
    read_clock,
)
from qoverfit.market.tables.numbers import is_number, parse_numbers, read_number
from qoverfit.market.tables.table import is_blank, quoted, refusal, sample

_NO_TIME = "is not a date or time. Correct it, or give the date format, such as %d/%m/%Y %H:%M."
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ](\d\d:\d\d)[\d:.]*(Z|[-+][\d:]+)?)?")
#: The lengths of numbers from 202401 to 20240131093000.
_PACKED_DIGITS = (6, 8, 10, 12, 14)
_SERIAL_OF_1970 = 25_569
_YEAR_1990, _YEAR_2100 = 631_152_000, 4_102_444_800


def is_stamp(cell: object) -> bool:
    """Whether a cell is a date, with or without a time. Bare numbers do not count."""
    if not isinstance(cell, str):
        return isinstance(cell, date | np.datetime64 | pd.Period) and not is_blank(cell)
    return len(cell) < 80 and not is_number(cell) and dates.is_date(_split(cell.strip())[0])


def is_time_number(cell: object) -> bool:
    """Whether a cell is a number the size of a spreadsheet's date, of 202401, or of an epoch."""
    value = abs(read_number(cell) or 0)
    return 10_000 < value < 80_000 or 180_000 < value < 210_013 or 18e6 < value < 9e18


def has_clock(stamp: object) -> bool:
    """Whether a stamp is more than a date."""
    if (value := read_number(stamp)) is not None:
        return value > 1e8 or value % 1 > 0
    clock = read_clock(_split(str(stamp).strip())[1])
    return clock is not None and clock[0] > 0


def parse_times(
    cells: pd.Series,
    *,
    clocks: pd.Series | None = None,
    date_format: str | None = None,
    decimal: str | None = None,
) -> pd.DatetimeIndex:
    """The time of each cell, in the cells' order; naive unless the cells say which zone.

    `clocks` is a column that holds the time of day apart. `date_format` is "dmy", "mdy", "ymd" or
    a strptime format. Local midnights become the same dates in UTC. A cell that is empty or
    unreadable is refused with its row.
    """
    if date_format is not None and date_format not in dates.ORDERS and "%" not in str(date_format):
        raise InputError(
            f"Unknown date format {quoted(date_format)}. Use dmy, mdy, ymd, or one like %d/%m/%Y."
        )
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.start_time
    if (empty := cells.isna().to_numpy()).any():
        raise refusal(cells, int(empty.argmax()), "has no time. Fill it in or delete the row.")
    if clocks is not None:
        clocks = _clock_texts(clocks)
    if pd.api.types.is_datetime64_any_dtype(cells) and isinstance(
        cells.dtype, np.dtype | pd.DatetimeTZDtype
    ):
        times = pd.DatetimeIndex(cells)
    elif date_format and "%" in date_format:
        if clocks is not None and re.search("%[HI]", date_format):
            cells, clocks = (_texts(cells) + " " + clocks).rename(cells.name), None
        times = _from_format(cells, date_format)
    elif cells.dtype.kind in "fiu" or all(map(is_number, sample(cells))):
        times = _from_numbers(cells, decimal)
    elif clocks is None and (iso := _from_iso(cells)) is not None:
        return iso
    else:
        return _from_text(_texts(cells), clocks, date_format)
    if clocks is not None:
        days = times.tz_localize(None).as_unit("us").asi8 // DAY
        return _with_clocks(days, clocks, clocks)
    return as_dates(times.rename(None))


def _texts(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind == "f" and (cells % 1 == 0).all():
        cells = cells.astype(np.int64)
    return cells.astype(str)


def _clock_texts(clocks: pd.Series) -> pd.Series:
    """Times of day as text, also from 930, 93000 and a spreadsheet's fractions of a day."""
    if not all(map(is_number, sample(clocks))):
        return clocks.astype(str).where(clocks.notna(), "")
    values = np.nan_to_num(parse_numbers(clocks))
    if values.max() < 1:
        seconds = np.rint(values * 86_400)
        values = seconds // 3600 * 10_000 + seconds // 60 % 60 * 100 + seconds % 60
    elif values.max() <= 2400:
        values = values * (10_000 if values.max() <= 24 else 100)
    codes, distinct = pd.factorize(values)
    texts = np.array([f"{value:06.0f}" for value in distinct], dtype=object)
    return pd.Series(texts[codes], index=clocks.index, name=clocks.name)


def _from_format(cells: pd.Series, pattern: str) -> pd.DatetimeIndex:
    texts, zoned = _texts(cells), "%z" in pattern
    try:
        if cells.dtype.kind in "fiu":  # 02012024 lost its zero when it was read as a number
            texts = texts.str.zfill(len(date(2000, 1, 1).strftime(pattern)))
        times = pd.DatetimeIndex(pd.to_datetime(texts, format=pattern, errors="coerce", utc=zoned))
    except (ValueError, re.error) as error:
        raise InputError(f"The date format {quoted(pattern)} cannot be used: {error}.") from error
    if times.hasnans:
        raise refusal(texts, int(times.isna().argmax()), f"does not fit {quoted(pattern)}.")
    if zoned:
        wall_pattern = pattern.partition("%z")[0]
        wall = pd.DatetimeIndex(pd.to_datetime(texts, format=wall_pattern, exact=False))
        return wall.normalize().tz_localize("UTC") if are_dates(wall) else times
    return times


def _from_numbers(cells: pd.Series, decimal: str | None) -> pd.DatetimeIndex:
    values = parse_numbers(cells, decimal)
    if not (largest := max(values.max(), -values.min())) < 9e18:
        raise refusal(cells, int((np.abs(values) < 9e18).argmin()), _NO_TIME)
    usual = float(np.median(values[:: len(values) // 99 + 1]))
    digits = f"{usual:.0f}"
    if len(digits) in _PACKED_DIGITS and "1800" <= digits[:4] <= "2100":
        times = _from_packed(values, len(digits))
        if not times.hasnans:
            return times
        if len(digits) <= 8 or times.isna().mean() < 0.1:
            raise refusal(cells, int(times.isna().argmax()), _NO_TIME)
    if largest < 1e8 or 0 < usual < 80_000:
        if not (sound := (values > 3_000) & (values < 80_000)).all():
            raise refusal(cells, int(sound.argmin()), _NO_TIME)
        return _index(np.rint((values - _SERIAL_OF_1970) * 86_400).astype(np.int64) * SECOND)
    return _from_epochs(cells, values).tz_localize("UTC")


def _from_packed(values: Floats, digits: int) -> pd.DatetimeIndex:
    """Numbers such as 20240131 or 202401310930; NaT where one is no such time."""
    packed = values.astype(np.int64) * 10 ** (14 - digits) + (10**6 if digits == 6 else 0)
    codes, distinct = pd.factorize(packed // 10**6)
    days = dates.day_numbers([str(day) for day in distinct], "ymd")[codes]
    hour, minute, second = packed // 10**4 % 100, packed // 100 % 100, packed % 100
    sound = ~np.isnan(days) & (hour < 24) & (minute < 60) & (second < 60) & (values % 1 == 0)
    seconds = np.nan_to_num(days).astype(np.int64) * 86_400 + hour * 3600 + minute * 60 + second
    return _index(seconds * SECOND).where(sound)


def _from_epochs(cells: pd.Series, values: Floats) -> pd.DatetimeIndex:
    """Seconds, or their thousandths, millionths or billionths; some vendors mix them."""
    extremes = np.array([values.min(), values.max()])
    units = _per_second(extremes)
    per_second = units[0] if units[0] == units[1] else _per_second(values)
    seconds = values / per_second
    if not (recent := (seconds > _YEAR_1990) & (seconds < _YEAR_2100)).all():
        # Near 1970 a value's size does not tell its unit, so there is one unit for all.
        per_second = per_second.max()
        seconds = values / per_second
        ordered = np.sort(seconds)
        if (
            ordered[-1] > _YEAR_2100
            or ordered[0] < -_YEAR_2100
            or np.diff(ordered).max(initial=0) > 15 * 365 * 86_400
        ):
            raise refusal(cells, int(recent.argmin()), _NO_TIME)
    return _index(np.rint(values / (per_second / SECOND)).astype(np.int64))


def _per_second(epochs: Floats) -> Floats:
    return np.array([1, 1e3, 1e6, 1e9])[np.searchsorted([1e11, 1e14, 1e17], np.abs(epochs))]


def _from_text(texts: pd.Series, clocks: pd.Series | None, order: str | None) -> pd.DatetimeIndex:
    # Dates repeat and so do times of day: each distinct one is read once.
    date_texts, own_clocks = _split_all(texts)
    codes, distinct = pd.factorize(date_texts)
    names = distinct.tolist()
    if order:
        readings = [dates.day_numbers(names, order)]
    else:
        intraday = (
            len(names) < len(texts) and (own_clocks if clocks is None else clocks).nunique() > 2
        )
        readings = dates.likely_readings(names, intraday)
    if len(readings) > 1:
        differs = int((readings[0] != readings[1])[codes].argmax())
        one, other = (
            _index(days[codes[[differs]]].astype(np.int64) * DAY)[0] for days in readings[:2]
        )
        problem = (
            f"is ambiguous: {one:%d %B %Y} or {other:%d %B %Y}, and no other row settles the "
            "day/month order. Give the date format: dmy or mdy."
        )
        raise refusal(texts, differs, problem)
    days = readings[0][codes]
    if (unread := np.isnan(days)).any():
        position = int(unread.argmax())
        clashes = dates.is_date(names[codes[position]])
        problem = "does not follow the day/month order of the column." if clashes else _NO_TIME
        raise refusal(texts, position, problem)
    if clocks is None:
        return _with_clocks(days.astype(np.int64), own_clocks, texts)
    return _with_clocks(days.astype(np.int64), clocks, clocks)


def _from_iso(texts: pd.Series) -> pd.DatetimeIndex | None:
    """ISO 8601 stamps of one width, which pandas reads fastest; otherwise None."""
    first = pd.api.types.infer_dtype(texts) == "string" and _ISO.fullmatch(texts.iloc[0])
    # Local midnights are dates, which only their wall clock shows.
    if not first or (first[2] not in (None, "Z") and texts.iloc[:50].str[11:16].nunique() < 3):
        return None
    if len(set(map(len, texts.to_numpy()))) > 1:
        return None
    parsed = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce", cache=False)
    times = pd.DatetimeIndex(parsed).rename(None)
    if times.hasnans or not 1700 <= times.min().year <= times.max().year <= 2250:
        return None
    return times if first[2] else times.tz_localize(None)


def _split(text: str) -> tuple[str, str]:
    start = CLOCK_START.search(text)
    return (text[: start.start()], text[start.start() :]) if start else (text, "")


def _split_all(texts: pd.Series) -> tuple[pd.Series, pd.Series]:
    day, clock = _split(texts.iloc[0])
    cut = len(day)
    if clock and day[-1:].isdigit() and not re.search("[A-Za-z ]", day):
        clocks = texts.str.slice(cut)
        if clocks.str.startswith(clock[0]).all():
            return texts.str.slice(0, cut), clocks
    codes, distinct = pd.factorize(texts)
    days, rests = zip(*map(_split, distinct.tolist()), strict=True)
    return pd.Series(days).take(codes), pd.Series(rests).take(codes)


def _with_clocks(days: Ints, clocks: pd.Series, source: pd.Series) -> pd.DatetimeIndex:
    codes, distinct = pd.factorize(clocks)
    read = [read_clock(text) for text in distinct.tolist()]
    if None in read:
        raise refusal(source, int((codes == read.index(None)).argmax()), _NO_TIME)
    elapsed, zones = zip(*filter(None, read), strict=True)
    wall = _index(days * DAY + np.array(elapsed)[codes])
    if not any(zone is not None for zone in zones):
        return wall
    if are_dates(wall):
        return wall.normalize().tz_localize("UTC")
    if isinstance(zones[0], ZoneInfo) and len(set(zones)) == 1:
        return in_zone(wall, zones[0])
    if (named := np.array([isinstance(zone, ZoneInfo) for zone in zones])).any():
        raise refusal(source, int(named[codes].argmax()), "is in another zone than other rows.")
    offsets = np.array([zone or 0 for zone in zones])
    return _index(wall.asi8 - offsets[codes]).tz_localize("UTC")


def _index(microseconds: Ints) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(microseconds.view("datetime64[us]"))
