"""Numbers and dates as a reader wants them: few digits, a true minus, a dash when undefined."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

import pandas as pd

UNDEFINED = "–"
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def defined(value: Any) -> bool:
    return not (value is None or pd.isna(value) is True)


def number(value: float | None, digits: int = 2, *, signed: bool = False) -> str:
    """A ratio such as a Sharpe: "1.27", "−0.40"."""
    if value is None or math.isnan(value):
        return UNDEFINED
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    sign = "+" if signed and round(value, digits) else ""
    text = f"{value:{sign}z,.{digits}f}" if abs(value) < 1e9 else f"{value:{sign}.1e}"
    return text.replace("-", "−")


def significant(value: float | None, digits: int = 3) -> str:
    """A quantity of any size, such as a price or a mean squared error."""
    if value is None or value == 0 or not math.isfinite(value):
        return number(value, 0)
    places = digits - 1 - math.floor(math.log10(abs(value)))
    if places > 6:
        return f"{value:.{digits - 1}e}".replace("e-0", "e-").replace("-", "−")
    return number(value, max(places, 0))


def percent(value: float | None, digits: int | None = None, *, signed: bool = False) -> str:
    """A fraction: "4.2%", "37%", "1,250%"."""
    if value is None or not math.isfinite(value):
        return number(value)
    if digits is None:
        digits = 0 if abs(value) >= 0.0995 or value == 0 else 1 if abs(value) >= 0.00995 else 2
    return number(100 * value, digits, signed=signed) + "%"


def chance(value: float) -> str:
    """A probability that comes from draws, and so is never quite certain."""
    if not 0.001 <= value <= 0.99:
        return "under 0.1%" if value < 0.001 else "over 99%" if value > 0.99 else UNDEFINED
    return percent(value, 1 if value < 0.1 else 0)


def count(value: float | None, noun: str = "", plural: str = "") -> str:
    """ "1,200", or with a noun "1 trial" and "1,200 trials"."""
    text = number(value, 0)
    return f"{text} {noun if text == '1' else plural or noun + 's'}" if noun else text


def p_value(value: float | None) -> str:
    if value is None or math.isnan(value):
        return UNDEFINED
    return "< 0.001" if value < 0.001 else number(value, 3 if value < 0.1 else 2)


def p_equals(value: float | None) -> str:
    """ "p = 0.03" or "p < 0.001"."""
    text = p_value(value)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def interval(low: float | None, high: float | None, digits: int = 2) -> str:
    if not (defined(low) and defined(high)):
        return UNDEFINED
    return f"{number(low, digits)} to {number(high, digits)}"


def years(value: float | None) -> str:
    """A length of time given in years, in the unit that suits it."""
    if value is None or not math.isfinite(value):
        return number(value)
    if value >= 1.96:
        return f"{number(value, 1 if value < 10 else 0).removesuffix('.0')} years"
    days = value * 365.25
    if days >= 75:
        return count(value * 12, "month")
    return count(days, "day") if days >= 2 else _hours(days * 24)


def _hours(hours: float) -> str:
    return count(hours, "hour") if hours >= 2 else count(hours * 60, "minute")


def month(time: datetime) -> str:
    """ "Mar 2021", in English whatever the locale."""
    return f"{MONTHS[time.month - 1]} {time.year}"


def date(time: datetime | None) -> str:
    return f"{time.day} {month(time)}" if time and defined(time) else UNDEFINED


def moment(time: datetime | None) -> str:
    """The date, with the time of day unless that is midnight."""
    timed = time and defined(time) and (time.hour or time.minute)
    return f"{date(time)} {time:%H:%M}" if timed else date(time)


def period(start: datetime, end: datetime) -> str:
    """ "Mar 2021 to Jun 2024"; in days or hours when it is short."""
    days = (end - start).days
    spell = month if days > 180 else date if days > 5 else moment
    return f"{spell(start)} to {spell(end)}"


def setting(value: object) -> str:
    """A parameter's value as its user would type it."""
    if not defined(value):
        return "none"
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def settings(values: Mapping[str, object]) -> str:
    """ "drop=0.05, hold=48h"."""
    return ", ".join(f"{name}={setting(value)}" for name, value in values.items())


def share(part: int, whole: int) -> str:
    """ "3 of 5", "all 5" or "none of 5"."""
    if part == whole > 1:
        return "both" if whole == 2 else f"all {whole:,}"
    return f"{count(part) if part else 'none'} of {whole:,}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    return capital(text).removesuffix(".") + "."


def minuses(text: str) -> str:
    """Our own sentence, with true minus signs."""
    return re.sub(r"(?<![\w.])-(?=\d)", "−", text)


def listing(items: Iterable[str]) -> str:
    """ "a, b and c"."""
    *most, last = [*items] or ["none"]
    return f"{', '.join(most)} and {last}" if most else last


def shorten(text: str, length: int) -> str:
    """`text` on one line, with its middle cut out if it is over `length` characters."""
    text = " ".join(text.split())
    tail = (length - 1) // 3
    return text if len(text) <= length else f"{text[: length - 1 - tail]}…{text[-tail:]}"
