"""The compiled simulation: signals to fills, and fills to sums per block of time.

Work goes from fill to fill rather than from bar to bar. Signals are scanned 64 bars at a time, and
the bars inside a fully invested long come from prefix sums. These kernels share a file because
Numba's cache does not notice edits to a callee in another one.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from numba.cpython.unsafe import numbers
from numpy.typing import NDArray

from qoverfit._arrays import Bools, Floats, Ints
from qoverfit._jit import kernel

Words = NDArray[np.uint64]

# Unsigned indices spare Numba its check for negative ones. To mypy, these all give plain numbers.
int64: Any = numba.int64
uint64: Any = numba.uint64
trailing_zeros: Any = numbers.trailing_zeros

REASONS = ("signal", "hold", "stop", "target", "trail")
SIGNAL, HOLD, STOP, TARGET, TRAIL = range(5)
_STRIDE = 32
INSIDE_BAR = 8  # added to the reason of a fill that is not at the open

SUMS = ("returns", "squares", "downside", "growth", "exposure", "trades", "costs", "additions")
GROWTH = 3
HIGH, LOW, FALL = range(len(SUMS), len(SUMS) + 3)


class Tape(NamedTuple):
    """One market. Row t of `long_sums` adds up a long's return, its square and its squared loss
    over the bars before t."""

    open: Floats
    high: Floats
    low: Floats
    close: Floats
    stamps: Ints
    long_sums: Floats


class Terms(NamedTuple):
    """The account: `cost` per fill, rates per bar, and 0 `shares` to trade all equity."""

    cost: float
    interest: float
    long_fee: float
    short_fee: float
    shares: float
    capital: float


class Signals(NamedTuple):
    """A row per signal: bits for a position and for its being short, and sizes if fractional."""

    active: Words
    short: Words
    fractional: Bools
    sizes: Floats


class Exits(NamedTuple):
    """A value per trial, 0 for none. A clock hold has its `span`, and a first guess in `hold`."""

    hold: Ints
    span: Ints
    stop: Floats
    target: Floats
    trail: Floats


class Fills(NamedTuple):
    """Changes of position to `size`, in order, ended by one whose bar is past the last."""

    bar: Ints
    size: Floats
    price: Floats
    reason: NDArray[np.int8]

    def take(self, rows: slice | Bools) -> "Fills":
        return Fills(self.bar[rows], self.size[rows], self.price[rows], self.reason[rows])


class Record(NamedTuple):
    """Detail to write down, where the arrays are not empty: a row of bars per trial, and for each
    fill the equity before and after it and the quantity, relative to equity at the last close."""

    returns: Floats
    positions: Floats
    fills: Floats


@kernel()
def long_sums(close: Floats) -> Floats:
    sums = np.zeros((len(close) + 1, 3))
    total = squares = downside = 0.0
    for bar in range(1, len(close)):
        gain = close[bar] / close[bar - 1] - 1
        total += gain
        squares += gain * gain
        downside += min(gain, 0.0) ** 2
        sums[bar + 1, 0], sums[bar + 1, 1], sums[bar + 1, 2] = total, squares, downside
    return sums


@kernel(inline="always")
def _bit(words: Words, bar: int) -> int:
    return int64(words[uint64(bar) >> uint64(6)] >> (uint64(bar) & uint64(63))) & 1


@kernel()
def mark_events(signals: Signals, row: int, changes: bool, events: Words) -> None:
    """Set a bit in `events[0]` for each bar whose signal changes, or else wants a position.

    `events[1]` gets, for each word, the first such bar in a later one.
    """
    active, short, sizes = signals.active[row], signals.short[row], signals.sizes[row]
    bits, later, one = events[0], events[1], uint64(1)
    bits[:] = active
    if changes:
        bits[0] = (active[0] ^ active[0] << one) | (short[0] ^ short[0] << one)
        for at in range(one, uint64(len(bits))):
            moved = active[at] ^ (active[at] << one | active[at - one] >> uint64(63))
            bits[at] = moved | short[at] ^ (short[at] << one | short[at - one] >> uint64(63))
        if signals.fractional[row]:
            for bar in range(1, len(sizes)):
                bits[bar >> 6] |= uint64(sizes[bar] != sizes[bar - 1]) << uint64(bar & 63)
    following = uint64(len(bits) * 64)
    for back in range(uint64(len(bits))):
        at = uint64(len(bits)) - one - back
        later[at], first = following, (at << uint64(6)) + trailing_zeros(bits[at])
        following = first if bits[at] else following


@kernel(inline="always")
def _next_event(bits: Words, later: Words, bar: int) -> int:
    """The first event at or after `bar`. It takes no branch, which would be mispredicted."""
    at = uint64(bar) >> uint64(6)
    word = bits[at] >> (uint64(bar) & uint64(63))
    return min(int64(later[at]), bar + int64(trailing_zeros(word)) + ((word == 0) << 40))


@kernel()
def _skip_inside(lows: Floats, highs: Floats, bar: int, end: int, low: float, high: float) -> int:
    """Pass over bars that stay between two prices, many at a time, to one at or before the next."""
    while bar < end and bar + _STRIDE <= len(lows):
        touched = uint64(0)
        for step in range(uint64(_STRIDE)):
            at = uint64(bar) + step
            touched |= uint64((lows[at] <= low) | (highs[at] >= high)) << step
        if touched:
            return bar + int64(trailing_zeros(touched))
        bar += _STRIDE
    return bar


@kernel(inline="always")
def _clock_exit(stamps: Ints, entry: int, span: int, guess: int) -> int:
    """The first bar stamped at or after `span` from the entry."""
    due = stamps[uint64(entry)] + span
    while guess < len(stamps) and stamps[uint64(guess)] < due:
        guess += 1
    while stamps[uint64(guess - 1)] >= due:
        guess -= 1
    return guess


@kernel(inline="always")
def _first_touch(
    opens: Floats,
    highs: Floats,
    lows: Floats,
    bar: int,
    end: int,
    side: float,
    stop: float,
    target: float,
    trail: float,
    best: float,
) -> tuple[int, float, int, float]:
    """The bar, price and reason of the first level hit before `end`, and the best price by then.

    Levels are prices times `side`, so that a loss is always downwards.
    """
    while bar < end:
        at = uint64(bar)
        against, towards = (lows[at], highs[at]) if side > 0 else (-highs[at], -lows[at])
        floor = max(stop, best * (1 - side * trail)) if trail else stop
        if against <= floor or towards >= target:
            opening = side * opens[at]
            inside = (opening > floor) & (opening < target)
            lost = (against <= floor) & (opening < target)
            price = min(opening, floor) if lost else max(opening, target)
            reason = TARGET + lost * ((STOP if floor == stop else TRAIL) - TARGET)
            return bar, side * price, reason + inside * INSIDE_BAR, best
        best = max(best, towards)
        bar += 1
    return end, 0.0, SIGNAL, best


@kernel()
def find_fills(
    tape: Tape, signals: Signals, row: int, exits: Exits, trial: int, events: Words, fills: Fills
) -> int:
    """Write the fills of one trial and count them; `events` come from `mark_events`."""
    opens, highs, lows, _, stamps, _ = tape
    bars, sizes, prices, reasons = fills
    active, short, fractions = signals.active[row], signals.short[row], signals.sizes[row]
    hold, span = exits.hold[trial], exits.span[trial]
    stop, target, trail = exits.stop[trial], exits.target[trial], exits.trail[trial]
    fractional, guarded = signals.fractional[row], stop + target + trail > 0
    bits, later = events[0], events[1]

    end, count = len(opens), 0
    held = stop_level = target_level = best = 0.0
    bar = _next_event(bits, later, 0) + 1
    while bar < end:
        price = opens[uint64(bar)]
        if fractional:
            wanted = fractions[uint64(bar - 1)]
        else:
            wanted = float(_bit(active, bar - 1) - 2 * _bit(short, bar - 1))
        if held != 0 and held * wanted <= 0:
            at = uint64(count)
            bars[at], sizes[at], prices[at], reasons[at] = bar, 0.0, price, SIGNAL
            count, held = count + 1, 0.0

        if hold:
            until = min(bar + hold, end)
            if span:
                until = _clock_exit(stamps, bar, span, until)
        else:
            until = min(_next_event(bits, later, bar) + 1, end)
        if wanted != 0:
            at = uint64(count)
            bars[at], sizes[at], prices[at], reasons[at] = bar, wanted, price, SIGNAL
            count += 1
            leave, reason = until, HOLD
            if guarded:
                side = 1.0 if wanted > 0 else -1.0
                if held == 0:
                    best = side * price
                    stop_level = best * (1 - side * stop) if stop else -np.inf
                    target_level = best * (1 + side * target) if target else np.inf
                levels = side * stop_level, side * target_level
                if not trail:
                    bar = _skip_inside(lows, highs, bar, until, min(levels), max(levels))
                leave, price, reason, best = _first_touch(
                    opens, highs, lows, bar, until, side, stop_level, target_level, trail, best
                )
            held = wanted
            if leave < until or (hold and leave < end):
                if leave == until:
                    price, reason = opens[uint64(leave)], HOLD
                at = uint64(count)
                bars[at], sizes[at], prices[at], reasons[at] = leave, 0.0, price, reason
                count, held = count + 1, 0.0
            if hold:
                until = _next_event(bits, later, leave) + 1
        bar = until
    bars[count] = end
    return count


@kernel(fastmath={"reassoc", "nnan", "nsz", "contract"})
def _mark_position(
    close: Floats, first: int, end: int, cash: float, quantity: float
) -> tuple[int, float, float, float]:
    """Sum any position's bars as `long_sums` does, stopping before a close that wipes it out."""
    while True:
        total = squares = downside = 0.0
        broke = 0
        for bar in range(first, end):
            before = close[bar - uint64(1)]
            gain = quantity * (close[bar] - before) / (cash + quantity * before)
            total += gain
            squares += gain * gain
            downside += gain * gain if gain < 0 else 0.0
            broke += cash + quantity * close[bar] <= 0
        if not broke:
            return end, total, squares, downside
        end = first
        while cash + quantity * close[end] > 0:
            end += uint64(1)


