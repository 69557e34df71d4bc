"""The look-ahead guard: a signal must not change when later bars are cut off or altered."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats, Ints
from qoverfit.engine.history import History
from qoverfit.engine.leg import Leg
from qoverfit.engine.rules import Strategy
from qoverfit.engine.signals import call
from qoverfit.errors import InputError
from qoverfit.market.clock import Clock
from qoverfit.market.roles import PRICES

#: A leak belongs to the rule, so the first bars of a long history show it as well as all would.
_SPAN = 20_000
_ALTERED_BARS = 64
_UNCANNY = 6.0


def check_leg(leg: Leg, thorough: bool) -> None:
    """Check a sample of the leg's trials, if its strategy needs it."""
    strategy, grid = leg.strategy.guarded, leg.grid
    if strategy is None:
        return
    spread = np.linspace(0, len(grid) - 1, 5 if thorough else 0).astype(int)
    trials = np.concatenate((grid.extremes(leg.market.clock), spread))
    if thorough:  # a branch that only one option reaches
        options = (name for name in grid.shaping if len(grid.values[name]) <= 3)
        trials = np.concatenate((trials, *(grid.distinct([name])[0] for name in options)))
    trials = trials[np.unique(grid.signals[trials], return_index=True)[1]]
    samples = {}
    for parameters in grid.signal_parameters(trials):
        own = {name: parameters[name] for name in parameters if strategy.takes(name)}
        samples[repr(own)] = own
    for own in samples.values():
        check(strategy, leg.history, own, thorough=thorough)


def check(
    strategy: Strategy, history: History, parameters: Mapping[str, Any], thorough: bool = True
) -> None:
    """Raise `InputError` if the rule's answer on any bar tried depends on later bars.

    The answer may have several columns, as a model's features do. A quick check tries fewer cuts,
    and lets a rule replay signals that were made elsewhere.
    """
    _Check(strategy, history, parameters, thorough).run()


