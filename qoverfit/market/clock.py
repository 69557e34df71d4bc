"""The clock of a price history: its bar size, its bars per year, and spans such as "24h"."""

from __future__ import annotations

import re
from datetime import tzinfo
from functools import cached_property

import numpy as np
import pandas as pd

from qoverfit._arrays import Ints
from qoverfit.errors import InputError

#: A number of bars, or a clock span such as "24h" or "5d" (calendar days).
Window = int | str

_SECOND = 1_000_000
_DAY = 86_400 * _SECOND
_YEAR = 365.25 * _DAY
_UNITS = {
    **dict.fromkeys(("s", "sec", "second", "seconds"), _SECOND),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60 * _SECOND),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 3600 * _SECOND),
    **dict.fromkeys(("d", "day", "days"), _DAY),
    **dict.fromkeys(("w", "week", "weeks"), 7 * _DAY),
}
_SPAN = re.compile(r"\s*(\d+(?:\.\d+)?)\s*([a-zA-Z]+)\s*")


def parse_span(text: str) -> int | None:
    """The microseconds in a span such as "90min", or None if `text` is no span."""
    match = _SPAN.fullmatch(text)
    if not match or match[2] == "M" or match[2].lower() not in _UNITS:  # "M" may mean months
        return None
    return round(float(match[1]) * _UNITS[match[2].lower()])


def spell_span(microseconds: float) -> str:
    """A span in its largest whole unit, such as "1h" or "90min"."""
    for unit in ("d", "h", "min"):
        if microseconds >= _UNITS[unit] and microseconds % _UNITS[unit] == 0:
            return f"{int(microseconds // _UNITS[unit])}{unit}"
    return f"{microseconds / _SECOND:g}s"


class Clock:
    """What the timestamps of two or more bars, oldest first, say about time."""

    def __init__(self, index: pd.DatetimeIndex, zone: tzinfo | None = None) -> None:
        self.index, self.zone = index, zone

    def __len__(self) -> int:
        return len(self.index)

    @cached_property
    def shown(self) -> pd.DatetimeIndex:
        """The stamps as the user has them: dates, which are kept in UTC, go back to `zone`."""
        if self.zone is None:
            return self.index
        earlier = np.ones(len(self), np.bool_)
        return self.index.tz_localize(None).tz_localize(self.zone, earlier, "shift_forward")

    @cached_property
    def bar_size(self) -> pd.Timedelta:
        """The usual step from one bar to the next."""
        return pd.Timedelta(microseconds=self.step)

    @cached_property
    def intraday(self) -> bool:
        return self.step < _DAY * 20 // 24

    @cached_property
    def bars_per_year(self) -> float:
        """Bars counted over the calendar time that they span, closures included."""
        span = (self.index[-1] - self.index[0]) / pd.Timedelta(microseconds=1)
        return (len(self) - 1) / span * _YEAR

    def earlier(self, span: str, bars: int) -> Ints:
        """For each of the first `bars`, the last bar stamped at or before `span` ago, or -1."""
        stamps = self.stamps[:bars]
        return np.searchsorted(stamps, stamps - self.length(span), side="right") - 1

    def resolve(self, window: object, name: str = "window") -> Window:
        """Check a window, and turn a span into bars wherever that is exact."""
        if isinstance(window, pd.Timedelta | np.timedelta64) or hasattr(window, "total_seconds"):
            window = spell_span(pd.Timedelta(window) / pd.Timedelta(microseconds=1))
        if isinstance(window, str):
            length = self.length(window, name)
            return length // self.step if self._even and length % self.step == 0 else window
        if isinstance(window, int | float | np.integer) and window >= 1 and window % 1 == 0:
            return int(window)
        raise InputError(
            f"The {name} {window} is neither a whole number of bars, 1 or more, "
            'nor a clock span such as "24h" or "5d".'
        )

    def count(self, window: object) -> float:
        """About how many bars a window holds, closures aside."""
        resolved = self.resolve(window)
        return resolved if isinstance(resolved, int) else self.length(resolved) / self.step

    def length(self, span: str, name: str = "window") -> int:
        """The microseconds in `span`, capped just past the end of the history."""
        length = parse_span(span)
        if length is None:
            raise InputError(
                f"The {name} {span!r} is no clock span. Give a number of bars, or a number with "
                's, min, h, d or w, such as "24h".'
            )
        if length < self.step:
            size = spell_span(self.step)
            raise InputError(
                f"The {name} {span!r} is shorter than one bar ({size}). "
                f"Use {size!r} or more, or finer prices."
            )
        return min(length, int(self.stamps[-1] - self.stamps[0]) + 2 * self.step)

    @cached_property
    def stamps(self) -> Ints:
        """Each bar's time in microseconds."""
        stamps = self.index.as_unit("us").asi8
        if np.diff(stamps).min() < _DAY * 20 // 24:
            return stamps
        # Daily bars are dates: a clock change must not push "5d" on to the next bar.
        days = np.rint((stamps - stamps[0]) / _DAY).astype(np.int64)
        return days * _DAY if np.diff(days).min() > 0 else stamps

    @cached_property
    def step(self) -> int:
        """The bar size in microseconds."""
        steps = np.diff(self.stamps)
        return int(np.partition(steps, (len(steps) - 1) // 2)[(len(steps) - 1) // 2])

    @cached_property
    def _even(self) -> bool:
        return bool((np.diff(self.stamps) == self.step).all())