@kernel()
def settle(
    tape: Tape,
    terms: Terms,
    fills: Fills,
    edges: Ints,
    sums: Floats,
    row: int,
    record: Record | None,
) -> int:
    """Keep the account through `fills`, and write `sums[:, row]` for the blocks between `edges`.

    Bars before the first edge are traded but not scored. Growth and the path are written as
    ratios. Returns the number of fills made: ruin replaces the rest with one to a size of zero.

    Interest, fees and the path need a `record`, if only an empty one. With None, Numba compiles
    those branches away, and the bars between fills are summed in one step.
    """
    close, prefix = tape.close, tape.long_sums
    bars, sizes, prices, reasons = fills
    cost, interest, long_fee, short_fee, shares, capital = terms
    accrues = interest != 0 or long_fee != 0 or short_fee != 0
    per_cost = 1 / (1 + cost)

    cash = mark = capital
    quantity = size = 0.0
    bar = fill = uint64(0)
    for block in range(len(edges)):
        end, opening = uint64(edges[block]), mark
        total = squares = downside = exposure = traded = fees = added = 0.0
        trades = 1.0 if bar == edges[0] < end and size != 0 else 0.0
        peak = trough = mark
        fall = 1.0
        while bar < end and mark > 0:
            held, hurdle = size, 0.0
            if record is not None and accrues:
                value = quantity * close[bar - uint64(bar > 0)]
                fee = value * long_fee if value > 0 else -value * short_fee
                cash += interest * (mark - max(value, 0.0)) - fee
                fees += fee / mark
                idle = size == 0 and uint64(bars[fill]) != bar  # earns cash exactly
                hurdle = cash / mark - 1 if idle else interest

            while uint64(bars[fill]) == bar:
                price, wanted = prices[fill], sizes[fill]
                equity = cash + quantity * price
                if wanted == 0:
                    cash, quantity = equity - abs(quantity) * (price * cost), 0.0
                elif wanted == 1 and size == 0 and shares == 0:
                    cash, quantity = 0.0, equity * (per_cost / price)
                else:
                    change = wanted * (shares or equity * (per_cost / price)) - quantity
                    cash -= (change + abs(change) * cost) * price
                    quantity += change
                trades += size == 0
                added += max(abs(wanted) - abs(size), 0.0) if size else 0.0
                traded += abs(wanted - size)
                size = wanted
                held = size if reasons[fill] < INSIDE_BAR else held
                if record is not None and record.fills.size:
                    record.fills[fill, 0] = equity / mark
                    record.fills[fill, 1] = (cash + quantity * price) / mark
                    record.fills[fill, 2] = quantity / mark
                fill += uint64(1)
                if equity <= 0:
                    cash = quantity = 0.0
                    break

            equity = max(cash + quantity * close[bar], 0.0)
            gain, mark = equity / mark - 1, equity
            total += gain - hurdle
            squares += (gain - hurdle) ** 2
            downside += min(gain - hurdle, 0.0) ** 2
            exposure += abs(held)
            bar += uint64(1)
            if record is not None:
                if record.returns.size:
                    record.returns[row, bar - uint64(1)] = gain
                    record.positions[row, bar - uint64(1)] = held
                peak, trough = max(peak, mark), min(trough, mark)
                if mark < fall * peak:
                    fall = mark / peak
                if accrues or size != 0:
                    continue
            if mark == 0:
                break

            quiet = min(uint64(bars[fill]), end)
            if size != 0:
                if cash == 0:
                    total += prefix[quiet, 0] - prefix[bar, 0]
                    squares += prefix[quiet, 1] - prefix[bar, 1]
                    downside += prefix[quiet, 2] - prefix[bar, 2]
                else:
                    quiet, gains, spread, losses = _mark_position(close, bar, quiet, cash, quantity)
                    total, squares, downside = total + gains, squares + spread, downside + losses
                exposure += abs(size) * int64(quiet - bar)
                mark = cash + quantity * close[quiet - uint64(1)]
            bar = quiet

        if mark == 0:
            if opening > 0:
                bars[fill], sizes[fill], reasons[fill] = bar, 0.0, SIGNAL
                bars[fill + uint64(1)] = len(close)
            left = int64(end - bar)
            total -= interest * left
            squares += interest**2 * left
            downside += max(interest, 0.0) ** 2 * left
            bar, size = end, 0.0
        if block > 0:
            at = uint64(block - 1)
            growth = mark / opening if opening > 0 else 0.0
            costs = traded * cost + fees
            values = total, squares, downside, growth, exposure, trades + added, costs, added
            for column in range(len(values)):
                sums[column, row, at] = values[column]
            if record is not None and len(sums) > HIGH:
                sums[HIGH, row, at] = peak / opening if opening > 0 else 1.0
                sums[LOW, row, at] = trough / opening if opening > 0 else 0.0
                sums[FALL, row, at] = fall
        if shares == 0 and mark > 0:  # only ratios matter, and this keeps them in range
            cash, quantity, mark = cash / mark, quantity / mark, 1.0
    return int64(fill)


