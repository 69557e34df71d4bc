"""What a rule sees: the prices, and indicators that are computed once per search."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cached_property, wraps
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats, Ints
from qoverfit.engine import rolling
from qoverfit.engine.history import History, read_only
from qoverfit.errors import InputError
from qoverfit.market.clock import Clock, Window
from qoverfit.market.roles import PRICES

Value = TypeVar("Value")
Method = TypeVar("Method", bound=Callable[..., Any])

_FIXED = read_only([], np.int64)


def _remembered(indicator: Method) -> Method:
    name = indicator.__name__

    @wraps(indicator)
    def recall(bars: Bars, *args: Any, **named: Any) -> Any:
        key = (name, args, *named.items())
        try:
            known = bars._history.memory.peek(key)
        except TypeError:
            raise InputError(
                f"bars.{name} takes a window and the name of a column, not an array or a list. "
                "For a series of your own, use pandas' rolling methods."
            ) from None
        if known is None:
            return bars.remember(key, lambda: indicator(bars, *args, **named))
        bars.ready = max(bars.ready, known[1])
        return known[0]

    return cast(Method, recall)


class Bars:
    """Prices as read-only arrays, oldest first, and indicators of the same length.

    A window is a number of bars, or a clock span such as "24h". An indicator's value on a bar uses
    that bar and earlier ones, and is NaN until its window is full. `of` names any column.
    """

    def __init__(self, history: History) -> None:
        self._history = history
        #: The first bar on which every indicator asked for so far has a value.
        self.ready = 0

    def __len__(self) -> int:
        return self._history.length

    def __getitem__(self, column: str) -> Floats:
        """Any numeric column of the prices, such as `bars["funding"]`."""
        return self._history.column(column)

    @property
    def open(self) -> Floats:
        return self["open"]

    @property
    def high(self) -> Floats:
        return self["high"]

    @property
    def low(self) -> Floats:
        return self["low"]

    @property
    def close(self) -> Floats:
        return self["close"]

    @property
    def volume(self) -> Floats:
        return self["volume"]

    @property
    def index(self) -> pd.DatetimeIndex:
        return self._history.index

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The prices for pandas. Columns that a rule adds do not outlast its call."""
        return self._history.frame.copy(deep=False)

    @property
    def clock(self) -> Clock:
        return self._history.clock

    @property
    def workers(self) -> int:
        """How many threads a costly computation may use."""
        return self._history.workers

    def remember(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """The result of `compute()`, worked out once for all the trials that give this `key`."""

        def measured() -> tuple[Value, int]:
            outer, self.ready = self.ready, 0
            try:
                return compute(), self.ready
            finally:
                self.ready = outer

        value, ready = self._history.memory.recall(key, measured)
        self.ready = max(self.ready, ready)
        return value

    @_remembered
    def lag(self, window: Window, of: str = "close") -> Floats:
        """The value on the last bar stamped at or before `window` ago."""
        earlier, ready = self._earlier(window, of)
        return self._history.level(np.concatenate((np.full(ready, np.nan), earlier)), of)

    @_remembered
    def change(self, window: Window, of: str = "close") -> Floats:
        """The return since `window` ago: -0.05 is a drop of 5%."""
        earlier, ready = self._earlier(window, of)
        change = self._history.blank(ready)
        with np.errstate(divide="ignore", invalid="ignore"):
            np.divide(self[of][ready:], earlier, out=change[ready:])
        change -= 1
        return change

    @_remembered
    def sma(self, window: Window, of: str = "close") -> Floats:
        """The simple moving average."""
        window, ready = self._window(window)
        values = self[of]
        sums = self.remember(("running sums", of), lambda: rolling.running_sums(values))
        fixed, means = isinstance(window, int), self._history.blank(ready)
        firsts = _FIXED if fixed else self._history.firsts(window)
        rolling.mean(values, *sums, int(window) if fixed else 0, firsts, ready, means)
        if of not in PRICES:
            rolling.blank_missing(means, values, self._history.firsts(window))
        return self._history.level(means, of)

    @_remembered
    def ema(self, window: Window, of: str = "close") -> Floats:
        """The exponential average, with weight 2 / (bars in the window + 1)."""
        window, ready = self._window(window)
        weights = 2 / (self._counts(window, ready) + 1)
        return self._history.level(rolling.smooth(self[of], weights, ready), of)

    @_remembered
    def std(self, window: Window, of: str = "close") -> Floats:
        """The standard deviation (ddof 1)."""
        return self._spread(window, of, rolling.DEVIATION)

    @_remembered
    def zscore(self, window: Window, of: str = "close") -> Floats:
        """Standard deviations above the moving average."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return (self[of] - self.sma(window, of)) / self.std(window, of)

    @_remembered
    def highest(self, window: Window, of: str = "high") -> Floats:
        return self._history.level(self._spread(window, of, rolling.HIGHEST), of)

    @_remembered
    def lowest(self, window: Window, of: str = "low") -> Floats:
        return self._history.level(self._spread(window, of, rolling.LOWEST), of)

    @_remembered
    def rsi(self, window: Window, of: str = "close") -> Floats:
        """Wilder's relative strength index, from 0 to 100."""
        moves = np.diff(self[of], prepend=np.nan)
        rises, all_moves = (self._wilder(x, window) for x in (np.maximum(moves, 0), abs(moves)))
        with np.errstate(invalid="ignore"):
            return 100 * rises / all_moves

    @_remembered
    def atr(self, window: Window) -> Floats:
        """Wilder's average true range, in units of price."""
        before = np.concatenate((self.open[:1], self.close[:-1]))
        return self._wilder(np.maximum(self.high, before) - np.minimum(self.low, before), window)

    @_remembered
    def hour(self) -> Ints:
        """The hour at which each bar opens, in the prices' time zone."""
        return self.index.hour.to_numpy()

    @_remembered
    def weekday(self) -> Ints:
        """The day on which each bar opens: Monday is 0."""
        return self.index.day_of_week.to_numpy()

    def _window(self, window: Window, extra: int = 0) -> tuple[Window, int]:
        resolved, ready = self._history.window(window, extra)
        self.ready = max(self.ready, ready)
        return resolved, ready

    def _earlier(self, window: Window, of: str) -> tuple[Floats, int]:
        """The values of `window` ago, from the first bar that has one."""
        window, ready = self._window(window, extra=1)
        if isinstance(window, int):
            return self[of][: len(self) - ready], ready
        return self[of][self._history.firsts(window)[ready:] - 1], ready

    def _spread(self, window: Window, of: str, kind: int) -> Floats:
        window, ready = self._window(window)
        return rolling.spread(self[of], self._history.firsts(window), ready, kind)

    def _counts(self, window: Window, ready: int) -> Floats:
        counts = np.arange(1.0, len(self) + 1) - self._history.firsts(window)
        counts[:ready] = self.clock.count(window)
        return counts

    def _wilder(self, values: Floats, window: Window) -> Floats:
        window, ready = self._window(window, extra=1)
        return rolling.smooth(read_only(values), 1 / self._counts(window, ready), ready)
