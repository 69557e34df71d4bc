"""Times of day as text, and the time zones that they are in."""

from __future__ import annotations

import re
from datetime import tzinfo
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from qoverfit.errors import InputError
from qoverfit.market.tables.table import quoted

SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR

#: Where the time of day begins in a stamp: at 9:30, at 09-AM, or at 093000 after a whole date.
CLOCK_START = re.compile(
    r"(?:[T_]|,?\s+|(?<=\d{4})[-:])(?=\d\d?(?::\d\d|[- ]?[AaPp][Mm]))"
    r"|(?:(?<=\d{8})|(?<=\d{4}\D\d\d\D\d\d)|(?<=\d\d\D\d\d\D\d{4}))(?:[T_]|\s+)(?=\d)"
)
_CLOCK = re.compile(
    r"[T_,:\s-]*(?:(\d\d?)(?:[:.]?(\d\d)(?:[:.]?(\d\d)(?:[.,:](\d+))?)?)?"
    r"(?:[-\s]?([AaPp])\.?[Mm]\.?)?)?\s*(.*?)(?:\s*\(.*\)|\[.*\])?\s*"
)
_OFFSET = re.compile(r"(?:UTC|GMT)?\s?([-+])([01]?\d)(?::?([0-5]\d))?(?: [A-Z]{3,4})?")
# CST and IST are left out: each names several zones.
_ABBREVIATIONS = {
    "Z": 0, "UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3,
    "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "EDT": -4, "EST": -5, "PDT": -7, "PST": -8,
}  # fmt: skip


def read_clock(text: str) -> tuple[int, int | ZoneInfo | None] | None:
    """Microseconds since midnight, with the zone or the offset from UTC if one is given."""
    match = _CLOCK.fullmatch(text)
    if not match:
        return None
    hour, minute, second = (int(part or 0) for part in match.groups()[:3])
    fraction, half, suffix = match.groups("")[3:]
    if hour > (12 if half else 24) or minute > 59 or second > 59:
        return None
    if half:
        hour = hour % 12 + 12 * (half in "Pp")
    elapsed = hour * HOUR + (minute * 60 + second) * SECOND + int(fraction[:6].ljust(6, "0"))
    if not suffix:
        return elapsed, None
    if suffix in _ABBREVIATIONS:
        return elapsed, _ABBREVIATIONS[suffix] * HOUR
    if offset := _OFFSET.fullmatch(suffix):
        size = int(offset[2]) * HOUR + int(offset[3] or 0) * 60 * SECOND
        return elapsed, -size if offset[1] == "-" else size
    named = _named_zone("America/New_York" if suffix == "ET" else suffix)
    return (elapsed, named) if named else None


def in_zone(times: pd.DatetimeIndex, zone: str | tzinfo) -> pd.DatetimeIndex:
    """One asset's times in `zone`. Naive ones are read as its wall clock; dates stay dates."""
    found = zone if isinstance(zone, tzinfo) else _named_zone(str(zone))
    if found is None:
        raise InputError(f"Unknown time zone {quoted(zone)}. Use a name such as America/New_York.")
    if times.tz is not None:
        in_utc_dates = str(times.tz) == "UTC" and are_dates(times)
        return times if in_utc_dates else as_dates(times.tz_convert(found))
    if are_dates(times):
        return times.tz_localize("UTC")
    # When the clocks go back an hour comes twice, and its earlier pass is summer time.
    summer = ~times.duplicated(keep="first" if times[0] <= times[-1] else "last")
    zoned = times.tz_localize(found, ambiguous=summer, nonexistent="NaT")
    if zoned.hasnans:
        raise InputError(
            f"{times[zoned.isna()][0]} never happened in {found}: the clocks went forward. "
            "The stamps are in another time zone."
        )
    return zoned


def is_rising(times: pd.DatetimeIndex) -> bool:
    """Whether each time is later than the one before."""
    return bool(times.is_monotonic_increasing and times.is_unique)


def are_dates(times: pd.DatetimeIndex) -> bool:
    """Whether the times are midnights, or 01:00 on the odd day when a clock change skips it."""
    for part in (times[:50], times):
        elapsed = part.tz_localize(None).as_unit("us").asi8 % DAY
        if not ((elapsed == 0) | (elapsed == HOUR)).all():
            return False
    return bool(np.count_nonzero(elapsed) <= 0.1 * len(times))


def as_dates(times: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Local midnights as the same dates in UTC; any other times as they are."""
    if times.tz is None or str(times.tz) == "UTC" or not are_dates(times):
        return times
    return times.tz_localize(None).normalize().tz_localize("UTC")


def _named_zone(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name) if re.fullmatch(r"[A-Za-z][\w+/-]{1,40}", name) else None
    except (KeyError, ValueError, OSError):
        return None
