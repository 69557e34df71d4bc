"""A grid's trials on one market: calls the rule, and hands arrays to the kernels."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from concurrent.futures import CancelledError
from functools import cached_property
from typing import Any

import numpy as np

from qoverfit._arrays import Floats, Ints
from qoverfit.engine import kernels
from qoverfit.engine.account import Account
from qoverfit.engine.grid import Grid
from qoverfit.engine.history import History, read_only
from qoverfit.engine.kernels import Exits, Fills, Record
from qoverfit.engine.rules import Strategy
from qoverfit.engine.signals import SignalBatch
from qoverfit.errors import InputError
from qoverfit.market.market import Market

#: Bars times signals in one kernel call, which bounds its time and its memory.
_BATCH = 2_000_000
NOTHING = np.empty((0, 0))
_NO_MOMENTS = np.empty((0, 0, 0, 0))
_NO_RECORD = Record(NOTHING, NOTHING, NOTHING)


def new_fills(room: int) -> Fills:
    return Fills(np.empty(room, np.int64), np.empty(room), np.empty(room), np.empty(room, np.int8))


class Leg:
    """One market of a search. `budget` is the bytes that its indicators may keep."""

    def __init__(
        self,
        market: Market,
        strategy: Strategy,
        grid: Grid,
        account: Account,
        budget: int,
        workers: int,
    ) -> None:
        self.market, self.strategy, self.grid = market, strategy, grid
        self.history = history = History.of(market, budget, workers)
        self.terms = account.terms(market.clock.bars_per_year)
        holds = np.array([self._hold(value) for value in grid.values.get("hold", [None])])
        self._exit_values = {"hold": holds} | {
            name: np.array([_fraction(name, value) for value in grid.values.get(name, [None])])
            for name in ("stop", "target", "trail")
        }
        open_, high, low, close = (
            history.columns[name] for name in ("open", "high", "low", "close")
        )
        stamps = read_only(market.clock.stamps if holds[:, 1].any() else [], np.int64)
        self.tape = kernels.Tape(open_, high, low, close, stamps, kernels.long_sums(close))
        #: Set from another thread to end a run early.
        self.halted = False

    def __len__(self) -> int:
        return self.history.length

    @cached_property
    def moves(self) -> Floats:
        """The market's return from each open to the next; the last bar ends at its close."""
        opens = self.tape.open
        return np.append(opens[1:], self.tape.close[-1]) / opens - 1

    def warmup(self, trials: Ints) -> int:
        """The first bar that can be scored for `trials`: the one after their signals are ready."""
        ready = max(batch.ready for batch, _, _ in self._batches(trials, 0))
        declared = self.strategy.warmup
        return 1 + max(ready, self.history.window(declared)[1] if declared else 0)

    def run(
        self,
        trials: Ints,
        edges: Ints,
        sums: Floats,
        series: Floats = NOTHING,
        moments: Floats = _NO_MOMENTS,
        record: Record | None = None,
    ) -> int:
        """Simulate `trials` into the rows of the outputs, and return their warm-up."""
        fills, ready = new_fills(2 * len(self) + 2), 0
        terms = self.terms
        if len(sums) > len(kernels.SUMS) or terms.interest or terms.long_fee or terms.short_fee:
            record = record or _NO_RECORD
        for batch, signal_of, rows in self._batches(trials, 0):
            exits = self._exits(trials[rows])
            kernels.run_trials(
                self.tape, self.terms, batch.packed, signal_of, exits, edges, series, fills, rows,
                sums, moments, record,
            )  # fmt: skip
            ready = max(ready, batch.ready)
        return ready + 1

    def fills(self, trial: int, delay: int = 0, tape: kernels.Tape | None = None) -> Fills:
        """One trial's fills, `delay` bars late, without the one that ends them."""
        trials, fills = np.array([trial]), new_fills(2 * len(self) + 4)
        signals = next(self._batches(trials, delay))[0].packed
        exits, events = self._exits(trials), np.empty((2, signals.active.shape[1]), np.uint64)
        kernels.mark_events(signals, 0, bool(exits.hold[0] == 0), events)
        count = kernels.find_fills(tape or self.tape, signals, 0, exits, 0, events, fills)
        return copy.deepcopy(fills.take(slice(count)))

    def _batches(self, trials: Ints, delay: int) -> Iterator[tuple[SignalBatch, Ints, Ints]]:
        """Signals, each computed once; which one each trial uses; and those trials' rows."""
        order = self.grid.tiled(trials)
        opens_signal = np.diff(self.grid.signals[trials[order]], prepend=-1) != 0
        signal_of, firsts = opens_signal.cumsum() - 1, np.flatnonzero(opens_signal)
        parameters = self.grid.signal_parameters(trials[order[firsts]])
        size = max(_BATCH // len(self), 1)
        bounds = [*firsts[::size], len(trials)]
        batch = SignalBatch(self.strategy, self.history, min(size, len(firsts)))
        for number, first in enumerate(range(0, len(firsts), size)):
            batch.clear()
            for row, values in enumerate(parameters[first : first + size]):
                if self.halted:
                    raise CancelledError
                batch.put(row, values, delay)
            part = slice(bounds[number], bounds[number + 1])
            yield batch, signal_of[part] - first, order[part]

    def _exits(self, trials: Ints) -> Exits:
        absent = np.zeros(len(trials), np.int32)
        holds, *levels = (
            values[self.grid.codes[name][trials] if name in self.grid.codes else absent]
            for name, values in self._exit_values.items()
        )
        return Exits(holds[:, 0].copy(), holds[:, 1].copy(), *levels)

    def _hold(self, hold: Any) -> tuple[int, int]:
        if hold is None or hold != hold:
            return 0, 0
        clock = self.market.clock
        resolved = clock.resolve(hold, "hold")
        if isinstance(resolved, int):
            return min(resolved, len(clock)), 0
        return -(-clock.length(resolved) // clock.step), clock.length(resolved)


def _fraction(name: str, value: Any) -> float:
    if value is None or value != value:
        return 0.0
    if isinstance(value, int | float) and 0 < value < (np.inf if name == "target" else 1):
        return float(value)
    raise InputError(
        f"The {name} {value!r} is not a fraction of the price. Use 0.05 for 5%, or None for none."
    )
