"""A rule's answer, checked and packed into the bits that the kernels scan."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numba import uint64
from numpy.typing import ArrayLike

from qoverfit._arrays import Bools, Floats
from qoverfit._jit import kernel
from qoverfit.engine.bars import Bars
from qoverfit.engine.history import History, read_only
from qoverfit.engine.kernels import Signals, Words
from qoverfit.engine.rules import Strategy
from qoverfit.errors import InputError, unknown

SIDES = ("long", "short", "both")


def between(enter: ArrayLike, leave: ArrayLike) -> Bools:
    """A signal that turns on where `enter` is true and stays on until `leave` is.

    Where both are true, leaving wins. For both sides, subtract:
    `1.0 * between(buy, sell) - between(short, cover)`.

    >>> between([0, 1, 0, 0, 0], [0, 0, 0, 1, 0]).tolist()
    [False, True, True, False, False]
    """
    entries, exits = (read_only(_truth(condition), np.bool_) for condition in (enter, leave))
    if entries.ndim != 1 or entries.shape != exits.shape:
        raise InputError(
            f"between needs a value per bar in both conditions, not {entries.size:,} and "
            f"{exits.size:,}."
        )
    return _latch(entries, exits)


def call(strategy: Strategy, history: History, parameters: Mapping[str, Any]) -> tuple[Any, int]:
    """The rule's signal, as booleans or floats, and the first bar that its indicators cover."""
    bars = Bars(history)
    signal = strategy.evaluate(bars, parameters)
    if type(signal) is not np.ndarray or signal.dtype.kind != "b":
        try:
            signal = _as_array(signal)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{strategy.describe(parameters)} must return true or false, or a number from -1 "
                f"to 1, for each bar, but {error}."
            ) from None
    return signal, bars.ready


