"""The prices and remembered results that all trials on one market share."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats, Ints
from qoverfit.engine.levels import as_level
from qoverfit.engine.memory import BUDGET, Memory
from qoverfit.errors import InputError, unknown
from qoverfit.market.clock import Clock, Window
from qoverfit.market.market import Market
from qoverfit.market.roles import PRICES

_SLAB_BYTES = 2**24


def read_only(values: object, dtype: type = np.float64) -> np.ndarray:
    """A contiguous view that cannot be written to, so that each kernel has one signature."""
    view: np.ndarray = np.ascontiguousarray(values, dtype=dtype).view()
    view.flags.writeable = False
    return view


class History:
    """Columns of prices. They may stop short of `clock`, as in the look-ahead guard's cuts."""

    def __init__(
        self, columns: dict[str, Floats], clock: Clock, budget: int = BUDGET, workers: int = 1
    ) -> None:
        self.columns = {name: read_only(values) for name, values in columns.items()}
        self.length = len(columns["close"])
        self._levels = {name: self.level(self.columns[name]) for name in PRICES}
        self.clock = clock
        self.memory = Memory(budget)
        self.workers = workers
        self._spare: list[Floats] = []
        self._slabs = min(budget // 8 // _SLAB_BYTES, 4) if 2**14 <= self.length <= 2**18 else 0

    @staticmethod
    def of(market: Market, budget: int = BUDGET, workers: int = 1) -> History:
        columns = {name: values.to_numpy() for name, values in market.frame.items()}
        return History(columns, market.clock, budget, workers)

    @cached_property
    def index(self) -> pd.DatetimeIndex:
        return self.clock.shown[: self.length]

    @cached_property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.columns, index=self.index, copy=False)

    def blank(self, ready: int) -> Floats:
        """Room for an indicator, NaN before `ready`.

        Touching fresh memory costs several times what a moving average does. So the first ones are
        cut from slabs large enough for NumPy to ask for huge pages.
        """
        if not self._spare and self._slabs > 0:
            self._slabs -= 1
            slab, width = np.empty(_SLAB_BYTES // 8), -(-self.length // 8) * 8
            first = -slab.ctypes.data % 64 // 8  # rows that start on a cache line compare faster
            starts = range(first, len(slab) - width, width)
            self._spare = [slab[start : start + self.length] for start in reversed(starts)]
        try:
            room = self._spare.pop()
        except IndexError:
            room = np.empty(self.length)
        room[:ready] = np.nan
        return room

    def level(self, values: Floats, of: str = "close") -> Floats:
        """Mark an indicator that is in the units of its column."""
        return as_level(values, self.columns["close"]) if of in PRICES else values

    def column(self, name: str) -> Floats:
        found = self._levels.get(name, self.columns.get(name, self.columns.get(name.lower())))
        if found is None:
            raise unknown("price column", name, self.columns)
        return found

    def window(self, window: object, extra: int = 0) -> tuple[Window, int]:
        """A checked window, and the first bar on which it is full and has `extra` bars before."""
        resolved, clock = self.clock.resolve(window), self.clock
        if isinstance(resolved, int):
            ready = resolved - 1 + extra
        else:
            reach = clock.length(resolved) - (0 if extra else clock.step)
            ready = int(np.searchsorted(clock.stamps, clock.stamps[0] + reach))
        if ready >= len(clock):
            raise InputError(
                f"The window {window!r} is longer than the data, which has {len(clock):,} bars "
                f"from {clock.index[0]:%Y-%m-%d} to {clock.index[-1]:%Y-%m-%d}. "
                "Shorten it, or give more prices."
            )
        return resolved, min(ready, self.length)

    def firsts(self, window: Window) -> Ints:
        """The first bar inside each bar's window."""
        if isinstance(window, int):
            return read_only(np.maximum(np.arange(1 - window, self.length + 1 - window), 0), int)
        return self.memory.recall(
            ("firsts", window), lambda: self.clock.earlier(window, self.length) + 1
        )
