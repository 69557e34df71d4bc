"""Dates as text, with the order of day and month decided from all of them together."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import date

import numpy as np

from qoverfit._arrays import Floats
from qoverfit.market.tables.table import plain

ORDERS = ("dmy", "mdy", "ymd")

# How each month begins in English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTHS = (
    "jan|ene|gen", "feb|fev", "mar|mrz|maer|mrt", "apr|avr|abr", "may|mai|mag|mei", "jun|juin|giu",
    "jul|juil|lug", "aug|aou|ago", "sep|set", "oct|okt|ott|out", "nov", "dec|dez|dic",
)  # fmt: skip
_MONTH = re.compile("|".join(rf"(?<![a-z])({starts})[a-z]*" for starts in _MONTHS))
_FILLER = re.compile(
    r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th)|\bde\b|[年月日]"
)
_FIGURES = re.compile(r"[-/.,' 0-9]{2,30}")
_EPOCH = date(1970, 1, 1).toordinal()


def read_date(text: str, order: str) -> date | None:
    """The date in `text`; `order` counts only where the text leaves it open."""
    words, named = text, None
    if not _FIGURES.fullmatch(words):
        words = _FILLER.sub(" ", plain(text))
        named = _MONTH.search(words)
        words = _MONTH.sub(" ", words, count=1)
    if not _FIGURES.fullmatch(words):
        return None
    parts = re.findall(r"\d+", words)
    if named and len(parts) in (1, 2):
        parts = ["1", *parts][-2:]
        day, year = parts[::-1] if len(parts[0]) == 4 else parts
        return _date(year, str(named.lastindex), day)
    if len(parts) == 1 and len(parts[0]) == 8:
        digits = parts[0]
        return _date(digits[:4], digits[4:6], digits[6:])
    if len(parts) == 2 and re.fullmatch(r"\d{4}[-/]\d\d|\d\d?/\d{4}", words.strip()):
        month, year = sorted(parts, key=len)
        return _date(year, month, "1")
    if named or len(parts) != 3:
        return None
    if len(parts[0]) == 4:
        return _date(*parts)
    return _date(*(parts[order.index(field)] for field in "ymd"))


def is_date(text: str) -> bool:
    return any(read_date(text, order) for order in ORDERS)


def day_numbers(texts: Sequence[str], order: str) -> Floats:
    """Days since 1970; NaN where a text is no date."""
    dates = (read_date(text, order) for text in texts)
    return np.array([day.toordinal() - _EPOCH if day else np.nan for day in dates])


def likely_readings(texts: Sequence[str], intraday: bool) -> list[Floats]:
    """The `day_numbers` of each order that fits: one, unless the dates are ambiguous."""
    open_to_order = any(re.match(r"\D*\d\d?\W+\d\d?\W+\d", text) for text in texts)
    readings: list[Floats] = []
    for order in ORDERS if open_to_order else ORDERS[:1]:
        days = day_numbers(texts, order)
        if not any(np.array_equal(days, other, equal_nan=True) for other in readings):
            readings.append(days)
    failures = [np.isnan(days).sum() for days in readings]
    readings = [days for days, n in zip(readings, failures, strict=True) if n == min(failures)]
    if len(readings) == 1 or min(failures):
        return readings[:1]
    fits = [_regularity(days, longest_step=5 if intraday else 100) for days in readings]
    readings = [days for days, fit in zip(readings, fits, strict=True) if fit > max(fits) - 0.2]
    dotted = re.fullmatch(r"\d+\.\d+\.\d{4}", texts[0].strip())  # nobody puts the month first so
    return readings[:1] if dotted else readings


def _regularity(days: Floats, longest_step: int) -> float:
    """The share of the span that passes in the steps of a daily, weekly or monthly calendar."""
    steps = np.diff(np.unique(days))
    if not len(steps) or (usual := np.sort(steps)[(len(steps) - 1) // 2]) > longest_step:
        return 0.0
    ordinary = steps <= 5 if usual <= 5 else np.abs(steps / usual - 1) < 0.15
    return float(steps[ordinary].sum() / steps.sum())


def _date(year: str, month: str, day: str) -> date | None:
    if len(year) not in (2, 4) or len(month) > 2 or len(day) > 2:
        return None
    number = int(year)
    if len(year) == 2:
        number += 2000 if 2000 + number <= date.today().year + 1 else 1900
    try:
        return date(number, int(month), int(day)) if 1700 <= number <= 2250 else None
    except ValueError:
        return None