@kernel()
def _sum_under_position(
    fills: Fills, prefix: Floats, edges: Ints, linear: Floats, squared: Floats
) -> None:
    """Sum series times the position held from each open, and times its square, per block.

    `prefix` has their running sums from the first edge on; the outputs are (blocks, series).
    """
    bars, sizes, _, reasons = fills
    start, end = edges[0], edges[-1]
    fill, block = 0, 0
    while bars[fill] < end:
        size, bar = sizes[fill], max(bars[fill], start)
        fill += 1
        if size == 0:
            continue
        until = min(bars[fill] + (reasons[fill] >= INSIDE_BAR), end)
        while bar < until:
            while edges[block + 1] <= bar:
                block += 1
            stop = min(until, edges[block + 1])
            first, last, at = uint64(bar - start), uint64(stop - start), uint64(block)
            for series in range(uint64(prefix.shape[1])):
                part = size * (prefix[last, series] - prefix[first, series])
                linear[at, series] += part
                squared[at, series] += size * part
            bar = stop


@kernel()
def run_trials(
    tape: Tape,
    terms: Terms,
    signals: Signals,
    signal_of: Ints,
    exits: Exits,
    edges: Ints,
    series: Floats,
    fills: Fills,
    rows: Ints,
    sums: Floats,
    moments: Floats,
    record: Record | None,
) -> None:
    """Simulate each trial into its row of `sums`, and of `moments` if `series` has columns."""
    events, marked = np.empty((2, signals.active.shape[1]), np.uint64), (-1, False)
    for trial, row in enumerate(rows):
        if marked != (signal_of[trial], exits.hold[trial] == 0):
            marked = signal_of[trial], exits.hold[trial] == 0
            mark_events(signals, *marked, events)
        find_fills(tape, signals, signal_of[trial], exits, trial, events, fills)
        settle(tape, terms, fills, edges, sums, row, record)
        if series.size:
            _sum_under_position(fills, series, edges, moments[0, row], moments[1, row])