class _Check:
    def __init__(
        self, strategy: Strategy, history: History, parameters: Mapping[str, Any], thorough: bool
    ) -> None:
        self.strategy, self.history = strategy, history
        self.parameters, self.thorough = parameters, thorough
        self.whole, self.ready = call(strategy, history, parameters)
        self.whole = self.whole.copy()  # a rule may reuse its buffer

    def run(self) -> None:
        if len(self.whole) != self.history.length:
            return  # the engine names this fault
        again = call(self.strategy, self.history, self.parameters)[0]
        if (bar := _first_difference(self.whole, again)) is not None:
            raise self._unrepeatable(bar)
        for cut, variant in self._variants():
            if (bar := self._changed(cut, variant)) is not None:
                raise self._refusal(bar)
        if self.thorough and self._looks_up_the_future():
            raise self._outside("foresees the next move with data that it looks up by timestamp")

    def _variants(self) -> Iterator[tuple[int, History]]:
        """Histories that match the real one up to and including bar `cut`."""
        length = self.history.length
        rows = self.whole.reshape(length, -1)
        known = np.nan_to_num(rows[:, 0]) if rows.dtype != np.bool_ else rows[:, 0]
        events = np.flatnonzero(known[1:] != known[:-1]) + 1
        events = events[events < length - 1]
        near = max(np.searchsorted(events, _SPAN), 8) if self.thorough else 8
        fired = _some(events[:near], 6 if self.thorough else 2)
        plain = np.array([0.11, 0.37, 0.83] if self.thorough else [0.37]) * min(length, _SPAN)
        for cut in sorted({*fired.tolist(), *plain.astype(int).tolist()}):
            yield cut, self._head(cut)
        # A leak that only vetoes signals shows when the future turns against one that fired.
        for cut in _some(fired, 4 if self.thorough else 1).tolist() or [int(plain[0])]:
            for direction in (-1, 1):
                yield cut, self._altered(cut, direction)
        # A peek at x[-1] is blind unless the last bar moves, and may hide in the warm-up.
        for direction in (-1, 1) if self.thorough else ():
            yield 0, self._altered(0, direction)
        if self.thorough and length > _SPAN:
            yield length - 2, self._head(length - 2)

    def _head(self, cut: int) -> History:
        columns = {name: values[: cut + 1] for name, values in self.history.columns.items()}
        return History(columns, self.history.clock)

    def _altered(self, cut: int, direction: int) -> History:
        """A rally or a crash follows `cut`, in every column."""
        end = min(max(cut, self.ready) + 1 + _ALTERED_BARS, self.history.length)
        push = np.exp(direction * np.minimum(0.15 + 0.02 * np.arange(end - cut - 1), 3))
        columns = {}
        for name, values in self.history.columns.items():
            columns[name] = altered = values[:end].copy()
            later = altered[cut + 1 :]
            if name in PRICES or name == "volume":
                later *= push
            else:
                later += direction * (np.abs(np.nan_to_num(altered)).max() or 1) * 2
        return History(columns, self.history.clock)

    def _changed(self, cut: int, variant: History) -> int | None:
        try:
            answer = call(self.strategy, variant, self.parameters)[0]
        except InputError:
            answer = None
        if answer is None or len(answer) != variant.length:
            return self._unanswered(variant, answer)
        return _first_difference(self.whole[: cut + 1], answer[: cut + 1])

    def _unanswered(self, variant: History, answer: Any) -> int | None:
        """Sound rules may fail on a short history; but none answers for bars it was not given."""
        if self.thorough and answer is not None and len(answer) == self.history.length:
            raise self._outside(f"returned {len(answer):,} values for {variant.length:,} bars")
        return None

    def _looks_up_the_future(self) -> bool:
        """Cuts cannot reach data that the rule holds itself, but its foresight shows.

        Stamps that are moved by a moment change no sound signal, and match nothing outside.
        """
        foresight = _foresight(self.whole, self.history.columns["close"])
        if not foresight > _UNCANNY:
            return False
        clock = Clock(self.history.clock.shown + pd.Timedelta(microseconds=1))
        try:
            moved = call(self.strategy, History(self.history.columns, clock), self.parameters)[0]
        except InputError:
            return True
        return not _foresight(moved, self.history.columns["close"]) > foresight / 2

    def _outside(self, fault: str) -> InputError:
        return InputError(
            f"{self.strategy.describe(self.parameters)} {fault}, so it reads data from outside "
            "`bars` and cannot be checked for look-ahead. Work from `bars` alone: add any other "
            'data to the prices as a column, and read it with bars["name"].'
        )

    def _refusal(self, bar: int) -> InputError:
        fresh = History(self.history.columns, self.history.clock)
        again = call(self.strategy, fresh, self.parameters)[0]
        if (unstable := _first_difference(self.whole, again)) is not None:
            return self._unrepeatable(unstable)
        bar = self._earliest(bar)
        return InputError(
            f"{self.strategy.describe(self.parameters)} has look-ahead: its signal on bar {bar} "
            f"({self.history.index[bar]}) depends on later bars. A signal may use only its own "
            "bar and earlier ones. Look for shift(-1), a centred window, a mean or z-score of the "
            "whole history, a day's close used during that day, or x[t - 1] at t = 0."
        )

    def _earliest(self, bar: int) -> int:
        """The first bar found to leak, by cutting at each of the earliest bars in turn."""
        for cut in sorted({*range(min(bar, 64)), *range(self.ready, min(bar, self.ready + 256))}):
            for variant in (self._head(cut), self._altered(cut, -1), self._altered(cut, 1)):
                if (earlier := self._changed(cut, variant)) is not None:
                    return earlier
        return bar

    def _unrepeatable(self, bar: int) -> InputError:
        return InputError(
            f"{self.strategy.describe(self.parameters)} is not deterministic: it gave different "
            f"signals for the same prices, first on bar {bar} ({self.history.index[bar]}). Seed "
            "any random numbers inside the rule, keep no state between calls, and put every "
            "parameter that a result depends on in its key for bars.remember."
        )


def _foresight(signal: Floats, close: Floats) -> float:
    """The z-score of the link between an answer and whether the next close is higher."""
    if len(signal) != len(close):
        return 0.0
    known = np.nan_to_num(signal.reshape(len(close), -1)[:-1].astype(np.float64))
    known -= known.mean(axis=0)
    links = np.sign(np.diff(close)) @ known / (np.linalg.norm(known, axis=0) + 1e-300)
    return float(np.abs(links).max())


def _some(bars: Ints, count: int) -> Ints:
    """The first two of `bars`, and others spread over the rest."""
    spread = np.linspace(2, len(bars) - 1, max(count - 2, 0)).astype(int)
    return bars if len(bars) <= count else bars[np.concatenate((np.arange(min(count, 2)), spread))]


def _first_difference(one: Floats, other: Floats) -> int | None:
    """The first bar on which two answers differ by more than rounding; NaN and 0 are both flat."""
    if one.shape != other.shape:
        return 0
    differs = one != other
    if not differs.any():
        return None
    left, right = (np.nan_to_num(each[differs].astype(np.float64)) for each in (one, other))
    real = ~np.isclose(left, right, rtol=1e-7, atol=1e-12)
    return int(np.nonzero(differs)[0][real][0]) if real.any() else None