class SignalBatch:
    """Room for `count` signals on one market."""

    def __init__(self, strategy: Strategy, history: History, count: int) -> None:
        self._strategy, self._history = strategy, history
        self._applies_side = "side" not in strategy.arguments
        active, short = np.zeros((2, count, history.length // 64 + 1), np.uint64)
        self.packed = Signals(active, short, np.zeros(count, np.bool_), np.empty((count, 0)))
        #: The first bar on which every signal put here so far is warmed up.
        self.ready = 0

    def clear(self) -> None:
        """Make room again, which is quicker than asking for fresh memory."""
        for flags in self.packed.active, self.packed.short, self.packed.fractional:
            flags.fill(0)

    def put(self, row: int, parameters: dict[str, Any], delay: int = 0) -> None:
        """Call the rule, and keep its signal in `row`."""
        side = parameters.pop("side", None) if self._applies_side else None
        if side is not None and side not in SIDES:
            raise unknown("side", side, SIDES)
        signal, ready = call(self._strategy, self._history, parameters)
        if signal.shape != (self._history.length,):
            raise self._wrong_length(parameters, signal)
        yes_or_no = signal.dtype.kind == "b"
        if not yes_or_no and np.isnan(signal[0]):
            ready = max(ready, _leading_blanks(signal))
        if delay:
            signal = np.concatenate((np.zeros(delay, signal.dtype), signal[:-delay]))
        if yes_or_no:
            self._put_truths(row, signal, side, ready + delay)
        else:
            if side in ("long", "short"):
                signal = np.maximum(signal, 0) if side == "long" else np.minimum(signal, 0)
            if _pack(read_only(signal), self.packed.active[row], self.packed.short[row]):
                self._put_sizes(row, signal, parameters)
        self.ready = max(self.ready, ready)

    def _put_truths(self, row: int, signal: Bools, side: str | None, ready: int) -> None:
        _pack_truths(np.ascontiguousarray(signal), self.packed.active, row)
        if side == "short":
            self.packed.short[row] = self.packed.active[row]
        elif side == "both":
            _short_when_flat(self.packed.active[row], self.packed.short[row], ready)

    def _wrong_length(self, parameters: Mapping[str, Any], got: np.ndarray) -> InputError:
        found = f"{len(got):,} values" if got.ndim == 1 else f"an array of shape {got.shape}"
        return InputError(
            f"{self._strategy.describe(parameters)} returned {found} for "
            f"{self._history.length:,} bars. A signal must have the length of the prices: one "
            "value per bar."
        )

    def _put_sizes(self, row: int, signal: Floats, parameters: Mapping[str, Any]) -> None:
        if not self.packed.sizes.size:
            room = np.empty((len(self.packed.sizes), len(signal)))
            self.packed = self.packed._replace(sizes=room)
        sizes = self.packed.sizes[row]
        sizes[:] = signal
        sizes[np.isnan(sizes)] = 0
        if max(sizes.max(), -sizes.min()) > 1:
            bar = int(np.argmax(np.abs(sizes) > 1))
            raise InputError(
                f"{self._strategy.describe(parameters)} returned {sizes[bar]:g} on "
                f"{self._history.index[bar]}. A signal is a share of equity from -1 to 1: "
                "use np.sign or np.clip."
            )
        self.packed.fractional[row] = True


def _as_array(signal: Any) -> np.ndarray:
    if isinstance(signal, pd.Series):
        if not signal.index.is_monotonic_increasing:  # as after a groupby
            signal = signal.sort_index()
        if signal.dtype != np.bool_:
            signal = signal.to_numpy(np.float64, na_value=np.nan)
    values = np.asarray(signal)
    if values.ndim == 0:
        raise TypeError(f"it returned {signal!r}")
    if values.dtype.kind not in "biufO":
        raise TypeError(f"it returned values of type {values.dtype}")
    return values if values.dtype == np.bool_ else values.astype(np.float64, copy=False)


def _truth(condition: ArrayLike) -> Bools:
    values = np.asarray(condition)
    if values.dtype == np.bool_:
        return values
    return np.abs(pd.Series(condition).to_numpy(np.float64, na_value=0)) > 0


def _leading_blanks(signal: Floats) -> int:
    """The NaNs that open a signal, unless it also uses NaN for flat and so shows no warm-up."""
    blank = np.isnan(signal)
    first = int(blank.argmin())
    says_flat = not blank[first:].any() or (signal == 0).any()
    return first if says_flat else 0


@kernel(nogil=False)  # unlike np.packbits, which would stall threads by handing the GIL over
def _pack_truths(signal: Bools, rows: Words, row: int) -> None:
    """Write a bit for each bar. One product gathers the bits of eight bytes in the highest."""
    whole = len(signal) // 8 * 8
    eights, packed = signal[:whole].view(np.uint64), rows[row].view(np.uint8)
    low = uint64(0x7F7F7F7F7F7F7F7F)
    for at in range(len(eights)):
        truths = ((eights[at] & low) + low | eights[at]) & ~low
        packed[at] = truths * uint64(0x0002040810204081) >> uint64(56)
    for bar in range(whole, len(signal)):
        packed[bar // 8] |= signal[bar] << bar % 8


@kernel()
def _short_when_flat(active: Words, short: Words, ready: int) -> None:
    """Go short wherever the signal is false, once its warm-up is over."""
    for at in range(ready // 64, len(active)):
        short[at] = ~active[at] & (~uint64(0) << uint64(max(ready - 64 * at, 0)))
        active[at] |= short[at]


@kernel()
def _pack(signal: Floats, active: Words, short: Words) -> bool:
    """Write the bits of a numeric signal, and say whether any size is other than 0 or 1."""
    fractions = uint64(0)
    for at in range((len(signal) + 63) // 64):
        first, longs, shorts = uint64(at * 64), uint64(0), uint64(0)
        for bit in range(uint64(min(64, len(signal) - at * 64))):
            value = signal[first + bit]
            longs |= uint64(value > 0) << bit
            shorts |= uint64(value < 0) << bit
            fractions |= uint64((abs(value) > 0) & (abs(value) != 1))
        active[at], short[at] = longs | shorts, shorts
    return bool(fractions)


@kernel()
def _latch(enter: Bools, leave: Bools) -> Bools:
    held = np.empty(len(enter), np.bool_)
    on = np.bool_(False)
    for bar in range(len(enter)):
        on = (on | enter[bar]) & ~leave[bar]
        held[bar] = on
    return held
